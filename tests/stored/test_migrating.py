import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import sayso
from tests.backends import postgres
from tests.stored import later_release
from tests.stored.later_release import NEXT, NOW

NOTES = ["Crane 4 is idle", "The gate code is kept by Quillfern"]

either_database = pytest.mark.parametrize("store", ["folder", "postgres"], indirect=True)


@pytest.fixture
def store(request, tmp_path, embedder, monkeypatch):
    """The address of a store that this release wrote."""
    address, schema = str(tmp_path / "störe 1"), postgres.new_name()
    in_postgres = getattr(request, "param", None) == "postgres"
    if in_postgres:
        address = postgres.with_parameters(postgres.server_url(), schema=schema)
        monkeypatch.setenv("SAYSO_SIGNING_KEY", postgres.SIGNING_KEY)
    with sayso.open(address, embedder=embedder) as memory:
        memory.remember_many(NOTES)
    yield address
    if in_postgres:
        postgres.drop_schema(schema)


@pytest.fixture
def migrations(tmp_path):
    return later_release.write_migrations(tmp_path / "100% migrations")


@pytest.fixture
def later(migrations, embedder):
    """Open a store as its owner, with the later release."""

    @contextmanager
    def opened(store):
        with pytest.MonkeyPatch.context() as patch:
            later_release.install(migrations, patch.setattr)
            with sayso.open(store, owner=True, embedder=embedder) as memory:
                yield memory

    return opened


def start_later(migrations, store, **variables):
    command = [sys.executable, "-m", later_release.__name__, migrations, store]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], env=os.environ | variables)


def assert_whole(memory):
    assert sorted(note.text for note in memory.browse()) == NOTES
    assert memory.verify().problems == []


def test_a_folder_is_backed_up_first_and_the_older_release_opens_the_backup(store, later, tmp_path):
    assert not Path(store, "backups").exists()
    with later(store) as memory:
        assert_whole(memory)
        memory.remember("Written after the upgrade")
    (backup,) = Path(store, "backups").iterdir()
    assert backup.name == f"format-{NOW}.tar.gz"
    assert os.name != "posix" or backup.stat().st_mode & 0o077 == 0
    sayso.restore_backup(backup, tmp_path / "back")
    with sayso.open(tmp_path / "back", owner=True) as memory:
        assert_whole(memory)


def test_nothing_is_migrated_without_its_backup(store, later):
    Path(store, "backups").touch()
    with pytest.raises(sayso.Unavailable, match="left as it was"), later(store):
        pass
    with sayso.open(store, owner=True) as memory:
        assert_whole(memory)


@pytest.mark.parametrize("destroy", ["purge", "erase"])
def test_what_is_destroyed_does_not_live_on_in_the_backup(store, later, destroy):
    with later(store) as memory:
        assert Path(store, "backups").exists()
        if destroy == "purge":
            memory.purge(memory.search("Quillfern")[0].memory.id)
        else:
            memory.tenants.erase("default")
    assert not Path(store, "backups").exists()


@either_database
@pytest.mark.parametrize("interruption", ["crash", "error"])
def test_an_interrupted_migration_loses_nothing(store, later, migrations, interruption):
    if interruption == "crash":
        assert start_later(migrations, store, INTERRUPTION="crash").wait() == 9
    else:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("INTERRUPTION", "error")
            with pytest.raises(sayso.Unavailable, match="no_such_table"), later(store):
                pass
    with sayso.open(store, owner=True) as memory:
        assert_whole(memory)
    with later(store) as memory:
        assert_whole(memory)
    assert later_release.runs(migrations) == 2


@pytest.mark.slow
@either_database
def test_processes_that_open_together_migrate_once(store, later, migrations):
    processes = [start_later(migrations, store) for _ in range(4)]
    assert [each.wait() for each in processes] == [0] * 4
    with later(store) as memory:
        assert_whole(memory)
    assert later_release.runs(migrations) == 1


@either_database
def test_the_older_release_refuses_a_migrated_store(store, later):
    with later(store):
        pass
    with pytest.raises(sayso.Unavailable, match=f"format {NEXT}, from a newer release.*{NOW}"):
        sayso.open(store)


def test_an_older_release_that_is_still_running_stops_writing(store, later, embedder):
    with sayso.open(store, embedder=embedder) as running:
        with later(store):
            pass
        with pytest.raises(sayso.Unavailable, match="newer release"):
            running.remember("In the old format")
    with later(store) as memory:
        assert_whole(memory)
