from functools import partial

import pytest

import sayso
from sayso.core.paging import every

LIKES, DISLIKES = "Odile enjoys rowing", "Odile can't stand rowing"


def test_neither_is_lost_the_newer_ranks_first_and_both_show_the_conflict(planner, coder):
    old, receipt = planner.remember(LIKES).memory, coder.remember(DISLIKES)
    assert (receipt.outcome, receipt.memory.conflicts) == ("created", [old.id])
    hits = planner.search("Odile enjoys rowing")
    assert [hit.text for hit in hits] == [DISLIKES, LIKES]
    assert hits[1].memory.conflicts == [receipt.memory.id]
    (dispute,) = planner.disputes.list()
    assert [claim.value for claim in dispute.claims] == [DISLIKES, LIKES]
    assert planner.why(old.id).contested_by[0].author == "coder"


def test_higher_trust_ranks_first_and_hearsay_is_no_rival(owner, planner):
    owner.remember(LIKES)
    assert planner.remember("Odile hates rowing", trust="external").memory.conflicts == []
    planner.remember(DISLIKES)
    assert planner.search(DISLIKES)[0].text == LIKES


def test_compatible_notes_and_those_out_of_sight_open_nothing(connect, planner, coder):
    planner.remember_many(["Bram is Fenwick's accountant", "Bram runs Fenwick's chess club"])
    planner.remember(LIKES, private=True)
    connect(project="other").remember(LIKES)
    assert coder.remember(DISLIKES).memory.conflicts == coder.disputes.list() == []


def test_a_dispute_in_one_batch_ends_when_a_note_is_edited_or_trashed(planner, owner):
    old, new = (each.memory for each in planner.remember_many([LIKES, DISLIKES]))
    planner.forget(new.id)
    assert planner.disputes.list() == []
    owner.restore(new.id)
    assert len(planner.disputes.list()) == 1
    planner.update(old.id, text="Odile enjoys chess")
    assert planner.disputes.list() == planner.get(new.id).conflicts == []
    assert owner.verify().ok


@pytest.mark.parametrize(
    ("verdict", "left"),
    [
        ("claim", [LIKES]),
        ({"value": "Odile rows for her health"}, ["Odile rows for her health"]),
        ({"keep_both": True}, [DISLIKES, LIKES]),
    ],
)
def test_a_ruling_settles_it(planner, coder, owner, verdict, left):
    old, new = planner.remember(LIKES).memory, coder.remember(DISLIKES).memory
    verdict = {"claim": old.id} if verdict == "claim" else verdict
    with pytest.raises(sayso.Forbidden):
        planner.disputes.resolve(new.id, **verdict)
    owner.disputes.resolve(new.id, **verdict)
    assert [note.text for note in planner.browse()] == left
    assert owner.disputes.list() == []
    assert owner.verify().ok


def test_a_precedent_settles_later_ones_until_overturned_but_never_against_the_owner(
    planner, owner
):
    planner.remember(LIKES)
    new = planner.remember(DISLIKES).memory
    owner.disputes.resolve(new.id, claim=new.id, precedent=True)
    old = planner.remember("Bram enjoys chess").memory
    planner.remember("Bram can't stand chess")
    assert owner.disputes.list() == []
    assert owner.why(old.id).memory.status == "superseded"
    stated = owner.remember("Ivo enjoys tea").memory
    planner.remember("Ivo can't stand tea")
    assert planner.get(stated.id).conflicts
    (precedent,) = owner.precedents.list()
    assert precedent.upholds == "newer"
    owner.precedents.overturn(precedent.id)
    planner.remember("Nia enjoys golf")
    assert planner.remember("Nia can't stand golf").memory.conflicts


@pytest.mark.parametrize("limit", [1, 2])
def test_paging_by_last_change_misses_none_that_changed_together(planner, limit):
    texts = ["Kiln", *(f"The timeout is {n} seconds" for n in (10, 20, 30)), "Glaze"]
    planner.remember_many(texts)
    assert len(planner.browse()[1].conflicts) == 2
    changed = every(partial(planner.browse, changed_since="2000-01-01"), limit)
    assert [note.text for note in changed] == texts[::-1]
