"""Telling a recording's questioned speech from whatever else its texts and tables hold."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.case.file import Evidence, Recording
from forensic_l1.case.result import RecordingResult
from forensic_l1.errors import InputError
from forensic_l1.inputs.alignment import Interval, tiers_of
from forensic_l1.inputs.exports import textgrid_of_tiers
from forensic_l1.inputs.files import read_text
from forensic_l1.inputs.textgrids import list_speakers, read_textgrid, read_tiers
from forensic_l1.inputs.transcripts import MAX_TEXT_BYTES, parse_transcript, read_transcript
from forensic_l1.inputs.turns import speaker_key
from forensic_l1.measure.phones import NOT_THEIRS
from forensic_l1.storage import Array

_FRAME_S = 0.01
_NEW_LINE_PAUSE_S = 0.3


def questioned_rows(tokens: pd.DataFrame, recording: Recording) -> Array:
    """The times are checked too, because in format 1 an analyst's reason replaced every other."""
    inside = np.ones(len(tokens), bool)
    if recording.ranges_s:
        starts_s, ends_s = np.array(recording.ranges_s).T
        middles_s = ((tokens.start_s + tokens.end_s) / 2).to_numpy()[:, None]
        inside = ((starts_s - _FRAME_S <= middles_s) & (middles_s <= ends_s + _FRAME_S)).any(axis=1)
    return inside & ~tokens.excluded.isin(NOT_THEIRS).to_numpy()


def is_partial(recording: Recording, found: RecordingResult | None) -> bool:
    """Whether the analyst's choices leave out a stretch, a channel or a voice."""
    duration_s = found.duration_s if found else np.inf
    whole = not recording.ranges_s or any(start <= 0 and end >= duration_s for start, end in recording.ranges_s)
    voices = {each.voice for each in (*recording.turns, *(found.turns if found else ()))}
    several = len(voices) > 1 or bool(found and found.voice and len(found.voice.speech_s) > 1)
    return several or not whole or recording.channel is not None or (recording.track or 1) > 1


def _plain_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


@dataclass(frozen=True)
class Questioned:
    recording: Recording
    found: RecordingResult | None
    tokens: pd.DataFrame
    """Those of the questioned speech."""
    partial: bool
    """Whether the recording is known to hold other speech."""

    @cached_property
    def words(self) -> list[Interval]:
        return [each for each in tiers_of(self.tokens)[1] if each.label]

    def words_between(self, start_s: float, end_s: float) -> str:
        return " ".join(each.label for each in self.words if start_s <= (each.start_s + each.end_s) / 2 <= end_s)

    @cached_property
    def _vocabulary(self) -> set[str]:
        return set(_plain_words(self.transcript()))

    def has_all_words(self, text: str) -> bool:
        return self._vocabulary.issuperset(_plain_words(text))

    def has_token(self, word: str, at_s: float, *, within_s: float = 0.0) -> bool:
        said = self.tokens[self.tokens.word == word]
        return bool(((said.start_s - within_s <= at_s) & (at_s <= said.end_s + within_s)).any())

    def transcript(self) -> str:
        """The words as they were aligned, with a new line at each pause."""
        words = self.words
        pauses_s = [after.start_s - before.end_s for before, after in zip(words, words[1:])] + [np.inf]
        return "".join(each.label + " \n"[int(pause_s >= _NEW_LINE_PAUSE_S)] for each, pause_s in zip(words, pauses_s))

    def is_only_said(self, text: str) -> bool:
        """Whether a text holds the questioned words and nothing else, not even a note."""
        return _plain_words(text) == _plain_words(self.transcript())

    def covers_typed(self) -> bool:
        typed = self.recording.typed_transcript
        if not typed or self.is_only_said(typed):
            return True
        try:
            return not self.partial and len({each.speaker for each in parse_transcript(typed)}) == 1
        except InputError:
            return False

    def covers_transcript(self, path: Path, evidence: Evidence) -> bool:
        try:
            if path.suffix.lower() in (".txt", ".lab") and self.is_only_said(read_text(path, max_bytes=MAX_TEXT_BYTES)):
                return True
            return not self.partial and len({each.speaker for each in read_transcript(path, name=evidence.name)}) == 1
        except InputError:
            return False

    def covers_textgrid(self, path: Path, evidence: Evidence) -> bool:
        """Every tier must be this speaker's, and every label must lie where they have a phone or a word."""
        if self.partial:
            return False
        try:
            tiers = [each for each in read_tiers(path, evidence.name) if each.spoken]
        except InputError:
            return False
        phone_tiers = [each for each in tiers if each.role == "phones"]
        if not phone_tiers:
            return self.covers_transcript(path, evidence)
        own = speaker_key(phone_tiers[0].speaker)
        if len(phone_tiers) > 1 or any(speaker_key(each.speaker) not in (own, "") for each in tiers):
            return False
        starts_s, ends_s = np.array([each[:2] for each in phone_tiers[0].spoken]).T
        labels_s = np.array([each[:2] for tier in tiers for each in tier.spoken if each.start_s < each.end_s]).T
        return bool((np.searchsorted(starts_s, labels_s[1]) > np.searchsorted(ends_s, labels_s[0], "right")).all())

    def textgrid(self, path: Path, evidence: Evidence) -> bytes | None:
        """The original's own words and phones within the questioned speech. `None` if it has none there."""
        recording = self.recording
        if self.found is None or self.tokens.empty or recording.turns or recording.typed_transcript:
            return None
        try:
            speakers = list_speakers(path, name=evidence.name)
            chosen = self.found.voice.name if self.found.voice else recording.speaker
            alignment = read_textgrid(path, speaker=chosen if len(speakers) > 1 else None, name=evidence.name)
        except InputError:
            return None
        given = alignment.tokens
        middles_s = ((given.start_s + given.end_s) / 2 - self.found.offset_s).to_numpy()
        places = np.searchsorted(self.tokens.start_s.to_numpy(), middles_s, "right") - 1
        heard = (places >= 0) & (middles_s <= self.tokens.end_s.to_numpy()[places])
        phone_tier, word_tier = tiers_of(given[heard])
        if not phone_tier:
            return None
        prefix = f"{alignment.speaker} - " if alignment.speaker else ""
        tiers = {f"{prefix}words": word_tier, f"{prefix}phones": phone_tier}
        return textgrid_of_tiers(tiers, duration_s=self.found.duration_s)
