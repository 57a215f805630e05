"""An inverted index in plain arrays, so that it can be mapped from a file and filtered exactly."""

from typing import NamedTuple

import numpy as np

from sayso.search.block import NO_ROWS, Array, Occurrences, among_sorted, ranges, run_starts

_MOST_COUNTED = 255
# Slicing costs more for each value, and gathering more for each row.
_VALUES_SLICED = 16


class Postings(NamedTuple):
    """The rows that hold `values[i]` are `rows[bounds[i] : bounds[i + 1]]`, `counts` times each."""

    values: Array
    bounds: Array
    rows: Array
    counts: Array

    @classmethod
    def of(cls, values: Array, rows: Array) -> "Postings":
        """Index pairs, in which `rows[i]` holds `values[i]`."""
        distinct, codes = np.unique(values, return_inverse=True)
        pairs = codes << 32 | rows
        pairs.sort()
        firsts = run_starts(pairs)
        counts = np.minimum(np.diff(firsts, append=len(pairs)), _MOST_COUNTED)
        pairs = pairs[firsts]
        bounds = (pairs >> 32).searchsorted(np.arange(len(distinct) + 1))
        return cls(distinct, bounds.astype("i4"), pairs.astype("i4"), counts.astype("u1"))

    def rows_with(self, values: Array) -> Array:
        starts, stops = self._spans(values)
        if len(values) > _VALUES_SLICED:
            return self.rows[ranges(starts, stops - starts)].astype(np.intp)
        spans = map(slice, starts.tolist(), stops.tolist())
        return np.concatenate([NO_ROWS, *(self.rows[span] for span in spans)])

    def occurrences(self, values: Array) -> Occurrences:
        starts, stops = self._spans(values)
        spans = list(map(slice, starts.tolist(), stops.tolist()))
        return Occurrences(
            np.concatenate([NO_ROWS, *(self.rows[span] for span in spans)]),
            np.arange(len(values)).repeat(stops - starts),
            np.concatenate([self.counts[:0], *(self.counts[span] for span in spans)]),
        )

    def _spans(self, values: Array) -> tuple[Array, Array]:
        is_known, places = among_sorted(self.values, values)
        return self.bounds[places], self.bounds[places + is_known]
