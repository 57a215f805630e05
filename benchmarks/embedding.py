"""Texts embedded in a second, by each way of feeding the model.

    python3 run.py python benchmarks/embedding.py FOLDER [--texts N] [--multilingual]

FOLDER is as for `retrieval.py`. The last way is the one that Sayso uses. `least_cosine` compares
each vector with that of the same text embedded alone. The figures are printed as JSON.
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
from synthetic import read_lines

from sayso.providers import hub
from sayso.providers.onnx import OnnxEmbedder, load_published
from sayso.settings import load_settings

USUAL_BATCH = 32
ROUNDS = 3


def alone(model: OnnxEmbedder, texts: list[str]) -> np.ndarray:
    return np.concatenate([model.embed([text]) for text in texts])


def side_by_side(model: OnnxEmbedder, texts: list[str]) -> np.ndarray:
    return np.concatenate(model._each(model._pooled, [[model._encode(text)] for text in texts]))


def unsorted(model: OnnxEmbedder, texts: list[str]) -> np.ndarray:
    encodings = [model._encode(text) for text in texts]
    starts = range(0, len(texts), USUAL_BATCH)
    return np.concatenate([model._pooled(encodings[at : at + USUAL_BATCH]) for at in starts])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def measure(way: Callable, model: OnnxEmbedder, texts: list[str], usual: np.ndarray) -> dict:
    seconds, cpu_seconds = [], []
    for _ in range(ROUNDS):
        started, cpu_started = time.perf_counter(), time.process_time()
        vectors = way(model, texts)
        seconds.append(time.perf_counter() - started)
        cpu_seconds.append(time.process_time() - cpu_started)
    return {
        "per_second": round(len(texts) / median(seconds)),
        "per_cpu_second": round(len(texts) / median(cpu_seconds)),
        "least_cosine": round(float(np.vecdot(unit(vectors), usual).min()), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--texts", type=int, default=1024)
    parser.add_argument("--multilingual", action="store_true")
    arguments = parser.parse_args()

    records = read_lines(arguments.folder / "corpus.jsonl")
    texts = [record["text"] for record in records if record.get("text")][: arguments.texts]
    published = hub.MULTILINGUAL if arguments.multilingual else hub.ENGLISH
    model = load_published(published, load_settings().cache, download=True)
    usual, cores = unit(alone(model, texts)), model.threads
    report: dict = {"texts": len(texts), "median_tokens": median(map(model.count_tokens, texts))}
    for name, way, threads in [
        ("unsorted batches of 32, one thread", unsorted, 1),
        ("one at a time, one thread", alone, 1),
        ("one at a time, all cores", side_by_side, cores),
        ("sorted batches, one thread", OnnxEmbedder.embed, 1),
        ("sorted batches, all cores", OnnxEmbedder.embed, cores),
    ]:
        model.threads = threads
        report[name] = measure(way, model, texts, usual)
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
