import logging
import secrets
import socket
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

import sayso
from sayso.settings import load_settings
from sayso.store.postgres import setup
from sayso.store.tables import metadata
from sayso.stores import open_store
from tests.backends.postgres import SIGNING_KEY, new_name, server_url, sql, with_parameters

PASSWORD = "quillfern"


def refusal(url, error=sayso.Unavailable):
    """Return the message with which opening fails, having checked all of it for the password."""
    with pytest.raises(error) as raised:
        sayso.open(url)
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))
    return str(raised.value)


@pytest.fixture(autouse=True)
def no_password_is_logged(caplog, monkeypatch):
    monkeypatch.setenv("SAYSO_SIGNING_KEY", SIGNING_KEY)
    caplog.set_level(logging.DEBUG)
    yield
    assert not [each for each in caplog.get_records("call") if PASSWORD in each.getMessage()]


@pytest.fixture
def bare():
    """A new database without pgvector: its name, an administrator's URL and a plain role's."""
    name = new_name()
    sql(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
    sql(f"CREATE DATABASE {name} TEMPLATE template0")
    administrator = with_parameters(server_url(), dbname=name)
    yield name, administrator, with_parameters(administrator, user=name, password=PASSWORD)
    sql(f"DROP DATABASE {name} WITH (FORCE)")
    sql(f"DROP ROLE {name}")


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def test_an_unreachable_database_is_named_without_its_password(closed_port):
    url = f"postgres://ada:{PASSWORD}@127.0.0.1:{closed_port}/db"
    message = refusal(url)
    assert f"ada@127.0.0.1:{closed_port}/db" in message
    assert "Check that PostgreSQL is running" in message
    assert PASSWORD not in repr(load_settings(url))
    assert SIGNING_KEY not in repr(load_settings(url))


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://ada:x@{password}@{server}/db",
        "postgresql://ada:{password}%zz@{server}/db",
        "postgresql://ada:{password}%ff@{server}/db",
        "postgresql://ada:{password}/x@{server}/db",
        "postgresql://ada:12/{password}@{server}/db",
        "postgresql://ada:{password}@{server}/db?colour=red",
        "postgresql://ada:{password}@{server}/db?schema=a;b",
        "postgresql://ada:{password}@{server}/db?schema=",
        "postgresql+asyncpg://ada:{password}@{server}/db",
        "postgresql:/ada:{password}@{server}/db",
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(form, closed_port):
    refusal(form.format(password=PASSWORD, server=f"127.0.0.1:{closed_port}"), sayso.InvalidInput)
    assert list(Path().iterdir()) == []


def test_a_missing_driver_names_the_install_command(monkeypatch, closed_port):
    monkeypatch.delitem(sys.modules, "sayso.store.postgres.address", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "psycopg[binary]" in refusal(f"postgresql://127.0.0.1:{closed_port}/db")


def test_a_wrong_password_is_not_repeated():
    url = with_parameters(server_url(), user=new_name(), password=PASSWORD)
    assert "user and password are right" in refusal(url)


@pytest.mark.parametrize("key", [PASSWORD, "0" * 64, "0123456789abcdef" * 4, "a" * 40 + "b"])
def test_a_weak_key_is_refused(key, monkeypatch, closed_port):
    monkeypatch.setenv("SAYSO_SIGNING_KEY", key)
    assert "too weak" in refusal(f"postgresql://127.0.0.1:{closed_port}/db", sayso.InvalidInput)


def test_the_key_must_be_given_and_be_the_stores_own(url, planner, embedder, monkeypatch):
    note = planner.remember("Crane 4 is idle").memory
    monkeypatch.setenv("SAYSO_SIGNING_KEY", secrets.token_hex(32))
    assert "Use the store's own key" in refusal(url)
    monkeypatch.setenv("SAYSO_SIGNING_KEY_FILE", "key.txt")
    assert "not both" in refusal(url, sayso.InvalidInput)
    monkeypatch.delenv("SAYSO_SIGNING_KEY")
    assert "No such file" in refusal(url)
    Path("key.txt").write_text("\n")
    assert "holds none" in refusal(url)
    with monkeypatch.context() as patched:
        patched.delenv("SAYSO_SIGNING_KEY_FILE")
        assert "needs a signing key" in refusal(url)
    Path("key.txt").write_text(f"{SIGNING_KEY}\r\n", encoding="utf-8-sig")
    with sayso.open(url, embedder=embedder) as memory:
        assert memory.get(note.id) == note


def test_each_missing_privilege_names_the_command_that_grants_it(bare, embedder):
    role, administrator, url = bare
    for command in ("CREATE SCHEMA sayso AUTHORIZATION <role>", "CREATE EXTENSION vector"):
        assert refusal(url).endswith(command)
        sql(command.replace("<role>", role), administrator)
    with sayso.open(url, embedder=embedder) as memory:
        memory.remember("Crane 4 is idle")

    sql(f"REASSIGN OWNED BY {role} TO CURRENT_USER", administrator)
    assert "GRANT USAGE ON SCHEMA sayso" in refusal(url)
    sql(f"GRANT USAGE ON SCHEMA sayso TO {role}", administrator)
    assert "SELECT, INSERT, UPDATE and DELETE" in refusal(url)
    sql(
        f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA sayso TO {role}",
        administrator,
    )
    with sayso.open(url, embedder=embedder) as memory:
        memory.remember("Crane 5 is busy")
        assert len(memory.search("crane")) == 2


def test_a_server_without_a_fit_pgvector_says_what_to_install(bare, monkeypatch):

    _, administrator, _ = bare
    with monkeypatch.context() as patched:
        patched.setattr(setup, "_AVAILABLE", text("SELECT 1 WHERE false"))
        assert "pgvector#installation" in refusal(administrator)
    monkeypatch.setattr(setup, "_OLDEST_PGVECTOR", (99, 0))
    assert "ALTER EXTENSION vector UPDATE" in refusal(administrator)


def test_a_database_that_cannot_hold_all_text_is_refused():
    name = new_name()
    sql(f"CREATE DATABASE {name} ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    try:
        assert "ENCODING 'UTF8'" in refusal(with_parameters(server_url(), dbname=name))
    finally:
        sql(f"DROP DATABASE {name} WITH (FORCE)")


def test_it_shares_a_database_with_other_software(bare, embedder, monkeypatch):
    _, url, _ = bare
    sql(
        """CREATE SCHEMA "Add-ons"; CREATE EXTENSION vector SCHEMA "Add-ons";
        CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num;
        CREATE TABLE memories AS SELECT 'theirs' AS text""",
        url,
    )
    monkeypatch.setenv("SAYSO_SCHEMA", "user")
    with (
        sayso.open(url, embedder=embedder) as one,
        sayso.open(with_parameters(url, schema="second"), embedder=embedder) as other,
    ):
        one.remember_many([f"Crane {number} is idle" for number in range(600)])
        assert one.search("crane 77", mode="semantic")
        assert other.search("crane") == []
    assert sql('SELECT count(*) FROM "user".memories', url) == [(600,)]
    assert sql("SELECT * FROM alembic_version, memories", url) == [("theirs", "theirs")]
    assert "other software's tables" in refusal(with_parameters(url, schema="public"))


@pytest.mark.parametrize(
    "change",
    [
        "alembic_version SET version_num = '9999'",
        "properties SET value = '9999' WHERE name = 'search_tables'",
    ],
)
def test_a_store_from_a_newer_release_is_refused(change, new_url, new_schema):
    sayso.open(new_url).close()
    sql(f"UPDATE {new_schema}.{change}")
    assert "Upgrade Sayso" in refusal(new_url)


def test_stores_that_open_together_are_set_up_once(bare, embedder):
    _, url, _ = bare

    def start(number):
        with sayso.open(with_parameters(url, schema=f"s{number % 2}"), embedder=embedder) as memory:
            return memory.remember("Gate closes at nine").memory.id

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(start, range(8)))) == 2


def test_the_migrated_tables_are_the_declared_ones_and_sort_bytewise(url, schema, embedder):
    store = open_store(load_settings(url), embedder)
    with store.journal.database.read() as connection:
        options = {
            "include_name": lambda name, *_: not (name or "").startswith("search_"),
            "compare_type": False,
        }
        assert (
            compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
        )
    store.close()
    assert sql(
        "SELECT DISTINCT collation_name FROM information_schema.columns "
        f"WHERE table_schema = '{schema}' AND data_type = 'text'"
    ) == [("C",)]


def test_tenants_are_listed_in_the_order_of_their_code_points(owner):
    names = ["_x", "a", "B", "é", "li-wu", "li_wu", "li wu", "Z"]
    for name in names:
        owner.using(tenant=name).remember("Hello")
    first = owner.tenants.list(limit=4)
    listed = [*first, *owner.tenants.list(cursor=first.next_cursor)]
    assert listed == sorted(names)
