"""The types of operations' arguments. Each carries its own checks, so all doors refuse alike."""

import math
from collections.abc import Iterable
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Any, Required

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WithJsonSchema
from typing_extensions import TypedDict

from sayso.core import limits, trust
from sayso.core.characters import UNFIT_IN_A_NAME, UNSTORABLE, storable
from sayso.core.conditions import metadata_labels
from sayso.core.enums import (
    HoldStatus,
    Kind,
    NoteType,
    ReviewStatus,
    Role,
    RuleKind,
    SearchMode,
    Status,
    TurnRole,
)
from sayso.core.names import to_json
from sayso.core.times import to_utc

_TOO_MANY_DIGITS = 10**limits.DIGITS
_TOO_LONG = f"is longer than {limits.JSON_LENGTH:,} characters as JSON"


def _storable(text: str) -> str:
    if found := UNSTORABLE.search(text):
        raise ValueError(f"holds U+{ord(found[0]):04X}, which is not text")
    return text


def _text(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("is empty")
    return _storable(text)


def _name(name: str) -> str:
    name = _text(name).strip()
    if UNFIT_IN_A_NAME.search(name):
        raise ValueError("holds a line break or another control character")
    return name


def _entity(entity: str) -> str:
    kind, _, name = (part.strip() for part in _name(entity).partition("/"))
    if not (kind and name):
        raise ValueError(f"must be type/id, such as project/atlas, not {entity!r}")
    return f"{kind}/{name}"


def _time(moment: object) -> datetime:
    try:
        if isinstance(moment, str | date):
            return to_utc(moment)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"must be an ISO 8601 time, such as 2027-03-01T09:30Z, not {moment!r:.60}")


def _trust(level: object) -> str | float:
    if isinstance(level, str) and level in trust.LEVELS:
        return level
    try:
        # Flags and query strings bring numbers as text.
        if not isinstance(level, bool) and 0 <= (number := float(str(level))) <= 1:
            return number
    except ValueError:
        pass
    raise ValueError(f"must be user, agent, external or a number from 0 to 1, not {level!r:.60}")


def _json(given: object) -> Any:
    """Return a copy. It stops once that is too long, however vast or circular the original."""
    room = limits.JSON_LENGTH

    def plain(value: object, depth: int) -> Any:
        nonlocal room
        room -= 1 + len(value) if isinstance(value, str) else 1
        if room < 0:
            raise ValueError(_TOO_LONG)
        if isinstance(value, str):
            return _storable(value)
        if not isinstance(value, list | tuple | dict):
            return _scalar(value)
        if depth == limits.JSON_DEPTH:
            raise ValueError(f"is nested more than {limits.JSON_DEPTH} deep")
        if not isinstance(value, dict):
            return [plain(item, depth + 1) for item in value]
        if not all(isinstance(key, str) for key in value):
            raise ValueError("has a key that is not a string")
        return {plain(key, depth): plain(item, depth + 1) for key, item in value.items()}

    copy = plain(given, 0)
    if len(to_json(copy)) > limits.JSON_LENGTH:
        raise ValueError(_TOO_LONG)
    return copy


def _scalar(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"holds {value}, which JSON cannot express")
    if isinstance(value, int) and abs(value) >= _TOO_MANY_DIGITS:
        raise ValueError(f"holds a number of more than {limits.DIGITS} digits")
    if value is None or isinstance(value, int | float):
        return value
    raise ValueError(f"holds a {type(value).__name__}, which is not JSON")


def _filter(metadata: dict[str, Any]) -> dict[str, Any]:
    if sum(1 for _ in metadata_labels(metadata)) > limits.FILTER_VALUES:
        raise ValueError(f"has more than {limits.FILTER_VALUES:,} values to match")
    return metadata


def _query(query: object) -> str:
    """Accept any text at all: what cannot be stored cannot match, so it becomes a space."""
    if not isinstance(query, str):
        raise ValueError("must be text")
    if len(query) > limits.QUERY:
        raise ValueError(f"is longer than {limits.QUERY:,} characters")
    return storable(query, " ")


IS_TEXT = AfterValidator(_text)

# These only describe, for OpenAPI, what the validators enforce in better words.
NOT_EMPTY = Field(json_schema_extra={"minLength": 1})
_TYPE_AND_ID = Field(json_schema_extra={"pattern": "^[^/]+/.+$", "examples": ["project/atlas"]})

Text = Annotated[str, Field(max_length=limits.TEXT), IS_TEXT, NOT_EMPTY]
DocumentText = Annotated[str, Field(max_length=limits.DOCUMENT), IS_TEXT, NOT_EMPTY]
Title = Annotated[str, Field(max_length=limits.TITLE), AfterValidator(_name), NOT_EMPTY]
Name = Annotated[str, Field(max_length=limits.NAME), AfterValidator(_name), NOT_EMPTY]
Entity = Annotated[str, Field(max_length=limits.ENTITY), AfterValidator(_entity), _TYPE_AND_ID]
Source = Annotated[str, Field(max_length=limits.SOURCE), AfterValidator(_name), NOT_EMPTY]
Summary = Annotated[str, Field(max_length=limits.SUMMARY), IS_TEXT, NOT_EMPTY]
Query = Annotated[
    str, PlainValidator(_query), WithJsonSchema({"type": "string", "maxLength": limits.QUERY})
]
Time = Annotated[
    datetime | str, PlainValidator(_time), WithJsonSchema({"type": "string", "format": "date-time"})
]
Trust = Annotated[
    str | float,
    PlainValidator(_trust),
    WithJsonSchema(
        {"anyOf": [{"enum": list(trust.LEVELS)}, {"type": "number", "minimum": 0, "maximum": 1}]}
    ),
]
Json = Annotated[Any, AfterValidator(_json)]
Metadata = Annotated[dict[str, Any], AfterValidator(_json)]
Tags = Annotated[list[Name], Field(max_length=limits.TAGS)]
ProjectNames = Annotated[list[Name], Field(max_length=limits.GRANTS)]
Budget = Annotated[int, Field(ge=1, le=limits.DOCUMENT)]
Confidence = Annotated[int, Field(ge=0, le=100)]
Counter = Annotated[int, Field(ge=0, le=limits.COUNTER)]
Limit = Annotated[int, Field(ge=1, le=limits.PAGE)]
Depth = Annotated[int, Field(ge=1, le=limits.TRAVERSAL_DEPTH)]
Cursor = Annotated[str, Field(pattern=r"^[0-9]{1,15}$")]


def member_of(vocabulary: Any) -> Any:
    """Let callers name an enum's member by its string, and check it as the enum."""

    def member(name: object) -> Any:
        if name not in list(vocabulary):
            raise ValueError(f"must be one of {', '.join(vocabulary)}, not {name!r:.60}")
        return vocabulary(name)

    return PlainValidator(member, json_schema_input_type=vocabulary)


KindName = Annotated[str, member_of(Kind)]
NoteTypeName = Annotated[str, member_of(NoteType)]
TurnRoleName = Annotated[str, member_of(TurnRole)]
RoleName = Annotated[str, member_of(Role)]
ReviewStatusName = Annotated[str, member_of(ReviewStatus)]
StatusName = Annotated[str, member_of(Status)]
ModeName = Annotated[str, member_of(SearchMode)]
RuleKindName = Annotated[str, member_of(RuleKind)]
HoldStatusName = Annotated[str, member_of(HoldStatus)]
Ids = Annotated[list[Name], Field(max_length=limits.BATCH)]


class Common(TypedDict, total=False):
    """What any write may say about its memory."""

    source: Source | None
    trust: Trust | None
    tags: Tags | None
    metadata: Metadata | None
    at: Time | None
    expires_at: Time | None
    derived_from: Annotated[list[Name], Field(max_length=limits.PARENTS)] | None
    private: bool
    everywhere: bool
    request_id: Name | None


class NoteInput(Common, total=False):
    text: Required[Text]
    type: NoteTypeName | None


class TurnInput(Common, total=False):
    text: Required[Text]
    speaker: Name | None
    role: TurnRoleName
    external_id: Name | None


class FactInput(Common, total=False):
    entity: Required[Entity]
    key: Required[Name]
    value: Required[Json]
    summary: Summary | None
    confidence: Required[Confidence]
    valid_from: Time | None
    if_version: Counter | None


class DocumentInput(Common, total=False):
    title: Title | None
    text: DocumentText | None
    id: Name | None
    if_version: Counter | None
    update_if_exists: bool
    path: Source | None
    projects: ProjectNames | None


class Edit(TypedDict, total=False):
    """What `update` may change. What is left out stays, and None clears."""

    text: DocumentText
    type: NoteTypeName
    title: Title
    path: Source | None
    source: Source | None
    trust: Trust
    tags: Tags | None
    metadata: Metadata | None
    at: Time
    expires_at: Time | None


class Filters(TypedDict, total=False):
    """What a result must match. It needs all the tags and all the metadata that are given."""

    kinds: Annotated[list[KindName], Field(max_length=limits.TAGS)] | None
    type: NoteTypeName | None
    tags: Tags | None
    metadata: Annotated[Metadata, AfterValidator(_filter)] | None
    author: Name | None
    entity: Entity | None
    thread: Name | None
    since: Time | None
    until: Time | None
    min_trust: Trust | None
    review_status: ReviewStatusName | None


class BrowseFilters(Filters, total=False):
    """`changed_since` looks at when the current version was written, and sorts by last change.

    Only the owner may ask for the `expired`, or for a `status` other than active.
    """

    title: Title | None
    path: Source | None
    changed_since: Time | None
    status: StatusName
    expired: bool


class SweepFilters(Filters, total=False):
    """Which memories to forget or purge. Only a purge takes a `status`, such as `trashed`."""

    status: StatusName | None


class Verdict(TypedDict, total=False):
    """The owner's choice in a dispute: the id of one of its claims, any value, or both notes."""

    claim: Name | None
    value: Json
    keep_both: bool


class RuleParameters(TypedDict, total=False):
    """Each kind of rule takes some of these. `entity` may be `type/*`."""

    memory_type: Name
    tag: Name
    content_class: Name
    project: Name
    entity: Entity
    key: Name
    authority: Name
    floor: Trust
    max_trust: Trust
    max_results: Counter
    writes: Counter
    seconds: Annotated[int, Field(ge=1, le=10**9)]


class EntryFilters(TypedDict, total=False):
    """What a journal entry must match. `action` is `fact.updated`, or either half of that."""

    author: Name | None
    action: Name | None
    subject: Name | None
    since: Time | None
    until: Time | None


class KeyLimits(TypedDict, total=False):
    """What a key is confined to. `rate_limit` is in requests a minute."""

    projects: ProjectNames | None
    scopes: Annotated[list[Source], Field(max_length=limits.GRANTS)] | None
    service: bool
    expires_at: Time | None
    rate_limit: Annotated[int, Field(ge=1, le=limits.COUNTER)] | None


class Binding(TypedDict):
    """Who a handle is, and where. An empty `project` means none."""

    agent: Name | None
    tenant: Name | None
    project: (
        Annotated[
            str, AfterValidator(lambda name: name and _name(name)), Field(max_length=limits.NAME)
        ]
        | None
    )


def _as_dict(item: object) -> object:
    return {"text": item} if isinstance(item, str) else item


def _batch_of(item: Any) -> Any:
    """Let a bare string stand for `{"text": ...}`."""
    either = BeforeValidator(_as_dict, json_schema_input_type=str | item)
    return Annotated[list[Annotated[item, either]], Field(max_length=limits.BATCH)]


if TYPE_CHECKING:
    Notes = Iterable[str | NoteInput]
    Turns = Iterable[str | TurnInput]
else:
    Notes = _batch_of(NoteInput)
    Turns = _batch_of(TurnInput)
