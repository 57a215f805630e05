"""Fading: how far a note sinks in a ranking, from its type, its age and its recent use.

It is worked out at each read, and stored nowhere.
"""

import math

import numpy as np

from sayso.core import trust
from sayso.core.conditions import Facet, has, label
from sayso.core.enums import NoteType
from sayso.core.errors import Unavailable
from sayso.core.times import DAY
from sayso.memory.view import View
from sayso.search.block import Array, Block
from sayso.store.tables import Row

# The tag of a promoted note.
WELL_SUPPORTED = "well-supported"

# The other types do not fade.
HALF_LIVES = {
    NoteType.TRANSIENT: 3 * DAY,
    NoteType.EPISODE: 90 * DAY,
    NoteType.KNOWLEDGE: 365 * DAY,
    NoteType.PROCEDURE: 365 * DAY,
    NoteType.PREFERENCE: 730 * DAY,
}
_PROMOTED_HALF_LIFE = 1460 * DAY
GRACE = DAY

# What a wholly faded note loses. A match of all the keywords is worth three times that.
WEIGHT = 1.5

# Being returned is use, so without a cap whatever ranks first would stay there for ever.
_MOST_STRETCH = 4

# Scores are rounded to this, so use cannot matter to a note that has lost less.
_NEGLIGIBLE = 0.0005

_BY_LABEL = {label(Facet.NOTE_TYPE, each): span for each, span in HALF_LIVES.items()}
_PROMOTED = label(Facet.TAG, WELL_SUPPORTED)


def half_life(row: Row) -> int | None:
    """Return None for what does not fade."""
    labels = row["labels"]
    for of_type, span in _BY_LABEL.items():
        if of_type in labels and row["trust"] <= trust.AGENT:
            return _PROMOTED_HALF_LIFE if _PROMOTED in labels else span
    return None


def stretch(uses: int) -> float:
    """Return how many times more slowly time passes for a memory with this much recent use."""
    return min(1 + math.log2(1 + uses) / 2, _MOST_STRETCH)


def strength(row: Row, now: int, uses: int) -> float:
    """Return 1 for a fresh note, falling towards 0."""
    if (span := half_life(row)) is None:
        return 1
    return math.pow(0.5, max(now - row["recorded_at"] - GRACE, 0) / (span * stretch(uses)))


def faded(view: View, count: int, block: Block, rows: Array, scores: Array) -> Array:
    """Return what fading adds to the scores of some rows: 0 or less.

    Use is looked up only for those that it could bring among the best `count`.
    """
    ages = np.maximum(view.now - GRACE - block["recorded_at"][rows], 0)
    halvings = ages / block.derived(_half_lives)[rows]
    losses: Array = WEIGHT * (np.exp2(-halvings) - 1)
    if not losses.any():
        return losses
    least = WEIGHT * (np.exp2(halvings / -_MOST_STRETCH) - 1)
    bar = np.sort(scores + losses)[-count:][0]
    open_ = ((scores + least >= bar) & (losses < -_NEGLIGIBLE)).nonzero()[0]
    ids = [each.decode() for each in block.gather("memory_id", rows[open_]).tolist()]
    if uses := _recent_uses(view, ids):
        stretches = [stretch(uses.get(each, 0)) for each in ids]
        losses[open_] = WEIGHT * (np.exp2(-halvings[open_] / stretches) - 1)
    return losses


def _half_lives(block: Block) -> Array:
    spans = np.full(len(block), np.inf, "f4")
    for note_type, span in HALF_LIVES.items():
        spans[block.mask(has(Facet.NOTE_TYPE, note_type))] = span
    spans[block.mask(has(Facet.TAG, WELL_SUPPORTED)) & (spans < np.inf)] = _PROMOTED_HALF_LIFE
    spans[block["trust"] > trust.AGENT] = np.inf
    return spans


def _recent_uses(view: View, ids: list[str]) -> dict[str, int]:
    if not (ids and view.store):
        return {}
    try:
        found = view.store.activity.use_of(view.caller.tenant, ids, beside=view.snapshot.connection)
    except Unavailable:
        view.snapshot.warn("Use counts could not be read, so notes were ranked as if unused.")
        return {}
    return {each: use.uses for each, use in found.items()}
