"""Pydantic AI's models for an endpoint. Each provider's library loads only if it is used.

Address and key are always given, so that no library takes either from the environment.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any, TypeVar, cast

import httpx2
from pydantic_ai import Agent, NativeOutput, PromptedOutput
from pydantic_ai.embeddings import EmbeddingModel
from pydantic_ai.exceptions import ModelRequestRejectedError
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from sayso.providers.endpoints import Endpoint
from sayso.providers.failures import LONGEST_ANSWER_BYTES, AnswerTooLong

T = TypeVar("T")

_NO_KEY = "none"
_CONNECT_SECONDS = 10

# Anthropic wants a limit on every answer.
_ANTHROPIC_TOKENS = 8192


async def ask(endpoint: Endpoint, instructions: str, prompt: str, shape: type[T]) -> T:
    async with _http(endpoint) as http:
        settings = ModelSettings(max_retries=0)
        if endpoint.provider == "anthropic":
            settings["max_tokens"] = _ANTHROPIC_TOKENS
        model = _language_model(endpoint, http)

        async def answer(output: Any) -> T:
            agent = Agent(model, output_type=output, instructions=instructions, name="sayso")
            # The program around us may trace its own agents, but memory is not for its traces.
            agent.instrument = False
            async with asyncio.timeout(endpoint.timeout):
                return cast(T, (await agent.run(prompt, model_settings=settings)).output)

        if shape is str or endpoint.provider not in ("ollama", "compatible"):
            return await answer(shape)
        # Small models call tools badly, but most of their servers can hold them to a schema.
        if model.profile.get("supports_json_schema_output"):
            try:
                return await answer(NativeOutput(shape))
            except ModelRequestRejectedError as error:
                if getattr(error, "status_code", None) not in (400, 422):
                    raise
        return await answer(PromptedOutput(shape))


async def embed(endpoint: Endpoint, texts: list[str]) -> list[list[float]]:
    async with _http(endpoint) as http:
        model = _embedding_model(endpoint, http)
        async with asyncio.timeout(endpoint.timeout):
            result = await model.embed(texts, input_type="document")
        return [list(vector) for vector in result.embeddings]


@asynccontextmanager
async def _http(endpoint: Endpoint) -> AsyncIterator[Any]:
    library: Any = httpx2
    if endpoint.provider == "groq":
        import httpx

        library = httpx

    async def bound(response: Any) -> None:
        response.stream = _bounded(response.stream, library.AsyncByteStream)

    async with library.AsyncClient(
        # The whole attempt has a deadline of its own, which comes first.
        timeout=library.Timeout(endpoint.timeout + _CONNECT_SECONDS, connect=_CONNECT_SECONDS),
        # Neither a redirect nor a proxy may take text that was meant to stay on this machine.
        follow_redirects=False,
        trust_env=not endpoint.is_loopback,
        event_hooks={"response": [bound]},
    ) as http:
        yield http


def _bounded(stream: Any, base: Any) -> Any:
    """Stop an answer that never ends before it fills the memory."""

    class Bounded(base):  # type: ignore[misc]
        async def __aiter__(self) -> AsyncIterator[bytes]:
            size = 0
            async with aclosing(aiter(stream)) as chunks:
                async for chunk in chunks:
                    if (size := size + len(chunk)) > LONGEST_ANSWER_BYTES:
                        raise AnswerTooLong
                    yield chunk

        async def aclose(self) -> None:
            await stream.aclose()

    return Bounded()


def _language_model(endpoint: Endpoint, http: Any) -> Model:
    name, where = endpoint.model, _where(endpoint, http)
    match endpoint.provider:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(name, provider=AnthropicProvider(**where))
        case "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name, provider=GoogleProvider(**where))
        case "groq":
            from pydantic_ai.models.groq import GroqModel
            from pydantic_ai.providers.groq import GroqProvider

            return GroqModel(name, provider=GroqProvider(**where))
        case "mistral":
            from pydantic_ai.models.mistral import MistralModel
            from pydantic_ai.providers.mistral import MistralProvider

            return MistralModel(name, provider=MistralProvider(**where))
        case "ollama":
            from pydantic_ai.models.ollama import OllamaModel
            from pydantic_ai.providers.ollama import OllamaProvider

            return OllamaModel(name, provider=OllamaProvider(**_under_v1(where)))
    from pydantic_ai.models.openai import OpenAIChatModel

    if endpoint.provider == "openai":
        from pydantic_ai.providers.openai import OpenAIProvider

        return OpenAIChatModel(name, provider=OpenAIProvider(**where))
    from pydantic_ai.profiles import ModelProfile
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    # llama.cpp holds a model to the schema without showing it what the fields mean.
    profile = ModelProfile(
        supports_json_schema_output=True, native_output_requires_schema_in_instructions=True
    )
    provider = OpenAICompatibleProvider("compatible", **where, profile=profile)
    return OpenAIChatModel(name, provider=provider)


def _embedding_model(endpoint: Endpoint, http: Any) -> EmbeddingModel:
    name, where = endpoint.model, _where(endpoint, http)
    if endpoint.provider == "gemini":
        from pydantic_ai.embeddings.google import GoogleEmbeddingModel, GoogleEmbeddingSettings
        from pydantic_ai.providers.google import GoogleProvider

        # Queries and passages are embedded alike, so the task must be a symmetric one.
        task = GoogleEmbeddingSettings(google_task_type="SEMANTIC_SIMILARITY")
        if name == "gemini-embedding-2":
            task = GoogleEmbeddingSettings(google_task="sentence similarity")
        return GoogleEmbeddingModel(name, provider=GoogleProvider(**where), settings=task)
    from openai import AsyncOpenAI
    from pydantic_ai.embeddings.openai import OpenAIEmbeddingModel
    from pydantic_ai.providers.openai import OpenAIProvider

    if endpoint.provider in ("mistral", "ollama"):
        where = _under_v1(where)
    provider = OpenAIProvider(openai_client=AsyncOpenAI(**where, max_retries=0))
    # The library's default, base64, is not one that every server knows.
    return OpenAIEmbeddingModel(
        name, provider=provider, settings={"extra_body": {"encoding_format": "float"}}
    )


def _where(endpoint: Endpoint, http: Any) -> dict[str, Any]:
    return {"base_url": endpoint.url, "api_key": endpoint.key or _NO_KEY, "http_client": http}


def _under_v1(where: dict[str, Any]) -> dict[str, Any]:
    return {**where, "base_url": f"{where['base_url'].removesuffix('/v1')}/v1"}
