"""Where activity is kept: apart from the journal's lock, so that a reader never queues for it."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import BigInteger, Connection, Table, func, literal, select
from sqlalchemy.exc import DBAPIError

from sayso.core.errors import Unavailable
from sayso.core.names import digest
from sayso.store.activity_tables import ACTIVITY
from sayso.store.connections import Connections
from sayso.store.database import Database
from sayso.store.prepared import driver
from sayso.store.tables import metadata

FILE_NAME = "activity.db"

# Raise it when a table of activity changes. A file of another format is started afresh.
_FORMAT = 1
_WAIT_MS = 10_000

# A reader's connection is turned to writing, since a writer's may have to queue behind others.
_WRITING = """
SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE;
SET LOCAL synchronous_commit = off; SET LOCAL lock_timeout = {wait_ms}
"""


class ActivityStore(ABC):
    dialect: str

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def write(self, wait_ms: int = _WAIT_MS) -> AbstractContextManager[Connection]:
        """Open a transaction that excludes only the other writers of activity."""

    @abstractmethod
    def erasing(self, purge: Connection) -> AbstractContextManager[Connection]:
        """As `write`, for use inside a purge's transaction."""

    @abstractmethod
    def close(self) -> None: ...


def upsert(dialect: str, table: Table) -> Any:
    """Start an insert that has `on_conflict_do_update`."""
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


def activity_store(database: Database, store_id: str) -> ActivityStore:
    return _OwnFile(database.folder) if database.folder else _SameDatabase(database, store_id)


class _SameDatabase(ActivityStore):
    dialect = "postgresql"

    def __init__(self, database: Database, store_id: str) -> None:
        self._database = database
        number = int(digest("sayso activity", store_id, size=8), 16) >> 1
        self._lock = select(func.pg_advisory_xact_lock(literal(number, BigInteger)))

    def read(self) -> AbstractContextManager[Connection]:
        return self._database.read()

    @contextmanager
    def write(self, wait_ms: int = _WAIT_MS) -> Iterator[Connection]:
        with self._database.read() as connection:
            connection.exec_driver_sql(_WRITING.format(wait_ms=wait_ms))
            connection.execute(self._lock)
            yield connection
            connection.commit()

    @contextmanager
    def erasing(self, purge: Connection) -> Iterator[Connection]:
        purge.execute(self._lock)
        yield purge

    def close(self) -> None:
        """The database is the journal's to close."""


class _OwnFile(ActivityStore):
    """SQLite has one writer for a whole file."""

    dialect = "sqlite"

    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE_NAME
        self._is_ready = False
        self._connections = Connections(self._open_file)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            connection = self._connections.borrow()
            try:
                if not self._is_ready:
                    self._set_up(connection)
                yield connection
            finally:
                self._connections.give_back(connection)
        except (DBAPIError, sqlite3.Error, OSError) as error:
            raise Unavailable(
                f"The store's activity, in {self._file}, cannot be used: "
                f"{getattr(error, 'orig', error)}. That file holds no memories, and may be deleted."
            ) from error

    @contextmanager
    def write(self, wait_ms: int = _WAIT_MS) -> Iterator[Connection]:
        with self.read() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {wait_ms}")
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_WAIT_MS}")
            yield connection
            driver(connection).commit()

    @contextmanager
    def erasing(self, purge: Connection) -> Iterator[Connection]:
        with self.write() as connection:
            yield connection
        with self.read() as connection:
            # Moving rows between pages leaves copies that `secure_delete` would miss.
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connections.close()

    def _open_file(self) -> sqlite3.Connection:
        # Closing a descriptor drops the process's locks on its file, so an old one is left alone.
        if not self._file.exists():
            self._file.touch(mode=0o600)
        connection = sqlite3.connect(
            self._file, timeout=_WAIT_MS / 1000, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    def _set_up(self, connection: Connection) -> None:
        def is_current() -> bool:
            return bool(connection.exec_driver_sql("PRAGMA user_version").scalar() == _FORMAT)

        if not is_current():
            # SQLite does not wait its turn to switch to WAL.
            with FileLock(self._file.with_name("setup.lock")):
                if not is_current():
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    metadata.drop_all(connection, tables=ACTIVITY)
                    metadata.create_all(connection, tables=ACTIVITY, checkfirst=False)
                    connection.exec_driver_sql(f"PRAGMA user_version = {_FORMAT}")
                    driver(connection).commit()
        self._is_ready = True
