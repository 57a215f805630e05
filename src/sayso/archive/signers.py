"""Whose archives the owner believes, and which were restored. The store-wide chain says both."""

from sayso.core.archive_records import Signer
from sayso.core.errors import NotFound
from sayso.core.times import to_datetime
from sayso.governance.caller import Caller
from sayso.governance.keys import open_entry
from sayso.journal.chain import STORE_WIDE, Journal
from sayso.journal.erasures import erased_chains
from sayso.journal.ledger import Ledger, Snapshot, of_tenant
from sayso.store import tables
from sayso.store.tables import Row

ACCEPTED = "signer.accepted"
DROPPED = "signer.dropped"

# Its subject is the id of the tenant's chain in the archive, a space, and that of its chain here.
RESTORED = "tenant.restored"


def accepted(store_wide: Snapshot) -> dict[str, Signer]:
    signers: dict[str, Signer] = {}
    for entry in _entries(store_wide, ACCEPTED, DROPPED):
        key = entry["subject"]
        if entry["action"] == ACCEPTED:
            signers[key] = Signer(public_key=key, accepted_at=to_datetime(entry["at"]))
        else:
            signers.pop(key, None)
    return signers


def accept(store_wide: Ledger, owner: Caller, public_key: str) -> Signer:
    if signer := accepted(store_wide).get(public_key):
        return signer
    open_entry(store_wide, owner, ACCEPTED, public_key)
    return Signer(public_key=public_key, accepted_at=to_datetime(store_wide.now))


def drop(journal: Journal, owner: Caller, public_key: str) -> Signer:
    with journal.write(STORE_WIDE) as ledger:
        if not (signer := accepted(ledger).get(public_key)):
            raise NotFound("public_key: is not among the accepted ones")
        open_entry(ledger, owner, DROPPED, public_key)
    return signer


def erased_sources(store_wide: Snapshot) -> set[str]:
    """Return the chains that were erased here, and those from which such chains were restored."""
    erased = erased_chains(store_wide)
    pairs = (entry["subject"].split() for entry in _entries(store_wide, RESTORED))
    return erased | {source for source, here in pairs if here in erased}


def _entries(store_wide: Snapshot, *actions: str) -> list[Row]:
    journal = tables.journal
    query = of_tenant(journal).where(journal.c.action.in_(actions)).order_by(journal.c.seq)
    return store_wide.chained(store_wide.execute(query).mappings().all())
