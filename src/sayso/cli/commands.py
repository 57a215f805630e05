"""Declaring commands, so that each takes the shared options and reports errors alike.

    def register(app: typer.Typer) -> None:
        command(app)(forget)

    def forget(run: Invocation, id: str) -> None:
        run.print(run.memory.forget(id), show_receipt)

A command's docstring is its help. What follows a line `Examples:` is printed last, as written.
A parameter whose type is a dataclass stands for that class's fields, each of which is an option.
"""

import inspect
import os
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import fields, is_dataclass
from typing import Any, Concatenate, NoReturn

import typer
from typer.core import TyperCommand

from sayso.cli import terminal
from sayso.cli.invocation import Invocation
from sayso.core.doors import door
from sayso.core.errors import Forbidden, InvalidInput, SaysoError

Body = Callable[Concatenate[Invocation, ...], None]

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_CONTEXT = inspect.Parameter("context", _KEYWORD, annotation=typer.Context)
_SWITCH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def _options_of(group: Any) -> list[inspect.Parameter]:
    return [
        inspect.Parameter(field.name, _KEYWORD, default=field.default, annotation=field.type)
        for field in fields(group)
        if field.init
    ]


_SHARED = _options_of(Invocation)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            if (
                error.message.startswith("No such option")
                and "such option: --" not in error.message
            ):
                error.message += ". Text that starts with a dash goes last, after `--`."
            raise


def command(app: typer.Typer, name: str | None = None) -> Callable[[Body], Body]:
    """Add a command whose first parameter is the `Invocation`, and whose others are Typer's."""

    def declare(body: Body) -> Body:
        own: list[inspect.Parameter] = []
        groups = {}
        for each in list(inspect.signature(body).parameters.values())[1:]:
            if isinstance(each.annotation, type) and is_dataclass(each.annotation):
                groups[each.name] = each.annotation
                own += _options_of(each.annotation)
            else:
                own.append(each.replace(kind=_KEYWORD))
        callback = _taking(own, _runner(body, **groups))
        title = name or body.__name__.replace("_", "-")
        app.command(title, cls=_Command, **help_from(body.__doc__))(callback)
        return body

    return declare


def group(app: typer.Typer, name: str, alone: str | Body) -> typer.Typer:
    """Add a command with commands of its own. `alone` is its help, or what it does by itself."""
    commands = typer.Typer(rich_markup_mode=None)

    def enter(context: typer.Context, **options: Any) -> None:
        _keep_options(context, **options)
        if context.invoked_subcommand is None and not isinstance(alone, str):
            _runner(alone)(context, **options)

    has_body = not isinstance(alone, str)
    commands.callback(
        **help_from(alone if isinstance(alone, str) else alone.__doc__),
        invoke_without_command=has_body,
        no_args_is_help=not has_body,
    )(_taking([], enter))
    app.add_typer(commands, name=name)
    return commands


def accept_options_first(app: typer.Typer, *extra: inspect.Parameter) -> None:
    """Let the shared options also come before a command's name."""
    app.callback()(_taking(list(extra), lambda context, **given: _keep_options(context, **given)))


def help_from(docstring: str | None) -> dict[str, Any]:
    text, heading, examples = inspect.cleandoc(docstring or "").partition("Examples:")
    # A paragraph that starts with \b is not wrapped.
    return {"help": text.strip(), "epilog": f"\b\n{heading}{examples}" if heading else None}


def _taking(own: list[inspect.Parameter], callback: Callable[..., None]) -> Callable[..., None]:
    parameters = [_CONTEXT, *own, *_SHARED]
    vars(callback)["__signature__"] = inspect.Signature(parameters)
    callback.__annotations__ = {each.name: each.annotation for each in parameters}
    return callback


def _runner(body: Callable[..., None], **groups: Any) -> Callable[..., None]:
    def run_command(context: typer.Context, **arguments: Any) -> None:
        options = _given({each.name: arguments.pop(each.name) for each in _SHARED})
        for name, kind in groups.items():
            arguments[name] = kind(**{each.name: arguments.pop(each.name) for each in fields(kind)})
        run = Invocation()
        try:
            run = _invocation({**(context.obj or {}), **options})
            with closing(run), door("cli"):
                body(run, **arguments)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            terminal.remark("\nStopped. What was already stored stays.")
            raise
        except (SaysoError, OSError) as error:
            _fail(run, error)

    return run_command


def _keep_options(context: typer.Context, **options: Any) -> None:
    context.obj = {**(context.obj or {}), **_given(options)}


def _given(options: dict[str, Any]) -> dict[str, Any]:
    shared = {each.name: options[each.name] for each in _SHARED}
    return {name: value for name, value in shared.items() if value not in (None, False)}


def _invocation(options: dict[str, Any]) -> Invocation:
    if "project" in options:
        if "all_projects" in options:
            raise InvalidInput("project: give either --project or --all-projects")
        options["all_projects"] = False
    typed = set(options)
    for each in _SHARED:
        variable = f"SAYSO_{each.name.upper()}"
        if each.name not in options and (value := os.environ.get(variable)):
            is_switch = each.default is False
            if is_switch and value.lower() not in _SWITCH:
                raise InvalidInput(f"{variable}: must be 1 or 0, not {value!r}")
            options[each.name] = _SWITCH[value.lower()] if is_switch else value
    run = Invocation(**options)
    run.inherited = options.keys() - typed
    return run


def _fail(run: Invocation, error: Exception) -> NoReturn:
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    if isinstance(error, Forbidden) and re.search("only the owner", message, re.IGNORECASE):
        message = f"{message.rstrip('.')}. {run.how_to_be_owner()}"
    terminal.fail(message)
