"""`rerank=True`, with the real cross-encoder, which is downloaded once."""

import pytest

import sayso

QUESTION = "How many people live in Berlin?"
ANSWER = "Berlin has a population of 3.5 million people."
LOOKALIKE = "People like live music in Berlin."


def texts(hits):
    return [hit.text for hit in hits]


def test_an_answer_overtakes_what_only_shares_its_words(planner, coder):
    planner.remember_many([LOOKALIKE, ANSWER, "Berlin has museums"])
    coder.remember("3,520,031 people live in Berlin", private=True)
    assert texts(planner.search(QUESTION, limit=1, mode="semantic")) == [LOOKALIKE]

    hits = planner.search(QUESTION, mode="semantic", rerank=True)
    assert (hits[0].text, len(hits), hits.warnings) == (ANSWER, 3, [])
    assert hits[0].why["rerank"] > 0
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert hits[0].score == pytest.approx(sum(hits[0].why.values()), abs=0.01)
    assert texts(planner.search(QUESTION, limit=1, mode="semantic", rerank=True)) == [ANSWER]


def test_every_kind_is_read_and_a_page_may_be_longer_than_what_is(planner):
    planner.remember_many([f"Crate {number} went to Berlin" for number in range(33)])
    planner.facts.set("city/berlin", "population", 3_500_000)
    planner.documents.put("Berlin", "Some 3.5 million people live here.")
    planner.threads.extend("t", [{"text": QUESTION, "speaker": "Ivo"}, {"text": "3.5 million"}])
    hits = planner.search(QUESTION + " Say." * 500, limit=50, rerank=True)
    assert (len(hits), hits.warnings) == (37, [])
    assert {hit.memory.kind for hit in hits[:4]} == {"fact", "document", "turn"}
    assert not any("rerank" in hit.why for hit in hits[30:])
    assert planner.search(QUESTION, tags=["none"], rerank=True) == []


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("SAYSO_RERANKER", "none", "is none"),
        ("SAYSO_RERANKER", "no-such-folder", "needs tokenizer.json"),
        ("SAYSO_DOWNLOAD", "0", "has not been downloaded"),
    ],
)
def test_without_the_model_the_usual_order_comes_with_the_cause(
    monkeypatch, tmp_path, embedder, setting, value, cause
):
    monkeypatch.setenv("SAYSO_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv(setting, value)
    with sayso.open(":memory:", embedder=embedder) as memory:
        memory.remember_many([ANSWER, LOOKALIKE])
        hits = memory.search(QUESTION, rerank=True)
        assert texts(hits) == texts(memory.search(QUESTION))
    [warning] = hits.warnings
    assert warning.startswith("No reranking model is available")
    assert cause in warning
