"""The exports of ChatGPT and Claude, and Claude Code's transcripts.

A thread is named by its conversation's id, since a title can change between two exports.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.core.names import digest
from sayso.exchange.found import Found, Skipped
from sayso.exchange.readers.records import (
    Reading,
    Record,
    each_record,
    item,
    moment,
    one_line,
    present,
    texts_of,
    turn,
)

_NO_WORDS = Skipped("a message with no text")
_NOT_SAID = Skipped("a system, tool or hidden message")
_ATTACHMENT = Skipped("an image or another attachment")

# Marks around a citation, which only ChatGPT's own page can show.
_CITATION = re.compile("\ue200[^\ue200\ue201]*cite\ue202[^\ue200\ue201]*\ue201")
_BY_THE_TOOL = re.compile(
    r"<((?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|system-reminder|task-notification)>"
    r".*?(?:</\1>|\Z)|\A\[Request interrupted by user[^\]]*\]\Z",
    re.DOTALL,
)
_CLAUDE_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}
_FLAGS = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")


def chatgpt(reading: Reading) -> Iterator[Found]:
    return each_record(reading, _chatgpt_conversation)


def claude(reading: Reading) -> Iterator[Found]:
    return each_record(reading, _claude_record)


def claude_code(reading: Reading) -> Iterator[Found]:
    return each_record(reading, partial(_transcript_line, reading))


def _chatgpt_conversation(conversation: Record) -> Iterator[Found]:
    mapping, title = conversation["mapping"], one_line(conversation.get("title"), limits.TITLE)
    at = conversation.get("create_time")
    own_id = conversation.get("conversation_id") or conversation.get("id")
    thread = f"chatgpt/{own_id or digest(str(title), str(at), size=8)}"
    path = _shown_path(mapping, conversation.get("current_node"))
    if left := sum(bool(node.get("message")) for key, node in mapping.items() if key not in path):
        yield Skipped("a message in a branch that was edited or regenerated away", left)
    for key in path:
        if not (message := mapping[key].get("message")):
            continue
        at = message.get("create_time") or at
        author, content = message.get("author") or {}, message.get("content") or {}
        role, about = author.get("role"), message.get("metadata") or {}
        is_hidden = about.get("is_visually_hidden_from_conversation")
        if role not in ("user", "assistant") or is_hidden or _is_aside(message):
            yield _NOT_SAID
            continue
        words = [_chatgpt_words(part) for part in content.get("parts") or [content.get("text", "")]]
        if None in words:
            yield Skipped(_ATTACHMENT.reason, words.count(None))
        text = _CITATION.sub("", texts_of(words))
        yield from _said(
            thread,
            text,
            {"title": title, "model": about.get("model_slug")},
            role=role,
            speaker=one_line(author.get("name")) or ("ChatGPT" if role == "assistant" else None),
            at=moment(at),
            external_id=one_line(message.get("id") or key),
        )


def _is_aside(message: Record) -> bool:
    kind = (message.get("content") or {}).get("content_type")
    is_thinking = kind in ("thoughts", "reasoning_recap", "user_editable_context")
    return is_thinking or message.get("recipient") not in (None, "all")


def _chatgpt_words(part: Any) -> str | None:
    """What was spoken aloud is an object with its transcript."""
    words = part.get("text") if isinstance(part, dict) else part
    return words if isinstance(words, str) else None


def _shown_path(mapping: Record, current: str | None) -> dict[str, None]:
    """Return the nodes that the user last saw, in order. Failing a mark, those to the newest."""
    if current not in mapping:
        parents = {node.get("parent") for node in mapping.values()}
        ends = [key for key in mapping if key not in parents] or list(mapping)
        times = {key: (mapping[key].get("message") or {}).get("create_time") or 0 for key in ends}
        current = max(reversed(ends), key=lambda key: times[key], default=None)
    path: dict[str, None] = {}
    while current is not None and current in mapping and current not in path:
        path[current] = None
        current = mapping[current].get("parent")
    return dict.fromkeys(reversed(path))


def _claude_record(record: Record) -> Iterator[Found]:
    if "chat_messages" in record:
        yield from _claude_conversation(record)
    elif "docs" in record or "prompt_template" in record:
        yield from _claude_project(record)
    elif "conversations_memory" in record or "project_memories" in record:
        kept = {"": record.get("conversations_memory"), **(record.get("project_memories") or {})}
        for project, text in kept.items():
            title = f"Claude's memory of the project {project}" if project else "Claude's memory"
            if text and text.strip():
                yield item("document", title=one_line(title, limits.TITLE), text=text)
    else:
        raise InvalidInput("is not a conversation, a project or a memory")


def _claude_conversation(conversation: Record) -> Iterator[Found]:
    title, at = one_line(conversation.get("name"), limits.TITLE), conversation.get("created_at")
    thread = f"claude/{conversation.get('uuid') or digest(str(title), str(at), size=8)}"
    for place, message in enumerate(conversation["chat_messages"] or ()):
        role = _CLAUDE_ROLES.get(str(message.get("sender")).strip().lower())
        at = message.get("created_at") or at
        if attached := len(message.get("attachments") or message.get("files") or ()):
            yield Skipped(_ATTACHMENT.reason, attached)
        if role is None:
            yield _NOT_SAID
            continue
        yield from _said(
            thread,
            texts_of(message.get("content")) or texts_of(message.get("text")),
            {"title": title},
            role=role,
            speaker="Claude" if role == "assistant" else None,
            at=moment(at),
            external_id=one_line(message.get("uuid") or place),
        )


def _claude_project(project: Record) -> Iterator[Found]:
    name = one_line(project.get("name")) or "Untitled project"
    about = texts_of([project.get("description"), project.get("prompt_template")])
    own = {"filename": name, "content": about, "created_at": project.get("created_at")}
    for document in [*([own] if about else []), *(project.get("docs") or ())]:
        if not texts_of(document.get("content")):
            yield Skipped("an empty document")
            continue
        yield item(
            "document",
            title=one_line(document.get("filename"), limits.TITLE) or name,
            text=document["content"],
            at=moment(document.get("created_at")),
            metadata=present({"claude_project": name}),
        )


def _transcript_line(reading: Reading, line: Record) -> Iterator[Found]:
    role = line.get("type")
    if role not in ("user", "assistant") or any(map(line.get, _FLAGS)):
        yield Skipped("a line that the tool or a subagent wrote for itself")
        return
    text = texts_of(line["message"].get("content"))
    text = _BY_THE_TOOL.sub("", text).strip() if role == "user" else text
    if not text:
        yield Skipped("a tool's call or result, a command, or thinking")
        return
    yield turn(
        f"claude-code/{line.get('sessionId') or reading.thread}",
        text,
        {"cwd": line.get("cwd"), "branch": line.get("gitBranch")},
        role=role,
        speaker="Claude" if role == "assistant" else None,
        at=moment(line.get("timestamp")),
        external_id=one_line(line.get("uuid")) or digest(ascii([text, line.get("timestamp")])),
    )


def _said(thread: str, text: str, metadata: Record, **fields: Any) -> Iterator[Found]:
    """One message that cannot be stored must not cost the rest of its conversation."""
    try:
        yield turn(thread, text, metadata, **fields) if text.strip() else _NO_WORDS
    except InvalidInput as error:
        yield Skipped(f"a message that cannot be stored ({error})")
