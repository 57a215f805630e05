"""The one way out: a snapshot seen through the caller's gate, and its rows as records."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

import orjson
from sqlalchemy import ColumnElement, bindparam
from sqlalchemy.sql.elements import KeyedColumnElement

from sayso.core.conditions import ANYTHING, SHARED, Condition, all_of, holds
from sayso.core.enums import Kind, NoteType, ReviewStatus, Status, TurnRole
from sayso.core.errors import NotFound
from sayso.core.names import SHORT_ID_LENGTH
from sayso.core.records import (
    AnyMemory,
    Claim,
    Document,
    Fact,
    Hit,
    Memory,
    Note,
    Page,
    Relation,
    Turn,
    assembled,
)
from sayso.core.times import optional_datetime, to_datetime
from sayso.core.trust import to_fraction
from sayso.governance.caller import Caller
from sayso.governance.gate import Gate
from sayso.governance.principals import Principals
from sayso.governance.rulebook import rules_for
from sayso.journal.ledger import Snapshot, of_tenant
from sayso.memory import fold
from sayso.memory.replay import Act, in_order, replay
from sayso.memory.rows import Place, completed, content_of, load_state, pair_digest
from sayso.store.database import where
from sayso.store.prepared import Prepared, is_among
from sayso.store.tables import Row, as_rows, memories, versions

if TYPE_CHECKING:
    from sayso.memory.session import Store

T = TypeVar("T")

# One entry changes a note and all that it contradicts, so a cursor also counts within an entry.
_MOST_TIED = 1_000

_OF_MEMORIES = (
    of_tenant(versions)
    .where(is_among(versions.c.memory_id, "ids"))
    .order_by(versions.c.clock, versions.c.step)
)
_WRITES = _OF_MEMORIES.where(versions.c.act == Act.WRITE.value)
_VERSIONS = Prepared(_OF_MEMORIES)
_WRITTEN = Prepared(_WRITES)
_WRITTEN_AS = Prepared(_WRITES.where(versions.c.version == bindparam("version")))
_CLAIMS = Prepared(_OF_MEMORIES.where(is_among(versions.c.id, "claims")))


class View:
    """Only a view for reading has the `store`, whose index it may ask."""

    def __init__(self, snapshot: Snapshot, caller: Caller, store: "Store | None" = None) -> None:
        self.snapshot = snapshot
        self.store = store
        self.caller = caller
        self.now = snapshot.now
        self.principals = Principals(snapshot, caller)
        self.rules = rules_for(snapshot, caller)
        # One who has never written gets a new id each time, which would defeat the index's caches.
        is_stranger = store is not None and not self.principals.is_enrolled
        own_id = SHARED if is_stranger else self.principals.own_id
        self.gate = Gate(caller, own_id, snapshot.now, self.rules)

    @property
    def place(self) -> Place:
        """Where the caller reads from."""
        caller = self.caller
        only = caller.projects[0] if caller.projects and len(caller.projects) == 1 else None
        return Place(caller.project or only, self.principals.own_id)

    def memory(self, memory_id: str, gate: Condition | None = None) -> Row:
        """Return a memory by its id or short id, if it passes the gate (by default, readable)."""
        named = self.with_id(memory_id)
        found = [row for row in named if holds(gate or self.gate.readable, row)]
        if not found and len(named) == 1 and named[0]["ticks"]:
            # A peer wrote the same note or fact, and the two go on as one.
            kin = self.snapshot.find_all(memories.c.id, json.loads(named[0]["kin"] or "[]"))
            found = [row for row in kin if holds(gate or self.gate.readable, row)][:1]
        if len(found) == 1:
            return found[0]
        if found:
            raise NotFound(f"Several memories have the short id {memory_id!r}. Use the full id.")
        raise NotFound(" ".join([f"No memory has the id {memory_id!r}.", *self.snapshot.warnings]))

    def with_id(self, memory_id: str) -> list[Row]:
        """Return, ungated, the memories that have this id or short id."""
        column = memories.c.short_id if len(memory_id) == SHORT_ID_LENGTH else memories.c.id
        return self.snapshot.find_all(column, [memory_id.lower()])

    def memories_by_id(self, ids: Iterable[str], wanted: Condition = ANYTHING) -> dict[str, Row]:
        condition = all_of(self.gate.readable, wanted)
        rows = self.snapshot.find_all(memories.c.id, ids)
        return {row["id"]: row for row in rows if holds(condition, row)}

    def list_memories(
        self,
        condition: Condition,
        *criteria: ColumnElement[bool],
        order: KeyedColumnElement[int] = memories.c.created_seq,
        descending: bool = False,
        limit: int,
        cursor: str | None,
    ) -> Page[AnyMemory]:
        """Page through the memories that meet a condition, which must include a gate."""
        limit = min(limit, self.gate.max_results or limit)
        query = of_tenant(memories).where(where(condition, memories), *criteria)
        keys = dict.fromkeys([order, memories.c.created_seq])
        query = query.order_by(*(each.desc() if descending else each for each in keys))
        start, passed = divmod(int(cursor or 0), _MOST_TIED)
        if cursor is not None:
            query = query.where(order <= start if descending else order >= start).offset(passed)
        found = list(as_rows(memories, self.snapshot.execute(query.limit(limit + 1))))
        rows = [row for row in found[:limit] if self.snapshot.is_intact(memories, row)]
        if len(found) <= limit:
            return self.page(self.records(rows))
        *shown, following = (row[order.name] for row in found)
        tied = shown.count(following) + (passed if following == start else 0)
        return self.page(self.records(rows), str(following * _MOST_TIED + tied))

    def every_version(self, memory: Row) -> list[Row]:
        """Return all that was ever done to a memory and its kin, revoked or not."""
        kin = json.loads(memory.get("kin") or "[]") if memory["status"] != Status.SUPERSEDED else []
        return in_order(self.snapshot.rows(versions, _VERSIONS, ids=[memory["id"], *kin]))

    def versions(self, memory: Row, version: int | None = None) -> list[Row]:
        """Return the versions, or just one, of a memory that has already passed the gate.

        For a fact they are its claims. What was revoked has left no trace in them.
        """
        if memory.get("kin") is not None:
            history = replay(memory["kind"], self.every_version(memory)).history
            return [each for each in history if version in (None, each["version"])]
        query = _WRITTEN if version is None else _WRITTEN_AS
        return self.snapshot.rows(versions, query, ids=[memory["id"]], version=version)

    def may_show(self, memory: Row, version: Row) -> bool:
        """Tell whether the caller may read an earlier version, or a claim, of a readable memory."""
        # Sharing a document with a project does not share what it said before.
        was_in = orjson.loads(version["projects"])
        if was_in and not self.gate.shown_projects(was_in):
            return False
        rules = self.gate.by_rules
        return rules is ANYTHING or holds(rules, completed({**memory, **content_of(version)}))

    def page(self, items: Iterable[T], next_cursor: str | None = None) -> Page[T]:
        listed, cap = list(items), self.gate.max_results
        if cap is not None and len(listed) > cap and isinstance(listed[0], Memory | Hit | Relation):
            self.snapshot.warn(f"The owner's rules allow {cap} results at a time.")
            listed, next_cursor = listed[:cap], None
        return Page(listed, next_cursor=next_cursor, warnings=self.snapshot.warnings)

    def conflicting(self, note: Row) -> dict[str, tuple[str, Row]]:
        """Return, by id, the readable notes that still seem to contradict this one, and how."""
        if not note.get("conflicts") or note["status"] != Status.ACTIVE:
            return {}
        noted = json.loads(note["conflicts"])
        return {
            other_id: (noted[other_id][0], other)
            for other_id, other in self.memories_by_id(noted).items()
            if noted[other_id][0] and noted[other_id][1] == pair_digest(note, other)
        }

    def records(self, rows: list[Row]) -> list[AnyMemory]:
        self.principals.load(row["author"] for row in rows)
        return [self.record(row) for row in rows]

    def record(self, row: Row) -> AnyMemory:
        if row["status"] == Status.PURGED:
            return blank(self._common(row))
        if row["kind"] == Kind.FACT:
            state = load_state(row)
            assert state.current is not None
            return self.fact(row, state.current, state.live_rivals(self.now))
        details = orjson.loads(row["details"])
        if row["kind"] == Kind.NOTE:
            note = {"type": NoteType(details["type"]), "conflicts": sorted(self.conflicting(row))}
            return assembled(Note, self._common(row) | note)
        if row["kind"] == Kind.DOCUMENT:
            return Document(
                title=details["title"],
                path=details["path"],
                review_status=ReviewStatus(details["review_status"]),
                length=len(row["text"]),
                sha256=details["sha256"],
                partial=False,
                **self._common(row),
            )
        turn = {name: details[name] for name in ("thread", "position", "speaker")}
        return assembled(Turn, self._common(row) | turn | {"role": TurnRole(details["role"])})

    def fact(self, row: Row, span: fold.Span, rivals: list[fold.Rival]) -> Fact:
        """`row` holds the content of the claim that `span` stands on."""
        details, rivals = orjson.loads(row["details"]), self.shown_rivals(row, rivals)
        standing = {"version": span.version, "trust": span.trust, "expires_at": span.expires_at}
        fact = {
            "entity": details["entity"],
            "key": details["key"],
            "value": span.claim.value,
            "summary": details["summary"],
            "confidence": span.claim.confidence,
            "valid_from": to_datetime(span.since),
            "valid_until": optional_datetime(span.end),
            "supporters": [self.principals.name(supporter) for supporter in span.supporters],
            "rivals": [self.claim(rival.claim) for rival in rivals],
            "disputed": any(rival.contested for rival in rivals),
        }
        return assembled(Fact, self._common({**row, **standing}) | fact)

    def shown_rivals(self, fact: Row, rivals: list[fold.Rival]) -> list[fold.Rival]:
        """A claim has its own tags and trust, so a rule may hide it and not the fact."""
        if not rivals or self.gate.by_rules is ANYTHING:
            return rivals
        ids = [fact["id"], *json.loads(fact.get("kin") or "[]")]
        claims = [rival.claim.id for rival in rivals]
        own = self.snapshot.rows(versions, _CLAIMS, ids=ids, claims=claims)
        hidden = {version["id"] for version in own if not self.may_show(fact, version)}
        return [rival for rival in rivals if rival.claim.id not in hidden]

    def claim(self, claim: fold.Claim) -> Claim:
        return Claim(
            id=claim.id,
            value=claim.value,
            author=self.principals.name(claim.author),
            source=claim.source,
            trust=to_fraction(claim.trust),
            confidence=claim.confidence,
            valid_from=optional_datetime(claim.valid_from),
            recorded_at=to_datetime(claim.recorded_at),
        )

    def _common(self, row: Row) -> dict[str, Any]:
        return {
            "id": row["id"],
            "kind": Kind(row["kind"]),
            "text": row["text"],
            "author": self.principals.name(row["author"]),
            "source": row["source"],
            "trust": to_fraction(row["trust"]),
            "status": Status(row["status"]),
            "version": row["version"],
            "projects": self.gate.shown_projects(orjson.loads(row["projects"])),
            "private": row["private_to"] is not None,
            "tags": orjson.loads(row["tags"]),
            # A user's numbers can be longer than orjson keeps.
            "metadata": {} if row["metadata"] == "{}" else json.loads(row["metadata"]),
            "derived_from": orjson.loads(row["parents"]),
            "at": to_datetime(row["at"]),
            "recorded_at": to_datetime(row["recorded_at"]),
            "expires_at": optional_datetime(row["expires_at"]),
            "flags": orjson.loads(row.get("flags") or "[]"),
        }


def blank(common: Mapping[str, Any]) -> AnyMemory:
    """Return what is left of a purged memory: its kind, and nothing that was written."""
    particular: dict[Kind, tuple[Any, dict[str, Any]]] = {
        Kind.NOTE: (Note, {"type": NoteType.KNOWLEDGE, "conflicts": []}),
        Kind.TURN: (Turn, {"thread": "", "position": 0, "speaker": None, "role": TurnRole.USER}),
        Kind.DOCUMENT: (
            Document,
            {"title": "", "path": None, "length": 0, "sha256": "", "partial": False}
            | {"review_status": ReviewStatus.APPROVED},
        ),
        Kind.FACT: (
            Fact,
            {"entity": "", "key": "", "value": None, "summary": None, "confidence": 0}
            | {"valid_from": common["at"], "valid_until": None, "disputed": False}
            | {"supporters": [], "rivals": []},
        ),
    }
    record, fields = particular[common["kind"]]
    return cast(AnyMemory, record(**fields, **common))
