"""Carrying one writer's change over to a text or value that is no longer the one it changed."""

from typing import Any

from sayso.core.aligning import Alignment

_ABSENT: Any = object()


def merged_text(before: str, after: str, target: str) -> str:
    """Do to `target` what made `after` of `before`, by lines. Where they clash, the change wins."""
    if before == target:
        return after
    base = before.split("\n")
    changes, undone = _hunks(base, after.split("\n")), _hunks(base, target.split("\n"))
    changed = {line for start, stop, _ in changes for line in range(start, stop)}
    if all(place in changed for place, line in enumerate(base) if line.strip()):
        return after
    dropped = changed | {line for start, stop, _ in undone for line in range(start, stop)}
    added: dict[int, list[str]] = {}
    for start, stop, lines in undone:
        is_overwritten = {start - 1, start} <= changed or not changed.isdisjoint(range(start, stop))
        added[start] = [] if is_overwritten else lines
    for start, _, lines in changes:
        added[start] = added.get(start, []) + lines
    merged: list[str] = []
    for place in range(len(base) + 1):
        merged += added.get(place, [])
        merged += [] if place in dropped else base[place : place + 1]
    return "\n".join(merged)


def merged_value(before: Any, after: Any, target: Any) -> Any:
    """The same for JSON, by key and by item. What keeps nothing of `before` replaces it whole."""
    if after == before:
        return target
    if all(isinstance(each, dict) for each in (before, after, target)):
        if before and before.keys().isdisjoint(after):
            return after
        values = {
            key: merged_value(*(each.get(key, _ABSENT) for each in (before, after, target)))
            for key in {**target, **after}
        }
        return {key: value for key, value in values.items() if value is not _ABSENT}
    if all(isinstance(each, list) for each in (before, after, target)):
        if before and not any(item in after for item in before):
            return after
        kept = [item for item in target if item in after or item not in before]
        return kept + [item for item in after if item not in before and item not in kept]
    return after


def _hunks(base: list[str], other: list[str]) -> list[tuple[int, int, list[str]]]:
    """Return where `other` departs from `base`, and its lines there."""
    steps = Alignment(base, other).get_opcodes()
    return [(start, stop, other[a:b]) for step, start, stop, a, b in steps if step != "equal"]
