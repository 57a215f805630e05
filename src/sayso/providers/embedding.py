"""Turning text into vectors, with whichever embedder the user chose."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sayso.core.errors import InvalidInput, Unavailable
from sayso.core.protocols import Embedder
from sayso.providers import hub, onnx
from sayso.providers.endpoints import endpoint_for
from sayso.providers.loading import Lazy
from sayso.providers.reranking import Reranker
from sayso.providers.user_code import resolve
from sayso.settings import NO_MODEL, Settings
from sayso.settings.values import MULTILINGUAL, PROVIDED, PYTHON_PREFIX

# The most that pgvector stores.
_MOST_DIMENSIONS = 16_000


def estimate_tokens(text: str) -> int:
    """Err on the high side: English has about four bytes to a token, and Chinese three."""
    return len(text.encode()) // 3 + 1


class Model:
    """An embedder that loads on first use, and whose every failure is `Unavailable`.

    `reranker` is the second model, which reads what the first has found.
    """

    def __init__(
        self, load: Callable[[], Embedder], *, description: str | None, reranker: Reranker
    ) -> None:
        self.description, self.reranker = description, reranker
        self._loaded = Lazy(load, "embedding model")

    @property
    def is_remote(self) -> bool:
        return bool(getattr(self._loaded(), "is_remote", False))

    def token_counter(self) -> Callable[[str], int]:
        counter: Callable[[str], int] = getattr(self._loaded(), "count_tokens", estimate_tokens)
        return counter

    def made(self, space: str | None) -> bool:
        """Tell whether stored vectors bear this model's name."""
        return (space or "").rpartition("/")[0] == self._loaded().name

    def embed(self, texts: Sequence[str]) -> tuple[str, NDArray[np.float32]]:
        """Return a name for the vectors' space, and the vectors at unit length."""
        embedder = self._loaded()
        try:
            vectors = np.asarray(embedder.embed(list(texts)), dtype=np.float32)
        except Unavailable:
            raise
        except Exception as error:  # The user's own code, or ONNX Runtime.
            raise Unavailable(f"The embedding model {embedder.name} failed: {error}") from error
        well_shaped = vectors.ndim == 2 and len(vectors) == len(texts) and vectors.shape[1] > 0
        if not (well_shaped and np.isfinite(vectors).all()):
            raise Unavailable(
                f"The embedding model {embedder.name} did not return one finite vector per text."
            )
        if (width := vectors.shape[1]) > _MOST_DIMENSIONS:
            raise Unavailable(
                f"The embedding model {embedder.name} returned {width:,} dimensions, "
                f"and at most {_MOST_DIMENSIONS:,} can be stored."
            )
        # In double precision, where no finite vector's squares overflow.
        lengths = np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)
        return f"{embedder.name}/{width}", (vectors / np.maximum(lengths, 1e-12)).astype(np.float32)


def choose_model(settings: Settings, embedder: Embedder | None) -> Model:
    model = partial(Model, reranker=Reranker(settings))
    if embedder is not None:
        if not (isinstance(getattr(embedder, "name", None), str) and hasattr(embedder, "embed")):
            raise InvalidInput("embedder: needs a `name` and a method `embed(texts)`")
        return model(lambda: embedder, description=embedder.name)
    choice = settings.model
    if choice is None or choice.lower() == MULTILINGUAL:
        published = hub.ENGLISH if choice is None else hub.MULTILINGUAL
        load = partial(onnx.load_published, published, settings.cache, download=settings.download)
        return model(load, description=published.name)
    if choice.lower() == NO_MODEL:
        return model(_switched_off, description=None)
    if choice.startswith(PYTHON_PREFIX):
        return model(lambda: resolve(choice)(), description=choice)
    if PROVIDED.fullmatch(choice):
        from sayso.providers.provided import ProvidedEmbedder

        provided = ProvidedEmbedder(endpoint_for(settings, "model"))
        return model(lambda: provided, description=provided.name)
    return model(lambda: onnx.OnnxEmbedder(Path(choice).expanduser()), description=choice)


def _switched_off() -> Embedder:
    raise Unavailable(f"SAYSO_MODEL, or the setting `model`, is {NO_MODEL}")
