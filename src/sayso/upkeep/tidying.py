"""Dropping bookkeeping that has served its time. None of it is a memory."""

from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, Table

from sayso.core.enums import HoldStatus
from sayso.core.times import DAY, FOREVER
from sayso.journal.ledger import of_tenant
from sayso.memory.change import Change
from sayso.memory.view import View
from sayso.store.tables import holds, journal, receipts

RETRY_WINDOW = 30 * DAY
DECIDED_HOLDS_KEPT = 90 * DAY

_ROWS_PER_ENTRY = 1_000


class Chore(NamedTuple):
    """`rows` selects what may go, once `since` lies `kept_for` in the past."""

    table: Table
    rows: Select[*tuple[Any, ...]]
    since: ColumnElement[int]
    kept_for: int

    def count(self, view: View) -> int:
        query = self._overdue(view).with_only_columns(self.table.c.id)
        return len(view.snapshot.execute(query).all())

    def do_some(self, change: Change) -> int:
        found = change.ledger.rows(self.table, self._overdue(change).limit(_ROWS_PER_ENTRY))
        if found:
            change.open_entry(f"{self.table.name}.dropped", "")
        for row in found:
            change.ledger.delete(self.table, row)
        return len(found)

    def next_at(self, view: View) -> int:
        query = self.rows.with_only_columns(self.since).order_by(self.since).limit(1)
        oldest = view.snapshot.execute(query).scalar()
        return FOREVER if oldest is None else int(oldest) + self.kept_for

    def _overdue(self, view: View) -> Select[*tuple[Any, ...]]:
        return self.rows.where(self.since <= view.now - self.kept_for)


CHORES = (
    # An emptied receipt stays, since it keeps a retry from bringing back what was purged.
    Chore(
        receipts,
        of_tenant(receipts).where(receipts.c.receipt != ""),
        receipts.c.recorded_at,
        RETRY_WINDOW,
    ),
    # The entry that last wrote a hold is the one that decided it.
    Chore(
        holds,
        of_tenant(holds).where(
            holds.c.status != HoldStatus.PENDING.value,
            journal.c.tenant == holds.c.tenant,
            journal.c.seq == holds.c.seq,
        ),
        journal.c.at,
        DECIDED_HOLDS_KEPT,
    ),
)
