"""Made-up interviews with known turns: two people's readings, cut between words and dealt out in turns.

    first, second = pairs(speakers("sentences"), 1, rng)[0]
    interview = make_interview(first, second, rng, channel="noise")

Both voices pass through one room, noise and codec. Each keeps the microphone that first recorded it.
"""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import textgrid
from common import DATA
from scipy import ndimage, signal
from surroundings import surroundings

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.inputs.turns import Turn
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP
from forensic_l1.measure.voices.snippets import runs

ANSWER_S = 6.0
"""The median length of the interviewee's turns."""
GAP_S = (0.3, 0.4)
"""The mean and deviation of the gap between turns. About a quarter are negative, and so overlaps."""
BACK_CHANNELS_PER_S = 1 / 15
LEVEL_DIFFERENCE_DB = 6
PAUSE_S = 0.3
"""A true turn ends at any longer pause."""
EDGE_S = 0.02
MIN_WORD_FRAMES, MAX_WORD_FRAMES = 15, 60


@dataclass(frozen=True)
class Speaker:
    name: str
    l1: str
    sex: str
    path: Path


@dataclass(frozen=True)
class Interview:
    samples: np.ndarray
    turns: tuple[Turn, ...]
    """Named after the speakers, in time order, without their pauses. They may overlap."""
    interviewee: Speaker
    interviewer: Speaker


def speakers(folder, part=None):
    """`part` is "tuning" or "reporting" for alternate speakers, or None for all."""
    table = pd.read_csv(DATA / folder / "speakers.csv")
    found = [Speaker(row.speaker, row.l1, row.sex, DATA / folder / f"{row.speaker}.ogg") for row in table.itertuples()]
    return {None: found, "tuning": found[::2], "reporting": found[1::2]}[part]


def pairs(people, count, rng):
    """Everyone is interviewed in turn, by somebody of the same sex half of the time."""
    chosen = []
    for number, first in zip(range(count), itertools.cycle(rng.permutation(people))):
        same_sex = (number + number // len(people) * (len(people) + 1)) % 2 == 0
        others = [other for other in people if other != first and (other.sex == first.sex) == same_sex]
        chosen.append((first, others[rng.integers(len(others))]))
    return chosen


def _like_words(first, last, power):
    if last - first <= MAX_WORD_FRAMES:
        return [(first, last)]
    cut = first + MIN_WORD_FRAMES + power[first + MIN_WORD_FRAMES : last - MIN_WORD_FRAMES].argmin()
    return _like_words(first, cut, power) + _like_words(cut, last, power)


def read(speaker):
    """A speaker's samples at a fixed level, and rows of the start and end seconds of their words.

    Without a TextGrid, bursts of sound are cut at their quietest moments into pieces as long as words.
    """
    samples = soundfile.read(speaker.path, dtype="float32")[0]
    if (grid := speaker.path.with_suffix(".TextGrid")).exists():
        words = np.array([(word.minTime, word.maxTime) for word in textgrid.TextGrid.fromFile(grid)[0] if word.mark])
    else:
        power = samples[: len(samples) // HOP * HOP].reshape(-1, HOP).var(axis=1)
        loud = power > max(np.percentile(power, 95) / 300, np.percentile(power, 10) * 4)
        bursts = runs(ndimage.binary_opening(ndimage.binary_closing(loud, np.ones(6)), np.ones(6)))
        words = np.array([word for burst in bursts for word in _like_words(*burst, power)]) / FRAMES_PER_S
    return samples * np.float32(0.05 / np.sqrt(np.sum(samples**2) / RATE_HZ / np.diff(words).sum())), words


class _Reader:
    """Hands out a reading from a random word onwards, going round to its start."""

    def __init__(self, speaker, rng, gain=1.0):
        samples, self.words = read(speaker)
        self.samples, self.name = samples * np.float32(gain), speaker.name
        self.next = rng.integers(len(self.words))
        self.left, self.spoken_s = len(self.words), 0.0

    def say(self, seconds):
        ahead = self.words[self.next :][: self.left if self.left > 0 else None]
        words = ahead[: max(1, np.searchsorted(ahead[:, 1], ahead[0, 0] + seconds))]
        self.next, self.left = (self.next + len(words)) % len(self.words), self.left - len(words)
        self.spoken_s += np.diff(words).sum()
        start_s = max(0, words[0, 0] - EDGE_S)
        piece = self.samples[round(start_s * RATE_HZ) : round((words[-1, 1] + EDGE_S) * RATE_HZ)]
        taper = signal.windows.tukey(len(piece), 2 * EDGE_S * RATE_HZ / len(piece)).astype(np.float32)
        return self.name, piece * taper, words - start_s


def make_interview(interviewee, interviewer, rng, *, channel="room", share=0.3, seconds=None, held_out=True):
    """The interviewer has about `share` of the speech.

    It lasts until either runs out of words or, given `seconds`, for that long with their words repeated.
    """
    gain = 10 ** (rng.uniform(-1, 1) * LEVEL_DIFFERENCE_DB / 20)
    answering, asking = _Reader(interviewee, rng), _Reader(interviewer, rng, gain)
    placed, now_s = [], 0.5

    def take_turn(reader, length_s):
        nonlocal now_s
        placed.append((now_s, *reader.say(length_s)))
        taken_s = len(placed[-1][2]) / RATE_HZ
        now_s += taken_s + max(rng.normal(*GAP_S), -taken_s / 2)
        return placed[-1][0], taken_s

    while now_s < seconds if seconds else min(answering.left, asking.left) > 0:
        start_s, taken_s = take_turn(answering, ANSWER_S * rng.lognormal(0, 0.7))
        for _ in range(rng.poisson(BACK_CHANNELS_PER_S * taken_s)):
            placed.append((start_s + rng.uniform(0, taken_s), *asking.say(0.4)))
        owed_s = answering.spoken_s * share / (1 - share) - asking.spoken_s
        if owed_s > 0.7:
            take_turn(asking, owed_s * rng.uniform(1.2, 1.6) + 0.3)
        else:
            now_s = start_s + taken_s + rng.uniform(0.3, 1.0)
    samples, turns = _mixed(placed, rng)
    return Interview(surroundings(held_out=held_out).record(samples, channel, rng), turns, interviewee, interviewer)


def _mixed(placed, rng):
    length = max(round(start_s * RATE_HZ) + len(piece) for start_s, _, piece, _ in placed) + RATE_HZ // 2
    samples, turns = rng.standard_normal(length, np.float32) * np.float32(2e-4), []
    for start_s, name, piece, words in placed:
        samples[round(start_s * RATE_HZ) :][: len(piece)] += piece
        phrases = np.split(words + start_s, 1 + np.flatnonzero(words[1:, 0] - words[:-1, 1] > PAUSE_S))
        turns += [Turn(float(phrase[0, 0]), float(phrase[-1, 1]), name) for phrase in phrases]
    return samples, tuple(sorted(turns, key=lambda turn: turn.start_s))
