"""Bringing a tenant's rows under the newest key: after a rotation, or as they stand in a reseal."""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from itertools import compress
from typing import Any

from sqlalchemy import Executable, Select, Table, bindparam, select, tuple_

from sayso.journal.chain import Journal
from sayso.journal.heads import Noted
from sayso.journal.ledger import STORE_WIDE, Ledger, Snapshot, of_tenant, old_key, update_of
from sayso.journal.replay import RESEALED, Replay, digest_of
from sayso.store.tables import GOVERNED, Row, as_rows, metadata, tenants

ROTATED = "journal.rotated"
CARRIED = "journal.carried"

ROWS_PER_STEP = 1_000

_TENANTS_ROW = of_tenant(tenants)


def carry(journal: Journal, tenant: str, actor: str) -> int:
    """Carry over the rows that the chain vouches for, and count those left behind.

    It goes in steps, between which others may write: what they write is under the new key.
    """
    with journal.read(tenant) as snapshot:
        expected, walk = Replay(snapshot).expected, _Walk(snapshot)
    left = 0
    while True:
        with journal.write(tenant) as ledger:
            key_id = ledger.keyring.key_id
            row = _tenants_row(ledger)
            if row and row["key_id"] != key_id and _is_sound(ledger, tenants, row, expected):
                ledger.open_entry(actor, ROTATED, key_id)
                ledger.replace(tenants, row, {})
            old = [each for each in walk.step(ledger) if each[1]["key_id"] != key_id]
            sound = [each for each in old if _is_sound(ledger, *each, expected)]
            if replaced := [row["seal"] for table, row in sound if table in GOVERNED]:
                ledger.open_entry(actor, CARRIED, key_id)
                ledger.account(replaced=replaced)
            _seal_again(ledger, sound)
        left += len(old) - len(sound)
        if not walk.tables:
            return left


def reseal(journal: Journal, tenant: str, actor: str) -> None:
    """Accept a chain and its rows as they stand, in one transaction."""
    with journal.write(tenant) as ledger:
        walk, row = _Walk(ledger), _tenants_row(ledger)
        if not (walk.tables or row or ledger.start.seq):
            return
        digest = digest_of(ledger)
        ledger.execute(tenants.delete().where(tenants.c.tenant == bindparam("tenant")))
        ledger.open_entry(actor, RESEALED, digest)
        if ledger.start.seq:  # A chain's first entry makes this row itself.
            ledger.insert(tenants, {"created_at": row["created_at"] if row else ledger.now})
        while rows := walk.step(ledger):
            ledger.open_entry(actor, CARRIED, ledger.keyring.key_id)
            _seal_again(ledger, rows)
        ledger.tally.recount(ledger.connection, tenant)
    if journal.heads:
        with journal.read(tenant) as snapshot:
            journal.heads.write(tenant, Noted(snapshot.head(), snapshot.chain_id()))


class _Walk:
    """A place among a tenant's sealed rows, which lasts from one transaction to the next."""

    def __init__(self, snapshot: Snapshot) -> None:
        candidates, have_rows = _sealed_tables(snapshot.tenant == STORE_WIDE)
        self.tables = list(compress(candidates, snapshot.execute(have_rows).one()))
        self._last: Row | None = None

    def step(self, snapshot: Snapshot) -> list[tuple[Table, Row]]:
        found: list[tuple[Table, Row]] = []
        while self.tables and (room := ROWS_PER_STEP - len(found)):
            table = self.tables[0]
            query = _next_rows(table, is_first=self._last is None)
            after = old_key(table, self._last) if self._last else {}
            rows = list(as_rows(table, snapshot.execute(query, room=room, **after)))
            found += [(table, row) for row in rows]
            self._last = rows[-1] if len(rows) == room else None
            if self._last is None:
                del self.tables[0]
        return found


@cache
def _sealed_tables(is_store_wide: bool) -> tuple[list[Table], Executable]:
    """A table that is sealed and belongs to no tenant goes with the store-wide chain."""
    found = [
        table
        for table in metadata.tables.values()
        if "seal" in table.c and table is not tenants and (is_store_wide or "tenant" in table.c)
    ]
    return found, select(*(_rows_of(table).exists() for table in found))


@cache
def _next_rows(table: Table, *, is_first: bool) -> Executable:
    query = _rows_of(table).order_by(*table.primary_key).limit(bindparam("room"))
    key = [column for column in table.primary_key if column.name != "tenant"]
    after = (bindparam(f"old_{column.name}", type_=column.type) for column in key)
    return query if is_first else query.where(tuple_(*key) > tuple_(*after))


def _rows_of(table: Table) -> Select[*tuple[Any, ...]]:
    return of_tenant(table) if "tenant" in table.c else select(table)


def _tenants_row(snapshot: Snapshot) -> Row | None:
    return next(as_rows(tenants, snapshot.execute(_TENANTS_ROW).all()), None)


def _is_sound(ledger: Ledger, table: Table, row: Row, expected: dict[bytes, int]) -> bool:
    is_accounted_for = row["seal"] in expected or table not in GOVERNED
    return is_accounted_for and ledger.keyring.is_sealed(table.name, row)


def _seal_again(ledger: Ledger, rows: list[tuple[Table, Row]]) -> None:
    """Change nothing but the key and the seal: `seq` still says when the row was written."""
    key_id = ledger.keyring.key_id
    by_table: defaultdict[Table, list[Row]] = defaultdict(list)
    for table, row in rows:
        with suppress(TypeError):  # A value that Sayso cannot have written stays withheld.
            seal = ledger.keyring.seal(table.name, {**row, "key_id": key_id})
            by_table[table].append({"key_id": key_id, "seal": seal, **old_key(table, row)})
    for table, changes in by_table.items():
        ledger.change(update_of(table, "key_id", "seal"), changes)
        if table in GOVERNED:
            ledger.account(wrote=[change["seal"] for change in changes])
