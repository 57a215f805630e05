"""Providers' embedding endpoints, through `sayso.open`."""

from dataclasses import replace

import pytest

import sayso
from sayso.providers.embedding import choose_model
from sayso.settings import load_settings
from tests.providers.conftest import KEY
from tests.providers.mock import Refusal

pytest.importorskip("pydantic_ai", reason="needs the extra `llm`")

PATHS = {
    "openai:text-embedding-3-small": "/v1/embeddings",
    "gemini:gemini-embedding-001": "/v1beta/models/gemini-embedding-001:batchEmbedContents",
    "gemini:gemini-embedding-2": "/v1beta/models/gemini-embedding-2:batchEmbedContents",
    "mistral:mistral-embed": "/v1/embeddings",
    "ollama:nomic-embed-text": "/v1/embeddings",
    "compatible:local": "/v1/embeddings",
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("choice", PATHS)
def test_each_provider_embeds_in_batches(configure, provider, choice):
    configure("model", choice)
    with sayso.open(":memory:") as memory:
        memory.remember_many([*(f"Crate {n} is sealed" for n in range(40)), "Ferry at dawn"])
        assert len(provider.requests) == 2
        hits = memory.search("dawn ferry", mode="semantic")
        assert (hits[0].text, hits.warnings, memory.status().model) == ("Ferry at dawn", [], choice)
    assert {each.path for each in provider.requests} == {PATHS[choice]}
    assert all(KEY in str(each.headers) for each in provider.requests)


def test_a_write_survives_a_spent_quota_and_is_embedded_later(configure, provider):
    configure("model", "openai:text-embedding-3-small")
    provider.usual = Refusal(429, {"error": {"code": "insufficient_quota", "message": "No"}})
    with sayso.open(":memory:") as memory:
        assert "quota or credit" in memory.remember("Ferry at dawn").warnings[0]
        assert memory.search("ferry")[0].text == "Ferry at dawn"
        provider.usual = "vectors"
        assert memory.reindex().embedded == 1
        assert memory.search("ferry", mode="semantic")[0].text == "Ferry at dawn"


def test_too_few_vectors_are_never_matched_to_the_wrong_texts(configure, provider):
    configure("model", "compatible:local")
    provider.usual = Refusal(200, {"model": "local", "data": [{"index": 0, "embedding": [1.0]}]})
    with sayso.open(":memory:") as memory:
        memory.remember_many(["One", "Two"])
        assert memory.status().unembedded == 2


def test_an_embedder_says_whether_it_is_remote():
    def model(choice):
        return choose_model(replace(load_settings(), model=choice), None)

    assert model("openai:text-embedding-3-small").is_remote
    assert not model("ollama:nomic-embed-text").is_remote
    with pytest.raises(sayso.InvalidInput, match="anthropic has no embeddings"):
        model("anthropic:claude-haiku-4-5")


def test_without_download_a_missing_model_is_never_fetched(monkeypatch, tmp_path):
    fetched = []
    monkeypatch.setattr("sayso.providers.hub._download", lambda *what: fetched.append(what))
    monkeypatch.setenv("SAYSO_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("SAYSO_DOWNLOAD", "0")
    with sayso.open(":memory:") as memory:
        assert "sayso doctor --fix" in memory.remember("Ferry at dawn").warnings[0]
        assert (memory.search("ferry")[0].text, fetched) == ("Ferry at dawn", [])
