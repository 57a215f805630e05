"""Iranti's arguments, and memory as Iranti's facts."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from sayso.compat.results import Json
from sayso.core import inputs
from sayso.core.enums import Outcome
from sayso.core.records import AnyMemory, Fact
from sayso.mcp.quoting import clipped

_SUMMARY_LENGTH = 500

# A fact's metadata keeps the agent that its writer claimed to be, when it named one.
DECLARED_AGENT = "declared_agent"


def _with_type(entity: object) -> object:
    return f"project/{entity}" if isinstance(entity, str) and "/" not in entity else entity


Entity = Annotated[
    inputs.Entity,
    BeforeValidator(_with_type),
    WithJsonSchema({"type": "string", "description": "type/id, such as project/atlas"}),
]
Confidence = Annotated[float, Field(ge=0, le=100), AfterValidator(round)]
Share = Annotated[float, Field(ge=0, le=1)]
Agent = Annotated[inputs.Name, Field(description="A label: the connection decides the author")]
Messages = Annotated[list[str], Field(max_length=1_000)]


def action_of(outcome: Outcome) -> str:
    """A held or disputed claim waits for a person, which Iranti calls escalation."""
    if outcome in (Outcome.DISPUTED, Outcome.HELD):
        return "escalated"
    return outcome.value if outcome in (Outcome.CREATED, Outcome.REJECTED) else "updated"


def address_of(memory: AnyMemory) -> tuple[str, str]:
    """What is not a fact shows as the key `text` of an entity such as `note/ID`."""
    if isinstance(memory, Fact):
        return memory.entity, memory.key
    return f"{memory.kind}/{memory.id}", "text"


def described(memory: AnyMemory, text: str | None = None) -> Json:
    """`text` is the part to show of a memory that is not a fact."""
    value: Any = text or memory.text
    summary, confidence = value, round(memory.trust * 100)
    if isinstance(memory, Fact):
        value, summary, confidence = memory.value, memory.summary or memory.text, memory.confidence
    return {
        "value": value,
        "summary": clipped(summary, _SUMMARY_LENGTH),
        "confidence": confidence,
        "source": memory.source or memory.author,
        "createdBy": memory.author,
        "trust": memory.trust,
        "contested": isinstance(memory, Fact) and memory.disputed,
        **({"flags": memory.flags} if memory.flags else {}),
    }


def keyed(memory: AnyMemory) -> Json:
    return {"entityKey": "/".join(address_of(memory)), **described(memory)}
