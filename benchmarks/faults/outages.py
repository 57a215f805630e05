"""The server or its database goes away under load."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress

import sayso
from benchmarks.faults.load import settle, under_load
from benchmarks.faults.processes import serving, token_for
from benchmarks.faults.promises import require
from benchmarks.faults.trial import Trial, owner_of
from benchmarks.faults.writes import AGENT, Write
from benchmarks.postgres_server import Server, postgres_server

_SYNCHRONOUS = "ALTER SYSTEM SET synchronous_standby_names = '*'"
_WAITING = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


def server_killed(trial: Trial) -> None:
    """Clients write over HTTP, and `sayso serve` gets SIGKILL."""
    store, promises = trial.new_store(), trial.new_promises()
    token = token_for(store, AGENT)
    for _ in range(trial.count):
        with (
            serving(store) as server,
            sayso.open(server.url, token=token) as client,
            under_load(trial, client, promises) as await_writes,
        ):
            await_writes()
            server.process.kill()
            server.process.join()
            # Or it would go on trying for seconds.
            client.close()
        trial.figures["faults"] += 1
        with owner_of(store) as owner:
            settle(owner, promises)


def restarts(trial: Trial) -> None:
    """PostgreSQL crashes, or is stopped, and is started again. The handle stays open."""
    promises = trial.new_promises()
    with postgres_server() as server, owner_of(server.url) as owner:
        for number in range(trial.count):
            with under_load(trial, owner, promises) as await_writes:
                await_writes()
                server.stop("fast" if number % 3 == 2 else "immediate")
                server.start()
                await_writes()
            trial.figures["faults"] += 1
            settle(owner, promises)


def failovers(trial: Trial) -> None:
    """The primary crashes and its standby is promoted. The handle's URL names both."""
    with ExitStack() as servers:
        primary = servers.enter_context(postgres_server())
        for number in range(trial.count):
            standby, promises = servers.enter_context(primary.standby()), trial.new_promises()
            primary.sql(_SYNCHRONOUS)
            primary.sql("SELECT pg_reload_conf()")
            hosts = f"{primary.url.removesuffix('/postgres')},127.0.0.1:{standby.port}/postgres"
            with owner_of(f"{hosts}?target_session_attrs=read-write&schema=s{number}") as owner:
                with under_load(trial, owner, promises) as await_writes:
                    await_writes()
                    primary.stop()
                    _take_over(standby)
                    await_writes()
                trial.figures["faults"] += 1
                settle(owner, promises)
            primary = standby


def unreplicated_retry(trial: Trial) -> None:
    """A commit is cut off while it waits for the standby. Its retry must wait as well."""
    promises, write = trial.new_promises(), Write.random(trial.dice, "batch")
    with postgres_server() as primary, primary.standby() as standby, ThreadPoolExecutor() as pool:
        primary.sql(_SYNCHRONOUS)
        primary.sql("SELECT pg_reload_conf()")
        with owner_of(primary.url) as owner:
            trial.fill(owner, promises)
            standby.stop()
            for _ in range(2):
                call = pool.submit(promises.write, owner, write)
                while not (wait([call], 0.05).done or primary.sql(_WAITING)):
                    pass
                primary.sql(f"SELECT pg_terminate_backend(pid) FROM ({_WAITING}) AS waiting")
                with suppress(sayso.Unavailable):
                    call.result()
            primary.stop()
        standby.start()
        _take_over(standby)
        trial.figures["faults"] += 1
        with owner_of(standby.url) as owner:
            settle(owner, promises)
        require("may have been made" in str(call.exception()), "the error hides the doubt")


def _take_over(standby: Server) -> None:
    # It has no standby of its own yet.
    standby.sql("ALTER SYSTEM RESET synchronous_standby_names")
    standby.sql("SELECT pg_reload_conf()")
    standby.promote()
