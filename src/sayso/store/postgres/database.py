"""A store in a PostgreSQL schema, which any number of servers may share.

Nothing outlives a transaction: no setting, lock or prepared statement. A pooler may therefore
give each transaction another connection.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from weakref import WeakValueDictionary

import psycopg
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError

from sayso.core.errors import Unavailable
from sayso.core.names import digest
from sayso.store.database import Database
from sayso.store.postgres import dialect, setup
from sayso.store.postgres.address import Address
from sayso.store.tables import metadata

_READERS = 8
_WRITERS = 8

# Every query has an index. Statistics that lag a growing table would argue for a scan instead.
_SETTINGS = "SET LOCAL search_path = {schema}; SET LOCAL enable_seqscan = off; SET LOCAL jit = off"

_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {settings}"

# READ COMMITTED, since a snapshot would be taken before the wait for the lock, and be stale after
# it. The timeout frees a tenant whose writer has frozen. A commit waits for a standby only if it
# has logged something, and a retry that finds its work done must wait too.
_WRITE = """
BEGIN ISOLATION LEVEL READ COMMITTED; {settings};
SET LOCAL idle_in_transaction_session_timeout = '10min';
SELECT set_config('synchronous_commit', 'on', true)
WHERE current_setting('synchronous_commit') = 'off';
{locks}
SELECT pg_logical_emit_message(true, 'sayso', '')
WHERE current_setting('synchronous_standby_names') <> '';
"""
_LOCK = "SELECT pg_advisory_xact_lock({});"
_SHARE = "SELECT pg_advisory_xact_lock_shared({});"

# The indexes are left to autovacuum: they hold no text, and HNSW's turn can take hours.
_VACUUM = "VACUUM (ANALYZE, SKIP_LOCKED, INDEX_CLEANUP OFF, TRUNCATE OFF)"

_REMEDIES: dict[type[Exception], str] = {
    psycopg.errors.InsufficientPrivilege: (
        "Connect as the role that owns Sayso's schema, or have an administrator grant this role "
        "USAGE on the schema and SELECT, INSERT, UPDATE and DELETE on its tables."
    ),
    psycopg.errors.ReadOnlySqlTransaction: "Connect to the primary, as a role that may write.",
    psycopg.errors.DiskFull: "Make room on PostgreSQL's disk, and try again.",
    psycopg.OperationalError: (
        "Check that PostgreSQL is running and accepts connections, and that the URL's host, port, "
        "database, user and password are right."
    ),
}


class PostgresDatabase(Database):
    """`vector_schema` is the quoted name of the schema that holds pgvector."""

    def __init__(self, address: Address) -> None:
        engine = create_engine(
            "postgresql+psycopg://",
            # Autocommit leaves BEGIN to us, so that it and the settings take one round trip.
            connect_args={**address.parameters, "autocommit": True, "prepare_threshold": None},
            pool_size=_READERS + _WRITERS,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
            use_native_hstore=False,
        )
        dialect.adapt(engine.dialect)
        super().__init__(engine, name=address.name, folder=None)
        self._schema = address.schema
        self._settings = _SETTINGS.format(schema=f'"{address.schema}"')
        self._read = _READ.format(settings=self._settings)
        self._readers = threading.Semaphore(_READERS)
        self._writers = threading.Semaphore(_WRITERS)
        self._admitted: set[int] = set()
        self._queues: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._queues_lock = threading.Lock()
        try:
            self.vector_schema = self._set_up()
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Connection]:
        return self._begun(self._readers, self._read)

    def write(self, tenant: str) -> AbstractContextManager[Connection]:
        whole, own = self._lock_id("store"), self._lock_id("tenant", tenant)
        return self._holding(_SHARE.format(whole) + _LOCK.format(own))

    def write_alone(self) -> AbstractContextManager[Connection]:
        return self._holding(_LOCK.format(self._lock_id("store")))

    def exclude(self, connection: Connection, tenant: str) -> None:
        connection.exec_driver_sql(_LOCK.format(self._lock_id("tenant", tenant)))

    def scrub(self) -> bool:
        """Drop dead rows, and the values that the planner has sampled, where this role may."""
        tables = [*metadata.tables, "search_entries", "search_vectors"]
        names = ", ".join(f'"{self._schema}"."{name}"' for name in tables)
        with self._begun(self._writers, f"{_VACUUM} {names}"):
            return True

    def explain(self, error: BaseException | None) -> str:
        # The lines after the first can quote a row.
        cause = str(error).partition("\n")[0].rstrip(".")
        remedy = next((text for kind, text in _REMEDIES.items() if isinstance(error, kind)), "")
        return f"{cause}. {remedy}".strip()

    def _lock_id(self, *name: str) -> int:
        return int(digest("sayso", self._schema, *name, size=8), 16) >> 1

    @contextmanager
    def _holding(self, locks: str) -> Iterator[Connection]:
        # Threads queue here first, so that a busy tenant holds one connection and not all.
        with self._queues_lock:
            queue = self._queues.setdefault(locks, threading.Lock())
        begin = _WRITE.format(settings=self._settings, locks=locks)
        with queue, self._begun(self._writers, begin) as connection:
            yield connection
            try:
                connection.commit()
            except DBAPIError as error:
                raise Unavailable(
                    f"The store at {self.name} did not confirm a commit, so the change may have "
                    "been made or not. Repeat it with the same request_id. "
                    f"{self.explain(error.orig)}"
                ) from error

    @contextmanager
    def _begun(self, places: threading.Semaphore, opening: str) -> Iterator[Connection]:
        """The opening statements double as the test of a pooled connection, which saves a ping."""
        with self._admission(places), self.connect() as connection:
            try:
                connection.exec_driver_sql(opening)
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                connection.rollback()
                connection.exec_driver_sql(opening)
            yield connection

    @contextmanager
    def _admission(self, places: threading.Semaphore) -> Iterator[None]:
        """Bound the connections. A thread that holds one never waits for a second."""
        thread = threading.get_ident()
        if thread in self._admitted:
            yield
            return
        with places:
            self._admitted.add(thread)
            try:
                yield
            finally:
                self._admitted.remove(thread)

    def _set_up(self) -> str:
        with self.read() as connection:
            if setup.is_ready(connection, self._schema, self.name):
                return setup.vector_schema(connection, self.name)
        with self.write_alone() as connection:
            if not setup.is_ready(connection, self._schema, self.name):
                setup.make_ready(connection, self._schema, self.name)
            return setup.vector_schema(connection, self.name)
