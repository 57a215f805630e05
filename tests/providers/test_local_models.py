"""The models that run on this machine, with their real weights, which are downloaded once."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import sayso
from sayso.providers import hub
from sayso.providers.embedding import choose_model
from sayso.settings import load_settings
from tests.fakes import WordEmbedder


def test_a_bulk_gets_nearly_the_vectors_that_each_text_gets_alone():
    model = choose_model(load_settings(), None)
    subjects = ["the ferry", "a violin", "income tax", "my knee", "tomato plants", "the database"]
    texts = [f"{subject} " * times for times in (3, 1, 7, 2) for subject in subjects] * 3
    alone = np.concatenate([model.embed([text])[1] for text in texts[:24]])
    assert np.array_equal(model.embed(texts[:24])[1], alone)
    assert np.vecdot(model.embed(texts)[1], np.tile(alone, (3, 1))).min() > 0.95


def test_the_converted_reranker_gives_the_scores_that_its_makers_publish():
    texts = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    reranker = choose_model(load_settings(), None).reranker
    logits = reranker.score("How many people live in Berlin?", texts)
    assert logits == pytest.approx([8.607, -4.320], abs=0.4)


def test_a_damaged_conversion_is_never_loaded(tmp_path):
    whole = hub.fetched(hub.CROSS_ENCODER, load_settings().cache, download=True)
    copy = shutil.copytree(whole, tmp_path / "models" / whole.name)
    assert hub.fetched(hub.CROSS_ENCODER, tmp_path, download=False) == copy
    with (copy / hub.QUANTISED).open("r+b") as weights:
        weights.truncate(1_000_000)
    with pytest.raises(sayso.Unavailable, match="is damaged"):
        hub.fetched(hub.CROSS_ENCODER, tmp_path, download=False)


def test_a_folder_with_another_kind_of_model_does_not_rerank():
    settings = load_settings()
    folder = hub.fetched(hub.ENGLISH, settings.cache, download=True)
    reranker = choose_model(replace(settings, reranker=str(folder)), None).reranker
    with pytest.raises(sayso.Unavailable, match="one score"):
        reranker.score("kiln", ["The kiln is hot"])


def test_vectors_too_wide_to_store_are_refused():
    with sayso.open(":memory:", embedder=WordEmbedder(width=16_001)) as memory:
        assert "16,001 dimensions" in memory.remember("The kiln is hot").warnings[0]


@pytest.mark.slow
def test_the_multilingual_model_finds_across_languages(monkeypatch):
    monkeypatch.setenv("SAYSO_MODEL", "multilingual")
    notes = {
        "Which food is dangerous for my child?": "Mein Sohn ist allergisch gegen Erdnüsse.",
        "¿Cuál es la profesión de mi hermana?": "我姐姐在医院当护士。",
        "Когда создаётся резервная копия базы данных?": "The database is backed up every night.",
    }
    with sayso.open(":memory:") as memory:
        memory.remember_many(list(notes.values()))
        for query, note in notes.items():
            assert memory.search(query)[0].text == note
            assert [each.text for each in memory.context(query).memories] == [note]
        assert memory.status().model == "paraphrase-multilingual-MiniLM-L12-v2"
