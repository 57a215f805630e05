"""The user's own code, which a setting names as `python:module:name` or `python:file.py:name`."""

import pkgutil
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sayso.core.errors import InvalidInput, Unavailable
from sayso.settings import NO_MODEL, Settings
from sayso.settings.values import PYTHON_PREFIX


def resolve(reference: str) -> Any:
    target = reference.removeprefix(PYTHON_PREFIX)
    file, _, name = target.rpartition(":")
    if not file.endswith(".py"):
        return pkgutil.resolve_name(target)
    names = runpy.run_path(str(Path(file).expanduser()))
    if name not in names:
        raise AttributeError(f"{file} has no {name!r}")
    return names[name]


def has_redaction(settings: Settings) -> bool:
    return (settings.redact or NO_MODEL).lower() != NO_MODEL


def redacted(redact: Callable[[str], str], text: str) -> str:
    try:
        result = redact(text)
    except Exception as error:  # The user's own code. Its message may quote the text.
        raise Unavailable(
            f"The redaction function failed ({type(error).__name__}), so nothing was stored."
        ) from error
    if not isinstance(result, str) or "\0" in result or (text.strip() and not result.strip()):
        raise InvalidInput("redact: must return text, and not empty text. Nothing was stored.")
    return result


def choose_redaction(
    settings: Settings, redact: Callable[[str], str] | None = None
) -> Callable[[str], str] | None:
    """Fail now if it cannot be loaded: without it, nothing may be stored."""
    if redact is None and has_redaction(settings):
        reference = settings.redact or ""
        if not reference.startswith(PYTHON_PREFIX):
            raise InvalidInput("redact: must be python:module:function, or none")
        try:
            redact = resolve(reference)
        except Exception as error:  # The user's own code.
            raise Unavailable(
                f"Cannot load the redaction {reference}: {error}. Put its module on PYTHONPATH, "
                "or name its file, as in python:/path/to/redaction.py:redact."
            ) from error
        if redact is None:
            raise InvalidInput(f"redact: {reference} is not a function")
    if redact is not None and not callable(redact):
        raise InvalidInput("redact: must be a function that takes text and returns text")
    return redact
