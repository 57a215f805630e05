"""One normal form for entities' names and for prose, so that linking is a lookup.

A key is up to five folded words with a space between them. It neither starts nor ends with a
word such as "of", and in prose it does not cross a line break or a comma.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate

from sayso.core.names import fold
from sayso.core.patterns import deferred
from sayso.governance.mentions.common import FUNCTION_WORDS, is_common

LONGEST_KEY = 5
SHORTEST_NAME = 3

# Han and Hangul have no word boundaries to go by, so each character counts as a word.
_SYLLABLES = "\u3041-\u3096\u3400-\u9fff\uac00-\ud7a3"
_KATAKANA = "\u3099\u30a1-\u30fa\u30fc"
_LETTERS = rf"[^\W_{_SYLLABLES}{_KATAKANA}]++|[\u0900-\u0963\u0966-\u0dff]"
_WORD = (
    rf"[{_SYLLABLES}]|[{_KATAKANA}\u309a]++"
    rf"|(?:{_LETTERS})+(?:(?<=\d)\.\d++)*(?:\+\+|#(?!\w))?"
)
_WORDS = deferred(_WORD)
_BREAK = deferred(r"[,;!?()\[\]{}<>\"“”|=、。—–]|[.:]\s|\s[-/]\s")
# These few also open or close names: "team-a", "my-app", "us-east-1", "an-nguyen".
_NEVER_AT_EDGE = FUNCTION_WORDS - {"a", "an", "my", "us", "he", "do", "can", "on", "i"}
_LINE = deferred(r"[^\n]+")
_ACCENT = deferred("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")


def name_key(entity: str) -> str | None:
    """Return the key by which prose names an entity, or None if that would link by chance.

    `person/nia-okafor` is "nia okafor". A bare number keeps its type: `pump/17` is "pump 17".
    """
    kind, _, name = entity.partition("/")
    words = _WORDS.findall(_fold(name))
    if len(words) == 1 and words[0].replace(".", "").isdigit():
        words = [*_WORDS.findall(_fold(kind)), *words]
    if words[:1] == ["the"]:
        del words[0]
    if len(words) > LONGEST_KEY or all(word.isdigit() for word in words):
        return None
    if words[0] in _NEVER_AT_EDGE or words[-1] in _NEVER_AT_EDGE or set(words) <= FUNCTION_WORDS:
        return None
    if len(words) == 1 and not _is_distinctive(words[0]):
        return None
    return " ".join(words)


def _is_distinctive(word: str) -> bool:
    is_short = len(word) < SHORTEST_NAME and word.isalpha()
    return not (is_short or is_common(word))


def candidate_keys(text: str) -> set[str]:
    """Return every key that the text might name: about three for each word."""
    keys = set()
    for line in text.split("\n"):
        for run in _BREAK.split(_fold(line)):
            words = _WORDS.findall(run)
            for at, key in enumerate(words):
                if key in _NEVER_AT_EDGE:
                    continue
                if _is_distinctive(key):
                    keys.add(key)
                for word in words[at + 1 : at + LONGEST_KEY]:
                    key = f"{key} {word}"
                    if word not in _NEVER_AT_EDGE:
                        keys.add(key)
    return keys


def find(text: str, key: str) -> tuple[int, int] | None:
    """Return the span of the first place where the text names this key."""
    wanted = key.split()
    for line in _LINE.finditer(text) if wanted else ():
        folded = _fold(line[0])
        if all(word in folded for word in wanted):
            for start, stop in _spans(folded, wanted):
                if not line[0].isascii():
                    start, stop = _unfolded(line[0], start, stop)
                return line.start() + start, line.start() + stop
    return None


def _spans(folded: str, wanted: list[str]) -> Iterator[tuple[int, int]]:
    recent: list[re.Match[str]] = []
    for word in _WORDS.finditer(folded):
        recent = [*recent, word][-len(wanted) :]
        if word[0] == wanted[-1] and [each[0] for each in recent] == wanted:
            start, stop = recent[0].start(), word.end()
            if not _BREAK.search(folded, start, stop):
                yield start, stop


def _unfolded(line: str, start: int, stop: int) -> tuple[int, int]:
    """Map a span of the folded line back. Folding may lengthen a character, or drop it."""
    ends = list(accumulate(len(_fold_character(character)) for character in line))
    last = bisect_left(ends, stop)
    return bisect_right(ends, start), bisect_right(ends, ends[last])


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


@lru_cache(maxsize=20_000)
def _fold_character(character: str) -> str:
    folded = fold(character)
    if "\uac00" <= folded <= "\ud7a3":
        return folded
    return _ACCENT.sub("", unicodedata.normalize("NFD", folded))
