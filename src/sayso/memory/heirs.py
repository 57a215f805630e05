"""Handing a memory's new tags and class down to what was derived from it before it had them."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from sayso.core.enums import Status
from sayso.core.errors import Forbidden
from sayso.core.names import to_json
from sayso.memory import lineage
from sayso.memory.rows import lineage_of
from sayso.store.tables import Row, memories

if TYPE_CHECKING:
    from sayso.memory.change import Change

_READ_OR_WAITING = (Status.ACTIVE, Status.HELD, Status.PROVISIONAL)


def hand_down(change: "Change", old: Row, new: Row) -> None:
    """So that a rule which now selects a memory also selects its summaries."""
    if (old["tags"], old["metadata"]) == (new["tags"], new["metadata"]):
        return
    had, has = (set(json.loads(lineage_of([row]) or "[]")) for row in (old, new))
    if not (gained := has - had):
        return
    heirs = lineage.descendants(change, [new], deep=True) - {new["id"]}
    for heir in change.ledger.find_all(memories.c.id, heirs):
        inherited = set(json.loads(heir["lineage"] or "[]"))
        # One that only a repeat ties to it has no parents, and stands by itself.
        is_derived = heir["parents"] != "[]" and heir["trust"] <= change.caller.ceiling
        if is_derived and heir["status"] in _READ_OR_WAITING and not gained <= inherited:
            with suppress(Forbidden):
                change.amend(heir, {"lineage": to_json(sorted(inherited | gained))}, "relabelled")
                change.conflicts.touch(heir)
