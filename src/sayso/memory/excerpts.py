"""What a hit shows of its memory, within a budget.

A small document is shown whole. A large one shows its matching passages with their neighbours.
"""

import json
from bisect import bisect_right

from sqlalchemy import bindparam

from sayso.core.markdown import Span
from sayso.core.records import AnyMemory, Document, Hit
from sayso.core.tokens import clip, count_tokens
from sayso.journal.ledger import of_tenant
from sayso.memory.library import showing
from sayso.memory.view import View
from sayso.search.passages import Mark
from sayso.search.ranking import Match
from sayso.store.tables import passages

GAP = "[…]"

_TOKENS_PER_DOCUMENT = 1_500
_WHOLE_CHARACTERS = 4_000
_SMALLEST_USEFUL_TOKENS = 30
_RECOGNISABLE = 20

_LAYOUT = (
    of_tenant(passages, passages.c.start, passages.c.stop, passages.c.headings, passages.c.marks)
    .where(passages.c.memory_id == bindparam("id"))
    .order_by(passages.c.ordinal)
)


class _Excerpt:
    """One hit's text. It starts as the best passage, and `widen` adds to it while there is room."""

    def __init__(self, view: View, memory: AnyMemory, match: Match) -> None:
        self._memory, self._match = memory, match
        self._headings: list[str] = []
        self._shown = [
            match.spans[0] if memory.id == match.memory_id else Span(0, len(memory.text))
        ]
        self._wanted: list[Span] = []
        if isinstance(memory, Document):
            self._lay_out(view)
        self.text = self._render(self._shown)

    def shrink(self, tokens: int) -> None:
        """Keep the start of the very sentence or passage that matched."""
        start = self._match.spans[0].start if self._memory.id == self._match.memory_id else 0
        stop = start + len(clip(self._memory.text[start:], tokens - 2 * count_tokens(f"\n\n{GAP}")))
        self.text = self._render([Span(start, stop)]) if stop > start else ""
        if not self.text or count_tokens(self.text) > tokens:
            self.text = clip(self._memory.text[start:], tokens)
        self._wanted = []

    def widen(self, spare: int) -> int:
        """Return how many tokens that took."""
        if not self._wanted:
            return 0
        before = count_tokens(self.text)
        for span in self._wanted:
            text = self._render([*self._shown, span])
            if count_tokens(text) <= min(before + spare, _TOKENS_PER_DOCUMENT):
                self.text, self._shown = text, [*self._shown, span]
        return count_tokens(self.text) - before

    def hit(self) -> Hit:
        memory = self._memory
        return Hit(
            memory=showing(memory, self.text) if isinstance(memory, Document) else memory,
            score=self._match.score,
            text=self.text,
            why=self._match.why,
            partial=self.text != memory.text,
            headings=self._headings,
            focus=self._focus(),
        )

    def _focus(self) -> int:
        if self._memory.id != self._match.memory_id:
            return 0
        start, stop = self._match.spans[0]
        best = self._memory.text[start:stop]
        # A shrunk excerpt has only the start of the passage.
        found = self.text.find(best)
        return max(found if found >= 0 else self.text.find(best[:_RECOGNISABLE]), 0)

    def _lay_out(self, view: View) -> None:
        text = self._memory.text
        rows = view.snapshot.execute(_LAYOUT, id=self._memory.id).all()
        rows = [row for row in rows if not row.marks & Mark.ASIDE]
        if not rows:
            return
        starts = [row.start for row in rows]
        places = [max(bisect_right(starts, span.start) - 1, 0) for span in self._match.spans]
        self._headings = [
            text[start:stop] for start, stop in json.loads(rows[places[0]].headings or "[]")
        ]
        around = [place + step for place in places for step in (1, -1)]
        spans = [
            Span(rows[at].start, rows[at].stop) for at in places + around if 0 <= at < len(rows)
        ]
        whole = [Span(0, len(text))] if len(text) <= _WHOLE_CHARACTERS else []
        self._shown, self._wanted = spans[:1], whole + spans[1:]

    def _render(self, spans: list[Span]) -> str:
        text = self._memory.text
        if not isinstance(self._memory, Document):
            return text[spans[0].start : spans[0].stop]
        joined = [min(spans)]
        for span in sorted(spans):
            if text[joined[-1].stop : span.start].strip():
                joined.append(span)
            else:
                joined[-1] = Span(joined[-1].start, max(joined[-1].stop, span.stop))
        parts = [text[start:stop] for start, stop in joined]
        before, after = text[: joined[0].start].strip(), text[joined[-1].stop :].strip()
        if len(parts) == 1 and not (before or after):
            return text
        return "\n\n".join(
            [*[GAP] * bool(before), f"\n\n{GAP}\n\n".join(parts), *[GAP] * bool(after)]
        )


def hits(view: View, found: list[tuple[AnyMemory, Match]], budget: int | None) -> list[Hit]:
    """Give each result its best passage first, and only then spend what is left on context."""
    excerpts = [_Excerpt(view, memory, match) for memory, match in found]
    if budget is None:
        for excerpt in excerpts:
            excerpt.widen(_TOKENS_PER_DOCUMENT)
        return [excerpt.hit() for excerpt in excerpts]
    kept: list[_Excerpt] = []
    for excerpt in excerpts:
        if count_tokens(excerpt.text) > budget:
            if kept and budget < _SMALLEST_USEFUL_TOKENS:
                left_out = len(excerpts) - len(kept)
                view.snapshot.warn(f"{left_out} more matched, and did not fit the budget.")
                break
            excerpt.shrink(budget)
        budget -= count_tokens(excerpt.text)
        kept.append(excerpt)
    for excerpt in kept:
        budget -= excerpt.widen(budget)
    return [excerpt.hit() for excerpt in kept]
