"""`sayso rules` and `sayso precedents`."""

from typing import Annotated, Any

import typer

from sayso.cli import arguments as arg
from sayso.cli import terminal
from sayso.cli.commands import command, group
from sayso.cli.display import when
from sayso.cli.invocation import Invocation
from sayso.core.enums import RuleKind
from sayso.core.errors import InvalidInput
from sayso.core.governance_records import Precedent, Rule
from sayso.core.names import short_id

RuleId = Annotated[str, typer.Argument(metavar="ID", help="An id from the list.")]


def register(app: typer.Typer) -> None:
    rules = group(app, "rules", "Set what agents may read and write (owner).")
    command(rules, "list")(list_rules)
    for body in (add, revoke, reset):
        command(rules)(body)
    precedents = group(app, "precedents", "List and overturn standing rulings (owner).")
    command(precedents, "list")(list_precedents)
    command(precedents)(overturn)


def list_rules(run: Invocation) -> None:
    """List the rules in force.

    Examples:
      sayso rules list
    """
    run.print(run.memory.rules.list(), _show_rules, empty="No rules.")


def add(
    run: Invocation,
    kind: Annotated[str, typer.Argument(metavar="KIND", help=f"{', '.join(RuleKind)}.")],
    parameters: Annotated[
        list[str] | None, typer.Argument(metavar="NAME=VALUE...", help="Its parameters.")
    ] = None,
    description: Annotated[
        str | None, arg.text_option("TEXT", "Why; writers are shown it.")
    ] = None,
    applies_to: Annotated[
        list[str] | None, arg.text_option("NAME", "Only for this agent. Repeatable.")
    ] = None,
    all_tenants: Annotated[
        bool, typer.Option("--all-tenants", help="For the whole store.")
    ] = False,
) -> None:
    """Add a rule. It holds in all projects, unless it takes project=NAME.

    Examples:
      sayso rules add exclude_tag tag=hr --applies-to coder
      sayso rules add protect entity=project/atlas key=budget
      sayso rules add authority key=deadline authority=planner
      sayso rules add flood_limit writes=100 seconds=60
      sayso rules add local_only tag=medical
    """
    given: dict[str, Any] = {}
    for pair in parameters or ():
        name, equals, value = pair.partition("=")
        if not equals or name in ("kind", "description", "applies_to", "all_tenants"):
            raise InvalidInput(f"parameters: must be NAME=VALUE, such as tag=hr, not {pair!r:.60}")
        given[name.replace("-", "_")] = value
    rule = run.memory.rules.add(
        kind.replace("-", "_"),
        description=description,
        applies_to=applies_to,
        all_tenants=all_tenants,
        **given,
    )
    run.print(rule, lambda _: _show_rules([rule]))


def revoke(run: Invocation, id: RuleId) -> None:
    """End a rule.

    Examples:
      sayso rules revoke 3f9a01c2
    """
    rule = run.memory.rules.revoke(id)
    run.print(rule, lambda _: terminal.line(("revoked: ", "bold green"), _terms(rule)))


def reset(run: Invocation) -> None:
    """Drop rules that were changed outside Sayso, so that the store can be used again.

    Examples:
      sayso rules reset
    """
    was_damaged = run.memory.rules.reset()
    said = "The damaged rules are gone. Add yours again." if was_damaged else "The rules are sound."
    run.say({"reset": was_damaged}, said)


def list_precedents(run: Invocation) -> None:
    """List the precedents.

    Examples:
      sayso precedents list
    """
    run.print(run.memory.precedents.list(), _show_precedents, empty="No precedents.")


def overturn(run: Invocation, id: RuleId) -> None:
    """End a precedent. What it has settled stays settled.

    Examples:
      sayso precedents overturn 3f9a01c2
    """
    ended = run.memory.precedents.overturn(id)
    run.print(ended, lambda _: terminal.line(("overturned: ", "bold green"), ended.about))


def _terms(rule: Rule) -> str:
    return " ".join([rule.kind, *(f"{name}={value}" for name, value in rule.parameters.items())])


def _show_rules(rules: list[Rule]) -> None:
    rows = (
        (
            (short_id(rule.id), "cyan"),
            _terms(rule),
            ", ".join(rule.applies_to or ["everyone"]) + ", in all tenants" * rule.all_tenants,
            rule.description or "",
        )
        for rule in rules
    )
    terminal.table(("Id", "Rule", "For", "Why"), rows)


def _show_precedents(precedents: list[Precedent]) -> None:
    rows = (
        (
            (short_id(each.id), "cyan"),
            each.about,
            each.author or each.upholds,
            each.project or "all",
            when(each.recorded_at),
        )
        for each in precedents
    )
    terminal.table(("Id", "About", "Upholds", "Project", "Set"), rows)
