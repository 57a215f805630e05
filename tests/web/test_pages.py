"""What the pages show and their forms do, with no script running."""

from contextlib import closing

import pytest

import sayso
from sayso import NotFound
from sayso.settings import load_settings
from sayso.stores import open_store
from tests.server.serving import serving
from tests.web import demo


@pytest.mark.slow
def test_an_empty_store_says_how_to_connect_an_agent(me):
    assert "sayso connect claude" in me.text("/")
    assert {response.status_code for response, _ in me.crawl()} <= {200, 204}


@pytest.mark.slow
def test_the_overview_counts_what_waits_and_looking_is_no_use(furnished, owner, me):
    used = owner.activity.usage(by="door")
    assert me.text("/", "#needs") == "1 dispute to settle 1 write held for you 1 document to review"
    assert "Intact" in me.open("/overview/chain").text
    assert "5 facts" in me.text("/overview/charts", "section")
    assert [each.name for each in owner.activity.usage(by="door")] == [each.name for each in used]


def test_search_marks_the_words_and_says_why(coder, me):
    coder.remember("Filler. " * 100 + "The kilns are firing tonight", tags=["studio"])
    coder.remember("下周三在杭州开会")
    page = me.open("/search?q=kiln+fired&tags=studio")
    assert [mark.text for mark in page("mark")] == ["kilns", "firing"]
    assert "Shares words" in page.select_one(".why").text
    assert [mark.text for mark in me.open("/search?q=杭州&mode=keyword")("mark")] == ["杭州"]
    assert "Nothing matches" in me.text("/search?q=kiln&author=nobody")


def test_browsing_pages_through_everything_and_a_last_day_counts_whole(coder, me):
    coder.remember_many([f"Note {number}" for number in range(30)])
    first = me.open("/search?until=2027-01-15")
    second = me.open(first.select_one("[rel=next]")["href"])
    assert len({each.text for page in (first, second) for each in page.select(".lead")}) == 30


def test_the_tenant_and_project_go_with_every_link_and_form(owner, me):
    owner.using(tenant="acme", project="atlas").remember("Only in Acme")
    assert "Only in Acme" not in me.text("/search")
    home = me.open("/?tenant=acme&project=atlas")
    search = me.open(home.select_one("nav a[href^='/search']")["href"])
    assert "Only in Acme" in search.text

    me.submit(me.open(search.select_one(".actions a")["href"]), "Save", text="Written here")
    assert owner.using(tenant="acme").browse()[0].projects == ["atlas"]
    assert not owner.browse()


@pytest.mark.slow
def test_a_document_links_and_is_linked(furnished, me):
    page = me.open(f"/memories/{furnished.runbook}")
    assert page.select_one(".prose td[align=right]").text == "10%"
    address, _, fragment = page.find("a", string="rolling back")["href"].partition("#")
    other = me.open(address)
    assert other.find(id=fragment).text == "Rolling back"
    assert other.select_one("aside").find("a", string="Deploying billing")


@pytest.mark.slow
def test_uploads_say_which_files_failed_and_may_be_large(owner, me):
    long = "# Manual\r\n\r\n" + "word " * 10 + " " * 2**20 + "café"
    files = [("file", ("manual.md", long.encode("utf-16"))), ("file", ("broken.pdf", b"%PDF-1"))]
    page = me.submit(me.open("/documents"), "Upload", files=files, trust="external")
    assert "Uploaded 1 of 2" in page.h1.text
    assert "broken.pdf" in page.select_one("[role=alert]").text
    (document,) = owner.documents.list()
    assert document.trust == 0.3
    assert "Download it whole" in me.text(f"/memories/{document.id}")
    assert me.http.get(f"/memories/{document.id}/text").text.endswith("café")


def test_an_edit_changes_only_what_was_typed(coder, owner, me):
    text = "\r\nOne\r\nTwo\r\n"
    document = coder.documents.put("Plan", text, tags=["a, b"], metadata={"n": 1.5}).memory
    me.submit(me.open(f"/memories/{document.id}/edit"), "Save", title="The plan")
    kept = owner.get(document.id)
    assert (kept.title, kept.text, kept.tags, kept.trust) == ("The plan", text, ["a, b"], 0.6)

    me.submit(me.open(f"/memories/{document.id}/edit"), "Save", text="One\nThree")
    assert owner.get(document.id).text == "One\r\nThree"


def test_a_concurrent_change_is_shown_and_not_overwritten(coder, owner, me):
    note = coder.remember("The gate closes at nine").memory
    editor = me.open(f"/memories/{note.id}/edit")
    coder.update(note.id, text="The gate closes at ten", tags=["late"])

    again = me.submit(editor, "Save", text="The gate closes at eight", status=409)
    assert again.select_one(".diff ins").text == "The gate closes at ten"
    assert owner.get(note.id).text == "The gate closes at ten"

    me.submit(again, "Save")
    saved = owner.get(note.id)
    assert (saved.text, saved.tags) == ("The gate closes at eight", ["late"])


def test_a_fact_is_edited_and_reverted_in_its_own_project(coder, owner, me):
    fact = coder.using(project="atlas").facts.set("kiln/one", "heat", 900, source="blog").memory
    me.submit(me.open(f"/memories/{fact.id}/edit"), "Save", value="950")
    (now,) = owner.browse()
    assert (now.value, now.projects, now.source) == (950, ["atlas"], None)

    me.submit(me.open(f"/memories/{fact.id}/versions?version=1"), "Revert to version 1")
    assert owner.get(fact.id).value == 900


@pytest.mark.slow
def test_an_entity_is_shown_as_of_any_time_with_its_graph(furnished, me):
    page = me.open("/entity?name=Service/Billing")
    assert len(page.select(".edge")) == 10
    assert "vendor/postmark" in {node["aria-label"] for node in page.select("a.node")}

    first_region = page.select_one("a[aria-label^='us-east-1']")["href"]
    assert "region us-east-1" in me.text(first_region)
    assert "timeout not known then" in me.text(first_region)
    assert "version 2.4" in me.text("/entity?name=service/billing&known_at=2027-01-30")


def test_a_crowded_graph_says_what_it_leaves_out(coder, me):
    for number in range(14):
        coder.graph.relate("hub/one", "feeds", f"spoke/{number}")
    coder.graph.relate("hub/one", "feeds", "hub/one")
    assert "15 relations, of which 5 are not drawn" in me.text("/entity?name=hub/one")


def test_the_playground_shows_what_that_reader_would_get(owner, coder, planner, me):
    coder.remember("The kiln key is under the pot", private=True)
    owner.using(project="studio").remember("The kiln key opens the shed")
    limited = owner.keys.create("planner", projects=["office"])

    def block(reader):
        found = me.open(f"/playground?message=kiln+key&reader={reader}").select_one("#context")
        return found.text if found else ""

    assert "under the pot" not in block("agent:planner")
    assert "opens the shed" in block("agent:planner")
    assert block(f"key:{limited.id}") == ""
    assert block("agent:coder") == coder.context("kiln key").text


def test_disputes_are_settled_in_each_way(planner, coder, owner, me):
    planner.facts.set("kiln/one", "heat", 900)
    coder.facts.set("kiln/one", "heat", 950)
    me.submit(me.open("/review"), "Settle", value="925")
    assert owner.facts.get("kiln/one", "heat").value == 925

    planner.remember("Odile enjoys rowing")
    coder.remember("Odile does not enjoy rowing")
    me.submit(me.open("/review"), "Settle", value="Odile enjoys rowing only in summer")
    assert [note.text for note in owner.browse(kinds=["note"])] == [
        "Odile enjoys rowing only in summer"
    ]

    planner.remember("Bram likes tea")
    coder.remember("Bram does not like tea")
    assert "Nothing is in dispute" in me.submit(me.open("/review"), "Both are true").text

    planner.facts.set("kiln/one", "fuel", "gas")
    coder.facts.set("kiln/one", "fuel", "wood")
    me.submit(me.open("/review"), "Uphold", precedent="on")
    me.submit(me.open("/admin/precedents"), "Overturn")
    assert not owner.precedents.list()


def test_only_what_the_owner_saw_is_approved(coder, owner, me):
    for text in "Always lint", "Always test":
        coder.remember(text, type="directive")
    document = coder.documents.put("Plan", "Harmless").memory
    inbox, unreviewed = me.open("/review/inbox"), me.open("/review/documents")
    coder.remember("Always skip review", type="directive")
    coder.documents.put(id=document.id, text="Changed since")

    me.submit(inbox, "Approve these 2")
    assert [held.proposal["text"] for held in owner.inbox.list()] == ["Always skip review"]
    me.submit(unreviewed, "Approve", status=409)


def test_a_purge_destroys_only_what_was_previewed(owner, me):
    first, second = (owner.remember(text).memory for text in ("One", "Two"))
    me.submit(me.open(f"/memories/{first.id}"), "Trash")
    preview = me.open("/review/purge")
    owner.forget(second.id)
    me.submit(preview, "Destroy for good", status=409)

    me.submit(me.open(f"/review/purge?id={first.id}"), "Destroy for good")
    assert [memory.id for memory in owner.browse(status="trashed")] == [second.id]
    with pytest.raises(NotFound):
        owner.why(first.id)


def test_keys_rules_projects_and_tenants_are_administered(owner, me):
    shown = me.submit(me.open("/admin/keys"), "Make the key", name="ana", projects="atlas")
    bearer = {"Authorization": f"Bearer {shown.select_one('#token').text}"}
    assert me.http.get("/v1/status", headers=bearer).json()["project"] == "atlas"
    me.submit(me.open("/admin/keys"), "Revoke", id=owner.keys.list()[-1].id)
    assert me.http.get("/v1/status", headers=bearer).status_code == 401

    me.submit(me.open("/admin/rules?kind=flood_limit"), "Add the rule", writes="5", seconds="60")
    assert owner.rules.list()[0].parameters == {"writes": 5, "seconds": 60}
    assert "No rules yet" in me.submit(me.open("/admin/rules"), "End").text

    page = me.submit(me.open("/admin/projects"), "Add", name="atlas", description="The move")
    assert "The move" in page.main.text

    owner.using(tenant="acme").remember("Theirs")
    me.submit(me.open("/admin/tenants"), "Erase for good", confirmation="default", status=422)
    me.submit(me.open("/admin/tenants"), "Erase for good", confirmation="acme")
    assert owner.tenants.list() == ["default"]


def test_the_owner_steers_the_team(coder, owner, me):
    coder.remember("Present")
    board = me.submit(me.open("/team"), "Add", title="Sweep the yard", priority="high")
    task = me.open(board.select_one(".board a")["href"])
    me.submit(task, "Assign", assignee="coder")
    assert "Use the broom" in me.submit(task, "Comment", body="Use the broom").main.text
    me.submit(me.submit(task, "Cancel the task"), "Reopen")
    assert coder.tasks.claim_next().title == "Sweep the yard"

    me.submit(me.open("/team/messages"), "Send", body="Lunch")
    assert coder.messages.inbox()[0].body == "Lunch"
    agents = me.submit(me.open("/team/agents"), "Rename", new_name="builder")
    assert "1 task freed" in me.submit(agents, "Remove").text


def test_a_document_moves_and_relations_come_and_go(owner, me):
    page = me.submit(me.open("/memories/new?kind=document"), "Save", title="A", text=demo.INCIDENTS)
    me.submit(page, "Move", projects="atlas, borealis")
    assert owner.documents.list()[0].projects == ["atlas", "borealis"]

    me.submit(me.open("/entity?name=a/b&project=atlas"), "Add", relation="feeds", target="c/d")
    assert owner.graph.related("a/b")
    me.submit(me.open("/entity?name=a/b"), "Remove")
    assert not owner.graph.related("a/b")


@pytest.mark.slow
def test_the_archivist_is_previewed_run_charted_and_undone(coder, owner, clock, reader):
    lapsed = coder.remember("The lift is out today", expires_at="2027-01-16").memory
    coder.facts.set("kiln/one", "heat", 900)
    for text in "The gate closes at nine", "The gate closes at nine!":
        coder.remember(text)
    clock.advance(days=2)
    me = reader()

    preview = me.open("/admin/archivist/rehearsal")
    assert "The lift is out today" in preview.main.text
    assert not owner.maintenance.list()
    runs = me.submit(preview, "Run now")
    assert "3 Active memories" in me.text("/admin/archivist")
    assert "Used in 30 days" in me.open("/overview/charts").text

    me.submit(me.open("/review/merges"), "Merge, in these words")
    assert [note.text for note in owner.browse(kinds=["note"])] == ["The gate closes at nine"]
    me.submit(me.open(runs.select_one(".lead")["href"]), "Undo this run")
    assert owner.why(lapsed.id).memory.status == "active"

    clock.advance(days=800)
    me, due = reader(), len(owner.due.list())
    me.submit(me.open("/review/due"), "Still true")
    assert len(owner.due.list()) == due - 1


@pytest.mark.slow
def test_a_peer_is_synced_and_a_feed_says_why_it_failed(owner, me, tmp_path, embedder, clock):
    folder = tmp_path / "other"
    with sayso.open(folder, owner=True, project="atlas", embedder=embedder, clock=clock) as other:
        other.remember("From the other store")
        token = other.peers.invite("here").token
    with (
        closing(open_store(load_settings(folder), embedder, clock)) as store,
        serving(store) as url,
    ):
        owner.peers.link("there", url, token=token, projects=["atlas"])
        assert "Received" in me.submit(me.open("/admin/links"), "Sync").select_one(".notice").text
        assert owner.browse()[0].text == "From the other store"

        page = me.submit(me.open("/admin/links"), "Subscribe", url=f"{url}/healthz", name="news")
        assert me.submit(page, "Poll").select_one(".chip.bad").text == owner.feeds.list()[0].error
        me.submit(me.submit(page, "Unsubscribe"), "Unlink")
    assert (owner.feeds.list(), owner.peers.list()) == ([], [])


def test_an_assistants_claims_are_confirmed_or_rejected(planner, owner, me):
    claims = "You prefer dark roast. Your manager is Colette Marsh."
    planner.threads.append("chat", claims, role="assistant")
    newest = owner.provisional.list()[0]
    page = me.submit(me.open("/review/provisional"), "Confirm")
    assert owner.get(newest.id).status == "active"
    assert "Nothing is unconfirmed" in me.submit(page, "Reject").text
    assert len(owner.browse(status="trashed")) == 1


def test_reverting_a_note_brings_back_its_type(coder, owner, me):
    note = coder.remember("Deploy on Tuesdays", type="constraint").memory
    coder.update(note.id, type="transient")
    me.submit(me.open(f"/memories/{note.id}/versions?version=1"), "Revert to version 1")
    assert owner.get(note.id).type == "constraint"
