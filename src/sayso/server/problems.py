"""Errors as RFC 9457 problem documents."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from sayso.api.throttle import RateLimited
from sayso.api.wire import PROBLEM_MEDIA_TYPE, PROBLEMS
from sayso.core.errors import SaysoError, Unauthenticated, Unavailable, VersionConflict

_PLAINER = {
    404: "This server has no such route. /openapi.json lists them.",
    405: "This route does not take that method. The Allow header lists those that it takes.",
}

_log = logging.getLogger(__name__)


def problem(
    status: int,
    detail: str,
    *,
    problem_type: str = "about:blank",
    headers: Mapping[str, str] | None = None,
    **members: object,
) -> Response:
    title = HTTPStatus(status).phrase
    document = {"type": problem_type, "title": title, "status": status, "detail": detail}
    return Response(json.dumps(document | members), status, headers, PROBLEM_MEDIA_TYPE)


def problem_for(error: SaysoError) -> Response:
    status, kind = next(PROBLEMS[each] for each in type(error).__mro__ if each in PROBLEMS)
    if isinstance(error, VersionConflict):
        return problem(status, str(error), problem_type=kind, current_version=error.current_version)
    headers = {}
    if isinstance(error, Unauthenticated):
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, RateLimited):
        headers["Retry-After"] = str(error.retry_after)
    return problem(status, str(error), problem_type=kind, headers=headers)


def fit_for_strangers(error: SaysoError) -> SaysoError:
    if isinstance(error, RateLimited) or not isinstance(error, Unavailable):
        return error
    _log.warning("%s", str(error).partition("\n")[0])
    return Unavailable("The store cannot be used just now. The server's log has the cause.")


async def _on_sayso_error(request: Request, error: SaysoError) -> Response:
    return problem_for(error)


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    detail = _PLAINER.get(error.status_code, error.detail)
    return problem(error.status_code, detail, headers=error.headers)


HANDLERS: dict[Any, Any] = {SaysoError: _on_sayso_error, HTTPException: _on_http_error}
