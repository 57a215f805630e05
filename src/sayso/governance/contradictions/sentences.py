"""Cut a note into the statements that can be understood alone, as normalised words."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import Stemmer

from sayso.core.patterns import deferred
from sayso.governance.contradictions import vocabulary as known

# In longer notes, sentences lean on each other too much to be compared alone.
LONGEST_NOTE = 1_000
LONGEST_STATEMENT = 40
_LONGEST_REMEMBERED = 20

_SENTENCE_END = deferred(
    r"[.!;](?<!\b[A-Z].)(?<!\b[DM][rs].)(?<!Mrs.)(?<!\b[ap]\.m.)(?<!e\.g.)(?<!i\.e.)(?:\s+|$)"
    r"|\n|。"
)
_AFTERTHOUGHT = deferred(r"\s(?:because|but)\s|,\s(?:so|since|it|they|he|she)\s")
_PHRASE = deferred(
    rf"\b(?:{'|'.join(map(re.escape, sorted(known.PHRASES, key=len, reverse=True)))})(?!\w)",
    re.IGNORECASE,
)
_CLITICS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "'d": " would",
    "n't": " not",
    "'m": " is",
    "'re": " is",
    "'ve": " have",
    "'ll": " will",
    "'s": "",
}
_CLITIC = deferred(r"\b(?:can't|cannot|won't)\b|n't\b|'(?:m|re|ve|ll|s|d)\b|\bn'", re.IGNORECASE)
_ONE_UNIT = deferred(r"\b(is|after|for|lasts|takes) an? (?=(?:hour|minute|day|week|month|year)\b)")
_WORD = deferred(
    r"""
      [\u3040-\u9fff]
    | \d+(?:[-.,:/]\d+)*(?:st|nd|rd|th)\b | (?>\d+(?:[-.,:/]\d+)*)(?=[^\W\d_]{0,4}\b)
    | (?:[^\W\u3040-\u9fff]|[\u0900-\u0dff])+
      (?:(?:[./@+]|-(?=\w*\d)|(?<=non)-)[^\W\u3040-\u9fff]++)*[+\#]*
    | (?<!\w)-(?=\d) | [^\w\s.,;!"'`*()\[\]–—-]
    """,
    re.VERBOSE,
)
_THOUSANDS = deferred(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
# "Am" may follow an hour, and a colon the name of a setting.
_READ_IN_CONTEXT = frozenset({"is", "am", ":", "="})


class Word(NamedTuple):
    text: str
    is_capitalised: bool = False


# The A of "plan A" is a name.
_FILLERS = {Word(text, case) for text in known.FILLERS for case in (False, True)} - {("a", True)}


def statements(note: str) -> Iterator[list[Word]]:
    """Yield the first sentence, and later ones with the same subject or about the speaker."""
    if len(note) > LONGEST_NOTE:
        return
    note = unicodedata.normalize("NFKC", note).replace("’", "'").strip()
    subject = None
    for sentence in _SENTENCE_END.split(note):
        if subject and "?" in sentence:
            continue
        words = _words(_AFTERTHOUGHT.split(sentence, maxsplit=1)[0])
        if (first := next((word.text for word in words if word not in _FILLERS), None)) is None:
            continue
        subject = subject or first
        stands_alone = first == subject or first in known.SPEAKERS
        if stands_alone and "?" not in sentence and _is_assertion(words):
            yield [word for word in words if word not in _FILLERS]


def _is_assertion(words: list[Word]) -> bool:
    texts = [word.text for word in words]
    is_hedged = not known.HEDGES.isdisjoint(texts) or ("may", False) in words
    return 2 <= len(words) <= LONGEST_STATEMENT and not (
        is_hedged or texts[0] in known.VAGUE_OPENERS
    )


def _words(sentence: str) -> list[Word]:
    if "'" in sentence or "annot" in sentence:
        sentence = _CLITIC.sub(lambda found: _CLITICS.get(found[0].lower(), ""), sentence)
    # The pattern is slow, and most sentences have no phrase.
    if any(map(sentence.lower().__contains__, known.PHRASES)):
        sentence = _PHRASE.sub(lambda met: known.PHRASES.get(met[0].lower(), met[0]), sentence)
    if " a " in sentence or " an " in sentence:
        sentence = _ONE_UNIT.sub(r"\1 1 ", sentence)
    runs = sentence.split()
    words_in = _words_in if max(map(len, runs), default=0) > _LONGEST_REMEMBERED else _remembered
    return _with_verbs(chain.from_iterable(map(words_in, runs)))


def _with_verbs(words: Iterable[Word]) -> list[Word]:
    """Spell as one "is" whatever stands for it."""
    kept: list[Word] = []
    for word in words:
        if word.text in _READ_IN_CONTEXT:
            before = kept[-1].text if kept else " "
            is_verb = not before[0].isdigit() if word.text == "am" else before in known.SETTINGS
            if is_verb or word.text == "is":
                if before != "is":
                    kept.append(Word("is", word.is_capitalised))
                continue
        kept.append(word)
    return kept


def _words_in(run: str) -> tuple[Word, ...]:
    return tuple(Word(_plain(each.casefold()), each[0].isupper()) for each in _WORD.findall(run))


_remembered = lru_cache(maxsize=20_000)(_words_in)


def _plain(word: str) -> str:
    if "," in word and _THOUSANDS.fullmatch(word):
        return word.replace(",", "")
    if word in _READ_IN_CONTEXT:
        return word
    return known.SYNONYMS.get(word) or known.NUMBER_WORDS.get(word, word)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Drop the endings of number and aspect, and keep the tense: "lived" is not "lives"."""
    if word in known.IRREGULAR_PAST:
        return past(known.IRREGULAR_PAST[word])
    if not word.isalpha():
        return word
    # A stemmer is not thread-safe, and cheap to make.
    stemmed: str = Stemmer.Stemmer("english", 0).stemWord(word)
    return f"{stemmed}+ed" if looks_past(word) else stemmed


def past(verb: str) -> str:
    return f"{stem(verb)}+ed"


def looks_past(word: str) -> bool:
    return word in known.IRREGULAR_PAST or (word.endswith("ed") and not word.endswith("eed"))
