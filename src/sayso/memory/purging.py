"""Destroying memories for good: every version, all that derives from them, and every copy.

A row with no word of the memory stays, so that an import or a retry cannot bring it back.
"""

from collections.abc import Collection

from sqlalchemy import Column

from sayso.core.enums import Kind, Status
from sayso.core.errors import Unavailable
from sayso.journal.ledger import Ledger, of_tenant
from sayso.memory.aliases import ALIAS, Aliases
from sayso.memory.arrivals import note_purged
from sayso.memory.change import Change
from sayso.memory.reach import Reach, proposed_parents
from sayso.memory.rebuilding import rebuild, versions_of
from sayso.memory.replay import Act
from sayso.memory.rows import tombstone
from sayso.memory.session import Session
from sayso.search.passages import leave_tombstone
from sayso.store import tables
from sayso.store.tables import Row, links, memories, receipts, versions

_NOT_YET_WIPED = (
    "A reader kept the database's log from being wiped. Purge again when it has finished."
)


class Purge(Reach):
    @classmethod
    def of_claim(cls, change: Change, fact: Row, step: int) -> "Purge":
        plan = cls(change, [])
        if not (alone := plan._apart(fact, {step})):
            return cls(change, [fact])
        plan.claims[fact["id"]] = alone
        return plan

    def carry_out(self) -> None:
        change, ledger = self._change, self._change.ledger
        sources: set[str | None] = set()
        for row in self.whole.values():
            history = versions_of(change, [row])
            sources.update(version["source"] for version in history)
            change.open_entry(f"{row['kind']}.purged", row["id"])
            if row["kind"] == Kind.NOTE:
                change.conflicts.drop(change.conflicts.latest(row), {v["text"] for v in history})
            for version in history:
                ledger.delete(versions, version)
            row = change.conflicts.latest(row)
            leave_tombstone(ledger, ledger.replace(memories, row, tombstone(row)))
        for fact in ledger.find_all(memories.c.id, self.claims):
            change.open_entry("claims.purged", fact["id"])
            for version in versions_of(change, [fact]):
                if version["step"] in self.claims[fact["id"]]:
                    ledger.delete(versions, version)
                    if version["act"] != Act.REBUILD:
                        note_purged(change, fact["id"], version["id"])
        rebuild(change, self.claims)
        if self.ids:
            change.open_entry("traces.purged", "")
            self._drop_traces(sources)

    def _drop_traces(self, sources: set[str | None]) -> None:
        change, ledger = self._change, self._change.ledger
        self._delete(tables.holds.c.subject, self.ids)
        edits = ledger.find_all(tables.holds.c.action, ["update"])
        derived = [h["id"] for h in edits if not self.whole.keys().isdisjoint(proposed_parents(h))]
        self._delete(tables.holds.c.id, derived)
        self._delete(tables.precedents.c.subject, self.whole)
        for receipt in ledger.find_all(receipts.c.subject, self.whole):
            ledger.replace(receipts, receipt, {"request": "", "receipt": ""})
        # The receipt for a fact may quote a rival that is stored in another project or name.
        entities = {row["entity"] for row in self.whole.values() if row["entity"]}
        partly = {row["entity"] for row in ledger.find_all(memories.c.id, self.claims)}
        names = Aliases(change).load(entities | partly)
        siblings = [row["id"] for row in ledger.find_all(memories.c.entity, names)]
        self._delete(receipts.c.subject, [*self.claims, *siblings])
        for source in sources - {None}:
            still_cited = of_tenant(versions, versions.c.step).where(versions.c.source == source)
            if not ledger.execute(still_cited.limit(1)).first():
                self._delete(tables.reliability.c.source, [str(source)])
        for entity in entities:
            _drop_orphaned_name(change, entity)

    def _delete(self, column: Column[str], values: Collection[str]) -> None:
        for row in self._change.ledger.find_all(column, values):
            self._change.ledger.delete(column.table, row)


def purge_link(change: Change, link: Row) -> None:
    """Destroy a relation or an alias, with every statement and removal of it."""
    change.open_entry(f"{link['kind']}.purged", link["id"])
    _delete_links(change, change.ledger.find_all(links.c.family, [link["family"]]))


def erase_traces(session: Session, ledger: Ledger, memory_ids: Collection[str] | None) -> None:
    """Before the commit: erase activity, all of the tenant's with None, and promise a `wipe`."""
    session.store.activity.erase(ledger, memory_ids)
    session.store.journal.database.owe_scrub(ledger.connection)


def wipe(session: Session, tenant: str) -> list[str]:
    """After the commit: clear the index and the database's free space. Return any warning."""
    try:
        session.store.index.discard(tenant)
        return [] if session.store.journal.database.scrub() else [_NOT_YET_WIPED]
    except (Unavailable, OSError) as error:
        return [f"The purge is done, but files may still hold what it destroyed. {error}"]


def _drop_orphaned_name(change: Change, entity: str) -> None:
    """Once nothing is said of an entity, its dead links and its aliases only keep its name."""
    ledger = change.ledger
    ends = (links.c.source_label, links.c.target_label)
    touching = {row["id"]: row for end in ends for row in ledger.find_all(end, [entity])}.values()
    if any(row["status"] == Status.ACTIVE and row["kind"] != ALIAS for row in touching):
        return
    names = {entity} | {row[end.name] for row in touching if row["kind"] == ALIAS for end in ends}
    if not ledger.find_all(memories.c.entity, names):
        _delete_links(change, list(touching))


def _delete_links(change: Change, rows: list[Row]) -> None:
    for hold in change.ledger.find_all(tables.holds.c.subject, [row["id"] for row in rows]):
        change.ledger.delete(tables.holds, hold)
    for row in rows:
        change.ledger.delete(links, row)
