"""Running the application under uvicorn, on a socket that is bound before anything else is done."""

import errno
import ipaddress
import signal
import socket
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette

from sayso.core.errors import Unavailable

_SHUTDOWN_SECONDS = 20

# Longer than proxies keep an idle connection, so that they never reuse one that is closing.
_IDLE_SECONDS = 75

# The longest query, percent-encoded, beside the longest metadata filter.
_LONGEST_HEAD = 2 * 2**20

_PORTS_TRIED = 100


class Server(uvicorn.Server):
    def __init__(self, app: Starlette) -> None:
        config = uvicorn.Config(
            app,
            http="h11",
            ws="none",
            lifespan="on",
            log_config=None,
            # Its lines hold query strings.
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            h11_max_incomplete_event_size=_LONGEST_HEAD,
        )
        super().__init__(config)
        self._closing = app.state.closing

    def stop_on_signals(self) -> None:
        """uvicorn raises the signal again once it has shut down, which would skip our clean-up."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn waits for every response to finish, which a stream does only when told.
        self._closing.set()
        await super().shutdown(sockets)


def listen(address: str, port: int) -> socket.socket:
    try:
        return _bound(address, port)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) != errno.EADDRINUSE:
            raise Unavailable(f"Cannot listen on {address!r}, port {port}: {error}") from error
    for other in range(port + 1, min(port + _PORTS_TRIED, 2**16)):
        with suppress(OSError), _bound(address, other):
            break
    else:
        other = 0
    raise Unavailable(f"Port {port} is in use on {address}. Try `sayso serve --port {other}`.")


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket) -> str:
    """Return the address at which this machine reaches the listener."""
    name, port = listener.getsockname()[:2]
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(name, name)
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def _bound(address: str, port: int) -> socket.socket:
    if not address.strip():
        # The socket module would take it to mean every interface.
        raise OSError("the address is empty")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    listener = socket.create_server((address.strip("[]"), port), family=family)
    # asyncio sets this only on sockets that it made, and without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
