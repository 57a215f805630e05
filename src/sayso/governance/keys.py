"""Keys for the server. They belong to the whole store, and only a hash of each secret is kept."""

import hashlib
import hmac
import json
import re
import secrets
from collections.abc import Callable
from typing import Any

from sqlalchemy import Table

from sayso.core.enums import Role
from sayso.core.errors import InvalidInput, NotFound, Unauthenticated
from sayso.core.inputs import KeyLimits
from sayso.core.names import new_id, to_json
from sayso.core.records import Key, NewKey, Page
from sayso.core.times import FOREVER, optional_datetime, optional_micros, to_datetime
from sayso.governance.caller import OWNER_NAME, Caller
from sayso.governance.principals import Principals
from sayso.governance.scopes import UNRESTRICTED, Scopes
from sayso.journal.chain import STORE_WIDE, Journal
from sayso.journal.ledger import Ledger, Snapshot, of_tenant
from sayso.store.tables import Row, keys
from sayso.store.team_tables import invites

TOKEN = re.compile(r"sayso_([0-9a-f]{32})_([\w-]{43})", re.ASCII)
_REFUSED = "This key is unknown, expired or revoked. Ask the store's owner for another."


def create(journal: Journal, owner: Caller, name: str, role: Role, limits: KeyLimits) -> NewKey:
    with journal.write(STORE_WIDE) as ledger:
        return mint(ledger, owner, name, role, limits)


def create_first(journal: Journal, owner: Caller) -> NewKey | None:
    """Make the owner's key, unless the store ever had one. Of many callers, one gets it."""
    with journal.write(STORE_WIDE) as ledger:
        if ledger.find_all(keys.c.role, [Role.OWNER.value]):
            return None
        return mint(ledger, owner, OWNER_NAME, Role.OWNER, {})


def mint(ledger: Ledger, owner: Caller, name: str, role: Role, limits: KeyLimits) -> NewKey:
    projects, scopes = limits.get("projects"), limits.get("scopes")
    if role is Role.OWNER and (projects is not None or scopes is not None or limits.get("service")):
        raise InvalidInput("role: an owner's key cannot be limited; make an agent's or a viewer's")
    secret = secrets.token_urlsafe(32)
    expires_at = optional_micros(limits.get("expires_at"))
    fields = {
        "id": new_id().replace("-", ""),
        "name": name,
        "role": role.value,
        "home": owner.tenant,
        "service": int(limits.get("service", False)),
        "projects": None if projects is None else to_json(list(dict.fromkeys(projects))),
        "scopes": None if scopes is None else to_json(scopes),
        "rate_limit": limits.get("rate_limit"),
        "secret_sha256": hashed(secret),
        "expires_at": FOREVER if expires_at is None else expires_at,
    }
    # Refuses a reserved name or a malformed scope now, and not at the key's first use.
    caller_of(fields)
    open_entry(ledger, owner, "key.created", str(fields["id"]))
    row = ledger.insert(keys, {**fields, "created_at": ledger.now})
    return NewKey(**_described(row), token=f"sayso_{row['id']}_{secret}")


def list_keys(journal: Journal, limit: int, cursor: str | None) -> Page[Key]:
    query = of_tenant(keys).where(keys.c.id > (cursor or "")).order_by(keys.c.id).limit(limit + 1)
    with journal.read(STORE_WIDE) as snapshot:
        rows = snapshot.rows(keys, query)
    return Page(
        (Key(**_described(row)) for row in rows[:limit]),
        next_cursor=rows[limit - 1]["id"] if len(rows) > limit else None,
        warnings=snapshot.warnings,
    )


def revoke(journal: Journal, owner: Caller, id_or_name: str) -> Key:
    with journal.write(STORE_WIDE) as ledger:
        found = ledger.find_all(keys.c.id, [id_or_name]) or [
            row for row in ledger.find_all(keys.c.name, [id_or_name]) if works(row, ledger.now)
        ]
        if not found:
            raise NotFound(f"No key has the id, and no working key the name, {id_or_name!r}.")
        if len(found) > 1:
            ids = ", ".join(row["id"] for row in found)
            raise InvalidInput(f"id: several keys have that name; choose one of {ids}")
        row = found[0]
        if row["revoked_at"] is None:
            open_entry(ledger, owner, "key.revoked", row["id"])
            row = ledger.replace(keys, row, {"revoked_at": ledger.now})
    return Key(**_described(row))


def authenticate(journal: Journal, token: str) -> tuple[Caller, Key]:
    """Ask the database every time, so that revoking a key takes effect at once everywhere."""
    if not (parts := TOKEN.fullmatch(token)):
        raise Unauthenticated(_REFUSED)
    row = _working_key(journal, parts[1])
    if not hmac.compare_digest(row["secret_sha256"], hashed(parts[2])):
        raise Unauthenticated(_REFUSED)
    return caller_of(row), Key(**_described(row))


def holder_of(journal: Journal, key_id: str) -> tuple[Caller, Key]:
    """For a credential that stands for a key, and has been checked by other means."""
    row = _working_key(journal, key_id)
    return caller_of(row), Key(**_described(row))


def still_stands(journal: Journal, caller: Caller) -> bool:
    """For a long request: raise if its key has ended, and tell whether it is as it was."""
    if caller.key_id is None:
        return True
    now, _ = holder_of(journal, caller.key_id)
    return now.is_owner or (now.name, now.projects) == (caller.name, caller.projects)


def working_in(journal: Journal, tenant: str) -> list[Row]:
    """Return the agents' and viewers' keys that can act in a tenant."""
    query = of_tenant(keys).where((keys.c.home == tenant) | (keys.c.service == 1))
    with journal.read(STORE_WIDE) as snapshot:
        rows = snapshot.rows(keys, query.where(keys.c.role != Role.OWNER.value))
    return [row for row in rows if works(row, snapshot.now)]


def held_by(journal: Journal, tenant: str, name: str) -> list[Row]:
    """Return the working keys and open invites by which an agent can act in a tenant."""
    with journal.read(STORE_WIDE) as snapshot:
        return [row for table in (keys, invites) for row in _held(snapshot, table, tenant, name)]


def amend(
    journal: Journal, owner: Caller, name: str, action: str, changes: Callable[[Row, int], Row]
) -> int:
    """Change what `held_by` returns, given each row and the time. Return how many keys changed."""
    changed = 0
    with journal.write(STORE_WIDE) as ledger:
        for table, kind in ((keys, "key"), (invites, "invite")):
            for row in _held(ledger, table, owner.tenant, name):
                if wanted := changes(row, ledger.now):
                    open_entry(ledger, owner, f"{kind}.{action}", row["id"])
                    ledger.replace(table, row, wanted)
                    changed += table is keys
    return changed


def _held(snapshot: Snapshot, table: Table, tenant: str, name: str) -> list[Row]:
    return [
        row
        for row in snapshot.find_all(table.c.name, [name])
        if row["role"] != Role.OWNER
        and works(row, snapshot.now)
        and (row["home"] == tenant or row.get("service"))
    ]


def _working_key(journal: Journal, key_id: str) -> Row:
    with journal.read(STORE_WIDE) as snapshot:
        row = snapshot.find(keys.c.id, key_id)
    if row is None or not works(row, snapshot.now):
        raise Unauthenticated(_REFUSED)
    return row


def works(row: Row, now: int) -> bool:
    """Tell whether a key, or an invite, can be used."""
    return row["revoked_at"] is None and row.get("redeemed_at") is None and row["expires_at"] > now


def caller_of(row: Row) -> Caller:
    return Caller(
        tenant=row["home"],
        name=row["name"],
        role=Role(row["role"]),
        projects=None if row["projects"] is None else tuple(json.loads(row["projects"])),
        scopes=UNRESTRICTED if row["scopes"] is None else Scopes.parse(json.loads(row["scopes"])),
        key_id=row["id"],
        any_tenant=bool(row["service"]) or row["role"] == Role.OWNER,
    )


def _described(row: Row) -> dict[str, Any]:
    return {
        "id": row["id"],
        "name": row["name"],
        "role": Role(row["role"]),
        "tenant": row["home"],
        "service": bool(row["service"]),
        "projects": json.loads(row["projects"] or "null"),
        "scopes": json.loads(row["scopes"] or "null"),
        "rate_limit": row["rate_limit"],
        "created_at": to_datetime(row["created_at"]),
        "expires_at": optional_datetime(row["expires_at"]),
        "revoked_at": optional_datetime(row["revoked_at"]),
    }


def open_entry(ledger: Ledger, owner: Caller, action: str, subject: str) -> None:
    """Open an entry of the store-wide chain in the owner's name."""
    principals = Principals(ledger, owner)
    ledger.open_entry(principals.own_id, action, subject)
    principals.enrol(ledger)


def hashed(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
