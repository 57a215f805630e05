"""When a memory is to be archived, promoted or confirmed again. Pure."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from sayso.core.conditions import Facet, any_of, has, holds
from sayso.core.enums import PROFILE_TYPES, Kind, NoteType
from sayso.core.times import DAY
from sayso.memory import fading
from sayso.memory.rows import load_state
from sayso.recall.derived import with_metadata
from sayso.store.tables import Row
from sayso.upkeep.lives import Life

_HALF_LIVES_KEPT = 4
_LOW_CONFIDENCE = 50
_UNCONFIRMED_FOR = 180 * DAY

_ENOUGH_SUPPORTERS = 3
# Agents that all notice the same thing on one day have not shown that it lasts.
_LASTING = 7 * DAY

_FACTS_DUE_AFTER = 90 * DAY
_NOTES_DUE_AFTER = {
    NoteType.KNOWLEDGE: 180 * DAY,
    NoteType.PROCEDURE: 180 * DAY,
    NoteType.PREFERENCE: 365 * DAY,
    NoteType.CONSTRAINT: 365 * DAY,
    NoteType.IDENTITY: 365 * DAY,
}
SOONEST_DUE = min(_FACTS_DUE_AFTER, *_NOTES_DUE_AFTER.values())

_ABOUT_A_USER = any_of(has(Facet.ENTITY_TYPE, "user"), with_metadata("learned_as", *PROFILE_TYPES))
_TRANSIENT = has(Facet.NOTE_TYPE, NoteType.TRANSIENT)
_PROMOTED = has(Facet.TAG, fading.WELL_SUPPORTED)


class Ending(NamedTuple):
    """When a memory is to be archived, and why."""

    at: int
    reason: str


def ending(row: Row, life: Life | None = None, uses: int = 0) -> Ending:
    """Without a life and uses, return the earliest that it could be."""
    endings = [Ending(row["expires_at"], "expired")]
    since, stretch = life.confirmed_at if life else row["recorded_at"], fading.stretch(uses)
    if holds(_TRANSIENT, row) and not is_promoted(row):
        span = _HALF_LIVES_KEPT * fading.HALF_LIVES[NoteType.TRANSIENT]
        endings.append(Ending(since + fading.GRACE + round(span * stretch), "faded"))
    elif row["kind"] == Kind.FACT and _is_doubtful(row, life):
        reason = "of low confidence, and long unconfirmed"
        endings.append(Ending(since + round(_UNCONFIRMED_FOR * stretch), reason))
    return min(endings)


def _is_doubtful(fact: Row, life: Life | None) -> bool:
    state = load_state(fact)
    assert state.current is not None
    confidence = max(state.current.claim.confidence, life.confidence if life else 0)
    # A dispute is the owner's to settle, and would go out of sight with its fact.
    is_disputed = any(rival.contested for rival in state.rivals.values())
    return confidence < _LOW_CONFIDENCE and not is_disputed and not holds(_ABOUT_A_USER, fact)


def is_promoted(note: Row) -> bool:
    return holds(_PROMOTED, note)


def is_well_supported(note: Row, life: Life, outcomes: Mapping[str, bool]) -> bool:
    """`outcomes` has, for each agent that gave feedback, whether the note last worked for it."""
    failed = {agent for agent, worked in outcomes.items() if not worked}
    supporters = (life.stated.keys() | outcomes.keys()) - failed
    times = life.stated.values()
    if holds(_TRANSIENT, note) and max(times, default=0) - min(times, default=0) < _LASTING:
        return False
    return len(supporters) >= _ENOUGH_SUPPORTERS and len(supporters) > 2 * len(failed)


def due_at(row: Row, life: Life) -> int | None:
    """Return None for what is never due: the owner's word, and what tells of one time."""
    if life.is_owners or is_attachment(row):
        return None
    if row["kind"] == Kind.FACT:
        return life.confirmed_at + _FACTS_DUE_AFTER
    span = _NOTES_DUE_AFTER.get(json.loads(row["details"]).get("type"))
    return span and life.confirmed_at + span


def is_attachment(row: Row) -> bool:
    """Tell whether a note serves a thread or another memory, as a summary or feedback does."""
    return bool(row["about"]) and "sayso" in json.loads(row["metadata"])
