"""What a fixture holds: some of every kind of record. Every key in it is made for it alone."""

from contextlib import ExitStack, closing
from unittest.mock import patch

from sayso.api.hosting import Host
from sayso.api.oauth import Authority
from sayso.core.enums import Role
from sayso.feeds.fetching import Fetched, Fetcher
from sayso.governance.caller import Caller
from sayso.stores import open_store
from sayso.upkeep.runner import Runner
from tests.fakes import Clock, WordEmbedder
from tests.mesh.network import Network

_FEED_URL = "https://feeds.invalid/harbour.xml?key=made-up"
_FEED = b"""<rss version="2.0"><channel>
<item><guid>tide</guid><title>High tide is at noon on Sunday</title></item>
</channel></rss>"""
_MANUAL = "# Kiln\n\nSee [[Glazes]].\n\n## Cooling\n\n" + "Wait for a whole day. " * 90


def fill(settings, scratch, offer_new_key=lambda: None):
    """Return the time at the end, and the secrets that the store must go on knowing."""
    clock = Clock()
    with closing(open_store(settings, WordEmbedder(), clock)) as store:
        host = Host(store)
        owner = host.handle(Caller(tenant="default", name="owner", role=Role.OWNER))
        planner, coder = (owner.using(agent=name, project="atlas") for name in ("planner", "coder"))
        for write in (_notes, _facts, _documents, _threads, _team, _governance, _upkeep):
            write(owner, planner, coder)
            clock.advance(hours=1)
        secrets = _mesh(owner, clock, scratch) | _feed(owner) | _access(owner, host)
        # What is written before and after it stands under different keys.
        offer_new_key()
        owner.signing.rotate()
        secrets["sign_in"] = Authority(host).sign_in(secrets["owner_token"])
        _tenants(owner)
        _activity(owner, planner)
        Runner(store, every=86_400).tick()
    return clock.now, secrets


def _notes(owner, planner, coder):
    ferry = planner.remember(
        "The ferry leaves at dawn",
        source="timetable",
        tags=["travel"],
        metadata={"berth": 4, "crew": ["Ada", None], "load": 0.5},
        at="2022-08-10",
        request_id="ferry",
    ).memory
    planner.update(ferry.id, text="The ferry leaves at dawn from Skagen")
    planner.remember("Pack the night before", type="procedure", derived_from=[ferry.id])
    planner.remember("下周三在杭州开会 · Größe 🚢\r\n\tsecond line", everywhere=True)
    planner.remember("The pier is shut", expires_at="2027-01-15T13:00:00Z")
    planner.feedback(ferry.id, "worked")
    owner.remember("Always answer in French", type="directive")
    coder.remember("My scratch pad is under the stairs", private=True)
    coder.remember("The ferry leaves at dawn from Skagen")
    planner.remember("The cache is enabled in staging")
    coder.remember("The cache is not enabled in staging")
    coder.forget(coder.remember("The crane is idle").memory.id)
    owner.purge(coder.remember("Ivo's locker word is quillfern").memory.id)
    planner.import_many([{"kind": "note", "text": "Slipway two is steep", "external_id": "two"}])


def _facts(owner, planner, coder):
    planner.facts.set("project/atlas", "budget", 10)
    coder.facts.set("project/atlas", "budget", 20)
    (dispute,) = (each for each in owner.disputes.list() if each.key == "budget")
    owner.disputes.resolve(dispute.id, claim=dispute.claims[-1].id, precedent=True)
    planner.facts.set("project/atlas", "deadline", "March")
    coder.facts.set("project/atlas", "deadline", "April")
    planner.facts.set("person/Ada", "home", {"city": "Leeds"}, valid_from="2024-01-01")
    planner.facts.set("person/Ada", "home", {"city": "York"}, valid_from="2020-01-01")
    planner.graph.relate("person/Ada", "leads", "project/atlas", metadata={"since": 2024})
    planner.graph.relate("person/Ivo", "leads", "project/atlas")
    planner.graph.unrelate("person/Ivo", "leads", "project/atlas")
    planner.graph.alias("project/atl", "project/atlas")


def _documents(owner, planner, coder):
    kiln = planner.documents.put("Kiln", "# Kiln\n\nA draft.", path="docs/kiln.md").memory
    planner.documents.put("Kiln", _MANUAL, id=kiln.id)
    coder.documents.put("Glazes", "Celadon needs a reducing fire.")
    owner.documents.add_project(kiln.id, "pottery")
    owner.documents.review(kiln.id, "approved")
    owner.projects.describe("atlas", "The harbour's new map")


def _threads(owner, planner, coder):
    planner.threads.append("standup", "I prefer short answers.", speaker="Ada", external_id="1")
    planner.threads.append("standup", "You prefer dark roast.", role="assistant")
    planner.threads.append("standup", "exit code 0", role="tool")
    planner.threads.compact("standup")


def _team(owner, planner, coder):
    coder.agents.register(description="Writes the code", capabilities=["python"])
    owner.members.add("atlas", "coder")
    owner.invites.create("tester", projects=["atlas"])
    task = planner.tasks.create("Paint the shed", priority="high", tags=["yard"])
    coder.tasks.claim(task.id)
    coder.tasks.comment(task.id, "Two coats")
    coder.tasks.complete(task.id, "It is green")
    planner.tasks.create("Mend the gate", assignee="coder", due_at="2027-02-01")
    coder.messages.mark_read([planner.messages.send("coder", "Lunch at noon?").id])
    coder.messages.send("planner", "The shed is done", subject="Shed")
    coder.checkpoints.save("gate", step="Hinges are off", next_steps=["Buy screws"])
    coder.checkpoints.hand_off("gate", to="planner")


def _governance(owner, planner, coder):
    owner.rules.add("exclude_tag", tag="hr", applies_to=["coder"])
    owner.rules.add("local_only", tag="medical", all_tenants=True)
    planner.remember("Odile's review is in May", tags=["hr"])
    coder.remember("Never run the tests", type="directive")
    coder.remember("Never read the logs", type="directive")
    owner.inbox.reject(owner.inbox.list()[0].id, remark="No")
    scraper = owner.using(agent="scraper", project="atlas")
    scraper.remember("The harbour is closed for good", trust="external")
    scraper.facts.set("place/harbour", "depth", 3)
    owner.revoke(author="scraper")


def _upkeep(owner, planner, coder):
    planner.remember("The staging database is rebuilt from the nightly snapshot")
    coder.remember("The staging database is always rebuilt from the nightly snapshot")
    owner.maintain()


def _mesh(owner, clock, scratch):
    with ExitStack() as ends:
        network = Network(scratch, ends, lasting=None)
        ends.enter_context(patch("sayso.mesh.dialling.post", network.post))
        peer = network.add("team", on_disk=True)
        peer.clock.now = clock.now
        token = peer.owner.peers.invite("laptop", projects=["atlas"]).token
        owner.peers.link("team", peer.url, token=token, projects=["atlas"])
        peer.agent.facts.set("place/harbour", "lights", "green")
        peer.agent.remember("The buoy has drifted", source="rumour")
        doomed = peer.agent.facts.set("place/harbour", "code", "quillfern").memory
        owner.peers.sync()
        peer.owner.revoke(source="rumour")
        peer.owner.purge(doomed.id)
        owner.peers.sync()
        owner.signers.accept(peer.owner.signing.status().public_key)
    owner.peers.invite("phone", projects=["atlas"])
    return {"peer_token": token}


def _feed(owner):
    owner.feeds.subscribe(_FEED_URL, name="harbour", tags=["news"])
    fetched = Fetched(_FEED, "application/rss+xml", _FEED_URL, {"If-None-Match": '"1"'})
    with patch.object(Fetcher, "fetch", return_value=fetched):
        owner.feeds.poll()
    return {"feed_url": _FEED_URL}


def _access(owner, host):
    first = host.first_key()
    revoked = owner.keys.create("leaver")
    owner.keys.revoke(revoked.id)
    return {
        "owner_token": first.token,
        "agent_token": owner.keys.create("remote", projects=["atlas"], rate_limit=60).token,
        "revoked_token": revoked.token,
    }


def _tenants(owner):
    owner.using(tenant="acme", agent="clerk").remember("Acme pays on the first Monday")
    owner.using(tenant="gone").remember("This tenant will be erased")
    owner.tenants.erase("gone")


def _activity(owner, planner):
    owner.activity.record_queries(True)
    planner.activity.emit("build.finished", {"ok": True})
    planner.activity.log("Started", level="warning", details={"pid": 1})
    planner.search("ferry")
    planner.context("When does the ferry leave?")
