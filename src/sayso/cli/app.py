"""The `sayso` command."""

import inspect
import io
import sys
from typing import Annotated

import typer

from sayso.cli.commands import accept_options_first, help_from
from sayso.cli.overview import Overview

_HELP = """Shared, long-term memory for AI agents that knows on whose say-so it believes each thing.

A person at a terminal acts as the store's owner, and any other caller as an agent. Options
work before or after a command, and as variables: --store is SAYSO_STORE.

Examples:
  sayso remember "Deploys need a green canary first"
  sayso search "what must pass before we ship?"
  sayso facts set project/atlas deadline 2027-03-01
  sayso add docs/
  sayso connect claude
"""


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sayso {version('sayso')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Print the version and exit.")

# Rich's help would double the time that it takes to appear.
app = typer.Typer(
    **help_from(_HELP),
    cls=Overview,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
accept_options_first(
    app,
    inspect.Parameter(
        "version",
        inspect.Parameter.KEYWORD_ONLY,
        default=False,
        annotation=Annotated[bool, _VERSION],
    ),
)


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            errors = "surrogateescape" if stream is sys.stdin else "backslashreplace"
            stream.reconfigure(encoding="utf-8", errors=errors)
    # On Windows, Typer would otherwise expand `*`, `~` and `%NAME%` in the text to remember.
    app(prog_name="sayso", windows_expand_args=False)
