"""Writing facts: each claim is recorded, and folded one step into the fact's state."""

import json
from dataclasses import replace
from typing import Any

from sqlalchemy import bindparam

from sayso.core import trust
from sayso.core.conditions import SHARED, Facet, all_of, has, holds, label
from sayso.core.enums import Kind, Outcome, Status
from sayso.core.errors import InvalidInput, NotFound, VersionConflict
from sayso.core.inputs import FactInput
from sayso.core.names import canonical_json, digest, new_id, to_json
from sayso.core.names import fold as fold_name
from sayso.core.records import Receipt
from sayso.core.times import optional_micros
from sayso.journal.ledger import of_tenant
from sayso.memory import precedents, standing
from sayso.memory.aliases import Aliases
from sayso.memory.change import Change, require_version
from sayso.memory.credit import reliability_of
from sayso.memory.fold import Claim, Decision, FactState, fold, score
from sayso.memory.repeating import content_after
from sayso.memory.rows import (
    Place,
    active_identity,
    completed,
    content_of,
    dump_claim,
    dump_state,
    entity_label,
    entity_labels,
    fact_identity,
    key_label,
    load_claim,
    load_state,
    place_of,
)
from sayso.memory.standing import Contender, contender
from sayso.store.prepared import Prepared
from sayso.store.tables import Row, memories, versions

_SOME_FACTS = Prepared(of_tenant(memories).where(memories.c.entity == bindparam("entity")).limit(8))
_MADE_IN = Prepared(
    of_tenant(versions, versions.c.origin)
    .where(versions.c.memory_id == bindparam("memory"), versions.c.id == bindparam("claim"))
    .order_by(versions.c.step.desc())
    .limit(1)
)

_HIDDEN = "A rule of the owner's covers this fact."

_REASONS = {
    1: "Recorded.",
    2: "Recorded as history. The current value stays.",
    3: "That value already stands, and you now support it.",
    4: "The owner has named an authority for this key.",
    5: "The value that stands has higher trust.",
    6: "It replaces a value of lower trust.",
    7: "It replaces the earlier value.",
    8: "The scores of the two values differ clearly, so the higher stands.",
    9: "Another author gave a different value, and neither is clearly better.",
}


def fact_text(entity: str, key: str, value: Any, summary: str | None) -> str:
    """Spell a fact as the one line that is searched and shown."""
    shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"{entity} {key}: {shown}" + (f" ({summary})" if summary else "")


def fingerprint(value: Any) -> str:
    return digest(canonical_json(value))


def set_fact(change: Change, given: FactInput) -> Receipt:
    valid_from = optional_micros(given.get("valid_from"))
    if valid_from is not None and valid_from > change.now:
        raise InvalidInput("valid_from: is in the future; record the value once it holds")
    place, named, key = change.destination(given), given["entity"], given["key"]
    draft = change.draft(Kind.FACT, "", {}, given)
    draft |= claim_content(named, key, given["value"], given.get("summary"))
    draft, hold = change.vetter.vet(draft)
    site = Site(change, place, named, key, draft["trust"])
    before = standing.standing_at(place, site.live)
    seen_version = before.span.version if before else 0
    guard = site.guard(draft)
    if guard != _HIDDEN:
        _require_version(change, given, place, seen_version)
    reliability = reliability_of(change, draft["author"], draft["source"])
    claim = Claim(
        id=new_id(),
        author=draft["author"],
        by_owner=change.caller.is_owner and draft["trust"] == trust.USER,
        source=draft["source"],
        trust=draft["trust"],
        value=given["value"],
        fingerprint=fingerprint(given["value"]),
        confidence=given["confidence"],
        score=score(given["confidence"], reliability),
        recorded_at=change.now,
        valid_from=valid_from,
        expires_at=draft["expires_at"],
        knowing=given.get("if_version") is not None,
        authority=site.authority(draft),
        after_version=max(seen_version, load_state(site.own.row).versions if site.own else 0),
        named=None if fold_name(named) == fold_name(site.entity) else named,
    )
    if valid_from is not None and not given.get("at"):
        draft["at"] = valid_from
    if reason := guard or hold:
        # The owner sees both values before approving, so a guarded claim then takes effect.
        claim = replace(claim, after_version=0, named=None)
        claim = replace(claim, authority=claim.author) if guard else claim
        alone = {**draft, "state": dump_state(fold([claim]))}
        row = change.hold_new(alone, reason, _version(draft, claim, 1))
        return change.receipt(Outcome.HELD, row, reason)
    draft |= site.content(claim.value, given.get("summary"))
    old = site.own.row if site.own else None
    if site.own and _replaces_own_from_before_move(change, site.own, claim):
        claim = replace(claim, knowing=True)
    decision, row = record_claim(change, old, draft, claim, site.others)
    return _receipt(change, decision, row, site.others, draft, claim)


def _replaces_own_from_before_move(change: Change, fact: Contender, claim: Claim) -> bool:
    """Peers take an author in a restored store for a new one, and would see a rival in it."""
    held = fact.span.claim
    if held.author != claim.author or held.fingerprint == claim.fingerprint:
        return False
    made_in = change.ledger.fetch(_MADE_IN, memory=fact.row["id"], claim=held.id)
    return any(origin != change.origin for (origin,) in made_in)


def _require_version(change: Change, given: FactInput, place: Place, current: int) -> None:
    """Reading again is no cure for a writer who read the fact in another place than it writes."""
    expected = given.get("if_version")
    if expected not in (None, current):
        read = standing.get(change, given["entity"], given["key"], None, None)
        where = read and Place(
            next(iter(read.projects), None), change.writer if read.private else None
        )
        if read and where and read.version == expected and not where.covers(place):
            there = "is private" if read.private else f"is in the project {where.project!r}"
            raise VersionConflict(
                f"if_version: the fact with version {expected} {there}, and this claim is not. "
                f"Make it there too, or to make it here send it with if_version={current}.",
                current,
            )
    require_version(expected, current)


def admit(change: Change, held: Row) -> None:
    """Let a held claim meet the fact, as if its author made it now."""
    details, (version,) = json.loads(held["details"]), change.versions(held)
    claim = replace(load_claim(version), recorded_at=change.now)
    site = Site(change, place_of(held), details["entity"], details["key"], claim.trust)
    if site.own is None:
        revived = {"status": Status.ACTIVE.value, "identity": active_identity(held)}
        change.amend(held, revived, Outcome.CREATED)
        return
    change.amend(held, {"status": Status.SUPERSEDED.value}, Status.SUPERSEDED)
    draft = {**held, **site.content(claim.value, details["summary"]), "recorded_at": change.now}
    claim = replace(claim, after_version=load_state(site.own.row).versions)
    with change.on_behalf_of(claim.author, version["made_at"]):
        record_claim(change, site.own.row, draft, claim, site.others)


def withdraw(change: Change, entity: str, key: str) -> Receipt:
    me = change.principals.own_id
    entities = Aliases(change).group(entity)
    rows = standing.fact_rows(change, entities, [key_label(key)], change.gate.readable)
    family = [contender(row, change.now) for row in rows]
    for each in family:
        if rival := next((rival for rival in each.rivals if rival.claim.author == me), None):
            claim = replace(rival.claim, id=new_id(), act="withdraw", recorded_at=change.now)
            draft = {**each.row, "author": me, "recorded_at": change.now, "parents": "[]"}
            _, row = record_claim(change, each.row, draft, claim, [])
            return change.receipt(Outcome.UPDATED, row, "Your rival claim is withdrawn.")
    for each in family:
        winner = standing.standing_at(each.place, family)
        if winner and each.span.supporters == (me,) and standing.overshadows(winner, each):
            change.amend(each.row, {"status": Status.SUPERSEDED.value}, "withdrawn")
            return change.receipt(Outcome.UPDATED, winner.row, "Your rival claim is withdrawn.")
    if found := standing.choose(change, family):
        return change.receipt(Outcome.UNCHANGED, found.record(change), "You have no rival claim.")
    raise NotFound(f"{entity} has no fact {key!r}.")


def belongs_to_authority(change: Change, fact: Row) -> bool:
    """Tell whether somebody else, who is the authority for this key, stands behind its value."""
    details, span = json.loads(fact["details"]), load_state(fact).current
    if change.caller.is_owner or span is None:
        return False
    site = Site(change, place_of(fact), details["entity"], details["key"], trust.AGENT)
    authority = site.authority(fact)
    return authority != change.principals.own_id and authority in span.supporters


def claim_content(entity: str, key: str, value: Any, summary: str | None) -> dict[str, str]:
    details = {"entity": entity, "key": key, "summary": summary}
    return {"text": fact_text(entity, key, value, summary), "details": to_json(details)}


def record_claim(
    change: Change, old: Row | None, draft: Row, claim: Claim, others: list[Contender]
) -> tuple[Decision, Row]:
    """Store a claim, whose content is in `draft`, and the state that folding it gives."""
    state = load_state(old) if old else FactState()
    if old and state.reaches_back(claim):
        state = fold(map(load_claim, change.versions(old)))
    met = state.current
    decision = state.apply(claim)
    span = state.current
    assert span is not None
    current = {
        **content_after(old, met, claim, draft, decision, span),
        "version": span.version,
        "trust": span.trust,
        "expires_at": span.expires_at,
        "state": dump_state(state),
    }
    version = _version(draft, claim, span.version)
    row = {**(old or draft), **current}
    if claim.act == "state" and decision.outcome is not Outcome.BACKFILLED:
        decision = _if_overshadowed(decision, contender(row, change.now), others, claim)
    if old is None:
        return decision, change.insert(row, decision.outcome, version)
    action = {"state": decision.outcome.value, "rule": "ruled", "withdraw": "withdrawn"}[claim.act]
    return decision, change.revise(old, current, action, version)


def _version(draft: Row, claim: Claim, number: int) -> Row:
    return {**content_of(draft), "id": claim.id, "claim": dump_claim(claim), "version": number}


def _if_overshadowed(
    decision: Decision, own: Contender, others: list[Contender], claim: Claim
) -> Decision:
    """A claim that wins in its own place still loses to a broader fact: a more trusted one, or
    the authority's.
    """
    winner = standing.standing_at(own.place, [own, *others])
    assert winner is not None
    if winner.row["id"] == own.row["id"]:
        return decision
    if winner.span.claim.fingerprint == claim.fingerprint:
        return Decision(Outcome.CONFIRMED, 3)
    rule = 5 if winner.span.trust > own.span.trust else 4
    return Decision(Outcome.REJECTED if claim.trust <= trust.EXTERNAL else Outcome.DISPUTED, rule)


class Site:
    """Where a claim lands: the stored facts that it meets, and the names to store it under."""

    def __init__(self, change: Change, place: Place, entity: str, key: str, at_trust: int) -> None:
        self._change, self._place = change, place
        covering = all_of(
            has(Facet.PROJECT, SHARED, *place.projects),
            has(Facet.PRIVATE_TO, SHARED, place.private_to or SHARED),
        )
        # A less trusted alias cannot redirect a write. One that the key's scopes hide still
        # counts, or it would be a way around them.
        aliases = Aliases(change, lambda row: holds(covering, row) and row["trust"] >= at_trust)
        entities = aliases.group(entity)
        ends = (row[end] for row in aliases.rows.values() for end in ("source", "target"))
        self._names = {entity, *ends}
        for name in self._names:
            labels = " ".join([label(Facet.KIND, Kind.FACT), *entity_labels(name)])
            change.gate.require_write({"labels": labels}, place.projects)
        rows = standing.fact_rows(change, entities, [key_label(key)], covering)
        family = [contender(row, change.now) for row in rows if row["identity"]]
        family.sort(key=lambda each: (-each.span.trust, -each.span.claim.recorded_at))
        self.own = next((each for each in family if each.place == place), None)
        self.live = [each for each in family if holds(change.gate.unexpired, each.row)]
        self.others = [each for each in self.live if each is not self.own]
        if self.own:
            details = json.loads(self.own.row["details"])
            self.entity, self.key = details["entity"], details["key"]
        else:
            self.entity, self.key = _known_spelling(change, aliases.canonical(entity)), key

    def content(self, value: Any, summary: str | None) -> dict[str, str]:
        identity = fact_identity(self._place, self.entity, self.key)
        return {**claim_content(self.entity, self.key, value, summary), "identity": identity}

    def guard(self, draft: Row) -> str | None:
        """Return why only the owner may change this fact, under any of its names, if that is so."""
        change = self._change
        if not change.rules or change.caller.is_owner:
            return None
        if not all(holds(change.gate.by_rules, each.row) for each in self.live):
            return _HIDDEN
        reasons = map(change.rules.approval, (each.row for each in self.live))
        protection = next(filter(None, map(change.rules.protection, self._spellings(draft))), None)
        return protection or next(filter(None, reasons), None)

    def authority(self, draft: Row) -> str | None:
        change = self._change
        for name in filter(None, map(change.rules.authority, self._spellings(draft))):
            if name == change.caller.name:
                return change.principals.own_id
            return next(iter(change.principals.ids_named(name)), name)
        about = precedents.about_fact(self.entity, self.key)
        precedent = precedents.find(change, self._place.project, about)
        return precedent["authority"] if precedent else None

    def _spellings(self, draft: Row) -> list[Row]:
        names = sorted(self._names) if self._change.rules else []
        return [completed({**draft, **claim_content(name, self.key, "", None)}) for name in names]


def _known_spelling(change: Change, entity: str) -> str:
    for row in change.ledger.rows(memories, _SOME_FACTS, entity=entity_label(entity)):
        if holds(change.gate.readable, row):
            spelling: str = json.loads(row["details"])["entity"]
            return spelling
    return entity


def _receipt(
    change: Change, decision: Decision, row: Row, others: list[Contender], draft: Row, claim: Claim
) -> Receipt:
    own = contender(row, change.now)
    shown = standing.standing_at(own.place, [own, *others])
    assert shown is not None
    assert decision.rule is not None
    reason = _REASONS[decision.rule]
    if not holds(change.gate.known, shown.row):
        # A key that may write but not read learns the outcome, and not the value.
        mine = fold([claim]).current
        assert mine is not None
        return change.receipt(
            decision.outcome, change.fact({**draft, "id": row["id"]}, mine, []), reason
        )
    if decision.outcome in (Outcome.DISPUTED, Outcome.REJECTED):
        reason += f" The value from {change.principals.name(shown.span.claim.author)} stands"
        reason += "." if decision.outcome is Outcome.REJECTED else ", with yours as its rival."
        if decision.rule in (8, 9):
            reason += f" To replace it knowingly, set it with if_version={shown.span.version}."
        elif decision.outcome is Outcome.DISPUTED:
            reason += " Only the owner can settle this."
    return change.receipt(decision.outcome, shown.record(change), reason)
