"""Searches of tenants that are not in memory, in which GIN and HNSW do the nominating."""

import random
from contextlib import contextmanager

import pytest
from sqlalchemy import Engine, event

import sayso
from sayso.search import database_index
from sayso.search.residents import Residents
from sayso.store.postgres import finder
from tests.backends import postgres
from tests.fakes import WordEmbedder

MODES = ("hybrid", "keyword", "semantic")
WORDS = [f"{a}{b}{c}x" for a in "bdfgklmnpr" for b in "aeiou" for c in "bdfgklmnpr"]


def sentences(count, seed=0):
    choose = random.Random(seed).sample
    return [" ".join(["parcel", *choose(WORDS, 6)]) for _ in range(count)]


def texts(hits):
    return [hit.text for hit in hits]


@contextmanager
def plans():
    """Gather the plan of every query on the search tables, under the settings that it ran with."""
    gathered = []

    def explain(connection, cursor, statement, parameters, context, many):
        if "search_entries" in statement:
            lines = cursor.connection.execute(f"EXPLAIN {statement}", parameters)
            gathered.append("\n".join(line for (line,) in lines))

    event.listen(Engine, "before_cursor_execute", explain)
    try:
        yield gathered
    finally:
        event.remove(Engine, "before_cursor_execute", explain)


@pytest.fixture(autouse=True)
def never_resident(monkeypatch):
    monkeypatch.setattr(Residents, "shelf", lambda self, snapshot: None)


@pytest.fixture
def always_indexed(monkeypatch):
    monkeypatch.setattr(database_index, "WHOLE_PASSAGES", 0)
    monkeypatch.setattr(finder, "EXACT_VECTORS", 0)


@pytest.mark.slow
def test_the_few_among_the_many_fill_their_limit_from_the_indexes(connect, sql):
    everyone, many = connect(tenant="li_wu"), sentences(2_500)
    everyone.using(project="large").remember_many(many)
    few = {name: sentences(12, name) for name in ("li-wu", "li_wu2", "small", "tagged")}
    for tenant in ("li-wu", "li_wu2"):
        everyone.using(tenant=tenant).remember_many(few[tenant])
    everyone.using(project="small").remember_many(few["small"])
    everyone.using(project="large").remember_many(
        [{"text": text, "tags": ["rare"]} for text in few["tagged"]]
    )
    for statistics in ("SELECT 'none yet'", "ANALYZE search_entries, search_vectors"):
        sql(statistics)
        for name, memory, filters in (
            ("li-wu", everyone.using(tenant="li-wu"), {}),
            ("li_wu2", everyone.using(tenant="li_wu2"), {}),
            ("small", everyone.using(project="small"), {}),
            ("tagged", everyone, {"tags": ["rare"]}),
        ):
            for mode in MODES:
                found = texts(memory.search(many[0], mode=mode, **filters))
                assert len(found) == 10
                assert set(found) <= set(few[name])
        with plans() as used:
            assert everyone.search(many[7])[0].text == many[7]
        assert any("search_by_word" in plan and "terms &&" in plan for plan in used)
        assert any("Index Scan using search_by_meaning_128" in plan for plan in used)
        assert not any("Seq Scan" in plan for plan in used)
    for mode in MODES:
        assert sum(everyone.search(text, mode=mode)[0].text == text for text in many[:20]) == 20
    assert len(everyone.search("parcel", limit=1000)) == 1000


def test_a_graph_scan_that_gives_up_is_made_good(url, connect, embedder, always_indexed):
    connect(tenant="many").remember_many(sentences(400))
    impatient = postgres.with_parameters(url, options="-chnsw.max_scan_tuples%3D1")
    with sayso.open(impatient, tenant="few", embedder=embedder) as memory:
        memory.remember_many([f"Kiln {number} runs hot" for number in range(12)])
        assert len(memory.search(sentences(1)[0], mode="semantic", limit=12)) == 12


@pytest.mark.slow
def test_a_conversation_is_ranked_as_in_a_folder(connect, clock):
    embedder = WordEmbedder(width=384)
    turns = [
        {"text": text, "speaker": ("Ada", "Bram")[n % 2], "at": f"2026-03-{1 + n // 50:02}"}
        for n, text in enumerate(sentences(1_200))
    ]
    turns[600]["text"], turns[601]["text"] = "Where is the spare key?", "Under the blue pot."
    queries = [f"What did Ada say of {word} on 12 March 2026?" for word in WORDS[:10]]
    queries += [" ".join(turn["text"].split()[2:5]) for turn in turns[::120]]
    results = []
    with sayso.open(":memory:", embedder=embedder, clock=clock) as folder:
        for memory in (folder, connect(embedder=embedder)):
            memory.threads.extend("dock", turns)
            assert "Under the blue pot." in texts(memory.search("spare key"))
            results.append({(q, text) for q in queries for text in texts(memory.search(q))})
    assert len(results[0] & results[1]) >= 0.9 * len(results[0])


def test_other_tenants_and_hidden_memories_move_no_score(connect, always_indexed):
    memory = connect(project="atlas")
    memory.remember_many(["Kiln runs hot", "Kiln door sticks", "Hot tea is ready"])
    before = [hit.score for hit in memory.search("hot kiln door")]
    for other in (connect(tenant="other"), connect(project="other")):
        other.remember_many([f"Door {number} is hot" for number in range(50)])
    assert [hit.score for hit in memory.search("hot kiln door")] == before


def test_the_index_follows_every_change(planner, owner, coder, always_indexed):
    note = planner.remember("The ferry leaves at dawn").memory
    planner.remember("The ferry code is 1234", private=True)
    for mode in MODES:
        assert texts(coder.search("ferry", mode=mode)) == [note.text]
    planner.update(note.id, text="The barge leaves at dusk", tags=["boats"])
    assert coder.search("ferry", mode="keyword") == []
    planner.forget(note.id)
    assert coder.search("barge") == []
    owner.restore(note.id)
    for mode in MODES:
        assert texts(coder.search("barge", mode=mode, tags=["boats"])) == [
            "The barge leaves at dusk"
        ]


def test_any_width_of_vector_and_a_change_of_model(connect, always_indexed):
    notes = sentences(130)
    connect().remember_many(notes[:100])
    connect().remember_many(notes[100:], embed=False)
    assert "30 passages are not embedded" in connect().search("parcel").warnings[0]
    connect().reindex()
    for name, width in (("twin", 64), ("odd", 385), ("vast", 16_000)):
        memory = connect(embedder=WordEmbedder(name, width))
        hits = memory.search(notes[5])
        assert hits[0].text == notes[5]
        assert "130 passages were not embedded with" in hits.warnings[0]
        assert memory.reindex().remaining == 0
        hits = memory.search(notes[5], mode="semantic")
        assert (hits[0].text, hits.warnings) == (notes[5], [])


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE search_vectors",
        "DROP TRIGGER search_follow ON passages; TRUNCATE search_entries",
        "UPDATE properties SET value = '0' WHERE name = 'search_tables'; TRUNCATE search_entries",
    ],
)
def test_the_search_tables_are_rebuilt(damage, new_url, new_schema, embedder, always_indexed):
    with sayso.open(new_url, embedder=embedder) as memory:
        memory.remember("The ferry leaves at dawn")
    postgres.sql(f"SET search_path = {new_schema}; {damage}")
    with sayso.open(new_url, embedder=embedder) as memory:
        assert all(memory.search("ferry", mode=mode) for mode in MODES)
