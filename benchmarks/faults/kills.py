"""SIGKILL at random moments. One counts only if the stack shows it to be inside its operation."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import sayso
from benchmarks.faults.processes import kill_during, serving
from benchmarks.faults.promises import Promises, require
from benchmarks.faults.trial import Trial, check, owner_of
from benchmarks.faults.writes import Write

Start = Callable[[], None]
Work = Callable[[Start], None]

# Every check covers all that its store was ever told, so stores are kept small.
_KILLS_PER_STORE = 8
_TRIES_PER_KILL = 20

_REVISION = '''
"""Takes every text out and puts it back, so that half of it would lose them all."""
from alembic import op

revision, down_revision = "{revision}", "{previous}"

def upgrade():
    op.execute("CREATE TABLE aside AS SELECT tenant, id, text FROM memories")
    op.execute("UPDATE memories SET text = ''")
    op.execute("CREATE TABLE made_by_{revision} (id INTEGER)")
    op.execute(
        "UPDATE memories SET text = (SELECT text FROM aside"
        " WHERE aside.tenant = memories.tenant AND aside.id = memories.id)"
    )
    op.execute("DROP TABLE aside")
'''


def _kill(
    trial: Trial, inside: str, rounds: Callable[[], Iterator[Work]], *, starts_inside: bool = False
) -> None:
    """A round yields work for a process, and checks its store when it is resumed.

    The first is left to finish, which shows how long the work takes.
    """
    figures, span = trial.figures, 0.0
    while figures["faults"] < trial.count:
        for work in rounds():
            figures["tries"] += 1
            require(figures["tries"] <= _TRIES_PER_KILL * (trial.count + 1), "the kills miss")
            death = kill_during(work, trial.dice.uniform(0, span) if span else 600)
            is_inside = re.search(inside, death.stack)
            figures["faults" if is_inside else "beside"] += 1
            is_late = death.has_finished or (starts_inside and not is_inside)
            # Growing until a kill comes too late keeps the very end within reach.
            span = death.seconds if is_late else span * 1.1


def _turns(trial: Trial) -> Iterator[Random]:
    """Yield dice for each process that is to work on one store."""
    for _ in range(_KILLS_PER_STORE):
        if trial.figures["faults"] < trial.count:
            yield Random(trial.dice.random())


def _filled(trial: Trial) -> tuple[str, Promises]:
    store, promises = trial.new_store(), trial.new_promises()
    with owner_of(store) as owner:
        trial.fill(owner, promises, 2)
    return store, promises


@contextmanager
def _inspecting(trial: Trial, store: str) -> Iterator[Callable[[], AbstractContextManager]]:
    """Yield a way to get the owner's handle between kills.

    A folder is opened anew each time, and must recover. PostgreSQL does that for its clients.
    """
    if trial.postgres:
        with owner_of(store) as owner:
            yield partial(nullcontext, owner)
    else:
        yield partial(owner_of, store)


def writes(trial: Trial, kind: str = "") -> None:
    def work(store: str, promises: Promises, dice: Random, start: Start) -> None:
        memory = sayso.open(store)
        # The first call of a process is mostly spent before its transaction.
        promises.write(memory, Write.random(dice, kind))
        start()
        for _ in range(2):
            promises.write(memory, Write.random(dice, kind))

    def rounds() -> Iterator[Work]:
        store, promises = trial.new_store(), trial.new_promises()
        with _inspecting(trial, store) as opened:
            for dice in _turns(trial):
                yield partial(work, store, promises, dice)
                with opened() as owner:
                    cut_off = promises.in_doubt
                    promises.check(owner)
                    promises.retry(owner, cut_off)
            with opened() as owner:
                promises.check(owner)

    _kill(trial, r"sayso/api/operation\.py", rounds)


def imports(trial: Trial) -> None:
    writes(trial, "import")


def restores(trial: Trial) -> None:
    """Archives are restored into new tenants, and must be there whole or not at all."""
    archive, source = trial.path(), trial.new_promises()
    sample = Write.random(trial.dice, "batch", size=10)
    with owner_of(str(trial.path())) as owner:
        receipts = source.write(owner, sample)
        key = owner.export(archive).public_key

    def restore(owner: sayso.Sayso, promises: Promises, write: Write) -> None:
        promises.begin(write)
        owner.import_archive(archive, tenant=write.tenant, accept_key=key)
        promises.acknowledge(write, [each.memory.id for each in receipts], embedded=True)

    def work(store: str, promises: Promises, write: Write, start: Start) -> None:
        owner = owner_of(store)
        start()
        restore(owner, promises, write)

    def rounds() -> Iterator[Work]:
        store, promises = _filled(trial)
        write = replace(sample, tenant="restored")
        with _inspecting(trial, store) as opened:
            for _ in _turns(trial):
                yield partial(work, store, promises, write)
                with opened() as owner:
                    promises.check(owner)
                if not promises.in_doubt:
                    write = replace(write, tenant=f"{write.tenant}-too")
            with opened() as owner:
                restore(owner, promises, write)
                promises.check(owner)

    _kill(trial, r"sayso/archive/", rounds)


def folds(trial: Trial) -> None:
    """The index has files already, and enough has come since for the next search to add to them."""
    original, promises = _filled(trial)
    with owner_of(original) as owner:
        for _ in range(trial.fold_index(owner, promises, original)):
            trial.add_passages(owner, promises)

    def work(store: str, start: Start) -> None:
        def start_at_first_file(event: str, arguments: tuple) -> None:
            is_writing = event == "open" and arguments[2] & os.O_CREAT
            if is_writing and str(arguments[0]).startswith(f"{store}/index/") and waiting:
                waiting.pop()()

        memory, waiting = sayso.open(store), [start]
        # Most of the search is spent before the fold, on reading the tail.
        sys.addaudithook(start_at_first_file)
        memory.search("anything")

    def rounds() -> Iterator[Work]:
        store = shutil.copytree(original, trial.new_store())
        yield partial(work, store)
        check(store, promises)
        shutil.rmtree(store)

    _kill(trial, r"sayso/search/.* in \w*fold", rounds, starts_inside=True)


def purges(trial: Trial) -> None:
    def work(store: str, promises: Promises, doomed: Write, start: Start) -> None:
        owner = owner_of(store)
        owner.purge_many(metadata={"write": doomed.name}, dry_run=True)
        start()
        promises.purge(owner, doomed)

    def rounds() -> Iterator[Work]:
        store, promises = _filled(trial)
        with _inspecting(trial, store) as opened:
            with opened() as owner:
                promises.write(owner, doomed := Write.random(trial.dice))
            for dice in _turns(trial):
                yield partial(work, store, promises, doomed)
                with opened() as owner:
                    promises.check(owner)
                    if doomed in promises.purged:
                        promises.write(owner, doomed := Write.random(dice))
                if not trial.postgres:
                    require_no_trace(store, promises)

    _kill(trial, r"sayso/memory/(sweeping|purging)\.py", rounds)


def require_no_trace(store: str, promises: Promises) -> None:
    for file in filter(Path.is_file, Path(store).rglob("*")):
        content = file.read_bytes()
        for write in promises.purged:
            require(write.name.encode() not in content, f"{write} is purged, but in {file.name}")


def first_starts(trial: Trial) -> None:
    def work(store: str, start: Start) -> None:
        start()
        sayso.open(store)

    def rounds() -> Iterator[Work]:
        store, promises = trial.new_store(), trial.new_promises()
        yield partial(work, store)
        with owner_of(store) as owner:
            trial.fill(owner, promises, 1)
            promises.check(owner)
        if not trial.postgres:
            require(not list(Path(store).glob("*draft*")), "a draft is left")

    _kill(trial, r"sayso/stores\.py", rounds)


def migrations(trial: Trial) -> None:
    """There is no later release yet, so this process is given later revisions of the schema."""
    from sayso.store import schema

    released, revisions = list(schema.REVISIONS), schema.REVISIONS
    schema.MIGRATIONS = shutil.copytree(schema.MIGRATIONS, trial.path())
    added: list[Path] = []

    def add_revision() -> None:
        revision = f"{int(revisions[-1]) + 1:04}"
        added.append(schema.MIGRATIONS / "versions" / f"{revision}_later.py")
        added[-1].write_text(_REVISION.format(revision=revision, previous=revisions[-1]))
        revisions.append(revision)

    def work(store: str, start: Start) -> None:
        start()
        sayso.open(store)

    def rounds() -> Iterator[Work]:
        revisions[:] = released
        while added:
            added.pop().unlink()
        store, promises = _filled(trial)
        for _ in _turns(trial):
            add_revision()
            yield partial(work, store)
            check(store, promises)

    _kill(trial, r"sayso/store/.* in (migrate|_set_up)", rounds)


def syncs(trial: Trial) -> None:
    """The store that dials is killed while memory moves both ways."""
    far = str(trial.path())
    owner_of(far).close()

    def work(near: str, tenant: str, start: Start) -> None:
        owner = owner_of(near, tenant=tenant)
        start()
        owner.peers.sync()

    def rounds() -> Iterator[Work]:
        near, tenant = trial.new_store(), trial.path().name
        ours, theirs = trial.new_promises(), trial.new_promises()

        def add_news(here: sayso.Sayso, there: sayso.Sayso) -> None:
            ours.write(here, Write.random(trial.dice, tenant=tenant))
            theirs.write(there, Write.random(trial.dice, tenant=tenant))

        with owner_of(far, tenant=tenant) as there, owner_of(near, tenant=tenant) as here:
            token = there.peers.invite("near", tenant_wide=True).token
            here.peers.link("far", server.url, token=token, tenant_wide=True)
            add_news(here, there)
        with _inspecting(trial, near) as opened:
            for _ in _turns(trial):
                yield partial(work, near, tenant)
                with opened() as here, owner_of(far) as there:
                    ours.check(here)
                    add_news(here, there)
        with owner_of(far, tenant=tenant) as there, owner_of(near, tenant=tenant) as here:
            require(not (error := here.peers.sync()[0].error), f"the sync failed: {error}")
            for promises in (ours, theirs):
                promises.check(here)
                promises.check(there)
            there.tenants.erase(tenant)

    with serving(far) as server:
        _kill(trial, r"sayso/mesh/", rounds)
