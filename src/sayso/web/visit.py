"""One request by somebody who is signed in, and the ways of answering it."""

import base64
import hmac
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from sayso.api.handle import Sayso
from sayso.api.hosting import Host
from sayso.api.oauth import Visitor
from sayso.api.wire import PROBLEMS
from sayso.core.enums import Outcome
from sayso.core.errors import SaysoError
from sayso.core.records import GraphReceipt, Receipt
from sayso.web.fields import Fields
from sayso.web.templating import clipped, render

_NOTICE_COOKIE = "sayso_notice"
# A cookie holds 4,096 bytes, and JSON may spell a character in twelve.
_NOTICE_LENGTH = 230
_NOT_APPLIED = (Outcome.HELD, Outcome.DISPUTED, Outcome.REJECTED)


@dataclass(frozen=True)
class Notice:
    text: str
    is_warning: bool = False


class Visit:
    """The tenant and project are in every address, so two tabs never act on each other's."""

    def __init__(self, request: Request, host: Host, visitor: Visitor) -> None:
        self.request = request
        self.caller = visitor.caller
        self.csrf = visitor.csrf
        self.now: datetime = host.store.journal.clock()
        self.query = Fields(request.query_params)
        self.form = Fields(FormData())
        self.tenant = self.query["tenant"] or self.caller.tenant
        self.project = self.query.optional("project")
        self.place = self.query.given("tenant", "project")
        self.is_htmx = "hx-request" in request.headers
        self._handle = host.handle(self.caller)

    @property
    def memory(self) -> Sayso:
        return self._handle.using(tenant=self.tenant, project=self.project)

    @property
    def id(self) -> str:
        return self.request.path_params.get("id") or self.form["id"]

    @property
    def cursor(self) -> str | None:
        return self.query.optional("cursor")

    def url(self, path: str, /, **parameters: object) -> str:
        """Return an address in the same tenant and project. None leaves a parameter out."""
        merged = {**self.place, **parameters}
        kept = {name: value for name, value in merged.items() if value not in (None, "")}
        return f"{path}?{urlencode(kept)}" if kept else path

    def here(self, **changes: object) -> str:
        return self.url(self.request.url.path, **{**self.request.query_params, **changes})

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        notice = self._notice()
        response = HTMLResponse(self._render(template, notice=notice, **values), status)
        if notice:
            response.delete_cookie(_NOTICE_COOKIE)
        if self.is_htmx and self.request.method == "POST":
            self._aim(response, "#main", "outerHTML show:top")
            response.headers["HX-Reselect"] = "#main"
        return response

    def part(self, template: str, /, **values: Any) -> Response:
        """Answer with a piece of a page, which leaves a waiting notice for the next whole one."""
        return HTMLResponse(self._render(template, **values))

    def done(
        self,
        text: str,
        to: str | None = None,
        *,
        warnings: Sequence[str] = (),
        is_warning: bool = False,
    ) -> Response:
        """End a change: go `to` a page, or back to the form's own, and say what happened."""
        if not self.is_htmx:
            response: Response = RedirectResponse(to or self._origin_page(), 303)
        else:
            response = Response(headers={"HX-Redirect": to} if to else {"HX-Refresh": "true"})
        notice = clipped(" ".join([text, *warnings]), _NOTICE_LENGTH), is_warning or bool(warnings)
        said = base64.urlsafe_b64encode(json.dumps(notice).encode()).decode().rstrip("=")
        signed = f"{said}.{self._signature(said)}"
        response.set_cookie(_NOTICE_COOKIE, signed, max_age=60, httponly=True, samesite="strict")
        return response

    def report(self, receipt: Receipt | GraphReceipt, to: str | None = None) -> Response:
        is_warning = receipt.outcome in _NOT_APPLIED
        return self.done(receipt.reason, to, warnings=receipt.warnings, is_warning=is_warning)

    def refuse(self, error: SaysoError) -> Response:
        status = next(PROBLEMS[kind][0] for kind in type(error).__mro__ if kind in PROBLEMS)
        if not self.is_htmx:
            return self.page("problem.html", status, problem=str(error), code=status)
        # The page stays as it is, with all that was typed into it.
        response = self.part("notice.html", notice=Notice(str(error), is_warning=True))
        self._aim(response, "#notices", "innerHTML")
        response.headers.update({"HX-Reselect": ".notice", "HX-Replace-Url": "false"})
        return response

    def _render(self, template: str, /, **values: Any) -> str:
        warnings = (text for each in values.values() for text in getattr(each, "warnings", ()))
        return render(
            template,
            visit=self,
            url=self.url,
            owner=self.caller.is_owner,
            warnings=list(dict.fromkeys(warnings)),
            **values,
        )

    def _aim(self, response: Response, target: str, swap: str) -> None:
        response.headers.update({"HX-Retarget": target, "HX-Reswap": swap})

    def _origin_page(self) -> str:
        try:
            came_from = urlsplit(self.request.headers.get("referer", ""))
        except ValueError:
            return self.url("/")
        path = "/" + came_from.path.lstrip("/\\")
        return f"{path}?{came_from.query}" if came_from.query else self.url(path)

    def _notice(self) -> Notice | None:
        said, _, signature = self.request.cookies.get(_NOTICE_COOKIE, "").partition(".")
        if not hmac.compare_digest(signature.encode(), self._signature(said).encode()):
            return None
        return Notice(*json.loads(base64.urlsafe_b64decode(f"{said}==")))

    def _signature(self, said: str) -> str:
        """Any other port of this host can set a cookie, and must not speak in our pages."""
        return hmac.new(self.csrf.encode(), said.encode(), "sha256").hexdigest()
