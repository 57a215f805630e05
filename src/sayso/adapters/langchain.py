"""Middleware for LangChain's agents: it recalls before the model, and stores after the run."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

from anyio import to_thread

from sayso import Sayso
from sayso.adapters.tools import DEFAULT_SETS, Toolbox, named_tools, schema_of
from sayso.core.names import new_id
from sayso.core.recall_records import PresetName
from sayso.integrations import Conversation
from sayso.mcp.tool import Tool
from sayso.settings.installation import importing_extra

with importing_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
    from langchain_core.tools import StructuredTool, ToolException
    from langgraph.config import get_config
    from langgraph.runtime import Runtime, get_runtime


class SaysoMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """`create_agent(model, middleware=[SaysoMiddleware(memory)])`.

    To serve many users, give a function from the run's `context` to that user's handle.
    `tools` are tool sets; `()` offers none. Say `remote=False` of a model on this machine.
    """

    def __init__(
        self,
        memory: Sayso | Callable[[Any], Sayso],
        *,
        tools: Iterable[str] = DEFAULT_SETS,
        budget: int = 1000,
        preset: PresetName = "chat",
        remote: bool = True,
    ) -> None:
        self._sets = [tools] if isinstance(tools, str) else list(tools)
        self._memory = memory
        self._conversation = partial(Conversation, budget=budget, preset=preset, remote=remote)
        self._toolbox = lru_cache(1)(partial(Toolbox, sets=self._sets, remote=remote))
        self.tools = [self._tool(*each) for each in named_tools(self._sets).items()]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._with_recall(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await to_thread.run_sync(self._with_recall, request))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        messages = state["messages"]
        answered = bool(messages) and isinstance(messages[-1], AIMessage)
        asked = _unanswered(messages[:-1] if answered else messages)
        self._chat(runtime).after(_text(asked), messages[-1].text if answered else None)

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await to_thread.run_sync(self.after_agent, state, runtime)

    def _with_recall(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        asked, system = _unanswered(request.messages), request.system_message
        earlier = [each for each in (system, *request.messages) if each and each not in asked]
        history = [each.text for each in earlier]
        recalled = self._chat(request.runtime).before(_text(asked), history=history).text
        added = "\n\n".join(filter(None, [Toolbox.instructions if self.tools else "", recalled]))
        return request.override(system_message=_extended(system, added)) if added else request

    def _chat(self, runtime: Runtime[Any]) -> Conversation:
        thread = get_config().get("configurable", {}).get("thread_id")
        name = new_id() if thread is None else str(thread)
        return self._conversation(self._memory_for(runtime.context), name)

    def _memory_for(self, context: Any) -> Sayso:
        return self._memory if isinstance(self._memory, Sayso) else self._memory(context)

    def _tool(self, name: str, tool: Tool) -> StructuredTool:
        def run(**arguments: Any) -> str:
            reply = self._toolbox(self._memory_for(get_runtime().context)).call(name, arguments)
            if reply.is_error:
                raise ToolException(reply.text)
            return reply.text

        return StructuredTool(
            name=name,
            description=tool.description,
            args_schema=schema_of(tool),
            func=run,
            handle_tool_error=True,
        )


def _unanswered(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Return what the user said last, unless the assistant has since ended a turn."""
    asked: list[AnyMessage] = []
    for message in reversed(messages):
        if isinstance(message, HumanMessage):
            asked.insert(0, message)
        elif asked or (isinstance(message, AIMessage) and not message.tool_calls):
            break
    return asked


def _text(messages: Sequence[AnyMessage]) -> str:
    return "\n\n".join(each.text for each in messages)


def _extended(system: SystemMessage | None, text: str) -> SystemMessage:
    if system is None:
        return SystemMessage(text)
    if isinstance(system.content, str):
        return system.model_copy(update={"content": f"{system.content}\n\n{text}"})
    return system.model_copy(update={"content": [*system.content, {"type": "text", "text": text}]})
