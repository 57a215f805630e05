"""One run over one tenant: plan from a snapshot, then act in short transactions.

Each action checks that its memory is still as it was planned on, so runs may overlap each other
and any writer.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from sayso.core.conditions import holds
from sayso.core.enums import PROFILE_TYPES
from sayso.core.errors import Forbidden, InvalidInput, Unavailable
from sayso.core.names import new_id
from sayso.core.protocols import LanguageModel
from sayso.core.times import FOREVER, to_datetime
from sayso.core.upkeep_records import Health, UpkeepReport, UpkeepRun, UpkeepStep
from sayso.journal.ledger import chunks
from sayso.memory.change import Change
from sayso.memory.session import Session
from sayso.store.tables import Row, memories
from sayso.store.upkeep_tables import proposals as proposals_table
from sayso.upkeep import asking, grouping, health, joining, likeness, marking, proposals, runs
from sayso.upkeep.archivist import archivists_view, as_archivist
from sayso.upkeep.proposals import State
from sayso.upkeep.runs import Done, Reached
from sayso.upkeep.survey import Survey
from sayso.upkeep.tidying import CHORES

_STEPS_PER_RUN = 5_000
_STEPS_PER_WRITE = 250
_QUESTIONS_PER_PASS = 10

_MODEL_FAILED = "The language model could not be used, so its work is left for the next run."


class Run:
    """`session` is the owner's. After `carry_out`, `next_at` is when time alone brings work."""

    def __init__(self, session: Session, *, use_model: bool = True) -> None:
        self._owner = session.unbound
        self._archivist = as_archivist(session)
        self._llm = session.store.llm if use_model else None
        self._id = new_id()
        self._done: list[Done] = []
        self._dropped = Counter[str]()
        self._warnings: list[str] = []
        self.next_at = FOREVER
        session.store.activity.flush()
        with self._owner.read() as view:
            self._started, self._chain = view.now, view.snapshot.chain_id()
            self._before = runs.last_reached(view)
            survey, known = Survey(view), proposals.every(view)
            self._spent = [each for each in known if proposals.is_spent(each, survey.notes)]
            known = [each for each in known if not proposals.is_spent(each, survey.notes)]
            shelved = likeness.shelved(view, survey)
            self._duplicates = grouping.duplicates(view, shelved, self._before.compared, known)
            self._related = grouping.Found([], self._before.synthesised, more=False)
            if self._llm:
                known += [proposal for proposal, _ in self._duplicates.groups]
                seen = archivists_view(view, leaving=self._llm.is_remote)
                after = self._before.synthesised
                self._related = grouping.related(
                    view, seen, shelved, after, known, _QUESTIONS_PER_PASS
                )
            self._warnings += view.snapshot.warnings
        self._steps, self.next_at = survey.steps[:_STEPS_PER_RUN], survey.next_at
        self._more = len(survey.steps) > _STEPS_PER_RUN or self._duplicates.more

    @property
    def has_tenant(self) -> bool:
        return bool(self._chain)

    def rehearse(self) -> UpkeepReport:
        """Report the plan. No model is asked, so merges show as proposals, and syntheses not."""
        self._done = [Done(step.action, step.row["id"], step.reason) for step in self._steps]
        self._done += [_proposed(proposal) for proposal, _ in self._duplicates.groups]
        with self._owner.read() as view:
            self._dropped.update(
                {f"dropped_{each.table.name}": each.count(view) for each in CHORES}
            )
            measured = health.measure(view)
            return runs.report(view, replace(self._run(measured), dry_run=True), self._done)

    def carry_out(self) -> UpkeepReport:
        # A tenant appears at its first write, which must not be this one.
        if not self.has_tenant:
            return replace(self.rehearse(), dry_run=False)
        self._mark()
        self._propose()
        self._tidy()
        failure = self._ask(self._llm) if self._llm else []
        with self._owner.read() as view:
            measured = health.measure(view)
            synthesised = self._before.synthesised if failure else self._related.reached
            reached = Reached(
                self._duplicates.reached, synthesised, view.snapshot.head().seq, measured.active
            )
            self.next_at = min(self.next_at, *(each.next_at(view) for each in CHORES))
        run = self._run(measured)
        with self._writing() as change:
            runs.save(change, run, self._done, reached)
        with self._owner.read() as view:
            return runs.report(view, replace(run, warnings=run.warnings + failure), self._done)

    def _mark(self) -> None:
        for steps in chunks(self._steps, _STEPS_PER_WRITE):
            with self._writing() as change:
                change.ledger.expect(memories.c.id, [step.row["id"] for step in steps])
                for action, planned, reason in steps:
                    row = change.ledger.find(memories.c.id, planned["id"])
                    if row and row["steps"] == planned["steps"] and not change.rules.approval(row):
                        marking.mark(change, action, row)
                        self._done.append(Done(action, row["id"], reason))

    def _propose(self) -> None:
        for spent in chunks(self._spent, _STEPS_PER_WRITE):
            with self._writing() as change:
                proposals.drop(change, spent)
        for groups in chunks(self._duplicates.groups, _STEPS_PER_WRITE):
            with self._writing() as change:
                self._done += [_proposed(each) for each, _ in groups if proposals.add(change, each)]

    def _tidy(self) -> None:
        with self._owner.read() as view:
            overdue = [chore for chore in CHORES if chore.next_at(view) <= view.now]
        for chore in overdue:
            dropped = None
            while dropped != 0:
                with self._writing() as change:
                    dropped = chore.do_some(change)
                self._dropped[f"dropped_{chore.table.name}"] += dropped

    def _ask(self, llm: LanguageModel) -> list[str]:
        """Return the cause, if the model fails. That is not stored, since it may quote a prompt."""
        with self._owner.read() as view:
            waiting = [each for each in proposals.every(view) if each["state"] == State.OPEN]
        try:
            self._merge(llm, waiting)
            for proposal, _ in self._related.groups:
                self._synthesise(llm, proposal)
        except _ModelFailed as failed:
            self._warnings.append(_MODEL_FAILED)
            self.next_at = self._started
            return [str(failed.__cause__)]
        if self._related.more:
            self.next_at = self._started
        return []

    def _merge(self, llm: LanguageModel, waiting: list[Row]) -> None:
        asked = 0
        for proposal in waiting:
            notes = self._for_model(llm, proposal)
            # A model's rewording is not trusted with who someone is, or what they need or want.
            if not notes or json.loads(notes[0]["details"])["type"] in PROFILE_TYPES:
                continue
            if (asked := asked + 1) > _QUESTIONS_PER_PASS:
                self.next_at = self._started
                return
            with _asking():
                answer = asking.merger(llm, [note["text"] for note in notes])
                text = joining.cleaned(self._owner, answer.text)
            with self._writing(text) as change:
                if change.ledger.find(proposals_table.c.id, proposal["id"]) != proposal:
                    continue
                merged = None
                with suppress(Forbidden, InvalidInput):
                    merged = joining.merge(change, proposal, text) if text else None
                if merged:
                    self._made(UpkeepStep.MERGED, merged, notes, "they say the same")
                else:
                    proposals.mark(
                        change, proposal, State.ASKED if answer.same else State.DISMISSED
                    )

    def _synthesise(self, llm: LanguageModel, proposal: Row) -> None:
        if not (notes := self._for_model(llm, proposal)):
            return
        with _asking():
            text = asking.synthesis(llm, [note["text"] for note in notes])
            text = joining.cleaned(self._owner, text)
        with self._writing(text) as change:
            taken = (each for each in proposals.every(change) if each["state"] == State.SYNTHESIS)
            ids = proposals.members(proposal).keys()
            is_first = all(ids.isdisjoint(proposals.members(each)) for each in taken)
            notes = proposals.notes_of(change, proposal)
            if notes and is_first and proposals.add(change, proposal) and text:
                with suppress(Forbidden, InvalidInput):
                    made = joining.synthesise(change, notes, text, llm.name)
                    self._made(UpkeepStep.SYNTHESISED, made, notes, "they bear on one subject")

    def _for_model(self, llm: LanguageModel, proposal: Row) -> list[Row] | None:
        """Read the notes and the rules afresh, just before the model is shown them."""
        with (self._archivist.leaving if llm.is_remote else self._archivist).read() as view:
            notes = proposals.notes_of(view, proposal) or []
            is_allowed = all(
                holds(view.gate.by_rules, note) and not view.rules.approval(note) for note in notes
            )
        return notes if is_allowed else None

    def _made(self, step: UpkeepStep, note: Row, parents: list[Row], reason: str) -> None:
        self._done.append(Done(step, note["id"], reason, tuple(each["id"] for each in parents)))
        # The new note has yet to be compared with the others.
        self.next_at = self._started

    @contextmanager
    def _writing(self, text: str = "") -> Iterator[Change]:
        before = len(self._done)
        with self._archivist.write([text] if text else ()) as change:
            if change.ledger.chain_id() != self._chain:
                raise Unavailable("The tenant was erased while it was being maintained.")
            yield change
            if len(self._done) > before:
                runs.save(change, self._run(None), self._done, None)

    def _run(self, measured: Health | None) -> UpkeepRun:
        kinds = [*map(str, UpkeepStep), *(f"dropped_{chore.table.name}" for chore in CHORES)]
        counts = Counter(str(each.action) for each in self._done) + self._dropped
        return UpkeepRun(
            id=self._id,
            recorded_at=to_datetime(self._started),
            counts={kind: counts[kind] for kind in kinds},
            health=measured,
            more=self._more,
            dry_run=False,
            undone=False,
            warnings=self._warnings,
        )


class _ModelFailed(Exception):
    """Tells the model's failure, which a run outlives, from the store's."""


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except Unavailable as error:
        raise _ModelFailed from error


def _proposed(proposal: Row) -> Done:
    parents = tuple(proposals.members(proposal))
    return Done(UpkeepStep.PROPOSED, proposal["id"], "they seem to say the same", parents)
