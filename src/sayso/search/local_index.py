"""The index of a folder store, which follows the journal.

Whichever process finds a tenant's tail long, and gets the lock, folds it into files. A small
tenant is all tail, and has no files.
"""

import logging
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sayso.core.conditions import Condition
from sayso.core.names import digest
from sayso.journal.chain import Journal
from sayso.journal.ledger import Snapshot
from sayso.search.cache import TenantCache
from sayso.search.nomination import labels_in_use, nominate
from sayso.search.pool import Pool
from sayso.search.query import Probe
from sayso.search.shelf import SEGMENT_ROWS, Shelf, load_shelf

TAIL_ROWS = 1_000

_ROWS_PER_STEP = 16_384
_CACHE_BYTES = 256 * 2**20
# Segments are mapped, not held, but each one costs a file handle and what searches keep of it.
_BYTES_PER_SEGMENT = 4 * 2**20
_LOCK_STRIPES = 64
_FOLD_LOCK = "fold.lock"

_log = logging.getLogger(__name__)


class LocalIndex:
    def __init__(self, journal: Journal, folder: Path) -> None:
        self._journal = journal
        self._folder = folder
        self._shelves = TenantCache(journal.clock, _CACHE_BYTES, Shelf, _weight)
        self._catching_up = [threading.Lock() for _ in range(_LOCK_STRIPES)]
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)

    def labels_in_use(
        self, snapshot: Snapshot, labels: Sequence[str], visible: Condition
    ) -> set[str]:
        return labels_in_use(self._shelf(snapshot).parts, labels, visible)

    def pool(
        self, snapshot: Snapshot, probe: Probe, visible: Condition, wanted: Condition, depth: int
    ) -> Pool:
        return nominate(self._shelf(snapshot).parts, probe, visible, wanted, depth)

    def discard(self, tenant: str) -> None:
        self._shelves.discard(tenant)
        folder = self._folder / digest(tenant)
        if folder.exists():
            from filelock import FileLock

            with FileLock(folder / _FOLD_LOCK):
                shutil.rmtree(folder, ignore_errors=True)

    def release_idle(self) -> None:
        self._shelves.release_idle()

    def close(self) -> None:
        self._shelves.clear()

    def _shelf(self, snapshot: Snapshot) -> Shelf:
        tenant = snapshot.tenant
        shelf = self._shelves.use(tenant)
        if shelf.head == snapshot.head() and shelf.is_untouched():
            return shelf
        # In a snapshot of its own: the caller's may be older than what another thread has cached.
        with self._catching_up[hash(tenant) % _LOCK_STRIPES], self._journal.read(tenant) as newest:
            cached = self._shelves.use(tenant)
            shelf = self._catch_up(newest, cached)
            self._shelves.replace(tenant, cached, shelf)
        return shelf

    def _catch_up(self, snapshot: Snapshot, shelf: Shelf) -> Shelf:
        folder, head = self._folder / digest(snapshot.tenant), snapshot.head()
        if not (shelf.head.seq and shelf.is_untouched() and snapshot.has_entry(shelf.head)):
            shelf = self._from_files(snapshot.tenant, folder, shelf)
        while shelf.head.seq < head.seq:
            shelf = shelf.caught_up(snapshot, _ROWS_PER_STEP)
            # With more to come, fill a whole segment: small ones would only be merged again.
            longest = TAIL_ROWS if shelf.head.seq >= head.seq else SEGMENT_ROWS - _ROWS_PER_STEP
            if len(shelf.tail.block) >= longest:
                shelf = self._fold(snapshot.tenant, folder, shelf)
        return shelf

    def _from_files(self, tenant: str, folder: Path, already_open: Shelf) -> Shelf:
        shelf = load_shelf(folder, already_open)
        # Files written a moment ago may be ahead of any snapshot that was opened before now.
        with self._journal.read(tenant) as snapshot:
            return shelf if snapshot.has_entry(shelf.head) else Shelf()

    def _fold(self, tenant: str, folder: Path, shelf: Shelf) -> Shelf:
        from filelock import FileLock, Timeout

        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Wait for another process's fold only when doing without would take much memory.
            with FileLock(
                folder / _FOLD_LOCK, timeout=-1 if len(shelf.tail.block) > _ROWS_PER_STEP else 0
            ):
                on_disk = self._from_files(tenant, folder, shelf)
                if on_disk.saved.seq > shelf.saved.seq or not shelf.is_untouched():
                    return on_disk
                return shelf.folded(folder)
        except Timeout:
            return shelf
        except (OSError, ValueError) as error:
            _log.warning("Searching from memory, since the index cannot be written: %s", error)
            return shelf


def _weight(shelf: Shelf) -> int:
    return shelf.size_in_bytes + _BYTES_PER_SEGMENT * len(shelf.segments)
