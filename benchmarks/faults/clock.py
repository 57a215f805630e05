"""A clock that jumps back and forth, by seconds or by years."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import sayso
from benchmarks.faults.promises import Broken, require
from benchmarks.faults.trial import Trial, owner_of

_JUMPS = [timedelta(seconds=2), timedelta(hours=1), timedelta(days=40), timedelta(days=3650)]
_LEASE = timedelta(minutes=5)
_DAY = timedelta(days=1)


class _Clock:
    offset = timedelta()

    def __call__(self) -> datetime:
        return datetime.now(UTC) + self.offset


def jumps(trial: Trial) -> None:
    """Two handles stay open throughout, so that whatever they cache meets each jump."""
    store, promises, clock = trial.new_store(), trial.new_promises(), _Clock()
    with owner_of(store, clock=clock) as owner, sayso.open(store, clock=clock) as agent:
        for number in range(trial.count):
            trial.fill(agent, promises, 1)
            agent.facts.set("clock/wall", "jumps", f"before {number}")
            passing = agent.remember(f"Fleeting{number}", expires_at=clock() + timedelta(hours=9))
            task = agent.tasks.claim(agent.tasks.create(f"Task {number}").id, lease=_LEASE.seconds)
            before = clock.offset
            clock.offset = trial.dice.choice(_JUMPS) * (-1) ** number
            trial.figures["faults"] += 1
            trial.fill(agent, promises, 1)
            _check_order(owner, agent, number)
            _check_expiry(owner, passing.memory, clock())
            _check_lease(owner, agent, task, clock.offset - before)
            owner.maintain()
            promises.check(owner)


def _check_order(owner: sayso.Sayso, agent: sayso.Sayso, number: int) -> None:
    said = agent.facts.set("clock/wall", "jumps", f"after {number}").memory
    require(owner.facts.get("clock/wall", "jumps") == said, "a later value does not stand")
    values = [each.value for each in owner.facts.history("clock/wall", "jumps")]
    written = [f"{when} {n}" for n in range(number + 1) for when in ("before", "after")]
    require(sorted(values) == sorted(written), "a fact's history has lost a value")
    require(values[-1] == written[-1], "a fact's history does not end with its value")
    note = agent.remember(f"Landmark{number}").memory
    require(owner.browse(limit=1)[0].id == note.id, "the latest write is not listed first")
    numbers = [entry.seq for entry in owner.changes(newest_first=True, limit=50)]
    require(numbers == sorted(set(numbers), reverse=True), "the journal is out of order")


def _check_expiry(owner: sayso.Sayso, note: sayso.Memory, now: datetime) -> None:
    is_found = note.id in [hit.memory.id for hit in owner.search(note.text, mode="keyword")]
    require(is_found == (note.expires_at > now), "an expiry does not follow the clock")


def _check_lease(owner: sayso.Sayso, agent: sayso.Sayso, task: sayso.Task, jump: timedelta) -> None:
    """A small step back must not end a lease, and a large one must not make it last for years."""
    has_lapsed = jump > _LEASE or jump < -_DAY
    rival = owner.using(agent="rival")
    taken = rival.tasks.claim_next()
    require(bool(taken) == has_lapsed, f"after a jump of {jump}, a lease is wrongly held or ended")
    holder, loser = (rival, agent) if taken else (agent, rival)
    with suppress(sayso.VersionConflict):
        loser.tasks.complete(task.id)
        raise Broken("a task had two holders")
    holder.tasks.complete(task.id)
