"""Speech, overlap and up to three voices within each 10 s, from pyannote's model (Plaquet and Bredin, 2023)."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from forensic_l1.measure.acoustics.spectra import HOP
from forensic_l1.measure.voices import segmentation_model
from forensic_l1.measure.voices.levels import dried, frame_power
from forensic_l1.storage import Array, Arrays, cached, content_key

WINDOW_FRAMES = 1000
_STEP_FRAMES = 500
_WINDOWS_KEPT_TOGETHER = 12
_MIN_FRAMES = 100
_MODEL_HOP = 270
_MODEL_CENTRE = 495
"""The sample on which the model's first frame is centred."""
_LEVEL_RMS = 0.1
_SPEECH_CHANCE = 0.35
_OVERLAP_CHANCE = 0.3
_WELL_HEARD_SHARE = 0.8
_VERSION = 1


@dataclass(frozen=True)
class Heard:
    """The allowed 10 ms frames of a recording, end to end."""

    samples: Array
    frames: Array
    """Their places in the recording."""

    def __len__(self) -> int:
        return len(self.frames)

    def excerpt(self, first: int, last: int) -> Array:
        rows = self.samples[: len(self.samples) // HOP * HOP].reshape(-1, HOP)
        return rows[self.frames[first:last]].ravel().astype(np.float32, copy=False)

    @cached_property
    def power(self) -> Array:
        firsts = range(0, len(self), WINDOW_FRAMES)
        return np.concatenate([frame_power(self.excerpt(first, first + WINDOW_FRAMES)) for first in firsts])


@dataclass(frozen=True)
class Segmentation:
    starts: Array
    """Each window's first frame."""
    chances: Array
    """Window by frame by class: nobody, each of three voices alone, and each pair. Each window has its own voices."""

    @property
    def alone(self) -> Array:
        return self.chances[:, :, 1:4]

    def averaged(self, values: Iterable[Array]) -> Array:
        """Join a track from each window into one. A window counts most at its middle."""
        length = self.chances.shape[1]
        taper = np.bartlett(length + 2)[1:-1]
        total, weight = np.zeros((2, self.starts[-1] + length))
        for start, track in zip(self.starts, values):
            total[start : start + length] += taper * track
            weight[start : start + length] += taper
        return total / weight

    @cached_property
    def speech(self) -> Array:
        return self.averaged(1 - self.chances[:, :, 0]) > _SPEECH_CHANCE

    @cached_property
    def overlap(self) -> Array:
        return self.averaged(self.chances[:, :, 4:].sum(axis=2)) > _OVERLAP_CHANCE


@cache
def _session(model: Path) -> Any:
    """Each window runs on one thread, so that sums are taken in the same order on any number of cores."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(segmentation_model.read_model(model), options, ["CPUExecutionProvider"])


def _chances(session: Any, samples: Array) -> Array:
    levelled = samples * np.float32(_LEVEL_RMS / max(float(samples.std()), 1e-9))
    padded = np.pad(levelled, (0, max(0, _MIN_FRAMES * HOP - len(samples))))
    logs = session.run(None, {"input_values": padded[None, None]})[0][0]
    nearest = np.rint((np.arange(HOP // 2, len(samples), HOP) - _MODEL_CENTRE) / _MODEL_HOP).astype(int)
    return np.exp(logs.take(nearest, axis=0, mode="clip")).astype(np.float16)


def _best_chances(session: Any, samples: Array) -> Array:
    """The model is often deaf to speech in an echoing room, above all by telephone, until the echoes are taken out."""
    power = frame_power(samples)

    def power_heard(chances: Array) -> float:
        return float((power * (1 - chances[:, 0])).sum())

    chances = _chances(session, samples)
    if power_heard(chances) >= _WELL_HEARD_SHARE * power.sum() or len(power) < _MIN_FRAMES:
        return chances
    return max(chances, _chances(session, dried(samples)), key=power_heard)


def segment(
    heard: Heard, *, model: Path, threads: int, cache: Path | None, progress: Callable[[float], None]
) -> Segmentation:
    spare = max(0, len(heard) - WINDOW_FRAMES)
    starts = np.linspace(0, spare, 1 + -(-spare // _STEP_FRAMES)).round().astype(int)

    def compute(windows: list[Array]) -> Arrays:
        with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
            return {"chances": np.stack(list(pool.map(partial(_best_chances, _session(model)), windows)))}

    parts = []
    for first in range(0, len(starts), _WINDOWS_KEPT_TOGETHER):
        progress(first / len(starts))
        windows = [heard.excerpt(start, start + WINDOW_FRAMES) for start in starts[first:][:_WINDOWS_KEPT_TOGETHER]]
        key = content_key(segmentation_model.SHA256, _VERSION, *windows)
        parts.append(cached(cache, "voices", key, partial(compute, windows))["chances"])
    return Segmentation(starts, np.concatenate(parts))
