"""Reading and rewriting the TOML files that hold settings."""

import json
import os
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from sayso.core.errors import InvalidInput, Unavailable

_LARGEST = 2**20


def home() -> Path:
    """Return the folder for this user's default store and settings."""
    chosen = os.environ.get("SAYSO_HOME")
    return Path(chosen or user_data_path("sayso", appauthor=False)).expanduser().absolute()


def config_file() -> Path:
    return home() / "config.toml"


def secrets_file() -> Path:
    return home() / "secrets.toml"


def approvals_file() -> Path:
    return home() / "approvals.toml"


def read_toml(file: Path) -> dict[str, Any]:
    """Return an empty table for a file that is absent. No error quotes the file's text."""
    try:
        return tomllib.loads(_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(
            f"{file} is not valid TOML: {error}. Put text, such as a path, in 'single quotes'."
        ) from None


@contextmanager
def editing(file: Path) -> Iterator[dict[str, Any]]:
    """Yield one of the user's own files as a table, and save it with its comments and order."""
    import tomlkit
    from filelock import FileLock

    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(home() / "settings.lock"):
        read_toml(file)
        document = tomlkit.parse(_text(file))
        before = tomlkit.dumps(document)
        yield document
        if (after := tomlkit.dumps(document)) != before:
            # People link such files into a repository of their own.
            write_whole(file.resolve(), after.encode(), mode=0o600)


def write_whole(file: Path, content: bytes, *, mode: int) -> None:
    """Write a file whole or not at all. A link in its place is replaced, and never followed."""
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=f"{file.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        draft.chmod(mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            raw = stream.read(_LARGEST + 1)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise Unavailable(f"Cannot read {file}: {error.strerror}.") from None
    if len(raw) > _LARGEST:
        raise InvalidInput(f"{file} is too large to be a file of settings.")
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeError:
        raise InvalidInput(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    return "\n".join(text.replace("\r\n", "\n").split("\r"))
