"""A fault is named, loses nothing, and is forgotten once it has gone."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import sayso

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="tried with Linux's files")


@pytest.fixture
def reopen(folder, embedder):
    """Open a store that has one note, and that nobody else has open."""

    def opened():
        return sayso.open(folder, owner=True, embedder=embedder)

    with opened() as memory:
        memory.remember("Quillfern keeps the spare key")
    return opened


def texts(memory):
    return [each.text for each in memory.browse()]


def traces(folder):
    files = filter(os.path.isfile, folder.rglob("*"))
    return [file.name for file in files if b"Quillfern" in file.read_bytes()]


@pytest.fixture
def without_privileges():
    from benchmarks.faults.processes import obey_file_modes

    with ThreadPoolExecutor(1, initializer=obey_file_modes) as thread:
        yield lambda work, *arguments: thread.submit(work, *arguments).result()


@linux_only
@pytest.mark.parametrize("paths", [["."], ["sayso.db"], [".", "sayso.db"]])
def test_a_read_only_store_is_read_and_takes_writes_again_later(
    reopen, folder, without_privileges, paths
):
    for path in paths:
        (folder / path).chmod(0o500)
    with without_privileges(reopen) as memory:
        assert without_privileges(memory.search, "spare key")[0].text.startswith("Quillfern")
        with pytest.raises(sayso.Unavailable, match="is read-only for this process"):
            without_privileges(memory.remember, "Too early")
        for path in (folder, *folder.iterdir()):
            path.chmod(0o700)
        without_privileges(memory.remember, "In time")
        assert texts(memory) == ["In time", "Quillfern keeps the spare key"]


@linux_only
def test_a_reader_that_cannot_write_sees_what_others_write(reopen, folder, without_privileges):
    folder.chmod(0o500)
    with without_privileges(reopen) as reader:
        assert len(without_privileges(texts, reader)) == 1
        folder.chmod(0o700)
        with reopen() as writer:
            writer.remember("The lock was changed")
        folder.chmod(0o500)
        assert without_privileges(reader.search, "lock")[0].text == "The lock was changed"


@linux_only
def test_no_write_is_acknowledged_once_the_folder_is_deleted(reopen, folder):
    with reopen() as memory:
        shutil.rmtree(folder)
        with pytest.raises(sayso.Unavailable, match="deleted, moved or replaced"):
            memory.remember("Nobody could ever read this")


@pytest.mark.parametrize("harm", [os.unlink, lambda file: os.truncate(file, 0)])
def test_a_lost_database_is_not_taken_for_an_empty_store(reopen, folder, harm):
    harm(folder / "sayso.db")
    with pytest.raises(sayso.Unavailable, match=r"sayso\.db is missing or empty"):
        reopen()


def test_a_damaged_database_is_named_with_the_remedy(reopen, folder):
    os.truncate(folder / "sayso.db", 5000)
    with pytest.raises(sayso.Unavailable, match=r"sayso\.db is damaged.*sayso restore"):
        reopen()


@pytest.mark.parametrize("how", ["purge", "erase"])
def test_a_wipe_that_was_not_done_is_done_at_the_next_start(reopen, folder, how):
    (folder / "scrub.lock").mkdir()
    with reopen() as memory:
        note = memory.browse()[0]
        done = memory.purge(note.id) if how == "purge" else memory.tenants.erase("default")
        assert "files may still hold" in done.warnings[0]
        # What a crash would leave at this moment.
        crashed = shutil.copytree(folder, folder.with_name("crashed"))
    (crashed / "scrub.lock").rmdir()
    assert traces(crashed)
    with sayso.open(crashed, owner=True) as memory:
        assert (traces(crashed), texts(memory), memory.verify().ok) == ([], [], True)


def damage_all_but_the_first_page(file):
    content = file.read_bytes()
    file.write_bytes(content[:4096].ljust(len(content), b"?"))


def test_damaged_activity_is_started_afresh_for_every_handle(reopen, folder):
    damage_all_but_the_first_page(folder / "activity.db")
    with reopen() as one, reopen() as other:
        with pytest.raises(sayso.Unavailable, match=r"activity\.db.*started afresh"):
            one.activity.logs()
        other.activity.log("Heard by both")
        assert [line.message for line in one.activity.logs()] == ["Heard by both"]


@linux_only
def test_handles_meet_again_after_the_file_of_activity_is_deleted(reopen, folder):
    with reopen() as earlier:
        earlier.activity.log("Lost")
        (folder / "activity.db").unlink()
        with reopen() as later:
            earlier.activity.log("Kept")
            assert [line.message for line in later.activity.logs()] == ["Kept"]


def test_damaged_activity_does_not_stop_a_backup(reopen, folder, tmp_path):
    damage_all_but_the_first_page(folder / "activity.db")
    with reopen() as memory:
        memory.backup(tmp_path / "backup.tar.gz")
    sayso.restore_backup(tmp_path / "backup.tar.gz", tmp_path / "back")
    with sayso.open(tmp_path / "back", owner=True) as memory:
        assert texts(memory) == ["Quillfern keeps the spare key"]


def test_a_key_that_a_crash_left_in_a_draft_goes_at_the_next_rotation(reopen, folder):
    for name in ("signing.key.draft-x1", "signing.key.mine"):
        shutil.copy(folder / "signing.key", folder / name)
    with reopen() as memory:
        memory.signing.rotate()
    assert [file.name for file in folder.glob("signing.key.*")] == ["signing.key.mine"]
