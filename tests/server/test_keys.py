from datetime import timedelta

import pytest

import sayso
from sayso import Forbidden, Unauthenticated, Unavailable


def test_a_key_stops_at_its_expiry_and_at_revocation(site, clock):
    brief = site.memory("brief", expires_at=clock.now + timedelta(hours=1))
    lasting = site.memory("lasting")
    assert brief.status().agent == "brief"
    clock.advance(hours=1)
    with pytest.raises(Unauthenticated):
        brief.status()
    assert lasting.status().agent == "lasting"
    site.owner.keys.revoke("lasting")
    with pytest.raises(Unauthenticated):
        lasting.status()


def test_the_token_alone_decides_who_writes(site):
    with sayso.open(site.url, token=site.token("ana"), agent="bo", owner=True) as memory:
        note = memory.remember("Mine", trust="user").memory
        assert (note.author, note.trust) == ("ana", 0.6)
        assert memory.using(agent="ana").status().agent == "ana"
        for attempt in (memory.keys.list, memory.using(agent="owner").status):
            with pytest.raises(Forbidden):
                attempt()
    refused = site.http(site.token()).post("/v1/notes", json={"text": "x", "author": "owner"})
    assert refused.json()["detail"] == "author: is not a known argument"


def test_a_viewer_reads_and_cannot_write(site):
    site.owner.remember("The gate closes at nine")
    viewer = site.memory(role="viewer")
    assert viewer.search("gate")[0].text == "The gate closes at nine"
    with pytest.raises(Forbidden, match="viewer"):
        viewer.remember("It closes at ten")


def test_a_key_keeps_to_its_projects(site):
    for project in ("atlas", "borealis", ""):
        site.owner.using(project=project).remember(f"plan {project or 'shared'}")
    memory = site.memory(projects=["atlas"])
    assert {hit.text for hit in memory.search("plan")} == {"plan atlas", "plan shared"}
    assert memory.remember("More").memory.projects == ["atlas"]
    with pytest.raises(Forbidden):
        memory.using(project="borealis").browse()
    with pytest.raises(Forbidden):
        memory.remember("For all", everywhere=True)


def test_deny_wins_in_search_context_browse_changes_and_graph(site):
    owner = site.owner
    shown = owner.facts.set("project/atlas", "budget", "small").memory
    owner.facts.set("project/zeus", "budget", "vast")
    owner.remember("The budget is a note")
    link = owner.graph.relate("project/atlas", "follows", "project/hera").relation
    owner.graph.relate("project/atlas", "funds", "project/zeus")
    memory = site.memory(scopes=["facts:read:project/*", "facts:deny:project/zeus", "journal:read"])
    assert [hit.memory.id for hit in memory.search("budget")] == [shown.id]
    assert [each.id for each in memory.browse()] == [shown.id]
    question = "What is the budget of project/atlas and of project/zeus?"
    assert "vast" in owner.context(question).text
    context = memory.context(question)
    assert [each.id for each in context.memories] == [shown.id]
    assert not [word for word in ("vast", "funds", "is a note") if word in context.text]
    assert [entry.subject for entry in memory.changes()] == [shown.id, link.id]
    assert [entry.subject for entry in memory.follow(timeout=0)] == [shown.id, link.id]
    assert [each.target for each in memory.graph.related("project/atlas")] == ["project/hera"]
    assert memory.facts.get("project/zeus", "budget") is None


def test_an_empty_scope_list_grants_nothing(site):
    site.owner.remember("Something")
    token = site.token(scopes=[])
    with sayso.open(site.url, token=token) as memory:
        assert memory.search("something") == memory.browse() == []
        for attempt in (memory.changes, memory.follow, lambda: memory.remember("x")):
            with pytest.raises(Forbidden):
                attempt()
    assert site.http(token).get("/metrics").status_code == 403


def test_a_service_key_chooses_the_tenant_and_another_key_stays_at_home(site):
    service, tenant = site.memory("chat", service=True), "Zoë/杭州 100%25"
    service.using(tenant=tenant, project="a/b %é").remember("Likes tea")
    assert site.owner.using(tenant=tenant).browse()[0].projects == ["a/b %é"]
    assert service.browse() == []
    resident = site.memory(tenant=tenant)
    assert resident.using(project="other").using(project="").browse()[0].text == "Likes tea"
    with pytest.raises(Forbidden, match="service key"):
        resident.using(tenant="default").browse()


def test_each_key_has_its_own_rate_limit(site, clock):
    token = site.token(rate_limit=2)
    limited, other = site.http(token), site.http(site.token(rate_limit=2))
    answers = [limited.post("/v1/notes", json={"text": f"note {n}"}) for n in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert answers[2].headers["Retry-After"] == "30"
    assert len(other.get("/v1/memories").json()["items"]) == 2
    with sayso.open(site.url, token=token) as memory:
        with pytest.raises(Unavailable, match="2 requests a minute") as refusal:
            memory.status()
        clock.advance(seconds=refusal.value.retry_after)
        assert memory.status().agent == "ana"


def test_only_the_owners_key_anchors_and_rotates_and_other_keys_work_on(site):
    service, owner = site.memory(service=True), site.memory("chief", role="owner")
    note = service.remember("Crane 4 is idle").memory
    anchor = owner.anchor()
    for attempt in service.anchor, service.signing.rotate, lambda: service.verify(anchor=anchor):
        with pytest.raises(Forbidden):
            attempt()
    assert owner.signing.rotate().public_key != anchor["public_key"]
    assert service.get(note.id) == note
    assert owner.verify(anchor=anchor).problems == []


def test_feedback_on_a_shared_document_goes_into_the_keys_own_project(site):
    shared = site.owner.documents.put("Firing", "Preheat.", projects=["borealis", "atlas"]).memory
    report = site.memory(projects=["atlas"]).feedback(shared.id, "worked").memory
    assert report.projects == ["atlas"]


def test_sharing_a_document_does_not_share_what_it_said_before(site):
    documents = site.memory("writer").documents
    id = documents.put("Offer", "Our floor is quillfern", projects=["sales"]).memory.id
    documents.put(id=id, text="Our price is fair")
    documents.set_projects(id, ["customer"])
    guest = site.memory(projects=["customer"])
    assert [each.version for each in guest.documents.versions(id)] == [3]
    assert "quillfern" not in repr([guest.history(id), guest.why(id)])
    for read in guest.documents.revert, lambda id, version: guest.get(id, version=version):
        with pytest.raises(sayso.NotFound):
            read(id, 1)
    assert len(documents.versions(id)) == 3
