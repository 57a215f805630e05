"""Counts come from tallies, and must agree with what the caller can list."""

import random
from collections import Counter
from datetime import timedelta


def check_kinds(memory):
    listed = Counter(each.kind for each in memory.browse(limit=200))
    growth = memory.growth(days=30)
    assert +Counter(memory.status().counts) == +Counter(growth.counts) == listed
    assert sum(growth.added.values()) == listed.total()


def check_projects(memory):
    listed = Counter((name, m.kind) for m in memory.browse(limit=200) for name in m.projects)
    projects = memory.projects.list()
    assert {(p.name, kind): count for p in projects for kind, count in p.counts.items()} == listed


def test_counts_follow_every_kind_of_change(owner, planner, clock):
    chance, made = random.Random(7), []
    writers = [planner, planner.using(project="atlas"), owner.using(project="borealis")]
    for number in range(24):
        writer = chance.choice(writers)
        expiry = chance.choice([None, None, clock.now + timedelta(days=2)])
        given = {"private": chance.random() < 0.3, "expires_at": expiry, "tags": [f"t{number % 3}"]}
        if number % 2:
            made.append(writer.remember(f"Crane {number} was serviced", **given).memory)
        else:
            made.append(writer.facts.set(f"crane/{number}", "site", "Leeds", **given).memory)
        clock.advance(hours=5)
    shared = owner.documents.put("Plan", "Lift it.", projects=["atlas", "borealis"])
    lasting = [each.id for each in made if each.expires_at is None]
    changes = [
        lambda: None,
        lambda: [owner.forget(each) for each in lasting[:4]],
        lambda: owner.restore(lasting[0]),
        lambda: owner.purge_many([lasting[1], lasting[5], shared.memory.id]),
        lambda: clock.advance(days=3),
        lambda: owner.rules.add("exclude_tag", tag="t1"),
        lambda: owner.revoke(author="planner"),
    ]
    for change in changes:
        change()
        for reader in (owner, *writers):
            check_kinds(reader)
        for reader in (owner, planner):
            check_projects(reader)
