"""`sayso serve --compat iranti`: Iranti's routes, under Sayso's keys."""

import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from anyio import to_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from sayso.api.handle import Sayso
from sayso.api.hosting import Host
from sayso.api.throttle import RateLimited
from sayso.api.wire import BINDING_HEADERS
from sayso.compat.iranti.routes import ROUTES, Route
from sayso.compat.results import as_json
from sayso.core.doors import door
from sayso.core.errors import InvalidInput, SaysoError, VersionConflict
from sayso.server.problems import problem_for
from sayso.server.requests import body_arguments, charged, placed, token_in


def add_iranti(app: Starlette, host: Host) -> None:
    app.add_route("/health", _health)
    for route in ROUTES:
        app.add_route(route.path, _endpoint(host, route), methods=[route.method])


async def _health(request: Request) -> Response:
    return _response({"status": "ok", "version": version("sayso"), "provider": "sayso"})


def _endpoint(host: Host, route: Route) -> Callable[[Request], Awaitable[Response]]:
    def run(memory: Sayso, arguments: dict[str, Any]) -> Response:
        with door("iranti"):
            return _response(route.run(memory, arguments))

    async def endpoint(request: Request) -> Response:
        try:
            memory = await _admitted(host, request)
            is_post = route.method == "POST"
            given = body_arguments(await request.body()) if is_post else request.query_params
            return await to_thread.run_sync(run, memory, {**given, **request.path_params})
        except SaysoError as error:
            return _refusal(error)

    return endpoint


async def _admitted(host: Host, request: Request) -> Sayso:
    token = request.headers.get("x-iranti-key") or token_in(request)
    caller = charged(host, request, *await to_thread.run_sync(host.admit, token))
    # What these clients read goes into prompts, so it is for a remote model unless they say not.
    is_remote = request.headers.get(BINDING_HEADERS["remote"]) != "false"
    return host.handle(placed(caller, request)).using(remote=is_remote)


def _refusal(error: SaysoError) -> Response:
    """The client knows bad input only as 400."""
    ours = problem_for(error)
    status, body = ours.status_code, dict[str, Any](error=str(error))
    if isinstance(error, InvalidInput | VersionConflict):
        status, body["code"] = 400, "VALIDATION_ERROR"
    elif isinstance(error, RateLimited):
        body |= {"code": "RATE_LIMIT_EXCEEDED", "retryAfter": error.retry_after}
    elif status == 403:
        body = {"error": "Forbidden", "reason": str(error)}
    headers = {n: ours.headers[n] for n in ("retry-after", "www-authenticate") if n in ours.headers}
    return Response(json.dumps(body), status, headers, "application/json")


def _response(result: object) -> Response:
    return Response(as_json(result), media_type="application/json")
