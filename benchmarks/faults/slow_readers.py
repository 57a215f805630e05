"""Readers of the event stream and of an export that stop reading, and then go on."""

import http.client
import socket
from contextlib import ExitStack, closing
from itertools import islice

import sayso
from benchmarks.faults.processes import Served, serving, token_for
from benchmarks.faults.promises import require
from benchmarks.faults.trial import Trial, check
from benchmarks.faults.writes import AGENT, Write

_ENTRIES = 1_000
_PATIENCE_SECONDS = 120


def _stalled(server: Served, token: str, path: str) -> http.client.HTTPResponse:
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.sock = socket.socket()
    # With small segments and a small window, the kernel takes only a few kilobytes for us.
    connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.sock.settimeout(_PATIENCE_SECONDS)
    connection.sock.connect(("127.0.0.1", server.port))
    connection.request("GET", path, headers={"Authorization": f"Bearer {token}"})
    response = connection.getresponse()
    require(response.status == 200, f"{path} answered {response.status}")
    return response


def streams(trial: Trial) -> None:
    """They hold up no write, no purge and no other reader, and miss nothing themselves."""
    store, promises = trial.new_store(), trial.new_promises()
    tokens = token_for(store, "owner", "owner"), token_for(store, AGENT)
    with serving(store) as server, ExitStack() as ends:
        owner, agent = (ends.enter_context(sayso.open(server.url, token=t)) for t in tokens)
        readers = [
            ends.enter_context(closing(_stalled(server, tokens[0], "/v1/events")))
            for _ in range(trial.count)
        ]
        trial.figures["faults"] += len(readers) + 1
        promises.write(agent, doomed := Write.random(trial.dice))
        for _ in range(_ENTRIES // 100):
            promises.write(agent, Write.random(trial.dice, "batch", size=100))
        export = ends.enter_context(closing(_stalled(server, tokens[0], "/v1/export")))
        require(not promises.purge(owner, doomed).warnings, "a slow reader held up a purge")
        trial.fill(agent, promises)
        written = [entry.seq for entry in owner.follow(timeout=0)]
        require(len(written) > _ENTRIES, "a prompt reader was held up")
        for reader in readers[:2]:
            numbers = (int(line[3:]) for line in reader if line.startswith(b"id:"))
            heard = list(islice(numbers, len(written)))
            require(heard == sorted(set(heard)), "a slow reader got an entry twice")
            require(heard[-_ENTRIES:] == written[-_ENTRIES:], "a slow reader missed an entry")
        sayso.verify_archive(export)
    check(store, promises)
