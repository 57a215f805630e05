"""Anthropic's SDK: its memory tool over versioned documents, and Sayso's tools for its runner.

client.beta.messages.tool_runner(tools=[MemoryTool(memory), *tools(memory)], ...)
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from anyio import to_thread

from sayso.adapters.memory_files import MemoryFiles
from sayso.adapters.models_handle import ModelsHandle
from sayso.adapters.tools import DEFAULT_SETS, Toolbox, schema_of
from sayso.core.errors import SaysoError
from sayso.mcp.reply import Reply
from sayso.mcp.tool import Arguments
from sayso.settings.installation import importing_extra

with importing_extra("anthropic"):
    from anthropic import beta_async_tool, beta_tool
    from anthropic.lib.tools import ToolError
    from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
    from anthropic.types.beta import BetaCacheControlEphemeralParam

if TYPE_CHECKING:
    from sayso import Sayso


class MemoryTool(BetaAbstractMemoryTool):
    """Agents in one project share the files, unless they are `private`."""

    def __init__(
        self,
        memory: "Sayso",
        *,
        private: bool = False,
        remote: bool = True,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = MemoryFiles(ModelsHandle(memory, remote=remote), private=private)

    def _carry_out(self, command: Any) -> str:
        return _carried_out(self._files, command)

    view = create = str_replace = insert = delete = rename = _carry_out

    def clear_all_memory(self) -> str:
        return self._files.clear()


class AsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """`MemoryTool`, for `AsyncAnthropic`."""

    def __init__(
        self,
        memory: "Sayso",
        *,
        private: bool = False,
        remote: bool = True,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = MemoryFiles(ModelsHandle(memory, remote=remote), private=private)

    async def _carry_out(self, command: Any) -> str:
        return await to_thread.run_sync(_carried_out, self._files, command)

    view = create = str_replace = insert = delete = rename = _carry_out

    async def clear_all_memory(self) -> str:
        return await to_thread.run_sync(self._files.clear)


def tools(memory: "Sayso", sets: Iterable[str] = DEFAULT_SETS, *, remote: bool = True) -> list[Any]:
    """Return the MCP tools of these sets, by which a model reaches what others have stored."""
    toolbox = Toolbox(memory, sets, remote=remote)

    def caller(name: str) -> Callable[..., str]:
        def call(**arguments: Any) -> str:
            return _text(toolbox.call(name, arguments))

        return call

    return _declared(toolbox, beta_tool, caller)


def async_tools(
    memory: "Sayso", sets: Iterable[str] = DEFAULT_SETS, *, remote: bool = True
) -> list[Any]:
    """`tools`, for `AsyncAnthropic`."""
    toolbox = Toolbox(memory, sets, remote=remote)

    def caller(name: str) -> Callable[..., Any]:
        async def call(**arguments: Any) -> str:
            return _text(await toolbox.acall(name, arguments))

        return call

    return _declared(toolbox, beta_async_tool, caller)


def _declared(
    toolbox: Toolbox, declare: Callable[..., Any], caller: Callable[[str], Callable[..., Any]]
) -> list[Any]:
    return [
        declare(caller(name), name=name, description=tool.description, input_schema=schema_of(tool))
        for name, tool in toolbox.tools.items()
    ]


def _text(reply: Reply) -> str:
    if reply.is_error:
        raise ToolError(reply.text)
    return reply.text


def _carried_out(files: MemoryFiles, command: Any) -> str:
    """The SDK hands over whatever the model wrote, unchecked."""
    given = {name: value for name, value in command if value is not None}
    method: Callable[..., str] = getattr(files, given.pop("command"))
    try:
        return method(**Arguments(method).checked(given))
    except SaysoError as error:
        raise ToolError(str(error)) from error
