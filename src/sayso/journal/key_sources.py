"""Where a store's signing key is kept. Only settings choose the place, and never the store."""

import hashlib
import os
import re
import secrets
import shlex
import subprocess
import tempfile
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

from sayso.core.errors import InvalidInput, Unavailable
from sayso.settings import THROWAWAY_STORE, Settings
from sayso.settings.installation import missing_extra

KEY_FILE = "signing.key"
MAKE_A_KEY = 'Make one with: python3 -c "import secrets; print(secrets.token_hex(32))"'

_DRAFT = ".draft-"
_SHORTEST_KEY = 32
_SHORTEST_PASSPHRASE = 16
_FEWEST_DISTINCT_CHARACTERS = 8
_KEYRING_SERVICE = "sayso"
# A password manager may be waiting for a fingerprint.
_COMMAND_SECONDS = 120


class KeySource(ABC):
    """`name` is fit for a message: it holds no path, command or secret."""

    name: str

    @abstractmethod
    def read(self, store_id: str) -> list[bytes]:
        """Return the keys that are there now, oldest first."""


class ManagedSource(KeySource):
    """A place in which Sayso itself makes and replaces the key."""

    @abstractmethod
    def write(self, store_id: str, keys: Sequence[bytes]) -> None:
        """Put these in place of what is there, whole or not at all."""

    @abstractmethod
    def clear(self, store_id: str) -> None: ...


class FolderKey(ManagedSource):
    name = f"the store's own {KEY_FILE}"

    def __init__(self, folder: Path) -> None:
        self._path = folder / KEY_FILE

    def read(self, store_id: str) -> list[bytes]:
        try:
            return _keys_in(_text_of(self._path.read_bytes()))
        except FileNotFoundError:
            return []
        except (OSError, InvalidInput) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is damaged"
            raise Unavailable(
                f"Cannot read the store's signing key, {self._path}: {reason}. Put it back from a "
                "backup. If there is none, move the file away and run `sayso signing reseal`."
            ) from None

    def write(self, store_id: str, keys: Sequence[bytes]) -> None:
        # Writers take turns, so a draft is what one that was killed has left.
        for draft in self._path.parent.glob(f"{KEY_FILE}{_DRAFT}*"):
            draft.unlink()
        write_key_file(self._path, keys)

    def clear(self, store_id: str) -> None:
        self._path.unlink(missing_ok=True)


class KeyringKey(ManagedSource):
    name = "the OS keyring"

    def read(self, store_id: str) -> list[bytes]:
        with _os_keyring() as keyring:
            text = keyring.get_password(_KEYRING_SERVICE, store_id)
        return _keys_in(text or "")

    def write(self, store_id: str, keys: Sequence[bytes]) -> None:
        with _os_keyring() as keyring:
            keyring.set_password(_KEYRING_SERVICE, store_id, ",".join(key.hex() for key in keys))
        # The null back end takes a password and keeps nothing.
        if self.read(store_id) != list(keys):
            raise Unavailable("The OS keyring did not keep the signing key. Use another source.")

    def clear(self, store_id: str) -> None:
        with _os_keyring() as keyring, suppress(keyring.errors.PasswordDeleteError):
            keyring.delete_password(_KEYRING_SERVICE, store_id)


class VariableKey(KeySource):
    name = "SAYSO_SIGNING_KEY"

    def __init__(self, text: str) -> None:
        self._keys = _keys_in(text)

    def read(self, store_id: str) -> list[bytes]:
        return self._keys


class FileKey(KeySource):
    name = "the file that SAYSO_SIGNING_KEY_FILE names"

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()

    def read(self, store_id: str) -> list[bytes]:
        try:
            return _keys_in(_text_of(self.path.read_bytes()))
        except OSError as error:
            # Not the path, which by a slip may be the key itself.
            raise Unavailable(
                f"Cannot read {self.name}: {error.strerror}. It must be a text file that holds the "
                "signing key, and that this user may read."
            ) from None


class CommandKey(KeySource):
    name = "the output of SAYSO_SIGNING_KEY_COMMAND"

    def __init__(self, command: str) -> None:
        try:
            # Windows takes the line whole, and a backslash there escapes nothing.
            self._arguments = shlex.split(command) if os.name == "posix" else command.strip()
        except ValueError as error:
            raise InvalidInput(f"The signing key's command is malformed: {error}.") from None
        if not self._arguments:
            raise InvalidInput("The signing key's command is empty.")

    def read(self, store_id: str) -> list[bytes]:
        try:
            done = subprocess.run(
                self._arguments,
                # Ours may be carrying MCP.
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_COMMAND_SECONDS,
                # Not the current folder, whose files may be a stranger's.
                cwd=Path(Path.cwd().anchor),
                env={**os.environ, "SAYSO_STORE_ID": store_id},
            )
        except OSError as error:
            raise _command_failed(f"could not be started: {error.strerror}") from None
        except subprocess.TimeoutExpired:
            raise _command_failed(f"gave no answer in {_COMMAND_SECONDS} seconds") from None
        if done.returncode:
            # What it printed may hold a secret.
            raise _command_failed(f"ended with status {done.returncode}")
        return _keys_in(_text_of(done.stdout))


class PassphraseKey(KeySource):
    name = "SAYSO_SIGNING_PASSPHRASE"

    def __init__(self, passphrase: str) -> None:
        passphrase = unicodedata.normalize("NFKC", passphrase).strip()
        if _is_weak(passphrase, _SHORTEST_PASSPHRASE):
            raise InvalidInput(
                f"The passphrase is too weak: it needs {_SHORTEST_PASSPHRASE} or more varied "
                "characters, such as five random words."
            )
        self._passphrase = passphrase.encode(errors="surrogateescape")

    def read(self, store_id: str) -> list[bytes]:
        salt = f"sayso-passphrase-1 {store_id}".encode()
        return [
            hashlib.scrypt(self._passphrase, salt=salt, n=2**17, r=8, p=1, maxmem=2**28, dklen=32)
        ]


def key_source(settings: Settings) -> KeySource | None:
    """Return None if none is set, in which case a folder keeps its own key."""
    given = {
        "SAYSO_SIGNING_KEY": settings.signing_key,
        "SAYSO_SIGNING_KEY_FILE": settings.signing_key_file,
        "SAYSO_SIGNING_KEY_COMMAND": settings.signing_key_command,
        "SAYSO_SIGNING_PASSPHRASE": settings.signing_passphrase,
        "SAYSO_SIGNING_KEYRING": settings.signing_keyring,
    }
    chosen = [name for name, value in given.items() if value]
    if not chosen or settings.store == THROWAWAY_STORE:
        return None
    if len(chosen) > 1:
        raise InvalidInput(f"Set {chosen[0]} or {chosen[1]}, but not both.")
    if settings.signing_key:
        return VariableKey(settings.signing_key)
    if settings.signing_key_file:
        return FileKey(settings.signing_key_file)
    if settings.signing_key_command:
        return CommandKey(settings.signing_key_command)
    if settings.signing_passphrase:
        return PassphraseKey(settings.signing_passphrase)
    return KeyringKey()


def new_secret() -> bytes:
    return secrets.token_bytes(32)


def write_key_file(path: Path, keys: Sequence[bytes]) -> None:
    """Write keys durably, whole or not at all, so that only this user can read them."""
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}{_DRAFT}")
        with os.fdopen(descriptor, "w", encoding="ascii") as file:
            file.writelines(f"{key.hex()}\n" for key in keys)
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
        if os.name == "posix":
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
    except OSError as error:
        raise Unavailable(f"Cannot write a signing key to {path}: {error.strerror}.") from error


def _text_of(content: bytes) -> str:
    # Windows PowerShell's `>` writes UTF-16.
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    try:
        return content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeError:
        raise InvalidInput(f"The signing key must be text. {MAKE_A_KEY}") from None


def _keys_in(text: str) -> list[bytes]:
    return [_secret(key) for part in re.split("[,\r\n]", text) if (key := part.strip())]


def _secret(key: str) -> bytes:
    if _is_weak(key, _SHORTEST_KEY):
        raise InvalidInput(
            f"The signing key is too weak: it needs {_SHORTEST_KEY} or more random characters. "
            f"{MAKE_A_KEY}"
        )
    # Hex is how Sayso writes a key, which therefore means the same in every source.
    if re.fullmatch("([0-9a-fA-F]{2})+", key):
        return bytes.fromhex(key)
    return key.encode(errors="surrogateescape")


def _is_weak(secret: str, shortest: int) -> bool:
    """A secret that repeats itself counts as long as the part that it repeats."""
    is_varied = len(set(secret)) >= _FEWEST_DISTINCT_CHARACTERS
    return not is_varied or (secret + secret).index(secret, 1) < shortest


def _command_failed(how: str) -> Unavailable:
    return Unavailable(
        f"The command for the signing key {how}. Run it yourself to see why. It runs with no "
        "shell, from the root folder, so give any path in full."
    )


@contextmanager
def _os_keyring() -> Iterator[ModuleType]:
    try:
        import keyring.errors
    except ImportError as error:
        raise Unavailable(missing_extra("keyring", "The OS keyring")) from error
    try:
        yield keyring
    except Exception as error:  # Each back end raises errors of its own.
        raise Unavailable(
            f"The OS keyring cannot be used ({type(error).__name__}). Unlock it, or on a machine "
            "without one keep the key in a file."
        ) from error
