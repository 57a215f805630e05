"""On whose say-so a memory stands: who did what to it, from what, and what came of it."""

import json

from sayso.core.conditions import all_of, holds
from sayso.core.enums import Kind, Outcome, Status
from sayso.core.governance_records import Deed, Provenance
from sayso.core.records import AnyMemory, Claim, Fact, Note
from sayso.core.times import to_datetime
from sayso.core.trust import EXTERNAL, to_fraction
from sayso.governance.gate import UNPURGED
from sayso.memory import lineage, standing
from sayso.memory.fold import FactState
from sayso.memory.note_disputes import as_claim
from sayso.memory.replay import Act
from sayso.memory.rows import load_claim
from sayso.memory.view import View
from sayso.store.tables import Row, memories

_QUOTED_CHARACTERS = 300
_MOST_RELATIVES = 200


def why(view: View, memory_id: str) -> Provenance:
    """The owner also sees what was revoked, and asks about a memory of any status."""
    is_owner = view.caller.is_owner
    unpurged = all_of(view.gate.known, UNPURGED)
    gate = unpurged if is_owner else view.gate.readable
    row = view.memory(memory_id, gate)
    memory = view.record(row)
    if row["kind"] == Kind.FACT and (shown := standing.settled(view, [row]).get(row["id"])):
        memory = shown.record(view) if shown.row["id"] == row["id"] else memory
    every = [version for version in view.every_version(row) if version["act"] != Act.REBUILD]
    if not is_owner:
        # An edit made on top of a revoked one still holds its words; the replayed one does not.
        replayed = {version["id"]: version for version in view.versions(row)}
        every = [replayed.get(each["id"], each) for each in every if not each["revoked_by"]]
        every = [each for each in every if view.may_show(row, each)]
    steps = _steps(view, row, every)

    def relatives(ids: list[str]) -> list[AnyMemory]:
        rows = [each for each in view.snapshot.find_all(memories.c.id, ids) if holds(gate, each)]
        most = view.gate.capped(_MOST_RELATIVES)
        if len(rows) > most:
            view.snapshot.warn(f"Only the first {most} of {len(rows):,} are listed.")
        return view.records(sorted(rows, key=lambda each: each["created_seq"])[:most])

    children = lineage.descendants(view, [row], deep=True) - {row["id"]}
    return Provenance(
        memory=memory,
        steps=steps,
        confirmed_by=_confirmers(memory, steps),
        contested_by=_contesters(view, row, memory),
        parents=relatives([*{parent for step in steps for parent in step.derived_from}]),
        derived=relatives(list(children)),
        shown_to=[],
        warnings=view.snapshot.warnings,
    )


def _steps(view: View, row: Row, every: list[Row]) -> list[Deed]:
    steps, folded = [], FactState()
    before: Row | None = None
    for version in every:
        said = version
        if row["kind"] == Kind.FACT and version["claim"]:
            claim = load_claim(version)
            outcome = "claimed" if version["revoked_by"] else folded.apply(claim).outcome.value
            action = {"rule": "ruled", "withdraw": "withdrew"}.get(claim.act, outcome)
            if action == Outcome.REJECTED and claim.trust <= EXTERNAL and not view.caller.is_owner:
                # Hearsay that lost is shown to no agent, here as elsewhere.
                continue
        elif version["claim"] and before and version["text"] in ("", before["text"]):
            action, said = "confirmed", {**version, **json.loads(version["claim"])}
        else:
            action = _action(before, version)
        steps.append(
            Deed(
                action=action,
                author=view.principals.name(version["writer"]),
                source=said["source"],
                trust=to_fraction(said["trust"]),
                text=said["text"][:_QUOTED_CHARACTERS],
                derived_from=json.loads(said["parents"]),
                at=to_datetime(version["made_at"]),
                revoked=version["revoked_by"] is not None,
            )
        )
        before = version if version["text"] or not before else {**version, "text": before["text"]}
    return steps


def _action(before: Row | None, version: Row) -> str:
    if before is None or version["step"] == 1:
        return "created" if version["status"] == Status.ACTIVE else str(version["status"])
    if version["status"] != before["status"]:
        was_waiting = before["status"] in (Status.HELD, Status.PROVISIONAL)
        revived = "approved" if was_waiting else "restored"
        return revived if version["status"] == Status.ACTIVE else str(version["status"])
    is_raised = version["trust"] > before["trust"] and version["text"] == before["text"]
    return "confirmed" if is_raised else "updated"


def _confirmers(memory: AnyMemory, steps: list[Deed]) -> list[str]:
    if isinstance(memory, Fact):
        names = memory.supporters
    else:
        names = [s.author for s in steps if s.action in ("confirmed", "approved") and not s.revoked]
    return [name for name in dict.fromkeys(names) if name != memory.author]


def _contesters(view: View, row: Row, memory: AnyMemory) -> list[Claim]:
    if isinstance(memory, Fact):
        return memory.rivals
    others = view.records([other for _, other in view.conflicting(row).values()])
    return [as_claim(other) for other in others if isinstance(other, Note)]
