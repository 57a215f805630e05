"""The index is disposable: whatever happens to its files, search gives the same answers."""

import random
import shutil

import pytest

import sayso
from sayso.search import local_index, nomination

WORDS = [f"word{letter}{other}" for letter in "abcdefghij" for other in "abcdefghij"]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(local_index, "TAIL_ROWS", 100)
    monkeypatch.setattr(nomination, "_DIRECT_ROWS", 50)


def fill(memory, count, seed=0):
    choose = random.Random(seed).sample
    texts = [f"item{seed}x{number} " + " ".join(choose(WORDS, 6)) for number in range(count)]
    return [receipt.memory for receipt in memory.remember_many(texts)]


def assert_found(memory, notes):
    for note in notes:
        for mode in ("keyword", "semantic"):
            assert memory.search(note.text, mode=mode, limit=1)[0].memory.id == note.id


def index_files(folder):
    return [path for path in (folder / "index").rglob("*") if path.is_file()]


def test_a_small_tenant_has_no_files(planner, folder):
    assert_found(planner, fill(planner, 20)[:3])
    assert index_files(folder) == []


def scramble(path):
    path.write_bytes(bytes(byte ^ 85 for byte in path.read_bytes()))


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


DAMAGE = {
    "deleted": lambda folder: shutil.rmtree(folder / "index"),
    "emptied": lambda folder: [path.write_bytes(b"") for path in index_files(folder)],
    "scrambled": lambda folder: [scramble(path) for path in index_files(folder)],
    "one bit": lambda folder: [flip_a_bit(path) for path in folder.rglob("*.npy")],
    "segments": lambda folder: [path.unlink() for path in folder.rglob("*.npy")],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_without_a_question(planner, connect, folder, damage):
    notes = fill(planner, 1000)[::200]
    assert_found(planner, notes)
    assert index_files(folder)
    DAMAGE[damage](folder)
    assert_found(planner, notes)
    assert_found(connect(agent="later"), notes)
    assert index_files(folder)


def test_a_stale_index_neither_misses_nor_revives(planner, coder, connect, folder, tmp_path):
    forgotten, edited, *_ = fill(planner, 300)
    planner.search("warm up")
    shutil.copytree(folder / "index", tmp_path / "stale")
    coder.forget(forgotten.id)
    edited = coder.update(edited.id, text="quite different now").memory
    later = fill(coder, 300, seed=1)[::100]
    coder.search("fold again")
    shutil.rmtree(folder / "index")
    shutil.copytree(tmp_path / "stale", folder / "index")
    for memory in (planner, coder, connect(agent="later")):
        assert_found(memory, [edited, *later])
        assert forgotten.id not in [hit.memory.id for hit in memory.search(forgotten.text)]


def test_another_stores_index_is_not_used(planner, folder, tmp_path, embedder):
    with sayso.open(tmp_path / "other", embedder=embedder) as other:
        fill(other, 200, seed=1)
        other.search("fold")
    notes = fill(planner, 300)[::100]
    shutil.copytree(tmp_path / "other" / "index", folder / "index", dirs_exist_ok=True)
    assert_found(planner, notes)


def test_handles_that_take_turns_to_fold_keep_few_segments(planner, coder, folder):
    notes = []
    for round_ in range(12):
        notes.append(fill((planner, coder)[round_ % 2], 110, seed=round_)[0])
        assert_found((coder, planner)[round_ % 3 == 0], notes[-1:])
    assert_found(planner, notes)
    assert len(list(folder.rglob("*.npy"))) <= 4


def test_a_small_project_among_large_ones_fills_its_limit(planner):
    planner.using(project="x").remember_many([f"kiln kiln {n}" for n in range(3000)])
    for name, count in (("y", 12), ("z", 70)):
        small = planner.using(project=name)
        small.remember_many([f"note {n} is long and mentions the kiln once" for n in range(count)])
        fill(planner.using(project="x"), 2000, seed=count)
        for mode in ("hybrid", "keyword", "semantic"):
            assert [hit.memory.projects for hit in small.search("kiln", mode=mode)] == [[name]] * 10
