"""Shared, long-term memory for AI agents that knows on whose say-so it believes each thing."""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sayso.aio import AsyncSayso, open_async
    from sayso.api.archives import restore_backup, verify_archive
    from sayso.api.handle import Sayso
    from sayso.api.rekeying import reseal, rotate_to
    from sayso.core.archive_records import (
        Archive,
        ArchiveImport,
        Backup,
        ImportedItem,
        MarkdownExport,
        Signer,
    )
    from sayso.core.enums import (
        HoldStatus,
        Kind,
        NoteType,
        Outcome,
        ReviewStatus,
        Role,
        RuleKind,
        SearchMode,
        Status,
        TurnRole,
    )
    from sayso.core.errors import (
        Forbidden,
        InvalidInput,
        NotFound,
        SaysoError,
        Unauthenticated,
        Unavailable,
        VersionConflict,
    )
    from sayso.core.governance_records import (
        Deed,
        Erasure,
        Mention,
        Precedent,
        Provenance,
        Revocation,
        Rule,
        Sweep,
    )
    from sayso.core.insight_records import Growth, Models
    from sayso.core.peer_records import Candidate, Feed, NewPeer, Peer, Poll, Signed, Sync, Tally
    from sayso.core.protocols import Embedder, LanguageModel
    from sayso.core.recall_records import Context, Learned
    from sayso.core.records import (
        Claim,
        Diff,
        Dispute,
        Document,
        DocumentLink,
        Fact,
        GraphReceipt,
        HeldChange,
        Hit,
        JournalEntry,
        Key,
        Knower,
        Memory,
        MetadataKey,
        NewKey,
        Note,
        Overview,
        Page,
        Project,
        Receipt,
        Reindexed,
        Relation,
        Reliability,
        Section,
        Thread,
        Turn,
        Verification,
    )
    from sayso.core.signing_records import Anchor, Report, SigningKey, SigningStatus
    from sayso.core.team_records import (
        Agent,
        Checkpoint,
        CheckpointStatus,
        Event,
        Grouping,
        Invite,
        LogLevel,
        LogLine,
        Member,
        MemoryChange,
        Message,
        NewInvite,
        Priority,
        RecordedQuery,
        Removal,
        Step,
        Task,
        TaskStatus,
        Usage,
        WriteStatistics,
    )
    from sayso.core.upkeep_records import (
        DueMemory,
        Health,
        MergeProposal,
        UpkeepAction,
        UpkeepReport,
        UpkeepRun,
        UpkeepStep,
    )
    from sayso.exchange.markdown import export_markdown
    from sayso.opening import open

__all__ = [
    "Agent",
    "Anchor",
    "Archive",
    "ArchiveImport",
    "AsyncSayso",
    "Backup",
    "Candidate",
    "Checkpoint",
    "CheckpointStatus",
    "Claim",
    "Context",
    "Deed",
    "Diff",
    "Dispute",
    "Document",
    "DocumentLink",
    "DueMemory",
    "Embedder",
    "Erasure",
    "Event",
    "Fact",
    "Feed",
    "Forbidden",
    "GraphReceipt",
    "Grouping",
    "Growth",
    "Health",
    "HeldChange",
    "Hit",
    "HoldStatus",
    "ImportedItem",
    "InvalidInput",
    "Invite",
    "JournalEntry",
    "Key",
    "Kind",
    "Knower",
    "LanguageModel",
    "Learned",
    "LogLevel",
    "LogLine",
    "MarkdownExport",
    "Member",
    "Memory",
    "MemoryChange",
    "Mention",
    "MergeProposal",
    "Message",
    "MetadataKey",
    "Models",
    "NewInvite",
    "NewKey",
    "NewPeer",
    "NotFound",
    "Note",
    "NoteType",
    "Outcome",
    "Overview",
    "Page",
    "Peer",
    "Poll",
    "Precedent",
    "Priority",
    "Project",
    "Provenance",
    "Receipt",
    "RecordedQuery",
    "Reindexed",
    "Relation",
    "Reliability",
    "Removal",
    "Report",
    "ReviewStatus",
    "Revocation",
    "Role",
    "Rule",
    "RuleKind",
    "Sayso",
    "SaysoError",
    "SearchMode",
    "Section",
    "Signed",
    "Signer",
    "SigningKey",
    "SigningStatus",
    "Status",
    "Step",
    "Sweep",
    "Sync",
    "Tally",
    "Task",
    "TaskStatus",
    "Thread",
    "Turn",
    "TurnRole",
    "Unauthenticated",
    "Unavailable",
    "UpkeepAction",
    "UpkeepReport",
    "UpkeepRun",
    "UpkeepStep",
    "Usage",
    "Verification",
    "VersionConflict",
    "WriteStatistics",
    "export_markdown",
    "open",
    "open_async",
    "reseal",
    "restore_backup",
    "rotate_to",
    "verify_archive",
]

# Each name is loaded at its first use, so that `sayso --help` and a hook wait for no other.
_LOADED_ON_USE = {
    "AsyncSayso": "sayso.aio",
    "open_async": "sayso.aio",
    "Sayso": "sayso.api.handle",
    "open": "sayso.opening",
    "reseal": "sayso.api.rekeying",
    "rotate_to": "sayso.api.rekeying",
    "verify_archive": "sayso.api.archives",
    "restore_backup": "sayso.api.archives",
    "export_markdown": "sayso.exchange.markdown",
}
_IN_CORE = (
    "errors enums protocols records recall_records governance_records team_records "
    "archive_records insight_records peer_records signing_records upkeep_records"
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _LOADED_ON_USE:
            return getattr(_import_uncollected(_LOADED_ON_USE[name]), name)
        for module in _IN_CORE.split() if name in __all__ else ():
            if found := getattr(import_module(f"sayso.core.{module}"), name, None):
                globals()[name] = found
                return found
        raise AttributeError(f"module 'sayso' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


def _import_uncollected(module: str) -> object:
    """Imports make many objects and no garbage, so collecting among them is time lost."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return import_module(module)
    finally:
        if was_collecting:
            gc.enable()
