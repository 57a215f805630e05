import threading
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import event
from starlette.testclient import TestClient

from sayso.api.hosting import Host
from sayso.core.enums import Role
from sayso.governance.caller import Caller
from sayso.server import ServerOptions, create_app
from sayso.settings import load_settings
from sayso.stores import open_store
from sayso.upkeep.runner import Runner
from tests.backends import postgres

DAY = 86_400
OWNER = Caller(tenant="default", name="owner", role=Role.OWNER)


@pytest.fixture(params=["sqlite", "postgres"])
def hosts(request, tmp_path, embedder, clock):
    """Two servers' holds on one store."""
    with ExitStack() as ends:
        place = tmp_path / "store"
        if request.param == "postgres":
            schema = ends.enter_context(postgres.empty_schema(request))
            place = postgres.with_parameters(postgres.server_url(), schema=schema)
        opened = (open_store(load_settings(place), embedder, clock) for _ in range(2))
        yield [ends.enter_context(closing(Host(store))) for store in opened]


def agent_in(host, tenant):
    return host.handle(Caller(tenant=tenant, name="ana", role=Role.AGENT))


def test_one_server_does_the_work_and_another_takes_over(hosts, clock):
    first, second = (Runner(host.store, DAY) for host in hosts)
    agent_in(hosts[0], "acme").remember("the office is in Leeds")
    assert (first.tick(), second.tick()) == (["acme"], [])

    agent_in(hosts[1], "bolt").remember("the office is in York")
    assert second.tick() == []
    clock.advance(minutes=11)
    assert (second.tick(), first.tick()) == (["bolt"], [])

    agent_in(hosts[0], "crux").remember("the office is in Hull")
    second.release()
    assert first.tick() == ["crux"]


def test_a_clock_that_was_years_ahead_does_not_put_upkeep_off_for_years(hosts, clock):
    first, second = (Runner(host.store, DAY) for host in hosts)
    agent_in(hosts[0], "acme").remember("the office is in Leeds")
    clock.advance(days=3650)
    assert first.tick() == ["acme"]
    clock.advance(days=-3650)
    assert (second.tick(), first.tick()) == (["acme"], [])


def test_a_tenant_is_visited_when_used_or_when_something_in_it_ends(hosts, clock):
    host, runner = hosts[0], Runner(hosts[0].store, DAY)
    agent_in(host, "idle").remember("the office is in Leeds")
    agent_in(host, "busy").remember("the office is in York")
    agent_in(host, "fading").remember("the build is red", type="transient")
    agent_in(host, "erased").remember("the build is red", type="transient")
    assert len(runner.tick()) == 4
    host.handle(OWNER).tenants.erase("erased")

    agent_in(host, "busy").remember("the lift is slow")
    agent_in(host, "unborn").search("anything")
    assert runner.tick() == []
    visits = {}
    for day in range(1, 31):
        clock.advance(days=1)
        visits |= {day: found} if (found := runner.tick()) else {}
    assert visits == {1: ["busy"], 13: ["fading"]}
    assert agent_in(host, "fading").browse() == []
    assert host.handle(OWNER).tenants.list() == ["busy", "fading", "idle"]
    assert host.handle(OWNER).verify().ok


def test_idle_tenants_add_no_statement_to_a_tick(hosts, clock):
    host, runner, statements = hosts[0], Runner(hosts[0].store, DAY), []
    engine = host.store.journal.database.engine
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    def cost_with(tenants):
        for tenant in tenants:
            agent_in(host, tenant).remember("the office is in Leeds")
        runner.tick()
        clock.advance(days=2)
        runner.tick()
        statements.clear()
        assert runner.tick() == []
        return len(statements)

    assert cost_with("a") == cost_with("bcdefg")


def test_a_tenant_that_fails_holds_up_no_other(hosts, clock):
    host, runner = hosts[0], Runner(hosts[0].store, DAY)
    for tenant in ("acme", "bolt"):
        agent_in(host, tenant).remember("the office is in Leeds")
    with host.store.journal.database.write("acme") as connection:
        connection.exec_driver_sql("UPDATE tenants SET rules = '[]' WHERE tenant = 'acme'")
    assert runner.tick() == ["bolt"]
    host.handle(OWNER).using(tenant="acme").rules.reset()
    clock.advance(days=1)
    assert "acme" in runner.tick()


def test_a_server_runs_it_by_itself_and_stops_it(tmp_path, embedder, clock):
    with closing(Host(open_store(load_settings(tmp_path), embedder, clock))) as host:
        agent_in(host, "default").remember("the build is red", type="transient")
        clock.advance(days=20)
        with TestClient(create_app(host, ServerOptions(maintain_every=1 / 3600))):
            entry = next(host.handle(OWNER).follow(action="archived", timeout=60))
        assert entry.author == "sayso-archivist"
        assert "sayso-archivist" not in [thread.name for thread in threading.enumerate()]
