"""Finding servers on the local network by mDNS. It lists candidates, and never links one."""

import ipaddress
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from sayso.core.errors import InvalidInput, Unavailable
from sayso.core.peer_records import Candidate
from sayso.settings.installation import missing_extra

_SERVICE = "_sayso._tcp.local."
_LONGEST_LABEL = 50


def discover(seconds: float, interface: str | None) -> list[Candidate]:
    """The address is the one announced for the service: no text of a stranger's becomes a URL."""
    names: set[str] = set()
    with _responder(interface) as (zeroconf, responder):
        zeroconf.ServiceBrowser(responder, _SERVICE, [lambda name, **_: names.add(name)])
        time.sleep(seconds)
        found = [responder.get_service_info(_SERVICE, name, timeout=500) for name in sorted(names)]
    return [
        Candidate(name=_printable(info.get_name()), url=f"http://{address}:{info.port}")
        for info in filter(None, found)
        for address in info.parsed_addresses(zeroconf.IPVersion.V4Only)
    ]


@contextmanager
def announcing(address: str, port: int) -> Iterator[None]:
    """Announce a server that listens on an IPv4 address, or on all of them."""
    is_everywhere = address == "0.0.0.0"
    with _responder(None if is_everywhere else address) as (zeroconf, responder):
        from ifaddr import get_adapters

        local = (str(each.ip) for adapter in get_adapters() for each in adapter.ips if each.is_IPv4)
        own = [each for each in local if not each.startswith("127.")]
        label = f"{socket.gethostname().partition('.')[0][:_LONGEST_LABEL]}-{port}"
        info = zeroconf.ServiceInfo(
            _SERVICE,
            f"{label}.{_SERVICE}",
            port=port,
            parsed_addresses=own if is_everywhere else [address],
            server=f"sayso-{label}.local.",
        )
        responder.register_service(info, allow_name_change=True)
        yield


@contextmanager
def _responder(interface: str | None) -> Iterator[tuple[Any, Any]]:
    try:
        import zeroconf
    except ImportError:
        raise Unavailable(missing_extra("discovery", "Discovery")) from None
    try:
        chosen = (
            [str(ipaddress.IPv4Address(interface))] if interface else zeroconf.InterfaceChoice.All
        )
    except ValueError:
        raise InvalidInput("interface: must be one of this machine's IPv4 addresses") from None
    try:
        responder = zeroconf.Zeroconf(chosen, ip_version=zeroconf.IPVersion.V4Only)
    except (OSError, RuntimeError) as error:
        raise Unavailable(f"mDNS cannot be used here: {error}") from None
    with closing(responder):
        yield zeroconf, responder


def _printable(name: str) -> str:
    return "".join(each for each in name if each.isprintable())
