"""The results as Markdown."""

from collections.abc import Callable, Iterable, Iterator
from math import isnan

from side_by_side.products import PRODUCTS, SAYSO
from side_by_side.results import Results, shown
from side_by_side.targets import Target, targets

_TABLED_SIZES = (10_000, 100_000, 1_000_000)


def report(saved: dict) -> str:
    of = Results(saved)
    versions = dict.fromkeys(result["versions"] for *_, result in of.steps())
    sections = [
        f"Measured on {saved.get('machine', 'no machine yet')}.",
        f"Versions: {'; '.join(versions)}.",
        "### Targets",
        _table(("Measure", "Target", "Bound", "Sayso", ""), map(_verdict, targets(of))),
        "### Search\n\nTimes are in milliseconds: p50 / p95, or p50 alone.",
        _by_size(of, _SEARCH),
        "### Writing",
        _by_size(of, _WRITING),
        "### Recall and durability",
        _table(("Product", "Search", "Evidence recall@10", "Syncs for a write"), _traits(of)),
        "\n".join(_remarks(of)),
    ]
    return "\n\n".join(filter(None, sections))


def _cell(*paths: str, scale: float = 1) -> Callable[[Results, str, int], str]:
    def cell(of: Results, product: str, size: int) -> str:
        return " / ".join(filter(None, (shown(scale * of(product, size, path)) for path in paths)))

    return cell


_SEARCH = {
    "Whole store": _cell("search.all.p50", "search.all.p95"),
    "CPU, mean": _cell("search.all.cpu"),
    "One project": _cell("search.project.p50", "search.project.p95"),
    "After a write": _cell("write.after.p50"),
    "Exact top 10 kept, %": _cell("kept.vector", scale=100),
    "Resident, MB": _cell("search.peak_mb"),
    "Start, s": _cell("start.seconds"),
}
_WRITING = {
    "Load, a second": lambda of, product, size: shown(size / of(product, size, "load.seconds")),
    "Load's CPU, s": _cell("load.cpu_seconds"),
    "Peak memory, MB": _cell("load.peak_mb"),
    "Disk, MB": _cell("load.disk_mb"),
    "One write, ms": _cell("write.add.p50", "write.add.p95"),
    "Lookup by key, ms": _cell("write.get.p50"),
}


def _table(heading: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    heading = list(heading)
    lines = [f"| {' | '.join(row)} |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def _by_size(of: Results, columns: dict[str, Callable]) -> str:
    rows = (
        (f"{size:,}", product.title, *(cell(of, name, size) for cell in columns.values()))
        for size in _TABLED_SIZES
        for name, product in PRODUCTS.items()
        if not isnan(of(name, size, "load.seconds"))
    )
    return _table(("Memories", "Product", *columns), rows)


def _verdict(target: Target) -> tuple[str, ...]:
    verdict = "Met" if target.is_met else "**Missed**"
    if isnan(target.figure + target.bound):
        verdict = "Not measured"
    bound = shown(target.bound) and f"{'≥' if target.is_floor else '≤'} {shown(target.bound)}"
    return target.measure, target.rule, bound, shown(target.figure), verdict


def _traits(of: Results) -> Iterator[tuple[str, ...]]:
    for name, product in PRODUCTS.items():
        wordings = ("turns",) if name == SAYSO else ("spoken", "dated")
        recall = max(of(name, 0, f"evidence.{wording}") for wording in wordings)
        yield (
            product.title,
            "Hybrid" if product.is_hybrid else "Vectors only",
            "" if isnan(recall) else f"{recall:.3f}",
            shown(of(name, 1_000, "syncs.per_write")),
        )


def _remarks(of: Results) -> Iterator[str]:
    for name, size, step, result in of.steps():
        subject = f"- {PRODUCTS[name].title}, {step}" + (f" at {size:,}" if size else "")
        if "error" in result:
            yield f"{subject}: failed. {result['error']}"
        if result.get("connections"):
            yield f"{subject}: it opened {result['connections']} network connections."
        if "stopped_at" in result:
            yield (
                f"{subject}: stopped with {result['stopped_at']:,} stored in "
                f"{result['seconds']:.0f} s, on course to pass {result['cap']:.0f} s."
            )
