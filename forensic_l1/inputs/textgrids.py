"""Reading TextGrids with Praat's own reader, finding a speaker's tiers, and writing them."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import parselmouth
import textgrid
from parselmouth.praat import call, run

from forensic_l1.errors import ChoiceNeeded, InputError
from forensic_l1.inputs import phones
from forensic_l1.inputs.alignment import Interval, tiers_of, token_table
from forensic_l1.inputs.files import require_file
from forensic_l1.storage import replacing

MAX_BYTES = 64 * 2**20
MAX_TOKENS = 250_000
_ROLES = {"phones": r"phones?|phonemes?|phons|phonalign|segments?|mau", "words": r"words?|tokensalign|ort(?:-mau)?"}
_SEPARATOR = r"[\s\-_:–]"
_MIN_KNOWN_SHARE = 0.85
# A Praat script lists a tier many times faster than one call from Python per interval.
_LIST_TIER = """
form List
    natural Tier
endform
n = Get number of intervals: tier
for i to n
    start = Get start time of interval: tier, i
    end = Get end time of interval: tier, i
    label$ = Get label of interval: tier, i
    label$ = backslashTrigraphsToUnicode$ (replace$ (replace$ (label$, newline$, " ", 0), tab$, " ", 0))
    appendInfoLine: start, tab$, end, tab$, label$
endfor
"""


@dataclass(frozen=True)
class Alignment:
    """One speaker's tokens, when other speakers talk, and what the reader noticed."""

    tokens: pd.DataFrame
    speaker: str = ""
    others_s: tuple[tuple[float, float], ...] = ()
    notes: tuple[str, ...] = ()


def list_speakers(path: Path) -> list[str]:
    return list(_Grid(path, path.name).speakers)


def read_textgrid(path: Path, *, speaker: str | None = None, name: str | None = None) -> Alignment:
    grid = _Grid(path, name or path.name)
    chosen = grid.choose(speaker)
    phone_tier = grid.speakers[chosen]
    word_numbers = grid.tiers("words").get(chosen, [])
    tokens = token_table(phone_tier, grid.intervals(word_numbers[0]) if word_numbers else [])
    unknown = tokens.label[tokens.excluded.str.startswith("unknown phone")]
    listed = ", ".join(repr(label) for label in unknown.unique()[:12])
    if len(unknown) > (1 - _MIN_KNOWN_SHARE) * len(tokens):
        raise InputError(
            f"{grid.name}: the phone tier is not English ARPAbet, IPA or SAMPA (unknown labels: {listed}). Align it "
            "with an English model, or add a phone set."
        )
    notes = [f"Unknown phone labels were left out: {listed}."] if len(unknown) else []
    gaps = [a.end_s for a, b in zip(phone_tier, phone_tier[1:]) if abs(b.start_s - a.end_s) > 1e-3]
    if gaps:
        notes.append(
            f"The phone tier has {len(gaps)} gaps or overlaps, the first at {gaps[0]:.3f} s. Praat drops the "
            "interval after one of zero length."
        )
    tokens.loc[tokens.end_s <= tokens.start_s, "excluded"] = "the interval has no length"
    others = tuple(
        (each.start_s, each.end_s)
        for other, tier in grid.speakers.items()
        if other != chosen
        for each in tier
        if each.label.lower() not in phones.SILENCES
    )
    return Alignment(tokens, chosen, others, tuple(notes))


class _Grid:
    def __init__(self, path: Path, name: str) -> None:
        require_file(path, max_bytes=MAX_BYTES)
        self.name = name
        try:
            self.grid = parselmouth.read(str(path))
        except parselmouth.PraatError as error:
            cause = str(error).splitlines()[0].replace(str(path.resolve()), name)
            raise InputError(f"{name}: Praat cannot read this TextGrid ({cause}) Export it again.") from error
        if not isinstance(self.grid, parselmouth.TextGrid):
            raise InputError(f"{name}: this is not a TextGrid. Choose the aligner's output.")
        self.names = {
            number: call(self.grid, "Get tier name", number).strip()
            for number in range(1, call(self.grid, "Get number of tiers") + 1)
            if call(self.grid, "Is interval tier", number)
        }
        self.speakers: dict[str, list[Interval]] = {}
        for speaker, numbers in self.tiers("phones").items():
            for number in numbers:
                tier = self.intervals(number)
                if any(each.label.lower() not in phones.SILENCES | phones.NOISES for each in tier):
                    self.speakers[speaker if len(numbers) == 1 else f"{speaker} tier {number}".strip()] = tier

    def tiers(self, role: str) -> dict[str, list[int]]:
        """Group the numbers of the tiers with this role by speaker."""
        role = _ROLES[role]
        patterns = (f"()(?:{role})", f"(.*?){_SEPARATOR}+(?:{role})", f"(?:{role}){_SEPARATOR}+(.*)")
        found: dict[str, list[int]] = {}
        for number, name in self.names.items():
            match = next(filter(None, (re.fullmatch(pattern, name, re.I) for pattern in patterns)), None)
            # WebMAUS's ORT-MAU and KAN-MAU hold words, not the phones of speakers named ORT and KAN.
            if match and match[1].upper() not in ("ORT", "KAN", "KAS", "MAS"):
                found.setdefault(match[1], []).append(number)
        return found

    def intervals(self, number: int) -> list[Interval]:
        if call(self.grid, "Get number of intervals", number) > MAX_TOKENS:
            raise InputError(f"{self.name}: a tier has more than the limit of {MAX_TOKENS:,} intervals. Split it.")
        listing = run(self.grid, _LIST_TIER, number, capture_output=True)[1]
        rows = (line.split("\t") for line in listing.split("\n") if line)
        try:
            return [Interval(float(start), float(end), label.strip()) for start, end, label in rows]
        except ValueError as error:
            raise InputError(f"{self.name}: tier {number} has undefined times. Export it again.") from error

    def choose(self, speaker: str | None) -> str:
        if not self.speakers:
            raise InputError(
                f"{self.name}: no phone tier with phones in it was found among its interval tiers "
                f"({', '.join(map(repr, self.names.values())) or 'none'}). Name the tier 'phones', or give a "
                "transcript instead."
            )
        choices = ", ".join(repr(each) if each else "none (the tiers name no speaker)" for each in self.speakers)
        if speaker is None and len(self.speakers) > 1:
            raise ChoiceNeeded(f"{self.name}: there are several speakers. Choose one (--speaker): {choices}.")
        if speaker is None:
            return next(iter(self.speakers))
        matches = [each for each in self.speakers if each.casefold() == speaker.strip().casefold()]
        if speaker not in self.speakers and len(matches) != 1:
            raise ChoiceNeeded(f"{self.name}: there is no speaker {speaker!r}. Choose one of: {choices}.")
        return speaker if speaker in self.speakers else matches[0]


def write_textgrid(path: Path, tokens: pd.DataFrame, *, duration_s: float) -> None:
    duration_s = max(round(duration_s, 4), round(float(tokens.end_s.max()), 4))
    grid = textgrid.TextGrid(maxTime=duration_s)
    phone_tier, word_tier = tiers_of(tokens)
    for name, intervals in (("words", word_tier), ("phones", phone_tier)):
        tier = textgrid.IntervalTier(name, maxTime=duration_s)
        reached_s = 0.0
        for start_s, end_s, label in intervals:
            start_s, end_s = max(round(start_s, 4), reached_s), round(end_s, 4)
            if end_s > start_s:
                tier.add(start_s, end_s, label)
                reached_s = end_s
        grid.append(tier)
    with replacing(path) as scratch:
        grid.write(str(scratch))
