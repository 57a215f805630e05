"""Iranti's sessions as Sayso's checkpoints, which any other door can read and resume.

What a checkpoint has no field for goes on the last line of its notes, as JSON.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from sayso.compat.results import Json
from sayso.core.paging import every
from sayso.core.team_records import Checkpoint, CheckpointStatus

if TYPE_CHECKING:
    from sayso import Sayso

Texts = Annotated[list[str], Field(max_length=100)]
Objects = Annotated[list[dict[str, Any]], Field(max_length=100)]

_MARK = "iranti: "
_RESUME_FROM = 0.45
_ENDED = (CheckpointStatus.COMPLETED, CheckpointStatus.ABANDONED)


class Payload(TypedDict, total=False):
    currentStep: str | None
    nextStep: str | None
    openRisks: Texts | None
    recentOutputs: Texts | None
    entityTargets: Texts | None
    fileChanges: Objects | None
    actions: Objects | None
    notes: str | None


class Extra(TypedDict, total=False):
    agentId: str
    sessionId: str
    task: str
    heartbeatAt: datetime
    resumedAt: datetime
    payload: Payload


_EXTRA = TypeAdapter(Extra)


def notes_with(notes: str | None, extra: Extra) -> str:
    line = _MARK + json.dumps(_EXTRA.dump_python(extra, mode="json"))
    return f"{notes}\n{line}" if notes else line


@dataclass(frozen=True)
class Session:
    checkpoint: Checkpoint

    @cached_property
    def parts(self) -> tuple[str | None, Extra]:
        """Return the notes as they were written, and what was added to them."""
        notes, _, last = (self.checkpoint.notes or "").rpartition("\n")
        if last.startswith(_MARK):
            with suppress(ValidationError):
                return notes or None, _EXTRA.validate_json(last.removeprefix(_MARK))
        return self.checkpoint.notes, {}

    @property
    def id(self) -> str:
        return self.parts[1].get("sessionId", self.checkpoint.id)

    @property
    def agent_id(self) -> str:
        return self.parts[1].get("agentId", self.checkpoint.agent)

    @property
    def task(self) -> str:
        return self.parts[1].get("task", self.checkpoint.work)

    @property
    def has_ended(self) -> bool:
        return self.checkpoint.status in _ENDED

    @property
    def status(self) -> str:
        is_waiting = self.checkpoint.status is CheckpointStatus.HANDED_OFF
        return "interrupted" if is_waiting else self.checkpoint.status.value

    def payload(self) -> Json:
        saved, (notes, extra) = self.checkpoint, self.parts
        lists = ("recentOutputs", "entityTargets", "fileChanges", "actions")
        more: Json = dict(extra.get("payload", {}))
        return {
            "currentStep": saved.step,
            "nextStep": "; ".join(saved.next_steps) or None,
            "openRisks": saved.risks,
            **{name: more.get(name) or [] for name in lists},
            "notes": notes,
        }

    def record(self) -> Json:
        saved, extra = self.checkpoint, self.parts[1]
        heard_at = extra.get("heartbeatAt", saved.heard_at)
        return {
            "sessionId": self.id,
            "task": self.task,
            "taskFingerprint": fingerprint(self.task),
            "status": self.status,
            "startedAt": saved.created_at,
            "lastHeartbeatAt": heard_at,
            "updatedAt": saved.updated_at,
            "interruptedAt": heard_at if self.status == "interrupted" else None,
            "completedAt": saved.updated_at if self.status == "completed" else None,
            "abandonedAt": saved.updated_at if self.status == "abandoned" else None,
            "resumedAt": extra.get("resumedAt"),
            "checkpoint": self.payload(),
            "createdBy": saved.agent,
        }

    def summary(self) -> Json:
        record = self.record()
        payload = record.pop("checkpoint")
        return record | {
            "agentId": self.agent_id,
            "hasCheckpoint": True,
            "operatorState": self.status,
            "isStale": self.checkpoint.status is CheckpointStatus.INTERRUPTED,
            "checkpointSummary": {
                "currentStep": payload["currentStep"],
                "nextStep": payload["nextStep"],
                "openRiskCount": len(payload["openRisks"]),
                "entityTargetCount": len(payload["entityTargets"]),
                "actionCount": len(payload["actions"]),
            },
        }

    def recovery(self, task: str) -> Json:
        match = likeness(self.task, task)
        return self.record() | {
            "available": True,
            "matchedCurrentTask": match >= _RESUME_FROM,
            "matchConfidence": match,
            "recommendation": "resume" if match >= _RESUME_FROM else "review",
            "summary": f"Interrupted at: {self.checkpoint.step or self.task}",
        }


def sessions_of(memory: "Sayso", holder: str | None) -> list[Session]:
    """Return them by their last change, newest first. Of those that ended, only the recent."""
    listed = partial(memory.checkpoints.list, agent=holder)
    found = [*every(listed), *(each for status in _ENDED for each in listed(status=status))]
    return [Session(each) for each in sorted(found, key=lambda c: c.updated_at, reverse=True)]


def fingerprint(task: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", task.lower()))


def likeness(one: str, other: str) -> float:
    one, other = fingerprint(one), fingerprint(other)
    if one == other:
        return 1.0
    if one and other and (one in other or other in one):
        return 0.92
    first, second = ({word for word in each.split() if len(word) > 2} for each in (one, other))
    return round(len(first & second) / max(len(first), len(second), 1), 2)
