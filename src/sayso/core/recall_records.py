"""What context and learning take and return."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field, PlainValidator, WithJsonSchema

from sayso.core import limits
from sayso.core.characters import storable
from sayso.core.records import AnyMemory, Receipt


def _prompt(text: object) -> str:
    """Accept any text that a model could take: a prompt is read, and not stored."""
    if not isinstance(text, str):
        raise ValueError("must be text")
    if len(text) > limits.DOCUMENT:
        raise ValueError(f"is longer than {limits.DOCUMENT:,} characters")
    return storable(text, " ")


Prompt = Annotated[str, PlainValidator(_prompt), WithJsonSchema({"type": "string"})]
PromptBudget = Annotated[int, Field(ge=0, le=1_000_000)]
PresetName = Literal["chat", "coding", "autonomous"]
Strictness = Literal["cautious", "balanced", "eager"]
Result = Literal["worked", "failed", "success", "failure"]


@dataclass(frozen=True, kw_only=True)
class Context:
    """A block for a prompt. `text` is empty when nothing is worth adding.

    `memories` are those that it shows, and `omitted` counts others that did not fit the budget.
    """

    text: str
    memories: list[AnyMemory]
    tokens: int
    omitted: int = 0
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Learned:
    """The note that holds an ingested text whole, and a receipt for each thing learned from it."""

    source: AnyMemory
    receipts: list[Receipt]
    warnings: list[str] = field(default_factory=list)
