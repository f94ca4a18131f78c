"""Finding roughly where each word is said, if at all, in audio that may hold other speech.

Words compete with an off-text state that stands for any speech. All scores are in nats, and the constants were set on
the tuning speakers of `benchmarks/alignment.py`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from forensic_l1.measure.alignment.aligner import Entry, Word
from forensic_l1.measure.alignment.sound_model import STATES, sound_model
from forensic_l1.measure.alignment.trellis import Trellis
from forensic_l1.storage import Array

FRAMES_PER_STEP = 2
_OFF_TEXT_SHARE = 0.5
"""Of the best sound's evidence, the right words earn about 0.8 in clean speech and 0.5 in a noisy call, and the wrong
words 0.4 in both."""
_QUIET_GAIN = 0.5
_HOP_COST = 0.7
SKIP_COST = 2.0
"""For each phone of a word that is left out."""
_TIMED_SKIP_COST = 3.5
"""A line that was given a time was very likely said."""
_SWITCH_COST = 12.0
_LIKELY_SWITCH_COST = 2.0
_OUTSIDE_COST = 1.5
"""For each step that a word spends as far outside its line's times as it may be."""
_BARRED = -1000.0
_BLOCK_STEPS = 500


@dataclass(frozen=True)
class Heard:
    """The audio in which words are looked for. Every array has a row for each step."""

    features: Array
    speech: Array
    barred: Array
    """No word may lie here, since the audio breaks off."""
    near_break: Array
    """The audio begins, ends or has a gap here, which may fall anywhere in the text."""
    near_edge: Array
    """Where the text may well begin or end."""
    outside: Array
    """How far beyond the times that the transcript gives: from 0 to 1 at the limit."""
    timed: bool

    def during(self, frames: slice) -> "Heard":
        steps = slice(frames.start // FRAMES_PER_STEP, frames.stop // FRAMES_PER_STEP)
        return replace(self, **{name: rows[steps] for name, rows in vars(self).items() if name != "timed"})


@dataclass(frozen=True)
class Located:
    words: dict[int, Word]
    """By place in the text."""
    off_text: Array
    """The frames that belong neither to a word nor to a pause between two."""
    quiet: Array
    """The frames outside the words that sound like a pause."""
    score: float


def locate(heard: Heard, entries: Sequence[Entry], progress: Callable[[float], None]) -> Located:
    model = sound_model()
    sounds = [entry.sounds[0] for entry in entries]
    senones, columns = np.unique(np.concatenate([model.senones_of(each) for each in sounds]), return_inverse=True)
    phones_before = np.cumsum([0, *map(len, sounds)])
    pauses = STATES * phones_before + np.arange(len(phones_before))
    chain = np.insert(columns, STATES * phones_before, len(senones))
    hop_costs = np.full(len(chain), _HOP_COST, np.float32)
    hop_costs[pauses[:-1] + 1] = 0
    likely_switches = np.column_stack([heard.near_break, heard.near_break | heard.near_edge])
    trellis = Trellis(
        columns=np.append(chain, np.full(len(pauses), len(senones) + 1)),
        pauses=pauses,
        hop_costs=hop_costs,
        skipping_costs=((_TIMED_SKIP_COST if heard.timed else SKIP_COST) * phones_before).astype(np.float32),
        switching_costs=np.where(likely_switches, _LIKELY_SWITCH_COST, _SWITCH_COST).astype(np.float32),
    )

    quiet = np.zeros(len(heard.features), bool)

    def evidence(block: slice) -> Array:
        progress(block.start / len(heard.features))
        rows = _evidence(heard, block, senones)
        quiet[block] = rows[:, len(senones)] > 0
        return rows

    path, score = trellis.best_path(evidence)
    words: dict[int, Word] = {}
    steps = np.flatnonzero(trellis.columns[path] < len(senones))
    indices = pauses.searchsorted(path[steps]) - 1
    places = (path[steps] - pauses[indices] - 1) // STATES
    for (index, place), rows in groupby(zip(indices.tolist(), places.tolist(), steps.tolist()), lambda row: row[:2]):
        frames = [FRAMES_PER_STEP * step for *_, step in rows]
        words.setdefault(index, []).append((frames[0], frames[-1] + FRAMES_PER_STEP, sounds[index][place]))
    quiet |= trellis.columns[path] == len(senones)
    return Located(words, np.repeat(path >= len(chain), FRAMES_PER_STEP), np.repeat(quiet, FRAMES_PER_STEP), score)


def _evidence(heard: Heard, block: slice, senones: Array) -> Array:
    """By step, how much better than the off-text state each senone does, then a pause, then that state itself."""
    model = sound_model()
    ratios, best = model.evidence(heard.features[block], np.concatenate([model.general("SIL"), senones]))
    any_speech = _OFF_TEXT_SHARE * best
    pause = ratios[:, :STATES].max(axis=1)
    pause = np.where(heard.speech[block], pause, np.maximum(pause, any_speech + _QUIET_GAIN))
    off_text = np.maximum(any_speech, pause - 0.01)
    sounds = ratios[:, STATES:] - _OUTSIDE_COST * heard.outside[block, None]
    sounds[heard.barred[block]] = _BARRED
    return (np.column_stack([sounds, pause, off_text]) - off_text[:, None]).astype(np.float32)


def gains(heard: Heard, words: dict[int, Word]) -> dict[int, float]:
    """For each word of an alignment, how much better it explains its audio than the off-text state does."""
    if not words:
        return {}
    model = sound_model()
    totals = np.zeros(len(words))
    owners = np.full(len(heard.features), -1)
    senones = np.zeros((len(owners), STATES), int)
    for number, word in enumerate(words.values()):
        thirds = model.senones_of([label for *_, label in word]).reshape(-1, STATES)
        for (first, last, _), phone_senones in zip(word, thirds):
            steps = slice(-(-first // FRAMES_PER_STEP), -(-last // FRAMES_PER_STEP))
            owners[steps], senones[steps] = number, phone_senones
    for first in range(0, len(owners), _BLOCK_STEPS):
        block = slice(first, first + _BLOCK_STEPS)
        used, columns = np.unique(senones[block], return_inverse=True)
        best = np.take_along_axis(_evidence(heard, block, used), columns.reshape(-1, STATES), axis=1).max(axis=1)
        in_word = owners[block] >= 0
        np.add.at(totals, owners[block][in_word], best[in_word])
    return dict(zip(words, totals.tolist()))
