"""What can go wrong with an SQLite file: finding the cause, and reading in spite of it.

SQLite has one error for many causes. A full disk may be "unable to open database file".
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from sayso.core.errors import Unavailable

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_REFUSALS = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)
_NO_ROOM_BYTES = 2**20


def files_of(database: Path) -> list[Path]:
    """Return the database, its log and the log's index, whether or not they exist."""
    return [database.with_name(database.name + end) for end in ("", "-wal", "-shm")]


def identity(file: Path) -> int | None:
    """Return a number that changes when the file is deleted or replaced."""
    try:
        return file.stat().st_ino
    except OSError:
        return None


def unwritable(database: Path) -> Path | None:
    """Return the folder, or one of the database's files, if this process may not write to it."""
    present = (path for path in (database.parent, *files_of(database)) if os.access(path, os.F_OK))
    return next((path for path in present if not os.access(path, os.W_OK)), None)


def is_damage(error: BaseException | None) -> bool:
    return _code(error) in _DAMAGE


def is_busy(error: BaseException | None) -> bool:
    return _code(error) == sqlite3.SQLITE_BUSY


def explained(error: BaseException | None, database: Path) -> str:
    if is_damage(error):
        return f"{database.name} is damaged ({error}). Put back a backup: `sayso restore-backup`."
    if is_busy(error):
        return "another process has kept it locked. End that one if it has stalled, and try again."
    if _code(error) not in _REFUSALS or identity(database.parent) is None:
        return str(error)
    if path := unwritable(database):
        return f"{path} is read-only for this process. Allow writing, and try again."
    if shutil.disk_usage(database.parent).free < _NO_ROOM_BYTES:
        return "its disk is full. Make room, and try again."
    if _code(error) == sqlite3.SQLITE_FULL:
        return "its disk is full, or the one for temporary files is. Make room, and try again."
    return f"{error}. Check the disk, and any limit on space, on a file's size or on open files."


def lacks_only_a_log(error: BaseException | None, database: Path) -> bool:
    """Tell whether the file is complete, and could not be opened since no log could be made."""
    log = _stamp(files_of(database)[1])
    return _code(error) in _REFUSALS and os.access(database, os.R_OK) and not (log and log[0])


@contextmanager
def at_rest(database: Path) -> Iterator[Connection]:
    """Read the file as it lies, with no lock. If it changes meanwhile, the read fails."""
    address, before = f"{database.absolute().as_uri()}?immutable=1", _stamp(database)
    engine = create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(address, uri=True, check_same_thread=False),
        poolclass=NullPool,
        hide_parameters=True,
    )
    try:
        with engine.connect() as connection:
            yield connection
    except (DBAPIError, sqlite3.Error) as error:
        reason = explained(getattr(error, "orig", error), database)
        raise Unavailable(f"The store at {database.parent} cannot be used: {reason}") from error
    finally:
        if _stamp(database) != before:
            raise Unavailable(f"{database} changed while it was read without a lock. Try again.")


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _code(error: BaseException | None) -> int:
    code: int = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0)
    return code & 0xFF
