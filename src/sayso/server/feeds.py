"""The published feeds, for readers that can send a password but no other header."""

from anyio import to_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from sayso.api.handle import binding
from sayso.api.hosting import Host
from sayso.api.routes.peers import PUBLISH
from sayso.core.errors import InvalidInput, Unauthenticated
from sayso.core.names import digest
from sayso.server.problems import problem_for
from sayso.server.requests import basic_credentials, charged, placed, query_arguments, token_in

MEDIA_TYPES = {"atom": "application/atom+xml", "json": "application/feed+json"}


def add_feeds(app: Starlette, host: Host) -> None:
    def answer(request: Request) -> Response:
        form = request.url.path.rpartition(".")[2]
        try:
            caller, key = host.admit(_password(request) or token_in(request))
        except Unauthenticated as error:
            refusal = problem_for(error)
            refusal.headers["WWW-Authenticate"] = 'Basic realm="Sayso feeds"'
            return refusal
        charged(host, request, caller, key)
        arguments = query_arguments(request, PUBLISH.schema)
        arguments["format"] = form
        project, *more = arguments.pop("project", [None])
        if more:
            raise InvalidInput("project: is given more than once")
        caller = placed(caller, request).using(**binding(None, None, project))
        feed = host.handle(caller).feeds.publish(**arguments)
        headers = {"ETag": f'"{digest(feed)}"'}
        if headers["ETag"] in request.headers.get("If-None-Match", ""):
            return Response(status_code=304, headers=headers)
        return Response(feed, headers=headers, media_type=MEDIA_TYPES[form])

    async def endpoint(request: Request) -> Response:
        return await to_thread.run_sync(answer, request)

    for form in MEDIA_TYPES:
        app.add_route(f"/feed.{form}", endpoint)


def _password(request: Request) -> str | None:
    try:
        _, password = basic_credentials(request) or (None, None)
    except ValueError:
        return None
    return password
