"""Hybrid search in one large tenant, called in this process: PostgreSQL beside a folder."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import psycopg
from synthetic import Synthetic

import sayso
from scaling.stores import FOLDER, POSTGRES, Shape, Store, loaded, tenant_name

_WARMING = 100
_TIMED = 400
_FIRST_SEARCHES = 50


class _Search(NamedTuple):
    ms: float
    round_trips: int
    found: set[str]


def measure(data: Synthetic, memories: int) -> list[dict]:
    warming, asked = data.questions[:_WARMING], data.questions[_WARMING:][:_TIMED]
    shape = Shape(1, memories)
    with loaded(FOLDER, shape, data) as store, _searcher(store, data) as search:
        local = [search(query) for query in warming + asked][_WARMING:]
    with loaded(POSTGRES, shape, data) as store:
        with _searcher(store, data) as search:
            warm = [search(query) for query in warming + asked]
        cold = []
        for query in asked[:_FIRST_SEARCHES]:
            with _searcher(store, data) as search:
                cold.append(search(query))
    return [
        _row("A folder", local, local),
        _row(f"PostgreSQL, after {_WARMING} searches", warm[_WARMING:], local),
        _row(f"PostgreSQL, the first {_WARMING}", warm[:_WARMING], local, are_same_queries=False),
        _row("PostgreSQL, a new handle for each", cold, local),
    ]


@contextmanager
def _searcher(store: Store, data: Synthetic) -> Iterator[Callable[[str], _Search]]:
    waits, wait = 0, psycopg.Connection.wait

    def counted(*arguments: object, **options: object) -> object:
        nonlocal waits
        waits += 1
        return wait(*arguments, **options)

    def search(query: str) -> _Search:
        before, began = waits, time.perf_counter()
        hits = memory.search(query)
        ms = 1000 * (time.perf_counter() - began)
        if hits.warnings or not hits:
            raise RuntimeError(f"The search for {query!r} failed: {hits.warnings}")
        return _Search(ms, waits - before, {hit.text for hit in hits})

    with (
        sayso.open(store.address, tenant=tenant_name(0), embedder=data) as memory,
        patch.object(psycopg.Connection, "wait", counted),
    ):
        yield search


def _row(
    name: str, searches: Sequence[_Search], local: Sequence[_Search], are_same_queries: bool = True
) -> dict:
    times = [each.ms for each in searches]
    shared = [len(a.found & b.found) / len(b.found) for a, b in zip(searches, local, strict=False)]
    return {
        "Store": name,
        "p50 ms": np.median(times),
        "p99 ms": np.percentile(times, 99),
        "Times the folder's p50": np.median(times) / np.median([each.ms for each in local]),
        "Round trips": int(np.median([each.round_trips for each in searches])),
        "% of the folder's top 10": 100 * np.mean(shared) if are_same_queries else None,
    }
