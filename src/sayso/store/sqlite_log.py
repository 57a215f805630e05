"""Keeping SQLite's write-ahead log short.

SQLite starts the log again only at a moment when nobody is reading from it. On a busy server no
such moment comes, unless the writer waits for one.
"""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

# A log that starts again is cut to this size, so a longer file is one that has not.
BYTES_KEPT = 16 * 2**20
PATIENCE_SECONDS = 1

# One long wait could be for a place that newer readers have taken over, and never leave.
_ATTEMPT_MS = 5


class Log:
    def __init__(self, database: Path) -> None:
        self._file = database.with_name(f"{database.name}-wal")
        self._tried_at = 0

    def keep_short(self, connection: sqlite3.Connection) -> None:
        """Call it after a commit, ahead of this process's next. It never fails."""
        with suppress(OSError, sqlite3.Error):
            size = self._file.stat().st_size
            if size <= BYTES_KEPT:
                self._tried_at = 0
            elif size > self._tried_at + BYTES_KEPT:
                # A long read, such as an export, must not hold up every write.
                self._tried_at = size
                if checkpoint(connection, "RESTART", PATIENCE_SECONDS):
                    self._tried_at = 0


def checkpoint(connection: sqlite3.Connection, mode: str, wait_seconds: float) -> bool:
    """Move the log into the database, and tell whether its readers left in time."""
    deadline = time.monotonic() + wait_seconds
    (usual_wait,) = connection.execute("PRAGMA busy_timeout").fetchone()
    connection.execute(f"PRAGMA busy_timeout = {_ATTEMPT_MS}")
    try:
        while connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()[0]:
            if time.monotonic() >= deadline:
                return False
            # While another process is at it, the refusal comes at once.
            time.sleep(0.001)
        return True
    finally:
        connection.execute(f"PRAGMA busy_timeout = {usual_wait}")
