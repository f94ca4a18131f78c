"""`accdist`: the spectral shape of each sound, and the distances between a speaker's own sounds."""

from collections.abc import Sequence

import numpy as np

from forensic_l1.measure.extractors.cepstra import CEPSTRA
from forensic_l1.measure.normalise import group_means
from forensic_l1.measure.speech import Speech
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems import learners
from forensic_l1.systems.base import Fit, System, Training
from forensic_l1.systems.pooled import PooledMethod, find_units, fit_scaling, standardise, unit_count, units_of

_CEPSTRA = 9
"""Higher cepstra describe the voice more than the accent."""


def _shapes(speech: Speech) -> Array:
    """Each token's mean cepstrum and its change, less the speaker's mean, which holds the channel."""
    thirds = speech["cepstra"][:, :, :_CEPSTRA].astype(np.float32)
    means = thirds.mean(axis=1)
    return np.hstack([means - means.mean(axis=0), thirds[:, 2] - thirds[:, 0]])


class Shapes(PooledMethod):
    name = "accdist.shapes"
    measurements: tuple[str, ...] = ("spectral shape", "spectral movement")
    strengths = (0.7, 1.5)

    def features(self, prepared: Arrays, speech: Speech) -> Array:
        return _shapes(speech)


class Distances:
    """Huckvale's ACCDIST. Tables are z-scored within the speaker, so that voice and channel cancel."""

    measurements: tuple[str, ...] = ("ACCDIST distances",)

    def __init__(self, name: str, solver: learners.DualSolver) -> None:
        self.name, self.solver = name, solver

    def _table(self, prepared: Arrays, speech: Speech) -> Array:
        shapes = _shapes(speech)[:, :_CEPSTRA]
        count = unit_count(prepared)
        means = group_means(shapes / (shapes.std(axis=0) + 1e-6), units_of(prepared, speech), count)
        lengths = (means**2).sum(axis=1)
        squares = (lengths[:, None] + lengths - 2 * means @ means.T)[np.tri(count, k=-1, dtype=bool)]
        distances = np.sqrt(np.maximum(squares, 0))
        known = distances[np.isfinite(distances)]
        return (distances - known.mean()) / (known.std() + 1e-6) if len(known) else distances

    def prepare(self, background: Sequence[Speech], slots: int) -> Arrays:
        prepared = find_units(background, slots)
        tables = np.array([self._table(prepared, speech) for speech in background])
        scaling = fit_scaling(tables, np.zeros(len(tables), int), 1)
        return prepared | {name: values.astype(np.float16) for name, values in scaling.items()}

    def describe(self, prepared: Arrays, speech: Speech) -> Array:
        """A pair that this speaker lacks is zero, so tables are compared over the sounds that both have."""
        return np.nan_to_num(standardise(prepared, self._table(prepared, speech)[None], np.zeros(1, int), 3)[0])

    def trainer(self, prepared: Arrays, training: Training) -> Fit:
        return learners.linear_trainer(training, self.solver)

    def score(self, model: Arrays, description: Array) -> Array:
        return learners.linear_score(model, description)

    def explain(self, model: Arrays, speech: Speech, direction: Array) -> Array:
        """A distance belongs half to each of its sounds, and a sound's share equally to its tokens."""
        terms = self.describe(model, speech) * learners.weights_along(model, direction).astype(float)
        count, units = unit_count(model), units_of(model, speech)
        shares = sum(np.bincount(side, terms / 2, count) for side in np.tril_indices(count, -1))
        per_token = shares / np.maximum(np.bincount(units[units >= 0], minlength=count), 1)
        return np.append(per_token, 0)[units][:, None]


SYSTEM = System(
    name="accdist",
    family="phonetic",
    title="Spectral shapes and ACCDIST",
    summary=(
        "The spectral shape of each sound is measured, and so is its distance from each of the speaker's other "
        "sounds. The table of distances is compared with each L1's by an SVM and by correlation."
    ),
    extractors=(CEPSTRA,),
    methods=(
        Shapes(),
        Distances("accdist.svm", learners.svm(2.0)),
        Distances("accdist.correlation", learners.correlation),
    ),
)
