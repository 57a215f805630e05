"""Naming a document on the command line: by its id, its file or its title."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from sayso.cli.invocation import Invocation
from sayso.core.errors import InvalidInput, NotFound
from sayso.core.names import short_id

Which = Annotated[str, typer.Argument(metavar="DOCUMENT", help="Its id, its file or its title.")]

_ID = re.compile(r"([0-9a-f-]{28})?[0-9a-f]{8}", re.IGNORECASE)


def id_of(run: Invocation, given: str) -> str:
    if _ID.fullmatch(given):
        return given
    from sayso.exchange.naming import Names

    documents, file = run.memory.documents, Path(given)
    file = Path(os.path.realpath(file.parent), file.name)
    found = (
        documents.files(given)
        or documents.files(Names(run.memory.status().project).of_file(file))
        or documents.list(title=given)
    )
    if not found:
        raise NotFound(f"No document has the id, file or title {given!r}.")
    if len(found) > 1:
        ids = ", ".join(short_id(each.id) for each in found)
        raise InvalidInput(f"Several documents are called {given!r}. Give the id of one: {ids}")
    return found[0].id
