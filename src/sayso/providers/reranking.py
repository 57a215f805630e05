"""Reading a query and a text together, which judges better than their vectors and costs more."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sayso.core.errors import Unavailable
from sayso.providers import hub
from sayso.providers.loading import Lazy
from sayso.providers.onnx import OnnxCrossEncoder
from sayso.settings import NO_MODEL, Settings


class Reranker:
    """A cross-encoder that runs on this machine, and whose every failure is `Unavailable`."""

    def __init__(self, settings: Settings) -> None:
        self._loaded = Lazy(partial(_load, settings), "reranking model")

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return the logit that each text answers the query."""
        encoder = self._loaded()
        try:
            logits = encoder.score(query, texts)
        except Exception as error:  # ONNX Runtime, on the user's own model.
            raise Unavailable(f"The reranking model failed: {error}.") from error
        if not np.isfinite(logits).all():
            raise Unavailable("The reranking model did not return a finite score for each text.")
        return logits


def _load(settings: Settings) -> OnnxCrossEncoder:
    choice = settings.reranker
    if choice is None:
        folder = hub.fetched(hub.CROSS_ENCODER, settings.cache, download=settings.download)
        return OnnxCrossEncoder(folder)
    if choice.lower() == NO_MODEL:
        raise Unavailable(f"SAYSO_RERANKER, or the setting `reranker`, is {NO_MODEL}")
    return OnnxCrossEncoder(Path(choice).expanduser())
