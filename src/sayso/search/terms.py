"""The one function that turns text into keyword terms, for every index and every query.

A term is a 32-bit hash. Text is never parsed as a query language, so none is a syntax error.
"""

import threading
import unicodedata
import zlib
from functools import lru_cache
from typing import NamedTuple

import regex
import Stemmer

# Scripts written without spaces, and Hangul, whose words carry their particles.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]++(?:\+\+|#(?!\w))?+"
_TOKEN = regex.compile(
    rf"(?V1)[{_UNSPACED}]++|{_WORD}(?:(?:[-_./\\@:]|::|__){_WORD})*+|\p{{Extended_Pictographic}}"
)
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]")
_PATH_SEPARATOR = regex.compile(r"[/\\]")
_PIECE = regex.compile(rf"(?V1){_WORD}")
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=^\p{L}+)(?=\d+$)")
# Between digits a separator means something: 1.23 is not 12.3.
_IDLE_SEPARATOR = regex.compile(r"(?<!\d)[-_./\\@:]+|[-_./\\@:]+(?!\d)")
_NEGATION = regex.compile(r"\b(?:can['’]t|won['’]t|cannot)\b|n['’]t\b", regex.IGNORECASE)
_CLITIC = regex.compile(r"(?<=\w)['’](?:s|m|d|re|ve|ll)\b", regex.IGNORECASE)
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060\ufeff\ufe0e\ufe0f]")
# Accents of alphabets, and the vowel points of Hebrew and Arabic.
_ACCENT = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_LONGEST_ANALYSED = 256
_LONGEST_REMEMBERED = 40

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being both but by
    can could did do does doing during each for from had has have having he her here hers herself
    him himself his how i if in into is it its itself just may me might more most must my myself
    no nor not of on once only or other our ours ourselves over own same shall she should so some
    such than that the their theirs them themselves then there these they this those through to too
    under until us very was we were what when where which while who whom whose why will with would
    you your yours yourself
    """.split()  # noqa: SIM905
)

_stemmers = threading.local()


class QueryTerms(NamedTuple):
    """`exact` are whole identifiers, paths and the like, which must be found as typed."""

    all: tuple[int, ...]
    exact: frozenset[int]


def terms(text: str) -> list[int]:
    found: list[int] = []
    for run in text.split():
        found += _remembered_terms(run) if len(run) <= _LONGEST_REMEMBERED else _terms_of(run)
    return found


def _terms_of(run: str) -> tuple[int, ...]:
    return tuple(term for token in _tokens(run) for term in _analyse(token))


_remembered_terms = lru_cache(maxsize=32_768)(_terms_of)


def query_terms(text: str) -> QueryTerms:
    """Leave out stop words, unless the query has nothing else."""
    tokens = _tokens(text)
    telling = [token for token in tokens if token.lower() not in STOP_WORDS] or tokens
    found = dict.fromkeys(term for token in telling for term in _analyse(token))
    exact = {_analyse(token)[0] for token in telling if _is_identifier(token)}
    return QueryTerms(tuple(found), frozenset(exact))


def _tokens(text: str) -> list[str]:
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    if "'" in text or "’" in text:
        text = _CLITIC.sub("", _NEGATION.sub(" not", text))
    return _TOKEN.findall(text)


def _is_identifier(token: str) -> bool:
    if token.replace("-", "").isalpha():
        return len(token) <= _LONGEST_ANALYSED and bool(_HUMP.search(token))
    is_ordinal_or_amount = token[0].isdigit() and len(token) <= 5
    return len(token) > 1 and not is_ordinal_or_amount and not _IS_UNSPACED.match(token)


def _analyse(token: str) -> tuple[int, ...]:
    """Return the whole token's term first, and then those of its parts."""
    if _IS_UNSPACED.match(token):
        pairs = (token[start : start + 2] for start in range(len(token) - 1))
        return tuple(map(_hash, (*token, *pairs)))
    if len(token) > _LONGEST_ANALYSED:
        return tuple(_hash(_stem(part)) for part in (token, *_PIECE.findall(token)))
    return _analyse_word(token)


@lru_cache(maxsize=65_536)
def _analyse_word(token: str) -> tuple[int, ...]:
    pieces = _PIECE.findall(token)
    humps = [hump for piece in pieces for hump in _HUMP.split(piece)]
    # Joined up, `run-book` is `runbook`, and `get_user` is `getUser`.
    wholes = [_IDLE_SEPARATOR.sub("", whole) for whole in (token, *_PATH_SEPARATOR.split(token))]
    return tuple(dict.fromkeys(_hash(_stem(word)) for word in (*wholes, *pieces, *humps) if word))


def _stem(word: str) -> str:
    word = word.casefold()
    if not word.isascii():
        word = _ACCENT.sub("", unicodedata.normalize("NFD", word)).translate(_PLAIN_LETTERS)
    if not word.isalpha():
        return word
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)
    stem: str = _stemmers.english.stemWord(word)
    return stem


def _hash(term: str) -> int:
    return zlib.crc32(term.encode())
