"""One tenant inside one transaction: rows come out seal-checked, and go in sealed and chained."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Executable,
    Select,
    Table,
    bindparam,
    select,
)

from sayso.core.errors import Unavailable
from sayso.journal.derived import UNCITE, Tally, citations_in
from sayso.journal.heads import GENESIS, Head
from sayso.journal.signing import Keyring
from sayso.store import tables
from sayso.store.prepared import Prepared, is_among
from sayso.store.tables import Row, as_rows, column_names, journal

# The chain for what belongs to the whole store. No user's tenant has an empty name.
STORE_WIDE = ""

WITHHELD = "A record was withheld because it was changed outside Sayso. Run `sayso verify`."

# Well under every database's cap on the parameters of a statement.
_VALUES_PER_QUERY = 5_000

_CHAIN_ID_BYTES = 16
_SALT_BYTES = 16

_log = logging.getLogger(__name__)


def of_tenant(table: Table, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Start a query on one tenant's rows. `Snapshot` supplies the tenant when it runs."""
    return select(*(columns or table.c)).where(table.c.tenant == bindparam("tenant"))


_NEWEST_ENTRY = Prepared(
    of_tenant(journal, journal.c.seq, journal.c.mac).order_by(journal.c.seq.desc()).limit(1)
)
_FIRST_MAC = Prepared(of_tenant(journal, journal.c.mac).order_by(journal.c.seq).limit(1))
_MACS_AT = Prepared(
    of_tenant(journal, journal.c.seq, journal.c.mac).where(is_among(journal.c.seq, "seqs"))
)
_TIMES_AT = Prepared(
    of_tenant(journal, journal.c.seq, journal.c.at).where(is_among(journal.c.seq, "seqs"))
)


@cache
def _with_values(column: Column[Any]) -> Prepared:
    return Prepared(of_tenant(column.table).where(is_among(column, "values")))


@cache
def _insertion(table: Table) -> Prepared:
    return Prepared(table.insert().inline())


@lru_cache(maxsize=1_024)
def update_of(table: Table, *columns: str) -> Prepared:
    """Set these columns in the row that `old_key` names."""
    return Prepared(table.update().where(*_has_old_key(table)), columns)


@cache
def _deletion(table: Table) -> Prepared:
    return Prepared(table.delete().where(*_has_old_key(table)))


def _has_old_key(table: Table) -> list[ColumnElement[bool]]:
    return [column == bindparam(f"old_{column.name}") for column in table.primary_key]


@cache
def _blank(table: Table) -> Row:
    return dict.fromkeys(column_names(table))


def chunks(values: Iterable[Any], size: int = _VALUES_PER_QUERY) -> Iterator[list[Any]]:
    """Split values into lists that fit an IN clause."""
    listed = list(values)
    for start in range(0, len(listed), size):
        yield listed[start : start + size]


class Snapshot:
    """Reads one tenant. `warnings` gathers what the caller should be told."""

    def __init__(self, connection: Connection, tenant: str, keyring: Keyring, now: int) -> None:
        self.connection = connection
        self.tenant = tenant
        self.now = now
        self.warnings: list[str] = []
        self.keyring = keyring
        self._head: Head | None = None

    def execute(self, statement: Executable, **parameters: Any) -> Any:
        """Run a statement as it is: for derived tables, counts and nominating ids."""
        return self.connection.execute(statement, {"tenant": self.tenant, **parameters})

    def fetch(self, query: Prepared, **parameters: Any) -> list[tuple[Any, ...]]:
        """Like `execute`, for the queries that most calls make."""
        parameters["tenant"] = self.tenant
        return query.fetch(self.connection, parameters)

    def rows(self, table: Table, query: Executable | Prepared, **parameters: Any) -> list[Row]:
        """Return the whole rows that a query finds, less any whose seal is broken."""
        if isinstance(query, Prepared):
            found = as_rows(table, self.fetch(query, **parameters))
        else:
            found = as_rows(table, self.execute(query, **parameters).all())
        return [row for row in found if self.is_intact(table, row)]

    def is_intact(self, table: Table, row: Row) -> bool:
        if self.keyring.is_sealed(table.name, row):
            return True
        self._withhold()
        return False

    def find(self, column: Column[Any], value: str) -> Row | None:
        """Return the row that has this value in a unique column."""
        found = self.rows(column.table, _with_values(column), values=[value])
        return found[0] if found else None

    def find_all(self, column: Column[Any], values: Iterable[str | int]) -> list[Row]:
        listed = list(values)
        return self.rows(column.table, _with_values(column), values=listed) if listed else []

    def chained(self, entries: Sequence[Row]) -> list[Row]:
        """Return journal entries, less any that does not follow from the one before it."""
        earlier = dict(self.fetch(_MACS_AT, seqs=[entry["seq"] - 1 for entry in entries]))
        keyring = self.keyring
        is_all_new = all(entry["key_id"] == keyring.key_id for entry in entries)
        retired_at = 0 if is_all_new else self._old_keys_end()
        intact = [
            entry
            for entry in entries
            if entry["key_id"] == keyring.key_id or entry["seq"] < retired_at
            # Under a lost key, only `verify` can check an entry: by the digest in the reseal's.
            if keyring.is_lost(entry["key_id"])
            or keyring.is_chained(entry, earlier.get(entry["seq"] - 1, GENESIS.mac))
        ]
        if len(intact) < len(entries):
            self._withhold()
        return intact

    def head(self) -> Head:
        if self._head is None:
            self._head = Head(*next(iter(self.fetch(_NEWEST_ENTRY)), GENESIS))
        return self._head

    def head_at(self, seq: int) -> Head:
        return Head(seq, dict(self.fetch(_MACS_AT, seqs=[seq])).get(seq, b""))

    def chain_id(self) -> str:
        """Name this chain by its first entry, or return "" if it has none."""
        (mac,) = next(iter(self.fetch(_FIRST_MAC)), [None])
        return mac[:_CHAIN_ID_BYTES].hex() if isinstance(mac, bytes) else ""

    def has_entry(self, head: Head) -> bool:
        """Tell whether the journal still passes through a position that was noted earlier."""
        return head == GENESIS or self.head_at(head.seq) == head

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _old_keys_end(self) -> int:
        """Return the entry from which no older key counts: the one that wrote the tenant's row."""
        for row in self.rows(tables.tenants, of_tenant(tables.tenants)):
            return int(row["seq"]) if row["key_id"] == self.keyring.key_id else self.head().seq + 1
        return 0

    def _withhold(self) -> None:
        _log.warning(WITHHELD)
        self.warn(WITHHELD)


class Ledger(Snapshot):
    """Changes one tenant. Each governed row belongs to the entry most recently opened.

    Inserts wait in a buffer until something is read, so that a batch costs few statements.
    """

    def __init__(self, connection: Connection, tenant: str, keyring: Keyring, now: int) -> None:
        super().__init__(connection, tenant, keyring, now)
        self._entries: list[dict[str, Any]] = []
        self._buffer: defaultdict[Table, list[Row]] = defaultdict(list)
        self._known: dict[Column[Any], dict[str, Row | None]] = {}
        self.tally = Tally()
        self.start = self.head()

    @property
    def seq(self) -> int:
        """The number of the entry most recently opened."""
        return self.start.seq + len(self._entries)

    def open_entry(self, actor: str, action: str, subject: str) -> None:
        self._entries.append(
            {
                "tenant": self.tenant,
                "seq": self.seq + 1,
                "at": self.now,
                "actor": actor,
                "action": action,
                "subject": subject,
                "key_id": self.keyring.key_id,
                "wrote": b"",
                "replaced": b"",
            }
        )
        if self.seq == 1:
            self.insert(tables.tenants, {"created_at": self.now})

    def insert(self, table: Table, fields: Row, *, seq: int | None = None) -> Row:
        """`seq` is for a row that an earlier entry wrote in another store."""
        row = self._sealed(table, fields, seq)
        self._buffer[table].append(row)
        self._note(table, None, row)
        return row

    def replace(self, table: Table, old: Row, changes: Row) -> Row:
        row = self._sealed(table, {**old, **changes})
        self._entries[-1]["replaced"] += old["seal"]
        changed = {name: value for name, value in row.items() if value != old[name]}
        self.change(update_of(table, *changed), [{**changed, **old_key(table, old)}])
        self._note(table, old, row)
        return row

    def delete(self, table: Table, old: Row) -> None:
        self._entries[-1]["replaced"] += old["seal"]
        self.change(_deletion(table), [old_key(table, old)])
        self._note(table, old, None)

    def account(self, *, wrote: Iterable[bytes] = (), replaced: Iterable[bytes] = ()) -> None:
        """List in the open entry the seals of rows that were sealed again in bulk."""
        self._entries[-1]["wrote"] += b"".join(wrote)
        self._entries[-1]["replaced"] += b"".join(replaced)

    def insert_derived(self, table: Table, rows: Iterable[Row]) -> None:
        """Add rows to a table that is not governed. They must name every column."""
        self._buffer[table].extend(rows)

    def change(self, statement: Prepared, rows: Iterable[Row]) -> None:
        """Run an update or a delete. From outside this package, only on a derived table."""
        self._flush()
        statement.run(self.connection, rows)

    def execute(self, statement: Executable, **parameters: Any) -> Any:
        self._flush()
        return super().execute(statement, **parameters)

    def fetch(self, query: Prepared, **parameters: Any) -> list[tuple[Any, ...]]:
        self._flush()
        return super().fetch(query, **parameters)

    def find(self, column: Column[Any], value: str) -> Row | None:
        known = self._known.setdefault(column, {})
        if value not in known:
            known[value] = super().find(column, value)
        return known[value]

    def expect(self, column: Column[Any], values: Sequence[str]) -> None:
        """Fetch at once the rows that a batch is going to `find` one by one."""
        if len(values) > 1:
            found = {row[column.name]: row for row in self.find_all(column, values)}
            self._known.setdefault(column, {}).update({key: found.get(key) for key in values})

    def finish(self) -> Head:
        """Chain the entries, write all that is buffered, and return the new head."""
        head = self.start
        for entry in self._entries:
            entry["mac"] = self.keyring.mac(entry, head.mac)
            head = Head(entry["seq"], entry["mac"])
        self._buffer[journal].extend(self._entries)
        self._flush()
        times = {entry["seq"]: entry["at"] for entry in self._entries}
        if earlier := self.tally.entries - times.keys():
            times.update(self.fetch(_TIMES_AT, seqs=earlier))
        self.tally.save(self.connection, self.tenant, times)
        self._head = head
        return head

    def _withhold(self) -> None:
        # Deciding on such a row, or sealing it afresh, would make the edit ours.
        raise Unavailable(
            "This write depends on a record that was changed outside Sayso, so nothing was "
            "written. Run `sayso verify`."
        )

    def _sealed(self, table: Table, fields: Row, seq: int | None = None) -> Row:
        row = {
            **_blank(table),
            **fields,
            "tenant": self.tenant,
            "seq": seq or self.seq,
            "salt": os.urandom(_SALT_BYTES).hex(),
            "key_id": self.keyring.key_id,
        }
        row["seal"] = self.keyring.seal(table.name, row)
        self._entries[-1]["wrote"] += row["seal"]
        return row

    def _note(self, table: Table, old: Row | None, new: Row | None) -> None:
        if table is tables.memories:
            self.tally.count(old, -1)
            self.tally.count(new, 1)
        elif table is tables.versions and (old and old["cites"]) != (new and new["cites"]):
            if stale := list(citations_in(old)):
                self.change(UNCITE, stale)
            self._buffer[tables.citations].extend(citations_in(new))
        for column, known in self._known.items():
            if column.table is table:
                if old is not None:
                    known[old[column.name]] = None
                if new is not None:
                    known[new[column.name]] = new

    def _flush(self) -> None:
        while self._buffer:
            table, rows = self._buffer.popitem()
            if rows:
                _insertion(table).run(self.connection, rows)


def old_key(table: Table, row: Row) -> Row:
    return {f"old_{column.name}": row[column.name] for column in table.primary_key}
