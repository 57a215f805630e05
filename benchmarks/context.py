"""What a context holds when there is something to recall, and how often it is empty when not.

    python3 run.py python benchmarks/context.py FOLDER

FOLDER is as for `retrieval.py`. A piece of evidence counts only if the block has its whole text.
Each message of `cases/idle.json` is put to every group. The figures are printed as JSON.
"""

import argparse
import json
import time
from pathlib import Path
from statistics import mean, median

from retrieval import load
from synthetic import read_lines

import sayso

IDLE = Path(__file__).with_name("cases") / "idle.json"


def text_of(record: dict) -> str:
    return str(record["value"]) if "entity" in record else record["text"]


def holds(block: str, text: str) -> bool:
    return json.dumps(text.strip(), ensure_ascii=False)[1:-1].replace("<", "\\u003c") in block


def evidence(memory: sayso.Sayso, corpus: list[dict], queries: list[dict], budget: int) -> dict:
    texts = {(record["group"], record["id"]): text_of(record) for record in corpus}
    shares, tokens, seconds = [], [], []
    for query in queries:
        started = time.process_time()
        context = memory.using(tenant=str(query["group"])).context(query["query"], budget=budget)
        seconds.append(time.process_time() - started)
        tokens.append(context.tokens)
        shares.append([holds(context.text, texts[query["group"], id]) for id in query["relevant"]])
    return {
        "queries": len(queries),
        "evidence_per_query": round(mean(map(mean, shares)), 4),
        "evidence_pooled": round(sum(map(sum, shares)) / sum(map(len, shares)), 4),
        "empty": round(tokens.count(0) / len(tokens), 4),
        "mean_tokens": round(mean(tokens)),
        "most_tokens": max(tokens),
        "median_cpu_ms": round(1000 * median(seconds), 1),
    }


def emptiness(memory: sayso.Sayso, groups: set[str], messages: list[str]) -> float:
    blocks = [memory.using(tenant=group).context(each) for group in groups for each in messages]
    return round(mean(not block.text for block in blocks), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--store", default=":memory:", help="an empty store (default: a throwaway)")
    arguments = parser.parse_args()

    corpus = read_lines(arguments.folder / "corpus.jsonl")
    queries = read_lines(arguments.folder / "queries.jsonl")
    groups = {str(record["group"]) for record in corpus}
    idle = json.loads(IDLE.read_text(encoding="utf-8"))
    with sayso.open(arguments.store) as memory:
        load(memory, corpus)
        report = evidence(memory, corpus, queries, arguments.budget)
        report["empty_when_idle"] = {
            half: {kind: emptiness(memory, groups, each) for kind, each in idle[half].items()}
            for half in ("tuning", "set_aside")
        }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
