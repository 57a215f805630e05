"""The steps that every write is made of. Each one opens its journal entry and seals its rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import orjson
from pydantic import TypeAdapter
from sqlalchemy import bindparam, or_

from sayso.core.conditions import ANYTHING, holds
from sayso.core.enums import HoldStatus, Kind, Outcome, Status
from sayso.core.errors import InvalidInput, NotFound, VersionConflict
from sayso.core.inputs import Common
from sayso.core.names import digest, new_id, short_id, to_json
from sayso.core.records import AnyMemory, Document, Note, Receipt
from sayso.core.times import FOREVER, to_micros
from sayso.governance.caller import Caller
from sayso.journal.ledger import Ledger, of_tenant
from sayso.memory import heirs
from sayso.memory.conflicts import Conflicts
from sayso.memory.repeating import REPEATABLE, is_on_record
from sayso.memory.replay import Act
from sayso.memory.rows import (
    Place,
    active_identity,
    completed,
    content_of,
    distinct_tags,
    lineage_of,
)
from sayso.memory.vetting import Vetter
from sayso.memory.view import View
from sayso.search.passages import PassageWriter
from sayso.store import tables
from sayso.store.tables import Row, memories, receipts, versions

_PART_OF_A_REQUEST = ("projects", "private_to", "details", "trust", "source", "tags", "metadata")
_SAID = (
    of_tenant(versions, *(versions.c[name] for name in ("writer", "claim", "made_at", *REPEATABLE)))
    .where(
        versions.c.memory_id == bindparam("id"),
        versions.c.revoked_by.is_(None),
        or_(versions.c.act == Act.WRITE.value, versions.c.claim.is_not(None)),
    )
    .order_by(versions.c.step.desc())
)

HELD = "It is held for the owner's review."


class Change(View):
    """A view inside the write transaction, with the tenant's journal head locked."""

    def __init__(
        self,
        ledger: Ledger,
        caller: Caller,
        origin: str,
        passages: PassageWriter,
        suspected: Mapping[str, str],
    ) -> None:
        super().__init__(ledger, caller)
        self.ledger = ledger
        self.vetter = Vetter(self, suspected)
        self.conflicts = Conflicts(self)
        self.passages = passages
        self.origin = origin
        self._stand_in: Row = {}
        self._held: dict[str, str] = {}

    @contextmanager
    def on_behalf_of(self, author: str, made_at: int | None = None) -> Iterator[None]:
        """Credit versions to whoever caused them, so that revoking that author takes them back."""
        self._stand_in = {"writer": author, "by_owner": 0, "made_at": made_at or self.now}
        try:
            yield
        finally:
            self._stand_in = {}

    @property
    def writer(self) -> str:
        return str(self._stand_in.get("writer", self.principals.own_id))

    def open_entry(self, action: str, subject: str) -> None:
        self.ledger.open_entry(self.principals.own_id, action, subject)
        self.principals.enrol(self.ledger)

    def destination(self, given: Common) -> Place:
        project = self.caller.home(everywhere=given.get("everywhere", False))
        return Place(project, self.principals.own_id if given.get("private") else None)

    def draft(
        self, kind: Kind, text: str, details: Row, given: Common, projects: list[str] | None = None
    ) -> dict[str, Any]:
        """Make a new memory's row, unsaved, with no more trust than its writer and parents."""
        parents = self.parents(given)
        if projects is None:
            projects = self.destination(given).projects
        own_trust = self.caller.trust_for(given.get("trust"))
        return {
            "id": new_id(),
            "kind": kind.value,
            "status": Status.ACTIVE.value,
            "version": 1,
            "author": self.principals.own_id,
            "trust": min([own_trust, *(parent["trust"] for parent in parents)]),
            "parents": to_json(list(dict.fromkeys(parent["id"] for parent in parents))),
            "lineage": lineage_of(parents),
            "flags": None,
            "recorded_at": self.now,
            "details": to_json(details),
            "text": text,
            "projects": to_json(projects),
            "private_to": self.principals.own_id if given.get("private") else None,
            **self.described({**_UNDESCRIBED, **given}),
        }

    def parents(self, given: Common) -> list[Row]:
        try:
            return [self.memory(parent_id) for parent_id in given.get("derived_from") or ()]
        except NotFound as error:
            raise NotFound(f"derived_from: {error}") from error

    def described(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Turn those of source, tags, metadata and times that are present into columns."""
        source, tags, metadata, at, expiry = map(given.get, _UNDESCRIBED)
        columns = {
            "source": source,
            "tags": to_json(distinct_tags(tags)) if tags else "[]",
            "metadata": to_json(metadata) if metadata else "{}",
            "at": to_micros(at) if at else self.now,
            "expires_at": to_micros(expiry) if expiry else FOREVER,
        }
        return {name: value for name, value in columns.items() if name in given}

    def require_write(self, row: Row) -> None:
        self.gate.require_write(row, orjson.loads(row["projects"]))

    def holder(self, identity: str) -> Row | None:
        return self.ledger.find(memories.c.identity, identity)

    def create(self, draft: Row) -> Row:
        """Vet a new memory and store it, which may be as held."""
        row, reason = self.vetter.vet(draft)
        return self.hold_new(row, reason) if reason else self.insert(row)

    def insert(self, draft: Row, outcome: str = Outcome.CREATED, claim: Row | None = None) -> Row:
        """Store what has been vetted. `claim` is its first version, where that says more."""
        row = completed(draft)
        self.require_write(row)
        self.open_entry(f"{row['kind']}.{outcome}", row["id"])
        saved = self.ledger.insert(memories, {**row, "created_seq": self.ledger.seq, "steps": 1})
        self._add_version(saved, Act.WRITE, claim or {})
        self.passages.add(self.ledger, saved)
        return self.conflicts.notice(saved)

    def revise(self, old: Row, changes: Row, action: str, claim: Row | None = None) -> Row:
        """Add a version, and make the current state follow."""
        saved = self._replace(old, changes, action, Act.WRITE, claim or {})
        return saved if _is_same_claim(old, saved) else self.conflicts.notice(saved)

    def amend(self, old: Row, changes: Row, action: str, claim: Row | None = None) -> Row:
        """Change the state but not the text or the version's number, as a change of status does."""
        saved = self._replace(old, changes, action, Act.MARK, {"text": "", **(claim or {})})
        return saved if _is_same_claim(old, saved) else self.conflicts.notice(saved)

    def support(self, memory: Row, draft: Row, said: Row) -> Row:
        """Record a repeat that changes nothing, unless its author has said just that before."""
        said_so_far = self.ledger.execute(_SAID, id=memory["id"]).mappings().all()
        if is_on_record(said_so_far, draft, self.now):
            return memory
        return self.amend(memory, {}, Outcome.CONFIRMED, said)

    def rebuild(self, old: Row, changes: Row, action: str) -> Row:
        """Put in place the state that replaying a memory's versions gave."""
        return self._replace(old, changes, action, Act.REBUILD, {})

    def adopt(self, memory: Row, version: Row) -> None:
        """Add a version that another store made. The state follows when it is rebuilt."""
        self.open_entry(f"{memory['kind']}.received", memory["id"])
        grown = {"steps": memory["steps"] + 1, "ticks": memory["ticks"] or "{}"}
        saved = self.ledger.replace(memories, memory, grown)
        self._add_version(saved, Act(version["act"]), version)

    def _replace(self, old: Row, changes: Row, action: str, act: Act, claim: Row) -> Row:
        # Settling a conflict may have touched the row since its reader fetched it.
        old = self.conflicts.latest(old)
        row = completed({**old, **changes, "steps": old["steps"] + 1})
        self.require_write(old)
        self.require_write(row)
        self.open_entry(f"{row['kind']}.{action}", row["id"])
        if act is not Act.REBUILD and row["kin"] not in (None, "[]"):
            claim = {**claim, "joins": row["kin"]}
        if row["ticks"]:
            ticks = json.loads(row["ticks"])
            tick = max(self.ledger.seq, 1 + max(ticks.values(), default=0))
            claim = {**claim, "tick": tick, "seen": row["ticks"]}
            if act is not Act.REBUILD:
                row["ticks"] = to_json(ticks | {self.origin: tick})
        saved = self.ledger.replace(memories, old, row)
        self._add_version(saved, act, claim)
        self.passages.update(self.ledger, old, saved)
        if act is Act.WRITE:
            heirs.hand_down(self, old, saved)
        return saved

    def rival_for_identity(self, row: Row) -> Row | None:
        """Return the live memory, if any, that already is what this row would become."""
        identity = active_identity(row)
        holder = self.holder(identity) if identity else None
        if holder is None or holder["id"] == row["id"]:
            return None
        is_live = holds(self.gate.unexpired, holder)
        if is_live and not self._would_bury(holder, row):
            return holder
        self.open_entry(f"{holder['kind']}.{'released' if is_live else 'expired'}", holder["id"])
        self.ledger.replace(memories, holder, {"identity": None})
        return None

    def _would_bury(self, holder: Row, row: Row) -> bool:
        """A note that a rule hides from the writer must not swallow one that it could read."""
        shown = self.gate.by_rules
        if row["kind"] != Kind.NOTE or holds(shown, holder):
            return False
        return holds(shown, completed(row))

    def hold_new(self, draft: Row, reason: str, claim: Row | None = None) -> Row:
        """Store a new memory out of sight, for the owner to decide."""
        self.require_write(completed(draft))
        what = [str(draft[name]) for name in _PART_OF_A_REQUEST]
        dated = "" if draft["at"] == self.now else str(draft["at"])
        hold_id = self.hold_id("add", draft["text"].strip(), dated, *what)
        waiting = self.pending(hold_id)
        if not (row := waiting and self.ledger.find(memories.c.id, waiting["subject"])):
            row = self.insert({**draft, "status": Status.HELD.value}, Outcome.HELD, claim)
            self.hold(hold_id, "add", row["id"], {}, reason)
        self._held[row["id"]] = reason
        return row

    def hold(self, hold_id: str, action: str, subject: str, proposal: Row, reason: str) -> None:
        """Queue something for the owner, within the entry that is open."""
        row = {
            "id": hold_id,
            "action": action,
            "subject": subject,
            "proposal": to_json(proposal),
            "reason": reason,
            "author": self.principals.own_id,
            "recorded_at": self.now,
            "status": HoldStatus.PENDING.value,
        }
        if decided := self.ledger.find(tables.holds.c.id, hold_id):
            self.ledger.delete(tables.holds, decided)
        self.ledger.insert(tables.holds, row)

    def hold_id(self, action: str, *what: str) -> str:
        """Name a request by its content, so that asking twice queues it once."""
        return digest(self.principals.own_id, action, *what, size=8)

    def pending(self, hold_id: str) -> Row | None:
        hold = self.ledger.find(tables.holds.c.id, hold_id)
        return (
            hold
            if hold and hold["status"] == HoldStatus.PENDING and not hold["revoked_by"]
            else None
        )

    def propose(self, action: str, kind: str, subject: str, proposal: Row, reason: str) -> str:
        """Queue a change to something that exists, and return what to tell its writer."""
        hold_id = self.hold_id(action, subject, to_json(proposal))
        if not self.pending(hold_id):
            self.open_entry(f"{kind}.held", hold_id)
            self.hold(hold_id, action, subject, proposal, reason)
        return f"{reason} {HELD}"

    def receipt(self, outcome: Outcome, memory: Row | AnyMemory, reason: str) -> Receipt:
        record = self.record(memory) if isinstance(memory, Mapping) else memory
        warnings = list(self.ledger.warnings)
        if record.id in self._held:
            outcome, reason = Outcome.HELD, f"{self._held[record.id]} {HELD}"
        elif record.flags and outcome in (Outcome.CREATED, Outcome.UPDATED):
            warnings.append(
                f"This text {record.flags[0]}, so it is labelled and has external trust."
            )
        if isinstance(record, Note) and record.conflicts:
            others = ", ".join(map(short_id, record.conflicts))
            reason += f" It seems to contradict {others}; both stay until the owner rules."
        return Receipt(outcome=outcome, memory=record, reason=reason, warnings=warnings)

    def expect_requests(self, items: Iterable[Common]) -> None:
        ids = [self.receipt_id(given) for item in items if (given := item.get("request_id"))]
        self.ledger.expect(receipts.c.id, ids)

    def once(
        self, operation: str, arguments: Mapping[str, Any], decide: Callable[[], Receipt]
    ) -> Receipt:
        """Decide, unless the arguments' `request_id` was seen before: then repeat its receipt."""
        if not (request_id := arguments.get("request_id")):
            return decide()
        receipt_id, request = self.receipt_id(request_id), self.request(operation, arguments)
        if first := self.ledger.find(receipts.c.id, receipt_id):
            if not first["receipt"]:
                purged = self.memory(first["subject"], ANYTHING)
                return self.receipt(Outcome.PURGED, purged, "What this wrote has been purged.")
            if first["request"] != request:
                raise InvalidInput(f"request_id: {request_id!r} was used for a different write")
            return self._with_text(_receipts().validate_json(first["receipt"]))
        receipt = decide()
        saved = _receipts().dump_json(_without_text(receipt)).decode()
        self.keep_receipt(receipt_id, request, receipt.memory.id, saved)
        return receipt

    def keep_receipt(self, receipt_id: str, request: str, subject: str, receipt: str) -> None:
        """Also for a call that changed nothing, which a retry might find something to change."""
        if self.ledger.seq == self.ledger.start.seq:
            self.open_entry("request.noted", "")
        saved = {"id": receipt_id, "request": request, "subject": subject, "receipt": receipt}
        self.ledger.insert(receipts, {**saved, "recorded_at": self.now})

    def _with_text(self, receipt: Receipt) -> Receipt:
        memory = receipt.memory
        if isinstance(memory, Document) and not memory.text:
            for version in self.versions({"id": memory.id}, memory.version):
                return replace(receipt, memory=replace(memory, text=version["text"]))
        return receipt

    def receipt_id(self, request_id: str) -> str:
        return digest(self.principals.own_id, request_id)

    def request(self, operation: str, arguments: Mapping[str, Any]) -> str:
        asked = [operation, self.caller.project, arguments]
        return digest(json.dumps(asked, sort_keys=True, default=str))

    def _add_version(self, memory: Row, act: Act, given: Row) -> None:
        version = {
            "id": new_id(),
            "memory_id": memory["id"],
            "step": memory["steps"],
            "writer": self.principals.own_id,
            "by_owner": int(self.caller.is_owner),
            "origin": self.origin,
            "clock": self.ledger.seq,
            "made_at": self.now,
            "act": act.value,
            "status": memory["status"],
            **content_of(memory),
            **self._stand_in,
            **given,
        }
        cites = given.get("cites") or (version["parents"] if act is Act.WRITE else "[]")
        self.ledger.insert(versions, {**version, "cites": None if cites == "[]" else cites})


_UNDESCRIBED = dict.fromkeys(("source", "tags", "metadata", "at", "expires_at"))


def statement(draft: Row, *, retypes: bool = False) -> Row:
    """Keep what a repeat says by itself, for the day that the first writer is revoked."""
    said = {**content_of(draft), "text": "", "retypes": retypes}
    return {"claim": to_json(said), "cites": draft["parents"]}


def _is_same_claim(old: Row, new: Row) -> bool:
    return bool(old["text"] == new["text"] and old["status"] == new["status"])


def require_version(expected: int | None, current: int) -> None:
    if expected is not None and expected != current:
        raise VersionConflict(
            f"if_version: {expected} is not the current version, which is {current}. Read it "
            f"again, and if your change still makes sense, send it with if_version={current}.",
            current,
        )


def _without_text(receipt: Receipt) -> Receipt:
    """A document can be long, and its version already holds the text."""
    if isinstance(receipt.memory, Document) and not receipt.memory.partial:
        return replace(receipt, memory=replace(receipt.memory, text=""))
    return receipt


@cache
def _receipts() -> TypeAdapter[Receipt]:
    return TypeAdapter(Receipt)
