"""One step of measurement, in a fresh process of a product's environment. Its result is JSON."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from statistics import mean

import numpy as np
from synthetic import Record, Synthetic, number_of, project_name

from side_by_side import evidence
from side_by_side.exact import KEPT_QUERIES, exact_neighbours
from side_by_side.products import SAYSO, TOP, open_store

TRACED_WRITES = 20
CLAIMS = 10_000

_SAMPLES = 300
_FEWEST_SAMPLES = 20
_SAMPLING_SECONDS = 4
_WARM_UP = 5
_WRITES = 100
# mem0 leaves out what has a negative similarity, which shows in the smallest projects.
_FULL_ENOUGH = 0.9
# A load that is on course to pass its cap is given up after this share of it.
_PATIENCE = 0.1
# No exact order of hybrid hits exists, so that of a much deeper search stands for it.
_DEEP_LIMIT = 1_000
_DEEP_FROM = 100_000


class Timer:
    def __init__(self) -> None:
        self.wall, self.cpu = [], []

    def __call__(self, call: Callable, *arguments):
        wall, cpu = time.perf_counter(), time.process_time()
        result = call(*arguments)
        self.wall.append(time.perf_counter() - wall)
        self.cpu.append(time.process_time() - cpu)
        return result

    @property
    def has_enough(self) -> bool:
        return len(self.wall) >= _FEWEST_SAMPLES and sum(self.wall) > _SAMPLING_SECONDS

    def milliseconds(self) -> dict:
        p50, p95 = np.percentile(self.wall, [50, 95]) * 1000
        return {"p50": p50, "p95": p95, "cpu": mean(self.cpu) * 1000, "samples": len(self.wall)}


def megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


class Steps:
    def __init__(self, product: str, folder: str, corpus: str, size: int, cap: float) -> None:
        self.product, self.size, self.cap = product, size, cap
        self.folder, self.corpus = Path(folder), Path(corpus)
        before = megabytes("VmRSS")
        self.data = Synthetic(self.corpus)
        self._harness = megabytes("VmRSS") - before

    def load(self) -> dict:
        timer, loaded = Timer(), 0
        with self._open() as store:
            for batch in self.data.batches(self.size):
                self.data.prepare([record.text for record in batch])
                if self.product == SAYSO:
                    from side_by_side.products.sayso import HISTORY

                    store.ago = HISTORY * (1 - loaded / self.size)
                timer(store.add, batch)
                loaded, spent = loaded + len(batch), sum(timer.wall)
                is_late = spent > self.cap * _PATIENCE and spent * self.size / loaded > self.cap
                if is_late and loaded < self.size:
                    return {"stopped_at": loaded, "seconds": spent, "cap": self.cap}
            timer(store.finish_loading)
            timer(store.search, self.data.questions[0])
        files = [path for path in self.folder.rglob("*") if path.is_file()]
        return {
            "seconds": sum(timer.wall),
            "cpu_seconds": sum(timer.cpu),
            "indexing_seconds": sum(timer.wall[-2:]),
            "peak_mb": self._peak(),
            "disk_mb": sum(path.stat().st_size for path in files) / 1e6,
        }

    def search(self) -> dict:
        whole, narrow = self._two_sets_of_questions(_SAMPLES)
        scoped = [(query, project_name(37 * place)) for place, query in enumerate(narrow)]
        with self._open() as store:
            return {
                "all": _searches(store, [(query,) for query in whole]),
                "project": _searches(store, scoped),
                "peak_mb": self._peak(),
            }

    def kept(self) -> dict:
        """Measure what indexes lose, with questions that no other step has made familiar."""
        exact = exact_neighbours(self.data, self.size)
        questions, result = self.data.questions[-KEPT_QUERIES:], {}
        with self._open() as store:
            if self.product == SAYSO and self.size >= _DEEP_FROM:
                # The deep search is first: a hit counts as a use, which would favour agreement.
                result["hybrid"] = mean(
                    _share(store.search(query, limit=_DEEP_LIMIT)[:TOP], store.search(query))
                    for query in questions
                )
            timer, shares = Timer(), []
            for query, truth in zip(questions, exact, strict=True):
                if (texts := timer(store.nearest, query)) is not None:
                    found = [number_of(text) for text in texts]
                    # What an earlier `write` step added takes places that loaded memories had.
                    added = sum(number >= self.size for number in found)
                    shares.append(_share(truth[: TOP - added], found))
                if timer.has_enough:
                    break
        return {**result, "vector": mean(shares), "queries": len(shares)}

    def write(self) -> dict:
        records, (first, second) = self._new_records(), self._two_sets_of_questions(_WRITES)
        after, add, get = Timer(), Timer(), Timer()
        with self._open() as store:
            quiet = _searches(store, [(query,) for query in first])
            for query in second[: quiet["samples"]]:
                store.add([next(records)])
                after(store.search, query)
            for _ in range(_WRITES):
                add(store.add, [next(records)])
            keyed = [(store.add_keyed(record := next(records)), record) for _ in range(_WRITES)]
            store.tidy()
            for key, record in keyed * 3:
                if get(store.get, key) != record.text:
                    raise RuntimeError(f"The lookup of {record.number} gave another text.")
        timers = {"after": after, "add": add, "get": get}
        return {"quiet": quiet, **{name: timer.milliseconds() for name, timer in timers.items()}}

    def traced(self) -> dict:
        """Make writes for strace to watch. A sync that fails marks each end of them."""
        records = self._new_records()
        with self._open() as store:
            store.search(self.data.questions[0])
            store.add([next(records)])
            _mark()
            for _ in range(TRACED_WRITES):
                store.add([next(records)])
            _mark()
        return {}

    def verify(self) -> dict:
        import sayso

        timer = Timer()
        with sayso.open(self.folder, embedder=self.data, owner=True) as memory:
            verified = timer(memory.verify)
        if not verified.ok:
            raise RuntimeError(verified.problems)
        return {"entries": verified.entries, "seconds": timer.wall[0], "cpu_seconds": timer.cpu[0]}

    def claims(self) -> dict:
        first, last = Timer(), Timer()
        with self._open() as store:
            for number in range(CLAIMS):
                timer = first if number < _SAMPLES else last
                timer(store.memory.facts.set, "service/api", "build", number)
        del last.wall[:-_SAMPLES], last.cpu[:-_SAMPLES]
        return {"first": first.milliseconds(), "last": last.milliseconds()}

    def evidence(self) -> dict:
        return evidence.of_peer(self.product, self.folder, self.corpus)

    def _open(self):
        return closing(open_store(self.product, self.folder, self.data))

    def _peak(self) -> float:
        return megabytes("VmHWM") - self._harness

    def _two_sets_of_questions(self, size: int) -> tuple[list[str], list[str]]:
        """They share none, so that no cache makes the second set the quicker."""
        return self.data.questions[0 : 2 * size : 2], self.data.questions[1 : 2 * size : 2]

    def _new_records(self) -> Iterable[Record]:
        """Return records that this store lacks, even if the step has been run on it before."""
        counter = self.folder.with_suffix(".written")
        first = int(counter.read_text()) if counter.exists() else self.size
        batch = next(self.data.batches(4 * _WRITES, first=first))
        counter.write_text(str(first + len(batch)))
        self.data.prepare([record.text for record in batch])
        return iter(batch)


def _searches(store, searches: list[tuple]) -> dict:
    timer, counts = Timer(), []
    for arguments in searches[:_WARM_UP]:
        store.search(*arguments)
    for arguments in searches[_WARM_UP:]:
        counts.append(len(timer(store.search, *arguments)))
        if timer.has_enough:
            break
    if mean(counts) < _FULL_ENOUGH * TOP:
        raise RuntimeError(f"A search gave only {mean(counts):.1f} hits on average.")
    return timer.milliseconds()


def _share(truth: list, found: list) -> float:
    return len(set(truth) & set(found)) / len(truth)


def _mark() -> None:
    with suppress(OSError):
        os.fsync(2**20)


if __name__ == "__main__":
    print(json.dumps(getattr(Steps(**json.loads(sys.argv[2])), sys.argv[1])()))
