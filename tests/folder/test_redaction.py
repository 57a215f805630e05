"""How `redact` and `llm` reach a store: as arguments, and as settings."""

import re
from contextlib import closing

import pytest

import sayso
from sayso.api.hosting import Host


def hide_staff(text):
    return re.sub(r"EMP-\d{6}", "[employee]", text)


def test_an_argument_replaces_the_setting(folder, embedder, monkeypatch):
    monkeypatch.setenv("SAYSO_REDACT", f"python:{__name__}:hide_staff")
    for redact, stored in ((None, "Ask [employee]"), (str.upper, "ASK EMP-123456")):
        with sayso.open(folder, embedder=embedder, redact=redact) as memory:
            assert memory.remember("Ask EMP-123456").memory.text == stored


def test_a_server_takes_the_setting_from_a_file(folder, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("def redact(text):\n    return text.replace('1', '#')\n")
    monkeypatch.setenv("SAYSO_REDACT", f"python:{tmp_path / 'mine.py'}:redact")
    monkeypatch.setenv("SAYSO_MODEL", "none")
    with closing(Host.open(folder)) as host:
        caller, _ = host.admit(host.first_key().token)
        assert host.handle(caller).remember("Room 101").memory.text == "Room #0#"


@pytest.mark.parametrize("choice", ["python:no_such_module:redact", "python:math:pi", "re:sub"])
def test_a_store_does_not_open_without_its_redaction(folder, monkeypatch, choice):
    monkeypatch.setenv("SAYSO_REDACT", choice)
    with pytest.raises(sayso.SaysoError, match="redact"):
        sayso.open(folder)
    assert not folder.exists()


def test_a_model_must_say_whether_it_is_remote(folder):
    class Silent:
        name = "silent"
        ask = print

    with pytest.raises(sayso.InvalidInput, match="is_remote"):
        sayso.open(folder, llm=Silent())


def test_neither_is_silently_dropped_for_a_server(monkeypatch):
    url = "https://memory.example"
    for name in ("llm", "redact"):
        with pytest.raises(sayso.InvalidInput, match=f"{name}: a server uses its own"):
            sayso.open(url, token="key", **{name: hide_staff})
    monkeypatch.setenv("SAYSO_REDACT", f"python:{__name__}:hide_staff")
    with pytest.raises(sayso.InvalidInput, match="where the server runs"):
        sayso.open(url, token="key")


def test_ids_and_paths_still_find_what_they_name(folder, embedder):
    with sayso.open(folder, embedder=embedder, redact=lambda text: re.sub(r"\d", "#", text)) as m:
        note, task = m.remember("Room 101").memory, m.tasks.create("Paint it")
        saved = m.checkpoints.save("Painting", task=task.id, memory_ids=[note.id])
        assert (saved.task_id, saved.memory_ids) == (task.id, [note.id])
        asked = m.messages.send("everyone", "Which colour?")
        assert m.messages.send("everyone", "Blue", reply_to=asked.id).reply_to == asked.id
        first, second = (m.documents.upload(text, name="2027.md") for text in (b"One", b"Two"))
        assert second.memory.id == first.memory.id
