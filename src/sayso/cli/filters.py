"""The options that choose memories, which every command that takes them has as one group."""

from dataclasses import dataclass
from typing import Any

from sayso.cli import arguments as arg


@dataclass(frozen=True, kw_only=True)
class Filters:
    kinds: arg.Kinds = None
    type: arg.Type = None
    tags: arg.Tags = None
    metadata: arg.Metadata = None
    author: arg.Author = None
    entity: arg.About = None
    thread: arg.InThread = None
    since: arg.Since = None
    until: arg.Until = None
    min_trust: arg.MinTrust = None

    def given(self) -> dict[str, Any]:
        """Return those that were given, as the API's keywords."""
        return arg.given(**vars(self) | {"metadata": arg.metadata_of(self.metadata)})
