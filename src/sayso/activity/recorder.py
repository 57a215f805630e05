"""Buffering what callers do, and answering what governance asks about it.

There is no thread. An occasional call is written out at once; in a stream of calls, one writes
out the rest twice a second; and what is left is written at `close`, or when Python exits.
"""

import atexit
import logging
import threading
import time
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakSet

from sqlalchemy import Connection

from sayso.activity import counts, lines
from sayso.activity.counts import Call, Use
from sayso.core.doors import DASHBOARD, current_door
from sayso.core.errors import Unavailable
from sayso.core.records import Memory, Receipt
from sayso.core.times import DAY, to_micros
from sayso.governance.caller import Caller
from sayso.governance.masking import mask
from sayso.journal.chain import Journal
from sayso.journal.ledger import STORE_WIDE, Ledger, Snapshot, chunks, of_tenant
from sayso.store import activity_tables as tables
from sayso.store.activity_store import activity_store
from sayso.store.activity_tables import ACTIVITY, calls, reads
from sayso.store.prepared import Prepared, is_among
from sayso.store.tables import Row

_FLUSH_SECONDS = 0.5
_FLUSHES_IN_A_BURST = 6

# How long a call, and a handle that is closing, will wait for another process's counts.
_CALL_WAIT_MS = 20
_CLOSE_WAIT_MS = 2_000

# While activity cannot be written, the oldest calls beyond these are dropped.
_CALLS_BUFFERED = 20_000

_QUERY_LENGTH = 2_000
_QUERY_IN = {"search": "query", "context": "message", "brief": "task"}

_OF_MEMORIES = is_among(reads.c.memory_id, "ids")
_READERS = Prepared(of_tenant(reads, reads.c.agent).where(_OF_MEMORIES))
_USES = Prepared(
    of_tenant(reads, reads.c.memory_id, reads.c.recent_uses, reads.c.used_at).where(
        _OF_MEMORIES, reads.c.uses > 0
    )
)

_log = logging.getLogger(__name__)
_open_recorders: WeakSet["Recorder"] = WeakSet()


class Recorder:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._store = activity_store(journal.database, journal.store_id)
        self._buffer: deque[Call] = deque(maxlen=_CALLS_BUFFERED)
        self._flushing = threading.RLock()
        self._next_flush = 0.0
        self._expired_at = 0
        _open_recorders.add(self)

    def observe(
        self, caller: Caller, operation: str, arguments: Mapping[str, Any], result: object
    ) -> None:
        """Note an operation that succeeded. It never waits for a writer, and never fails."""
        if caller.is_owner and current_door.get() == DASHBOARD:
            # Overseeing a memory is no use of it, and an open page asks every few seconds.
            return
        self._buffer.append(
            Call(
                tenant=caller.tenant,
                agent=caller.name,
                project=caller.project,
                door=current_door.get(),
                operation=operation,
                at=to_micros(self._journal.clock()),
                shown=frozenset(_memories_in(result, caller.name)),
                query=arguments.get(_QUERY_IN.get(operation, "")),
            )
        )
        now = time.monotonic()
        if now >= self._next_flush and self._flushing.acquire(blocking=False):
            try:
                earliest = now - _FLUSHES_IN_A_BURST * _FLUSH_SECONDS
                self._next_flush = max(self._next_flush, earliest) + _FLUSH_SECONDS
                self.flush(_CALL_WAIT_MS)
            finally:
                self._flushing.release()

    def readers_of(self, tenant: str, memory_ids: Collection[str]) -> list[str]:
        """Return the names of those to whom any of these memories was shown."""
        wanted = set(memory_ids)
        with self._flushing:
            pending = list(self._buffer)
        names = {call.agent for call in pending if call.tenant == tenant and call.shown & wanted}
        with self._store.read() as connection:
            written = _READERS.fetch(connection, {"tenant": tenant, "ids": wanted})
        return sorted(names | {name for (name,) in written})

    def use_of(
        self, tenant: str, memory_ids: Collection[str], *, beside: Connection | None = None
    ) -> dict[str, Use]:
        """Return the recent use of those that have any, by one indexed query.

        The latest calls may be missing, unless `flush` was called. `beside` is the connection of
        an open snapshot, whose age the counts may then have.
        """
        now = to_micros(self._journal.clock())
        found: dict[str, Use] = {}
        with self._store.read_beside(beside) if beside else self._store.read() as connection:
            rows = _USES.fetch(connection, {"tenant": tenant, "ids": memory_ids})
        for memory_id, uses, used_at in rows:
            count, last_at = found.get(memory_id, (0, 0))
            count += counts.still_recent(uses, used_at, now)
            found[memory_id] = Use(count, max(last_at, used_at))
        return found

    def erase(self, ledger: Ledger, memory_ids: Collection[str] | None) -> None:
        """For a purge: drop what may repeat these memories, or with None all of the tenant's.

        Any query, log line or event may quote a memory, so all of the tenant's go.
        """
        tenant = ledger.tenant
        erased = None if memory_ids is None else frozenset(memory_ids)
        with self._flushing, self._store.erasing(ledger.connection) as connection:
            for call in self._take():
                if call.tenant != tenant:
                    self._buffer.append(call)
                elif erased is not None:
                    self._buffer.append(call._replace(shown=call.shown - erased, query=None))
            for table in ACTIVITY if erased is None else [tables.lines]:
                connection.execute(table.delete().where(table.c.tenant == tenant))
            for some in chunks(erased or ()):
                connection.execute(
                    reads.delete().where(reads.c.tenant == tenant, reads.c.memory_id.in_(some))
                )

    def rename(self, tenant: str, old: str, new: str) -> None:
        """Move an agent's activity to another name."""
        self.flush()
        with self._store.write() as connection:
            for table in ACTIVITY:
                own = table.c.tenant == tenant, table.c.agent == old
                if table is tables.lines:
                    connection.execute(table.update().where(*own).values(agent=new))
                    continue
                rows = connection.execute(table.select().where(*own)).mappings().all()
                connection.execute(table.delete().where(*own))
                counts.add(self._store, connection, table, [{**row, "agent": new} for row in rows])

    def withdraw(
        self,
        tenant: str,
        revocation_id: str,
        agent: str | None,
        since: int | None,
        until: int | None,
    ) -> None:
        """Hide the events and log lines of an agent, or of anybody, within the times."""
        with self._store.write() as connection:
            lines.withdraw(connection, lines.written(tenant, agent, since, until), revocation_id)

    def reinstate(self, tenant: str, revocation_id: str) -> None:
        with self._store.write() as connection:
            lines.reinstate(connection, tenant, revocation_id)

    def append(self, line: Row) -> Row:
        """Store an event or a log line at once."""
        with self._store.write() as connection:
            return lines.append(connection, line)

    @contextmanager
    def reading(self, *, flush: bool = True) -> Iterator[Connection]:
        """Open the tables of activity. Not for use inside a write."""
        if flush:
            self.flush()
        with self._store.read() as connection:
            yield connection

    def flush(self, wait_ms: int = _CLOSE_WAIT_MS) -> None:
        """Write out what is buffered. If that fails, it stays for the next attempt."""
        with self._flushing:
            if taken := self._take():
                try:
                    self._write(taken, wait_ms)
                except Unavailable as error:
                    self._buffer.extend(taken)
                    _log.debug("Use counts were not written. %s", str(error).partition("\n")[0])

    def close(self) -> None:
        """Write out what is buffered."""
        self.flush()
        _open_recorders.discard(self)
        self._store.close()

    def _take(self) -> list[Call]:
        return [self._buffer.popleft() for _ in range(len(self._buffer))]

    def _write(self, taken: Sequence[Call], wait_ms: int) -> None:
        queries = self._recorded_queries([call for call in taken if call.query])
        called, read = counts.call_rows(taken), counts.read_rows(taken)
        with self._store.write(wait_ms) as connection:
            counts.add(self._store, connection, calls, called)
            counts.add(self._store, connection, reads, read)
            for query in queries:
                lines.append(connection, query)
            if (now := taken[-1].at) - self._expired_at > DAY:
                counts.expire(connection, now)
                self._expired_at = now

    def _recorded_queries(self, asked: Sequence[Call]) -> list[Row]:
        """Keep the queries that were made while their tenant's owner had recording on."""
        if not asked:
            return []
        on_since = {}
        with self._journal.read(STORE_WIDE) as whole:
            for tenant in {call.tenant for call in asked}:
                snapshot = Snapshot(whole.connection, tenant, whole.keyring, whole.now)
                if switch := snapshot.find(tables.switches.c.id, lines.QUERY_TEXT):
                    on_since[tenant] = switch["on_since"]
        return [
            {
                "tenant": call.tenant,
                "kind": lines.LineKind.QUERY.value,
                "agent": call.agent,
                "project": call.project,
                "topic": call.operation,
                "text": mask(call.query or "").text[:_QUERY_LENGTH],
                "last_at": call.at,
            }
            for call in asked
            if call.tenant in on_since and call.at >= on_since[call.tenant]
        ]


@atexit.register
def _flush_unclosed() -> None:
    for recorder in list(_open_recorders):
        recorder.flush()


def _memories_in(result: object, reader: str) -> Iterator[str]:
    """Yield the ids of the memories that a result shows, less those that it has just written."""
    if isinstance(result, Memory):
        yield result.id
    elif isinstance(result, list):
        for item in result:
            yield from _memories_in(item, reader)
    elif isinstance(result, Receipt):
        if result.memory.author != reader:
            yield result.memory.id
    else:
        for name in ("memory", "memories", "fact", "notes", "parents", "derived"):
            if (part := getattr(result, name, None)) is not None:
                yield from _memories_in(part, reader)
