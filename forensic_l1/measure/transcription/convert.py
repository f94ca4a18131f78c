"""Turning Whisper small, as Hugging Face publishes it, into a CTranslate2 model with 8-bit weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors import safe_open

from forensic_l1.storage import Array

_LAYERS = 12
_HEADS = 12


def convert(source: Path, target: Path) -> None:
    """Write the model into the folder `target`. Tensors are quantised as they are read, to keep memory low."""
    spec = WhisperSpec(_LAYERS, _HEADS, _LAYERS, _HEADS)
    weights = _Weights(source / "model.safetensors")
    for side in ("encoder", "decoder"):
        _fill_side(getattr(spec, side), weights, side)
    for name in ("conv1", "conv2"):
        weights.copy(getattr(spec.encoder, name), f"encoder.{name}")
    embeddings = spec.decoder.embeddings
    _quantise(embeddings, weights.read("decoder.embed_tokens.weight"))
    spec.decoder.projection.weight = embeddings.weight
    spec.decoder.projection.weight_scale = embeddings.weight_scale

    settings = json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = settings["suppress_tokens"]
    spec.config.suppress_ids_begin = settings["begin_suppress_tokens"]
    spec.config.alignment_heads = settings["alignment_heads"]
    spec.config.lang_ids = sorted(settings["lang_to_id"].values())
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    spec.register_vocabulary(sorted(ids, key=ids.__getitem__))
    spec.validate()
    spec.optimize()
    spec.save(str(target))


class _Weights:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, name: str) -> Array:
        # The file is mapped afresh for each tensor, so that its gigabyte is never resident at once.
        with safe_open(self._path, "np") as file:
            return file.get_tensor(f"model.{name}")

    def copy(self, spec: Any, name: str) -> None:
        spec.weight, spec.bias = self.read(f"{name}.weight"), self.read(f"{name}.bias")

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self.read(f"{name}.weight"), self.read(f"{name}.bias")

    def linear(self, spec: Any, *names: str) -> None:
        """Several layers that take one input are stacked into one. Whisper's keys have no bias."""
        matrices = [self.read(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(matrix), np.float32) if name.endswith("k_proj") else self.read(f"{name}.bias")
            for name, matrix in zip(names, matrices)
        ]
        _quantise(spec, np.concatenate(matrices))
        spec.bias = np.concatenate(biases)


def _fill_side(spec: Any, weights: _Weights, side: str) -> None:
    spec.position_encodings.encodings = weights.read(f"{side}.embed_positions.weight")
    weights.norm(spec.layer_norm, f"{side}.layer_norm")
    for number, layer in enumerate(spec.layer):
        name = f"{side}.layers.{number}"
        own = f"{name}.self_attn"
        weights.norm(layer.self_attention.layer_norm, f"{own}_layer_norm")
        weights.linear(layer.self_attention.linear[0], f"{own}.q_proj", f"{own}.k_proj", f"{own}.v_proj")
        weights.linear(layer.self_attention.linear[1], f"{own}.out_proj")
        if side == "decoder":
            cross = f"{name}.encoder_attn"
            weights.norm(layer.attention.layer_norm, f"{cross}_layer_norm")
            weights.linear(layer.attention.linear[0], f"{cross}.q_proj")
            weights.linear(layer.attention.linear[1], f"{cross}.k_proj", f"{cross}.v_proj")
            weights.linear(layer.attention.linear[2], f"{cross}.out_proj")
        weights.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
        weights.linear(layer.ffn.linear_0, f"{name}.fc1")
        weights.linear(layer.ffn.linear_1, f"{name}.fc2")


def _quantise(spec: Any, matrix: Array) -> None:
    """CTranslate2's scheme: each row is scaled to fill the range of a signed byte. `matrix` is overwritten."""
    largest = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    spec.weight_scale = 127 / np.where(largest > 0, largest, 127)
    matrix *= spec.weight_scale[:, None]
    spec.weight = np.rint(matrix, out=matrix).astype(np.int8)
