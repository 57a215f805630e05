"""Language and embedding models that a provider serves, with time-outs and retries."""

import asyncio
import os
import random
import time
from collections.abc import Awaitable, Callable
from itertools import count
from typing import TypeVar

from sayso.core.errors import Unavailable
from sayso.providers.endpoints import Endpoint
from sayso.settings.installation import missing_extra

T = TypeVar("T")

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 20

# While a provider is down, writes and searches go on without it and do not each wait for it.
_REST_SECONDS = 30

# Within every provider's limits for one request, and for one text. Only a query is ever longer.
_TEXTS_PER_REQUEST = 32
_BYTES_PER_TEXT = 2000


class _Provided:
    """Holds no connection, so it needs no closing and any thread may call it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.name
        self.is_remote = endpoint.is_remote
        self._endpoint = endpoint
        self._outage: tuple[float, str] | None = None

    def _call(self, request: Callable[[], Awaitable[T]]) -> T:
        from anyio.from_thread import start_blocking_portal

        self._endpoint.require_key()
        if (outage := self._outage) and time.monotonic() < outage[0]:
            raise Unavailable(outage[1])
        os.environ["PYDANTIC_AI_NO_BANNER"] = os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"
        os.environ["MISTRAL_SDK_TELEMETRY"] = "false"
        try:
            # In a thread of its own, since the caller's may be running an event loop.
            with start_blocking_portal() as portal:
                return portal.call(self._with_retries, request)
        except ImportError as error:
            raise Unavailable(missing_extra("llm", self.name)) from error

    async def _with_retries(self, request: Callable[[], Awaitable[T]]) -> T:
        from sayso.providers.failures import explained, is_passing

        for attempt in count():
            try:
                return await request()
            except ImportError:
                raise
            except Exception as error:  # noqa: BLE001 - Five libraries, and whatever a server sends.
                message = explained(error, self._endpoint)
                if not is_passing(error):
                    break
                asked = getattr(error, "retry_after", None) or 0
            if attempt == self._endpoint.retries or asked > _LONGEST_PAUSE_SECONDS:
                self._outage = time.monotonic() + _REST_SECONDS, message
                break
            pause = min(_FIRST_PAUSE_SECONDS * 2**attempt, _LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(max(pause, asked) * random.uniform(1, 1.25))
        # Raised without its cause, which can quote the prompt.
        raise Unavailable(message)


class ProvidedLanguageModel(_Provided):
    def ask(self, instructions: str, prompt: str, shape: type[T], /) -> T:
        async def request() -> T:
            from sayso.providers import adapters

            return await adapters.ask(self._endpoint, instructions, prompt, shape)

        return self._call(request)


class ProvidedEmbedder(_Provided):
    def embed(self, texts: list[str], /) -> list[list[float]]:
        starts = range(0, len(texts), _TEXTS_PER_REQUEST)
        batches = (texts[start : start + _TEXTS_PER_REQUEST] for start in starts)
        return [vector for batch in batches for vector in self._embed_batch(batch)]

    def _embed_batch(self, texts: list[str]) -> list[list[float]]:
        cut = [text.encode()[:_BYTES_PER_TEXT].decode(errors="ignore") or " " for text in texts]

        async def request() -> list[list[float]]:
            from sayso.providers import adapters

            return await adapters.embed(self._endpoint, cut)

        vectors = self._call(request)
        if len(vectors) != len(texts):
            raise Unavailable(f"{self.name} did not return one vector for each text.")
        if not all(map(any, vectors)):
            raise Unavailable(f"{self.name} returned a vector of zeros, which has no meaning.")
        return vectors
