"""Running each scenario in a process of its own, with a time limit, and printing the figures."""

import argparse
import gc
import logging
import multiprocessing
import os
import resource
import secrets
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, wait
from pathlib import Path
from random import Random
from subprocess import CalledProcessError
from typing import NamedTuple

from benchmarks.faults.processes import forked
from benchmarks.faults.scenarios import SCENARIOS, Scenario
from benchmarks.faults.trial import FOLDER, POSTGRES, Trial, owner_of
from benchmarks.faults.writes import KINDS, Write
from benchmarks.postgres_server import postgres_server

_LIMIT_SECONDS = 1_800
_LIMIT_BYTES = 2 * 2**30
_COLUMNS = ("faults", "acknowledged", "whole", "absent")
_HEADING = """\
| Fault | Store | Times | Calls acknowledged | Cut off, all there | Cut off, absent | Result |
|---|---|--:|--:|--:|--:|---|"""
_PRELOADED = (
    "sayso.archive.importing",
    "sayso.cli.app",
    "sayso.client",
    "sayso.mesh.exchanging",
    "sayso.server",
    "sayso.server.running",
)


class Result(NamedTuple):
    figures: Counter[str]
    remark: str = ""
    failure: str | None = None


def main(description: str | None) -> int:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--long", action="store_true", help="with 1,000 kills")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", metavar="WORD", help="in a fault's name")
    parser.add_argument("--database", choices=(FOLDER, POSTGRES))
    parser.add_argument("--jobs", type=int, default=3, help="scenarios at a time")
    options, started = parser.parse_args(), time.monotonic()
    chosen = [
        each
        for each in SCENARIOS
        if (each.short or options.long)
        and options.database in (None, each.database)
        and any(word.lower() in each.name.lower() for word in options.only or [""])
    ]
    if not chosen:
        parser.error("no scenario matches")
    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, _give_up)
    with ExitStack() as ends:
        root = Path(ends.enter_context(tempfile.TemporaryDirectory(prefix="sayso-faults-")))
        # Under root, PostgreSQL runs as another user.
        root.chmod(0o711)
        _set_environment(root)
        needs_postgres = any(each.database == POSTGRES for each in chosen)
        url = _start_postgres(ends) if needs_postgres else None
        _warm_up(root, url)
        possible = [each for each in chosen if url or each.database == FOLDER]
        trials = {each: _trial(each, options, root, url) for each in possible}
        results = dict(_run_all(trials, options.jobs))
    skipped = Result(Counter(), "SKIPPED, since PostgreSQL could not be started")
    _print_table({each: results.get(each, skipped) for each in chosen})
    others = sum((result.figures for result in results.values()), Counter())["beside"]
    print(f"\n{others:,} more kills fell outside their operation, and were checked alike.")
    print(f"Seed {options.seed}; {time.monotonic() - started:.0f} seconds.")
    return any(result.failure for result in results.values())


def _give_up(number: int, frame: object) -> None:
    """Unwind, so that each server is stopped and each folder removed."""
    if number == signal.SIGALRM:
        raise TimeoutError(f"it took over {_LIMIT_SECONDS} seconds")
    raise SystemExit(1)


def _start_postgres(ends: ExitStack) -> str | None:
    try:
        return ends.enter_context(postgres_server()).url
    except CalledProcessError:
        return None


def _set_environment(root: Path) -> None:
    for name in os.environ:
        if name.startswith("SAYSO_") and name != "SAYSO_CACHE":
            del os.environ[name]
    os.environ |= {
        "SAYSO_HOME": str(root / "home"),
        "SAYSO_MODEL": "python:tests.fakes:WordEmbedder",
    }
    for name in ("sayso", "psycopg"):
        logging.getLogger(name).setLevel(logging.ERROR)
    # Alembic loads its revisions at each migration.
    sys.dont_write_bytecode = False


def _warm_up(root: Path, postgres: str | None) -> None:
    """Load all that a first call would, so that no forked process has to."""
    for module in _PRELOADED:
        import_module(module)
    for store in filter(None, [str(root / "warm"), postgres]):
        if store == postgres:
            _set_signing_key()
        with owner_of(store) as owner:
            for kind in KINDS:
                Write.random(Random(kind), kind).perform(owner)
            owner.context("bala")
            owner.purge(owner.search("bala")[0].memory.id)
            owner.browse()
            owner.verify()
    os.environ.pop("SAYSO_SIGNING_KEY", None)
    gc.freeze()


def _set_signing_key() -> None:
    os.environ["SAYSO_SIGNING_KEY"] = secrets.token_hex(32)


def _trial(scenario: Scenario, options: argparse.Namespace, root: Path, url: str | None) -> Trial:
    folder = Path(tempfile.mkdtemp(dir=root))
    folder.chmod(0o711)
    dice = Random(f"{options.seed} {scenario.name} {scenario.database}")
    count = scenario.long if options.long else scenario.short
    return Trial(dice, folder, count, url if scenario.database == POSTGRES else None)


def _run_all(trials: dict[Scenario, Trial], jobs: int) -> Iterator[tuple[Scenario, Result]]:
    waiting = list(trials)
    running: dict[Connection, Scenario] = {}
    with ExitStack() as processes:
        while waiting or running:
            if waiting and len(running) < jobs:
                scenario, (ours, theirs) = waiting.pop(0), multiprocessing.Pipe(duplex=False)
                with theirs:
                    work = partial(_report, scenario, trials[scenario], theirs)
                    processes.enter_context(forked(work, signal.SIGTERM))
                running[ours] = scenario
                continue
            if not (ready := wait(running, 2 * _LIMIT_SECONDS)):
                raise TimeoutError(f"These hang: {[each.name for each in running.values()]}")
            for ours in ready:
                scenario = running.pop(ours)
                try:
                    result = ours.recv()
                except EOFError:
                    result = Result(Counter(), failure="its process died")
                yield scenario, result


def _report(scenario: Scenario, trial: Trial, results: Connection) -> None:
    # Ctrl-C is the parent's to pass on, once.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    result, cpu_seconds = _run(scenario, trial), sum(os.times()[:4])
    figures = ", ".join(f"{number} {name}" for name, number in result.figures.items())
    said = f"{result.failure or 'done'} ({figures}; {cpu_seconds:.1f} s of CPU)"
    print(f"{scenario.name}, {scenario.database}: {said}", file=sys.stderr)
    results.send(result)


def _run(scenario: Scenario, trial: Trial) -> Result:
    signal.alarm(_LIMIT_SECONDS)
    resource.setrlimit(resource.RLIMIT_DATA, (_LIMIT_BYTES, _LIMIT_BYTES))
    if trial.postgres:
        _set_signing_key()
    try:
        scenario.run(trial)
    except Exception as error:  # noqa: BLE001 - Whatever it is, the other scenarios go on.
        traceback.print_exc(chain=False)
        return Result(trial.figures, trial.remark, f"{type(error).__name__}: {error}")
    return Result(trial.figures, trial.remark)


def _print_table(results: dict[Scenario, Result]) -> None:
    def row(name: str, database: str, figures: Counter[str], verdict: str) -> None:
        numbers = (f"{figures[column]:,}" for column in _COLUMNS)
        print("|", " | ".join([name, database, *numbers, " ".join(verdict.split())]), "|")

    print(_HEADING)
    for scenario, (figures, remark, failure) in results.items():
        verdict = f"FAILED: {failure}" if failure else "Nothing lost" if figures["faults"] else ""
        row(scenario.name, scenario.database, figures, "; ".join(filter(None, [verdict, remark])))
    for name, start in (("**All kills in operations**", "Kill "), ("**All faults**", "")):
        part = [result for each, result in results.items() if each.name.startswith(start)]
        if not part:
            continue
        failed = sum(bool(result.failure) for result in part)
        total = sum((result.figures for result in part), Counter())
        row(name, "", total, f"{failed} of {len(part)} scenarios failed")
