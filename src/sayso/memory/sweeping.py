"""Forgetting or purging many memories at once, chosen by id or by filter."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sayso.core import limits
from sayso.core.conditions import Among, Condition, Facet, all_of, any_of, has, holds
from sayso.core.errors import InvalidInput, VersionConflict
from sayso.core.governance_records import Sweep
from sayso.core.inputs import SweepFilters
from sayso.governance.gate import UNPURGED
from sayso.journal.ledger import of_tenant
from sayso.memory import entities, trash
from sayso.memory.browsing import wanted
from sayso.memory.change import Change
from sayso.memory.editing import changeable
from sayso.memory.purging import Purge, erase_traces, wipe
from sayso.memory.session import Session
from sayso.memory.view import View
from sayso.store.database import where
from sayso.store.tables import Row, memories

_SAMPLE = 20


class _Rehearsed(Exception):
    """Rolls a dry run back."""


@contextmanager
def writing(session: Session, *, dry_run: bool) -> Iterator[Change]:
    """A dry run does all the work and is rolled back, so its preview cannot differ."""
    with suppress(_Rehearsed), session.write(embed_after=True) as change:
        yield change
        if dry_run:
            raise _Rehearsed


def forget(
    session: Session,
    ids: list[str] | None,
    filters: SweepFilters,
    if_count: int | None,
    dry_run: bool,
) -> Sweep:
    if filters.get("status"):
        raise InvalidInput("status: only what is active can be forgotten; leave this out")
    with session.read() as view:
        condition = _condition(view, ids, filters)
    with writing(session, dry_run=dry_run) as change:
        if ids is None:
            rows = _matching(change, all_of(change.gate.readable, condition))
        else:
            rows = [changeable(change, each) for each in ids]
        rows = _counted(rows, condition, if_count)
        sample = change.records(rows[: change.gate.capped(_SAMPLE)])
        held = {row["id"] for row in rows if trash.hold_trashing(change, row)}
        trashed = [trash.trash(change, row) for row in rows if row["id"] not in held]
        derived = trash.trash_learned(change, trashed)
    asked = [row["id"] for row in rows]
    return Sweep(
        count=len(rows),
        ids=asked,
        sample=sample,
        derived=derived,
        held=[each for each in asked if each in held],
        dry_run=dry_run,
        warnings=[],
    )


def purge(
    session: Session,
    ids: list[str] | None,
    filters: SweepFilters,
    if_count: int | None,
    dry_run: bool,
    purge_copies: Callable[[Change, list[str]], None],
) -> Sweep:
    """A filter reaches every status, since the point is that no copy is left."""
    with session.read() as view:
        condition, reach = _condition(view, ids, filters), view.gate.in_reach
        if entity := filters.get("entity"):
            unseen = Among(frozenset(entities.naming_unseen(view, entity)))
            rest = _matched(view, {**filters, "entity": None})
            condition = any_of(condition, all_of(unseen, rest))
    # What derives from a memory goes with it, in whichever project it is.
    with writing(session.unbound, dry_run=False) as change:
        if ids is None:
            rows = _matching(change, all_of(reach, condition, UNPURGED))
        else:
            rows = [change.memory(each, reach) for each in ids]
        rows = _counted(rows, condition, if_count)
        sample, plan = change.records(rows[:_SAMPLE]), Purge(change, rows)
        if not dry_run:
            plan.carry_out()
            purge_copies(change, plan.ids)
            erase_traces(session, change.ledger, plan.ids)
    asked = dict.fromkeys(row["id"] for row in rows)
    return Sweep(
        count=len(rows),
        ids=list(asked),
        sample=sample if dry_run else [],
        derived=[each for each in plan.ids if each not in asked],
        held=[],
        dry_run=dry_run,
        warnings=[] if dry_run else wipe(session, session.caller.tenant),
    )


def _condition(view: View, ids: list[str] | None, filters: SweepFilters) -> Condition:
    if ids is None and not any(value not in (None, [], {}) for value in filters.values()):
        raise InvalidInput("ids: give the ids, or at least one filter")
    return _matched(view, filters)


def _matched(view: View, filters: SweepFilters) -> Condition:
    condition = wanted(view, filters)
    if view.snapshot.warnings:
        raise InvalidInput(f"The filter cannot be applied exactly. {view.snapshot.warnings[0]}")
    status = filters.get("status")
    return all_of(condition, has(Facet.STATUS, status)) if status else condition


def _matching(change: Change, condition: Condition) -> list[Row]:
    query = of_tenant(memories).where(where(condition, memories)).order_by(memories.c.created_seq)
    rows = change.ledger.rows(memories, query.limit(limits.BATCH + 1))
    if len(rows) > limits.BATCH:
        raise InvalidInput(f"The filter matches over {limits.BATCH:,}; narrow it, and go in steps.")
    return rows


def _counted(rows: list[Row], condition: Condition, if_count: int | None) -> list[Row]:
    rows = list({row["id"]: row for row in rows if holds(condition, row)}.values())
    if if_count not in (None, len(rows)):
        raise VersionConflict(
            f"if_count: {len(rows):,} match now, not {if_count:,}. Nothing was changed.", len(rows)
        )
    return rows
