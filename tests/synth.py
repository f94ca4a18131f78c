"""Synthetic speech with known formants, timing and voicing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import soundfile
from scipy import signal

from forensic_l1.inputs.alignment import Interval, token_table
from forensic_l1.inputs.textgrids import write_textgrid
from forensic_l1.measure.exhibit import Choices, Exhibit
from forensic_l1.measure.extractors.acoustics import ACOUSTICS
from forensic_l1.measure.extractors.cepstra import CEPSTRA
from forensic_l1.measure.features import Toolkit, extract
from forensic_l1.measure.phones import Phones
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.selection import select
from forensic_l1.measure.signal import Signal
from forensic_l1.measure.words import Words

RATE = 16_000
FORMANTS = {
    "IY": (300, 2300),
    "IH": (420, 2000),
    "EH": (560, 1800),
    "AA": (750, 1150),
    "UW": (330, 950),
    "AE": (700, 1650),
}
ACCENTS = {"north": {}, "south": {"IH": (310, 2250), "AE": (570, 1800)}, "east": {"UW": (350, 1500), "EH": (440, 2000)}}


def vowel(formants, seconds, *, pitch=120.0, end_pitch=None, end_formants=None):
    count = round(seconds * RATE)
    phase = np.cumsum(np.geomspace(pitch, end_pitch or pitch, count)) / RATE
    harmonics = np.arange(1, int(7600 / max(pitch, end_pitch or 0)))[:, None]
    hz = harmonics * np.geomspace(pitch, end_pitch or pitch, count)[::80]
    gain = 1 / harmonics * np.ones_like(hz)
    for start, end in zip(
        [*formants, 3500, 4500, 5600, 6600, 7600], [*(end_formants or formants), 3500, 4500, 5600, 6600, 7600]
    ):
        centre = np.linspace(start, end, hz.shape[1])
        gain = gain * centre**2 / np.hypot(centre**2 - hz**2, (50 + centre / 40) * hz)
    gain = gain / (1 + (hz / 2800) ** 8)
    wave = (np.repeat(gain, 80, axis=1)[:, :count] * np.cos(2 * np.pi * harmonics * phase)).sum(axis=0)
    return 0.1 * wave / wave.std() * signal.windows.tukey(count, min(1, 0.008 / seconds))


def hiss(low, high, seconds, level=0.03, seed=0):
    count = round(seconds * RATE)
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(count))
    hz = np.fft.rfftfreq(count, 1 / RATE)
    noise = np.fft.irfft(spectrum * ((low <= hz) & (hz <= high)), count)
    return level * noise / noise.std()


def silence(seconds):
    return np.zeros(round(seconds * RATE))


def stop(vot_s, closure_s=0.06, burst=(2000, 6000)):
    return np.concatenate([silence(closure_s), hiss(*burst, vot_s, 0.02)])


def utterance(words, pause_s=0.15, seed=0):
    """Join words, each a spelling and a list of (label, samples), into audio and its token table."""
    pieces, phones, spelt, at = [silence(0.3)], [], [], 0.3
    for spelling, parts in words:
        start = at
        for label, samples in parts:
            phones.append(Interval(at, at + len(samples) / RATE, label))
            pieces.append(samples)
            at = phones[-1].end_s
        spelt.append(Interval(start, at, spelling))
        pieces.append(silence(pause_s))
        at += len(pieces[-1]) / RATE
    samples = np.concatenate([*pieces, silence(0.3)])
    samples += np.random.default_rng(seed).normal(0, 1e-4, len(samples))
    return samples.astype(np.float32), token_table(phones, spelt)


def speaker(accent, seed, words=36):
    rng = np.random.default_rng(seed)
    size, pitch, names = rng.uniform(0.94, 1.08), rng.uniform(100, 150), list(FORMANTS)
    said = []
    for number in range(words):
        name = names[number % len(names)]
        formants = size * np.array([*(FORMANTS | ACCENTS[accent])[name], 2700]) * rng.normal(1, 0.03, 3)
        sound = vowel(list(formants), rng.uniform(0.08, 0.22), pitch=pitch, end_pitch=pitch * rng.uniform(0.8, 1.2))
        noises = [hiss(*band, rng.uniform(0.06, 0.16), seed=rng.integers(1e6)) for band in ((4500, 7800), (2200, 5000))]
        said.append((f"w{number}", [("S", noises[0]), (f"{name}1", sound), ("SH", noises[1])]))
    return utterance(said, pause_s=rng.uniform(0.05, 0.2), seed=seed)


def write(path, samples, tokens=None):
    soundfile.write(path, samples, RATE)
    if tokens is not None:
        write_textgrid(path.with_suffix(".TextGrid"), tokens, duration_s=len(samples) / RATE)
    return path


def write_corpus(folder, per_accent=12):
    rows = []
    for number, accent in enumerate(list(ACCENTS) * per_accent):
        write(folder / f"{accent}{number}.flac", *speaker(accent, number))
        rows.append({"speaker": f"{accent}{number}", "l1": accent, "sex": ("male", "female")[number % 2]})
    pd.DataFrame(rows).to_csv(folder / "speakers.csv", index=False)
    return folder


def music(seconds=25, seed=0, vibrato=0.0):
    rng = np.random.default_rng(seed)
    notes = []
    while sum(map(len, notes)) < seconds * RATE:
        time = np.arange(round(rng.choice([0.2, 0.4, 0.6]) * RATE)) / RATE
        warped = time + vibrato * np.sin(2 * np.pi * 5.5 * time) / (2 * np.pi * 5.5)
        root = 131 * 2 ** (rng.choice([0, 2, 4, 5, 7, 9, 11, 12, 16]) / 12)
        tone = sum(np.sin(2 * np.pi * root * k * warped) / k for k in range(1, int(7500 / root)))
        notes += [0.1 * tone * np.exp(-3 * time), silence(rng.choice([0, 0.1]))]
    samples = np.concatenate(notes)
    return samples + rng.normal(0, 1e-4, len(samples))


def features_of(samples, tokens):
    """Measure these tokens as they are, with no check that they fit the audio."""
    exhibit = Exhibit("synthetic", Signal(samples), Choices(one_voice=True))
    selection = replace(select(exhibit, Runtime()), narrowband=False)
    return extract(
        selection,
        Words((), selection.allowed, ""),
        Phones(tokens, "textgrid", "synthetic"),
        Toolkit((ACOUSTICS, CEPSTRA)),
    )
