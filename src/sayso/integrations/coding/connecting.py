"""Putting Sayso's entries into a tool's settings, and taking them out again."""

import difflib
import json
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sayso.core.names import digest
from sayso.integrations.coding.jsonc import Address
from sayso.integrations.coding.settings_file import SettingsFile
from sayso.integrations.coding.tools import SERVER_NAME, Tool
from sayso.settings import home
from sayso.settings.installation import shell_line

_OWN_HOOK = re.compile(r"""(?:^|[\s/\\'"])sayso(?:\.exe)?['"]? hook(?:\s|$)""")
_SECRET = re.compile(
    r'(?i)((?:token|key|secret|password|authorization)\w{0,100}"?\s*[:=]\s*")[^"]+'
)

# What an entry for a server over HTTP has, which would contradict a command.
_OF_HTTP = ("type", "url", "httpUrl", "headers", "http_headers", "bearer_token_env_var")


@dataclass(frozen=True, kw_only=True)
class FileChange:
    file: str
    action: str
    diff: str


def launcher(*, portable: bool) -> list[str]:
    """Name this installation in full, since an editor's PATH is not the shell's."""
    if portable:
        return ["sayso"]
    script = shutil.which("sayso", path=sysconfig.get_path("scripts"))
    # Without -P, a folder named sayso in the repository would be run in our place.
    return [script] if script else [sys.executable, "-P", "-m", "sayso"]


def server_entry(tool: Tool, program: Sequence[str], options: Sequence[str]) -> dict[str, Any]:
    arguments = [*program[1:], "mcp", *options, *tool.server_arguments]
    return {**tool.server_fields, "command": program[0], "args": arguments}


def hook_command(program: Sequence[str], options: Sequence[str]) -> str:
    return shell_line([*program, "hook", *options])


class Connection:
    """One tool's files, for the user or in a `project` folder. Nothing is written until `save`."""

    def __init__(self, tool: Tool, project: Path | None) -> None:
        self._tool = tool
        paths = [project / name for name in tool.project_files] if project else tool.user_files()
        self._files = {path: SettingsFile(path) for path in dict.fromkeys(paths)}
        self._servers, self._hooks = (self._files[path] for path in paths)
        # The empty files, objects and arrays that were there first, and so are to stay.
        self._note = home() / "connections" / f"{digest(tool.name, ascii(paths[0]))}.json"
        self._theirs: list[list[Any]] = []
        if self._note.is_file():
            self._theirs = json.loads(self._note.read_bytes())

    def connect(self, entry: dict[str, Any], hook: str | None) -> None:
        address = (self._tool.servers_key, SERVER_NAME)
        if (old := self._servers.get(address, dict)) is None:
            self._note_empty(self._servers, address[:1])
            self._servers.put(address, entry)
        else:
            for name, value in entry.items():
                self._servers.put((*address, name), value)
            for name in _OF_HTTP:
                if name in old and name not in entry:
                    self._servers.document.delete((*address, name))
        if hook is None:
            self._remove_hooks()
        else:
            self._add_hooks(hook)

    def disconnect(self) -> None:
        address = (self._tool.servers_key, SERVER_NAME)
        if self._servers.get(address) is not None:
            self._remove(self._servers, address)
        self._remove_hooks()
        self._theirs = []

    def changes(self) -> list[FileChange]:
        return [
            FileChange(
                file=str(file.path),
                action="removed" if file.is_doomed else "changed" if file.exists else "created",
                diff=_diff(file.before, file.after),
            )
            for file in self._changed()
        ]

    def save(self) -> None:
        for file in self._changed():
            file.save()
        if self._theirs:
            home().mkdir(mode=0o700, parents=True, exist_ok=True)
            self._note.parent.mkdir(exist_ok=True)
            self._note.write_text(json.dumps(self._theirs), encoding="utf-8")
        else:
            self._note.unlink(missing_ok=True)

    def _changed(self) -> list[SettingsFile]:
        return [file for file in self._files.values() if file.after != file.before]

    def _add_hooks(self, command: str) -> None:
        tool, file = self._tool, self._hooks
        for event in tool.events:
            self._note_empty(file, ("hooks", event))
        for event in tool.events:
            if own := next(self._own_hooks(event), None):
                file.put((*own, "command"), command)
                continue
            if tool.has_flat_hooks and not file.get(()):
                file.put(("version",), 1)
            hook = {**tool.hook_fields, "command": command}
            place = len(file.get(("hooks", event), list) or [])
            file.put(("hooks", event, place), hook if tool.has_flat_hooks else {"hooks": [hook]})

    def _remove_hooks(self) -> None:
        for event in self._tool.events:
            while own := next(self._own_hooks(event), None):
                group = self._hooks.get(own[:3])
                self._remove(self._hooks, own[:3] if len(group.get("hooks", [])) == 1 else own)

    def _own_hooks(self, event: str) -> Iterator[Address]:
        for place, listed in enumerate(self._hooks.get(("hooks", event), list) or []):
            if _is_own(listed):
                yield ("hooks", event, place)
            elif isinstance(listed, dict) and isinstance(listed.get("hooks"), list):
                inner = (at for at, hook in enumerate(listed["hooks"]) if _is_own(hook))
                yield from (("hooks", event, place, "hooks", at) for at in inner)

    def _note_empty(self, file: SettingsFile, address: Address) -> None:
        for length in range(len(address) + 1):
            mark = [file.path.name, *address[:length]]
            if file.exists and _is_empty(file, address[:length]) and mark not in self._theirs:
                self._theirs.append(mark)

    def _remove(self, file: SettingsFile, address: Address) -> None:
        """Delete a value, and whatever was made only to hold it."""
        file.document.delete(address)
        parent = address[:-1]
        # In TOML, a table that has no header goes with its last key.
        while file.get(parent) is None:
            parent = parent[:-1]
        is_ours = [file.path.name, *parent] not in self._theirs
        if is_ours and _is_empty(file, parent) and not file.document.has_comments(parent):
            if parent:
                self._remove(file, parent)
            else:
                file.is_doomed = not file.path.is_symlink()


def _is_empty(file: SettingsFile, address: Address) -> bool:
    value = file.get(address)
    return value in ({}, []) or (not address and value == {"version": 1})


def _is_own(hook: object) -> bool:
    return isinstance(hook, dict) and bool(_OWN_HOOK.search(str(hook.get("command"))))


def _diff(before: str, after: str) -> str:
    """Show no lines around the changes: a neighbouring entry may hold a key."""
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))
    return "".join(_SECRET.sub(r"\1…", line) + "\n" for line in lines[2:])
