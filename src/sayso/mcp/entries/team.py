"""The entries for the records of teamwork."""

from typing import Any

from sayso.core.team_records import (
    Agent,
    Checkpoint,
    Event,
    MemoryChange,
    Message,
    Priority,
    Step,
    Task,
    TeamItem,
)
from sayso.mcp.entries.layout import Entry, Room, describe, line, present, stamp
from sayso.mcp.quoting import quoted


@describe.register
def _task(task: Task, room: Room) -> Entry:
    about = present(
        **_common(task, room),
        status=task.status.value,
        priority=None if task.priority is Priority.NORMAL else task.priority.value,
        due=stamp(task.due_at),
        assignee=task.assignee and room.name(task.assignee),
        claimed_by=task.claimed_by and room.name(task.claimed_by),
        lease_until=stamp(task.lease_until),
        attempt=task.attempt or None,
        tags=room.names(task.tags),
        memory_id=task.memory_id,
    )
    words = ("title", "description", "expected_outcome", "outcome")
    return _saying("task", about, task, words, room)


@describe.register
def _message(message: Message, room: Room) -> Entry:
    about = present(
        **_common(message, room),
        to=room.name(message.to),
        date=stamp(message.created_at),
        reply_to=message.reply_to,
    )
    return _saying("message", about, message, ("subject", "body"), room)


@describe.register
def _checkpoint(work: Checkpoint, room: Room) -> Entry:
    about = present(
        **_common(work, room),
        status=work.status.value,
        agent=room.name(work.agent),
        to=work.to and room.name(work.to),
        date=stamp(work.heard_at),
        task=work.task_id,
        memory_ids=list(room.some(work.memory_ids)),
    )
    words = ("work", "step", "next_steps", "risks", "notes")
    return _saying("checkpoint", about, work, words, room)


@describe.register
def _step(step: Step, room: Room) -> Entry:
    about = present(
        action=step.action,
        author=room.name(step.author),
        trust=step.trust,
        date=stamp(step.at),
        flagged=step.flagged,
    )
    return _saying("step", about, step, ("body",), room)


@describe.register
def _memory_change(changed: MemoryChange, room: Room) -> Entry:
    if changed.memory is None:
        return line(changed.kind.value, {"id": changed.id, "change": changed.change})
    entry = describe(changed.memory, room)
    return Entry(f"{changed.change}: {entry.text}", {**entry.data, "change": changed.change})


@describe.register
def _agent(agent: Agent, room: Room) -> Entry:
    about = present(
        name=room.name(agent.name),
        online=agent.online,
        last_seen=stamp(agent.last_seen),
        projects=room.names(agent.projects),
        tasks=list(room.some(agent.tasks)),
        flagged=agent.flagged,
    )
    return _saying("agent", about, agent, ("description", "capabilities"), room)


@describe.register
def _event(event: Event, room: Room) -> Entry:
    about = present(
        number=event.number,
        type=event.type,
        author=room.name(event.author),
        date=stamp(event.at),
        flagged=event.flagged,
    )
    payload = room.value(event.payload)
    return line("event", about, quoted(payload), {"payload": payload})


def _common(item: TeamItem, room: Room) -> dict[str, Any]:
    author = room.name(item.author)
    return {"id": item.id, "author": author, "trust": item.trust, "flagged": item.flagged}


def _saying(
    kind: str, about: dict[str, Any], record: object, names: tuple[str, ...], room: Room
) -> Entry:
    """Put the record's own words after the brackets, each in quotes."""
    said = {
        name: room.text(words) if isinstance(words, str) else list(map(room.text, room.some(words)))
        for name in names
        if (words := getattr(record, name))
    }
    return line(
        kind, about, " ".join(f"{name}={quoted(each)}" for name, each in said.items()), said
    )
