"""`sayso keys`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import when
from sayso.cli.invocation import Invocation
from sayso.core.enums import Role
from sayso.core.paging import pages
from sayso.core.records import Key, NewKey

Projects = Annotated[
    list[str] | None, arg.text_option("NAME", "Limit it to a project. Repeatable.", "--only")
]
Scopes = Annotated[
    list[str] | None, arg.text_option("SCOPE", "Such as facts:read. Repeatable.", "--scope")
]


def register(app: typer.Typer) -> None:
    keys = group(app, "keys", "Manage the keys for `sayso serve` (owner).")
    command(keys)(create)
    command(keys, "list")(list_keys)
    command(keys)(revoke)


def create(
    run: Invocation,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that it writes under.")],
    role: Annotated[str, arg.text_option("ROLE", f"{', '.join(Role)}.", "--role")] = "agent",
    projects: Projects = None,
    scopes: Scopes = None,
    service: Annotated[bool, typer.Option("--service", help="Let it choose any tenant.")] = False,
    expires_at: arg.ExpiresAt = None,
    rate_limit: Annotated[int | None, typer.Option(metavar="N", help="Requests a minute.")] = None,
) -> None:
    """Make a key, and print its token this once.

    The key is limited to the projects that --only names, or else to the one that --project names.
    The repository that you are in does not limit it.

    Examples:
      sayso keys create planner --only atlas --only borealis
      sayso keys create wallboard --role viewer --scope facts:read
      KEY=$(sayso keys create chat-backend --service)
    """
    key = run.memory.keys.create(
        name,
        role=role,
        projects=limited_to(run, projects),
        scopes=scopes,
        service=service,
        expires_at=expires_at,
        rate_limit=rate_limit,
    )
    run.print(key, _show_new_key)


def list_keys(run: Invocation, limit: arg.Limit = 1000) -> None:
    """List the keys of all tenants.

    Examples:
      sayso keys list
    """
    run.print(pages(run.memory.keys.list, limit), _show_keys, empty="No keys yet.")


def revoke(
    run: Invocation,
    key: Annotated[str, typer.Argument(metavar="KEY", help="Its id, or its name if unique.")],
) -> None:
    """End a key at once.

    Examples:
      sayso keys revoke planner
    """
    run.print(run.memory.keys.revoke(key), lambda revoked: _show_keys([revoked]))


def limited_to(run: Invocation, projects: list[str] | None) -> list[str] | None:
    """A project that was named limits a new key. That of the current repository does not."""
    return projects or ([run.project] if run.project and not run.all_projects else None)


def _show_new_key(key: NewKey) -> None:
    terminal.remark(f"Made a key for {key.name}: {_reach(key)}. Its token is not shown again.")
    terminal.line(key.token)


def _show_keys(keys: list[Key]) -> None:
    for key in keys:
        terminal.line((key.id, "cyan"), (f" {key.name} ", "bold"), _state(key))
        terminal.indented(_reach(key))


def _reach(key: Key) -> str:
    parts = [
        key.role,
        "any tenant" if key.service or key.role == Role.OWNER else f"tenant {key.tenant}",
    ]
    for label, names in (("projects", key.projects), ("scopes", key.scopes)):
        parts.append(f"all {label}" if names is None else f"{label} {', '.join(names) or 'none'}")
    if key.rate_limit:
        parts.append(f"{key.rate_limit:,} requests a minute")
    return " · ".join(parts)


def _state(key: Key) -> terminal.Span:
    if key.revoked_at:
        return f"revoked {when(key.revoked_at)}", "red"
    if key.expires_at and key.expires_at <= datetime.now(UTC):
        return f"expired {when(key.expires_at)}", "red"
    return f"works until {when(key.expires_at)}" if key.expires_at else "works", "green"
