"""A query, worked out into everything that nomination and ranking ask of it."""

import re
from dataclasses import dataclass

import numpy as np

from sayso.core.conditions import Condition, Within, any_of
from sayso.core.enums import SearchMode
from sayso.core.errors import Unavailable
from sayso.core.times import DAY
from sayso.providers.embedding import Model
from sayso.search.block import Array
from sayso.search.dates import NamedDate, asks_when, named_dates
from sayso.search.speakers import Mention, in_first_person
from sayso.search.terms import query_terms

_MOST_TERMS = 128
_OBLIGATION = re.compile(
    r"\b(?:must|should|(?:have|has|needs?) to|required?|allowed|permitted|forbidden|mandatory)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Probe:
    """`vectors` has two rows: for turns, where speakers say "I", and for all else.

    `terms` is empty in a semantic search, and `vectors` is None in a keyword one.
    `names` marks the terms that name a speaker, whose label is `speaker`.
    """

    mode: SearchMode
    terms: tuple[int, ...]
    exact: Array
    names: Array
    model: str | None
    vectors: Array | None
    speaker: str | None
    dates: list[NamedDate]
    asks_when: bool
    asks_for_rule: bool
    warnings: list[str]

    @property
    def around_dates(self) -> Condition | None:
        """Select what was said on or soon after the dates, which deserves its own nomination."""
        periods = [period for date in self.dates if date.year for period in date.periods(0, 0)]
        spans = [Within("at", period.start - DAY, period.stop + 7 * DAY) for period in periods]
        return any_of(*spans) if spans else None


def probe(query: str, mode: SearchMode, mentions: list[Mention], model: Model, now: int) -> Probe:
    found = query_terms(query)
    terms = () if mode is SearchMode.SEMANTIC else found.all[:_MOST_TERMS]
    names = {term for each in mentions for term in query_terms(query[each.start : each.stop]).all}
    # A query that is nothing but names is a search for those names.
    is_about_names = names >= set(found.all)
    spoken = query if is_about_names else in_first_person(query, mentions)

    name, vectors, warnings = None, None, []
    if mode is not SearchMode.KEYWORD:
        try:
            name, vectors = model.embed(list(dict.fromkeys([spoken, query])))
            vectors = vectors[[0, -1]]
        except Unavailable as error:
            if mode is SearchMode.SEMANTIC:
                raise
            warnings.append(f"{error} Only keywords were searched.")
    return Probe(
        mode=mode,
        terms=terms,
        exact=np.array([term in found.exact for term in terms], bool),
        names=np.array([term in names and not is_about_names for term in terms], bool),
        model=name,
        vectors=vectors,
        speaker=mentions[0].label if mentions else None,
        dates=named_dates(query, now),
        asks_when=asks_when(query),
        asks_for_rule=bool(_OBLIGATION.search(query)),
        warnings=warnings,
    )
