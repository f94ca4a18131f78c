"""Empirical lower and upper bounds on a likelihood ratio (ELUB; Vergeer and others, 2016)."""

from dataclasses import replace

import numpy as np

from forensic_l1.evidence.metrics import LN10, Trials
from forensic_l1.storage import Array

_STEP = 0.01 * LN10


def elub(trials: Trials) -> tuple[float, float]:
    """The natural-log LRs between which deciding by the system is no worse than deciding without it."""
    return -_upper(trials.swapped()), _upper(trials)


def _upper(trials: Trials) -> float:
    n1, n2 = trials.effective_counts
    largest = min(max(trials.h1.max(), trials.h2.max()), np.log(n2 + 1))
    if largest <= 0:
        return 0.0
    thresholds = np.arange(1, int(largest / _STEP) + 1) * _STEP
    missed = _charged(trials.h1_weights @ (trials.h1[:, None] <= thresholds), n1)
    alarms = _charged(trials.h2_weights @ (trials.h2[:, None] > thresholds), n2)
    harmful = np.flatnonzero(missed + np.exp(thresholds) * alarms > 1)
    return float(harmful[0] * _STEP if len(harmful) else largest)


def _charged(share: Array, count: Array | float) -> Array:
    """Each side is charged one extra misleading speaker, so the bound stays below the H2 count plus one."""
    return (count * share + 1) / (count + 1)


def held_out_bounded(trials: Trials) -> Trials:
    """Bound each speaker's LR by the other speakers' `elub`, as a new case's would be.

    Bounds that were fitted on a speaker hide that speaker's error, because a misleading LR pulls them in.
    """
    swapped = trials.swapped()
    h1 = _capped(trials, of_h1=True) - _capped(swapped, of_h1=False)
    h2 = _capped(trials, of_h1=False) - _capped(swapped, of_h1=True)
    return replace(trials, h1=h1, h2=h2)


def _capped(trials: Trials, *, of_h1: bool) -> Array:
    """One side's log LRs, held between 0 and the upper bound that each speaker's absence gives.

    Leaving a speaker out changes the error rates in a way that depends only on their L1, and on which side of the
    threshold they are. So the rates are found once for each L1, not for each speaker.
    """
    own, others = (trials.h1, trials.h2) if of_h1 else (trials.h2, trials.h1)
    if len(own) < 2 or own.max() <= 0:
        return np.zeros(len(own))
    n1, n2 = trials.effective_counts
    thresholds = np.arange(1, int(np.log(len(trials.h2) + 1) / _STEP) + 2) * _STEP
    missed, alarms = trials.h1[:, None] <= thresholds, trials.h2[:, None] > thresholds
    if of_h1:
        l1, weights, absent, count = _without_one(trials.h1_weights, trials.h1_labels)
        rest = np.exp(thresholds) * _charged(trials.h2_weights @ alarms, n2)
        shares = weights @ missed
        costs = [_charged(each, count) + rest for each in (shares, shares - absent)]
        h2_counts = np.full(len(own), n2)
    else:
        l1, weights, absent, count = _without_one(trials.h2_weights, trials.h2_labels)
        rest = _charged(trials.h1_weights @ missed, n1)
        shares = weights @ alarms
        costs = [rest + np.exp(thresholds) * _charged(each, count) for each in (shares - absent, shares)]
        h2_counts = count[l1, 0]
    harmful_if_above, harmful_if_below = (each > 1 + 1e-12 for each in costs)

    second, first = np.sort(own)[-2:]
    largest = np.minimum(np.maximum(np.where(own == first, second, first), others.max()), np.log(h2_counts + 1))
    # A threshold beyond the first that reaches the speaker's own LR could only set a bound that does not touch it.
    reaching = np.searchsorted(thresholds, own).clip(max=len(thresholds) - 1)
    earliest = np.where(harmful_if_above.any(axis=1), harmful_if_above.argmax(axis=1), np.inf)[l1]
    harmful = np.where(earliest < reaching, earliest, np.where(harmful_if_below[l1, reaching], reaching, np.inf))
    bounds = np.where(harmful < np.floor(largest / _STEP), harmful * _STEP, largest)
    return np.minimum(own, bounds).clip(min=0)


def _without_one(weights: Array, labels: Array) -> tuple[Array, Array, Array, Array]:
    """Each speaker's row. Then, with a row for each L1 that loses a speaker and passes the weight to its others:
    the weights, of which the absent speaker's is still to be taken away; that weight; and the effective count."""
    _, first, row, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    rows = np.arange(len(sizes))[:, None]
    raised = weights * np.where(row == rows, (sizes / np.maximum(sizes - 1, 1))[:, None], 1)
    raised /= raised.sum(axis=1, keepdims=True) - raised[rows, first[:, None]]
    absent = raised[rows, first[:, None]]
    return row, raised, absent, 1 / ((raised**2).sum(axis=1, keepdims=True) - absent**2)
