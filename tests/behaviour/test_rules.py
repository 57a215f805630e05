from datetime import timedelta

import pytest

import sayso


def texts(found):
    return sorted(getattr(each, "memory", each).text for each in found)


@pytest.mark.parametrize(
    ("kind", "parameters", "hidden"),
    [
        ("exclude_memory_type", {"memory_type": "identity"}, {"type": "identity"}),
        ("exclude_tag", {"tag": "HR"}, {"tags": ["hr"]}),
        ("exclude_content_class", {"content_class": "x"}, {"metadata": {"content_class": "x"}}),
        ("min_trust_floor", {"floor": 0.5}, {"trust": "external"}),
    ],
)
def test_a_read_rule_hides_before_the_limit_until_it_is_revoked(
    owner, planner, coder, kind, parameters, hidden
):
    first, *_ = planner.remember_many([{"text": f"kiln kiln {n}", **hidden} for n in "abc"])
    planner.remember("the kiln is hot")
    rule = owner.rules.add(kind, **parameters)
    assert texts(coder.search("kiln", limit=1)) == texts(coder.browse()) == ["the kiln is hot"]
    assert coder.status().counts["note"] == len(coder.changes()) == 1
    for read in (coder.get, coder.history, coder.why, coder.forget):
        with pytest.raises(sayso.NotFound):
            read(first.memory.id)
    assert coder.remember("kiln kiln a", **hidden).outcome == "created"
    assert len(owner.browse()) == 4
    assert owner.rules.list() == [rule]
    owner.rules.revoke(rule.id[-8:])
    assert len(coder.browse()) == 4
    assert owner.verify().ok


def test_a_rule_names_exactly_its_principals_and_only_the_owner_changes_it(connect, owner, planner):
    planner.remember("Salaries", tags=["hr"])
    rule = owner.rules.add("exclude_tag", tag="hr", applies_to=["code", "owner"])
    assert [len(connect(agent=name).browse()) for name in ("code", "coder")] == [0, 1]
    assert owner.browse() == []
    for attempt in (lambda: planner.rules.revoke(rule.id), planner.rules.reset, planner.rules.list):
        with pytest.raises(sayso.Forbidden):
            attempt()


def test_a_rule_for_all_tenants_holds_in_a_new_one(connect, owner):
    owner.rules.add("deny_write_memory_type", memory_type="transient", all_tenants=True)
    with pytest.raises(sayso.Forbidden):
        connect(tenant="later").remember("Back in five", type="transient")


@pytest.mark.parametrize(
    ("kind", "parameters", "named"),
    [
        ("exclude_tag", {}, "tag: is required"),
        ("exclude_tag", {"tag": "a", "floor": 1}, "floor: is not a parameter"),
        ("exclude_memory_type", {"memory_type": "gossip"}, "memory_type: must be one of"),
        ("protect", {"entity": "pro*/x"}, "entity: must be"),
        ("exclude_tag", {"tag": "a", "applies_to": []}, "applies_to"),
    ],
)
def test_a_malformed_rule_is_refused(owner, kind, parameters, named):
    with pytest.raises(sayso.InvalidInput, match=named):
        owner.rules.add(kind, **parameters)
    assert owner.rules.list() == []


def test_what_is_hidden_stays_so_as_a_rival_an_old_version_or_a_summary(
    connect, owner, planner, coder
):
    note = planner.remember("Ada earns 90", tags=["hr"]).memory
    planner.remember("Ada is well paid", derived_from=[note.id])
    planner.update(note.id, text="Ada works here", tags=[])
    planner.facts.set("person/ada", "grade", "six", tags=["hr"])
    planner.facts.set("person/ada", "grade", "senior")
    connect(agent="clerk").facts.set("person/ada", "grade", "seven", tags=["hr"])
    owner.rules.add("exclude_tag", tag="hr")
    assert (
        texts(coder.browse(kinds=["note"])) == texts(coder.history(note.id)) == ["Ada works here"]
    )
    assert [fact.value for fact in coder.facts.history("person/ada", "grade")] == ["senior"]
    assert coder.facts.get("person/ada", "grade").rivals == coder.disputes.list() == []
    assert "90" not in str([step.text for step in coder.why(note.id).steps])


def test_max_results_caps_each_read_and_paging_skips_nothing(owner, planner):
    planner.remember_many([f"crate {n}" for n in "abc"])
    owner.rules.add("max_results", max_results=2)
    assert len(planner.search("crate")) == 2
    page = planner.browse()
    assert [len(page), len(planner.browse(cursor=page.next_cursor))] == [2, 1]
    assert len(planner.changes()) == 3


def test_write_rules_also_meet_an_edit(owner, planner):
    owner.rules.add("deny_write_memory_type", memory_type="identity", description="Ask me")
    owner.rules.add("max_trust_for_content_class", content_class="web", max_trust=0.1)
    note = planner.remember("Plain").memory
    with pytest.raises(sayso.Forbidden, match="Ask me"):
        planner.update(note.id, type="identity")
    web = {"content_class": "web"}
    assert planner.update(note.id, metadata=web).memory.trust == 0.1
    assert planner.facts.set("a/b", "c", 1, metadata=web).memory.trust == 0.1


def test_an_authority_decides_its_key(owner, planner, coder):
    owner.rules.add("authority", key="deadline", entity="project/*", authority="planner")
    coder.facts.set("project/atlas", "deadline", "May", confidence=100)
    assert planner.facts.set("project/atlas", "deadline", "June", confidence=5).outcome == "updated"
    assert coder.facts.set("project/atlas", "deadline", "May", if_version=2).outcome == "disputed"


def test_a_protected_fact_changes_only_with_approval_by_any_route(connect, owner, planner):
    fact = planner.facts.set("project/atlas", "budget", 10).memory
    owner.rules.add("protect", entity="project/atlas", key="budget")
    held = planner.facts.set("project/atlas", "budget", 99)
    others = [
        connect(project="p").facts.set("Project/Atlas", "Budget", 1),
        planner.forget(fact.id),
        planner.graph.alias("project/x", "project/atlas"),
    ]
    assert {each.outcome for each in [held, *others]} == {"held"}
    assert planner.facts.set("project/atlas", "lead", "Ada").outcome == "created"
    assert planner.facts.get("project/atlas", "budget").value == 10
    assert owner.inbox.get(held.memory.id).current == "project/atlas budget: 10"
    owner.inbox.approve(held.memory.id)
    assert planner.facts.get("project/atlas", "budget").value == 99


def test_a_claim_on_a_hidden_fact_is_held_and_tells_nothing_of_it(owner, planner, coder):
    planner.facts.set("person/ada", "pay", "ninety", tags=["hr"])
    owner.rules.add("exclude_tag", tag="hr", applies_to=["coder"])
    receipt = coder.facts.set("person/ada", "pay", "ten", if_version=0)
    assert receipt.outcome == "held"
    assert "ninety" not in str([receipt, coder.inbox.list()])
    assert planner.facts.get("person/ada", "pay").value == "ninety"


def test_approval_holds_every_kind_of_write_and_the_writer_learns_the_outcome(
    owner, planner, coder
):
    note = coder.remember("Old note").memory
    owner.rules.add("require_approval", applies_to=["planner"])
    receipts = [
        planner.remember("New note", tags=["kept"]),
        planner.facts.set("a/b", "c", "fact"),
        planner.documents.put("Title", "Body"),
        planner.threads.append("t", "Turn"),
        planner.update(note.id, text="Edited note"),
        planner.graph.relate("a/b", "owns", "c/d"),
    ]
    assert {each.outcome for each in receipts} == {"held"}
    assert planner.documents.put("Title", "Body").memory.id == receipts[2].memory.id
    assert texts(coder.browse()) == ["Old note"]
    assert coder.inbox.list() == []
    owner.inbox.reject(receipts[3].memory.id, remark="Off topic")
    assert len(owner.inbox.approve_many(author="planner")) == 5
    assert texts(coder.browse()) == ["Body", "Edited note", "New note", "a/b c: fact"]
    added = coder.get(receipts[0].memory.id)
    assert (added.author, added.trust, added.tags) == ("planner", 0.6, ["kept"])
    outcome = planner.inbox.get(receipts[3].memory.id)
    assert (outcome.status, outcome.remark) == ("rejected", "Off topic")
    owner.revoke(author="planner")
    assert texts(coder.browse()) == ["Old note"]
    assert coder.graph.related("a/b") == []
    assert owner.verify().ok


def test_only_a_rule_holds_a_flood(owner, planner, coder, clock):
    assert {each.outcome for each in coder.remember_many(map(str, range(50)))} == {"created"}
    owner.rules.add("flood_limit", writes=2, seconds=60)
    outcomes = [each.outcome for each in planner.remember_many(["a", "b", "c"])]
    assert outcomes == ["created", "created", "held"]
    assert planner.remember("d").outcome == "held"
    assert owner.tenants.list(waiting=True) == ["default"]
    clock.now += timedelta(seconds=61)
    assert planner.remember("e").outcome == "created"
    assert len(owner.inbox.reject_many()) == 2


def test_local_only_text_never_reaches_a_remote_embedder_or_prompt(owner, planner, embedder):
    embedder.is_remote = True
    owner.rules.add("local_only", tag="medical")
    secret = planner.remember("Ada takes quillfern tablets", tags=["medical"]).memory
    planner.remember("Tablets of quillfern are due", derived_from=[secret.id])
    planner.update(secret.id, text="Ada takes two quillfern tablets")
    planner.remember("Ada likes tablets with big screens")
    owner.reindex()
    assert [text for text in embedder.seen if "quillfern" in text] == []
    assert "Ada likes tablets with big screens" in embedder.seen
    assert len(planner.search("tablets")) == 3
    assert "quillfern" in planner.context("Which tablets does Ada take?").text
    assert "quillfern" not in planner.context("Which tablets does Ada take?", remote=True).text
    assert texts(planner.using(remote=True).using(project="p").search("tablets")) == [
        "Ada likes tablets with big screens"
    ]


def test_a_hidden_twin_does_not_swallow_a_note_or_give_itself_away(owner, planner, coder):
    owner.rules.add("min_trust_floor", floor=0.5)
    owner.rules.add("exclude_tag", tag="hr")
    planner.remember("Kiln is hot", trust="external")
    hidden = planner.remember("Ivo is leaving", tags=["hr"]).memory
    written = [coder.remember(text) for text in ("Kiln is hot", "Ivo is leaving")]
    assert [(r.outcome, coder.get(r.memory.id).tags) for r in written] == [("created", [])] * 2
    assert coder.remember("Ivo is leaving").memory.id == written[1].memory.id != hidden.id
    assert owner.update(hidden.id, tags=["hr", "2027"]).outcome == "updated"


def test_a_repeat_is_no_way_round_approval(owner, planner, coder):
    note = planner.remember("Two reviews for each change", tags=["policy"]).memory
    owner.rules.add("require_approval", tag="policy")
    assert coder.remember(note.text).outcome == "unchanged"
    assert coder.remember(note.text, type="transient").outcome == "held"
    assert planner.get(note.id).type == "knowledge"
    owner.inbox.approve_many()
    assert planner.get(note.id).type == "transient"


def test_an_authority_is_not_evaded_by_a_project_or_the_trash(owner, planner, coder):
    fact = planner.facts.set("project/atlas", "due", "March").memory
    owner.rules.add("authority", key="due", authority="planner")
    inside = coder.using(project="atlas")
    receipt = inside.facts.set("project/atlas", "due", "May")
    assert (receipt.outcome, "authority" in receipt.reason) == ("disputed", True)
    assert inside.facts.get("project/atlas", "due").value == "March"
    assert [[c.value for c in each.claims] for each in owner.disputes.list()] == [["March", "May"]]
    assert coder.forget(fact.id).outcome == "held"
    assert (
        planner.using(project="atlas").facts.set("project/atlas", "due", "June").outcome
        == "updated"
    )
    assert inside.facts.get("project/atlas", "due").value == "June"
    assert planner.forget(fact.id).outcome == "trashed"


def test_a_tag_that_comes_late_hides_what_was_derived_before(owner, planner, coder):
    note = planner.remember("Ivo earns 90").memory
    fact = planner.facts.set("person/nia", "pay", 80).memory
    summary = planner.remember("Pay, in short", derived_from=[note.id]).memory
    planner.remember("Pay, shorter", derived_from=[summary.id])
    planner.remember("Nia's pay", derived_from=[fact.id])
    owner.update(note.id, tags=["hr"])
    assert owner.facts.set("person/nia", "pay", 80, tags=["hr"]).memory.tags == ["hr"]
    owner.rules.add("exclude_tag", tag="hr")
    assert coder.browse() == coder.search("pay") == []
    assert owner.verify().ok


def test_a_precedent_retires_nothing_that_is_hidden_from_the_writer(owner, planner, coder):
    planner.remember("Odile enjoys rowing")
    newer = planner.remember("Odile hates rowing").memory
    owner.disputes.resolve(newer.id, claim=newer.id, precedent=True)
    hidden = planner.remember("Bram enjoys chess", tags=["hr"]).memory
    owner.rules.add("exclude_tag", tag="hr", applies_to=["coder"])
    written = coder.remember("Bram hates chess").memory
    assert (written.conflicts, planner.get(hidden.id).conflicts) == ([], [written.id])


def test_a_cap_of_nothing_also_holds_for_mentions_relatives_and_previews(owner, planner):
    note = planner.remember("The kiln is hot").memory
    planner.remember("In short, hot", derived_from=[note.id])
    owner.rules.add("max_results", max_results=0)
    assert planner.graph.mentions("host/kiln") == planner.why(note.id).derived == []
    assert planner.forget_many(author="planner", dry_run=True).sample == []


def test_weighing_a_correction_shows_a_remote_embedder_nothing_local(owner, planner, embedder):
    embedder.is_remote = True
    owner.rules.add("local_only", tag="medical")
    planner.threads.append("visit", "I prefer quillfern.", tags=["medical"])
    planner.threads.append("visit", "Actually, I prefer marrowroot.", tags=["medical"])
    assert planner.browse(kinds=["note"])
    assert not [text for text in embedder.seen if "quillfern" in text or "marrowroot" in text]
