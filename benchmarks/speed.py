"""Sayso's speed and recall beside those of mem0, Chroma, LanceDB and LangGraph, on Linux.

    python3 run.py python benchmarks/speed.py CORPUS

CORPUS is a folder of conversations, as docs/benchmarks.md describes. The tables are printed as
Markdown. Results, loaded stores and the peers' environments stay in `SAYSO_BENCHMARK_CACHE`, and a
step that has a result is passed over. So a stopped run goes on where it was, and these work:

    speed.py CORPUS --steps load                              # load now, and measure later
    speed.py CORPUS --only sayso --sizes 100000 --again       # load and measure it again
    speed.py CORPUS --only sayso --steps search write --again # measure the kept stores again
"""

import argparse
import json
import platform
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from side_by_side.environments import BENCHMARKS, environment, python_for, versions
from side_by_side.evidence import RealVectors
from side_by_side.exact import exact_neighbours
from side_by_side.products import PRODUCTS, SAYSO
from side_by_side.report import report
from side_by_side.running import Job, output
from synthetic import CACHE, Synthetic

SIZES = (1_000, 10_000, 100_000, 1_000_000)
LARGEST_FOR_PEERS = 100_000
_LARGEST_START_FOR_PEERS = 10_000

# In the order that they run: the steps that write are last.
STORE_STEPS = ("load", "kept", "search", "start", "verify", "write", "syncs")
OTHER_STEPS = ("help", "claims", "evidence")
_ONLY_SAYSO = ("verify", "help", "claims")
_ONLY_AT = {
    **dict.fromkeys(("kept", "write"), SIZES[1:]),
    **dict.fromkeys(("start", "verify"), (10_000, 100_000)),
    "syncs": (1_000,),
}
_PLOTTING = ("matplotlib>=3.10",)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add, steps = parser.add_argument, (*STORE_STEPS, *OTHER_STEPS)
    add("corpus", type=lambda name: Path(name).resolve())
    add("--only", nargs="+", choices=PRODUCTS, default=list(PRODUCTS))
    add("--sizes", nargs="+", type=int, choices=SIZES, default=SIZES)
    add("--steps", nargs="+", choices=steps, default=steps)
    add("--again", action="store_true", help="repeat the steps that already have a result")
    add("--cap", type=float, default=400, help="the seconds that a peer may take to load a store")
    add("--results", type=Path, default=CACHE / "results.json", help="the plot goes beside it")
    add("--prepare", action="store_true", help="only install the peers and embed the corpus")
    add("--report", action="store_true", help="only print the results so far")
    return parser.parse_args()


def plan(options: argparse.Namespace) -> Iterator[tuple[Job, str]]:
    """Go size by size, so that figures which are compared are taken close together."""
    for size in (*options.sizes, 0):
        for product in options.only:
            is_peer = product != SAYSO
            job = Job(product, size, options.corpus, options.cap if is_peer else float("inf"))
            for step in STORE_STEPS if size else OTHER_STEPS:
                largest = _LARGEST_START_FOR_PEERS if step == "start" else LARGEST_FOR_PEERS
                is_beyond = is_peer and (size > largest or step in _ONLY_SAYSO)
                if step in options.steps and size in _ONLY_AT.get(step, [size]) and not is_beyond:
                    yield job, step


def measure(options: argparse.Namespace, results: dict) -> None:
    for job, step in plan(options):
        saved = results.setdefault(job.product, {}).setdefault(str(job.size), {})
        is_done = step in saved and "error" not in saved[step] and not options.again
        is_loaded = "peak_mb" in saved.get("load", {})
        if is_done or (job.size and step != "load" and not is_loaded):
            continue
        if step == "load":
            saved.clear()
        began = time.monotonic()
        try:
            saved[step] = job.run(step)
        except (RuntimeError, subprocess.CalledProcessError) as error:
            print(error, file=sys.stderr)
            saved[step] = {"error": str(error).splitlines()[-1][:300]}
        saved[step]["versions"] = versions(job.product)
        took = time.monotonic() - began
        print(f"{job.product} {job.size or ''} {step}: {took:.0f} s", file=sys.stderr)
        results["machine"] = machine()
        options.results.parent.mkdir(parents=True, exist_ok=True)
        options.results.write_text(json.dumps(results, indent=1))


def machine() -> str:
    processors = Path("/proc/cpuinfo").read_text().splitlines()
    cores = [line.partition(": ")[2] for line in processors if line.startswith("model name")]
    gigabytes = int(Path("/proc/meminfo").read_text().split()[1]) / 2**20
    return (
        f"{len(cores)} cores of {cores[0] if cores else platform.machine()}, {gigabytes:.0f} GB, "
        f"Linux, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )


def main() -> None:
    options = parse()
    results = json.loads(options.results.read_text()) if options.results.exists() else {}
    if not options.report:
        data = Synthetic(options.corpus)
        if "evidence" in options.steps and options.only != [SAYSO]:
            RealVectors(options.corpus)
        for size in {job.size for job, step in plan(options) if step == "kept"}:
            exact_neighbours(data, size)
    plotter = environment("plot", _PLOTTING)
    if options.prepare:
        for product in options.only:
            python_for(product)
        return
    if not options.report:
        measure(options, results)
    print(report(results))
    if results:
        plot = options.results.with_suffix(".svg")
        output([plotter, BENCHMARKS / "side_by_side" / "plot.py", options.results, plot])
        print(f"The results are in {options.results}, and the plot in {plot}", file=sys.stderr)


if __name__ == "__main__":
    main()
