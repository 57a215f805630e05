"""The signals that speak for or against each candidate. docs/search.md says what each is for."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sayso.core import trust
from sayso.core.conditions import Facet, Has, has
from sayso.core.enums import NoteType, SearchMode
from sayso.core.times import DAY
from sayso.search.block import Array, Mask, model_code, run_starts
from sayso.search.passages import Mark
from sayso.search.pool import NEIGHBOURS, Pool, similarity, turns
from sayso.search.query import Probe
from sayso.search.terms import query_terms

# The share of each neighbour, in the order of NEIGHBOURS, in a turn's context. An answer leaves
# out what its question said, so a question just before counts for much more.
_WINDOW = np.array([0.2, 0.25, 0.15, 0.15], "f4")
_WINDOW_OF_QUESTIONS = np.array([0.2, 0.7, 0.15, 0.15], "f4")

# After a pause this long, the next turn starts a new exchange.
_PAUSE = DAY // 2

# In a tiny store the spread of similarities cannot be measured, so it leans on a typical one.
_TYPICAL_SPREAD = 0.1
_TYPICAL_SPREAD_WEIGHT = 4

_RULES = has(Facet.NOTE_TYPE, NoteType.CONSTRAINT, NoteType.DIRECTIVE)

_TYPICAL_TURN_TERMS = 24
_RESTATEMENT_COSINE = 0.75
_LEADERS = 20
_PROSE_TERMS = 40
_FEEDBACK_SOURCES = 3
_FEEDBACK_WEIGHT = 1.0


class Scorer:
    """`rows` are the candidates that match at all. Every signal has one value for each of them."""

    def __init__(self, pool: Pool, probe: Probe) -> None:
        self._pool, self._probe, self._block = pool, probe, pool.block
        block = pool.block
        self._is_turn = turns(block)
        self._lengths = block["terms_length"].astype("f4")
        self._counts = pool.counts
        if probe.names.any():
            # In a conversation, a name is mostly that of the person spoken to.
            self._counts = pool.counts * ~np.outer(self._is_turn, probe.names)
        self._has_vector: Mask = block["model"] == model_code(probe.model or "")

        rows = pool.candidates.nonzero()[0]
        neighbours, shares = self._neighbours(rows)
        if not self._has_vector[rows].all():
            matched = self._counts.sum(axis=1) > 0
            keep = matched[rows] | self._has_vector[rows]
            if probe.mode is not SearchMode.KEYWORD:
                keep |= (matched[neighbours] * shares).any(axis=1)
            rows, neighbours, shares = rows[keep], neighbours[keep], shares[keep]
        self.rows, self._near, self._shares = rows, neighbours, shares
        self._has_context = bool(shares.any())
        self._spread = _TYPICAL_SPREAD

    def signals(self) -> Iterator[tuple[str, Array]]:
        """Yield the signals that bear on this query and these rows."""
        rows, probe, block = self.rows, self._probe, self._block
        if probe.vectors is not None and self._has_vector.any():
            closeness = self._closeness(probe.vectors)
            yield "meaning", self._meaning(closeness)
            yield "topic", self._by_sitting(np.maximum, closeness)
        if probe.terms:
            counts = self._windowed(self._counts)
            yield "keywords", self._keywords(counts)
            yield "coverage", self._coverage(counts)
            yield "surroundings", self._surroundings()
        if probe.exact.any():
            yield "exact", (self._counts[rows][:, probe.exact] > 0).mean(axis=1)
        if probe.speaker is not None:
            yield "speaker", self._speaker(probe.speaker)
        if probe.dates:
            yield "date", self._date()
        if probe.asks_when:
            yield "when", block["marks"][rows] & Mark.TELLS_TIME.value > 0
        if probe.asks_for_rule:
            yield "rule", block.mask(_RULES)[rows]
        if (is_turn := self._is_turn[rows]).any():
            marks = block["marks"][rows]
            yield "question", is_turn & (marks & Mark.QUESTION.value > 0)
            yield "vague", is_turn & (marks & Mark.SPECIFIC.value == 0)
            usual = np.log((1 + self._lengths[rows]) / _TYPICAL_TURN_TERMS)
            yield "length", is_turn * np.minimum(usual, 0.7)
        yield "trust", (block["trust"][rows] - trust.AGENT) / trust.USER

    def shares_little(self, place: int) -> bool:
        """Tell whether a passage has less than half of the query's wording, and no identifier."""
        held, idf = self._counts[self.rows[place]] > 0, self._pool.statistics.idf
        return bool(2 * idf[held].sum() < idf.sum() and not held[self._probe.exact].any())

    def leaders(self, scores: Array) -> Array:
        """Return where the best stand, best first, less turns and whatever has no vector."""
        best: Array = (-scores).argsort(kind="stable")[:_LEADERS]
        return best[(self._has_vector & ~self._is_turn)[self.rows[best]]]

    def feedback(self, leaders: Array, scores: Array) -> Array:
        """Prose that resembles the best few passages is likely on the subject too.

        Such passages only trade scores among themselves, so that they cannot crowd out another
        kind of memory. The best keeps its place, however many others agree with each other.
        """
        change = np.zeros(len(scores))
        prose = leaders[self._lengths[self.rows[leaders]] >= _PROSE_TERMS]
        if len(prose) > _FEEDBACK_SOURCES:
            vectors, rest = self._block.unit_vectors(self.rows[prose]), prose[1:]
            likeness = vectors[1:] @ vectors[:_FEEDBACK_SOURCES].mean(axis=0) / self._spread
            reordered = rest[(-scores[rest] - _FEEDBACK_WEIGHT * likeness).argsort(kind="stable")]
            change[reordered] = scores[rest] - scores[reordered]
        return change

    def restatement_lift(self, leaders: Array, scores: Array) -> Array:
        """Of two notes that say nearly the same, put the more trusted, or the newer, first."""
        lift, block = np.zeros(len(scores)), self._block
        if len(rows := self.rows[leaders]) < 2:
            return lift
        matched, vectors, series = (
            self._counts[rows] > 0,
            block.unit_vectors(rows),
            block["series"][rows],
        )
        alike = (vectors @ vectors.T >= _RESTATEMENT_COSINE) & (series[:, None] != series)
        alike &= (matched[:, None] == matched).all(axis=2) & matched.any(axis=1)
        # Many near twins are a list of similar things, not one thing said again.
        has_one = alike.sum(axis=1) == 1
        trusts, times = block["trust"][rows], block["at"][rows]
        for one, twin in zip(*(alike & has_one & has_one[:, None]).nonzero(), strict=True):
            gap = scores[leaders[twin]] - scores[leaders[one]]
            if (trusts[one], times[one]) > (trusts[twin], times[twin]) and gap >= 0:
                lift[leaders[one]] = gap + 0.001
        return lift

    def _neighbours(self, rows: Array) -> tuple[Array, Array]:
        """Return each row's neighbours in the pool, and their shares: 0 where there is none."""
        block = self._block
        firsts = (self._is_turn & (block["ordinal"] == 0)).nonzero()[0]
        if not len(firsts):
            return np.zeros((len(rows), 0), "i8"), np.zeros((len(rows), 0), "f4")
        firsts = firsts[block["slot"][firsts].argsort()]
        sought = np.add.outer(block["slot"][rows], NEIGHBOURS)
        found = firsts[np.minimum(block["slot"][firsts].searchsorted(sought), len(firsts) - 1)]
        present = block["slot"][found] == sought
        present &= np.abs(block["at"][found] - block["at"][rows, None]) < _PAUSE
        asks = block["marks"][found] & Mark.QUESTION.value > 0
        return found, present * np.where(asks, _WINDOW_OF_QUESTIONS, _WINDOW)

    def _windowed(self, values: Array) -> Array:
        own: Array = values.take(self.rows, axis=0)
        if not self._has_context:
            return own
        near = values.take(self._near, axis=0).reshape(*self._near.shape, -1)
        summed: Array = own + (self._shares[:, None] @ near).reshape(own.shape)
        return summed

    def _closeness(self, vectors: Array) -> Array:
        """Return how many spreads above the ordinary each similarity in the whole pool is."""
        cosines = similarity(self._block, vectors)
        sampled = self._pool.background & self._has_vector
        ordinary = cosines[sampled if sampled.any() else self._has_vector]
        mean = ordinary.sum() / len(ordinary)
        deviations = ordinary - mean
        squares = deviations @ deviations + _TYPICAL_SPREAD_WEIGHT * _TYPICAL_SPREAD**2
        self._spread = np.sqrt(squares / (len(ordinary) + _TYPICAL_SPREAD_WEIGHT))
        closeness: Array = (cosines - mean) / self._spread * self._has_vector
        return closeness

    def _meaning(self, closeness: Array) -> Array:
        meaning = self._windowed(closeness)
        if not self._has_context:
            return meaning
        summed = self._windowed(self._block.unit_vectors(slice(None)) * self._has_vector[:, None])
        scaled: Array = meaning / np.maximum(np.sqrt(np.vecdot(summed, summed)), 1)
        return scaled

    def _keywords(self, counts: Array) -> Array:
        statistics, lengths = self._pool.statistics, self._windowed(self._lengths)
        if self._has_context:
            lengths /= 1 + self._shares.sum(axis=1)
        return _scaled(statistics.saturated(counts, lengths[:, None]) @ statistics.idf)

    def _coverage(self, counts: Array) -> Array:
        weights = self._pool.statistics.idf * ~self._probe.names
        covered: Array = (counts > 0) @ weights / max(weights.sum(), 1e-9)
        return covered

    def _surroundings(self) -> Array:
        """Return how much of the query the whole sitting holds."""
        counts = self._by_sitting(np.add, self._counts)
        return _scaled(counts / (counts + 1) @ self._pool.statistics.idf)

    def _by_sitting(self, combine: np.ufunc, values: Array) -> Array:
        order, firsts, own = self._sittings
        return combine.reduceat(values.take(order, axis=0), firsts).take(own, axis=0)

    @cached_property
    def _sittings(self) -> tuple[Array, Array, Array]:
        """Group the pool by a thread's day, or by a few passages of one memory.

        Return an order of the pool, where each group starts in it, and the group of each row.
        """
        block = self._block
        stretch = np.where(self._is_turn, block["at"] // DAY, block["ordinal"] // 5)
        sittings = block["series"] + stretch
        order = sittings.argsort()
        ordered = sittings[order]
        firsts = run_starts(ordered)
        return order, firsts, ordered[firsts].searchsorted(sittings[self.rows])

    def _speaker(self, label: str) -> Array:
        """Favour what the first person named said, and equally any other memory about them."""
        spoke = self._block.mask(Has(frozenset([label])))
        names_them = self._pool.counts[:, self._probe.names].any(axis=1)
        favoured: Array = np.where(self._is_turn, spoke, names_them)[self.rows]
        return favoured

    def _date(self) -> Array:
        """Things are told soon after they happen, and seldom before."""
        nearness, at = np.zeros(len(self.rows)), self._block["at"][self.rows]
        for date in self._probe.dates:
            for period in date.periods(int(at.min()), int(at.max())):
                late, early = np.maximum(at - period.stop, 0), np.maximum(period.start - at, 0)
                nearness = np.maximum(nearness, np.exp(-late / (7 * DAY) - early / DAY))
            spelled = self._block.term_counts(query_terms(date.words).all).all(axis=1)
            nearness[(spelled & ~self._is_turn)[self.rows]] = 1
        return nearness


def _scaled(scores: Array) -> Array:
    scaled: Array = scores / max(scores.max(), 1e-9)
    return scaled
