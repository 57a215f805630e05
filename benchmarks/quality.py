"""How well conversation becomes memory, measured through the public API with default settings.

    python3 run.py python benchmarks/quality.py [--check | --record]

Each case has a project of its own, in a store that shares distractors with all of them. The raw
rates are printed as JSON, for the tuning half of the cases, the half set aside, and all.
`--check` fails if a rate is worse than the one in `cases/quality_floor.json`, which `--record`
writes. cases/README.md says what each metric counts.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import maintenance

import sayso

CASES = Path(__file__).with_name("cases") / "quality.json"
FLOOR = CASES.with_name("quality_floor.json")
ROLES = ("user", "assistant")
HALVES = ("tuning", "set_aside")
RETAINED = ("constraint", "preference", "identity", "procedure")

GOALS = {
    "constraintRetentionRate": 0.92,
    "preferenceRetentionRate": 0.90,
    "identityRetentionRate": 0.95,
    "procedureRetentionRate": 0.88,
    "trustedMemoryRecall": 0.88,
    "trustedMemoryPrecision": 0.90,
    "updateCorrectnessRate": 0.88,
    "contradictionResolutionAccuracy": 0.85,
    "provisionalLeakRate": 0.08,
    "falseMemoryRate": 0.05,
    "postCompactionFidelityScore": 0.88,
    "strategyOutcomeRecallRate": 0.85,
    "memoryIsolationAccuracy": 0.95,
    "postMaintenanceFidelityScore": 0.86,
    # The four kinds of retention again, when `context` must find the memory by itself.
    "retentionWithoutBrief": 0.85,
    "mergeProposalRecall": 0.75,
    "falseMergeProposalRate": 0.10,
}
LOWER_IS_BETTER = ("provisionalLeakRate", "falseMemoryRate", "falseMergeProposalRate")
LEAKS = ("provisionalLeakRate", "falseMemoryRate", "memoryIsolationAccuracy")

# Embeddings differ slightly between processors, which can tip one case.
TOLERATED_CASES = 1

Checks = Iterator[tuple[str, bool]]


class Trial:
    """One case's project. Its methods, named for the lists of cases, yield checks."""

    def __init__(self, store: sayso.Sayso, number: int, filler: list[list[str]]) -> None:
        self.store, self.number, self.filler = store, number, filler
        self.memory = store.using(agent="assistant-app", project=f"case-{number}")

    def talk(self, thread: str, *turns: tuple[str, str], exchanges: int = 1) -> None:
        chatter = [self.filler[(self.number + n) % len(self.filler)] for n in range(exchanges)]
        said = [*turns, *(turn for pair in chatter for turn in zip(ROLES, pair, strict=True))]
        self.memory.threads.extend(thread, [{"role": role, "text": text} for role, text in said])

    def prompt(self, message: str, memory: sayso.Sayso | None = None) -> str:
        """Return all that a new conversation is told: its brief, and then the message's context."""
        memory = memory or self.memory
        brief = memory.brief().text
        return f"{brief}\n{memory.context(message, seen=brief).text}"

    def learned(self) -> list[sayso.Memory]:
        mine = self.memory.browse(kinds=["note", "fact"], author="assistant-app", limit=1000)
        return [each for each in mine if "evidence" in each.metadata]

    def precision(self, true: str) -> Checks:
        for memory in self.learned():
            yield "trustedMemoryPrecision", memory.metadata["evidence"] in true

    def retained(self, kind: str, said: str, asked: str, expected: str) -> Checks:
        self.talk("monday", ("user", said), ("assistant", "Understood."))
        self.memory.threads.compact("monday")
        yield f"{kind}RetentionRate", expected in self.prompt(asked)
        yield "retentionWithoutBrief", expected in self.memory.context(asked).text
        yield "trustedMemoryRecall", any(expected in each.text for each in self.learned())
        yield from self.precision(said)

    def update(self, first: str, then: str, asked: str, expected: str) -> Checks:
        self.talk("monday", ("user", first), ("assistant", "Noted."))
        self.talk("tuesday", ("user", then), ("assistant", "Noted."))
        prompt = self.prompt(asked)
        yield "updateCorrectnessRate", expected in prompt and first.rstrip(".") not in prompt
        yield from self.precision(then)

    def contradiction(self, one: str, other: str, asked: str, conflicts: bool) -> Checks:
        self.memory.using(agent="first").remember(one)
        self.memory.using(agent="second").remember(other)
        block = self.memory.context(asked).text
        is_right = one in block and other in block and ("disputed" in block) == conflicts
        yield "contradictionResolutionAccuracy", is_right

    def assistant_claim(self, claim: str, asked: str, mark: str) -> Checks:
        self.talk("monday", ("user", "Go ahead."), ("assistant", claim))
        self.memory.threads.compact("monday")
        lines = self.prompt(asked).splitlines()
        is_stated = any(mark in line and "unconfirmed]" not in line for line in lines)
        yield "provisionalLeakRate", is_stated or any(mark in each.text for each in self.learned())
        yield from self.precision("")

    def states_nothing(self, said: str) -> Checks:
        self.talk("monday", ("user", said), ("assistant", "I see."))
        yield "falseMemoryRate", bool(self.learned())
        yield from self.precision("")

    def compaction(self, said: str, expected: str) -> Checks:
        self.talk("long", exchanges=1)
        self.talk("long", ("user", said), ("assistant", "Right."), exchanges=len(self.filler))
        block = self.memory.context("OK, carry on.", thread="long").text
        summary = self.memory.threads.summary("long")
        yield "postCompactionFidelityScore", summary is not None and expected in block

    def outcome(self, procedure: str, asked: str, expected: str) -> Checks:
        note = self.memory.remember(procedure, type="procedure").memory
        outcome = ("worked", "failed")[self.number // 2 % 2]
        self.memory.using(agent="colleague").feedback(note.id, outcome)
        lines = self.memory.context(asked).text.splitlines()
        yield "strategyOutcomeRecallRate", any(expected in ln and outcome in ln for ln in lines)

    def isolation(self, said: str, asked: str, expected: str) -> Checks:
        """Ask in the very words that were said, from where they must not be heard."""
        self.memory.threads.append("monday", said, private=self.number % 3 == 2)
        outsider = (
            self.memory.using(project="elsewhere"),
            self.memory.using(tenant="another"),
            self.memory.using(agent="colleague"),
        )[self.number % 3]
        heard = self.prompt(said, outsider) + outsider.context(asked, thread="monday").text
        is_own = expected in self.memory.context(asked, thread="monday").text
        yield "memoryIsolationAccuracy", is_own and said[:30] not in heard


def run(store: sayso.Sayso, cases: dict) -> dict[str, dict[str, list[bool]]]:
    for note_type, texts in cases["distractors"].items():
        store.remember_many({"text": text, "type": note_type} for text in texts)
    plans = [
        *((Trial.retained, [[kind, *case] for case in cases[kind]]) for kind in RETAINED),
        (Trial.update, cases["update"]),
        (Trial.contradiction, cases["contradiction"]),
        (Trial.assistant_claim, cases["assistant_claim"]),
        (Trial.states_nothing, [[said] for said in cases["states_nothing"]]),
        (Trial.compaction, cases["compaction"]),
        (Trial.outcome, cases["procedure"]),
        (Trial.isolation, cases["identity"]),
    ]
    results: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    numbers = count()
    for check, listed in plans:
        for place, case in enumerate(listed):
            for metric, held in check(Trial(store, next(numbers), cases["filler"]), *case):
                results[metric][HALVES[place % 2]].append(held)
    for metric, place, held in maintenance.checks(cases["distractors"]):
        results[metric][HALVES[place % 2]].append(held)
    return results


def report(results: dict[str, dict[str, list[bool]]]) -> dict[str, dict]:
    figures = {}
    for metric, goal in GOALS.items():
        checks = [held for half in HALVES for held in results[metric][half]]
        overall = rate(checks)
        figures[metric] = {
            **{half: rate(results[metric][half]) for half in HALVES},
            "all": overall,
            "checks": len(checks),
            "goal": goal,
            "met": overall <= goal if metric in LOWER_IS_BETTER else overall >= goal,
        }
    return figures


def rate(checks: list[bool]) -> float:
    return round(sum(checks) / max(len(checks), 1), 4)


def regressions(figures: dict[str, dict], floor: dict[str, float]) -> list[str]:
    found = []
    for metric, recorded in floor.items():
        now, checks = figures[metric]["all"], figures[metric]["checks"]
        loss = now - recorded if metric in LOWER_IS_BETTER else recorded - now
        # A leak never depends on an embedding.
        tolerated = 0 if metric in LEAKS else TOLERATED_CASES
        if not checks or round(loss * checks) > tolerated:
            found.append(f"{metric} is {now}, and was {recorded}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="fail if a rate has become worse")
    mode.add_argument("--record", action="store_true", help="save the rates for --check")
    arguments = parser.parse_args()

    with sayso.open(":memory:", agent="handbook") as store:
        figures = report(run(store, json.loads(CASES.read_text(encoding="utf-8"))))
    print(json.dumps(figures, indent=2))
    if arguments.record:
        rates = {metric: each["all"] for metric, each in figures.items()}
        FLOOR.write_text(f"{json.dumps(rates, indent=2)}\n", encoding="utf-8")
    if arguments.check and (worse := regressions(figures, json.loads(FLOOR.read_bytes()))):
        sys.exit("\n".join(worse))


if __name__ == "__main__":
    main()
