"""SQLite's write-ahead log, while there is always somebody reading."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from sayso.store import sqlite_log

LIMIT = 2**18


@pytest.fixture(autouse=True)
def short_log(monkeypatch):
    monkeypatch.setattr(sqlite_log, "BYTES_KEPT", LIMIT)


def snapshot(folder):
    connection = sqlite3.connect(folder / "sayso.db", isolation_level=None, check_same_thread=False)
    connection.execute("BEGIN")
    connection.execute("SELECT count(*) FROM memories").fetchall()
    return connection


def sizes_of_log(memory, folder, numbers):
    for number in numbers:
        memory.remember(f"Crane {number} is idle")
        yield (folder / "sayso.db-wal").stat().st_size


def test_readers_that_overlap_do_not_let_it_grow(planner, folder, monkeypatch):
    monkeypatch.setattr(sqlite_log, "PATIENCE_SECONDS", 60)
    list(sizes_of_log(planner, folder, range(2)))
    done = threading.Event()

    def relay(held):
        while not done.wait(0.002):
            with closing(held):
                held = snapshot(folder)
        held.close()

    with ThreadPoolExecutor() as threads:
        reading = threads.submit(relay, snapshot(folder))
        try:
            assert max(sizes_of_log(planner, folder, range(2, 40))) < 2 * LIMIT
        finally:
            done.set()
        reading.result()


def test_a_long_read_stops_no_write_and_the_log_shrinks_after_it(planner, folder, monkeypatch):
    monkeypatch.setattr(sqlite_log, "PATIENCE_SECONDS", 0)
    planner.remember("The ferry leaves at dawn")
    with closing(snapshot(folder)):
        assert max(sizes_of_log(planner, folder, range(20))) > 2 * LIMIT
    assert min(sizes_of_log(planner, folder, range(20, 40))) <= LIMIT
