"""The mixed load for a long time, and whether what the server uses stays flat.

The first third warms up. A measure is flat if its peak in the last third is no more than its peak
in the middle third, plus the allowance below. Steady growth from nothing would add 50%.
"""

from synthetic import Synthetic

from scaling.agents import at_work, shape
from scaling.servers import MB, serving
from scaling.stores import loaded

_SAMPLES = 300

# A share of the earlier peak, and an amount: whichever is more. PostgreSQL logs in files of 16 MB.
ALLOWANCES = {"memory_mb": (0.03, 0), "threads": (0, 4), "handles": (0.1, 0), "wal_mb": (0, 16)}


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
    rows = [_row("requests", first, middle - first, last - middle, None)]
    for name, (share, amount) in ALLOWANCES.items():
        first, middle, last = (max(sample[name] for sample in third) for third in thirds)
        rows.append(_row(name, first, middle, last, last <= middle + max(share * middle, amount)))
    return rows


def _row(name: str, first: float, middle: float, last: float, is_flat: bool | None) -> dict:
    return {"Measure": name, "First third": first, "Middle": middle, "Last": last, "Flat": is_flat}
