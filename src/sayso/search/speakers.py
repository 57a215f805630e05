"""Finding the speakers that a question names. People say "I" of themselves, not their name."""

import re
from collections.abc import Collection
from typing import NamedTuple

from sayso.core.conditions import Facet, label
from sayso.core.enums import TurnRole
from sayso.core.names import fold
from sayso.search.terms import STOP_WORDS

_WORD = re.compile(r"[^\W_]+")
_POSSESSIVE = re.compile(r"['’]s\b|(?<=s)['’](?!\w)")
_LONGEST_NAME = 3
_WORDS_EXAMINED = 60

# In a question these are nearly always ordinary words, though they may also name a speaker.
_NOT_NAMES = frozenset({*TurnRole, "agent", "human", "bot", "ai"})


class Mention(NamedTuple):
    start: int
    stop: int
    label: str


def speaker_labels(speaker: str) -> list[str]:
    """Label a turn with its speaker's whole name, and with the first word of it."""
    words = _WORD.findall(fold(speaker))
    return [label(Facet.SPEAKER, " ".join(name)) for name in (words, words[:1]) if name]


def possible_mentions(query: str) -> list[Mention]:
    """List every run of words that could be a name: leftmost first, and then longest first."""
    words = list(_WORD.finditer(query))[:_WORDS_EXAMINED]
    folded, mentions = [fold(word[0]) for word in words], []
    for first, word in enumerate(words):
        is_proper = first > 0 and word[0].istitle() and len(word[0]) > 1
        if folded[first] in STOP_WORDS and not is_proper:
            continue
        for last in reversed(range(first, min(first + _LONGEST_NAME, len(words)))):
            if (name := " ".join(folded[first : last + 1])) not in _NOT_NAMES:
                mentions.append(
                    Mention(word.start(), words[last].end(), label(Facet.SPEAKER, name))
                )
    return mentions


def known_mentions(possible: list[Mention], speakers: Collection[str]) -> list[Mention]:
    known: list[Mention] = []
    for mention in possible:
        if mention.label in speakers and (not known or mention.start >= known[-1].stop):
            known.append(mention)
    return known


def in_first_person(query: str, mentions: list[Mention]) -> str:
    for mention in reversed(mentions):
        possessive = _POSSESSIVE.match(query, mention.stop)
        pronoun, stop = ("my", possessive.end()) if possessive else ("I", mention.stop)
        query = query[: mention.start] + pronoun + query[stop:]
    return query
