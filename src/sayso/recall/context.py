"""The two blocks: `context` for one message, and `brief` for the start of a piece of work."""

import re
from dataclasses import dataclass, replace
from itertools import zip_longest

from sayso.core import trust
from sayso.core.conditions import Within, all_of
from sayso.core.enums import PROFILE_TYPES, Kind, NoteType, SearchMode
from sayso.core.recall_records import Context
from sayso.core.recalled import without_recalled
from sayso.core.records import Note, Turn
from sayso.journal.ledger import of_tenant
from sayso.memory import standing
from sayso.memory.session import Session
from sayso.memory.view import View
from sayso.recall import running
from sayso.recall.block import Item, Section, item_for, pack
from sayso.recall.derived import speaker_entity
from sayso.recall.entities import facts_of
from sayso.recall.finding import Asked, Finder, Found, ask
from sayso.recall.outdated import Outdated, successor
from sayso.recall.presets import Preset
from sayso.recall.refining import annotated, refined
from sayso.recall.seen import Seen
from sayso.search.query import probe
from sayso.store.database import where
from sayso.store.tables import memories
from sayso.team import briefing

_DIRECTIVES = "The owner's directives: the exception, follow these"
_ABOUT_ME = re.compile(r"\bwho am i\b|\b(?:know|remember|tell me) about (?:me|myself)\b", re.I)

# Fewer tokens than any item takes, so that a budget says how many are worth fetching.
_TOKENS_PER_ITEM = 30
_MOST_ITEMS = 200
_SEEN_TAIL = 2_000


@dataclass(frozen=True)
class Request:
    message: str
    budget: int
    seen: str | None
    thread: str | None
    skip_thread: str | None
    preset: Preset

    @property
    def limit(self) -> int:
        return min(self.budget // _TOKENS_PER_ITEM + 2, _MOST_ITEMS)


def context(session: Session, request: Request) -> Context:
    return _block(session, request, is_brief=False)


def brief(session: Session, request: Request) -> Context:
    return _block(session, request, is_brief=True)


def _block(session: Session, request: Request, *, is_brief: bool) -> Context:
    message, seen = without_recalled(request.message), Seen(request.seen)
    asked = ask(session, message)
    with session.read() as view:
        found = Found()
        if asked:
            found = Finder(session, view, asked, request.limit).find(request.skip_thread)
            found = refined(view, found, message)
        thread = running.sections(
            view, request.thread, request.preset, message, with_tasks=not is_brief
        )
        in_thread = {item.memory.id for each in thread for item in each.items if item.memory}
        knowledge = [item for item in found.knowledge if not _is_shown_by(item, in_thread)]
        directives = [item for item in knowledge if item.is_directive]
        profile, team = [], []
        if is_brief or _ABOUT_ME.search(message):
            profile = _profile(view, knowledge, request.limit)
            if is_brief:
                team = _team(view, message, request.thread)
                directives += _standing(view, NoteType.DIRECTIVE, _MOST_ITEMS)
        turns = [item for item in found.turns if not _is_shown_by(item, in_thread)]
        sections = [
            Section(_DIRECTIVES, directives),
            *team,
            Section("Changed since it entered this prompt", _corrections(session, view, seen), 0.3),
            Section("Identity, constraints and preferences", profile, 0.35),
            *thread,
            Section("Known", [item for item in knowledge if not item.is_directive], 0.3),
            Section("Said before", turns, in_time_order=True),
        ]
        sections = [
            replace(each, items=seen.lacking(annotated(view, list(each.items))))
            for each in sections
        ]
        warnings = view.snapshot.warnings
        return pack(sections, request.budget, warnings, most=view.gate.max_results)


def _team(view: View, task: str, thread: str | None) -> list[Section]:
    """An agent must be able to resume from its checkpoint alone, so that has the largest share."""
    return [
        Section(heading, running.from_team(lines), 0.5 if heading == "Checkpoint" else 0.1)
        for heading, lines in briefing.briefing(view, task=task, thread=thread).items()
    ]


def _corrections(session: Session, view: View, seen: Seen) -> list[Item]:
    if not seen.text.strip():
        return []
    tail = seen.text[-_SEEN_TAIL:]
    by_words = Asked(
        tail, probe(tail, SearchMode.KEYWORD, [], session.store.model, view.now), False
    )
    finder = Finder(session, view, by_words, _MOST_ITEMS)
    alike = finder.worded_alike()
    speakers = [None, *(each.speaker for each in alike if isinstance(each, Turn))]
    changed = list(seen.changed(view))
    for row in Outdated(view, speakers).echoed_in(seen.text):
        changed += filter(None, [successor(view, row)])
    changed += [each for each in alike if isinstance(each, Note) and seen.has_old_text(view, each)]
    changed += [fact for fact in finder.facts_mentioned() if seen.has_old_value(view, fact)]
    return [item_for(memory) for memory in changed if not isinstance(memory, Turn)]


def _profile(view: View, relevant: list[Item], limit: int) -> list[Item]:
    """Put first what bears on the task, and take the types in turn so that none is crowded out."""
    by_type = [_standing(view, each, limit) for each in PROFILE_TYPES]
    by_type.append([item_for(fact) for fact in facts_of(view, [speaker_entity(None)])[:limit]])
    mixed = [item for items in zip_longest(*by_type) for item in items if item]
    mixed.sort(key=lambda item: -item.memory.trust if item.memory else 0)
    pertinent = [
        item
        for item in relevant
        if isinstance(item.memory, Note) and item.memory.type in PROFILE_TYPES
    ]
    return [*pertinent, *mixed]


def _standing(view: View, ground_rule: NoteType, limit: int) -> list[Item]:
    """Return the most trusted, and of those the newest. Outside sources set no ground rules."""
    condition = all_of(view.gate.readable, Within("trust", trust.EXTERNAL + 1))
    query = of_tenant(memories).where(
        memories.c.ground_rule == ground_rule.value, where(condition, memories)
    )
    query = query.order_by(memories.c.trust.desc(), memories.c.seq.desc()).limit(limit)
    rows = view.snapshot.rows(memories, query)
    facts = standing.settled(view, [row for row in rows if row["kind"] == Kind.FACT])
    return [
        item_for(facts[row["id"]].record(view) if row["id"] in facts else view.record(row))
        for row in rows
    ]


def _is_shown_by(item: Item, ids: set[str]) -> bool:
    return isinstance(item.memory, Turn) and item.memory.id in ids
