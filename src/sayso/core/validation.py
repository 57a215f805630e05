"""Checking input against a type, with an error that names the field and the cause."""

from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from sayso.core.errors import InvalidInput

T = TypeVar("T")

_PROBLEMS_LISTED = 5
_PLAINER = {
    "missing": "is required",
    "extra_forbidden": "is not a known argument",
    "string_unicode": "holds a lone surrogate, which is not text",
    "string_too_long": "is longer than {max_length:,} characters",
    "too_long": "has more than {max_length:,} items",
    "less_than_equal": "must be at most {le:,}",
}


def validated(shape: TypeAdapter[T], value: object) -> T:
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)
        message = "; ".join(_describe(problem) for problem in problems[:_PROBLEMS_LISTED])
        # Pydantic's own error repeats the input, which may be long or secret.
        raise InvalidInput(message.encode(errors="backslashreplace").decode()) from None


def _describe(problem: ErrorDetails) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step:.60}" for step in problem["loc"])
    field = "".join(steps).removeprefix(".")
    plainer = _PLAINER.get(problem["type"], "").format_map(problem.get("ctx", {}))
    cause = plainer or problem["msg"].removeprefix("Value error, ")
    return f"{field}: {cause[0].lower()}{cause[1:]}" if field else cause
