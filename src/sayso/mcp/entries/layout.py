"""What entries are made of, and how one is cut to the room that it has."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import singledispatch
from typing import Any, TypeVar

from sayso.core.names import to_json
from sayso.mcp.quoting import clipped, named, quoted

T = TypeVar("T")

# A list gets one item for this many characters of room.
_ROOM_PER_ITEM = 40


@dataclass(frozen=True)
class Entry:
    text: str
    data: dict[str, Any]


class Room:
    """Cuts each stored string to `size` characters and each list in proportion, and notes it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.has_cut = False

    def text(self, text: str) -> str:
        self.has_cut |= len(text) > self.size
        return clipped(text, self.size)

    def name(self, name: str) -> str:
        """A result means little without its names, so they give way after its text."""
        self.has_cut |= len(name) > 4 * self.size
        return clipped(name, 4 * self.size)

    def value(self, value: Any) -> Any:
        spelled = value if isinstance(value, str) else to_json(value)
        return value if len(spelled) <= self.size else self.text(spelled)

    def some(self, items: Sequence[T]) -> Sequence[T]:
        kept = items[: self.size // _ROOM_PER_ITEM]
        self.has_cut |= len(kept) < len(items)
        return kept

    def names(self, names: Sequence[str]) -> list[str]:
        return [self.name(name) for name in self.some(names)]


@singledispatch
def describe(record: object, room: Room) -> Entry:
    raise TypeError(f"A reply cannot show a {type(record).__name__}.")


def entry_for(record: object, size: int) -> Entry:
    room = Room(size)
    return marked(describe(record, room), room)


def marked(entry: Entry, room: Room) -> Entry:
    if not room.has_cut:
        return entry
    first, newline, rest = entry.text.partition("\n")
    return Entry(f"{first} [cut]{newline}{rest}", {**entry.data, "cut": True})


def line(
    kind: str, about: dict[str, Any], said: str = "", content: dict[str, Any] | None = None
) -> Entry:
    text = f"[{kind} {pairs(about)}] {said}".rstrip()
    return Entry(text, {"kind": kind, **about, **(content or {})})


def pairs(fields: dict[str, Any]) -> str:
    return " ".join(
        f"{name}={named(value) if isinstance(value, str) else quoted(value)}"
        for name, value in fields.items()
    )


def present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and value != []}


def stamp(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="minutes").replace("+00:00", "Z") if moment else None
