"""MCP at /mcp: stateless, for a key or an OAuth access token, and never as the owner."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from anyio import CapacityLimiter, to_thread
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sayso.api.handle import Sayso, binding
from sayso.api.hosting import Host
from sayso.api.oauth import Authority
from sayso.compat.tool_sets import FOREIGN_INSTRUCTIONS, choose_tools, instructions_for
from sayso.core.errors import InvalidInput, SaysoError, Unauthenticated
from sayso.mcp import server as mcp_server
from sayso.mcp.instructions import INSTRUCTIONS
from sayso.mcp.reply import Reply
from sayso.mcp.tool import Tool
from sayso.server.oauth.consent import ConsentPage
from sayso.server.oauth.endpoints import Endpoints
from sayso.server.oauth.sign_in import SignIn
from sayso.server.oauth.site import (
    MCP_PATH,
    RESOURCE_METADATA_PATH,
    Site,
    single_valued,
)
from sayso.server.options import DEFAULT_MAX_BODY
from sayso.server.problems import fit_for_strangers, problem_for
from sayso.server.requests import charged, placed, token_in

_ADMISSION = "sayso.mcp"

_WAITING_CALLS = 500


def mount(
    app: Starlette, host: Host, site: Site, sign_in: SignIn
) -> AbstractAsyncContextManager[None]:
    """Add /mcp and OAuth's routes. The app's lifespan must enter what this returns."""
    authority = sign_in.authority
    endpoint = _McpEndpoint(host, authority, site)
    app.router.routes += [
        Route(MCP_PATH, endpoint),
        *Endpoints(authority, site).routes(),
        *ConsentPage(authority, site, sign_in).routes(),
    ]
    return endpoint.running()


@dataclass(frozen=True)
class _Admission:
    memory: Sayso
    tools: Mapping[str, Tool]


class _McpEndpoint:
    def __init__(self, host: Host, authority: Authority, site: Site) -> None:
        self._host = host
        self._authority = authority
        self._site = site
        # Apart, so that agents who wait for a message do not use up everyone's threads.
        self._waiting = CapacityLimiter(_WAITING_CALLS)
        # The app's guard checks Host, Origin and the body's size, for this route as for all.
        self._transports = {
            instructions: StreamableHTTPSessionManager(
                mcp_server.build_server(
                    lambda call: _admission(call).tools, self._run, instructions
                ),
                json_response=True,
                stateless=True,
                max_request_body_size=DEFAULT_MAX_BODY,
            )
            for instructions in (INSTRUCTIONS, FOREIGN_INSTRUCTIONS)
        }

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            for transport in self._transports.values():
                await running.enter_async_context(transport.run())
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            scope[_ADMISSION] = await self._admit(request)
        except SaysoError as error:
            await self._refusal(request, error)(scope, receive, send)
        else:
            transport = self._transports[instructions_for(scope[_ADMISSION].tools)]
            await transport.handle_request(scope, receive, send)

    async def _admit(self, request: Request) -> _Admission:
        caller, key = await to_thread.run_sync(self._authority.admit, token_in(request))
        charged(self._host, request, caller, key)
        # Many clients take a URL and no headers.
        asked = single_valued(request.query_params.multi_items())
        if asked.keys() - {"project", "tools"}:
            raise InvalidInput(
                f"The address {MCP_PATH} takes only the parameters project and tools."
            )
        caller = caller.using(**binding(None, None, asked.get("project")))
        tools = choose_tools(asked.get("tools", "").split(","))
        return _Admission(self._host.handle(placed(caller, request)).using(remote=True), tools)

    async def _run(self, call: mcp_server.Request, tool: Tool, arguments: dict[str, Any]) -> Reply:
        threads = self._waiting if arguments.get("wait") else None
        return await to_thread.run_sync(
            tool.call, lambda: _admission(call).memory, arguments, limiter=threads
        )

    def _refusal(self, request: Request, error: SaysoError) -> Response:
        response = problem_for(fit_for_strangers(error))
        if isinstance(error, Unauthenticated):
            metadata = self._site.origin(request) + RESOURCE_METADATA_PATH + MCP_PATH
            fault = 'error="invalid_token", ' if "authorization" in request.headers else ""
            response.headers["WWW-Authenticate"] = f'Bearer {fault}resource_metadata="{metadata}"'
        return response


def _admission(call: mcp_server.Request) -> _Admission:
    assert isinstance(call.request, Request)
    admission: _Admission = call.request.scope[_ADMISSION]
    return admission
