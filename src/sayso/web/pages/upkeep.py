"""The archivist: its runs, its health metrics, and what it asks of the owner."""

from collections.abc import Iterable
from dataclasses import dataclass

from starlette.responses import Response

from sayso.core.upkeep_records import UpkeepRun
from sayso.web.charts import Chart, chart
from sayso.web.routing import Section
from sayso.web.templating import day
from sayso.web.visit import Visit

section = Section()

RUNS_CHARTED = 30
_SHOWN = 25
_METRICS = {
    "utilization_rate": "Used in 30 days",
    "contradiction_count": "Open disputes",
    "decay_regret_count": "Wrongly archived",
    "active": "Active memories",
    "merge_count": "Merges",
    "synthesis_count": "Syntheses",
}


@dataclass(frozen=True)
class Trend:
    label: str
    unit: str
    chart: Chart


def trends(runs: Iterable[UpkeepRun]) -> list[Trend]:
    """Chart each health metric over these runs, which come newest first."""
    measured = [(run.recorded_at, run.health) for run in runs if run.health][::-1]
    found = []
    for name, label in _METRICS.items() if measured else ():
        scale, unit = (100, "%") if name.endswith("rate") else (1, "")
        values = [(day(at), round(scale * getattr(health, name))) for at, health in measured]
        found.append(Trend(label, unit, chart(values, top=100 if unit else None)))
    return found


@section.shows("/admin/archivist")
def runs(visit: Visit) -> Response:
    listed = visit.memory.maintenance.list(limit=RUNS_CHARTED, cursor=visit.cursor)
    return visit.page("admin/archivist.html", runs=listed, trends=trends(listed))


@section.shows("/admin/archivist/rehearsal")
def rehearsal(visit: Visit) -> Response:
    return visit.page("admin/run.html", run=visit.memory.maintain(dry_run=True))


@section.shows("/admin/archivist/{id}")
def run(visit: Visit) -> Response:
    return visit.page("admin/run.html", run=visit.memory.maintenance.get(visit.id))


@section.does("/admin/archivist")
def maintain(visit: Visit) -> Response:
    done = visit.memory.maintain()
    return visit.done(
        "The archivist has run.", visit.url("/admin/archivist"), warnings=done.warnings
    )


@section.does("/admin/archivist/undo")
def undo(visit: Visit) -> Response:
    undone = visit.memory.maintenance.undo(visit.id)
    return visit.done("The run is undone.", warnings=undone.warnings)


@section.shows("/review/merges")
def merges(visit: Visit) -> Response:
    proposals = visit.memory.merges.list(limit=_SHOWN, cursor=visit.cursor)
    return visit.page("review/merges.html", proposals=proposals)


@section.does("/review/merges")
def merge(visit: Visit) -> Response:
    if keep := visit.form["keep"]:
        return visit.report(visit.memory.merges.accept(visit.id, keep=keep))
    visit.memory.merges.dismiss(visit.id)
    return visit.done("They stay apart.")


@section.shows("/review/due")
def due(visit: Visit) -> Response:
    listed = visit.memory.due.list(limit=_SHOWN, cursor=visit.cursor)
    return visit.page("review/due.html", due=listed)


@section.does("/review/due")
def renew(visit: Visit) -> Response:
    return visit.report(visit.memory.due.confirm(visit.id))
