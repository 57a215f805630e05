"""Every scenario, with its number of faults in a short run and in a long one."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.faults import (
    clock,
    damage,
    full_disk,
    kills,
    outages,
    providers,
    read_only,
    slow_readers,
)
from benchmarks.faults.trial import FOLDER, POSTGRES, Trial


class Scenario(NamedTuple):
    name: str
    database: str
    run: Callable[[Trial], None]
    short: int
    long: int


def _on_both(name: str, run: Callable[[Trial], None], short: int, long: int) -> list[Scenario]:
    return [Scenario(name, database, run, short, long) for database in (FOLDER, POSTGRES)]


SCENARIOS = [
    Scenario("Kill in a write", FOLDER, kills.writes, 10, 220),
    Scenario("Kill in a write", POSTGRES, kills.writes, 6, 130),
    Scenario("Kill in an import", FOLDER, kills.imports, 3, 80),
    Scenario("Kill in an import", POSTGRES, kills.imports, 3, 40),
    Scenario("Kill in an index fold", FOLDER, kills.folds, 3, 60),
    Scenario("Kill in a purge", FOLDER, kills.purges, 10, 130),
    Scenario("Kill in a purge", POSTGRES, kills.purges, 3, 60),
    Scenario("Kill in the first start", FOLDER, kills.first_starts, 3, 60),
    Scenario("Kill in the first start", POSTGRES, kills.first_starts, 2, 20),
    Scenario("Kill in a later migration", FOLDER, kills.migrations, 4, 80),
    Scenario("Kill in a later migration", POSTGRES, kills.migrations, 3, 40),
    Scenario("Kill in a mesh sync", FOLDER, kills.syncs, 3, 50),
    Scenario("Kill in a mesh sync", POSTGRES, kills.syncs, 3, 30),
    *_on_both("Server killed under load", outages.server_killed, 1, 4),
    Scenario("Database restarted under load", POSTGRES, outages.restarts, 1, 6),
    Scenario("Failover under load", POSTGRES, outages.failovers, 1, 3),
    Scenario("Failover after a retry", POSTGRES, outages.unreplicated_retry, 1, 1),
    Scenario("Full disk", FOLDER, full_disk.folder, 3, 24),
    Scenario("Full disk", POSTGRES, full_disk.postgres, 1, 4),
    Scenario("Read-only folder", FOLDER, read_only.folder, 4, 8),
    Scenario("Damaged index", FOLDER, damage.index, 4, 20),
    Scenario("Damaged head file", FOLDER, damage.heads, 4, 10),
    Scenario("Damaged activity.db", FOLDER, damage.activity, 6, 20),
    Scenario("Damaged model", FOLDER, damage.model, 1, 5),
    Scenario("Folder deleted while open", FOLDER, damage.database_removed, 1, 1),
    *_on_both("Clock jump", clock.jumps, 6, 16),
    *_on_both("Bad embedder", providers.embedder, 4, 15),
    *_on_both("Bad language model", providers.language_model, 2, 11),
    *_on_both("Slow stream reader", slow_readers.streams, 2, 10),
]
