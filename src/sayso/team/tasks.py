"""Tasks. Each decision is made with the journal's head locked, so a claim has one winner.

A lease is compared with the clock at each read and decision: nothing has to run for it to end.
"""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, and_, not_, or_

from sayso.core.conditions import Facet, all_of, has
from sayso.core.errors import Forbidden, VersionConflict
from sayso.core.names import fold, short_id, to_json
from sayso.core.records import Page
from sayso.core.team_inputs import TaskDetails, TaskEdit, TaskFilters
from sayso.core.team_records import Priority, Task, TaskStatus
from sayso.core.times import FOREVER, optional_datetime, to_datetime, to_micros
from sayso.memory.change import Change, require_version
from sayso.memory.rows import distinct_tags
from sayso.memory.view import View
from sayso.store.database import where
from sayso.store.tables import Row
from sayso.store.team_tables import steps, tasks
from sayso.team import items

UNCLAIMED = {"status": TaskStatus.OPEN.value, "holder": None, "lease_until": 0}
IN_ORDER = (tasks.c.rank, tasks.c.due_at, tasks.c.created_seq)

_PRIORITIES = list(Priority)

# A lease that began over a day from now was given by a wrong clock, and might otherwise last years.
_CLOCK_SLACK = 86_400 * 10**6


def status_of(row: Row, now: int) -> TaskStatus:
    is_running = now < row["lease_until"] <= now + row["lease"] + _CLOCK_SLACK
    has_lapsed = row["status"] == TaskStatus.CLAIMED and not is_running
    return TaskStatus.OPEN if has_lapsed else TaskStatus(row["status"])


def is_held_by_caller(view: View, row: Row) -> bool:
    is_claimed = status_of(row, view.now) is TaskStatus.CLAIMED
    return is_claimed and row["holder"] == view.principals.own_id


def claimed(view: View) -> ColumnElement[bool]:
    return and_(tasks.c.finished == 0, _lease_is_running(view))


def _lease_is_running(view: View) -> ColumnElement[bool]:
    until = tasks.c.lease_until
    return and_(until > view.now, until - tasks.c.lease <= view.now + _CLOCK_SLACK)


def record(view: View, row: Row) -> Task:
    status = status_of(row, view.now)
    return Task(
        title=row["title"],
        description=row["description"],
        expected_outcome=row["expected_outcome"],
        status=status,
        priority=_PRIORITIES[row["rank"]],
        due_at=optional_datetime(row["due_at"]),
        tags=json.loads(row["tags"]),
        assignee=items.name_of(view, row["assignee"]),
        claimed_by=None if status is TaskStatus.OPEN else items.name_of(view, row["holder"]),
        lease_until=to_datetime(row["lease_until"]) if status is TaskStatus.CLAIMED else None,
        attempt=row["attempt"],
        outcome=row["outcome"],
        memory_id=row["memory_id"],
        warnings=list(view.snapshot.warnings),
        **items.common_fields(view, row),
    )


def list_tasks(view: View, filters: TaskFilters, limit: int, cursor: str | None) -> Page[Task]:
    query = items.seen(view, tasks).where(*_criteria(view, filters))
    rows, more = items.paged(view, tasks, query, limit=limit, cursor=cursor)
    return view.page((record(view, row) for row in rows), more)


def create(
    change: Change, title: str, details: TaskDetails, assignee: str | None, everywhere: bool
) -> Row:
    project = change.caller.home(everywhere=everywhere)
    row = {
        "id": items.start(change, tasks, "created"),
        "project": project,
        "title": title,
        "assignee": assignee and change.principals.id_for(change.ledger, assignee),
        "lease": 0,
        "attempt": 0,
        **UNCLAIMED,
        **_columns({"priority": Priority.NORMAL, "due_at": None, "tags": None, **details}),
    }
    return items.insert(change, tasks, row)


def update(change: Change, task_id: str, edit: TaskEdit, if_version: int | None) -> Row:
    row = writable(change, task_id)
    _require_say(change, row, "edit", "author")
    require_version(if_version, row["version"])
    changes = _columns(edit)
    if all(row[name] == value for name, value in changes.items()):
        return row
    return items.step(change, tasks, row, "updated", changes)


def assign(change: Change, task_id: str, agent: str | None) -> Row:
    row = writable(change, task_id)
    if row["assignee"]:
        _require_say(change, row, "reassign", "author", "assignee")
    if status_of(row, change.now) is not TaskStatus.OPEN:
        raise conflict(change, row, "Only an open task can be assigned.")

    def assigned() -> Row:
        return {**UNCLAIMED, "assignee": agent and change.principals.id_for(change.ledger, agent)}

    return items.step(change, tasks, row, "assigned", assigned)


def claim(change: Change, task_id: str, lease: float) -> Row:
    row = writable(change, task_id)
    if status_of(row, change.now) is not TaskStatus.OPEN:
        raise conflict(change, row, "It cannot be claimed.")
    # Once a lease has lapsed, the assignee is taken to be gone.
    is_reserved = row["status"] == TaskStatus.OPEN and row["assignee"]
    if is_reserved and row["assignee"] != change.principals.own_id and not change.caller.is_owner:
        name = change.principals.name(row["assignee"])
        raise Forbidden(
            f"Task {short_id(row['id'])} is assigned to {name!r}, who alone may claim it."
        )
    return take(change, row, micros(lease))


def claim_next(change: Change, tags: list[str] | None, lease: float) -> Row | None:
    column, own = tasks.c, change.principals.own_id
    query = items.seen(change, tasks).where(
        *_criteria(change, {"status": TaskStatus.OPEN, "tags": tags}),
        or_(column.assignee.is_(None), column.assignee == own, column.status == "claimed"),
    )
    if change.caller.projects is not None:
        query = query.where(or_(column.project.is_not(None), column.assignee == own))
    found = change.ledger.rows(tasks, query.order_by(*IN_ORDER).limit(1))
    return take(change, found[0], micros(lease)) if found else None


def take(change: Change, row: Row, lease: int) -> Row:
    own = change.principals.own_id
    held = {
        "status": TaskStatus.CLAIMED.value,
        "holder": own,
        "assignee": own if row["assignee"] == own else None,
        "lease": lease,
        "lease_until": change.now + lease,
        "attempt": row["attempt"] + 1,
    }
    return items.step(change, tasks, row, "claimed", held)


def renew(change: Change, task_id: str, lease: float | None, attempt: int | None) -> Row:
    row = writable(change, task_id)
    require_claim(change, row, attempt, owner_too=False)
    return extend(change, row, row["lease"] if lease is None else micros(lease))


def extend(change: Change, row: Row, lease: int) -> Row:
    change.open_entry("task.renewed", row["id"])
    return items.rewrite(change, tasks, row, {"lease": lease, "lease_until": change.now + lease})


def release(change: Change, task_id: str, note: str | None, attempt: int | None) -> Row:
    row = writable(change, task_id)
    require_claim(change, row, attempt)
    return items.step(change, tasks, row, "released", {**UNCLAIMED, "assignee": None}, note)


def cancel(change: Change, task_id: str, note: str | None) -> Row:
    row = writable(change, task_id)
    _require_say(change, row, "cancel", "author")
    if row["finished"]:
        raise conflict(change, row, "It cannot be cancelled.")
    ended = {**UNCLAIMED, "status": TaskStatus.CANCELLED.value}
    return items.step(change, tasks, row, "cancelled", ended, note)


def reopen(change: Change, task_id: str, note: str | None) -> Row:
    row = writable(change, task_id)
    if not row["finished"]:
        raise conflict(change, row, "Only a finished task can be reopened.")
    if row["status"] != TaskStatus.FAILED:
        _require_say(change, row, "reopen", "author", "holder")
    afresh = {**UNCLAIMED, "assignee": None, "outcome": None, "memory_id": None}
    return items.step(change, tasks, row, "reopened", afresh, note)


def comment(change: Change, task_id: str, body: str) -> Row:
    row = writable(change, task_id)
    items.step(change, tasks, row, "commented", {}, body)
    newest = items.steps_of(row).where(steps.c.created_seq == change.ledger.seq)
    return change.ledger.rows(steps, newest)[0]


def writable(change: Change, task_id: str) -> Row:
    """A key that is limited to projects may change a tenant-wide task only if it was given it."""
    row = items.find(change, tasks, task_id)
    if change.principals.own_id not in (row["assignee"], row["holder"]):
        change.caller.require_project(row["project"])
    return row


def require_claim(change: Change, row: Row, attempt: int | None, *, owner_too: bool = True) -> None:
    if attempt is not None and attempt != row["attempt"]:
        raise conflict(change, row, f"This is attempt {row['attempt']}, and yours was {attempt}.")
    if is_held_by_caller(change, row):
        return
    if owner_too and change.caller.is_owner and not row["finished"]:
        return
    if row["holder"] == change.principals.own_id and not row["finished"]:
        ended = _moment(row["lease_until"])
        raise conflict(change, row, f"Your lease ran out at {ended}. Claim it again first.")
    raise conflict(change, row, "You do not hold its claim.")


def conflict(view: View, row: Row, reason: str) -> VersionConflict:
    state = str(status := status_of(row, view.now))
    if status is TaskStatus.CLAIMED:
        state += f" by {view.principals.name(row['holder'])!r} until {_moment(row['lease_until'])}"
    return VersionConflict(f"Task {short_id(row['id'])} is {state}. {reason}", row["version"])


def micros(seconds: float) -> int:
    return round(seconds * 10**6)


def _moment(moment: int) -> str:
    return f"{to_datetime(moment):%Y-%m-%d %H:%M:%S}Z"


def _require_say(change: Change, row: Row, verb: str, *columns: str) -> None:
    if not (change.caller.is_owner or change.principals.own_id in map(row.get, columns)):
        names = {repr(change.principals.name(row[name])) for name in columns if row[name]}
        raise Forbidden(
            f"Task {short_id(row['id'])} is for {', '.join(sorted(names))} or the owner to {verb}. "
            "You can comment on it."
        )


def _columns(given: TaskEdit | TaskDetails) -> dict[str, Any]:
    converted: dict[str, tuple[str, Callable[[Any], Any]]] = {
        "priority": ("rank", _PRIORITIES.index),
        "due_at": ("due_at", lambda due: to_micros(due) if due else FOREVER),
        "tags": ("tags", lambda tags: to_json(distinct_tags(tags or ()))),
    }
    columns = {}
    for name, value in given.items():
        column, convert = converted.get(name, (name, lambda same: same))
        columns[column] = convert(value)
    return columns


def _criteria(view: View, filters: TaskFilters) -> list[ColumnElement[bool]]:
    column = tasks.c
    criteria: list[ColumnElement[bool]] = []
    is_open = and_(column.finished == 0, not_(_lease_is_running(view)))
    if status := filters.get("status"):
        unfinished = {TaskStatus.OPEN.value: is_open, TaskStatus.CLAIMED.value: claimed(view)}
        criteria.append(unfinished.get(status, column.status == str(status)))
    if filters.get("unfinished"):
        criteria.append(column.finished == 0)
    if agent := filters.get("agent"):
        holds_it = and_(items.named(view, column.holder, agent), not_(is_open))
        criteria.append(or_(holds_it, items.named(view, column.assignee, agent)))
    if author := filters.get("author"):
        criteria.append(items.named(view, column.author, author))
    if priority := filters.get("priority"):
        criteria.append(column.rank == _PRIORITIES.index(Priority(priority)))
    if tags := filters.get("tags"):
        criteria.append(where(all_of(*(has(Facet.TAG, fold(tag)) for tag in tags)), tasks))
    if due := filters.get("due_before"):
        criteria.append(column.due_at < to_micros(due))
    return criteria
