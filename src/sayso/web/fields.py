"""Reading what a browser sends: a query string or a form, in which blank means not given."""

import json
import re
from typing import Any

from starlette.datastructures import ImmutableMultiDict, UploadFile

from sayso.core.errors import InvalidInput
from sayso.formats.json_records import check_values


class Fields:
    """Values stay text where they can, since each operation checks its own arguments."""

    def __init__(self, sent: ImmutableMultiDict[str, Any]) -> None:
        self._sent = sent

    def __contains__(self, name: str) -> bool:
        return name in self._sent

    def __getitem__(self, name: str) -> str:
        return self.exact(name).strip()

    def exact(self, name: str) -> str:
        """Return text with its spaces, and with the line ends that its writer saw."""
        value = self._sent.get(name)
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    def optional(self, name: str) -> str | None:
        return self[name] or None

    def given(self, *names: str) -> dict[str, Any]:
        return {name: self[name] for name in names if self[name]}

    def every(self, name: str) -> list[str]:
        return [value for value in self._sent.getlist(name) if isinstance(value, str) and value]

    def names(self, name: str) -> list[str]:
        """Read a list whose items are parted by commas."""
        return [item.strip() for item in self[name].split(",") if item.strip()]

    def number(self, name: str, default: int | None = None) -> int:
        if not self[name] and default is not None:
            return default
        if not re.fullmatch(r"[0-9]{1,15}", self[name]):
            raise InvalidInput(f"{name}: must be a whole number")
        return int(self[name])

    def json(self, name: str) -> Any:
        try:
            check_values(self[name])
            return json.loads(self[name] or "null")
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error}") from None
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{name}: is not JSON ({error})") from None

    def value(self) -> Any:
        """Read a fact's value, which is text unless the form says that it is JSON."""
        if not self["value"]:
            raise InvalidInput("value: is empty")
        return self.json("value") if self["format"] == "json" else self.exact("value")

    def period(self) -> dict[str, Any]:
        """Read `since` and `until`. A bare last day counts to its end."""
        period = self.given("since", "until")
        if re.fullmatch(r"\d{4}-\d\d-\d\d", self["until"]):
            period["until"] += "T23:59:59.999999"
        return period

    def files(self, name: str) -> list[UploadFile]:
        sent = self._sent.getlist(name)
        return [file for file in sent if isinstance(file, UploadFile) and file.filename]
