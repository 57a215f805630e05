"""Reading one chain from its start, for its faults and for the rows that should exist."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

import orjson
from sqlalchemy import Executable, Table, select, union

from sayso.journal.heads import GENESIS, Head
from sayso.journal.ledger import Snapshot, of_tenant
from sayso.journal.signing import SEAL_BYTES
from sayso.store.tables import GOVERNED, Row, as_rows, column_names, journal

# The owner accepted the chain and its rows as they stood. The subject is a digest of the chain.
RESEALED = "journal.resealed"

PROBLEMS_LISTED = 100

# More at a time would outlive the young generations, and keep Python's collector busy.
_ROWS_PER_FETCH = 200


class Replay:
    """`expected` has the seal of each row that should exist, with the entry that wrote it.

    `newest_key_from` is the first entry under the newest key, or the next one if there is none.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.head = GENESIS
        self.entries = 0
        self.expected: dict[bytes, int] = {}
        self.problems: list[str] = []
        self.resealed: Row | None = None
        self.newest_key_from = 1
        self._snapshot, self._keyring = snapshot, snapshot.keyring
        self._generation = 0
        self._newest_generation = self._keyring.generation(self._keyring.key_id)
        for entry in scan(snapshot, journal):
            self._take(entry)

    def _take(self, entry: Row) -> None:
        seq: int = entry["seq"]
        if fault := self._fault(entry):
            self._report(fault)
        elif entry["action"] == RESEALED:
            self.problems, self.expected, self.resealed = [], {}, entry
            if entry["subject"] != digest_of(self._snapshot, self.entries):
                self._report(f"an entry before the reseal at entry {seq} was changed since")
        for seal in _seals(entry["wrote"]):
            self.expected[seal] = seq
        for seal in _seals(entry["replaced"]):
            if self.expected.pop(seal, None) is None:
                self._report(f"entry {seq} changed a row that had been revived")
        self.entries += 1
        self.head = Head(seq if isinstance(seq, int) else self.head.seq + 1, entry["mac"])
        if self._generation < self._newest_generation:
            self.newest_key_from = self.head.seq + 1

    def _fault(self, entry: Row) -> str | None:
        if entry["seq"] != self.head.seq + 1:
            return f"journal entry {self.head.seq + 1} is missing or out of order"
        if not self._keyring.is_chained(entry, self.head.mac):
            return f"journal entry {entry['seq']} was edited, moved or forged"
        generation = self._keyring.generation(entry["key_id"])
        if generation < self._generation:
            return f"journal entry {entry['seq']} was forged with a retired key"
        self._generation = generation
        return None

    def _report(self, problem: str) -> None:
        if len(self.problems) < PROBLEMS_LISTED:
            self.problems.append(problem)


def digest_of(snapshot: Snapshot, entries: int | None = None) -> str:
    """Cover the chain, or its first entries, in a way that needs no key."""
    digest = hashlib.sha256()
    for entry in islice(scan(snapshot, journal), entries):
        digest.update(orjson.dumps(entry, default=_in_hex, option=orjson.OPT_SORT_KEYS))
    return digest.hexdigest()


def scan(snapshot: Snapshot, table: Table) -> Iterator[Row]:
    return as_rows(table, _streamed(snapshot, table, column_names(table)))


def scan_sealed(snapshot: Snapshot, table: Table) -> Iterator[tuple[Row, bytes]]:
    """Yield what each row's seal covers, and the seal."""
    names = sorted(set(column_names(table)) - {"seal"})
    for values in _streamed(snapshot, table, (*names, "seal")):
        pairs = zip(names, values, strict=False)
        yield {name: value for name, value in pairs if value is not None}, values[-1]


def _streamed(snapshot: Snapshot, table: Table, names: tuple[str, ...]) -> Iterator[Sequence[Any]]:
    with snapshot.execute(_in_order(table, names)) as result:
        for some in result.partitions():
            yield from some


@cache
def _in_order(table: Table, names: tuple[str, ...]) -> Executable:
    query = of_tenant(table, *table.c[names]).order_by(*table.primary_key)
    return query.execution_options(yield_per=_ROWS_PER_FETCH)


def all_tenants(snapshot: Snapshot) -> list[str]:
    """Ask every table, since a row may have been planted under a tenant with no journal."""
    names = union(*(select(table.c.tenant) for table in (journal, *GOVERNED)))
    return sorted(snapshot.connection.scalars(names), key=str)


def _in_hex(value: bytes) -> list[str]:
    """In a list, so that text cannot pass for bytes."""
    return [value.hex()]


def _seals(joined: object) -> list[bytes]:
    if not (joined and isinstance(joined, bytes)):
        return []
    return [joined[start : start + SEAL_BYTES] for start in range(0, len(joined), SEAL_BYTES)]
