"""Degraded copies of reference speech: the channels that casework arrives through.

A speaker's codec and kind of noise follow from their fold. Every held-out score therefore comes
through a codec and a noise that the classifiers which scored it never met. The background speakers,
who fit the models that need no L1 labels, meet them all.
"""

import io

import av
import numpy as np
import soundfile
import soxr
from scipy import fft, signal

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.acoustics.spectra import excerpt, telephone_band
from forensic_l1.reference.conditions import NARROW_CHANNELS, NOISY_CHANNELS
from forensic_l1.storage import Array

CODECS = ("GSM 6.10", "G.723.1", "Opus 10 kbit/s", "G.726 24 kbit/s", "G.711 A-law")
NOISES = ("white", "babble", "pink", "traffic", "machinery")
SNR_DB = 10.0
_TELEPHONE_HZ = 8000
_FFMPEG_CODECS = {
    "G.723.1": ("g723_1", "g723_1", 6300),
    "Opus 10 kbit/s": ("libopus", "ogg", 10_000),
    "G.726 24 kbit/s": ("g726", "wav", 24_000),
}
_SOUNDFILE_CODECS = {"GSM 6.10": "GSM610", "G.711 A-law": "ALAW"}


def degrade(samples: Array, channel: str, *, fold: int, seed: int, speech: Array) -> Array:
    """Pass audio through a channel. `speech` holds the samples whose level sets the noise."""
    if channel in NOISY_CHANNELS:
        noise = make_noise(NOISES[fold], samples, np.random.default_rng(seed))
        samples = samples + noise * (np.std(speech) / np.std(noise) * 10 ** (-SNR_DB / 20))
    if channel in NARROW_CHANNELS:
        samples = telephone(samples, CODECS[fold])
    return samples.astype(np.float32)


def telephone(samples: Array, codec: str) -> Array:
    """Limit to 300-3400 Hz, encode and decode, and remove the codec's delay."""
    narrow = soxr.resample(telephone_band(samples), RATE_HZ, _TELEPHONE_HZ)
    narrow *= 0.7 / max(np.abs(narrow).max(), 1e-9)
    decoded = _through_codec((narrow * 32767).astype(np.int16), codec)
    match = signal.correlate(decoded, narrow, method="fft")[len(narrow) - 1 :][:400]
    wide = soxr.resample(decoded[int(match.argmax()) :], _TELEPHONE_HZ, RATE_HZ)
    return telephone_band(excerpt(wide, 0, len(samples)))


def _through_codec(pcm: Array, codec: str) -> Array:
    file = io.BytesIO()
    if codec in _SOUNDFILE_CODECS:
        soundfile.write(file, pcm, _TELEPHONE_HZ, _SOUNDFILE_CODECS[codec], format="WAV")
        file.seek(0)
        return soundfile.read(file, 2 * len(pcm), dtype="float32")[0]
    name, container, bit_rate = _FFMPEG_CODECS[codec]
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(name, rate=_TELEPHONE_HZ, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(np.pad(pcm, (0, -len(pcm) % 480))[None], "s16", "mono")
        frame.sample_rate = _TELEPHONE_HZ
        output.mux([*stream.encode(frame), *stream.encode(None)])
    file.seek(0)
    converter = av.AudioResampler("flt", "mono", _TELEPHONE_HZ)
    with av.open(file, "r", format=container) as source:
        return np.concatenate(
            [block.to_ndarray()[0] for each in source.decode(audio=0) for block in converter.resample(each)]
        )


def make_noise(kind: str, samples: Array, rng: np.random.Generator) -> Array:
    """Synthesise as much noise as `samples` is long, at any level."""
    count = len(samples)
    if kind == "babble":
        # Six voices from the speaker's own speech, backwards and at other pitches: no other person's L1.
        voices = (soxr.resample(samples[::-1].copy(), RATE_HZ, RATE_HZ * rng.uniform(0.75, 1.3)) for _ in range(6))
        return np.sum([np.roll(np.resize(voice, count), rng.integers(count)) for voice in voices], axis=0)
    size = fft.next_fast_len(count, real=True)
    hz = np.maximum(fft.rfftfreq(size, 1 / RATE_HZ), 50)
    time_s = np.arange(count) / RATE_HZ
    shapes = {
        "white": np.ones_like(hz),
        "pink": hz**-0.5,
        "traffic": 1 / np.hypot(1, hz / 500),
        "machinery": hz**-0.3 * (1 + 6 * np.exp(-(((hz + 60) % 120 - 60) ** 2) / 20)) / np.hypot(1, hz / 2500),
    }
    noise = fft.irfft(fft.rfft(rng.standard_normal(size)) * shapes[kind], size)[:count]
    if kind == "traffic":
        noise *= 1 + 0.5 * np.sin(2 * np.pi * rng.uniform(0.1, 0.3) * time_s + rng.uniform(0, 2 * np.pi))
    return noise
