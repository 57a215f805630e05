"""One tenant's index at one journal position: segments on disk, and a tail in memory."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from sqlalchemy import bindparam

from sayso.core.conditions import holds
from sayso.core.names import new_id
from sayso.governance.gate import ACTIVE
from sayso.journal.heads import GENESIS, Head
from sayso.journal.ledger import Snapshot, of_tenant
from sayso.search.block import EMPTY, Array, Block
from sayso.search.part import Part
from sayso.search.segment import Segment, SegmentFile
from sayso.store.tables import as_rows, passages

# Segments merge until they are this large, which bounds the time and memory of one fold.
SEGMENT_ROWS = 140_000

# Each segment costs every search a little, so one is merged with anything over an eighth its size.
_MERGE_RATIO = 8

_MANIFEST = "manifest.npz"
_SEGMENT_SUFFIX = ".npy"
_FORMAT = 1
_NO_TAIL = Part(EMPTY)

_AFTER = passages.c.seq > bindparam("after")
_STEP_END = (
    of_tenant(passages, passages.c.seq)
    .where(_AFTER)
    .order_by(passages.c.seq)
    .offset(bindparam("rows"))
    .limit(1)
)
_CHANGED = (
    of_tenant(passages).where(_AFTER, passages.c.seq <= bindparam("until")).order_by(passages.c.seq)
)


@dataclass(frozen=True)
class Shelf:
    """Immutable, so a search needs no lock. `saved` is the position that its files reach."""

    segments: tuple[Part, ...] = ()
    tail: Part = _NO_TAIL
    head: Head = GENESIS
    saved: Head = GENESIS

    @property
    def parts(self) -> list[Part]:
        return [*self.segments, self.tail] if len(self.tail.live) else list(self.segments)

    def is_untouched(self) -> bool:
        return all(part.file.is_untouched() for part in self.segments if part.file)

    @property
    def size_in_bytes(self) -> int:
        """What is held in memory, and not mapped from files."""
        return sum(part.block.size_in_bytes for part in self.parts if not part.file)

    def caught_up(self, snapshot: Snapshot, rows_at_most: int) -> "Shelf":
        """Take one step towards the snapshot's head. A memory's passages all change together."""
        after, head = self.head.seq, snapshot.head()
        until = snapshot.execute(_STEP_END, after=after, rows=rows_at_most).scalar() or head.seq
        rows = list(as_rows(passages, snapshot.execute(_CHANGED, after=after, until=until).all()))
        changed_ids = np.array([row["memory_id"] for row in rows], "S36")
        fresh = Block.of_rows([row for row in rows if holds(ACTIVE, row)])
        return self._advanced(
            changed_ids, fresh, head if until == head.seq else snapshot.head_at(until)
        )

    def _advanced(self, changed_ids: Array, fresh: Block, head: Head) -> "Shelf":
        if not len(changed_ids):
            return Shelf(self.segments, self.tail, head, self.saved)
        *segments, tail = (part.without(changed_ids) for part in (*self.segments, self.tail))
        return Shelf(tuple(segments), Part(Block.join([tail.surviving(), fresh])), head, self.saved)

    def folded(self, folder: Path | None) -> "Shelf":
        """Index the tail, with any segments that are small beside it or mostly dead.

        With no folder, the new segment stays in memory.
        """
        pile = [self.tail.block]
        kept: list[Part] = []
        for part in reversed(self.segments):
            rows, piled = int(np.count_nonzero(part.live)), sum(map(len, pile))
            is_worth_merging = rows <= _MERGE_RATIO * piled or 2 * rows < len(part.live)
            if rows == 0 or (is_worth_merging and rows + piled <= SEGMENT_ROWS):
                pile.insert(0, part.surviving())
            else:
                kept.insert(0, part)
        segment = Segment.of(Block.join(pile))
        if folder is None:
            return Shelf((*kept, Part(segment)), _NO_TAIL, self.head, self.saved)
        path = folder / f"{new_id()}{_SEGMENT_SUFFIX}"
        try:
            file = segment.write(path)
            shelf = Shelf((*kept, Part(file.segment, file=file)), _NO_TAIL, self.head, self.head)
            shelf._save(folder)
        except OSError:
            # On a full disk, half a file would keep the room that the database needs.
            path.unlink(missing_ok=True)
            raise
        return shelf

    def _save(self, folder: Path) -> None:
        files = [(part.file, part.live) for part in self.segments if part.file]
        checksums = {file.path.stem: file.checksum for file, _ in files}
        about = [_FORMAT, self.head.seq, self.head.mac.hex(), checksums]
        masks = {file.path.stem: np.packbits(live) for file, live in files}
        draft = folder / f"next-{_MANIFEST}"
        np.savez(draft, allow_pickle=False, about=json.dumps(about), **masks)
        draft.replace(folder / _MANIFEST)
        for path in folder.glob(f"*{_SEGMENT_SUFFIX}"):
            if path.stem not in checksums:
                # Windows keeps a file that another process has mapped; a later fold gets it.
                with suppress(OSError):
                    path.unlink()


def load_shelf(folder: Path, already_open: Shelf) -> Shelf:
    """Return an empty shelf for files that are missing, damaged or of another format."""
    reusable = {
        part.file.path: part.file
        for part in already_open.segments
        if part.file and part.file.is_untouched()
    }
    try:
        with (folder / _MANIFEST).open("rb") as saved, np.load(saved) as manifest:
            file_format, seq, mac, checksums = json.loads(str(manifest["about"]))
            if file_format != _FORMAT:
                return Shelf()
            parts = []
            for name, checksum in checksums.items():
                path = folder / f"{name}{_SEGMENT_SUFFIX}"
                file = reusable.get(path) or SegmentFile.open(path, checksum)
                live = np.unpackbits(manifest[name], count=len(file.segment)).astype(bool)
                parts.append(Part(file.segment, live, file))
    except (OSError, ValueError, KeyError, EOFError, TypeError, RuntimeError, BadZipFile):
        return Shelf()
    head = Head(seq, bytes.fromhex(mac))
    return Shelf(tuple(parts), _NO_TAIL, head, head)
