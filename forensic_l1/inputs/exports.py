"""Turns, words and phones as the contents of TextGrid and ELAN files."""

import mimetypes
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
import textgrid

from forensic_l1.inputs.alignment import Interval, tiers_of
from forensic_l1.inputs.spelling import UNSURE
from forensic_l1.inputs.tiers import NO_TEXT, joined
from forensic_l1.inputs.turns import Utterance

_TEXTGRID_DECIMALS = 4
_ELAN_DECIMALS = 3


def textgrid_bytes(utterances: Sequence[Utterance], tokens: Mapping[str, pd.DataFrame], *, duration_s: float) -> bytes:
    """A TextGrid with the tiers `NAME - turns`, `NAME - words` and `NAME - phones` for each voice."""
    tiers = {
        _tier_name(voice, role): intervals
        for voice, roles in _voices(utterances, tokens, duration_s).items()
        for role, intervals in roles.items()
    }
    return textgrid_of_tiers(tiers, duration_s=duration_s)


def elan_bytes(
    utterances: Sequence[Utterance],
    tokens: Mapping[str, pd.DataFrame],
    *,
    duration_s: float,
    recording_name: str | None = None,
) -> bytes:
    """An ELAN file with each voice's turns and words. ELAN looks for `recording_name` beside the file."""
    import pympi

    document = pympi.Elan.Eaf(author="")
    document.remove_tier("default")
    if recording_name:
        kind = mimetypes.guess_type(recording_name)[0] or "unknown"
        document.add_linked_file(f"file:///{recording_name}", f"./{recording_name}", kind)
    for voice, roles in _voices(utterances, tokens, duration_s).items():
        for role in ("turns", "words"):
            name = _tier_name(voice, role)
            document.add_tier(name, part=_printable(voice) or None)
            for start_s, end_s, label in _in_sequence(roles[role], _ELAN_DECIMALS):
                document.add_annotation(name, round(start_s * 1000), round(end_s * 1000), label)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "turns.eaf"
        document.to_file(str(path))
        return path.read_bytes()


def textgrid_of_tiers(tiers: Mapping[str, list[Interval]], *, duration_s: float) -> bytes:
    ends_s = [each.end_s for intervals in tiers.values() for each in intervals]
    duration_s = round(float(max([duration_s, *ends_s])), _TEXTGRID_DECIMALS)
    grid = textgrid.TextGrid(maxTime=duration_s)
    for name, intervals in tiers.items():
        # The library doubles the quotation marks in labels, but not in names.
        tier = textgrid.IntervalTier(name.replace('"', '""'), maxTime=duration_s)
        for interval in _in_sequence(intervals, _TEXTGRID_DECIMALS):
            tier.add(*interval)
        grid.append(tier)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tiers.TextGrid"
        grid.write(str(path))
        return path.read_bytes()


def _voices(
    utterances: Sequence[Utterance], tokens: Mapping[str, pd.DataFrame], duration_s: float
) -> dict[str, dict[str, list[Interval]]]:
    """Each voice's turns, words and phones. An utterance with no start has no place on a tier."""
    timed = sorted(((each.start_s, each) for each in utterances if each.start_s is not None), key=lambda pair: pair[0])
    following_s = [start_s for start_s, _ in timed[1:]] + [duration_s]
    turns: dict[str, list[Interval]] = {}
    for (start_s, each), next_s in zip(timed, following_s):
        end_s = next_s if each.end_s is None else each.end_s
        turns.setdefault(each.speaker, []).append(Interval(start_s, end_s, each.text.strip()))
    voices = {}
    for voice in dict.fromkeys([*turns, *tokens]) or [""]:
        phone_tier, word_tier = _marked_tiers(tokens[voice]) if len(tokens.get(voice, ())) else ([], [])
        # One tier cannot hold overlapping turns, so they become one.
        own_turns = joined(turns[voice], max_pause_s=-1e-3) if voice in turns else joined(word_tier)
        labelled = [each._replace(label=each.label.strip() or NO_TEXT) for each in own_turns]
        voices[voice] = {"turns": labelled, "words": word_tier, "phones": phone_tier}
    return voices


def _marked_tiers(tokens: pd.DataFrame) -> tuple[list[Interval], list[Interval]]:
    if "unsure" in tokens:
        unsure = tokens.unsure.eq(True).groupby(tokens.word_index).transform("any")
        tokens = tokens.assign(word=tokens.word.mask(unsure, tokens.word + UNSURE))
    return tiers_of(tokens)


def _tier_name(voice: str, role: str) -> str:
    return f"{_printable(voice)} - {role}" if voice else role


def _printable(text: str) -> str:
    """One line, without the control characters that XML forbids."""
    return re.sub(r"[\x00-\x20\ufffe\uffff]+", " ", text)


def _in_sequence(intervals: list[Interval], decimals: int) -> Iterator[Interval]:
    """Round the times, and leave each interval only what the one before does not cover."""
    reached_s = 0.0
    for start_s, end_s, label in intervals:
        start_s, end_s = max(round(start_s, decimals), reached_s), round(end_s, decimals)
        if end_s > start_s:
            yield Interval(start_s, end_s, _printable(label))
            reached_s = end_s
