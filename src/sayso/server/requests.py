"""Reading a request: who sent it, where it acts, and its arguments."""

import base64
import json
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs, unquote_to_bytes

from anyio import to_thread
from starlette.requests import Request
from starlette.types import Scope

from sayso.api.handle import binding
from sayso.api.hosting import Host
from sayso.api.wire import BINDING_HEADERS, Schema, alternatives
from sayso.core.errors import InvalidInput, Unauthenticated
from sayso.core.records import Key
from sayso.formats.json_records import check_values
from sayso.governance.caller import Caller

# Where a request's scope keeps its key's id, for the log.
KEY_ID = "sayso.key"

_SCALARS = {"string", "integer", "number", "boolean"}


def path_in(scope: Scope) -> str:
    return str(scope["path"]).removeprefix(scope.get("root_path", ""))


def token_in(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated("Send a key in the header `Authorization: Bearer TOKEN`.")
    return token.strip()


def basic_credentials(request: Request) -> tuple[str, str] | None:
    """Return the name and password, if they are sent. Raise ValueError if they are malformed."""
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return None
    name, _, password = base64.b64decode(encoded).decode().partition(":")
    return name, password


async def admitted(host: Host, request: Request) -> Caller:
    return await to_thread.run_sync(admit, host, request)


def admit(host: Host, request: Request) -> Caller:
    """Check the key and its rate limit, and place the caller."""
    return placed(charged(host, request, *host.admit(token_in(request))), request)


def charged(host: Host, request: Request, caller: Caller, key: Key) -> Caller:
    request.scope[KEY_ID] = key.id
    host.charge(key)
    return caller


def placed(caller: Caller, request: Request) -> Caller:
    """Move a caller to the tenant and project in the headers, if its key allows that."""
    asked = {name: _header(request, header) for name, header in BINDING_HEADERS.items()}
    if (remote := asked.pop("remote")) not in (None, "true", "false"):
        raise InvalidInput(f"{BINDING_HEADERS['remote']}: must be true or false")
    caller = caller.using(**binding(**asked))
    return replace(caller, is_leaving=True) if remote == "true" else caller


def body_arguments(body: bytes) -> dict[str, Any]:
    arguments = _parsed("body", body) if body else {}
    if not isinstance(arguments, dict):
        raise InvalidInput("body: must be a JSON object of arguments")
    return arguments


def query_arguments(request: Request, schema: Schema) -> dict[str, Any]:
    try:
        query = request.scope["query_string"].decode()
        given = parse_qs(query, keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidInput("The query string must be percent-encoded UTF-8.") from None
    return spelled_arguments(given, schema)


def spelled_arguments(given: dict[str, list[str]], schema: Schema) -> dict[str, Any]:
    """Read a list from a repeated parameter, and an object from JSON. The rest stays text."""
    arguments: dict[str, Any] = {}
    for name, values in given.items():
        field = schema["properties"].get(name)
        if field is None or is_repeated(field, schema):
            arguments[name] = values
        elif len(values) > 1:
            raise InvalidInput(f"{name}: is given more than once")
        else:
            arguments[name] = values[0] if is_scalar(field, schema) else _parsed(name, values[0])
    return arguments


def is_scalar(field: Schema, root: Schema) -> bool:
    return all(
        shape.get("type") in _SCALARS or "enum" in shape for shape in alternatives(field, root)
    )


def is_repeated(field: Schema, root: Schema) -> bool:
    return any(
        "items" in shape and is_scalar(shape["items"], root) for shape in alternatives(field, root)
    )


def _header(request: Request, name: str) -> str | None:
    values = request.headers.getlist(name)
    if len(values) > 1:
        raise InvalidInput(f"{name}: is given more than once")
    try:
        return unquote_to_bytes(values[0].encode("latin-1")).decode() if values else None
    except UnicodeDecodeError:
        raise InvalidInput(f"{name}: must be percent-encoded UTF-8") from None


def _parsed(name: str, text: str | bytes) -> Any:
    try:
        check_values(text)
        return json.loads(text)
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error}") from None
    except RecursionError:
        raise InvalidInput(f"{name}: is nested too deep") from None
    except ValueError as error:
        raise InvalidInput(f"{name}: is not JSON ({error})") from None
