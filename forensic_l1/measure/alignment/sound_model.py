"""PocketSphinx's English model, read so that it can say how well each moment matches each sound.

PocketSphinx itself gives only the best path through a grammar, and prunes on the way. The file layouts are described
in the files' own headers, and the cepstra follow the model's `feat.params`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pocketsphinx
from scipy import fft, ndimage

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.acoustics.spectra import HOP, excerpt, power_spectra
from forensic_l1.storage import Array

STATES = 3
_STREAMS, _GAUSSIANS, _CEPSTRA = 3, 128, 13
_WINDOW, _SIZE, _FILTERS = 410, 512, 25
_WEIGHT_UNIT = 1024 * np.log(1.0001)
_INSIDE, _FIRST, _LAST, _ALONE = range(4)
_NEARBY_FRAMES = 801
_SCALE = 0.3
"""Neighbouring frames and the three streams are far from independent, so their evidence is discounted."""
_FLOOR = -3.0
"""No one moment, such as a click or a sound said with an accent, counts more against a word than this."""


@dataclass(frozen=True)
class SoundModel:
    """A senone is one third of a phone, in general or between two given neighbours."""

    phones: tuple[str, ...]
    senones: Array
    """By place in the word, phone, phone before and phone after: its three senones."""
    codebooks: Array
    """The phone whose Gaussians each senone mixes."""
    weights: Array
    """By senone, stream and Gaussian."""
    gaussians: Array
    """By stream: the matrix that turns squared features, features and 1 into every Gaussian's log density."""
    speech_mean: Array
    speech_spread: Array
    """Of each feature, over all the phones."""

    def general(self, phone: str) -> Array:
        return STATES * self.phones.index(phone) + np.arange(STATES)

    def senones_of(self, word: Sequence[str]) -> Array:
        """A word's outer edges get general senones, since a pause or any word may lie there."""
        numbers = np.array([self.phones.index(phone) for phone in ("SIL", *word, "SIL")])
        places = [_FIRST, *[_INSIDE] * (len(word) - 2), _LAST] if len(word) > 1 else [_ALONE]
        chain = self.senones[places, numbers[1:-1], numbers[:-2], numbers[2:]].ravel()
        chain[0], chain[-1] = self.general(word[0])[0], self.general(word[-1])[-1]
        return chain

    def evidence(self, features: Array, senones: Array) -> tuple[Array, Array]:
        """By step: each senone's log likelihood ratio against any sound at all, and that of the best general one."""
        general_count = STATES * len(self.phones)
        wanted = np.concatenate([np.arange(general_count), senones])
        likelihoods = np.zeros((len(features), len(wanted)), np.float32)
        mixers = [np.flatnonzero(self.codebooks[wanted] == phone) for phone in range(len(self.phones))]
        for stream, values in enumerate(np.split(features, _STREAMS, axis=1)):
            terms = np.hstack([values**2, values, np.ones((len(values), 1), np.float32)])
            densities = terms @ self.gaussians[stream]
            densities -= densities.max(axis=1, keepdims=True)
            # The floor keeps clear of subnormal numbers, which are slow.
            densities = np.exp(np.maximum(densities, -30, out=densities), out=densities)
            for columns, codebook in zip(mixers, np.split(densities, len(self.phones), axis=1)):
                likelihoods[:, columns] += np.log(codebook @ self.weights[wanted[columns], stream].T)
        likelihoods *= _SCALE
        any_sound = np.log(np.exp(likelihoods[:, :general_count]).mean(axis=1, keepdims=True))
        ratios = np.maximum(likelihoods - any_sound, _FLOOR)
        return ratios[:, general_count:], ratios[:, :general_count].max(axis=1)


@cache
def sound_model() -> SoundModel:
    folder = Path(pocketsphinx.Config()["hmm"])
    phones, senones = _read_definition((folder / "mdef").read_bytes())
    codebooks = np.zeros(senones.max() + 1, int)
    for phone in range(len(phones)):
        codebooks[senones[:, phone]] = codebooks[STATES * phone : STATES * (phone + 1)] = phone
    costs = np.fromfile(folder / "sendump", np.uint8)[-_STREAMS * _GAUSSIANS * len(codebooks) :]
    weights = np.exp(-_WEIGHT_UNIT * costs.reshape(_STREAMS, _GAUSSIANS, -1).transpose(2, 0, 1))

    means, variances = (_read_gaussians(folder / name, len(phones)) for name in ("means", "variances"))
    variances = np.maximum(variances, 1e-4)
    constants = -0.5 * (means**2 / variances + np.log(variances)).sum(axis=1, keepdims=True)
    gaussians = np.concatenate([-0.5 / variances, means / variances, constants], axis=1)

    shares = weights[: STATES * len(phones)].reshape(len(phones), STATES, _STREAMS, _GAUSSIANS).sum(axis=1)
    shares[[phones.index(name) for name in ("+NSN+", "+SPN+", "SIL")]] = 0
    shares = shares.transpose(1, 0, 2).reshape(_STREAMS, 1, -1)
    mean, square = ((shares * each).sum(axis=2) / shares.sum(axis=2) for each in (means, means**2 + variances))
    spread = np.sqrt(square - mean**2)
    return SoundModel(
        phones, senones, codebooks, weights.astype(np.float32, order="C"), gaussians, mean.ravel(), spread.ravel()
    )


def _read_definition(content: bytes) -> tuple[tuple[str, ...], Array]:
    start = 12 + int.from_bytes(content[8:12], "little")
    count, triphone_count, *_, tree_size, _ = np.frombuffer(content, "<i4", 10, start).tolist()
    *names, rest = content[start + 40 :].split(b"\0", count)
    rest = rest[len(rest) - len(content) & 3 :][8 * tree_size :]
    triphones = np.frombuffer(rest, [("sequence", "<i4"), ("moves", "<i4"), ("context", "u1", 4)], triphone_count)
    sequences = np.frombuffer(rest[triphones.nbytes + 4 :], "<i2").reshape(-1, STATES)[triphones["sequence"]]
    senones = np.broadcast_to(sequences[None, :count, None, None], (4, count, count, count, STATES)).copy()
    senones[tuple(triphones["context"][count:].T)] = sequences[count:]
    return tuple(name.decode() for name in names), senones


def _read_gaussians(path: Path, phone_count: int) -> Array:
    """By stream, cepstrum and Gaussian. The values are the last thing in the file but its checksum."""
    shape = (phone_count, _STREAMS, _GAUSSIANS, _CEPSTRA)
    values = np.frombuffer(path.read_bytes()[-4 * np.prod(shape) - 4 : -4], "<f4").reshape(shape)
    return values.transpose(1, 3, 0, 2).reshape(_STREAMS, _CEPSTRA, -1)


@cache
def _mel_filters() -> Array:
    """Triangles on the HTK mel scale from 130 to 6800 Hz, with their corners on whole bins."""
    corners = np.rint((np.geomspace(700 + 130, 700 + 6800, _FILTERS + 2) - 700) * _SIZE / RATE_HZ)
    bins = np.arange(_SIZE // 2 + 1)
    triangles = np.array([np.interp(bins, corners[i : i + 3], [0, 1, 0]) for i in range(_FILTERS)], np.float32)
    return triangles.T / triangles.sum(axis=1)


def mel_powers(samples: Array) -> Array:
    """A row for each 10 ms frame."""
    lead = (_WINDOW - HOP) // 2
    padded = excerpt(samples.astype(np.float32), -lead - 1, len(samples) + lead)
    return power_spectra(padded[1:] - 0.97 * padded[:-1], window=_WINDOW, size=_SIZE) @ _mel_filters()


def features_of(mel: Array, speech: Array) -> Array:
    """Cepstra and their two differences at each frame.

    Each is given the model's mean and spread over the speech near by, which follows a change of voice or microphone
    and restores some of the contrast that a room or noise takes away.
    """
    weights = speech[:, None] + 1e-3
    total_weight = ndimage.uniform_filter1d(weights, _NEARBY_FRAMES, axis=0, mode="constant")

    def nearby_mean(values: Array) -> Array:
        return ndimage.uniform_filter1d(values * weights, _NEARBY_FRAMES, axis=0, mode="constant") / total_weight

    cepstra = fft.dct(np.log(mel + 1e-4 * np.abs(nearby_mean(mel)) + 1e-10), norm="ortho")[:, :_CEPSTRA]
    slopes = ndimage.correlate1d(cepstra, [-1, 0, 0, 0, 1], axis=0, mode="nearest")
    bends = ndimage.correlate1d(slopes, [-1, 0, 1], axis=0, mode="nearest")
    features = np.hstack([cepstra, slopes, bends])
    features -= nearby_mean(features)
    features /= np.sqrt(np.maximum(nearby_mean(features**2), 1e-4))
    model = sound_model()
    return (model.speech_mean + model.speech_spread * features).astype(np.float32)
