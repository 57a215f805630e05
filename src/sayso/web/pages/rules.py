"""The owner's rules and precedents."""

from starlette.responses import Response

from sayso.core.enums import RuleKind
from sayso.core.inputs import RuleParameters
from sayso.governance.rules import PARAMETERS
from sayso.web.routing import Section
from sayso.web.visit import Visit

section = Section()

_MEANINGS = {
    RuleKind.REQUIRE_APPROVAL: "Hold writes for approval",
    RuleKind.PROTECT: "Protect an entity",
    RuleKind.AUTHORITY: "Name the authority for a key",
    RuleKind.FLOOD_LIMIT: "Limit how fast agents write",
    RuleKind.DENY_WRITE_MEMORY_TYPE: "Forbid writing a type of memory",
    RuleKind.MAX_TRUST_FOR_CONTENT_CLASS: "Cap the trust of a content class",
    RuleKind.EXCLUDE_TAG: "Hide a tag",
    RuleKind.EXCLUDE_MEMORY_TYPE: "Hide a type of memory",
    RuleKind.EXCLUDE_CONTENT_CLASS: "Hide a content class",
    RuleKind.MIN_TRUST_FLOOR: "Hide what is trusted too little",
    RuleKind.MAX_RESULTS: "Limit the results of a read",
    RuleKind.LOCAL_ONLY: "Keep from remote models and peers",
    RuleKind.SCREEN_WITH_MODEL: "Screen writes with the language model",
    RuleKind.ALLOW_SECRETS: "Store secrets unmasked",
}
_EXAMPLES = {
    "memory_type": "preference",
    "entity": "service/billing or service/*",
    "authority": "An agent's name",
    "floor": "user, agent, external or 0 to 1",
    "max_trust": "user, agent, external or 0 to 1",
}


@section.shows("/admin/rules")
def rules(visit: Visit) -> Response:
    kind = next((k for k in RuleKind if k == visit.query["kind"]), RuleKind.REQUIRE_APPROVAL)
    needed, optional = PARAMETERS[kind]
    return visit.page(
        "admin/rules.html",
        rules=visit.memory.rules.list(),
        meanings=_MEANINGS,
        examples=_EXAMPLES,
        kind=kind,
        needed=needed,
        optional=optional,
    )


@section.does("/admin/rules")
def add(visit: Visit) -> Response:
    form = visit.form
    visit.memory.rules.add(
        form["kind"],
        applies_to=form.names("applies_to") or None,
        all_tenants="all_tenants" in form,
        **form.given("description", *RuleParameters.__annotations__),
    )
    return visit.done("The rule is in force.")


@section.does("/admin/rules/revoke")
def revoke(visit: Visit) -> Response:
    visit.memory.rules.revoke(visit.id)
    return visit.done("The rule has ended.")


@section.shows("/admin/precedents")
def precedents(visit: Visit) -> Response:
    return visit.page("admin/precedents.html", precedents=visit.memory.precedents.list())


@section.does("/admin/precedents/overturn")
def overturn(visit: Visit) -> Response:
    visit.memory.precedents.overturn(visit.id)
    return visit.done("The precedent is overturned. What it has settled stays settled.")
