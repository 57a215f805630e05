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


# Those that take longest in the long run come first, so that all end at about the same time.
SCENARIOS = [
    Scenario("Kill in a write", FOLDER, kills.writes, 7, 240),
    Scenario("Kill in a write", POSTGRES, kills.writes, 3, 90),
    Scenario("Kill in a mesh sync", FOLDER, kills.syncs, 2, 40),
    Scenario("Kill in a mesh sync", POSTGRES, kills.syncs, 0, 20),
    Scenario("Kill in a purge", FOLDER, kills.purges, 7, 150),
    Scenario("Kill in a purge", POSTGRES, kills.purges, 2, 60),
    Scenario("Kill in an import of an archive", FOLDER, kills.restores, 2, 50),
    Scenario("Kill in an import of an archive", POSTGRES, kills.restores, 1, 20),
    Scenario("Kill in an import of notes", FOLDER, kills.imports, 2, 30),
    Scenario("Kill in an import of notes", POSTGRES, kills.imports, 0, 10),
    Scenario("Kill in an index fold", FOLDER, kills.folds, 2, 60),
    Scenario("Kill in a migration", FOLDER, kills.migrations, 3, 110),
    Scenario("Kill in a migration", POSTGRES, kills.migrations, 2, 30),
    Scenario("Kill in the first start", FOLDER, kills.first_starts, 3, 70),
    Scenario("Kill in the first start", POSTGRES, kills.first_starts, 1, 20),
    Scenario("Database restarted under load", POSTGRES, outages.restarts, 1, 3),
    Scenario("Failover under load", POSTGRES, outages.failovers, 1, 3),
    Scenario("Failover after a retry", POSTGRES, outages.unreplicated_retry, 1, 1),
    Scenario("Server killed under load", FOLDER, outages.server_killed, 1, 3),
    Scenario("Server killed under load", POSTGRES, outages.server_killed, 0, 2),
    Scenario("Bad embedder", FOLDER, providers.embedder, 2, 15),
    Scenario("Bad embedder", POSTGRES, providers.embedder, 0, 15),
    Scenario("Bad language model", FOLDER, providers.language_model, 1, 11),
    Scenario("Bad language model", POSTGRES, providers.language_model, 0, 5),
    Scenario("Slow stream reader", FOLDER, slow_readers.streams, 2, 10),
    Scenario("Slow stream reader", POSTGRES, slow_readers.streams, 0, 10),
    Scenario("Full disk", FOLDER, full_disk.folder, 3, 12),
    Scenario("Full disk", POSTGRES, full_disk.postgres, 0, 3),
    Scenario("Damaged index", FOLDER, damage.index, 2, 10),
    Scenario("Damaged head file", FOLDER, damage.heads, 2, 10),
    Scenario("Damaged activity.db", FOLDER, damage.activity, 2, 10),
    Scenario("Damaged model", FOLDER, damage.model, 1, 5),
    Scenario("Clock jump", FOLDER, clock.jumps, 4, 12),
    Scenario("Clock jump", POSTGRES, clock.jumps, 0, 8),
    Scenario("Read-only folder", FOLDER, read_only.folder, 2, 8),
    Scenario("Folder deleted while open", FOLDER, damage.database_removed, 1, 1),
]
