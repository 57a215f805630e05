"""What peers say to each other. Everything here is checked before any of it is believed."""

import json
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast

from pydantic import AfterValidator, Field, TypeAdapter
from typing_extensions import TypedDict

from sayso.core import limits, trust
from sayso.core.errors import InvalidInput
from sayso.core.inputs import (
    Confidence,
    Counter,
    DocumentText,
    Entity,
    Json,
    KindName,
    Metadata,
    Name,
    NoteTypeName,
    ProjectNames,
    ReviewStatusName,
    Source,
    Summary,
    Title,
    TurnRoleName,
)
from sayso.core.times import FOREVER, to_micros
from sayso.core.validation import validated
from sayso.formats.json_records import check_values
from sayso.mesh.passports import Hex, Passport

T = TypeVar("T")

MESSAGE, VERSION, NOTICE = "sayso-message-1", "sayso-version-1", "sayso-notice-1"

_FIRST, _LAST = to_micros("0001-01-01"), to_micros("9999-12-31T23:59:59.999999")


def _expiry(moment: int) -> int:
    if moment != FOREVER and not _FIRST <= moment <= _LAST:
        raise ValueError("is not a time")
    return moment


Id = Annotated[str, Field(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")]
Ids = Annotated[list[Id], Field(max_length=limits.PARENTS)]
# An origin, and an id there.
Principal = Annotated[str, Field(pattern=r"^[0-9a-f]{32}/[^\x00-\x1f]{1,200}$")]
Moment = Annotated[int, Field(ge=_FIRST, le=_LAST)]
Expiry = Annotated[int, AfterValidator(_expiry)]
Tick = Annotated[int, Field(ge=1, le=limits.COUNTER)]
Thousandths = Annotated[int, Field(ge=0, le=trust.USER)]
# A journal's sequence number and the start of its MAC there, or "" for the beginning.
Position = Annotated[str, Field(pattern=r"^([0-9]{1,15}:[0-9a-f]{16})?$")]


class NoteDetails(TypedDict):
    type: NoteTypeName


class FactDetails(TypedDict):
    entity: Entity
    key: Name
    summary: Summary | None


class DocumentDetails(TypedDict):
    title: Title
    path: Source | None
    review_status: ReviewStatusName


class TurnDetails(TypedDict):
    thread: Name
    position: Annotated[int, Field(ge=0, le=2**31)]
    speaker: Name | None
    role: TurnRoleName


DETAILS: dict[str, Any] = {
    "note": NoteDetails,
    "fact": FactDetails,
    "document": DocumentDetails,
    "turn": TurnDetails,
}


class State(TypedDict):
    """A memory as one version left it or found it, but for its text."""

    status: Literal["active", "provisional", "held", "superseded", "archived", "trashed"]
    author: Principal
    source: Source | None
    trust: Thousandths
    projects: ProjectNames
    # Repeats and merges add tags, so a memory can have more than one write may give.
    tags: Annotated[list[Name], Field(max_length=limits.PARENTS)]
    parents: Ids
    at: Moment
    recorded_at: Moment
    expires_at: Expiry
    metadata: Metadata
    details: dict[str, Any]
    flagged: bool


class Claim(TypedDict):
    act: Literal["state", "withdraw", "rule"]
    value: Json
    confidence: Confidence
    score: Counter
    recorded_at: Moment
    valid_from: Moment | None
    knowing: bool
    authority: Principal | None
    upholds: Principal | None
    after_version: Annotated[int, Field(ge=0, le=2**40)]


class Version(TypedDict):
    """`said` is what a repeat says by itself. `names` are those of the origin's own principals."""

    passport: Passport
    store: Id
    id: Id
    memory: Id
    kind: KindName
    act: Literal["write", "mark"]
    tick: Tick
    seen: Annotated[dict[Id, Tick], Field(max_length=limits.PARENTS)]
    joins: Ids
    writer: Principal
    by_owner: bool
    made_at: Moment
    names: Annotated[dict[Principal, Source], Field(max_length=8)]
    before: State | None
    after: State
    said: State | None
    retypes: bool
    claim: Claim | None


class Notice(TypedDict):
    """An origin has revoked one of its own versions, or undone that."""

    passport: Passport
    memory: Id
    version: Id
    fate: Literal["withdrawn", "reinstated"]
    tick: Tick


class SignedVersion(TypedDict):
    """The texts stand apart, so that a relay need not store them twice.

    `cap` is the least trust that any link on its way has allowed, and is the relay's word.
    """

    body: str
    text: DocumentText | None
    text_before: DocumentText | None
    signature: Hex
    cap: Thousandths


class SignedBody(TypedDict):
    body: str
    signature: Hex


class Tombstone(TypedDict):
    """The sender has purged a memory, or with `version` one claim on a fact."""

    memory: Id
    kind: KindName
    projects: ProjectNames
    version: Id | None


class Batch(TypedDict):
    """Each entry has a `type`: version, notice or tombstone. A bad one is refused by itself.

    `echoes` says that it does not leave out what came from the store that it is for.
    """

    after: Position
    until: Position
    more: bool
    echoes: bool
    entries: list[dict[str, Any]]


class Answer(TypedDict):
    applied: Counter
    held: Counter
    refused: Counter
    reasons: Annotated[list[Source], Field(max_length=20)]


class Message(TypedDict):
    """Both sides speak alike: what I want next, what you wanted, and how your last batch went."""

    passport: Passport
    to: Hex | None
    projects: ProjectNames
    tenant_wide: bool
    wants: Position | None
    wants_echoes: bool
    batch: Batch | None
    answer: Answer | None


def checked(shape: type[T], value: object) -> T:
    return cast(T, validated(_adapter(cast(Any, shape)), value))


def parsed(shape: type[T], body: str) -> T:
    try:
        check_values(body.encode())
        value = json.loads(body)
    except InvalidInput as error:
        raise InvalidInput(f"body: {error}") from None
    except (ValueError, RecursionError):
        raise InvalidInput("body: is not JSON") from None
    return checked(shape, value)


def seq_in(position: str) -> int:
    return int(position.partition(":")[0] or 0)


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
