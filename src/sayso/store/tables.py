"""The schema. Every column is text, a whole number or bytes, so any database stores it alike.

Times are microseconds since 1970, trust is in thousandths, and JSON is kept as its text.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import Any

from sqlalchemy import BigInteger, Column, Index, LargeBinary, MetaData, Table, Text, text
from sqlalchemy.schema import SchemaItem

from sayso.core.times import FOREVER

Row = Mapping[str, Any]

metadata = MetaData()

# Tables whose every row is sealed, and accounted for in the journal.
GOVERNED: list[Table] = []


@cache
def column_names(table: Table) -> tuple[str, ...]:
    return tuple(str(column.name) for column in table.c)


def as_rows(table: Table, results: Iterable[Sequence[Any]]) -> Iterator[Row]:
    """Name the values that a query for all of a table's columns returned."""
    return map(dict, map(zip, repeat(column_names(table)), results))


def key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def required(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def optional(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind)


def governed(name: str, *parts: SchemaItem) -> Table:
    """Define a table whose rows name the entry that wrote them (`seq`) and carry a seal."""
    table = Table(
        name,
        metadata,
        key("tenant"),
        required("seq", BigInteger),
        required("salt"),
        required("key_id"),
        required("seal", LargeBinary),
        *parts,
    )
    GOVERNED.append(table)
    return table


def sparse_index(name: str, where: str, *columns: str, unique: bool = False) -> Index:
    """Index only the rows that matter, so that the other kinds do not pay for it."""
    # The migrations make it in both databases. To name PostgreSQL here would load its dialect.
    return Index(name, "tenant", *columns, unique=unique, sqlite_where=text(where))


def narrow(name: str, *parts: SchemaItem) -> Table:
    """Define a table of short rows, which SQLite keeps in the index of their key."""
    return Table(name, metadata, key("tenant"), *parts, sqlite_with_rowid=False)


def _content() -> list[Column[Any]]:
    """What a version says. The current state repeats it, so that a read needs one row."""
    return [
        required("version", BigInteger),
        required("author"),
        optional("source"),
        required("trust", BigInteger),
        required("projects"),
        required("tags"),
        required("parents"),
        required("at", BigInteger),
        required("recorded_at", BigInteger),
        required("expires_at", BigInteger),
        required("metadata"),
        # Labels that it has from its parents, and what screening found in it, as JSON lists.
        optional("lineage"),
        optional("flags"),
        # The fields particular to the memory's kind, as a JSON object.
        required("details"),
        required("text"),
    ]


properties = Table("properties", metadata, key("name"), required("value"))

journal = narrow(
    "journal",
    key("seq", BigInteger),
    required("at", BigInteger),
    required("actor"),
    required("action"),
    required("subject"),
    required("key_id"),
    # The seals of the rows that the change wrote, and of those that it replaced, end to end.
    required("wrote", LargeBinary),
    required("replaced", LargeBinary),
    required("mac", LargeBinary),
)

# The owner's rules are one JSON list in a row that must exist, so none can be deleted unseen.
tenants = governed("tenants", required("created_at", BigInteger), optional("rules"))

principals = governed(
    "principals",
    key("id"),
    required("name"),
    required("role"),
    optional("joined_at", BigInteger),
    Index("principals_by_name", "tenant", "name", "role", unique=True),
)

memories = governed(
    "memories",
    key("id"),
    required("short_id"),
    required("kind"),
    required("status"),
    # Ahead of the long columns, so that a filtered scan need not read past them.
    required("labels"),
    optional("private_to"),
    # What makes a second write the same memory. Only a memory that may absorb one has it.
    optional("identity"),
    # The labels by which a fact, a turn or a document is looked up.
    optional("entity"),
    optional("key"),
    optional("thread"),
    optional("title"),
    optional("path"),
    # For a note, a digest of `about` in its metadata: a speaker, a thread or another memory.
    optional("about"),
    # Labels of a document's names and links. Search has no use for them, and they can be many.
    optional("link_labels"),
    # While it is active: the type under which every brief shows it.
    optional("ground_rule"),
    # 1 for a fact with a rival that awaits a ruling.
    optional("contested", BigInteger),
    required("created_seq", BigInteger),
    required("steps", BigInteger),
    *_content(),
    # A fact's fold so far, as JSON.
    optional("state"),
    # For a note, by the id of each that it seems to contradict: how, and a digest of both texts.
    optional("conflicts"),
    # Set once a revocation has rebuilt it: the ids of memories that proved to be the same one.
    optional("kin"),
    # Set once a peer has had a hand in it: by store, the newest tick among its versions.
    optional("ticks"),
    Index("memories_by_creation", "tenant", "created_seq"),
    Index("memories_by_change", "tenant", "seq"),
    Index("memories_by_short_id", "tenant", "short_id"),
    sparse_index("memories_by_identity", "identity IS NOT NULL", "identity", unique=True),
    sparse_index("memories_by_entity", "entity IS NOT NULL", "entity", "key"),
    sparse_index("memories_by_thread", "thread IS NOT NULL", "thread", "created_seq"),
    sparse_index("memories_by_title", "title IS NOT NULL", "title"),
    sparse_index("memories_in_conflict", "conflicts IS NOT NULL", "created_seq"),
    sparse_index("memories_by_about", "about IS NOT NULL", "about", "created_seq"),
    sparse_index("memories_by_path", "path IS NOT NULL", "path"),
    sparse_index("memories_in_briefs", "ground_rule IS NOT NULL", "ground_rule", "trust", "seq"),
    sparse_index("memories_contested", "contested IS NOT NULL", "contested"),
    sparse_index("memories_expiring", f"expires_at < {FOREVER}", "expires_at"),
)

versions = governed(
    "versions",
    key("memory_id"),
    key("step", BigInteger),
    required("id"),
    # Who made this version. Retagging a note does not make the writer its author.
    required("writer"),
    # The store where it was made, and the position at which it entered this store's journal.
    required("origin"),
    required("clock", BigInteger),
    required("made_at", BigInteger),
    required("by_owner", BigInteger),
    # See `memory.replay.Act`.
    required("act"),
    required("status"),
    # The ids of the revocations that withdraw it, as a JSON list.
    optional("revoked_by"),
    # As JSON: a claim on a fact as the fold met it, or what a repeat says by itself.
    optional("claim"),
    # `parents` again where there are any, since an index cannot rest on a bound comparison.
    optional("cites"),
    # For the mesh: its Lamport time, if not `clock`; the `ticks` and the kin that its writer saw.
    optional("tick", BigInteger),
    optional("seen"),
    optional("joins"),
    # Of a peer's version: who delivered it, the state that it changed, and what its origin signed.
    optional("via"),
    optional("base"),
    optional("envelope"),
    *_content(),
    sparse_index("versions_derived", "cites IS NOT NULL", "clock"),
    sparse_index("versions_revoked", "revoked_by IS NOT NULL", "memory_id"),
)

# Derived: for each topic, the newest notes on it, among which a new one may find its contrary.
topics = narrow("topics", key("topic"), required("notes"))

# Derived from `versions.cites`: a row for each parent.
citations = narrow(
    "citations",
    key("parent"),
    key("memory_id"),
    key("step", BigInteger),
    required("clock", BigInteger),
)

# Derived: how many active memories that never expire were made on a day, by kind and place.
tallies = narrow(
    "tallies",
    key("day", BigInteger),
    # A digest of the next three, which can be too long for a key.
    key("shelf"),
    required("kind"),
    required("projects"),
    optional("private_to"),
    required("memories", BigInteger),
)

# Derived from `memories`, and so neither sealed nor journalled. A passage holds no text.
passages = Table(
    "passages",
    metadata,
    key("tenant"),
    key("memory_id"),
    key("ordinal", BigInteger),
    required("seq", BigInteger),
    required("start", BigInteger),
    required("stop", BigInteger),
    # Copies of the memory's columns, so that a condition applies here without a join.
    required("labels"),
    required("trust", BigInteger),
    required("at", BigInteger),
    required("recorded_at", BigInteger),
    required("expires_at", BigInteger),
    # Passages that belong together share a `series`, and neighbours have consecutive `slot`s.
    required("series", BigInteger),
    required("slot", BigInteger),
    required("marks", BigInteger),
    required("terms", LargeBinary),
    # For a document: a digest of what was embedded, and where its headings stand, as JSON.
    optional("fingerprint"),
    optional("headings"),
    optional("model"),
    optional("vector", LargeBinary),
    Index("passages_by_change", "tenant", "seq"),
    sparse_index("passages_unembedded", "model IS NULL", "memory_id"),
)

links = governed(
    "links",
    key("id"),
    required("kind"),
    required("status"),
    required("labels"),
    optional("identity"),
    optional("project"),
    required("source"),
    required("relation"),
    required("target"),
    required("source_label"),
    required("target_label"),
    required("author"),
    required("trust", BigInteger),
    required("metadata"),
    required("recorded_at", BigInteger),
    # Each statement and each removal is a row. Those of one link share a `family`.
    required("family"),
    required("act"),
    required("created_seq", BigInteger),
    optional("revoked_by"),
    Index("links_by_family", "tenant", "family"),
    sparse_index("links_by_identity", "identity IS NOT NULL", "identity", unique=True),
    Index("links_by_source", "tenant", "kind", "source_label"),
    Index("links_by_target", "tenant", "kind", "target_label"),
)

# Each description that a project has been given. The newest that is not revoked stands.
projects = governed(
    "projects",
    key("id"),
    required("name"),
    optional("description"),
    required("author"),
    required("trust", BigInteger),
    required("recorded_at", BigInteger),
    required("created_seq", BigInteger),
    optional("revoked_by"),
)

reliability = governed(
    "reliability",
    key("id"),
    required("author"),
    optional("source"),
    required("wins", BigInteger),
    required("losses", BigInteger),
)

precedents = governed(
    "precedents",
    key("id"),
    required("about"),
    optional("project"),
    required("upholds"),
    optional("authority"),
    # The memory whose dispute set it.
    required("subject"),
    required("recorded_at", BigInteger),
)

holds = governed(
    "holds",
    key("id"),
    required("action"),
    required("author"),
    required("subject"),
    required("reason"),
    required("proposal"),
    required("recorded_at", BigInteger),
    required("status"),
    optional("remark"),
    optional("revoked_by"),
    Index("holds_by_status", "tenant", "status", "seq"),
    Index("holds_by_subject", "tenant", "subject"),
)

revocations = governed(
    "revocations",
    key("id"),
    required("created_seq", BigInteger),
    # The `Revocation` record, and the ids of the memories that it filed anew, as JSON.
    required("report"),
    required("refiled"),
)

receipts = governed(
    "receipts",
    key("id"),
    required("request"),
    required("subject"),
    required("receipt"),
    required("recorded_at", BigInteger),
)

# In the store-wide chain. `home` is the tenant that the key acts in; a null list is no limit.
keys = governed(
    "keys",
    key("id"),
    required("name"),
    required("role"),
    required("home"),
    required("service", BigInteger),
    optional("projects"),
    optional("scopes"),
    optional("rate_limit", BigInteger),
    required("secret_sha256"),
    required("created_at", BigInteger),
    required("expires_at", BigInteger),
    optional("revoked_at", BigInteger),
)
