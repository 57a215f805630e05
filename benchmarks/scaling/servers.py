"""Real `sayso serve` processes, what they use, and a client that costs little beside them."""

import http.client
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import orjson
import psutil

import sayso
from scaling.stores import Store, tenant_name

MB = 2**20


@dataclass(frozen=True)
class Served:
    url: str
    process: psutil.Process

    def use(self) -> dict[str, float]:
        return {
            "memory_mb": self.process.memory_info().rss / MB,
            "threads": self.process.num_threads(),
            "handles": self.process.num_fds(),
        }


@contextmanager
def serving(store: Store) -> Iterator[Served]:
    """With default options, its log included. Only the embedder is the benchmark's own."""
    command = [sys.executable, "-m", "sayso", "serve", "--port", "0", "--json"]
    environment = os.environ | {
        "SAYSO_STORE": store.address,
        "SAYSO_MODEL": "python:synthetic:from_environment",
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            greeting = b""
            while not greeting.rstrip().endswith(b"}"):
                if not (line := process.stdout.readline()):
                    log.seek(0)
                    raise RuntimeError(f"The server did not start: {log.read().decode()}")
                greeting += line
            yield Served(json.loads(greeting)["url"], psutil.Process(process.pid))
        finally:
            process.terminate()


def service_keys(store: Store, count: int) -> list[str]:
    with sayso.open(store.address, owner=True) as owner:
        return [owner.keys.create(f"agent-{n}", service=True).token for n in range(count)]


def processor_seconds(process: psutil.Process) -> float:
    """Count its children too, whether they are running or have ended."""
    total = 0.0
    for each in (process, *process.children()):
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


def postgres_seconds(store: Store) -> float:
    if store.postgres is None:
        return 0
    pid = int((store.folder / "postmaster.pid").read_text().split()[0])
    return processor_seconds(psutil.Process(pid))


class Client:
    """One kept-alive connection. An error or a warning in any answer ends the benchmark."""

    def __init__(self, url: str, token: str) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self._token = token

    def post(self, tenant: int, path: str, **arguments: Any) -> Any:
        headers = {"Authorization": f"Bearer {self._token}", "Sayso-Tenant": tenant_name(tenant)}
        self._connection.request("POST", f"/v1/{path}", orjson.dumps(arguments), headers)
        response = self._connection.getresponse()
        answer = orjson.loads(response.read())
        if response.status != 200 or not answer or answer.get("warnings"):
            raise RuntimeError(f"{path} answered {response.status}: {str(answer)[:500]}")
        return answer

    def search(self, tenant: int, query: str) -> None:
        if not self.post(tenant, "search/query", query=query)["items"]:
            raise RuntimeError(f"Nothing was found for {query!r}")

    def close(self) -> None:
        self._connection.close()
