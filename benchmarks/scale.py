"""The server under load, search in PostgreSQL, many small tenants, and a soak. Linux only.

    python3 run.py python benchmarks/scale.py CORPUS
    python3 run.py python benchmarks/scale.py CORPUS --steps soak

CORPUS is a folder of conversations, as docs/benchmarks.md describes. The embedder is the table
lookup of synthetic.py, so no figure includes a model's time. Loaded stores are kept for later runs.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scaling import agents, searching, soak, tenants, throughput
from scaling.stores import DATABASES, SIGNING_KEY, Shape, loaded
from synthetic import CACHE, Synthetic

STEPS = ("load", "server", "search", "tenants", "soak")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("corpus", type=lambda name: Path(name).resolve())
    add("--steps", nargs="+", choices=STEPS, default=STEPS[1:-1], help="`load` only loads")
    add("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    add("--served", type=int, default=20_000, help="the memories under the mixed load")
    add("--seconds", type=float, default=30, help="how long each server is measured")
    add("--searched", type=int, default=100_000, help="the memories of the large tenant")
    add("--tenants", type=int, default=10_000)
    add("--soak-seconds", type=float, default=600)
    add("--results", type=Path, default=CACHE / "scale.json")
    return parser.parse_args()


def measure(step: str, options: argparse.Namespace, data: Synthetic) -> tuple[str, list[dict]]:
    """Return a table's title and rows."""
    databases, served = options.databases, options.served
    load = f"{agents.CLIENTS} clients on {served:,} memories in {agents.TENANTS} tenants"
    if step == "search":
        title = f"Hybrid search among {options.searched:,} memories"
        return title, searching.measure(data, options.searched)
    if step == "server":
        title = f"{load}, for {options.seconds:g} s"
        found = [throughput.measure(each, data, served, options.seconds) for each in databases]
    elif step == "tenants":
        title = f"Tenants of {tenants.MEMORIES_EACH} memories, through a server"
        found = [tenants.measure(each, data, options.tenants) for each in databases]
    else:
        seconds = options.soak_seconds
        title = f"Soak: {load}, for {seconds:g} s"
        with ThreadPoolExecutor() as threads:
            found = threads.map(lambda each: soak.measure(each, data, served, seconds), databases)
    return title, [row for rows in found for row in rows]


def load_stores(options: argparse.Namespace, data: Synthetic) -> None:
    small = [Shape(count, tenants.MEMORIES_EACH) for count in (tenants.FEW, options.tenants)]
    for shape in (agents.shape(options.served), Shape(1, options.searched), *small):
        for database in options.databases:
            with loaded(database, shape, data):
                pass


def markdown(title: str, rows: list[dict]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *(map(_cell, row.values()) for row in rows)]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "NO"
        case float() if value < 100:
            return f"{value:.1f}"
        case int() | float():
            return f"{value:,.0f}"
    return str(value)


def main() -> None:
    options = parse()
    os.environ.update(SAYSO_SIGNING_KEY=SIGNING_KEY, SAYSO_BENCHMARK_CORPUS=str(options.corpus))
    data, has_grown = Synthetic(options.corpus), False
    for step in options.steps:
        if step == "load":
            load_stores(options, data)
            continue
        title, rows = measure(step, options, data)
        print(markdown(title, rows), flush=True)
        saved = json.loads(options.results.read_text()) if options.results.exists() else {}
        saved[step] = {"title": title, "rows": rows}
        options.results.write_text(json.dumps(saved, indent=1))
        has_grown |= any(row.get("Flat") is False for row in rows)
    if has_grown:
        sys.exit("Something grew during the soak.")


if __name__ == "__main__":
    main()
