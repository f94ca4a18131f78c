"""From a case's evidence to measured tokens, in the channel that the reference validated for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from forensic_l1.case.file import Recording
from forensic_l1.case.folder import Case
from forensic_l1.errors import InputError, Mismatch
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.inputs.spelling import read_transcript, spoken_words
from forensic_l1.inputs.textgrids import read_textgrid
from forensic_l1.measure.acoustics.quality import Quality, frames_within
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, frame_of, span_means, telephone_band
from forensic_l1.measure.alignment.fit import fitted
from forensic_l1.measure.extractors.chunks import STEPS_PER_S, gather
from forensic_l1.measure.signal import Signal
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.reference.conditions import Phones
from forensic_l1.storage import Array

OUTSIDE = "outside the chosen ranges"
OVERLAP = "another speaker is talking"
MIN_TOKENS_TO_CHECK = 25


@dataclass(frozen=True)
class Material:
    """One recording on its way through measurement. Each step fills in more."""

    name: str
    take: Signal
    format: str
    allowed: Array
    """The frames that the analyst's choices leave for the questioned speaker."""
    phones: Phones
    tokens: pd.DataFrame
    """Stretches of detected speech until there are phones."""
    quality: Quality
    words: list[str] = field(default_factory=list)
    source: str = "no text"
    late_s: float = 0.0
    notes: tuple[str, ...] = ()
    narrowband: bool = False
    chunks: list[Array] = field(default_factory=list)
    features: Array = field(default_factory=lambda: np.zeros(0))
    states: Array | None = None

    @property
    def duration_s(self) -> float:
        return len(self.take.samples) / RATE_HZ


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Name the file in a mismatch."""
    try:
        yield
    except Mismatch as error:
        raise Mismatch(f"{name}: {error}") from error


def read_material(case: Case, recording: Recording) -> Material:
    """Decode the audio, read any TextGrid and check its timing, and measure the recording's quality."""
    for evidence in filter(None, (recording.audio, recording.textgrid, recording.transcript)):
        case.check(evidence)
    grid = None if recording.typed_transcript else recording.textgrid
    alignment = read_textgrid(case.path(grid), speaker=recording.speaker, name=grid.name) if grid else None
    if recording.speaker and not recording.textgrid:
        raise InputError(
            f"{recording.audio.name}: a speaker can be chosen only from a TextGrid. Use time ranges instead."
        )
    audio = read_audio(case.path(recording.audio), channel=recording.channel, name=recording.audio.name)
    take = Signal(audio.samples, case.cache)
    allowed = _allowed(recording, len(take.tracks.mel))
    stretches = take.unlabelled(allowed)
    described = f"{audio.codec}, {audio.source_rate_hz} Hz, {audio.channels} channel{'s' * (audio.channels > 1)}"
    material = Material(recording.name, take, described, allowed, "none", stretches, take.quality(stretches))
    if recording.typed_transcript:
        words = spoken_words(recording.typed_transcript)
        return replace(material, phones="aligned", words=words, source="a typed transcript and the built-in aligner")
    if text := recording.transcript if grid is None else None:
        words = spoken_words(read_transcript(case.path(text)), name=text.name)
        return replace(material, phones="aligned", words=words, source=f"{text.name} and the built-in aligner")
    if grid is None or alignment is None:
        return material

    tokens, late_s, notes = alignment.tokens, 0.0, alignment.notes
    if len(tokens) >= MIN_TOKENS_TO_CHECK and len(stretches):
        with blaming(grid.name):
            tokens, late_s = fitted(take.tracks, tokens, narrowband=material.quality.narrowband, find_offset=True)
    if late_s:
        notes += (f"The TextGrid ran {abs(late_s) * 1000:.0f} ms {'late' if late_s > 0 else 'early'}, and was moved.",)
    tokens = _excluding(tokens, ~allowed, OUTSIDE)
    if alignment.others_s and recording.channel is None:
        spans_s = np.array(alignment.others_s) - late_s
        others = frames_within(spans_s[:, 0], spans_s[:, 1], len(allowed))
        tokens, allowed = _excluding(tokens, others, OVERLAP), allowed & ~others
    usable = tokens[tokens.excluded == ""]
    return replace(
        material,
        phones="textgrid",
        tokens=tokens,
        allowed=allowed & take.frames_of(tokens),
        quality=take.quality(usable) if len(stretches) else material.quality,
        source=grid.name + (f", speaker {alignment.speaker}" if recording.speaker else ""),
        late_s=late_s,
        notes=notes,
    )


def _allowed(recording: Recording, frames: int) -> Array:
    if not recording.ranges_s:
        return np.ones(frames, bool)
    for start_s, end_s in recording.ranges_s:
        if not start_s < end_s or start_s >= frames / FRAMES_PER_S:
            raise InputError(
                f"{recording.audio.name}: the range {start_s:g}-{end_s:g} s is empty or past the end "
                f"({frames / FRAMES_PER_S:.1f} s). Correct it."
            )
    start_s, end_s = np.array(recording.ranges_s).T
    return frames_within(start_s, end_s, frames)


def _excluding(tokens: pd.DataFrame, frames: Array, reason: str) -> pd.DataFrame:
    share = span_means(frames.astype(float), frame_of(tokens.start_s), frame_of(tokens.end_s))
    return tokens.assign(excluded=tokens.excluded.where(share < 0.25, reason))


def band_limited(material: Material) -> Material:
    """Bring audio to the telephone band that the reference's narrowband copies have."""
    return replace(material, take=Signal(telephone_band(material.take.samples), material.take.cache), narrowband=True)


def aligned(material: Material, progress: Progress = no_progress) -> Material:
    """Align the material's words to the allowed audio."""
    take, narrowband = material.take, material.narrowband or material.quality.narrowband
    steps = np.flatnonzero(material.allowed[:: FRAMES_PER_S // STEPS_PER_S])
    joined = take if material.allowed.all() else Signal(gather(take.samples, steps), take.cache)
    with blaming(f"{material.name}, aligned from {material.source.removesuffix(' and the built-in aligner')}"):
        tokens = joined.aligned(material.words, narrowband=narrowband, progress=partial(progress, "Aligning the words"))
        if joined is not take:
            skipped_s = (steps - np.arange(len(steps))) / STEPS_PER_S
            for name, nudge in (("start_s", 1e-6), ("end_s", -1e-6)):
                place = (tokens[name].to_numpy() * STEPS_PER_S + nudge).astype(int).clip(0, len(steps) - 1)
                tokens[name] = (tokens[name] + skipped_s[place]).round(6)
            tokens = _excluding(tokens, ~material.allowed, OUTSIDE)
        if len(tokens) >= MIN_TOKENS_TO_CHECK:
            tokens = fitted(take.tracks, tokens, narrowband=narrowband, find_offset=False)[0]
    return replace(material, phones="aligned", tokens=tokens)


def with_phones(material: Material, progress: Progress = no_progress) -> Material:
    """Align if there is a transcript, and measure every phone."""
    if material.words:
        material = aligned(material, progress)
    progress("Measuring the sounds", 0)
    narrowband = material.narrowband or material.quality.narrowband
    return replace(material, tokens=material.take.measured(material.tokens, narrowband=narrowband))
