"""Connections to one SQLite file, which stay open from one transaction to the next."""

import sqlite3
from collections.abc import Callable

from sqlalchemy import Connection, NullPool, create_engine

from sayso.store.prepared import driver

# Opening one parses the whole schema, and keeping one keeps its cache of pages.
_KEPT = 8


class Connections:
    """A turn through SQLAlchemy's own pool costs more than a small read does."""

    def __init__(self, open_file: Callable[[], sqlite3.Connection]) -> None:
        self.engine = create_engine(
            "sqlite://", creator=open_file, poolclass=NullPool, hide_parameters=True
        )
        self._idle: list[Connection] = []
        self._closed = False

    def borrow(self) -> Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self.engine.connect()

    def give_back(self, connection: Connection) -> None:
        """Roll back whatever has not been committed."""
        if connection.invalidated or len(self._idle) >= _KEPT:
            connection.close()
            return
        driver(connection).rollback()
        self._idle.append(connection)
        if self._closed:
            self.close()

    def close(self) -> None:
        self._closed = True
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()
