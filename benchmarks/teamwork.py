"""Worker processes drain a queue of tasks while some of them are killed.

    python3 run.py python benchmarks/teamwork.py [--store FOLDER|URL]

The figures are printed as JSON, and the status is 1 unless each task was completed exactly once.
It works in a tenant of its own. Workers embed nothing, since meaning is not the point.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import sayso
from sayso.core.paging import every

# What befalls a victim, in turn: killed while it holds a task, killed wherever it happens to be
# (mostly inside a transaction, or waiting for one), or stalled until its lease has run out.
FATES = ("holding", "anywhere", "stalled")


def work(store: str, tenant: str, name: str, lease: float, fate: str) -> None:
    """Print a line for each step that the store has acknowledged."""
    with sayso.open(store, tenant=tenant, agent=name) as memory:
        print("ready", flush=True)
        sys.stdin.readline()
        while memory.tasks.list(unfinished=True, limit=1):
            task = memory.tasks.claim_next(lease=lease)
            if task is None:
                time.sleep(0.1)
                continue
            print("claimed", task.id, flush=True)
            if fate == "holding":
                sys.stdin.readline()
            while fate == "stalled" and memory.tasks.get(task.id).claimed_by == name:
                time.sleep(0.1)
            fate = ""
            try:
                memory.tasks.complete(task.id, f"Done by {name}", attempt=task.attempt)
                print("completed", task.id, flush=True)
            except sayso.VersionConflict:
                print("refused", task.id, flush=True)


def watch(process: subprocess.Popen[str], fate: str, delay: float) -> list[list[str]]:
    assert process.stdout
    lines = []
    for line in process.stdout:
        lines.append(line.split())
        if len(lines) == 1 and fate in ("holding", "anywhere"):
            time.sleep(delay)
            process.kill()
    return lines


def drain(store: str, workers: int, tasks: int, victims: int, lease: float) -> dict[str, Any]:
    tenant, chance = f"teamwork-{uuid.uuid4().hex[:8]}", random.Random(7)
    fates = [FATES[number % len(FATES)] if number < victims else "" for number in range(workers)]
    with sayso.open(store, tenant=tenant, owner=True) as owner:
        ids = [owner.tasks.create(f"Task {number}").id for number in range(tasks)]
        processes = [
            subprocess.Popen(
                [
                    *(sys.executable, __file__, "--lease", str(lease)),
                    *("--worker", tenant, f"worker-{number}", fate),
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "SAYSO_STORE": store, "SAYSO_MODEL": "none"},
                text=True,
            )
            for number, fate in enumerate(fates)
        ]
        try:
            for process in processes:
                assert process.stdout
                process.stdout.readline()
            started = time.monotonic()
            with ThreadPoolExecutor(workers) as pool:
                watched = []
                for process, fate in zip(processes, fates, strict=True):
                    assert process.stdin
                    print(file=process.stdin, flush=True)
                    delay = chance.uniform(0, tasks / 250) if fate == "anywhere" else 0
                    watched.append(pool.submit(watch, process, fate, delay))
                    # The victims go first, so that none finds the queue already empty.
                    while fate and not owner.changes(author=f"worker-{len(watched) - 1}", limit=1):
                        time.sleep(0.01)
            statuses = [process.wait() for process in processes]
            seconds = time.monotonic() - started
        finally:
            for process in processes:
                with process:
                    process.kill()
        said = [line for each in watched for line in each.result()]
        return {
            "workers": workers,
            "killed": sum(status < 0 for status in statuses),
            "crashed": sum(status > 0 for status in statuses),
            "seconds": round(seconds, 1),
            **audit(owner, ids, said),
        }


def audit(owner: sayso.Sayso, ids: list[str], said: list[list[str]]) -> dict[str, Any]:
    """Count each task's completions in the journal, in memory, and as the workers saw them."""
    tasks = list(every(owner.tasks.list))
    journalled = Counter(
        each.subject for each in every(partial(owner.changes, action="task.completed"))
    )
    remembered = Counter(each.metadata["task"] for each in every(owner.browse))
    acknowledged = Counter(line[1] for line in said if line[0] == "completed")
    completed = {task.id for task in tasks if task.status == "completed"}
    return {
        "tasks": len(ids),
        # A worker may be killed between its commit and its line.
        "completed_exactly_once": sum(
            each in completed and journalled[each] == remembered[each] == 1 >= acknowledged[each]
            for each in ids
        ),
        "claimed_again": sum(task.attempt > 1 for task in tasks),
        "late_completions_refused": sum(line[0] == "refused" for line in said),
        "verified": owner.verify().ok,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--store", help="default: a temporary folder")
    parser.add_argument("--workers", type=int, default=16)
    parser.add_argument("--tasks", type=int, default=500)
    parser.add_argument("--victims", type=int, default=9, help="workers to kill or stall")
    parser.add_argument("--lease", type=float, default=10, help="seconds")
    parser.add_argument("--worker", nargs=3, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.worker:
        tenant, name, fate = given.worker
        work(os.environ["SAYSO_STORE"], tenant, name, given.lease, fate)
        return
    with tempfile.TemporaryDirectory() as folder:
        figures = drain(
            given.store or folder, given.workers, given.tasks, given.victims, given.lease
        )
    print(json.dumps(figures, indent=2))
    is_right = figures["completed_exactly_once"] == given.tasks and figures["verified"]
    sys.exit(0 if is_right and not figures["crashed"] else 1)


if __name__ == "__main__":
    main()
