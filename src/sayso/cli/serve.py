"""`sayso serve`."""

import gc
from contextlib import closing, nullcontext
from typing import Annotated, Literal

import typer
from typer import Option

from sayso.api.throttle import DEFAULT_RATE_LIMIT
from sayso.cli import terminal
from sayso.cli.commands import command
from sayso.cli.invocation import Invocation
from sayso.core.errors import InvalidInput

_HOST = Option(metavar="ADDRESS", envvar="SAYSO_SERVE_HOST", help="The address to listen on.")
_PORT = Option(min=0, max=65535, envvar="SAYSO_SERVE_PORT", help="The port; 0 picks a free one.")
_PUBLIC_URL = Option(metavar="URL", envvar="SAYSO_PUBLIC_URL", help="Its address behind a proxy.")
_NAMES = Option(metavar="NAME", envvar="SAYSO_ALLOW_HOST", help="Another name that it answers to.")
_ORIGINS = Option(
    metavar="URL", envvar="SAYSO_ALLOW_ORIGIN", help="A web site whose pages may call it."
)
_RATE = Option(
    min=1, envvar="SAYSO_RATE_LIMIT", help="Requests a minute, for a key with no limit of its own."
)
_BODY = Option(min=1, envvar="SAYSO_MAX_BODY_MIB", help="The largest request, in MiB.")
_MAINTAIN = Option(
    metavar="HOURS", envvar="SAYSO_MAINTAIN_EVERY", help="How often the archivist runs; 0 is never."
)
_COMPAT = Option(metavar="iranti", envvar="SAYSO_COMPAT", help="Also serve this system's routes.")
_SYNC = Option(
    min=0, metavar="SECONDS", envvar="SAYSO_SYNC_EVERY", help="For peers and feeds; 0 is never."
)
_ANNOUNCE = Option("--announce", envvar="SAYSO_ANNOUNCE", help="Let `peers discover` find it.")
_LOG = Option(envvar="SAYSO_LOG_LEVEL", help="How much to log, as JSON lines on stderr.")


def register(app: typer.Typer) -> None:
    command(app)(serve)


def serve(
    run: Invocation,
    host: Annotated[str, _HOST] = "127.0.0.1",
    port: Annotated[int, _PORT] = 7297,
    public_url: Annotated[str | None, _PUBLIC_URL] = None,
    allow_host: Annotated[list[str] | None, _NAMES] = None,
    allow_origin: Annotated[list[str] | None, _ORIGINS] = None,
    rate_limit: Annotated[int, _RATE] = DEFAULT_RATE_LIMIT,
    max_body_mib: Annotated[int, _BODY] = 128,
    maintain_every: Annotated[float, _MAINTAIN] = 24,
    compat: Annotated[list[str] | None, _COMPAT] = None,
    sync_every: Annotated[float, _SYNC] = 60,
    announce: Annotated[bool, _ANNOUNCE] = False,
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _LOG] = "info",
) -> None:
    """Serve the store over REST and MCP. The first start makes the owner's key.

    Examples:
      sayso serve
      sayso serve --store postgresql://sayso@db/sayso --public-url https://memory.example
    """
    from sayso.api.hosting import Host
    from sayso.mesh.discovery import announcing
    from sayso.server import ServerOptions, create_app, running
    from sayso.server.observing import log_to_stderr

    if run.is_remote:
        raise InvalidInput("store: is a server already. Give --store a folder or a database's URL.")
    log_to_stderr(log_level)
    # All that can fail comes before the first key is made, since that is shown only once.
    with running.listen(host, port) as listener:
        is_exposed = not running.is_loopback(listener)
        options = ServerOptions(
            public_url=public_url,
            allowed_hosts=allow_host or (),
            any_address=is_exposed,
            allowed_origins=allow_origin or (),
            max_body=max_body_mib * 2**20,
            compat=compat or (),
            maintain_every=maintain_every,
            sync_every=sync_every,
        )
        known = announcing(*listener.getsockname()[:2]) if announce else nullcontext()
        with known, closing(Host.open(run.store, rate_limit=rate_limit)) as served:
            server = running.Server(create_app(served, options))
            server.stop_on_signals()
            if is_exposed and not (public_url or "").startswith("https://"):
                terminal.warn("Other machines can connect, without TLS. Put a proxy in front.")
            token = key.token if (key := served.first_key()) else None
            url = (public_url or running.url_of(listener)).rstrip("/")
            run.print({"url": url, "store": served.location, "token": token}, _greet)
            # Or requests would wait while each full collection went through every module.
            gc.freeze()
            server.run([listener])


def _greet(facts: dict[str, str | None]) -> None:
    url, token = facts["url"], facts["token"]
    terminal.line(("Sayso is serving ", "bold"), f"{facts['store']} at {url}\n")
    if token:
        terminal.line("This is the owner's key. Keep it safe: it is shown only this once.\n")
        terminal.line((f"  export SAYSO_TOKEN={token}\n", "bold"))
    else:
        terminal.line("If the owner's key is lost, make another on this machine, with the same")
        terminal.line("--store: sayso keys create owner --role owner --owner\n")
    for label, how in (
        ("Dashboard", f"{url}/"),
        ("Agent's key", f"sayso keys create planner --store {url}"),
        ("Command line", f'sayso search "deadline" --store {url}'),
        ("Python", f'sayso.open("{url}", token=...)'),
        ("REST", f'curl -H "Authorization: Bearer $SAYSO_TOKEN" {url}/v1/status'),
        ("OpenAPI", f"{url}/openapi.json"),
        ("MCP", f"{url}/mcp"),
    ):
        terminal.line(f"  {label:<14}{how}")
