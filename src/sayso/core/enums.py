"""The closed vocabularies."""

from enum import StrEnum


class Kind(StrEnum):
    FACT = "fact"
    NOTE = "note"
    DOCUMENT = "document"
    TURN = "turn"


class NoteType(StrEnum):
    IDENTITY = "identity"
    PREFERENCE = "preference"
    CONSTRAINT = "constraint"
    PROCEDURE = "procedure"
    KNOWLEDGE = "knowledge"
    EPISODE = "episode"
    TRANSIENT = "transient"
    DIRECTIVE = "directive"


# The notes that say who someone is, and what they need and want.
PROFILE_TYPES = (NoteType.IDENTITY, NoteType.CONSTRAINT, NoteType.PREFERENCE)


class TurnRole(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    SYSTEM = "system"
    TOOL = "tool"


class Status(StrEnum):
    ACTIVE = "active"
    PROVISIONAL = "provisional"
    HELD = "held"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"
    TRASHED = "trashed"
    REVOKED = "revoked"
    PURGED = "purged"


class Outcome(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    CONFIRMED = "confirmed"
    UNCHANGED = "unchanged"
    BACKFILLED = "backfilled"
    DISPUTED = "disputed"
    REJECTED = "rejected"
    HELD = "held"
    TRASHED = "trashed"
    RESTORED = "restored"
    PURGED = "purged"


class Role(StrEnum):
    OWNER = "owner"
    AGENT = "agent"
    VIEWER = "viewer"


class SearchMode(StrEnum):
    HYBRID = "hybrid"
    KEYWORD = "keyword"
    SEMANTIC = "semantic"


class ReviewStatus(StrEnum):
    PENDING_REVIEW = "pending_review"
    APPROVED = "approved"


class RuleKind(StrEnum):
    EXCLUDE_MEMORY_TYPE = "exclude_memory_type"
    EXCLUDE_TAG = "exclude_tag"
    EXCLUDE_CONTENT_CLASS = "exclude_content_class"
    MIN_TRUST_FLOOR = "min_trust_floor"
    MAX_RESULTS = "max_results"
    DENY_WRITE_MEMORY_TYPE = "deny_write_memory_type"
    MAX_TRUST_FOR_CONTENT_CLASS = "max_trust_for_content_class"
    AUTHORITY = "authority"
    PROTECT = "protect"
    REQUIRE_APPROVAL = "require_approval"
    FLOOD_LIMIT = "flood_limit"
    LOCAL_ONLY = "local_only"
    SCREEN_WITH_MODEL = "screen_with_model"
    ALLOW_SECRETS = "allow_secrets"


class HoldStatus(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
