"""`sayso invites`, and `sayso join` for the other machine."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import when
from sayso.cli.invocation import Invocation
from sayso.cli.keys import Projects, Scopes, limited_to
from sayso.core.errors import InvalidInput, SaysoError
from sayso.core.paging import pages
from sayso.core.records import Key
from sayso.core.team_records import Invite, NewInvite


def register(app: typer.Typer) -> None:
    invites = group(app, "invites", "Let an agent on another machine fetch its own key (owner).")
    command(invites)(create)
    command(invites, "list")(list_invites)
    command(invites)(revoke)
    command(app)(join)


def create(
    run: Invocation,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that it will write under.")],
    url: Annotated[
        str | None, arg.text_option("URL", "The server, as it will reach it.", "--url")
    ] = None,
    role: Annotated[str, arg.text_option("ROLE", "agent or viewer.", "--role")] = "agent",
    projects: Projects = None,
    scopes: Scopes = None,
    hours: Annotated[float, typer.Option(metavar="N", help="How long it can be used.")] = 24,
) -> None:
    """Make an invite, and print the one command that uses it. It works once.

    Its key is limited to the projects that --only names, or else to the one that --project names.

    Examples:
      sayso invites create laptop-coder --only atlas --url https://memory.example.com
    """
    import shlex

    invite = run.memory.invites.create(
        name,
        role=role,
        projects=limited_to(run, projects),
        scopes=scopes,
        expires_in=hours * 3600,
    )
    address = url or (run.store_name if run.is_remote else None)

    def show(made: NewInvite) -> None:
        filled = "" if address else ", with the address of `sayso serve` for URL"
        terminal.remark(f"Run this on {name}'s machine by {when(made.expires_at)}{filled}:")
        terminal.line(shlex.join(["sayso", "join", address or "URL", made.code]))

    run.print(invite, show)


def list_invites(run: Invocation, limit: arg.Limit = 1000) -> None:
    """List the invites.

    Examples:
      sayso invites list
    """
    run.print(pages(run.memory.invites.list, limit), _show_invites, empty="No invites yet.")


def revoke(run: Invocation, id: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """End an invite that has not been used.

    Examples:
      sayso invites revoke 019b7a3e52c47d11a0c65f0e8d2b41aa
    """
    run.print(run.memory.invites.revoke(id), lambda ended: _show_invites([ended]))


def join(
    run: Invocation,
    url: Annotated[str, typer.Argument(metavar="URL", help="The server.")],
    code: Annotated[str, typer.Argument(metavar="INVITE", help="The code, or - for stdin.")],
    name: Annotated[str, arg.text_option("NAME", "What to call the store.", "--name")] = "team",
    here: Annotated[bool, typer.Option("--here", help="Use it in this folder only.")] = False,
) -> None:
    """Exchange an invite for a key, and save the server and the key on this machine.

    The server becomes your default store, unless you already have one.

    Examples:
      sayso join https://memory.example.com sayso_019b7a3e…
    """
    from sayso.client import redeem
    from sayso.settings import Credential, bind, is_server, save_store
    from sayso.settings.addresses import checked_address, is_folder, store_name
    from sayso.settings.saving import save_key
    from sayso.settings.user import read_user_settings

    # All that can be refused is refused before the invite is spent.
    if not is_server(url):
        raise InvalidInput("url: must be a server's, like https://memory.example.com")
    url, alias, user = checked_address(url), f"@{store_name(name)}", read_user_settings()
    is_known = store_name(name) in user.stores
    if is_known and user.location(alias) != url:
        raise InvalidInput(f"name: {alias} is already another store; give --name")
    is_first = is_folder(user.default_store) and not Path(user.default_store).exists()
    is_default = (is_first and not here) or user.default_store == alias
    key = redeem(url, arg.text_of(code))
    credential, project = (
        Credential(key.token, agent=key.name),
        next(iter(key.projects or ()), None),
    )
    try:
        if is_known:
            save_key(alias, credential)
        else:
            save_store(name, url, project=project, key=credential, default=is_default)
        if here:
            bind(Path.cwd(), alias, project=project)
    except (SaysoError, OSError):
        terminal.remark("The invite is spent, and its key could not be saved. Keep it yourself:")
        terminal.line(key.token)
        raise
    where = "in this folder" if here else "by default" if is_default else f"with --store {alias}"
    joined = f"Joined {url} as {key.name}. Commands use it {where}; `sayso connect` sets up tools."
    described = Key(**{field: value for field, value in vars(key).items() if field != "token"})
    run.say(described, joined)


def _show_invites(invites: Iterable[Invite]) -> None:
    terminal.table(
        ("Id", "Agent", "Projects", "State"),
        (
            (
                each.id,
                each.name,
                "all" if each.projects is None else ", ".join(each.projects),
                _state(each),
            )
            for each in invites
        ),
    )


def _state(invite: Invite) -> str:
    if invite.redeemed_at:
        return f"used {when(invite.redeemed_at)}"
    if invite.revoked_at:
        return f"revoked {when(invite.revoked_at)}"
    has_expired = invite.expires_at <= datetime.now(UTC)
    return f"{'expired' if has_expired else 'open until'} {when(invite.expires_at)}"
