import threading
from concurrent.futures import ThreadPoolExecutor


def test_calls_that_wait_for_a_model_do_not_wait_for_each_other(site, embedder, monkeypatch):
    memory = site.memory()
    memory.remember("Crane 4 is idle")
    embed, all_are_waiting = embedder.embed, threading.Barrier(12, timeout=60)

    def embed_together(texts):
        all_are_waiting.wait()
        return embed(texts)

    monkeypatch.setattr(embedder, "embed", embed_together)
    with ThreadPoolExecutor(12) as threads:
        for hits in threads.map(memory.search, [f"crane {number}" for number in range(12)]):
            assert (len(hits), hits.warnings) == (1, [])
