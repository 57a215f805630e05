"""What Sayso does at each event of a coding tool's session."""

import re
import uuid
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, cast

import sayso
from sayso.core.characters import storable
from sayso.core.names import digest
from sayso.core.recall_records import Context
from sayso.core.recalled import without_recalled
from sayso.governance.masking import mask
from sayso.integrations.coding.pending import Pending
from sayso.integrations.coding.transcripts import Transcript
from sayso.integrations.conversation import record
from sayso.providers.user_code import choose_redaction, redacted
from sayso.repository import fitted, project_at
from sayso.settings import Settings, is_server, load_settings

if TYPE_CHECKING:
    from sayso.core.inputs import TurnInput

_PRESET: Final = "coding"
_PROVIDER_SECONDS = 5

# The middle of a longer turn is nearly always a pasted log, and would take long to embed.
_LONGEST_TURN = 20_000

# What a tool submits as a prompt though nobody typed it.
_NOT_TYPED = re.compile(r"\s*<(task-notification|command-\w+|local-command-\w+|system-reminder)>")


@dataclass(frozen=True, kw_only=True)
class Options:
    store: str | None = None
    tenant: str | None = None
    project: str | None = None
    agent: str | None = None
    token: str | None = None
    budget: int = 1000


class Hook:
    """One event. `answer` returns what to print, and the store is opened only if it is needed."""

    def __init__(self, event: Mapping[str, Any], options: Options, ends: ExitStack) -> None:
        self._event = event
        self._options = options
        self._ends = ends
        self._name = self._text("hook_event_name")
        self.warnings: list[str] = []

    def answer(self) -> dict[str, Any] | None:
        # Cursor also runs the hooks in Claude Code's settings, which would store each turn twice.
        if self._options.agent == "claude" and "cursor_version" in self._event:
            return None
        match self._name:
            case "SessionStart":
                return self._added(self._brief(compacted=self._text("source") == "compact"))
            case "sessionStart":
                return {"additional_context": self._brief(compacted=False)}
            case "UserPromptSubmit" | "BeforeAgent":
                return self._added(self._context()) if self._keep_prompt() else None
            case "beforeSubmitPrompt":
                self._keep_prompt()
                return {"continue": True}
            case "PreCompress":
                self._pending.note_compaction()
            case "Stop" | "AfterAgent" | "afterAgentResponse":
                self._capture()
            case "SessionEnd" | "sessionEnd":
                self._store(self._pending)
        return None

    def _added(self, text: str) -> dict[str, Any] | None:
        output = {"hookEventName": self._name, "additionalContext": text}
        return {"hookSpecificOutput": output} if text else None

    def _brief(self, *, compacted: bool) -> str:
        return self._text_of(
            self._memory.brief(
                thread=self._thread if compacted else None,
                budget=self._options.budget,
                seen=None if compacted else self._transcript.seen() or None,
                preset=_PRESET,
                remote=True,
            )
        )

    def _context(self) -> str:
        brief = self._brief(compacted=True) if self._pending.take_compaction() else ""
        has_own_turns = not (brief or self._transcript.was_compacted)
        context = self._memory.context(
            _clipped(self._text("prompt")),
            budget=self._options.budget,
            seen=f"{self._transcript.seen()}\n{brief}".strip() or None,
            skip_thread=self._thread if has_own_turns else None,
            preset=_PRESET,
            remote=True,
        )
        return f"{brief}\n\n{self._text_of(context)}".strip()

    def _text_of(self, context: Context) -> str:
        self.warnings += context.warnings
        return context.text

    def _keep_prompt(self) -> bool:
        """Tell whether a person typed it. A tool's own messages must not pass for the user's."""
        prompt = self._text("prompt")
        is_typed = self._text("source") in ("", "user", "sdk") and not _NOT_TYPED.match(prompt)
        try:
            self._pending.note_prompt()
            self._keep("user", prompt if is_typed else "", uuid.uuid4().hex)
        except (OSError, sayso.Unavailable) as error:
            self.warnings.append(f"The prompt will not be stored: {error}")
        return is_typed and bool(prompt.strip())

    def _keep(self, role: str, text: str, external_id: str) -> None:
        if not text.strip():
            return
        # Before clipping, which could leave half a secret that no longer looks like one.
        text = mask(text).text
        if redact := choose_redaction(self._settings):
            text = redacted(redact, without_recalled(text))
        turn = {"text": _clipped(text), "role": role, "external_id": external_id}
        self._pending.add({**turn, "at": datetime.now(UTC).isoformat(), "thread": self._thread})

    def _capture(self) -> None:
        prompt, reply = self._transcript.last_exchange()
        reply = self._text("last_assistant_message", "prompt_response", "text") or reply
        exchange = digest(self._text("prompt_id", "turn_id", "generation_id"), _clipped(reply))
        if not self._pending.has_prompts:
            prompt = self._text("prompt") or prompt
            self._keep("user", prompt, digest(exchange, _clipped(prompt)))
        self._keep("assistant", reply, exchange)
        for session in (*self._pending.abandoned(), self._pending):
            self._store(session)

    def _store(self, session: Pending) -> None:
        """Turns wait for a store that is down or wants a new key, and not for one that refuses."""
        if not (waiting := session.turns()):
            return
        turns = [{name: v for name, v in turn.items() if name != "thread"} for turn in waiting]
        try:
            record(self._memory, waiting[0]["thread"], cast("list[TurnInput]", turns), _PRESET)
        except sayso.Unauthenticated:
            raise
        except (sayso.InvalidInput, sayso.Forbidden) as error:
            self.warnings.append(f"The exchange was not stored. {error}")
        session.drop(waiting)

    def _text(self, *names: str) -> str:
        given = (self._event.get(name) for name in names)
        return next((each for each in given if each and isinstance(each, str)), "")

    @cached_property
    def _transcript(self) -> Transcript:
        return Transcript(self._text("transcript_path"))

    @cached_property
    def _folder(self) -> Path:
        roots = self._event.get("workspace_roots")
        first_root = str(roots[0]) if roots and isinstance(roots, list) else ""
        # Cursor spells a Windows folder as /c:/work.
        return Path(self._text("cwd") or re.sub(r"^/(?=\w:)", "", first_root)).resolve()

    @cached_property
    def _settings(self) -> Settings:
        settings = load_settings(self._options.store, folder=self._folder)
        chosen = self._options.project or settings.project or project_at(self._folder)
        return replace(
            settings,
            tenant=self._options.tenant or settings.tenant,
            # With no project, a session would read every repository's memory and write to all.
            project=chosen or fitted(self._folder.as_posix()),
            download=False,
            provider_timeout=min(settings.provider_timeout, _PROVIDER_SECONDS),
            provider_retries=0,
        )

    @cached_property
    def _thread(self) -> str:
        session = re.sub(r"[^\w.-]", "-", self._text("session_id", "conversation_id"))[:80]
        return f"{(self._options.agent or 'agent')[:80]}-{session or 'session'}"

    @cached_property
    def _pending(self) -> Pending:
        settings = self._settings
        place = settings.store, settings.tenant, settings.project, self._options.agent
        return Pending.of(ascii(place), self._thread)

    @cached_property
    def _memory(self) -> "sayso.Sayso":
        from sayso.opening import open_with

        options = self._options
        memory = open_with(self._settings, agent=options.agent, token=options.token)
        self._ends.enter_context(memory)
        if is_server(self._settings.store) and memory.status().role == sayso.Role.OWNER:
            raise sayso.Unauthenticated("A hook is never the owner. Give it an agent's key.")
        return memory


def _clipped(text: str) -> str:
    text = without_recalled(text)
    if len(text) > _LONGEST_TURN:
        text = f"{text[: _LONGEST_TURN // 2]}\n[…]\n{text[-_LONGEST_TURN // 2 :]}"
    return storable(text)
