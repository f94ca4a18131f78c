"""The multivariate kernel density model of Aitken and Lucy (2004)."""

from collections.abc import Sequence

import numpy as np

from forensic_l1.storage import Array


def bandwidth(speakers: Array | int, features: int) -> Array:
    return np.asarray((4 / (np.asarray(speakers) * (2 * features + 1))) ** (1 / (features + 4)))


def scatter(tokens: Array) -> Array:
    deviations = tokens - tokens.mean(axis=0)
    return deviations.T @ deviations


def two_level(groups: Sequence[Array]) -> tuple[Array, Array, Array]:
    """Speakers' means, the within-speaker covariance U and the between-speaker covariance C."""
    counts = np.array([len(group) for group in groups])
    means = np.array([group.mean(axis=0) for group in groups])
    within = np.sum([scatter(group) for group in groups], axis=0) / (counts.sum() - len(groups))
    return means, within, np.cov(means.T) - within * np.mean(1 / counts)


def floor_eigenvalues(covariance: Array, floor: float) -> Array:
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.maximum(values, floor)) @ vectors.T


def log_kernels(points: Array, centres: Array, covariance: Array) -> Array:
    """Log Gaussian densities, point by centre. `centres` and `covariance` may be stacks."""
    whitening = np.linalg.cholesky(np.linalg.inv(covariance))
    points, centres = points @ whitening, (centres @ whitening).mT
    squares = (points**2).sum(axis=-1, keepdims=True) - 2 * points @ centres + (centres**2).sum(axis=-2, keepdims=True)
    return -(squares + np.asarray(np.linalg.slogdet(2 * np.pi * covariance)[1])[..., None, None]) / 2


def log_density(mean: Array, tokens: int, means: Array, within: Array, between: Array) -> Array:
    """log K(y, n): the density of a mean of n tokens, in a population with these speakers' means."""
    covariance = within / tokens + bandwidth(*means.shape) ** 2 * between
    logs = log_kernels(np.atleast_2d(mean), means, covariance)
    return np.logaddexp.reduce(logs, axis=-1).reshape(mean.shape[:-1]) - np.log(len(means))
