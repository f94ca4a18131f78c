"""Placing utterances' words in the audio, and marking the words that need care."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import ndimage

from forensic_l1.errors import InputError, Mismatch
from forensic_l1.inputs.lexicon import Pronouncer
from forensic_l1.inputs.spelling import spell_out, unsure_words
from forensic_l1.inputs.turns import Utterance
from forensic_l1.measure.alignment.placing import Line, Placed, place_words
from forensic_l1.measure.alignment.whole import force_whole
from forensic_l1.measure.exhibit import Exhibit
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.signal import Signal
from forensic_l1.storage import Array

NOT_ENGLISH = "the words here are not English"
_CLEAR_SKIP_S = 3.0
_CLEARLY_UNSPOKEN_SHARE = 0.15
_RUN_WORDS = 5
_UNKNOWN_IN_A_FOREIGN_RUN = 3
"""The dictionary has many foreign names and particles, so it knows about two in five words of other languages."""


def place(
    exhibit: Exhibit,
    signal: Signal,
    utterances: Sequence[Utterance],
    allowed: Array,
    narrowband: bool,
    runtime: Runtime,
) -> Placed:
    """The tokens also get the columns `unsure` and `generated`, if any word is so."""
    lines = [Line(tuple(spell_out(each.text)), each.start_s, each.end_s) for each in utterances]
    words = [word for line in lines for word in line.words]
    if not words:
        raise InputError(f"{exhibit.text.name} holds no words. Type what was said, or analyse without a transcript.")
    pronouncer, report = exhibit.choices.pronouncer, runtime.reporting("Aligning the words")

    def located() -> Placed:
        return place_words(
            signal.samples,
            signal.tracks,
            lines,
            allowed,
            narrowband=narrowband,
            pronouncer=pronouncer,
            cache=signal.cache,
            threads=runtime.threads,
            progress=report,
        )

    def forced() -> Placed:
        tokens = force_whole(signal, words, allowed, narrowband=narrowband, pronouncer=pronouncer, progress=report)
        return Placed(tokens, np.zeros(len(tokens), bool), 0, ())

    is_plain_text = lines == [Line(tuple(words))]
    if exhibit.choices.forced_alignment and is_plain_text:
        placed = _unless_it_covers_the_speech(located, len(words)) or forced()
    else:
        placed = located()
    tokens, word_index = placed.tokens, placed.tokens.word_index.to_numpy()
    unsure = np.array([mark for each in utterances for mark in unsure_words(each.text)])
    marks = {"unsure": unsure[word_index], "generated": placed.generated}
    tokens = tokens.assign(**{name: marked for name, marked in marks.items() if marked.any()})
    if pronouncer.generate:
        tokens = tokens.assign(excluded=tokens.excluded.mask(foreign_words(words, pronouncer)[word_index], NOT_ENGLISH))
    return replace(placed, tokens=tokens)


def _unless_it_covers_the_speech(located: Callable[[], Placed], word_count: int) -> Placed | None:
    """Forcing a text misplaces words only if it clearly skips speech, or adds words."""
    with suppress(Mismatch):
        placed = located()
        longest_skip_s = max((end_s - start_s for start_s, end_s in placed.untranscribed_s), default=0)
        if longest_skip_s >= _CLEAR_SKIP_S or placed.unplaced_words > _CLEARLY_UNSPOKEN_SHARE * word_count:
            return placed
    return None


def foreign_words(words: Sequence[str], pronouncer: Pronouncer) -> Array:
    """Mark the runs of words that the dictionary mostly lacks: English pronunciations for them would be false."""
    unknown = np.array([not pronouncer.listed(word) for word in words], int)
    in_run = ndimage.convolve1d(unknown, np.ones(_RUN_WORDS, int), mode="constant") >= _UNKNOWN_IN_A_FOREIGN_RUN
    foreign = ndimage.maximum_filter1d(in_run, 3)
    return foreign | (foreign.mean() > 0.5)
