"""The route table, served."""

from collections import defaultdict
from operator import attrgetter

from anyio import CapacityLimiter, to_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from sayso.api.hosting import Host
from sayso.api.routes import ROUTES
from sayso.api.wire import Route
from sayso.core.doors import door
from sayso.core.errors import InvalidInput
from sayso.governance.caller import Caller
from sayso.server.requests import admit, admitted, body_arguments, query_arguments

_THREADS = 32
_WAITING_THREADS = 500

# The server buffers this much of any request. Only a longer body waits until its key is checked,
# which takes one more turn in a thread.
_SHORT_BODY = 64 * 2**10


def add_operations(app: Starlette, host: Host) -> None:
    by_path: defaultdict[str, dict[str, Route]] = defaultdict(dict)
    for route in ROUTES:
        for method, path in ((route.method, route.path), route.with_body):
            by_path[path][method] = route
    # Apart, so that neither writers who queue for the journal nor long polls keep a reader waiting.
    reading, writing = CapacityLimiter(_THREADS), CapacityLimiter(_THREADS)
    waiting = CapacityLimiter(_WAITING_THREADS)

    def add(path: str, routes: dict[str, Route]) -> None:
        async def endpoint(request: Request) -> Response:
            route = routes["GET" if request.method == "HEAD" else request.method]
            has_body = request.method not in ("GET", "HEAD")
            caller = await admitted(host, request) if has_body and _may_be_long(request) else None
            body = await request.body() if has_body else None
            threads = reading if route.method == "GET" else writing
            if route.name.endswith(".wait"):
                threads = waiting
            result = await to_thread.run_sync(
                _run, host, route, caller, request, body, limiter=threads
            )
            return Response(result, media_type="application/json")

        app.add_route(path, endpoint, methods=list(routes))

    for path, routes in by_path.items():
        add(path, routes)


def _may_be_long(request: Request) -> bool:
    declared = request.headers.get("content-length", "")
    is_chunked = "transfer-encoding" in request.headers
    return is_chunked or not declared.isdecimal() or int(declared) > _SHORT_BODY


def _run(
    host: Host, route: Route, caller: Caller | None, request: Request, body: bytes | None
) -> bytes:
    caller = caller or admit(host, request)
    if body is None:
        arguments = query_arguments(request, route.schema)
    elif request.scope["query_string"]:
        # Ignoring `?private=true` would publish what was meant to be private.
        raise InvalidInput("This route takes its arguments in a JSON body, and none in the URL.")
    else:
        arguments = body_arguments(body)
    with door("rest"):
        return route.dump(attrgetter(route.name)(host.handle(caller))(**arguments))
