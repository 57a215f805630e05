"""Keys, projects, tenants and models."""

from starlette.responses import Response

from sayso.core.enums import Role
from sayso.core.errors import InvalidInput
from sayso.web.routing import Section
from sayso.web.visit import Visit

section = Section()

_SHOWN = 100


@section.shows("/admin/keys")
def keys(visit: Visit) -> Response:
    listed = visit.memory.keys.list(limit=_SHOWN, cursor=visit.cursor)
    return visit.page("admin/keys.html", keys=listed, roles=[Role.AGENT, Role.VIEWER, Role.OWNER])


@section.does("/admin/keys")
def create_key(visit: Visit) -> Response:
    form = visit.form
    key = visit.memory.keys.create(
        form["name"],
        projects=form.names("projects") or None,
        scopes=form.names("scopes") or None,
        service="service" in form,
        **form.given("role", "expires_at", "rate_limit"),
    )
    return visit.page("admin/new_key.html", key=key)


@section.does("/admin/keys/revoke")
def revoke_key(visit: Visit) -> Response:
    return visit.done(f"The key of {visit.memory.keys.revoke(visit.id).name} no longer works.")


@section.shows("/admin/projects")
def projects(visit: Visit) -> Response:
    memory = visit.memory.using(project="")
    return visit.page(
        "admin/projects.html", projects=memory.projects.list(), members=memory.members.list()
    )


@section.does("/admin/projects")
def describe(visit: Visit) -> Response:
    project = visit.memory.projects.describe(visit.form["name"], visit.form.optional("description"))
    return visit.done(f"Saved {project.name}.")


@section.does("/admin/members")
def change_members(visit: Visit) -> Response:
    members, form = visit.memory.using(project="").members, visit.form
    leaves = "leaves" in form
    member = (members.remove if leaves else members.add)(form["name"], form["agent"])
    said = f"{member.agent} has {'left' if leaves else 'joined'} {member.project}."
    return visit.done(said, warnings=member.warnings)


@section.shows("/admin/tenants")
def tenants(visit: Visit) -> Response:
    tenants = visit.memory.tenants
    return visit.page(
        "admin/tenants.html",
        tenants=tenants.list(limit=_SHOWN, cursor=visit.cursor),
        waiting=tenants.list(waiting=True, limit=_SHOWN, cursor=visit.cursor),
    )


@section.does("/admin/tenants/erase")
def erase(visit: Visit) -> Response:
    name = visit.form["name"]
    if visit.form["confirmation"] != name:
        raise InvalidInput("confirmation: type the tenant's name exactly. Nothing was erased.")
    erased = visit.memory.tenants.erase(name)
    return visit.done(erased.reason, "/admin/tenants", warnings=erased.warnings)


@section.shows("/admin/models")
def models(visit: Visit) -> Response:
    memory = visit.memory
    return visit.page(
        "admin/models.html",
        models=memory.models(),
        unembedded=memory.status().unembedded,
        signing=memory.signing.status(),
    )


@section.does("/admin/reindex")
def reindex(visit: Visit) -> Response:
    step = visit.memory.reindex(limit=1000)
    return visit.done(f"Embedded {step.embedded:,}, and {step.remaining:,} remain.")
