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

MATCH_COSINE = 0.45
"""Set so that under 1% of other people of the same sex reach it."""
MATCH_LEAD = 0.1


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
    several: bool = False,
) -> Voices:
    """Find who speaks when in 16 kHz `samples`, hearing only the 10 ms frames marked in `allowed`.

    `several` is the analyst's word that more than one person speaks. It parts two voices that would pass for one,
    and changes nothing if several are found without it.
    """
    from forensic_l1.measure.voices import grouping, segmentation, snippets, timeline

    heard = segmentation.Heard(samples, np.flatnonzero(allowed[: len(samples) // HOP]))
    if len(heard) == 0:
        return Voices()
    segments = segmentation.segment(
        heard, model=model, threads=threads, cache=cache, progress=lambda share: progress(0.9 * share)
    )
    with threadpool_limits(1, "blas"):
        cut = snippets.cut_snippets(heard, segments, lambda share: progress(0.9 + 0.1 * share))
        if len(cut.spans) == 0:
            return Voices()
        cut = grouping.whitened(cut)
        owners = grouping.owners_of(cut, several=several)
    spans, doubtful = timeline.lay_out(heard.frames, segments, heard.power, cut.spans, owners)
    order = dict.fromkeys(owner for _, _, owner in spans)
    names = {owner: f"Voice {number}" for number, owner in enumerate(order, 1)}
    weighted = cut.points * cut.seconds[:, None]
    return Voices(
        tuple(Turn(first / FRAMES_PER_S, last / FRAMES_PER_S, names[owner]) for first, last, owner in spans),
        tuple((first / FRAMES_PER_S, last / FRAMES_PER_S) for first, last in doubtful),
        {name: unit(weighted[owners == owner].sum(axis=0)) for owner, name in names.items()},
    )


def matching_voice(print: Array, voices: Voices) -> str | None:
    """The voice that is the same person as `print`, or None if nobody is close or several are."""
    ranked = sorted(((float(print @ other), name) for name, other in voices.prints.items()), reverse=True)
    if not ranked or ranked[0][0] < MATCH_COSINE:
        return None
    return None if len(ranked) > 1 and ranked[1][0] > ranked[0][0] - MATCH_LEAD else ranked[0][1]
