"""Sayso's targets, each as a figure and the bound that it must keep."""

from collections.abc import Iterator
from typing import NamedTuple

from side_by_side.products import PRODUCTS, SAYSO
from side_by_side.results import Results

PEERS = [name for name in PRODUCTS if name != SAYSO]
_HYBRID = [name for name in PEERS if PRODUCTS[name].is_hybrid]
_SMALL, _LARGE, _HUGE = 10_000, 100_000, 1_000_000
# How much slower still counts as level, or as flat.
_LEVEL = 1.3


class Target(NamedTuple):
    measure: str
    rule: str
    figure: float
    bound: float
    is_floor: bool = False

    @property
    def is_met(self) -> bool:
        return self.figure >= self.bound if self.is_floor else self.figure <= self.bound


def targets(results: Results) -> list[Target]:
    return [*_searching(results), *_writing(results), *_whole_runs(results)]


def _searching(of: Results) -> Iterator[Target]:
    def search(size: int, rule: str, bound: float) -> Target:
        return Target(f"Search at {size:,}, ms", rule, of(SAYSO, size, "search.all.p50"), bound)

    hybrid = {size: of.least(_HYBRID, size, "search.all.p50") for size in (_SMALL, _LARGE)}
    for size, fastest in hybrid.items():
        yield search(size, "Half the fastest hybrid peer's", fastest / 2)
    yield search(_LARGE, "Twice Chroma's", 2 * of("chroma", _LARGE, "search.all.p50"))
    yield Target(
        "Search of one project at 100,000, ms",
        "Half the fastest peer's",
        of(SAYSO, _LARGE, "search.project.p50"),
        of.least(PEERS, _LARGE, "search.project.p50") / 2,
    )
    yield search(_HUGE, "Twice the fastest hybrid peer's at 100,000", 2 * hybrid[_LARGE])
    yield Target("Resident at 1,000,000, MB", "", of(SAYSO, _HUGE, "search.peak_mb"), 1000)
    for mode in ("vector", "hybrid"):
        kept = 100 * of(SAYSO, _HUGE, f"kept.{mode}")
        yield Target(f"Top 10 kept at 1,000,000, {mode}, %", "", kept, 95, is_floor=True)
    for size in (_SMALL, _LARGE, _HUGE):
        after, quiet = (of(SAYSO, size, f"write.{name}.p50") for name in ("after", "quiet"))
        yield Target(f"Search after a write at {size:,}, ms", "Twice a quiet one", after, 2 * quiet)


def _writing(of: Results) -> Iterator[Target]:
    durable = [name for name in PEERS if of(name, 1_000, "syncs.per_write") >= 1]
    for size in (_SMALL, _LARGE):
        yield Target(
            f"One write at {size:,}, ms",
            "1.3 times the fastest peer's that syncs",
            of(SAYSO, size, "write.add.p50"),
            _LEVEL * of.least(durable, size, "write.add.p50"),
        )
    small, huge = (of(SAYSO, size, "write.add.p50") for size in (_SMALL, _HUGE))
    yield Target("One write at 1,000,000, ms", "1.3 times that at 10,000", huge, _LEVEL * small)
    first, last = (of(SAYSO, 0, f"claims.{name}.p50") for name in ("first", "last"))
    yield Target("The 10,000th claim on a fact, ms", "1.3 times the first", last, _LEVEL * first)
    yield Target("Fact lookup at 100,000, ms", "", of(SAYSO, _LARGE, "write.get.p50"), 0.2)


def _whole_runs(of: Results) -> Iterator[Target]:
    def load(size: int, rule: str, bound: float) -> Target:
        rate = size / of(SAYSO, size, "load.seconds")
        return Target(f"Load of {size:,}, a second", rule, rate, bound, is_floor=True)

    yield load(_LARGE, "", 5_000)
    yield load(_LARGE, "Five times Chroma's", 5 * _LARGE / of("chroma", _LARGE, "load.seconds"))
    yield load(_HUGE, "", 5_000)
    large, huge = (of(SAYSO, size, "load.peak_mb") for size in (_LARGE, _HUGE))
    yield Target("Peak memory to load 1,000,000, MB", "Twice that for 100,000", huge, 2 * large)
    start = of(SAYSO, _SMALL, "start.seconds")
    rivals = of.least((name for name in PEERS if name != "langgraph"), _SMALL, "start.seconds")
    yield Target("Start at 10,000, s", "The fastest of mem0, Chroma and LanceDB", start, rivals)
    yield Target("Start at 10,000, s", "About a second", start, 1.2)
    yield Target("`sayso --help`, s", "", of(SAYSO, 0, "help.seconds"), 0.3)
    rate = of(SAYSO, _LARGE, "verify.entries") / of(SAYSO, _LARGE, "verify.seconds")
    yield Target("`verify` at 100,000, entries a second", "", rate, 30_000, is_floor=True)
