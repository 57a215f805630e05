"""Where rules are kept: one sealed list for each tenant, and one for the whole store."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import bindparam, func, select, union_all

from sayso.core import limits
from sayso.core.conditions import Condition
from sayso.core.enums import RuleKind
from sayso.core.errors import InvalidInput, NotFound, Unavailable
from sayso.core.governance_records import Rule
from sayso.core.names import new_id, short_id
from sayso.core.times import to_datetime
from sayso.governance.caller import SYSTEM_NAME, Caller
from sayso.governance.principals import Principals
from sayso.governance.rules import Rules, check_parameters
from sayso.journal.chain import STORE_WIDE, Journal
from sayso.journal.ledger import Ledger, Snapshot, of_tenant
from sayso.store.prepared import Prepared
from sayso.store.tables import Row, as_rows, journal, tenants

DAMAGED = (
    "The owner's rules were changed outside Sayso, so nothing is written, and agents read nothing, "
    "until the owner runs `sayso rules reset` and adds them again. `sayso verify` has the details."
)

# A tenant with a first entry has a row, so a missing one comes back as nulls.
_BOOKS = Prepared(
    union_all(
        *(
            select(*tenants.c)
            .select_from(journal.outerjoin(tenants, tenants.c.tenant == journal.c.tenant))
            .where(journal.c.tenant == name, journal.c.seq == 1)
            for name in (STORE_WIDE, func.nullif(bindparam("tenant"), STORE_WIDE))
        )
    )
)


def in_force(snapshot: Snapshot) -> list[Rule]:
    """Return the store's rules and then the tenant's, or raise if either list is damaged."""
    return [rule for book in _books(snapshot) for rule in parsed(book)]


def _books(snapshot: Snapshot) -> tuple[str, ...]:
    books: tuple[str, ...] = ()
    for row in as_rows(tenants, snapshot.fetch(_BOOKS)):
        if not _is_sound(snapshot, row):
            raise Unavailable(DAMAGED)
        if book := row["rules"]:
            books = (book, *books) if row["tenant"] == STORE_WIDE else (*books, book)
    return books


def rules_for(snapshot: Snapshot, caller: Caller) -> Rules:
    try:
        books = _books(snapshot)
    except Unavailable as error:
        # The owner must still be able to look into what has happened.
        may_look = caller.is_owner and not caller.is_leaving and not isinstance(snapshot, Ledger)
        if str(error) != DAMAGED or not may_look:
            raise
        snapshot.warn(DAMAGED)
        books = ()
    return _applying(books, caller.name, caller.is_owner)


@lru_cache(maxsize=1_024)
def _applying(books: tuple[str, ...], name: str, is_owner: bool) -> Rules:
    """Kept, since a `Rules` works its conditions out once."""
    return Rules([rule for book in books for rule in parsed(book)], name, is_owner=is_owner)


def local_only_aside(snapshot: Snapshot) -> Condition:
    return _applying(_books(snapshot), SYSTEM_NAME, False).may_leave


def add(
    chain: Journal,
    owner: Caller,
    kind: RuleKind,
    parameters: dict[str, Any],
    *,
    description: str | None,
    applies_to: list[str] | None,
    all_tenants: bool,
) -> Rule:
    check_parameters(kind, parameters)
    if kind is RuleKind.LOCAL_ONLY and applies_to is not None:
        raise InvalidInput("applies_to: what is local only is so for everyone; leave this out")
    if applies_to == []:
        raise InvalidInput("applies_to: names nobody; leave it out for a rule on everyone")
    with _editing(chain, owner, all_tenants) as (ledger, save):
        book = _own(ledger)
        for rule in book:
            if (rule.kind, rule.parameters, rule.applies_to) == (kind, parameters, applies_to):
                return rule
        if len(book) >= limits.RULES:
            raise InvalidInput(f"kind: there can be no more than {limits.RULES:,} rules")
        rule = Rule(
            id=new_id(),
            kind=kind,
            parameters=parameters,
            description=description,
            applies_to=applies_to,
            all_tenants=all_tenants,
            created_at=to_datetime(ledger.now),
        )
        save("rule.created", rule.id, [*book, rule])
    return rule


def revoke(chain: Journal, owner: Caller, rule_id: str) -> Rule:
    for all_tenants in (False, True):
        with _editing(chain, owner, all_tenants) as (ledger, save):
            book = _own(ledger)
            for rule in book:
                if rule_id.lower() in (rule.id, short_id(rule.id)):
                    save("rule.revoked", rule.id, [each for each in book if each is not rule])
                    return rule
    raise NotFound(f"No rule has the id {rule_id!r}.")


def reset(chain: Journal, owner: Caller) -> int:
    """Replace each damaged list with an empty one, and return how many there were."""
    damaged = 0
    for all_tenants in (True, False):
        with _editing(chain, owner, all_tenants) as (ledger, save):
            row = _row(ledger)
            if ledger.start.seq and not (row and _is_sound(ledger, row)):
                save("rule.reset", "", [])
                damaged += 1
    return damaged


def follow_rename(ledger: Ledger, old: str, new: str) -> None:
    """Within the entry that renames an agent, so that a new name is no way out of a rule."""

    def renamed(rule: Rule) -> Rule:
        names = rule.applies_to and [new if name == old else name for name in rule.applies_to]
        authority = {"authority": new} if rule.parameters.get("authority") == old else {}
        return replace(rule, applies_to=names, parameters=rule.parameters | authority)

    for rule in in_force(ledger):
        if rule.all_tenants and renamed(rule) != rule:
            raise InvalidInput(
                f"name: the rule {short_id(rule.id)}, which is for all tenants, names this agent"
            )
    book = _own(ledger)
    if (followed := [renamed(rule) for rule in book]) != book:
        _save(ledger, followed)


@contextmanager
def _editing(
    chain: Journal, owner: Caller, all_tenants: bool
) -> Iterator[tuple[Ledger, Callable[[str, str, list[Rule]], None]]]:
    with chain.write(STORE_WIDE if all_tenants else owner.tenant) as ledger:

        def save(action: str, subject: str, rules: list[Rule]) -> None:
            principals = Principals(ledger, owner)
            ledger.open_entry(principals.own_id, action, subject)
            principals.enrol(ledger)
            _save(ledger, rules)

        yield ledger, save


def _save(ledger: Ledger, rules: list[Rule]) -> None:
    spelled = _shape().dump_json(rules).decode() if rules else None
    if row := _row(ledger):
        ledger.replace(tenants, row, {"rules": spelled})
    else:
        ledger.insert(tenants, {"created_at": ledger.now, "rules": spelled})


def _own(ledger: Ledger) -> list[Rule]:
    return [rule for rule in in_force(ledger) if rule.all_tenants == (ledger.tenant == STORE_WIDE)]


def _row(ledger: Ledger) -> Row | None:
    return next(as_rows(tenants, ledger.execute(of_tenant(tenants)).all()), None)


def _is_sound(snapshot: Snapshot, row: Row) -> bool:
    try:
        return row["tenant"] is not None and snapshot.is_intact(tenants, row)
    except Unavailable:
        return False


@lru_cache(maxsize=256)
def parsed(spelled: str) -> list[Rule]:
    return _shape().validate_json(spelled)


@cache
def _shape() -> TypeAdapter[list[Rule]]:
    return TypeAdapter(list[Rule])
