"""`sayso agents` and `sayso members`."""

from collections.abc import Iterable
from typing import Annotated

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import counted, when
from sayso.cli.invocation import Invocation
from sayso.cli.team_display import show_flag
from sayso.core.names import short_id
from sayso.core.team_records import Agent, Member, Removal, WriteStatistics

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The agent's name.")]
_Project = Annotated[str, typer.Argument(metavar="PROJECT", help="The project's name.")]


def register(app: typer.Typer) -> None:
    agents = group(app, "agents", "See who is on the team, and rename or remove an agent.")
    command(agents, "list")(list_agents)
    command(agents, "register")(describe)
    for body in (show, statistics, rename, remove):
        command(agents)(body)
    members = group(app, "members", "See and manage who belongs to each project.")
    command(members, "list")(list_members)
    command(members, "add")(add_member)
    command(members, "remove")(remove_member)


def list_agents(
    run: Invocation,
    can: Annotated[str | None, arg.text_option("CAPABILITY", "Only those that have it.")] = None,
) -> None:
    """List the agents, and when each was last seen.

    Examples:
      sayso agents list --can python
    """
    run.print(run.memory.agents.list(capability=can), _show_agents, empty="No such agents.")


def describe(
    run: Invocation,
    description: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="What it is.")] = None,
    can: Annotated[list[str] | None, arg.text_option("CAPABILITY", "Repeatable.")] = None,
) -> None:
    """Say what you are and can do.

    Examples:
      sayso agents register "Reviews pull requests" --can python --can sql --agent reviewer
    """
    agent = run.memory.agents.register(**arg.given(description=description, capabilities=can))
    run.print(agent, _show_agent)


def show(run: Invocation, name: _Name) -> None:
    """Show one agent.

    Examples:
      sayso agents show coder
    """
    run.print(run.memory.agents.get(name), _show_agent)


def statistics(
    run: Invocation,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: all.")] = None,
) -> None:
    """Count each agent's writes, by what came of them.

    Examples:
      sayso agents statistics coder
    """
    found = run.memory.agents.statistics(name=name)
    run.print(found, _show_statistics, empty=run.nothing("writes"))


def rename(
    run: Invocation,
    name: _Name,
    new_name: Annotated[str, typer.Argument(metavar="NEW", help="Its new name.")],
) -> None:
    """Rename an agent (owner). Its keys and its history follow.

    An agent that opens the store itself must be started with the new name from now on.

    Examples:
      sayso agents rename coder backend-coder
    """
    run.print(run.memory.agents.rename(name, new_name), _show_agent)


def remove(run: Invocation, name: _Name) -> None:
    """Remove an agent (owner): its keys end and its tasks come free. What it wrote stays.

    Examples:
      sayso agents remove intern
    """
    run.print(run.memory.agents.remove(name), _show_removal)


def list_members(
    run: Invocation,
    name: Annotated[str | None, typer.Argument(metavar="[PROJECT]", help="Default: all.")] = None,
) -> None:
    """List the members of projects.

    Examples:
      sayso members list atlas
    """
    run.print(run.memory.members.list(project=name), _show_members, empty="No members.")


def add_member(run: Invocation, into: _Project, name: _Name) -> None:
    """Add an agent to a project (owner). Its limited keys may then use the project.

    Examples:
      sayso members add atlas coder
    """
    added = run.memory.members.add(into, name)
    run.say(added, f"{name} is a member of {into}.")


def remove_member(run: Invocation, out_of: _Project, name: _Name) -> None:
    """Take an agent, and its limited keys, out of a project (owner).

    Examples:
      sayso members remove atlas coder
    """
    removed = run.memory.members.remove(out_of, name)
    run.say(removed, f"{name} has left {out_of}.")


def _show_agent(agent: Agent) -> None:
    seen = f"last seen {when(agent.last_seen)}" if agent.last_seen else "not seen"
    terminal.line(
        (f"{agent.name} ", "bold"), ("online", "green") if agent.online else (seen, "dim")
    )
    show_flag(agent.flagged)
    if agent.description:
        terminal.indented(agent.description)
    lists = {
        "can": agent.capabilities,
        "in": agent.projects,
        "on": list(map(short_id, agent.tasks)),
    }
    for label, names in lists.items():
        if names:
            terminal.indented((f"{label}: ", "dim"), ", ".join(names))


def _show_agents(agents: Iterable[Agent]) -> None:
    for agent in agents:
        _show_agent(agent)


def _show_statistics(found: Iterable[WriteStatistics]) -> None:
    for each in found:
        summary = f" {counted(each.total, 'change')}, the last {when(each.last_at)}"
        terminal.line((each.agent, "bold"), summary)
        terminal.indented(" · ".join(f"{name} {count:,}" for name, count in each.actions.items()))


def _show_removal(removal: Removal) -> None:
    terminal.line(
        f"Removed {removal.name}: ended {counted(removal.keys_revoked, 'key')}, and freed "
        f"{counted(removal.tasks_freed, 'task')}. `sayso revoke` takes back what it wrote."
    )


def _show_members(members: Iterable[Member]) -> None:
    terminal.table(("Project", "Agent"), ((each.project, each.agent) for each in members))
