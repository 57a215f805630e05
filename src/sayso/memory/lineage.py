"""Following `derived_from` forwards, from a memory to what was made of it."""

import json
from typing import NamedTuple

from sqlalchemy import bindparam

from sayso.journal.ledger import of_tenant
from sayso.memory.view import View
from sayso.store.prepared import Prepared, is_among
from sayso.store.tables import Row, citations, versions

_CITING = (
    of_tenant(versions, versions.c.memory_id, versions.c.step, versions.c.clock, versions.c.cites)
    .where(versions.c.cites.is_not(None), versions.c.clock > bindparam("after"))
    .order_by(versions.c.clock)
)
_CHILDREN = Prepared(
    of_tenant(citations, citations.c.parent, citations.c.memory_id, citations.c.clock).where(
        is_among(citations.c.parent, "parents")
    )
)


class Citation(NamedTuple):
    """A version that names parents."""

    memory_id: str
    step: int
    clock: int
    parents: list[str]


def citations_after(view: View, clock: int) -> list[Citation]:
    """Oldest first, so that one pass reaches every generation.

    Revoking and purging read the versions themselves, since `verify` vouches for those.
    """
    found = view.snapshot.execute(_CITING, after=clock).all()
    return [Citation(memory, step, at, json.loads(cites)) for memory, step, at, cites in found]


def descendants(view: View, parents: list[Row], *, deep: bool) -> set[str]:
    """Return, ungated, the ids of the memories that have a version which derives from these."""
    # A memory passes on only what it had taken in by then.
    reached = dict.fromkeys((parent["id"] for parent in parents), 0)
    fresh, derived = set(reached), set()
    while fresh:
        found, fresh = view.snapshot.fetch(_CHILDREN, parents=fresh), set()
        for parent, child, clock in found:
            if clock >= reached[parent]:
                derived.add(child)
                if deep and clock < reached.get(child, clock + 1):
                    reached[child] = clock
                    fresh.add(child)
    return derived
