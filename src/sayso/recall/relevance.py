"""Whether a memory bears on a message at all. Ranking cannot say: something always comes first.

The evidence is absolute: how similar the two are, and how much of the message's rare wording the
memory has. It must beat what the best of that many unrelated memories would reach by chance.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sayso.core.conditions import Facet, has
from sayso.core.enums import NoteType
from sayso.core.errors import Unavailable
from sayso.providers.embedding import Model
from sayso.providers.onnx import DEFAULT_NAME
from sayso.search.block import Array, model_code
from sayso.search.pool import Pool, turns
from sayso.search.query import Probe

# The default model's cosine between unrelated sentences. Other models are put on its scale.
_MEAN, _SPREAD = 0.03, 0.07
_UNRELATED = (
    "The invoice is due at the end of the quarter.",
    "Which train goes to the airport?",
    "I planted tomatoes behind the shed.",
    "Restart the server after changing its certificate.",
    "My sister plays the cello in an orchestra.",
    "How do volcanoes form?",
    "We lost the match in extra time.",
    "Take the tablets twice a day with water.",
    "The museum has a new wing for sculpture.",
    "Can you explain what a mortgage is?",
    "I never sleep well before an exam.",
    "The election was held in a single round.",
)

_WORDING_BONUS = 0.2
_WORDING_ALONE = 0.65
# A long message is about several things, so this many of its terms count as all of it.
_ENOUGH_TERMS = 6

# The best of n unrelated memories lies about sqrt(2 ln n) deviations above their mean.
_LEAST = 0.125
_PER_DEVIATION = 0.085
_MOST = 0.48
_WHEN_ANCHORED = 0.86

# To miss a rule costs more than to show one needlessly.
_RULES = has(Facet.NOTE_TYPE, NoteType.CONSTRAINT, NoteType.DIRECTIVE)
_RULE_BONUS = 0.03


class Evidence(NamedTuple):
    """`strength` has a value for each of a pool's rows, and a relevant one reaches `bar`."""

    strength: Array
    bar: float


def weigh(
    pool: Pool, probe: Probe, telling: frozenset[int], model: Model, *, anchored: bool
) -> Evidence:
    """An `anchored` message names someone known, or speaks of the asker's own affairs."""
    block = pool.block
    held = pool.counts > 0
    counted = np.array([term in telling for term in probe.terms], bool) & ~probe.names
    # A word that no memory has is no more telling than one that a single memory has.
    seen_once = replace(pool.statistics, frequencies=np.maximum(pool.statistics.frequencies, 1))
    weights = np.maximum(seen_once.idf, 0) * counted
    whole = np.sort(weights)[-_ENOUGH_TERMS:].sum()
    coverage = np.minimum(held @ weights / max(whole, 1e-9), 1)

    similarity = _similarity(pool, probe, model)
    has_vector = ~np.isnan(similarity)
    by_meaning = np.nan_to_num(similarity) + _WORDING_BONUS * coverage
    # The less is known of a vector's worth, the fewer shared words must do.
    doubt = np.where(has_vector, 1.7 if _is_default(probe.model) else 1, 0.6)
    by_wording = _WORDING_ALONE * coverage**doubt
    strength = np.maximum(by_meaning, by_wording) + _RULE_BONUS * block.mask(_RULES)

    bar = _LEAST + _PER_DEVIATION * math.sqrt(2 * math.log(max(_rivals(pool), 2)))
    bar = min(bar, _MOST) * (_WHEN_ANCHORED if anchored else 1)
    # A path, a ticket number or the like is no coincidence, unless it is everywhere.
    rare = pool.statistics.frequencies <= max(pool.statistics.passages / 20, 5)
    identified = (held & probe.exact & rare).any(axis=1)
    return Evidence(np.where(identified, np.maximum(strength, bar), strength), bar)


def on_default_scale(cosines: Array, model: Model, space: str) -> Array:
    mean, spread = _ordinary(model, space)
    scaled: Array = _MEAN + (cosines - mean) * (_SPREAD / spread)
    return scaled


def calibrate(model: Model, space: str | None) -> None:
    """Measure another model ahead of time, since none may run inside a transaction."""
    if space:
        _ordinary(model, space)


def _rivals(pool: Pool) -> float:
    """Count the chances of an accidental match. Those of one text's passages overlap."""
    if not pool.is_complete:
        return pool.statistics.passages
    memory_ids = pool.block["memory_id"][pool.candidates].tolist()
    return math.sqrt(len(memory_ids) * len(set(memory_ids)))


def _similarity(pool: Pool, probe: Probe, model: Model) -> Array:
    """Return NaN for a row that has no vector of this model."""
    block = pool.block
    if probe.vectors is None or probe.model is None:
        return np.full(len(block), np.nan)
    both = block.cosines(probe.vectors)
    # All that was learned from a speaker begins with their name, which alone makes none relevant.
    is_spoken = turns(block) | block.mask(has(Facet.QUOTE, "yes"))
    cosines = np.where(is_spoken, both[:, 0], both.max(axis=1))
    scaled = on_default_scale(cosines, model, probe.model)
    return np.where(block["model"] == model_code(probe.model), scaled, np.nan)


def _is_default(space: str | None) -> bool:
    return (space or "").rpartition("/")[0] == DEFAULT_NAME


@lru_cache(maxsize=16)
def _ordinary(model: Model, space: str) -> tuple[float, float]:
    if _is_default(space):
        return _MEAN, _SPREAD
    try:
        _, vectors = model.embed(_UNRELATED)
    except Unavailable:
        return _MEAN, _SPREAD
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return float(cosines.mean()), max(float(cosines.std()), 0.01)
