"""The passage of a search result, with the query's words marked."""

import re

from sayso.search.terms import query_terms, terms

# Each piece of a text, and whether it is marked.
Pieces = list[tuple[str, bool]]

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"(?P<unspaced>[{UNSPACED}])|[^\W{UNSPACED}]+")
_PASSAGE = 420
_LEAD_IN = 80
_SCANNED = 5_000


def passage(text: str, query: str, focus: int = 0) -> Pieces:
    """Return the part of a text where the query's words start, with those words marked."""
    spans = _matches(text, query, focus)
    first = spans[0][0] if spans else focus
    start = 0 if first < _PASSAGE // 2 else first - _LEAD_IN
    if start:
        start = text.find(" ", start, first) + 1 or start
    stop = start + _PASSAGE
    pieces, reached = [("…" if start else "", False)], start
    for begin, end in spans:
        if end <= stop:
            pieces += [(text[reached:begin], False), (text[begin:end], True)]
            reached = end
    return [*pieces, (text[reached:stop] + ("…" if stop < len(text) else ""), False)]


def _matches(text: str, query: str, focus: int) -> list[tuple[int, int]]:
    wanted = set(query_terms(query).all)
    spans: list[tuple[int, int]] = []
    for word in _WORD.finditer(text, focus, focus + _SCANNED) if wanted else ():
        start, stop = word.span()
        if word["unspaced"]:
            pairs = text[max(start - 1, 0) : stop], text[start : stop + 1]
            is_match = word[0] in query.split() or any(len(p) == 2 and p in query for p in pairs)
        else:
            is_match = not wanted.isdisjoint(terms(word[0]))
        if is_match:
            spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, stop))
    return spans
