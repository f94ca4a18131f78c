"""`gmm`: three supervectors, each classified by an RBF SVM."""

from collections.abc import Sequence

import numpy as np

from forensic_l1.evidence.metrics import uar
from forensic_l1.measure.extractors.cepstra import CEPSTRA
from forensic_l1.measure.speech import Speech
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems import learners, mixtures
from forensic_l1.systems.base import Fit, System, Training

_COMPONENTS = 16
_COSTS = (2.0, 4.0, 8.0)
_GAMMAS = (0.125, 0.25)
"""Relative to the mean squared length of the projected supervectors."""


def rbf(first: Array, second: Array, gamma: float) -> Array:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.exp(-gamma * squares)


class Supervector:
    measurements: tuple[str, ...] = ()

    def __init__(self, kind: str, size: int) -> None:
        self.name, self.kind, self.size = f"gmm.{kind}", kind, size

    def prepare(self, background: Sequence[Speech], slots: int) -> Arrays:
        frames = np.concatenate([mixtures.front_end(speech.frames["cepstra"]) for speech in background])
        return mixtures.fit_background(frames, self.size)

    def describe(self, prepared: Arrays, speech: Speech) -> Array:
        return mixtures.SUPERVECTORS[self.kind](prepared, mixtures.front_end(speech.frames["cepstra"]))

    def trainer(self, prepared: Arrays, training: Training) -> Fit:
        vectors, labels, classes = training.descriptions.astype(np.float32), training.labels, training.classes

        def fit(train: Array) -> Arrays:
            """Choose C and gamma on one of the training folds, then fit on them all."""
            check = train & (training.folds == training.folds[train].min())
            inner = train & ~check
            projection = self._projection(vectors[inner], labels[inner], classes)
            points, probes = _project(projection, vectors[inner]), _project(projection, vectors[check])
            recall = {}
            for gamma in _GAMMAS:
                gram, cross = rbf(points, points, gamma), rbf(probes, points, gamma)
                for cost in _COSTS:
                    coefficients, offsets = learners.svm(cost)(gram, labels[inner], classes)
                    recall[cost, gamma] = uar(cross @ coefficients + offsets, labels[check])
            cost, gamma = max(recall, key=recall.__getitem__)

            projection = self._projection(vectors[train], labels[train], classes)
            points = _project(projection, vectors[train])
            coefficients, offsets = learners.svm(cost)(rbf(points, points, gamma), labels[train], classes)
            support = coefficients.any(axis=1)
            return projection | {
                "support": points[support].astype(np.float16),
                "coefficients": coefficients[support].astype(np.float16),
                "offsets": offsets,
                "gamma": np.array(gamma),
            }

        return fit

    def _projection(self, vectors: Array, labels: Array, classes: int) -> Arrays:
        """Keep the directions that separate the L1s and the leading principal components, so models are small."""
        from sklearn.utils.extmath import randomized_svd

        shift, divisor = mixtures.fit_scaling(self.kind, vectors)
        scaled = (vectors - shift) / divisor
        shift, scaled = shift + divisor * scaled.mean(axis=0), scaled - scaled.mean(axis=0)
        separating = scaled.T @ learners.ridge(1.0)(learners.gram_matrix(scaled), labels, classes)[0][:, 1:]
        principal = randomized_svd(scaled, _COMPONENTS, n_iter=2, random_state=0)[2].T
        basis = np.linalg.qr(np.hstack([separating, principal]))[0].astype(np.float16)
        length = np.sqrt(((scaled @ basis.astype(np.float32)) ** 2).sum(axis=1).mean())
        return {"shift": shift, "divisor": divisor * length, "basis": basis}

    def score(self, model: Arrays, description: Array) -> Array:
        kernel = rbf(_project(model, description[None]), model["support"].astype(float), float(model["gamma"]))
        return kernel[0] @ model["coefficients"].astype(float) + model["offsets"]

    def explain(self, model: Arrays, speech: Speech, direction: Array) -> Array:
        return np.zeros((len(speech), 0))


def _project(projection: Arrays, vectors: Array) -> Array:
    scaled = (vectors - projection["shift"]) / projection["divisor"]
    return (scaled @ projection["basis"].astype(np.float32)).astype(float)


SYSTEM = System(
    name="gmm",
    family="automatic",
    title="GMM supervectors",
    summary=(
        "A Gaussian mixture model of cepstral frames is adapted to the speech. Its means, its occupancies and the "
        "distances between its mixtures each feed an SVM. It uses no phone labels, so it cannot be traced to sounds."
    ),
    extractors=(CEPSTRA,),
    methods=(Supervector("means", 64), Supervector("posteriors", 256), Supervector("distances", 64)),
    labels="unused",
)
