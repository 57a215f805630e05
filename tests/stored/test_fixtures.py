"""Every release opens whole the stores that earlier ones wrote."""

import sqlite3
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from pydantic import TypeAdapter

import sayso
from sayso.api.hosting import Host
from sayso.api.oauth import Authority
from sayso.feeds.fetching import Fetcher
from sayso.settings import load_settings
from sayso.store.schema import REVISIONS
from sayso.stores import open_store
from tests.backends import postgres
from tests.stored import fixtures, readings, write

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"
PLACES = sorted(fixtures.FORMATS.glob("*/*/"))


@pytest.fixture(params=PLACES, ids=lambda place: f"{place.parent.name}-{place.name}")
def place(request):
    return request.param


@pytest.fixture
def stored(place, tmp_path, embedder):
    with unpacked(place, tmp_path, embedder) as found:
        yield found


@contextmanager
def unpacked(place, scratch, embedder):
    about, recorded = fixtures.load_contents(place)
    options = {"embedder": embedder, "clock": lambda: datetime.fromisoformat(about["now"])}
    with fixtures.UNPACKED[place.name](place, scratch) as address:
        yield SimpleNamespace(
            **about,
            address=address,
            readings=recorded,
            open=lambda store=address: sayso.open(store, owner=True, **options),
            host=lambda: closing(Host(open_store(load_settings(address), **options))),
        )


def assert_answers(owner, recorded):
    assert recorded
    for each in recorded:
        answer = readings.within(readings.ask(owner, each), each["answer"])
        assert answer == each["answer"], (each["call"], each["arguments"])


def empty_tables(address):
    """A folder keeps the rows of activity in a second file."""
    if Path(address).is_dir():
        filled = {}
        for file in Path(address).glob("*.db"):
            with closing(sqlite3.connect(file)) as database:
                for (name,) in database.execute(_TABLES):
                    row = database.execute(f'SELECT 1 FROM "{name}"').fetchone()
                    filled[name] = filled.get(name) or row
    else:
        schema = address.rpartition("schema=")[2]
        names = postgres.sql(f"SELECT tablename FROM pg_tables WHERE schemaname = '{schema}'")
        counts = (f"SELECT '{name}', count(*) FROM {schema}.{name}" for (name,) in names)
        filled = dict(postgres.sql(" UNION ALL ".join(counts)))
    assert "memories" in filled
    return [name for name, has_rows in filled.items() if not has_rows]


def test_every_format_has_a_fixture_for_each_database():
    wanted = [
        fixtures.FORMATS / revision / name for revision in REVISIONS for name in write.WRITERS
    ]
    assert wanted == PLACES, 'see "Changing a format" in docs/formats.md'


def test_a_stored_store_opens_whole_and_goes_on_working(stored):
    assert empty_tables(stored.address) == []
    with stored.open() as owner:
        assert_answers(owner, stored.readings)
        anchor = TypeAdapter(sayso.Anchor).validate_python(stored.anchor)
        assert owner.verify(anchor=anchor).problems == []
        for mode in sayso.SearchMode:
            hits = owner.search("Celadon needs a reducing fire", mode=mode)
            assert (hits[0].memory.title, hits.warnings) == ("Glazes", [])
        assert not owner.search("quillfern", mode="keyword")

        planner = owner.using(agent="planner", project="atlas")
        assert planner.remember("The cache is enabled in staging").outcome != "created"
        ferry = {"kind": "note", "text": "Slipway two is steep", "external_id": "two"}
        assert planner.import_many([ferry])[0].outcome == "unchanged"
        assert planner.facts.set("project/atlas", "budget", 30).outcome == "disputed"
        owner.revocations.undo(owner.revocations.list()[0].id)
        assert planner.facts.get("place/harbour", "depth").value == 3
        owner.revoke(author="coder")
        assert planner.facts.get("project/atlas", "deadline").rivals == []
        assert owner.verify(anchor=anchor).problems == []


def test_its_keys_and_encrypted_rows_still_serve(stored):
    secrets = stored.secrets
    with stored.host() as host:
        assert host.admit(secrets["agent_token"])[0].name == "remote"
        assert Authority(host).signed_in(secrets["sign_in"]).caller.is_owner
        with pytest.raises(sayso.Unauthenticated):
            host.admit(secrets["revoked_token"])
        owner = host.handle(host.admit(secrets["owner_token"])[0])
        offline = {"side_effect": sayso.Unavailable("offline")}
        with patch("sayso.mesh.dialling.post", **offline) as post:
            owner.peers.sync("team")
        with patch.object(Fetcher, "fetch", **offline) as fetch:
            owner.feeds.poll()
    assert secrets["peer_token"] in post.call_args.args
    assert secrets["feed_url"] in fetch.call_args.args


def test_its_archive_is_restored(stored, place, tmp_path):
    with stored.open(tmp_path / "new") as owner:
        owner.import_archive(place / "archive.jsonl.gz")
        assert_answers(owner, [each for each in stored.readings if each["exported"]])
        assert owner.verify().problems == []


@pytest.mark.slow
@pytest.mark.parametrize("place", [each for each in PLACES if each.name == "folder"])
def test_its_encrypted_backup_is_restored(stored, place, tmp_path):
    backup = place / "backup.encrypted"
    sayso.restore_backup(backup, tmp_path / "back", passphrase=fixtures.PASSPHRASE)
    with stored.open(tmp_path / "back") as owner:
        assert_answers(owner, stored.readings)
        assert owner.verify().problems == []


@pytest.mark.slow
@pytest.mark.parametrize("database", write.WRITERS)
def test_the_next_fixture_would_have_rows_in_every_table(database, tmp_path, embedder):
    place = tmp_path / database
    place.mkdir()
    write.WRITERS[database](place, tmp_path / "scratch")
    with unpacked(place, tmp_path, embedder) as stored:
        assert empty_tables(stored.address) == []
