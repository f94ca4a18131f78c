"""Rooms, noises and telephones for made-up recordings. Those used for fitting and tuning are never reported on."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import soundfile
from common import DATA
from scipy import signal

from forensic_l1.building.channels import CODECS, telephone

CHANNELS = ("clean", "room", "noise", "telephone", "call")
"""`noise` is a room with noise in it, and `call` is that through a telephone."""


@dataclass(frozen=True)
class Surroundings:
    rooms: list
    noises: list

    def reverberate(self, samples, rng):
        response = self.rooms[rng.integers(len(self.rooms))]
        return signal.fftconvolve(samples, response)[: len(samples)]

    def add_noise(self, samples, snr_db, rng):
        noise = self.noises[rng.integers(len(self.noises))]
        noise = np.resize(np.roll(noise, rng.integers(len(noise))), len(samples))
        return samples + noise * np.float32(samples.std() / (noise.std() + 1e-9) * 10 ** (-snr_db / 20))

    def record(self, samples, channel, rng):
        """Pass everything through one room, noise and codec, drawn at random."""
        if channel in ("room", "noise", "call"):
            samples = self.reverberate(samples, rng)
        if channel in ("noise", "call"):
            samples = self.add_noise(samples, rng.uniform(10, 20), rng)
        if channel in ("telephone", "call"):
            samples = telephone(samples, CODECS[rng.integers(len(CODECS))])
        return (samples * (0.7 / np.abs(samples).max())).astype(np.float32)


@cache
def surroundings(*, held_out):
    """Every third room and noise is held out."""

    def read(folder, pattern):
        paths = sorted((DATA / folder).glob(pattern))
        chosen = [path for number, path in enumerate(paths) if (number % 3 == 2) == held_out]
        return [soundfile.read(path, dtype="float32")[0] for path in chosen]

    # A response starts at its direct sound, so that the true turns keep their times.
    rooms = [response[max(0, np.abs(response).argmax() - 40) :] for response in read("rooms", "*.flac")]
    return Surroundings(rooms, read("noises", "*.ogg"))
