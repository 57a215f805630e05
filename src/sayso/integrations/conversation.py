"""Memory around any model call: one call before it, and one after."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import sayso
from sayso.core.recall_records import Context
from sayso.core.recalled import without_recalled
from sayso.integrations.echoes import without_echoes

if TYPE_CHECKING:
    from sayso.core.inputs import TurnInput
    from sayso.core.recall_records import PresetName

_log = logging.getLogger(__name__)


class Conversation:
    """One thread of a chat. It keeps no state, so make one for each request if that suits.

        chat = Conversation(memory, "support-42")
        context = chat.before(message, history=messages)
        reply = call_your_model(context.text, messages, message)
        chat.after(message, reply)

    A store that is unavailable is logged as a warning, and the chat goes on without it.
    Say `remote=False` of a model on this machine, and it gets local-only memory too.
    """

    def __init__(
        self,
        memory: "sayso.Sayso",
        thread: str,
        *,
        budget: int = 1000,
        preset: "PresetName" = "chat",
        remote: bool = True,
    ) -> None:
        self._memory = memory
        self._thread = thread
        self._budget = budget
        self._preset = preset
        self._remote = remote

    def before(
        self, message: str, *, history: str | Iterable[str | Mapping[str, Any]] = ()
    ) -> Context:
        """Return what to add to the prompt. What `history` already holds is left out."""
        try:
            return self._memory.context(
                message,
                thread=self._thread,
                budget=self._budget,
                seen="\n".join(texts_in(history)) or None,
                preset=self._preset,
                remote=self._remote,
            )
        except sayso.Unavailable as error:
            _log.warning("No memory was recalled. %s", error)
            return Context(text="", memories=[], tokens=0, warnings=[str(error)])

    def after(
        self, message: str, reply: str | None, *, speaker: str | None = None
    ) -> "list[sayso.Receipt]":
        """Store the exchange and learn from it. No receipts means that nothing was stored."""
        turns: list[TurnInput] = [
            {"text": message, "role": "user", "speaker": speaker},
            # Even through the owner's handle, a model's words are not the owner's.
            {"text": reply or "", "role": "assistant", "trust": "agent"},
        ]
        try:
            return record(self._memory, self._thread, turns, self._preset)
        except sayso.Unavailable as error:
            _log.warning("The exchange was not stored. %s", error)
            return []


def record(
    memory: "sayso.Sayso", thread: str, turns: "Iterable[TurnInput]", preset: "PresetName"
) -> "list[sayso.Receipt]":
    kept: list[TurnInput] = []
    for turn in turns:
        text = without_recalled(turn["text"])
        if text.strip() and turn["role"] == "assistant":
            text = without_echoes(memory, text, thread)
        if text.strip():
            kept.append({**turn, "text": text})
    return memory.threads.extend(thread, kept, preset=preset) if kept else []


def texts_in(content: object) -> Iterator[str]:
    """Yield the text of messages and content blocks, as the providers' APIs shape them."""
    if isinstance(content, str):
        yield content
    elif isinstance(content, Mapping):
        for name in ("content", "parts", "text"):
            yield from texts_in(content.get(name))
    elif hasattr(content, "content"):
        yield from texts_in(content.content)
    elif isinstance(content, Iterable):
        for each in content:
            yield from texts_in(each)
