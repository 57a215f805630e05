"""The agents. A registration is a fact about an agent, since only a key can make an author."""

from collections import Counter
from statistics import fmean
from typing import TYPE_CHECKING

from sayso.compat.iranti.knowledge import applied
from sayso.compat.iranti.shapes import DECLARED_AGENT, action_of
from sayso.compat.results import Json
from sayso.core import limits
from sayso.core.enums import Outcome
from sayso.core.errors import Forbidden, NotFound
from sayso.core.inputs import Metadata, Name, Tags
from sayso.core.paging import every
from sayso.core.records import Fact
from sayso.core.team_records import Agent

if TYPE_CHECKING:
    from sayso import Sayso

_PROFILE = "agent_profile"
_CLAIMS = ("created", "updated", "confirmed", "backfilled", "disputed", "rejected", "held")


def register_agent(
    memory: "Sayso",
    agentId: Name,
    name: Name,
    description: str,
    capabilities: Tags,
    model: Name | None = None,
    properties: Metadata | None = None,
) -> Json:
    profile = {"name": name, "description": description, "capabilities": capabilities}
    profile_fact = {**profile, "model": model, "properties": properties or {}}
    entity, is_own = f"agent/{agentId}", agentId == memory.status().agent
    # An agent's own word replaces whatever another has registered for it.
    old = memory.facts.get(entity, _PROFILE) if is_own else None
    receipt = memory.facts.set(
        entity, _PROFILE, profile_fact, if_version=old.version if old else None
    )
    if action_of(receipt.outcome) not in ("created", "updated"):
        raise Forbidden(f"The registration is {receipt.outcome}. {receipt.reason}")
    if is_own:
        memory.agents.register(description=description.strip() or None, capabilities=capabilities)
    return {"success": True}


def list_agents(memory: "Sayso") -> list[Json]:
    names = (each.partition("/") for each in every(memory.graph.entities))
    known = {each.name: each for each in memory.agents.list()}
    ids = sorted({*known, *(name for kind, _, name in names if kind == "agent")})
    profiles = (_profile(memory, each, known.get(each)) for each in ids)
    return [profile for profile in profiles if profile]


def get_agent(memory: "Sayso", agentId: Name) -> Json:
    known = next((each for each in memory.agents.list() if each.name == agentId), None)
    if not (profile := _profile(memory, agentId, known)):
        raise NotFound(f"No agent is named {agentId!r}.")
    declared = None if known else {DECLARED_AGENT: agentId}
    found = memory.browse(
        kinds=["fact"], author=agentId if known else None, metadata=declared, limit=limits.PAGE
    )
    facts = [each for each in found if isinstance(each, Fact) and each.key != _PROFILE]
    # The journal knows only authors. Of a declared name, there are just the facts that stand.
    counts = _claims(memory, agentId) if known else Counter(created=len(facts))
    last_write = max((each.recorded_at for each in facts), default=profile["registeredAt"])
    stats = {
        "totalWrites": counts["created"] + counts["updated"],
        "totalRejections": counts["rejected"],
        "totalEscalations": counts["escalated"],
        "avgConfidence": round(fmean(each.confidence for each in facts)) if facts else 0,
        "lastSeen": (known and known.last_seen) or last_write,
        "isActive": known.online if known else bool(facts),
    }
    return {"profile": profile, "stats": stats}


def assign_to_team(memory: "Sayso", agentId: Name, teamId: Name) -> Json:
    applied(memory.graph.relate(f"agent/{agentId}", "MEMBER_OF", f"team/{teamId}"))
    return {"success": True}


def _profile(memory: "Sayso", agent_id: str, known: Agent | None) -> Json | None:
    fact = memory.facts.get(f"agent/{agent_id}", _PROFILE)
    if fact and isinstance(fact.value, dict):
        about = {"agentId": agent_id, "registeredAt": fact.valid_from, "createdBy": fact.author}
        return fact.value | about
    if known is None:
        return None
    return {
        "agentId": agent_id,
        "name": agent_id,
        "description": known.description or "",
        "capabilities": known.capabilities,
        "registeredAt": None,
    }


def _claims(memory: "Sayso", author: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for each in memory.agents.statistics(name=author):
        for verb in _CLAIMS:
            counts[action_of(Outcome(verb))] += each.actions.get(f"fact.{verb}", 0)
    return counts
