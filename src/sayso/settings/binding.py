"""A project's binding: the file that names its store, tenant and project, and nothing else.

Anyone may have written it, so it counts only once this user has approved exactly where it leads.
Reading it opens no store and runs no code.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.repository import main_checkout
from sayso.settings.addresses import anchored, checked_address, is_folder, without_credentials
from sayso.settings.files import approvals_file, editing, read_toml, write_whole

FILE_NAME = ".sayso.toml"

_FIELDS = ("store", "tenant", "project")
_IGNORED = "ignored"
_HEADING = "# Where Sayso keeps this project's memory. It holds no secret, and may be committed.\n"


@dataclass(frozen=True)
class ProjectBinding:
    """`store` is as the file spells it. What is None is left to the user's own settings."""

    file: Path
    store: str | None = None
    tenant: str | None = None
    project: str | None = None

    def __post_init__(self) -> None:
        for name, value in self.spelled.items():
            is_text = isinstance(value, str) and value.isprintable()
            if not is_text or (name != "store" and len(value) > limits.NAME):
                raise InvalidInput(f"{name}: must be a short line of text, in quotes")
        if self.store is not None:
            address = checked_address(self.store)
            if without_credentials(address) != address.rstrip("/") and not is_folder(address):
                raise InvalidInput(
                    "store: may hold no user or password, and no parameter but schema and sslmode"
                )

    @property
    def spelled(self) -> dict[str, Any]:
        return {name: value for name in _FIELDS if (value := getattr(self, name)) is not None}

    @property
    def scope(self) -> str:
        return scope_of(self.file)

    @property
    def values(self) -> dict[str, str]:
        """Where it leads. Links are followed, so that changing one changes what was approved."""
        if self.store is None or not is_folder(self.store):
            return self.spelled
        return self.spelled | {"store": os.path.realpath(anchored(self.store, Path(self.scope)))}

    @property
    def is_approved(self) -> bool:
        return bool(read_toml(approvals_file()).get(self.scope) == self.values)


def scope_of(file: Path) -> str:
    """Name a binding alike in all the worktrees of a repository."""
    return str(main_checkout(file.parent))


def binding_files(folder: Path) -> Iterator[Path]:
    """Yield the bindings in a folder and above it, the nearest first."""
    start = Path(os.path.realpath(folder))
    for each in (start, *start.parents):
        # Unlike Path's, this takes a folder that may not be entered as holding no such file.
        if os.path.isfile(file := each / FILE_NAME):  # noqa: PTH113
            yield file


def nearest_binding(folder: Path) -> Path | None:
    return next((file for file in binding_files(folder) if not is_ignored(file)), None)


def read_binding(file: Path) -> ProjectBinding:
    try:
        if file.is_symlink():
            raise InvalidInput("is a link, and a binding must be a plain file")
        table = read_toml(file)
        if other := [name for name in table if name not in _FIELDS]:
            raise InvalidInput(
                f"sets {other[0]!r:.30}, and a binding may set only store, tenant and project"
            )
        return ProjectBinding(file, **table)
    except InvalidInput as error:
        cause = str(error).removeprefix(f"{file} ").rstrip(".")
        raise InvalidInput(
            f"{file}: {cause}. Correct it, or do without it: `sayso init --ignore`."
        ) from None


def write_binding(binding: ProjectBinding) -> None:
    """Write the file, unless it says this already, and approve it."""
    try:
        is_current = binding.file.is_file() and read_binding(binding.file) == binding
    except InvalidInput:
        is_current = False
    if not is_current:
        # A JSON string is a TOML string too.
        lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in binding.spelled.items())
        write_whole(binding.file, "".join([_HEADING, *lines]).encode(), mode=0o644)
    approve(binding)


def approve(binding: ProjectBinding) -> None:
    _decide(binding.file, binding.values)


def ignore(file: Path) -> None:
    """Pass over a binding from now on, whatever it comes to say."""
    _decide(file, {_IGNORED: True})


def is_ignored(file: Path) -> bool:
    return bool(read_toml(approvals_file()).get(scope_of(file)) == {_IGNORED: True})


def _decide(file: Path, decision: dict[str, Any]) -> None:
    with editing(approvals_file()) as approvals:
        approvals[scope_of(file)] = decision
