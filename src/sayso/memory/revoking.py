"""Taking back all that one source caused, and undoing that. Nothing is deleted either way."""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import Table

from sayso.core.enums import HoldStatus, Kind, Status
from sayso.core.errors import NotFound
from sayso.core.governance_records import Revocation
from sayso.core.names import new_id, short_id, to_json
from sayso.core.records import Page
from sayso.core.times import optional_datetime, to_datetime
from sayso.journal.ledger import of_tenant
from sayso.memory import graph
from sayso.memory.aliases import ALIAS, Aliases
from sayso.memory.change import Change
from sayso.memory.facts import claim_content
from sayso.memory.fold import fold
from sayso.memory.reach import proposed_parents
from sayso.memory.rebuilding import Rebuilt, rebuild, versions_of, with_kin
from sayso.memory.replay import replay
from sayso.memory.rows import content_of, dump_claim, dump_state, load_claim
from sayso.memory.tracing import Selection, Trace, what_it_says
from sayso.memory.view import View
from sayso.store.tables import Row, holds, links, memories, projects, revocations, versions

_SHOWN = ("status", "tags", "metadata", "projects", "expires_at")


def revoke(
    change: Change, revocation_id: str, author: str | None, selection: Selection, others: int
) -> Revocation:
    """`others` counts the records that a higher layer has withdrawn under this id."""
    trace = Trace(change, selection)
    withdrawn_links = _withdraw_others(change, links, selection, revocation_id)
    for family in {row["family"] for row in withdrawn_links}:
        graph.rebuild(change, family)
    refiled = _refile_strays(change, trace)
    if any(row["kind"] == ALIAS for row in withdrawn_links):
        refiled += _refile_misdirected(change, trace)
    for memory in change.ledger.find_all(memories.c.id, trace.steps):
        taken = [v for v in versions_of(change, [memory]) if v["step"] in trace.steps[memory["id"]]]
        change.open_entry("versions.withdrawn", revocation_id)
        for version in taken:
            _mark(change, versions, version, revocation_id)
    rebuilt = rebuild(change, [*trace.steps, *refiled], with_expired=True)
    others += len(withdrawn_links)
    others += len(_withdraw_others(change, projects, selection, revocation_id))
    others += _withdraw_holds(change, selection, revocation_id, rebuilt)
    changed = [each for each in rebuilt if each.before["id"] in trace.steps]
    gone = [
        after["id"]
        for before, after in changed
        if before["status"] != after["status"] == Status.REVOKED
    ]
    standing = [each for each in changed if each.after["status"] != Status.REVOKED]
    report = Revocation(
        id=revocation_id,
        author=author,
        source=selection.source,
        since=optional_datetime(selection.since),
        until=optional_datetime(selection.until),
        withdrawn=gone,
        derived=[each for each in gone if each in trace.derived],
        restored=[each.after["id"] for each in standing if _reads_differently(each)],
        kept=[each.after["id"] for each in standing if not _reads_differently(each)],
        others=others,
        shown_to=[],
        dry_run=False,
        undone=False,
        recorded_at=to_datetime(change.now),
    )
    change.open_entry("revocation.created", revocation_id)
    saved = {"report": _spelled(report), "refiled": to_json(refiled)}
    change.ledger.insert(
        revocations, {"id": revocation_id, "created_seq": change.ledger.seq, **saved}
    )
    return report


def undo(change: Change, given_id: str) -> Revocation:
    row = _find(change, given_id)
    report, revocation_id = _shape().validate_json(row["report"]), row["id"]
    if report.undone:
        return report
    touched: set[str] = set(json.loads(row["refiled"]))
    for table in (versions, links, holds, projects):
        marked = of_tenant(table).where(table.c.revoked_by.is_not(None))
        found = change.ledger.rows(table, marked.where(table.c.revoked_by.contains(revocation_id)))
        for each in found:
            change.open_entry("versions.reinstated", revocation_id)
            others = [other for other in json.loads(each["revoked_by"]) if other != revocation_id]
            change.ledger.replace(table, each, {"revoked_by": to_json(others) if others else None})
        touched.update(each["memory_id"] for each in found if table is versions)
        for family in {each["family"] for each in found if table is links}:
            graph.rebuild(change, family)
    report = replace(report, undone=True)
    change.open_entry("revocation.undone", revocation_id)
    change.ledger.replace(revocations, row, {"report": _spelled(report)})
    # What was filed anew stands in its first place again.
    for copy in change.ledger.find_all(versions.c.memory_id, json.loads(row["refiled"])):
        if copy["step"] == 1:
            _mark(change, versions, copy, revocation_id)
    rebuild(change, touched, part_kin=True, with_expired=True)
    return report


def list_revocations(view: View) -> Page[Revocation]:
    query = of_tenant(revocations).order_by(revocations.c.created_seq.desc())
    rows = view.snapshot.rows(revocations, query)
    return view.page(_shape().validate_json(row["report"]) for row in rows)


def _find(change: Change, given_id: str) -> Row:
    for row in change.ledger.rows(revocations, of_tenant(revocations)):
        if given_id.lower() in (row["id"], short_id(row["id"])):
            return row
    raise NotFound(f"No revocation has the id {given_id!r}.")


def _mark(change: Change, table: Table, row: Row, revocation_id: str) -> None:
    """A list, so that undoing one revocation leaves in force another that overlaps it."""
    revoked_by = to_json([*json.loads(row["revoked_by"] or "[]"), revocation_id])
    change.ledger.replace(table, row, {"revoked_by": revoked_by})


def _withdraw_others(
    change: Change, table: Table, selection: Selection, revocation_id: str
) -> list[Row]:
    """Links and projects' descriptions cite no source."""
    if selection.source is not None:
        return []
    query = of_tenant(table).where(*selection.criteria(table.c.author, table.c.recorded_at))
    found = change.ledger.rows(table, query)
    for row in found:
        change.open_entry("versions.withdrawn", revocation_id)
        _mark(change, table, row, revocation_id)
    return found


def _withdraw_holds(
    change: Change, selection: Selection, revocation_id: str, rebuilt: Iterable[Rebuilt]
) -> int:
    gone = {after["id"] for _, after in rebuilt if after["status"] == Status.REVOKED}
    count = 0
    for hold in change.ledger.find_all(holds.c.status, [HoldStatus.PENDING.value]):
        source = json.loads(hold["proposal"]).get("changes", {}).get("source")
        is_misled = not gone.isdisjoint([hold["subject"], *proposed_parents(hold)])
        if is_misled or selection.covers(hold["author"], hold["recorded_at"], source):
            change.open_entry("versions.withdrawn", revocation_id)
            _mark(change, holds, hold, revocation_id)
            count += hold["subject"] not in gone
    return count


def _refile_strays(change: Change, trace: Trace) -> list[str]:
    """Give a note of its own to whoever repeated words that are now taken out of a note."""
    refiled = []
    for note in change.ledger.find_all(memories.c.id, list(trace.steps)):
        if note["kind"] == Kind.NOTE:
            history = versions_of(change, with_kin(change, note))
            for version, said in replay(Kind.NOTE, history, trace.survives).strays:
                refiled.append(_refile(change, trace, note, version, content_of(said), {}))
    return refiled


def _refile_misdirected(change: Change, trace: Trace) -> list[str]:
    """Move back to the entity that its writer named each claim that a revoked alias led away."""
    refiled = []
    led = of_tenant(versions).where(versions.c.claim.contains('"named":"'))
    for version in change.ledger.rows(versions, led):
        fact = change.ledger.find(memories.c.id, version["memory_id"])
        if not (fact and fact["kind"] == Kind.FACT and trace.survives(version)):
            continue
        claim, about = load_claim(version), json.loads(version["details"])
        if claim.named is None or fact["entity"] in Aliases(change).group(claim.named):
            continue
        content = claim_content(claim.named, about["key"], claim.value, about["summary"])
        claim = replace(claim, named=None)
        draft = {**content_of(version), **content, "state": dump_state(fold([claim]))}
        own = {"id": claim.id, "claim": dump_claim(claim)}
        refiled.append(_refile(change, trace, fact, version, draft, own))
    return refiled


def _refile(change: Change, trace: Trace, memory: Row, version: Row, content: Row, own: Row) -> str:
    """The copy starts as superseded, and rebuilding finds it its place."""
    trace.steps[version["memory_id"]].add(version["step"])
    place = {name: memory[name] for name in ("kind", "private_to")}
    draft = {**content, **place, "id": new_id(), "status": Status.SUPERSEDED.value}
    as_written = {name: version[name] for name in ("writer", "by_owner", "made_at", "clock")}
    copy = change.insert(draft, "refiled", {**as_written, **own, "status": Status.ACTIVE.value})
    return str(copy["id"])


def _reads_differently(rebuilt: Rebuilt) -> bool:
    before, after = ([what_it_says(row), *(row[name] for name in _SHOWN)] for row in rebuilt)
    return before != after


def _spelled(report: Revocation) -> str:
    return _shape().dump_json(report).decode()


@cache
def _shape() -> TypeAdapter[Revocation]:
    return TypeAdapter(Revocation)
