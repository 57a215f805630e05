"""What is in use in a tenant: its projects, and its metadata keys."""

import json
from collections import Counter, defaultdict
from typing import Any

from sayso.core.conditions import all_of
from sayso.core.errors import Forbidden
from sayso.core.inputs import Filters
from sayso.core.names import FILE_KEY, canonical_json, digest, new_id
from sayso.core.records import MetadataKey, Page, Project
from sayso.governance.screening import screen
from sayso.journal.ledger import of_tenant
from sayso.memory.browsing import wanted
from sayso.memory.change import Change
from sayso.memory.counting import readable_counts
from sayso.memory.view import View
from sayso.store.database import where
from sayso.store.tables import Row, memories, projects

_EXAMPLES = 5
_LONGEST_EXAMPLE = 200


def list_projects(view: View) -> Page[Project]:
    if not view.caller.scopes.allow_reading:
        return view.page([])
    counts = _counts(view)
    described = {name: row["description"] for name, row in _descriptions(view).items()}
    names = view.gate.shown_projects(sorted(counts.keys() | described.keys()))
    return view.page(
        Project(name=name, description=described.get(name), counts=dict(counts[name]))
        for name in names
    )


def _descriptions(view: View) -> dict[str, Row]:
    query = of_tenant(projects).where(projects.c.revoked_by.is_(None))
    rows = view.snapshot.rows(projects, query.order_by(projects.c.created_seq))
    return {row["name"]: row for row in rows}


def _counts(view: View) -> defaultdict[str, dict[str, int]]:
    counts: defaultdict[str, dict[str, int]] = defaultdict(Counter)
    for kind, names, count in readable_counts(view):
        for name in json.loads(names):
            counts[name][kind] += count
    return counts


def describe_project(change: Change, name: str, description: str | None) -> Project:
    change.caller.require_project(name)
    old = _descriptions(change).get(name)
    if old is None or old["description"] != description:
        if old and old["trust"] > change.caller.ceiling:
            raise Forbidden("The owner described this project, and only the owner can change that.")
        if not change.caller.is_owner and (found := screen(f"{name}\n{description or ''}")):
            raise Forbidden(f"description: this text {found}, so only the owner may write it")
        change.open_entry("project.updated" if old else "project.created", digest(name))
        said = {"id": new_id(), "name": name, "description": description}
        who = {"author": change.principals.own_id, "trust": change.caller.ceiling}
        when = {"recorded_at": change.now, "created_seq": change.ledger.seq}
        change.ledger.insert(projects, {**said, **who, **when})
    return Project(name=name, description=description, counts=dict(_counts(change)[name]))


def metadata_keys(view: View, filters: Filters, limit: int) -> Page[MetadataKey]:
    query = of_tenant(memories, memories.c.id, memories.c["metadata"]).where(
        memories.c["metadata"] != "{}",
        where(all_of(view.gate.readable, wanted(view, filters)), memories),
    )
    counts: Counter[str] = Counter()
    examples: defaultdict[str, dict[str, tuple[str, Any]]] = defaultdict(dict)
    for memory_id, metadata in view.snapshot.execute(query.order_by(memories.c.created_seq)):
        for key, value in json.loads(metadata).items():
            if key == FILE_KEY:
                continue
            counts[key] += 1
            if len(examples[key]) < _EXAMPLES:
                examples[key].setdefault(canonical_json(value), (memory_id, value))
    keys = sorted(counts, key=lambda key: (-counts[key], key))[:limit]
    # Only the rows that are quoted need their seals checked.
    intact = view.memories_by_id({row_id for key in keys for row_id, _ in examples[key].values()})
    return view.page(
        MetadataKey(
            key=key,
            count=counts[key],
            examples=[
                value
                for spelled, (row_id, value) in examples[key].items()
                if row_id in intact and len(spelled) <= _LONGEST_EXAMPLE
            ],
        )
        for key in keys
        if any(row_id in intact for row_id, _ in examples[key].values())
    )
