"""A caller's use of an open store. Every read and every write starts here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from sayso.activity.recorder import Recorder
from sayso.core.conditions import ANYTHING, Condition
from sayso.core.enums import RuleKind
from sayso.core.errors import InvalidInput, Unavailable
from sayso.core.protocols import LanguageModel
from sayso.governance import judging
from sayso.governance.caller import Caller, peer_named_in
from sayso.governance.rulebook import local_only_aside
from sayso.journal.chain import Journal
from sayso.journal.ledger import Snapshot
from sayso.memory.change import Change
from sayso.memory.view import View
from sayso.providers.embedding import Model
from sayso.search.backlog import embed_backlog, has_backlog
from sayso.search.cutting import Source
from sayso.search.passages import Embedded, PassageWriter
from sayso.search.pool import Index
from sayso.store.peer_tables import peers


@dataclass(frozen=True)
class Store:
    """The connections, model and index that all handles on one store share."""

    journal: Journal
    model: Model
    index: Index
    activity: Recorder
    llm: LanguageModel | None = None
    redact: Callable[[str], str] | None = None

    def close(self) -> None:
        self.activity.close()
        self.index.close()
        self.journal.database.close()


@dataclass(frozen=True)
class Session:
    store: Store
    caller: Caller

    @property
    def unbound(self) -> "Session":
        return replace(self, caller=replace(self.caller, project=None))

    @property
    def leaving(self) -> "Session":
        """The same session, for reads whose results will leave this machine."""
        return replace(self, caller=replace(self.caller, is_leaving=True))

    @contextmanager
    def read(self) -> Iterator[View]:
        with self.store.journal.read(self.caller.tenant) as snapshot:
            yield View(snapshot, self.caller, self.store)

    @contextmanager
    def write(
        self,
        texts: Iterable[str | Source] = (),
        reusable: Embedded | None = None,
        *,
        embed: bool = True,
        embed_after: bool = False,
    ) -> Iterator[Change]:
        """The one way in: embed `texts`, then decide and write in one durable transaction.

        Text that is stored without being named here is embedded after the commit, if a model is
        at hand or with `embed_after`, and otherwise by a later write or `reindex`. Without `embed`,
        `texts` are only screened.
        """
        self.caller.require("write")
        journal, model, tenant = self.store.journal, self.store.model, self.caller.tenant
        sources = [Source(text) if isinstance(text, str) else text for text in texts]
        suspected = self._suspected(sources)
        if not embed:
            sources = []
        if sources and self.may_embed() is not ANYTHING:
            # Only once it is stored is it known whether a text must stay on this machine.
            sources, embed_after = [], True
        passages = PassageWriter(model, sources, reusable or {})
        with journal.write(tenant) as ledger:
            _require_own_name(ledger, self.caller.name)
            ledger.warnings += passages.warnings
            change = Change(ledger, self.caller, journal.store_id, passages, suspected)
            yield change
            change.conflicts.finish()
            catch_up = (embed_after or passages.has_embedded) and has_backlog(ledger)
        if catch_up:
            # The caller's own change is committed, and must not be reported as failed.
            with suppress(Unavailable):
                own, reach = passages.missed, self.may_embed()
                embed_backlog(journal, model, tenant, own, passages.reusable, reach)

    def may_embed(self) -> Condition:
        """Select the memories that the embedder may be shown, whoever wrote them."""
        with suppress(Unavailable):
            if not self.store.model.is_remote:
                return ANYTHING
        with self.store.journal.read(self.caller.tenant) as snapshot:
            return local_only_aside(snapshot)

    def _suspected(self, sources: list[Source]) -> dict[str, str]:
        llm = self.store.llm
        if llm is None or not sources:
            return {}
        with self.read() as view:
            is_asked = view.rules.of_kind(RuleKind.SCREEN_WITH_MODEL)
            must_stay = llm.is_remote and view.gate.may_leave is not ANYTHING
        if not is_asked or must_stay:
            return {}
        return {each.text: found for each in sources if (found := judging.screen(llm, each.text))}


def _require_own_name(snapshot: Snapshot, name: str) -> None:
    if (peer := peer_named_in(name)) and snapshot.find(peers.c.name, peer):
        raise InvalidInput(
            f"agent: {name!r} would pass for an author at the peer {peer!r}; choose another name"
        )
