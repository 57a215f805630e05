"""The MCP tools, for plain tool calling with OpenAI's and Anthropic's APIs. It needs no SDK."""

import json
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from anyio import to_thread

from sayso.adapters.models_handle import ModelsHandle
from sayso.core.errors import InvalidInput
from sayso.mcp.instructions import INSTRUCTIONS
from sayso.mcp.reply import Reply, failure, no_such_tool
from sayso.mcp.tool import Tool
from sayso.mcp.tools import DEFAULT_SET, choose_tools

if TYPE_CHECKING:
    from sayso import Sayso

# Bare names such as `search` and `get` would collide with an application's own tools.
PREFIX = "memory_"

DEFAULT_SETS = (DEFAULT_SET,)


def named_tools(sets: Iterable[str]) -> dict[str, Tool]:
    """With no sets, there are no tools."""
    chosen = [sets] if isinstance(sets, str) else list(sets)
    tools = choose_tools(chosen) if chosen else {}
    return {PREFIX + name: tool for name, tool in tools.items()}


class Toolbox:
    """Definitions to send with a request, and answers to the calls in its response.

        toolbox = Toolbox(memory)
        response = client.messages.create(tools=toolbox.anthropic(), ...)
        results = toolbox.answer(response.content)

    Say `remote=False` of a model on this machine, and it gets local-only memory too.
    """

    instructions = f"{INSTRUCTIONS}\nEach of these tools' names begins with {PREFIX}."

    def __init__(
        self, memory: "Sayso", sets: Iterable[str] = DEFAULT_SETS, *, remote: bool = True
    ) -> None:
        self.tools = named_tools(sets)
        self._memory = ModelsHandle(memory, remote=remote)

    def openai(self) -> list[Any]:
        """Return the `tools` of a Chat Completions request."""
        return [{"type": "function", "function": each} for each in self._defined("parameters")]

    def openai_responses(self) -> list[Any]:
        """Return the `tools` of a Responses request."""
        # Strict mode allows neither optional arguments nor a value of any shape.
        return [
            {"type": "function", **each, "strict": False} for each in self._defined("parameters")
        ]

    def anthropic(self) -> list[Any]:
        """Return the `tools` of a Messages request."""
        return self._defined("input_schema")

    def call(self, name: str, arguments: str | Mapping[str, Any] | None = None) -> Reply:
        """Run one tool. A failure is a reply too, which tells the model what to do next."""
        if name not in self.tools:
            return no_such_tool(name, self.tools)
        try:
            return self.tools[name].call(self._memory, _parsed(arguments))
        except InvalidInput as error:
            return failure(error)

    async def acall(self, name: str, arguments: str | Mapping[str, Any] | None = None) -> Reply:
        return await to_thread.run_sync(self.call, name, arguments)

    def answer(self, calls: Iterable[Any] | None) -> list[Any]:
        """Run the calls to these tools, in order, and return their results in that API's form.

        `calls` is `message.tool_calls`, `response.output` or `response.content`, as the SDK's
        objects or as dicts. Text, and calls to other tools, are left to the caller.
        """
        results: list[dict[str, Any]] = []
        for given in calls or ():
            call = given if isinstance(given, Mapping) else given.model_dump()
            asked = call.get("function") or call
            if asked.get("name") not in self.tools or call.get("type") not in _CALLS:
                continue
            reply = self.call(asked["name"], asked.get("arguments", asked.get("input")))
            results.append(_result(call, reply))
        return results

    def _defined(self, schema_key: str) -> list[dict[str, Any]]:
        return [
            {"name": name, "description": tool.description, schema_key: schema_of(tool)}
            for name, tool in self.tools.items()
        ]


_CALLS = ("function", "function_call", "tool_use")


def schema_of(tool: Tool) -> dict[str, Any]:
    """Return a copy, since frameworks edit schemas in place."""
    return deepcopy(tool.input_schema)


def _result(call: Mapping[str, Any], reply: Reply) -> dict[str, Any]:
    match call["type"]:
        case "function":
            return {"role": "tool", "tool_call_id": call["id"], "content": reply.text}
        case "function_call":
            return {
                "type": "function_call_output",
                "call_id": call["call_id"],
                "output": reply.text,
            }
    return {
        "type": "tool_result",
        "tool_use_id": call["id"],
        "content": reply.text,
        "is_error": reply.is_error,
    }


def _parsed(arguments: str | Mapping[str, Any] | None) -> Mapping[str, Any]:
    try:
        parsed = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {}
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The arguments are not JSON ({error})") from None
    if not isinstance(parsed, Mapping):
        raise InvalidInput("The arguments must be a JSON object")
    return parsed
