"""The endpoints that a client program calls: discovery, registration, tokens and revocation."""

import json
from typing import Annotated, Literal, NotRequired
from urllib.parse import unquote_plus

from pydantic import Field, TypeAdapter
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from typing_extensions import TypedDict

from sayso.api.oauth import ACCESS_LIFE, Authority, OAuthRefusal, Tokens
from sayso.core.errors import InvalidInput, SaysoError
from sayso.core.inputs import Name
from sayso.core.validation import validated
from sayso.server.oauth import redirects
from sayso.server.oauth.site import (
    AUTHORIZE_PATH,
    MCP_PATH,
    RESOURCE_METADATA_PATH,
    Site,
    form_in,
    required,
    route,
)
from sayso.server.problems import problem_for
from sayso.server.requests import basic_credentials

_REGISTER_PATH = "/oauth/register"
_TOKEN_PATH = "/oauth/token"
_REVOKE_PATH = "/oauth/revoke"

_CLIENT_GRANTS = ["authorization_code", "refresh_token"]
_AUTH_METHODS = ["client_secret_basic", "client_secret_post", "none"]


class _Registration(TypedDict):
    """What is kept of a client's metadata. The rest is ignored, as RFC 7591 asks."""

    redirect_uris: Annotated[
        list[Annotated[str, Field(max_length=500)]], Field(min_length=1, max_length=10)
    ]
    client_name: NotRequired[Name | None]
    token_endpoint_auth_method: NotRequired[
        Literal["client_secret_basic", "client_secret_post", "none"] | None
    ]


_REGISTRATION = TypeAdapter(_Registration)


class Endpoints:
    def __init__(self, authority: Authority, site: Site) -> None:
        self._authority = authority
        self._site = site

    def routes(self) -> list[Route]:
        return [
            route("GET", RESOURCE_METADATA_PATH, self._describe_resource, _refuse),
            route("GET", RESOURCE_METADATA_PATH + MCP_PATH, self._describe_resource, _refuse),
            route("GET", "/.well-known/oauth-authorization-server", self._describe_self, _refuse),
            route("POST", _REGISTER_PATH, self._register, _refuse),
            route("POST", _TOKEN_PATH, self._token, _refuse),
            route("POST", _REVOKE_PATH, self._revoke, _refuse),
        ]

    def _describe_resource(self, request: Request, _: bytes) -> Response:
        origin = self._site.origin(request)
        return JSONResponse(
            {
                "resource": origin + MCP_PATH,
                "resource_name": "Sayso",
                "authorization_servers": [origin],
                "bearer_methods_supported": ["header"],
            }
        )

    def _describe_self(self, request: Request, _: bytes) -> Response:
        origin = self._site.origin(request)
        return JSONResponse(
            {
                "issuer": origin,
                "authorization_endpoint": origin + AUTHORIZE_PATH,
                "token_endpoint": origin + _TOKEN_PATH,
                "registration_endpoint": origin + _REGISTER_PATH,
                "revocation_endpoint": origin + _REVOKE_PATH,
                "response_types_supported": ["code"],
                "response_modes_supported": ["query"],
                "grant_types_supported": [*_CLIENT_GRANTS, "client_credentials"],
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": _AUTH_METHODS,
                "revocation_endpoint_auth_methods_supported": _AUTH_METHODS,
                "authorization_response_iss_parameter_supported": True,
            }
        )

    def _register(self, _: Request, body: bytes) -> Response:
        try:
            asked = validated(_REGISTRATION, json.loads(body))
        except (InvalidInput, ValueError, RecursionError) as error:
            raise OAuthRefusal("invalid_client_metadata", str(error)) from None
        uris, name = asked["redirect_uris"], asked.get("client_name") or "Unnamed client"
        for uri in uris:
            redirects.require_safe(uri)
        method = asked.get("token_endpoint_auth_method") or "client_secret_basic"
        client_id, secret = self._authority.register(name, uris, confidential=method != "none")
        registered = {
            "client_id": client_id,
            "client_name": name,
            "redirect_uris": uris,
            "grant_types": _CLIENT_GRANTS,
            "response_types": ["code"],
            "token_endpoint_auth_method": method,
        }
        with_secret = {"client_secret": secret, "client_secret_expires_at": 0} if secret else {}
        return JSONResponse({**registered, **with_secret}, 201)

    def _token(self, request: Request, body: bytes) -> Response:
        form = form_in(body)
        self._site.require_own_resource(request, form)
        tokens = self._granted(form, _credentials(request, form))
        issued = {
            "access_token": tokens.access,
            "token_type": "Bearer",
            "expires_in": int(ACCESS_LIFE.total_seconds()),
        }
        return JSONResponse(issued | ({"refresh_token": tokens.refresh} if tokens.refresh else {}))

    def _granted(self, form: dict[str, str], credentials: tuple[str, str]) -> Tokens:
        authority = self._authority
        match required(form, "grant_type"):
            case "authorization_code":
                return authority.redeem(
                    authority.authenticated_client(*credentials),
                    required(form, "code"),
                    required(form, "code_verifier"),
                    form.get("redirect_uri"),
                )
            case "refresh_token":
                client = authority.authenticated_client(*credentials)
                return authority.refresh(client, required(form, "refresh_token"))
            case "client_credentials":
                return authority.issue_for(authority.key_as_client(*credentials))
        raise OAuthRefusal("unsupported_grant_type", "That grant_type is not supported.")

    def _revoke(self, request: Request, body: bytes) -> Response:
        form = form_in(body)
        client_id, secret = _credentials(request, form)
        try:
            self._authority.authenticated_client(client_id, secret)
        except OAuthRefusal:
            self._authority.key_as_client(client_id, secret)
        self._authority.revoke(client_id, required(form, "token"))
        return Response()


def _credentials(request: Request, form: dict[str, str]) -> tuple[str, str]:
    try:
        basic = basic_credentials(request)
    except ValueError:
        raise OAuthRefusal("invalid_client", "The Authorization header is malformed.") from None
    if basic is None:
        return form.get("client_id", ""), form.get("client_secret", "")
    return unquote_plus(basic[0]), unquote_plus(basic[1])


def _refuse(error: SaysoError) -> Response:
    if isinstance(error, OAuthRefusal):
        is_stranger = error.code == "invalid_client"
        code, status = error.code, 401 if is_stranger else 400
        headers = {"WWW-Authenticate": 'Basic realm="Sayso"'} if is_stranger else {}
    else:
        as_problem = problem_for(error)
        code, status = "temporarily_unavailable", as_problem.status_code
        headers = {"Retry-After": as_problem.headers.get("Retry-After", "5")}
    return JSONResponse({"error": code, "error_description": str(error)}, status, headers)
