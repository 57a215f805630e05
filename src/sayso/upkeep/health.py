"""The six health metrics. The archivist's own reading counts in none of them."""

from sqlalchemy import func

from sayso.core.enums import Kind, Outcome, Status
from sayso.core.times import DAY
from sayso.core.upkeep_records import Health, UpkeepStep
from sayso.journal.ledger import chunks, of_tenant
from sayso.memory import disputes
from sayso.memory.rows import active_identity
from sayso.memory.view import View
from sayso.store.database import where
from sayso.store.tables import journal, memories, versions
from sayso.upkeep import runs

_USED_WITHIN = 30 * DAY


def measure(view: View) -> Health:
    before = runs.last_reached(view)
    after = before.measured
    assert view.store is not None
    query = of_tenant(memories, memories.c.id).where(
        memories.c.kind != Kind.TURN, where(view.gate.readable, memories)
    )
    active = view.snapshot.execute(query).scalars().all()
    uses = view.store.activity.use_of(view.caller.tenant, active).values()
    used = sum(use.last_at > view.now - _USED_WITHIN for use in uses)
    return Health(
        active=len(active),
        utilization_rate=round(used / max(len(active), 1), 4),
        decay_regret_count=len(_restored(view, after) | _said_again(view, after)),
        synthesis_count=_made(view, UpkeepStep.SYNTHESISED, after),
        merge_count=_made(view, UpkeepStep.MERGED, after),
        net_growth=len(active) - before.active,
        contradiction_count=disputes.count_disputes(view),
    )


def _made(view: View, step: UpkeepStep, after: int) -> int:
    query = of_tenant(journal, func.count()).where(
        journal.c.seq > after, journal.c.action == f"{Kind.NOTE}.{step}"
    )
    return int(view.snapshot.execute(query).scalar())


def _restored(view: View, after: int) -> set[str]:
    query = of_tenant(journal, journal.c.subject).where(
        journal.c.seq > after, journal.c.action.like(f"%.{Outcome.RESTORED}")
    )
    later = versions.alias()
    from_archive = of_tenant(versions, versions.c.memory_id).where(
        versions.c.status == Status.ARCHIVED.value,
        later.c.tenant == versions.c.tenant,
        later.c.memory_id == versions.c.memory_id,
        later.c.step == versions.c.step + 1,
        later.c.clock > after,
    )
    return {
        memory_id
        for some in chunks(set(view.snapshot.execute(query).scalars()))
        for memory_id in view.snapshot.execute(
            from_archive.where(versions.c.memory_id.in_(some))
        ).scalars()
    }


def _said_again(view: View, after: int) -> set[str]:
    """Find new memories with the words and the place of one that was archived unexpired."""
    column = memories.c
    query = of_tenant(memories, column.identity, column.text, column.id).where(
        column.created_seq > after, column.kind.in_([Kind.NOTE, Kind.FACT])
    )
    new = {(identity, text.strip()): each for identity, text, each in view.snapshot.execute(query)}
    if not new:
        return set()
    named = (column[name] for name in ("kind", "text", "details", "projects", "private_to"))
    archived = of_tenant(memories, *named).where(
        column.status == Status.ARCHIVED.value, column.expires_at > view.now
    )
    said = (
        (active_identity(row), row["text"].strip())
        for row in view.snapshot.execute(archived).mappings()
    )
    return {new[each] for each in said if each in new}
