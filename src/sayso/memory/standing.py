"""Reading facts: which of the facts with one entity and key stands, for whom, and when.

Each project, each author's private memory and each aliased name can hold such a fact. The most
trusted stands, and among equals the authority's, and then the narrowest. A narrower one that loses
is shown as its rival.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from sayso.core import trust
from sayso.core.conditions import Condition, Facet, Not, all_of, any_of, has, holds
from sayso.core.enums import Status
from sayso.core.errors import Unavailable
from sayso.core.names import fold as fold_name
from sayso.core.records import Fact, Knower, Page
from sayso.journal.ledger import of_tenant
from sayso.memory.aliases import Aliases
from sayso.memory.fold import FactState, Rival, Span, fold
from sayso.memory.rows import Place, content_of, key_label, load_claim, load_state, place_of
from sayso.memory.view import View
from sayso.store.prepared import Prepared, is_among
from sayso.store.tables import Row, memories

_FACTS = of_tenant(memories).where(is_among(memories.c.entity, "entities"))
_OF_ENTITIES = Prepared(_FACTS)
_WITH_KEYS = Prepared(_FACTS.where(is_among(memories.c.key, "keys")))


@dataclass(frozen=True)
class Contender:
    """One stored fact's value. `row` holds the content of the claim that `span` stands on."""

    row: Row
    place: Place
    span: Span
    rivals: list[Rival]

    def record(self, view: View) -> Fact:
        return view.fact(self.row, self.span, self.rivals)


def contender(row: Row, now: int) -> Contender:
    state = load_state(row)
    assert state.current is not None
    return Contender(row, place_of(row), state.current, state.live_rivals(now))


def fact_rows(
    view: View, entities: Iterable[str], keys: Iterable[str] | None, gate: Condition
) -> list[Row]:
    """Entities and keys are given by label, and None means every key."""
    query = _OF_ENTITIES if keys is None else _WITH_KEYS
    rows = view.snapshot.rows(memories, query, entities=entities, keys=keys)
    return [row for row in rows if holds(gate, row)]


def standing_at(place: Place, contenders: list[Contender]) -> Contender | None:
    """Return the fact that a reader in `place` gets, with those that it overshadows as rivals."""
    in_reach = [each for each in contenders if each.place.covers(place)]
    if len(in_reach) < 2:
        return next(iter(in_reach), None)
    authorities = {each.span.claim.authority for each in in_reach}
    winner = max(in_reach, key=lambda each: _precedence(each, authorities))
    shadowed = [
        Rival(each.span.claim, contested=True) for each in in_reach if overshadows(winner, each)
    ]
    return replace(winner, rivals=winner.rivals + shadowed)


def overshadows(winner: Contender, other: Contender) -> bool:
    return (
        winner.place.narrowness <= other.place.narrowness
        and winner.span.claim.fingerprint != other.span.claim.fingerprint
        and other.span.trust > trust.EXTERNAL
    )


def _precedence(
    each: Contender, authorities: Collection[str | None] = ()
) -> tuple[int, bool, tuple[bool, bool], int]:
    span = each.span
    has_authority = span.trust > trust.EXTERNAL and any(s in authorities for s in span.supporters)
    return span.trust, has_authority, each.place.narrowness, span.claim.recorded_at


def choose(view: View, contenders: list[Contender]) -> Contender | None:
    """Prefer what stands where the caller reads from, and failing that the best elsewhere."""
    if not contenders:
        return None
    return standing_at(view.place, contenders) or standing_at(
        max(contenders, key=_precedence).place, contenders
    )


def families_of(view: View, facts: list[Row]) -> list[list[Contender]]:
    """Return the readable facts that answer the same questions as these, grouped by question."""
    aliases = Aliases(view)
    entities = aliases.load(row["entity"] for row in facts)
    rows = fact_rows(view, entities, (row["key"] for row in facts), view.gate.readable)
    return _grouped(view, rows, aliases)


def _grouped(view: View, rows: list[Row], aliases: Aliases) -> list[list[Contender]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[aliases.representative(row["entity"]), row["key"]].append(contender(row, view.now))
    return list(grouped.values())


def settled(view: View, facts: list[Row]) -> dict[str, Contender]:
    """Map each fact's id to what the caller should be shown in its stead: mostly, itself."""
    return _settle(view, families_of(view, facts))


def _settle(view: View, grouped: list[list[Contender]]) -> dict[str, Contender]:
    shown = {}
    for family in grouped:
        here = standing_at(view.place, family)
        for each in family:
            winner = here if each.place.covers(view.place) else standing_at(each.place, family)
            assert winner is not None
            is_here = here is not None and winner.row["id"] == here.row["id"]
            shown[each.row["id"]] = here if here and is_here else winner
    return shown


def get(view: View, entity: str, key: str, as_of: int | None, known_at: int | None) -> Fact | None:
    if as_of is None and known_at is None:
        found = choose(view, _contenders(view, entity, key, view.gate.readable))
    else:
        rows = _rows(view, entity, key, _with_a_past(view))
        then = (_at(view, row, as_of, known_at) for row in rows)
        found = choose(view, [each for each in then if each])
    if view.snapshot.warnings:
        # What is left might be a weaker value, and a lone fact has no place for a warning.
        raise Unavailable(" ".join(view.snapshot.warnings))
    return found.record(view) if found else None


def of_entity(view: View, entity: str) -> list[Contender]:
    aliases = Aliases(view)
    rows = fact_rows(view, aliases.group(entity), None, view.gate.readable)
    shown = _settle(view, _grouped(view, rows, aliases)).values()
    distinct = {each.row["id"]: each for each in shown}.values()
    return sorted(distinct, key=_by_key_and_place)


def _by_key_and_place(each: Contender) -> tuple[str, str, bool, int]:
    project, private_to = each.place
    return fold_name(_key(each)), project or "", private_to is not None, each.row["created_seq"]


def who_knows(view: View, entity: str) -> Page[Knower]:
    keys: dict[str, dict[str, None]] = defaultdict(dict)
    for each in of_entity(view, entity):
        rivals = view.shown_rivals(each.row, each.rivals)
        for author in (*each.span.supporters, *(rival.claim.author for rival in rivals)):
            keys[view.principals.name(author)][_key(each)] = None
    knowers = [Knower(author=author, keys=list(known)) for author, known in keys.items()]
    return view.page(sorted(knowers, key=lambda knower: (-len(knower.keys), knower.author)))


def history(view: View, entity: str, key: str) -> Page[Fact]:
    found = choose(view, _contenders(view, entity, key, view.gate.readable)) or choose(
        view, _contenders(view, entity, key, _with_a_past(view))
    )
    return view.page(timeline(view, found.row) if found else [])


def timeline(view: View, row: Row) -> list[Fact]:
    state, present = _replay(view, row, None)
    spans = (present(span) for span in state.timeline())
    return [each.record(view) for each in spans if _is_shown(view, each)]


def _is_shown(view: View, then: Contender) -> bool:
    return view.may_show(then.row, {**then.row, "trust": then.span.trust})


def _at(view: View, row: Row, as_of: int | None, known_at: int | None) -> Contender | None:
    if known_at is not None and not _was_admitted(view, row, known_at):
        return None
    state, present = _replay(view, row, known_at)
    span = state.standing(known_at or 0) if as_of is None else state.span_at(as_of)
    return present(span) if span and _is_shown(view, present(span)) else None


def _was_admitted(view: View, row: Row, moment: int) -> bool:
    """While a fact's first claim was held, the store did not believe it."""
    every = view.every_version(row)
    admissions = (each["made_at"] for each in every if each["status"] == Status.ACTIVE)
    return bool(every[0]["status"] != Status.HELD or next(admissions, moment) <= moment)


def _replay(
    view: View, row: Row, known_at: int | None
) -> tuple[FactState, Callable[[Span], Contender]]:
    """Fold the claims recorded by `known_at`, and return a way to present any of its spans."""
    versions = {
        version["id"]: version
        for version in view.versions(row)
        if known_at is None or version["recorded_at"] <= known_at
    }
    state = fold(map(load_claim, versions.values()))

    def present(span: Span) -> Contender:
        is_current = span is state.current
        status = row["status"] if is_current else Status.SUPERSEDED
        then = {**row, **content_of(versions[span.claim.id]), "status": status}
        rivals = state.live_rivals(known_at or view.now) if is_current else []
        return Contender(then, place_of(row), span, rivals)

    return state, present


def _with_a_past(view: View) -> Condition:
    """Archiving a fact that has expired does not unsay what held before."""
    gate = view.gate
    ended = all_of(gate.known, has(Facet.STATUS, Status.ARCHIVED), Not(gate.unexpired))
    return any_of(gate.active, ended)


def _rows(view: View, entity: str, key: str, gate: Condition) -> list[Row]:
    return fact_rows(view, Aliases(view).group(entity), [key_label(key)], gate)


def _contenders(view: View, entity: str, key: str, gate: Condition) -> list[Contender]:
    return [contender(row, view.now) for row in _rows(view, entity, key, gate)]


def _key(each: Contender) -> str:
    key: str = json.loads(each.row["details"])["key"]
    return key
