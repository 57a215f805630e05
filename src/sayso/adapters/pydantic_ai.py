"""A capability for Pydantic AI's agents: recall in the instructions, tools, and capture."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any

from anyio import to_thread

from sayso import Sayso
from sayso.adapters.tools import DEFAULT_SETS, Toolbox, named_tools, schema_of
from sayso.core.names import new_id
from sayso.core.recall_records import PresetName
from sayso.integrations import Conversation
from sayso.settings.installation import importing_extra

with importing_extra("pydantic-ai"):
    from pydantic_ai import AgentRunResult, FunctionToolset, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import ModelMessage, UserContent, UserPromptPart


@dataclass
class SaysoMemory(AbstractCapability[Any]):
    """`Agent(model, capabilities=[SaysoMemory(memory)])`. A conversation's id names its thread.

    To serve many users, give a function from the run's `deps` to that user's handle.
    `tools` are tool sets; `()` offers none. Say `remote=False` of a model on this machine.
    """

    memory: Sayso | Callable[[Any], Sayso]
    tools: Sequence[str] = field(default=DEFAULT_SETS, kw_only=True)
    budget: int = field(default=1000, kw_only=True)
    preset: PresetName = field(default="chat", kw_only=True)
    remote: bool = field(default=True, kw_only=True)

    @classmethod
    def get_serialization_name(cls) -> None:
        """A handle cannot be written in an agent's spec."""

    def get_instructions(self) -> Any:
        return [Toolbox.instructions, self._recall] if self.tools else self._recall

    def get_toolset(self) -> FunctionToolset[Any]:
        tools = [
            Tool.from_schema(self._caller(name), name, tool.description, schema_of(tool), True)
            for name, tool in named_tools(self.tools).items()
        ]
        return FunctionToolset(tools, id="sayso")

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        reply = result.output if isinstance(result.output, str) else None
        await to_thread.run_sync(self._chat(ctx).after, _text(ctx.prompt), reply)
        return result

    async def _recall(self, ctx: RunContext[Any]) -> str:
        asked = _text(ctx.prompt) or next(reversed(list(_prompts(ctx.messages))), "")
        contents = (getattr(part, "content", None) for each in ctx.messages for part in each.parts)
        said = (content for content in contents if isinstance(content, str))
        before = partial(self._chat(ctx).before, history=[each for each in said if each != asked])
        return (await to_thread.run_sync(before, asked)).text

    def _caller(self, name: str) -> Callable[..., Any]:
        async def call(ctx: RunContext[Any], /, **arguments: Any) -> str:
            return (await self._toolbox(self._handle(ctx)).acall(name, arguments)).text

        return call

    @cached_property
    def _toolbox(self) -> Callable[[Sayso], Toolbox]:
        """A new one first asks the store who its handle is."""
        return lru_cache(1)(partial(Toolbox, sets=self.tools, remote=self.remote))

    def _chat(self, ctx: RunContext[Any]) -> Conversation:
        return Conversation(
            self._handle(ctx),
            ctx.conversation_id or new_id(),
            budget=self.budget,
            preset=self.preset,
            remote=self.remote,
        )

    def _handle(self, ctx: RunContext[Any]) -> Sayso:
        return self.memory if isinstance(self.memory, Sayso) else self.memory(ctx.deps)


def _prompts(messages: Sequence[ModelMessage]) -> Iterator[str]:
    for message in messages:
        yield from (_text(p.content) for p in message.parts if isinstance(p, UserPromptPart))


def _text(prompt: str | Sequence[UserContent] | None) -> str:
    parts = [prompt] if isinstance(prompt, str) else prompt or ()
    texts = (part if isinstance(part, str) else getattr(part, "content", None) for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
