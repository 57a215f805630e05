"""docs/limits.md says what the code does."""

import re
from pathlib import Path

from sayso.api.throttle import DEFAULT_RATE_LIMIT
from sayso.archive import lines
from sayso.core import limits
from sayso.feeds.fetching import Fetcher
from sayso.server import events, guard, options
from sayso.web import site

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"

IN_CORE = {
    "Note or turn": "TEXT",
    "Document": "DOCUMENT",
    "Message, task description or log line": "BODY",
    "Summary or description": "SUMMARY",
    "Source or path": "SOURCE",
    "Title": "TITLE",
    "Entity": "ENTITY",
    "Name, key or tag": "NAME",
    "JSON value": "JSON_LENGTH",
    "JSON depth": "JSON_DEPTH",
    "Integer in a JSON value": "DIGITS",
    "Version, count or position": "COUNTER",
    "Tags": "TAGS",
    "Projects or scopes in a list": "GRANTS",
    "Next steps or risks of a checkpoint": "POINTS",
    "Parents": "PARENTS",
    "Batch": "BATCH",
    "Rules of a tenant": "RULES",
    "Query": "QUERY",
    "Values in a filter on metadata": "FILTER_VALUES",
    "Page of results": "PAGE",
    "Traversal depth": "TRAVERSAL_DEPTH",
    "Relations from one traversal": "RELATIONS",
    "Passages searched for an entity's mentions": "MENTIONS",
    "Links of a document": "LINKS",
    "Wait for a message": "WAIT_SECONDS",
    "Upload or added file": "FILE_BYTES",
    "Tags in an HTML or Word file": "MARKUP_TAGS",
    "Pages of a PDF": "PDF_PAGES",
    "Front matter": "FRONT_MATTER",
    "Imported line or record": "RECORD",
    "Values in a record or a request": "JSON_VALUES",
    "Unpacked size": "UNPACKED_BYTES",
    "Archive expansion": "EXPANSION",
}
ELSEWHERE = {
    "Line of a Sayso archive": lines._LONGEST_LINE,
    "Fetched feed": Fetcher().max_bytes,
    "Request with a batch, document or archive": options.DEFAULT_MAX_BODY,
    "Other API or MCP request": guard._ONE_WRITE,
    "Request outside the API": guard._KEYLESS,
    "Field of a dashboard form": site._LONGEST_PART,
    "Rate of one key": DEFAULT_RATE_LIMIT,
    "Event streams of one key": events.STREAMS_PER_KEY,
}


def test_the_table_has_each_limit_and_its_value():
    rows = re.findall(r"^\| (.+?) \| ([\d,]+)( MiB)?", PAGE.read_text("utf-8"), re.MULTILINE)
    stated = {name: int(n.replace(",", "")) * (limits.MIB if mib else 1) for name, n, mib in rows}
    assert stated == {row: getattr(limits, name) for row, name in IN_CORE.items()} | ELSEWHERE
    assert set(IN_CORE.values()) == {name for name in vars(limits) if name.isupper()} - {"MIB"}
