"""The backend that sends a handle's calls to a server.

A call is repeated only when that cannot do it twice: it is a read, it carries request ids, or the
server is known not to have begun it.
"""

import json
import logging
import random
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count
from typing import IO, Any, TypeVar
from urllib.parse import quote

import httpx2
from pydantic import TypeAdapter, ValidationError

from sayso.api.following import Following, Steps, following_arguments
from sayso.api.operation import Namespace, Operation
from sayso.api.routes import ROUTES
from sayso.api.routes.insight import LINK_PATH
from sayso.api.routes.team import REDEEM_PATH
from sayso.api.throttle import RateLimited
from sayso.api.wire import BINDING_HEADERS, EVENTS_PATH, KEEP_ALIVE_SECONDS, PROBLEMS, Route
from sayso.core.errors import (
    Forbidden,
    InvalidInput,
    SaysoError,
    Unauthenticated,
    Unavailable,
    VersionConflict,
)
from sayso.core.records import JournalEntry, NewKey, Page
from sayso.core.validation import validated
from sayso.settings.addresses import is_loopback

T = TypeVar("T")

_RETRIES = 4
_FIRST_PAUSE_SECONDS = 0.15
_LONGEST_PAUSE_SECONDS = 10

# A follower is left running unattended, so it outwaits a server's restart: about a minute.
_STREAM_RETRIES = 12

# Embedding a large batch takes minutes.
_TIMEOUT = httpx2.Timeout(3600, connect=5)
_STREAM_TIMEOUT = httpx2.Timeout(3 * KEEP_ALIVE_SECONDS, connect=5)

# Idle connections are dropped before the server drops them, which could lose a request.
_POOL = httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=4)

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_ROUTE_OF = {route.name: route for route in ROUTES}
_ERROR_OF_TYPE = {problem_type: error for error, (_, problem_type) in PROBLEMS.items()}
_ERROR_OF_STATUS = {401: Unauthenticated, 403: Forbidden, 413: InvalidInput, 421: Forbidden}
_ENTRY = TypeAdapter(JournalEntry)

_log = logging.getLogger(__name__)


def connect(
    address: str, token: str | None, *, tenant: str | None, project: str | None
) -> "RemoteBackend":
    url = _server_url(address)
    token = token.strip() if isinstance(token, str) else None
    if not token:
        raise Unauthenticated("token: a server needs a key. Pass `token`, or set SAYSO_TOKEN.")
    if not (token.isascii() and token.isprintable()):
        raise Unauthenticated("token: holds a character that no key has. Copy it again.")
    http = httpx2.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {token}"},
        timeout=_TIMEOUT,
        limits=_POOL,
        follow_redirects=False,
        # With a transport of its own, a client ignores the environment's proxies.
        transport=httpx2.HTTPTransport(limits=_POOL) if is_loopback(url.host) else None,
    )
    return RemoteBackend(http, str(url), {"tenant": tenant, "project": project}, owns_http=True)


def redeem(address: str, code: str) -> NewKey:
    """Exchange an invite's code for a key. It works once, and so is never sent twice."""
    return _exchange(address, code, REDEEM_PATH, NewKey, repeatable=False)


def sign_in_code(address: str, token: str | None) -> str:
    """Exchange a person's key for the code in a link that signs a browser in, once."""
    return _exchange(address, token, LINK_PATH, _Link, repeatable=True).code


@dataclass(frozen=True)
class _Link:
    code: str


def _exchange(address: str, token: str | None, path: str, kind: type[T], *, repeatable: bool) -> T:
    with closing(connect(address, token, tenant=None, project=None)) as server:
        request = server.http.build_request("POST", path)
        answer = server._send(request, repeatable=repeatable, retries=_RETRIES)
    try:
        return TypeAdapter(kind).validate_json(answer.content)
    except ValidationError:
        raise Unavailable(
            f"The answer from {server.address} is not Sayso's. Check the address."
        ) from None


@dataclass(frozen=True)
class RemoteBackend:
    http: httpx2.Client
    address: str
    binding: dict[str, str | None]
    owns_http: bool

    def run(self, operation: Operation, namespace: Namespace, arguments: dict[str, Any]) -> Any:
        return self._call(_ROUTE_OF[operation.name], arguments)

    def follow(self, options: Following) -> Steps:
        checked: dict[str, Any] = dict(validated(following_arguments(), options))
        after = checked.pop("after", 0)
        newest = self._call(_ROUTE_OF["changes"], {"newest_first": True, "limit": 1})
        if checked.pop("new_only", False) and newest:
            after = max(after, newest[0].seq)
        query = {name: str(value) for name, value in checked.items() if value is not None}
        return self._steps(query, after)

    def download(self, path: str, query: Mapping[str, Any], sink: IO[bytes]) -> Mapping[str, str]:
        request = self.http.build_request("GET", path, params=query, headers=self._headers())
        with closing(self._send(request, repeatable=True, retries=_RETRIES, stream=True)) as answer:
            try:
                sink.writelines(answer.iter_bytes())
            except httpx2.RequestError as cause:
                raise self._unreachable(cause) from None
        return answer.headers

    def upload(self, path: str, query: Mapping[str, Any], source: IO[bytes]) -> bytes:
        """Send a whole seekable file. It is read as it goes, and so is sent only once."""
        source.seek(0)
        headers = {**self._headers(), "Content-Type": "application/octet-stream"}
        request = self.http.build_request(
            "POST", path, params=query, headers=headers, content=source
        )
        return self._send(request, repeatable=True, retries=0).content

    def using(
        self, *, agent: str | None, tenant: str | None, project: str | None
    ) -> "RemoteBackend":
        asked = {"agent": agent, "tenant": tenant, "project": project}
        given = {name: value for name, value in asked.items() if value is not None}
        return replace(self, binding=self.binding | given, owns_http=False)

    def leaving(self) -> "RemoteBackend":
        return replace(self, binding=self.binding | {"remote": "true"}, owns_http=False)

    def close(self) -> None:
        if self.owns_http:
            self.http.close()

    def _call(self, route: Route, arguments: dict[str, Any]) -> Any:
        repeatable = route.method == "GET" or _add_request_ids(route, arguments)
        # Reads go as JSON too, which keeps what is asked out of any proxy's access log.
        body = json.dumps(arguments, ensure_ascii=False, default=datetime.isoformat).encode()
        request = self.http.build_request(
            *route.with_body,
            content=body,
            headers={**self._headers(), "Content-Type": "application/json"},
        )
        response = self._send(request, repeatable=repeatable, retries=_RETRIES)
        try:
            return route.load(response.content)
        except ValidationError:
            raise Unavailable(
                f"The answer from {self.address} is not one that this version of Sayso knows. "
                "Check the address, and that server and client are of the same version."
            ) from None

    def _steps(self, query: dict[str, str], after: int) -> Steps:
        while True:
            request = self.http.build_request(
                "GET",
                EVENTS_PATH,
                params=query,
                headers={**self._headers(), "Last-Event-ID": str(after)},
                timeout=_STREAM_TIMEOUT,
            )
            response = self._send(request, repeatable=True, retries=_STREAM_RETRIES, stream=True)
            with closing(response), suppress(httpx2.RequestError):
                for event, data in _events(response.iter_lines()):
                    if event == "end":
                        return
                    if event == "warning":
                        _log.warning("%s", json.loads(data))
                    found = [_ENTRY.validate_json(data)] if event == "message" and data else []
                    after = found[0].seq if found else after
                    yield Page(found)
            time.sleep(_FIRST_PAUSE_SECONDS)

    def _send(
        self, request: httpx2.Request, *, repeatable: bool, retries: int, stream: bool = False
    ) -> httpx2.Response:
        for attempt in count():
            if self.http.is_closed:
                raise Unavailable(f"The store at {self.address} has been closed. Open it again.")
            pause = min(_FIRST_PAUSE_SECONDS * 2**attempt, _LONGEST_PAUSE_SECONDS)
            try:
                response = self.http.send(request, stream=stream)
                if response.is_success:
                    return response
                response.read()
            except httpx2.RequestError as cause:
                error: SaysoError = self._unreachable(cause)
                is_passing, in_doubt = True, not isinstance(cause, _NEVER_SENT)
            else:
                error, status = self._refusal(response), response.status_code
                is_passing, in_doubt = status in (429, 502, 503, 504), status in (502, 503, 504)
                pause = max(pause, _retry_after(response))
            if in_doubt and not repeatable:
                raise Unavailable(f"{error} The change may have been made: look before repeating.")
            if not is_passing or attempt == retries or pause > _LONGEST_PAUSE_SECONDS:
                break
            time.sleep(pause * random.uniform(1, 1.25))
        raise error

    def _headers(self) -> dict[str, str]:
        return {
            BINDING_HEADERS[name]: quote(value, safe="")
            for name, value in self.binding.items()
            if value
        }

    def _unreachable(self, cause: httpx2.RequestError) -> Unavailable:
        reason = str(cause).rstrip(".") or type(cause).__name__
        return Unavailable(
            f"No answer came from {self.address}: {reason}. "
            "Check the address, and that `sayso serve` is running."
        )

    def _refusal(self, response: httpx2.Response) -> SaysoError:
        """Rebuild the server's error, or name what answered in its place."""
        status, problem = response.status_code, _problem_in(response)
        message = problem.get("detail") or (
            f"{self.address} answered {status} {response.reason_phrase}, and not as Sayso does. "
            f"{'Redirects are not followed with a key. ' if response.is_redirect else ''}"
            "Check the address."
        )
        if status == 404 and problem.get("type") == "about:blank":
            message = (
                f"{self.address} has no route {response.url.path}. Give the server's address "
                "without /v1 or /mcp, and check that server and client are of the same version."
            )
        if status == 429:
            return RateLimited(message, _retry_after(response))
        error = _ERROR_OF_TYPE.get(str(problem.get("type")))
        if error is VersionConflict:
            return VersionConflict(message, problem["current_version"])
        return (error or _ERROR_OF_STATUS.get(status, Unavailable))(message)


def _add_request_ids(route: Route, arguments: dict[str, Any]) -> bool:
    """Give each write in the call an id, if it takes one, and tell whether it does."""
    takes_one = "request_id" in route.operation.fields
    writes = [item for name in route.batches for item in arguments.get(name) or ()]
    for write in [arguments] if takes_one else writes:
        write["request_id"] = write.get("request_id") or uuid.uuid4().hex
    return takes_one or bool(route.batches)


def _events(lines: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Yield each event's name and data. Unlike httpx2's reader, this reports keep-alives too."""
    fields: dict[str, str] = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        else:
            yield fields.get("event", "message"), fields.get("data", "")
            fields = {}


def _problem_in(response: httpx2.Response) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(problem := response.json(), dict) and "type" in problem:
            return problem
    return {}


def _retry_after(response: httpx2.Response) -> int:
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else 0


def _server_url(address: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(address.strip())
        is_bare = not (url.userinfo or url.query or url.fragment)
        if url.host and is_bare and (url.port or 0) < 2**16:
            return url
    raise InvalidInput(
        "store: a server's address is like http://127.0.0.1:7297, with no password or query. "
        "The key goes in `token`."
    )
