"""Requests a second, and their latency, under the mixed load."""

import time
from contextlib import ExitStack

import numpy as np
from synthetic import Synthetic

from scaling.agents import MIX, at_work, shape
from scaling.servers import postgres_seconds, processor_seconds, serving
from scaling.stores import POSTGRES, loaded


def measure(database: str, data: Synthetic, memories: int, seconds: float) -> list[dict]:
    counts = (1, 2) if database == POSTGRES else (1,)
    return [_run(database, count, data, memories, seconds) for count in counts]


def _run(database: str, count: int, data: Synthetic, memories: int, seconds: float) -> dict:
    with ExitStack() as running:
        store = running.enter_context(loaded(database, shape(memories), data))
        servers = [running.enter_context(serving(store)) for _ in range(count)]
        agents, wait = running.enter_context(at_work(store, servers, data))

        def clocks() -> np.ndarray:
            served = sum(processor_seconds(server.process) for server in servers)
            return np.array([time.monotonic(), served, postgres_seconds(store)])

        wait(seconds / 5)
        warming = [{action: len(agent.seconds[action]) for action in MIX} for agent in agents]
        before = clocks()
        wait(seconds)
        pairs = list(zip(agents, warming, strict=True))
        taken = {
            action: 1000 * np.concatenate([a.seconds[action][past[action] :] for a, past in pairs])
            for action in MIX
        }
        elapsed, in_servers, in_postgres = clocks() - before
    every = np.concatenate(list(taken.values()))
    return {
        "Database": database,
        "Servers": count,
        "Requests/s": len(every) / elapsed,
        "p50 ms": np.median(every),
        "p99 ms": np.percentile(every, 99),
        "Search p99": np.percentile(taken["search"], 99),
        "Write p99": np.percentile(np.concatenate([taken["set_fact"], taken["write_note"]]), 99),
        "Server CPU ms/request": 1000 * in_servers / len(every),
        "PostgreSQL CPU ms/request": 1000 * in_postgres / len(every) or None,
    }
