"""Embedding what was stored without vectors, or with another model's.

Each step commits, so the work can stop anywhere and go on later. A step is a journal entry,
which is how indexes in other processes learn of the new vectors.
"""

from sqlalchemy import exists, func, select

from sayso.core.conditions import ANYTHING, Condition, all_of, holds
from sayso.core.records import Reindexed
from sayso.governance.gate import UNPURGED
from sayso.governance.principals import SYSTEM_ID
from sayso.journal.chain import Journal
from sayso.journal.ledger import Snapshot, chunks, of_tenant
from sayso.providers.embedding import Model
from sayso.search.cutting import Source
from sayso.search.passages import Embedded, add_passages, embedded, remove_passages, source_of
from sayso.store.database import where
from sayso.store.prepared import Prepared
from sayso.store.tables import memories, passages

_FIRST_PASSAGES = of_tenant(passages, passages.c.memory_id).where(passages.c.ordinal == 0)
_UNEMBEDDED = _FIRST_PASSAGES.where(passages.c.model.is_(None))
_ANY_UNEMBEDDED = Prepared(_UNEMBEDDED.limit(1))
_WITHOUT_PASSAGES = of_tenant(memories, memories.c.id).where(
    ~exists().where(passages.c.tenant == memories.c.tenant, passages.c.memory_id == memories.c.id)
)

# An ordinary write should not stall behind somebody else's very long text.
_MEMORIES_PER_WRITE = 16
_CHARACTERS_PER_WRITE = 8_000

# A step of `reindex` is short, so that little is lost when it is stopped.
_CHARACTERS_PER_STEP = 200_000


def has_backlog(snapshot: Snapshot) -> bool:
    return bool(snapshot.fetch(_ANY_UNEMBEDDED))


def count_unembedded(snapshot: Snapshot, visible: Condition) -> int:
    query = _UNEMBEDDED.with_only_columns(func.count()).where(where(visible, passages))
    return int(snapshot.execute(query).scalar())


def embed_backlog(
    journal: Journal,
    model: Model,
    tenant: str,
    own: list[str],
    reusable: Embedded,
    reach: Condition,
) -> None:
    """After a write: embed its `own` memories that still lack vectors, and a few of others'."""
    with journal.read(tenant) as snapshot:
        rows = snapshot.find_all(memories.c.id, own)
        chosen = {row["id"]: source_of(row) for row in rows if holds(reach, row)}
        waiting = _UNEMBEDDED.where(where(reach, passages)).limit(_MEMORIES_PER_WRITE)
        others = snapshot.execute(waiting).scalars().all()
        spent = 0
        for memory_id, source in _sources(snapshot, others).items():
            if spent + len(source.text) <= _CHARACTERS_PER_WRITE:
                chosen[memory_id], spent = source, spent + len(source.text)
    _embed(journal, model, tenant, chosen, reusable)


def reindex(
    journal: Journal, model: Model, tenant: str, limit: int, reach: Condition = ANYTHING
) -> Reindexed:
    reach = all_of(reach, UNPURGED)
    name, _ = model.embed(["Which model is this?"])
    stale = (
        of_tenant(passages, passages.c.memory_id)
        .distinct()
        .where(passages.c.model.is_distinct_from(name), where(reach, passages))
    )
    with journal.read(tenant) as snapshot:
        ids = snapshot.execute(stale.limit(limit)).scalars().all()
        if len(ids) < limit:
            lost = _WITHOUT_PASSAGES.where(where(reach, memories)).limit(limit - len(ids))
            ids += snapshot.execute(lost).scalars().all()
        step: dict[str, Source] = {}
        spent = 0
        for some in chunks(ids, _MEMORIES_PER_WRITE):
            if spent < _CHARACTERS_PER_STEP:
                found = _sources(snapshot, some)
                step |= found
                spent += sum(len(source.text) for source in found.values())
    done = _embed(journal, model, tenant, step, {})
    with journal.read(tenant) as snapshot:
        remaining = snapshot.execute(select(func.count()).select_from(stale.subquery())).scalar()
    return Reindexed(model=name, embedded=done, remaining=remaining)


def _sources(snapshot: Snapshot, ids: list[str]) -> dict[str, Source]:
    return {row["id"]: source_of(row) for row in snapshot.find_all(memories.c.id, ids)}


def _embed(
    journal: Journal, model: Model, tenant: str, sources: dict[str, Source], reusable: Embedded
) -> int:
    if not sources:
        return 0
    ready = embedded(model, sources.values(), reusable)
    with journal.write(tenant) as ledger:
        ledger.open_entry(SYSTEM_ID, "index.embedded", "")
        # One that was edited meanwhile has been dealt with by its editor.
        rows = [row for row in ledger.find_all(memories.c.id, sources) if source_of(row) in ready]
        remove_passages(ledger, rows)
        for row in rows:
            add_passages(ledger, row, ready[source_of(row)])
    return len(rows)
