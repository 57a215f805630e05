"""Another program's settings file: read, changed in a few places, and saved as it was spelled."""

import json
import stat
from pathlib import Path
from typing import Any

from sayso.core.errors import InvalidInput, Unavailable
from sayso.integrations.coding.jsonc import Address, JsonFile
from sayso.integrations.coding.toml import TomlFile
from sayso.settings.files import write_whole

_MARK = "\ufeff"
_UNMARKED = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved = self._read()
        content = self._saved or b""
        encoding = json.detect_encoding(content)
        is_big_endian = content.startswith(b"\xfe\xff")
        self._encoding = "utf-16-be" if is_big_endian else _UNMARKED.get(encoding, encoding)
        try:
            text = content.decode(self._encoding, "surrogateescape")
            self._mark, self.before = _MARK * text.startswith(_MARK), text.removeprefix(_MARK)
            self.document = (TomlFile if path.suffix == ".toml" else JsonFile)(self.before)
        except (InvalidInput, UnicodeError) as error:
            raise self.refusal(str(error)) from None
        self.get((), dict)
        self._as_read = self.document.text
        self.is_doomed = False

    @property
    def exists(self) -> bool:
        return self._saved is not None

    @property
    def after(self) -> str:
        if self.is_doomed:
            return ""
        return self.before if self.document.text == self._as_read else self.document.text

    def get(self, address: Address, kind: type | None = None) -> Any:
        """Return a value, or None if it is absent. It is an error for it not to be a `kind`."""
        value = self.document.value
        if address:
            parent = self.get(address[:-1], dict if isinstance(address[-1], str) else list)
            values = dict(enumerate(parent)) if isinstance(parent, list) else parent or {}
            value = values.get(address[-1])
        if kind and (value is not None or not address) and not isinstance(value, kind):
            name = ".".join(map(str, address)) or "it"
            raise self.refusal(f"{name} is not {'a list' if kind is list else 'an object'}")
        return value

    def put(self, address: Address, value: Any) -> None:
        """Set a value, making the objects and arrays that lead to it."""
        if self.get(address) == value:
            return
        while self.get(address[:-1]) is None:
            value = {address[-1]: value} if isinstance(address[-1], str) else [value]
            address = address[:-1]
        self.document.set(address, value)

    def refusal(self, cause: str) -> InvalidInput:
        return InvalidInput(f"{self.path}: {cause}. Mend it and try again. Nothing was changed.")

    def save(self) -> None:
        """Replace the file whole, keeping its mode, and a link to it as a link."""
        if self._read() != self._saved:
            raise Unavailable(f"{self.path} has just been changed by another program. Try again.")
        if self.is_doomed:
            self.path.unlink()
            return
        target = self.path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        content = (self._mark + self.after).encode(self._encoding, "surrogateescape")
        mode = stat.S_IMODE(target.stat().st_mode) if self.exists else 0o600
        write_whole(target, content, mode=mode)

    def _read(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
