import sqlite3

import pytest

from sayso.core import limits


def test_a_note_from_writing_to_the_trash_and_back(cli):
    written = cli.json("remember", "Gate shuts at nine", "--tag", "site", "--meta", "floor=2")
    note = written["memory"]
    assert (written["outcome"], note["tags"], note["metadata"]) == (
        "created",
        ["site"],
        {"floor": 2},
    )
    short = note["id"][-8:]
    assert short in cli("search", "gate", "shuts", "--why").stdout
    assert cli.json("search", "gate", "--meta", 'floor="2"') == []

    cli("update", short, "Gate shuts at ten", "--if-version", "1", "--clear", "tags")
    assert "version" in cli.error("update", short, "Gate is gone", "--if-version", "1")
    assert [each["tags"] for each in cli.json("history", short)] == [["site"], []]
    assert "Gate shuts at nine" in cli("show", short, "--version", "1").stdout

    cli("forget", short)
    assert cli.texts() == []
    assert cli.texts("--status", "trashed", "--owner") == ["Gate shuts at ten"]
    cli("restore", short, "--owner")
    assert cli.json("show", short)["text"] == "Gate shuts at ten"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_comes_from_stdin(cli, encoding):
    receipt = cli.json("remember", "-", input="  Zoë\n杭州\n".encode(encoding))
    assert receipt["memory"]["text"] == "  Zoë\n杭州"


def test_a_value_is_json_only_where_that_changes_nothing(cli):
    def stored(typed, *options):
        receipt = cli.json("facts", "set", "a/b", "key", *options, "--", typed)
        return receipt["memory"]["value"]

    kept = [
        "1.10",
        "007",
        "1e5",
        "-0",
        "NaN",
        "1e999",
        '"x"',
        " 1",
        "[1.10]",
        '{"a":1,"a":2}',
        "True",
    ]
    assert [stored(typed) for typed in kept] == kept
    read = {"42": 42, "-1.5": -1.5, "true": True, "null": None, '{"é":[1,"2"]}': {"é": [1, "2"]}}
    assert {typed: stored(typed) for typed in read} == read
    assert stored("42", "--text-value") == "42"
    assert stored("1.10", "--json-value") == 1.1
    assert "not JSON" in cli.error("facts", "set", "a/b", "key", "{", "--json-value")


def test_facts_through_time(cli):
    cli("facts", "set", "person/ada", "city", "Lyon", "--valid-from", "2020-01-01")
    cli("facts", "set", "person/ada", "city", "Oslo", "--valid-from", "2024-01-01")
    cli("facts", "set", "person/ada", "pet", "cat")
    assert [fact["value"] for fact in cli.json("facts", "get", "person/ada")] == ["Oslo", "cat"]
    then = cli.json("facts", "get", "person/ada", "city", "--as-of", "2021-01-01")
    assert (then["value"], then["valid_from"]) == ("Lyon", "2020-01-01T00:00:00Z")
    assert cli.json("facts", "get", "person/ada", "city", "--known-at", "2021-01-01") is None
    assert '"Lyon"  2020-01-01  2024-01-01' in cli("facts", "history", "person/ada", "city").stdout
    assert "key: is required" in cli.error("facts", "get", "person/ada", "--as-of", "2021-01-01")


def test_a_rival_is_shown_until_it_is_withdrawn(cli, dispute):
    dispute()
    assert 'coder (trust 0.6) says "April"' in cli("facts", "get", "project/atlas").stdout
    cli("facts", "withdraw", "project/atlas", "deadline", "--agent", "coder")
    assert cli.json("disputes") == []


def test_the_graph(cli):
    cli("graph", "relate", "person/ada", "leads", "project/atlas")
    cli("graph", "relate", "project/atlas", "uses", "tool/kiln")
    assert "tool/kiln" in cli("graph", "related", "person/ada", "--depth", "2").stdout
    cli("graph", "unrelate", "project/atlas", "uses", "tool/kiln")
    assert len(cli.json("graph", "related", "person/ada", "--depth", "2")) == 1

    cli("facts", "set", "person/ada", "city", "Lyon")
    cli("graph", "alias", "person/countess", "person/ada")
    assert "person/countess" in cli("graph", "aliases", "person/ada").stdout
    assert cli("graph", "who-knows", "person/countess").stdout.split()[-2:] == ["agent", "city"]
    cli("graph", "unalias", "person/countess")
    assert cli.json("graph", "who-knows", "person/countess") == []


def test_threads_are_read_in_order_across_pages(cli, monkeypatch):
    monkeypatch.setattr(limits, "PAGE", 2)
    for word in "abcde":
        cli("threads", "append", "standup", word, "--speaker", "Ada")

    def read(*options):
        return "".join(turn["text"] for turn in cli.json("threads", "read", "standup", *options))

    assert (read("-n", "0"), read("-n", "3"), read("--latest", "-n", "3")) == (
        "abcde",
        "abc",
        "cde",
    )
    first = cli("threads", "read", "standup", "-n", "1")
    assert "Ada: a" in first.stdout
    assert "There is more" in first.stderr
    assert cli("threads", "list").stdout.splitlines()[1].split()[:2] == ["standup", "5"]


def test_the_log_is_filtered(cli):
    note = cli.json("remember", "One", "--agent", "planner")["memory"]["id"]
    cli("facts", "set", "a/b", "c", "d", "--agent", "coder")
    cli("forget", note, "--agent", "planner")
    cli("keys", "create", "bot", "--owner")

    def actions(*options):
        return [entry["action"] for entry in cli.json("log", "--owner", *options)]

    assert actions("--subject", note[-8:]) == ["note.trashed", "note.created"]
    assert actions("--author", "coder") == actions("--action", "fact") == ["fact.created"]
    assert actions("--after", "1") == ["fact.created", "note.trashed"]
    assert actions("--until", "2001-01-01") == []
    assert actions("--store-wide") == ["key.created"]
    assert "note.trashed" in cli("log").stdout


def test_verify_covers_every_tenant_and_fails_by_status(cli, tmp_path):
    cli("remember", "Sound", "--tenant", "a")
    cli("remember", "Altered", "--tenant", "b")
    assert cli("verify").stdout.startswith("ok")
    database = sqlite3.connect(tmp_path / "store" / "sayso.db", isolation_level=None)
    database.execute("update memories set text = 'Forged' where tenant = 'b'")
    database.close()
    assert not cli.json("verify", status=1)["ok"]
    assert cli.json("verify", "--tenant", "a")["ok"]


def test_reindex_covers_every_tenant(cli, monkeypatch):
    with monkeypatch.context() as without_a_model:
        without_a_model.setenv("SAYSO_MODEL", "none")
        for tenant in "abc":
            assert "Warning" in cli("remember", "Kiln", "--tenant", tenant, "--json").stderr
        assert "No embedding model" in cli.error("reindex")
    assert cli.json("tenants") == ["a", "b", "c"]
    assert "1 (sayso reindex)" in cli("status", "--tenant", "a").stdout
    assert cli.json("reindex", "--tenant", "a")["embedded"] == 1
    assert cli.json("reindex") == {"model": "words/64", "embedded": 2, "remaining": 0}


def test_a_token_is_printed_alone_and_once(cli):
    token = cli("keys", "create", "bot", "--owner", "--project", "atlas").stdout.strip()
    assert token.startswith("sayso_")
    assert cli.json("keys", "list", "--owner")[0]["projects"] == ["atlas"]
    listing = cli("keys", "revoke", "bot", "--owner").stdout
    assert "revoked" in listing
    assert token not in listing


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["remember", " "], "text: is empty"),
        (["remember", "x", "--at", "tomorrow"], "at: must be an ISO 8601 time"),
        (["remember", "x", "--meta", "floor"], "KEY=VALUE"),
        (["remember", "x", "--project", "a", "--all-projects"], "either"),
        (["facts", "set", "atlas", "k", "v"], "entity: must be type/id"),
        (["update", "12345678"], "Nothing to change"),
        (["show", "12345678"], "12345678"),
        (["import", "absent.jsonl"], "absent.jsonl: No such file"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(cli, arguments, cause):
    assert cause in cli.error(*arguments, "--json")
    assert cli.json("tenants") == []


def test_text_that_looks_like_an_option_gets_a_hint(cli):
    assert "after `--`" in cli("facts", "set", "a/b", "c", "-18", status=2).stderr


def test_search_can_be_asked_to_rerank(cli, monkeypatch):
    monkeypatch.setenv("SAYSO_RERANKER", "none")
    cli("remember", "Gate shuts at nine")
    assert "No reranking model is available" in cli("search", "gate", "--rerank").stderr
