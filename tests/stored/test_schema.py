"""A migrated store has the schema of a fresh one, which is the schema that the code declares."""

import re
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import MetaData, text

from sayso.settings import load_settings
from sayso.store.tables import metadata
from sayso.stores import open_database
from tests.stored import fixtures, later_release
from tests.stored.test_fixtures import place  # noqa: F401

_SQLITE = """
    SELECT m.name, c.name, c.type, c."notnull", c.dflt_value, c.pk
        FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table'
    UNION ALL SELECT name, 'without rowid', wr, strict, 0, 0
        FROM pragma_table_list WHERE name NOT LIKE 'sqlite%'
    UNION ALL SELECT tbl_name, name, sql, 0, 0, 0
        FROM sqlite_master WHERE type <> 'table' AND sql IS NOT NULL
"""
_POSTGRES = """
    SELECT table_name::text, concat_ws(' ', column_name, udt_name, is_nullable, column_default,
        collation_name) FROM information_schema.columns WHERE table_schema = current_schema()
    UNION ALL SELECT tablename, indexdef FROM pg_indexes WHERE schemaname = current_schema()
    UNION ALL SELECT 'trigger', pg_get_triggerdef(t.oid) FROM pg_trigger t JOIN pg_class c
        ON c.oid = tgrelid WHERE relnamespace = current_schema()::regnamespace
    UNION ALL SELECT 'function', proname || prosrc
        FROM pg_proc WHERE pronamespace = current_schema()::regnamespace
"""
# What is made outside the migrations, or by Alembic itself.
_UNDECLARED = re.compile(r"^\('(alembic_version|trigger|function)'|\bsearch_")


def described(connection):
    query = _SQLITE if connection.dialect.name == "sqlite" else _POSTGRES
    rows = (repr(tuple(row)) for row in connection.execute(text(query)))
    return {re.sub(r"sayso_test_\w+", "", row) for row in rows}


def declared_tables():
    """The tables give a sparse index its condition for SQLite only, and a revision for both."""
    copy = MetaData()
    for table in metadata.tables.values():
        for index in table.to_metadata(copy).indexes:
            index.dialect_options["postgresql"]["where"] = index.dialect_options["sqlite"]["where"]
    return copy


def schema_of(address):
    with closing(open_database(load_settings(address))) as database, database.read() as connection:
        return described(connection)


@pytest.fixture(params=fixtures.UNPACKED)
def database(request):
    return request.param


def new_store(database, ends, tmp_path):
    return (
        tmp_path / "new" if database == "folder" else ends.enter_context(fixtures.new_schema())[1]
    )


@pytest.mark.parametrize("release", ["this", pytest.param("later", marks=pytest.mark.slow)])
def test_a_migrated_schema_equals_a_fresh_one(place, release, tmp_path, monkeypatch):  # noqa: F811
    if release == "later":
        migrations = later_release.write_migrations(tmp_path / "migrations")
        later_release.install(migrations, monkeypatch.setattr)
    with fixtures.UNPACKED[place.name](place, tmp_path) as old, ExitStack() as ends:
        migrated = schema_of(old)
        assert migrated == schema_of(new_store(place.name, ends, tmp_path))
    assert any("titles_by_text" in row for row in migrated) == (release == "later")


def test_a_fresh_schema_is_the_declared_one(database, tmp_path):
    with ExitStack() as ends:
        address = new_store(database, ends, tmp_path)
        fresh = schema_of(address)
        with (
            closing(open_database(load_settings(address))) as opened,
            opened.connect() as connection,
        ):
            if database == "folder":
                metadata.drop_all(connection)
            else:
                other = ends.enter_context(fixtures.new_schema())[0]
                connection.exec_driver_sql(f"CREATE SCHEMA {other}; SET search_path = {other}")
            declared_tables().create_all(connection, checkfirst=False)
            declared = described(connection)
    assert {row for row in fresh ^ declared if not _UNDECLARED.search(row)} == set()
    assert len(declared) > 300
