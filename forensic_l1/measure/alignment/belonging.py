"""Whether located words are really said there. A search that may choose its places finds some for any text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from forensic_l1.errors import Mismatch
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S
from forensic_l1.measure.alignment.aligner import Entry, Word
from forensic_l1.measure.alignment.locating import FRAMES_PER_STEP, Heard, Located, gains, locate

_CLEAR_GAIN = 0.45
_CHANCE_GAIN = 0.3
"""In nats for each step. The right words gain 0.5 to 1.1 in clean speech, and the wrong ones seldom over 0.3."""
_ANCHOR_GAIN = 60.0
_GAIN_BY_FREEDOM = 10.0
"""In nats for a whole run. The best place for a few wrong words in a minute of speech gains about 30."""
_CLEAR_LEAD = 3.0
_STRAY_LEAD = 1.2
_MIN_LEAD = 0.3
"""In nats for each phone. The right text leads by about 5 in clean speech and by 0.5 to 3 in a noisy call."""
_CHANCE_LEAD = 4.0
"""Times the root of the number of phones. The wrong text's lead has a mean of 0 and a deviation of about 2.7."""
_MIN_PHONES_IN_LINE = 12
_MIN_PHONES_IN_TEXT = 40
_MIN_SHARE_MATCHED = 0.4

Run = tuple[int, ...]
"""The places in the text of words that are said one after another."""


@dataclass(frozen=True)
class Found:
    words: dict[int, Word]
    """By place in the text."""
    gains: dict[int, float]
    """How much better each word explains its audio than speech in general does, in nats."""
    lead: float
    """How much better the text does than its own words in reverse order, in nats."""

    @property
    def phone_count(self) -> int:
        return sum(map(len, self.words.values()))

    @property
    def is_clear(self) -> bool:
        return self.gain() > _CLEAR_GAIN

    @property
    def is_chance(self) -> bool:
        """Whether there are enough words to tell, and they lead by no more than another text might."""
        phones = self.phone_count
        return phones >= _MIN_PHONES_IN_TEXT and self.lead < max(_MIN_LEAD * phones, _CHANCE_LEAD * phones**0.5)

    def gain(self, indices: Iterable[int] | None = None) -> float:
        """The mean for each step of these words, or of all."""
        chosen = list(self.words if indices is None else indices)
        frames = sum(self.words[index][-1][1] - self.words[index][0][0] for index in chosen)
        return FRAMES_PER_STEP * sum(self.gains[index] for index in chosen) / max(frames, 1)


def judged(heard: Heard, entries: Sequence[Entry], located: Located, progress: Callable[[float], None]) -> Found:
    """Noise lowers the right text's score and the wrong one's alike, so the score is judged against a decoy's.

    There is no need for that where the words fit clearly, and no decoy where they read much the same backwards.
    """
    found = Found(located.words, gains(heard, located.words), lead=0.0)
    decoy = entries[::-1]
    if found.is_clear:
        return replace(found, lead=_CLEAR_LEAD * found.phone_count)
    if np.mean([word == other for word, other in zip(entries, decoy)]) > 0.5:
        return replace(found, lead=_STRAY_LEAD * found.phone_count)
    return replace(found, lead=located.score - locate(heard, decoy, progress).score)


def without_chance_runs(heard: Heard, entries: Sequence[Entry], found: Found, runs: list[Run]) -> list[Run]:
    """Where the words fit far better than wrong ones would, drop the runs that do not.

    The more audio a run could choose from, between the runs that are beyond doubt, the more it must gain. A long
    run that gains little may be a voice further from the microphone, so it is tried against its own decoy.
    """
    if found.gain() < 2 * _CHANCE_GAIN:
        return runs
    totals = {run: sum(found.gains[index] for index in run) for run in runs}
    spans = {run: (found.words[run[0]][0][0], found.words[run[-1]][-1][1]) for run in runs}
    anchors = [spans[run] for run in runs if totals[run] > _ANCHOR_GAIN]

    def is_chance(run: Run) -> bool:
        start, end = spans[run]
        earliest = max((last for _, last in anchors if last <= start), default=0)
        latest = min((first for first, _ in anchors if first >= end), default=FRAMES_PER_STEP * len(heard.features))
        freedom_s = (start - earliest + latest - end) / FRAMES_PER_S
        if found.gain(run) >= _CHANCE_GAIN and totals[run] >= _GAIN_BY_FREEDOM * np.log1p(freedom_s):
            return False
        if sum(len(found.words[index]) for index in run) < _MIN_PHONES_IN_TEXT:
            return True
        part, words = heard.during(slice(start, end)), [entries[index] for index in run]
        alone = judged(part, words, locate(part, words, lambda _: None), lambda _: None)
        return alone.lead <= _STRAY_LEAD * alone.phone_count

    return [run for run in runs if len(runs) == 1 or not is_chance(run)]


def without_strays(sections: list[Found]) -> Found:
    """Join the sections. If the text as a whole fits clearly, leave out those that fit only by chance."""

    def is_stray(section: Found) -> bool:
        is_weak = section.gain() < _CHANCE_GAIN and section.lead < _STRAY_LEAD * section.phone_count
        return is_weak and section.phone_count >= _MIN_PHONES_IN_LINE

    whole = _joined(sections)
    return _joined([each for each in sections if not is_stray(each)]) if whole.is_clear else whole


def _joined(sections: list[Found]) -> Found:
    words = {index: word for section in sections for index, word in section.words.items()}
    word_gains = {index: gain for section in sections for index, gain in section.gains.items()}
    return Found(words, word_gains, sum(section.lead for section in sections))


def check_belonging(found: Found, share_of_words: float, share_of_speech: float) -> None:
    """A text may cover a small part of the speech, or the speech a small part of the text, but not both."""
    if found.is_chance or not found.words or max(share_of_words, share_of_speech) < _MIN_SHARE_MATCHED:
        raise Mismatch(
            "The transcript cannot be fitted to the recording. Check that they belong together, and that any times "
            "are this recording's; if so, the noise is too strong for the aligner, so analyse without the transcript."
        )
