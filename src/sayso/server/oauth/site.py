"""Where the server is, and how its OAuth routes read a request and run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sayso.api.oauth import OAuthRefusal
from sayso.core.errors import SaysoError
from sayso.server.options import origin_of
from sayso.server.problems import fit_for_strangers

MCP_PATH = "/mcp"
RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource"
AUTHORIZE_PATH = "/oauth/authorize"

_BODY_BYTES = 32 * 1024


@dataclass(frozen=True)
class Site:
    public_url: str | None

    def origin(self, request: Request) -> str:
        """Without a public URL, go by the Host header, which the guard has checked."""
        url = self.public_url or f"{request.url.scheme}://{request.url.netloc}"
        return origin_of(url) or url

    def require_own_resource(self, request: Request, asked: Mapping[str, str]) -> None:
        """Our tokens work only here, so a client that wants one for elsewhere has been misled."""
        origin = self.origin(request)
        named = asked.get("resource", origin).partition("?")[0].rstrip("/")
        if origin_of(named.removesuffix(MCP_PATH)) != origin:
            raise OAuthRefusal("invalid_target", f"resource must be {origin}{MCP_PATH}")


def route(
    method: str,
    path: str,
    answer: Callable[[Request, bytes], Response],
    refuse: Callable[[SaysoError], Response],
) -> Route:
    """Serve `answer(request, body)` in a worker thread, since it will ask the database."""

    async def endpoint(request: Request) -> Response:
        try:
            return await to_thread.run_sync(answer, request, await _small_body(request))
        except SaysoError as error:
            return refuse(fit_for_strangers(error))

    return Route(path, endpoint, methods=[method])


def form_in(body: bytes) -> dict[str, str]:
    return single_valued(parse_qsl(body.decode(errors="replace")))


def single_valued(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """In OAuth an empty parameter is an absent one, and none may be repeated."""
    given = [(name, value) for name, value in pairs if value]
    if len(dict(given)) < len(given):
        raise OAuthRefusal("invalid_request", "A parameter is given more than once.")
    return dict(given)


def required(parameters: Mapping[str, str], name: str) -> str:
    if name not in parameters:
        raise OAuthRefusal("invalid_request", f"{name} is required.")
    return parameters[name]


async def _small_body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _BODY_BYTES:
            raise OAuthRefusal("invalid_request", f"The request is over {_BODY_BYTES:,} bytes.")
    return body
