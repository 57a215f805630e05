"""A store in a folder, which many processes may share."""

import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from sayso.core.errors import Unavailable
from sayso.core.names import new_id
from sayso.store import schema, sqlite_faults, sqlite_log
from sayso.store.connections import Connections
from sayso.store.database import Database
from sayso.store.prepared import driver
from sayso.store.tables import properties

FILE_NAME = "sayso.db"
BACKUPS = "backups"
INDEX = "index"

# Takes a store's folder, and the file to write.
BackUp = Callable[[Path, Path], None]

# Long enough to outwait another process's largest batch.
_LOCK_WAIT_SECONDS = 600
_READER_WAIT_SECONDS = 30
_CACHE_KIB = 32 * 1024

# A purge commits a property whose name starts so, and deletes it once the files are wiped.
_UNSCRUBBED = "unscrubbed "
_OWED = f"SELECT name FROM properties WHERE name LIKE '{_UNSCRUBBED}%'"


class SqliteDatabase(Database):
    """`back_up` is called before a migration, while no one else can write."""

    def __init__(self, folder: Path, back_up: BackUp, *, durable: bool = True) -> None:
        self._file = folder / FILE_NAME
        self._backups = folder / BACKUPS
        self._log = sqlite_log.Log(self._file)
        self._durable = durable
        self._identity: int | None = None
        self._was_read_only = False
        self._owed: set[str] = set()
        # Threads queue here, since SQLite's own wait is a sleep and a retry.
        self._writer = threading.Lock()
        self._connections = Connections(self._open_file)
        super().__init__(self._connections.engine, name=str(folder), folder=folder)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (self._file.exists() and self._is_current()):
                self._set_up(folder, back_up)
            self._identity = sqlite_faults.identity(self._file)
            self._finish_scrub(folder)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise Unavailable(f"Cannot keep a store in the folder {folder}: {error}") from error
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        is_open = False
        try:
            with self.connect() as connection:
                driver(connection).execute("BEGIN")
                is_open = True
                yield connection
            return
        except Unavailable as error:
            if is_open or not sqlite_faults.lacks_only_a_log(error.__cause__, self._file):
                raise
        with sqlite_faults.at_rest(self._file) as connection:
            yield connection

    @contextmanager
    def write(self, tenant: str) -> Iterator[Connection]:
        with self._transaction() as connection:
            schema.known_revision(connection, self.name)
            yield connection

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._writer:
            self._require_in_place()
            if self._was_read_only:
                # A connection that was opened then would stay so.
                self._was_read_only = False
                stale, self._connections = self._connections, Connections(self._open_file)
                stale.close()
            with self.connect() as connection:
                driver(connection).execute("BEGIN IMMEDIATE")
                yield connection
                driver(connection).commit()
                self._log.keep_short(driver(connection))
            self._require_in_place()

    def _require_in_place(self) -> None:
        """SQLite would go on writing to a deleted file, which nobody could ever read."""
        if self._identity is not None and sqlite_faults.identity(self._file) != self._identity:
            raise Unavailable(
                f"The store at {self.name} was deleted, moved or replaced while it was open. "
                "Open it again, or restart this process."
            )

    def explain(self, error: BaseException | None) -> str:
        return sqlite_faults.explained(error, self._file)

    def owe_scrub(self, connection: Connection) -> None:
        name = f"{_UNSCRUBBED}{new_id()}"
        schema.write_property(connection, name, "")
        self._owed.add(name)

    def scrub(self) -> bool:
        from filelock import FileLock

        with FileLock(self._file.with_name("scrub.lock")):
            return self._scrub()

    def _finish_scrub(self, folder: Path) -> None:
        """Do what a purge could not, since it was killed or the disk was full."""
        with self.read() as connection:
            owed = connection.exec_driver_sql(_OWED).scalars().all()
        if not owed or shutil.disk_usage(folder).free < self._file.stat().st_size:
            return
        from filelock import FileLock

        # The lock is taken if that purge is still running, and `Timeout` is an `OSError`.
        with suppress(OSError, Unavailable), FileLock(folder / "scrub.lock", timeout=0):
            self._owed.update(owed)
            shutil.rmtree(folder / INDEX, ignore_errors=True)
            self._scrub()

    def _scrub(self) -> bool:
        # They hold what was purged, and nobody asked for them.
        shutil.rmtree(self._backups, ignore_errors=True)
        is_wiped = self._vacuum()
        if self._backups.exists():
            raise Unavailable(
                f"The backups in {self._backups} cannot be deleted. Delete that folder yourself."
            )
        return is_wiped

    def _vacuum(self) -> bool:
        with self._writer, self.connect() as connection:
            try:
                # Moving rows between pages leaves copies that even `secure_delete` misses.
                connection.exec_driver_sql("VACUUM")
            except DBAPIError:
                # Half a copy in the log would keep the disk full.
                sqlite_log.checkpoint(driver(connection), "TRUNCATE", 0)
                raise
            is_wiped = sqlite_log.checkpoint(driver(connection), "TRUNCATE", _READER_WAIT_SECONDS)
            connection.execute(properties.delete().where(properties.c.name.in_(self._owed)))
            self._owed.clear()
            return is_wiped

    def close(self) -> None:
        super().close()
        self._connections.close()

    def _borrow(self) -> Connection:
        return self._connections.borrow()

    def _give_back(self, connection: Connection) -> None:
        if connection.engine is self._connections.engine:
            self._connections.give_back(connection)
        else:
            connection.close()

    def _open_file(self) -> sqlite3.Connection:
        self._require_in_place()
        if sqlite_faults.unwritable(self._file):
            self._was_read_only = True
        connection = sqlite3.connect(
            self._file, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'OFF'}")
        # macOS reaches the disk only with this; elsewhere it does nothing.
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute(f"PRAGMA journal_size_limit = {sqlite_log.BYTES_KEPT}")
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        return connection

    def _is_current(self) -> bool:
        with self.read() as connection:
            return schema.is_current(connection, self.name)

    def _set_up(self, folder: Path, back_up: BackUp) -> None:
        from filelock import FileLock

        # SQLite does not wait its turn to switch to WAL, so processes that start together do.
        with FileLock(folder / "setup.lock"):
            has_pages = self._file.exists() and self._file.stat().st_size
            if not has_pages and any(folder.glob("heads/*")):
                raise Unavailable(
                    f"The store at {folder} has been written to, but its {FILE_NAME} is missing or "
                    "empty. Put back a backup, or move the folder away to start afresh."
                )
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
