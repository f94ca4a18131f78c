"""Fit resources/voices/embedding.npz on the archive's speakers, heard through random channels.

Usage: python tools/make_voice_model.py WORK_FOLDER. It resumes from what WORK_FOLDER holds.
Run tools/tune_voices.py afterwards.

Each archive speaker has a microphone of their own, which a network would learn in place of the voice. So every
few seconds of a reading get another room, noise, codec and frequency response.
"""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import fft, ndimage
from voice_training import train

from forensic_l1.building.channels import make_noise, telephone
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.voices import embedding
from forensic_l1.storage import cached, resource

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))
from common import DATA  # noqa: E402
from surroundings import surroundings  # noqa: E402

SPEEDS = (0.88, 1.0, 1.13)
"""A reading at another speed counts as another speaker."""
PIECES = 10
PIECE_FRAMES = 200
BATCH = 128
CROP_FRAMES = (35, 110)
QUICK_CODECS = ("GSM 6.10", "G.711 A-law", "G.726 24 kbit/s")
ENVELOPE_CEPSTRA = 30


def without_pauses(samples):
    frames = samples[: len(samples) // embedding.HOP * embedding.HOP].reshape(-1, embedding.HOP)
    power = frames.var(axis=1)
    threshold = max(np.percentile(power, 90) / 300, min(np.percentile(power, 5) * 4, np.median(power)))
    return frames[ndimage.maximum_filter1d(power > threshold, 9)].ravel()


@cache
def pitch_shifter(per_cent):
    """A matrix that stretches the harmonics of a log spectrum and leaves its envelope."""
    bins = np.arange(embedding.WINDOW // 2 + 1)
    cosines = fft.dct(np.eye(len(bins)), norm="ortho")[:, :ENVELOPE_CEPSTRA]
    envelope = cosines @ cosines.T
    stretch = np.maximum(0, 1 - np.abs(bins[:, None] - bins / (1 + per_cent / 100)))
    return (envelope + (np.eye(len(bins)) - envelope) @ stretch).astype(np.float32)


def heard(speech, rng):
    """The log mel power of a random piece, through a random channel."""
    place, lead = surroundings(held_out=False), RATE_HZ // 4
    length = PIECE_FRAMES * embedding.HOP + lead
    piece = speech.take(np.arange(length) + rng.integers(len(speech)), mode="wrap")
    if rng.random() < 0.65:
        wet = place.reverberate(piece, rng)
        piece = wet / wet.std() + piece / piece.std() * np.float32(rng.choice([0, 0, 0.7, 1.5]))
    if rng.random() < 0.5:
        piece = place.add_noise(piece, rng.uniform(6, 25), rng)
    elif rng.random() < 0.5:
        noise = make_noise(rng.choice(["white", "pink", "traffic"]), piece, rng).astype(np.float32)
        piece = piece + noise * np.float32(piece.std() / noise.std() * 10 ** (-rng.uniform(8, 35) / 20))
    if rng.random() < 0.3:
        piece = telephone(piece, rng.choice(QUICK_CODECS))
    power = embedding.spectra(piece[lead:] / piece.std()) + np.float32(1e-8)
    # People's pitch moves more in conversation than in reading.
    if rng.random() < 0.5:
        power = np.exp(np.log(power) @ pitch_shifter(int(rng.integers(-12, 17))))
    return np.log(embedding.mel_power(power)).astype(np.float16)


def pieces_of(path, seed):
    """Speed by piece by frame by band."""
    rng = np.random.default_rng(seed)
    speech = without_pauses(soundfile.read(path, dtype="float32")[0])
    voices = [soxr.resample(speech, RATE_HZ * speed, RATE_HZ) for speed in SPEEDS]
    return {"mel": np.array([[heard(voice, rng) for _ in range(PIECES)] for voice in voices])}


def random_responses(count, rng):
    """Smooth frequency responses, in nepers of power. Some lose their lowest or highest bands."""
    bands, orders = np.linspace(0, 1, embedding.BANDS), np.arange(1, 9)
    responses = (rng.standard_normal((count, len(orders))) * 0.8 / orders**0.7) @ np.cos(
        np.pi * np.outer(orders, bands)
    )
    responses -= 60 * np.maximum(0, bands - rng.uniform(0.72, 2.5, (count, 1)))
    responses -= 40 * np.maximum(0, rng.uniform(-0.2, 0.08, (count, 1)) - bands)
    return responses.astype(np.float32)


def batch_of(mel, step):
    rng = np.random.default_rng(step)
    voices, frames = rng.integers(len(mel), size=BATCH), rng.integers(*CROP_FRAMES)
    starts = rng.integers(PIECE_FRAMES - frames, size=(BATCH, 1))
    crops = mel[voices[:, None], rng.integers(PIECES, size=(BATCH, 1)), starts + np.arange(frames)]
    return embedding.network_input(np.exp(crops + random_responses(BATCH, rng)[:, None])), voices


def main(work):
    paths = sorted([*(DATA / "archive").glob("*.ogg"), *(DATA / "archive-other").glob("*.ogg")])
    pieces = (cached(work, "pieces", path.stem, partial(pieces_of, path, seed)) for seed, path in enumerate(paths))
    mel = np.concatenate([each["mel"] for each in pieces])
    weights = train(partial(batch_of, mel), voices=len(mel), work=work)
    np.savez_compressed(
        resource(*embedding.WEIGHTS), **{name: each.astype(np.float16) for name, each in weights.items()}
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
