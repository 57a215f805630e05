"""The seam to a database: snapshots to read, and one writer at a time for each tenant."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Engine,
    FromClause,
    and_,
    false,
    not_,
    or_,
    true,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from sayso.core.conditions import AllOf, Among, AnyOf, Condition, Has, Not, Within
from sayso.core.errors import Unavailable

_T = TypeVar("_T")

_CHAIN = 100


class Database(ABC):
    """`folder` is where the store keeps files of its own, if it has such a place."""

    def __init__(self, engine: Engine, *, name: str, folder: Path | None) -> None:
        self.engine = engine
        self.name = name
        self.folder = folder
        self._closed = False

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """Open a snapshot, which never waits for a writer."""

    @abstractmethod
    def write(self, tenant: str) -> AbstractContextManager[Connection]:
        """Open a transaction that excludes the tenant's other writers, and commit it durably."""

    def write_alone(self) -> AbstractContextManager[Connection]:
        """Like `write`, but exclude the writers of every tenant."""
        return self.write("")

    def exclude(self, connection: Connection, tenant: str) -> None:  # noqa: B027
        """Inside `write`, exclude one more tenant's writers, unless a write excludes them all."""

    def owe_scrub(self, connection: Connection) -> None:  # noqa: B027
        """Inside `write`, note that `scrub` is to follow, so that a crash cannot prevent it."""

    def scrub(self) -> bool:
        """Wipe what deleted rows have left behind. Return False if a reader was in the way."""
        return True

    def close(self) -> None:
        self._closed = True
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Lend a connection. This is the one place where a driver's errors become ours."""
        if self._closed:
            raise Unavailable(f"The store at {self.name} has been closed. Open it again.")
        try:
            connection = self._borrow()
            try:
                yield connection
            finally:
                self._give_back(connection)
        except (DBAPIError, self.engine.dialect.loaded_dbapi.Error) as error:
            reason = self.explain(getattr(error, "orig", error))
            raise Unavailable(f"The store at {self.name} cannot be used: {reason}") from error

    def explain(self, error: BaseException | None) -> str:
        """Put a driver's error into words, with the remedy if one is known."""
        return str(error)

    def _borrow(self) -> Connection:
        return self.engine.connect()

    def _give_back(self, connection: Connection) -> None:
        """Roll back whatever has not been committed."""
        connection.close()


class HasLabel(FunctionElement[bool]):
    """Its arguments are a column of labels, and then the labels of which it must hold one."""

    type = Boolean()
    inherit_cache = True


@compiles(HasLabel)
def _as_text_search(test: HasLabel, compiler: SQLCompiler, **options: Any) -> str:
    column, *labels = (compiler.process(part, **options) for part in test.clauses)
    tests = [f"instr({column}, {label}) > 0" for label in labels]
    chains = (f"({' OR '.join(group)})" for group in _groups(tests))
    return f"({' OR '.join(chains)})"


def _groups(parts: Sequence[_T]) -> list[Sequence[_T]]:
    """SQLite nests a chain of AND or OR one level for each part, and stops at 1,000 levels."""
    return [parts[n : n + _CHAIN] for n in range(0, len(parts), _CHAIN)]


def where(condition: Condition, table: FromClause) -> ColumnElement[bool]:
    """Spell a condition in SQL."""
    match condition:
        case Has(labels):
            return HasLabel(table.c.labels, *sorted(labels)) if labels else false()
        case AllOf(parts) | AnyOf(parts) if len(parts) > _CHAIN:
            # IS TRUE keeps SQLAlchemy from joining the groups into one chain again.
            alike, join = type(condition), and_ if isinstance(condition, AllOf) else or_
            return join(*(where(alike(tuple(each)), table).is_(true()) for each in _groups(parts)))
        case AllOf(parts):
            return and_(true(), *(where(part, table) for part in parts))
        case AnyOf(parts):
            return or_(false(), *(where(part, table) for part in parts))
        case Among(ids):
            return table.c["memory_id" if "memory_id" in table.c else "id"].in_(sorted(ids))
        case Not(part):
            return not_(where(part, table))
        case Within(field, low, high):
            return and_(
                true() if low is None else table.c[field] >= low,
                true() if high is None else table.c[field] <= high,
            )
