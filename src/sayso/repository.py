"""Naming the project of a Git repository, alike from its worktrees, subfolders and clones.

Git's own files are read, and Git is not run: where it is missing, or distrusts the folder's owner,
a repository's notes must not silently become everyone's.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from sayso.core import limits

_SECTION = re.compile(r'\s*\[(?:(?i:remote)\s+"(?P<remote>.*)"|[^]]*)\]')
_URL_SETTING = re.compile(r'\s*url\s*=\s*(?P<url>(?:"(?:\\.|[^"\\])*"|\\.|[^"#;\\])*)', re.I)
_URL = re.compile(
    r"[\w+.-]+://(?:[^/]*@|[^/:]*:(?!\d*/).*@)?(?P<host>[^/]*?)(?::\d*)?/(?P<path>.*)"
)
_SCP_FORM = re.compile(r"(?:[^/]{0,500}@)?(?P<host>[^/\\:]{2,}):(?P<path>.*)")

# Hosts whose address for SSH differs from that for HTTPS by more than the scheme.
_SSH_SPELLINGS = (
    (r"^ssh\.dev\.azure\.com/v3/([^/]+/[^/]+)/", r"dev.azure.com/\1/_git/"),
    (r"^(?:alt)?ssh\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
)

# How far a clone of a clone on this machine is followed. Two can name each other.
_LOCAL_CLONES = 8


def project_at(folder: Path | None = None) -> str | None:
    """Return the project of the repository that holds a folder, by default the current one."""
    try:
        start = (folder or Path.cwd()).resolve()
        found = next(filter(None, map(_git_folder, (start, *start.parents))), None)
    except (FileNotFoundError, PermissionError):
        return None
    return None if found is None else fitted(_name(found))


def project_of(folder: Path) -> str:
    """Name a folder's project as `project_at` does, and outside a repository by its path."""
    return project_at(folder) or fitted(folder.resolve().as_posix())


def top_of(folder: Path) -> Path | None:
    """Return the top of the worktree that holds a folder."""
    with suppress(PermissionError):
        return next(filter(_git_folder, (folder, *folder.parents)), None)
    return None


def main_checkout(folder: Path) -> Path:
    """Return the folder of the main checkout that a linked worktree's folder stands for."""
    top = top_of(folder)
    if top is None or not (top / ".git").is_file():
        return folder
    own = (top / _read(top / ".git").removeprefix("gitdir:").strip()).resolve()
    shared = _git_folder(top)
    # Any archive can claim to be a worktree. Only the repository's own list of them is believed.
    is_listed = shared and own.parent == shared / "worktrees"
    if shared and is_listed and (own / _read(own / "gitdir").strip()).resolve() == top / ".git":
        return _root(shared) / folder.relative_to(top)
    return folder


def _name(git_folder: Path) -> str:
    visited = [git_folder]
    while len(visited) <= _LOCAL_CLONES and (remote := _remote(git_folder)):
        if address := _address(remote):
            return address
        path = unquote(re.sub(r"^file://(/(?=\w:))?", "", remote)) if "://" in remote else remote
        source = (_root(git_folder) / path).resolve()
        git_folder = _git_folder(source) or source
        if git_folder in visited:
            git_folder = min(visited[visited.index(git_folder) :])
            break
        visited.append(git_folder)
    return _root(git_folder).as_posix()


def _git_folder(folder: Path) -> Path | None:
    """Return the Git folder that all the worktrees share, if `folder` is the top of one."""
    git_folder = folder / ".git"
    if git_folder.is_file():
        git_folder = folder / _read(git_folder).removeprefix("gitdir:").strip()
    if not (git_folder / "HEAD").is_file():
        return None
    return (git_folder / _read(git_folder / "commondir").strip()).resolve()


def _root(git_folder: Path) -> Path:
    return git_folder.parent if git_folder.name == ".git" else git_folder


def _remote(git_folder: Path) -> str | None:
    """Return the URL of `origin`, or else of the first remote."""
    urls: dict[str, str] = {}
    remote = None
    for line in _read(git_folder / "config").split("\n"):
        if section := _SECTION.match(line):
            remote, line = section["remote"], line[section.end() :]
        if remote and (setting := _URL_SETTING.match(line)):
            urls.setdefault(remote, re.sub(r'\\(.)|"', r"\1", setting["url"].strip()))
    return urls.get("origin") or next(iter(urls.values()), None)


def _address(remote: str) -> str | None:
    """Return `host/path` without scheme, credentials or port, or None for a folder."""
    remote = re.sub(r"^\w+::", "", remote)
    if remote.startswith("file://"):
        return None
    parts = _URL.fullmatch(f"{remote}/") if "://" in remote else _SCP_FORM.fullmatch(remote)
    if parts is None:
        return None
    path = unquote(re.split("[?#]", parts["path"])[0]).strip("/")
    address = f"{parts['host']}/{path}".lower().removesuffix(".git").rstrip("/")
    for spelling, usual in _SSH_SPELLINGS:
        address = re.sub(spelling, usual, address)
    return address


def fitted(name: str) -> str:
    """Keep a name that is too long or unprintable distinct, by a digest of the whole."""
    if len(name) <= limits.NAME and name.isprintable() and name == name.strip():
        return name
    mark = hashlib.blake2b(os.fsencode(name), digest_size=8).hexdigest()
    printable = "".join(filter(str.isprintable, name))
    return f"{printable[len(mark) + 1 - limits.NAME :].strip()}~{mark}"


def _read(file: Path) -> str:
    return file.read_text("utf-8-sig", "surrogateescape") if file.is_file() else ""
