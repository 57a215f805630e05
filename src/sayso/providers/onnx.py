"""Encoders on ONNX Runtime: embeddings by mean pooling, and a cross-encoder's scores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from sayso.core.errors import Unavailable
from sayso.providers import hub

if TYPE_CHECKING:
    from tokenizers import Encoding

DEFAULT_NAME = hub.ENGLISH.name

_WEIGHT_FILES = (hub.QUANTISED, "onnx/model.onnx", "model_quantized.onnx", "model.onnx")

_MAX_TOKENS = 256
_MAX_THREADS = 8
_TOKENS_WORTH_THREADS = 200

# Larger batches are slower, since they no longer fit the processor's cache.
_TOKENS_PER_BATCH = 256
# An 8-bit model's vector varies a little with the rest of its batch, so only a bulk is batched.
_TEXTS_WORTH_BATCHES = 64

_Floats = NDArray[np.float32]
_Batch = Sequence["Encoding"]
_Result = TypeVar("_Result")


class _Encoder:
    """Runs a folder that holds `tokenizer.json` and ONNX weights."""

    def __init__(self, folder: Path) -> None:
        weights = _weights_in(folder)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_file(folder / hub.TOKENIZER)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer, self._truncation = tokenizer.compile(), Truncation(_MAX_TOKENS)

        options = onnxruntime.SessionOptions()
        # Whole batches side by side keep the cores busier than one batch shared among them.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.threads = min(os.cpu_count() or 1, _MAX_THREADS)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text))

    def _encode(self, text: str | tuple[str, str]) -> "Encoding":
        return self._tokenizer.encode(text, truncation=self._truncation)

    def _run(self, batch: _Batch) -> _Floats:
        ids, mask, types = np.zeros((3, len(batch), max(map(len, batch))), np.int64)
        for row, encoding in enumerate(batch):
            filled = row, slice(len(encoding))
            ids[filled], mask[filled], types[filled] = encoding.ids, 1, encoding.type_ids
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        output: _Floats = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        return output

    def _each(self, work: Callable[[_Batch], _Result], batches: Sequence[_Batch]) -> list[_Result]:
        tokens = sum(len(encoding) for batch in batches for encoding in batch)
        if len(batches) == 1 or tokens < _TOKENS_WORTH_THREADS:
            return [work(batch) for batch in batches]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, batches))


class OnnxEmbedder(_Encoder):
    def __init__(self, folder: Path, name: str | None = None) -> None:
        super().__init__(folder)
        self.name = name or _named_by_content(folder)

    def embed(self, texts: list[str]) -> _Floats:
        encodings = [self._encode(text) for text in texts]
        order = np.argsort([-len(each) for each in encodings], kind="stable")
        room = _TOKENS_PER_BATCH if len(texts) >= _TEXTS_WORTH_BATCHES else 0
        batches = list(_batches([encodings[place] for place in order], room))
        vectors: _Floats = np.concatenate(self._each(self._pooled, batches))[order.argsort()]
        return vectors

    def _pooled(self, batch: _Batch) -> _Floats:
        outputs = zip(self._run(batch), batch, strict=True)
        return np.stack([tokens[: len(encoding)].mean(axis=0) for tokens, encoding in outputs])


class OnnxCrossEncoder(_Encoder):
    def score(self, query: str, texts: Sequence[str]) -> _Floats:
        """Return the logit that each text answers the query. None depends on the other texts."""
        outputs = self._each(self._run, [[self._encode((query, text))] for text in texts])
        if any(output.size != 1 for output in outputs):
            raise Unavailable("it does not give one score for each text")
        return np.array([output.item() for output in outputs], np.float32)


def load_published(model: hub.Published, cache: Path, *, download: bool) -> OnnxEmbedder:
    return OnnxEmbedder(hub.fetched(model, cache, download=download), model.name)


def load_default(cache: Path, *, download: bool) -> OnnxEmbedder:
    return load_published(hub.ENGLISH, cache, download=download)


def _batches(longest_first: _Batch, room: int) -> Iterator[_Batch]:
    start = 0
    while start < len(longest_first):
        count = max(room // max(len(longest_first[start]), 1), 1)
        yield longest_first[start : start + count]
        start += count


def _weights_in(folder: Path) -> Path:
    weights = next((folder / name for name in _WEIGHT_FILES if (folder / name).is_file()), None)
    if weights is None or not (folder / hub.TOKENIZER).is_file():
        raise Unavailable(f"{folder} needs {hub.TOKENIZER} and one of {', '.join(_WEIGHT_FILES)}")
    return weights


def _named_by_content(folder: Path) -> str:
    """Moving a folder is then no change of model, and editing it is."""
    sha256 = hub.sha256_of(_weights_in(folder))
    return DEFAULT_NAME if sha256 == hub.ENGLISH.files[hub.QUANTISED] else f"onnx-{sha256[:12]}"
