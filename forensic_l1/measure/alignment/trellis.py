"""The best path through a text that may leave it at any word, and return at that word or any later one.

Nothing is pruned, so no length of untranscribed speech or unspoken text can make the search lose its place.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forensic_l1.storage import Array

_BLOCK_STEPS = 250
_KEPT_CELLS = 20_000_000
"""Longer searches keep only each block's first scores, and work the rest out again on the way back."""


@dataclass(frozen=True)
class Trellis:
    """A chain of states: a pause, the first word's sounds, a pause, and so on, ending in a pause.

    After the chain comes one off-text state for each pause. All costs are in nats.
    """

    columns: Array
    """For each state, the column of the evidence that scores it."""
    pauses: Array
    """Where the pauses are in the chain."""
    hop_costs: Array
    """For each state in the chain, the cost of reaching it by passing over the one before."""
    skipping_costs: Array
    """For each pause, the cost of leaving out all the words before it."""
    switching_costs: Array
    """For each step, the cost of leaving the text or returning to it: between two words, and at either end."""

    @cached_property
    def _is_end(self) -> Array:
        return np.isin(self.pauses, self.pauses[[0, -1]]).astype(int)

    def best_path(self, evidence: Callable[[slice], Array]) -> tuple[Array, float]:
        """The state at each step, and the path's score. `evidence` gives the rows of a run of steps."""
        step_count = len(self.switching_costs)
        blocks = [slice(first, min(first + _BLOCK_STEPS, step_count)) for first in range(0, step_count, _BLOCK_STEPS)]
        scores = np.concatenate([np.full(len(self.hop_costs), -np.inf), -self.skipping_costs])
        scores[0] = 0
        keep = step_count * len(scores) <= _KEPT_CELLS
        passed, total = [], 0.0
        for block in blocks:
            rows = self._forward(scores, evidence(block), self.switching_costs[block])
            passed.append((scores, rows if keep else None))
            total += float(rows[-1].max())
            scores = rows[-1] - rows[-1].max()

        chain, off_text = np.split(scores, [len(self.hop_costs)])
        endings = np.concatenate([chain[-2:], off_text + self.skipping_costs - self.skipping_costs[-1]])
        state = len(chain) - 2 + int(endings.argmax())
        path = np.zeros(step_count, int)
        for block, (scores, kept) in zip(reversed(blocks), reversed(passed)):
            rows = self._forward(scores, evidence(block), self.switching_costs[block]) if kept is None else kept
            for step in reversed(range(block.start, block.stop)):
                path[step] = state
                state = self._previous(rows[step - block.start], state, self.switching_costs[step])
        return path, total + float(endings.max())

    def _forward(self, scores: Array, evidence: Array, switching_costs: Array) -> Array:
        """The best score of each state before the first step and after every step."""
        length = len(self.hop_costs)
        rows = np.empty((len(evidence) + 1, len(scores)), np.float32)
        rows[0] = scores
        for before, after, gains, switching_cost in zip(rows, rows[1:], evidence, switching_costs[:, self._is_end]):
            after[0] = before[0]
            np.maximum(before[1:length], before[: length - 1], out=after[1:length])
            np.maximum(after[2:length], before[: length - 2] - self.hop_costs[2:], out=after[2:length])
            after[self.pauses] = np.maximum(after[self.pauses], before[length:] - switching_cost)
            leaving = np.maximum.accumulate(before[self.pauses] + self.skipping_costs) - self.skipping_costs
            np.maximum(before[length:], leaving - switching_cost, out=after[length:])
            after += gains.take(self.columns)
        return rows

    def _previous(self, before: Array, state: int, switching_costs: Array) -> int:
        length = len(self.hop_costs)
        ways = {state: before[state]}
        if state >= length:
            pause = state - length
            leaving = before[self.pauses[: pause + 1]] + self.skipping_costs[: pause + 1]
            ways[self.pauses[leaving.argmax()]] = (
                leaving.max() - self.skipping_costs[pause] - switching_costs[self._is_end[pause]]
            )
        else:
            if state >= 1:
                ways[state - 1] = before[state - 1]
            if state >= 2:
                ways[state - 2] = before[state - 2] - self.hop_costs[state]
            pause = int(self.pauses.searchsorted(state))
            if self.pauses[pause] == state:
                ways[length + pause] = before[length + pause] - switching_costs[self._is_end[pause]]
        return int(max(ways, key=ways.__getitem__))
