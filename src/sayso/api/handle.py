"""The handle that `sayso.open` returns, with the operations that span all kinds of memory."""

from collections.abc import Generator
from dataclasses import replace
from functools import cache
from typing import Self, Unpack, cast

from pydantic import TypeAdapter

from sayso.api.archives import ArchiveOperations
from sayso.api.documents import Documents, Projects
from sayso.api.facts import Disputes, Facts
from sayso.api.following import Following, entries
from sayso.api.governing import GoverningOperations
from sayso.api.graph import Graph
from sayso.api.insight import InsightOperations
from sayso.api.operation import Backend, operation
from sayso.api.oversight import Inbox, Keys, Tenants
from sayso.api.peers import PeerOperations
from sayso.api.recall import RecallOperations
from sayso.api.signing import SigningOperations
from sayso.api.team import TeamOperations
from sayso.api.threads import Threads
from sayso.api.upkeep import UpkeepOperations
from sayso.core import limits
from sayso.core.conditions import ANYTHING, all_of
from sayso.core.enums import Kind, Outcome, SearchMode
from sayso.core.inputs import (
    Binding,
    BrowseFilters,
    Budget,
    Common,
    Counter,
    Cursor,
    Edit,
    EntryFilters,
    Filters,
    Limit,
    ModeName,
    Name,
    NoteInput,
    Notes,
    NoteTypeName,
    Query,
    Text,
)
from sayso.core.records import (
    AnyMemory,
    Hit,
    JournalEntry,
    MetadataKey,
    Overview,
    Page,
    Receipt,
    Reindexed,
)
from sayso.core.validation import validated
from sayso.journal.chain import STORE_WIDE
from sayso.memory import (
    browsing,
    catalogue,
    disputes,
    editing,
    feed,
    inbox,
    note_disputes,
    notes,
    searching,
    trash,
)
from sayso.memory.session import Session
from sayso.search import backlog

_COMPARED = 3


class Sayso(
    RecallOperations,
    TeamOperations,
    GoverningOperations,
    SigningOperations,
    PeerOperations,
    ArchiveOperations,
    UpkeepOperations,
    InsightOperations,
):
    """One caller's use of a store. It is safe to share between threads."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self.facts = Facts(backend)
        self.disputes = Disputes(backend)
        self.documents = Documents(backend)
        self.projects = Projects(backend)
        self.graph = Graph(backend)
        self.threads = Threads(backend)
        self.inbox = Inbox(backend)
        self.keys = Keys(backend)
        self.tenants = Tenants(backend)

    def using(
        self,
        *,
        agent: str | None = None,
        tenant: str | None = None,
        project: str | None = None,
        remote: bool = False,
    ) -> "Sayso":
        """Return a cheap second handle on the same store, never with more rights than this one.

        Naming an agent gives up the owner's role. `project=""` leaves the project. With `remote`,
        what it reads is for a remote model, so it does not see what the rules keep local.
        """
        backend = self._backend.using(**binding(agent, tenant, project))
        return Sayso(backend.leaving() if remote else backend)

    def close(self) -> None:
        """Close the store. On a handle from `using`, this does nothing."""
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @operation("notes:write")
    def remember(
        self, text: Text, *, type: NoteTypeName | None = None, **common: Unpack[Common]
    ) -> Receipt:
        """Store a note. The same live text in the same place is one note."""
        session = self._session
        (receipt,) = notes.remember(session, [{"text": text, "type": type, **common}])
        if session.store.llm and receipt.outcome is Outcome.CREATED:
            return note_disputes.ask_model(session, receipt, _most_like(session, receipt))
        return receipt

    @operation("notes:write")
    def remember_many(self, items: Notes, *, embed: bool = True) -> list[Receipt]:
        """Store texts, or dicts of `remember`'s arguments: all of them or none.

        With `embed=False` they are found by keyword at once, and by meaning after `reindex`.
        """
        return notes.remember(self._session, cast(list[NoteInput], items), embed=embed)

    @operation("read")
    def search(
        self,
        query: Query = "",
        *,
        limit: Limit = 10,
        mode: ModeName = "hybrid",
        budget: Budget | None = None,
        rerank: bool = False,
        **filters: Unpack[Filters],
    ) -> Page[Hit]:
        """Find memories of any kind by words and by meaning, best first.

        `budget` caps the tokens of all the hits' text. With filters and no query, the newest
        matches are returned. `rerank` has a second model read the best 30: slower, and better.
        """
        return searching.search(
            self._session, query, filters, SearchMode(mode), limit, budget, rerank=rerank
        )

    @operation("read")
    def get(self, id: Name, *, version: Counter | None = None) -> AnyMemory:
        """Return a memory by its id, or by the last eight characters of it."""
        with self._session.read() as view:
            return browsing.get(view, id, version)

    @operation("read")
    def history(self, id: Name) -> Page[AnyMemory]:
        """Return every version of a memory, oldest first."""
        with self._session.read() as view:
            return browsing.history(view, id)

    @operation("read")
    def browse(
        self, *, limit: Limit = 50, cursor: Cursor | None = None, **filters: Unpack[BrowseFilters]
    ) -> Page[AnyMemory]:
        """List memories, newest first."""
        with self._session.read() as view:
            return browsing.browse(view, filters, limit=limit, cursor=cursor)

    @operation("read")
    def metadata_keys(self, *, limit: Limit = 200, **filters: Unpack[Filters]) -> Page[MetadataKey]:
        """Return the metadata keys in use, the commonest first, with a few values of each."""
        with self._session.read() as view:
            return catalogue.metadata_keys(view, filters, limit)

    @operation("write")
    def update(
        self,
        id: Name,
        *,
        if_version: Counter | None = None,
        request_id: Name | None = None,
        **edit: Unpack[Edit],
    ) -> Receipt:
        """Add a version of a note, a turn or a document. What is left out stays as it was."""
        request = {"if_version": if_version, "request_id": request_id}
        return editing.update(self._session, id, edit, request)

    @operation("write")
    def forget(self, id: Name, *, request_id: Name | None = None) -> Receipt:
        """Move a memory to the trash, from which the owner can restore it."""
        with self._session.write() as change:
            request = {"id": id, "request_id": request_id}
            return change.once("forget", request, lambda: trash.forget(change, id))

    @operation("owner")
    def restore(self, id: Name, *, request_id: Name | None = None) -> Receipt:
        """Bring back a memory that was trashed, archived or superseded."""
        with self._session.write() as change:
            request = {"id": id, "request_id": request_id}
            return change.once("restore", request, lambda: trash.restore(change, id))

    @operation("journal:read")
    def changes(
        self,
        *,
        after: Counter = 0,
        newest_first: bool = False,
        store_wide: bool = False,
        limit: Limit = 1000,
        cursor: Cursor | None = None,
        **filters: Unpack[EntryFilters],
    ) -> Page[JournalEntry]:
        """Return the journal entries past `after` that concern what the caller may see.

        With `store_wide`, the owner reads the chain that belongs to no tenant: that of the keys.
        """
        session = self._session
        if store_wide:
            session.caller.require("owner")
            session = replace(session, caller=replace(session.caller, tenant=STORE_WIDE))
        with session.read() as view:
            return feed.changes(
                view, filters, after=after, newest_first=newest_first, limit=limit, cursor=cursor
            )

    def follow(self, **options: Unpack[Following]) -> Generator[JournalEntry, None, None]:
        """Yield what `changes` returns, and then each new entry as it is written.

        `new_only` skips what is there already. `timeout` ends it after that many quiet seconds.
        """
        return entries(self._backend.follow(options))

    @operation("write")
    def reindex(self, *, limit: Limit = 256) -> Reindexed:
        """Embed up to `limit` memories that lack this model's vectors.

        Call it until `embedded` is 0. Each step is committed, so it can be stopped at any point.
        """
        store, caller = self._session.store, self._session.caller
        with self._session.read() as view:
            reach = ANYTHING if caller.key_id is None else view.gate.known
        reach = all_of(reach, self._session.may_embed())
        return backlog.reindex(store.journal, store.model, caller.tenant, limit, reach)

    @operation("read")
    def status(self) -> Overview:
        """Say who the caller is, and count what it can see."""
        caller = self._session.caller
        with self._session.read() as view:
            return Overview(
                tenant=caller.tenant,
                agent=caller.name,
                role=caller.role,
                project=view.place.project,
                model=self._session.store.model.description,
                counts=browsing.counts(view),
                unembedded=backlog.count_unembedded(view.snapshot, view.gate.readable),
                disputes=disputes.count_disputes(view),
                held=inbox.count_pending(view),
            )


def _most_like(session: Session, written: Receipt) -> list[str]:
    """Return the few notes that are worth a model's comparing with a new one."""
    query = written.memory.text[: limits.QUERY]
    # The search embeds the new note's text, which may be local only.
    mode = SearchMode.HYBRID if session.may_embed() is ANYTHING else SearchMode.KEYWORD
    hits = searching.search(session, query, {"kinds": [Kind.NOTE]}, mode, _COMPARED + 1, None)
    return [hit.memory.id for hit in hits if hit.memory.id != written.memory.id]


def binding(agent: object, tenant: object, project: object) -> Binding:
    return validated(_bindings(), {"agent": agent, "tenant": tenant, "project": project})


@cache
def _bindings() -> TypeAdapter[Binding]:
    return TypeAdapter(Binding)
