"""Forcing a whole text on all the allowed audio, which is how cases of format 1 were aligned."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from forensic_l1.inputs.lexicon import Pronouncer
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.alignment import aligner
from forensic_l1.measure.alignment.fit import fitted
from forensic_l1.measure.extractors.chunks import STEPS_PER_S, gather
from forensic_l1.measure.phones import MIN_TOKENS_TO_CHECK, OUTSIDE, excluding
from forensic_l1.measure.signal import Signal
from forensic_l1.storage import Array, Arrays, cached, content_key


def force_whole(
    signal: Signal,
    words: Sequence[str],
    allowed: Array,
    *,
    narrowband: bool,
    pronouncer: Pronouncer,
    progress: Callable[[float], None],
) -> pd.DataFrame:
    entries = [aligner.Entry(word, pronouncer.pronounce(word)) for word in words]
    steps = np.flatnonzero(allowed[:: FRAMES_PER_S // STEPS_PER_S])
    samples = signal.samples if allowed.all() else gather(signal.samples, steps)

    def compute() -> Arrays:
        table = aligner.table(entries, aligner.force(samples, entries, narrowband=narrowband, progress=progress))
        return {name: column.to_numpy(None if column.dtype.kind in "if" else str) for name, column in table.items()}

    key = content_key("whole", samples, entries, narrowband, aligner.VERSION)
    tokens = pd.DataFrame(cached(signal.cache, "aligned", key, compute))
    if not allowed.all():
        skipped_s = (steps - np.arange(len(steps))) / STEPS_PER_S
        for name, nudge in (("start_s", 1e-6), ("end_s", -1e-6)):
            place = (tokens[name].to_numpy() * STEPS_PER_S + nudge).astype(int).clip(0, len(steps) - 1)
            tokens[name] = (tokens[name] + skipped_s[place]).round(6)
        tokens = excluding(tokens, ~allowed, OUTSIDE)
    if len(tokens) >= MIN_TOKENS_TO_CHECK:
        tokens = fitted(signal.tracks, tokens, narrowband=narrowband, find_offset=False)[0]
    return tokens
