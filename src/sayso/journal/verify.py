"""Checking the chain, and the governed rows against it in both directions.

Replaying the journal gives the seals of the rows that should exist. A row whose seal is wrong
was edited; one that is not expected was inserted or revived; a seal left over was deleted.
"""

from dataclasses import dataclass, field

from sqlalchemy import Table, exists

from sayso.core.records import Verification
from sayso.core.signing_records import Anchor
from sayso.core.times import to_datetime
from sayso.journal.anchors import anchored_heads
from sayso.journal.chain import STORE_WIDE, Journal
from sayso.journal.erasures import erased_chains
from sayso.journal.heads import GENESIS, Head, HeadFiles, Noted
from sayso.journal.ledger import Snapshot, of_tenant
from sayso.journal.register import Register
from sayso.journal.replay import PROBLEMS_LISTED, Replay, all_tenants, scan_sealed
from sayso.store.tables import GOVERNED, Row, journal, memories, passages, tenants

# The store-wide entry that ends a rotation. Its subject is the new key's id.
SETTLED = "signing.settled"

UNFINISHED = {
    "rotation": "A rotation of the signing key is under way or was interrupted, so the old key "
    "still counts. `sayso signing rotate` finishes it.",
    "reseal": "A reseal is under way or was interrupted. `sayso signing reseal` finishes it.",
}

_ROLLED_BACK = "its tail was cut, or an older copy of the database was put back"


@dataclass
class _Audit:
    """`anchored` holds the anchor's heads, by chain, until their chains are met."""

    chain: Journal
    name_rows: bool
    anchored: dict[str, Head]
    erased: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    resealed_at: int = 0
    entries: int = 0
    rows: int = 0

    def check_register(self) -> Register:
        """One that was saved during a rotation, and put back, would let the old key count again."""
        with self.chain.keeper.keyed(self.chain.database.read) as (connection, keys):
            register = keys.register
            settled = of_tenant(journal).where(
                journal.c.action == SETTLED, journal.c.subject == register.key_id
            )
            if (
                keys.keyring.outgoing
                and connection.scalar(settled, {"tenant": STORE_WIDE}) is not None
            ):
                self._report(STORE_WIDE, "an earlier register of the signing keys was put back")
        return register

    def check_store(self) -> list[str]:
        noted = self.chain.heads.read_all() if self.chain.heads else {}
        with self.chain.read(STORE_WIDE) as snapshot:
            names, self.erased = all_tenants(snapshot), erased_chains(snapshot)
        for file in sorted(noted.keys() - set(map(HeadFiles.name_of, names))):
            if noted[file].chain not in self.erased:
                self._list(f"heads/{file}: its tenant has been deleted")
        for name in names:
            self.check(name)
        if self.anchored:
            # Read again, since a tenant may have been erased while the others were checked.
            with self.chain.read(STORE_WIDE) as snapshot:
                lost = self.anchored.keys() - erased_chains(snapshot)
            for chain in sorted(lost):
                self._list(
                    f"anchor: the tenant whose chain was {chain} is gone, and was not erased"
                )
        return names

    def check(self, tenant: str) -> None:
        # Read before the snapshot opens, so that a writer cannot make the file seem to lead.
        noted = self.chain.heads.read(tenant) if self.chain.heads else None
        with self.chain.read(tenant) as snapshot:
            replay = Replay(snapshot)
            self.entries += replay.entries
            for problem in replay.problems:
                self._report(tenant, problem)
            if replay.resealed:
                self.resealed_at = max(self.resealed_at, replay.resealed["at"])
            self._check_head(snapshot, noted)
            for table in GOVERNED:
                self._check_rows(snapshot, table, replay)
            for seq in sorted(set(replay.expected.values())):
                self._report(tenant, f"a row that entry {seq} wrote has been deleted")
            if replay.entries and not snapshot.execute(of_tenant(tenants)).first():
                self._report(tenant, "its row in tenants has been deleted")
            self._check_passages(snapshot)

    def _check_head(self, snapshot: Snapshot, noted: Noted | None) -> None:
        tenant, chain = snapshot.tenant, snapshot.chain_id()
        if noted and not snapshot.has_entry(noted.head):
            if erased_chains(snapshot, noted.chain):
                noted = None
            else:
                self._report(
                    tenant,
                    f"the journal once reached entry {noted.head.seq}, which it no longer holds: "
                    f"{_ROLLED_BACK}",
                )
        if self.chain.heads and chain and not noted:
            self.warnings.append(
                f"{_name(tenant)}: the head file is missing or damaged, so a cut tail could "
                "not be seen. The next write makes it anew."
            )
        if not snapshot.has_entry(head := self.anchored.pop(chain, GENESIS)):
            self._report(tenant, f"the anchor's entry {head.seq} is not there: {_ROLLED_BACK}")
        if chain in self.erased:
            self._report(tenant, "it was erased, and has been put back")

    def _check_rows(self, snapshot: Snapshot, table: Table, replay: Replay) -> None:
        keyring = snapshot.keyring
        for row, seal in scan_sealed(snapshot, table):
            self.rows += 1
            seq = replay.expected.pop(seal, None)
            if not keyring.is_seal_of(table.name, row, seal):
                fault = "was edited or inserted"
            elif seq is None:
                fault = (
                    "is not the one that the journal has: it was revived, "
                    f"or entry {row['seq']} was removed"
                )
            elif seq < replay.newest_key_from and row["key_id"] == keyring.key_id:
                fault = f"is listed by entry {seq}, which was forged with a retired key"
            else:
                continue
            self._report(snapshot.tenant, f"{self._row(table, row)} {fault}")

    def _check_passages(self, snapshot: Snapshot) -> None:
        """Passages are unsigned, but a memory without any is hidden from search."""
        has_passage = exists().where(
            passages.c.tenant == memories.c.tenant, passages.c.memory_id == memories.c.id
        )
        if snapshot.execute(of_tenant(memories, memories.c.id).where(~has_passage)).first():
            self._report(snapshot.tenant, "a memory has lost its passages; run `sayso reindex`")

    def _row(self, table: Table, row: Row) -> str:
        if not self.name_rows:
            return f"a row of {table.name}"
        key = " ".join(str(row[column.name]) for column in list(table.primary_key)[1:])
        return f"{table.name} row {key}".strip()

    def _report(self, tenant: str, problem: str) -> None:
        self._list(f"{_name(tenant)}: {problem}")

    def _list(self, problem: str) -> None:
        if len(self.problems) < PROBLEMS_LISTED:
            self.problems.append(problem)


def verify(
    chain: Journal, tenant: str | None, *, name_rows: bool, anchor: Anchor | None = None
) -> Verification:
    """Check one tenant, or with None the whole store. Ids appear only if `name_rows`."""
    audit = _Audit(chain, name_rows, anchored_heads(anchor) if anchor else {})
    register = audit.check_register()
    if anchor and anchor["store_id"] != register.store_id:
        audit.problems.append("anchor: it is another store's, or this store has been replaced")
        audit.anchored.clear()
    elif anchor and anchor["public_key"] not in [key.public_key for key in register.keys]:
        audit.problems.append(
            "anchor: this store does not know the key that signed it, as an older copy would not"
        )
    if tenant is None:
        names = audit.check_store()
    else:
        names = [tenant]
        audit.check(tenant)
    if register.unfinished:
        audit.warnings.append(UNFINISHED[register.unfinished])
    if audit.resealed_at:
        audit.warnings.append(
            f"The store was resealed on {to_datetime(audit.resealed_at):%Y-%m-%d}, as it then "
            "stood. A change made outside Sayso before that cannot be seen."
        )
    return Verification(
        ok=not audit.problems,
        problems=audit.problems,
        warnings=audit.warnings,
        tenants=sum(name != STORE_WIDE for name in names),
        entries=audit.entries,
        rows=audit.rows,
    )


def _name(tenant: str) -> str:
    return "store" if tenant == STORE_WIDE else f"tenant {tenant}"
