"""`memory.inbox`, `memory.keys` and `memory.tenants`."""

from functools import partial
from typing import Unpack

from sayso.api.operation import Namespace, operation
from sayso.core.enums import HoldStatus, Outcome, Role
from sayso.core.governance_records import Erasure
from sayso.core.inputs import Cursor, HoldStatusName, Ids, KeyLimits, Limit, Name, RoleName, Summary
from sayso.core.records import HeldChange, Key, NewKey, Page
from sayso.governance import keys, tenants
from sayso.memory import inbox, purging


class Inbox(Namespace):
    @operation("read")
    def list(
        self,
        *,
        status: HoldStatusName = "pending",
        author: Name | None = None,
        limit: Limit = 100,
        cursor: Cursor | None = None,
    ) -> Page[HeldChange]:
        """Return the changes that wait for the owner, or once did. An agent sees its own."""
        with self._session.read() as view:
            return inbox.list_held(view, status, author, limit=limit, cursor=cursor)

    @operation("read")
    def get(self, id: Name) -> HeldChange:
        """Say what became of a held change, by its id or that of the memory in its receipt."""
        with self._session.read() as view:
            return inbox.get(view, id)

    @operation("owner", stores_text=True)
    def approve(self, id: Name, *, remark: Summary | None = None) -> HeldChange:
        """Carry out a held change."""
        with self._session.write(embed_after=True) as change:
            return inbox.decide(change, id, HoldStatus.APPROVED, remark)

    @operation("owner", stores_text=True)
    def reject(self, id: Name, *, remark: Summary | None = None) -> HeldChange:
        """Turn down a held change. Its writer can read the `remark`."""
        with self._session.write() as change:
            return inbox.decide(change, id, HoldStatus.REJECTED, remark)

    @operation("owner", stores_text=True)
    def approve_many(
        self, ids: Ids | None = None, *, author: Name | None = None, remark: Summary | None = None
    ) -> Page[HeldChange]:
        """Carry out these held changes, or all of one author's, or with neither all that wait."""
        with self._session.write(embed_after=True) as change:
            return inbox.decide_many(change, ids, author, HoldStatus.APPROVED, remark)

    @operation("owner", stores_text=True)
    def reject_many(
        self, ids: Ids | None = None, *, author: Name | None = None, remark: Summary | None = None
    ) -> Page[HeldChange]:
        """Turn down these held changes, or all of one author's, or with neither all that wait."""
        with self._session.write() as change:
            return inbox.decide_many(change, ids, author, HoldStatus.REJECTED, remark)


class Keys(Namespace):
    @operation("owner")
    def create(
        self, name: Name, *, role: RoleName = "agent", **limits: Unpack[KeyLimits]
    ) -> NewKey:
        """Make a key that acts under `name` in this tenant. Its token is shown only this once.

        An empty `scopes` list grants nothing. A `service` key may choose any tenant.
        """
        return keys.create(
            self._session.store.journal, self._session.caller, name, Role(role), limits
        )

    @operation("owner")
    def list(self, *, limit: Limit = 1000, cursor: Name | None = None) -> Page[Key]:
        """Return the keys of all tenants, oldest first, the revoked and expired among them."""
        return keys.list_keys(self._session.store.journal, limit, cursor)

    @operation("owner")
    def revoke(self, id: Name) -> Key:
        """End a key at once, by its id, or by its name if only one working key has that."""
        return keys.revoke(self._session.store.journal, self._session.caller, id)


class Tenants(Namespace):
    @operation("read")
    def list(
        self, *, waiting: bool = False, limit: Limit = 1000, cursor: Name | None = None
    ) -> Page[str]:
        """Return the tenants' names. A key for one tenant sees only that one.

        With `waiting`, the owner gets those that have held changes.
        """
        if waiting:
            self._session.caller.require("owner")
        journal, caller = self._session.store.journal, self._session.caller
        return tenants.list_tenants(journal, caller, limit, cursor, waiting=waiting)

    @operation("erase")
    def erase(self, name: Name) -> Erasure:
        """Destroy a tenant for good: its memories, its journal and its own keys."""
        session = self._session
        erase_traces = partial(purging.erase_traces, session, memory_ids=None)
        existed = tenants.erase(session.store.journal, session.caller, name, erase_traces)
        return Erasure(
            outcome=Outcome.PURGED if existed else Outcome.UNCHANGED,
            reason="The tenant is erased." if existed else "There is no such tenant.",
            warnings=purging.wipe(session, name),
        )
