import sqlite3
from contextlib import closing

import pytest

from tests.backends import sqlite


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "a folder: with spaces?"


@pytest.fixture
def connect(folder, embedder, clock):
    with sqlite.opening(folder, embedder, clock) as open_handle:
        yield open_handle


@pytest.fixture
def sql(folder):
    """Run plain SQL on the store behind Sayso's back, and return the last statement's rows."""

    def run(*statements):
        with closing(sqlite3.connect(folder / "sayso.db")) as database, database:
            return [database.execute(statement).fetchall() for statement in statements][-1]

    return run
