"""Choosing the candidates from packed passages. Filters are exact, and come before any limit.

Rows are numbered through all the parts, one after another, and so from older to newer.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from sayso.core.conditions import Condition, Has
from sayso.search.block import (
    EMPTY,
    NO_ROWS,
    Array,
    Mask,
    Occurrences,
    Picked,
    distinct,
    label_codes,
    model_code,
)
from sayso.search.part import Part, Selection, demands
from sayso.search.pool import BACKGROUND, NEIGHBOURS, Pool, Statistics, similarity, turns
from sayso.search.query import Probe
from sayso.search.segment import Segment

# Signs order vectors only roughly, so many more are scored than are kept: more in a large segment.
_SHORTLIST_PER_CANDIDATE = 2
_ROWS_PER_SHORTLISTED = 400

# Drawing up a shortlist costs as much as scoring this many rows, and one in so many besides.
_DIRECT_ROWS = 600
_ROWS_PER_DIRECT = 80

_Scored = tuple[Array, Array]

# Until it has once freed a block this large, glibc hands a search's working memory back to the
# system each time, and faulting it in again takes a fifth of the next search.
bytes(4 * 2**20)


def labels_in_use(parts: Sequence[Part], labels: Sequence[str], visible: Condition) -> set[str]:
    codes = label_codes(labels)
    return {
        labels[place]
        for part in parts
        for place in part.block.has_labels(codes).nonzero()[0].tolist()
        if (
            part.select(demands(visible)).mask & part.block.mask(Has(frozenset([labels[place]])))
        ).any()
    }


def nominate(
    parts: Sequence[Part],
    probe: Probe,
    visible: Condition,
    wanted: Condition,
    depth: int,
    *,
    statistics: Statistics | None = None,
    background: Array | None = None,
) -> Pool:
    """Parts that hold only a shortlist must come with the whole's statistics and background."""
    parts = parts or [Part(EMPTY)]
    seen, sought = demands(visible), demands(visible, wanted)
    search = _Search([part.select(seen) for part in parts], probe, statistics)
    among = search.visible if sought == seen else [part.select(sought) for part in parts]
    if sum(each.count for each in among) <= 2 * depth:
        chosen, is_complete = search.numbered([each.rows for each in among]), True
    else:
        chosen = search.best(among, depth)
        is_complete = len(chosen) < depth
        if dated := probe.around_dates:
            around = [each.narrowed(each.block.mask(dated)) for each in among]
            chosen = _united(chosen, search.best(around, depth // 2))
    context = NO_ROWS
    if len(slots := search.slots_of_turns(chosen)):
        # An answer often shares no word with the question, while the turn before it does.
        replies = search.in_slots(slots + 1, among)
        chosen, slots = _united(chosen, replies), _united(slots, search.slots_of_turns(replies))
        context = search.in_slots(distinct(np.add.outer(slots, NEIGHBOURS).ravel()), search.visible)
    background = search.background() if background is None else background
    pooled = _united(chosen, background, context)
    rows = search.split(pooled)
    foreign, unembedded = _lacking_vectors(among, probe)
    return Pool(
        block=Picked([(part.block, own) for part, own in zip(parts, rows, strict=True)]),
        counts=search.term_counts(rows),
        candidates=_among(pooled, chosen),
        background=_among(pooled, background),
        statistics=search.statistics,
        is_complete=is_complete,
        unembedded=unembedded,
        foreign=foreign,
    )


class _Search:
    """One probe over the visible rows of each part."""

    def __init__(
        self, visible: list[Selection], probe: Probe, statistics: Statistics | None
    ) -> None:
        self.visible, self._probe = visible, probe
        self._blocks = [each.block for each in visible]
        self._bounds = [0, *accumulate(len(each.mask) for each in visible)]
        terms = np.array(probe.terms, "u4")
        self._found = [_within(each.block.occurrences(terms), each) for each in visible]
        self.statistics = statistics or Statistics(
            sum(each.count for each in visible),
            sum(each.total_terms for each in visible),
            np.sum(
                [np.bincount(each.places, minlength=len(terms)) for each in self._found], axis=0
            ),
        )

    def numbered(self, rows: Sequence[Array]) -> Array:
        return np.concatenate([own + first for own, first in zip(rows, self._bounds, strict=False)])

    def split(self, numbers: Array) -> list[Array]:
        """Turn sorted numbers back into the rows of each part."""
        cuts = numbers.searchsorted(self._bounds).tolist()
        spans = zip(cuts, cuts[1:], self._bounds, strict=False)
        return [numbers[start:stop] - first for start, stop, first in spans]

    def best(self, among: list[Selection], depth: int) -> Array:
        channels = [list(self._by_keyword(among))] if self._probe.terms else []
        if (vectors := self._probe.vectors) is not None:
            channels.append([self._by_meaning(vectors, each, depth) for each in among])
        chosen = [NO_ROWS]
        for scored in channels:
            rows, scores = zip(*scored, strict=True)
            chosen.append(self.numbered(rows)[_top(np.concatenate(scores), depth)])
        return _united(*chosen)

    def slots_of_turns(self, numbers: Array) -> Array:
        picks = zip(self._blocks, self.split(numbers), strict=True)
        return np.concatenate(
            [block["slot"][rows[block.derived(turns)[rows]]] for block, rows in picks]
        )

    def in_slots(self, slots: Array, among: list[Selection]) -> Array:
        """A long turn is stood in for by its first passage."""
        found = [(each, each.block.rows_with("slot", slots)) for each in among]
        firsts = [
            rows[each.mask[rows] & (each.block["ordinal"][rows] == 0)] for each, rows in found
        ]
        return np.sort(self.numbered(firsts))

    def background(self) -> Array:
        stride = max(sum(each.count for each in self.visible) // BACKGROUND, 1)
        return self.numbered([each.sample(stride) for each in self.visible])

    def term_counts(self, pooled: list[Array]) -> Array:
        """Count each of the probe's terms (across) in each of these rows (down)."""
        each = zip(self._found, self._blocks, pooled, strict=True)
        terms = len(self._probe.terms)
        return np.concatenate([found.table(block, rows, terms) for found, block, rows in each])

    def _by_keyword(self, among: list[Selection]) -> Iterator[_Scored]:
        names, statistics = self._probe.names, self.statistics
        for selection, visible, found in zip(among, self.visible, self._found, strict=True):
            block = selection.block
            if selection is not visible:
                found = _within(found, selection)
            if names.any():
                found = found.where(~(names[found.places] & block.derived(turns)[found.rows]))
            lengths = block["terms_length"][found.rows].astype("f4")
            weights = statistics.saturated(found.counts.astype("f4"), lengths)
            scores = np.zeros(len(block), "f4")
            np.add.at(scores, found.rows, weights * statistics.idf[found.places])
            rows = (scores > 0).nonzero()[0]
            yield rows, scores[rows]

    def _by_meaning(self, vectors: Array, among: Selection, depth: int) -> _Scored:
        block, among = among.block, among.embedded_by(model_code(self._probe.model))
        shortlist = depth * _SHORTLIST_PER_CANDIDATE + among.count // _ROWS_PER_SHORTLISTED
        direct = shortlist + _DIRECT_ROWS + len(block) // _ROWS_PER_DIRECT
        if isinstance(block, Segment) and among.count > direct:
            rows = block.signs.nearest(vectors.sum(axis=0), among.bits, shortlist)
            # Thousands tie only when they are all but the same.
            rows = rows[-4 * shortlist :] if len(rows) > 4 * shortlist else rows
        else:
            rows = among.rows
        return rows, similarity(block, vectors, None if len(rows) == len(block) else rows)


def _within(found: Occurrences, selection: Selection) -> Occurrences:
    return found if selection.is_whole else found.where(selection.mask[found.rows])


def _top(scores: Array, count: int) -> Array:
    """Return where the highest scores are. Of equal ones, the last are the newest, and are kept."""
    if len(scores) <= count:
        return np.arange(len(scores))
    places: Array = (scores >= np.partition(scores, -count)[-count]).nonzero()[0]
    if len(places) > count:
        places = places[scores[places].argsort(kind="stable")[-count:]]
    return places


def _lacking_vectors(among: list[Selection], probe: Probe) -> tuple[int, int]:
    """Count the rows that have another model's vector, and those that have none."""
    if probe.vectors is None:
        return 0, 0
    code = model_code(probe.model)
    lacking = sum(each.count - each.embedded_by(code).count for each in among)
    unembedded = sum(each.unembedded for each in among) if lacking else 0
    return lacking - unembedded, unembedded


def _united(*numbers: Array) -> Array:
    return distinct(np.concatenate(numbers))


def _among(pooled: Array, some: Array) -> Mask:
    mask = np.zeros(len(pooled), bool)
    mask[pooled.searchsorted(some)] = True
    return mask
