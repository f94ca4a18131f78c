"""Reading TextGrids with Praat's own reader, finding a speaker's tiers, and writing one speaker's."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
from parselmouth.praat import call, run

from forensic_l1.errors import InputError
from forensic_l1.inputs import phones
from forensic_l1.inputs.alignment import Interval, tiers_of, token_table
from forensic_l1.inputs.exports import textgrid_of_tiers
from forensic_l1.inputs.files import require_file
from forensic_l1.inputs.tiers import Tier, joined, speaker_and_role
from forensic_l1.inputs.turns import Turn, choose_speaker, speaker_key
from forensic_l1.storage import write_atomically

MAX_BYTES = 64 * 2**20
MAX_TOKENS = 250_000
MAX_TIERS = 200
_MIN_KNOWN_SHARE = 0.85
_MIN_SHARED_EDGES = 0.8
_EDGE_TOLERANCE_S = 0.011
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
    turns: tuple[Turn, ...] = ()
    """Every speaker's stretches, in order of time."""


def list_speakers(path: Path, *, name: str | None = None) -> list[str]:
    """The speakers who have phones."""
    return list(_phone_tiers(read_tiers(path, name or path.name)))


def read_textgrid(path: Path, *, speaker: str | None = None, name: str | None = None) -> Alignment:
    name = name or path.name
    tiers = read_tiers(path, name)
    speakers = _phone_tiers(tiers)
    if not speakers:
        raise InputError(
            f"{name}: no phone tier with phones in it was found among its interval tiers ({_names(tiers) or 'none'}). "
            "Name the tier 'phones', or give a transcript instead."
        )
    chosen = choose_speaker(list(speakers), speaker, name=name)
    phone_tier = speakers[chosen].intervals
    word_tier = _word_tier(speakers[chosen], tiers)
    tokens = token_table(phone_tier, word_tier.intervals if word_tier else [])
    notes = _unknown_labels(tokens, name) + _gaps(phone_tier)
    unused = [tier for tier in tiers if tier.role in ("words", "text", "unknown") and tier.spoken]
    if unused and not word_tier:
        wanted = f"{speakers[chosen].speaker} - words".removeprefix(" - ")
        notes.append(
            f"The phones were read without words: no word tier was recognised among {_names(unused)}. A word tier "
            f"is named {wanted!r}."
        )
    tokens.loc[tokens.end_s <= tokens.start_s, "excluded"] = "the interval has no length"
    stretches = _stretches(speakers, tiers)
    others = tuple((each.start_s, each.end_s) for other in stretches if other != chosen for each in stretches[other])
    turns = [Turn(each.start_s, each.end_s, voice) for voice in stretches for each in joined(stretches[voice])]
    return Alignment(tokens, chosen, others, tuple(notes), tuple(sorted(turns, key=lambda turn: turn.start_s)))


def read_tiers(path: Path, name: str) -> list[Tier]:
    """The interval tiers."""
    require_file(path, max_bytes=MAX_BYTES)
    try:
        grid = parselmouth.read(str(path))
    except parselmouth.PraatError as error:
        cause = str(error).splitlines()[0].replace(str(path.resolve()), name)
        raise InputError(f"{name}: Praat cannot read this TextGrid ({cause}) Export it again.") from error
    if not isinstance(grid, parselmouth.TextGrid):
        raise InputError(f"{name}: this is not a TextGrid. Choose the aligner's output.")
    count = call(grid, "Get number of tiers")
    if count > MAX_TIERS:
        raise InputError(f"{name}: there are more than the limit of {MAX_TIERS} tiers. Remove those not needed.")
    return [_tier(grid, number, name) for number in range(1, count + 1) if call(grid, "Is interval tier", number)]


def _tier(grid: parselmouth.TextGrid, number: int, name: str) -> Tier:
    if call(grid, "Get number of intervals", number) > MAX_TOKENS:
        raise InputError(f"{name}: a tier has more than the limit of {MAX_TOKENS:,} intervals. Split it.")
    listing = run(grid, _LIST_TIER, number, capture_output=True)[1]
    rows = (line.split("\t") for line in listing.split("\n") if line)
    try:
        intervals = [Interval(float(start), float(end), label.strip()) for start, end, label in rows]
    except ValueError as error:
        raise InputError(f"{name}: tier {number} has undefined times. Export it again.") from error
    tier_name = call(grid, "Get tier name", number).strip()
    return Tier(number, tier_name, *speaker_and_role(tier_name), intervals)


def _names(tiers: list[Tier]) -> str:
    return ", ".join(repr(tier.name) for tier in tiers)


def _phone_tiers(tiers: list[Tier]) -> dict[str, Tier]:
    """Each speaker's phones. Speakers whose tiers have the same name are told apart by the tier's number."""
    phone_tiers = [tier for tier in tiers if tier.role == "phones"]
    uses = Counter(tier.speaker for tier in phone_tiers)
    return {
        tier.speaker if uses[tier.speaker] == 1 else f"{tier.speaker} tier {tier.number}".strip(): tier
        for tier in phone_tiers
        if not all(phones.is_noise(each.label) for each in tier.spoken)
    }


def _word_tier(phone_tier: Tier, tiers: list[Tier]) -> Tier | None:
    """The word tier with the same speaker's name or, failing that, with the same boundaries."""
    word_tiers = [tier for tier in tiers if tier.role == "words" and tier.spoken]
    owners = [speaker_key(tier.speaker) for tier in tiers if tier.role == "phones" and tier.spoken]
    own = speaker_key(phone_tier.speaker)
    named = [tier for tier in word_tiers if speaker_key(tier.speaker) == own]
    if named and owners.count(own) == 1:
        return named[0]
    unclaimed = named or [tier for tier in word_tiers if speaker_key(tier.speaker) not in owners]
    fitting = [tier for tier in unclaimed if _shared_edges(tier, phone_tier) >= _MIN_SHARED_EDGES]
    return min(
        fitting,
        key=lambda tier: (-_shared_edges(tier, phone_tier), abs(tier.number - phone_tier.number)),
        default=None,
    )


def _shared_edges(word_tier: Tier, phone_tier: Tier) -> float:
    """The share of words that start where a phone starts."""
    phone_starts_s = np.sort([each.start_s for each in phone_tier.spoken])
    word_starts_s = np.array([each.start_s for each in word_tier.spoken])
    before = np.searchsorted(phone_starts_s, word_starts_s - _EDGE_TOLERANCE_S)
    after = np.searchsorted(phone_starts_s, word_starts_s + _EDGE_TOLERANCE_S)
    return float(np.mean(after > before))


def _stretches(speakers: dict[str, Tier], tiers: list[Tier]) -> dict[str, list[Interval]]:
    """When each speaker talks. A tier of turns also tells of speech that has no phones."""
    stretches = {speaker: tier.spoken for speaker, tier in speakers.items()}
    names = {speaker_key(speaker): speaker for speaker in speakers}
    for tier in tiers:
        if tier.role == "turns" and (tier.speaker or "" in speakers):
            stretches.setdefault(names.get(speaker_key(tier.speaker), tier.speaker), []).extend(tier.spoken)
    return stretches


def _unknown_labels(tokens: pd.DataFrame, name: str) -> list[str]:
    unknown = tokens.label[tokens.excluded.str.startswith("unknown phone")]
    listed = ", ".join(repr(label) for label in unknown.unique()[:12])
    if len(unknown) > (1 - _MIN_KNOWN_SHARE) * len(tokens):
        raise InputError(
            f"{name}: the phone tier is not English ARPAbet, IPA or SAMPA (unknown labels: {listed}). Align it "
            "with an English model, or add a phone set."
        )
    return [f"Unknown phone labels were left out: {listed}."] if len(unknown) else []


def _gaps(phone_tier: list[Interval]) -> list[str]:
    gaps = [a.end_s for a, b in zip(phone_tier, phone_tier[1:]) if abs(b.start_s - a.end_s) > 1e-3]
    if not gaps:
        return []
    return [
        f"The phone tier has {len(gaps)} gaps or overlaps, the first at {gaps[0]:.3f} s. Praat drops the "
        "interval after one of zero length."
    ]


def write_textgrid(path: Path, tokens: pd.DataFrame, *, duration_s: float) -> None:
    phone_tier, word_tier = tiers_of(tokens)
    write_atomically(path, textgrid_of_tiers({"words": word_tier, "phones": phone_tier}, duration_s=duration_s))
