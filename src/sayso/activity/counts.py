"""Adding to the stored counts of calls and reads, and letting old activity go."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, case

from sayso.core.times import DAY
from sayso.store.activity_store import ActivityStore
from sayso.store.activity_tables import calls, lines, reads
from sayso.store.prepared import Prepared, upsert
from sayso.store.tables import Row, as_rows

# How long a row outlives the last thing that it counts.
KEPT_FOR = {calls: 400 * DAY, reads: 400 * DAY, lines: 30 * DAY}

# `recent_uses` is halved at the start of each period, and gone after this many.
_PERIOD = 30 * DAY
_HALVINGS = 12

# These show memories without anybody having asked for them, which must not keep them fresh.
_LISTINGS = ("browse", "history", "export", ".list", ".versions", ".changes")


class Call(NamedTuple):
    """An operation that succeeded. `shown` has the ids of the memories in its result."""

    tenant: str
    agent: str
    project: str | None
    door: str
    operation: str
    at: int
    shown: frozenset[str]
    query: str | None


class Use(NamedTuple):
    """A memory's recent use, by all readers. `uses` halves every 30 days."""

    uses: int
    last_at: int


def still_recent(uses: int, used_at: int, now: int) -> int:
    periods = max(0, now // _PERIOD - used_at // _PERIOD)
    return uses >> periods if periods <= _HALVINGS else 0


def call_rows(made: Sequence[Call]) -> list[Row]:
    tallies: dict[tuple[Any, ...], tuple[int, int]] = {}
    for call in made:
        key = call.tenant, call.agent, call.at // DAY, call.door, call.operation, call.project or ""
        count, last_at = tallies.get(key, (0, 0))
        tallies[key] = count + 1, max(last_at, call.at)
    return list(as_rows(calls, (key + tally for key, tally in tallies.items())))


def read_rows(made: Sequence[Call]) -> list[Row]:
    tallies: dict[tuple[Any, ...], tuple[int, int, int, int]] = {}
    for call in made:
        is_use = not call.operation.endswith(_LISTINGS)
        for memory_id in call.shown:
            key = call.tenant, memory_id, call.agent
            uses, _, used_at, last_at = tallies.get(key, (0, 0, 0, 0))
            if is_use:
                uses, used_at = uses + 1, max(used_at, call.at)
            tallies[key] = uses, uses, used_at, max(last_at, call.at)
    return list(as_rows(reads, (key + tally for key, tally in tallies.items())))


def add(store: ActivityStore, connection: Connection, table: Table, rows: Sequence[Row]) -> None:
    """Insert rows of `calls` or `reads`, or add them to those with the same key."""
    if rows:
        _addition(store.dialect, table).run(connection, rows)


def expire(connection: Connection, now: int) -> None:
    for table, kept_for in KEPT_FOR.items():
        connection.execute(table.delete().where(table.c.last_at < now - kept_for))


@cache
def _addition(dialect: str, table: Table) -> Prepared:
    insert = upsert(dialect, table)
    old, new = table.c, insert.excluded

    def later(name: str) -> ColumnElement[int]:
        return case((new[name] > old[name], new[name]), else_=old[name])

    if table is calls:
        sums = {"calls": old.calls + new.calls}
    else:
        periods = new.used_at // _PERIOD - old.used_at // _PERIOD
        halved = ((periods <= n, old.recent_uses // 2**n) for n in range(_HALVINGS + 1))
        sums = {
            "uses": old.uses + new.uses,
            "recent_uses": case(*halved, else_=0) + new.recent_uses,
            "used_at": later("used_at"),
        }
    merged = {**sums, "last_at": later("last_at")}
    return Prepared(
        insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=merged)
    )
