"""Search: an index nominates, the ranker orders, and the gated rows decide what is returned."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import cast

from sayso.core.conditions import ANYTHING, Condition, Facet, Not, all_of, has, holds
from sayso.core.enums import Kind, SearchMode, TurnRole
from sayso.core.errors import Unavailable
from sayso.core.inputs import BrowseFilters, Filters
from sayso.core.markdown import Span
from sayso.core.records import AnyMemory, Fact, Hit, Page, Turn
from sayso.memory import excerpts, note_disputes, rereading, standing
from sayso.memory.browsing import browse, wanted
from sayso.memory.fading import faded
from sayso.memory.session import Session
from sayso.memory.view import View
from sayso.search.pool import Pool
from sayso.search.query import Probe, probe
from sayso.search.ranking import Lifts, Match, rank
from sayso.search.speakers import known_mentions, possible_mentions
from sayso.search.terms import terms

_DEPTH = 100
_TURNS = has(Facet.KIND, Kind.TURN)

# What is shown of a memory that is listed for its metadata, and matched no words.
_OPENING = 1_000


def search(
    session: Session,
    query: str,
    filters: Filters,
    mode: SearchMode,
    limit: int,
    budget: int | None,
    *,
    rerank: bool = False,
) -> Page[Hit]:
    if not query.strip() and any(filters.values()):
        with session.read() as view:
            newest = browse(view, cast(BrowseFilters, filters), limit=limit, cursor=None)
            openings = [(each, Match(each.id, [Span(0, _OPENING)], 0, {})) for each in newest]
            return view.page(excerpts.hits(view, openings, budget))
    if not terms(query):
        return Page(warnings=["The query has no words to search for."])
    asked, lifts = probe_for(session, query, mode), {}
    if rerank:
        # No model runs inside a transaction, so the candidates are found before it and again after.
        with session.read() as view:
            pool, found = _best(session, view, asked, filters, rereading.CANDIDATES, {})
            texts = rereading.readings(view, pool.block, found)
        try:
            lifts = rereading.lifts(session.store.model.reranker, query, texts)
        except Unavailable as error:
            asked.warnings.append(f"{error} The order is the usual one.")
    with session.read() as view:
        pool, found = _best(session, view, asked, filters, limit, lifts)
        view.snapshot.warnings += pool_warnings(asked, pool)
        return view.page(note_disputes.in_order(excerpts.hits(view, found, budget)))


def _best(
    session: Session, view: View, asked: Probe, filters: Filters, limit: int, lifts: Lifts
) -> tuple[Pool, list[tuple[AnyMemory, Match]]]:
    condition, depth = wanted(view, filters), max(_DEPTH, 2 * limit)
    visible = view.gate.readable
    if _finds_sources(view, filters):
        visible = all_of(visible, Not(has(Facet.QUOTE, "yes")))
    while True:
        pool = session.store.index.pool(view.snapshot, asked, visible, condition, depth)
        found = gated(view, rank(pool, asked, partial(faded, view, limit), lifts), condition, limit)
        if len(found) == limit or pool.is_complete:
            return pool, found
        depth *= 4


def probe_for(session: Session, query: str, mode: SearchMode) -> Probe:
    store, possible = session.store, possible_mentions(query)
    with session.read() as view:
        labels = [mention.label for mention in possible]
        speakers = store.index.labels_in_use(view.snapshot, labels, view.gate.readable)
    return probe(query, mode, known_mentions(possible, speakers), store.model, view.now)


def gated(
    view: View, matches: Iterator[Match], condition: Condition, limit: int
) -> list[tuple[AnyMemory, Match]]:
    """Turn matches into memories. What only repeats another that could be found is left out."""
    hits: dict[str, tuple[AnyMemory, Match]] = {}
    while batch := list(islice(matches, limit - len(hits))):
        rows = view.memories_by_id((match.memory_id for match in batch), condition)
        facts = standing.settled(view, [row for row in rows.values() if row["kind"] == Kind.FACT])
        view.principals.load(row["author"] for row in rows.values())
        for match in batch:
            if (row := rows.get(match.memory_id)) is None:
                continue
            fact = facts.get(row["id"])
            if fact and not holds(condition, fact.row):
                continue
            memory = fact.record(view) if fact else view.record(row)
            if not _repeats_its_source(view, memory, condition):
                is_prompt = isinstance(memory, Turn) and memory.role is TurnRole.SYSTEM
                hits.setdefault(memory.text if is_prompt else memory.id, (memory, match))
    return list(hits.values())


def _finds_sources(view: View, filters: Filters) -> bool:
    """Tell whether a search that could find a learned memory is sure to reach its turn too."""
    narrowing = ("kinds", "type", "entity", "metadata", "since", "until")
    reads_turns = view.caller.scopes.allow_some("threads", "read")
    return reads_turns and view.gate.by_rules == ANYTHING and not any(map(filters.get, narrowing))


def _repeats_its_source(view: View, memory: AnyMemory, condition: Condition) -> bool:
    """Tell whether this is an unedited copy of turns that the same search can return."""
    if "learned_by" not in memory.metadata or memory.version > 1:
        return False
    if isinstance(memory, Fact) and memory.rivals:
        return False
    return bool(view.memories_by_id(memory.derived_from[-1:], all_of(condition, _TURNS)))


def pool_warnings(asked: Probe, pool: Pool) -> list[str]:
    cure = "so they are found by keyword only. Run `sayso reindex`."
    warnings = list(asked.warnings)
    if pool.foreign:
        warnings.append(
            f"The embedding model has changed: {pool.foreign:,} passages were not embedded with "
            f"{asked.model}, {cure}"
        )
    if pool.unembedded:
        warnings.append(f"{pool.unembedded:,} passages are not embedded yet, {cure}")
    return warnings
