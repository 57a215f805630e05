import json

import pytest

from sayso.mcp.tools import recall
from tests.mcp.test_tools import tools_of

pytestmark = pytest.mark.anyio


def test_context_takes_little_of_every_prompt():
    tool = recall.context
    assert len(tool.name + tool.description + json.dumps(tool.input_schema)) <= 900


async def test_the_whole_reply_fits_its_budget_and_says_that_more_exists(planner):
    planner.remember_many(f'Kiln {n} fires "glazed" tiles 窯窯窯窯窯' for n in range(40))
    async with tools_of(planner) as call:
        await call("context", message="Which kiln fires glazed tiles?", budget=500)
        assert "glazed" in call.text
        assert "more did not fit" in call.text
        await call("context", message="thanks")
        assert "Nothing stored" in call.text


async def test_an_agent_ingests_reports_and_opens_work(planner):
    steps = planner.remember("To bill Acme, run make invoice", type="procedure").memory
    planner.threads.append("t", "The invoice bounced.")
    async with tools_of(planner) as call:
        [fact] = await call.results("ingest", entity="company/acme", text="Its CEO is Mia Lund.")
        await call("feedback", id=steps.id[-8:], outcome="failed")
        await call("compact_thread", thread="t")
        await call("brief", task="Bill Acme", thread="t")
    assert fact["value"] == "Mia Lund"
    for part in ("Mia Lund", "failed 1x", "Summary of this thread"):
        assert part in call.text
