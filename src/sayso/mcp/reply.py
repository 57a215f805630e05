"""A tool's answer, as text and as data, which together stay within a budget of tokens."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sayso.core.errors import (
    Forbidden,
    InvalidInput,
    NotFound,
    SaysoError,
    Unauthenticated,
    Unavailable,
    VersionConflict,
)
from sayso.core.records import GraphReceipt, Receipt
from sayso.mcp.entries import Entry, entry_for
from sayso.mcp.quoting import clipped, one_line, quoted

DEFAULT_BUDGET = 2_000
LEAST_BUDGET = 300
GREATEST_BUDGET = 100_000

# What the protocol wraps around a reply.
_ENVELOPE_TOKENS = 60
# A writer knows what it wrote, so a receipt repeats only the start of it.
RECEIPT_ROOM = 200
_MESSAGE_LENGTH = 600
_WARNINGS_SHOWN = 3

_TOKEN = re.compile(r"[A-Za-z]{1,8}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,2}|[^ ]")

_NEXT_STEPS: dict[type[SaysoError], str] = {
    InvalidInput: "Nothing was changed. Correct that and call again.",
    NotFound: "Use search to find what exists, and take ids and names from its results.",
    VersionConflict: "Read it again before you go on; an edit needs the new if_version.",
    Unauthenticated: "Do not retry: tell the user that Sayso needs a working key.",
    Forbidden: "Repeating this call will not help. If it is needed, ask the store's owner.",
    Unavailable: "Try once more. If that fails, go on without memory and tell the user why.",
    SaysoError: "Go on without it, and tell the user that the server's log has the cause.",
}


@dataclass(frozen=True)
class Reply:
    """`text` and `data` say the same, since some clients show a model one and some the other.

    Plain prose needs no `data`.
    """

    text: str
    data: dict[str, Any] | None = None
    is_error: bool = False

    @property
    def tokens(self) -> int:
        """Estimate the serialised whole. Ids and punctuation cost more than their length says."""
        wire = json.dumps([self.text, self.data], ensure_ascii=False)
        return _ENVELOPE_TOKENS + max(len(wire.encode()) // 3, len(_TOKEN.findall(wire)))


def compose(
    lines: Sequence[str],
    data: dict[str, Any],
    *,
    warnings: Sequence[str] = (),
    more: str | None = None,
    room: int = _MESSAGE_LENGTH,
) -> Reply:
    lines, data = list(lines), dict(data)
    if distinct := list(dict.fromkeys(warnings)):
        # Warnings are the last thing to give way when room is short.
        shown = [clipped(each, 4 * room) for each in distinct[:_WARNINGS_SHOWN]]
        if len(distinct) > len(shown):
            shown.append(f"And {len(distinct) - len(shown)} more.")
        data["warnings"] = shown
        lines += [f"Warning: {one_line(each)}" for each in shown]
    if more:
        data["more"] = more
        lines.append(more)
    return Reply("\n".join(lines), data)


def largest(build: Callable[[int], Reply], most: int, budget: int) -> Reply:
    """Return `build(n)` for the greatest n from 1 to `most` that fits, or else for 1."""
    # The whole is tried first: needing no word of what is left out, it can be the smaller.
    if (whole := build(most)).tokens <= budget:
        return whole
    fitting = bisect_left(range(1, most), True, key=lambda n: build(n).tokens > budget)
    return build(max(fitting, 1))


def listing(
    records: Sequence[object],
    *,
    budget: int,
    resume: Callable[[int], str],
    empty: str,
    has_more: bool = False,
    warnings: Sequence[str] = (),
) -> Reply:
    """Show as many records as fit, and at least a part of the first.

    `resume(n)` spells the argument that gets what follows the first n of them.
    """

    def build(count: int, room: int) -> Reply:
        entries = [entry_for(record, room) for record in records[:count]]
        more = None
        if has_more or count < len(records):
            more = f"More exists: call again with {resume(count)}."
        return _of_entries(entries, warnings, more, room)

    if not records:
        return compose(
            [empty], {"results": [], "hint": empty}, warnings=warnings, room=budget // 20
        )
    # No one long entry may crowd out all the others.
    usual_room = budget * 2 // 3
    if build(1, usual_room).tokens > budget:
        return largest(lambda room: build(1, room), usual_room, budget)
    return largest(lambda count: build(count, usual_room), len(records), budget)


def _of_entries(
    entries: list[Entry], warnings: Sequence[str], more: str | None, room: int
) -> Reply:
    lines, results = [each.text for each in entries], [each.data for each in entries]
    return compose(lines, {"results": results}, warnings=warnings, more=more, room=room)


def receipt(done: Receipt | GraphReceipt) -> Reply:
    """Say what a write did, and what stands now."""
    subject = "memory" if isinstance(done, Receipt) else "relation"

    def build(room: int) -> Reply:
        entry = entry_for(getattr(done, subject), room)
        # The reason is quoted because it can hold another author's name.
        lines = [f"{done.outcome}: {quoted(done.reason)}", entry.text]
        data = {"outcome": done.outcome.value, "reason": done.reason, subject: entry.data}
        return compose(lines, data, warnings=done.warnings, room=room)

    return largest(build, RECEIPT_ROOM, DEFAULT_BUDGET)


def failure(error: SaysoError) -> Reply:
    kind = next(each for each in type(error).__mro__ if each in _NEXT_STEPS)
    cause = one_line(clipped(str(error), _MESSAGE_LENGTH)).rstrip(".")
    # The core names operations as Python spells them.
    message = f"{cause.replace('use facts.set', 'use set_fact')}. {_NEXT_STEPS[kind]}"
    data: dict[str, Any] = {"error": type(error).__name__, "message": message}
    if isinstance(error, VersionConflict):
        data["current_version"] = error.current_version
    return Reply(message, data, is_error=True)


def no_such_tool(name: str, known: Iterable[str]) -> Reply:
    return failure(InvalidInput(f"There is no tool {name!r:.60}. There are: {', '.join(known)}"))
