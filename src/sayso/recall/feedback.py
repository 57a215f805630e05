"""How following a memory turned out. Each report is a note, on its own author's say-so."""

import json
from collections import defaultdict
from collections.abc import Sequence

from sayso.core import trust
from sayso.core.conditions import Within, all_of
from sayso.core.enums import Kind, NoteType, Outcome
from sayso.core.errors import InvalidInput
from sayso.core.names import short_id
from sayso.core.recall_records import Result
from sayso.core.records import Receipt
from sayso.memory.change import Change
from sayso.memory.view import View
from sayso.recall.derived import FEEDBACK, inherited, memory_topic, metadata_of, notes_about

_EXAMINED = 2_000


def report_text(memory_id: str, result: Result, note: str | None) -> str:
    return f"Following {short_id(memory_id)} {_word(result)}" + (f": {note}" if note else ".")


def record(change: Change, memory_id: str, result: Result, note: str | None) -> Receipt:
    subject = change.memory(memory_id)
    if metadata_of(subject).get("sayso") == "feedback":
        raise InvalidInput("id: this is feedback itself; give the id of what was followed")
    given = inherited([subject])
    # It is the reporter's word, and is given where the reporter works.
    given["source"] = None
    given["everywhere"] = False
    given["metadata"] = {
        "sayso": "feedback",
        "about": memory_topic(subject["id"]),
        "outcome": _word(result),
    }
    own = change.gate.shown_projects(json.loads(subject["projects"]))
    projects = own[:1] if change.caller.project is None else None
    text = report_text(subject["id"], result, note)
    draft = change.draft(Kind.NOTE, text, {"type": NoteType.EPISODE}, given, projects or None)
    draft["private_to"] = subject["private_to"]
    return change.receipt(Outcome.CREATED, change.create(draft), f"Noted that it {_word(result)}.")


def tallies(view: View, memory_ids: Sequence[str]) -> dict[str, str]:
    """Say, for each memory that has any feedback, how often it worked and how it last went."""
    counted = all_of(view.gate.readable, FEEDBACK, Within("trust", trust.EXTERNAL + 1))
    outcomes = defaultdict(list)
    for row in notes_about(view, map(memory_topic, memory_ids), counted, _EXAMINED):
        metadata = metadata_of(row)
        outcomes[metadata["about"]].append(metadata.get("outcome") == "worked")
    return {
        memory_id: _tally(found)
        for memory_id in memory_ids
        if (found := outcomes.get(memory_topic(memory_id)))
    }


def _tally(newest_first: list[bool]) -> str:
    worked, failed = newest_first.count(True), newest_first.count(False)
    if worked and failed:
        return (
            f"worked {worked}x, failed {failed}x, last {'worked' if newest_first[0] else 'failed'}"
        )
    return f"worked {worked}x" if worked else f"failed {failed}x"


def _word(result: Result) -> str:
    return "worked" if result in ("worked", "success") else "failed"
