"""The tenants of a store. Each appears at its first write."""

from collections.abc import Callable

from sqlalchemy import exists, select

from sayso.core.enums import HoldStatus, Role
from sayso.core.records import Page
from sayso.governance.caller import Caller
from sayso.governance.principals import Principals
from sayso.journal.chain import STORE_WIDE, Journal
from sayso.journal.ledger import Ledger
from sayso.store.tables import holds, keys, tenants
from sayso.store.team_tables import invites


def list_tenants(
    journal: Journal, caller: Caller, limit: int, cursor: str | None, *, waiting: bool
) -> Page[str]:
    if not caller.scopes.allow_reading:
        return Page()
    name = tenants.c.tenant
    query = select(name).where(name > (cursor or STORE_WIDE)).order_by(name).limit(limit + 1)
    if not caller.any_tenant:
        query = query.where(name == caller.tenant)
    if waiting:
        is_pending = holds.c.status == HoldStatus.PENDING.value
        query = query.where(
            exists().where(holds.c.tenant == name, is_pending, holds.c.revoked_by.is_(None))
        )
    with journal.database.read() as connection:
        names: list[str] = list(connection.scalars(query))
    return Page(names[:limit], next_cursor=names[limit - 1] if len(names) > limit else None)


def erase(journal: Journal, caller: Caller, tenant: str, also: Callable[[Ledger], None]) -> bool:
    """The tenant's own keys and invites go first, so that none can bring it back by writing."""
    with journal.write(STORE_WIDE) as ledger:
        principals = Principals(ledger, caller)
        own = [
            (table, row)
            for table in (keys, invites)
            for row in ledger.find_all(table.c.home, [tenant])
            if not row.get("service") and row["role"] != Role.OWNER
        ]
        if own or not principals.is_enrolled:
            ledger.open_entry(principals.own_id, "keys.purged", "")
            principals.enrol(ledger)
        for table, row in own:
            ledger.delete(table, row)
    return journal.erase(tenant, also, actor=principals.own_id)
