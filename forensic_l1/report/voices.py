"""Whose speech was analysed, and what they said. No word here is another speaker's, or outside the chosen ranges."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from forensic_l1.analysis.examination import Analysis
from forensic_l1.case.file import CaseFile, Recording, SpokenTurn
from forensic_l1.case.result import RecordingResult
from forensic_l1.measure.phones import NOT_THEIRS, OVERLAP
from forensic_l1.report.wording import counted, length

Span = tuple[float, float]

NOT_SHOWN = ", which is outside the questioned speech, so the details are not shown"

_ROUNDING_S = 0.005
_PAUSE_S = 1.0
"""Words with no turns start a new line after such a pause."""
_SAME_WORD_S = 0.5
_DESCRIBED_SINGLY = 2
_TOKEN_COLUMNS = ("recording_index", "word_index", "word", "start_s", "end_s", "excluded")
_IDENTIFIED = {
    "alone": "An automatic check, which can miss a second speaker, found only one voice",
    "name": "The analyst chose the voice",
    "time": "The analyst chose the voice by a time at which it speaks",
    "text": "The voice was chosen automatically, as the one that says nearly all the given words",
    "match": "The voice was matched automatically with the speaker's in another of the recordings",
    "stated": "The analyst states that the speech is all one person's",
    "unchecked": "Nothing checked that the speech is all one person's",
}


@dataclass(frozen=True, eq=False)
class Questioned:
    """The questioned speaker in one recording."""

    recording: Recording
    found: RecordingResult
    tokens: pd.DataFrame

    @property
    def identification(self) -> str:
        how = self.found.voice.identified_by if self.found.voice else "unchecked"
        if how == "time" and self.recording.voice_at_s is not None:
            return f"The analyst chose the voice that is speaking {length(self.recording.voice_at_s)} from the start"
        if how == "stated" and not self.recording.one_voice:
            return "The analyst gave all the turns to one voice"
        return _IDENTIFIED[how]

    @property
    def analysed_s(self) -> float:
        """Aligned phones can take in a little more than was detected as speech, which is not claimed."""
        used = self.tokens[self.tokens.excluded == ""]
        return min(float((used.end_s - used.start_s).sum()), self.found.quality.speech_s)

    @cached_property
    def turns(self) -> list[SpokenTurn]:
        voice = self.found.voice
        own = [each for each in self.found.turns if voice and voice.name in ("", each.voice)]
        return [each for each in own if self.within_ranges(each)]

    @cached_property
    def _ranges_s(self) -> list[Span]:
        joined: list[Span] = []
        for start_s, end_s in sorted(self.recording.ranges_s or [(0, np.inf)]):
            if joined and start_s <= joined[-1][1]:
                joined[-1] = (joined[-1][0], max(end_s, joined[-1][1]))
            else:
                joined.append((start_s, end_s))
        return joined

    def within_ranges(self, turn: SpokenTurn) -> list[Span]:
        parts = ((max(turn.start_s, start_s), min(turn.end_s, end_s)) for start_s, end_s in self._ranges_s)
        return [(start_s, end_s) for start_s, end_s in parts if start_s < end_s]

    @cached_property
    def words(self) -> pd.DataFrame:
        """The aligned words that are the speaker's own."""
        own = self.tokens[~self.tokens.excluded.isin(NOT_THEIRS) & (self.tokens.word != "")]
        return own.groupby("word_index").agg(word=("word", "first"), start_s=("start_s", "min"), end_s=("end_s", "max"))

    def transcript(self) -> list[tuple[Span, str]]:
        """A line for each turn that has words, or failing those for each run of aligned words."""
        if any(each.text for each in self.turns):
            return [line for turn in self.turns for line in self._lines(turn) if line[1]]
        runs = (self.words.start_s - self.words.end_s.shift() > _PAUSE_S).cumsum()
        return [((run.start_s.min(), run.end_s.max()), " ".join(run.word)) for _, run in self.words.groupby(runs)]

    def _lines(self, turn: SpokenTurn) -> Iterator[tuple[Span, str]]:
        """A turn's text may hold words that are not the questioned speech. If so, only the aligned ones are safe."""
        whole, parts = (turn.start_s, turn.end_s), self.within_ranges(turn)
        if turn.text and parts == [whole] and not _inside(self._others, whole).any():
            yield whole, " ".join(turn.text.split())
        else:
            yield from ((part, " ".join(self.words.word[_inside(self.words, part)])) for part in parts)

    @cached_property
    def _others(self) -> pd.DataFrame:
        return self.tokens[self.tokens.excluded.isin(set(NOT_THEIRS) - {OVERLAP})]

    def speaks_at(self, at_s: float) -> bool:
        """Whether this time is in the questioned speech, whatever token is there now."""
        others = self._others
        if ((others.start_s <= at_s) & (at_s < others.end_s)).any():
            return False
        in_a_turn = any(each.start_s - _SAME_WORD_S <= at_s <= each.end_s + _SAME_WORD_S for each in self.turns)
        return any(start_s <= at_s <= end_s for start_s, end_s in self._ranges_s) and (in_a_turn or not self.turns)

    def says(self, word: str, at_s: float) -> bool:
        same = self.words[self.words.word == word]
        return bool(((same.start_s - _SAME_WORD_S <= at_s) & (at_s <= same.end_s + _SAME_WORD_S)).any())


def _inside(table: pd.DataFrame, span: Span) -> np.ndarray:
    middles_s = (table.start_s.to_numpy() + table.end_s.to_numpy()) / 2
    return (span[0] <= middles_s) & (middles_s < span[1])


def questioned_in(file: CaseFile, analysis: Analysis) -> list[Questioned]:
    """Empty if the audio was not disclosed."""
    tokens = analysis.tokens.reindex(columns=_TOKEN_COLUMNS)
    return [
        Questioned(recording, found, tokens[tokens.recording_index == number])
        for number, (recording, found) in enumerate(zip(file.recordings, analysis.result.recordings))
    ]


def without_others_speech(text: str, questioned: Sequence[Questioned]) -> str:
    """A later choice of voice or ranges may have put a corrected token out of the case, with all that is said of it."""

    def checked(match: re.Match[str]) -> str:
        return match[0] if any(each.says(match[1], float(match[2])) for each in questioned) else f" at {match[2]} s"

    change = re.search(r" at (\d+\.\d+) s(?=: (?:excluded|[\w ]+ (?:moved|set) to))", text)
    if change and questioned and not any(each.speaks_at(float(change[1]) + _ROUNDING_S) for each in questioned):
        text = f"{text[: change.end()]}{NOT_SHOWN}"
    return re.sub(r" in '(.+?)' at (\d+\.\d+) s", checked, text)


def whose_voice(questioned: Sequence[Questioned], *, analysed: bool) -> str:
    """For page one: whose voice it is, how that was settled, and how much of it was analysed."""
    if not questioned:
        return "Whichever was chosen when the disclosed scores were made. The audio was not disclosed."
    if len(questioned) == 1:
        return _described(questioned[0], analysed=analysed)
    if len(questioned) <= _DESCRIBED_SINGLY:
        lines = [f"{each.recording.audio.name}: {_described(each, analysed=analysed)}" for each in questioned]
    else:
        kinds = [each.found.voice.identified_by if each.found.voice else "unchecked" for each in questioned]
        lines = [f"{_IDENTIFIED[how]}: {counted(kinds.count(how), 'recording')}." for how in dict.fromkeys(kinds)]
        lines += [f"In all, {length(sum(each.analysed_s for each in questioned))} of speech was analysed."] * analysed
    return "\n".join([*lines, "The analysis assumes that the speaker is the same person in every recording."])


def _described(questioned: Questioned, *, analysed: bool) -> str:
    voice, parts = questioned.found.voice, []
    if voice and voice.name:
        among = f", one of {len(voice.speech_s)} voices" * (len(voice.speech_s) > 1)
        parts.append(f"‘{voice.name}’{among}.")
    parts.append(questioned.identification + " in the chosen parts" * _only_in_ranges(questioned) + ".")
    if analysed:
        total_s = voice.speech_s.get(voice.name, 0) if voice and len(voice.speech_s) > 1 else 0
        share = f"this voice's {length(total_s)}" if total_s >= questioned.analysed_s > 0 else "speech"
        whole = length(questioned.found.duration_s)
        parts.append(f"{length(questioned.analysed_s)} of {share} was analysed, from a recording of {whole}.")
    return " ".join(parts)


def _only_in_ranges(questioned: Questioned) -> bool:
    voice = questioned.found.voice
    return bool(questioned.recording.ranges_s and voice and voice.identified_by in ("alone", "stated"))


def voices_text(found: RecordingResult) -> str:
    if found.voice is None:
        return ""
    chosen = found.voice.name
    return "; ".join(
        f"{name or 'One voice'}{' (the questioned speaker)' * (chosen in ('', name))}, {length(seconds)}"
        for name, seconds in found.voice.speech_s.items()
    )
