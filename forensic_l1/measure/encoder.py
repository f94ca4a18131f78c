"""Hidden states of Whisper's encoder (Radford and others, 2022), run by ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from forensic_l1.measure import encoder_model
from forensic_l1.measure.spectra import mel_filters, power_spectra
from forensic_l1.storage import Array, Arrays, cached, content_key

LAYERS = (7, 8, 9)
"""Of the twelve, these carry most of what tells L1s apart in words that training never saw."""
WIDTH = 768
_HEADS = 12
_WINDOW = 400
_LEVEL_RMS = 0.05


def log_mel(samples: Array) -> Array:
    """Whisper's input: 80 bands by 10 ms frames."""
    power = power_spectra(np.pad(samples, _WINDOW // 2, "reflect"), window=_WINDOW, size=_WINDOW)[:-1]
    logs = np.log10(np.maximum(power @ mel_filters(80, _WINDOW), 1e-10)).T
    return ((np.maximum(logs, logs.max() - 8) + 4) / 4).astype(np.float32)


class Encoder:
    """The weights are inputs of the graph, so that they are held once and never serialised."""

    def __init__(self, weights: Arrays, *, threads: int) -> None:
        import onnxruntime

        self._positions = weights["embed_positions.weight"]
        self._weights = {name: array for name, array in weights.items() if name != "embed_positions.weight"}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(_graph(self._weights), options, ["CPUExecutionProvider"])

    def hidden_states(self, samples: Array) -> list[Array]:
        """A frame-by-width array for each of `LAYERS`, for at most 30 s of audio, without padding."""
        mel = log_mel(samples)
        inputs = {"mel": mel[None], "positions": self._positions[: (mel.shape[1] + 1) // 2]}
        return list(self._session.run(None, inputs | self._weights))


@cache
def _encoder(path: Path, threads: int) -> Encoder:
    return Encoder(encoder_model.load_weights(path), threads=threads)


def encode(samples: Array, *, model: Path, threads: int, cache_folder: Path | None) -> Array:
    """The mean of the normalised `LAYERS`, frame by width, for one chunk brought to a fixed level."""

    def compute() -> Arrays:
        levelled = samples * np.float32(_LEVEL_RMS / max(float(samples.std()), 1e-9))
        states = np.stack(_encoder(model, threads).hidden_states(levelled), axis=1)
        states -= states.mean(axis=2, keepdims=True)
        states /= states.std(axis=2, keepdims=True)
        return {"states": states.mean(axis=1).astype(np.float16)}

    key = content_key(samples, encoder_model.NAME, "mean", LAYERS)
    return cached(cache_folder, "encoder", key, compute)["states"]


def _graph(weights: Arrays) -> bytes:
    from onnx import TensorProto, helper

    nodes = []

    def op(kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def learnt(kind: str, x: str, name: str, **attributes: Any) -> str:
        parameters = [each for each in (f"{name}.weight", f"{name}.bias") if each in weights]
        return op(kind, x, *parameters, **attributes)

    def linear(x: str, name: str) -> str:
        return learnt("Gemm", x, name, transB=1)

    batch_axis = op("Constant", value_ints=[0])
    x = op("Gelu", learnt("Conv", "mel", "conv1", pads=[1, 1]))
    x = op("Gelu", learnt("Conv", x, "conv2", pads=[1, 1], strides=[2]))
    x = op("Add", op("Transpose", op("Squeeze", x, batch_axis)), "positions")
    outputs = []
    for index in range(max(LAYERS)):
        layer = f"layers.{index}"
        y = learnt("LayerNormalization", x, f"{layer}.self_attn_layer_norm")
        qkv = [op("Unsqueeze", linear(y, f"{layer}.self_attn.{each}_proj"), batch_axis) for each in "qkv"]
        y = op("MultiHeadAttention", *qkv, domain="com.microsoft", num_heads=_HEADS)
        x = op("Add", x, linear(op("Squeeze", y, batch_axis), f"{layer}.self_attn.out_proj"))
        y = op("Gelu", linear(learnt("LayerNormalization", x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        x = op("Add", x, linear(y, f"{layer}.fc2"))
        if index + 1 in LAYERS:
            outputs.append(helper.make_tensor_value_info(x, TensorProto.FLOAT, ["frames", WIDTH]))
    shapes: dict[str, Any] = {"mel": [1, 80, "mel_frames"], "positions": ["frames", WIDTH]}
    shapes |= {name: array.shape for name, array in weights.items()}
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "encoder", inputs, outputs)
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())
