"""Bringing together two changes whose writers had not seen each other's. Neither is lost."""

import json
from typing import Any

from sayso.core import trust
from sayso.core.aligning import Alignment
from sayso.core.enums import Kind, NoteType, ReviewStatus
from sayso.core.names import to_json
from sayso.store.tables import Row

_ABSENT: Any = object()
_WORDS = ("text", "source", "tags", "metadata", "details")


def united_text(before: str, after: str, target: str) -> str:
    """Do to `target` what made `after` of `before`, by lines. Where they clash, both stay."""
    if target in (before, after):
        return after
    base = before.split("\n")
    dropped: set[int] = set()
    added: list[tuple[int, int, list[str]]] = []
    for side in (target.split("\n"), after.split("\n")):
        earlier = list(added)
        for step, start, stop, first, last in Alignment(base, side).get_opcodes():
            if step != "equal":
                dropped.update(range(start, stop))
                there = {x for a, b, lines in earlier if a <= stop and start <= b for x in lines}
                new = [line for line in side[first:last] if line not in there or not line.strip()]
                is_echo = bool(there) and not "".join(new).strip()
                added.append((start, stop, [] if is_echo else new))
    by_place: dict[int, list[str]] = {}
    for start, _, lines in added:
        by_place.setdefault(start, []).extend(lines)
    united: list[str] = []
    for place in range(len(base) + 1):
        united += by_place.get(place, [])
        united += [] if place in dropped else base[place : place + 1]
    return "\n".join(united)


def united_value(before: Any, after: Any, target: Any) -> Any:
    """The same for JSON, by key and by item. Of two values for one key, `after` stands."""
    if after == before:
        return target
    for shape in (dict, list):
        if isinstance(after, shape) and isinstance(target, shape) and not isinstance(before, shape):
            before = shape()
    if isinstance(after, dict) and isinstance(target, dict):
        values = {
            key: united_value(*(each.get(key, _ABSENT) for each in (before, after, target)))
            for key in {**target, **after}
        }
        return {key: value for key, value in values.items() if value is not _ABSENT}
    if isinstance(after, list) and isinstance(target, list):
        kept = [item for item in target if item in after or item not in before]
        return kept + [item for item in after if item not in before and item not in kept]
    return target if after is _ABSENT and target != before else after


def vouched_for(kind: str, merged: Row, state: Row, after: Row) -> dict[str, Any]:
    """Give a mixture of two writers' words no more standing than the weaker of them has."""
    result = dict(merged)
    if merged["projects"] == "[]":
        # Each may have taken it out of one project, and neither meant it for the whole tenant.
        result["projects"] = after["projects"] if state["projects"] != "[]" else "[]"
    is_as_written = all(merged[name] == after[name] for name in _WORDS)
    is_as_it_was = all(merged[name] == state[name] for name in _WORDS)
    if is_as_it_was:
        level = merged["trust"] if is_as_written else min(merged["trust"], state["trust"])
        return result | {"trust": level, "flags": state["flags"] if level < trust.USER else None}
    if is_as_written:
        return result | {"trust": min(merged["trust"], after["trust"]), "flags": after["flags"]}
    result["trust"] = min(state["trust"], after["trust"])
    result["flags"] = state["flags"] or after["flags"]
    details = json.loads(merged["details"])
    if kind == Kind.DOCUMENT and merged["text"] not in (state["text"], after["text"]):
        details["review_status"] = ReviewStatus.PENDING_REVIEW
    elif details.get("type") == NoteType.DIRECTIVE and result["trust"] < trust.USER:
        details["type"] = NoteType.KNOWLEDGE
    return result | {"details": to_json(details)}
