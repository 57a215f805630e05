"""Ordering a pool of candidates by a weighted sum of signals.

docs/search.md says how the weights were chosen.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from sayso.core.markdown import Span
from sayso.search.block import Array, Block
from sayso.search.pool import Pool
from sayso.search.query import Probe
from sayso.search.signals import Scorer

WEIGHTS = {
    "meaning": 0.8,
    "topic": 0.25,
    "keywords": 2.1,
    "coverage": 2.0,
    "surroundings": 0.4,
    "exact": 3.0,
    "speaker": 2.1,
    "date": 4.5,
    "when": 1.6,
    "rule": 0.8,
    "question": -0.9,
    "vague": -0.7,
    "length": 0.35,
    "trust": 1.5,
}

_NEARLY = 2.0
_FAR_CLOSER = 1.0
_SPANS = 4

# Given a block, some of its rows and their scores so far, it returns what to add to those.
Fading = Callable[[Block, Array, Array], Array]
# What the reranker adds to the scores of memories, by their ids.
Lifts = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Match:
    """`spans` are the memory's best passage, and then any others that are nearly as good.

    `row` is where the best one stands in the pool.
    """

    memory_id: str
    spans: list[Span]
    score: float
    why: dict[str, float]
    row: int = 0


def rank(
    pool: Pool, probe: Probe, fading: Fading | None = None, lifts: Lifts | None = None
) -> Iterator[Match]:
    """Yield each memory once, by its best passage, best first."""
    scorer, block = Scorer(pool, probe), pool.block
    if not len(rows := scorer.rows):
        return
    signals = {name: WEIGHTS[name] * values for name, values in scorer.signals()}
    if lifts:
        ids = block["memory_id"][rows].tolist()
        signals["rerank"] = np.array([lifts.get(each.decode(), 0) for each in ids])
    scores = sum(signals.values(), np.zeros(len(rows)))
    if fading:
        signals["faded"] = fading(block, rows, scores)
        scores += signals["faded"]
    leaders = scorer.leaders(scores)
    signals["feedback"] = scorer.feedback(leaders, scores)
    scores += signals["feedback"]
    signals["newer"] = scorer.restatement_lift(leaders, scores)
    scores += signals["newer"]

    order = np.lexsort((-block["at"][rows], -scores))
    memory_ids = block["memory_id"][rows[order]].tolist()
    own_places: dict[bytes, list[int]] = {}
    for memory_id, place in zip(memory_ids, order.tolist(), strict=True):
        own_places.setdefault(memory_id, []).append(place)
    table = np.array([scores, *signals.values()]).round(3)
    starts, stops = block["start"], block["stop"]
    for memory_id, own in own_places.items():
        score, *values = table[:, own[0]].tolist()
        if len(own) > 1:
            own = _shown(scorer, own, scores, signals.get("meaning"))
        shown = [rows.item(place) for place in own]
        yield Match(
            memory_id.decode(),
            [Span(starts.item(row), stops.item(row)) for row in shown],
            score,
            {name: value for name, value in zip(signals, values, strict=True) if value},
            shown[0],
        )


def _shown(scorer: Scorer, own: list[int], scores: Array, meaning: Array | None) -> list[int]:
    """Choose among the passages of one memory, which come best first."""
    best = first = own[0]
    if meaning is not None:
        closest = own[meaning[own].argmax()]
        # A stray word in common must not hide the passage of a long text that answers.
        if meaning[closest] - meaning[best] >= _FAR_CLOSER and scorer.shares_little(best):
            first = closest
    others = [each for each in own if each != first and scores[each] >= scores[best] - _NEARLY]
    return [first, *others][:_SPANS]
