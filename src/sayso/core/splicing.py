"""Editing one section of a Markdown text, and keeping every character outside it."""

from sayso.core.errors import InvalidInput
from sayso.core.markdown import LINE_BREAK, outline, parser


def replace_section(text: str, name: str, new: str) -> str:
    """Replace all that is under a heading, and the heading too if `new` starts with its like."""
    heading = outline(text).section(name)
    own = outline(new).headings
    brings_heading = own and own[0].level <= heading.level and not new[: own[0].start].strip()
    return _spliced(text, heading.start if brings_heading else heading.body, heading.stop, new)


def append(text: str, name: str | None, new: str) -> str:
    """Add a block at the end of the text or of one of its sections, or rows to a table there."""
    end = len(text) if name is None else outline(text).section(name).stop
    last_line = text[:end].rstrip().rpartition("\n")[2]
    are_rows = all(line.startswith("|") for line in (last_line, *new.rstrip().split("\n")))
    if are_rows and not _starts_a_table(new):
        row_end = len(text[:end].rstrip())
        return text[:row_end] + _newline_of(text) + new.rstrip() + text[row_end:]
    return _spliced(text, end, end, new)


def _starts_a_table(text: str) -> bool:
    top = "\n".join(text.split("\n", 2)[:2])
    return parser().parse(top)[0].type == "table_open"


def _newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _spliced(text: str, start: int, stop: int, new: str) -> str:
    """Set `new` apart by blank lines, and keep every character outside the span."""

    def with_blank_line(part: str) -> str:
        missing = 2 - len(LINE_BREAK.findall(part[len(part.rstrip()) :]))
        return part + _newline_of(text) * max(missing, 0) if part.strip() else part

    after = text[stop:]
    spliced = with_blank_line(text[:start]) + (with_blank_line(new) if after else new) + after
    # Sections that were swallowed would be deleted by the next edit of this one.
    resumes_at = len(spliced) - len(after)
    if after and all(each.start != resumes_at for each in outline(spliced).headings):
        raise InvalidInput(
            "text: leaves a code fence or an HTML block open, which would swallow the sections "
            "after it. Close it."
        )
    return spliced
