"""Propositions over one or several L1s, and the likelihood ratio between two of them."""

import difflib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forensic_l1.errors import InputError
from forensic_l1.evidence.calibration import log_softmax
from forensic_l1.evidence.metrics import Trials
from forensic_l1.storage import Array

OTHER = "other"
REST = "rest"
_PATH_STEPS = 400


@dataclass(frozen=True)
class Propositions:
    """Each side's weight on every L1 of a reference. Each side sums to 1, and they do not overlap."""

    h1: Array
    h2: Array

    @classmethod
    def between(cls, first: int, second: int, count: int) -> "Propositions":
        return cls(np.eye(count)[first], np.eye(count)[second])

    def log_lr(self, log_likelihoods: Array) -> Array:
        """A side's likelihood is the weighted mean of its L1s' likelihoods (the last axis)."""
        h1, h2 = (
            np.logaddexp.reduce(log_likelihoods[..., side > 0] + np.log(side[side > 0]), axis=-1)
            for side in (self.h1, self.h2)
        )
        return h1 - h2

    def trials(self, log_likelihoods: Array, labels: Array) -> Trials:
        log_lrs = self.log_lr(log_likelihoods)
        counts = np.bincount(labels, minlength=len(self.h1))
        h1, h2 = (side[labels] / counts[labels] for side in (self.h1, self.h2))
        in_h1, in_h2 = h1 > 0, h2 > 0
        weights = h1[in_h1] / h1.sum(), h2[in_h2] / h2.sum()
        return Trials(log_lrs[in_h1], log_lrs[in_h2], *weights, labels[in_h1], labels[in_h2])

    def direction(self, start: Array, end: Array) -> Array:
        """The mean gradient of the log LR on the straight path between two sets of log likelihoods.

        Its product with `end - start` is the change in the log LR, which lets that change be split into
        terms even when a side names several L1s.
        """
        path = start + np.outer((np.arange(_PATH_STEPS) + 0.5) / _PATH_STEPS, end - start)
        gradient = np.zeros(len(start))
        for side, sign in ((self.h1, 1), (self.h2, -1)):
            gradient[side > 0] = sign * np.exp(log_softmax(path[:, side > 0] + np.log(side[side > 0]))).mean(axis=0)
        return gradient


def parse_propositions(h1: str, h2: str, l1s: Sequence[str]) -> Propositions:
    """Read `mandarin`, `mandarin,cantonese`, `mandarin:3,cantonese:1` or, for H2, `rest`."""
    if not h1.strip() or not h2.strip():
        raise InputError("State both propositions (--h1 and --h2), or neither.")
    if h1.strip().casefold() == REST:
        raise InputError(f"'{REST}' means every L1 outside H1, so only H2 can use it. Swap the propositions.")
    first = _weights(h1, l1s)
    second = (first == 0).astype(float) if h2.strip().casefold() == REST else _weights(h2, l1s)
    if shared := [l1 for l1, a, b in zip(l1s, first, second) if a and b]:
        raise InputError(f"The propositions overlap: both name {', '.join(shared)}. Keep each L1 on one side.")
    if not second.any():
        raise InputError("H1 names every L1 of the reference, which leaves none for H2. Name fewer.")
    for side, text in ((first, h1), (second, h2)):
        if [l1 for l1, weight in zip(l1s, side) if weight] == [OTHER] and text.strip().casefold() != REST:
            raise InputError(
                f"'{OTHER}' is a mix of many languages and describes none, so it cannot be a proposition by itself. "
                f"Use '{REST}', or build a reference that has the L1 in question."
            )
    return Propositions(first / first.sum(), second / second.sum())


def _weights(text: str, l1s: Sequence[str]) -> Array:
    weights = np.zeros(len(l1s))
    for item in filter(str.strip, re.split("[,;]", text)):
        name, _, number = (" ".join(part.split()).casefold() for part in item.partition(":"))
        if name not in l1s:
            close = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name, l1s, 1, 0.8))
            raise InputError(
                f"The reference has no L1 called {name!r}, so no likelihood ratio can be given for it.{close} It "
                f"lists: {', '.join(l1s)}. To test another L1, build a reference that has it (forensic-l1 reference "
                "build)."
            )
        try:
            weight = float(number or 1)
        except ValueError:
            weight = math.nan
        if not 1e-6 <= weight <= 1e9:
            raise InputError(f"The weight in {item.strip()!r} is not a positive number. Write it as {name}:2.")
        weights[l1s.index(name)] = weight
    if not weights.any():
        raise InputError(f"The proposition {text!r} names no L1. Choose from: {', '.join(l1s)}.")
    return weights
