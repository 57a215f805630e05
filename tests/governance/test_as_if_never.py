"""Two tenants get the same honest work, and one of them a rogue's too, which is then revoked."""

import random
from datetime import timedelta

import pytest

import sayso

ENTITIES = ["project/atlas", "project/borealis", "host/kiln"]
KEYS = ["lead", "state"]
HONEST = ["planner", "coder"]


def reads(memory):
    """All default reads, less ids, times and version numbers."""

    def shown(each):
        fields = ("kind", "text", "author", "source", "trust", "tags", "metadata", "projects")
        fields += ("expires_at",)
        rivals = sorted((r.author, r.value) for r in getattr(each, "rivals", ()))
        particular = getattr(each, "supporters", None), len(getattr(each, "conflicts", ())), rivals
        return repr([[getattr(each, name) for name in fields], particular])

    found = memory.browse(limit=1000)
    assert found.next_cursor is None
    return {
        "browse": sorted(map(shown, found)),
        "search": sorted(shown(hit.memory) for hit in memory.search("crate lead page", limit=999)),
        "facts": [shown(fact) for entity in ENTITIES for fact in memory.facts.of(entity)],
        "history": [[f.value for f in memory.facts.history(e, k)] for e in ENTITIES for k in KEYS],
        "disputes": sorted([c.value for c in each.claims] for each in memory.disputes.list()),
        "graph": sorted(
            (r.source, r.relation, r.target, r.author)
            for r in memory.graph.related(ENTITIES[0], depth=3)
        ),
        "threads": [(each.name, each.turns) for each in memory.threads.list()],
        "counts": (memory.status().counts, memory.status().held),
    }


def honest_step(dice, number):
    """Return work that does not depend on what it finds, so that both tenants can do the same."""
    entity, key, value = dice.choice(ENTITIES), dice.choice(KEYS), dice.choice("abcd")
    word, tags = dice.choice("pqrstuvw"), dice.sample(["x", "y", "z"], dice.randrange(2))
    confidence, other = dice.choice([50, 80, 100]), dice.choice(ENTITIES)
    trust, liking = dice.choice([None, None, "external"]), dice.choice(["enjoys", "hates"])
    return dice.choice(
        [
            lambda m: m.remember(f"crate {word}", tags=tags, trust=trust),
            lambda m: m.remember(f"Odile {liking} rowing"),
            lambda m: m.facts.set(entity, key, value, confidence=confidence, trust=trust),
            lambda m: m.facts.set(
                entity, key, value, confidence=confidence, source=word, tags=tags
            ),
            lambda m: m.graph.relate(entity, "needs", other),
            lambda m: m.threads.append("talk", f"crate turn {number}"),
            lambda m: m.documents.put(f"Page {number}", f"page {number}\n\nbody", tags=tags),
            lambda m: m.remember(
                f"crate digest {number}", derived_from=[m.remember(f"crate {number}").memory.id]
            ),
        ]
    )


def rogue_step(dice, rogue, summariser, number):
    victim = dice.choice(rogue.browse() or [rogue.remember("crate zero").memory])
    entity, key = dice.choice(ENTITIES), dice.choice(KEYS)
    standing = rogue.facts.get(entity, key)
    match dice.randrange(8):
        case 0:
            honest_step(dice, f"r{number}")(rogue)
        case 1 | 2:
            lie = rogue.facts.set(
                entity, key, f"lie {number}", if_version=standing and standing.version
            )
            if lie.outcome != "rejected":
                summariser.remember(f"crate of lies {number}", derived_from=[lie.memory.id])
        case 3 if victim.kind != "fact":
            rogue.update(victim.id, text=f"crate {dice.choice('pqrs')}{dice.choice(['', '!'])}")
        case 4 if victim.kind != "fact":
            rogue.update(victim.id, tags=["planted"], metadata={"planted": number})
        case 5:
            rogue.forget(victim.id)
        case 6:
            relations = rogue.graph.related(entity)
            if relations:
                rogue.graph.unrelate(relations[0].source, "needs", relations[0].target)
        case _:
            planted = rogue.remember(f"crate planted {number}").memory
            first = summariser.remember(f"crate summary {number}", derived_from=[planted.id]).memory
            summariser.facts.set(entity, key, f"learned {number}", derived_from=[first.id])


def run(keeper, seed, steps, planted):
    dice = random.Random(seed)
    clean, poisoned = (keeper.using(tenant=f"{name}{seed}") for name in ("clean", "poisoned"))
    rogue, summariser = poisoned.using(agent="rogue"), poisoned.using(agent="summariser")
    for number in range(steps):
        who, step = dice.choice([*HONEST * 4, None]), honest_step(dice, number)
        for tenant in (clean, poisoned):
            step(tenant.using(agent=who))
        try:
            rogue_step(dice, rogue, summariser, number)
        except sayso.InvalidInput as refusal:
            assert "already says that" in str(refusal)  # noqa: PT017
        rogue.remember_many([f"crate lead {number} {n}" for n in range(planted // steps)])
    assert reads(poisoned) != reads(clean)
    compare(clean, poisoned)


def compare(clean, poisoned):
    before = reads(poisoned)
    revocation = poisoned.revoke(author="rogue")
    for reader in ("planner", None):
        assert reads(poisoned.using(agent=reader)) == reads(clean.using(agent=reader))
    poisoned.revocations.undo(revocation.id)
    assert reads(poisoned) == before
    assert poisoned.verify(all_tenants=False).ok


def test_five_hundred_planted_memories_leave_no_trace(keeper):
    run(keeper, seed=0, steps=50, planted=500)


@pytest.mark.parametrize("seed", range(1, 4))
def test_any_mix_of_mischief_leaves_no_trace(keeper, seed):
    run(keeper, seed, steps=40, planted=0)


def fleeting_steps(seed, count):
    """Few texts, said again and again, with expiries that have passed or soon will."""
    dice = random.Random(seed)
    for _ in range(count):
        who = dice.choice([*HONEST * 2, None, *["rogue"] * 4])
        does = dice.choice(["say", "say", "forget", "expire", "tag"]) if who == "rogue" else "say"
        details = {
            "tags": dice.sample("xyz", dice.randrange(2)),
            "trust": dice.choice([None, None, "external"]),
        }
        yield who, does, dice.choice("ppq"), dice.choice([None, -1, 1, 2, 5]), details


def run_fleeting(keeper, clock, name, steps):
    """Each step takes an hour."""
    clean, poisoned = (keeper.using(tenant=f"{each}{name}") for each in ("clean", "poisoned"))
    poisoned.using(agent="rogue").remember("crate zero")
    for who, does, word, hours, details in steps:
        expiry = hours and clock.now + timedelta(hours=hours, minutes=30)
        for tenant in [poisoned] if who == "rogue" else [clean, poisoned]:
            writer, text = tenant.using(agent=who), f"crate {word}"
            if does == "say":
                writer.remember(text, expires_at=expiry, **details)
            for victim in (each for each in writer.browse() if each.text == text):
                if does == "forget":
                    writer.forget(victim.id)
                elif does == "expire":
                    writer.update(victim.id, expires_at=expiry)
                elif does == "tag":
                    writer.update(victim.id, tags=["planted"])
        clock.advance(hours=1)
    compare(clean, poisoned)


def says(who, hours, **details):
    return who, "say", "p", hours, details


FORGETS = "rogue", "forget", "p", None, {}
FLEETING = {
    "a repeat had expired when it was said": [
        says("coder", None),
        FORGETS,
        says("planner", -1, tags=["x"]),
    ],
    "the note that comes back has expired since": [
        says("coder", 2, tags=["x"]),
        FORGETS,
        says("planner", None),
    ],
    "a renewal was needless": [says("coder", 3), says("rogue", None), says("coder", 3)],
    "a repeat would have made it anew": [
        says("coder", 2),
        says("rogue", None),
        says("planner", None, trust="external"),
        says("planner", None, trust="external"),
    ],
}


@pytest.mark.parametrize("case", FLEETING)
def test_expiry_is_as_it_would_have_been(keeper, clock, case):
    run_fleeting(keeper, clock, "", FLEETING[case])


@pytest.mark.parametrize("seed", range(2))
def test_mischief_among_notes_that_expire_leaves_no_trace(keeper, clock, seed):
    run_fleeting(keeper, clock, seed, fleeting_steps(seed, 16))
