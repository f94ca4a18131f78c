"""`vowels`: MVKD on each vowel's formants, their movement and its duration."""

from collections.abc import Sequence

import numpy as np

from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.cues import CUES, measure_cues, unskewed
from forensic_l1.measure.extractors.acoustics import ACOUSTICS
from forensic_l1.measure.normalise import fit_norms, group_means
from forensic_l1.measure.speech import Speech
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems import mvkd
from forensic_l1.systems.base import Fit, System, Training
from forensic_l1.systems.pooled import find_units, fit_scaling, standardise, unit_count, units_of

_MEASUREMENTS = ("F1", "F2", "duration", "F1 movement", "F2 movement")
_COLUMNS = [[cue.name for cue in CUES].index(name) for name in _MEASUREMENTS]
_P = len(_COLUMNS)
_KEPT_SPREAD = 0.4
"""Kernel centres are drawn to their L1's mean, and the kernels widened to keep the population's variance."""
_PRIOR_SPEAKERS = 8
_MAX_KERNELS = 200
_PATH_NODES, _PATH_WEIGHTS = np.polynomial.legendre.leggauss(12)


class Mvkd:
    """A description holds, for each vowel, the token count, the count of distinct words and the mean."""

    name = "vowels"
    measurements: tuple[str, ...] = _MEASUREMENTS

    def _features(self, norms: Array, speech: Speech) -> Array:
        return unskewed(measure_cues(speech, norms))[:, _COLUMNS]

    def _tokens(self, prepared: Arrays, speech: Speech) -> tuple[Array, Array]:
        """Standard features and each token's vowel (-1 for none). Slots of a shared text remove word effects."""
        units = units_of(prepared, speech)
        standard = standardise(prepared, self._features(prepared["norms"], speech), units, 2.5)
        usable = (speech["sound"] < len(VOWELS)) & np.isfinite(standard[:, :3]).all(axis=1)
        return np.nan_to_num(standard), np.where(usable, speech["sound"], -1)

    def prepare(self, background: Sequence[Speech], slots: int) -> Arrays:
        prepared = {"norms": fit_norms(background)} | find_units(background, slots)
        features = np.concatenate([self._features(prepared["norms"], speech) for speech in background])
        units = np.concatenate([units_of(prepared, speech) for speech in background])
        prepared |= fit_scaling(features, units, unit_count(prepared))

        scatters, freedom = np.zeros((len(VOWELS), _P, _P)), np.zeros(len(VOWELS))
        by_word: dict[tuple[str, int], list[Array]] = {}
        for speech in background:
            standard, vowels = self._tokens(prepared, speech)
            for vowel in np.unique(vowels[vowels >= 0]):
                scatters[vowel] += mvkd.scatter(standard[vowels == vowel])
                freedom[vowel] += (vowels == vowel).sum() - 1
            for row in np.flatnonzero(vowels >= 0):
                by_word.setdefault((speech["word"][row], vowels[row]), []).append(standard[row])
        pooled = (scatters.sum(axis=0) + np.eye(_P)) / (freedom.sum() + 1)
        word_means = np.array([np.mean(rows, axis=0) for rows in by_word.values()])
        return prepared | {
            "within": (scatters + 20 * pooled) / (freedom + 20)[:, None, None],
            "between_words": np.zeros((_P, _P)) if slots else np.cov(word_means.T),
        }

    def describe(self, prepared: Arrays, speech: Speech) -> Array:
        standard, vowels = self._tokens(prepared, speech)
        counts = np.bincount(vowels[vowels >= 0], minlength=len(VOWELS))
        words = [len(set(speech["word"][vowels == vowel])) for vowel in range(len(VOWELS))]
        return np.column_stack([counts, words, np.nan_to_num(group_means(standard, vowels, len(VOWELS)))]).ravel()

    def trainer(self, prepared: Arrays, training: Training) -> Fit:
        described = training.descriptions.astype(float).reshape(len(training.labels), len(VOWELS), -1)

        def fit(train: Array) -> Arrays:
            model: Arrays = {}
            for vowel in range(len(VOWELS)):
                rows = train & (described[:, vowel, 0] > 0)
                if np.bincount(training.labels[rows], minlength=training.classes).min() >= 3:
                    population = _population(described[rows, vowel], training.labels[rows], prepared["within"][vowel])
                    model |= {f"{name}{vowel}": values for name, values in population.items()}
            return model | {"classes": np.array(training.classes)}

        return fit

    def _densities(self, model: Arrays, vowel: int, described: Array, points: Array) -> tuple[Array, Array]:
        """L1 by point: the log density, and its gradient."""
        tokens, words = described[:2]
        covariance = model["within"][vowel] / tokens + model["between_words"] / words + model[f"kernel{vowel}"]
        centres, log_weights = model[f"centres{vowel}"].astype(float), model[f"log_weights{vowel}"]
        logs = mvkd.log_kernels(points, centres, covariance) + log_weights[:, None]
        top = logs.max(axis=2, keepdims=True)
        shares = np.exp(logs - top)
        total = shares.sum(axis=2, keepdims=True)
        return (top + np.log(total))[..., 0], (shares @ centres / total - points) @ np.linalg.inv(covariance)

    def _present(self, model: Arrays, description: Array) -> list[tuple[int, Array]]:
        rows = enumerate(description.reshape(len(VOWELS), -1))
        return [(vowel, row) for vowel, row in rows if row[0] and f"centres{vowel}" in model]

    def score(self, model: Arrays, description: Array) -> Array:
        total = np.zeros(int(model["classes"]))
        for vowel, row in self._present(model, description):
            total += self._densities(model, vowel, row, row[None, 2:])[0][:, 0]
        return total - total.mean()

    def explain(self, model: Arrays, speech: Speech, direction: Array) -> Array:
        """Integrate the gradient from the population's mean vowel to the speaker's."""
        standard, vowels = self._tokens(model, speech)
        terms = np.zeros(standard.shape)
        for vowel, row in self._present(model, self.describe(model, speech)):
            pool = model[f"pool{vowel}"]
            gradients = self._densities(model, vowel, row, pool + np.outer((_PATH_NODES + 1) / 2, row[2:] - pool))[1]
            slope = np.einsum("t,k,ktp->p", _PATH_WEIGHTS / 2, direction, gradients)
            terms[vowels == vowel] = (standard[vowels == vowel] - pool) * slope / row[0]
        return terms


def _population(described: Array, labels: Array, within: Array) -> Arrays:
    """One vowel's kernels for every L1, padded to one size. C is pooled over the L1s, since groups are small."""
    counts, means = np.bincount(labels), described[:, 2:]
    l1_means = group_means(means, labels, len(counts))
    deviations = means - l1_means[labels]
    between = mvkd.floor_eigenvalues(np.cov(deviations.T) - within * np.mean(1 / described[:, 0]), 0.05)
    pool = l1_means.mean(axis=0)
    l1_means = pool + (l1_means - pool) * (counts / (counts + _PRIOR_SPEAKERS))[:, None]
    kernels = np.minimum(counts, _MAX_KERNELS)
    centres = np.zeros((len(counts), kernels.max(), _P), np.float16)
    log_weights = np.full(centres.shape[:2], -np.inf, np.float32)
    for l1, size in enumerate(kernels):
        centres[l1, :size] = l1_means[l1] + _KEPT_SPREAD * deviations[labels == l1][:size]
        log_weights[l1, :size] = -np.log(size)
    width = np.maximum(mvkd.bandwidth(counts, _P) ** 2, 1 - _KEPT_SPREAD**2)
    return {"pool": pool, "centres": centres, "log_weights": log_weights, "kernel": width[:, None, None] * between}


SYSTEM = System(
    name="vowels",
    family="phonetic",
    title="MVKD vowels",
    summary=(
        "Each vowel's first two formants, their movement and its duration are scaled to a standard speaker and "
        "compared with each L1's speakers by multivariate kernel density (Aitken and Lucy, 2004)."
    ),
    extractors=(ACOUSTICS,),
    methods=(Mvkd(),),
)
