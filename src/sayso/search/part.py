"""A block as it stands now, and which of its rows meet a condition."""

import threading
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from cachetools import LRUCache

from sayso.core.conditions import AllOf, Condition, Within
from sayso.search.block import NO_VECTOR, Array, Block, Mask
from sayso.search.segment import SegmentFile
from sayso.search.signs import packed

_SELECTIONS_KEPT = 16

# Conditions that must all hold.
Demands = tuple[Condition, ...]


def demands(*conditions: Condition) -> Demands:
    return tuple(_flattened(conditions))


def _flattened(conditions: Demands) -> Iterator[Condition]:
    for condition in conditions:
        if isinstance(condition, AllOf):
            yield from _flattened(condition.parts)
        else:
            yield condition


class Selection:
    """Some rows of a block, with what every search among them would otherwise work out again."""

    def __init__(self, block: Block, mask: Mask) -> None:
        self.block = block
        self.mask = mask
        self.count = int(np.count_nonzero(mask))
        self.is_whole = self.count == len(mask)
        self._sample = 0, np.zeros(0, np.intp)
        self._embedded: tuple[int, Selection | None] = NO_VECTOR, None

    @property
    def rows(self) -> Array:
        return self.mask.nonzero()[0]

    @cached_property
    def bits(self) -> Array:
        return packed(self.mask)

    @cached_property
    def total_terms(self) -> int:
        return int(self.block["terms_length"].sum(where=self.mask))

    @cached_property
    def unembedded(self) -> int:
        return self.narrowed(self.block.derived(_made_by, NO_VECTOR)).count

    def narrowed(self, mask: Mask) -> "Selection":
        return Selection(self.block, self.mask & mask)

    def sample(self, stride: int) -> Array:
        if (known := self._sample)[0] != stride:
            known = self._sample = stride, self.rows[stride // 2 :: stride].copy()
        return known[1]

    def embedded_by(self, model: int) -> "Selection":
        if (known := self._embedded)[0] != model:
            own = self.narrowed(self.block.derived(_made_by, model))
            known = self._embedded = model, None if own.count == self.count else own
        return known[1] or self


class Part:
    """`live` drops the rows of memories that have changed since the block was made."""

    def __init__(
        self, block: Block, live: Mask | None = None, file: SegmentFile | None = None
    ) -> None:
        self.block = block
        self.live = np.ones(len(block), bool) if live is None else live
        self.file = file
        self._selections: LRUCache[Demands, Selection] = LRUCache(_SELECTIONS_KEPT)
        self._selections_lock = threading.Lock()

    def surviving(self) -> Block:
        return self.block if self.live.all() else self.block.take(self.live.nonzero()[0])

    def without(self, memory_ids: Array) -> "Part":
        rows = self.block.rows_with("memory_id", memory_ids)
        if not self.live[rows].any():
            return self
        live = self.live.copy()
        live[rows] = False
        return Part(self.block, live, self.file)

    def select(self, asked: Demands) -> Selection:
        key = tuple(self._timeless(asked))
        with self._selections_lock:
            selection = self._selections.get(key)
        if selection is None:
            selection = Selection(self.block, self.live & self.block.mask(AllOf(key)))
            with self._selections_lock:
                self._selections[key] = selection
        return selection

    def _timeless(self, asked: Demands) -> Iterator[Condition]:
        """Round "not expired by now" up to the next expiry, so that it can be remembered."""
        for each in asked:
            if isinstance(each, Within) and each.field == "expires_at" and each.high is None:
                expiries = self.block.expiries
                if passed := bisect_left(expiries, each.low or 0):
                    yield Within("expires_at", expiries[passed - 1] + 1)
            else:
                yield each


def _made_by(block: Block, model: int) -> Mask:
    made: Mask = block["model"] == model
    return made
