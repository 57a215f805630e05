"""What saying a note or a fact's value again does to it. Pure.

A repeat adds its tags and metadata, and may raise trust. It takes nothing, and a less trusted one
adds nothing. What screening found never loses its label, or gains trust, by being repeated.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from sayso.core.enums import Outcome
from sayso.core.names import to_json
from sayso.governance.screening import screen
from sayso.memory.fold import Claim, Decision, FactState, Span
from sayso.memory.rows import content_of, distinct_tags, load_claim, strings_in
from sayso.store.tables import Row

REPEATABLE = ("source", "parents", "trust", "tags", "metadata", "expires_at")


def repeated(note: Row, repeat: Row, *, retypes: bool) -> dict[str, Any]:
    """Return the columns of a note that a repeat changes."""
    additions = {
        **_attached(note, repeat),
        "details": repeat["details"] if retypes else note["details"],
        "expires_at": max(note["expires_at"], repeat["expires_at"]),
    }
    if repeat["trust"] > note["trust"]:
        return {**content_of(repeat), **additions, "expires_at": repeat["expires_at"]}
    if repeat["trust"] == note["trust"] and any(note[n] != v for n, v in additions.items()):
        return {**additions, "recorded_at": repeat["recorded_at"]}
    return {}


def is_on_record(said_so_far: Sequence[Row], repeat: Row, now: int) -> bool:
    """Tell whether a repeat that changes nothing would change nothing after any revocation either.

    Its author must have said just that before. Versions come newest first.
    """
    said = [json.loads(each["claim"]) if each["claim"] else each for each in said_so_far]
    # With some writers left out, the memory may have expired then, and a repeat would make it anew.
    lapses = [
        max(each["expires_at"], version["made_at"])
        for version, each in zip(said_so_far, said, strict=True)
        if each["expires_at"] <= now
    ]
    for version, earlier in zip(said_so_far, said, strict=True):
        is_same = all(earlier[name] == repeat[name] for name in REPEATABLE)
        if is_same and version["writer"] == repeat["author"]:
            return all(lapse < version["made_at"] for lapse in lapses)
        # What was said before an edit may have been said of other words.
        if not version["claim"]:
            break
    return False


def content_after(
    fact: Row | None, met: Span | None, claim: Claim, said: Row, decision: Decision, span: Span
) -> dict[str, Any]:
    """Return the columns of a fact that a claim changes, whose fold made `span` of `met`."""
    if span.claim.id == claim.id:
        return content_of(said)
    agrees = decision.outcome is Outcome.CONFIRMED and claim.fingerprint == span.claim.fingerprint
    if not (fact and met and agrees) or claim.trust < met.trust:
        return {}
    changes = _attached({**fact, "trust": met.trust}, {**said, "trust": claim.trust})
    if fact["flags"] and claim.trust > met.trust:
        changes |= {name: said[name] for name in ("text", "details", "source")}
    return changes


def folded(versions: Iterable[Row]) -> tuple[FactState, dict[str, Any]]:
    """Fold a fact's claims, and return the content of what then stands."""
    state = FactState()
    content: dict[str, Any] = {}
    for version in versions:
        met, claim = state.current, load_claim(version)
        decision = state.apply(claim)
        if state.current:
            content |= content_after(content, met, claim, version, decision, state.current)
    return state, content


def _attached(old: Row, repeat: Row) -> dict[str, Any]:
    tags, metadata = json.loads(old["tags"]), json.loads(old["metadata"])
    is_raised = repeat["trust"] > old["trust"]
    if is_raised and old["flags"] and screen("\n".join(strings_in([tags, metadata]))):
        tags, metadata = [], {}
    merged = {
        "tags": to_json(distinct_tags(tags + json.loads(repeat["tags"]))),
        "metadata": to_json(metadata | json.loads(repeat["metadata"])),
    }
    adds = any(old[name] != value for name, value in merged.items())
    kept = old["flags"] or (repeat["flags"] if adds else None)
    return {**merged, "flags": repeat["flags"] if is_raised else kept}
