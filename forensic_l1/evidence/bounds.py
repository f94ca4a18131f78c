"""Empirical lower and upper bounds on a likelihood ratio (ELUB; Vergeer and others, 2016)."""

import numpy as np

from forensic_l1.evidence.metrics import LN10, Trials

_STEP = 0.01 * LN10


def elub(trials: Trials) -> tuple[float, float]:
    """The natural-log LRs between which deciding by the system is no worse than deciding without it."""
    return -_upper(trials.swapped()), _upper(trials)


def _upper(trials: Trials) -> float:
    """Each side is charged one extra misleading speaker, so the bound stays below the H2 count plus one."""
    n1, n2 = trials.effective_counts
    largest = min(max(trials.h1.max(), trials.h2.max()), np.log(n2 + 1))
    if largest <= 0:
        return 0.0
    thresholds = np.arange(1, int(largest / _STEP) + 1) * _STEP
    missed = (n1 * (trials.h1_weights @ (trials.h1[:, None] <= thresholds)) + 1) / (n1 + 1)
    alarms = (n2 * (trials.h2_weights @ (trials.h2[:, None] > thresholds)) + 1) / (n2 + 1)
    harmful = np.flatnonzero(missed + np.exp(thresholds) * alarms > 1)
    return float(harmful[0] * _STEP if len(harmful) else largest)
