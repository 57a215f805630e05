"""Turning a BERT model's published tensors into an 8-bit ONNX graph, with no need of PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_OPSET, _IR_VERSION = 20, 9
_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = ("DynamicQuantizeMatMul", "MultiHeadAttention", "SkipLayerNormalization")
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")

# Products with larger weights overflow on x86 processors that lack VNNI.
_LARGEST_WEIGHT = 63
_LARGEST_EMBEDDING = 127
_WORDS_AT_ONCE = 8_192


def convert(config: Path, tensors: Path, destination: Path) -> None:
    """An encoder then gives a vector for each token, and a classifier a logit for each text."""
    with safe_open(tensors, framework="numpy") as opened:
        graph = _Bert(json.loads(config.read_bytes()), opened).graph()
    opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), destination)


class _Bert:
    """Each step adds its nodes, and returns the name of its result."""

    def __init__(self, config: dict[str, Any], tensors: Any) -> None:
        self._config, self._tensors = config, tensors
        self._names = {name.removeprefix("bert."): name for name in tensors.keys()}  # noqa: SIM118
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def graph(self) -> onnx.GraphProto:
        is_classifier, layers = (
            "classifier.weight" in self._names,
            self._config["num_hidden_layers"],
        )
        state = self._embeddings()
        mask = self._add("Cast", "attention_mask", to=TensorProto.INT32)
        for number in range(layers):
            layer = f"encoder.layer.{number}"
            attended = self._attention(state, mask, layer)
            if is_classifier and number == layers - 1:
                state, attended = self._first_token(state), self._first_token(attended)
            state = self._joined(state, attended, f"{layer}.attention.output")
            widened = self._add("Gelu", self._linear(state, f"{layer}.intermediate.dense"))
            state = self._joined(state, widened, f"{layer}.output")
        if is_classifier:
            pooled = self._add("Tanh", self._linear(state, "pooler.dense"))
            state = self._linear(pooled, "classifier")
        shape = ["texts", "tokens"]
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, shape) for name in _INPUTS]
        output = helper.make_tensor_value_info(state, TensorProto.FLOAT, None)
        return helper.make_graph(self._nodes, "bert", inputs, [output], self._constants)

    def _embeddings(self) -> str:
        # In pieces, since a multilingual vocabulary's table is 400 MB.
        table = self._tensors.get_slice(self._names["embeddings.word_embeddings.weight"])
        size = table.get_shape()[0]
        pieces = [
            _quantised(table[start : min(start + _WORDS_AT_ONCE, size)], _LARGEST_EMBEDDING)
            for start in range(0, size, _WORDS_AT_ONCE)
        ]
        rows, scales = (
            self._add("Gather", self._constant(np.concatenate(each)), "input_ids")
            for each in zip(*pieces, strict=True)
        )
        words = self._add("Mul", self._add("Cast", rows, to=TensorProto.FLOAT), scales)
        length = self._add("Shape", "input_ids", start=1)
        all_places = self._stored("embeddings.position_embeddings.weight")
        places = self._add("Slice", all_places, self._constant(np.zeros(1, "i8")), length)
        all_types = self._stored("embeddings.token_type_embeddings.weight")
        types = self._add("Gather", all_types, "token_type_ids")
        return self._normalised(self._add("Add", words, places), types, "embeddings")

    def _attention(self, state: str, mask: str, layer: str) -> str:
        roles = ("query", "key", "value")
        projected = [self._linear(state, f"{layer}.attention.self.{role}") for role in roles]
        heads = self._config["num_attention_heads"]
        return self._add("MultiHeadAttention", *projected, "", mask, num_heads=heads)

    def _first_token(self, state: str) -> str:
        return self._add("Gather", state, self._constant(np.zeros(1, "i8")), axis=1)

    def _joined(self, state: str, update: str, block: str) -> str:
        return self._normalised(self._linear(update, f"{block}.dense"), state, block)

    def _normalised(self, one: str, other: str, block: str) -> str:
        weights = (self._stored(f"{block}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._add("SkipLayerNormalization", one, other, *weights, epsilon=epsilon)

    def _linear(self, state: str, name: str) -> str:
        rows, scales = _quantised(self._tensor(f"{name}.weight"), _LARGEST_WEIGHT)
        weights = self._constant(rows.T), self._constant(scales[:, 0])
        return self._add("DynamicQuantizeMatMul", state, *weights, "", self._stored(f"{name}.bias"))

    def _add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        result = f"{operator}_{len(self._nodes)}"
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else None
        node = helper.make_node(operator, inputs, [result], domain=domain, **attributes)
        self._nodes.append(node)
        return result

    def _stored(self, name: str) -> str:
        return self._constant(self._tensor(name))

    def _tensor(self, name: str) -> NDArray[Any]:
        tensor: NDArray[Any] = self._tensors.get_tensor(self._names[name])
        return tensor

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name


def _quantised(rows: NDArray[Any], largest: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return whole numbers, and for each row the scale that restores it."""
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / largest
    return np.rint(rows / scales).astype("i1"), scales.astype("f4")
