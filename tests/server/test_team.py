"""Teamwork where keys matter."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import sayso
from sayso import Forbidden, InvalidInput, NotFound

REDEEM = "/v1/invites/redeem"


def test_an_invite_gives_one_key_once(site):
    invite = site.owner.invites.create("laptop", projects=["atlas"])
    assert site.http(invite.code).get("/v1/status").status_code == 401
    callers = [site.http(invite.code) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda http: http.post(REDEEM), callers))
    assert sorted(answer.status_code for answer in answers) == [200, 401, 401, 401]
    token = next(answer.json()["token"] for answer in answers if answer.is_success)
    with sayso.open(site.url, token=token) as laptop:
        note = laptop.remember("Hello").memory
        assert (note.author, note.projects) == ("laptop", ["atlas"])
        with pytest.raises(Forbidden):
            laptop.invites.create("friend")
    assert site.owner.invites.list()[0].redeemed_at
    assert site.owner.verify().ok


def test_a_wrong_expired_or_revoked_invite_is_refused_alike(site, clock, tmp_path):
    create = site.owner.invites.create
    good, late, revoked, orphan = create("a"), create("b", expires_in=60), create("c"), create("d")
    site.owner.invites.revoke(revoked.id)
    site.owner.agents.remove("d")
    clock.advance(seconds=61)
    forged = good.code[:-4] + ("AAAA" if not good.code.endswith("AAAA") else "BBBB")
    codes = forged, late.code, revoked.code, orphan.code, site.token(), "nonsense"
    answers = [site.http(code).post(REDEEM) for code in codes]
    assert {(answer.status_code, answer.text) for answer in answers} == {(401, answers[0].text)}
    assert site.http().post(REDEEM).status_code == 401
    files = (tmp_path / "store").glob("*.db*")
    assert not [file for file in files if good.code[-43:].encode() in file.read_bytes()]
    with pytest.raises(InvalidInput, match="role"):
        create("root", role="owner")


def test_keys_follow_a_rename_and_end_with_a_removal(site):
    coder, backend = site.memory("coder"), site.memory("backend", service=True)
    site.token("unused")
    note = coder.remember("Mine", private=True).memory
    elsewhere = backend.using(tenant="acme").remember("Theirs", private=True).memory
    with pytest.raises(InvalidInput, match="taken"):
        site.owner.agents.rename("coder", "unused")
    site.owner.agents.rename("coder", "builder")
    site.owner.agents.rename("backend", "chat")
    assert coder.status().agent == coder.get(note.id).author == "builder"
    assert backend.using(tenant="acme").get(elsewhere.id).author == "chat"
    assert site.owner.agents.remove("builder").keys_revoked == 1
    with pytest.raises(Forbidden, match="revoked"):
        coder.status()
    with pytest.raises(NotFound):
        site.memory("builder").get(note.id)


def test_membership_opens_and_closes_a_project_to_a_limited_key(site):
    ana, planner = site.memory("ana", projects=["borealis"]), site.memory("planner")
    task = planner.using(project="atlas").tasks.create("Survey")
    planner.messages.send("project:atlas", "Standup")
    assert ana.tasks.list() == ana.messages.inbox() == ana.changes() == []
    assert [each.name for each in ana.agents.list()] == ["ana"]
    site.owner.members.add("atlas", "ana")
    assert (ana.tasks.list(), len(ana.messages.inbox())) == ([task], 1)
    assert site.owner.members.remove("atlas", "ana").warnings == []
    assert ana.tasks.list() == []
    site.owner.members.add("atlas", "planner")
    assert "can still use" in site.owner.members.remove("atlas", "planner").warnings[0]


def test_a_limited_key_changes_tenant_wide_work_only_when_given_it(site):
    ana, task = site.memory("ana", projects=["atlas"]), site.owner.tasks.create("For all")
    assert ana.tasks.claim_next() is None
    for refused in (lambda: ana.tasks.claim(task.id), lambda: ana.messages.send("everyone", "Hi")):
        with pytest.raises(Forbidden, match="tenant-wide"):
            refused()
    site.owner.tasks.assign(task.id, "ana")
    done = ana.tasks.complete(ana.tasks.claim_next().id)
    assert site.owner.get(done.memory_id).projects == ["atlas"]


def test_scopes_decide_what_of_the_team_a_key_gets(site):
    task = site.owner.tasks.create("Survey")
    site.owner.activity.emit("build.done")
    reader = site.token("reader", scopes=["notes:read", "journal:read"])
    assert "data:" not in site.http(reader).get("/v1/events?timeout=0").text.split("event: end")[0]
    worker = site.memory("worker", scopes=["team:*"])
    worker.tasks.claim(task.id)
    done = worker.tasks.complete(task.id, "Flat")
    assert (done.status, done.outcome, done.memory_id) == ("completed", "Flat", None)
    assert "did not become a memory" in done.warnings[0]


def test_an_open_stream_gets_a_new_event_and_ends_when_its_key_is_narrowed(site):
    token = site.token("bo", projects=["atlas", "borealis"])
    atlas = site.owner.using(project="atlas")
    with site.http(token).stream("GET", "/v1/events?new_only=true") as stream:
        lines = stream.iter_lines()
        atlas.activity.emit("build.done")
        assert "build.done" in next(line for line in lines if line.startswith("data:"))
        site.owner.members.remove("atlas", "bo")
        atlas.tasks.create("After bo left")
        assert not [line for line in lines if "task.created" in line]


def test_the_stream_has_team_entries_and_custom_events_under_their_own_name(site):
    ana = site.memory("ana")
    ana.tasks.create("Survey")
    ana.activity.emit("build.done", {"text": "x\n\nid: 99\ndata: {}"})
    ana.using(project="borealis").activity.emit("elsewhere")
    ana.messages.send("cy", "Not for bo")
    http = site.http(site.token("bo", projects=["atlas"]))
    frames = [
        dict(line.split(": ", 1) for line in frame.splitlines())
        for frame in http.get("/v1/events?timeout=0").text.split("\n\n")
        if "data: " in frame
    ]
    entry, custom, _ = frames
    assert json.loads(entry["data"])["action"] == "task.created"
    assert (custom["event"], "id" in custom) == ("custom", False)
    assert json.loads(custom["data"])["type"] == "build.done"
    assert "custom" not in http.get("/v1/events?timeout=0&new_only=true").text


def test_a_sender_is_told_when_the_recipients_key_cannot_reach_the_project(site):
    site.token("bo", projects=["borealis"])
    atlas = site.owner.using(project="atlas")
    for sent in (atlas.messages.send("bo", "Hello"), atlas.tasks.create("Build", assignee="bo")):
        assert "member of the project 'atlas'" in sent.warnings[0]
    assert atlas.messages.send("bo", "Hello", everywhere=True).warnings == []
    site.owner.members.add("atlas", "bo")
    assert atlas.messages.send("bo", "Hello").warnings == []


def test_an_erased_tenants_invite_opens_nothing(site):
    ivo, nia = (site.owner.using(tenant=name) for name in ("ivo", "nia"))
    stale, good = ivo.invites.create("laptop"), nia.invites.create("laptop")
    site.owner.tenants.erase("ivo")
    assert [site.http(each.code).post(REDEEM).status_code for each in (stale, good)] == [401, 200]
    assert ivo.invites.list() == []
    assert site.owner.verify().ok
