"""What only a folder shows: counts outlive a short process, and never queue for the journal."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import sayso


@pytest.fixture
def owner(tmp_path, monkeypatch, clock):
    monkeypatch.setenv("SAYSO_MODEL", "none")
    with sayso.open(tmp_path / "store", owner=True, clock=clock) as opened:
        yield opened


def test_a_process_that_never_closes_is_counted_while_a_writer_holds_the_store(owner, tmp_path):
    note = owner.remember("Gate closes at nine").memory
    reader = (
        "import sys, sayso; memory = sayso.open(sys.argv[1], agent='hook')\n"
        "for _ in range(50): memory.get(sys.argv[2])"
    )
    with closing(sqlite3.connect(tmp_path / "store/sayso.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        subprocess.run([sys.executable, "-c", reader, tmp_path / "store", note.id], check=True)
    assert [(each.name, each.count) for each in owner.activity.usage(by="memory")] == [
        (note.id, 50)
    ]


def test_recent_use_halves_with_time(owner, clock):
    note, recorder = owner.remember("Gate closes at nine").memory, owner._session.store.activity
    for _ in range(8):
        owner.get(note.id)
    recorder.flush()
    clock.advance(days=60)
    assert recorder.use_of("default", [note.id])[note.id].uses == 2
    owner.get(note.id)
    owner.using(agent="browser").browse()
    recorder.flush()
    assert recorder.use_of("default", [note.id])[note.id].uses == 3
    assert recorder.readers_of("default", [note.id]) == ["browser", "owner"]


def test_a_damaged_file_of_activity_stops_no_read_or_write(tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_MODEL", "none")
    (tmp_path / "activity.db").write_text("these are not the pages of a database\n" * 9)
    with sayso.open(tmp_path) as memory:
        assert memory.get(memory.remember("Still here").memory.id).text == "Still here"
        assert memory.activity.usage()
