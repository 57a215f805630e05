"""Redeeming an invite. Its code stands where a key would, and so is in no URL and no log."""

import logging

from anyio import CapacityLimiter, to_thread
from pydantic import TypeAdapter
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response

from sayso.api.hosting import Host
from sayso.api.routes.team import REDEEM_PATH
from sayso.core.errors import Unavailable
from sayso.core.records import NewKey
from sayso.governance import invites
from sayso.server.requests import KEY_ID, token_in

# Few, since strangers may call it.
_THREADS = 2

_log = logging.getLogger(__name__)


def add_redeeming(app: Starlette, host: Host) -> None:
    threads = CapacityLimiter(_THREADS)

    async def redeem(request: Request) -> Response:
        code = token_in(request)
        try:
            key = await to_thread.run_sync(
                invites.redeem, host.store.journal, code, limiter=threads
            )
        except Unavailable as error:
            _log.warning("%s", str(error).partition("\n")[0])
            raise Unavailable("The store cannot be used just now. Try again.") from None
        request.scope[KEY_ID] = key.id
        return Response(TypeAdapter(NewKey).dump_json(key), media_type="application/json")

    app.add_route(REDEEM_PATH, redeem, methods=["POST"])
