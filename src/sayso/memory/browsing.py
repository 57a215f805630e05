"""Reading memories of any kind: by id, by version, and by filter."""

from sayso.core.conditions import (
    Among,
    Condition,
    Facet,
    Has,
    Not,
    Within,
    all_of,
    any_of,
    has,
    metadata_labels,
)
from sayso.core.enums import Kind, Status
from sayso.core.errors import NotFound
from sayso.core.inputs import BrowseFilters, Filters
from sayso.core.names import fold
from sayso.core.records import AnyMemory, Page
from sayso.core.times import optional_micros, to_micros
from sayso.core.trust import EXTERNAL, to_thousandths
from sayso.governance.gate import UNPURGED
from sayso.memory import entities, standing
from sayso.memory.aliases import Aliases
from sayso.memory.counting import readable_counts
from sayso.memory.rows import content_of, path_label, title_label
from sayso.memory.view import View
from sayso.store.tables import Row, memories


def wanted(view: View, filters: Filters) -> Condition:
    """Spell a caller's filters as a condition."""
    parts: list[Condition] = [has(Facet.TAG, fold(tag)) for tag in filters.get("tags") or ()]
    parts += [Has(frozenset([each])) for each in metadata_labels(filters.get("metadata") or {})]
    if kinds := filters.get("kinds"):
        parts.append(has(Facet.KIND, *kinds))
    if note_type := filters.get("type"):
        parts.append(has(Facet.NOTE_TYPE, note_type))
    if review_status := filters.get("review_status"):
        parts.append(has(Facet.REVIEW_STATUS, review_status))
    if author := filters.get("author"):
        parts.append(has(Facet.AUTHOR, *view.principals.ids_named(author)))
    if entity := filters.get("entity"):
        named = frozenset(row["id"] for row, _ in entities.naming(view, entity))
        parts.append(any_of(Has(frozenset(Aliases(view).group(entity))), Among(named)))
    if thread := filters.get("thread"):
        parts.append(has(Facet.THREAD, thread))
    since, until = optional_micros(filters.get("since")), optional_micros(filters.get("until"))
    if since is not None or until is not None:
        parts.append(Within("at", since, until))
    if (min_trust := filters.get("min_trust")) is not None:
        parts.append(Within("trust", to_thousandths(min_trust)))
    return all_of(*parts)


def get(view: View, memory_id: str, version: int | None) -> AnyMemory:
    row = view.memory(memory_id)
    if version in (None, row["version"]):
        return view.record(row)
    for memory in _history(view, row, version):
        if memory.version == version:
            return memory
    raise NotFound(f"version: the memory {memory_id!r} has no version {version}")


def history(view: View, memory_id: str) -> Page[AnyMemory]:
    unpurged = all_of(view.gate.known, UNPURGED)
    row = view.memory(memory_id, unpurged if view.caller.is_owner else view.gate.readable)
    return view.page(_history(view, row))


def _history(view: View, row: Row, only: int | None = None) -> list[AnyMemory]:
    if row["kind"] == Kind.FACT:
        return list(standing.timeline(view, row))
    earlier = [
        version
        for version in view.versions(row, only)
        if version["version"] < row["version"] and view.may_show(row, version)
    ]
    superseded: list[Row] = [
        {**row, **content_of(version), "status": Status.SUPERSEDED} for version in earlier
    ]
    return view.records([*superseded, row])


def browse(
    view: View, filters: BrowseFilters, *, limit: int, cursor: str | None
) -> Page[AnyMemory]:
    gate, status = view.gate.readable, filters.get("status", Status.ACTIVE)
    if status != Status.ACTIVE or filters.get("expired"):
        view.caller.require("owner")
        gate = all_of(view.gate.known, has(Facet.STATUS, status))
        gate = all_of(gate, Not(view.gate.unexpired)) if filters.get("expired") else gate
    criteria = []
    if title := filters.get("title"):
        criteria.append(memories.c.title == title_label(title))
    if path := filters.get("path"):
        criteria.append(memories.c.path == path_label(path))
    if since := filters.get("changed_since"):
        criteria.append(memories.c.recorded_at >= to_micros(since))
    condition, order = (
        all_of(gate, wanted(view, filters)),
        memories.c["seq" if since else "created_seq"],
    )
    found: list[AnyMemory] = []
    while True:
        room = limit - len(found)
        page = view.list_memories(
            condition, *criteria, order=order, descending=True, limit=room, cursor=cursor
        )
        rejected = set() if view.caller.is_owner else _rejected(view, page)
        found += [each for each in page if each.id not in rejected]
        cursor = page.next_cursor
        if not rejected or cursor is None or view.gate.max_results is not None:
            return view.page(found, cursor)


def _rejected(view: View, page: list[AnyMemory]) -> set[str]:
    """Return the external facts that lost to a broader one. They wait in case that is revoked."""
    hearsay = [m.id for m in page if m.kind == Kind.FACT and to_thousandths(m.trust) <= EXTERNAL]
    shown = standing.settled(view, list(view.memories_by_id(hearsay).values())) if hearsay else {}
    return {each for each in hearsay if each in shown and shown[each].span.trust > EXTERNAL}


def counts(view: View) -> dict[str, int]:
    by_kind = dict.fromkeys(map(str, Kind), 0)
    for kind, _, count in readable_counts(view):
        by_kind[kind] += count
    return by_kind
