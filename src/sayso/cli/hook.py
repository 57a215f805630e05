"""`sayso hook`. It runs at every prompt, so it does without Typer, and whatever happens it exits 0.

A tool takes the status 2, which parsers give for a usage error, as an order to block the prompt.
"""

import argparse
import json
import os
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, redirect_stdout

from sayso.core import limits

DEADLINE_SECONDS = 20.0

_SETTINGS = ("store", "tenant", "project", "agent", "token")


def run(arguments: Sequence[str], shared: Mapping[str, str | None] | None = None) -> None:
    """`shared` are the options that came before the command's name."""
    deadline = threading.Timer(DEADLINE_SECONDS, _give_up)
    deadline.daemon = True
    deadline.start()
    try:
        _answer(arguments, shared or {})
    except (Exception, SystemExit, KeyboardInterrupt) as error:  # noqa: BLE001
        _say(str(error) or type(error).__name__)
    finally:
        deadline.cancel()


def _answer(arguments: Sequence[str], shared: Mapping[str, str | None]) -> None:
    from sayso.core.doors import door
    from sayso.integrations.coding.hooks import Hook, Options

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name in _SETTINGS:
        default = shared.get(name) or os.environ.get(f"SAYSO_{name.upper()}") or None
        parser.add_argument(f"--{name}", default=default)
    parser.add_argument("--budget", type=int, default=Options.budget)
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        _say(f"Ignored: {' '.join(unknown)}")
    if sys.stdin.isatty():
        raise ValueError("It reads a coding tool's event from stdin. See `sayso hook --help`.")
    event = _event(sys.stdin.buffer.read(limits.RECORD + 1))
    output = sys.stdout
    # A model or the user's own code may print, and the tool would take that for our answer.
    with ExitStack() as ends, redirect_stdout(sys.stderr), door("hook"):
        hook = Hook(event, Options(**vars(options)), ends)
        if answer := hook.answer():
            print(json.dumps(answer), file=output, flush=True)
        for warning in dict.fromkeys(hook.warnings):
            _say(warning)


def _event(content: bytes) -> dict[str, object]:
    if len(content) > limits.RECORD:
        raise ValueError(f"Its input is longer than {limits.RECORD:,} bytes.")
    try:
        event = json.loads(content.decode(json.detect_encoding(content), "replace"), strict=False)
    except ValueError as error:
        raise ValueError(f"Its input is not JSON: {error}") from None
    if not isinstance(event, dict):
        raise ValueError("Its input must be one JSON object.")
    return event


def _give_up() -> None:
    _say(f"Gave up after {DEADLINE_SECONDS:g} seconds.")
    os._exit(0)


def _say(message: str) -> None:
    print(f"sayso hook: {message}", file=sys.stderr, flush=True)
