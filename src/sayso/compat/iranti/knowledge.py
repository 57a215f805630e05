"""Facts, search and relations."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from sayso.compat.iranti.shapes import (
    DECLARED_AGENT,
    Agent,
    Confidence,
    Entity,
    Share,
    action_of,
    address_of,
    described,
)
from sayso.compat.results import Json, bare, best, names_of, with_warnings
from sayso.core import inputs
from sayso.core.enums import Outcome, Status
from sayso.core.errors import Forbidden, InvalidInput
from sayso.core.inputs import Depth, Metadata, Name, Source, Summary, Text
from sayso.core.names import fold
from sayso.core.records import AnyMemory, Fact, GraphReceipt, Receipt
from sayso.mcp.tools.arguments import Time

if TYPE_CHECKING:
    from sayso import Sayso


def write(
    memory: "Sayso",
    entity: Entity,
    key: Name,
    value: inputs.Json,
    summary: Summary,
    confidence: Confidence,
    source: Source,
    agent: Agent | None = None,
    properties: Metadata | None = None,
    validFrom: Time | None = None,
    requestId: Name | None = None,
) -> Json:
    if value is None:
        raise InvalidInput("value: must not be null")
    receipt = memory.facts.set(
        entity,
        key,
        value,
        summary=summary,
        confidence=round(confidence),
        source=source,
        valid_from=validFrom,
        metadata=(properties or {}) | ({DECLARED_AGENT: agent} if agent else {}),
        request_id=requestId,
    )
    stands = receipt.memory
    assert isinstance(stands, Fact)
    names = {"resolvedEntity": stands.entity, "inputEntity": entity}
    result = _outcome(receipt) | names | {"validFrom": stands.valid_from}
    return with_warnings(result, receipt.warnings)


def ingest(
    memory: "Sayso",
    entity: Entity,
    content: Text,
    confidence: Confidence = 80,
    source: Source | None = None,
    agent: Agent | None = None,
    agentId: Agent | None = None,
) -> Json:
    """Store raw text about one entity, and learn its facts from it."""
    learned = memory.ingest(entity, content, source=source)
    facts = [_outcome(each) for each in learned.receipts]
    counts = Counter(each["action"] for each in facts)
    result = {
        "written": counts["created"] + counts["updated"],
        "rejected": counts["rejected"],
        "escalated": counts["escalated"],
        "extractedCandidates": len(facts),
        "skippedMalformed": 0,
        "facts": facts,
        "reason": None
        if facts
        else f"No facts were learned. The text is note/{learned.source.id}.",
    }
    return with_warnings(result, learned.warnings)


def query(
    memory: "Sayso",
    entity: Entity,
    key: Name,
    asOf: Time | None = None,
    includeExpired: bool = False,
    includeContested: bool = True,
    agent: Agent | None = None,
    agentId: Agent | None = None,
) -> Json:
    """Read one fact by its entity and key. A contested one comes with its rivals."""
    names = {"resolvedEntity": entity, "inputEntity": entity}
    fact = memory.facts.get(entity, key, as_of=asOf)
    if fact is None and includeExpired and asOf is None:
        fact = next(reversed(bare(memory.facts.history(entity, key))), None)
    if fact is None:
        return {"found": False, **names}
    result = _dated(fact) | names | {"resolvedEntity": fact.entity}
    return {"found": True, **result, "fromArchive": not result["isCurrent"]}


def query_all(memory: "Sayso", entity: Entity) -> list[Json]:
    return [{"key": fact.key, **described(fact)} for fact in bare(memory.facts.of(entity))]


class _Asked(TypedDict):
    entity: Entity
    key: Name


def batch_query(memory: "Sayso", items: Annotated[list[_Asked], Field(max_length=200)]) -> Json:
    facts = ((item, memory.facts.get(item["entity"], item["key"])) for item in items)
    rows = [
        {**item, "hit": bool(fact), **(described(fact) if fact else {})} for item, fact in facts
    ]
    return {"results": rows}


def history(
    memory: "Sayso",
    entity: Entity,
    key: Name,
    limit: Annotated[int, Field(ge=1)] | None = None,
    includeExpired: bool = False,
    includeContested: bool = True,
    agent: Agent | None = None,
    agentId: Agent | None = None,
) -> list[Json]:
    """List each value that a fact has had, oldest first. With limit, only the last ones."""
    return [_dated(fact) for fact in bare(memory.facts.history(entity, key))[-(limit or 0) :]]


def search(
    memory: "Sayso",
    query: Text,
    entityType: Name | None = None,
    entityId: Name | None = None,
    limit: Annotated[int, Field(ge=1, le=50)] = 10,
    lexicalWeight: Share = 0.45,
    vectorWeight: Share = 0.55,
    minScore: Share = 0,
    agent: Agent | None = None,
    agentId: Agent | None = None,
) -> Json:
    """Find facts, and other agents' notes and documents, when you do not know the exact key."""
    entity = f"{entityType}/{entityId}" if entityType and entityId else None
    mode = "keyword" if not vectorWeight else "semantic" if not lexicalWeight else "hybrid"

    def wanted(found: AnyMemory) -> bool:
        kind, _, name = fold(address_of(found)[0]).partition("/")
        return bool(entity) or (kind, name) == (fold(entityType or kind), fold(entityId or name))

    kinds = ["fact"] if entityType or entityId else None
    hits = best(partial(memory.search, query, mode=mode, entity=entity, kinds=kinds), limit, wanted)
    rows = [
        {
            "id": hit.memory.id,
            **dict(zip(("entity", "key"), address_of(hit.memory), strict=True)),
            **described(hit.memory, hit.text),
            "validUntil": hit.memory.expires_at,
            "lexicalScore": hit.why.get("keywords", 0),
            "vectorScore": hit.why.get("meaning", 0),
            "score": hit.score,
        }
        for hit in hits
        if hit.score >= minScore
    ]
    return with_warnings({"results": rows}, hits.warnings)


def relate(
    memory: "Sayso",
    fromEntity: Entity,
    relationshipType: Name,
    toEntity: Entity,
    createdBy: Agent | None = None,
    properties: Metadata | None = None,
) -> Json:
    receipt = memory.graph.relate(fromEntity, relationshipType, toEntity, metadata=properties)
    return with_warnings({"success": True}, applied(receipt).warnings)


def related(
    memory: "Sayso", entity: Entity, agent: Agent | None = None, agentId: Agent | None = None
) -> list[Json]:
    """List the entities that are directly related to one."""
    return related_deep(memory, entity, 1)


def related_deep(
    memory: "Sayso",
    entity: Entity,
    depth: Depth = 2,
    agent: Agent | None = None,
    agentId: Agent | None = None,
) -> list[Json]:
    """List the entities within some steps of one, each with the relation that leads to it."""
    reached, rows = {fold(name) for name in names_of(memory, entity)}, []
    for each in sorted(bare(memory.graph.related(entity, depth=depth)), key=lambda r: r.depth):
        is_outbound = fold(each.source) in reached
        other = each.target if is_outbound else each.source
        reached.add(fold(other))
        kind, _, name = other.partition("/")
        rows.append(
            {
                "entityType": kind,
                "entityId": name,
                # Iranti's documentation reads these two, although its server sends only the others.
                "toType": kind,
                "toId": name,
                "relationshipType": each.relation,
                "direction": "outbound" if is_outbound else "inbound",
                "properties": each.metadata,
                "createdBy": each.author,
            }
        )
    return rows


def who_knows(
    memory: "Sayso", entity: Entity, agent: Agent | None = None, agentId: Agent | None = None
) -> list[Json]:
    """List the agents that have stated facts about an entity, and which."""
    return [
        {"agentId": each.author, "keys": each.keys, "totalContributions": len(each.keys)}
        for each in bare(memory.graph.who_knows(entity))
    ]


def alias(memory: "Sayso", canonicalEntity: Entity, alias: Name, force: bool = False) -> Json:
    name = alias if "/" in alias else f"{canonicalEntity.partition('/')[0]}/{alias}"
    receipt = applied(memory.graph.alias(name, canonicalEntity))
    created = receipt.outcome is Outcome.CREATED
    return {
        "ok": True,
        "canonicalEntity": canonicalEntity,
        "aliasNormalized": name,
        "created": created,
    }


def aliases(memory: "Sayso", entity: Entity) -> Json:
    others = [name for name in names_of(memory, entity) if fold(name) != fold(entity)]
    return {"canonicalEntity": entity, "aliases": others}


def applied(receipt: GraphReceipt) -> GraphReceipt:
    """Iranti's clients take any answer to these as success."""
    if receipt.outcome in (Outcome.HELD, Outcome.REJECTED):
        raise Forbidden(f"The change is {receipt.outcome}. {receipt.reason}")
    return receipt


def _outcome(receipt: Receipt) -> Json:
    return {
        "action": action_of(receipt.outcome),
        "key": address_of(receipt.memory)[1],
        "reason": receipt.reason,
        "outcome": receipt.outcome.value,
    }


def _dated(fact: Fact) -> dict[str, Any]:
    is_current = fact.valid_until is None and fact.status is Status.ACTIVE
    ended = "superseded" if fact.status is Status.SUPERSEDED else "expired"
    state = "pending" if fact.disputed else None if is_current else "not_applicable"
    return described(fact) | {
        "validFrom": fact.valid_from,
        "validUntil": fact.valid_until,
        "isCurrent": is_current,
        "archivedReason": None if is_current else ended,
        "resolutionState": state,
        "resolutionOutcome": None if is_current else "not_applicable",
        "properties": fact.metadata,
        "rivals": [{"value": each.value, "createdBy": each.author} for each in fact.rivals],
    }
