"""Options that several commands share, and how typed text becomes the API's arguments."""

import json
import sys
from typing import Annotated, Any

from typer import Argument, Option

from sayso.core.enums import Kind, NoteType
from sayso.core.errors import InvalidInput


def text_option(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help)


Id = Annotated[str, Argument(metavar="ID", help="An id, or its last eight characters.")]
Text = Annotated[str, Argument(metavar="TEXT", help="The text, or - to read it from stdin.")]
Entity = Annotated[str, Argument(metavar="ENTITY", help="As type/id, such as project/atlas.")]

Limit = Annotated[int, Option("--limit", "-n", min=0, metavar="N", help="How many; 0 is all.")]
IfVersion = Annotated[int | None, Option(metavar="N", help="Fail unless this version is current.")]
Everywhere = Annotated[bool, Option("--global", "-g", help="Write for all projects.")]
Private = Annotated[bool, Option("--private", help="Show it only to its author and the owner.")]
AsText = Annotated[bool, Option("--text-value", help="Keep the value as text, whatever it is.")]
AsJson = Annotated[bool, Option("--json-value", help="Read the value as JSON.")]

Type = Annotated[
    str | None, text_option("TYPE", f"A note's type: {', '.join(NoteType)}.", "--type")
]
Source = Annotated[str | None, text_option("LABEL", "Where it comes from.")]
Trust = Annotated[str | None, text_option("LEVEL", "user, agent, external or 0-1; at most yours.")]
Tags = Annotated[list[str] | None, text_option("TAG", "A tag. Repeatable.", "--tag")]
Metadata = Annotated[list[str] | None, text_option("KEY=VALUE", "Metadata. Repeatable.", "--meta")]
At = Annotated[str | None, text_option("TIME", "The time that it is about, in ISO 8601.")]
ExpiresAt = Annotated[str | None, text_option("TIME", "When it expires.")]
Parents = Annotated[list[str] | None, text_option("ID", "What it was derived from. Repeatable.")]
RequestId = Annotated[str | None, text_option("ID", "A retry with this id changes nothing.")]

Kinds = Annotated[
    list[str] | None, text_option("KIND", f"{', '.join(Kind)}. Repeatable.", "--kind")
]
Author = Annotated[str | None, text_option("NAME", "Only by this author.")]
About = Annotated[str | None, text_option("ENTITY", "Only facts of this entity.")]
InThread = Annotated[str | None, text_option("NAME", "Only turns of this thread.")]
Since = Annotated[str | None, text_option("TIME", "Only from this time on, in ISO 8601.")]
Until = Annotated[str | None, text_option("TIME", "Only up to this time.")]
MinTrust = Annotated[str | None, text_option("LEVEL", "Only with at least this trust.")]


def given(**arguments: Any) -> dict[str, Any]:
    """Keep the arguments that the user gave, so that the API's defaults apply to the rest."""
    return {name: value for name, value in arguments.items() if value is not None}


def text_of(argument: str) -> str:
    """Return an argument, or for `-` all of stdin but its last line end."""
    if argument != "-":
        return argument
    from sayso.formats.decoding import read_text

    return read_text(sys.stdin.buffer, "stdin").removesuffix("\n").removesuffix("\r")


def value_of(typed: str, *, as_text: bool = False, as_json: bool = False) -> Any:
    """Read a value as JSON only on request, or where that loses nothing of what was typed."""
    if as_text and as_json:
        raise InvalidInput("value: give either --text-value or --json-value")
    if as_text:
        return typed
    try:
        value = json.loads(typed)
        if as_json:
            return value
        if isinstance(value, list | dict):
            is_faithful = _spelling(typed) == _spelling(json.dumps(value, allow_nan=False))
        else:
            is_faithful = not isinstance(value, str) and typed == json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError) as error:
        if as_json:
            raise InvalidInput(f"value: is not JSON: {error}") from None
        return typed
    return value if is_faithful else typed


def _spelling(document: str) -> Any:
    """Parse JSON so that 1.10 differs from 1.1, and a repeated key counts twice."""
    return json.loads(document, parse_int=str, parse_float=str, object_pairs_hook=list)


def metadata_of(pairs: list[str] | None) -> dict[str, Any] | None:
    """Read KEY=VALUE pairs. A value in JSON's quotes is text, which is how to say `"26"`."""
    metadata: dict[str, Any] = {}
    for pair in pairs or ():
        key, equals, typed = pair.partition("=")
        if not (key and equals):
            raise InvalidInput(f"meta: must be KEY=VALUE, not {pair!r:.60}")
        if key in metadata:
            raise InvalidInput(f"meta: {key!r:.60} is given twice")
        is_quoted = len(typed) > 1 and typed[0] == typed[-1] == '"' and '"' not in typed[1:-1]
        metadata[key] = typed[1:-1] if is_quoted else value_of(typed)
    return metadata or None
