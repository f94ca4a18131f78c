"""Settling whose speech is analysed: first by the turns that someone stated, then by listening within those."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from forensic_l1.errors import InputError
from forensic_l1.inputs.turns import Identification
from forensic_l1.measure import voices
from forensic_l1.measure.exhibit import Choices, Exhibit, Grid, Spoken
from forensic_l1.measure.phones import ANOTHER_VOICE, blaming, excluding
from forensic_l1.measure.placement import place
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.turns import from_text
from forensic_l1.measure.turns.choosing import joined_name, named, question, speaking_at, split_name
from forensic_l1.measure.turns.from_textgrid import textgrid_turns
from forensic_l1.measure.turns.record import ONLY_VOICE, Turns, frames_in, frames_of, seconds_by_voice
from forensic_l1.storage import Array, content_key

FOUND = "the voices that were found"
EDITED = "the turns as the analyst edited them"
_MAIN_SHARE_OF_A_SPEAKER = 0.8
"""A chosen speaker's turns may hold this little of their own voice before the analyst is asked again."""
_MAIN_SHARE_OF_A_TEXT = 0.95
"""A text that names no speakers is taken for one voice's if it covers so little of any other."""

Choice = tuple[str, Identification]


class TurnFinder:
    """Keeps its listening and aligning, so that trying another choice of voice costs little."""

    def __init__(self, exhibit: Exhibit, runtime: Runtime) -> None:
        self.exhibit, self.runtime = exhibit, runtime
        self.in_ranges = _within_ranges(exhibit)
        self._heard: dict[str, voices.Voices] = {}

    def turns(self, choices: Choices | None = None, *, known_print: Array | None = None) -> Turns:
        """`known_print` is the questioned voice in another recording."""
        choices = choices or self.exhibit.choices
        speaker, voice_within = split_name(choices.speaker)
        stated = self._stated(replace(choices, speaker=speaker))
        if stated.question or choices.turns:
            return stated
        choices = replace(choices, speaker=voice_within or _unused_name(stated, speaker))
        if choices.one_voice:
            return replace(stated, identified_by="stated") if stated.identified_by == "alone" else stated
        # To choose a voice by its time is to say that there are several.
        found = self._listen(stated.own, several=choices.voice_at_s is not None and stated.identified_by == "alone")
        if found is None:
            return self._unchecked(stated, choices)
        return self._narrowed(replace(stated, voices=found), found, choices, known_print)

    def _stated(self, choices: Choices) -> Turns:
        text = self.exhibit.text
        if choices.turns:
            return self._among(tuple(sorted(choices.turns, key=lambda turn: turn.start_s)), EDITED, choices)
        if text.grid:
            return self._in_textgrid(text.grid, choices)
        speakers = from_text.speakers_in(text.utterances)
        labels_count = len(speakers) > 1 and not (choices.one_voice and choices.speaker is None)
        only_turns = bool(text.utterances) and not any(each.text.strip() for each in text.utterances)
        if labels_count or (only_turns and len(speakers) == 1):
            return self._among(self._transcript_turns, text.name, choices)
        voice = speakers[0] if len(speakers) == 1 and speakers != [from_text.UNNAMED] else ONLY_VOICE
        return Turns(self.in_ranges, self.in_ranges, voice=voice, loose_text=() if only_turns else text.utterances)

    def _in_textgrid(self, grid: Grid, choices: Choices) -> Turns:
        choice: Choice | None = (grid.speakers[0], "alone")
        if len(grid.speakers) > 1:
            if (speaker := named(grid.speakers, choices.speaker)) is not None:
                choice = (speaker, "name")
            else:
                stretches = grid.alignment_of(grid.speakers[0]).turns
                everyone = tuple(Spoken(each.start_s, each.end_s, each.voice or ONLY_VOICE) for each in stretches)
                choice = _chosen(everyone, list(grid.speakers), choices)
        if choice is None:
            return self._asking(everyone, self.exhibit.text.name, choices)
        turns = textgrid_turns(self.exhibit, grid.alignment_of(choice[0]), self.in_ranges)
        return replace(turns, identified_by=choice[1])

    def _among(self, everyone: tuple[Spoken, ...], source: str, choices: Choices) -> Turns:
        speakers = list(seconds_by_voice(everyone))
        choice = _chosen(everyone, speakers, choices) if len(speakers) > 1 else None
        if len(speakers) == 1 and (choices.speaker is None or not choices.turns or named(speakers, choices.speaker)):
            choice = (speakers[0], "stated" if choices.turns else "alone")
        if choice is None:
            return self._asking(everyone, source, choices)
        count = len(self.in_ranges)
        own = self.in_ranges & frames_of((each for each in everyone if each.voice == choice[0]), count)
        # On a channel of their own the speaker is not overheard, unless the analyst's turns say so.
        if choices.channel is None or choices.turns:
            own &= ~frames_of((each for each in everyone if each.voice != choice[0]), count)
        return Turns(self.in_ranges, own, everyone, source, *choice)

    def _asking(self, everyone: tuple[Spoken, ...], source: str, choices: Choices) -> Turns:
        asked = question(
            self.exhibit.file_name, everyone, typed=choices.speaker, at_s=choices.voice_at_s, found=source == FOUND
        )
        return Turns(self.in_ranges, self.in_ranges, everyone, source, question=asked)

    @cached_property
    def _transcript_turns(self) -> tuple[Spoken, ...]:
        utterances = self.exhibit.text.utterances
        if (timed := from_text.timed_turns(utterances)) is not None:
            return timed
        words = self._placed_words
        return from_text.turns_of_words(words, from_text.speaker_of_each_word(utterances)[words.index])

    @cached_property
    def _placed_words(self) -> pd.DataFrame:
        """Where the transcript's words lie, whoever says them. Those that do not fit are left out."""
        exhibit, signal = self.exhibit, self.exhibit.signal
        narrowband = signal.quality(signal.unlabelled(self.in_ranges)).narrowband
        with blaming(f"{exhibit.name}, aligned from {exhibit.text.name}"):
            placed = place(exhibit, signal, exhibit.text.utterances, self.in_ranges, narrowband, self.runtime)
        return from_text.words_of(placed.tokens)

    def _listen(self, frames: Array, *, several: bool) -> voices.Voices | None:
        model, signal, key = self.runtime.model(voices.MODEL), self.exhibit.signal, content_key(frames, several)
        if model is None:
            return None
        if key not in self._heard:
            report = self.runtime.reporting("Finding who speaks when")
            self._heard[key] = voices.find_voices(
                signal.samples,
                frames,
                model=model,
                threads=self.runtime.threads,
                cache=signal.cache,
                progress=report,
                several=several,
            )
        return self._heard[key]

    def _unchecked(self, stated: Turns, choices: Choices) -> Turns:
        if stated.identified_by != "alone":
            return stated
        if choices.voice_at_s is not None or choices.speaker is not None:
            raise InputError(
                f"{self.exhibit.file_name}: that speaker cannot be found without {voices.MODEL.title}, which is not "
                "installed. Install it (forensic-l1 model install), or choose time ranges."
            )
        return replace(stated, identified_by="unchecked")

    def _narrowed(self, stated: Turns, found: voices.Voices, choices: Choices, known_print: Array | None) -> Turns:
        """Keep, of the stated speaker's frames, those of one voice."""
        heard = tuple(Spoken(each.start_s, each.end_s, each.voice) for each in found.turns)
        if len(found.prints) <= 1:
            return self._alone(stated, heard, choices)
        choice = _chosen(heard, list(found.prints), choices)
        time_is_unused = choices.voice_at_s is not None and stated.identified_by != "time"
        if choice is None and choices.speaker is None and not time_is_unused:
            choice = self._inferred(stated, found, known_print)
        if choice is None:
            if stated.loose_text:
                heard = from_text.with_words(heard, self._placed_words)
            if stated.identified_by != "alone":
                heard = tuple(replace(each, voice=joined_name(stated.voice, each.voice)) for each in heard)
            return replace(self._asking(heard, FOUND, choices), voices=found)
        voice, how = choice
        own = stated.own & frames_of((each for each in heard if each.voice == voice), len(stated.own))
        narrowed = replace(stated, own=own, voices=replace(found, prints={voice: found.prints[voice]}))
        if stated.given:
            theirs = excluding(stated.given.heard, ~own, ANOTHER_VOICE).excluded
            tokens = stated.given.tokens.assign(excluded=theirs.combine_first(stated.given.tokens.excluded))
            narrowed = replace(narrowed, given=replace(stated.given, tokens=tokens))
        if len(seconds_by_voice(stated.everyone)) > 1 or (stated.everyone and not stated.given):
            return narrowed
        if stated.loose_text:
            heard = self._sharing_the_text(heard, voice)
        return replace(narrowed, everyone=heard, source=FOUND, voice=voice, identified_by=how, loose_text=())

    def _alone(self, stated: Turns, heard: tuple[Spoken, ...], choices: Choices) -> Turns:
        """With one voice, nothing is left out."""
        if not stated.everyone:
            stated = replace(stated, everyone=tuple(replace(each, voice=stated.voice) for each in heard), source=FOUND)
        if choices.speaker is not None and named([ONLY_VOICE], choices.speaker) is None:
            return self._asking(stated.everyone, stated.source, choices)
        return stated

    def _inferred(self, stated: Turns, found: voices.Voices, known_print: Array | None) -> Choice | None:
        """The voice that the other recordings, the chosen speaker or the text leave no doubt about."""
        if known_print is not None and stated.identified_by == "alone":
            matching = voices.matching_voice(known_print, found)
            if matching is not None:
                return matching, "match"
        amounts, needed = Counter(seconds_by_voice(found.turns)), _MAIN_SHARE_OF_A_TEXT
        if stated.identified_by != "alone":
            needed = _MAIN_SHARE_OF_A_SPEAKER
        elif stated.loose_text:
            amounts = Counter()
            for turn in from_text.with_words(found.turns, self._placed_words):
                amounts[turn.voice] += len((turn.text or "").split())
        elif not stated.everyone:
            return None
        for voice, amount in amounts.items():
            if amount and amount >= needed * sum(amounts.values()):
                return voice, "text"
        return None

    def _sharing_the_text(self, heard: tuple[Spoken, ...], voice: str) -> tuple[Spoken, ...]:
        turns = from_text.with_words(heard, self._placed_words)
        if not any(each.text for each in turns if each.voice == voice):
            raise InputError(
                f"{self.exhibit.text.name}: none of its words are said by {voice!r}. Choose the other voice, or "
                "analyse without the transcript."
            )
        return turns


def _chosen(turns: tuple[Spoken, ...], speakers: list[str], choices: Choices) -> Choice | None:
    if choices.speaker is not None:
        speaker = named(speakers, choices.speaker)
        return None if speaker is None else (speaker, "name")
    speaker = speaking_at(turns, choices.voice_at_s)
    return (speaker, "time") if speaker in speakers else None


def _unused_name(stated: Turns, typed: str | None) -> str | None:
    """The typed name, unless it is the stated speaker's. It may still be that of a voice which is found."""
    has_own_name = stated.voice != ONLY_VOICE or stated.identified_by == "name"
    return None if has_own_name and named([stated.voice], typed) else typed


def _within_ranges(exhibit: Exhibit) -> Array:
    signal, choices = exhibit.signal, exhibit.choices
    length = f"past the end ({signal.duration_s:.1f} s). Correct it."
    if choices.voice_at_s is not None and choices.voice_at_s > signal.duration_s:
        raise InputError(f"{exhibit.file_name}: the time {choices.voice_at_s:g} s is {length}")
    for start_s, end_s in choices.ranges_s:
        if not start_s < min(end_s, signal.duration_s):
            raise InputError(f"{exhibit.file_name}: the range {start_s:g}-{end_s:g} s is empty or {length}")
    return frames_in(choices.ranges_s, signal.frame_count) if choices.ranges_s else np.ones(signal.frame_count, bool)
