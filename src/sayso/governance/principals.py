"""A tenant's authors. Rows name them by id, so that a name can change and history follow."""

from collections.abc import Iterable

from sayso.core.enums import Role
from sayso.core.names import new_id
from sayso.governance.caller import OWNER_NAME, SYSTEM_NAME, Caller
from sayso.journal.ledger import Ledger, Snapshot, of_tenant
from sayso.store.tables import Row, principals

# Stands in the journal's `actor` column for Sayso itself.
SYSTEM_ID = "system"

# Shown in place of a name whose row is missing or was edited.
_UNKNOWN = "(unknown)"

# In a removed agent's `role`, before its id: no caller has that role, so none can become it.
_REMOVED = "removed "

# Likewise for an author in another store, whose name ends in `@` and the peer that brought it.
PEER_ROLE = "peer "


def is_removed(row: Row) -> bool:
    return bool(row["role"].startswith(_REMOVED))


def removed_name(name: str) -> str:
    return f"{name} (removed)"


class Principals:
    """The names that one transaction needs. A caller gets a row at its first write."""

    def __init__(self, snapshot: Snapshot, caller: Caller) -> None:
        self._snapshot = snapshot
        self._caller = caller
        self._names = {SYSTEM_ID: SYSTEM_NAME}
        rows = snapshot.find_all(principals.c.name, [caller.name])
        own = next((row for row in rows if row["role"] == caller.role), None)
        self.is_enrolled = own is not None
        self.own_id: str = own["id"] if own else new_id()
        self.joined_at: int = (own["joined_at"] or 0) if own else snapshot.now
        self._names[self.own_id] = caller.name

    def enrol(self, ledger: Ledger) -> None:
        if not self.is_enrolled:
            _add(ledger, self.own_id, self._caller)
            self.is_enrolled = True

    def id_for(self, ledger: Ledger, name: str) -> str:
        """Return the id of whoever is being addressed, who may have yet to write anything.

        An entry must be open.
        """
        rows = [row for row in ledger.find_all(principals.c.name, [name]) if not is_removed(row)]
        if rows:
            return str(min(rows, key=lambda row: row["role"] != Role.AGENT)["id"])
        role = Role.OWNER if name == OWNER_NAME else Role.AGENT
        return _add(ledger, new_id(), Caller(tenant=ledger.tenant, name=name, role=role))

    def retire(self, ledger: Ledger, row: Row) -> None:
        """Free an agent's name. What it wrote stays its own, and goes to nobody else."""
        retired = {"name": removed_name(row["name"]), "role": f"{_REMOVED}{row['id']}"}
        ledger.replace(principals, row, retired)

    def ids_named(self, name: str) -> list[str]:
        """A removed agent answers to its old name until another takes it.

        `*@laptop` stands for every author whom that peer brought.
        """
        if name == SYSTEM_NAME:
            return [SYSTEM_ID]
        if name.startswith("*@"):
            of_peers = of_tenant(principals).where(principals.c.role.startswith(PEER_ROLE))
            found = self._snapshot.rows(principals, of_peers)
            return [
                r["id"] for r in found if r["name"].rpartition("@")[2].split("/")[0] == name[2:]
            ]
        rows = self._snapshot.find_all(principals.c.name, [name, removed_name(name)])
        present = [row for row in rows if row["name"] == name]
        return [row["id"] for row in present or filter(is_removed, rows)]

    def load(self, ids: Iterable[str]) -> None:
        if missing := set(ids) - self._names.keys():
            self._names.update(dict.fromkeys(missing, _UNKNOWN))
            rows = self._snapshot.find_all(principals.c.id, missing)
            self._names.update({row["id"]: row["name"] for row in rows})

    def name(self, principal_id: str) -> str:
        if principal_id not in self._names:
            self.load([principal_id])
        return self._names[principal_id]


def _add(ledger: Ledger, principal_id: str, who: Caller) -> str:
    row = {"id": principal_id, "name": who.name, "role": who.role.value, "joined_at": ledger.now}
    ledger.insert(principals, row)
    return principal_id
