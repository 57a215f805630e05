"""Keeping a model's repetition of what it was reminded of from being stored as something new."""

import re
from typing import TYPE_CHECKING

from sayso.core.names import short_id
from sayso.core.patterns import deferred

if TYPE_CHECKING:
    from sayso import Sayso

_SENTENCE_END = deferred(r"(?<=[.!?])\s+|[。！？\n]")
_WORD = deferred(r"[\u3040-\u30ff\u3400-\u9fff]|\w+(?:[.'’-]\w+)*[+#]*")
_ONLY_MARKS = deferred(r"(?>(?:[^\w\[]*\[recalled \w+\])+)\W*")
_CODE_BLOCK = deferred(r"(```.*?(?:```|\Z))", re.DOTALL)

# Shorter sentences recur by chance.
_FEWEST_WORDS = 6
_QUERY_CHARACTERS = 4_000
_CANDIDATES = 20


def without_echoes(memory: "Sayso", reply: str, thread: str) -> str:
    """Replace each whole sentence that a memory from elsewhere holds by that memory's id.

    A reply that says nothing else comes back empty.
    """
    hits = memory.search(reply[:_QUERY_CHARACTERS], mode="keyword", limit=_CANDIDATES)
    parts = _CODE_BLOCK.split(reply)
    for hit in sorted(hits, key=lambda hit: hit.memory.recorded_at):
        if getattr(hit.memory, "thread", None) == thread:
            continue
        mark = f"[recalled {short_id(hit.memory.id)}]"
        for sentence in _SENTENCE_END.split(hit.text):
            words = _WORD.findall(sentence)
            if len(words) >= _FEWEST_WORDS and words[-1].lower() in reply.lower():
                echo = re.compile(rf"(?<!\w){_joined(words)}(?![\w+#]|[.-]\w)", re.IGNORECASE)
                parts[::2] = [echo.sub(mark, prose) for prose in parts[::2]]
    text = "".join(parts)
    return "" if _ONLY_MARKS.fullmatch(text) else text


def _joined(words: list[str]) -> str:
    """Only emphasis and light punctuation may differ: a sign can change what a sentence says."""
    return r"[\s*_`\"“”,:;()/，、]*".join(map(re.escape, words))
