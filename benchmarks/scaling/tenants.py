"""One client searches every small tenant of a store, through a server, in a random order."""

import random
import time
from contextlib import closing
from itertools import cycle

import numpy as np
from synthetic import Synthetic

from scaling.servers import Client, service_keys, serving
from scaling.stores import Shape, loaded

MEMORIES_EACH = 10
FEW = 100


def measure(database: str, data: Synthetic, tenants: int) -> list[dict]:
    return [
        *_tour(database, data, [FEW]),
        *_tour(database, data, sorted({FEW, tenants // 5, tenants // 2, tenants})),
    ]


def _tour(database: str, data: Synthetic, stops: list[int]) -> list[dict]:
    """At each stop, time the last hundred tenants' first searches, and then further ones."""
    order = random.Random(0).sample(range(stops[-1]), stops[-1])
    questions, rows = cycle(data.questions), []
    with (
        loaded(database, Shape(stops[-1], MEMORIES_EACH), data) as store,
        serving(store) as server,
        closing(Client(server.url, *service_keys(store, 1))) as client,
    ):

        def timed(tenant: int) -> float:
            began = time.perf_counter()
            client.search(tenant, next(questions))
            return 1000 * (time.perf_counter() - began)

        for start, stop in zip([0, *stops], stops, strict=False):
            first = [timed(tenant) for tenant in order[start:stop]][-FEW:]
            again = [timed(tenant) for tenant in 3 * order[:stop][-FEW:]]
            use = server.use()
            rows.append(
                {
                    "Database": database,
                    "Tenants": len(order),
                    "Searched so far": stop,
                    "First search p50 ms": np.median(first),
                    "Later p50 ms": np.median(again),
                    "Memory MB": use["memory_mb"],
                    "Threads": use["threads"],
                    "File handles": use["handles"],
                }
            )
    return rows
