"""Placing a transcript's lines in the audio that may be heard, whatever the transcript leaves out or adds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.errors import Mismatch
from forensic_l1.inputs.lexicon import Pronouncer
from forensic_l1.measure.acoustics.spectra import HOP, excerpt
from forensic_l1.measure.acoustics.tracks import Tracks
from forensic_l1.measure.alignment import aligner, fit
from forensic_l1.measure.alignment.lines import Line, sections_of
from forensic_l1.storage import Array

__all__ = ["Line", "Placed", "Pronouncer", "place_words"]


@dataclass(frozen=True)
class Placed:
    tokens: pd.DataFrame
    """In time order. `word_index` counts through all the lines' words, placed or not."""
    generated: Array
    """For each token, whether its word's pronunciation was generated."""
    unplaced_words: int
    untranscribed_s: tuple[tuple[float, float], ...]
    """Spans of allowed speech that no word covers."""


def place_words(
    samples: Array,
    tracks: Tracks,
    lines: Sequence[Line],
    allowed: Array,
    *,
    narrowband: bool,
    pronouncer: Pronouncer,
    cache: Path | None,
    threads: int,
    progress: Callable[[float], None],
) -> Placed:
    """Align the lines to the `allowed` frames. Raise `Mismatch` if the text as a whole is not this recording's."""
    words = [word for line in lines for word in line.words]
    placed: dict[int, aligner.Word] = {}
    end = 0
    for section in sections_of(lines, len(allowed)):
        progress(section.frames.start / len(allowed))
        frames = np.flatnonzero(allowed[section.frames.start : section.frames.stop]) + section.frames.start
        frames = frames[frames >= end]
        audio = excerpt(samples, 0, len(allowed) * HOP).reshape(-1, HOP)[frames].ravel()
        try:
            found = aligner.force(audio, [words[i] for i in section.word_indices], pronouncer, narrowband=narrowband)
        except Mismatch:
            continue
        for index, word in zip(section.word_indices, found):
            if frames[word[-1][1] - 1] - frames[word[0][0]] == word[-1][1] - 1 - word[0][0]:
                placed[index] = [(frames[first], frames[last - 1] + 1, label) for first, last, label in word]
                end = placed[index][-1][1]
    if words and not placed:
        raise Mismatch("The transcript cannot be fitted to the recording. Check that they belong together.")
    tokens = aligner.table([words[index] for index in placed], list(placed.values()), pronouncer)
    tokens["word_index"] = np.array(list(placed), int)[tokens.word_index]
    if len(tokens) >= 25:
        tokens = fit.fitted(tracks, tokens, narrowband=narrowband, find_offset=False)[0]
    generated = np.array([not pronouncer.listed(words[index]) for index in tokens.word_index], bool)
    return Placed(tokens, generated & (tokens.label != "spn").to_numpy(), len(words) - len(placed), ())
