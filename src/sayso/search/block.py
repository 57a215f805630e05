"""Passages as packed columns: the one form that the tail, the index files and the ranker share."""

import threading
import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from sayso.core.conditions import LABEL_BYTES, AllOf, Among, AnyOf, Condition, Has, Not, Within
from sayso.store.tables import Row

Array = NDArray[Any]
Mask = NDArray[np.bool_]

NO_VECTOR = 0

_PLAIN = {
    "memory_id": "S36",
    "ordinal": "i4",
    "start": "i4",
    "stop": "i4",
    "trust": "i2",
    "at": "i8",
    "recorded_at": "i8",
    "expires_at": "i8",
    "series": "i8",
    "slot": "i8",
    "marks": "u1",
}
_ONE_PER_ROW = (*_PLAIN, "model", "scale", "terms_length", "labels_length")
# Each has a list for every row, end to end.
RAGGED = ("terms", "labels")
COLUMNS = (*_ONE_PER_ROW, "vector", *RAGGED)

_DERIVED_KEPT = 32


class Occurrences(NamedTuple):
    """Row `rows[i]` holds the `places[i]`th of the terms that were sought `counts[i]` times."""

    rows: Array
    places: Array
    counts: Array

    def where(self, kept: Mask) -> "Occurrences":
        at = kept.nonzero()[0]
        return Occurrences(self.rows[at], self.places[at], self.counts[at])

    def table(self, block: "Block", rows: Array, terms: int) -> Array:
        """Count each term (across) in each of a block's sorted `rows` (down)."""
        is_asked = np.zeros(len(block), bool)
        is_asked[rows] = True
        own, counts = self.where(is_asked[self.rows]), np.zeros((len(rows), terms), "f4")
        counts[rows.searchsorted(own.rows), own.places] = own.counts
        return counts


def model_code(name: str | None) -> int:
    return NO_VECTOR if name is None else zlib.crc32(name.encode()) | 1


def label_codes(labels: Iterable[str]) -> Array:
    return np.frombuffer(bytes.fromhex("".join(labels)), "<u8")


def ranges(starts: Array, counts: Array) -> Array:
    """Return start, start + 1, ... for each start and its count, end to end."""
    stops = counts.cumsum()
    joined: Array = (starts - stops + counts).repeat(counts)
    return joined + np.arange(len(joined))


class Block:
    """Immutable. Vectors of different models are padded to one width and told apart by `model`.

    Each look-up here is a scan. A `Segment` has indexes for them.
    """

    def __init__(self, columns: Mapping[str, Array]) -> None:
        self._columns = columns
        self._derived: LRUCache[Hashable, Array] = LRUCache(_DERIVED_KEPT)
        self._derived_lock = threading.Lock()

    def __len__(self) -> int:
        return len(self["marks"])

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    @staticmethod
    def of_rows(rows: Sequence[Row]) -> "Block":
        """Pack rows of the `passages` table."""
        columns = {
            name: np.array([row[name] for row in rows], kind) for name, kind in _PLAIN.items()
        }
        columns["model"] = np.array([model_code(row["model"]) for row in rows], "u4")
        columns["terms"] = np.frombuffer(b"".join(row["terms"] for row in rows), "<u4")
        columns["terms_length"] = np.array([len(row["terms"]) // 4 for row in rows], "i4")
        columns["labels"] = label_codes(row["labels"] for row in rows)
        spaced_label = 2 * LABEL_BYTES + 1
        label_counts = [(len(row["labels"]) + 1) // spaced_label for row in rows]
        columns["labels_length"] = np.array(label_counts, "i4")
        vectors = [row["vector"] or b"" for row in rows]
        width = max(map(len, vectors), default=0)
        padded = b"".join(vector.ljust(width, b"\0") for vector in vectors)
        columns["vector"] = np.frombuffer(padded, "i1").reshape(len(rows), width)
        squares = np.einsum("ij,ij->i", columns["vector"], columns["vector"], dtype="i4")
        columns["scale"] = (1 / np.sqrt(np.maximum(squares, 1))).astype("f4")
        return Block(columns)

    @staticmethod
    def join(blocks: Sequence["Block"]) -> "Block":
        blocks = [block for block in blocks if len(block)] or [EMPTY]
        if len(blocks) == 1:
            return blocks[0]
        return Block({name: joined(name, [block[name] for block in blocks]) for name in COLUMNS})

    def take(self, rows: Array) -> "Block":
        return Block({name: self.gather(name, rows) for name in COLUMNS})

    def gather(self, name: str, rows: Array) -> Array:
        if name in RAGGED:
            lengths = self[f"{name}_length"][rows]
            return self[name][ranges(self._stops(name)[rows] - lengths, lengths)]
        return self[name].take(rows, axis=0)

    @property
    def width(self) -> int:
        return int(self["vector"].shape[1])

    @cached_property
    def size_in_bytes(self) -> int:
        return sum(column.nbytes for column in self._columns.values())

    def derived(self, compute: Callable[..., Array], *arguments: Hashable) -> Array:
        """Return `compute(self, *arguments)`, a value for each row. It is shared: do not write."""
        key = compute, arguments
        with self._derived_lock:
            column = self._derived.get(key)
        if column is None:
            column = compute(self, *arguments)
            with self._derived_lock:
                self._derived[key] = column
        return column

    def mask(self, condition: Condition) -> Mask:
        """Return which rows meet a condition. The result may be shared: do not write to it."""
        match condition:
            case Has(labels):
                return self.derived(_labelled, labels)
            case AllOf(parts):
                return self._combined(np.logical_and, [self.mask(part) for part in parts])
            case AnyOf(parts):
                return self._combined(np.logical_or, [self.mask(part) for part in parts])
            case Among(ids):
                return self.marking("memory_id", np.array(list(ids), "S36"))
            case Not(part):
                return ~self.mask(part)
            case Within(field, low, high):
                sides = [] if low is None else [self[field] >= low]
                sides += [] if high is None else [self[field] <= high]
                return self._combined(np.logical_and, sides)

    def rows_with(self, name: str, values: Array) -> Array:
        """Return the rows with any of these `labels`, `slot`s or `memory_id`s, some maybe twice."""
        found = among_sorted(np.sort(values), self[name])[0].nonzero()[0]
        return self._stops(name).searchsorted(found, "right") if name in RAGGED else found

    def marking(self, name: str, values: Array) -> Mask:
        marked = np.zeros(len(self), bool)
        marked[self.rows_with(name, values)] = True
        return marked

    def has_labels(self, codes: Array) -> Mask:
        return among_sorted(self._distinct_labels, codes)[0]

    def occurrences(self, terms: Array) -> Occurrences:
        flat = self["terms"]
        found = [(flat == term).nonzero()[0] for term in terms]
        places = np.arange(len(terms)).repeat([len(each) for each in found])
        rows = self._stops("terms").searchsorted(np.concatenate([NO_ROWS, *found]), "right")
        firsts = run_starts(places * len(self) + rows)
        counts = np.append(firsts[1:], len(rows))[: len(firsts)] - firsts
        return Occurrences(rows[firsts], places[firsts], counts)

    def cosines(self, vectors: Array, rows: Array | None = None) -> Array:
        """Compare each row, or each of `rows` (down), with each unit vector (across)."""
        own, scales = self["vector"], self["scale"]
        if rows is not None:
            own, scales = own.take(rows, axis=0), scales[rows]
        shared = min(self.width, vectors.shape[1])
        # Unlike a matrix product, this makes no copy of all the rows as floats.
        dots = [np.einsum("ij,j->i", own[:, :shared], vector[:shared]) for vector in vectors]
        cosines: Array = np.array(dots) * scales
        return cosines.T

    def unit_vectors(self, rows: Array | slice) -> Array:
        vectors: Array = self["vector"][rows].astype("f4") * self["scale"][rows, None]
        return vectors

    @cached_property
    def expiries(self) -> list[int]:
        times: list[int] = distinct(self["expires_at"]).tolist()
        return times

    @cached_property
    def _distinct_labels(self) -> Array:
        return distinct(self["labels"])

    def _stops(self, name: str) -> Array:
        return self._ragged_stops[name]

    @cached_property
    def _ragged_stops(self) -> dict[str, Array]:
        return {name: self[f"{name}_length"].cumsum() for name in RAGGED}

    def _combined(self, operator: np.ufunc, masks: list[Mask]) -> Mask:
        combined = masks[0] if masks else np.full(len(self), operator.identity, bool)
        for mask in masks[1:]:
            combined = operator(combined, mask)
        return combined


EMPTY = Block.of_rows([])
NO_ROWS = np.zeros(0, np.intp)


class Picked(Block):
    """Some rows, in order, of several blocks. A column is gathered only when it is asked for."""

    def __init__(self, picks: Sequence[tuple[Block, Array]]) -> None:
        self._picks = [pick for pick in picks if len(pick[1])] or [(EMPTY, NO_ROWS)]
        self._gathered: dict[str, Array] = {}
        self._columns = self._gathered

    def __getitem__(self, name: str) -> Array:
        if name not in self._gathered:
            pieces = [block.gather(name, rows) for block, rows in self._picks]
            self._gathered[name] = joined(name, pieces)
        return self._gathered[name]

    def derived(self, compute: Callable[..., Array], *arguments: Hashable) -> Array:
        return np.concatenate(
            [block.derived(compute, *arguments)[rows] for block, rows in self._picks]
        )

    def term_counts(self, terms: Sequence[int]) -> Array:
        """Count each term (across) in each row (down), from the blocks' own indexes."""
        sought = np.array(terms, "u4")
        return np.concatenate(
            [
                block.occurrences(sought).table(block, rows, len(terms))
                for block, rows in self._picks
            ]
        )


def joined(name: str, pieces: list[Array]) -> Array:
    if name == "vector" and len({piece.shape[1] for piece in pieces}) > 1:
        width = max(piece.shape[1] for piece in pieces)
        pieces = [np.pad(piece, ((0, 0), (0, width - piece.shape[1]))) for piece in pieces]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def run_starts(ordered: Array) -> Array:
    """Return where each run of equal values begins."""
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return is_new.nonzero()[0]


def distinct(values: Array) -> Array:
    """Like `np.unique`, which hashes and is several times slower."""
    ordered = np.sort(values)
    kept: Array = ordered[run_starts(ordered)]
    return kept


def among_sorted(known: Array, values: Array) -> tuple[Mask, Array]:
    """Return which values are known, and where those stand."""
    if not len(known):
        return np.zeros(len(values), bool), np.zeros(len(values), np.intp)
    places = np.minimum(known.searchsorted(values), len(known) - 1)
    return known[places] == values, places


def _labelled(block: Block, labels: frozenset[str]) -> Mask:
    return block.marking("labels", label_codes(labels))
