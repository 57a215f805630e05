"""Putting memories into the state that their standing versions give."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from typing import Any, NamedTuple

from sayso.core.enums import Kind, Status
from sayso.core.names import to_json
from sayso.memory.change import Change
from sayso.memory.namesakes import Life, expired_notes, joined, wording
from sayso.memory.replay import Act, in_order, is_standing, replay, tick_of
from sayso.memory.rows import active_identity
from sayso.store.tables import Row, memories, versions

# In place of a revocation's id, on a peer's version that waits for the owner.
WAITING = "waiting"


class Rebuilt(NamedTuple):
    before: Row
    after: Row


class _Settled(NamedTuple):
    family: list[Row]
    history: list[Row]
    state: Row | None
    identity: str | None


def rebuild(
    change: Change, ids: Iterable[str], *, part_kin: bool = False, with_expired: bool = False
) -> list[Rebuilt]:
    """If what comes back is the same note or fact as another, the older takes in the newer.

    `with_expired` also looks among the notes that have expired, which takes a scan.
    """
    planned = _plan(change, ids, part_kin, with_expired)
    rows = {row["id"]: row for row, _ in planned}
    # Identities are unique, and one may pass from a later row to an earlier.
    for row, changes in planned:
        if row["identity"] not in (None, changes["identity"]):
            change.open_entry(f"{row['kind']}.released", row["id"])
            rows[row["id"]] = change.ledger.replace(memories, row, {"identity": None})
    done = []
    for row, changes in planned:
        action = Status.REVOKED if changes["status"] == Status.REVOKED else "rebuilt"
        done.append(Rebuilt(row, change.rebuild(rows[row["id"]], changes, action)))
    for before, after in done:
        if (before["text"], before["status"]) != (after["text"], after["status"]):
            change.conflicts.notice(change.conflicts.latest(after))
    return done


def versions_of(change: Change, rows: Sequence[Row]) -> list[Row]:
    return in_order(change.ledger.find_all(versions.c.memory_id, [row["id"] for row in rows]))


def declared_families(change: Change, rows: list[Row]) -> list[list[Row]]:
    """Group memories, and all their kin, by which of them some writer has changed as one.

    Stores meet the same notes in different orders, so only this grouping is the same in all.
    """
    found: dict[str, Row] = {}
    joins: list[list[str]] = []
    while rows:
        found |= {row["id"]: row for row in rows}
        declared = [
            [version["memory_id"], *json.loads(version["joins"])]
            for version in versions_of(change, rows)
            if version["joins"] and is_standing(version)
        ]
        joins += declared
        named = {each for row in rows for each in json.loads(row["kin"] or "[]")}.union(*declared)
        more = change.ledger.find_all(memories.c.id, named - found.keys())
        rows = [row for row in more if row["status"] != Status.PURGED]
    families = {name: frozenset([name]) for name in found}
    for names in joins:
        family = frozenset(each for name in names for each in families.get(name, ()))
        families |= dict.fromkeys(family, family)
    return [[found[name] for name in ids] for ids in sorted(map(sorted, set(families.values())))]


def with_kin(change: Change, row: Row) -> list[Row]:
    kin = change.ledger.find_all(memories.c.id, json.loads(row["kin"] or "[]"))
    return _oldest_first([row, *(each for each in kin if each["status"] != Status.PURGED)])


def _plan(
    change: Change, ids: Iterable[str], part_kin: bool, with_expired: bool
) -> list[tuple[Row, dict[str, Any]]]:
    seen: set[str] = set()
    pending: list[list[Row]] = []
    settled: dict[str, _Settled] = {}

    def take_in(rows: list[Row]) -> None:
        rows = [row for row in rows if row["id"] not in seen and row["status"] != Status.PURGED]
        for family in declared_families(change, [row for row in rows if row["ticks"]]):
            seen.update(each["id"] for each in family)
            pending.append(family)
        for row in rows:
            if row["id"] not in seen:
                family = with_kin(change, row)
                seen.update(each["id"] for each in family)
                pending.extend([[each] for each in family] if part_kin else [family])

    def settle() -> None:
        while pending:
            family = pending.pop()
            history = versions_of(change, family)
            state = replay(family[0]["kind"], history).state
            identity = _identity(change, family[0], state)
            if identity in settled:
                pending.append(_oldest_first(family + settled.pop(identity).family))
                continue
            if identity and (holder := change.holder(identity)):
                take_in([holder])
            settled[identity or family[0]["id"]] = _Settled(family, history, state, identity)

    take_in(change.ledger.find_all(memories.c.id, ids))
    settle()
    if with_expired:
        pending += _with_namesakes(change, list(settled.values()), seen)
        regrouped = {row["id"] for family in pending for row in family}
        seen |= regrouped
        settled = {
            name: each for name, each in settled.items() if each.family[0]["id"] not in regrouped
        }
        settle()
    planned = [each for outcome in settled.values() for each in _changes(*outcome)]
    return sorted(planned, key=lambda each: each[0]["created_seq"])


def _with_namesakes(change: Change, settled: list[_Settled], seen: set[str]) -> list[list[Row]]:
    """Return the families that grow once notes that have expired are counted too."""
    lives: dict[str, list[Life]] = defaultdict(list)
    texts: dict[str, str] = {}
    for family, history, state, _ in settled:
        if state and (name := wording(family[0], state)):
            lives[name].append(Life(family, history))
            texts[name] = state["text"].strip()
    if not texts:
        return []
    holders = change.ledger.find_all(memories.c.identity, texts)
    others = {row["id"]: row for row in (*holders, *expired_notes(change, set(texts.values())))}
    for row in others.values():
        if row["id"] not in seen and (name := wording(row, row)) in lives:
            family = with_kin(change, row)
            lives[name].append(Life(family, versions_of(change, family)))
    sizes = {each.family[0]["id"]: len(each.family) for each in settled}
    return [
        _oldest_first(life.family)
        for name, some in lives.items()
        if len(some) > 1
        for life in joined(some, texts[name])
        if any(sizes.get(row["id"], inf) < len(life.family) for row in life.family)
    ]


def _identity(change: Change, row: Row, state: Row | None) -> str | None:
    if state is None or state["status"] != Status.ACTIVE or row["kind"] == Kind.TURN:
        return None
    is_expired_note = row["kind"] == Kind.NOTE and state["expires_at"] <= change.now
    return None if is_expired_note else active_identity({**row, **state})


def _changes(
    family: list[Row], history: list[Row], state: Row | None, identity: str | None
) -> Iterable[tuple[Row, dict[str, Any]]]:
    is_shared = any(row["ticks"] for row in family)
    standing = [each for each in history if each["act"] != Act.REBUILD and is_standing(each)]
    first = _leader(family, standing) if is_shared else family[0]
    is_waiting = any(each["revoked_by"] == to_json([WAITING]) for each in history)
    changes = dict(state or {"status": (Status.HELD if is_waiting else Status.REVOKED).value})
    if state and first["kind"] == Kind.FACT:
        # A number that was once current must not come to mean another value.
        used = max(json.loads(row["state"])["versions"] for row in family)
        folded = json.loads(state["state"])
        changes["state"] = to_json(folded | {"versions": max(used, folded["versions"])})
    elif state:
        differs = any(first[name] != value for name, value in state.items() if name != "version")
        changes["version"] = first["version"] + differs
    ticks = to_json({each["origin"]: tick_of(each) for each in standing}) if is_shared else None
    if state and is_shared:
        changes |= _renumbered(family, standing, changes)
    for row in family:
        own = changes if row is first else {"status": Status.SUPERSEDED.value}
        kin = to_json([other["id"] for other in family if other is not row])
        held = row["identity"] if row["kind"] == Kind.TURN else identity if row is first else None
        yield row, {**own, "kin": kin, "identity": held, "ticks": ticks}


def _leader(family: list[Row], standing: list[Row]) -> Row:
    """Choose whose id goes on, as every store does: the most trusted at birth, then the oldest."""
    born = {version["memory_id"]: version["trust"] for version in reversed(standing)}
    return min(family, key=lambda row: (-born.get(row["id"], -1), row["id"]))


def _renumbered(family: list[Row], standing: list[Row], changes: Row) -> dict[str, Any]:
    """Two stores give one number to different words, and `if_version` must tell them apart."""
    shown = [row for row in family if row["status"] == Status.ACTIVE] or family
    if family[0]["kind"] != Kind.FACT:
        newest = max([*standing, *shown], key=lambda each: each["version"])
        number = max(changes["version"], newest["version"] + (newest["text"] != changes["text"]))
        return {"version": number}
    number = max(
        changes["version"], *(r["version"] + (r["text"] != changes["text"]) for r in shown)
    )
    folded = json.loads(changes["state"])
    folded["current"]["version"], folded["versions"] = number, max(number, folded["versions"])
    return {"version": number, "state": to_json(folded)}


def _oldest_first(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row["created_seq"])
