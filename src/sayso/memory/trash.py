"""Trashing and restoring. What was learned from a memory goes, and comes back, with it."""

import json
from collections.abc import Iterator

from sayso.core.conditions import Facet, all_of, has, holds
from sayso.core.enums import Kind, Outcome, Status
from sayso.core.errors import InvalidInput
from sayso.core.records import Receipt
from sayso.memory import facts, lineage
from sayso.memory.change import Change
from sayso.memory.editing import changeable
from sayso.memory.rows import active_identity, load_state
from sayso.memory.vetting import MORE_TRUSTED, needs_approval
from sayso.store.tables import Row, memories

_RESTORABLE = (Status.TRASHED, Status.ARCHIVED, Status.SUPERSEDED)


def forget(change: Change, memory_id: str) -> Receipt:
    row = changeable(change, memory_id)
    if reason := hold_trashing(change, row):
        return change.receipt(Outcome.HELD, row, reason)
    trashed = trash(change, row)
    trash_learned(change, [row])
    reason = "Moved to the trash. The owner can restore it."
    return change.receipt(Outcome.TRASHED, trashed, reason)


def hold_trashing(change: Change, row: Row) -> str | None:
    """Queue the trashing for the owner, and say why, if the caller may not just do it."""
    change.require_write(row)
    reason = MORE_TRUSTED if _outranks(change, row) else change.vetter.review(row)
    if not reason and row["kind"] == Kind.FACT and facts.belongs_to_authority(change, row):
        reason = "The owner has named an authority for this key."
    return reason and change.propose("forget", row["kind"], row["id"], {}, reason)


def trash(change: Change, row: Row) -> Row:
    return change.amend(row, {"status": Status.TRASHED.value}, Outcome.TRASHED)


def trash_learned(change: Change, parents: list[Row]) -> list[str]:
    live = has(Facet.STATUS, Status.ACTIVE, Status.PROVISIONAL)
    return [trash(change, row)["id"] for row in _learned(change, parents) if holds(live, row)]


def restore(change: Change, memory_id: str) -> Receipt:
    statuses = has(Facet.STATUS, Status.ACTIVE, *_RESTORABLE)
    row = change.memory(memory_id, all_of(change.gate.known, statuses))
    if row["status"] == Status.ACTIVE:
        return change.receipt(Outcome.UNCHANGED, row, "It is not in the trash.")
    if needs_approval(row):
        raise InvalidInput("id: this directive was never approved; state it yourself instead")
    if twin := change.rival_for_identity(row):
        raise InvalidInput(
            f"id: the {row['kind']} {twin['id']} has taken its place; forget that one first"
        )
    trashed_at = change.every_version(row)[-1]["made_at"]
    restored = _revive(change, row, Status.ACTIVE)
    for child in _learned(change, [row]):
        *earlier, last = change.every_version(child)
        went_with_it = child["status"] == Status.TRASHED and last["made_at"] == trashed_at
        if went_with_it and not change.rival_for_identity(child):
            _revive(change, child, earlier[-1]["status"])
    return change.receipt(Outcome.RESTORED, restored, "Restored.")


def _revive(change: Change, row: Row, status: str) -> Row:
    revived = {"status": str(status), "identity": active_identity(row)}
    return change.amend(row, revived, Outcome.RESTORED)


def _outranks(change: Change, row: Row) -> bool:
    # A fact takes its history with it, and that may hold a more trusted value.
    at_stake = load_state(row).peak_trust if row["kind"] == Kind.FACT else row["trust"]
    return bool(at_stake > change.caller.ceiling)


def _learned(change: Change, parents: list[Row]) -> Iterator[Row]:
    """Yield what Sayso itself made of these memories, and nobody else has since stated."""
    children = lineage.descendants(change, parents, deep=False)
    places = {(parent["projects"], parent["private_to"]) for parent in parents}
    for row in change.ledger.find_all(memories.c.id, children):
        is_learned = "learned_by" in json.loads(row["metadata"])
        is_beside = (row["projects"], row["private_to"]) in places and holds(change.gate.known, row)
        if is_learned and is_beside and not _outranks(change, row):
            said = [v for v in change.every_version(row) if v["claim"] or v["step"] == 1]
            if len(said) == 1 and not change.rules.approval(row):
                yield row
