"""Real `sayso mcp` processes, driven by the SDK's client or line by line."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import sayso
from tests.fakes import WordEmbedder

SAYSO = str(Path(sys.executable).with_name("sayso"))
PATIENCE = 60
HANDSHAKE = [
    {
        "jsonrpc": "2.0",
        "id": "hello",
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        },
    },
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
]


def environment(model="words", **more):
    return {
        **os.environ,
        "SAYSO_STORE": "store",
        "SAYSO_MODEL": f"python:tests.mcp.embedders:{model}",
        "PYTHONPATH": str(Path(__file__).parents[2]),
        **more,
    }


def agent(name, mode, *flags, **settings):
    arguments = ["mcp", "--agent", name, *flags]
    server = StdioServerParameters(command=SAYSO, args=arguments, env=environment(**settings))
    return Client(server, mode=mode)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


def request(number, tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}


def lines(*messages):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in messages).encode()


@contextmanager
def process(**settings):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    env = environment(**settings)
    with subprocess.Popen([SAYSO, "mcp"], env=env, start_new_session=True, **pipes) as server:
        try:
            yield server
        finally:
            server.kill()


def send(server, *messages):
    server.stdin.write(lines(*messages))
    server.stdin.flush()


def assert_gone_with_its_children(server):
    assert server.wait(PATIENCE) == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(server.pid, 0)


def as_owner(*arguments):
    command = [SAYSO, *arguments, "--owner", "--json"]
    done = subprocess.run(command, env=environment(), capture_output=True, check=True)
    return json.loads(done.stdout)


@pytest.mark.anyio
async def test_two_agents_share_a_store_disagree_and_the_owner_settles_it():
    atlas = {"entity": "project/atlas", "key": "deadline"}
    async with agent("planner", "auto") as planner, agent("coder", "legacy") as coder:
        assert planner.protocol_version != coder.protocol_version
        assert (await call(coder, "search", query="canary"))["results"] == []
        await call(planner, "remember", text="Deploys need a green canary first")
        (found,) = (await call(coder, "search", query="canary"))["results"]
        assert (found["text"], found["author"]) == ("Deploys need a green canary first", "planner")

        await call(planner, "set_fact", **atlas, value="March")
        assert (await call(coder, "set_fact", **atlas, value="April"))["outcome"] == "disputed"
        for client in planner, coder:
            (fact,) = (await call(client, "get_facts", **atlas))["results"]
            assert (fact["value"], fact["disputed"]) == ("March", True)
            assert [(r["author"], r["value"]) for r in fact["rivals"]] == [("coder", "April")]

        with sayso.open("store", owner=True) as memory:
            (dispute,) = memory.disputes.list()
        as_owner("resolve", dispute.id, "--claim", dispute.claims[1].id)
        for client in planner, coder:
            (fact,) = (await call(client, "get_facts", **atlas))["results"]
            assert (fact["value"], fact["trust"]) == ("April", 1.0)
            assert not {"rivals", "disputed"} & fact.keys()


@pytest.mark.anyio
async def test_a_store_that_cannot_open_is_an_error_for_the_model_and_is_tried_again(mode):
    await anyio.Path("store").write_text("a file is in the way")
    async with agent("planner", mode, "--tools", "memory,advanced") as client:
        assert "set_fact" in client.instructions
        tools = {tool.name: tool.annotations for tool in (await client.list_tools()).tools}
        assert [name for name in tools if tools[name].destructive_hint] == [
            *("set_fact", "update", "forget", "save_document", "withdraw", "unrelate", "alias"),
            *("unalias", "revert_document", "share_document", "ingest"),
        ]
        assert tools["search"].read_only_hint
        assert tools["remember"].read_only_hint is tools["remember"].destructive_hint is False
        assert "outcome" in (await client.call_tool("help", {"topic": "disputes"})).content[0].text
        assert "search, remember" in (await client.call_tool("recall", {})).content[0].text

        refused = await client.call_tool("remember", {"text": "first try"})
        assert refused.is_error
        assert "store" in refused.content[0].text
        await anyio.Path("store").unlink()
        assert (await call(client, "remember", text="second try"))["outcome"] == "created"


def test_it_answers_and_exits_while_its_model_never_finishes_loading():
    listing = {"jsonrpc": "2.0", "id": "tools", "method": "tools/list"}
    with process(model="stuck") as server:
        send(server, *HANDSHAKE, listing)
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == ["hello", "tools"]
        assert not Path("store").exists()

        send(server, request(1, "remember", text="waits for the model"))
        assert b"loading\n" in server.stderr
        send(server, request(2, "get_facts", entity="project/atlas"))
        assert json.loads(server.stdout.readline())["id"] == 2
        server.stdin.close()
        assert_gone_with_its_children(server)


def test_stdout_is_only_json_rpc_in_utf8_whatever_the_embedder_prints_and_the_locale_is():
    text = "Zoë prefers 東京 🗼"
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with process(model="Noisy", **ascii_only) as server:
        send(server, *HANDSHAKE, request(1, "remember", text=text))
        output = server.stdout.readline() + server.stdout.readline()
        rest, noise = server.communicate(lines(request(2, "search", query="東京")), PATIENCE)
    replies = [json.loads(line) for line in (output + rest).decode().splitlines()]
    assert [reply["id"] for reply in replies] == ["hello", 1, 2]
    found = replies[2]["result"]["structuredContent"]
    assert found == {"results": [found["results"][0] | {"text": text}]}
    for source in b"from Python", b"in a buffer", b"on the descriptor", b"from C", b"at exit":
        assert source in noise


def test_writes_sent_together_just_before_the_input_closes_all_last_in_their_order():
    notes = [request(n, "remember", text=f"note {n}") for n in range(30)]
    counts = [request(30 + n, "set_fact", entity="a/b", key="n", value=n) for n in range(10)]
    with process() as server:
        output, _ = server.communicate(lines(*HANDSHAKE, *notes, *counts), PATIENCE)
        assert_gone_with_its_children(server)
    assert len(output.splitlines()) == 41
    with sayso.open("store", embedder=WordEmbedder()) as memory:
        assert {hit.text for hit in memory.search("note", kinds=["note"], limit=50)} == {
            f"note {n}" for n in range(30)
        }
        assert [fact.value for fact in memory.facts.history("a/b", "n")] == list(range(10))
        assert memory.verify().ok


@pytest.mark.parametrize("said", [b"", b"not JSON\n\xff\n", lines(*HANDSHAKE)])
def test_it_exits_when_its_input_closes(said):
    with process() as server:
        server.communicate(said, PATIENCE)
        assert_gone_with_its_children(server)


def test_it_exits_quietly_when_its_client_dies():
    with process() as server:
        server.stdout.close()
        send(server, *HANDSHAKE, request(1, "help"))
        server.stdin.close()
        assert_gone_with_its_children(server)
        assert b"Traceback" not in server.stderr.read()


@pytest.mark.anyio
async def test_a_client_sees_local_only_memory_only_if_its_model_is_local():
    with sayso.open("store", owner=True, embedder=WordEmbedder()) as owner:
        owner.rules.add("local_only", tag="medical")
        owner.remember("Ada takes tablets", tags=["medical"])
    async with agent("far", "auto") as far, agent("near", "auto", "--local-model") as near:
        found = [(await call(each, "search", query="tablets"))["results"] for each in (far, near)]
    assert [len(each) for each in found] == [0, 1]


@pytest.mark.anyio
async def test_waiting_for_a_message_holds_up_no_write():
    async with agent("ana", "auto", "--tools", "team") as client, anyio.create_task_group() as both:

        async def answer():
            await anyio.wait_all_tasks_blocked()
            await call(client, "send_message", to="ana", body="Done")

        both.start_soon(answer)
        found = await call(client, "read_messages", wait=20)
    assert [each["body"] for each in found["results"]] == ["Done"]
