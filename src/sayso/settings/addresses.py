"""The ways to name a store: a folder, a database's or a server's URL, or `@name`."""

import ipaddress
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from sayso.core.errors import InvalidInput

THROWAWAY_STORE = ":memory:"
POSTGRES_SCHEMES = ("postgresql://", "postgres://")

_NAME = re.compile(r"\w[\w.-]{0,63}")

# A mistyped URL must not become a folder with a password in its name.
_MEANT_AS_URL = re.compile(r"://|^\s*(postgres(ql)?|https?)(:|//)|(^|\s)(dbname|password)=", re.I)

# A server's address without its scheme, which would otherwise quietly become an empty store.
_HOST_AND_PORT = re.compile(r"(?:\[[0-9a-f:]+\]|[\w.-]{2,}):\d{2,5}(?:/.*)?", re.I)

# libpq's other parameters can hold a password, name a file or change the host.
_PUBLIC_PARAMETER = re.compile(r"(schema|sslmode)=[\w-]*")


def is_server(store: str) -> bool:
    return store.lower().startswith(("http://", "https://"))


def is_named(store: str) -> bool:
    return store.startswith("@")


def is_folder(store: str) -> bool:
    return not (is_named(store) or _MEANT_AS_URL.search(store) or store == THROWAWAY_STORE)


def is_bare_address(store: str) -> bool:
    return _HOST_AND_PORT.fullmatch(store) is not None


def refuse_bare_address(store: str) -> None:
    if is_bare_address(store):
        raise InvalidInput(
            f"store: for a server write http://{store} or https://{store}, for a database a "
            f"postgresql:// URL, and for a folder ./{store}"
        )


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower().rstrip(".") == "localhost"
    return address.is_loopback or address.is_unspecified


def is_unencrypted(url: str) -> bool:
    """Tell whether what is sent to a server would cross a network in clear."""
    parts = urlsplit(url)
    return parts.scheme == "http" and not is_loopback(parts.hostname or "")


def store_name(name: str) -> str:
    """Return the name of a named store, given with or without its `@`."""
    bare = name.removeprefix("@")
    if not _NAME.fullmatch(bare):
        raise InvalidInput("name: must be up to 64 letters, digits, dots, dashes and underscores")
    return bare


def anchored(path: str, base: Path) -> str:
    """Make a path absolute, so that it means the same from every folder."""
    whole = base / os.path.expanduser(path)  # noqa: PTH111 - Path's raises for `~nobody`.
    # A path through `..` would stop working when the folder that it starts from is removed.
    return os.path.realpath(whole) if ".." in whole.parts else str(whole)


def without_credentials(store: str) -> str:
    """Return the form of a store's address that may be shown, or committed."""
    scheme, is_url, rest = store.partition("://")
    if not is_url:
        return "…" if _MEANT_AS_URL.search(store) else store
    credentials, _, address = rest.rpartition("@")
    if "?" in credentials:
        # Either part may be the password: this `@` can as well belong to a parameter.
        return f"{scheme}://…"
    address, _, query = address.partition("#")[0].partition("?")
    public = "&".join(filter(_PUBLIC_PARAMETER.fullmatch, query.split("&")))
    return f"{scheme}://{address.rstrip('/')}{public and f'?{public}'}"


def checked_address(store: str) -> str:
    """Refuse what no store could be opened by, before it is saved."""
    if is_named(store):
        return f"@{store_name(store)}"
    if not store.strip() or not store.isprintable():
        raise InvalidInput("store: must be a folder, a URL or @name, with no control characters")
    refuse_bare_address(store)
    if store == THROWAWAY_STORE:
        raise InvalidInput(f"store: {THROWAWAY_STORE} keeps nothing, so it cannot be saved")
    if is_server(store):
        if re.search("[@?#]", store):
            raise InvalidInput("store: a server's address has no password or query: use --token")
        return store.rstrip("/")
    if not is_folder(store) and not store.startswith(POSTGRES_SCHEMES):
        raise InvalidInput("store: a URL must start with http://, https:// or postgresql://")
    if without_credentials(store).endswith("…"):
        raise InvalidInput("store: percent-encode any ? or @ in the URL's password or parameters")
    return store
