"""Open disputes and the owner's rulings. A dispute is a state of a fact, and has that fact's id."""

import json
from dataclasses import dataclass, replace
from typing import Any, cast

from sqlalchemy import ColumnElement, FromClause, and_, exists, func, or_, union_all

from sayso.core import trust
from sayso.core.conditions import Facet, all_of, has
from sayso.core.enums import Kind, Outcome, Status
from sayso.core.errors import InvalidInput, NotFound
from sayso.core.inputs import Verdict
from sayso.core.names import new_id, short_id
from sayso.core.records import Dispute, Page, Receipt
from sayso.core.times import FOREVER
from sayso.journal.ledger import of_tenant
from sayso.memory import credit, note_disputes, precedents, standing
from sayso.memory.aliases import ALIAS
from sayso.memory.change import Change
from sayso.memory.facts import claim_content, fingerprint, record_claim
from sayso.memory.fold import Claim, score
from sayso.memory.rows import content_of, load_state
from sayso.memory.session import Session
from sayso.memory.standing import Contender
from sayso.memory.view import View
from sayso.store.database import where
from sayso.store.tables import Row, links, memories


@dataclass(frozen=True)
class _Case:
    """A disputed fact. `winner` is what stands in its place: itself, or a more trusted one."""

    fact: Contender
    winner: Contender

    @property
    def seq(self) -> int:
        return int(self.fact.row["created_seq"])

    @property
    def is_overshadowed(self) -> bool:
        return bool(self.fact.row["id"] != self.winner.row["id"])

    @property
    def claims(self) -> list[Claim]:
        own = [self.fact.span.claim, *(rival.claim for rival in self.fact.rivals)]
        return [self.winner.span.claim, *own] if self.is_overshadowed else own

    def record(self, view: View) -> Dispute:
        fact = self.winner.record(view)
        rivals = self.fact.rivals
        hidden = [
            each.claim for each in rivals if each not in view.shown_rivals(self.fact.row, rivals)
        ]
        first, *rest = (view.claim(claim) for claim in self.claims if claim not in hidden)
        return Dispute(
            id=self.fact.row["id"],
            kind=Kind.FACT,
            entity=fact.entity,
            key=fact.key,
            project=self.fact.place.project,
            fact=fact,
            claims=[replace(first, trust=fact.trust), *rest],
        )


def list_disputes(view: View, *, limit: int, cursor: str | None) -> Page[Dispute]:
    cases = [case for case in _every_case(view) if case.seq > int(cursor or 0)]
    more = str(cases[limit - 1].seq) if len(cases) > limit else None
    return view.page((case.record(view) for case in cases[:limit]), more)


def count_disputes(view: View) -> int:
    return len(_every_case(view))


def resolve(
    session: Session, dispute_id: str, verdict: Verdict, precedent: bool, request_id: str | None
) -> Receipt:
    if verdict.get("claim") or verdict.get("keep_both"):
        verdict = cast(Verdict, {name: v for name, v in verdict.items() if v is not None})
    if sum(["value" in verdict, bool(verdict.get("claim")), verdict.get("keep_both", False)]) != 1:
        raise InvalidInput(
            "claim: give either the id of one of the dispute's claims, or a value, or keep_both"
        )
    request = {"id": dispute_id, "precedent": precedent, "request_id": request_id, **verdict}

    def decide() -> Receipt:
        if between_notes := note_disputes.find(change, dispute_id):
            return note_disputes.rule(change, between_notes, verdict, precedent)
        case = _case(change, dispute_id)
        if verdict.get("keep_both"):
            raise InvalidInput("keep_both: is for notes; a fact has one value")
        return _rule(change, case, verdict, precedent)

    with session.write(embed_after=True) as change:
        return change.once("resolve", request, decide)


def _every_case(view: View) -> list[_Case | note_disputes.Case]:
    cases: list[_Case | note_disputes.Case] = [*_open_cases(view), *note_disputes.open_cases(view)]
    return sorted(cases, key=lambda case: case.seq)


def _rule(change: Change, case: _Case, verdict: Verdict, precedent: bool) -> Receipt:
    chosen, value = _choice(case, verdict)
    if precedent and chosen is None:
        raise InvalidInput("precedent: needs a claim to be chosen, whose author is the authority")
    ruled = fingerprint(value)
    is_broader = case.winner.place != case.fact.place
    if is_broader and ruled == case.winner.span.claim.fingerprint:
        # Copying the broader value here would stop this place from following its later changes.
        change.amend(case.fact.row, {"status": Status.SUPERSEDED.value}, "ruled")
        outcome, row = Outcome.CONFIRMED, case.winner.row
    else:
        ruling = Claim(
            id=new_id(),
            act="rule",
            author=change.principals.own_id,
            by_owner=True,
            source=chosen.source if chosen else None,
            trust=trust.USER,
            value=value,
            fingerprint=ruled,
            confidence=100,
            score=score(100, 1),
            recorded_at=change.now,
            valid_from=chosen.valid_from if chosen else None,
            expires_at=_expiry(case, chosen),
            upholds=chosen.author if chosen else None,
            after_version=max(case.winner.span.version, load_state(case.fact.row).versions),
        )
        stamp = {"author": ruling.author, "trust": ruling.trust, "recorded_at": change.now}
        draft = {**_content(change, case, chosen, value), **stamp}
        decision, row = record_claim(change, case.fact.row, draft, ruling, [])
        outcome = decision.outcome
        if case.is_overshadowed and not is_broader:
            # Two aliased names held a fact each. The ruling leaves one.
            change.amend(case.winner.row, {"status": Status.SUPERSEDED.value}, "ruled")
    for claim in case.claims:
        credit.note_ruling(change, claim.author, claim.source, won=claim.fingerprint == ruled)
    if precedent and chosen:
        details = json.loads(row["details"])
        about = precedents.about_fact(details["entity"], details["key"])
        precedents.set_precedent(change, case.fact.row, about, "author", chosen.author)
    return change.receipt(outcome, row, "The dispute is settled.")


def _expiry(case: _Case, chosen: Claim | None) -> int:
    if chosen is None:
        return FOREVER
    return case.fact.span.expires_at if chosen is case.fact.span.claim else chosen.expires_at


def _choice(case: _Case, verdict: Verdict) -> tuple[Claim | None, Any]:
    """Return the claim that the verdict upholds, if it upholds one, and the value."""
    if "value" in verdict:
        wanted = fingerprint(verdict["value"])
        return next((c for c in case.claims if c.fingerprint == wanted), None), verdict["value"]
    named = str(verdict["claim"])
    for claim in case.claims:
        if named in (claim.id, short_id(claim.id)):
            return claim, claim.value
    raise InvalidInput(f"claim: {named!r} is not one of this dispute's claims")


def _content(view: View, case: _Case, chosen: Claim | None, value: Any) -> Row:
    """Let a ruling keep the summary, source and tags of the claim that it upholds."""
    row = case.fact.row
    if chosen:
        for version in view.versions(row):
            if version["id"] == chosen.id:
                # The owner's word does not fall with the claim's parents.
                return {**content_of(version), "parents": "[]", "flags": None}
    about = json.loads(row["details"])
    fresh = {"source": None, "parents": "[]", "flags": None, "at": view.now, "expires_at": FOREVER}
    return {**content_of(row), **fresh, **claim_content(about["entity"], about["key"], value, None)}


def _case(view: View, dispute_id: str) -> _Case:
    try:
        row = view.memory(dispute_id, all_of(view.gate.readable, has(Facet.KIND, Kind.FACT)))
        return next(case for case in _cases(view, [row]) if case.fact.row["id"] == row["id"])
    except (NotFound, StopIteration):
        raise NotFound(f"No open dispute has the id {dispute_id!r}.") from None


def _open_cases(view: View) -> list[_Case]:
    twin = memories.alias()
    has_twin = exists().where(
        twin.c.tenant == memories.c.tenant,
        twin.c.entity == memories.c.entity,
        twin.c.key == memories.c.key,
        or_(
            twin.c.trust > memories.c.trust,
            and_(twin.c.id != memories.c.id, or_(*map(_met_an_authority, (twin, memories)))),
        ),
    )
    # Only the index of facts is read to find the questions that have several answers.
    entity = memories.c.entity
    questions = of_tenant(memories, entity).where(entity.is_not(None)).correlate(None)
    repeated = questions.group_by(entity, memories.c.key).having(func.count() > 1)
    aliased = (
        entity.in_(of_tenant(links, end).where(links.c.kind == ALIAS))
        for end in (links.c.source_label, links.c.target_label)
    )
    readable = of_tenant(memories).where(where(view.gate.readable, memories))
    suspects = (
        memories.c.contested.is_not(None),
        and_(entity.in_(repeated), has_twin),
        *aliased,
    )
    return _cases(view, view.snapshot.rows(memories, union_all(*map(readable.where, suspects))))


def _met_an_authority(facts: FromClause) -> ColumnElement[bool]:
    return facts.c.state.contains('"authority":"')


def _cases(view: View, suspects: list[Row]) -> list[_Case]:
    cases = []
    for family in standing.families_of(view, suspects):
        for fact in family:
            winner = standing.standing_at(fact.place, family)
            assert winner is not None
            rivals = view.shown_rivals(fact.row, fact.rivals)
            if standing.overshadows(winner, fact) or any(rival.contested for rival in rivals):
                cases.append(_Case(fact, winner))
    return cases
