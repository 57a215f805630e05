"""What the readers share: streaming a file's records, and making turns and items of them."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TextIO

from pydantic import TypeAdapter

from sayso.core import limits
from sayso.core.archive_inputs import CompleteItem
from sayso.core.characters import as_name, storable
from sayso.core.errors import InvalidInput
from sayso.core.inputs import Name, TurnInput
from sayso.core.validation import validated
from sayso.exchange.found import BadLine, BadRecord, Found, PlacedItem, PlacedTurn
from sayso.formats.json_records import Spelled, items_in, lines_in, object_in

Record = dict[str, Any]

TURN = TypeAdapter(TurnInput)
_ITEM: TypeAdapter[Any] = TypeAdapter(CompleteItem)
_NAMES = TypeAdapter(dict[str, Name])

# What a reader raises on meeting a field that is missing, or holds another type than it should.
_OF_ANOTHER_SHAPE = (
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
    OverflowError,
    RecursionError,
)

# Later than this in seconds is past the year 5000, so it counts milliseconds.
_LATEST_SECONDS = 1e11


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One file. `wrapper` is the field that holds its records, unless they stand by themselves."""

    name: str
    text: TextIO
    is_lines: bool
    wrapper: str | None
    thread: str
    tenant_from: str | None
    day_first: bool | None

    def records(self) -> Iterator[Spelled]:
        return lines_in(self.text) if self.is_lines else items_in(self.text, self.wrapper)


Reader = Callable[[Reading], Iterable[Found]]


def each_record(reading: Reading, read: Callable[[Record], Iterable[Found]]) -> Iterator[Found]:
    """A record that cannot be read is reported, and the rest still are."""
    for count, (line, record) in enumerate(reading.records(), start=1):
        try:
            yield from read(object_in(record))
        except (InvalidInput, *_OF_ANOTHER_SHAPE) as error:
            cause = str(error) if isinstance(error, InvalidInput) else "is not of the known shape"
            # An export is often one line.
            yield (BadLine if reading.is_lines else BadRecord)(
                line=line if reading.is_lines else count, cause=cause
            )


def turn(thread: str, text: str, metadata: Record, **fields: Any) -> PlacedTurn:
    given = {**present(fields), "text": storable(text), "metadata": present(metadata)}
    thread = checked_name("thread", thread)
    return PlacedTurn(tenant=None, thread=thread, turn=validated(TURN, given))


def item(kind: str, *, tenant: str | None = None, **fields: Any) -> PlacedItem:
    given = present(fields) | {"kind": kind}
    if "value" in fields:
        given["value"] = fields["value"]
    if isinstance(given.get("text"), str):
        given["text"] = storable(given["text"])
    return PlacedItem(tenant=tenant, item=validated(_ITEM, given))


def tenant_of(reading: Reading, record: Record) -> str | None:
    if (field := reading.tenant_from) is None:
        return None
    value = record.get(field)
    return checked_tenant(field, str(value) if type(value) is int else value)


def checked_tenant(field: str, value: object) -> str:
    if value is None or value == "":
        raise InvalidInput(f"{field}: is required, since it names the tenant")
    return checked_name(field, value)


def checked_name(field: str, value: object) -> str:
    return validated(_NAMES, {field: value})[field]


def present(fields: Record) -> Record:
    return {name: value for name, value in fields.items() if value is not None and value != ""}


def one_line(value: object, length: int = limits.NAME) -> str | None:
    """Make a name of a label that another product allowed to be anything."""
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value)
    return as_name(storable(text), length) or None


def moment(value: object) -> object:
    """Turn a time since 1970 into a date. Anything else is for validation to judge."""
    if not isinstance(value, int | float) or isinstance(value, bool):
        return value
    try:
        return datetime.fromtimestamp(value / 1000 if value > _LATEST_SECONDS else value, UTC)
    except (OverflowError, OSError, ValueError):
        return value


def texts_of(content: object) -> str:
    """Return what a message says in words, be it a string or a list of typed blocks."""
    blocks = content if isinstance(content, list) else [content]
    texts = (
        each.get("text") if isinstance(each, dict) and each.get("type") == "text" else each
        for each in blocks
    )
    return "\n\n".join(each for each in texts if isinstance(each, str) and each.strip())
