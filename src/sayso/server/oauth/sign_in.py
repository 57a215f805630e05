"""One sign-in, for the dashboard and for consent. The browser keeps a cookie, never the key."""

import hmac
import re
from collections.abc import Mapping
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from sayso.api.oauth import Authority, Visitor
from sayso.api.routes.insight import LINK_PATH
from sayso.core.errors import Forbidden, SaysoError
from sayso.server.oauth.pages import error_page, page
from sayso.server.oauth.site import Site, form_in, route
from sayso.server.problems import fit_for_strangers, problem_for
from sayso.server.requests import KEY_ID, token_in

SIGN_IN_PATH = "/sign-in"
SIGN_OUT_PATH = "/sign-out"

# A browser reads `//` and `/\` as the start of another site's name.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


class SignIn:
    def __init__(self, authority: Authority, site: Site) -> None:
        self.authority = authority
        self._site = site

    def routes(self) -> list[Route]:
        return [
            route("GET", SIGN_IN_PATH, self._show, error_page),
            route("POST", SIGN_IN_PATH, self._sign_in, error_page),
            route("POST", LINK_PATH, self._make_link, problem_for),
            route("GET", LINK_PATH, self._follow_link, error_page),
            route("POST", SIGN_OUT_PATH, self._sign_out, error_page),
        ]

    def visitor(self, request: Request) -> Visitor | None:
        try:
            visitor = self.authority.signed_in(request.cookies.get(self._cookie_name(request), ""))
        except SaysoError as error:
            raise fit_for_strangers(error) from None
        if visitor and visitor.key:
            request.scope[KEY_ID] = visitor.key.id
        return visitor

    def submitting(self, request: Request, form: Mapping[str, str]) -> Visitor:
        """Refuse a form unless it comes from a page that we showed to this visitor."""
        visitor = self.visitor(request)
        if visitor and hmac.compare_digest(visitor.csrf.encode(), form.get("csrf", "").encode()):
            return visitor
        raise Forbidden("This form has expired. Go back, reload the page and try again.")

    def ask(self, request: Request) -> Response:
        """Send the browser to sign in, and then back to the page that it asked for."""
        back = urlencode({"next": f"{request.url.path}?{request.url.query}".removesuffix("?")})
        return RedirectResponse(f"{SIGN_IN_PATH}?{back}", 303)

    def end(self, request: Request, response: Response) -> None:
        name = self._cookie_name(request)
        self.authority.sign_out(request.cookies[name])
        response.delete_cookie(name, secure=self._is_secure(request), httponly=True)

    def _show(self, request: Request, _: bytes) -> Response:
        back = request.query_params.get("next", "")
        # One who is sent here while signed in needs another key: the owner's.
        visitor = None if back else self.visitor(request)
        return page("sign_in.html", visit=visitor, next=back, problem=None)

    def _sign_in(self, request: Request, body: bytes) -> Response:
        form = form_in(body)
        back = form.get("next", "")
        try:
            secret = self.authority.sign_in(form.get("key", "").strip())
        except Forbidden:
            problem = "That is not a working key of this store's owner, or of a viewer."
            return page("sign_in.html", 403, visit=None, next=back, problem=problem)
        return self._begin(request, secret, back)

    def _make_link(self, request: Request, _: bytes) -> Response:
        return JSONResponse({"code": self.authority.link(token_in(request))})

    def _follow_link(self, request: Request, _: bytes) -> Response:
        back = request.query_params.get("next", "")
        try:
            secret = self.authority.follow_link(request.query_params.get("code", ""))
        except Forbidden as error:
            if self.visitor(request):
                return _redirect(back)
            return page("sign_in.html", 403, visit=None, next=back, problem=str(error))
        return self._begin(request, secret, back)

    def _begin(self, request: Request, secret: str, back: str) -> Response:
        response = _redirect(back)
        # Lax, not Strict: the owner arrives by a link from the client's site.
        response.set_cookie(
            self._cookie_name(request),
            secret,
            secure=self._is_secure(request),
            httponly=True,
            samesite="lax",
        )
        return response

    def _sign_out(self, request: Request, body: bytes) -> Response:
        self.submitting(request, form_in(body))
        response = RedirectResponse(SIGN_IN_PATH, 303)
        self.end(request, response)
        return response

    def _cookie_name(self, request: Request) -> str:
        # The prefix stops a sibling domain from planting the cookie.
        return "__Host-sayso" if self._is_secure(request) else "sayso"

    def _is_secure(self, request: Request) -> bool:
        return self._site.origin(request).startswith("https:")


def _redirect(back: str) -> Response:
    return RedirectResponse(back if _OWN_PATH.fullmatch(back) else "/", 303)
