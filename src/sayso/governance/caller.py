"""Who is acting. A caller is made from a credential, never from a request's fields."""

from dataclasses import dataclass, replace
from typing import Literal

from sayso.core import trust
from sayso.core.enums import Role
from sayso.core.errors import Forbidden, InvalidInput
from sayso.core.names import fold
from sayso.governance.scopes import UNRESTRICTED, Scopes

OWNER_NAME = "owner"

# The author of journal entries that nobody asked for, such as late embedding.
SYSTEM_NAME = "sayso"
ARCHIVIST_NAME = "sayso-archivist"

# What an operation asks of its caller. With "read" and "write", the gate decides on what.
Permission = Literal[
    "owner",
    "erase",
    "read",
    "write",
    "facts:read",
    "facts:write",
    "notes:write",
    "documents:read",
    "documents:write",
    "threads:read",
    "threads:write",
    "team:read",
    "team:write",
    "journal:read",
    "metrics:read",
]


def peer_named_in(name: str) -> str | None:
    """Return the peer that an author seems to come from: laptop, for `ana@laptop/1a2b`."""
    author, _, where = name.rpartition("@")
    return where.partition("/")[0] if author else None


@dataclass(frozen=True, kw_only=True)
class Caller:
    """`project` is where the handle is bound; `projects` is all that its credential allows.

    A caller with no `key_id` has the store's own files or database, and with them any name.
    """

    tenant: str
    name: str
    role: Role
    project: str | None = None
    projects: tuple[str, ...] | None = None
    scopes: Scopes = UNRESTRICTED
    key_id: str | None = None
    any_tenant: bool = True
    is_leaving: bool = False

    def __post_init__(self) -> None:
        if not self.is_owner and fold(self.name) in (OWNER_NAME, SYSTEM_NAME, ARCHIVIST_NAME):
            raise InvalidInput(f"agent: the name {self.name!r} is reserved; choose another")
        if self.project is not None:
            self.require_project(self.project)

    @property
    def is_owner(self) -> bool:
        return self.role is Role.OWNER

    @property
    def ceiling(self) -> int:
        return trust.USER if self.is_owner else trust.AGENT

    def trust_for(self, asked: str | float | None) -> int:
        return self.ceiling if asked is None else min(trust.to_thousandths(asked), self.ceiling)

    def using(self, *, agent: str | None, tenant: str | None, project: str | None) -> "Caller":
        """Return a caller with no more rights than this one. An empty `project` unbinds."""
        caller = self
        if agent is not None and agent != self.name:
            if self.key_id is not None:
                raise Forbidden(f"agent: this key acts as {self.name!r}, and as nobody else")
            caller = replace(caller, name=agent, role=Role.AGENT)
        if tenant is not None and tenant != self.tenant:
            if not self.any_tenant:
                raise Forbidden("tenant: only a service key or the owner's may choose a tenant")
            caller = replace(caller, tenant=tenant)
        return caller if project is None else replace(caller, project=project or None)

    def require(self, permission: Permission) -> None:
        resource, _, action = permission.rpartition(":")
        if permission == "owner" and not self.is_owner:
            raise Forbidden(f"Only the owner may do this, and {self.name!r} is not the owner.")
        may_erase = self.key_id and self.role is Role.AGENT and self.scopes.allow_erasing
        if permission == "erase" and not (self.is_owner or (may_erase and self.any_tenant)):
            raise Forbidden("Only the owner may do this, or a service key with the scope erase.")
        if action == "write" and self.role is Role.VIEWER:
            raise Forbidden(f"{self.name!r} is a viewer, and cannot change anything.")
        if resource and not self.scopes.allow_some(
            resource, "read" if action == "read" else "write"
        ):
            raise Forbidden(f"This key lacks the scope {permission}.")

    def require_project(self, project: str | None) -> None:
        """Refuse a project outside the key's limits. None stands for the whole tenant."""
        if self.projects is not None and project not in self.projects:
            place = "change tenant-wide memory" if project is None else f"use {project!r}"
            raise Forbidden(
                f"project: this key cannot {place}. Its projects are: "
                f"{', '.join(self.projects) or 'none'}."
            )

    def home(self, *, everywhere: bool = False) -> str | None:
        """Return the project that a new memory goes into, or None for the whole tenant."""
        project = None if everywhere else self.project
        if project is None and not everywhere and self.projects and len(self.projects) == 1:
            project = self.projects[0]
        self.require_project(project)
        return project
