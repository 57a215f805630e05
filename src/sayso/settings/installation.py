"""How this copy of Sayso was installed, and the commands that extend, upgrade and remove it.

Sayso is not on PyPI, where its bare name could fetch a stranger's package. No command here asks a
registry for that name.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

from sayso.core.errors import InvalidInput

_NAME = "sayso"

# By the file that each leaves in an environment that it manages.
_UNINSTALLERS = {"uv-receipt.toml": ("uv", "tool"), "pipx_metadata.json": ("pipx",)}

# What cmd, PowerShell or Git's Bash reads even between double quotes.
_UNQUOTABLE_ON_WINDOWS = re.compile(r'["`]|\$[\w{(]|%\w+%')


def missing_extra(extra: str, purpose: str) -> str:
    """Say how to install an extra's own packages, which needs no copy of Sayso's source."""
    listed = (each.partition(";") for each in distribution(_NAME).requires or ())
    packages = [name.strip() for name, _, marker in listed if extra in re.split("['\"]", marker)]
    return f"{purpose} needs the extra `{extra}`. Install it with: {_pip('install', *packages)}"


@contextmanager
def importing_extra(extra: str) -> Iterator[None]:
    """For the imports of an adapter, whose framework comes with the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(missing_extra(extra, "This adapter"), name=error.name) from error


def how_to_upgrade() -> str:
    origin = json.loads(distribution(_NAME).read_text("direct_url.json") or "{}")
    url = origin.get("url", "")
    # A newer commit may bear the same version.
    again = ("--reinstall-package", _NAME) if _is_from_uv() else ("--force-reinstall",)
    if vcs := origin.get("vcs_info"):
        revision = f"@{vcs['requested_revision']}" if "requested_revision" in vcs else ""
        source = f"{_NAME} @ {vcs['vcs']}+{url}{revision}"
        return f"Run: {_pip('install', *again, source)}"
    if "dir_info" in origin:
        from urllib.request import url2pathname

        folder = url2pathname(url.removeprefix("file://"))
        editable = ["--editable"] * origin["dir_info"].get("editable", False)
        return f"Update {folder}, and run: {_pip('install', *again, *editable, folder)}"
    return f"With the newer wheel's path for WHEEL, run: {_pip('install', *again, 'WHEEL')}"


def uninstall_command() -> str:
    for file, program in _UNINSTALLERS.items():
        if Path(sys.prefix, file).exists():
            return shell_line([*program, "uninstall", _NAME])
    return _pip("uninstall", _NAME)


def shell_line(words: Iterable[str], *, windows: bool = os.name == "nt") -> str:
    if not windows:
        return shlex.join(words)
    # Double quotes and forward slashes are what cmd, PowerShell and Git's Bash agree on.
    spelled = [word.replace("\\", "/") for word in words]
    for word in filter(_UNQUOTABLE_ON_WINDOWS.search, spelled):
        raise InvalidInput(f"{word!r:.60} cannot be quoted for every shell of Windows. Rename it.")
    return " ".join(word if re.fullmatch(r"[\w./:-]+", word) else f'"{word}"' for word in spelled)


def _pip(verb: str, *arguments: str) -> str:
    """Name this Python, which is seldom the one on the PATH. An environment of uv's has no pip."""
    if _is_from_uv():
        return shell_line(["uv", "pip", verb, "--python", sys.executable, *arguments])
    return shell_line([sys.executable, "-m", "pip", verb, *arguments])


def _is_from_uv() -> bool:
    return (distribution(_NAME).read_text("INSTALLER") or "").strip() == "uv"
