"""A peer's whole process, with the real model: `PRODUCT STORE MODEL QUERY PROJECT`."""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from side_by_side.products import open_store


class MiniLM:
    """Sayso's default model, from the same files and with the same one thread."""

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(next(folder.glob("onnx/*.onnx")), options)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()

    def embed(self, texts: list[str]) -> np.ndarray:
        return np.array([self._vector(text) for text in texts])

    def _vector(self, text: str) -> np.ndarray:
        ids = np.array([self._tokenizer.encode(text).ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        pooled = self._session.run(None, feed)[0][0].mean(axis=0)
        return pooled / np.linalg.norm(pooled)


if __name__ == "__main__":
    product, folder, model, query, project = sys.argv[1:]
    store = open_store(product, Path(folder), MiniLM(Path(model)))
    print(store.search(query, project), flush=True)
    store.close()
