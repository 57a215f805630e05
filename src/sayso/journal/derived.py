"""Keeping `tallies` and `citations` in step with the governed rows that they follow from.

The ledger does this, so that no way of writing can leave them behind.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, bindparam, select

from sayso.core.enums import Status
from sayso.core.names import digest
from sayso.core.times import DAY, FOREVER
from sayso.store.prepared import Prepared, upsert
from sayso.store.tables import Row, citations, memories, tallies

UNCITE = Prepared(
    citations.delete().where(
        *(column == bindparam(column.name) for column in citations.primary_key)
    )
)
_DROP_EMPTY = Prepared(
    tallies.delete().where(
        *(column == bindparam(column.name) for column in tallies.primary_key),
        tallies.c.memories == 0,
    )
)
_TALLIED = Prepared(
    select(
        memories.c.created_seq, memories.c.kind, memories.c.projects, memories.c.private_to
    ).where(
        memories.c.tenant == bindparam("tenant"),
        memories.c.status == Status.ACTIVE.value,
        memories.c.expires_at >= FOREVER,
    )
)


class Shelf(NamedTuple):
    """The memories that are counted together."""

    kind: str
    projects: str
    private_to: str | None


def citations_in(version: Row | None) -> Iterator[Row]:
    if version and version["cites"]:
        own = {name: version[name] for name in ("tenant", "memory_id", "step", "clock")}
        yield from ({**own, "parent": parent} for parent in set(orjson.loads(version["cites"])))


class Tally:
    """What one transaction does to the counts, by the entry that made each memory."""

    def __init__(self) -> None:
        self._changes: Counter[tuple[int, Shelf]] = Counter()

    def count(self, memory: Row | None, change: int) -> None:
        if memory and memory["status"] == Status.ACTIVE and memory["expires_at"] >= FOREVER:
            shelf = Shelf(memory["kind"], memory["projects"], memory["private_to"])
            self._changes[memory["created_seq"], shelf] += change

    def recount(self, connection: Connection, tenant: str) -> None:
        """Start again from the rows as they stand, whatever has been done to them."""
        connection.execute(tallies.delete().where(tallies.c.tenant == tenant))
        for seq, kind, projects, private_to in _TALLIED.fetch(connection, {"tenant": tenant}):
            self._changes[seq, Shelf(kind, projects, private_to)] += 1

    @property
    def entries(self) -> set[int]:
        return {seq for (seq, _), change in self._changes.items() if change}

    def save(self, connection: Connection, tenant: str, times: Mapping[int, int]) -> None:
        """`times` says when each of `entries` was made."""
        by_day: Counter[tuple[int, Shelf]] = Counter()
        for (seq, shelf), change in self._changes.items():
            by_day[times.get(seq, 0) // DAY, shelf] += change
        self._changes.clear()
        rows: list[Row] = [
            {"tenant": tenant, "day": day, "shelf": _name(shelf), "memories": change}
            | shelf._asdict()
            for (day, shelf), change in by_day.items()
            if change
        ]
        if rows:
            _addition(connection.dialect.name).run(connection, rows)
        if lowered := [row for row in rows if row["memories"] < 0]:
            _DROP_EMPTY.run(connection, lowered)


def _name(shelf: Shelf) -> str:
    return digest(*(str(part or "") for part in shelf))


@cache
def _addition(dialect: str) -> Prepared:
    insert = upsert(dialect, tallies)
    total = {"memories": tallies.c.memories + insert.excluded.memories}
    return Prepared(insert.on_conflict_do_update(index_elements=tallies.primary_key, set_=total))
