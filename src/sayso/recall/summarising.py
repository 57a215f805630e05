"""A summary made of a thread's own most telling sentences, and the work that it left open."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sayso.core.enums import TurnRole
from sayso.core.records import Turn
from sayso.core.tokens import clip, count_tokens
from sayso.recall import extraction
from sayso.recall.dating import dated
from sayso.recall.outdated import Outdated
from sayso.recall.phrasing import pattern
from sayso.recall.proposals import Reach
from sayso.recall.wording import content, is_question, is_small_talk, sentences, telling

_TO_DO = pattern(
    r"\b(?:to-?do\b:?|still (?:need|have|has|got) to|(?:we|i) (?:need|have) to|remains? to be"
    r"|next step|blocked (?:on|by)|waiting (?:on|for)|follow up|(?:remind me|don't forget) to"
    r"|(?:haven't|hasn't|have not|has not|not) \w+ .{0,200}\byet|open question|left to do)"
)
_DONE = pattern(
    r"\b(?:done|finished|completed|fixed|resolved|merged|shipped|sent|unblocked|cancell?ed|wrote"
    r"|written|no longer need|(?:i|we)(?:'ve| have| just)? \w+ed)\b"
)
_GOAL = pattern(
    r"\b(?:goal|objective|trying to|task is|plan is|root cause|turn(?:s|ed) out|because)\b"
)
_TO_DO_WORDS = content("todo need still next step remind forget yet left blocked waiting")

_LONGEST_SENTENCE = 60
_EXAMINED_CHARACTERS = 6_000
_REDUNDANT = 0.7


@dataclass(frozen=True)
class Quote:
    turn: Turn
    text: str

    @property
    def line(self) -> str:
        spoken = dated(self.text, self.turn.at.date()).text
        return f"{self.turn.speaker or self.turn.role}: {spoken}"


def extract(turns: Sequence[Turn], outdated: Outdated, tokens: int) -> list[Quote]:
    """Choose sentences within a budget, and return them in the order in which they were said."""
    quotes, weights = [], []
    still_open = open_work(turns)
    for turn in turns:
        is_user = turn.role is TurnRole.USER
        read = extraction.stated if is_user else extraction.claimed
        text = turn.text[:_EXAMINED_CHARACTERS]
        lasting = [each.evidence for each in read(text, turn.at.date(), Reach.BALANCED)]
        for sentence in sentences(text):
            is_lasting = any(each in sentence or sentence in each for each in lasting)
            # An assistant's claim is provisional, and must not gain standing in a summary.
            is_unfit = (is_lasting and not is_user) or outdated.within(sentence, turn.speaker)
            if not (is_unfit or is_small_talk(sentence)):
                quotes.append(quote := Quote(turn, sentence))
                weight = 3 * is_lasting + 2 * (quote in still_open) + bool(_GOAL.search(sentence))
                weights.append(weight + 0.5 * is_user - is_question(sentence))

    words = [telling(quote.text) for quote in quotes]
    uses = Counter(term for found in words for term in found)
    scores = [
        # What a thread returns to is its subject, but what it says in every line is routine.
        weight + sum(_salience(uses[term], len(quotes)) for term in found) / (4 + len(found))
        for weight, found in zip(weights, words, strict=True)
    ]
    chosen: dict[int, Quote] = {}
    for place in sorted(range(len(quotes)), key=lambda place: (-scores[place], -place)):
        own, quote = words[place], quotes[place]
        if any(len(own & words[other]) > _REDUNDANT * len(own) for other in chosen):
            continue
        if (start := clip(quote.text, _LONGEST_SENTENCE)) != quote.text:
            quote = Quote(quote.turn, f"{start.rstrip()}…")
        if (cost := count_tokens(quote.line) + 2) <= tokens:
            chosen[place], tokens = quote, tokens - cost
    return [chosen[place] for place in sorted(chosen)]


def open_work(turns: Sequence[Turn]) -> list[Quote]:
    """Return what was said to need doing, and was not later said to be done."""
    waiting: dict[frozenset[int], Quote] = {}
    for turn in turns:
        for sentence in sentences(turn.text[:_EXAMINED_CHARACTERS]):
            if is_question(sentence) and "remind me to" not in sentence.lower():
                continue
            if _TO_DO.search(sentence):
                if words := telling(sentence) - _TO_DO_WORDS:
                    waiting[words] = Quote(turn, sentence)
            elif waiting and _DONE.search(sentence):
                words = telling(sentence)
                waiting = {
                    task: quote
                    for task, quote in waiting.items()
                    if 2 * len(task & words) <= len(task)
                }
    return list(waiting.values())


def _salience(uses: int, sentence_count: int) -> float:
    return 0.5 if uses > max(sentence_count / 4, 4) else 1 + math.log(uses) / 2
