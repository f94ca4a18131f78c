"""Fusion and calibration: one multiclass logistic regression on held-out scores. Logs are natural."""

from dataclasses import dataclass

import numpy as np

from forensic_l1.storage import Array

_SCALE_PENALTY = 0.5
_OFFSET_PENALTY = 1.0
_EQUALISING = 0.75
"""A back end shrinks the scores of L1s with few speakers most, so their spreads are first evened out."""


def log_softmax(values: Array) -> Array:
    shifted = values - values.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Calibration:
    scales: Array
    """Score set by L1, never negative."""
    offsets: Array
    """One per L1."""

    def apply(self, scores: Array) -> Array:
        """Log likelihoods, up to a shared constant, from scores whose first axis is the score set."""
        return np.einsum("sk,s...k->...k", self.scales, scores) + self.offsets


def fit_calibration(scores: Array, labels: Array) -> Calibration:
    """Fit on scores shaped (score set, speaker, L1), every L1 counting equally."""
    from scipy.optimize import minimize

    sets, speakers, classes = scores.shape
    means, own = scores.mean(axis=1), np.maximum(scores.std(axis=1), 1e-9)
    spread = own**_EQUALISING * own.mean(axis=1, keepdims=True) ** (1 - _EQUALISING)
    standard = ((scores - means[:, None]) / spread[:, None]).reshape(sets, -1)
    counts = np.bincount(labels, minlength=classes)
    weights = 1 / (counts[labels] * np.count_nonzero(counts))
    truth = np.eye(classes)[labels]
    penalty = np.repeat([_SCALE_PENALTY, _OFFSET_PENALTY], [sets, classes]) / speakers

    def loss(parameters: Array) -> tuple[float, Array]:
        logs = log_softmax((parameters[:sets] @ standard).reshape(speakers, classes) + parameters[sets:])
        error = (np.exp(logs) - truth) * weights[:, None]
        value = -weights @ logs[np.arange(speakers), labels] + penalty @ parameters**2 / 2
        return value, np.concatenate([standard @ error.ravel(), error.sum(axis=0)]) + penalty * parameters

    bounds = [(0, None)] * sets + [(None, None)] * classes
    start = np.repeat([1 / sets, 0], [sets, classes])
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-11}).x
    scales = fitted[:sets, None] / spread
    return Calibration(scales, fitted[sets:] - (scales * means).sum(axis=0))


def cross_calibrate(scores: Array, labels: Array, folds: Array) -> Array:
    """Calibrate each fold's speakers on the other folds, giving (speaker, L1) log likelihoods."""
    result = np.empty(scores.shape[1:])
    for fold in np.unique(folds):
        test = folds == fold
        result[test] = fit_calibration(scores[:, ~test], labels[~test]).apply(scores[:, test])
    return result
