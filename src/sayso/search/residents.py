"""Shelves in memory for the tenants that a process keeps searching in a shared database.

A tenant is loaded one step at each visit, so that no search waits for it all, and one that is
seldom searched costs little. A small one is whole after its first step.
"""

import threading
from dataclasses import dataclass, field

from sqlalchemy import bindparam

from sayso.journal.chain import Journal
from sayso.journal.heads import GENESIS, Head
from sayso.journal.ledger import Snapshot, of_tenant
from sayso.search.cache import TenantCache
from sayso.search.local_index import TAIL_ROWS
from sayso.search.shelf import Shelf
from sayso.store.prepared import Prepared
from sayso.store.tables import journal

ROWS_PER_STEP = 2_000

# A hook or a command ends after a search or two, and would load a large tenant in vain.
_VISITS_BEFORE_LOADING = 6

# Nobody searches a shelf that is still loading, so its tail may be long.
_LOADING_TAIL_ROWS = 32_768

# The entry at a position, and then a purge if there has been one since.
_SINCE = Prepared(
    of_tenant(journal, journal.c.seq, journal.c.mac)
    .where(journal.c.seq >= bindparam("seq"))
    .where((journal.c.seq == bindparam("seq")) | journal.c.action.like("%.purged"))
    .order_by(journal.c.seq)
    .limit(2)
)


@dataclass
class _Resident:
    """`seen` is the head of the last snapshot that it was loaded from."""

    shelf: Shelf = field(default_factory=Shelf)
    seen: Head = GENESIS
    visits: int = 0
    is_too_large: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class Residents:
    def __init__(self, journal: Journal, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._journal = journal
        self.cache = TenantCache(
            journal.clock, most_bytes, _Resident, lambda resident: resident.shelf.size_in_bytes
        )

    def shelf(self, snapshot: Snapshot) -> Shelf | None:
        """Return a shelf that has all that the snapshot has, or None if there is none yet."""
        tenant, head = snapshot.tenant, snapshot.head()
        resident = self.cache.use(tenant)
        resident.visits += 1
        if (shelf := resident.shelf).head == head:
            return shelf
        is_far_behind = head.seq - shelf.head.seq > ROWS_PER_STEP
        if resident.is_too_large or (is_far_behind and resident.visits <= _VISITS_BEFORE_LOADING):
            return None
        if not resident.lock.acquire(blocking=not is_far_behind):
            return None
        try:
            if resident.shelf.head == head:
                return resident.shelf
            if head.seq >= resident.seen.seq:
                return self._step(resident, snapshot)
            # Only a new snapshot can tell an old one from a database that has been set back.
            with self._journal.read(tenant) as newest:
                return self._step(resident, newest)
        finally:
            resident.lock.release()

    def _step(self, resident: _Resident, snapshot: Snapshot) -> Shelf | None:
        shelf, seen, head = resident.shelf, resident.seen, snapshot.head()
        if shelf.head == head:
            return shelf
        # A segment only masks what has gone, so after a purge nothing of it is kept.
        if seen != GENESIS and snapshot.fetch(_SINCE, seq=seen.seq) != [seen]:
            shelf = Shelf()
        shelf = shelf.caught_up(snapshot, ROWS_PER_STEP)
        if len(shelf.tail.block) >= (TAIL_ROWS if shelf.head == head else _LOADING_TAIL_ROWS):
            shelf = shelf.folded(None)
        resident.is_too_large = shelf.size_in_bytes > self._most_bytes
        resident.shelf, resident.seen = Shelf() if resident.is_too_large else shelf, head
        self.cache.replace(snapshot.tenant, resident, resident)  # To be weighed again.
        return shelf if shelf.head == head else None
