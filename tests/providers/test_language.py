"""Language models, through each provider's own library, against a mock on loopback."""

import asyncio
import re
import socket
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest

import sayso
from sayso.providers.endpoints import PROVIDERS, endpoint_for
from sayso.providers.language import choose_llm
from sayso.settings import load_settings
from tests.providers.conftest import KEY
from tests.providers.mock import SILENCE, Refusal, mock_provider

pytest.importorskip("pydantic_ai", reason="needs the extra `llm`")

WIRE = {
    "openai:gpt-4o-mini": ("/v1/chat/completions", "authorization"),
    "anthropic:claude-haiku-4-5": ("/v1/messages", "authorization"),
    "gemini:gemini-3.8-flash": (
        "/v1beta/models/gemini-3.8-flash:generateContent",
        "x-goog-api-key",
    ),
    "groq:openai/gpt-oss-20b": ("/openai/v1/chat/completions", "authorization"),
    "mistral:mistral-small-latest": ("/v1/chat/completions", "authorization"),
    "ollama:llama3.2:3b": ("/v1/chat/completions", "authorization"),
    "compatible:local": ("/v1/chat/completions", "authorization"),
}
OPENAI, ANTHROPIC, GEMINI, GROQ, MISTRAL, OLLAMA, COMPATIBLE = WIRE

DAILY_QUOTA = {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
}


@dataclass
class Trip:
    vehicle: str
    hour: int


@pytest.fixture
def llm(configure):
    def configured(choice=COMPATIBLE, **settings):
        configure("llm", choice, **settings)
        return choose_llm(load_settings())

    return configured


def failure(model, shape=str):
    """Return the message, having checked that no part of the error repeats key or prompt."""
    prompt = "marrowgate"
    with pytest.raises(sayso.Unavailable) as raised:
        model.ask("Be brief.", prompt, shape)
    whole = "".join(traceback.format_exception(raised.value))
    assert KEY not in whole
    assert prompt not in whole
    return str(raised.value)


@pytest.mark.parametrize("choice", WIRE)
def test_each_provider_answers_in_text_and_in_a_shape(llm, provider, choice):
    model = llm(choice)
    provider.script = ["At dawn", {"vehicle": "ferry", "hour": 6}]
    assert model.ask("Be brief.", "When is the Fähre?", str) == "At dawn"
    assert model.ask("Be brief.", "When is the Fähre?", Trip) == Trip("ferry", 6)
    assert (model.name, model.is_remote, len(provider.requests)) == (choice, False, 2)
    path, header = WIRE[choice]
    for request in provider.requests:
        assert (request.path, request.headers[header].removeprefix("Bearer ")) == (path, KEY)
        assert "Be brief." in request.text
        assert "When is the Fähre?" in request.text
    assert "vehicle" in provider.requests[1].text


@pytest.mark.parametrize("choice", WIRE)
def test_only_passing_failures_are_tried_again(llm, provider, choice):
    provider.script = [Refusal(503), Refusal(429)]
    assert llm(choice).ask("", "Hi", str) == "Hello"
    provider.script = [Refusal(401, {"error": {"message": f"Wrong key {KEY}"}})]
    assert "refused the key. Save a valid one: `sayso config set llm_key`" in failure(llm(choice))
    assert len(provider.requests) == 4
    provider.usual = Refusal(500)
    assert "HTTP 500" in failure(llm(choice, provider_retries=1))
    assert len(provider.requests) == 6


@pytest.mark.parametrize(
    ("choice", "status", "error"),
    [
        (OPENAI, 429, {"code": "insufficient_quota", "type": "insufficient_quota", "message": "x"}),
        (ANTHROPIC, 400, {"type": "invalid_request_error", "message": "Credit balance is too low"}),
        (GEMINI, 429, {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": [DAILY_QUOTA]}),
        (GROQ, 400, {"code": "blocked_api_access", "message": "A spend limit was reached"}),
        (MISTRAL, 402, {"message": "Payment required"}),
        (COMPATIBLE, 402, {"message": "Insufficient balance"}),
    ],
)
def test_a_spent_quota_is_said_plainly_and_not_tried_again(llm, provider, choice, status, error):
    provider.usual = Refusal(status, {"type": "error", "error": error})
    assert "used up its quota or credit" in failure(llm(choice))
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Refusal(404), "`ollama pull llama3.2:3b`"),
        (Refusal(429, headers=[("Retry-After", "600")]), "rate limit"),
        (Refusal(400, {"error": {"message": f"No {KEY}", "input": "marrowgate"}}), "No (key)"),
        (Refusal(400, {"error": {"code": 400, "type": "exceed_context_size_error"}}), "too long"),
        (Refusal(200, "<html>Sign in to the Wi-Fi</html>"), "Check llm_url"),
    ],
)
def test_other_failures_name_their_cause(llm, provider, answer, said):
    provider.usual = answer
    assert said in failure(llm(OLLAMA))
    assert len(provider.requests) == 1


def test_a_silent_provider_times_out_and_is_then_not_waited_for(llm, provider, monkeypatch):
    provider.usual = SILENCE
    model = llm(provider_timeout=0.3, provider_retries=0)
    assert "within 0.3 seconds" in failure(model)
    provider.usual = "Back"
    assert "within 0.3 seconds" in failure(model)
    monkeypatch.setattr("sayso.providers.provided._REST_SECONDS", 0)
    provider.script = [Refusal(503)]
    model = llm(provider_timeout=60)
    failure(model)
    assert model.ask("", "Hi", str) == "Back"


def test_a_server_that_is_not_running_is_named(llm):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        assert f"No answer came from {url}" in failure(llm(llm_url=url))


def test_a_wrong_shape_gets_one_correction(llm, provider):
    provider.script = [{"vehicle": "ferry"}, {"vehicle": "ferry", "hour": 6}]
    assert llm().ask("", "When?", Trip) == Trip("ferry", 6)
    provider.usual = "marrowgate"
    assert "not answer in the form" in failure(llm(), Trip)


def test_a_server_without_schemas_is_asked_in_words(llm, provider):
    provider.script = [Refusal(400), {"vehicle": "ferry", "hour": 6}]
    assert llm().ask("", "When?", Trip) == Trip("ferry", 6)
    first, second = (each.body.get("response_format", {}).get("type") for each in provider.requests)
    assert first == "json_schema" != second


def test_it_can_be_called_from_threads_and_from_a_running_loop(llm):
    model = llm()

    async def inside_a_loop():
        return model.ask("", "Hi", str)

    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: asyncio.run(inside_a_loop()), range(4))
    assert list(answers) == ["Hello"] * 4


@pytest.mark.parametrize("choice", WIRE)
def test_a_local_prompt_follows_no_proxy_variable_or_redirect(llm, provider, monkeypatch, choice):
    with mock_provider() as elsewhere:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name in ("http_proxy", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GROQ_BASE_URL"):
            monkeypatch.setenv(name, elsewhere.url)
        provider.usual = Refusal(307, headers=[("Location", f"{elsewhere.url}/v1/messages")])
        failure(llm(choice))
        assert (len(provider.requests), elsewhere.requests) == (1, [])


@pytest.mark.parametrize("choice", WIRE)
def test_a_providers_own_key_goes_to_no_other_address(llm, provider, monkeypatch, choice):
    for name, each in PROVIDERS.items():
        for variable in (*each.variables, f"SAYSO_{name.upper()}_KEY", "OLLAMA_API_KEY"):
            monkeypatch.setenv(variable, "precious")
    llm(choice, llm_key="").ask("", "Hi", str)
    assert "precious" not in repr(provider.requests)


def test_a_key_in_the_environment_switches_nothing_on(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-variable")
    settings = load_settings()
    assert choose_llm(settings) is None
    chosen = replace(settings, llm=OPENAI, llm_key="a-gateway's")
    assert endpoint_for(chosen, "llm").key == "from-variable"
    assert endpoint_for(replace(chosen, openai_key="saved"), "llm").key == "saved"
    with pytest.raises(sayso.Unavailable, match="config set groq_key`, or set GROQ_API_KEY"):
        endpoint_for(replace(chosen, llm=GROQ), "llm").require_key()


@pytest.mark.parametrize(
    ("settings", "is_remote"),
    [
        ({"llm": OPENAI}, True),
        ({"llm": OLLAMA}, False),
        ({"llm": "ollama:gpt-oss:120b-cloud"}, True),
        ({"llm": OLLAMA, "loopback_is_remote": True}, True),
        ({"llm": COMPATIBLE, "llm_url": "http://[::1]:8080/v1"}, False),
        ({"llm": COMPATIBLE, "llm_url": "http://LOCALHOST:8080/v1"}, False),
        ({"llm": COMPATIBLE, "llm_url": "http://localhost.example/v1"}, True),
        ({"llm": COMPATIBLE, "llm_url": "http://127.0.0.1.example/v1"}, True),
    ],
)
def test_only_loopback_is_local(settings, is_remote):
    assert choose_llm(replace(load_settings(), **settings)).is_remote is is_remote


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"llm": "gpt-4o"}, "must be provider:name"),
        ({"llm": "opnai:gpt-4o"}, "one of openai"),
        ({"llm": COMPATIBLE}, "llm_url: is needed"),
        ({"llm": COMPATIBLE, "llm_url": "localhost:8080"}, "must be like"),
        ({"llm": COMPATIBLE, "llm_url": "http://ada:pw@localhost/v1"}, "no password"),
    ],
)
def test_a_wrong_choice_is_named(settings, said):
    with pytest.raises(sayso.InvalidInput, match=said):
        choose_llm(replace(load_settings(), **settings))


def test_a_missing_extra_names_the_install_command(llm, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai.models.anthropic", None)
    assert re.search(r"pip install .*pydantic-ai-slim\[anthropic", failure(llm(ANTHROPIC)))
