"""Any number of lifelike memories, with vectors, made from a small corpus of real conversation.

A memory is three sentences of one conversation and a serial tag. Its vector is the sum of the
sentences' real vectors, weighted by length and perturbed, so it follows the words at no model's
cost. Peers' environments import this file, so it needs only NumPy once the vectors are cached.
"""

import hashlib
import json
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

CACHE = Path(os.environ.get("SAYSO_BENCHMARK_CACHE") or Path.home() / ".cache/sayso-benchmarks")
BATCH = 1_000
PROJECTS = 100

_SEED = 11
_BREAK = re.compile(r"(?<=[.!?]) ")
_TAG = re.compile(r"\[m([0-9a-f]+)\]$")
_SENTENCE_WORDS = range(5, 41)
_PERTURBATION = 0.3


class Record(NamedTuple):
    number: int
    text: str
    project: str


def read_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8-sig") as file:
        return [json.loads(line) for line in file if line.strip()]


def real_vectors(texts: list[str]) -> np.ndarray:
    """Return the default model's vectors. The first call for these texts needs Sayso."""
    path = CACHE / "vectors" / f"{hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]}.npy"
    if not path.exists():
        from sayso.providers.onnx import load_default
        from sayso.settings import load_settings

        model = load_default(load_settings(":memory:").cache, download=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}.npy")
        np.save(unfinished, _unit(model.embed(texts)))
        unfinished.replace(path)
    return np.load(path)


def number_of(text: str) -> int:
    return int(_TAG.search(text)[1], 16)


def project_name(number: int) -> str:
    return f"project-{number % PROJECTS:02}"


class Synthetic:
    """The memories, the corpus's own `questions` in a fixed shuffle, and an embedder for both."""

    # The vectors are in the default model's space, so that model can search a store of them.
    name = "all-MiniLM-L6-v2"

    def __init__(self, corpus: Path) -> None:
        self._conversations = _sentences(read_lines(corpus / "corpus.jsonl"))
        asked = sorted({line["query"] for line in read_lines(corpus / "queries.jsonl")})
        self.questions = np.random.default_rng(_SEED).permutation(asked).tolist()
        sentences = [each for pair in self._conversations for half in pair for each in half]
        vectors = real_vectors(sentences + self.questions)
        self._vectors = vectors[: len(sentences)]
        self._asked = dict(zip(self.questions, vectors[len(sentences) :], strict=True))
        self._rows = {sentence: row for row, sentence in enumerate(sentences)}
        self._prepared = {}

    def batches(self, size: int, *, first: int = 0) -> Iterator[list[Record]]:
        """Yield `size` memories numbered from `first`. Projects take turns, in runs."""
        run = min(max(size // PROJECTS, 1), BATCH)
        for start in range(first, first + size, BATCH):
            draws = np.random.default_rng([_SEED, start]).integers(1 << 30, size=(BATCH, 4))
            numbers = range(start, min(start + BATCH, first + size))
            yield [
                Record(number, self._text(number, *draw), project_name(number // run))
                for number, draw in zip(numbers, draws.tolist(), strict=False)
            ]

    def prepare(self, texts: list[str]) -> None:
        """Work out these vectors now, so that a timed `embed` only looks them up."""
        self._prepared = {text: self._vector(text) for text in texts}

    def embed(self, texts: list[str]) -> np.ndarray:
        found = self._prepared
        return np.array([found[text] if text in found else self._vector(text) for text in texts])

    def _text(self, number: int, conversation: int, first: int, second: int, third: int) -> str:
        openings, others = self._conversations[conversation % len(self._conversations)]
        rest = f"{others[second % len(others)]} {others[third % len(others)]}"
        return f"{openings[first % len(openings)]} {rest} [m{number:06x}]"

    def _vector(self, text: str) -> np.ndarray:
        if text in self._asked:
            return self._asked[text]
        count = len(self._vectors)
        one, other = divmod(zlib.crc32(text.encode()) % count**2, count)
        known = [part for part in _BREAK.split(text) if part in self._rows]
        if not known:
            return self._vectors[one]
        lengths = [len(part) for part in known]
        # The difference of two real vectors is noise that lies where real text does.
        noise = _PERTURBATION * sum(length**2 for length in lengths) ** 0.5
        rows = [*(self._rows[part] for part in known), one, other]
        vector = np.array([*lengths, noise, -noise], "f4") @ self._vectors[rows]
        return vector / np.sqrt(vector @ vector)


def _sentences(corpus: list[dict]) -> list[tuple[list[str], list[str]]]:
    """Split each group's sentences in two: openings, which name their speaker, and the others."""
    groups = defaultdict(dict)
    for record in corpus:
        for sentence in _BREAK.split(" ".join(record["text"].split())):
            if sentence.endswith((".", "!", "?")) and len(sentence.split()) in _SENTENCE_WORDS:
                speaker = record.get("speaker")
                groups[record["group"]][sentence] = f"{speaker}: " if speaker else ""
    listed = [list(found.items()) for found in groups.values() if len(found) > 1]
    return [
        ([name + each for each, name in found[::2]], [each for each, _ in found[1::2]])
        for found in listed
    ]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("f4")


def from_environment() -> Synthetic:
    """For a server: `SAYSO_MODEL=python:synthetic:from_environment`."""
    return Synthetic(Path(os.environ["SAYSO_BENCHMARK_CORPUS"]))
