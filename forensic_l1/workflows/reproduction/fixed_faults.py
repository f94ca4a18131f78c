"""The faults of version 0.1 that have been fixed and can change a number, and how to tell that a case met one."""

import mmap
import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from forensic_l1.case.file import Recording
from forensic_l1.case.folder import Case
from forensic_l1.case.result import RecordingResult
from forensic_l1.inputs import containers, phones
from forensic_l1.inputs.audio import read_audio
from forensic_l1.inputs.files import read_text
from forensic_l1.inputs.spelling import spell_out
from forensic_l1.inputs.textgrids import read_tiers
from forensic_l1.inputs.tiers import Tier
from forensic_l1.inputs.transcripts import MAX_TEXT_BYTES
from forensic_l1.measure.phones import ANOTHER_VOICE
from forensic_l1.measure.turns.finder import FOUND
from forensic_l1.workflows.reproduction.first_release import FirstPlanner

OWN_BOUNDS = "Error rates and Cllr were measured under bounds that were fitted on the same speakers."
MIXED_VOICES = "The chosen speech holds several voices, and they were analysed as one. Choose one, and analyse again."
_READING = "recognised as reading"
_NOT_PLAIN_WORDS = r"[\d¼-¾⅐-⅞:(]"
_OLD_PHONE_TIER = r"(?i)(?:.*[\s\-_:–])?(?:phon\w+|segments?|mau)|(?:phon\w+|segments?|mau)[\s\-_:–].*"


def scoring_faults(planner: FirstPlanner) -> list[str]:
    met = {
        "A partial or repeated reading of the reference's text was scored by a model trained on those words.": (
            planner.quoted_the_text
        ),
        "An excluded token gave its place in the text to the word's next vowel or same consonant.": planner.slots_moved,
        "Speech was scored in blocks that were shorter than any that were validated.": planner.blocks_too_short,
    }
    return [fault for fault, applies in met.items() if applies]


@dataclass(frozen=True)
class Remeasured:
    """One recording, then and now."""

    case: Case
    recording: Recording
    stored: RecordingResult
    found: RecordingResult
    """Today's."""
    stored_tokens: pd.DataFrame
    tokens: pd.DataFrame

    def tiers(self) -> list[Tier]:
        grid = None if self.recording.typed_transcript else self.recording.textgrid
        return [each for each in read_tiers(self.case.path(grid), grid.name) if each.spoken] if grid else []

    def transcript(self) -> str:
        text = None if self.recording.textgrid else self.recording.transcript
        typed = self.recording.typed_transcript
        return typed or (read_text(self.case.path(text), max_bytes=MAX_TEXT_BYTES) if text else "")

    def changed(self, column: str) -> bool:
        return list(self.stored_tokens[column]) != list(self.tokens[column])


def _timeline(case: Remeasured) -> bool:
    recording = case.recording
    path = case.case.path(recording.audio)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        chained = content[:4] == b"OggS" and len(containers.ogg_chain_starts(content)) > 1
        tagged = case.found.format.startswith("mp3") and containers.mp3_without_inner_tags(content) is not None
    return chained or tagged or bool(read_audio(path, channel=recording.channel, track=recording.track).notes)


def _thought_vowel(case: Remeasured) -> bool:
    return bool((case.tokens.label.str.contains("ɒ") & (case.tokens.phone == "AO")).any()) and case.changed("phone")


def _word_tier(case: Remeasured) -> bool:
    return bool(case.tiers()) and case.changed("word") and not case.stored_tokens.word.any()


def _bracketed_silences(case: Remeasured) -> bool:
    silences = [label for label in set(case.stored_tokens.label) if label and phones.is_silence(label)]
    grid = case.recording.textgrid
    tiers = read_tiers(case.case.path(grid), grid.name) if silences and grid else []
    return any(each.label in silences for tier in tiers for each in tier.intervals)


def _other_speakers(case: Remeasured) -> bool:
    unseen = (
        each.role == "turns" or (each.role == "phones" and not re.fullmatch(_OLD_PHONE_TIER, each.name))
        for each in case.tiers()
    )
    return any(unseen) and case.changed("excluded")


def _spelling(case: Remeasured) -> bool:
    return bool(re.search(_NOT_PLAIN_WORDS, case.transcript())) and _spoken(case.stored_tokens) != _spoken(case.tokens)


def _another_voice(case: Remeasured) -> bool:
    voice = case.found.voice
    several = voice is not None and voice.turns_from == FOUND and len(voice.speech_s) > 1
    return several or ANOTHER_VOICE in case.found.exclusions


def _unspoken_words(case: Remeasured) -> bool:
    guessed = _READING in case.stored.alignment and _READING not in case.found.alignment
    return guessed or len(_spoken(case.tokens)) < len(spell_out(case.transcript()))


def _spoken(tokens: pd.DataFrame) -> list[str]:
    return list(tokens.drop_duplicates("word_index").word)


_MEASURING: dict[str, Callable[[Remeasured], bool]] = {
    "A recording with gaps, joins or silence frames was not decoded as a player plays it.": _timeline,
    "The label ɒ was taken for the vowel of 'lot' in words that have that of 'thought'.": _thought_vowel,
    "The TextGrid's word tier was not found.": _word_tier,
    "Silences in brackets were taken for phones.": _bracketed_silences,
    "Another speaker's tier was passed over.": _other_speakers,
    "Numerals, labels, times or notes in the transcript were read as other words than were said.": _spelling,
    "Another voice was analysed together with the questioned one.": _another_voice,
    "Words that were not said were aligned to the speech.": _unspoken_words,
    "Speech that is foreign, copied or not in the transcript was analysed.": lambda case: bool(case.found.left_out),
}


def measuring_faults(recordings: list[Remeasured]) -> list[str]:
    return [fault for fault, met in _MEASURING.items() if any(map(met, recordings))]
