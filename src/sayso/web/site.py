"""The dashboard's routes, and the checks that come before any page."""

import hmac
from typing import Protocol

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sayso.api.hosting import Host
from sayso.api.oauth import Visitor
from sayso.core import limits
from sayso.core.doors import DASHBOARD, door
from sayso.core.errors import Forbidden, InvalidInput, SaysoError
from sayso.web import assets
from sayso.web.fields import Fields
from sayso.web.pages import (
    admin,
    audit,
    documents,
    editing,
    entities,
    links,
    memories,
    overview,
    review,
    rules,
    search,
    team,
    upkeep,
)
from sayso.web.routing import Page
from sayso.web.visit import Visit

# The first match answers, so /memories/new must come before /memories/{id}.
_MODULES = (
    *(overview, search, editing, memories, entities, documents),
    *(review, upkeep, team, admin, rules, links, audit),
)
PAGES = [page for module in _MODULES for page in module.section]
LONG_FORMS = frozenset(page.path for page in PAGES if page.is_long)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
# The longest document, with four bytes to a character. The forms that can carry one are sent as
# multipart, since undoing percent-encoding takes over thirty times a field's size in memory.
_LONGEST_PART = 4 * limits.DOCUMENT
_LONGEST_ENCODED_FIELD = 4 * limits.TEXT
_ENDED = "Your sign-in has ended. Copy what you have typed, and reload the page."


class Doorkeeper(Protocol):
    def visitor(self, request: Request) -> Visitor | None: ...

    def ask(self, request: Request) -> Response: ...


def routes(host: Host, doorkeeper: Doorkeeper) -> list[Route]:
    return [*(_route(page, host, doorkeeper) for page in PAGES), assets.route()]


def _route(page: Page, host: Host, doorkeeper: Doorkeeper) -> Route:
    async def endpoint(request: Request) -> Response:
        visitor = await to_thread.run_sync(doorkeeper.visitor, request)
        if visitor is None:
            return _turn_away(request, doorkeeper)
        visit = Visit(request, host, visitor)
        try:
            if visitor.key:
                host.charge(visitor.key)
            with door(DASHBOARD):
                response = await _answer(page, visit)
        except SaysoError as error:
            response = visit.refuse(error)
        except HTTPException as error:
            response = visit.refuse(InvalidInput(error.detail))
        response.headers.update(_HEADERS)
        return response

    return Route(page.path, endpoint, methods=[page.method])


async def _answer(page: Page, visit: Visit) -> Response:
    if page.method == "GET":
        return await to_thread.run_sync(page.answer, visit)
    visit.caller.require("owner")
    is_multipart = visit.request.headers.get("content-type", "").startswith("multipart/")
    longest = _LONGEST_PART if is_multipart else _LONGEST_ENCODED_FIELD
    async with visit.request.form(max_part_size=longest) as form:
        visit.form = Fields(form)
        if not hmac.compare_digest(visit.csrf.encode(), visit.form["csrf"].encode()):
            raise Forbidden("This form has expired. Copy what you have typed, and reload the page.")
        return await to_thread.run_sync(page.answer, visit)


def _turn_away(request: Request, doorkeeper: Doorkeeper) -> Response:
    if request.method == "POST":
        aim = {"HX-Retarget": "#notices", "HX-Reswap": "innerHTML"}
        notice = f'<p class="notice warning" role="alert">{_ENDED}</p>'
        return Response(notice, 403, _HEADERS | aim, "text/html")
    if "hx-request" in request.headers:
        return Response(headers={"HX-Refresh": "true"})
    return doorkeeper.ask(request)
