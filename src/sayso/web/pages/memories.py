"""One memory: what it says, on whose word, and how it came to."""

from typing import Any
from urllib.parse import quote

from starlette.responses import PlainTextResponse, Response

from sayso.core import markdown
from sayso.core.enums import Status
from sayso.core.errors import NotFound
from sayso.core.governance_records import Sweep
from sayso.core.records import AnyMemory, Document, Fact
from sayso.web import prose
from sayso.web.comparing import differences
from sayso.web.routing import Section
from sayso.web.templating import counted
from sayso.web.visit import Visit

section = Section()

# Characters. The whole of a longer text is a download away.
_SHOWN = 200_000
_COMPARED = ("title", "type", "source", "trust", "projects", "tags", "metadata", "expires_at")


def address(visit: Visit, memory_id: str) -> str:
    return visit.url(f"/memories/{quote(memory_id, safe='')}")


def comparison(old: AnyMemory, new: AnyMemory) -> dict[str, Any]:
    pairs = ((name, getattr(old, name, None), getattr(new, name, None)) for name in _COMPARED)
    return {
        "lines": differences(old.text, new.text),
        "changed": [(name, before, after) for name, before, after in pairs if before != after],
    }


@section.shows("/memories/{id}")
def memory(visit: Visit) -> Response:
    provenance = visit.memory.why(visit.id)
    shown = provenance.memory
    is_expired = shown.expires_at is not None and shown.expires_at <= visit.now
    is_live = shown.status is Status.ACTIVE and not is_expired
    text = shown.text[:_SHOWN]
    values: dict[str, Any] = {"html": None, "headings": [], "backlinks": [], "named": []}
    if isinstance(shown, Document):
        documents = visit.memory.documents
        links = documents.links(shown.id) if is_live else []
        values |= {
            "html": prose.as_html(text, shown.title, links, lambda other: address(visit, other)),
            "headings": [
                (each.title, each.level, prose.section_id(each.anchor))
                for each in markdown.outline(text).headings
                if each.level <= 3 and each.title != shown.title
            ],
            "backlinks": documents.backlinks(shown.id) if is_live else [],
        }
    elif is_live and not isinstance(shown, Fact):
        values["named"] = [each for each in visit.memory.graph.named_in(shown.id) if each.known]
    return visit.page(
        "memory.html",
        memory=shown,
        provenance=provenance,
        text=text,
        is_live=is_live,
        is_expired=is_expired,
        **values,
    )


@section.shows("/memories/{id}/text")
def download(visit: Visit) -> Response:
    shown = visit.memory.why(visit.id).memory
    name = f"{shown.title}.md" if isinstance(shown, Document) else f"{shown.id}.txt"
    saved_as = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return PlainTextResponse(shown.text, headers={"Content-Disposition": saved_as})


@section.shows("/memories/{id}/versions")
def versions(visit: Visit) -> Response:
    history = visit.memory.history(visit.id)
    numbered = {each.version: each for each in history}
    if (
        not history
        or (chosen := visit.query.number("version", history[-1].version)) not in numbered
    ):
        raise NotFound("This memory has no such version.")
    new = numbered[chosen]
    before = history[max(history.index(new) - 1, 0)]
    old = numbered.get(visit.query.number("against", before.version), before)
    return visit.page(
        "versions.html",
        history=history,
        memory=history[-1],
        old=old,
        new=new,
        text=new.text[:_SHOWN],
        **comparison(old, new),
    )


@section.does("/memories/trash")
def trash(visit: Visit) -> Response:
    return visit.report(visit.memory.forget(visit.id))


@section.does("/memories/restore")
def restore(visit: Visit) -> Response:
    return visit.report(visit.memory.restore(visit.id))


@section.shows("/review/purge")
def before_purging(visit: Visit) -> Response:
    ids = visit.query.every("id")
    return visit.page("review/purge.html", ids=ids, sweep=_purge(visit, ids, dry_run=True))


@section.does("/review/purge")
def purge(visit: Visit) -> Response:
    swept = _purge(visit, visit.form.every("id"), if_count=visit.form.number("count"))
    destroyed = counted(swept.count + len(swept.derived), "memory", "memories")
    return visit.done(
        f"Destroyed {destroyed}.", visit.url("/review/trash"), warnings=swept.warnings
    )


def _purge(visit: Visit, ids: list[str], **options: Any) -> Sweep:
    """With no ids, it is the trash that goes."""
    if ids:
        return visit.memory.purge_many(ids, **options)
    return visit.memory.purge_many(status=Status.TRASHED, **options)
