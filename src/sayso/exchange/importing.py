"""Storing what was read from files, in batches of bounded size."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from sayso.core import trust
from sayso.core.enums import Outcome
from sayso.core.names import fold
from sayso.exchange.found import BadLine, Caution, Found, Opened, PlacedItem, PlacedTurn, Skipped

if TYPE_CHECKING:
    from sayso.api.handle import Sayso
    from sayso.core.archive_inputs import ImportItem
    from sayso.core.inputs import Common, TurnInput

# A batch holds the tenant's write lock, and travels to a server in one request.
_BATCH_SIZE = 1_000
_BATCH_CHARACTERS = 500_000
_BAD_LINES_KEPT = 1_000


@dataclass(kw_only=True)
class ImportReport:
    """`turns` and `items` count what was read, and `failed` what could not be.

    `problems` has the first of those. `skipped` counts, by reason, what was left out on purpose.
    """

    dry_run: bool
    formats: list[str] = field(default_factory=list)
    turns: int = 0
    items: dict[str, int] = field(default_factory=dict)
    created: int = 0
    unchanged: int = 0
    held: int = 0
    embedded: int = 0
    failed: int = 0
    threads: int = 0
    tenants: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
    problems: list[BadLine] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def skip(self, reason: str, count: int = 1) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + count

    def warn(self, warnings: Iterable[str]) -> None:
        self.warnings += [each for each in warnings if each not in self.warnings]


def store_found(
    memory: "Sayso | None",
    found: Iterable[Found],
    common: "Common",
    on_bad_line: Callable[[BadLine], None],
    *,
    learn: bool = True,
) -> ImportReport:
    """Commit what was found, each with `common`. With no `memory`, only count it."""
    report = ImportReport(dry_run=memory is None)
    batch = _Batch(memory, report, learn)
    threads: set[tuple[str | None, str]] = set()
    tenants: set[str | None] = set()
    shared: dict[str, Any] = dict(common)
    for each in found:
        match each:
            case Opened(name, format, is_foreign):
                report.formats += [format] * (format not in report.formats)
                shared["source"] = common.get("source") or (format if is_foreign else name)
                is_unvouched = is_foreign and common.get("trust") is None
                shared["trust"] = "external" if is_unvouched else common.get("trust")
            case PlacedTurn(tenant=tenant, thread=thread, turn=turn):
                report.turns += 1
                threads.add((tenant, fold(thread)))
                tenants.add(tenant)
                batch.add(tenant, thread, {**shared, **turn})
            case PlacedItem(tenant=tenant, item=item):
                report.items[item["kind"].value] = report.items.get(item["kind"], 0) + 1
                tenants.add(tenant)
                batch.add(tenant, None, _with(shared, dict(item)))
            case Skipped(reason, count):
                report.skip(reason, count)
            case Caution(warning):
                report.warn([warning])
            case BadLine():
                report.failed += 1
                if len(report.problems) < _BAD_LINES_KEPT:
                    report.problems.append(each)
                on_bad_line(each)
    batch.store()
    report.threads = len(threads)
    report.tenants = sorted(tenant for tenant in tenants if tenant is not None)
    return report


def _with(shared: dict[str, Any], item: dict[str, Any]) -> dict[str, Any]:
    levels = [each["trust"] for each in (shared, item) if each.get("trust") is not None]
    tags = [*(shared.get("tags") or ()), *(item.get("tags") or ())]
    return {**shared, **item, "tags": tags, "trust": min(levels, key=_rank, default=None)}


def _rank(level: str | float) -> float:
    """A level that is neither a name nor a number is for the store to refuse."""
    try:
        return trust.LEVELS[level] / trust.USER if level in trust.LEVELS else float(level)
    except ValueError:
        return -1


class _Batch:
    """Waiting writes, by tenant and thread. What is not a turn has no thread."""

    def __init__(self, memory: "Sayso | None", report: ImportReport, learn: bool) -> None:
        self._memory, self._report, self._learn = memory, report, learn
        self._waiting: defaultdict[tuple[str | None, str | None], list[Any]] = defaultdict(list)
        self._spellings: dict[str, str] = {}
        self._size = self._characters = 0

    def add(self, tenant: str | None, thread: str | None, write: dict[str, Any]) -> None:
        characters = len(str(write))
        if self._size == _BATCH_SIZE or self._characters + characters > _BATCH_CHARACTERS:
            self.store()
        thread = thread and self._spellings.setdefault(fold(thread), thread)
        self._waiting[tenant, thread].append(write)
        self._size, self._characters = self._size + 1, self._characters + characters

    def store(self) -> None:
        for (tenant, thread), writes in self._waiting.items() if self._memory else ():
            handle = cast("Sayso", self._memory).using(tenant=tenant)
            if thread is None:
                self._store_items(handle, writes)
            else:
                self._store_turns(handle, thread, writes)
        self._waiting.clear()
        self._spellings.clear()
        self._size = self._characters = 0

    def _store_turns(self, memory: "Sayso", thread: str, turns: list["TurnInput"]) -> None:
        report = self._report
        for receipt in memory.threads.extend(thread, turns, embed=False, learn=self._learn):
            report.unchanged += receipt.outcome == Outcome.UNCHANGED
            report.held += receipt.outcome == Outcome.HELD
            report.created += receipt.outcome not in (Outcome.UNCHANGED, Outcome.HELD)
            report.warn(receipt.warnings)

    def _store_items(self, memory: "Sayso", items: list["ImportItem"]) -> None:
        report = self._report
        shareable = [i for i in items if not (i.get("private") and i["kind"] == "relation")]
        if unshareable := len(items) - len(shareable):
            report.skip("a relation cannot be private", unshareable)
        for result in memory.import_many(shareable):
            report.created += result.outcome == "created"
            report.unchanged += result.outcome == "unchanged"
            report.held += result.outcome == "held"
            report.warn(result.warnings)
            if result.outcome == "skipped":
                report.skip(result.reason)
