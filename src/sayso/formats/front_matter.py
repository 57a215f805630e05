"""The YAML at the top of a Markdown file."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml
from pydantic import TypeAdapter

from sayso.core import limits
from sayso.core.errors import InvalidInput
from sayso.core.inputs import Common
from sayso.core.markdown import FRONT_MATTER
from sayso.core.validation import validated

# Only what reads back as it was typed: YAML would make `no` false, 12:30 750, and 1.10 1.1.
_LITERAL = re.compile(
    r"true|false|null|0|-?[1-9][0-9]{0,14}|-?(0|[1-9][0-9]{0,6})\.[0-9]{0,6}[1-9]"
)
_COMMON = TypeAdapter(Common)


@dataclass(frozen=True)
class FrontMatter:
    """`metadata` has every field, so a file cannot choose its author or trust by naming them."""

    title: str | None = None
    tags: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)


def read(text: str) -> FrontMatter:
    found = FRONT_MATTER.match(text)
    if found and len(found["yaml"]) > limits.FRONT_MATTER:
        raise InvalidInput(f"is longer than {limits.FRONT_MATTER:,} characters")
    try:
        root = yaml.compose(found["yaml"], yaml.BaseLoader) if found else None
        fields = _value(root, set()) if isinstance(root, yaml.MappingNode) else {}
    except (yaml.YAMLError, RecursionError, OverflowError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InvalidInput("is not YAML" + (f" at line {mark.line + 2}" if mark else "")) from None
    by_name = {name.lower(): value for name, value in fields.items()}
    tags = _tags(by_name.get("tags"))
    try:
        validated(_COMMON, {"tags": tags, "metadata": fields})
    except InvalidInput as error:
        raise InvalidInput(f"cannot be stored ({error})") from None
    title = by_name.get("title")
    return FrontMatter(str(title) if type(title) in (str, int, float) else None, tags, fields)


def _value(node: yaml.Node, visited: set[yaml.Node]) -> Any:
    if isinstance(node, yaml.ScalarNode):
        is_literal = node.style is None and _LITERAL.fullmatch(node.value)
        return json.loads(node.value) if is_literal else node.value
    # Aliases of aliases grow without bound.
    if node in visited:
        raise InvalidInput("repeats a list or a mapping by an alias")
    visited.add(node)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, visited) for item in node.value]
    if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
        raise InvalidInput("has a key that is not text")
    return {key.value: _value(item, visited) for key, item in node.value}


def _tags(written: Any) -> list[str]:
    listed = re.split(r",|\s(?=#)", written) if isinstance(written, str) else written
    scalars = listed if isinstance(listed, list) else [listed]
    names = (str(each).strip().removeprefix("#") for each in scalars if type(each) in (str, int))
    return [name for name in names if name]
