"""The OpenAI Agents SDK: a session for history, a filter for recall, and tools.

    agent = Agent(name="Planner", tools=tools(memory))
    config = RunConfig(call_model_input_filter=recall(memory))
    await Runner.run(agent, message, session=SaysoSession(memory, "chat-1"), run_config=config)

Each takes `remote=False` for a model on this machine, which then gets local-only memory too.
"""

from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, cast

from anyio import to_thread

from sayso.adapters.session_items import Item, item_of, turn_of, with_every_output
from sayso.adapters.tools import DEFAULT_SETS, Toolbox, schema_of
from sayso.core import limits, recalled
from sayso.core.enums import Outcome
from sayso.core.errors import Forbidden
from sayso.core.names import new_id
from sayso.core.paging import every
from sayso.core.recall_records import PresetName
from sayso.core.records import Turn
from sayso.integrations import Conversation
from sayso.integrations.conversation import texts_in
from sayso.settings.installation import importing_extra

with importing_extra("openai-agents"):
    from agents import FunctionTool, SessionSettings, Tool, TResponseInputItem
    from agents.memory import SessionABC
    from agents.run import CallModelData, ModelInputData

if TYPE_CHECKING:
    from sayso import Sayso
    from sayso.core.inputs import Filters


class SaysoSession(SessionABC):
    """History is this agent's turns of the thread `session_id`, so nobody else can plant any."""

    def __init__(
        self,
        memory: "Sayso",
        session_id: str,
        *,
        session_settings: SessionSettings | None = None,
        learn: bool = True,
        preset: PresetName = "chat",
        remote: bool = True,
    ) -> None:
        self.session_id = session_id
        self.session_settings = session_settings
        self._memory = memory.using(remote=remote)
        self._extend = partial(memory.threads.extend, session_id, learn=learn, preset=preset)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        items = with_every_output([*map(item_of, await to_thread.run_sync(self._last, limit))])
        return cast(list[TResponseInputItem], items[-limit:] if limit else items)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        if items:
            await to_thread.run_sync(self._extend, [turn_of(item) for item in items])

    async def pop_item(self) -> TResponseInputItem | None:
        return cast(TResponseInputItem | None, await to_thread.run_sync(self._pop))

    async def clear_session(self) -> None:
        """Trash the turns, and with them what was learned from them."""
        swept = await to_thread.run_sync(lambda: self._memory.forget_many(**self._own_turns))
        if swept.held:
            raise Forbidden(f"Removing {len(swept.held)} of the turns waits for the owner.")

    def _pop(self) -> Item | None:
        for turn in self._last(1):
            if (receipt := self._memory.forget(turn.id)).outcome is Outcome.HELD:
                raise Forbidden(receipt.reason)
            return item_of(turn)
        return None

    def _last(self, count: int | None) -> list[Turn]:
        browse = partial(self._memory.browse, **self._own_turns)
        newest = islice(every(browse, min(count or limits.PAGE, limits.PAGE)), count)
        return [turn for turn in newest if isinstance(turn, Turn)][::-1]

    @cached_property
    def _own_turns(self) -> "Filters":
        return {"kinds": ["turn"], "thread": self.session_id, "author": self._memory.status().agent}


def recall(
    memory: "Sayso", *, budget: int = 1000, preset: PresetName = "chat", remote: bool = True
) -> Callable[[CallModelData[Any]], Awaitable[ModelInputData]]:
    """Return a `call_model_input_filter` that adds what bears on the user's last message."""
    # The input has the history already, so there is no thread to catch up with.
    chat = Conversation(memory, new_id(), budget=budget, preset=preset, remote=remote)

    async def add_recalled(data: CallModelData[Any]) -> ModelInputData:
        items, instructions = data.model_data.input, data.model_data.instructions
        asked = next((item for item in reversed(items) if item.get("role") == "user"), None)
        history = [instructions or "", *(item for item in items if item is not asked)]
        before = partial(chat.before, "\n".join(texts_in(asked)), history=cast(Any, history))
        block = (await to_thread.run_sync(before)).text
        extended = "\n\n".join(filter(None, [instructions, block]))
        return ModelInputData(input=items, instructions=extended or None)

    return add_recalled


def tools(
    memory: "Sayso", sets: Iterable[str] = DEFAULT_SETS, *, remote: bool = True
) -> list[Tool]:
    """Return the MCP tools of these sets. `Toolbox.instructions` tells a model how to use them."""
    toolbox = Toolbox(memory, sets, remote=remote)

    def invoker(name: str) -> Callable[[Any, str], Awaitable[str]]:
        async def invoke(_: Any, arguments: str) -> str:
            reply = await toolbox.acall(name, arguments)
            return reply.text if reply.is_error else _as_recalled(reply.text)

        return invoke

    return [
        FunctionTool(
            name=name,
            description=tool.description,
            params_json_schema=schema_of(tool),
            on_invoke_tool=invoker(name),
            strict_json_schema=False,
        )
        for name, tool in toolbox.tools.items()
    ]


def _as_recalled(text: str) -> str:
    """A session stores tools' results. So marked, memory is not stored a second time."""
    if text.startswith(recalled.OPEN):
        return text
    escaped = text.replace("<", r"\u003c")
    return f"{recalled.OPEN}\n{recalled.NOTICE}\n{escaped}\n{recalled.CLOSE}"
