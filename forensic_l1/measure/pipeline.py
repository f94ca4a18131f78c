"""The one way from an exhibit to features, which cases and reference speakers both take.

    exhibit -> selection -> phones -> features

The caller decides between the second and third stages whether to keep only the telephone band.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.alignment import aligner
from forensic_l1.measure.alignment.fit import fitted
from forensic_l1.measure.extractors.chunks import STEPS_PER_S, gather
from forensic_l1.measure.features import Features, Toolkit, extract
from forensic_l1.measure.phones import MIN_TOKENS_TO_CHECK, OUTSIDE, Phones, blaming, excluding
from forensic_l1.measure.selection import Selection
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.storage import Arrays, cached, content_key


def measure(selection: Selection, toolkit: Toolkit, progress: Progress = no_progress) -> Features:
    return extract(selection, find_phones(selection, progress), toolkit, progress)


def find_phones(selection: Selection, progress: Progress = no_progress) -> Phones:
    """The best phones that the exhibit's own text can give."""
    if selection.given:
        return selection.given
    if selection.words:
        text_name = selection.exhibit.text_name
        with blaming(f"{selection.exhibit.name}, aligned from {text_name}"):
            return aligned(selection, selection.words, f"{text_name} and the built-in aligner", progress)
    return unlabelled(selection)


def unlabelled(selection: Selection) -> Phones:
    return Phones(selection.signal.unlabelled(selection.allowed), "none", "no text")


def aligned(selection: Selection, words: Sequence[str], description: str, progress: Progress) -> Phones:
    signal, allowed, narrowband = selection.signal, selection.allowed, selection.narrowband
    steps = np.flatnonzero(allowed[:: FRAMES_PER_S // STEPS_PER_S])
    samples = signal.samples if allowed.all() else gather(signal.samples, steps)

    def compute() -> Arrays:
        report = partial(progress, "Aligning the words")
        table = aligner.align(samples, list(words), narrowband=narrowband, progress=report)
        return {name: column.to_numpy(None if column.dtype.kind in "if" else str) for name, column in table.items()}

    key = content_key(samples, words, narrowband, aligner.VERSION)
    tokens = pd.DataFrame(cached(signal.cache, "aligned", key, compute))
    if not allowed.all():
        skipped_s = (steps - np.arange(len(steps))) / STEPS_PER_S
        for name, nudge in (("start_s", 1e-6), ("end_s", -1e-6)):
            place = (tokens[name].to_numpy() * STEPS_PER_S + nudge).astype(int).clip(0, len(steps) - 1)
            tokens[name] = (tokens[name] + skipped_s[place]).round(6)
        tokens = excluding(tokens, ~allowed, OUTSIDE)
    if len(tokens) >= MIN_TOKENS_TO_CHECK:
        tokens = fitted(signal.tracks, tokens, narrowband=narrowband, find_offset=False)[0]
    return Phones(tokens, "aligned", description)
