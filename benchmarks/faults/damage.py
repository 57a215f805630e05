"""Files that are deleted or damaged, while the store is closed and while it is open."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import product
from pathlib import Path
from random import Random

import sayso
from benchmarks.faults.promises import Promises, require
from benchmarks.faults.trial import Trial, check, owner_of
from benchmarks.faults.writes import Write
from sayso.settings import load_settings

Harm = Callable[[Path, Random], object]


def _overwrite_part(file: Path, dice: Random) -> None:
    with file.open("r+b") as opened:
        opened.seek(dice.randrange(file.stat().st_size + 1))
        opened.write(dice.randbytes(64))


_HARMS: list[Harm] = [
    lambda file, dice: file.unlink(),
    lambda file, dice: os.truncate(file, dice.randrange(file.stat().st_size + 1)),
    lambda file, dice: file.write_bytes(dice.randbytes(file.stat().st_size)),
    _overwrite_part,
    lambda file, dice: os.truncate(file, 0),
]


def _harm(trial: Trial, pattern: str, use: Callable[[sayso.Sayso], None], *, fold: bool) -> None:
    """One of the files that match is harmed in a copy of a store, or all of them are."""
    original, earlier = trial.new_store(), trial.new_promises()
    with owner_of(original) as owner:
        trial.fill(owner, earlier)
        if fold:
            trial.fold_index(owner, earlier, original)
    for harm, is_open in trial.dice.sample(list(product(_HARMS, (True, False))), trial.count):
        store, later = shutil.copytree(original, trial.new_store()), trial.new_promises()
        with ExitStack() as handles:
            if is_open:
                owner = handles.enter_context(owner_of(store))
                owner.search("bala")
                owner.activity.usage()
            files = sorted(filter(Path.is_file, Path(store).glob(pattern)))
            for file in files if trial.dice.random() < 0.2 else [trial.dice.choice(files)]:
                harm(file, trial.dice)
            trial.figures["faults"] += 1
            if not is_open:
                owner = handles.enter_context(owner_of(store))
            earlier.check(owner)
            trial.fill(owner, later, 2)
            use(owner)
            with owner_of(store) as second:
                use(second)
        check(store, earlier)
        check(store, later)
        shutil.rmtree(store)


def index(trial: Trial) -> None:
    def use(owner: sayso.Sayso) -> None:
        require((hits := owner.search("bala")) and not hits.warnings, "a search was the worse")

    _harm(trial, "index/**/*", use, fold=True)


def heads(trial: Trial) -> None:
    def use(owner: sayso.Sayso) -> None:
        require(not owner.verify().warnings, "a write did not make the head file anew")

    _harm(trial, "heads/*", use, fold=False)


def activity(trial: Trial) -> None:
    """What it held is lost. The call that finds the damage may fail, but not the next."""

    def use(owner: sayso.Sayso) -> None:
        def work() -> None:
            owner.purge(owner.remember("Soon gone").memory.id)
            owner.activity.log("Still logging")
            require(owner.activity.logs() and owner.activity.usage(), "activity is not kept")

        with suppress(sayso.Unavailable):
            work()
        work()

    _harm(trial, "activity.db", use, fold=False)


def database_removed(trial: Trial) -> None:
    """The folder is deleted under an open handle, whose writes could then never be read again."""
    for _ in range(trial.count):
        store, promises = trial.new_store(), trial.new_promises()
        with owner_of(store) as owner:
            trial.fill(owner, trial.new_promises())
            shutil.rmtree(store)
            trial.figures["faults"] += 1
            with suppress(sayso.Unavailable):
                trial.fill(owner, promises, 1)
        check(store, promises)


def model(trial: Trial) -> None:
    """The real default model, in a copy of its cache, with no network to fetch it again."""
    del os.environ["SAYSO_MODEL"]
    store, promises = trial.new_store(), trial.new_promises()
    with owner_of(store) as owner:
        (first,) = promises.write(owner, Write.random(trial.dice, "note"))
    if first.warnings:
        trial.remark = f"SKIPPED. {first.warnings[0]}"
        return
    (whole,) = (load_settings(store).cache / "models").glob("all-MiniLM-L6-v2-*")
    copy = trial.path() / "models" / whole.name
    os.environ |= {"SAYSO_CACHE": str(copy.parents[1]), "SAYSO_DOWNLOAD": "false"}
    for harm in trial.dice.sample(_HARMS, trial.count):
        shutil.copytree(whole, copy, dirs_exist_ok=True)
        with owner_of(store) as running:
            _embed_backlog(running, promises)
            harm(trial.dice.choice([*copy.glob("*.json"), *copy.glob("onnx/*.onnx")]), trial.dice)
            trial.figures["faults"] += 1
            (receipt,) = promises.write(running, Write.random(trial.dice, "note"))
            require(not receipt.warnings, "a model that was loaded stopped working")
        with owner_of(store) as starting:
            (receipt,) = promises.write(starting, Write.random(trial.dice, "note"))
            require(receipt.warnings, "a damaged model was used without a word")
            require(starting.search(receipt.memory.text).warnings, "a search did not warn")
            promises.check(starting, by_meaning=False)


def _embed_backlog(owner: sayso.Sayso, promises: Promises) -> None:
    while owner.reindex().embedded:
        pass
    require(not owner.status().unembedded, "some memories were never embedded")
    promises.check(owner)
