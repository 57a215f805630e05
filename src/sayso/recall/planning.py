"""Setting lessons against what was learned before: repeats, corrections, and claims borne out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial

from sayso.core.conditions import ANYTHING, Facet, all_of, has
from sayso.core.enums import NoteType, Status
from sayso.core.errors import Unavailable
from sayso.core.records import Note, Turn
from sayso.memory import threads
from sayso.memory.session import Session
from sayso.memory.view import View
from sayso.recall import relevance
from sayso.recall.corrections import Statement, abandoned, overruled, reworded, says_the_same
from sayso.recall.derived import CLAIMS, notes_about, speaker_topic
from sayso.recall.extraction import in_users_voice
from sayso.recall.keeping import Lesson
from sayso.recall.phrasing import FROM_NOW_ON
from sayso.recall.wording import content, is_negative

_EXAMINED = 300
_RECENT_TURNS = 6
_COMPARED = 20
_KEPT = has(Facet.STATUS, Status.ACTIVE, Status.PROVISIONAL, Status.TRASHED)


@dataclass(frozen=True, kw_only=True)
class _Earlier:
    """A learned note, or a lesson that is about to become one."""

    id: str
    text: str
    topic: str
    place: tuple[tuple[str, ...], bool]
    type: NoteType
    status: Status
    trust: float
    at: datetime
    source: str | None

    @cached_property
    def words(self) -> frozenset[int]:
        return content(self.text)


def planned(session: Session, lessons: Sequence[Lesson], embed: bool) -> list[Lesson]:
    """Drop what is known, and work out what each of the rest overrules or bears out."""
    if not lessons:
        return []
    with session.read() as view:
        earlier = _earlier(view, lessons)
        recent = _recent_turns(view, lessons)
    plans = []
    for lesson in lessons:
        own = _as_earlier(lesson)
        beside = [each for each in earlier if each.place == own.place]
        if lesson.is_provisional:
            plan = None if _is_known(own, beside) else lesson
        else:
            plan = _stated(session, lesson, own, beside, recent, embed)
        if plan:
            plans.append(plan)
            gone = {*plan.overrules, *plan.settles}
            earlier = [own] * (not plan.is_fact) + [each for each in earlier if each.id not in gone]
    return plans


def _stated(
    session: Session,
    lesson: Lesson,
    own: _Earlier,
    beside: list[_Earlier],
    recent: dict[str, int],
    embed: bool,
) -> Lesson | None:
    proposal, source = lesson.proposal, lesson.source
    claims = [each for each in beside if each.status is Status.PROVISIONAL]
    settled = [each.id for each in claims if own.words & each.words and _same(own, each)]
    lesson = replace(lesson, settles=tuple(settled))
    if lesson.is_fact:
        return lesson
    active = [each for each in beside if each.status is Status.ACTIVE and each.topic == own.topic]
    same = [each for each in active if own.words & each.words and _same(own, each)]
    if any(each.trust >= own.trust for each in same):
        return None
    # A correction needs at least the trust of what it corrects, and an event is never out of date.
    open_to_it = [
        each
        for each in active
        if each.trust <= own.trust
        and each.type is not NoteType.EPISODE
        and each.source != source.id
        and each not in same
    ]
    position = source.position if isinstance(source, Turn) and proposal.retracts else 0
    statements = [
        Statement(
            each.text, 0 < position - recent.get(each.source or "", position) <= _RECENT_TURNS
        )
        for each in open_to_it
    ]
    likeness = partial(_likeness, session, embed)
    places = overruled(own.text, statements, signalled=proposal.corrects, likeness=likeness)
    places += [place for place in abandoned(proposal.gives_up, statements) if place not in places]
    if not places and (proposal.retracts or FROM_NOW_ON.search(own.text)):
        places = reworded(own.text, statements, likeness)
    rivals = [open_to_it[place] for place in places]
    rivals += [each for each in open_to_it if each.id in proposal.replaces and each not in rivals]
    # An old conversation that is imported late corrects nothing that was said after it.
    if any(each.at > source.at for each in rivals) or (proposal.tentative and not rivals):
        return None
    if proposal.tentative or (rivals and proposal.type is NoteType.EPISODE):
        lesson = replace(lesson, proposal=replace(proposal, type=rivals[0].type, day=None))
    return replace(lesson, overrules=tuple(each.id for each in (*rivals, *same)))


def _is_known(claim: _Earlier, beside: list[_Earlier]) -> bool:
    """An assistant's echo adds nothing, and nor does a claim that the owner has rejected."""
    negative = is_negative(claim.text)
    return any(
        (claim.words <= each.words and negative == is_negative(each.text)) or _same(claim, each)
        for each in beside
        if claim.words & each.words
    )


def _same(one: _Earlier, other: _Earlier) -> bool:
    return says_the_same(one.text, other.text)


def _likeness(session: Session, embed: bool, text: str, others: list[str]) -> Sequence[float]:
    words, model = content(text), session.store.model
    # "Dark mode" and "light mode" are of one kind in any model's absence.
    shared = [float(bool(words & content(other))) for other in others]
    # Any of these words may be local only.
    if any(shared) or not embed or session.may_embed() is not ANYTHING:
        return shared
    try:
        space, vectors = model.embed([text, *others[:_COMPARED]])
    except Unavailable:
        return shared
    alike = relevance.on_default_scale(vectors[1:] @ vectors[0], model, space)
    return [*map(float, alike), *shared[_COMPARED:]]


def _earlier(view: View, lessons: Sequence[Lesson]) -> list[_Earlier]:
    gate = all_of(view.gate.known, view.gate.unexpired, _KEPT)
    topics = {topic for lesson in lessons for topic in (lesson.topic, speaker_topic(None), CLAIMS)}
    rows = [row for topic in topics for row in notes_about(view, [topic], gate, _EXAMINED)]
    return [
        _Earlier(
            id=note.id,
            text=_statement(note),
            topic=note.metadata["about"],
            place=(tuple(note.projects), note.private),
            type=note.type,
            status=note.status,
            trust=note.trust,
            at=note.at,
            source=next(iter(note.derived_from), None),
        )
        for note in view.records(rows)
        if isinstance(note, Note) and "learned_by" in note.metadata
    ]


def _recent_turns(view: View, lessons: Sequence[Lesson]) -> dict[str, int]:
    """Return the positions of the turns that a correction may refer to without naming anything."""
    turns = [lesson.source for lesson in lessons if isinstance(lesson.source, Turn)]
    if turns and any(lesson.proposal.retracts for lesson in lessons):
        limit = 2 * _RECENT_TURNS
        turns += threads.read(view, turns[0].thread, latest=True, limit=limit, cursor=None)
    return {turn.id: turn.position for turn in turns}


def _as_earlier(lesson: Lesson) -> _Earlier:
    source, proposal = lesson.source, lesson.proposal
    return _Earlier(
        id=lesson.id,
        text=in_users_voice(proposal.text) if lesson.is_provisional else proposal.text,
        topic=lesson.topic,
        place=(tuple(source.projects), source.private),
        type=proposal.type,
        status=Status.PROVISIONAL if lesson.is_provisional else Status.ACTIVE,
        trust=source.trust,
        at=source.at,
        source=source.id,
    )


def _statement(note: Note) -> str:
    if note.metadata["about"] == CLAIMS:
        return in_users_voice(note.text)
    return note.text.removeprefix(f"{note.metadata.get('voice')}: ")
