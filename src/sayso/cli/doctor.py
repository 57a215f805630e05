"""`sayso doctor`."""

from typing import Annotated, Any

import typer
from typer import Option

from sayso.cli import terminal
from sayso.cli.commands import command
from sayso.cli.invocation import Invocation

_STYLES = {"ok": "green", "skipped": "dim", "warning": "yellow", "failed": "bold red"}

_MIGRATION = (
    "A store is migrated when it is next opened, and an older release then refuses it. A folder "
    "backs itself up first, into its `backups`. Dump a PostgreSQL store yourself."
)
_LEFT = "The store, the data folder and the model cache stay until you delete them."


def register(app: typer.Typer) -> None:
    command(app)(doctor)


def doctor(
    run: Invocation,
    fix: Annotated[
        bool, Option("--fix", help="Fetch the model, embed what lacks vectors, protect secrets.")
    ] = False,
    quick: Annotated[
        bool, Option("--quick", help="Do not verify the journal or call a provider.")
    ] = False,
) -> None:
    """Check the set-up, give a remedy for each fault, and say where everything is kept.

    It exits with 1 if a check fails. Without --fix it creates no store and downloads nothing.

    Examples:
      sayso doctor
      sayso doctor --fix --store @team
    """
    from importlib.metadata import version

    from sayso.cli.examination import Examination
    from sayso.settings.installation import how_to_upgrade, uninstall_command

    examination = Examination(run, fix=fix, quick=quick)
    checks = list(examination.checks())
    report = {
        "ok": all(check.state != "failed" for check in checks),
        "version": version("sayso"),
        "checks": checks,
        "places": examination.places(),
        "upgrade": f"{how_to_upgrade()}\n{_MIGRATION}",
        "remove": (
            f"Run `sayso disconnect TOOL` for each coding tool, and: {uninstall_command()}\n{_LEFT}"
        ),
    }
    run.print(report, _show)
    if not report["ok"]:
        raise typer.Exit(1)


def _show(report: dict[str, Any]) -> None:
    rows: list[tuple[terminal.Span, ...]] = []
    for check in report["checks"]:
        rows.append(((check.state, _STYLES[check.state]), check.name, check.detail))
        if check.remedy:
            rows.append(("", "", (check.remedy, "bold")))
    terminal.table(("", "", ""), rows)
    terminal.line((f"\nSayso {report['version']}", "bold"))
    places = report["places"].items()
    terminal.table(("", ""), (((name.capitalize(), "dim"), text) for name, text in places))
    # Outside the table, which would break a command across lines.
    for step in ("upgrade", "remove"):
        terminal.line((f"\nTo {step}\n", "bold"), report[step])
