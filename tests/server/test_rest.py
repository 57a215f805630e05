import json
import logging
import socket
from urllib.parse import urlsplit

import pytest

import sayso
from sayso.server import ServerOptions
from sayso.server.observing import JsonLines
from tests.server.serving import serving


def is_problem(answer, status):
    assert answer.status_code == status, answer.text
    assert answer.headers["Content-Type"] == "application/problem+json"
    assert answer.json().keys() >= {"type", "title", "status", "detail"}
    return answer.json()["status"] == status


def raw_answer(url, request):
    address = urlsplit(url)
    with socket.create_connection((address.hostname, address.port), timeout=30) as connection:
        connection.sendall(request.encode())
        return connection.makefile("rb").readline().decode()


def test_a_query_string_carries_lists_objects_and_pages(site):
    for value in (1, True, "1"):
        site.owner.remember(f"value {value!r}", tags=["a,b", "c&d"], metadata={"n": value})
    http = site.http(site.token())
    for value in (1, True, "1"):
        filters = {"tags": ["a,b", "c&d"], "metadata": json.dumps({"n": value}), "min_trust": 0.5}
        found = http.get("/v1/search", params={"query": "value", **filters}).json()
        assert [hit["text"] for hit in found["items"]] == [f"value {value!r}"]
    first = http.get("/v1/memories", params={"limit": 2}).json()
    rest = http.get("/v1/memories", params={"cursor": first["next_cursor"]}).json()
    assert (len(first["items"]), len(rest["items"]), rest["next_cursor"]) == (2, 1, None)
    assert first["warnings"] == []


def test_values_and_names_come_back_exactly(site):
    memory, entity = site.memory(), "file/../a%2Fb?c#d 杭州"
    values = [1, 1.0, True, "1", None, 10**400, -0.0, 1e300, 0.1 + 0.2, {"": [2**64, "\u2028😀"]}]
    for n, value in enumerate(values):
        memory.facts.set(entity, f"./{n}", value)
        assert repr(memory.facts.get(entity, f"./{n}").value) == repr(value)
    answer = site.http(site.token()).get("/v1/fact", params={"entity": entity, "key": "./5"})
    assert answer.json()["value"] == 10**400


def test_null_clears_and_what_is_left_out_stays(site):
    memory = site.memory()
    note = memory.remember("Note", source="wiki", tags=["a"]).memory
    changed = memory.update(note.id, source=None).memory
    assert (changed.source, changed.tags) == (None, ["a"])
    with pytest.raises(sayso.VersionConflict) as conflict:
        memory.update(note.id, text="Late", if_version=1)
    assert conflict.value.current_version == 2


def test_the_longest_query_and_the_longest_note_fit(site):
    token = site.token()
    assert site.memory().search("😀" * 20_000, mode="keyword") == []
    head = f"Host: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
    query = "%F0%9F%98%80" * 20_000
    assert " 200 " in raw_answer(site.url, f"GET /v1/search?query={query} HTTP/1.1\r\n{head}")
    escaped = json.dumps({"text": "😀" * 1_000_000, "type": "unknown"})
    answer = site.http(token).post("/v1/notes", content=escaped)
    assert answer.json()["detail"].startswith("type: must be one of")


@pytest.mark.parametrize(
    "arguments", [{}, {"text": " "}, {"text": "a\ud800"}, {"text": "x", "trust": 2, "self": 1}]
)
def test_bad_arguments_get_the_librarys_own_message(site, arguments):
    with pytest.raises(sayso.InvalidInput) as local:
        site.owner.remember(**arguments)
    answer = site.http(site.token()).post("/v1/notes", content=json.dumps(arguments))
    assert is_problem(answer, 422)
    assert answer.json()["detail"] == str(local.value)


def test_every_refusal_is_a_problem_document(site):
    http = site.http(site.token())
    for body in (b"{", b"[]", b"\xff", b"[" * 100_000, b'{"text": "x", "metadata": {"n": NaN}}'):
        assert is_problem(http.post("/v1/notes", content=body), 422)
    for query in ("query=a&query=b", "query=%ff", "query=a&metadata={", "query=a&limt=1"):
        assert is_problem(http.get(f"/v1/search?{query}"), 422)
    assert is_problem(http.post("/v1/notes?private=true", json={"text": "x"}), 422)
    assert is_problem(http.get("/v1/status", headers={"Sayso-Project": "%ff"}), 422)
    for path in ("/v1/nothing", "/v1/status/", "/docs", "/redoc"):
        assert is_problem(http.get(path), 404)
    wrong_method = http.delete("/v1/facts")
    assert is_problem(wrong_method, 405)
    assert set(wrong_method.headers["Allow"].split(", ")) == {"GET", "HEAD", "POST"}
    assert site.owner.browse() == []


def test_a_foreign_host_or_origin_is_refused_on_every_path(site):
    http = site.http(site.token())
    for path in ("/v1/status", "/healthz", "/openapi.json", "/mcp", "/nothing"):
        for host in ("evil.example", "localhost.evil.example", "evil@localhost", "192.0.2.1"):
            assert is_problem(http.get(path, headers={"Host": host}), 421)
        for origin in ("https://evil.example", "http://localhost:3000", "null"):
            assert is_problem(http.get(path, headers={"Origin": origin}), 403)
    own = http.get("/v1/status", headers={"Origin": site.url})
    assert own.status_code == 200
    assert "Access-Control-Allow-Origin" not in own.headers


def test_names_and_origins_can_be_allowed(site, store):
    options = {"allowed_hosts": ["sayso.internal"], "allowed_origins": ["https://app.example/"]}
    with serving(store, public_url="https://Memory.example", **options) as url:
        http = site.http(site.token(), url)
        for host in ("memory.example", "sayso.internal:7297", "[::1]:1"):
            headers = {"Host": host, "Origin": "https://memory.example"}
            assert http.get("/v1/status", headers=headers).status_code == 200
        asking = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
        allowed = http.options("/v1/notes", headers=asking).headers
        assert allowed["Access-Control-Allow-Origin"] == "https://app.example"
    for wrong in ({"public_url": "memory.example"}, {"allowed_origins": ["*"]}):
        with pytest.raises(sayso.InvalidInput):
            ServerOptions(**wrong)


def test_a_large_body_is_refused_whether_declared_or_chunked(site, store):
    token = site.token()
    with serving(store, max_body=1000) as url, sayso.open(url, token=token) as memory:
        http = site.http(token, url)
        assert is_problem(http.post("/v1/notes", json={"text": "x" * 1000}), 413)
        chunks = iter([b'{"text": "', b"x" * 600, b"x" * 600, b'"}'])
        assert is_problem(http.post("/v1/notes", content=chunks), 413)
        with pytest.raises(sayso.InvalidInput, match="1,000 bytes"):
            memory.remember_many(["x" * 600, "y" * 600])
    assert site.owner.browse() == []


def test_the_key_and_the_size_are_checked_before_the_body_is_sent(site):
    def announce(path, size, key=""):
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
        return raw_answer(site.url, f"{head}{key}Content-Length: {size}\r\n\r\n").split()[1]

    key = f"Authorization: Bearer {site.token()}\r\n"
    assert announce("/v1/notes", 10**10) == "401"
    assert announce("/v1/notes", 10**8, key) == "413"
    assert announce("/v1/notes/batch", 10**8, key) == "100"
    assert announce("/v1/notes/batch", 10**10, key) == "413"


def test_only_the_owner_learns_of_the_servers_paths(site, embedder, tmp_path, monkeypatch):
    def fail(texts):
        raise OSError(f"cannot read '{tmp_path}/my models/x.onnx' from https://models.internal/x")

    monkeypatch.setattr(embedder, "embed", fail)
    agent, owner = site.memory(), site.memory("boss", role="owner")
    warnings = [*agent.remember_many(["One"])[0].warnings, *agent.search("one").warnings]
    assert "cannot read '(hidden)' from (hidden)" in warnings[0]
    assert not [each for each in warnings if "models" in each]
    assert str(tmp_path) in owner.search("one").warnings[0]


def test_probes_need_no_key_and_tell_nothing(site, store, tmp_path):
    token, http = site.token(), site.http()
    assert http.get("/healthz").json() == http.get("/readyz").json() == {"status": "ok"}
    store.close()
    assert http.get("/healthz").status_code == 200
    for answer in (http.get("/readyz"), site.http(token).get("/v1/status")):
        assert is_problem(answer, 503)
        assert str(tmp_path) not in answer.text


def test_metrics_and_logs_hold_nothing_that_a_caller_typed(site, store, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "sayso")
    token = site.token(service=True)
    with serving(store) as url:
        http = site.http(token, url)
        http.post("/v1/notes", json={"text": "quillfern"}, headers={"Sayso-Tenant": "quillfern"})
        http.get("/v1/search?query=quillfern")
        http.request("QUILLFERN", "/quillfern")
        monkeypatch.setattr("sayso.memory.searching.search", lambda _, query, *a, **k: {}[query])
        fault = http.get("/v1/search?query=quillfern")
        metrics = http.get("/metrics").text
    assert is_problem(fault, 500)
    assert 'sayso_http_requests_total{method="GET",route="/v1/search",status="500"} 1' in metrics
    lines = [JsonLines().format(each) for each in caplog.records if each.name != "httpx2"]
    everything = "".join([fault.text, metrics, *lines])
    assert "quillfern" not in everything.lower()
    assert token[-43:] not in everything
    events = [json.loads(line) for line in lines]
    assert [each["error"] for each in events if each["event"] == "fault"] == ["KeyError"]
    written = next(each for each in events if each.get("route") == "/v1/notes")
    assert (written["status"], written["key"]) == (200, site.owner.keys.list()[0].id)
