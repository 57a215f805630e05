"""Starting the processes that are measured."""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from synthetic import CACHE, Synthetic

from sayso.settings import load_settings
from side_by_side.environments import BENCHMARKS, python_for, variables
from side_by_side.measuring import TRACED_WRITES
from side_by_side.products import SAYSO

_STARTS = 3
_SAYSO_COMMAND = str(Path(sys.executable).with_name("sayso"))


@dataclass(frozen=True)
class Job:
    """A product and a store of some size. Size 0 is for the steps that make their own store."""

    product: str
    size: int
    corpus: Path
    cap: float

    @property
    def folder(self) -> Path:
        return CACHE / "stores" / f"{self.product}-{self.size}"

    def run(self, step: str) -> dict:
        if step == "load" or not self.size:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.with_suffix(".written").unlink(missing_ok=True)
            self.folder.parent.mkdir(parents=True, exist_ok=True)
        if step == "start":
            return self._start()
        if step == "syncs":
            return self._syncs()
        if step == "help":
            return _timed([_SAYSO_COMMAND, "--help"], expected="remember")
        if step == "evidence" and self.product == SAYSO:
            report = output([sys.executable, BENCHMARKS / "retrieval.py", self.corpus])
            return {"turns": json.loads(report)["recall@10"]}
        return json.loads(output(self._measuring(step)).splitlines()[-1])

    def _measuring(self, step: str) -> list[str]:
        job = json.dumps({**vars(self), "folder": self.folder}, default=str)
        return [python_for(self.product), "-m", "side_by_side.measuring", step, job]

    def _start(self) -> dict:
        # A stored text is the prompt, since the hook says nothing unless something is relevant.
        record = next(Synthetic(self.corpus).batches(self.size))[0]
        prompt, _, tag = record.text.rpartition(" ")
        if self.product != SAYSO:
            model = next(load_settings(":memory:").cache.glob(f"models/{Synthetic.name}-*"))
            command = [python_for(self.product), "-m", "side_by_side.first_result", self.product]
            return _timed([*command, self.folder, model, prompt, record.project], expected=tag)
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "speed", "prompt": prompt}
        command = [_SAYSO_COMMAND, "hook", "--store", self.folder, "--project", record.project]
        return _timed(command, expected=tag, given=json.dumps(event))

    def _syncs(self) -> dict:
        if not shutil.which("strace"):
            raise RuntimeError("Counting syncs needs strace.")
        with tempfile.NamedTemporaryFile("r") as log:
            watched = "trace=fsync,fdatasync,msync,connect"
            output(["strace", "-fqq", "-e", watched, "-o", log.name, *self._measuring("traced")])
            trace = log.read()
        return {
            "per_write": trace.split("EBADF")[1].count("sync(") // TRACED_WRITES,
            "connections": trace.count("AF_INET"),
        }


def output(command: list) -> str:
    done = subprocess.run(command, env=variables(), capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.strip() or f"It ended with status {done.returncode}.")
    return done.stdout


def _timed(command: list, *, expected: str, given: str = "") -> dict:
    """Time a process up to the line that has its result. The first run only fills the caches."""
    walls, cpus = [], []
    for _ in range(1 + _STARTS):
        began, used = time.perf_counter(), _children_cpu()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=variables(), cwd=CACHE, **pipes) as process:
            process.stdin.write(given)
            process.stdin.close()
            if not any(expected in line for line in process.stdout):
                raise RuntimeError(f"{command} did not print {expected}")
            walls.append(time.perf_counter() - began)
            process.stdout.read()
        cpus.append(_children_cpu() - used)
    return {"seconds": median(walls[1:]), "cpu_seconds": median(cpus[1:])}


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
