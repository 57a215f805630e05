"""The fault harness must notice a store that breaks its word."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from random import Random

import pytest

import sayso
from benchmarks.faults.promises import Broken, Promises
from benchmarks.faults.writes import AGENT, KINDS, Write


@pytest.fixture
def promises(tmp_path):
    with closing(Promises(tmp_path / "promises", Counter())) as noted:
        yield noted


@pytest.fixture
def opened(tmp_path, embedder):
    return lambda name="store": sayso.open(tmp_path / name, owner=True, embedder=embedder)


def test_a_write_that_is_really_lost_is_reported(opened, promises, tmp_path):
    with opened() as owner:
        for kind in KINDS:
            promises.write(owner, Write.random(Random(kind), kind))
    shutil.copytree(tmp_path / "store", tmp_path / "stale")
    with opened() as owner:
        promises.write(owner, last := Write.random(Random(1), "note"))
        promises.check(owner)
    with opened("stale") as owner:
        # It is a sound store, so only what was noted outside it can tell.
        assert owner.verify().ok
        with pytest.raises(Broken, match=f"{last.name}.* is lost"):
            promises.check(owner)


def test_half_of_a_write_is_reported(opened, promises):
    promises.begin(batch := Write.random(Random(1), "batch"))
    with opened() as owner:
        owner.using(agent=AGENT).remember(batch.texts[0], **batch.described(0))
        with pytest.raises(Broken, match="is there in part"):
            promises.check(owner)


def test_a_purged_write_that_comes_back_is_reported(opened, promises, tmp_path):
    with opened() as owner:
        promises.write(owner, doomed := Write.random(Random(1)))
    shutil.copytree(tmp_path / "store", tmp_path / "stale")
    with opened() as owner:
        promises.purge(owner, doomed)
    with opened("stale") as owner, pytest.raises(Broken, match="is there after its purge"):
        promises.check(owner)


def test_a_store_that_fails_verify_is_reported(opened, promises, tmp_path):
    with opened() as owner:
        promises.write(owner, Write.random(Random(1), "note"))
    with closing(sqlite3.connect(tmp_path / "store" / "sayso.db")) as database, database:
        database.execute("UPDATE journal SET action = 'other' WHERE seq = 1")
    with opened() as owner, pytest.raises(Broken, match="verify failed"):
        promises.check(owner)
