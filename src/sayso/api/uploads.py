"""Keeping a document in step with a file, by the public operations alone.

The document's metadata says which bytes it came from. So an unchanged file is neither parsed nor
written again, and an edit made in the store lasts until the file itself changes.
"""

import hashlib
import unicodedata
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from sayso.core.characters import UNFIT_IN_A_NAME
from sayso.core.enums import Outcome
from sayso.core.errors import InvalidInput, VersionConflict
from sayso.core.inputs import Common
from sayso.core.names import FILE_KEY, fold
from sayso.core.records import Document, Receipt
from sayso.formats import files

if TYPE_CHECKING:
    from sayso.api.documents import Documents


class UploadOptions(Common, total=False):
    """`path` is the file's identity in the store, and by default its name."""

    title: str | None
    path: str | None
    id: str | None
    if_version: int | None
    projects: list[str] | None
    encoding: str | None


@dataclass(frozen=True)
class Plan:
    """`arguments` are for `put`. There are none if the store is up to date."""

    old: Document | None
    arguments: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def stored_path(path: str) -> str:
    """Spell a name alike whichever system saved it, and keep unprintable ones distinct."""
    return UNFIT_IN_A_NAME.sub(
        lambda found: ascii(found[0])[1:-1], unicodedata.normalize("NFC", path)
    )


def origin(document: Document | None) -> dict[str, Any]:
    noted = document.metadata.get(FILE_KEY) if document else None
    return noted if isinstance(noted, dict) else {}


def plan(
    documents: "Documents", name: str, content: bytes, options: UploadOptions, *, via: str
) -> Plan:
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    encoding, old = given.pop("encoding", None), _existing(documents, given)
    digest = hashlib.sha256(content).hexdigest()
    warnings: list[str] = []
    if old and origin(old).get("sha256") == digest and not encoding:
        fields: dict[str, Any] = {"title": old.title, "tags": old.tags, "metadata": old.metadata}
    else:
        new = files.convert(name, content, encoding)
        noted = {"via": via, "sha256": digest, "title": new.title}
        fields, warnings = _merged(documents, old, new, noted), new.warnings
    if not isinstance(given.get("tags", []), list) or not isinstance(
        given.get("metadata", {}), dict
    ):
        raise InvalidInput("tags must be a list, and metadata an object")
    arguments = fields | given
    arguments["tags"] = _with(fields["tags"], given.get("tags", []))
    arguments["metadata"] = fields["metadata"] | given.get("metadata", {})
    if old is None:
        return Plan(None, {"source": stored_path(name), **arguments}, warnings)
    if _is_current(old, arguments):
        if arguments.get("if_version", old.version) != old.version:
            raise VersionConflict(f"if_version: the current one is {old.version}", old.version)
        return Plan(old)
    return Plan(old, {"if_version": old.version, **arguments, "id": old.id}, warnings)


def carry_out(documents: "Documents", planned: Plan) -> Receipt:
    if planned.old and not planned.arguments:
        return Receipt(outcome=Outcome.UNCHANGED, memory=planned.old, reason="It has not changed.")
    receipt = documents.put(**planned.arguments)
    return replace(receipt, warnings=receipt.warnings + planned.warnings)


def _existing(documents: "Documents", given: dict[str, Any]) -> Document | None:
    if "id" in given:
        return documents.get(given["id"])
    place = {name: given[name] for name in ("projects", "everywhere", "private") if name in given}
    found = documents.files(given["path"], **place) if "path" in given else []
    return found[-1] if found else None


def _merged(
    documents: "Documents", old: Document | None, new: files.Converted, noted: dict[str, Any]
) -> dict[str, Any]:
    """Replace what the file said before, and keep what was added or renamed in the store."""
    from sayso.formats import front_matter

    title, tags, metadata = new.title, [], {}
    if old:
        try:
            before = front_matter.read(documents.get(old.id).text)
        except InvalidInput:
            before = front_matter.FrontMatter()
        tags = [tag for tag in old.tags if tag not in before.tags]
        metadata = {key: value for key, value in old.metadata.items() if key not in before.metadata}
        title = new.title if origin(old).get("title") == old.title else old.title
    return {
        "text": new.text,
        "title": title,
        "tags": _with(tags, new.tags),
        "metadata": metadata | new.metadata | {FILE_KEY: noted},
    }


def _with(tags: list[str], more: list[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for tag in (*tags, *more):
        spellings.setdefault(fold(str(tag)), tag)
    return list(spellings.values())


def _is_current(old: Document, arguments: dict[str, Any]) -> bool:
    """A file that was only saved in another encoding, or with other line ends, has not changed."""
    text = arguments.get("text")
    said = {name: arguments[name] for name in ("title", "path", "source") if name in arguments}
    return (
        (text is None or hashlib.sha256(text.encode()).hexdigest() == old.sha256)
        and all(getattr(old, name) == value for name, value in said.items())
        and set(arguments["tags"]) == set(old.tags)
        and arguments["metadata"] | {FILE_KEY: None} == old.metadata | {FILE_KEY: None}
        and arguments.get("projects", old.projects) == old.projects
        and not arguments.keys() & {"at", "expires_at", "derived_from"}
    )
