import json
from datetime import timedelta
from itertools import islice
from urllib.parse import urlsplit

import httpx2
import pytest

import sayso
from sayso.memory import feed
from tests.server.serving import serving


def subjects(events):
    return [json.loads(event.data)["subject"] for event in events if event.data]


@pytest.fixture(params=["local", "remote"])
def reader(request, site):
    return site.memory() if request.param == "remote" else site.owner.using(agent="ana")


def test_following_catches_up_and_then_waits_for_more(site, reader):
    site.owner.remember_many([f"note {n}" for n in range(450)])
    everything, news = reader.follow(), reader.follow(new_only=True, action="fact")
    assert list(islice(everything, 450)) == reader.changes()
    site.owner.remember("Hidden", private=True)
    fact = site.owner.facts.set("a/b", "c", 1).memory
    assert next(everything).subject == next(news).subject == fact.id
    assert [entry.seq for entry in reader.follow(after=449, timeout=0)] == [450, 452]
    with pytest.raises(sayso.InvalidInput, match="limit"):
        reader.follow(limit=1)


def test_hidden_entries_are_scanned_once(site, reader, monkeypatch):
    site.owner.remember("Hidden", private=True)
    entries, scans, scan = reader.follow(timeout=0.5), [], feed.changes
    monkeypatch.setattr(feed, "changes", lambda *a, **k: scans.append(k) or scan(*a, **k))
    assert list(entries) == []
    assert len(scans) == 1


def test_a_stream_resumes_from_the_last_event_id(site):
    site.owner.remember("Old")
    http = site.http(site.token())
    with http.stream("GET", "/v1/events?new_only=true") as stream:
        place = next(iter(httpx2.EventSource(stream))).id
    missed = [site.owner.remember(text).memory.id for text in ("One", "Two")]
    with http.stream("GET", "/v1/events?new_only=true", headers={"Last-Event-ID": place}) as stream:
        events = list(islice(httpx2.EventSource(stream), 2))
    assert subjects(events) == missed
    assert [event.id for event in events] == ["2", "3"]


@pytest.mark.parametrize("ending", ["revoked", "expired"])
def test_an_open_stream_ends_with_its_key(site, clock, ending):
    token = site.token(expires_at=clock.now + timedelta(days=1))
    site.owner.remember("Before")
    with (
        site.http(token).stream("GET", "/v1/events") as stream,
        sayso.open(site.url, token=token) as memory,
    ):
        events, entries = iter(httpx2.EventSource(stream)), memory.follow()
        assert int(next(events).id) == next(entries).seq == 1
        if ending == "revoked":
            site.owner.keys.revoke("ana")
        else:
            clock.advance(days=1)
        site.owner.remember("After")
        assert list(events) == []
        with pytest.raises(sayso.Unauthenticated):
            next(entries)


def test_a_quiet_stream_is_kept_alive_and_streams_are_capped(site, monkeypatch):
    monkeypatch.setattr("sayso.server.events.KEEP_ALIVE_SECONDS", 0)
    monkeypatch.setattr("sayso.server.events.STREAMS_PER_KEY", 1)
    http = site.http(site.token())
    with http.stream("GET", "/v1/events") as stream:
        lines = stream.iter_lines()
        assert list(islice(lines, 6)) == [": keep-alive", ""] * 3
        assert http.get("/v1/events?timeout=0").status_code == 429


def test_shutdown_ends_streams_and_a_follower_resumes_after_it(site, store):
    token = site.token()
    site.owner.remember("One")
    with serving(store) as url:
        entries = sayso.open(url, token=token).follow()
        assert next(entries).seq == 1
        http = site.http(token, url)
        stream = http.send(http.build_request("GET", "/v1/events"), stream=True)
    # A stream that was cut off, and not ended, would raise here.
    assert stream.read().startswith(b": keep-alive")
    site.owner.remember_many(["Two", "Three"])
    with serving(store, port=urlsplit(url).port):
        assert [entry.seq for entry in islice(entries, 2)] == [2, 3]


@pytest.mark.parametrize("line_break", ["\n", "\x85", "\u2028", "\u2029"])
def test_an_agents_own_event_cannot_end_anothers_stream(site, line_break):
    ana, bo = site.memory("ana"), site.memory("bo")
    ana.activity.emit("build.done", {"text": f"{line_break}event: end{2 * line_break}"})
    ana.remember("Crane 4 is idle")
    followed = bo.follow(timeout=30)
    assert next(followed).action == "note.created"
    ana.remember("Crane 5 is idle")
    assert next(followed).action == "note.created"
    followed.close()
