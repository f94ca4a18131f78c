"""From a recording to its voices and their turns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from forensic_l1.inputs.turns import Turn
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP
from forensic_l1.measure.voices.embedding import unit
from forensic_l1.storage import Array

SURE_CHANCE = 0.9
MATCH_COSINE = 0.6
MATCH_LEAD = 0.1
_MIN_VOICE_S = (1.0, 20.0)
_MIN_VOICE_SHARE = 0.03


@dataclass(frozen=True)
class Voices:
    turns: tuple[Turn, ...] = ()
    """In time order, each confidently of one voice alone. Voices are numbered in order of their first turns."""
    doubtful_s: tuple[tuple[float, float], ...] = ()
    """The starts and ends of speech that is in no turn: overlaps, and speech that may be anybody's."""
    prints: dict[str, Array] = field(default_factory=dict)
    """Each voice's embedding, by name. It is empty if nobody speaks."""


def find_voices(
    samples: Array,
    allowed: Array,
    *,
    model: Path,
    threads: int,
    cache: Path | None,
    progress: Callable[[float], None],
) -> Voices:
    """Find who speaks when in 16 kHz `samples`, hearing only the 10 ms frames marked in `allowed`."""
    from forensic_l1.measure.voices import grouping, segmentation, snippets, timeline

    heard = segmentation.Heard(samples, np.flatnonzero(allowed[: len(samples) // HOP]))
    if len(heard) == 0:
        return Voices()
    segments = segmentation.segment(
        heard, model=model, threads=threads, cache=cache, progress=lambda share: progress(0.9 * share)
    )
    power = snippets.loudness(heard)
    with threadpool_limits(1, "blas"):
        cut = snippets.cut_snippets(heard, segments, power, lambda share: progress(0.9 + 0.1 * share))
        if len(cut.spans) == 0:
            return Voices()
        owners = _owners(grouping.group(cut), cut.seconds)
    spans, doubtful = timeline.lay_out(heard.frames, segments, power, cut.spans, owners)
    order = dict.fromkeys(owner for _, _, owner in spans)
    names = {owner: f"Voice {number}" for number, owner in enumerate(order, 1)}
    weighted = cut.points * cut.seconds[:, None]
    return Voices(
        tuple(Turn(first / FRAMES_PER_S, last / FRAMES_PER_S, names[owner]) for first, last, owner in spans),
        tuple((first / FRAMES_PER_S, last / FRAMES_PER_S) for first, last in doubtful),
        {name: unit(weighted[owners == owner].sum(axis=0)) for owner, name in names.items()},
    )


def _owners(chances: Array, seconds: Array) -> Array:
    """Each snippet's voice, or -1 if it is unsure. A group that is too small to be a voice is unsure."""
    sure = chances > SURE_CHANCE
    sizes_s = seconds @ sure
    enough_s = np.clip(_MIN_VOICE_SHARE * seconds.sum(), *_MIN_VOICE_S)
    sure &= sizes_s >= min(enough_s, sizes_s.max())
    return np.where(sure.any(axis=1), sure.argmax(axis=1), -1)


def matching_voice(print: Array, voices: Voices) -> str | None:
    """The voice that is the same person as `print`, or None if nobody is close or several are."""
    ranked = sorted(((float(print @ other), name) for name, other in voices.prints.items()), reverse=True)
    if not ranked or ranked[0][0] < MATCH_COSINE:
        return None
    return None if len(ranked) > 1 and ranked[1][0] > ranked[0][0] - MATCH_LEAD else ranked[0][1]
