"""Reading the analyst's choice of a voice, and asking for one."""

import re
from collections.abc import Sequence
from contextlib import suppress

from forensic_l1.errors import ChoiceNeeded
from forensic_l1.inputs.turns import Turn, choose_speaker
from forensic_l1.measure.turns.record import seconds_by_voice

_NEAR_S = 1.0
"""A time in a pause goes to the voice that is this near, if only one is."""
_TIMES_LISTED = 3
_WORTH_HEARING_S = 1.0


def named(voices: Sequence[str], typed: str | None) -> str | None:
    if typed is not None:
        with suppress(ChoiceNeeded):
            return choose_speaker(voices, typed, name="")
    return None


def joined_name(speaker: str, voice: str) -> str:
    """Names one of several voices that were found in the turns of a transcript's speaker."""
    return f"{speaker} / {voice}"


def split_name(typed: str | None) -> tuple[str | None, str | None]:
    parts = re.fullmatch(r"(.+?)\s*/\s*(voice\s*\d+)", typed or "", re.I)
    return (parts[1], parts[2]) if parts else (typed, None)


def speaking_at(turns: Sequence[Turn], at_s: float | None) -> str | None:
    """The one voice that is speaking at a time. `None` if nobody is, or several are."""
    if at_s is None:
        return None
    for reach_s in (0, _NEAR_S):
        voices = {each.voice for each in turns if each.start_s - reach_s <= at_s <= each.end_s + reach_s}
        if voices:
            return voices.pop() if len(voices) == 1 else None
    return None


def question(name: str, turns: Sequence[Turn], *, typed: str | None, at_s: float | None, found: bool) -> str:
    """`found` says that listening told the voices apart, so that it may have erred."""
    seconds = seconds_by_voice(turns)
    if typed is not None:
        problem = f"there is no speaker {typed!r}"
    elif at_s is not None:
        problem = f"no voice is clearly speaking alone at {at_s:g} s"
    else:
        problem = "several voices were found" if found else "there are several speakers"
    listing = "".join(f" {voice!r} {_speaks(voice, turns, total_s)}." for voice, total_s in seconds.items())
    remedy = "Choose one by its name (--speaker) or by a time at which it speaks (--voice-at)"
    if found and len(seconds) > 1:
        remedy += ", or listen and state that it is all one voice (--one-voice)"
    return f"{name}: {problem}.{listing} {remedy}."


def _speaks(voice: str, turns: Sequence[Turn], total_s: float) -> str:
    own = [each for each in turns if each.voice == voice]
    examples = [each for each in own if each.end_s - each.start_s >= _WORTH_HEARING_S] or own
    times = ", ".join(f"{each.start_s:.1f} to {each.end_s:.1f} s" for each in examples[:_TIMES_LISTED])
    minutes, seconds = divmod(round(total_s), 60)
    length = f"{minutes} min {seconds} s" if minutes else f"{seconds} s"
    return f"speaks for {length}, first from {times}"
