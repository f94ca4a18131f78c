"""Aligning one section of a transcript in its own piece of the recording."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import ndimage

from forensic_l1.errors import Mismatch
from forensic_l1.measure.acoustics.quality import detect_speech
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP, excerpt
from forensic_l1.measure.acoustics.tracks import Tracks
from forensic_l1.measure.alignment import aligner
from forensic_l1.measure.alignment.aligner import Entry, Word
from forensic_l1.measure.alignment.belonging import Found, Run, judged, without_chance_runs
from forensic_l1.measure.alignment.comparing import has_glaring_omission, mended, went_wrong
from forensic_l1.measure.alignment.locating import FRAMES_PER_STEP, Heard, Located, gains, locate
from forensic_l1.measure.alignment.sound_model import features_of, mel_powers
from forensic_l1.storage import Array

_MIN_FRAMES = 10
_BLOCK_FRAMES = 30 * FRAMES_PER_S
_MARGIN_FRAMES = 30
"""How much of the pause on each side of a run of words is aligned with it."""
_MIN_MARGIN_FRAMES = 2


@dataclass(frozen=True)
class Passage:
    """A section's words and audio. Some audio beyond its reach is there to show the voice and the channel."""

    entries: tuple[Entry, ...]
    samples: Array
    tracks: Tracks
    allowed: Array
    frames: range
    slack_frames: int
    """As in `Section`, with frames counted from the start of this audio."""
    narrowband: bool


@dataclass(frozen=True)
class _Audio:
    """The allowed frames within a passage's reach, end to end."""

    frames: Array
    restored: Array
    snr_db: Array
    heard: Heard


def align_passage(passage: Passage, progress: Callable[[float], None]) -> Found:
    """With no times, keep the plain alignment if it holds. Otherwise align each run of the located words."""
    frames = np.flatnonzero(passage.allowed)
    reach = (passage.frames.start - passage.slack_frames, passage.frames.stop + passage.slack_frames)
    within = slice(*frames.searchsorted(reach))
    if len(frames[within]) < _MIN_FRAMES:
        return Found({}, {}, 0.0)
    restored, snr_db = _restored(_gathered(passage.samples, frames), narrowband=passage.narrowband)
    heard = _heard(passage, restored, frames, within)
    audio = _Audio(frames[within], restored[within], snr_db[within], heard)

    located = locate(heard, passage.entries, lambda share: progress(share / 4))
    rough = judged(heard, passage.entries, located, lambda _: progress(0.25))
    plain = _plain_if_it_holds(passage, audio, located, rough, lambda share: progress(0.25 + share / 2))
    found = plain or _run_by_run(passage, audio, located, rough, lambda share: progress(0.75 + share / 4))
    words = {index: aligner.moved(word, audio.frames[word[0][0]] - word[0][0]) for index, word in found.words.items()}
    return replace(found, words=words)


def _plain_if_it_holds(
    passage: Passage, audio: _Audio, located: Located, rough: Found, progress: Callable[[float], None]
) -> Found | None:
    untranscribed = located.off_text & np.repeat(audio.heard.speech, FRAMES_PER_STEP)
    phone_counts = [len(entry.sounds[0]) for entry in passage.entries]
    if audio.heard.timed or rough.is_chance or has_glaring_omission(rough, phone_counts, untranscribed):
        return None
    words = _plain(passage, audio.frames, progress)
    plain = Found(words, gains(audio.heard, words), rough.lead)
    return plain if words and not went_wrong(plain, rough, untranscribed) else None


def _run_by_run(
    passage: Passage, audio: _Audio, located: Located, rough: Found, progress: Callable[[float], None]
) -> Found:
    """Have PocketSphinx refine each run, and choose among each word's pronunciations."""
    if rough.is_chance and not audio.heard.timed:
        return rough
    spans = dict(_runs(located, audio.frames))
    words: dict[int, Word] = {}
    for run in without_chance_runs(audio.heard, passage.entries, rough, list(spans)):
        span, entries = spans[run], [passage.entries[index] for index in run]
        progress(span.start / len(audio.frames))
        samples, snr_db = audio.restored[span].ravel(), float(audio.snr_db[span].mean())
        try:
            fine = aligner.align_window(samples, entries, snr_db=snr_db, must_finish=True)
            words |= {index: aligner.moved(word, span.start) for index, word in zip(run, fine)}
        except Mismatch:
            words |= {index: rough.words[index] for index in run}
    return mended(Found(words, gains(audio.heard, words), rough.lead), rough)


def _gathered(samples: Array, frames: Array) -> Array:
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    return np.concatenate([excerpt(samples, run[0] * HOP, (run[-1] + 1) * HOP) for run in runs])


def _restored(samples: Array, *, narrowband: bool) -> tuple[Array, Array]:
    """For each frame, its restored samples and the SNR of the block around it."""
    rows = samples.reshape(-1, HOP).astype(np.float32)
    snr_db = np.zeros(len(rows))
    edges = np.linspace(0, len(rows), len(rows) // _BLOCK_FRAMES + 2).astype(int)
    for first, last in pairwise(edges):
        block, snr_db[first:last] = aligner.restored(rows[first:last].ravel(), narrowband=narrowband)
        rows[first:last] = block.reshape(-1, HOP)
    return rows, snr_db


def _heard(passage: Passage, restored: Array, frames: Array, within: slice) -> Heard:
    speech = detect_speech(passage.tracks, passage.allowed)[frames]
    blocks = np.array_split(restored, len(restored) // _BLOCK_FRAMES + 1)
    features = features_of(np.concatenate([mel_powers(block.ravel()) for block in blocks]), speech)
    steps = slice(within.start, within.stop, FRAMES_PER_STEP)
    step_frames = frames[steps]
    # A step holds two frames, and a gap may lie between them or before the first.
    second_frames = frames[np.minimum(np.arange(len(frames))[steps] + 1, within.stop - 1)]
    after_gap = np.diff(second_frames, prepend=step_frames[0] - 1) > FRAMES_PER_STEP
    inside_by = np.minimum(step_frames - passage.frames.start, passage.frames.stop - step_frames)
    breaks = after_gap.copy()
    breaks[0] |= step_frames[0] > passage.frames.start - passage.slack_frames or not passage.slack_frames
    breaks[-1] |= second_frames[-1] + 1 < passage.frames.stop + passage.slack_frames or not passage.slack_frames
    barred = after_gap.copy()
    barred[-1] |= second_frames[-1] == step_frames[-1]
    return Heard(
        features=features[steps],
        speech=speech[steps],
        barred=barred,
        near_break=ndimage.maximum_filter1d(breaks, 5),
        near_edge=inside_by < passage.slack_frames,
        outside=np.maximum(-inside_by, 0) / max(passage.slack_frames, 1),
        timed=passage.slack_frames > 0,
    )


def _plain(passage: Passage, frames: Array, progress: Callable[[float], None]) -> dict[int, Word]:
    """Every word in order, by its place in `frames`. Empty if that cannot be done with no word across a gap."""
    # The audio is cut on the encoder's 20 ms grid, as it was for the cases that users have stored.
    taken = np.flatnonzero(np.repeat(passage.allowed[::2], 2))
    samples = passage.samples if passage.allowed.all() else _gathered(passage.samples, taken)
    try:
        words = aligner.force(samples, passage.entries, narrowband=passage.narrowband, progress=progress)
    except Mismatch:
        return {}
    placed = {}
    for index, word in enumerate(words):
        covered = taken[word[0][0] : word[-1][1]]
        first = int(frames.searchsorted(covered[0]))
        is_whole = covered[-1] - covered[0] == len(covered) - 1
        if not is_whole or not np.array_equal(frames[first : first + len(covered)], covered):
            return {}
        placed[index] = aligner.moved(word, first - word[0][0])
    return placed


def _runs(located: Located, frames: Array) -> Iterator[tuple[Run, slice]]:
    """Words that follow each other with nothing but pauses between, and the frames in which to align them."""
    indices = list(located.words)
    if not indices:
        return
    starts = np.array([word[0][0] for word in located.words.values()])
    ends = np.array([word[-1][1] for word in located.words.values()])
    gaps = np.concatenate([[0], np.flatnonzero(np.diff(frames) > 1) + 1, [len(frames)]])
    piece = gaps.searchsorted(starts, "right") - 1
    off_text_before = np.append(0, np.cumsum(located.off_text))
    interrupted = (off_text_before[starts[1:]] > off_text_before[ends[:-1]]) | (np.diff(piece) > 0)
    middles = (ends[:-1] + starts[1:]) // 2
    earliest = np.maximum(np.append(0, middles), gaps[piece])
    latest = np.minimum(np.append(middles, len(frames)), gaps[piece + 1])

    waiting = np.split(np.arange(len(indices)), np.flatnonzero(interrupted) + 1)[::-1]
    while waiting:
        run = waiting.pop()
        first, last = run[0], run[-1]
        if ends[last] - starts[first] > _BLOCK_FRAMES and len(run) > 1:
            middle = run[len(run) // 4 : -(len(run) // 4) - 1]
            cut = middle[np.argmax(starts[middle + 1] - ends[middle])] + 1
            waiting += [run[run >= cut], run[run < cut]]
            continue
        start = max(earliest[first], starts[first] - _margin(located.quiet[: starts[first]][::-1]))
        # PocketSphinx scores every second frame: the same ones as in the plain alignment give the same boundaries.
        start += frames[start] % 2
        stop = min(latest[last], ends[last] + _margin(located.quiet[ends[last] :]))
        yield tuple(indices[number] for number in run), slice(start, stop)


def _margin(quiet: Array) -> int:
    """How many of these frames to take: those before any other speech."""
    return max(_MIN_MARGIN_FRAMES, int(np.cumprod(quiet[:_MARGIN_FRAMES]).sum()))
