"""Statements that are compiled once and then run on the driver's own connection.

SQLAlchemy spends ten times as long on running a small query as SQLite does. What every call needs
is therefore `Prepared`. Nothing is prepared on the server, so a pooler has nothing to lose.
"""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import ClauseElement, ColumnElement, Connection, Dialect, Table, bindparam
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import UserDefinedType

Parameters = Mapping[str, Any]


class _Values(UserDefinedType[list[Any]]):
    """A whole list as one parameter, so that a statement's text does not depend on its length."""

    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], Any]:
        if dialect.name == "sqlite":
            return lambda values: orjson.dumps(list(values)).decode()
        return list


class _IsListed(FunctionElement[bool]):
    inherit_cache = True


@compiles(_IsListed)
def _as_sql(test: _IsListed, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(part, **options) for part in test.clauses)
    if options.get("one_each"):
        return f"{column} = {values}"
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    return f"{column} = ANY({values})"


def is_among(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """Like `in_`, for a parameter that holds any number of texts or whole numbers."""
    return _IsListed(column, bindparam(parameter, type_=_Values()))


class _Spelled(NamedTuple):
    """`for_one` is the text for when each list has one value, which is twice as quick."""

    text: str
    for_one: str
    constants: Parameters
    lists: Mapping[str, Callable[[Any], Any]]
    arranged: Callable[[Parameters], Any]


class Prepared:
    """Make one for each statement, and keep it. Use `is_among` in it where `in_` would stand.

    For an update, `columns` names those that it sets.
    """

    def __init__(self, statement: ClauseElement, columns: Iterable[str] | None = None) -> None:
        self._statement = statement
        self._columns = None if columns is None else list(columns)
        self._by_dialect: dict[str, _Spelled] = {}

    def fetch(self, connection: Connection, parameters: Parameters) -> list[tuple[Any, ...]]:
        text, for_one, constants, lists, arranged = self._spelled(connection.dialect)
        bound = {**constants, **parameters}
        if lists:
            listed = {name: list(bound[name]) for name in lists}
            if all(len(values) == 1 for values in listed.values()):
                text = for_one
                bound.update({name: values[0] for name, values in listed.items()})
            else:
                bound.update({name: lists[name](values) for name, values in listed.items()})
        found: list[Any] = driver(connection).execute(text, arranged(bound)).fetchall()
        return found

    def run(self, connection: Connection, rows: Iterable[Parameters]) -> None:
        """Insert, update or delete once for each of `rows`."""
        text, _, constants, _, arranged = self._spelled(connection.dialect)
        if constants:
            rows = ({**constants, **row} for row in rows)
        failure = connection.dialect.loaded_dbapi.Error
        try:
            driver(connection).cursor().executemany(text, map(arranged, rows))
        except failure as error:
            # So that a broken constraint has one class, whatever the database.
            raise DBAPIError.instance(text, None, error, failure) from error

    def _spelled(self, dialect: Dialect) -> _Spelled:
        if (spelled := self._by_dialect.get(dialect.name)) is None:
            spelled = self._by_dialect[dialect.name] = self._spell(dialect)
        return spelled

    def _spell(self, dialect: Dialect) -> _Spelled:
        compiled = self._statement.compile(dialect=dialect, column_keys=self._columns)
        assert isinstance(compiled, SQLCompiler)
        assert not compiled.post_compile_params, "use is_among"
        named = compiled.bind_names.items()
        lists = {
            name: each.type.bind_processor(dialect)
            for each, name in named
            if isinstance(each.type, _Values)
        }
        one_each = {"one_each": True}
        return _Spelled(
            compiled.string,
            str(self._statement.compile(dialect=dialect, compile_kwargs=one_each)) if lists else "",
            {name: each.effective_value for each, name in named if not each.required},
            lists,
            _in_order(compiled.positiontup or []) if compiled.positional else dict,
        )


def upsert(dialect: str, table: Table) -> Any:
    """Start an insert that has `on_conflict_do_update`."""
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


def driver(connection: Connection) -> Any:
    """Return the connection of sqlite3 or psycopg. Their errors are ours to translate."""
    return connection.connection.dbapi_connection


def _in_order(names: list[str]) -> Callable[[Parameters], Any]:
    return itemgetter(*names) if len(names) > 1 else lambda row: [row[name] for name in names]
