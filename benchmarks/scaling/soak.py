"""The mixed load for a long time, and whether what the server uses stays flat.

The first third warms up. A measure is flat if its median in the last third is no more than its
median in the middle third, plus the allowance below.
"""

from statistics import median_low

from synthetic import Synthetic

from scaling.agents import CLIENTS, at_work, shape
from scaling.servers import MB, serving
from scaling.stores import loaded

_SAMPLES = 300

# A share of the earlier median, plus an amount. SQLite keeps a handle for each call that was ever
# running at once, and PostgreSQL logs in files of 16 MB.
ALLOWANCES = {
    "memory_mb": (0.05, 0),
    "threads": (0, 4),
    "handles": (0, CLIENTS),
    "wal_mb": (0, 16),
}


def measure(database: str, data: Synthetic, memories: int, seconds: float) -> list[dict]:
    samples = []
    with (
        loaded(database, shape(memories), data) as store,
        serving(store) as server,
        at_work(store, [server], data) as (agents, wait),
    ):
        for _ in range(_SAMPLES):
            wait(seconds / _SAMPLES)
            answered = sum(len(times) for agent in agents for times in agent.seconds.values())
            samples.append({**server.use(), "wal_mb": store.log_bytes() / MB, "requests": answered})
    return [{"Database": database, **row} for row in judged(samples)]


def judged(samples: list[dict]) -> list[dict]:
    size = len(samples) // 3
    thirds = samples[:size], samples[size : 2 * size], samples[2 * size :]
    first, middle, last = (third[-1]["requests"] for third in thirds)
    rows = [_row("requests", [first, middle - first, last - middle], None, None)]
    for name, (share, amount) in ALLOWANCES.items():
        medians = [median_low(sample[name] for sample in third) for third in thirds]
        is_flat = medians[2] <= medians[1] * (1 + share) + amount
        rows.append(_row(name, medians, max(sample[name] for sample in samples), is_flat))
    return rows


def _row(name: str, thirds: list[float], peak: float | None, is_flat: bool | None) -> dict:
    by_third = dict(zip(("First third", "Middle", "Last"), thirds, strict=True))
    return {"Measure": name, **by_third, "Peak": peak, "Flat": is_flat}
