"""The frozen records that operations return."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeVar

from sayso.core.enums import (
    HoldStatus,
    Kind,
    NoteType,
    Outcome,
    ReviewStatus,
    Role,
    Status,
    TurnRole,
)

T = TypeVar("T")


def assembled(record: type[T], fields: Mapping[str, Any]) -> T:
    """Make a frozen record as unpickling would, which is five times as quick as its `__init__`."""
    if fields.keys() != vars(record)["__dataclass_fields__"].keys():
        return record(**fields)
    made = object.__new__(record)
    made.__dict__.update(fields)
    return made


class Page(list[T]):
    """A list of results, with what went wrong in making it and where the next page starts."""

    def __init__(
        self,
        items: Iterable[T] = (),
        *,
        next_cursor: str | None = None,
        warnings: Iterable[str] = (),
    ) -> None:
        super().__init__(items)
        self.next_cursor = next_cursor
        self.warnings = list(warnings)

    @property
    def items(self) -> list[T]:
        return list(self)


@dataclass(frozen=True, kw_only=True)
class Memory:
    """What all kinds of memory share. `at` is the time that it is about.

    `flags` has what screening found in it, for which its trust was lowered.
    """

    id: str
    kind: Kind
    text: str
    author: str
    source: str | None
    trust: float
    status: Status
    version: int
    projects: list[str]
    private: bool
    tags: list[str]
    metadata: dict[str, Any]
    derived_from: list[str]
    at: datetime
    recorded_at: datetime
    expires_at: datetime | None
    flags: list[str]


@dataclass(frozen=True, kw_only=True)
class Note(Memory):
    """`conflicts` has the ids of the notes that seem to contradict it, until the owner rules."""

    kind: Literal[Kind.NOTE]
    type: NoteType
    conflicts: list[str]


@dataclass(frozen=True, kw_only=True)
class Turn(Memory):
    kind: Literal[Kind.TURN]
    thread: str
    position: int
    speaker: str | None
    role: TurnRole


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One author's word on a fact. `disputes.resolve` takes its `id`."""

    id: str
    value: Any
    author: str
    source: str | None
    trust: float
    confidence: int
    valid_from: datetime | None
    recorded_at: datetime


@dataclass(frozen=True, kw_only=True)
class Fact(Memory):
    """A value for one key of an entity. `disputed` means that it awaits the owner's ruling."""

    kind: Literal[Kind.FACT]
    entity: str
    key: str
    value: Any
    summary: str | None
    confidence: int
    valid_from: datetime
    valid_until: datetime | None
    supporters: list[str]
    rivals: list[Claim]
    disputed: bool


@dataclass(frozen=True, kw_only=True)
class Document(Memory):
    """Markdown. If `partial`, `text` is an excerpt; `length` and `sha256` are of the whole."""

    kind: Literal[Kind.DOCUMENT]
    title: str
    path: str | None
    review_status: ReviewStatus
    length: int
    sha256: str
    partial: bool


AnyMemory = Note | Turn | Fact | Document


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """What a write did. `memory` is what stands now, which may not be what was written."""

    outcome: Outcome
    memory: AnyMemory
    reason: str
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A search result: `text` is the passage that matched, and `why` sums to `score`.

    It is `partial` if the memory has more text. `headings` lead to a document's best passage,
    which starts at `focus` in `text`.
    """

    memory: AnyMemory
    score: float
    text: str
    why: dict[str, float]
    partial: bool
    headings: list[str]
    focus: int = 0


@dataclass(frozen=True, kw_only=True)
class Section:
    path: str
    level: int
    anchor: str
    length: int


@dataclass(frozen=True, kw_only=True)
class Diff:
    """`text` is a unified diff. `fields` has the old and new value of all else that differs."""

    old_version: int
    new_version: int
    text: str
    fields: dict[str, list[Any]]


@dataclass(frozen=True, kw_only=True)
class DocumentLink:
    """A link in the document `source`. `document` is None unless it has exactly one candidate."""

    source: str
    source_title: str
    target: str
    anchor: str | None
    text: str
    document: str | None
    title: str | None
    candidates: list[str]


@dataclass(frozen=True, kw_only=True)
class Project:
    name: str
    description: str | None
    counts: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class MetadataKey:
    key: str
    count: int
    examples: list[Any]


@dataclass(frozen=True, kw_only=True)
class Dispute:
    """What awaits a ruling. `claims` starts with the one that stands meanwhile.

    `kind` is `fact`, or for `notes` how they seem to contradict each other, such as `negation`.
    """

    id: str
    kind: str
    project: str | None
    claims: list[Claim]
    entity: str | None = None
    key: str | None = None
    fact: Fact | None = None
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Reliability:
    """How one author, citing one source, has fared in the owner's rulings."""

    author: str
    source: str | None
    wins: int
    losses: int
    reliability: float


@dataclass(frozen=True, kw_only=True)
class Relation:
    """A typed edge between entities. `depth` counts the steps from the entity asked about."""

    id: str
    source: str
    relation: str
    target: str
    author: str
    trust: float
    projects: list[str]
    metadata: dict[str, Any]
    recorded_at: datetime
    depth: int


@dataclass(frozen=True, kw_only=True)
class GraphReceipt:
    """What a change to a relation or an alias did."""

    outcome: Outcome
    relation: Relation
    reason: str
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Knower:
    """An author who states or supports current facts of an entity."""

    author: str
    keys: list[str]


@dataclass(frozen=True, kw_only=True)
class Thread:
    name: str
    projects: list[str]
    turns: int
    last_at: datetime


@dataclass(frozen=True, kw_only=True)
class HeldChange:
    """A change that waits for the owner, for a `reason`, or once did. `remark` is the owner's."""

    id: str
    action: str
    author: str
    subject: str
    reason: str
    current: str | None
    proposal: dict[str, Any]
    recorded_at: datetime
    status: HoldStatus
    remark: str | None


@dataclass(frozen=True, kw_only=True)
class JournalEntry:
    """One change. `subject` is the id of what it changed; an entry holds no user text."""

    seq: int
    at: datetime
    author: str
    action: str
    subject: str
    key_id: str
    mac: str


@dataclass(frozen=True, kw_only=True)
class Verification:
    ok: bool
    problems: list[str]
    warnings: list[str]
    tenants: int
    entries: int
    rows: int


@dataclass(frozen=True, kw_only=True)
class Reindexed:
    """One step of embedding: the memories that it did, and those still to do."""

    model: str
    embedded: int
    remaining: int


@dataclass(frozen=True, kw_only=True)
class Overview:
    """Who the caller is, and how much it can see."""

    tenant: str
    agent: str
    role: str
    project: str | None
    model: str | None
    counts: dict[str, int]
    unembedded: int
    disputes: int
    held: int


@dataclass(frozen=True, kw_only=True)
class Key:
    """A credential for the server. None in `projects` or `scopes` means no limit."""

    id: str
    name: str
    role: Role
    tenant: str
    service: bool
    projects: list[str] | None
    scopes: list[str] | None
    rate_limit: int | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class NewKey(Key):
    """A key with its `token`, which is not stored and cannot be shown again."""

    token: str = field(repr=False)
