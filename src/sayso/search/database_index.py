"""The index of a store whose database can search, so that a server needs nothing of its own.

A tenant that is resident in this process is searched there. For any other the database draws up a
shortlist, and `nominate` treats that as it would a folder store's index.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from sayso.core.conditions import Condition, all_of
from sayso.journal.ledger import Snapshot
from sayso.search.block import Block
from sayso.search.nomination import labels_in_use, nominate
from sayso.search.part import Part
from sayso.search.passages import Mark
from sayso.search.pool import BACKGROUND, NEIGHBOURS, Pool, Statistics
from sayso.search.query import Probe
from sayso.search.residents import Residents
from sayso.store.postgres.finder import Finder, Key, Keyword, Survey
from sayso.store.tables import Row

# A shortlist with its neighbours is about this long, so no more than this is simply read whole.
WHOLE_PASSAGES = 500

# The rarest terms choose which passages are scored, until they have brought in this many.
_SCORED_PASSAGES = 3_000

# The turn after a candidate becomes one too, and needs neighbours of its own.
_REACH = sorted({*NEIGHBOURS, *(offset + 1 for offset in NEIGHBOURS)})


class DatabaseIndex:
    def __init__(self, residents: Residents, finder: Callable[[Connection, str], Finder]) -> None:
        self._residents = residents
        self._finder = finder

    def labels_in_use(
        self, snapshot: Snapshot, labels: Sequence[str], visible: Condition
    ) -> set[str]:
        if shelf := self._residents.shelf(snapshot):
            return labels_in_use(shelf.parts, labels, visible)
        return self._finder(snapshot.connection, snapshot.tenant).labels_in_use(labels, visible)

    def pool(
        self, snapshot: Snapshot, probe: Probe, visible: Condition, wanted: Condition, depth: int
    ) -> Pool:
        if shelf := self._residents.shelf(snapshot):
            return nominate(shelf.parts, probe, visible, wanted, depth)
        finder = self._finder(snapshot.connection, snapshot.tenant)
        survey = finder.survey(visible, probe.terms, BACKGROUND)
        if survey.passages <= WHOLE_PASSAGES:
            rows = finder.fetch(sorted(finder.every(visible)))
            return nominate([_part(rows)], probe, visible, wanted, depth)

        keys = _shortlist(finder, probe, survey, wanted, depth)
        is_complete = len(keys) < depth
        if not is_complete and (dated := probe.around_dates):
            keys |= _shortlist(finder, probe, survey, all_of(wanted, dated), depth // 2)
        rows, ordinary = _in_context(finder, keys, survey.ordinary, visible), set(survey.ordinary)
        pool = nominate(
            [_part(rows)],
            probe,
            visible,
            wanted,
            depth,
            statistics=_statistics(survey),
            background=np.flatnonzero([_key(row) in ordinary for row in rows]),
        )
        foreign, unembedded = finder.lacking_vectors(wanted, probe.model) if probe.model else (0, 0)
        return replace(pool, is_complete=is_complete, foreign=foreign, unembedded=unembedded)

    def discard(self, tenant: str) -> None:
        self._residents.cache.discard(tenant)

    def release_idle(self) -> None:
        self._residents.cache.release_idle()

    def close(self) -> None:
        self._residents.cache.clear()


def _shortlist(
    finder: Finder, probe: Probe, survey: Survey, wanted: Condition, depth: int
) -> set[Key]:
    keys = set(_by_keyword(finder, probe, survey, wanted, depth))
    if probe.model and probe.vectors is not None:
        keys.update(finder.by_meaning(wanted, probe.model, probe.vectors.mean(0).tolist(), depth))
    return keys


def _by_keyword(
    finder: Finder, probe: Probe, survey: Survey, wanted: Condition, depth: int
) -> list[Key]:
    if not probe.terms:
        return []
    statistics = _statistics(survey)
    keywords = [
        Keyword(term, float(weight), Mark.TURN.value if is_name else 0)
        for term, weight, is_name in zip(probe.terms, statistics.idf, probe.names, strict=True)
    ]
    order = statistics.frequencies.argsort(kind="stable")
    is_rare = statistics.frequencies[order].cumsum() <= _SCORED_PASSAGES
    rare = [probe.terms[place] for place in order[is_rare]]
    if 0 < len(rare) < len(probe.terms):
        found = finder.by_keyword(wanted, keywords, rare, survey.mean_length, depth)
        if len(found) == depth:
            return found
    return finder.by_keyword(wanted, keywords, probe.terms, survey.mean_length, depth)


def _in_context(
    finder: Finder, keys: set[Key], ordinary: list[Key], visible: Condition
) -> list[Row]:
    """Fetch the shortlist, the turns around it and the ordinary passages, oldest first."""
    rows = finder.fetch(keys)
    turns = [row["slot"] for row in rows if row["marks"] & Mark.TURN.value]
    around = finder.in_slots({slot + offset for slot in turns for offset in _REACH}, visible)
    return sorted(rows + finder.fetch({*around, *ordinary} - keys), key=_key)


def _statistics(survey: Survey) -> Statistics:
    count = survey.passages
    return Statistics(count, round(count * survey.mean_length), np.array(survey.shares) * count)


def _part(rows: list[Row]) -> Part:
    return Part(Block.of_rows(rows))


def _key(row: Row) -> Key:
    return Key(row["memory_id"], row["ordinal"])
