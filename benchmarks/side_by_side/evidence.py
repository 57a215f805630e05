"""A peer's recall of the corpus's evidence, with real vectors and one store for each group."""

from collections import defaultdict
from contextlib import closing
from datetime import datetime
from pathlib import Path
from statistics import mean

import numpy as np
from synthetic import Record, read_lines, real_vectors

from side_by_side.products import open_store


def _spoken(record: dict) -> str:
    return ": ".join(record[name] for name in ("speaker", "title", "text") if record.get(name))


def _dated(record: dict) -> str:
    if "at" not in record:
        return _spoken(record)
    at = datetime.fromisoformat(record["at"])
    return f"({at.day} {at:%B %Y}) {_spoken(record)}"


# Sayso takes a turn's speaker and time as fields. A peer gets the better of these wordings.
WORDINGS = {"spoken": _spoken, "dated": _dated}


class RealVectors:
    def __init__(self, corpus: Path) -> None:
        records = read_lines(corpus / "corpus.jsonl")
        texts = [wording(record) for wording in WORDINGS.values() for record in records]
        texts += [query["query"].strip() for query in read_lines(corpus / "queries.jsonl")]
        self._vectors = dict(zip(texts, real_vectors(texts), strict=True))
        self._unknown = np.ones_like(self._vectors[texts[0]])

    def embed(self, texts: list[str]) -> np.ndarray:
        # mem0 also embeds a query's entities, to look in a store that only its LLM would fill.
        found = self._vectors
        return np.array([found.get(text, found.get(text.strip(), self._unknown)) for text in texts])


def of_peer(product: str, folder: Path, corpus: Path) -> dict[str, float]:
    embedder, recalls = RealVectors(corpus), defaultdict(list)
    records, queries = _by_group(corpus / "corpus.jsonl"), _by_group(corpus / "queries.jsonl")
    for name, wording in WORDINGS.items():
        for place, (group, asked) in enumerate(queries.items()):
            text_of = {record["id"]: wording(record) for record in records[group]}
            with closing(open_store(product, folder / f"{name}-{place}", embedder)) as store:
                store.add([Record(*each, "all") for each in enumerate(text_of.values())])
                store.finish_loading()
                for query in asked:
                    hits = store.search(query["query"])
                    relevant = set(query["relevant"])
                    recalls[name].append(mean(text_of.get(each) in hits for each in relevant))
    return {name: mean(found) for name, found in recalls.items()}


def _by_group(path: Path) -> dict[str, list[dict]]:
    groups = defaultdict(list)
    for line in read_lines(path):
        groups[line["group"]].append(line)
    return groups
