"""The entries for memories, and for what is known about them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sayso.core.enums import Status
from sayso.core.governance_records import Deed
from sayso.core.names import short_id
from sayso.core.records import (
    Claim,
    Dispute,
    Document,
    DocumentLink,
    Fact,
    HeldChange,
    Hit,
    JournalEntry,
    Knower,
    Memory,
    MetadataKey,
    Note,
    Project,
    Relation,
    Section,
    Thread,
    Turn,
)
from sayso.mcp.entries.layout import Entry, Room, describe, line, marked, pairs, present, stamp
from sayso.mcp.quoting import named, quoted

# Tags help little in judging a result, and `get` shows them all.
_TAGS_LISTED = 5


@dataclass(frozen=True)
class Related:
    """A record, with what it is to the one that was asked about."""

    tie: str
    record: object


def piece_of(memory: Memory, start: int, size: int) -> Entry:
    """Show all that is known of a memory, with `size` characters of its text from `start`."""
    room = Room(size)
    piece = memory.text[start : start + size]
    details: dict[str, Any] = {
        "tags": room.names(memory.tags),
        "projects": room.names(memory.projects),
        "derived_from": list(room.some(memory.derived_from)),
        "metadata": room.value(memory.metadata) if memory.metadata else None,
    }
    if piece != memory.text:
        details |= {"from": start, "length": len(memory.text)}
    return marked(_memory(memory, room, piece, details), room)


@describe.register
def _listed(memory: Memory, room: Room, hit: Hit | None = None) -> Entry:
    details: dict[str, Any] = {
        "tags": [room.text(tag) for tag in memory.tags[: min(_TAGS_LISTED, room.size // 200)]]
    }
    details["more_tags"] = len(memory.tags) - len(details["tags"]) or None
    if isinstance(memory, Fact):
        return _memory(memory, room, memory.text, details)
    text = hit.text if hit else memory.text
    if hit and len(text) > room.size:
        text = text[min(hit.focus, len(text) - room.size) :]
    if isinstance(memory, Document):
        details["section"] = room.name(" > ".join(hit.headings)) if hit and hit.headings else None
        if memory.partial or text != memory.text or len(text) > room.size:
            room.has_cut = True
            details["length"] = memory.length
    elif text != memory.text or len(text) > room.size:
        room.has_cut = True
        details |= {"from": memory.text.find(text), "length": len(memory.text)}
    return _memory(memory, room, room.text(text), details)


@describe.register
def _hit(hit: Hit, room: Room) -> Entry:
    return _listed(hit.memory, room, hit)


def _memory(memory: Memory, room: Room, text: str, details: dict[str, Any]) -> Entry:
    about = present(
        id=memory.id,
        version=memory.version,
        **_provenance(memory, memory.at, room),
        status=None if memory.status is Status.ACTIVE else memory.status.value,
        private=memory.private or None,
        flags=memory.flags,
        expires=stamp(memory.expires_at),
        **_particulars(memory, room),
        **details,
    )
    content: dict[str, Any] = {"text": text}
    said = quoted(text)
    if isinstance(memory, Fact) and text == memory.text:
        entity, key = room.name(memory.entity), room.name(memory.key)
        content = {"entity": entity, "key": key, "value": room.value(memory.value)}
        said = f"{named(entity)} {named(key)} = {quoted(content['value'])}"
    entry = line(memory.kind.value, about, said, content)
    return _with_rivals(entry, memory, room) if isinstance(memory, Fact) else entry


def _particulars(memory: Memory, room: Room) -> dict[str, Any]:
    match memory:
        case Note():
            return {
                "type": memory.type.value,
                "conflicts": list(map(short_id, memory.conflicts[:5])),
            }
        case Turn():
            return {
                "thread": room.name(memory.thread),
                "position": memory.position,
                "speaker": memory.speaker and room.name(memory.speaker),
                "role": memory.role.value,
            }
        case Document():
            return {
                "title": room.name(memory.title),
                "path": memory.path and room.name(memory.path),
                "review": memory.review_status.value,
            }
        case Fact():
            return {
                "confidence": memory.confidence,
                "valid_from": None if memory.valid_from == memory.at else stamp(memory.valid_from),
                "valid_until": stamp(memory.valid_until),
                "summary": memory.summary and room.text(memory.summary),
                "supporters": room.names([n for n in memory.supporters if n != memory.author]),
                "disputed": memory.disputed or None,
            }
    return {}


def _with_rivals(entry: Entry, fact: Fact, room: Room) -> Entry:
    if not fact.rivals:
        return entry
    rivals = [_rival(claim, room) for claim in room.some(fact.rivals)]
    lines = [entry.text, *(f"  {rival.text}" for rival in rivals)]
    data = {**entry.data, "rivals": [rival.data for rival in rivals]}
    if unshown := len(fact.rivals) - len(rivals):
        lines.append(f"  [rivals not shown: {unshown}]")
        data["more_rivals"] = unshown
    return Entry("\n".join(lines), data)


@describe.register
def _rival(claim: Claim, room: Room) -> Entry:
    about = present(**_provenance(claim, claim.recorded_at, room), confidence=claim.confidence)
    value = room.value(claim.value)
    return Entry(f"[rival {pairs(about)}] {quoted(value)}", {**about, "value": value})


@describe.register
def _related(related: Related, room: Room) -> Entry:
    entry = describe(related.record, room)
    return Entry(f"{related.tie}: {entry.text}", {"tie": related.tie, **entry.data})


@describe.register
def _deed(deed: Deed, room: Room) -> Entry:
    about = {"action": deed.action, "author": room.name(deed.author), "date": stamp(deed.at)}
    return line("step", about)


@describe.register
def _dispute(dispute: Dispute, room: Room) -> Entry:
    if dispute.fact:
        return _listed(dispute.fact, room)
    notes = [_listed(note, room) for note in dispute.notes]
    head = line("dispute", {"id": dispute.id, "conflict": dispute.kind})
    return Entry(
        "\n".join([head.text, *(f"  {note.text}" for note in notes)]),
        {**head.data, "notes": [note.data for note in notes]},
    )


@describe.register
def _relation(relation: Relation, room: Room) -> Entry:
    about = {
        "author": room.name(relation.author),
        "trust": relation.trust,
        "date": stamp(relation.recorded_at),
    }
    ends = {name: room.name(getattr(relation, name)) for name in ("source", "relation", "target")}
    return line("relation", about, " ".join(map(named, ends.values())), ends)


@describe.register
def _section(section: Section, room: Room) -> Entry:
    names = {"path": room.name(section.path), "anchor": f"#{room.name(section.anchor)}"}
    return line("section", {**names, "length": section.length})


@describe.register
def _link(link: DocumentLink, room: Room) -> Entry:
    about = present(
        source=link.source,
        source_title=room.name(link.source_title),
        target=room.name(link.target),
        anchor=link.anchor and room.name(link.anchor),
        document=link.document,
        title=link.title and room.name(link.title),
        candidates=None if link.document else list(room.some(link.candidates)),
    )
    return line("link", about)


@describe.register
def _project(project: Project, room: Room) -> Entry:
    description = project.description and room.text(project.description)
    about = present(name=room.name(project.name), counts=project.counts, description=description)
    return line("project", about)


@describe.register
def _metadata_key(key: MetadataKey, room: Room) -> Entry:
    examples = [room.value(each) for each in room.some(key.examples)]
    return line("key", {"key": room.name(key.key), "count": key.count, "examples": examples})


@describe.register
def _knower(knower: Knower, room: Room) -> Entry:
    return line("who_knows", {"author": room.name(knower.author), "keys": room.names(knower.keys)})


@describe.register
def _thread(thread: Thread, room: Room) -> Entry:
    name = room.name(thread.name)
    return line("thread", {"name": name, "turns": thread.turns, "date": stamp(thread.last_at)})


@describe.register
def _change(entry: JournalEntry, room: Room) -> Entry:
    about = {"seq": entry.seq, "action": entry.action, "id": entry.subject}
    return line("change", {**about, "author": room.name(entry.author), "date": stamp(entry.at)})


@describe.register
def _held(held: HeldChange, room: Room) -> Entry:
    about = present(
        action=held.action,
        id=held.subject,
        author=room.name(held.author),
        status=held.status.value,
        reason=room.name(held.reason),
        remark=held.remark and room.name(held.remark),
    )
    proposal = room.value(held.proposal)
    return line(
        "held", {**about, "date": stamp(held.recorded_at)}, quoted(proposal), {"proposal": proposal}
    )


def _provenance(said: Memory | Claim, date: datetime, room: Room) -> dict[str, Any]:
    return {
        "author": room.name(said.author),
        "trust": said.trust,
        "date": stamp(date),
        "source": said.source and room.text(said.source),
    }
