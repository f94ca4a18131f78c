"""A Gaussian background model, and the three supervectors of a recording adapted to it."""

import warnings

import numpy as np

from forensic_l1.measure.extractors import cepstra
from forensic_l1.storage import Array, Arrays

RELEVANCE = 10.0
_STATIC = 13
_COLUMNS = np.r_[:_STATIC, cepstra.COUNT : cepstra.COUNT + _STATIC]


def front_end(frames: Array) -> Array:
    """RMS, 12 cepstra and their deltas, z-scored over the recording."""
    chosen = frames[:, _COLUMNS].astype(np.float32)
    return (chosen - chosen.mean(axis=0)) / (chosen.std(axis=0) + 1e-6)


def fit_background(frames: Array, mixtures: int, *, max_frames: int = 60_000) -> Arrays:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    sample = frames[:: len(frames) // max_frames + 1]
    model = GaussianMixture(
        min(mixtures, len(sample) // 10),
        covariance_type="diag",
        reg_covar=0.01,
        max_iter=15,
        init_params="random_from_data",
        precisions_init=np.ones((min(mixtures, len(sample) // 10), frames.shape[1]), np.float32),
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(sample)
    fitted = {"mixture_weights": model.weights_, "means": model.means_, "variances": model.covariances_}
    return {name: values.astype(np.float32) for name, values in fitted.items()}


def posteriors(background: Arrays, frames: Array) -> tuple[Array, Array]:
    """Each frame's posterior for every mixture, and its log likelihood."""
    means, variances = background["means"], background["variances"]
    constant = np.log(background["mixture_weights"]) - (means**2 / variances + np.log(2 * np.pi * variances)).sum(1) / 2
    logs = np.hstack([frames, frames**2]) @ np.hstack([means / variances, -0.5 / variances]).T + constant
    top = logs.max(axis=1, keepdims=True)
    # The floor keeps denormal numbers, which are very slow, out of the products that follow.
    shares = np.exp(np.maximum(logs - top, -40))
    total = shares.sum(axis=1, keepdims=True)
    return shares / total, (top + np.log(total))[:, 0]


def adapted_means(background: Arrays, frames: Array) -> Array:
    """MAP adaptation of the means."""
    shares = posteriors(background, frames)[0]
    return (shares.T @ frames + RELEVANCE * background["means"]) / (shares.sum(axis=0) + RELEVANCE)[:, None]


def mean_supervector(background: Arrays, frames: Array) -> Array:
    return adapted_means(background, frames).ravel()


def posterior_supervector(background: Arrays, frames: Array) -> Array:
    return posteriors(background, frames)[0].mean(axis=0)


def mixture_distances(means: Array, variances: Array) -> Array:
    """The Bhattacharyya distance between each pair of mixtures."""
    p, q = np.triu_indices(len(means), 1)
    summed = variances[p] + variances[q]
    return ((means[p] - means[q]) ** 2 / summed / 4 + np.log(summed**2 / (4 * variances[p] * variances[q])) / 4).sum(1)


def distance_supervector(background: Arrays, frames: Array) -> Array:
    distances = mixture_distances(adapted_means(background, frames), background["variances"])
    return (distances - distances.mean()) / distances.std()


SUPERVECTORS = {"means": mean_supervector, "posteriors": posterior_supervector, "distances": distance_supervector}


def fit_scaling(kind: str, vectors: Array) -> tuple[Array, Array]:
    """The shift and divisor across speakers: 0 to 1 for posteriors, z-scores for the others."""
    if kind == "posteriors":
        return vectors.min(axis=0), np.ptp(vectors, axis=0) + 1e-6
    return vectors.mean(axis=0), vectors.std(axis=0) + 1e-4
