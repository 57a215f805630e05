"""Where activity is kept: apart from the journal's lock, so that a reader never queues for it."""

import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import BigInteger, Connection, func, literal, select
from sqlalchemy.exc import DBAPIError

from sayso.core.errors import Unavailable
from sayso.core.names import digest
from sayso.store import sqlite_faults
from sayso.store.activity_tables import ACTIVITY
from sayso.store.connections import Connections
from sayso.store.database import Database
from sayso.store.prepared import driver
from sayso.store.tables import metadata

FILE_NAME = "activity.db"

# Raise it when a table of activity changes. A file of another format is started afresh.
_FORMAT = 1
_WAIT_MS = 10_000
_DISPOSABLE = "That file holds no memories, and may be deleted."

# A reader's connection is turned to writing, since a writer's may have to queue behind others.
_WRITING = """
SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE;
SET LOCAL synchronous_commit = off; SET LOCAL lock_timeout = {wait_ms}
"""


class ActivityStore(ABC):
    dialect: str

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]: ...

    def read_beside(self, snapshot: Connection) -> AbstractContextManager[Connection]:
        """As `read`, for one who has a snapshot open and needs nothing newer."""
        return self.read()

    @abstractmethod
    def write(self, wait_ms: int = _WAIT_MS) -> AbstractContextManager[Connection]:
        """Open a transaction that excludes only the other writers of activity."""

    @abstractmethod
    def erasing(self, purge: Connection) -> AbstractContextManager[Connection]:
        """As `write`, for use inside a purge's transaction."""

    @abstractmethod
    def close(self) -> None: ...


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

    def read_beside(self, snapshot: Connection) -> AbstractContextManager[Connection]:
        return nullcontext(snapshot)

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
    """SQLite has one writer for a whole file. If this one is damaged, it is started afresh."""

    dialect = "sqlite"

    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE_NAME
        self._lock_file = folder / "activity.lock"
        # Of the file that has been found sound, to which the connections lead.
        self._identity: int | None = None
        self._connections = Connections(self._open_file)
        self._setting_up = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            if self._identity is None or self._identity != sqlite_faults.identity(self._file):
                self._set_up()
            connections = self._connections
            connection = connections.borrow()
            try:
                yield connection
            finally:
                connections.give_back(connection)
        except (DBAPIError, sqlite3.Error, OSError) as error:
            raise Unavailable(
                f"The store's activity, in {self._file}, cannot be used: {self._mend(error)}"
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
        connection = sqlite3.connect(
            f"{self._file.as_uri()}?mode=rw",
            uri=True,
            timeout=_WAIT_MS / 1000,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection

    def _set_up(self) -> None:
        with self._setting_up:
            self._reconnect()
            if not self._is_sound():
                with self._lock():
                    if not self._is_sound():
                        self._start_afresh()
            self._identity = sqlite_faults.identity(self._file)

    def _lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock  # Slow to import, and seldom needed.

        return FileLock(self._lock_file)

    def _reconnect(self) -> None:
        stale, self._connections = self._connections, Connections(self._open_file)
        stale.close()

    def _is_sound(self) -> bool:
        if not self._file.exists():
            return False
        try:
            with closing(self._open_file()) as connection:
                return bool(connection.execute("PRAGMA user_version").fetchone() == (_FORMAT,))
        except sqlite3.Error as error:
            if sqlite_faults.is_damage(error):
                return False
            raise

    def _start_afresh(self) -> None:
        """Other processes may have the old files open, so none of those is used again."""
        self._reconnect()
        draft = self._file.with_name(f"{FILE_NAME}.draft")
        for file in (*sqlite_faults.files_of(self._file), *sqlite_faults.files_of(draft)):
            file.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        with Connections(lambda: sqlite3.connect(draft)).borrow() as connection:
            connection.exec_driver_sql("BEGIN")
            metadata.create_all(connection, tables=ACTIVITY, checkfirst=False)
            connection.exec_driver_sql(f"PRAGMA user_version = {_FORMAT}")
            connection.commit()
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        draft.replace(self._file)

    def _mend(self, error: Exception) -> str:
        """See to it that the next call does better, if it can, and return the cause."""
        if sqlite_faults.is_busy(error):
            return "another process has kept it locked. Try again."
        seen, self._identity = self._identity, None
        if not sqlite_faults.is_damage(error):
            cause = sqlite_faults.explained(getattr(error, "orig", error), self._file)
            return f"{cause.rstrip('.')}. {_DISPOSABLE}"
        with suppress(DBAPIError, OSError), self._setting_up, self._lock():
            if sqlite_faults.identity(self._file) == seen:
                self._start_afresh()
            return "it was damaged, and has been started afresh. It held no memories. Try again."
        return f"it is damaged. {_DISPOSABLE}"
