"""Items of OpenAI's Responses API as turns, and back again.

An item's main text is its turn's text, so that it is searched and learned from. The rest of the
item is in the turn's metadata.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

from sayso.core import limits
from sayso.core.characters import storable
from sayso.core.enums import TurnRole
from sayso.core.inputs import TurnInput
from sayso.core.names import to_json
from sayso.core.records import Turn

Item = dict[str, Any]
Path = list[str | int]

WITHHELD = "(This result is no longer available.)"

_KEY = "openai"
_TEXT_FIELDS = ("content", "text", "output")
_ROLES = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
_CIPHERTEXT = "encrypted_content"
_ROOM = limits.JSON_LENGTH - 1_000


def turn_of(item: Mapping[str, Any]) -> TurnInput:
    rest: Item = _storable(item)
    if isinstance(sealed := rest.get(_CIPHERTEXT), str):
        # By chance, a long run of it can look like a key. Masked, the API would refuse it.
        rest[_CIPHERTEXT] = " ".join(sealed[at : at + 12] for at in range(0, len(sealed), 12))
    strings = [(path, text) for path, text in _strings(rest, []) if text.strip()]
    spoken = [each for each in strings if each[0][-1] in _TEXT_FIELDS]
    path, text = max(spoken, key=lambda each: len(each[1]), default=(None, ""))
    role = _ROLES.get(rest.get("role", ""), "tool")
    if len(to_json(rest)) - len(text) > _ROOM:
        # Such as an inline image. A turn's text has ten times the room of its metadata.
        (path, text), role = max(strings, key=lambda each: len(each[1])), "tool"
    if path:
        _put(rest, path, None)
    turn: TurnInput = {
        "text": text or f"({rest.get('type', 'message')})",
        "role": role,
        "metadata": {_KEY: {"item": rest, "text_at": path}},
    }
    # Only what a tool returned is external. Replies, calls and reasoning are the model's own, and
    # so not the owner's, whoever holds the handle.
    is_own = "role" in rest or rest.get("type") in ("function_call", "reasoning")
    return {**turn, "trust": "agent"} if role in ("assistant", "tool") and is_own else turn


def item_of(turn: Turn) -> Item:
    """A turn that was stored by other means becomes a plain message."""
    noted = turn.metadata.get(_KEY)
    if not (isinstance(noted, dict) and noted.keys() == {"item", "text_at"}):
        is_assistant = turn.role in (TurnRole.ASSISTANT, TurnRole.TOOL)
        return {"role": "assistant" if is_assistant else turn.role.value, "content": turn.text}
    item: Item = deepcopy(noted["item"])
    if noted["text_at"]:
        _put(item, noted["text_at"], turn.text)
    if isinstance(sealed := item.get(_CIPHERTEXT), str):
        item[_CIPHERTEXT] = sealed.replace(" ", "")
    return item


def with_every_output(items: Sequence[Item]) -> list[Item]:
    """The API refuses a history in which a call has no result, as when screening held that."""
    answered = {item.get("call_id") for item in items if item.get("type") == "function_call_output"}
    whole: list[Item] = []
    owed: list[Item] = []
    for item in items:
        if item.get("type") == "function_call" and item.get("call_id") not in answered:
            call_id = item.get("call_id")
            owed.append({"type": "function_call_output", "call_id": call_id, "output": WITHHELD})
        elif "role" in item:
            whole += owed
            owed = []
        whole.append(item)
    return whole


def _storable(value: Any) -> Any:
    """Copy it. A tool's output can hold NUL or half a surrogate pair, which no store takes."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, Mapping):
        return {name: _storable(each) for name, each in value.items()}
    return [_storable(each) for each in value] if isinstance(value, list | tuple) else value


def _strings(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(each, [*path, step])


def _put(item: Any, path: Path, value: str | None) -> None:
    reduce(getitem, path[:-1], item)[path[-1]] = value
