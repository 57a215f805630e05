"""Writing and editing. A change that somebody made meanwhile is shown, and never overwritten."""

from typing import Any

from starlette.responses import Response

from sayso.core.enums import NoteType
from sayso.core.errors import InvalidInput, VersionConflict
from sayso.core.inputs import Edit
from sayso.core.records import AnyMemory, Document, Fact, Note, Receipt
from sayso.web.pages.memories import address, comparison
from sayso.web.routing import Section
from sayso.web.templating import as_json
from sayso.web.visit import Visit

section = Section()

Draft = dict[str, str]


@section.shows("/memories/new")
def blank(visit: Visit) -> Response:
    visit.caller.require("owner")
    kind = visit.query["kind"] if visit.query["kind"] in ("fact", "document") else "note"
    return visit.page("new.html", kind=kind, types=list(NoteType))


@section.does("/memories/new", is_long=True)
def create(visit: Visit) -> Response:
    memory, form = visit.memory, visit.form
    common: dict[str, Any] = {"tags": form.names("tags")}
    if form["kind"] == "fact":
        common |= form.given("summary", "valid_from")
        receipt = memory.facts.set(form["entity"], form["key"], form.value(), **common)
    elif form["kind"] == "document":
        receipt = memory.documents.put(form["title"], form.exact("text"), **common)
    else:
        receipt = memory.remember(form.exact("text"), type=form.optional("type"), **common)
    return visit.report(receipt, address(visit, receipt.memory.id))


@section.shows("/memories/{id}/edit")
def editor(visit: Visit) -> Response:
    visit.caller.require("owner")
    memory = visit.memory.why(visit.id).memory
    return _editor(visit, memory, _draft_of(memory))


@section.does("/memories/edit", is_long=True)
def save(visit: Visit) -> Response:
    current, version = visit.memory.why(visit.id).memory, visit.form.number("version")
    history = [current] if current.version == version else visit.memory.history(current.id)
    seen = next((each for each in history if each.version == version), current)
    shown = _draft_of(seen)
    typed = {name: visit.form.exact(name) for name in shown if name in visit.form}
    changes = {name: text for name, text in typed.items() if text != shown[name]}
    try:
        receipt = _write(visit, current, version, set(changes))
    except VersionConflict:
        # What was not touched follows the other writer, so a second save cannot undo that.
        current = visit.memory.why(visit.id).memory
        return _editor(visit, current, _draft_of(current) | changes, comparison(seen, current))
    return visit.report(receipt, address(visit, receipt.memory.id))


@section.does("/memories/revert")
def revert(visit: Visit) -> Response:
    memory, version = visit.memory, visit.form.number("version")
    old, seen = memory.get(visit.id, version=version), visit.form.number("if_version")
    if isinstance(old, Document):
        receipt = memory.documents.revert(old.id, version, if_version=seen)
    elif isinstance(old, Fact):
        receipt = _claim(visit, old, old.value, seen, expires_at=None)
    else:
        edit: Edit = {"text": old.text, "tags": old.tags, "metadata": old.metadata}
        if isinstance(old, Note):
            edit["type"] = old.type
        receipt = memory.update(old.id, if_version=seen, **edit)
    return visit.report(receipt, address(visit, old.id))


def _editor(
    visit: Visit, memory: AnyMemory, draft: Draft, meanwhile: dict[str, Any] | None = None
) -> Response:
    status = 409 if meanwhile and not visit.is_htmx else 200
    return visit.page(
        "edit.html", status, memory=memory, draft=draft, meanwhile=meanwhile, types=list(NoteType)
    )


def _draft_of(memory: AnyMemory) -> Draft:
    """Return a form's fields as a browser will send them back if nothing is typed."""
    draft = {
        "source": memory.source or "",
        "tags": ", ".join(memory.tags),
        "metadata": as_json(memory.metadata, 2) if memory.metadata else "",
        "expires_at": f"{memory.expires_at:%Y-%m-%dT%H:%M}" if memory.expires_at else "",
    }
    if isinstance(memory, Fact):
        is_text = isinstance(memory.value, str) and memory.value.strip()
        draft["value"] = memory.value if is_text else as_json(memory.value, 2)
        draft |= {"format": "text" if is_text else "json", "summary": memory.summary or ""}
        # A new value is a new claim, which the old one's source never made.
        draft["source"] = ""
    else:
        draft["text"] = memory.text
    if isinstance(memory, Document):
        draft["title"] = memory.title
    if isinstance(memory, Note):
        draft["type"] = memory.type
    return {name: text.replace("\r\n", "\n").replace("\r", "\n") for name, text in draft.items()}


def _write(visit: Visit, memory: AnyMemory, version: int, changed: set[str]) -> Receipt:
    form = visit.form
    edit: dict[str, Any] = {name: form[name] for name in changed & {"title", "type"}}
    edit |= {name: form.optional(name) for name in changed & {"source", "expires_at", "summary"}}
    if "tags" in changed:
        edit["tags"] = form.names("tags")
    if "metadata" in changed:
        edit["metadata"] = form.json("metadata")
    if isinstance(memory, Fact):
        value = form.value() if changed & {"value", "format"} else memory.value
        if edit and value == memory.value and version == memory.version:
            raise InvalidInput("value: a fact's details change only together with its value")
        return _claim(visit, memory, value, version, **edit)
    if "text" in changed:
        edit["text"] = form.exact("text").replace("\n", "\r\n" if "\r\n" in memory.text else "\n")
    return visit.memory.update(memory.id, if_version=version, **edit)


def _claim(visit: Visit, fact: Fact, value: Any, version: int, **edit: Any) -> Receipt:
    """Claim a value in the fact's own project, wherever the owner is looking from."""
    if fact.private and fact.author != visit.caller.name:
        raise InvalidInput(f"This fact is private to {fact.author}, who alone can change it.")
    kept = ("summary", "tags", "metadata", "private", "expires_at")
    there = visit.memory.using(project=fact.projects[0] if fact.projects else "")
    details = {name: getattr(fact, name) for name in kept} | edit
    return there.facts.set(
        fact.entity, fact.key, value, confidence=100, if_version=version, **details
    )
