"""A model provider, on loopback, that hangs or answers nonsense."""

import json
import os
import resource
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, repeat
from select import select

from benchmarks.faults.promises import require
from benchmarks.faults.trial import Trial, owner_of
from benchmarks.faults.writes import Write
from tests.fakes import WordEmbedder

Answer = Callable[[dict], Iterable[bytes]]

_HANGING = ("silence", "a trickle")
_TIMEOUT_SECONDS = 3
_LONGEST_WAIT_SECONDS = 60
_MOST_GROWTH_KIB = 400 * 1024
_MEBIBYTE = 2**20


def _vectors(change: Callable[[list[list[float]]], list]) -> Answer:
    def answer(request: dict) -> Iterator[bytes]:
        vectors = change(WordEmbedder().embed(request["input"]).tolist())
        data = [{"object": "embedding", "index": n, "embedding": v} for n, v in enumerate(vectors)]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        yield json.dumps({"object": "list", "model": "m", "data": data, "usage": usage}).encode()

    return answer


def _saying(content: object) -> Answer:
    message = {"role": "assistant", "content": content}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    return lambda request: [json.dumps(body).encode()]


def _slowly(chunk: bytes) -> Iterator[bytes]:
    while True:
        time.sleep(0.2)
        yield chunk


def _shifting_width(calls: Iterator[int]) -> Answer:
    def cut(vectors: list[list[float]]) -> list:
        width = 9 + next(calls) % 2
        return [vector[:width] for vector in vectors]

    return _vectors(cut)


_OF_ANY_MODEL: dict[str, Answer] = {
    "silence": lambda request: _slowly(b""),
    "a trickle": lambda request: _slowly(b" "),
    "a gigabyte": lambda request: repeat(b" " * _MEBIBYTE, 1024),
    "garbage": lambda request: [bytes(range(256))],
    "other JSON": lambda request: [b'{"data": 7, "choices": []}'],
    "nothing": lambda request: [],
}
_OF_AN_EMBEDDER: dict[str, Answer] = {
    "NaN": _vectors(lambda vectors: [[float("nan")] * 64 for _ in vectors]),
    "too few vectors": _vectors(lambda vectors: vectors[1:]),
    "empty vectors": _vectors(lambda vectors: [[] for _ in vectors]),
    "words for numbers": _vectors(lambda vectors: [["one"] * 64 for _ in vectors]),
    "zeros": _vectors(lambda vectors: [[0] * 64 for _ in vectors]),
    "huge numbers": _vectors(lambda vectors: [[1e30 * n for n in v] for v in vectors]),
    "ragged vectors": _vectors(lambda vectors: [v[n:] for n, v in enumerate(vectors)]),
    "shifting widths": _shifting_width(count()),
    "enormous vectors": _vectors(lambda vectors: [v * 500 for v in vectors]),
}
_OF_A_LANGUAGE_MODEL: dict[str, Answer] = {
    "prose": _saying("I would rather not."),
    "no content": _saying(None),
    "NUL and a lone surrogate": _saying("a\0b \ud800"),
    "two million characters": _saying("word " * 400_000),
    "deep JSON": _saying("[" * 100_000),
}


class _Provider(ThreadingHTTPServer):
    daemon_threads = True
    answer: Answer
    asked = 0
    was_waited_for = False


class _Handler(BaseHTTPRequestHandler):
    server: _Provider

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked += 1
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        with suppress(OSError):  # The client has given up.
            for chunk in self.server.answer(request):
                if select([self.connection], [], [], 0)[0]:  # It has hung up.
                    break
                if time.monotonic() > deadline:
                    self.server.was_waited_for = True
                    break
                self.wfile.write(chunk)

    def log_message(self, *arguments: object) -> None:
        pass


@contextmanager
def _provider(setting: str) -> Iterator[_Provider]:
    with _Provider(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ |= {
            setting: "compatible:m",
            f"{setting}_URL": f"http://127.0.0.1:{server.server_port}/v1",
            "SAYSO_PROVIDER_RETRIES": "0",
        }
        yield server
        server.shutdown()


def _set_timeout(seconds: int) -> None:
    os.environ["SAYSO_PROVIDER_TIMEOUT"] = str(seconds)


def _answering(trial: Trial, provider: _Provider, answers: dict[str, Answer]) -> Iterator[str]:
    """Each answer must be asked for, and may cost only so much time and memory."""
    for name in trial.dice.sample(sorted(answers), min(trial.count, len(answers))):
        provider.asked, trial.remark = 0, f"at {name}"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        # On a busy machine, a short time-out can come before the request has gone.
        for seconds in (_TIMEOUT_SECONDS, 8 * _TIMEOUT_SECONDS):
            if not provider.asked:
                provider.answer = answers[name]
                _set_timeout(seconds if name in _HANGING else _LONGEST_WAIT_SECONDS)
                yield name
        growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
        require(provider.asked, "the provider was never asked")
        require(not provider.was_waited_for, "a call outlasted its time-out")
        require(growth < _MOST_GROWTH_KIB, f"memory grew by {growth // 1024} MiB")
        trial.figures["faults"] += 1
    trial.remark = ""


def embedder(trial: Trial) -> None:
    store, promises, sound = trial.new_store(), trial.new_promises(), _vectors(list)
    with _provider("SAYSO_MODEL") as provider:
        for _ in _answering(trial, provider, _OF_ANY_MODEL | _OF_AN_EMBEDDER):
            # A new handle, since one that has seen a provider fail leaves it alone for a while.
            with owner_of(store) as owner:
                promises.write(owner, batch := Write.random(trial.dice, "batch"))
                # Long enough for its sentences to be embedded in a call of their own.
                owner.remember(f"{batch.name[::-1]} is long. " * 150)
                require(owner.search(batch.name), "a search did not go on by keyword")
                promises.check(owner, by_meaning=False)
            provider.answer = sound
            _set_timeout(_LONGEST_WAIT_SECONDS)
            with owner_of(store) as owner:
                while owner.reindex().embedded:
                    pass
                hits = owner.search(batch.texts[0], mode="semantic")
                require(batch.texts[0] in [hit.text for hit in hits], "reindex did not mend it")
                require(not hits.warnings, f"reindex left: {hits.warnings}")
                promises.check(owner)


def language_model(trial: Trial) -> None:
    store, promises = trial.new_store(), trial.new_promises()
    with _provider("SAYSO_LLM") as provider:
        for _ in _answering(trial, provider, _OF_ANY_MODEL | _OF_A_LANGUAGE_MODEL):
            with owner_of(store) as owner:
                promises.write(owner, Write.random(trial.dice, "turns", size=40))
                promises.write(owner, Write.random(trial.dice, "note"))
                owner.threads.append("other", "My name is Odile, and I always row on Sundays.")
                owner.threads.compact("talk")
                owner.maintain()
                promises.check(owner)
