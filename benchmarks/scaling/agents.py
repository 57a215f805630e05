"""The mixed load: agents that each send a request as soon as the last is answered."""

import random
import threading
import time
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count

from synthetic import Synthetic

from scaling.servers import Client, Served, service_keys
from scaling.stores import Shape, Store

CLIENTS = 32
TENANTS = 4

# Each action's share, in hundredths.
MIX = {"search": 40, "context": 5, "get_fact": 30, "set_fact": 15, "write_note": 10}

# An agent keeps no more than this, so that what can be found stays the same size.
_FACTS = 10
_NOTES = 10


def shape(memories: int) -> Shape:
    return Shape(TENANTS, memories // TENANTS)


class Agent:
    """`seconds` has the time of each request, by action."""

    def __init__(self, number: int, client: Client, texts: list[str], questions: list[str]) -> None:
        self.seconds = {action: array("d") for action in MIX}
        self._client, self._tenant = client, number // (CLIENTS // TENANTS)
        self._entity = f"agent/{number}"
        self._random = random.Random(number)
        self._texts, self._questions = texts, questions
        self._serials = count(number << 32)
        self._facts: dict[str, str] = {}
        self._notes: deque[str] = deque()

    def work(self, ready: threading.Semaphore, stop: threading.Event) -> None:
        with closing(self._client):
            try:
                self.set_fact()
                self.search()
            finally:
                ready.release()
            while not stop.is_set():
                [action] = self._random.choices(list(MIX), MIX.values())
                began = time.perf_counter()
                getattr(self, action)()
                self.seconds[action].append(time.perf_counter() - began)

    def search(self) -> None:
        self._client.search(self._tenant, self._random.choice(self._questions))

    def context(self) -> None:
        self._post("context/query", message=self._random.choice(self._questions))

    def get_fact(self) -> None:
        key = self._random.choice(list(self._facts))
        if self._post("fact/query", entity=self._entity, key=key)["value"] != self._facts[key]:
            raise RuntimeError(f"{self._entity} did not read the {key} that it last wrote")

    def set_fact(self) -> None:
        key = f"topic {self._random.randrange(_FACTS)}"
        self._facts[key] = self._text()
        self._post("facts", entity=self._entity, key=key, value=self._facts[key])

    def write_note(self) -> None:
        if len(self._notes) < _NOTES:
            self._notes.append(self._post("notes", text=self._text())["memory"]["id"])
        else:
            self._post("memory/forget", id=self._notes.popleft())

    def _text(self) -> str:
        words = self._random.choice(self._texts).rpartition(" ")[0]
        return f"{words} [m{next(self._serials):06x}]"

    def _post(self, path: str, **arguments: object) -> dict:
        return self._client.post(self._tenant, path, **arguments)


@contextmanager
def at_work(
    store: Store, servers: Sequence[Served], data: Synthetic
) -> Iterator[tuple[list[Agent], Callable[[float], None]]]:
    """Yield the agents once each has been answered, and a wait that raises if one of them fails."""
    texts = [record.text for record in next(data.batches(1_000, first=10**7))]
    agents = [
        Agent(number, Client(servers[number % len(servers)].url, token), texts, data.questions)
        for number, token in enumerate(service_keys(store, CLIENTS))
    ]
    ready, stop = threading.Semaphore(0), threading.Event()
    with ThreadPoolExecutor(CLIENTS) as threads:
        working = [threads.submit(agent.work, ready, stop) for agent in agents]
        for each in working:
            each.add_done_callback(lambda _: stop.set())

        def wait(seconds: float) -> None:
            if stop.wait(seconds):
                for each in working:
                    each.result()

        try:
            for _ in agents:
                ready.acquire()
            yield agents, wait
        finally:
            stop.set()
    wait(0)
