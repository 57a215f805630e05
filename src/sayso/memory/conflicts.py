"""Noticing, as notes are written, that two seem to contradict each other."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

import orjson

from sayso.core import trust
from sayso.core.conditions import holds
from sayso.core.enums import Kind, NoteType, Status
from sayso.core.names import to_json
from sayso.governance.contradictions import contradiction, stances_of
from sayso.memory import precedents
from sayso.memory.rows import Place, pair_digest, place_of
from sayso.memory.topics import Topics, placed
from sayso.store.tables import Row, memories

if TYPE_CHECKING:
    from sayso.memory.change import Change

# This bounds the size of a note's row.
_CONFLICTS_PER_NOTE = 12


class Conflicts:
    """Call `finish` before the transaction ends."""

    def __init__(self, change: "Change") -> None:
        self._change = change
        self._topics = Topics(change.ledger)
        self._touched: set[str] = set()
        self._stances: dict[tuple[Place, str], tuple[dict[str, str], dict[str, str]]] = {}

    def expect(self, notes: Iterable[tuple[Place, str]]) -> None:
        """Fetch at once what a batch of notes is going to be compared with."""
        around = [self._stances_of(place, text)[1] for place, text in notes]
        self._topics.load(key for each in around for key in each)
        others = [other for each in around for other in self._topics.differing(each)]
        self._change.ledger.expect(memories.c.id, others)

    def notice(self, note: Row) -> Row:
        """Compare a note that has just become active or changed, and return it as it now is."""
        if not is_comparable(note):
            return note
        text = note["text"]
        own, around = self._stances_of(place_of(note), text)
        for other_id in self._topics.differing(around):
            other = self._change.ledger.find(memories.c.id, other_id)
            is_open = other and other_id != note["id"] and note["status"] == Status.ACTIVE
            if other and is_open and (kind := contradiction(other["text"], text)):
                note = self.open(note, other, kind)
        self._topics.add(note["id"], own)
        return note

    def open(self, note: Row, other: Row, kind: str) -> Row:
        """Open a dispute between a new note and another, unless a precedent settles it."""
        change = self._change
        noted = json.loads(note["conflicts"] or "{}").get(other["id"], [None, None])
        is_live = is_comparable(other) and other["expires_at"] > change.now
        # Each of two speakers says "I" of somebody else.
        if note["about"] and other["about"] not in (None, note["about"]):
            return note
        # As with facts, hearsay is no rival of what is better trusted.
        weaker, stronger = sorted((note["trust"], other["trust"]))
        if (
            not is_live
            or weaker <= trust.EXTERNAL < stronger
            or noted[1] == pair_digest(note, other)
        ):
            return note
        # What the writer may not see, or change unasked, is for the owner to rule on.
        is_guarded = not holds(change.gate.by_rules, other) or change.rules.approval(other)
        upheld = [] if is_guarded else precedents.upheld(change, kind, note, other)
        loser = next((each for each in (note, other) if upheld and each not in upheld), None)
        if loser and not _may_retire(change, loser, upheld[0]):
            upheld, loser = [], None
        note, other = self.record(note, other, None if len(upheld) == 2 else kind)
        if loser:
            with change.on_behalf_of(upheld[0]["author"]):
                retired = change.amend(loser, {"status": Status.SUPERSEDED.value}, "ruled")
            return retired if loser["id"] == note["id"] else note
        return note

    def record(self, one: Row, other: Row, kind: str | None) -> tuple[Row, Row]:
        """Note on both how they conflict, in the open entry. None settles it for these words."""
        noted = [kind, pair_digest(one, other)]
        return self._note(one, other["id"], noted), self._note(other, one["id"], noted)

    def touch(self, row: Row) -> None:
        """Have `latest` fetch anew a row that was changed behind its reader's back."""
        self._touched.add(row["id"])

    def latest(self, row: Row) -> Row:
        if row["id"] not in self._touched:
            return row
        return self._change.ledger.find(memories.c.id, row["id"]) or row

    def drop(self, note: Row, texts: Iterable[str]) -> None:
        """For a purge: leave no digest of a note's words among the topics, or on other notes."""
        for text in texts:
            self._topics.remove(note["id"], self._stances_of(place_of(note), text)[0])
        ledger = self._change.ledger
        for other in ledger.find_all(memories.c.id, json.loads(note["conflicts"] or "{}")):
            self._note(other, note["id"], None)

    def finish(self) -> None:
        self._topics.save()

    def _note(self, row: Row, other_id: str, noted: list[str | None] | None) -> Row:
        row = self.latest(row)
        kept = [
            each for each in json.loads(row["conflicts"] or "{}").items() if each[0] != other_id
        ]
        kept = [*kept, (other_id, noted)][-_CONFLICTS_PER_NOTE:] if noted else kept
        self.touch(row)
        conflicts = to_json(dict(kept)) if kept else None
        return self._change.ledger.replace(memories, row, {"conflicts": conflicts})

    def _stances_of(self, place: Place, text: str) -> tuple[dict[str, str], dict[str, str]]:
        """Return a note's stances by the keys of its own place, and by those of all it sees."""
        if (place, text) not in self._stances:
            found = stances_of(text)
            own = placed(place, found)
            around = dict(own)
            for broader in _around(place) - {place}:
                around |= placed(broader, found)
            self._stances[place, text] = own, around
        return self._stances[place, text]


def is_comparable(row: Row) -> bool:
    """An episode tells of one time, and so contradicts no other. Nor does a summary or feedback."""
    if row["kind"] != Kind.NOTE or row["status"] != Status.ACTIVE:
        return False
    about = str(json.loads(row["metadata"]).get("about")) if row.get("about") else ""
    is_episode = orjson.loads(row["details"])["type"] == NoteType.EPISODE
    return not (is_episode or about.startswith(("thread:", "memory:")))


def _may_retire(change: "Change", loser: Row, winner: Row) -> bool:
    """A precedent gives nobody a reach that it does not have."""
    return bool(loser["trust"] <= winner["trust"] and place_of(loser) == place_of(winner)) and (
        loser["trust"] <= change.caller.ceiling
    )


def _around(place: Place) -> set[Place]:
    """Return the places whose notes a reader in this one also sees."""
    return {
        Place(project, who) for project in (place.project, None) for who in (place.private_to, None)
    }
