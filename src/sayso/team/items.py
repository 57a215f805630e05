"""What all team state shares: it is read through the gate, and changed by steps that are kept."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Select, Table

from sayso.core import trust
from sayso.core.conditions import SHARED, Facet, holds, label
from sayso.core.errors import InvalidInput, NotFound
from sayso.core.names import SHORT_ID_LENGTH, digest, fold, new_id, short_id, to_json
from sayso.core.records import Page
from sayso.core.team_records import Step
from sayso.core.times import to_datetime
from sayso.governance.screening import screen
from sayso.journal.ledger import of_tenant
from sayso.memory.change import Change
from sayso.memory.view import View
from sayso.store.database import where
from sayso.store.tables import Row, as_rows, receipts
from sayso.store.team_tables import ITEMS, checkpoints, messages, profiles, steps, tasks

KIND_OF = {table: kind for kind, table in ITEMS.items()}

# The columns that hold what an agent wrote.
WORDS = {
    tasks: ("title", "description", "expected_outcome", "tags", "outcome"),
    messages: ("subject", "body"),
    checkpoints: ("work", "thread", "step", "next_steps", "risks", "notes"),
    profiles: ("description", "capabilities"),
}
LISTS = ("tags", "next_steps", "risks", "capabilities", "memory_ids")

_FINISHED = ("completed", "failed", "cancelled", "abandoned")


def labels_for(projects: Iterable[str | None], readers: Iterable[str] = ()) -> str:
    """Label a row for the gate. With no `readers`, it is private to nobody."""
    labels = [label(Facet.PROJECT, project or SHARED) for project in projects]
    labels += (label(Facet.PRIVATE_TO, reader) for reader in list(readers) or [SHARED])
    return " ".join(labels)


def seen(view: View, table: Table, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Start a query on the rows that the caller may see."""
    return of_tenant(table, *columns).where(
        where(view.gate.in_reach, table), table.c.withdrawn.is_(None)
    )


def is_seen(view: View, row: Row) -> bool:
    return row["withdrawn"] is None and holds(view.gate.in_reach, row)


def with_id(view: View, table: Table, item_id: str) -> list[Row]:
    """Return the rows with this id or short id, whether or not the caller may see them."""
    column = table.c.short_id if len(item_id) == SHORT_ID_LENGTH else table.c.id
    return view.snapshot.find_all(column, [item_id.lower()])


def find(view: View, table: Table, item_id: str) -> Row:
    found = [row for row in with_id(view, table, item_id) if is_seen(view, row)]
    if len(found) == 1:
        return found[0]
    kind = KIND_OF[table]
    if found:
        raise NotFound(f"Several {kind}s have the short id {item_id!r}. Use the full id.")
    raise NotFound(" ".join([f"No {kind} has the id {item_id!r}.", *view.snapshot.warnings]))


def paged(
    view: View,
    table: Table,
    query: Select[*tuple[Any, ...]],
    *,
    limit: int,
    cursor: str | None,
    newest_first: bool = True,
) -> tuple[list[Row], str | None]:
    """Return a page of a query's rows in order of creation, and the next page's cursor."""
    order = table.c.created_seq
    if cursor is not None:
        query = query.where(order < int(cursor) if newest_first else order > int(cursor))
    query = query.order_by(order.desc() if newest_first else order).limit(limit + 1)
    found = list(as_rows(table, view.snapshot.execute(query)))
    rows = [row for row in found[:limit] if view.snapshot.is_intact(table, row)]
    return rows, str(found[limit - 1]["created_seq"]) if len(found) > limit else None


def named(view: View, column: ColumnElement[str], name: str) -> ColumnElement[bool]:
    return column.in_(view.principals.ids_named(name))


def name_of(view: View, principal_id: str | None) -> str | None:
    return None if principal_id is None else view.principals.name(principal_id)


def common_fields(view: View, row: Row) -> dict[str, Any]:
    return {
        "id": row["id"],
        "author": view.principals.name(row["author"]),
        "trust": trust.to_fraction(row["trust"]),
        "project": row["project"],
        "flagged": row["flagged"],
        "version": row["version"],
        "created_at": to_datetime(row["created_at"]),
        "updated_at": to_datetime(row["updated_at"]),
    }


def work_key(work: str) -> str:
    return digest(fold(work))


def words_of(table: Table, row: Row) -> str:
    parts = (
        json.loads(row[name]) if name in LISTS else [row[name]]
        for name in WORDS[table]
        if row.get(name)
    )
    return "\n".join(text for part in parts for text in part)


def start(change: Change, table: Table, action: str) -> str:
    """Open the entry for a new row, and return the row's id."""
    item_id = new_id()
    change.open_entry(f"{KIND_OF[table]}.{action}", item_id)
    return item_id


def insert(change: Change, table: Table, fields: Row) -> Row:
    """Add the row whose entry `start` has opened."""
    row = {
        "short_id": short_id(fields["id"]),
        "author": change.principals.own_id,
        "trust": change.caller.ceiling,
        "version": 1,
        "created_seq": change.ledger.seq,
        "created_at": change.now,
        "updated_at": change.now,
        **fields,
    }
    return change.ledger.insert(table, _completed(table, row))


def step(
    change: Change,
    table: Table,
    old: Row,
    action: str,
    changes: Row | Callable[[], Row],
    body: str | None = None,
) -> Row:
    """Journal a change, and keep what it replaced. A callable runs inside the entry."""
    change.open_entry(f"{KIND_OF[table]}.{action}", old["id"])
    wanted = changes() if callable(changes) else changes
    after = {name: value for name, value in wanted.items() if value != old[name]}
    if after.keys() & set(WORDS[table]) and change.caller.ceiling < old["trust"]:
        after["trust"] = change.caller.ceiling
    kept = {
        "id": new_id(),
        "subject": old["id"],
        "kind": KIND_OF[table],
        "action": action,
        "author": change.principals.own_id,
        "trust": change.caller.ceiling,
        "flagged": _suspicion(body or "", change.caller.ceiling),
        "created_seq": change.ledger.seq,
        "created_at": change.now,
        "body": body,
        "before": to_json({name: old[name] for name in after}),
        "after": to_json(after),
    }
    change.ledger.insert(steps, kept)
    return rewrite(change, table, old, after) if after else old


def rewrite(change: Change, table: Table, old: Row, changes: Row) -> Row:
    """Change a row within the entry that is open."""
    row = {**old, **changes, "version": old["version"] + 1, "updated_at": change.now}
    return change.ledger.replace(table, old, _completed(table, row, old))


def history(view: View, table: Table, item_id: str, limit: int, cursor: str | None) -> Page[Step]:
    query = steps_of(find(view, table, item_id))
    rows, more = paged(view, steps, query, limit=limit, cursor=cursor, newest_first=False)
    return view.page((step_record(view, row) for row in rows), more)


def steps_of(item: Row) -> Select[*tuple[Any, ...]]:
    return of_tenant(steps).where(steps.c.subject == item["id"], steps.c.withdrawn.is_(None))


def step_record(view: View, row: Row) -> Step:
    table, before = ITEMS[row["kind"]], json.loads(row["before"])
    return Step(
        id=row["id"],
        subject=row["subject"],
        action=row["action"],
        author=view.principals.name(row["author"]),
        trust=trust.to_fraction(row["trust"]),
        body=row["body"],
        replaced={
            name: json.loads(value) if name in LISTS else value
            for name, value in before.items()
            if name in WORDS[table] and value not in (None, "[]")
        },
        flagged=row["flagged"] or screen(words_of(table, before)),
        at=to_datetime(row["created_at"]),
    )


def once(
    change: Change,
    table: Table,
    request: tuple[str, Mapping[str, Any]],
    decide: Callable[[], Row | None],
) -> Row | None:
    """Decide, unless the arguments' `request_id` was seen before: then return that row as it is."""
    if not (request_id := request[1].get("request_id")):
        return decide()
    receipt_id, asked = change.receipt_id(request_id), change.request(*request)
    if first := change.ledger.find(receipts.c.id, receipt_id):
        if first["request"] != asked:
            raise InvalidInput(f"request_id: {request_id!r} was used for a different write")
        row = change.ledger.find(table.c.id, first["subject"])
        if row is None or row["withdrawn"]:
            raise NotFound("That request was carried out, and the owner has since taken it back.")
        return row
    if (row := decide()) is not None:
        change.keep_receipt(receipt_id, asked, row["id"], "{}")
    return row


def _completed(table: Table, row: Row, old: Row | None = None) -> Row:
    """Fill in the columns that follow from the rest."""
    done = dict(row)
    if old is None or any(row[name] != old[name] for name in (*WORDS[table], "trust")):
        done["flagged"] = _suspicion(words_of(table, row), row["trust"])
    if "finished" in table.c:
        done["finished"] = int(row["status"] in _FINISHED)
    if table is checkpoints:
        done["work_key"] = work_key(row["work"])
    if table is tasks:
        tags = (label(Facet.TAG, fold(tag)) for tag in json.loads(row["tags"]))
        done["labels"] = " ".join([labels_for([row["project"]]), *tags])
    return done


def _suspicion(text: str, level: int) -> str | None:
    return screen(text) if text and level < trust.USER else None
