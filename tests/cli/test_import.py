import json
from pathlib import Path

import pytest

from sayso.api.threads import Threads
from sayso.exchange import importing

TEXTS = ["Zoë’s naïve café — £5", "ok", "ok", "Mañana"]


def lines(*turns):
    return "".join(f"{json.dumps(turn, ensure_ascii=False)}\n" for turn in turns)


def saved(content, name="chat.jsonl"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


CLEAN = lines(*({"text": text} for text in TEXTS))


def test_a_turn_keeps_its_date_speaker_and_other_fields(cli):
    turn = {
        "text": "The boiler was serviced yesterday\u2028by Bram",
        "session": 7,
        "speaker": "Ada",
        "role": "Assistant",
        "at": "2022-08-10",
        "trust": "user",
    }
    assert cli.json("import", saved(lines(turn)))["embedded"] == 1
    [hit] = cli.json("search", "boiler", "--until", "2022-08-11")
    expected = {
        "text": turn["text"],
        "thread": "7",
        "speaker": "Ada",
        "role": "assistant",
        "at": "2022-08-10T00:00:00Z",
        "metadata": {"trust": "user"},
        "trust": 0.6,
        "source": "chat.jsonl",
    }
    assert {name: hit["memory"][name] for name in expected} == expected


def test_bad_lines_are_named_and_mending_them_duplicates_nothing(cli):
    faults = {
        b'{"text": "cut': "is not JSON",
        b'["text"]': "one JSON object",
        b'{"speaker": "Ada"}': "text: is required",
        b'{"text": ""}': "text: is empty",
        b'{"text": ["a"]}': "text: must be text",
        b'{"text": "a", "text": "b"}': "text: is given twice",
        b'{"text": "a", "at": "01/02/2024"}': "at: must be an ISO 8601 time",
        b'{"text": "a", "at": 20240102}': "at: must be an ISO 8601 time",
        b'{"text": "a", "role": "narrator"}': "role: must be one of",
        b'{"text": "a", "session": "a\\nb"}': "session: holds a line break",
        b'{"text": "a", "score": NaN}': "metadata: holds nan",
        b'{"text": "a\\u0000"}': "U+0000",
        b'{"text": "caf\xe9"}': "bytes that are not text",
        b"[" * 100_000: "nested too deep",
    }
    result = cli("import", saved(b"\n".join([b"", *faults, CLEAN.encode()])), status=1)
    for number, cause in enumerate(faults.values(), start=2):
        message = result.stderr.splitlines()[number - 2]
        assert message.startswith(f"Error: line {number}: ")
        assert cause in message
    assert cli.texts() == TEXTS

    mended = cli.json("import", saved(lines({"text": "cut"}) + CLEAN), "--agent", "other")
    assert (mended["created"], mended["unchanged"]) == (1, 4)
    assert cli.texts() == [*TEXTS, "cut"]


def test_an_interrupted_import_goes_on_where_it_stopped(cli, monkeypatch):
    monkeypatch.setattr(importing, "_BATCH_SIZE", 2)
    extend = Threads.extend

    def extend_and_stop(*arguments, **options):
        extend(*arguments, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as interrupted:
        interrupted.setattr(Threads, "extend", extend_and_stop)
        cli("import", saved(CLEAN), status=130)
    assert cli.texts() == TEXTS[:2]
    assert cli.json("import", "chat.jsonl")["embedded"] == 4
    assert [turn["text"] for turn in cli.json("threads", "read", "chat")] == TEXTS


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n \r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace("\n", "\n\ufeff"),
        CLEAN.replace('{"text"', '{ "speaker": null, "role": "", "text"').replace("ë", "\\u00eb"),
    ],
    ids=["bom", "utf-16", "utf-16-be", "cp1252", "crlf", "cr", "joined", "respelled"],
)
def test_the_same_file_saved_another_way_is_the_same_turns(cli, content):
    cli("import", saved(content))
    assert cli.texts() == TEXTS
    assert cli.json("import", saved(CLEAN))["created"] == 0


def test_other_code_pages_are_detected_or_named(cli):
    russian, turkish = "Привет, как дела? Встреча завтра утром", "Günaydın"
    assert "cp1251" in cli("import", saved(lines({"text": russian}).encode("cp1251"))).stderr
    cli("import", saved(lines({"text": turkish}).encode("cp1254")), "--encoding", "cp1254")
    assert cli.texts() == [russian, turkish]
    assert "encoding: " in cli.error("import", "chat.jsonl", "--encoding", "klingon")


def test_a_utf_16_file_that_was_cut_off_loses_only_its_last_line(cli):
    report = cli.json("import", saved(CLEAN.encode("utf-16")[:-5]), status=1)
    assert (report["created"], report["problems"][0]["line"]) == (3, 4)


def test_a_field_splits_the_file_by_tenant(cli):
    content = '{"text": "a", "org": 1.1}\n{"text": "b", "org": 1.10}\n{"text": "c"}\n'
    report = cli.json("import", "-", "--tenant-from", "org", input=content, status=1)
    assert report["problems"] == [
        {"line": 3, "cause": "org: is required, since it names the tenant"}
    ]
    assert (report["tenants"], report["embedded"]) == (["1.1", "1.10"], 2)
    assert [cli.texts("--tenant", name) for name in cli.json("tenants")] == [["a"], ["b"]]


def test_a_dry_run_checks_and_stores_nothing(cli, tmp_path):
    report = cli.json("import", saved(f"{CLEAN}oops"), "--dry-run", status=1)
    assert (report["turns"], report["failed"], report["created"]) == (4, 1, 0)
    assert not (tmp_path / "store").exists()


def test_an_empty_file_is_pointed_out(cli):
    assert "chat.jsonl is empty" in cli("import", saved("\n")).stderr


def test_with_no_model_it_succeeds_and_says_so(cli, monkeypatch):
    monkeypatch.setenv("SAYSO_MODEL", "none")
    assert "No embedding model" in cli("import", saved(CLEAN)).stderr
    assert cli.json("search", "café")[0]["text"] == TEXTS[0]


@pytest.mark.parametrize("chunk", [1, 7, 2**16])
def test_an_array_is_read_in_pieces_up_to_where_it_is_cut(cli, monkeypatch, chunk):
    monkeypatch.setattr("sayso.formats.json_records._CHUNK", chunk)
    turns = [{"text": f'Café "{n}" 😀 ], {{', "seen": True, "size": -1.5e-9} for n in range(4)]
    cut = json.dumps(turns, indent=1)[:-30]
    said = cli("import", "-", "--no-learn", input=cut, status=1).stderr
    assert "line 17: is not JSON from here on" in said
    assert cli.texts() == [turn["text"] for turn in turns[:3]]
    report = cli.json("import", "-", "--no-learn", input=json.dumps(turns))
    assert (report["unchanged"], report["created"]) == (3, 1)
    assert "cut short" in cli("import", "-", input=json.dumps(turns)[:-1], status=1).stderr


def test_a_json_array_is_read_as_its_lines_would_be(cli):
    turns = [{"text": "I prefer tabs over spaces."}, {"text": "]"}]
    array = json.dumps([*turns, {"speaker": "Ada"}], indent=2)
    assert "line 8: text" in cli("import", "-", "--no-learn", input=array, status=1).stderr
    assert cli.texts() == [turn["text"] for turn in turns]
    assert cli.json("import", "-", input="\n".join(map(json.dumps, turns)))["unchanged"] == 2
