"""The seam between an index, which nominates candidates, and the ranker, which scores them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from sayso.core.conditions import Condition
from sayso.journal.ledger import Snapshot
from sayso.search.block import Array, Block, Mask, Picked
from sayso.search.passages import Mark
from sayso.search.query import Probe

# How far a turn's context reaches, in slots.
NEIGHBOURS = (-2, -1, 1, 2)

# Enough passages to tell a query's ordinary similarity from a striking one.
BACKGROUND = 128

_K1 = 1.2
_B = 0.75


@dataclass(frozen=True)
class Statistics:
    """For keyword weights. `frequencies` counts the passages with each of the probe's terms."""

    passages: int
    total_terms: int
    frequencies: Array

    @cached_property
    def idf(self) -> Array:
        odds = (self.passages - self.frequencies + 0.5) / (self.frequencies + 0.5)
        weights: Array = np.log1p(odds, dtype="f4")
        return weights

    def saturated(self, counts: Array, lengths: Array) -> Array:
        """Return BM25's factor for terms with these counts, in passages of these lengths."""
        mean_length = max(self.total_terms, 1) / max(self.passages, 1)
        damping = lengths * (_K1 * _B / mean_length) + _K1 * (1 - _B)
        factors: Array = counts * (_K1 + 1) / (counts + damping)
        return factors


@dataclass(frozen=True)
class Pool:
    """Candidates, with their neighbours and a `background` sample of ordinary passages.

    `counts` has how often each row (down) holds each of the probe's terms (across).
    `is_complete` means that asking for a deeper pool would find no more candidates.
    `unembedded` and `foreign` count the wanted passages with no vector, or another model's.
    """

    block: Picked
    counts: Array
    candidates: Mask
    background: Mask
    statistics: Statistics
    is_complete: bool
    unembedded: int
    foreign: int


class Index(Protocol):
    """Only nominates. It sees every committed write, and the database decides what is returned."""

    def labels_in_use(
        self, snapshot: Snapshot, labels: Sequence[str], visible: Condition
    ) -> set[str]:
        """Return those of the labels that some visible passage has."""

    def pool(
        self, snapshot: Snapshot, probe: Probe, visible: Condition, wanted: Condition, depth: int
    ) -> Pool:
        """Nominate the best `depth` wanted passages by keyword, and as many by meaning.

        Neighbours and background need only be visible.
        """

    def discard(self, tenant: str) -> None:
        """Drop whatever is kept of a tenant outside the database."""

    def release_idle(self) -> None:
        """Drop from memory what nobody has searched for a while."""

    def close(self) -> None: ...


def turns(block: Block) -> Mask:
    spoken: Mask = block["marks"] & Mark.TURN.value > 0
    return spoken


def similarity(block: Block, vectors: Array, rows: Array | None = None) -> Array:
    """Return the cosine of each row, or each of `rows`, with the probe's vector for its kind."""
    is_turn = block.derived(turns) if rows is None else block.derived(turns)[rows]
    if not is_turn.any():
        return block.cosines(vectors[1:], rows)[:, 0]
    both = block.cosines(vectors, rows)
    return np.where(is_turn, both[:, 0], both[:, 1])
