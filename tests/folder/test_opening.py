import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

import sayso
from sayso.settings import load_settings
from sayso.store.oauth_tables import metadata


def test_an_acknowledged_write_is_there_after_reopening(folder, embedder):
    with sayso.open(folder, project="north-dock", embedder=embedder) as memory:
        memory.remember("Crane 4 is idle")
    with pytest.raises(sayso.Unavailable, match="closed"):
        memory.search("crane")
    with sayso.open(folder, project="north-dock", embedder=embedder) as memory:
        assert memory.search("crane")[0].memory.author == "agent"


def test_throwaway_stores_share_nothing_and_leave_nothing(tmp_path, embedder, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with sayso.open(":memory:", embedder=embedder) as one, sayso.open(":memory:") as other:
        one.remember("only here")
        assert (len(one.using(agent="b").browse()), len(other.browse())) == (1, 0)
    assert list(tmp_path.iterdir()) == []


def test_the_default_store_is_named_by_the_environment(folder, monkeypatch, embedder):
    monkeypatch.setenv("SAYSO_STORE", str(folder))
    with sayso.open(embedder=embedder):
        assert (folder / "sayso.db").exists()


@pytest.mark.skipif(os.name != "posix", reason="file modes are a POSIX matter")
def test_only_its_user_can_read_a_store(planner, folder):
    planner.remember("a secret")
    for path in (folder, folder / "signing.key", *folder.glob("sayso.db*")):
        assert path.stat().st_mode & 0o077 == 0


def test_names_never_become_paths(connect, tmp_path, folder):
    connect(agent="a:b?", tenant="../../up", project="..").remember("stays inside")
    assert list(tmp_path.iterdir()) == [folder]
    with pytest.raises(sayso.InvalidInput, match="agent"):
        connect(agent=":?" * 150)


def test_a_store_from_a_newer_release_is_refused_by_name(planner, folder, sql):
    sql(
        "UPDATE alembic_version SET version_num = '9999'",
        "UPDATE properties SET value = '7.0.0' WHERE name = 'release'",
    )
    with pytest.raises(sayso.Unavailable, match=r"newer release of Sayso \(7.0.0\)"):
        sayso.open(folder)


def test_the_migrations_build_the_schema_that_the_code_uses(planner, folder):
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(folder / "sayso.db"))
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    engine.dispose()


def test_a_missing_or_wrong_key_is_named_and_never_replaced(planner, folder, tmp_path):
    (folder / "signing.key").unlink()
    with pytest.raises(sayso.Unavailable, match=r"signing\.key"):
        sayso.open(folder)
    sayso.open(tmp_path / "other").close()
    shutil.copy(tmp_path / "other" / "signing.key", folder)
    with pytest.raises(sayso.Unavailable, match="was signed with key"):
        sayso.open(folder)


def test_something_that_is_not_a_store_is_named(tmp_path):
    (tmp_path / "sayso.db").write_text("these are not the pages of a database\n" * 9)
    for path in (tmp_path, tmp_path / "sayso.db"):
        with pytest.raises(sayso.Unavailable, match=tmp_path.name):
            sayso.open(path)


@pytest.mark.slow
def test_with_the_model_cached_nothing_reaches_the_network(folder, monkeypatch):
    with sayso.open(":memory:") as warm:
        assert warm.remember("fetch the model").warnings == []
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *to: attempts.append(to))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *to, **how: attempts.append(to))
    threads = set(threading.enumerate())
    with sayso.open(folder) as memory:
        memory.remember_many([f"note {number}" for number in range(900)])
        assert all(memory.search(f"note {number}").warnings == [] for number in range(100))
        assert (attempts, set(threading.enumerate()) - threads) == ([], set())
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_copy_of_the_model_in_a_folder_is_the_same_model(folder, tmp_path, monkeypatch):
    with sayso.open(folder) as memory:
        memory.remember_many(["The ferry leaves at dawn", "The printer needs toner"])
    shutil.copytree(next((load_settings().cache / "models").iterdir()), tmp_path / "model")
    monkeypatch.setenv("SAYSO_MODEL", str(tmp_path / "model"))
    with sayso.open(folder) as memory:
        hits = memory.search("boat departure")
        assert (hits[0].text, hits.warnings) == ("The ferry leaves at dawn", [])
    monkeypatch.setenv("SAYSO_MODEL", str(tmp_path / "nowhere"))
    with sayso.open(folder) as memory:
        assert "nowhere needs tokenizer.json" in memory.search("ferry").warnings[0]


def test_a_given_embedder_is_the_only_model_that_is_loaded():
    program = (
        "import sys, sayso; from tests.fakes import WordEmbedder\n"
        "assert 'sqlalchemy' not in sys.modules\n"
        "memory = sayso.open(':memory:', embedder=WordEmbedder())\n"
        "memory.remember('a note'); assert memory.search('note')\n"
        "assert not {'onnxruntime', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])
