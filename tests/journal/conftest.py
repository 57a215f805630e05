"""A store on each database, whose settings a test may change before it opens the store again."""

import secrets
import sqlite3
from contextlib import ExitStack, closing

import pytest

import sayso
from tests.backends import postgres, sqlite


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, tmp_path):
    if request.param == "postgres":
        with postgres.empty_schema(request) as schema:
            yield postgres.with_parameters(postgres.server_url(), schema=schema)
    else:
        yield sqlite.migrated(request, tmp_path / "store")


@pytest.fixture
def connect(address, embedder, clock):
    """Each handle has connections and keys of its own, as another process would."""
    with ExitStack() as handles:
        yield lambda **who: handles.enter_context(
            sayso.open(address, embedder=embedder, clock=clock, **who)
        )


@pytest.fixture
def sql(address):
    """Run statements behind Sayso's back, and return the last one's rows."""

    def run(*statements):
        if isinstance(address, str):
            schema = address.rpartition("=")[2]
            return postgres.sql("; ".join([f"SET search_path = {schema}", *statements]))
        with closing(sqlite3.connect(address / "sayso.db")) as database, database:
            return [database.execute(statement).fetchall() for statement in statements][-1]

    return run


@pytest.fixture
def key_file(address, tmp_path, monkeypatch):
    """Ask for this before any handle."""
    file = tmp_path / "key.txt"
    file.write_text(secrets.token_hex(32))
    monkeypatch.delenv("SAYSO_SIGNING_KEY", raising=False)
    monkeypatch.setenv("SAYSO_SIGNING_KEY_FILE", str(file))
    return file


@pytest.fixture
def rotate(key_file):
    """Do as the manual says: add a key, rotate, and take the old one out."""

    def put(text):
        draft = key_file.with_suffix(".new")
        draft.write_text(text)
        draft.replace(key_file)

    def rotate(owner):
        new = secrets.token_hex(32)
        put(f"{key_file.read_text()}\n{new}")
        status = owner.signing.rotate()
        put(new)
        return status

    return rotate
