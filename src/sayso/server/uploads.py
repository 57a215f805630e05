"""Files sent as a form. They are converted as `sayso add` converts them."""

from collections import defaultdict
from functools import partial
from typing import Any

from anyio import CapacityLimiter, to_thread
from starlette.applications import Starlette
from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import Response

from sayso.api.hosting import Host
from sayso.api.routes import ROUTES
from sayso.api.uploads import UploadOptions
from sayso.api.wire import UPLOAD_PATH, Schema
from sayso.core.doors import door
from sayso.core.errors import InvalidInput
from sayso.server.requests import admitted, spelled_arguments

PUT = next(route for route in ROUTES if route.name == "documents.put")

# Parsing is slow and takes memory, so few files are converted at once.
_THREADS = 4


def form_fields() -> Schema:
    shapes = {**PUT.schema["properties"], "encoding": {"type": "string"}}
    return {name: shapes[name] for name in UploadOptions.__annotations__}


def add_upload(app: Starlette, host: Host) -> None:
    threads = CapacityLimiter(_THREADS)

    async def upload(request: Request) -> Response:
        caller = await admitted(host, request)
        caller.require("documents:write")
        if request.scope["query_string"]:
            raise InvalidInput(
                "This route takes its arguments as form fields, and none in the URL."
            )
        async with request.form(max_files=1) as form:
            file = form.get("file")
            if not (isinstance(file, UploadFile) and file.filename):
                raise InvalidInput(
                    "file: send one named file in this field, as multipart/form-data"
                )
            documents, options = host.handle(caller).documents, _options(form)
            save = partial(documents.upload, file.file, name=file.filename, **options)
            with door("rest"):
                receipt = await to_thread.run_sync(save, limiter=threads)
        return Response(PUT.dump(receipt), media_type="application/json")

    app.add_route(UPLOAD_PATH, upload, methods=["POST"])


def _options(form: FormData) -> dict[str, Any]:
    fields = form_fields()
    given: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in form.multi_items():
        if name not in fields and name != "file":
            raise InvalidInput(f"{name:.60}: is not a known field; they are {', '.join(fields)}")
        # A browser sends each field that was left blank.
        if name != "file" and isinstance(value, str) and value:
            given[name].append(value)
    options = spelled_arguments(given, {**PUT.schema, "properties": fields})
    encoding = options.pop("encoding", None)
    return PUT.operation.checked((), options) | {"encoding": encoding}
