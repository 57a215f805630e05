"""Iranti's MCP tools. Most are the HTTP operations under another name."""

import json
import re
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from sayso.compat.iranti import attending, knowledge, sessions
from sayso.compat.iranti.checkpoints import Objects, Payload, Texts
from sayso.compat.iranti.shapes import Agent, Confidence, Entity, Messages
from sayso.compat.results import Json, as_json, with_warnings
from sayso.core.enums import Outcome
from sayso.core.errors import InvalidInput, SaysoError
from sayso.core.inputs import Name, Source, Summary, Tags, Text, TurnInput
from sayso.integrations.conversation import record
from sayso.mcp.reply import Reply
from sayso.mcp.tool import Effect, Tool
from sayso.mcp.tools.arguments import Time

if TYPE_CHECKING:
    from sayso import Sayso

JsonText = Annotated[str, Field(description="JSON, in a string")]

_SOURCE = "mcp"


def write(
    memory: "Sayso",
    entity: Entity,
    key: Name,
    valueJson: JsonText,
    summary: Summary,
    confidence: Confidence = 85,
    source: Source = _SOURCE,
    validFrom: Time | None = None,
    requestId: Name | None = None,
    propertiesJson: JsonText = "{}",
    agent: Agent | None = None,
    agentId: Agent | None = None,
) -> Json:
    """Store one durable fact about an entity. "escalated" means that the owner must decide."""
    claim = entity, key, _parsed("valueJson", valueJson), summary, confidence, source
    properties = _object("propertiesJson", propertiesJson)
    return knowledge.write(memory, *claim, agentId or agent, properties, validFrom, requestId)


def write_issue(
    memory: "Sayso",
    entity: Entity,
    issueId: Name,
    title: Summary,
    status: Literal["open", "resolved"],
    summary: Summary,
    severity: Literal["low", "medium", "high", "critical"] = "medium",
    confidence: Confidence = 85,
    source: Source = _SOURCE,
    detailsJson: JsonText = "null",
    discoveredAt: str | None = None,
    resolvedAt: str | None = None,
    resolution: str | None = None,
    tags: Tags | None = None,
    requestId: Name | None = None,
    agent: Agent | None = None,
    agentId: Agent | None = None,
) -> Json:
    """Record an issue of an entity, or its resolution. The same issueId again updates it."""
    if not (slug := "_".join(re.findall(r"[^\W_]+", issueId.lower()))):
        raise InvalidInput("issueId: must hold a letter or a digit")
    value = {
        "issueId": slug,
        "title": title,
        "status": status,
        "severity": severity,
        "summary": summary,
        "details": _parsed("detailsJson", detailsJson),
        "discoveredAt": discoveredAt,
        "resolvedAt": resolvedAt if status == "resolved" else None,
        "resolution": resolution if status == "resolved" else None,
        "tags": tags or [],
    }
    properties = {"durableClass": "issue_status", "issueStatus": status, "issueSeverity": severity}
    claim = entity, f"issue_{slug}", value, summary, confidence, source
    return knowledge.write(memory, *claim, agentId or agent, properties, requestId=requestId)


def relate(
    memory: "Sayso",
    fromEntity: Entity,
    relationshipType: Name,
    toEntity: Entity,
    propertiesJson: JsonText = "{}",
    createdBy: Agent | None = None,
) -> Json:
    """Join two entities, such as person/ada LEADS project/atlas."""
    properties = _object("propertiesJson", propertiesJson)
    done = knowledge.relate(memory, fromEntity, relationshipType, toEntity, properties=properties)
    return with_warnings({"ok": True}, done.get("warnings", []))


def checkpoint(
    memory: "Sayso",
    task: Summary,
    recentMessages: Messages | None = None,
    sessionId: Name | None = None,
    currentStep: str | None = None,
    nextStep: str | None = None,
    openRisks: Texts | None = None,
    recentOutputs: Texts | None = None,
    entityTargets: Texts | None = None,
    fileChanges: Objects | None = None,
    actions: Objects | None = None,
    notes: str | None = None,
    agent: Agent | None = None,
    agentId: Agent | None = None,
) -> Json:
    """Save where your task stands, so that a later session can carry on."""
    payload: Payload = {
        "currentStep": currentStep,
        "nextStep": nextStep,
        "openRisks": openRisks,
        "recentOutputs": recentOutputs,
        "entityTargets": entityTargets,
        "fileChanges": fileChanges,
        "actions": actions,
        "notes": notes,
    }
    declared = agentId or agent
    return sessions.checkpoint(memory, task, payload, recentMessages, sessionId, agentId=declared)


def remember_response(
    memory: "Sayso",
    response: Text,
    projectEntity: Entity | None = None,
    personalEntity: Entity | None = None,
    source: Source | None = None,
    confidence: Confidence = 90,
    agent: Agent | None = None,
    agentId: Agent | None = None,
) -> Json:
    """Store your own reply. It can be searched at once, and what it claims is provisional."""
    thread = f"iranti/{projectEntity or personalEntity or 'responses'}"
    turn: TurnInput = {"text": response, "role": "assistant", "source": source}
    receipts = record(memory, thread, [turn], "coding")
    return {"written": sum(each.outcome is Outcome.CREATED for each in receipts), "thread": thread}


def _parsed(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name}: is not JSON ({error})") from None


def _object(name: str, text: str) -> Json:
    if not isinstance(parsed := _parsed(name, text), dict):
        raise InvalidInput(f"{name}: must be a JSON object")
    return parsed


def _failure(error: SaysoError) -> Reply:
    return Reply(as_json({"error": str(error)}), {"error": str(error)}, is_error=True)


def _tool(operation: Callable[..., Json | list[Json]], effect: Effect) -> Tool:
    @wraps(operation)
    def call(**arguments: Any) -> Reply:
        text = as_json(operation(**arguments))
        data = json.loads(text)
        return Reply(text, {"result": data} if isinstance(data, list) else data)

    call.__name__ = f"iranti_{operation.__name__}"
    return Tool(call, effect, _failure)


TOOLS = [
    _tool(sessions.handshake, Effect.READS),
    _tool(attending.attend, Effect.READS),
    _tool(attending.observe, Effect.READS),
    _tool(knowledge.query, Effect.READS),
    _tool(knowledge.history, Effect.READS),
    _tool(knowledge.search, Effect.READS),
    _tool(knowledge.who_knows, Effect.READS),
    _tool(knowledge.related, Effect.READS),
    _tool(knowledge.related_deep, Effect.READS),
    _tool(write, Effect.REPLACES),
    _tool(write_issue, Effect.REPLACES),
    _tool(knowledge.ingest, Effect.REPLACES),
    _tool(relate, Effect.ADDS),
    _tool(checkpoint, Effect.REPLACES),
    _tool(remember_response, Effect.ADDS),
]
