"""The ASGI application: REST, events, monitoring, MCP and the dashboard behind one guard."""

import os
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache

from anyio import create_task_group, sleep, to_thread
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from sayso.api.hosting import Host
from sayso.api.linking import tending_links
from sayso.api.oauth import Authority
from sayso.api.wire import EVENTS_PATH
from sayso.core.errors import Unavailable
from sayso.server import mcp_mount, problems
from sayso.server.archives import add_archives
from sayso.server.events import Events
from sayso.server.feeds import add_feeds
from sayso.server.guard import Guard
from sayso.server.invites import add_redeeming
from sayso.server.iranti import add_iranti
from sayso.server.oauth.sign_in import SignIn
from sayso.server.oauth.site import Site
from sayso.server.observing import Metrics, Observer
from sayso.server.openapi import openapi_document
from sayso.server.options import ServerOptions, origin_of
from sayso.server.requests import admitted
from sayso.server.rest import add_operations
from sayso.server.uploads import add_upload
from sayso.upkeep.runner import Runner
from sayso.web import site as dashboard

_TIDY_SECONDS = 2


def create_app(
    store: Host | str | os.PathLike[str] | None = None, options: ServerOptions | None = None
) -> Starlette:
    """Serve a `Host`, or open a store by name as `sayso.open` does, and close it at shutdown.

    Set the event `app.state.closing` when shutdown begins, to end the open event streams.
    """
    options = options or ServerOptions()
    host = store if isinstance(store, Host) else Host.open(store)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            if host is not store:
                running.callback(host.close)
            await running.enter_async_context(mcp_transport)
            if options.maintain_every:
                archivist = Runner(host.store, 3600 * options.maintain_every)
                running.enter_context(archivist.in_background())
            if options.sync_every:
                running.enter_context(tending_links(host.store, options.sync_every))
            chores = await running.enter_async_context(create_task_group())
            running.callback(chores.cancel_scope.cancel)
            chores.start_soon(_tidy, host)
            threading.Thread(target=host.load_model, name="sayso-model", daemon=True).start()
            yield

    app = Starlette(lifespan=lifespan, exception_handlers=problems.HANDLERS)
    app.router.redirect_slashes = False
    app.state.closing = threading.Event()
    events = Events(host, app.state.closing)
    metrics = Metrics(lambda: events.open_streams.total())
    add_operations(app, host)
    add_upload(app, host)
    add_archives(app, host)
    add_redeeming(app, host)
    if "iranti" in options.compat:
        add_iranti(app, host)
    add_feeds(app, host)
    app.router.add_route(EVENTS_PATH, events, methods=["GET"])  # type: ignore[arg-type]
    _add_monitoring(app, host, metrics)
    site = Site(options.public_url)
    sign_in = app.state.sign_in = SignIn(Authority(host), site)
    mcp_transport = mcp_mount.mount(app, host, site, sign_in)
    app.router.routes += [*sign_in.routes(), *dashboard.routes(host, sign_in)]
    _add_middleware(app, options, metrics)
    return app


async def _tidy(host: Host) -> None:
    """Do what calls do as they go, and so would leave undone after the last of a burst."""
    while True:
        await sleep(_TIDY_SECONDS)
        await to_thread.run_sync(host.store.activity.flush)
        await to_thread.run_sync(host.store.index.release_idle)


def _add_monitoring(app: Starlette, host: Host, metrics: Metrics) -> None:
    @cache
    def openapi() -> bytes:
        return bytes(JSONResponse(openapi_document()).body)

    async def describe(request: Request) -> Response:
        return Response(await to_thread.run_sync(openapi), media_type="application/json")

    async def alive(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(request: Request) -> Response:
        if app.state.closing.is_set() or not await to_thread.run_sync(host.is_ready):
            raise Unavailable("The server is not ready.")
        return await alive(request)

    async def measure(request: Request) -> Response:
        (await admitted(host, request)).require("metrics:read")
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    app.add_route("/openapi.json", describe)
    app.add_route("/healthz", alive)
    app.add_route("/readyz", ready)
    app.add_route("/metrics", measure)


def _add_middleware(app: Starlette, options: ServerOptions, metrics: Metrics) -> None:
    """The last added is the first to see a request."""
    if options.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=[origin_of(url) or url for url in options.allowed_origins],
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "WWW-Authenticate"],
        )
    app.add_middleware(Guard, options)
    app.add_middleware(Observer, metrics, app.routes)
