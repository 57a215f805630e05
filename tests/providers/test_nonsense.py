"""A provider's nonsense costs a warning, and is never stored."""

import pytest

import sayso
from tests.providers.mock import Refusal

pytest.importorskip("pydantic_ai", reason="needs the extra `llm`")


@pytest.mark.parametrize("choice", ["compatible:local", "gemini:gemini-embedding-001"])
def test_an_endless_answer_is_dropped(configure, provider, choice):
    configure("model", choice, provider_retries=0)
    provider.usual = Refusal(200, " " * (32 * 2**20 + 1))
    with sayso.open(":memory:") as memory:
        assert "an answer of over 32 MiB" in memory.remember("Ferry at dawn").warnings[0]


def test_vectors_of_zeros_are_left_for_reindex(configure, provider):
    configure("model", "compatible:local")
    data = [{"object": "embedding", "index": 0, "embedding": [0] * 64}]
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    provider.script = [Refusal(200, {"model": "local", "data": data, "usage": usage})]
    with sayso.open(":memory:") as memory:
        assert "a vector of zeros" in memory.remember("Ferry at dawn").warnings[0]
        assert memory.reindex().embedded == 1
