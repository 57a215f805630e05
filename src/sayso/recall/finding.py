"""Finding the memories that bear on a message, and none if none does."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np

from sayso.core.conditions import ANYTHING, Condition, Facet, Not, Within, all_of, any_of, has
from sayso.core.enums import Kind, NoteType, SearchMode, TurnRole
from sayso.core.records import AnyMemory, Fact, Turn
from sayso.core.trust import EXTERNAL
from sayso.memory.fading import faded
from sayso.memory.searching import gated, pool_warnings, probe_for
from sayso.memory.session import Session
from sayso.memory.view import View
from sayso.recall import entities, relevance
from sayso.recall.block import Item, item_for
from sayso.recall.derived import FEEDBACK, SUMMARY
from sayso.recall.wording import (
    content,
    is_personal,
    is_question,
    is_remark,
    is_small_talk,
    plain,
    sentences,
    telling,
    tells_something,
)
from sayso.search.passages import Mark
from sayso.search.pool import Pool
from sayso.search.query import Probe
from sayso.search.ranking import Match, rank

_TURNS = has(Facet.KIND, Kind.TURN)
# An event is better told by its turn, which has the date and what was said around it.
_RETOLD = all_of(has(Facet.QUOTE, "yes"), has(Facet.NOTE_TYPE, NoteType.EPISODE))
_KNOWLEDGE = all_of(Not(_TURNS), Not(SUMMARY), Not(FEEDBACK), Not(_RETOLD))
_TRUSTED = Within("trust", EXTERNAL + 1)

_DEPTH = 100
_WORDED = 40
# What a long message asks is at its start or its end, around whatever was pasted in.
_END_CHARACTERS = 600

# Once the best turn has cleared the bar, others need less, and the ranking chooses among them.
# It does that better the more turns it can compare.
_LEAST_AMONG_FEW = 0.25
_LEAST_AMONG_MANY = 0.15
_IMPERSONAL_SLACK = 0.08
_TURN_SCORE_MARGIN = 9.0
_LABEL_CHARACTERS = 100
_REMARK_DOUBT = 0.05
# Beside a very good answer, a barely relevant one is noise.
_SHARE_OF_BEST = 0.7
_NEVER_NOISE = 0.38


@dataclass(frozen=True)
class Asked:
    """A message, made ready outside any transaction, since that takes the embedding model."""

    text: str
    probe: Probe
    anchored: bool


@dataclass
class Found:
    knowledge: list[Item] = field(default_factory=list)
    turns: list[Item] = field(default_factory=list)
    entities: list[str] = field(default_factory=list)


def ask(session: Session, message: str) -> Asked | None:
    """Return None for a message that is about nothing."""
    if len(message) > 2 * _END_CHARACTERS:
        message = f"{message[:_END_CHARACTERS]}\n{message[-_END_CHARACTERS:]}"
    if is_small_talk(message):
        return None
    # "Thanks, that helps! Which port was it?" is about the port.
    said = list(sentences(message))
    if any(map(is_small_talk, said)) and "```" not in message:
        message = " ".join(each for each in said if not is_small_talk(each)) or message
    probe = probe_for(session, message, SearchMode.HYBRID)
    names = _names(probe)
    if names and telling(message) <= names and not _asks_about_someone(message):
        return None
    relevance.calibrate(session.store.model, probe.model)
    return Asked(message, probe, probe.speaker is not None or is_personal(message))


def _asks_about_someone(message: str) -> bool:
    return "you" not in plain(message).split() and any(map(is_question, sentences(message)))


def _names(probe: Probe) -> set[int]:
    return {term for term, is_name in zip(probe.terms, probe.names, strict=True) if is_name}


def _is_about_a_speaker(asked: Asked) -> bool:
    """Only memory can answer that. A name set off by commas is of the person spoken to."""
    names, parts = _names(asked.probe), map(telling, re.split("[,!:]", asked.text))
    is_addressed = any(part and part <= names for part in parts)
    return bool(names) and not is_addressed and _asks_about_someone(asked.text)


class Finder:
    def __init__(self, session: Session, view: View, asked: Asked, limit: int) -> None:
        self._store, self._view, self._asked, self._limit = session.store, view, asked, limit
        self._telling = telling(asked.text) or content(asked.text)
        self._entities: list[str] = []

    def find(self, skip_thread: str | None) -> Found:
        elsewhere = [Not(has(Facet.THREAD, skip_thread))] if skip_thread else []
        found = Found(entities=self._entities)
        # Pools of their own keep much chatter, or a flood from outside, from crowding out the rest.
        found.knowledge = self._knowledge(all_of(_KNOWLEDGE, _TRUSTED))
        found.turns = self._turns(all_of(_TURNS, _TRUSTED, *elsewhere))
        found.knowledge += self._knowledge(
            all_of(Not(_TRUSTED), Not(SUMMARY), Not(FEEDBACK), *elsewhere)
        )
        return found

    def facts_mentioned(self) -> list[Fact]:
        """Return the facts of all entities that the text names, relevant or not."""
        condition = has(Facet.KIND, Kind.FACT)
        matches = rank(self._pool(condition), self._asked.probe)
        return entities.facts_of(self._view, self._named(matches, condition))

    def worded_alike(self) -> list[AnyMemory]:
        """Return the notes and turns that share most words with the text."""
        matches = rank(self._pool(has(Facet.KIND, Kind.NOTE, Kind.TURN)), self._asked.probe)
        ids = (each.memory_id for each in islice(matches, _WORDED))
        return self._view.records(list(self._view.memories_by_id(ids).values()))

    def _knowledge(self, condition: Condition) -> list[Item]:
        pool = self._pool(condition)
        if not pool.candidates.any():
            return []
        fading = partial(faded, self._view, 2 * self._limit)
        matches = list(islice(rank(pool, self._asked.probe, fading), 2 * _DEPTH))
        named = self._named(iter(matches), condition)
        self._entities += named
        strength, bar = self._weigh(pool)
        best = max((strength[each.row] for each in matches), default=0)
        bar = max(bar, min(_SHARE_OF_BEST * best, _NEVER_NOISE))
        strong = (match for match in matches if strength[match.row] >= bar)
        items = self._items(strong, condition)
        order = {match.memory_id: place for place, match in enumerate(matches)}
        facts = entities.facts_of(self._view, named)
        facts.sort(key=lambda fact: order.get(fact.id, len(order)))
        return [*items, *map(item_for, facts[: self._limit])]

    def _turns(self, condition: Condition) -> list[Item]:
        pool = self._pool(condition, among=_TURNS)
        if not pool.candidates.any():
            return []
        matches = list(islice(rank(pool, self._asked.probe), 2 * _DEPTH))
        matches.sort(key=_worth, reverse=True)
        strength, bar = self._weigh(pool)
        least = min(bar, _LEAST_AMONG_FEW if pool.is_complete else _LEAST_AMONG_MANY)
        if not self._asked.anchored:
            least = max(least, bar - _IMPERSONAL_SLACK)
        elif _is_about_a_speaker(self._asked):
            bar, least = least, least if pool.is_complete else 0
        slots = pool.block["slot"]
        strong = [each.row for each in matches if strength[each.row] >= bar]
        if not strong:
            return []
        asking = {
            int(slots[row]) for row in strong if pool.block["marks"][row] & Mark.QUESTION.value
        }
        near = (
            match
            for match in matches
            # An answer often shares nothing with the message, while the question before it does.
            if strength[match.row] >= least or int(slots[match.row]) - 1 in asking
        )
        return self._items(near, condition)

    def _items(self, matches: Iterator[Match], condition: Condition) -> list[Item]:
        items: dict[object, Item] = {}
        best = None
        while len(items) < self._limit and (
            batch := gated(self._view, matches, condition, self._limit)
        ):
            for memory, match in batch:
                span = match.spans[0]
                is_part = memory.id == match.memory_id and not isinstance(memory, Fact)
                text = memory.text[span.start : span.stop] if is_part else memory.text
                if isinstance(memory, Turn):
                    if not self._is_worth_repeating(memory, text):
                        continue
                    best = match.score if best is None else best
                    if match.score < best - _TURN_SCORE_MARGIN:
                        continue
                items.setdefault(_sameness(memory, text), item_for(memory, _shown(memory, text)))
        return list(items.values())[: self._limit]

    def _is_worth_repeating(self, turn: Turn, text: str) -> bool:
        is_the_message = plain(text) == plain(self._asked.text)
        return turn.role is not TurnRole.SYSTEM and not is_the_message and tells_something(text)

    def _named(self, matches: Iterator[Match], condition: Condition) -> list[str]:
        worded = (each.memory_id for each in islice(matches, _WORDED) if "keywords" in each.why)
        facts = all_of(condition, has(Facet.KIND, Kind.FACT))
        records = self._view.records(list(self._view.memories_by_id(worded, facts).values()))
        candidates = [each.entity for each in records if isinstance(each, Fact)]
        return entities.named_in(self._view, self._asked.text, candidates)

    def _pool(self, condition: Condition, among: Condition = ANYTHING) -> Pool:
        view, probe = self._view, self._asked.probe
        pool = self._store.index.pool(
            view.snapshot, probe, all_of(view.gate.readable, among), condition, _DEPTH
        )
        view.snapshot.warnings += pool_warnings(probe, pool)
        return pool

    def _weigh(self, pool: Pool) -> relevance.Evidence:
        asked = self._asked
        weigh = partial(relevance.weigh, pool, asked.probe, model=self._store.model)
        strength, bar = weigh(self._telling, anchored=asked.anchored or bool(self._entities))
        if asked.probe.speaker is None and not self._entities and is_remark(asked.text):
            # A remark's words are mostly figures of speech, and conversations are full of those.
            is_spoken = pool.block.mask(any_of(_TURNS, has(Facet.QUOTE, "yes")))
            by_meaning = weigh(frozenset(), anchored=False).strength
            strength = np.where(is_spoken, by_meaning - _REMARK_DOUBT, strength)
        return relevance.Evidence(strength, bar)


def _worth(match: Match) -> float:
    """Room is what is scarce, so a long turn must be that much likelier to help."""
    start, stop = match.spans[0]
    return match.score - math.log(stop - start + _LABEL_CHARACTERS)


def _sameness(memory: AnyMemory, text: str) -> object:
    return (memory.speaker, memory.role, plain(text)) if isinstance(memory, Turn) else memory.id


def _shown(memory: AnyMemory, passage: str) -> str:
    """Show a short note whole, and mark a passage of anything longer as one."""
    if len(memory.text) <= 1_500 and not isinstance(memory, Turn):
        return memory.text
    return passage if passage.strip() == memory.text.strip() else f"…{passage}…"
