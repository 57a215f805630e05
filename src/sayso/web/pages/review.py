"""What waits for the owner: disputes, held changes, the trash, and taking a source back."""

from typing import Any

from starlette.responses import Response

from sayso.core.enums import HoldStatus, ReviewStatus, Status
from sayso.core.errors import InvalidInput
from sayso.core.governance_records import Revocation
from sayso.web.comparing import differences
from sayso.web.routing import Section
from sayso.web.templating import counted
from sayso.web.visit import Visit

section = Section()

_SHOWN = 25
_PREVIEWED = 12


@section.shows("/review")
def disputes(visit: Visit) -> Response:
    memory = visit.memory
    records = memory.disputes.reliability() if visit.caller.is_owner else []
    return visit.page(
        "review/disputes.html",
        disputes=memory.disputes.list(limit=_SHOWN, cursor=visit.cursor),
        records={(each.author, each.source): each for each in records},
    )


@section.does("/review/settle")
def settle(visit: Visit) -> Response:
    form = visit.form
    verdict: dict[str, Any] = form.given("claim")
    if not verdict:
        verdict = {"keep_both": True} if form["keep_both"] else {"value": form.value()}
    precedent = "precedent" in form
    return visit.report(visit.memory.disputes.resolve(visit.id, precedent=precedent, **verdict))


@section.shows("/review/inbox")
def inbox(visit: Visit) -> Response:
    status = visit.query["status"] or HoldStatus.PENDING
    held = visit.memory.inbox.list(status=status, limit=_SHOWN, cursor=visit.cursor)
    edits = {
        each.id: differences(each.current, each.proposal["text"])
        for each in held
        if each.current and "text" in each.proposal
    }
    return visit.page("review/inbox.html", held=held, edits=edits, status=status)


@section.does("/review/inbox")
def decide(visit: Visit) -> Response:
    """Only the changes that were on the page are decided, and none that arrived since."""
    inbox, form = visit.memory.inbox, visit.form
    if form["verdict"] not in ("approve", "reject"):
        raise InvalidInput("verdict: must be approve or reject")
    is_approved = form["verdict"] == "approve"
    act = inbox.approve_many if is_approved else inbox.reject_many
    decided = act(form.every("id"), remark=form.optional("remark"))
    said = f"{'Approved' if is_approved else 'Rejected'} {counted(len(decided), 'change')}."
    return visit.done(said, warnings=decided.warnings)


@section.shows("/review/documents")
def unreviewed(visit: Visit) -> Response:
    documents = visit.memory.documents.list(
        review_status=ReviewStatus.PENDING_REVIEW, limit=_SHOWN, cursor=visit.cursor
    )
    return visit.page("review/documents.html", documents=documents)


@section.shows("/review/provisional")
def provisional(visit: Visit) -> Response:
    memories = visit.memory.provisional.list(limit=_SHOWN, cursor=visit.cursor)
    return visit.page("review/provisional.html", memories=memories)


@section.does("/review/confirm")
def confirm(visit: Visit) -> Response:
    return visit.report(visit.memory.provisional.confirm(visit.id))


@section.does("/review/dismiss")
def dismiss(visit: Visit) -> Response:
    return visit.report(visit.memory.provisional.reject(visit.id))


@section.shows("/review/trash")
def trash(visit: Visit) -> Response:
    status = Status.ARCHIVED if visit.query["status"] == Status.ARCHIVED else Status.TRASHED
    memories = visit.memory.browse(status=status, limit=_SHOWN, cursor=visit.cursor)
    return visit.page("review/trash.html", memories=memories, status=status)


@section.shows("/review/revoke")
def revocations(visit: Visit) -> Response:
    memory = visit.memory
    selection = visit.query.given("author", "source") | visit.query.period()
    preview = memory.revoke(dry_run=True, **selection) if selection else None
    return visit.page(
        "review/revoke.html",
        past=memory.revocations.list(),
        agents=[agent.name for agent in memory.using(project="").agents.list()],
        selection=selection,
        preview=preview,
        effects=_effects(visit, preview) if preview else {},
    )


@section.does("/review/revoke")
def revoke(visit: Visit) -> Response:
    report = visit.memory.revoke(**visit.form.given("author", "source", "since", "until"))
    withdrawn = counted(len({*report.withdrawn, *report.derived}), "memory", "memories")
    said = f"Withdrew {withdrawn}, and restored {len(report.restored):,}."
    return visit.done(said, visit.url("/review/revoke"))


@section.does("/review/unrevoke")
def undo(visit: Visit) -> Response:
    visit.memory.revocations.undo(visit.id)
    return visit.done("The revocation is undone.")


def _effects(visit: Visit, preview: Revocation) -> dict[str, Any]:
    """For each thing that would happen: to how many memories, and the first few of them."""
    memory = visit.memory.using(project="")
    groups = {
        "withdrawn": list(dict.fromkeys([*preview.withdrawn, *preview.derived])),
        "restored": preview.restored,
        "kept": preview.kept,
    }
    return {
        effect: (len(ids), [memory.why(each).memory for each in ids[:_PREVIEWED]])
        for effect, ids in groups.items()
    }
