"""Retrieval quality, measured through the public API with default settings.

    python3 run.py python benchmarks/retrieval.py FOLDER [--rerank]

FOLDER holds `corpus.jsonl` and `queries.jsonl`, as docs/benchmarks.md describes. Each `group`
is a tenant of its own. `cases/mixed` is such a folder. The figures are printed as JSON.
"""

import argparse
import json
import math
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, median

from synthetic import read_lines

import sayso

DEPTHS = (1, 5, 10, 20)


def load(memory: sayso.Sayso, corpus: list[dict]) -> dict[str, list[str]]:
    """Store the records, and return the records' ids by the id of the memory that each became."""
    batches = defaultdict(list)
    for record in corpus:
        batches[record["group"], record.get("session")].append(record)
    record_ids = defaultdict(list)
    for (group, session), records in batches.items():
        tenant = memory.using(tenant=str(group))
        if session is None:
            receipts = [save(tenant, record) for record in records]
        else:
            fields = ("text", "speaker", "role", "at")
            turns = [{name: each[name] for name in fields if name in each} for each in records]
            receipts = tenant.threads.extend(str(session), turns)
        for record, receipt in zip(records, receipts, strict=True):
            record_ids[receipt.memory.id].append(record["id"])
    return record_ids


def kind_of(record: dict) -> str:
    if record.get("session") is not None:
        return "turn"
    return "fact" if "entity" in record else "document" if record.get("title") else "note"


def save(memory: sayso.Sayso, record: dict) -> sayso.Receipt:
    match kind_of(record):
        case "fact":
            return memory.facts.set(record["entity"], record["key"], record["value"])
        case "document":
            return memory.documents.put(record["title"], record["text"] or record["title"])
        case _:
            return memory.remember(record["text"])


def measure(found: list[str], relevant: set[str]) -> dict[str, float]:
    ranks = [rank for rank, record_id in enumerate(found, 1) if record_id in relevant]
    gain = sum(1 / math.log2(rank + 1) for rank in ranks if rank <= 10)
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(len(relevant), 10) + 1))
    return {
        **{f"recall@{k}": sum(rank <= k for rank in ranks) / len(relevant) for k in DEPTHS},
        "ndcg@10": gain / ideal,
        "mrr": 1 / ranks[0] if ranks else 0,
    }


def summary(results: list[dict[str, float]]) -> dict[str, float]:
    means = {name: round(mean(result[name] for result in results), 4) for name in results[0]}
    return {"queries": len(results), **means}


def by_kind(corpus: list[dict], queries: list[dict], answers: list[list[str]]) -> dict:
    """A kind that crowds out the others has far more than its share of the wrong hits."""
    kinds = {(record["group"], record["id"]): kind_of(record) for record in corpus}
    results, wrong = defaultdict(list), Counter()
    for query, found in zip(queries, answers, strict=True):
        evidence = defaultdict(set)
        for record_id in query["relevant"]:
            evidence[kinds[query["group"], record_id]].add(record_id)
        for kind, relevant in evidence.items():
            results[kind].append(measure(found, relevant))
        wrong.update(kinds[query["group"], id] for id in found[:5] if id not in query["relevant"])
    stored = Counter(kinds.values())
    return {
        kind: {
            **summary(results[kind]),
            "share_of_records": round(stored[kind] / stored.total(), 4),
            "share_of_wrong_in_top_5": round(wrong[kind] / max(wrong.total(), 1), 4),
        }
        for kind in sorted(results)
    }


def evaluate(memory: sayso.Sayso, folder: Path, *, rerank: bool = False) -> dict:
    corpus, queries = read_lines(folder / "corpus.jsonl"), read_lines(folder / "queries.jsonl")
    record_ids = load(memory, corpus)
    by_category, answers, seconds, warnings = defaultdict(list), [], [], set()
    for query in queries:
        tenant, started = memory.using(tenant=str(query["group"])), time.process_time()
        hits = tenant.search(query["query"], limit=DEPTHS[-1], rerank=rerank)
        seconds.append(time.process_time() - started)
        warnings.update(hits.warnings)
        answers.append([record_id for hit in hits for record_id in record_ids[hit.memory.id]])
        by_category[str(query.get("category"))].append(measure(answers[-1], set(query["relevant"])))
    return {
        **summary([result for results in by_category.values() for result in results]),
        "median_cpu_ms": round(1000 * median(seconds), 1),
        "categories": {name: summary(results) for name, results in sorted(by_category.items())},
        "kinds": by_kind(corpus, queries, answers),
        "warnings": sorted(warnings),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--store", default=":memory:", help="an empty store (default: a throwaway)")
    parser.add_argument("--rerank", action="store_true", help="search with rerank=True")
    arguments = parser.parse_args()
    with sayso.open(arguments.store) as memory:
        print(json.dumps(evaluate(memory, arguments.folder, rerank=arguments.rerank), indent=2))


if __name__ == "__main__":
    main()
