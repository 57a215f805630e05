"""`/v1/events`: the journal, and agents' own events, as server-sent events.

A stream holds one step's entries at most, and reads the next only when those have been sent.
"""

import collections
import threading
import time
from collections.abc import AsyncIterator
from contextlib import suppress

import anyio
from anyio import CapacityLimiter, to_thread
from pydantic import TypeAdapter
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from sayso.api.following import CUSTOM, POLL_SECONDS, Follower, following_arguments
from sayso.api.hosting import Host
from sayso.api.throttle import RateLimited
from sayso.api.wire import KEEP_ALIVE_SECONDS
from sayso.core.errors import Forbidden, SaysoError
from sayso.core.records import JournalEntry
from sayso.core.team_records import Event
from sayso.server.requests import KEY_ID, admitted, query_arguments

STREAMS_PER_KEY = 200

_THREADS = 4
_KEEP_ALIVE = b": keep-alive\n\n"
# JSON may hold these as they are, but Python's HTTP clients end a line at each.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_ENTRY = TypeAdapter(JournalEntry)
_EVENT = TypeAdapter(Event)


class Events:
    """The ASGI application for the route. Setting `closing` ends every stream."""

    def __init__(self, host: Host, closing: threading.Event) -> None:
        self._host = host
        self._closing = closing
        self._schema = following_arguments().json_schema()
        self._threads = CapacityLimiter(_THREADS)
        self.open_streams: collections.Counter[str] = collections.Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        caller = await admitted(self._host, request)
        options = query_arguments(request, self._schema)
        if resumed := request.headers.get("last-event-id"):
            options |= {"after": resumed, "new_only": False}
        follower = await to_thread.run_sync(self._host.follower, caller, options)
        if self.open_streams[scope[KEY_ID]] >= STREAMS_PER_KEY:
            raise RateLimited(f"This key has {STREAMS_PER_KEY} streams open. Close one.", 5)
        # The id lets a reader that is cut off before its first event resume with no gap.
        opening = (
            f"id: {follower.start}\n\n".encode()
            if "new_only" in options and not resumed
            else _KEEP_ALIVE
        )
        response = StreamingResponse(
            self._chunks(opening, follower) if request.method == "GET" else (),
            media_type="text/event-stream",
            headers={"X-Accel-Buffering": "no"},
        )
        this_stream = collections.Counter([scope[KEY_ID]])
        self.open_streams += this_stream
        try:
            await _until_disconnected(response, receive, send)
        finally:
            self.open_streams -= this_stream

    async def _chunks(self, opening: bytes, follower: Follower) -> AsyncIterator[bytes]:
        yield opening
        last_sent = time.monotonic()
        # The reader learns the cause when it reconnects, as an ordinary problem document.
        with suppress(SaysoError):
            while not (self._closing.is_set() or follower.has_timed_out):
                if not follower.is_behind:
                    await anyio.sleep(POLL_SECONDS)
                chunk = await to_thread.run_sync(self._step, follower, limiter=self._threads)
                if chunk or time.monotonic() - last_sent >= KEEP_ALIVE_SECONDS:
                    yield chunk or _KEEP_ALIVE
                    last_sent = time.monotonic()
        if follower.has_timed_out:
            yield _event("event", "end", b"{}")

    def _step(self, follower: Follower) -> bytes:
        found, custom = follower.step(), follower.custom_events()
        # After the read, so that nothing written since a revocation can get out.
        if not follower.is_current():
            raise Forbidden("The key has changed. Connect again.")
        events = [_event("event", "warning", to_json(warning)) for warning in found.warnings]
        events += (_event("id", entry.seq, _ENTRY.dump_json(entry)) for entry in found)
        # With a name and no id, these can neither pass for entries nor move a reader's place.
        events += (_event("event", CUSTOM, _EVENT.dump_json(event)) for event in custom)
        return b"".join(events)


def _event(field: str, value: object, json: bytes) -> bytes:
    return f"{field}: {value}\ndata: {json.decode().translate(_LINE_BREAKS)}\n\n".encode()


async def _until_disconnected(response: StreamingResponse, receive: Receive, send: Send) -> None:
    """Starlette alone would notice that the reader has gone only at the next keep-alive."""
    async with anyio.create_task_group() as tasks:

        async def stream() -> None:
            with suppress(OSError):
                await response.stream_response(send)
            tasks.cancel_scope.cancel()

        tasks.start_soon(stream)
        await response.listen_for_disconnect(receive)
        tasks.cancel_scope.cancel()
