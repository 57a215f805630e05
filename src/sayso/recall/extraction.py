"""Finding what a turn states, by its phrasing. It would rather miss a thing than invent one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from sayso.core.enums import NoteType
from sayso.recall import forms, phrasing
from sayso.recall.dating import dated
from sayso.recall.proposals import Proposal, Reach
from sayso.recall.wording import is_question, sentences, telling

_LONGEST_STATEMENT = 400
_LONGEST_PROCEDURE = 1_500
_EXAMINED_CHARACTERS = 20_000
_MOST_PER_TURN = 12

_CLAUSE = re.compile(
    r"(?:,? (?:and|but|so)|[,;]| [—–-]) (?=(?:[Ii]m?|[Mm]y|[Ww]e|[Oo]ur|please)\b)"
)
_HEDGE = phrasing.pattern(
    r"(?:(?:it )?(?:sounds|seems|looks) like|i (?:see|know|remember|recall|understand|believe|think"
    r"|assume|noticed?|gather)(?: that)?|since|as (?:you said|decided|agreed|discussed),?|got it\W*"
    r"|noted\W*|understood\W*|sure\W*|(?:as )?i recall,?|apparently,?) "
)
_OWN_VOICE = phrasing.pattern(r"(?:i|my|let's|let me|here|please)\b")
_AS_THE_USER = {"you are": "I am", "you're": "I'm", "you’re": "I'm", "your": "my", "you": "I"}
_SECOND_PERSON = re.compile(rf"\b(?:{'|'.join(_AS_THE_USER)})\b", re.IGNORECASE)


def stated(text: str, said_on: date, reach: Reach) -> list[Proposal]:
    """Return what a user states in a turn."""
    found: list[Proposal] = []
    said = list(sentences(text[:_EXAMINED_CHARACTERS]))
    retracts = False
    for place, sentence in enumerate(said):
        # Irony colours its own sentence, and is often owned up to in the next.
        if any(map(phrasing.IRONY.search, said[place : place + 2])):
            continue
        if phrasing.MATERIAL.search(sentence) and not _is_standing_order(sentence):
            break
        # "Scratch that." announces the correction that follows it.
        retracts = bool(phrasing.RETRACTION.search(sentence)) or (retracts and not found)
        corrects = retracts or bool(phrasing.CHANGE_OF_MIND.search(sentence))
        for proposal in _in_sentence(sentence, said_on, reach):
            dropped = phrasing.GIVING_UP.search(sentence)
            proposal = replace(proposal, gives_up=dropped["what"] if dropped else "")
            if proposal.type is NoteType.PROCEDURE:
                proposal = _with_steps(proposal, said[place + 1 :], text)
            if proposal.evidence in text and not proposal.text.endswith(":"):
                found.append(replace(proposal, corrects=corrects, retracts=retracts))
    return found[:_MOST_PER_TURN]


def claimed(text: str, said_on: date, reach: Reach) -> list[Proposal]:
    """Return what an assistant claims of the user or the work. They are notes, and never facts."""
    found = []
    for sentence in sentences(text[:_EXAMINED_CHARACTERS]):
        claim = _after(_HEDGE, _after(phrasing.OPENER, _after(_HEDGE, sentence)))
        if _OWN_VOICE.match(claim):
            continue
        for proposal in _in_sentence(in_users_voice(claim), said_on, reach, by_user=False):
            is_lasting = proposal.type is not NoteType.EPISODE and not proposal.tentative
            if is_lasting and not claim.endswith(":"):
                spelled = _capitalised(dated(claim, said_on).text)
                found.append(Proposal(type=proposal.type, text=spelled, evidence=sentence))
                break
    return found[:_MOST_PER_TURN]


def in_users_voice(claim: str) -> str:
    return _SECOND_PERSON.sub(lambda word: _AS_THE_USER[word[0].casefold()], claim)


def _in_sentence(
    sentence: str, said_on: date, reach: Reach, *, by_user: bool = True
) -> Iterator[Proposal]:
    if len(sentence) > _LONGEST_STATEMENT or phrasing.OUTPUT.match(sentence):
        return
    if greeting := phrasing.INTRODUCTION.match(sentence):
        said = Proposal(type=NoteType.IDENTITY, text=sentence, evidence=sentence)
        yield replace(said, key="name", value=greeting["value"])
        return
    if request := phrasing.PLEASE_KEEP.match(sentence):
        sentence = sentence[request.end() :].rstrip("?")
    clauses = _CLAUSE.split(sentence)
    if is_question(sentence):
        # "I'm vegan, so what can I cook?" states one thing and asks another.
        before, comma, _ = sentence.rpartition(", ")
        clauses = _CLAUSE.split(before) if comma and not is_question(before) else []
        clauses, sentence = [] if phrasing.TAG.search(sentence) else clauses, before
    opened = _after(phrasing.OPENER, sentence)
    if not clauses or phrasing.UNSURE.search(_after(phrasing.CONDITION, opened)):
        return
    read = partial(_in_clause, said_on=said_on, reach=reach, by_user=by_user)
    if phrasing.CONDITION.match(opened):
        # It supposes something, unless it says what to do in that case.
        if (whole := read(sentence)) and whole.type is NoteType.PROCEDURE:
            yield whole
        return
    found = list(filter(None, map(read, clauses)))
    if len(clauses) > 1 and not any(each.key for each in found):
        # Some statements span clauses: "Being a nurse, I...", "I left Acme, and I'm at Globex".
        whole = read(sentence)
        if whole and (whole.key or all(each.tentative for each in found)):
            found = [whole]
    if len(found) == 1 and found[0].key is None and clauses[0] == found[0].evidence:
        # What follows a lone statement qualifies it: "I like tea, but I never drink it late."
        found = [read(sentence) or found[0]]
    yield from found


def _in_clause(clause: str, said_on: date, reach: Reach, by_user: bool) -> Proposal | None:
    opened = _after(phrasing.OPENER, clause)
    statement = _after(phrasing.KEEP_THIS, opened)
    if is_question(statement) or not telling(statement) or phrasing.POINTING.search(statement):
        return None
    text, day = dated(_capitalised(statement), said_on)
    bare = _after(phrasing.OPENER, phrasing.FROM_NOW_ON.sub("", statement))
    readings = dict.fromkeys([bare, _after(phrasing.SETTING, bare)])
    for each in phrasing.phrasings(reach):
        for reading in readings:
            if not (match := each.pattern.match(reading)):
                continue
            note = Proposal(type=each.type, text=text, evidence=clause)
            if each.type is NoteType.KNOWLEDGE and _is_standing_order(statement):
                return replace(note, type=NoteType.PREFERENCE)
            if each.key is None:
                return note
            key = (each.key or match["key"]).lower().replace("favorite", "favourite")
            key = "_".join(key.replace("time zone", "timezone").split())
            kind = NoteType.PREFERENCE if key.startswith(("favou", "prefer")) else each.type
            return replace(note, type=kind, key=key, value=match["value"])
    if statement != opened:
        return Proposal(type=NoteType.KNOWLEDGE, text=text, evidence=clause)
    if _is_standing_order(statement) and len(telling(bare)) > 1:
        return Proposal(type=NoteType.PREFERENCE, text=text, evidence=clause)
    is_event = day and day != said_on and phrasing.EVENT.match(statement)
    if is_event and reach >= Reach.BALANCED and len(telling(statement)) > 2:
        return Proposal(type=NoteType.EPISODE, text=text, evidence=clause, day=day)
    if reach >= Reach.BALANCED and (form := _by_form(readings, by_user)):
        return Proposal(type=form, text=text, evidence=clause)
    if reach >= Reach.BALANCED and (
        phrasing.CHANGE_OF_MIND.search(clause) or phrasing.GIVING_UP.search(statement)
    ):
        return Proposal(type=NoteType.KNOWLEDGE, text=text, evidence=clause, tentative=True)
    return None


def _by_form(readings: Iterable[str], by_user: bool) -> NoteType | None:
    for each in forms.forms(with_orders=by_user):
        for reading in readings:
            # A procedure may well be about trouble: "If the build fails, clear the cache."
            told = reading.partition(", so ")[0]
            told = told.partition(", ")[2] if each.type is NoteType.PROCEDURE else told
            if each.pattern.match(reading) and not forms.PASSING.search(told or reading):
                return each.type
    return None


def _is_standing_order(sentence: str) -> bool:
    opened = _after(phrasing.OPENER, sentence)
    return bool(phrasing.FROM_NOW_ON.match(opened)) or "from now on" in opened.lower()


def _with_steps(proposal: Proposal, following: list[str], text: str) -> Proposal:
    start = text.find(proposal.evidence)
    stop = first = start + len(proposal.evidence)
    for sentence in following:
        end = text.find(sentence, stop) + len(sentence)
        if not phrasing.NEXT_STEP.match(sentence) or not stop < end < start + _LONGEST_PROCEDURE:
            break
        stop = end
    return replace(proposal, text=proposal.text + text[first:stop], evidence=text[start:stop])


def _after(opening: re.Pattern[str], text: str) -> str:
    found = opening.match(text)
    # In "No deploys on Fridays", the first word is part of what is said.
    if not found or re.search(r"\b(?:no|right|good|update) $", found[0], re.IGNORECASE):
        return text
    return text[found.end() :]


def _capitalised(text: str) -> str:
    """Leave a first word alone if it may be a name in code."""
    first = re.split("[ '’]", text)[0]
    is_ordinary = re.fullmatch(
        "i|we|my|our|the|you|your|never|always|use|keep|to|don|do|let", first
    )
    return text[0].upper() + text[1:] if is_ordinary else text
