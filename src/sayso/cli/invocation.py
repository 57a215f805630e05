"""One run of a command: who is calling, on which store, and how results are printed."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from sayso.cli import terminal
from sayso.core.enums import Role
from sayso.core.errors import Forbidden, InvalidInput

if TYPE_CHECKING:
    from sayso import Sayso
    from sayso.settings import Settings

T = TypeVar("T")


@dataclass(kw_only=True)
class Invocation:
    """Each field is an option of every command, and a variable: `store` is `SAYSO_STORE`."""

    store: Annotated[
        str | None, Option(metavar="FOLDER|URL|@NAME", help="The store. `sayso status` names it.")
    ] = None
    tenant: Annotated[str | None, Option(metavar="NAME", help="The tenant to act in.")] = None
    project: Annotated[
        str | None, Option(metavar="NAME", help="The project. Default: this Git repository's.")
    ] = None
    all_projects: Annotated[
        bool, Option("--all-projects", "-A", help="Use no project, and so read all of them.")
    ] = False
    agent: Annotated[str | None, Option(metavar="NAME", help="Act as this agent.")] = None
    owner: Annotated[
        bool, Option("--owner", help="Act as the owner, as a person at a terminal does.")
    ] = False
    token: Annotated[str | None, Option(metavar="KEY", help="The key for a server's URL.")] = None
    json: Annotated[bool, Option("--json", help="Print the records as JSON.")] = False

    # The names of the options that came from variables. It is no option itself.
    inherited: set[str] = field(default_factory=set, init=False)

    def typed(self, option: str) -> Any:
        """Return an option's value if it was on the command line, and otherwise None."""
        return None if option in self.inherited else getattr(self, option)

    @cached_property
    def settings(self) -> "Settings":
        from sayso.settings import load_settings

        store = None if "store" in self.inherited else self.store
        return load_settings(store, folder=Path())

    @property
    def store_name(self) -> str:
        """The store's folder, or its URL without what may hold a password."""
        from sayso.settings import without_credentials

        return without_credentials(self.settings.store)

    @property
    def is_remote(self) -> bool:
        from sayso.settings import is_server

        return is_server(self.settings.store)

    @cached_property
    def bound_project(self) -> str | None:
        from sayso.repository import project_at

        if self.all_projects:
            return None
        project = self.settings.project if self.project is None else self.project
        return project_at() if project is None else project or None

    @property
    def is_owner(self) -> bool:
        """Whether a local store is opened as its owner, or a saved owner's key may be used."""
        return self.agent is None and (self.owner or terminal.has_person())

    @cached_property
    def memory(self) -> "Sayso":
        """The caller's handle, which is opened at first use and closed after the command."""
        if self.is_remote and self.token and (self.owner or self.agent):
            terminal.warn("On a server the token says who you are, not --owner or --agent.")
        elif self.owner and self.agent is not None:
            terminal.warn(f"--owner is ignored, because the agent {self.agent!r} is named.")
        return self.open(owner=self.is_owner)

    def open(self, *, owner: bool, download: bool = True) -> "Sayso":
        """Open a handle that the caller must close. Without `download`, no model is fetched."""
        from sayso.opening import open_with

        if self.typed("token") and not self.is_remote:
            raise InvalidInput(
                f"token: is for a server, and the store is {self.store_name}. Add --store URL."
            )
        return open_with(
            self.settings if download else replace(self.settings, download=False),
            agent=self.agent,
            owner=owner,
            tenant=self.tenant,
            project=self.bound_project or "",
            token=self.token,
        )

    def close(self) -> None:
        if "memory" in vars(self):
            self.memory.close()

    def require_owner(self, purpose: str) -> None:
        """Refuse before asking a question whose answer the store would refuse."""
        caller = self.memory.status()
        if caller.role != Role.OWNER:
            raise Forbidden(f"Only the owner may {purpose}, and {caller.agent!r} is not the owner.")

    def nothing(self, sought: str) -> str:
        """Say that nothing was found, and where: the default project is easily overlooked."""
        if self.bound_project is None:
            return f"No {sought}."
        return (
            f"No {sought} in the project {self.bound_project}. Add --all-projects to look in all."
        )

    def how_to_be_owner(self) -> str:
        if self.is_remote:
            return "Give --token a key that was made with `sayso keys create NAME --role owner`."
        if self.agent is not None:
            return "To act as the owner, add --owner, and leave out --agent and SAYSO_AGENT."
        return "To act as the owner, run this at a terminal or add --owner."

    def say(self, result: object, sentence: str) -> None:
        """Print a result as JSON, or for a person one sentence."""
        self.print(result, lambda _: terminal.line(sentence))

    def print(self, result: T, show: Callable[[T], None], *, empty: str | None = None) -> None:
        """Print a result as JSON, or with `show` for a person, and its warnings on stderr."""
        for warning in getattr(result, "warnings", ()):
            terminal.warn(warning)
        if self.json:
            terminal.print_json(result)
        elif result or empty is None:
            show(result)
        else:
            terminal.remark(empty)
        if getattr(result, "next_cursor", None):
            terminal.remark("There is more: raise --limit, or give --limit 0 for all.")
        sys.stdout.flush()
