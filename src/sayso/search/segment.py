"""A block with indexes, which can be written to one file and mapped from it.

A file is written once and never changed, so a checksum tells whether it is whole.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sayso.search.block import COLUMNS, RAGGED, Array, Block, Mask, Occurrences, among_sorted
from sayso.search.postings import Postings
from sayso.search.signs import Signs

_INDEXED = ("terms", "labels", "slot", "memory_id")
_READ_BYTES = 2**18


class Segment(Block):
    def __init__(self, columns: Mapping[str, Array]) -> None:
        super().__init__(columns)
        self.signs = Signs(*(columns[f"signs.{field}"] for field in Signs._fields))
        self._postings = {
            name: Postings(*(columns[f"{name}.{field}"] for field in Postings._fields))
            for name in _INDEXED
        }

    @classmethod
    def of(cls, block: Block) -> "Segment":
        indexes: dict[str, Signs | Postings] = {"signs": Signs.of(block)}
        for name in _INDEXED:
            rows = np.arange(len(block), dtype="i4")
            holders = rows.repeat(block[f"{name}_length"]) if name in RAGGED else rows
            indexes[name] = Postings.of(block[name], holders)
        columns = {name: block[name] for name in COLUMNS}
        for name, index in indexes.items():
            columns |= {f"{name}.{field}": array for field, array in index._asdict().items()}
        return cls(columns)

    def rows_with(self, name: str, values: Array) -> Array:
        return self._postings[name].rows_with(values)

    def has_labels(self, codes: Array) -> Mask:
        return among_sorted(self._postings["labels"].values, codes)[0]

    def occurrences(self, terms: Array) -> Occurrences:
        return self._postings["terms"].occurrences(terms)

    def write(self, path: Path) -> "SegmentFile":
        """Save the columns as the fields of one record, which NumPy can map."""
        fields = [(name, each.dtype, each.shape) for name, each in self._columns.items()]
        record = np.zeros((), np.dtype(fields, align=True))
        for name, column in self._columns.items():
            record[name] = column
        np.save(path, record)
        return SegmentFile.open(path, _checksum(path))


@dataclass(frozen=True)
class SegmentFile:
    path: Path
    checksum: int
    stamp: tuple[int, int]
    segment: Segment

    @classmethod
    def open(cls, path: Path, checksum: int) -> "SegmentFile":
        """Raise OSError or ValueError for a file that is missing or damaged."""
        stamp = _stamp(path)
        if _checksum(path) != checksum:
            raise ValueError(f"{path} is damaged")
        record = np.asarray(np.load(path, mmap_mode="r"))
        columns = {name: record[name] for name in record.dtype.names or ()}
        return cls(path, checksum, stamp, Segment(columns))

    def is_untouched(self) -> bool:
        """Check before each use: reading a mapped file that has been cut short is fatal."""
        try:
            return _stamp(self.path) == self.stamp
        except OSError:
            return False


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _checksum(path: Path) -> int:
    checksum = 0
    # Read and not mapped, which would count the whole file as resident.
    with path.open("rb", buffering=0) as file:
        while data := file.read(_READ_BYTES):
            checksum = zlib.crc32(data, checksum)
    return checksum
