"""The first step of every write: mask secrets, and take out Sayso's own recalled blocks."""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, get_args

from sayso.core.enums import RuleKind
from sayso.core.errors import InvalidInput
from sayso.core.recall_records import Result
from sayso.core.recalled import without_recalled
from sayso.governance.masking import is_secret_name, looks_secret, mask
from sayso.memory.session import Session
from sayso.providers.user_code import redacted

# These find or choose something, or are stored only as a digest.
_NOT_STORED = {
    *("id", "ids", "derived_from", "memory_ids", "task", "reply_to", "claim", "section"),
    *("request_id", "external_id"),
}
# The user's redaction leaves names alone, or nothing could be looked up by them again.
_NAMES = {
    *("entity", "key", "thread", "alias", "target", "relation", "projects", "project", "type"),
    *("to", "agent", "assignee", "author", "authority", "applies_to", "name", "path"),
    *("role", "trust", "floor", "max_trust", "memory_type", "preset", "learn"),
}
# `outcome` is one of these in feedback, and a task's is free text.
_VERDICTS = get_args(Result)
_QUESTIONS = ("query", "message", "task")

_SECRET = "secret value"
_RECALLED = "[recalled memory]"


class Cleaner:
    """Cleans one call's arguments. `found` has the kinds of secret, by a batch's item."""

    def __init__(self, redact: Callable[[str], str] | None, *, masks: bool = True) -> None:
        self._redact = redact
        self._masks = masks
        self._item = 0
        self.found: dict[int, dict[str, None]] = {}

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        cleaned = {}
        for name, value in given.items():
            if name in _NOT_STORED or value is None or (name == "outcome" and value in _VERDICTS):
                cleaned[name] = value
            elif name in ("items", "turns"):
                cleaned[name] = [self._of_item(place, item) for place, item in enumerate(value)]
            else:
                label = given.get("key") if name == "value" else None
                is_name = name in _NAMES or (name == "source" and "relation" in given)
                cleaned[name] = self._value(value, label, redacts=not is_name)
        return cleaned

    def report(self, result: object) -> None:
        """Say in each receipt what was masked."""
        receipts = result if type(result) is list else [result]
        for place, kinds in self.found.items() if receipts else ():
            warnings = getattr(receipts[min(place, len(receipts) - 1)], "warnings", None)
            if warnings is not None:
                warnings.append(f"A secret was masked before storing: {', '.join(kinds)}.")

    def _of_item(self, place: int, item: Mapping[str, Any]) -> dict[str, Any]:
        self._item = place
        return self.arguments(item)

    def _value(self, value: Any, label: str | None, *, redacts: bool) -> Any:
        if isinstance(value, str) and not isinstance(value, Enum):
            return self._text(value, label, redacts=redacts)
        if isinstance(value, list):
            return [self._value(item, label, redacts=redacts) for item in value]
        if isinstance(value, dict):
            return {
                self._text(key, None, redacts=False): self._value(item, key, redacts=redacts)
                for key, item in value.items()
            }
        return value

    def _text(self, text: str, label: str | None, *, redacts: bool) -> str:
        if redacts and text:
            text = without_recalled(text) or _RECALLED
        if self._masks:
            masked, kinds = mask(text)
            if not kinds and label and is_secret_name(label) and looks_secret(text):
                masked, kinds = f"[masked {_SECRET}]", (_SECRET,)
            if kinds:
                self.found.setdefault(self._item, {}).update(dict.fromkeys(kinds))
            text = masked
        return redacted(self._redact, text) if redacts and self._redact else text


def clean_write(session: Session, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], Cleaner]:
    # A turn keeps its place in its thread, whatever is left of it.
    texts = {"text": None if "thread" in arguments else arguments.get("text")}
    # Nor does one such item, which then has a `kind`, stop a whole import.
    items = enumerate(arguments.get("items", ()))
    texts |= {f"items[{n}].text": item["text"] for n, item in items if "kind" not in item}
    for field, text in texts.items():
        if text and not without_recalled(text):
            raise InvalidInput(
                f"{field}: is only a block of recalled memory, which is stored already"
            )
    cleaner = Cleaner(session.store.redact)
    cleaned = cleaner.arguments(arguments)
    if cleaner.found:
        with session.read() as view:
            if view.rules.of_kind(RuleKind.ALLOW_SECRETS):
                cleaner = Cleaner(session.store.redact, masks=False)
                cleaned = cleaner.arguments(arguments)
    return cleaned, cleaner


def clean_read(session: Session, arguments: dict[str, Any]) -> dict[str, Any]:
    """A query is embedded too, perhaps on another machine, and may be recorded."""
    cleaned = dict(arguments)
    for name in _QUESTIONS:
        if isinstance(asked := arguments.get(name), str) and asked:
            masked, redact = mask(asked).text, session.store.redact
            cleaned[name] = redacted(redact, masked) if redact else masked
    return cleaned
