"""The models that Sayso fetches: each once, at a fixed revision, and checked by its digest."""

import hashlib
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sayso.core.errors import Unavailable

TOKENIZER = "tokenizer.json"
QUANTISED = "onnx/model_quantized.onnx"

_CONFIG = "config.json"
_TENSORS = "model.safetensors"


@dataclass(frozen=True)
class Published:
    """`files` has the SHA-256 of each. A model that comes without ONNX weights is converted."""

    repository: str
    revision: str
    files: Mapping[str, str]
    fetched_by: str = "`sayso doctor --fix`"

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


ENGLISH = Published(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    {
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        QUANTISED: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    },
)
MULTILINGUAL = Published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    {
        TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        _CONFIG: "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
        _TENSORS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    },
)
CROSS_ENCODER = Published(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    {
        TOKENIZER: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        _CONFIG: "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
        _TENSORS: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    },
    fetched_by="One search with `rerank`, while the setting `download` is on,",
)


def fetched(model: Published, cache: Path, *, download: bool) -> Path:
    """Return the model's folder. Only a file that is absent or wrong takes a network call."""
    folder = cache.expanduser() / "models" / f"{model.name}-{model.revision[:8]}"
    _fetch(model, TOKENIZER, folder, download=download)
    if QUANTISED in model.files:
        _fetch(model, QUANTISED, folder, download=download)
    elif not _is_converted(folder):
        if not download:
            raise _lacking(model, folder / QUANTISED)
        _convert(model, folder)
    return folder


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _fetch(model: Published, name: str, folder: Path, *, download: bool) -> None:
    path, expected = folder / name, model.files[name]
    if path.is_file() and sha256_of(path) == expected:
        return
    if not download:
        raise _lacking(model, path)
    _download(model, name, folder)
    if sha256_of(path) != expected:
        raise Unavailable(f"the download of {name} is not the file that was expected")


def _lacking(model: Published, path: Path) -> Unavailable:
    state = f"its file {path} is damaged" if path.exists() else "it has not been downloaded"
    return Unavailable(f"{state}. {model.fetched_by} fetches it")


def _download(model: Published, name: str, folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_UPDATE_CHECK"] = "1"
    from huggingface_hub import hf_hub_download

    print(f"Fetching {name} of {model.name}, once, into {folder}", file=sys.stderr)
    hf_hub_download(
        model.repository,
        name,
        revision=model.revision,
        local_dir=folder,
        token=False,
        force_download=(folder / name).exists(),
    )


def _convert(model: Published, folder: Path) -> None:
    from filelock import FileLock

    from sayso.providers.conversion import convert

    with FileLock(folder / "converting.lock"):
        if _is_converted(folder):
            return
        for name in (_CONFIG, _TENSORS):
            _fetch(model, name, folder, download=True)
        (folder / QUANTISED).parent.mkdir(exist_ok=True)
        convert(folder / _CONFIG, folder / _TENSORS, folder / QUANTISED)
        # Written last, so that a conversion that was cut short is begun again.
        _digest_file(folder).write_bytes(sha256_of(folder / QUANTISED).encode())
        (folder / _TENSORS).unlink()


def _is_converted(folder: Path) -> bool:
    try:
        return _digest_file(folder).read_bytes() == sha256_of(folder / QUANTISED).encode()
    except FileNotFoundError:
        return False


def _digest_file(folder: Path) -> Path:
    return folder / f"{QUANTISED}.sha256"
