"""What the readers find in files, and hand on to be stored."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sayso.core.archive_inputs import ImportItem
    from sayso.core.inputs import TurnInput


@dataclass(frozen=True, kw_only=True)
class PlacedTurn:
    """A turn and where it goes. No `tenant` means the handle's own."""

    tenant: str | None
    thread: str
    turn: "TurnInput"


@dataclass(frozen=True, kw_only=True)
class PlacedItem:
    """Anything but a turn. Its `trust` is the most that it may have."""

    tenant: str | None
    item: "ImportItem"


@dataclass(frozen=True, kw_only=True)
class BadLine:
    line: int
    cause: str


class BadRecord(BadLine):
    """`line` counts the records of a file that is one JSON value."""


@dataclass(frozen=True)
class Skipped:
    """What is left out on purpose."""

    reason: str
    count: int = 1


@dataclass(frozen=True)
class Caution:
    warning: str


@dataclass(frozen=True)
class Opened:
    """Comes before what a file holds. Nobody here vouches for one that `is_foreign`."""

    name: str
    format: str
    is_foreign: bool


Found = PlacedTurn | PlacedItem | BadLine | Skipped | Caution | Opened
