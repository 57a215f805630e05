"""Learning and summarising with a language model, which is scripted."""

import json
from dataclasses import dataclass, field

import pytest

import sayso
from sayso.recall.asking import Suggestion, Suggestions
from tests.fakes import WordEmbedder


@dataclass
class Scripted:
    name: str = "scripted"
    is_remote: bool = False
    items: list = field(default_factory=list)
    prompts: list = field(default_factory=list)
    is_down: bool = False

    def ask(self, instructions, prompt, shape):
        if self.is_down:
            raise sayso.Unavailable("The model is out of quota.")
        self.prompts.append(prompt)
        if shape is Suggestions:
            return Suggestions(self.items)
        if shape is str and "running summary" in instructions:
            return f"{len(json.loads(prompt)['turns'])} turns about glaze."
        raise sayso.Unavailable("That is not scripted.")


@pytest.fixture
def llm():
    return Scripted()


@pytest.fixture
def owner(llm):
    with sayso.open(":memory:", owner=True, embedder=WordEmbedder(), llm=llm) as memory:
        yield memory


def notes(memory):
    return {note.text: note.type for note in memory.browse(kinds=["note"])}


def test_only_what_the_turn_bears_out_is_kept(owner, llm):
    llm.items = [
        Suggestion(0, "walnuts  make me ill", "Walnuts make the user ill.", "constraint"),
        Suggestion(0, "I adore anchovies", "The user adores anchovies.", "preference"),
        Suggestion(0, "Rent costs 900", "Rent costs 9000.", "directive"),
        Suggestion(0, "Ghent is home", "Ghent is home.", "identity", key="home", value="Ghent"),
        Suggestion(0, "Ghent is home", "Ghent is home.", entity="x/other", key="k", value="Ghent"),
        Suggestion(7, "Ghent is home", "From no source."),
    ]
    owner.threads.append("t", "Walnuts make me ill. Rent costs 900. Ghent is home.")
    assert notes(owner) == {
        "Walnuts make the user ill.": "constraint",
        "Rent costs 900": "knowledge",
        "Ghent is home.": "knowledge",
    }
    [fact] = owner.browse(kinds=["fact"])
    assert (fact.entity, fact.value, fact.metadata["learned_by"]) == (
        "user/me",
        "Ghent",
        "scripted",
    )


def test_the_role_decides_what_is_provisional_and_the_model_what_is_corrected(owner, llm):
    llm.items = [Suggestion(0, "Mornings suit", "Mornings suit the user.", "preference")]
    owner.threads.append("a", "Mornings suit you.", role="assistant")
    assert (notes(owner), len(owner.provisional.list())) == ({}, 1)
    owner.threads.append("a", "Mornings suit me.")
    llm.items = [Suggestion(0, "Make it dusk", "Make it dusk.", replaces=[0, 9])]
    owner.threads.append("a", "Make it dusk.")
    assert list(notes(owner)) == ["Make it dusk."]


def test_a_failing_model_loses_nothing(owner, llm):
    llm.is_down = True
    assert "out of quota" in owner.threads.append("t", "I prefer tea.").warnings[0]
    assert notes(owner) == {"I prefer tea.": "preference"}
    assert "I prefer tea." in owner.threads.compact("t").memory.text
    assert owner.ingest("city/ghent", "Mayor: Ann Peeters").receipts[0].memory.key == "mayor"


def test_a_summary_is_stored_whatever_characters_the_model_sends(owner, llm, monkeypatch):
    owner.threads.append("t", "The glaze ran")
    monkeypatch.setattr(llm, "ask", lambda *asked: "Glaze\0ran\ud800off")
    assert owner.threads.compact("t").memory.text == "Glaze ran off"


def test_each_summary_names_the_one_before_it(owner):
    owner.threads.extend("t", ["The glaze ran", {"role": "system", "text": "Be a potter"}])
    first = owner.threads.compact("t").memory
    turn = owner.threads.append("t", "The glaze cracked").memory
    second = owner.threads.compact("t").memory
    assert (first.text, second.derived_from) == ("1 turns about glaze.", [first.id, turn.id])
    assert owner.threads.summary("t") == second


def test_a_remote_model_never_sees_what_is_local_only(owner, llm):
    llm.is_remote = True
    owner.rules.add("local_only", tag="health")
    owner.threads.append("t", "I'm allergic to walnuts.", tags=["health"])
    owner.threads.append("t", "The glaze ran.")
    owner.threads.compact("t")
    owner.ingest("person/ada", "Allergy: walnuts", tags=["health"])
    assert "glaze" in "".join(llm.prompts)
    assert "walnuts" not in "".join(llm.prompts)
    assert "walnuts" in owner.brief("Ada", thread="t").text
    assert "walnuts" not in owner.brief("Ada", thread="t", remote=True).text
