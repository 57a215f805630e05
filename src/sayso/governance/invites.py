"""Invites. Each is a credential that can be exchanged, once and soon, for a key."""

import hmac
import json
import secrets
from typing import Any

from sayso.core.enums import Role
from sayso.core.errors import InvalidInput, NotFound, Unauthenticated
from sayso.core.inputs import KeyLimits
from sayso.core.names import new_id, to_json
from sayso.core.records import NewKey, Page
from sayso.core.team_records import Invite, NewInvite
from sayso.core.times import optional_datetime, to_datetime
from sayso.governance import keys
from sayso.governance.caller import OWNER_NAME, Caller
from sayso.journal.chain import STORE_WIDE, Journal
from sayso.journal.ledger import Snapshot, of_tenant
from sayso.store.tables import Row
from sayso.store.team_tables import invites

_REFUSED = "This invite is unknown, used, expired or revoked. Ask the store's owner for another."


def create(
    journal: Journal, owner: Caller, name: str, role: Role, limits: KeyLimits, seconds: float
) -> NewInvite:
    if role is Role.OWNER:
        raise InvalidInput("role: an invite is for an agent or a viewer")
    secret, projects, scopes = secrets.token_urlsafe(32), limits["projects"], limits["scopes"]
    fields = {
        "id": new_id().replace("-", ""),
        "name": name,
        "role": role.value,
        "home": owner.tenant,
        "projects": None if projects is None else to_json(list(dict.fromkeys(projects))),
        "scopes": None if scopes is None else to_json(scopes),
        "secret_sha256": keys.hashed(secret),
    }
    # Refuses a reserved name or a malformed scope now, and not on the other machine.
    keys.caller_of({**fields, "service": 0})
    with journal.write(STORE_WIDE) as ledger:
        keys.open_entry(ledger, owner, "invite.created", str(fields["id"]))
        times = {"created_at": ledger.now, "expires_at": ledger.now + round(seconds * 10**6)}
        row = ledger.insert(invites, {**fields, **times})
    return NewInvite(**_described(row), code=f"sayso_{row['id']}_{secret}")


def list_invites(journal: Journal, tenant: str, limit: int, cursor: str | None) -> Page[Invite]:
    query = of_tenant(invites).where(invites.c.home == tenant, invites.c.id > (cursor or ""))
    with journal.read(STORE_WIDE) as snapshot:
        rows = snapshot.rows(invites, query.order_by(invites.c.id).limit(limit + 1))
    return Page(
        (Invite(**_described(row)) for row in rows[:limit]),
        next_cursor=rows[limit - 1]["id"] if len(rows) > limit else None,
        warnings=snapshot.warnings,
    )


def revoke(journal: Journal, owner: Caller, invite_id: str) -> Invite:
    with journal.write(STORE_WIDE) as ledger:
        row = ledger.find(invites.c.id, invite_id)
        if row is None:
            raise NotFound(f"No invite has the id {invite_id!r}.")
        if row["redeemed_at"] is not None:
            raise InvalidInput("id: that invite has been used; revoke the key that it gave")
        if row["revoked_at"] is None:
            keys.open_entry(ledger, owner, "invite.revoked", row["id"])
            row = ledger.replace(invites, row, {"revoked_at": ledger.now})
    return Invite(**_described(row))


def redeem(journal: Journal, code: str) -> NewKey:
    # First as a reader, so that a stranger cannot make the store's writers queue.
    with journal.read(STORE_WIDE) as snapshot:
        _open_invite(snapshot, code)
    with journal.write(STORE_WIDE) as ledger:
        row = _open_invite(ledger, code)
        owner = Caller(tenant=row["home"], name=OWNER_NAME, role=Role.OWNER)
        keys.open_entry(ledger, owner, "invite.redeemed", row["id"])
        ledger.replace(invites, row, {"redeemed_at": ledger.now})
        invite = Invite(**_described(row))
        limits: KeyLimits = {"projects": invite.projects, "scopes": invite.scopes}
        return keys.mint(ledger, owner, invite.name, invite.role, limits)


def _open_invite(snapshot: Snapshot, code: str) -> Row:
    # Shaped like a key's token, so that whatever masks the one masks the other.
    parts = keys.TOKEN.fullmatch(code)
    row = parts and snapshot.find(invites.c.id, parts[1])
    is_genuine = parts and row and hmac.compare_digest(row["secret_sha256"], keys.hashed(parts[2]))
    if not (row and is_genuine and keys.works(row, snapshot.now)):
        raise Unauthenticated(_REFUSED)
    return row


def _described(row: Row) -> dict[str, Any]:
    return {
        "id": row["id"],
        "name": row["name"],
        "role": Role(row["role"]),
        "tenant": row["home"],
        "projects": json.loads(row["projects"] or "null"),
        "scopes": json.loads(row["scopes"] or "null"),
        "created_at": to_datetime(row["created_at"]),
        "expires_at": to_datetime(row["expires_at"]),
        "redeemed_at": optional_datetime(row["redeemed_at"]),
        "revoked_at": optional_datetime(row["revoked_at"]),
    }
