"""A tenant that a process keeps searching moves into its memory, and follows the database there."""

import gc
from contextlib import contextmanager

import pytest
from sqlalchemy import Engine, event

from sayso.search import cache, residents
from sayso.search.block import Block
from sayso.search.terms import terms
from tests.fakes import WordEmbedder
from tests.postgres.test_index import sentences, texts


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(residents, "ROWS_PER_STEP", 8)
    monkeypatch.setattr(residents, "TAIL_ROWS", 4)


@contextmanager
def statements_on(table):
    gathered = []

    def note(connection, cursor, statement, *_):
        if table in statement:
            gathered.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        yield gathered
    finally:
        event.remove(Engine, "before_cursor_execute", note)


def is_resident(memory):
    with statements_on("search_entries") as asked:
        assert memory.search("parcel")
    return not asked


def settle(memory):
    assert any(is_resident(memory) for _ in range(20))


def is_in_memory(word):
    gc.collect()
    blocks = [each for each in gc.get_objects() if issubclass(type(each), Block)]
    return any(terms(word)[0] in block["terms"] for block in blocks)


def test_every_write_is_found_before_during_and_after_the_loading(planner, coder):
    notes = sentences(60)
    planner.remember_many(notes[:40])
    assert not is_resident(coder)
    for text in notes[40:52]:
        note = planner.remember(text).memory
        assert coder.search(text)[0].text == text
        planner.forget(note.id)
        assert text not in texts(coder.search(text))
    assert is_resident(coder)
    assert sorted(texts(coder.search("parcel", limit=100))) == sorted(notes[:40])


def test_a_tenant_too_large_for_the_memory_stays_in_the_database(connect, monkeypatch):
    monkeypatch.setenv("SAYSO_SEARCH_MEMORY_MIB", "1")
    memory = connect(embedder=WordEmbedder(width=16_000))
    memory.remember_many(sentences(90))
    assert not any(is_resident(memory) for _ in range(10))
    small = memory.using(tenant="small")
    small.remember("One parcel")
    assert is_resident(small)


def test_another_servers_purge_leaves_at_the_next_search(planner, owner):
    planner.remember_many(sentences(30))
    secret = planner.remember("The parcel holds quillfern").memory
    settle(planner)
    assert is_in_memory("quillfern")
    owner.purge(secret.id)
    assert planner.search("quillfern", mode="keyword") == []
    assert not is_in_memory("quillfern")


def test_an_idle_tenant_is_let_go(planner, clock):
    planner.remember("The parcel holds marrowgrass")
    settle(planner)
    assert is_in_memory("marrowgrass")
    clock.advance(seconds=cache.IDLE_SECONDS + 1)
    planner.using(tenant="other").search("parcel")
    assert not is_in_memory("marrowgrass")


@pytest.mark.parametrize("count", [1, 3, 6])
def test_a_tenant_that_is_erased_and_begun_again_is_loaded_afresh(connect, owner, count):
    reader, old, new = connect(tenant="li"), sentences(3), sentences(count, seed=1)
    reader.remember_many(old)
    settle(reader)
    owner.tenants.erase("li")
    owner.using(tenant="li").remember_many(new)
    assert sorted(texts(reader.search("parcel"))) == sorted(new)
