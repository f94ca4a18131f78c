"""Linear back ends. Each turns described speakers into a weight for every feature and L1."""

from collections.abc import Callable

import numpy as np

from forensic_l1.storage import Array, Arrays
from forensic_l1.systems.base import Fit, Training

DualSolver = Callable[[Array, Array, int], tuple[Array, Array]]
"""From a Gram matrix, labels and the number of L1s, to a coefficient per row and L1 and an offset per L1."""

_BLOCK = 4096


def ridge(strength: float) -> DualSolver:
    """Class-balanced ridge regression on L1 indicators. `strength` is relative to a speaker's squared length."""

    def solve(gram: Array, labels: Array, classes: int) -> tuple[Array, Array]:
        from scipy import linalg

        counts = np.bincount(labels, minlength=classes)
        size = max(np.trace(gram) / len(gram), 1e-12)
        system = gram + size + np.diag(strength * size * counts[labels] / counts.mean())
        coefficients = linalg.solve(system, np.eye(classes)[labels] - 1 / classes, assume_a="pos", overwrite_a=True)
        return coefficients, size * coefficients.sum(axis=0)

    return solve


def svm(cost: float) -> DualSolver:
    """A class-balanced SVM for each L1 against the rest. `cost` is relative to a speaker's squared length."""

    def solve(gram: Array, labels: Array, classes: int) -> tuple[Array, Array]:
        from sklearn.svm import SVC

        size = max(np.trace(gram) / len(gram), 1e-12)
        coefficients, offsets = np.zeros((len(labels), classes)), np.zeros(classes)
        for l1 in np.unique(labels):
            machine = SVC(C=cost / size, kernel="precomputed", class_weight="balanced", tol=0.01)
            machine.fit(gram, labels == l1)
            coefficients[machine.support_, l1], offsets[l1] = machine.dual_coef_[0], machine.intercept_[0]
        return coefficients, offsets

    return solve


def correlation(gram: Array, labels: Array, classes: int) -> tuple[Array, Array]:
    """The product with each L1's mean description, brought to unit length."""
    member = np.eye(classes)[labels]
    member = member / np.maximum(member.sum(axis=0), 1)
    member -= member.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.maximum(np.einsum("ik,ik->k", member, gram @ member), 1e-12))
    return member / lengths / np.sqrt(max(np.trace(gram) / len(gram), 1e-12)), np.zeros(classes)


def gram_matrix(rows: Array) -> Array:
    """Rows are widened to single precision a block of columns at a time, so memory stays bounded."""
    gram = np.zeros((len(rows), len(rows)))
    for first in range(0, rows.shape[1], _BLOCK):
        block = rows[:, first : first + _BLOCK].astype(np.float32)
        gram += block @ block.T
    return gram


def linear_trainer(training: Training, solver: DualSolver) -> Fit:
    rows = training.descriptions
    gram = gram_matrix(rows)

    def fit(train: Array) -> Arrays:
        coefficients = np.zeros((len(rows), training.classes), np.float32)
        coefficients[train], offsets = solver(gram[np.ix_(train, train)], training.labels[train], training.classes)
        blocks = range(0, rows.shape[1], _BLOCK)
        weights = np.vstack([rows[:, first : first + _BLOCK].astype(np.float32).T @ coefficients for first in blocks])
        # Weights are stored as bytes with a scale: the rounding is far below the noise of their estimates.
        step = max(float(np.abs(weights).max()), 1e-20) / 127
        return {"weights": np.rint(weights / step).astype(np.int8), "step": np.array(step), "offsets": offsets}

    return fit


def linear_score(model: Arrays, description: Array) -> Array:
    return description.astype(np.float32) @ model["weights"].astype(np.float32) * model["step"] + model["offsets"]


def weights_along(model: Arrays, direction: Array) -> Array:
    """The weight of each feature in `direction @ score`."""
    return model["weights"].astype(np.float32) @ (direction * model["step"]).astype(np.float32)
