"""Write the reference at the end of docs/cli.md from the commands themselves.

python3 run.py python -m tests.cli.reference
"""

import re
from collections import Counter
from pathlib import Path

from typer import Context
from typer.main import get_command

from sayso.cli.app import app
from sayso.cli.overview import FIRST, TOPICS

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
MARK = "<!-- The rest is generated: python3 run.py python -m tests.cli.reference -->\n"

_OFTEN = 4


def current_page():
    prose, mark, _ = PAGE.read_text("utf-8").partition(MARK)
    assert mark, f"{PAGE} has lost its mark"
    return prose + mark + "".join(f"\n{block}\n" for block in _blocks())


def _blocks():
    root = get_command(app)
    shared = {each.name for each in root.params}
    commands = list(_walk(root, "sayso"))[1:]
    own = {path: [p for p in each.params if p.name not in shared] for path, each in commands}
    rows = {path: [_row(p, Context(each)) for p in own[path]] for path, each in commands}
    uses = Counter(row for each in rows.values() for row in each)
    # By their spelling, the rows that are explained once. Of two alike, the more used is.
    common = {row[0]: row for row, count in uses.most_common()[::-1] if count >= _OFTEN}
    topics = {"Start with": list(FIRST)} | {topic: each.split() for topic, each in TOPICS.items()}
    links = ((topic, (f"[{n}](#sayso-{n})" for n in names)) for topic, names in topics.items())
    yield "## Commands"
    yield _table(("Topic", "Commands"), ((topic, ", ".join(each)) for topic, each in links))
    yield "Many commands take these. A command that means something else by one says so."
    yield _table(("Takes", "Meaning"), sorted(common.values()))
    for path, command in sorted(commands, key=lambda each: each[0].split()[1]):
        if path.count(" ") == 1:
            yield f"### {path}"
        text = _escaped(" ".join(command.help.split()))
        if getattr(command, "invoke_without_command", True):
            usage = " ".join([path, *map(_argument, filter(_is_argument, own[path]))])
            text = f"**`{usage}`**: {text}"
        lines = [f"- {': '.join(filter(None, r))}" for r in rows[path] if r != common.get(r[0])]
        if usual := [r[0] for r in rows[path] if r == common.get(r[0]) and r[0].startswith("`-")]:
            lines.append(f"- {', '.join(usual)}")
        yield "\n".join([text, *lines])


def _walk(command, path):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from _walk(child, f"{path} {name}")


def _is_argument(parameter):
    return parameter.param_type_name == "argument"


def _argument(parameter):
    name = (parameter.metavar or parameter.name.upper()).strip("[].").replace("]", "")
    name += "..." * (parameter.nargs == -1)
    return name if parameter.required else f"[{name}]"


def _row(parameter, context):
    spelled, meaning = parameter.get_help_record(context)
    name = _argument(parameter).strip("[]") if _is_argument(parameter) else spelled
    return f"`{name}`", _escaped(" ".join(meaning.removesuffix("[required]").split()))


def _escaped(text):
    """Help is plain text, but for its code spans."""
    return re.sub(r"(`[^`]*`)|[<*\\]", lambda found: found[1] or f"\\{found[0]}", text)


def _table(headings, rows):
    lines = (headings, ["---"] * len(headings), *rows)
    cells = ((cell.replace("|", "\\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


if __name__ == "__main__":
    PAGE.write_bytes(current_page().encode())
