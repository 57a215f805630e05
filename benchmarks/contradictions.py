"""Precision and recall of the check for contradicting notes, on model-labelled pairs.

    python3 run.py python benchmarks/contradictions.py [FOLDER] [--show]

With a FOLDER that holds a `corpus.jsonl`, every sentence in it is also indexed by its topics, to
count how many pairs within a `group` are candidates and how many fire. `--show` prints those that
fire, and the mistakes on the tuning half. The figures are printed as JSON.
"""

import argparse
import json
import re
import sys
import time
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from sayso.governance.contradictions import contradiction, stances_of

PAIRS = Path(__file__).parent / "cases" / "pairs.txt"


def score(pairs: list[list[str]], show: bool) -> dict:
    fired = right = 0
    for label, one, other in pairs:
        kind = contradiction(one, other)
        fired += kind is not None
        right += kind is not None and label == "yes"
        if show and (kind is not None) != (label == "yes"):
            print(label, kind, one, other, sep=" | ", file=sys.stderr)
    contradicting = sum(label == "yes" for label, _, _ in pairs)
    return {
        "pairs": len(pairs),
        "contradicting": contradicting,
        "fired": fired,
        "precision": round(right / fired, 3),
        "recall": round(right / contradicting, 3),
    }


def selectivity(folder: Path, show: bool) -> dict:
    with (folder / "corpus.jsonl").open(encoding="utf-8-sig") as file:
        records = [json.loads(line) for line in file if line.strip()]
    sentences = {
        (record["group"], sentence)
        for record in records
        for sentence in re.split(r"(?<=[.!?])\s+", record["text"])
    }
    index = defaultdict(list)
    started = time.process_time()
    for group, sentence in sentences:
        for topic in stances_of(sentence):
            index[group, topic].append(sentence)
    seconds = time.process_time() - started
    candidates = {pair for alike in index.values() for pair in combinations(sorted(alike), 2)}
    fired = sorted(pair for pair in candidates if contradiction(*pair))
    for pair in fired if show else ():
        print(*pair, sep=" | ", file=sys.stderr)
    return {
        "sentences": len(sentences),
        "candidate_pairs": len(candidates),
        "fired": len(fired),
        "microseconds": round(1e6 * seconds / len(sentences)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    lines = PAIRS.read_text("utf-8").splitlines()
    pairs = [line.split(" | ") for line in lines if not line.startswith("#")]
    figures = {"tuning": score(pairs[::2], options.show), "set_aside": score(pairs[1::2], False)}
    if options.folder:
        figures["corpus"] = selectivity(options.folder, options.show)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
