"""Presence, use, log lines and custom events. The rows are unsigned, bounded and expiring.

They name agents by name, since one that only reads has no id.
"""

from sqlalchemy import BigInteger, Index, Table

from sayso.store.tables import governed, key, metadata, narrow, optional, required

calls = narrow(
    "activity_calls",
    key("agent"),
    key("day", BigInteger),
    key("door"),
    key("operation"),
    # Where the handle was bound, or empty.
    key("project"),
    required("calls", BigInteger),
    required("last_at", BigInteger),
    Index("activity_calls_by_age", "last_at"),
)

reads = narrow(
    "activity_reads",
    key("memory_id"),
    key("agent"),
    # A memory that only passed by in a listing has a row, and no uses.
    required("uses", BigInteger),
    required("recent_uses", BigInteger),
    required("used_at", BigInteger),
    required("last_at", BigInteger),
    Index("activity_reads_by_age", "last_at"),
)

lines = Table(
    "activity_lines",
    metadata,
    key("tenant"),
    # An event, a log line or a query.
    key("kind"),
    key("number", BigInteger),
    required("agent"),
    required("labels"),
    optional("project"),
    # An event's type, a log line's level, or a query's operation.
    required("topic"),
    required("text"),
    required("data"),
    optional("flagged"),
    # The ids of the revocations that cover it, with spaces between.
    optional("withdrawn"),
    # The journal's head at the time, by which a stream resumes.
    required("position", BigInteger),
    required("last_at", BigInteger),
    Index("activity_lines_by_agent", "tenant", "kind", "agent", "number"),
    Index("activity_lines_by_age", "last_at"),
)

ACTIVITY = (calls, reads, lines)

# What the owner has turned on. This is a decision, and so it is journalled.
switches = governed("activity_switches", key("id"), required("on_since", BigInteger))
