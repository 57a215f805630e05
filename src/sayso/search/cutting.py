"""Cutting text into parts that the model can read whole. Pure, and the same every time."""

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from semantic_text_splitter import TextSplitter

from sayso.core.markdown import PATH_SEPARATOR, Heading, Span, outline

TokenCounter = Callable[[str], int]

# As much as the default model reads.
PASSAGE_TOKENS = 256

# No passage is this long, so longer text need not be tokenised to know that it does not fit.
_CHARACTERS_AT_MOST = 16 * PASSAGE_TOKENS
# The splitter takes quadratic time over a text with no breaks, so it is shown a window at a time:
# this many characters for each token of a part.
_WINDOW_PER_TOKEN = 24

_CONTEXT_CHARACTERS = 240
_CONTEXT_TOKENS = 96

# Past this size, about one block in four starts a new passage, chosen by its own words. The cuts
# after an edit then fall where they did before, and those passages keep their vectors.
_SETTLED_TOKENS = 64
_ANCHOR_ODDS = 4

_SENTENCE = re.compile(r"\S.*?(?:[.!?][\"'”’)\]]?(?=\s)|[。！？]|$)", re.MULTILINE)
_SHORTEST_SENTENCE_BYTES = 20
_LONGEST_SENTENCE_TOKENS = 96
_RUN_ON_TOKENS = 32


class Source(NamedTuple):
    """What is cut. Only a document has a title, and only a document is read as Markdown."""

    text: str
    title: str | None = None


@dataclass(frozen=True, slots=True)
class Part:
    """`context` is the title and headings, which are searched together with the `text`."""

    start: int
    text: str
    context: str = ""
    headings: tuple[Span, ...] = ()

    @property
    def searched(self) -> str:
        return f"{self.context}\n{self.text}" if self.context else self.text


def cut(source: Source, count_tokens: TokenCounter) -> list[Part]:
    text = source.text
    if source.title is not None:
        return list(_document(text, source.title, count_tokens)) or [Part(0, text)]
    parts = _split(text, count_tokens, PASSAGE_TOKENS) if 3 * len(text) > PASSAGE_TOKENS else []
    return [Part(start, part) for start, part in parts] if len(parts) > 1 else [Part(0, text)]


def sentences(text: str, count_tokens: TokenCounter) -> Iterator[Part]:
    for sentence in _SENTENCE.finditer(text):
        if count_tokens(sentence[0]) > _LONGEST_SENTENCE_TOKENS:
            for offset, part in _split(sentence[0], count_tokens, _RUN_ON_TOKENS):
                yield Part(sentence.start() + offset, part)
        elif len(sentence[0].encode()) >= _SHORTEST_SENTENCE_BYTES:
            yield Part(sentence.start(), sentence[0])


def context_of(title: str, headings: list[str]) -> str:
    return PATH_SEPARATOR.join(dict.fromkeys([title, *headings]))[-_CONTEXT_CHARACTERS:]


def _document(text: str, title: str, count_tokens: TokenCounter) -> Iterator[Part]:
    for heading, bounds in _sections(text):
        path = (*heading.parents, heading) if heading else ()
        context = context_of(title, [each.title for each in path])
        capacity = PASSAGE_TOKENS - min(count_tokens(context), _CONTEXT_TOKENS)
        for start, stop in _packed(text, bounds, count_tokens, capacity):
            for offset, part in _split(text[start:stop], count_tokens, capacity):
                yield Part(start + offset, part, context, tuple(each.words for each in path))


def _sections(text: str) -> Iterator[tuple[Heading | None, list[int]]]:
    """Yield each heading with the bounds of its blocks. A bare heading joins its first child."""
    structure = outline(text)
    headings = {heading.start: heading for heading in structure.headings}
    current: Heading | None = None
    bounds: list[int] = []
    for start in structure.blocks:
        heading = headings.get(start)
        is_bare = current is not None and current.body > bounds[-1]
        if heading and bounds and not (is_bare and current and heading.level > current.level):
            yield current, [*bounds, start]
            bounds = []
        current = heading or current
        bounds.append(start)
    yield current, [*bounds, len(text)]


def _packed(
    text: str, bounds: list[int], count_tokens: TokenCounter, capacity: int
) -> Iterator[Span]:
    first, size = bounds[0], 0
    for start, stop in pairwise(bounds):
        block = text[start:stop]
        tokens = _size(count_tokens, block)
        is_anchor = zlib.crc32(block.strip().encode()) % _ANCHOR_ODDS == 0
        if size >= _SETTLED_TOKENS and (is_anchor or size + tokens > capacity):
            yield Span(first, start)
            first, size = start, 0
        size += tokens
    yield Span(first, bounds[-1])


def _split(text: str, count_tokens: TokenCounter, capacity: int) -> list[tuple[int, str]]:
    """Cut at the largest breaks that give parts of this size. Return each with its offset."""
    if _size(count_tokens, text) <= capacity:
        return [(len(text) - len(text.lstrip()), text.strip())] if text.strip() else []
    splitter = TextSplitter.from_callback(lambda part: _size(count_tokens, part), capacity)
    parts: list[tuple[int, str]] = []
    start, window = 0, _WINDOW_PER_TOKEN * capacity
    while start + window < len(text):
        found = splitter.chunk_indices(text[start : start + window])
        # A part that starts near the window's end might have gone on past it.
        settled = [each for each in found if each[0] < window * 2 // 3]
        parts += [(start + offset, part) for offset, part in settled]
        start += found[len(settled)][0] if len(settled) < len(found) else window
    return parts + [(start + at, part) for at, part in splitter.chunk_indices(text[start:])]


def _size(count_tokens: TokenCounter, text: str) -> int:
    return len(text) if len(text) > _CHARACTERS_AT_MOST else count_tokens(text)
