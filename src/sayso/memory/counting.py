"""Counting the memories that a caller can read.

The tallies answer, unless the caller's gate looks at more than a memory's kind and place.
"""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import ColumnElement, func, literal_column, select

from sayso.core.conditions import holds
from sayso.core.enums import Status
from sayso.core.times import DAY, FOREVER
from sayso.journal.ledger import of_tenant
from sayso.memory.rows import outer_labels
from sayso.memory.view import View
from sayso.store.database import where
from sayso.store.tables import journal, memories, tallies

_SHELF = ("kind", "projects", "private_to")
_FIRST_ENTRY = (journal.c.tenant == memories.c.tenant, journal.c.seq == memories.c.created_seq)
_DAY_MADE = select(journal.c.at // DAY).where(*_FIRST_ENTRY).scalar_subquery().label("day")
# Spelled out, since a partial index cannot rest on a bound comparison.
_EXPIRES = memories.c.expires_at < literal_column(str(FOREVER))


def readable_counts(view: View, *, by_day: bool = False) -> Iterator[tuple[Any, ...]]:
    """Yield a kind, a list of projects, a count and, if asked, the day that they were made."""
    gate = view.gate
    untallied: list[ColumnElement[bool]] = [where(gate.readable, memories)]
    if gate.goes_by_kind_and_place:
        untallied.append(_EXPIRES)
        shelf, day = [tallies.c[name] for name in _SHELF], [tallies.c.day] * by_day
        query = of_tenant(tallies, *shelf, func.sum(tallies.c.memories), *day)
        for group in view.snapshot.execute(query.group_by(*shelf, *day)).all():
            row = {**dict(zip(_SHELF, group, strict=False)), "status": Status.ACTIVE}
            if holds(gate.active, {"labels": outer_labels(row)}):
                yield group[0], group[1], int(group[3]), *group[4:]
    shown = memories.c.kind, memories.c.projects
    query = of_tenant(memories, *shown, func.count(), *[_DAY_MADE] * by_day).where(*untallied)
    yield from view.snapshot.execute(query.group_by(*shown, *[literal_column("day")] * by_day))
