"""`encoder`: hidden states of Whisper's encoder (Radford and others, 2022), run by ONNX Runtime."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.measure.acoustics.spectra import mel_filters, power_spectra
from forensic_l1.measure.extractors import encoder_model
from forensic_l1.measure.extractors.base import Extractor, Listener, Report, no_report
from forensic_l1.measure.extractors.chunks import chunk_steps, gather, pool_states
from forensic_l1.measure.pretrained import Model
from forensic_l1.storage import Array, Arrays, cached, content_key, resource

LAYERS = (7, 8, 9)
"""Of the twelve, these carry most of what tells L1s apart in words that training never saw."""
WIDTH = 768
GRAPH = "encoder.onnx"
"""Written by tools/make_encoder_graph.py. It holds no weights."""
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
        self._session = onnxruntime.InferenceSession(resource(GRAPH), options, ["CPUExecutionProvider"])

    def hidden_states(self, samples: Array) -> list[Array]:
        """A frame-by-width array for each of `LAYERS`, for at most 30 s of audio, without padding."""
        mel = log_mel(samples)
        inputs = {"mel": mel[None], "positions": self._positions[: (mel.shape[1] + 1) // 2]}
        return list(self._session.run(None, inputs | self._weights))


@cache
def preload(path: Path, threads: int) -> Future[Encoder]:
    """Reading and hashing the weights needs no GIL, so it overlaps with other work."""
    return ThreadPoolExecutor(1).submit(lambda: Encoder(encoder_model.load_weights(path), threads=threads))


def _encoder(path: Path, threads: int) -> Encoder:
    loading = preload(path, threads)
    if loading.exception():
        preload.cache_clear()
    return loading.result()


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


class States(Listener):
    @cached_property
    def _chunks(self) -> list[Array]:
        return chunk_steps(self.heard.tokens)

    def describe(self, tokens: pd.DataFrame, report: Report = no_report) -> Arrays:
        signal, model, threads = self.heard.signal, self.heard.model, self.heard.threads
        assert model is not None
        last_step = max(1, self._chunks[-1][-1])

        def states_of(steps: Array) -> Array:
            report(steps[0] / last_step)
            return encode(gather(signal.samples, steps), model=model, threads=threads, cache_folder=signal.cache)

        return {"states": pool_states(self._chunks, states_of, tokens, width=WIDTH)}


MODEL = Model(
    name=encoder_model.NAME,
    title="the encoder's model",
    sha256=encoder_model.SHA256,
    download_mb=270,
    find=encoder_model.find_model,
    download=encoder_model.download_model,
    install=encoder_model.install_model,
    preload=preload,
)
ENCODER = Extractor("encoder", 1, "Running the encoder", States, vectors=("states",), model=MODEL, hears_context=True)
