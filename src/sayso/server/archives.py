"""Archives going out and coming in. Each passes through a file, so no client holds a snapshot."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

from anyio import CapacityLimiter, to_thread
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from sayso.api.archives import (
    EXPORT_PATH,
    IMPORT_PATH,
    WARNINGS_HEADER,
    ExportOptions,
    ImportOptions,
    shape,
)
from sayso.api.hosting import Host
from sayso.core.archive_records import ArchiveImport
from sayso.core.doors import door
from sayso.core.errors import InvalidInput
from sayso.core.validation import validated
from sayso.server.requests import admitted, query_arguments

MEDIA_TYPE = "application/octet-stream"

_THREADS = 2
_CHUNK = 2**20


def add_archives(app: Starlette, host: Host) -> None:
    threads = CapacityLimiter(_THREADS)

    async def export(request: Request) -> Response:
        caller = await admitted(host, request)
        caller.require("owner")
        with ExitStack() as until_sent, door("rest"):
            file = until_sent.enter_context(tempfile.TemporaryFile())
            write = partial(host.handle(caller).export, file, **_options(request, ExportOptions))
            archive = await to_thread.run_sync(write, limiter=threads)
            until_sent.pop_all()
        headers = {
            "Content-Length": str(file.tell()),
            "Content-Disposition": f'attachment; filename="sayso-{archive.at:%Y-%m-%d}.jsonl"',
            WARNINGS_HEADER: json.dumps(archive.warnings),
        }
        return StreamingResponse(_chunks(file), media_type=MEDIA_TYPE, headers=headers)

    async def import_archive(request: Request) -> Response:
        caller = await admitted(host, request)
        caller.require("write")
        options = _options(request, ImportOptions)
        with tempfile.TemporaryFile() as file, door("rest"):
            async for chunk in request.stream():
                await to_thread.run_sync(file.write, chunk)
            file.seek(0)
            read = partial(host.handle(caller).import_archive, file, **options)
            report = await to_thread.run_sync(read, limiter=threads)
        return Response(shape(ArchiveImport).dump_json(report), media_type="application/json")

    app.add_route(EXPORT_PATH, export, methods=["GET"])
    app.add_route(IMPORT_PATH, import_archive, methods=["POST"])


def _options(request: Request, kind: Any) -> dict[str, Any]:
    given = query_arguments(request, shape(kind).json_schema())
    # A misspelt `dry_run` must not make a real one.
    if unknown := given.keys() - kind.__annotations__.keys():
        raise InvalidInput(f"{min(unknown):.60}: is not a known argument")
    return dict(validated(shape(kind), given))


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, _CHUNK), b"")
