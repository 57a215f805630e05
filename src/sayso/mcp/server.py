"""The tools as an MCP server, for any transport."""

from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext

from sayso.mcp.instructions import INSTRUCTIONS
from sayso.mcp.reply import Reply, no_such_tool
from sayso.mcp.tool import Effect, Tool

Request = ServerRequestContext[Any, Any]


def build_server(
    tools_for: Callable[[Request], Mapping[str, Tool]],
    run: Callable[[Request, Tool, dict[str, Any]], Awaitable[Reply]],
    instructions: str = INSTRUCTIONS,
) -> Server[Any]:
    """The transport says which tools a request is offered, and runs them as its caller."""

    async def list_tools(request: Request, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool) for tool in tools_for(request).values()])

    async def call_tool(
        request: Request, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tools = tools_for(request)
        if call.name in tools:
            reply = await run(request, tools[call.name], call.arguments or {})
        else:
            reply = no_such_tool(call.name, tools)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=reply.text)],
            structured_content=reply.data,
            is_error=reply.is_error,
        )

    return Server(
        "sayso",
        title="Sayso",
        version=version("sayso"),
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _listed(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect is Effect.READS,
            destructive_hint=tool.effect is Effect.REPLACES,
            open_world_hint=False,
        ),
    )
