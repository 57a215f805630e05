"""The first schema."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, LargeBinary, Text, text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "activity_calls",
        Column("tenant", Text, primary_key=True),
        Column("agent", Text, primary_key=True),
        Column("day", BigInteger, primary_key=True, autoincrement=False),
        Column("door", Text, primary_key=True),
        Column("operation", Text, primary_key=True),
        Column("project", Text, primary_key=True),
        Column("calls", BigInteger, nullable=False),
        Column("last_at", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("activity_calls_by_age", "activity_calls", ["last_at"])
    op.create_table(
        "activity_lines",
        Column("tenant", Text, primary_key=True),
        Column("kind", Text, primary_key=True),
        Column("number", BigInteger, primary_key=True, autoincrement=False),
        Column("agent", Text, nullable=False),
        Column("labels", Text, nullable=False),
        Column("project", Text),
        Column("topic", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("data", Text, nullable=False),
        Column("flagged", Text),
        Column("withdrawn", Text),
        Column("position", BigInteger, nullable=False),
        Column("last_at", BigInteger, nullable=False),
    )
    op.create_index("activity_lines_by_age", "activity_lines", ["last_at"])
    op.create_index(
        "activity_lines_by_agent", "activity_lines", ["tenant", "kind", "agent", "number"]
    )
    op.create_table(
        "activity_reads",
        Column("tenant", Text, primary_key=True),
        Column("memory_id", Text, primary_key=True),
        Column("agent", Text, primary_key=True),
        Column("uses", BigInteger, nullable=False),
        Column("recent_uses", BigInteger, nullable=False),
        Column("used_at", BigInteger, nullable=False),
        Column("last_at", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("activity_reads_by_age", "activity_reads", ["last_at"])
    op.create_table(
        "activity_switches",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("on_since", BigInteger, nullable=False),
    )
    op.create_table(
        "checkpoints",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("short_id", Text, nullable=False),
        Column("labels", Text, nullable=False),
        Column("project", Text),
        Column("author", Text, nullable=False),
        Column("trust", BigInteger, nullable=False),
        Column("flagged", Text),
        Column("withdrawn", Text),
        Column("version", BigInteger, nullable=False),
        Column("created_seq", BigInteger, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("updated_at", BigInteger, nullable=False),
        Column("status", Text, nullable=False),
        Column("finished", BigInteger, nullable=False),
        Column("private_to", Text),
        Column("holder", Text, nullable=False),
        Column("recipient", Text),
        Column("task_id", Text),
        Column("silence", BigInteger, nullable=False),
        Column("heard_at", BigInteger, nullable=False),
        Column("saved_seq", BigInteger, nullable=False),
        Column("thread", Text),
        Column("work_key", Text, nullable=False),
        Column("work", Text, nullable=False),
        Column("step", Text),
        Column("next_steps", Text, nullable=False),
        Column("risks", Text, nullable=False),
        Column("notes", Text),
        Column("memory_ids", Text, nullable=False),
    )
    op.create_index("checkpoints_by_author", "checkpoints", ["tenant", "author"])
    op.create_index("checkpoints_by_creation", "checkpoints", ["tenant", "created_seq"])
    op.create_index("checkpoints_by_short_id", "checkpoints", ["tenant", "short_id"])
    op.create_index(
        "checkpoints_by_task", "checkpoints", ["tenant", "task_id"], **_only("task_id IS NOT NULL")
    )
    op.create_index("checkpoints_by_work", "checkpoints", ["tenant", "work_key", "finished"])
    op.create_index("checkpoints_unfinished", "checkpoints", ["tenant", "finished", "heard_at"])
    op.create_table(
        "citations",
        Column("tenant", Text, primary_key=True),
        Column("parent", Text, primary_key=True),
        Column("memory_id", Text, primary_key=True),
        Column("step", BigInteger, primary_key=True, autoincrement=False),
        Column("clock", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "feeds",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("secret", Text, nullable=False),
        Column("shown_url", Text, nullable=False),
        Column("project", Text),
        Column("tags", Text, nullable=False),
        Column("every_minutes", BigInteger, nullable=False),
        Column("max_items", BigInteger, nullable=False),
        Column("private_hosts", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
    )
    op.create_index("feeds_by_name", "feeds", ["tenant", "name"], unique=True)
    op.create_table(
        "holds",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("action", Text, nullable=False),
        Column("author", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("proposal", Text, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        Column("status", Text, nullable=False),
        Column("remark", Text),
        Column("revoked_by", Text),
    )
    op.create_index("holds_by_status", "holds", ["tenant", "status", "seq"])
    op.create_index("holds_by_subject", "holds", ["tenant", "subject"])
    op.create_table(
        "imports",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("subject", Text),
        Column("trust", BigInteger, nullable=False),
    )
    op.create_table(
        "invites",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("home", Text, nullable=False),
        Column("projects", Text),
        Column("scopes", Text),
        Column("secret_sha256", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger, nullable=False),
        Column("redeemed_at", BigInteger),
        Column("revoked_at", BigInteger),
    )
    op.create_table(
        "journal",
        Column("tenant", Text, primary_key=True),
        Column("seq", BigInteger, primary_key=True, autoincrement=False),
        Column("at", BigInteger, nullable=False),
        Column("actor", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("key_id", Text, nullable=False),
        Column("wrote", LargeBinary, nullable=False),
        Column("replaced", LargeBinary, nullable=False),
        Column("mac", LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "keys",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("home", Text, nullable=False),
        Column("service", BigInteger, nullable=False),
        Column("projects", Text),
        Column("scopes", Text),
        Column("rate_limit", BigInteger),
        Column("secret_sha256", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger, nullable=False),
        Column("revoked_at", BigInteger),
    )
    op.create_table(
        "link_progress",
        Column("tenant", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("position", Text, nullable=False),
        Column("recovering", BigInteger, nullable=False),
        Column("received", BigInteger, nullable=False),
        Column("tried_at", BigInteger),
        Column("error", Text),
    )
    op.create_table(
        "links",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("labels", Text, nullable=False),
        Column("identity", Text),
        Column("project", Text),
        Column("source", Text, nullable=False),
        Column("relation", Text, nullable=False),
        Column("target", Text, nullable=False),
        Column("source_label", Text, nullable=False),
        Column("target_label", Text, nullable=False),
        Column("author", Text, nullable=False),
        Column("trust", BigInteger, nullable=False),
        Column("metadata", Text, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        Column("family", Text, nullable=False),
        Column("act", Text, nullable=False),
        Column("created_seq", BigInteger, nullable=False),
        Column("revoked_by", Text),
    )
    op.create_index("links_by_family", "links", ["tenant", "family"])
    op.create_index(
        "links_by_identity",
        "links",
        ["tenant", "identity"],
        unique=True,
        **_only("identity IS NOT NULL"),
    )
    op.create_index("links_by_source", "links", ["tenant", "kind", "source_label"])
    op.create_index("links_by_target", "links", ["tenant", "kind", "target_label"])
    op.create_table(
        "members",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("labels", Text, nullable=False),
        Column("project", Text, nullable=False),
        Column("agent", Text, nullable=False),
        Column("left_at", BigInteger),
    )
    op.create_index("members_by_agent", "members", ["tenant", "agent"])
    op.create_table(
        "memories",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("short_id", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("labels", Text, nullable=False),
        Column("private_to", Text),
        Column("identity", Text),
        Column("entity", Text),
        Column("key", Text),
        Column("thread", Text),
        Column("title", Text),
        Column("path", Text),
        Column("about", Text),
        Column("link_labels", Text),
        Column("ground_rule", Text),
        Column("contested", BigInteger),
        Column("created_seq", BigInteger, nullable=False),
        Column("steps", BigInteger, nullable=False),
        Column("version", BigInteger, nullable=False),
        Column("author", Text, nullable=False),
        Column("source", Text),
        Column("trust", BigInteger, nullable=False),
        Column("projects", Text, nullable=False),
        Column("tags", Text, nullable=False),
        Column("parents", Text, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger, nullable=False),
        Column("metadata", Text, nullable=False),
        Column("lineage", Text),
        Column("flags", Text),
        Column("details", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("state", Text),
        Column("conflicts", Text),
        Column("kin", Text),
        Column("ticks", Text),
    )
    op.create_index(
        "memories_by_about",
        "memories",
        ["tenant", "about", "created_seq"],
        **_only("about IS NOT NULL"),
    )
    op.create_index("memories_by_change", "memories", ["tenant", "seq"])
    op.create_index("memories_by_creation", "memories", ["tenant", "created_seq"])
    op.create_index(
        "memories_by_entity", "memories", ["tenant", "entity", "key"], **_only("entity IS NOT NULL")
    )
    op.create_index(
        "memories_by_identity",
        "memories",
        ["tenant", "identity"],
        unique=True,
        **_only("identity IS NOT NULL"),
    )
    op.create_index("memories_by_path", "memories", ["tenant", "path"], **_only("path IS NOT NULL"))
    op.create_index("memories_by_short_id", "memories", ["tenant", "short_id"])
    op.create_index(
        "memories_by_thread",
        "memories",
        ["tenant", "thread", "created_seq"],
        **_only("thread IS NOT NULL"),
    )
    op.create_index(
        "memories_by_title", "memories", ["tenant", "title"], **_only("title IS NOT NULL")
    )
    op.create_index(
        "memories_contested", "memories", ["tenant", "contested"], **_only("contested IS NOT NULL")
    )
    op.create_index(
        "memories_expiring", "memories", ["tenant", "expires_at"], **_only(f"expires_at < {2**58}")
    )
    op.create_index(
        "memories_in_briefs",
        "memories",
        ["tenant", "ground_rule", "trust", "seq"],
        **_only("ground_rule IS NOT NULL"),
    )
    op.create_index(
        "memories_in_conflict",
        "memories",
        ["tenant", "created_seq"],
        **_only("conflicts IS NOT NULL"),
    )
    op.create_table(
        "message_reads",
        *_sealed(),
        Column("message_id", Text, primary_key=True),
        Column("reader", Text, primary_key=True),
        Column("read_at", BigInteger, nullable=False),
    )
    op.create_table(
        "messages",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("short_id", Text, nullable=False),
        Column("labels", Text, nullable=False),
        Column("project", Text),
        Column("author", Text, nullable=False),
        Column("trust", BigInteger, nullable=False),
        Column("flagged", Text),
        Column("withdrawn", Text),
        Column("version", BigInteger, nullable=False),
        Column("created_seq", BigInteger, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("updated_at", BigInteger, nullable=False),
        Column("recipient", Text),
        Column("reply_to", Text),
        Column("subject", Text),
        Column("body", Text, nullable=False),
    )
    op.create_index("messages_by_author", "messages", ["tenant", "author"])
    op.create_index("messages_by_creation", "messages", ["tenant", "created_seq"])
    op.create_index("messages_by_recipient", "messages", ["tenant", "recipient", "created_seq"])
    op.create_index("messages_by_short_id", "messages", ["tenant", "short_id"])
    op.create_table(
        "notices",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("memory_id", Text, nullable=False),
        Column("version_id", Text, nullable=False),
        Column("fate", Text, nullable=False),
        Column("tick", BigInteger, nullable=False),
        Column("envelope", Text),
        Column("via", Text),
    )
    op.create_index("notices_by_change", "notices", ["tenant", "seq"])
    op.create_table(
        "oauth_records",
        Column("id", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("holder", Text, nullable=False),
        Column("details", Text, nullable=False),
        Column("expires_at", BigInteger, nullable=False),
        Column("key_id", Text, nullable=False),
        Column("seal", LargeBinary, nullable=False),
    )
    op.create_index("oauth_records_by_expiry", "oauth_records", ["kind", "expires_at"])
    op.create_table(
        "passages",
        Column("tenant", Text, primary_key=True),
        Column("memory_id", Text, primary_key=True),
        Column("ordinal", BigInteger, primary_key=True, autoincrement=False),
        Column("seq", BigInteger, nullable=False),
        Column("start", BigInteger, nullable=False),
        Column("stop", BigInteger, nullable=False),
        Column("labels", Text, nullable=False),
        Column("trust", BigInteger, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger, nullable=False),
        Column("series", BigInteger, nullable=False),
        Column("slot", BigInteger, nullable=False),
        Column("marks", BigInteger, nullable=False),
        Column("terms", LargeBinary, nullable=False),
        Column("fingerprint", Text),
        Column("headings", Text),
        Column("model", Text),
        Column("vector", LargeBinary),
    )
    op.create_index("passages_by_change", "passages", ["tenant", "seq"])
    op.create_index(
        "passages_unembedded", "passages", ["tenant", "memory_id"], **_only("model IS NULL")
    )
    op.create_table(
        "peers",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("url", Text),
        Column("secret", Text),
        Column("token_id", Text),
        Column("projects", Text, nullable=False),
        Column("trust", BigInteger, nullable=False),
        Column("direction", Text, nullable=False),
        Column("origin", Text),
        Column("public_key", Text),
        Column("created_at", BigInteger, nullable=False),
    )
    op.create_index("peers_by_name", "peers", ["tenant", "name"], unique=True)
    op.create_table(
        "precedents",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("about", Text, nullable=False),
        Column("project", Text),
        Column("upholds", Text, nullable=False),
        Column("authority", Text),
        Column("subject", Text, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
    )
    op.create_table(
        "principals",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("joined_at", BigInteger),
    )
    op.create_index("principals_by_name", "principals", ["tenant", "name", "role"], unique=True)
    op.create_table(
        "profiles",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("short_id", Text, nullable=False),
        Column("labels", Text, nullable=False),
        Column("project", Text),
        Column("author", Text, nullable=False),
        Column("trust", BigInteger, nullable=False),
        Column("flagged", Text),
        Column("withdrawn", Text),
        Column("version", BigInteger, nullable=False),
        Column("created_seq", BigInteger, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("updated_at", BigInteger, nullable=False),
        Column("description", Text),
        Column("capabilities", Text, nullable=False),
    )
    op.create_index("profiles_by_author", "profiles", ["tenant", "author"])
    op.create_index("profiles_by_creation", "profiles", ["tenant", "created_seq"])
    op.create_index("profiles_by_short_id", "profiles", ["tenant", "short_id"])
    op.create_table(
        "projects",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("description", Text),
        Column("author", Text, nullable=False),
        Column("trust", BigInteger, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        Column("created_seq", BigInteger, nullable=False),
        Column("revoked_by", Text),
    )
    op.create_table(
        "properties",
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
    op.create_table(
        "receipts",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("request", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("receipt", Text, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
    )
    op.create_table(
        "reliability",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("author", Text, nullable=False),
        Column("source", Text),
        Column("wins", BigInteger, nullable=False),
        Column("losses", BigInteger, nullable=False),
    )
    op.create_table(
        "revocations",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("created_seq", BigInteger, nullable=False),
        Column("report", Text, nullable=False),
        Column("refiled", Text, nullable=False),
    )
    op.create_table(
        "tallies",
        Column("tenant", Text, primary_key=True),
        Column("day", BigInteger, primary_key=True, autoincrement=False),
        Column("shelf", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("projects", Text, nullable=False),
        Column("private_to", Text),
        Column("memories", BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tasks",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("short_id", Text, nullable=False),
        Column("labels", Text, nullable=False),
        Column("project", Text),
        Column("author", Text, nullable=False),
        Column("trust", BigInteger, nullable=False),
        Column("flagged", Text),
        Column("withdrawn", Text),
        Column("version", BigInteger, nullable=False),
        Column("created_seq", BigInteger, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("updated_at", BigInteger, nullable=False),
        Column("status", Text, nullable=False),
        Column("finished", BigInteger, nullable=False),
        Column("rank", BigInteger, nullable=False),
        Column("due_at", BigInteger, nullable=False),
        Column("assignee", Text),
        Column("holder", Text),
        Column("lease", BigInteger, nullable=False),
        Column("lease_until", BigInteger, nullable=False),
        Column("attempt", BigInteger, nullable=False),
        Column("memory_id", Text),
        Column("tags", Text, nullable=False),
        Column("title", Text, nullable=False),
        Column("description", Text),
        Column("expected_outcome", Text),
        Column("outcome", Text),
    )
    op.create_index("tasks_by_author", "tasks", ["tenant", "author"])
    op.create_index("tasks_by_creation", "tasks", ["tenant", "created_seq"])
    op.create_index("tasks_by_short_id", "tasks", ["tenant", "short_id"])
    op.create_index(
        "tasks_in_order", "tasks", ["tenant", "finished", "rank", "due_at", "created_seq"]
    )
    op.create_table(
        "team_steps",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("subject", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("author", Text, nullable=False),
        Column("trust", BigInteger, nullable=False),
        Column("flagged", Text),
        Column("withdrawn", Text),
        Column("created_seq", BigInteger, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("body", Text),
        Column("before", Text, nullable=False),
        Column("after", Text, nullable=False),
    )
    op.create_index("team_steps_by_author", "team_steps", ["tenant", "author"])
    op.create_index("team_steps_by_subject", "team_steps", ["tenant", "subject", "created_seq"])
    op.create_table(
        "tenants",
        *_sealed(),
        Column("created_at", BigInteger, nullable=False),
        Column("rules", Text),
    )
    op.create_table(
        "topics",
        Column("tenant", Text, primary_key=True),
        Column("topic", Text, primary_key=True),
        Column("notes", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "upkeep_lease",
        Column("name", Text, primary_key=True),
        Column("holder", Text, nullable=False),
        Column("held_until", BigInteger, nullable=False),
        Column("seen_to", BigInteger, nullable=False),
    )
    op.create_table(
        "upkeep_proposals",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("created_seq", BigInteger, nullable=False),
        Column("state", Text, nullable=False),
        Column("members", Text, nullable=False),
        Column("similarity", BigInteger, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
    )
    op.create_table(
        "upkeep_runs",
        *_sealed(),
        Column("id", Text, primary_key=True),
        Column("created_seq", BigInteger, nullable=False),
        Column("summary", Text, nullable=False),
        Column("reached", Text),
        Column("actions", Text, nullable=False),
    )
    op.create_index("upkeep_runs_by_creation", "upkeep_runs", ["tenant", "created_seq"])
    op.create_table(
        "upkeep_schedule",
        Column("tenant", Text, primary_key=True),
        Column("due_at", BigInteger, nullable=False),
        Column("ran_at", BigInteger, nullable=False),
    )
    op.create_index("upkeep_schedule_by_time", "upkeep_schedule", ["due_at"])
    op.create_table(
        "versions",
        *_sealed(),
        Column("memory_id", Text, primary_key=True),
        Column("step", BigInteger, primary_key=True, autoincrement=False),
        Column("id", Text, nullable=False),
        Column("writer", Text, nullable=False),
        Column("origin", Text, nullable=False),
        Column("clock", BigInteger, nullable=False),
        Column("made_at", BigInteger, nullable=False),
        Column("by_owner", BigInteger, nullable=False),
        Column("act", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("revoked_by", Text),
        Column("claim", Text),
        Column("cites", Text),
        Column("tick", BigInteger),
        Column("seen", Text),
        Column("joins", Text),
        Column("via", Text),
        Column("base", Text),
        Column("envelope", Text),
        Column("version", BigInteger, nullable=False),
        Column("author", Text, nullable=False),
        Column("source", Text),
        Column("trust", BigInteger, nullable=False),
        Column("projects", Text, nullable=False),
        Column("tags", Text, nullable=False),
        Column("parents", Text, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger, nullable=False),
        Column("metadata", Text, nullable=False),
        Column("lineage", Text),
        Column("flags", Text),
        Column("details", Text, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_index(
        "versions_derived", "versions", ["tenant", "clock"], **_only("cites IS NOT NULL")
    )
    op.create_index(
        "versions_revoked", "versions", ["tenant", "memory_id"], **_only("revoked_by IS NOT NULL")
    )


def _sealed() -> list[Column[Any]]:
    return [
        Column("tenant", Text, primary_key=True),
        Column("seq", BigInteger, nullable=False),
        Column("salt", Text, nullable=False),
        Column("key_id", Text, nullable=False),
        Column("seal", LargeBinary, nullable=False),
    ]


def _only(rows: str) -> dict[str, Any]:
    return {"sqlite_where": text(rows), "postgresql_where": text(rows)}
