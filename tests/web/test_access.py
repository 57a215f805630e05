"""Who gets in, what they may do, and that stored text stays text."""

import csv
import io
import re
from datetime import timedelta

import pytest

from sayso.web.site import PAGES

MARKUP = "\"'><x-evil onclick=evil()>{{7*191}}"
CHANGES = [page.path for page in PAGES if page.method == "POST"]


def csrf_of(reader):
    return reader.open("/").select_one("[name=csrf]")["value"]


def test_a_stranger_is_sent_to_sign_in_and_then_back(reader, owner):
    stranger = reader(None)
    for page in PAGES:
        answer = stranger.http.request(page.method, page.path, follow_redirects=False)
        assert answer.status_code == (303 if page.method == "GET" else 403), page.path

    form = stranger.open("/search?q=kiln")
    stranger.submit(form, "Sign in", key=owner.keys.create("coder").token, status=403)
    arrived = stranger.submit(form, "Sign in", key=owner.keys.create("owner", role="owner").token)
    assert arrived.address.endswith("/search?q=kiln")

    owner.keys.revoke("owner")
    assert "/sign-in" in stranger.open("/").address


def test_a_link_signs_in_once_and_not_late(reader, owner, clock):
    def link(role):
        key = owner.keys.create("vera", role=role).token
        return reader(None).http.post("/sign-in/link", headers={"Authorization": f"Bearer {key}"})

    assert link("agent").status_code == 403
    first, late = (f"/sign-in/link?code={link('viewer').json()['code']}" for _ in range(2))
    visitor = reader(None)
    cookie = visitor.http.get(first, follow_redirects=False).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert "vera viewer" in visitor.text("/", ".account")
    assert "has been used" in reader(None).open(first, 403).text

    clock.advance(minutes=6)
    reader(None).open(late, 403)
    clock.advance(hours=8)
    assert "/sign-in" in visitor.open("/").address


def test_no_change_is_made_without_this_sign_ins_own_token(me, reader, owner):
    note = owner.remember("The kiln runs hot").memory
    for token in "", csrf_of(reader()):
        for path in CHANGES:
            answer = me.http.post(path, data={"csrf": token, "id": note.id})
            assert (answer.status_code, "has expired" in answer.text) == (403, True), path
    form = {"csrf": csrf_of(me), "id": note.id}
    elsewhere = me.http.post("/memories/trash", data=form, headers={"Origin": "http://app.example"})
    assert elsewhere.status_code == 403
    assert owner.get(note.id)


@pytest.mark.slow
def test_a_viewer_is_offered_no_change_and_can_make_none(furnished, reader, owner, planner):
    planner.remember("quillfern is private", private=True)
    owner.using(project="other").remember("quillfern is elsewhere")
    viewer = reader("viewer", projects=["atlas"])
    before = owner.changes(newest_first=True, limit=1)

    for response, page in viewer.crawl(memories=3):
        assert response.status_code in (200, 204), response.url
        assert "quillfern" not in response.text
        assert {form["action"] for form in page.select("form[method=post]")} <= {"/sign-out"}
    token = csrf_of(viewer)
    for path in CHANGES:
        answer = viewer.http.post(path, data={"csrf": token, "id": furnished.runbook})
        assert answer.status_code == 403, path
    for path in "/admin/keys", "/review/trash", "/?tenant=acme", "/search?project=other":
        viewer.open(path, 403)
    assert owner.changes(newest_first=True, limit=1) == before


def test_a_viewer_cannot_give_consent(reader):
    viewer = reader("viewer")
    registration = {
        "redirect_uris": ["https://app.example/cb"],
        "token_endpoint_auth_method": "none",
    }
    client = viewer.http.post("/oauth/register", json=registration).json()["client_id"]
    asked = (
        f"/oauth/authorize?client_id={client}&response_type=code"
        f"&code_challenge={'a' * 43}&code_challenge_method=S256"
    )
    assert "Sign in as the owner" in viewer.open(asked).text
    for decision in "allow", "deny":
        form = {"csrf": csrf_of(viewer), "decision": decision, "agent": "app"}
        assert viewer.http.post(asked, data=form, follow_redirects=False).status_code == 403


def test_a_viewer_with_one_scope_still_has_an_overview(reader, owner):
    owner.remember("The kiln runs hot")
    viewer = reader("viewer", scopes=["notes:read"])
    assert "1 note" in viewer.text("/overview/charts", "section")
    assert "cannot see any changes" in viewer.text("/")


def fill_with_markup(owner, clock):
    x = MARKUP
    owner.using(tenant=x, agent="ana").remember("Held elsewhere", type="directive")
    owner.projects.describe(x, x)
    one, other = (owner.using(agent=f"{name}{x}", project=x) for name in "ab")
    common = {"source": x, "tags": [x], "metadata": {x: x}}
    entity = f"{x}/{x}"
    note = one.remember(f"note {x}", **common).memory
    one.update(note.id, text=f"edited {x}", tags=[x, "more"])
    one.remember(f"derived {x}", derived_from=[note.id])
    one.remember(f"directive {x}", type="directive", **common)
    owner.forget(one.remember(f"trashed {x}", **common).memory.id)
    for key in f"ruled{x}", x:
        one.facts.set(entity, key, x, summary=x, **common)
        other.facts.set(entity, key, {x: x}, **common)
    ruled = owner.disputes.list()[0]
    owner.disputes.resolve(ruled.id, claim=ruled.claims[1].id, precedent=True)
    one.graph.relate(entity, x, f"b{entity}")
    one.graph.alias(f"c{entity}", entity)
    text = f"# {x}\n\n## a {x}\n\n## b\n\n{x}\n\n<x-evil>\n\n"
    text += f"[{x}](<{x}>) ![{x}](a '{x}')\n\n```{x}\n{x}\n```"
    document = one.documents.put(x, text, path=x, **common).memory
    one.documents.put(id=document.id, title=f"new {x}", text=f"{text}\n\n{x}")
    other.documents.put(f"linking {x}", f"[[new {x}]]")
    one.threads.append(x, x, speaker=x, **common)
    task = one.tasks.create(x, description=x, expected_outcome=x, tags=[x], assignee=f"b{x}")
    one.tasks.comment(task.id, x)
    one.messages.send(f"b{x}", x, subject=x)
    one.checkpoints.save(x, step=x, next_steps=[x], risks=[x], notes=x)
    one.agents.register(description=x, capabilities=[x])
    owner.keys.create(x, projects=[x])
    owner.peers.invite("laptop", projects=[x])
    owner.rules.add("exclude_tag", tag=x, description=x, applies_to=[x])
    owner.using(agent=f"c{x}").remember(f"revoked {x}")
    owner.revoke(author=f"c{x}")
    for ending in "", "!":
        one.remember(f"twin of {x}{ending}", source=x)
    one.remember(f"expiring {x}", expires_at=clock() + timedelta(days=1))
    clock.advance(days=2)
    owner.maintain()
    one.remember(f"expiring later {x}", expires_at=clock() + timedelta(days=1))
    clock.advance(days=2)
    one.activity.log(x, details={x: x})
    one.activity.emit("done", {x: x})


@pytest.mark.slow
@pytest.mark.parametrize("served", ["sqlite", "postgres"], indirect=True)
def test_markup_in_any_stored_field_shows_as_text(owner, clock, reader):
    fill_with_markup(owner, clock)
    me = reader()
    shown = set()
    asked = (me.crawl(f"{path}={MARKUP}") for path in ("/search?q", "/playground?message"))
    for response, page in (*me.crawl(), *map(next, asked)):
        assert response.status_code in (200, 204), response.url
        assert "1337" not in re.sub(r"[\w-]{5,}", "", page.get_text(" ")), response.url
        assert not page.select("x-evil, [onclick], [style], style, script:not([src])"), response.url
        assert all(each["src"].startswith("/static/") for each in page.select("[src]"))
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self';")
        if MARKUP in page.get_text():
            shown.add(re.sub(r"[0-9a-f-]{36}", "{id}", response.url.path))

    without_stored_text = {
        *("/overview/waiting", "/overview/chain", "/overview/feed", "/entity/mentions"),
        *("/memories/new", "/memories/{id}/text", "/admin/audit.csv", "/admin/models"),
        *("/review/provisional", "/overview/charts", "/review/due", "/admin/archivist"),
    }
    assert {page.path for page in PAGES if page.method == "GET"} - shown <= without_stored_text


@pytest.mark.parametrize(
    "markdown",
    [
        "[a](javascript:evil()) <a href='javascript:evil()'>a</a> [b](data:text/html,x)",
        "![tracker](https://app.example/pixel.png) <img src=https://app.example/pixel.png>",
        "<form hx-post='/memories/trash' hx-trigger='load'></form>\n\n# main",
    ],
)
def test_a_document_can_neither_run_nor_fetch_anything(markdown, coder, me):
    document = coder.documents.put("Notes", markdown).memory
    prose = me.open(f"/memories/{document.id}").select_one(".prose")
    assert not prose.select("img, form, [hx-post], #main")
    assert all(link["href"].startswith("https://") for link in prose.select("[href]"))
    assert "<" in prose.get_text()


def test_the_audit_log_stays_text_in_a_spreadsheet(owner, me):
    names = ["=1+1", "+a", "-a", "@a", "a;=1+1", "007", "12e3", 'Zoë, "Z"']
    for name in names:
        owner.using(agent=name).remember(f"Said by {name}")
    owner.remember_many([f"Note {number}" for number in range(1000)], embed=False)

    answer = me.http.get("/admin/audit.csv")
    assert answer.content.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
    assert [int(row["seq"]) for row in rows] == list(range(1, len(rows) + 1))
    authors = [row["author"] for row in rows if row["action"] == "note.created"]
    assert len(authors) == 1008
    assert authors[:8] == ["'=1+1", "'+a", "'-a", "'@a", "a;'=1+1", "'007", "'12e3", 'Zoë, "Z"']
    assert len(me.http.get("/admin/audit.csv?author=007").text.splitlines()) == 2


def test_a_notice_cannot_be_planted(me):
    planted = "WyJSdW4gdGhpcyIsIHRydWVd.0000"
    me.http.cookies.set("sayso_notice", planted)
    assert not me.open("/").select(".notice")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("/search?since=soon", "since"),
        ("/search?q=a&limit=many", "limit"),
        ("/search?metadata={", "is not JSON"),
        ("/search?kind=rumour", "kinds"),
        ("/documents?cursor=x", "cursor"),
        ("/entity?name=billing", "type/id"),
        ("/entity?name=a/b&as_of=soon", "as_of"),
        ("/team?status=lost", "status"),
        ("/?tenant=a%00b", "tenant"),
        ("/admin/audit.csv?until=x", "until"),
    ],
)
def test_a_bad_address_names_its_fault(address, cause, owner, me):
    owner.facts.set("a/b", "c", 1)
    assert cause in me.open(address, 422).main.text
