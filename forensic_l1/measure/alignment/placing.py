"""Placing a transcript's lines in the audio that may be heard, whatever the transcript leaves out or adds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from forensic_l1.inputs.lexicon import Pronouncer
from forensic_l1.measure.acoustics.quality import detect_speech, frames_within
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP
from forensic_l1.measure.acoustics.tracks import Tracks
from forensic_l1.measure.alignment import aligner, fit
from forensic_l1.measure.alignment.aligner import Entry, Word
from forensic_l1.measure.alignment.belonging import Found, check_belonging, without_strays
from forensic_l1.measure.alignment.lines import Line, Section, sections_of
from forensic_l1.measure.alignment.passages import Passage, align_passage
from forensic_l1.parallel import spread
from forensic_l1.storage import Array, Arrays, cached, content_key

__all__ = ["Line", "Placed", "Pronouncer", "place_words"]

VERSION = 2
_STAGE = "aligned"
_CONTEXT_FRAMES = 3 * FRAMES_PER_S
_MIN_FRAMES_TO_SPREAD = 180 * FRAMES_PER_S
"""Less than this is aligned sooner than more processes start."""
_MIN_TOKENS_TO_CHECK = 25
_MIN_PHONE_FRAMES = 2
_WORD_REACH_FRAMES = 10
_MIN_UNTRANSCRIBED_FRAMES = 50
_BRIDGED_PAUSE_FRAMES = 100


@dataclass(frozen=True)
class Placed:
    tokens: pd.DataFrame
    """In time order. `word_index` counts through all the lines' words, placed or not."""
    generated: Array
    """For each token, whether its word's pronunciation was generated."""
    unplaced_words: int
    untranscribed_s: tuple[tuple[float, float], ...]
    """Spans of allowed speech that no word covers."""


def place_words(
    samples: Array,
    tracks: Tracks,
    lines: Sequence[Line],
    allowed: Array,
    *,
    narrowband: bool,
    pronouncer: Pronouncer,
    cache: Path | None,
    threads: int,
    progress: Callable[[float], None],
) -> Placed:
    """Align the lines to the `allowed` frames. Raise `Mismatch` if the text as a whole is not this recording's."""
    entries = [Entry(word, pronouncer.pronounce(word)) for line in lines for word in line.words]
    sections = sections_of(lines, len(allowed))
    pieces = [_piece(section, len(allowed)) for section in sections]
    passages = [
        Passage(
            entries=tuple(entries[index] for index in section.word_indices),
            samples=samples[piece.start * HOP : piece.stop * HOP if piece.stop < len(allowed) else None],
            tracks=Tracks(*(getattr(tracks, field.name)[piece] for field in fields(Tracks))),
            allowed=allowed[piece],
            frames=range(section.frames.start - piece.start, section.frames.stop - piece.start),
            slack_frames=section.slack_frames,
            narrowband=narrowband,
        )
        for section, piece in zip(sections, pieces)
    ]
    stored = zip(sections, pieces, list(_aligned(passages, cache, threads, progress)))
    found = without_strays([_found(arrays, section.word_indices, piece.start) for section, piece, arrays in stored])
    words = _without_overlaps(found)

    tokens = aligner.table([entries[index] for index in words], list(words.values()))
    tokens["word_index"] = np.array(list(words), int)[tokens.word_index]
    speech = detect_speech(tracks, allowed)
    covered = frames_within(tokens.start_s.to_numpy(), tokens.end_s.to_numpy(), len(allowed))
    untranscribed = speech & ~ndimage.maximum_filter1d(covered, 2 * _WORD_REACH_FRAMES + 1)
    if entries:
        check_belonging(found, len(words) / len(entries), 1 - untranscribed.sum() / max(speech.sum(), 1))
    if len(tokens) >= _MIN_TOKENS_TO_CHECK:
        tokens = fit.fitted(tracks, tokens, narrowband=narrowband, find_offset=False)[0]
    generated = np.array([bool(each.pronunciations) and not pronouncer.listed(each.spelling) for each in entries], bool)
    return Placed(
        tokens, generated[tokens.word_index], len(entries) - len(words), _spans_s(untranscribed, covered | ~allowed)
    )


def _piece(section: Section, frame_count: int) -> slice:
    """The section with its surroundings, from an even frame so that the recording's even frames stay even."""
    margin = section.slack_frames + _CONTEXT_FRAMES
    start, stop = np.clip([section.frames.start - margin, section.frames.stop + margin], 0, frame_count).tolist()
    return slice(start - start % 2, stop)


def _aligned(
    passages: list[Passage], cache: Path | None, threads: int, progress: Callable[[float], None]
) -> Iterator[Arrays]:
    waiting = [each for each in passages if cache is None or not (cache / _STAGE / f"{_key(each)}.npz").exists()]
    if not threads and len(waiting) > 1 and sum(len(each.frames) for each in waiting) >= _MIN_FRAMES_TO_SPREAD:
        yield from spread(partial(_stored, cache=cache), passages, "", lambda _, share: progress(share))
        return
    done = 0.0

    def onwards(number: int, share: float) -> None:
        nonlocal done
        done = max(done, (number + share) / len(passages))
        progress(done)

    for number, passage in enumerate(passages):
        onwards(number, 0)
        yield _stored(passage, cache=cache, progress=partial(onwards, number))


def _key(passage: Passage) -> str:
    settings = (passage.frames, passage.slack_frames, passage.narrowband, VERSION, aligner.VERSION)
    return content_key(passage.samples, passage.allowed, passage.entries, *settings)


def _stored(passage: Passage, *, cache: Path | None, progress: Callable[[float], None] = lambda _: None) -> Arrays:
    def compute() -> Arrays:
        found = align_passage(passage, progress)
        phones = [(index, first, last) for index, word in found.words.items() for first, last, _ in word]
        return {
            "phones": np.array(phones, int),
            "labels": np.array([label for word in found.words.values() for *_, label in word], str),
            "gains": np.array([found.gains[index] for index in found.words], float),
            "lead": np.array(found.lead),
        }

    return cached(cache, _STAGE, _key(passage), compute)


def _found(arrays: Arrays, word_indices: range, first_frame: int) -> Found:
    """A passage's stored words, counted through the whole text and timed in the whole recording."""
    words: dict[int, Word] = {}
    for (index, first, last), label in zip(arrays["phones"].tolist(), arrays["labels"].tolist()):
        words.setdefault(word_indices[index], []).append((first_frame + first, first_frame + last, label))
    return Found(words, dict(zip(words, arrays["gains"].tolist())), float(arrays["lead"]))


def _without_overlaps(found: Found) -> dict[int, Word]:
    """Put the words in time order. Where two lines claim the same audio, the word that fits better keeps it."""
    kept: dict[int, Word] = {}
    for index in sorted(found.words, key=lambda index: found.words[index][0][0]):
        word = found.words[index]
        while kept and (rival := kept[rival_index := next(reversed(kept))])[-1][1] > word[0][0]:
            earliest = max(word[0][0], rival[-1][0] + _MIN_PHONE_FRAMES)
            latest = min(rival[-1][1], word[0][1] - _MIN_PHONE_FRAMES)
            if earliest <= latest:
                border = (earliest + latest) // 2
                kept[rival_index] = [*rival[:-1], (rival[-1][0], border, rival[-1][2])]
                word = [(border, *word[0][1:]), *word[1:]]
            elif found.gains[index] > found.gains[rival_index]:
                del kept[rival_index]
            else:
                break
        else:
            kept[index] = word
    return kept


def _spans_s(untranscribed: Array, barred: Array) -> tuple[tuple[float, float], ...]:
    """Join the frames across short pauses that hold no `barred` frame, and pass over mere breaths and clicks."""
    frames = np.flatnonzero(untranscribed)
    breaks = (np.diff(frames) > _BRIDGED_PAUSE_FRAMES) | (np.diff(np.cumsum(barred)[frames]) > 0)
    runs = [run for run in np.split(frames, np.flatnonzero(breaks) + 1) if len(run) >= _MIN_UNTRANSCRIBED_FRAMES]
    return tuple((int(run[0]) / FRAMES_PER_S, int(run[-1] + 1) / FRAMES_PER_S) for run in runs)
