"""Cutting a speaker's speech into the chunks that the encoder hears, one at a time."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.acoustics.spectra import excerpt
from forensic_l1.storage import Array

STEP = 320
"""Samples per encoder frame."""
STEPS_PER_S = RATE_HZ // STEP
MAX_STEPS = 1500
_WORDS_PER_CHUNK = 35
_TOKENS_PER_CHUNK = 110
_MARGIN_STEPS = 4


def assign_chunks(tokens: pd.DataFrame, *, multiple_of: int = 1) -> Array:
    """Number each token's chunk. Readers of one text are cut at the same words."""
    has_words = bool((tokens.word_index >= 0).any())
    items = np.maximum.accumulate(tokens.word_index.to_numpy()) if has_words else np.arange(len(tokens))
    distinct, position = np.unique(items, return_inverse=True)
    size = _WORDS_PER_CHUNK if has_words else _TOKENS_PER_CHUNK
    count = multiple_of * max(1, round(len(distinct) / size / multiple_of))
    return np.searchsorted(np.arange(1, count) * len(distinct) // count, position, "right")


def chunk_steps(tokens: pd.DataFrame, *, multiple_of: int = 1) -> list[Array]:
    """List each chunk's 20 ms steps: its tokens and a margin, without pauses or anyone else's turns."""
    first = np.floor(tokens.start_s.to_numpy() * STEPS_PER_S + 1e-6).astype(int) - _MARGIN_STEPS
    last = np.ceil(tokens.end_s.to_numpy() * STEPS_PER_S - 1e-6).astype(int) + _MARGIN_STEPS
    chunk = assign_chunks(tokens, multiple_of=multiple_of)
    steps = []
    for number in np.unique(chunk):
        rows = chunk == number
        covered = np.unique(np.concatenate([np.arange(a, b) for a, b in zip(first[rows], last[rows])]))
        steps += np.array_split(covered, -(-len(covered) // MAX_STEPS))
    return steps


def span_of(steps: Array) -> tuple[float, float]:
    """When a chunk's tokens start and end, in seconds."""
    return (steps[0] + _MARGIN_STEPS) / STEPS_PER_S, (steps[-1] + 1 - _MARGIN_STEPS) / STEPS_PER_S


def gather(samples: Array, steps: Array) -> Array:
    """Join the audio of these steps."""
    runs = np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1)
    return np.concatenate([excerpt(samples, run[0] * STEP, (run[-1] + 1) * STEP) for run in runs])


def pool_states(chunks: list[Array], states_of: Callable[[Array], Array], tokens: pd.DataFrame, *, width: int) -> Array:
    """Average the encoder's states over each token, a chunk at a time. A token that no chunk heard gets NaN."""
    first = np.rint(tokens.start_s.to_numpy() * STEPS_PER_S).astype(int)
    last = np.maximum(np.rint(tokens.end_s.to_numpy() * STEPS_PER_S).astype(int), first + 1)
    borders = [(before[-1] + 1 + after[0]) / 2 for before, after in zip(chunks, chunks[1:])]
    owner = np.searchsorted(borders, (first + last) / 2, "right")
    pooled = np.full((len(first), width), np.nan, np.float16)
    for number in np.unique(owner):
        steps, rows = chunks[number], np.flatnonzero(owner == number)
        inside = (steps >= first[rows, None]) & (steps < last[rows, None])
        rows, inside = rows[inside.any(axis=1)], inside[inside.any(axis=1)]
        weights = sparse.csr_array(inside / inside.sum(axis=1, keepdims=True), dtype=np.float32)
        pooled[rows] = weights @ states_of(steps).astype(np.float32)
    return pooled
