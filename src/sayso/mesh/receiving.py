"""Taking in a batch. Its entries and the new position are committed together."""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from sayso.core.enums import Kind, Status
from sayso.core.errors import Forbidden, InvalidInput
from sayso.core.names import short_id, to_json
from sayso.core.peer_records import Tally
from sayso.feeds import progress
from sayso.feeds.subscriptions import Clean
from sayso.memory import purging
from sayso.memory.arrivals import PURGED, note_purged, notice_id
from sayso.memory.change import Change
from sayso.memory.rebuilding import versions_of, with_kin
from sayso.memory.rows import tombstone
from sayso.memory.session import Session
from sayso.mesh import links, wire
from sayso.mesh.admitting import WITHDRAWN, Admitter, Fate, is_authoritys, stake
from sayso.mesh.links import Reach
from sayso.mesh.passports import Passport, Signer, origin_of, signer_of
from sayso.mesh.restating import OUTSIDE, Arrival, Opener
from sayso.search.cutting import Source
from sayso.search.passages import leave_tombstone, source_of
from sayso.store.peer_tables import notices
from sayso.store.tables import Row, memories, versions
from sayso.team import retraction

MOST_REASONS = 10

_PURGED_THERE = (
    "The peer has purged this, which is beyond its link. Trash it, or purge it yourself."
)

Step = Callable[["_Intake"], Fate]


def receive(session: Session, link: Row, own: Signer, batch: wire.Batch, clean: Clean) -> Tally:
    """`session` is the link's own. A batch that leaves a gap is passed over, and so sent again."""
    opener = Opener(own.origin, Reach.of(link), link["trust"], partial(clean, session))
    fates: Counter[str] = Counter()
    reasons: dict[str, None] = {}
    steps: list[Step] = []
    arrivals: list[Arrival] = []

    def is_wanted(passport: Passport) -> bool:
        """What we wrote is taken back only after a loss, and never on a retired key's word."""
        return origin_of(passport) != own.origin or (batch["echoes"] and passport == own.passport)

    def refuse(error: Exception) -> None:
        fates["refused"] += 1
        reasons[" ".join(str(error).split())[:300]] = None

    for entry in batch["entries"]:
        try:
            steps += _steps(opener, entry, arrivals, is_wanted)
        except (InvalidInput, Forbidden) as error:
            refuse(error)
    with session.write(_new_texts(session, arrivals), embed_after=bool(steps)) as change:
        state = progress.read(change.ledger, links.current(change, link)["id"])
        leaves_gap = wire.seq_in(batch["after"]) > wire.seq_in(state["position"])
        if leaves_gap or batch["echoes"] != bool(state["recovering"]):
            return Tally()
        intake = _Intake(session, change, link, own.origin)
        change.ledger.expect(memories.c.id, [each.given["memory"] for each in arrivals])
        for step in steps:
            try:
                fates[step(intake)] += 1
            except Forbidden as error:
                refuse(error)
        intake.admitter.settle()
        more = fates["applied"] + fates["held"]
        reached = {"position": batch["until"], "recovering": int(batch["echoes"] and batch["more"])}
        progress.note(change.ledger, link["id"], more=more, error=None, **reached)
    if intake.has_purged:
        purging.wipe(session, session.caller.tenant)
    counts = {name: fates[name] for name in ("applied", "held", "refused")}
    return Tally(**counts, reasons=tuple(reasons)[:MOST_REASONS])


def _steps(
    opener: Opener,
    entry: dict[str, Any],
    arrivals: list[Arrival],
    is_wanted: Callable[[Passport], bool],
) -> list[Step]:
    match entry.get("type"):
        case "version":
            arrival = opener.open(entry)
            if not is_wanted(arrival.given["passport"]):
                return []
            arrivals.append(arrival)
            return [lambda intake: intake.admitter.admit(arrival)]
        case "notice":
            signed = wire.checked(wire.SignedBody, entry)
            notice = wire.parsed(wire.Notice, signed["body"])
            origin = signer_of(notice["passport"], wire.NOTICE, signed["signature"], signed["body"])
            if not is_wanted(notice["passport"]):
                return []
            return [lambda intake: intake.heed(notice, origin, to_json(signed))]
        case "tombstone":
            purged = wire.checked(wire.Tombstone, entry)
            return [lambda intake: intake.purge(purged)]
    raise InvalidInput("type: is not one that this version of Sayso knows")


def _new_texts(session: Session, arrivals: list[Arrival]) -> list[Source]:
    """Return what is worth embedding and screening: in a cycle, most arrives more than once."""
    ids = {each.given["memory"] for each in arrivals}
    with session.read() as view:
        known = {each["id"] for each in view.snapshot.find_all(versions.c.memory_id, ids)}
    return [
        source_of({**each.after, "kind": each.kind})
        for each in arrivals
        if each.given["id"] not in known and not each.is_status_change
    ]


class _Intake:
    def __init__(self, session: Session, change: Change, link: Row, own_origin: str) -> None:
        self._session, self._change, self._ledger, self._link = session, change, change.ledger, link
        self._reach, self._own_origin = Reach.of(link), own_origin
        self.admitter = Admitter(change, link)
        self.has_purged = False

    def heed(self, notice: wire.Notice, origin: str, envelope: str) -> Fate:
        """Withdraw or reinstate a version, on the word of the store that made it."""
        named = notice_id(origin, notice["memory"], notice["version"])
        old = self._ledger.find(notices.c.id, named)
        row = self._in_reach(notice["memory"])
        if (old and old["tick"] >= notice["tick"]) or (row and row["status"] == Status.PURGED):
            return "known"
        if row and not all(map(self._may_change, with_kin(self._change, row))):
            raise Forbidden("It would withdraw part of a memory that is beyond the link.")
        self._change.open_entry(f"notice.{notice['fate']}", notice["memory"])
        said = {"fate": notice["fate"], "tick": notice["tick"], "envelope": envelope}
        said["via"] = self._link["origin"]
        if old:
            self._ledger.replace(notices, old, said)
        else:
            about = {"id": named, "memory_id": notice["memory"], "version_id": notice["version"]}
            self._ledger.insert(notices, {**about, **said})
        for version in versions_of(self._change, [row] if row else []):
            if version["id"] == notice["version"] and self._answers_for(origin, version["writer"]):
                marks = [m for m in json.loads(version["revoked_by"] or "[]") if m != WITHDRAWN]
                marks += [WITHDRAWN] if notice["fate"] == WITHDRAWN else []
                changes = {"revoked_by": to_json(marks) if marks else None}
                self._ledger.replace(versions, version, changes)
                self.admitter.unsettled[version["memory_id"]] = None
        return "applied"

    def _answers_for(self, origin: str, writer: str) -> bool:
        """A peer that has moved is a new origin, which the owner links under its old name."""
        writers_origin = writer.rpartition("/")[0] or self._own_origin
        if writers_origin == origin:
            return True
        is_namesake = self._change.principals.name(writer).endswith(f"@{self._link['name']}")
        return is_namesake and origin == self._link["origin"] and writers_origin != self._own_origin

    def purge(self, purged: wire.Tombstone) -> Fate:
        if not self._reach.covers(purged["projects"]):
            raise Forbidden(OUTSIDE)
        # What goes with a memory depends on its kin and its state.
        self.admitter.settle()
        change, row = self._change, self._in_reach(purged["memory"])
        if row and row["status"] == Status.PURGED:
            return "known"
        if purged["version"] is None:
            return self._destroy(row, purging.Purge(change, [row])) if row else self._bury(purged)
        facts = [row] if row and row["kind"] == Kind.FACT else []
        for version in versions_of(change, facts):
            if version["id"] == purged["version"]:
                plan = purging.Purge.of_claim(change, facts[0], version["step"])
                return self._destroy(facts[0], plan)
        if self._ledger.find(notices.c.id, notice_id(PURGED, purged["memory"], purged["version"])):
            return "known"
        change.open_entry("claims.purged", purged["memory"])
        note_purged(change, purged["memory"], purged["version"])
        return "applied"

    def _in_reach(self, memory_id: str) -> Row | None:
        row = self._ledger.find(memories.c.id, memory_id)
        if row and not self._reach.touches(row):
            raise Forbidden(OUTSIDE)
        return row

    def _may_change(self, row: Row) -> bool:
        is_within = self._reach.owns(row) and stake(row) <= self._link["trust"]
        return is_within and not (
            self._change.rules.approval(row) or is_authoritys(self._change, row)
        )

    def _destroy(self, row: Row, plan: purging.Purge) -> Fate:
        change = self._change
        doomed = self._ledger.find_all(memories.c.id, plan.ids)
        # A purge takes every version, and an earlier one may be the owner's.
        history = versions_of(change, list(plan.whole.values()))
        is_outranked = any(version["trust"] > self._link["trust"] for version in history)
        if is_outranked or not all(map(self._may_change, doomed)):
            change.propose("forget", row["kind"], row["id"], {}, _PURGED_THERE)
            return "held"
        plan.carry_out()
        retraction.purge_outcomes(change, plan.ids)
        purging.erase_traces(self._session, self._ledger, plan.ids)
        self.has_purged = True
        return "applied"

    def _bury(self, purged: wire.Tombstone) -> Fate:
        """Leave a blank row for what never came, so that no other peer can bring it."""
        change, memory_id = self._change, purged["memory"]
        row = change.draft(Kind(purged["kind"]), "", {}, {}, purged["projects"])
        row |= {"id": memory_id, "short_id": short_id(memory_id), "steps": 0}
        change.open_entry(f"{row['kind']}.purged", memory_id)
        blank = {**row, **tombstone(row), "created_seq": self._ledger.seq}
        leave_tombstone(self._ledger, self._ledger.insert(memories, blank))
        return "applied"
