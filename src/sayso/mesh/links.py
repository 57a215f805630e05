"""The links to other stores: who they are, what they may see, and how far they are trusted."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from sayso.core.conditions import SHARED
from sayso.core.enums import Role
from sayso.core.errors import Forbidden, InvalidInput, NotFound
from sayso.core.names import new_id, to_json
from sayso.core.peer_records import Direction, NewPeer, Peer
from sayso.core.records import Page
from sayso.core.times import optional_datetime
from sayso.core.trust import to_fraction, to_thousandths
from sayso.feeds import progress
from sayso.governance import keys
from sayso.governance.caller import Caller, peer_named_in
from sayso.governance.principals import PEER_ROLE
from sayso.journal.ledger import of_tenant
from sayso.memory.change import Change
from sayso.memory.session import Session
from sayso.memory.view import View
from sayso.store.peer_tables import peers
from sayso.store.tables import Row, principals


@dataclass(frozen=True)
class Reach:
    """The projects that a link carries. `SHARED` stands for tenant-wide memory."""

    projects: frozenset[str]

    @classmethod
    def of(cls, peer: Row) -> "Reach":
        return cls(frozenset(json.loads(peer["projects"])))

    def covers(self, projects: Collection[str]) -> bool:
        return self.projects.issuperset(projects or [SHARED])

    def touches(self, memory: Row) -> bool:
        projects = json.loads(memory["projects"]) or [SHARED]
        return not (memory.get("private_to") or self.projects.isdisjoint(projects))

    def owns(self, memory: Row) -> bool:
        return not memory["private_to"] and self.covers(json.loads(memory["projects"]))


def draft(
    session: Session,
    name: str,
    projects: list[str] | None,
    tenant_wide: bool,
    trust: str | float,
    direction: Direction,
) -> dict[str, Any]:
    """Make a link's row, unsaved."""
    if "@" in name or "/" in name:
        raise InvalidInput("name: a peer's name cannot hold @ or /")
    bound = [session.caller.project] if session.caller.project else []
    carried = {*(bound if projects is None else projects), *([SHARED] if tenant_wide else [])}
    if not carried:
        raise InvalidInput("projects: name those that the link carries, or give tenant_wide")
    with session.read() as view:
        _require_free(view, name)
    return {
        **dict.fromkeys(("origin", "public_key")),
        "id": new_id(),
        "name": name,
        "projects": to_json(sorted(carried)),
        "trust": to_thousandths(trust),
        "direction": direction,
    }


def invite(session: Session, link: Row) -> NewPeer:
    """The token is a key with no scope and no project, which opens nothing but this link."""
    journal, owner = session.store.journal, session.caller
    key = keys.create(
        journal, owner, f"@{link['name']}", Role.AGENT, {"scopes": [], "projects": []}
    )
    try:
        return NewPeer(**vars(save(session, {**link, "token_id": key.id})), token=key.token)
    except InvalidInput:
        keys.revoke(journal, owner, key.id)
        raise


def save(session: Session, link: Row) -> Peer:
    with session.write() as change:
        _require_free(change, link["name"])
        change.open_entry("peer.linked", link["id"])
        row = change.ledger.insert(peers, {**link, "created_at": change.now})
        _name_authors(change, row)
        return record(change, row)


def unlink(session: Session, name: str) -> Peer:
    with session.write() as change:
        row = named(change, name)
        ended = record(change, row)
        change.open_entry("peer.unlinked", row["id"])
        change.ledger.delete(peers, row)
        progress.drop(change.ledger, row["id"])
    if row["token_id"]:
        keys.revoke(session.store.journal, session.caller, row["token_id"])
    return ended


def pin(session: Session, link: Row, origin: str, public_key: str) -> Row:
    """Note who the peer is, and the newest key that it has used."""
    if (link["origin"], link["public_key"]) == (origin, public_key):
        return link
    with session.write() as change:
        row = current(change, link)
        if row["origin"] not in (None, origin):
            raise Forbidden("This link belongs to another store.")
        change.open_entry("peer.identified", row["id"])
        row = change.ledger.replace(peers, row, {"origin": origin, "public_key": public_key})
        _name_authors(change, row)
        return row


def acting(session: Session, link: Row) -> Session:
    """Return the session in which a link reads and writes: an agent, to whom the rules apply."""
    caller = Caller(tenant=session.caller.tenant, name=f"@{link['name']}", role=Role.AGENT)
    return replace(session, caller=caller)


def every(view: View) -> list[Row]:
    return view.snapshot.rows(peers, of_tenant(peers).order_by(peers.c.id))


def list_peers(view: View) -> Page[Peer]:
    return view.page(record(view, row) for row in every(view))


def named(view: View, name: str) -> Row:
    if row := view.snapshot.find(peers.c.name, name) or view.snapshot.find(peers.c.id, name):
        return row
    raise NotFound(f"No peer is called {name!r}.")


def current(view: View, link: Row) -> Row:
    if row := view.snapshot.find(peers.c.id, link["id"]):
        return row
    raise Forbidden("This link has been removed.")


def of_caller(view: View) -> Row:
    if view.caller.key_id and (row := view.snapshot.find(peers.c.token_id, view.caller.key_id)):
        return row
    raise Forbidden("This is not a peer's token. The owner makes one with `sayso peers invite`.")


def record(view: View, row: Row) -> Peer:
    state, projects = progress.read(view.snapshot, row["id"]), json.loads(row["projects"])
    return Peer(
        id=row["id"],
        name=row["name"],
        url=row["url"],
        projects=[name for name in projects if name != SHARED],
        tenant_wide=SHARED in projects,
        trust=to_fraction(row["trust"]),
        direction=row["direction"],
        origin=row["origin"],
        received=state["received"],
        synced_at=optional_datetime(state["tried_at"]),
        error=state["error"],
    )


def _require_free(view: View, name: str) -> None:
    if view.snapshot.find(peers.c.name, name):
        raise InvalidInput(f"name: a peer is called {name!r} already; unlink it, or choose another")
    agents = of_tenant(principals).where(principals.c.role == Role.AGENT.value)
    for agent in view.snapshot.rows(principals, agents):
        if peer_named_in(agent["name"]) == name:
            raise InvalidInput(
                f"name: the agent {agent['name']!r} would pass for one of this peer's; rename "
                "that agent, or choose another name"
            )


def _name_authors(change: Change, link: Row) -> None:
    """Authors who were first heard of through a relay take the name of their own link."""
    query = of_tenant(principals).where(
        principals.c.role.startswith(f"{PEER_ROLE}{link['origin']}/")
    )
    for row in change.ledger.rows(principals, query):
        name = f"{row['name'].rpartition('@')[0]}@{link['name']}"
        if name != row["name"]:
            change.ledger.replace(principals, row, {"name": name})
