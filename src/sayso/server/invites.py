"""Redeeming an invite. Its code stands where a key would, and so is in no URL and no log."""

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
from sayso.server.problems import fit_for_strangers
from sayso.server.requests import KEY_ID, token_in

# Few, since strangers may call it.
_THREADS = 2

_KEY = TypeAdapter(NewKey)


def add_redeeming(app: Starlette, host: Host) -> None:
    threads = CapacityLimiter(_THREADS)

    async def redeem(request: Request) -> Response:
        code = token_in(request)
        try:
            key = await to_thread.run_sync(
                invites.redeem, host.store.journal, code, limiter=threads
            )
        except Unavailable as error:
            raise fit_for_strangers(error) from None
        request.scope[KEY_ID] = key.id
        return Response(_KEY.dump_json(key), media_type="application/json")

    app.add_route(REDEEM_PATH, redeem, methods=["POST"])
