"""A store in a folder, which many processes may share."""

import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection

from sayso.core.errors import Unavailable
from sayso.store import schema
from sayso.store.connections import Connections
from sayso.store.database import Database
from sayso.store.prepared import driver

FILE_NAME = "sayso.db"
BACKUPS = "backups"

# Takes a store's folder, and the file to write.
BackUp = Callable[[Path, Path], None]

# Long enough to outwait another process's largest batch.
_LOCK_WAIT_SECONDS = 600
_READER_WAIT_SECONDS = 30
_WAL_BYTES_KEPT = 64 * 2**20
_CACHE_KIB = 32 * 1024


class SqliteDatabase(Database):
    """`back_up` is called before a migration, while no one else can write."""

    def __init__(self, folder: Path, back_up: BackUp, *, durable: bool = True) -> None:
        self._file = folder / FILE_NAME
        self._backups = folder / BACKUPS
        self._durable = durable
        # Threads queue here, since SQLite's own wait is a sleep and a retry.
        self._writer = threading.Lock()
        self._connections = Connections(self._open_file)
        super().__init__(self._connections.engine, name=str(folder), folder=folder)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (self._file.exists() and self._is_current()):
                self._set_up(folder, back_up)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise Unavailable(f"Cannot keep a store in the folder {folder}: {error}") from error
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.connect() as connection:
            driver(connection).execute("BEGIN")
            yield connection

    @contextmanager
    def write(self, tenant: str) -> Iterator[Connection]:
        with self._transaction() as connection:
            schema.known_revision(connection, self.name)
            yield connection

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._writer, self.connect() as connection:
            driver(connection).execute("BEGIN IMMEDIATE")
            yield connection
            driver(connection).commit()

    def scrub(self) -> bool:
        # They hold what was purged, and nobody asked for them.
        shutil.rmtree(self._backups, ignore_errors=True)
        is_wiped = self._vacuum()
        if self._backups.exists():
            raise Unavailable(
                f"The purge is done, but the backups in {self._backups} still hold what it "
                "destroyed, and cannot be deleted. Delete that folder yourself."
            )
        return is_wiped

    def _vacuum(self) -> bool:
        # Moving rows between pages leaves copies that even `secure_delete` misses.
        with self._writer, self.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {_READER_WAIT_SECONDS * 1000}")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_LOCK_WAIT_SECONDS * 1000}")

    def close(self) -> None:
        super().close()
        self._connections.close()

    def _borrow(self) -> Connection:
        return self._connections.borrow()

    def _give_back(self, connection: Connection) -> None:
        self._connections.give_back(connection)

    def _open_file(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._file, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'OFF'}")
        # macOS reaches the disk only with this; elsewhere it does nothing.
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute(f"PRAGMA journal_size_limit = {_WAL_BYTES_KEPT}")
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        return connection

    def _is_current(self) -> bool:
        with self.read() as connection:
            return schema.is_current(connection, self.name)

    def _set_up(self, folder: Path, back_up: BackUp) -> None:
        from filelock import FileLock

        # SQLite does not wait its turn to switch to WAL, so processes that start together do.
        with FileLock(folder / "setup.lock"):
            if self._is_current():
                return
            self._file.chmod(0o600)
            with self.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with self._transaction() as connection:
                if revision := schema.revision_of(connection, self.name):
                    back_up(folder, self._backups / f"format-{revision}.tar.gz")
                schema.migrate(connection)


class ThrowawayDatabase(SqliteDatabase):
    """The `:memory:` store: a temporary folder, so that it behaves exactly as a real one."""

    def __init__(self, back_up: BackUp) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True)
        super().__init__(Path(self._directory.name), back_up, durable=False)

    def close(self) -> None:
        super().close()
        self._directory.cleanup()
