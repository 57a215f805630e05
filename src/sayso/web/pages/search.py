"""Searching and browsing, conversations, and the playground."""

from typing import Any

from starlette.responses import Response

from sayso.core.enums import Kind, NoteType, Role, SearchMode
from sayso.core.recall_records import Context
from sayso.core.records import Hit
from sayso.web.highlighting import Pieces, passage
from sayso.web.routing import Section
from sayso.web.templating import unmarked
from sayso.web.visit import Visit

section = Section()

_SHOWN = 25
_MOST_HITS = 200
_NARROWING = ("type", "author", "entity", "thread", "min_trust")
_SIGNALS = {
    "meaning": "Close in meaning",
    "keywords": "Shares words",
    "coverage": "Has most of the words, in it or beside it",
    "topic": "The text around it is close in meaning",
    "surroundings": "The text around it matches",
    "exact": "Has the exact identifier",
    "speaker": "Said by the person named",
    "date": "From the date named",
    "when": "Tells a time",
    "vague": "Gives no name or number",
    "rule": "Is a rule",
    "question": "Is itself a question",
    "length": "Length of the turn",
    "trust": "Trust",
    "faded": "Old and unused",
    "feedback": "Resembles the best matches",
    "rerank": "Judged by the reranker",
    "newer": "Newer than one like it",
}


@section.shows("/search")
def search(visit: Visit) -> Response:
    query, words = visit.query, visit.query["q"]
    filters: dict[str, Any] = query.given(*_NARROWING) | query.period()
    filters |= {"tags": query.names("tags")} if query["tags"] else {}
    filters |= {"metadata": query.json("metadata")} if query["metadata"] else {}
    is_narrowed = bool(filters or query["rerank"] or query["mode"] not in ("", SearchMode.HYBRID))
    filters |= {"kinds": [query["kind"]]} if query["kind"] else {}
    results: list[tuple[Any, ...]]
    if words:
        limit = min(query.number("limit", _SHOWN), _MOST_HITS)
        filters |= query.given("mode")
        hits = visit.memory.search(words, limit=limit, rerank=bool(query["rerank"]), **filters)
        results = [(hit.memory, _passage(hit, words), hit) for hit in hits]
        has_more = len(hits) == limit < _MOST_HITS
        found: Any = hits
        more = visit.here(limit=limit * 2) if has_more else None
    else:
        found = visit.memory.browse(limit=_SHOWN, cursor=visit.cursor, **filters)
        results = [(memory, None, None) for memory in found]
        more = found.next_cursor and visit.here(cursor=found.next_cursor)
    return visit.page(
        "search.html",
        found=found,
        results=results,
        more=more,
        is_narrowed=is_narrowed,
        signals=_SIGNALS,
        kinds=list(Kind),
        types=list(NoteType),
        modes=list(SearchMode),
    )


@section.shows("/threads")
def threads(visit: Visit) -> Response:
    listed = visit.memory.threads.list(limit=50, cursor=visit.cursor)
    return visit.page("threads.html", threads=listed)


@section.shows("/thread")
def thread(visit: Visit) -> Response:
    threads, name = visit.memory.threads, visit.query["name"]
    turns = threads.read(name, cursor=visit.cursor)
    return visit.page("thread.html", name=name, turns=turns, summary=threads.summary(name))


@section.shows("/playground")
def playground(visit: Visit) -> Response:
    budget = visit.query.number("budget", 1000)
    is_asked = visit.query["message"] or visit.query["block"] == "brief"
    return visit.page(
        "playground.html",
        readers=_readers(visit) if visit.caller.is_owner else [],
        budget=budget,
        context=_context(visit, budget) if is_asked else None,
    )


def _passage(hit: Hit, words: str) -> Pieces:
    if hit.memory.kind is not Kind.DOCUMENT:
        return passage(hit.text, words, hit.focus)
    return passage(unmarked(hit.text[hit.focus :]), words)


def _context(visit: Visit, budget: int) -> Context:
    memory, query = visit.memory, visit.query
    is_brief = query["block"] == "brief"
    options = {"budget": budget, **query.given("thread", "preset")}
    if not visit.caller.is_owner:
        return (memory.brief if is_brief else memory.context)(query["message"], **options)
    by, _, name = query["reader"].partition(":")
    reader: dict[str, Any] = {"key" if by == "key" else "agent": name} if name else {}
    return memory.preview_context(query["message"], brief=is_brief, **reader, **options)


def _readers(visit: Visit) -> list[tuple[str, str]]:
    """Offer each working key, since its limits decide what is seen, and each agent with none."""
    keys = [
        key
        for key in visit.memory.keys.list()
        if key.role is not Role.OWNER
        and (key.service or key.tenant == visit.tenant)
        and not key.revoked_at
        and not (key.expires_at and key.expires_at <= visit.now)
    ]
    keyed = {key.name for key in keys}
    agents = [each.name for each in visit.memory.agents.list() if each.name not in keyed]
    return [
        ("", "A new agent"),
        *((f"agent:{name}", name) for name in agents if name != visit.caller.name),
        *((f"key:{key.id}", f"{key.name} (key {key.id[-8:]})") for key in keys),
    ]
