"""`sayso mcp`: one client, on this process's standard input and output."""

import os
import signal
import sys
import threading
from collections.abc import AsyncIterable, AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, cast

import anyio
from anyio.abc import ObjectSendStream
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from sayso.core.errors import InvalidInput
from sayso.formats.decoding import lines_of
from sayso.formats.json_records import check_values
from sayso.mcp.reply import Reply
from sayso.mcp.server import Request, build_server
from sayso.mcp.tool import Effect, Tool

if TYPE_CHECKING:
    from sayso import Sayso

# Once the input has closed, how long to wait for each answer that is still owed.
_PATIENCE_SECONDS = 4
_READERS = 4

Incoming = SessionMessage | Exception


def serve(
    open_memory: Callable[[], "Sayso"],
    tools: Mapping[str, Tool],
    instructions: str,
    *,
    remote: bool,
) -> None:
    """Serve until the input closes. This takes over the process's standard output for good."""
    # The thread that waits for input cannot be interrupted, and every answered write is durable.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    store = _LazyStore(open_memory, remote)
    try:
        anyio.run(_serve, store, tools, instructions, _claim_stdout())
    except* BrokenPipeError:
        pass  # The client left without waiting for its answers.
    if store.is_busy:
        # A model that is still loading cannot be stopped, and would keep the process alive.
        sys.stderr.flush()
        os._exit(0)
    store.close()


def _claim_stdout() -> TextIO:
    """The SDK would give it back before exit, which is when buffered prints are flushed."""
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n", closefd=False)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return wire


def _claim_stdin() -> TextIO:
    """Keep the client's messages from a model or a command that reads its input."""
    wire = os.fdopen(os.dup(0), encoding="utf-8", errors="replace", closefd=False)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return wire


async def _messages(wire: TextIO, answers: ObjectSendStream[SessionMessage]) -> AsyncIterator[str]:
    """Yield each line, and refuse one that is too large, which the SDK would read whole."""
    lines = lines_of(wire)
    while line := await anyio.to_thread.run_sync(lambda: next(lines, "")):
        try:
            if isinstance(line, InvalidInput):
                raise line
            check_values(line)
        except InvalidInput as cause:
            error = types.ErrorData(code=types.INVALID_REQUEST, message=f"The message {cause}.")
            await answers.send(
                SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=None, error=error))
            )
        else:
            yield line


class _LazyStore:
    """Opens at the first call that needs it. If that fails, the next call tries again."""

    def __init__(self, open_memory: Callable[[], "Sayso"], remote: bool) -> None:
        self._open = open_memory
        self._remote = remote
        self._opening = threading.Lock()
        self._memory: Sayso | None = None
        self._busy_threads: set[int] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._busy_threads)

    @property
    def is_opening(self) -> bool:
        return self._opening.locked()

    def call(self, tool: Tool, arguments: dict[str, Any]) -> Reply:
        self._busy_threads.add(threading.get_ident())
        try:
            return tool.call(self._opened, arguments)
        finally:
            self._busy_threads.discard(threading.get_ident())

    def close(self) -> None:
        if self._memory is not None:
            self._memory.close()

    def _opened(self) -> "Sayso":
        with self._opening:
            if self._memory is None:
                self._memory = self._open()
            return self._memory.using(remote=self._remote)


async def _serve(
    store: _LazyStore, tools: Mapping[str, Tool], instructions: str, wire: TextIO
) -> None:
    # Writes take turns, so that those sent together apply in the order sent.
    readers, writer = anyio.CapacityLimiter(_READERS), anyio.CapacityLimiter(1)

    async def run(_: Request, tool: Tool, arguments: dict[str, Any]) -> Reply:
        limiter: anyio.CapacityLimiter | None = readers if tool.effect is Effect.READS else writer
        if arguments.get("wait"):
            # It takes no turn, since what it waits for may be one of this client's own writes.
            limiter = None
        return await anyio.to_thread.run_sync(
            store.call, tool, arguments, abandon_on_cancel=True, limiter=limiter
        )

    server, relay = build_server(lambda _: tools, run, instructions), _Relay(store)
    to_server, requests = anyio.create_memory_object_stream[Incoming]()
    answers, from_server = anyio.create_memory_object_stream[SessionMessage]()
    messages = cast("anyio.AsyncFile[str]", _messages(_claim_stdin(), answers))
    async with (
        stdio_server(stdin=messages, stdout=anyio.wrap_file(wire)) as (from_client, to_client),
        to_client,
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(relay.inward, from_client, to_server)
        tasks.start_soon(relay.outward, from_server, to_client.send)
        await server.run(requests, answers, server.create_initialization_options())


class _Relay:
    """Holds back the end of the input while answers are owed, since the SDK would drop them."""

    def __init__(self, store: _LazyStore) -> None:
        self._store = store
        self._owed: set[object] = set()
        self._answered = anyio.Event()

    async def inward(
        self, client: AsyncIterable[Incoming], server: ObjectSendStream[Incoming]
    ) -> None:
        async with server:
            async for item in client:
                match getattr(item, "message", None):
                    case types.JSONRPCRequest(id=request_id):
                        self._owed.add(request_id)
                    case types.JSONRPCNotification(
                        method="notifications/cancelled",
                        params={"requestId": int() | str() as request_id},
                    ):
                        self._owed.discard(request_id)
                await server.send(item)
            while self._owed:
                self._answered, was_opening = anyio.Event(), self._store.is_opening
                with anyio.move_on_after(_PATIENCE_SECONDS):
                    await self._answered.wait()
                # On a busy machine, opening alone can take that long.
                if not (self._answered.is_set() or was_opening or self._store.is_opening):
                    break

    async def outward(
        self, server: AsyncIterable[SessionMessage], send: Callable[[SessionMessage], Any]
    ) -> None:
        async for item in server:
            await send(item)
            self._owed.discard(getattr(item.message, "id", None))
            self._answered.set()
