import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC

from forensic_l1.systems import learners, mixtures, mvkd

RNG = np.random.default_rng(0)


def test_mvkd_gives_the_published_ratios(shared):
    expected, glass = (
        json.loads((shared / "mvkd" / "expected.json").read_text()),
        pd.read_csv(shared / "mvkd" / "glass.csv"),
    )
    values = glass[expected["background"]["columns"]]
    population = means, within, _ = mvkd.two_level([group.to_numpy() for _, group in values.groupby(glass["item"])])
    assert mvkd.bandwidth(*means.shape) == pytest.approx(expected["bandwidth"]["h"])
    for case in expected["cases"]:
        one, two = (values.to_numpy()[np.array(case[side]["rows"]) - 1] for side in ("control", "recovered"))
        closeness = multivariate_normal.logpdf(one.mean(0) - two.mean(0), cov=within / len(one) + within / len(two))
        both, first, second = (
            mvkd.log_density(each.mean(0), len(each), *population) for each in (np.vstack([one, two]), one, two)
        )
        assert np.exp(closeness + both - first - second) == pytest.approx(case["expected_lr"], rel=1e-6)


def test_the_kernel_density_is_a_mean_of_gaussians():
    means, within, between = mvkd.two_level([RNG.normal(RNG.normal(size=2) * 3, size=(5, 2)) for _ in range(20)])
    covariance = within / 4 + (4 / (20 * 5)) ** (2 / 6) * between
    expected = np.mean([multivariate_normal.pdf([1, 2], mean, covariance) for mean in means])
    assert np.exp(mvkd.log_density(np.array([1.0, 2.0]), 4, means, within, between)) == pytest.approx(expected)


def test_the_background_models_likelihoods_agree_with_scikit_learn():
    frames = RNG.normal(size=(2000, 26)).astype(np.float32)
    background = mixtures.fit_background(frames, 8)
    theirs = GaussianMixture(8, covariance_type="diag")
    theirs.weights_, theirs.means_ = background["mixture_weights"], background["means"]
    theirs.precisions_cholesky_ = background["variances"] ** -0.5
    shares, likelihoods = mixtures.posteriors(background, frames)
    np.testing.assert_allclose(likelihoods, theirs.score_samples(frames), rtol=1e-5)
    np.testing.assert_allclose(shares, theirs.predict_proba(frames), atol=1e-4)


def test_the_supervectors_follow_the_papers_formulas():
    background = {
        "mixture_weights": np.array([0.5, 0.5]),
        "means": np.array([[0.0], [100.0]]),
        "variances": np.array([[1.0], [4.0]]),
    }
    frames = np.full((30, 1), 2.0)
    np.testing.assert_allclose(mixtures.mean_supervector(background, frames), [60 / 40, 100])
    np.testing.assert_allclose(mixtures.posterior_supervector(background, frames), [1, 0], atol=1e-9)
    distance = mixtures.mixture_distances(background["means"], background["variances"])
    assert distance == pytest.approx([100**2 / 5 / 4 + np.log(5 / 4) / 2])


def test_svm_coefficients_give_scikit_learns_decision_values():
    points, labels = RNG.normal(size=(60, 4)), np.arange(60) % 3
    points = (points + np.eye(4)[labels]) / np.sqrt(((points + np.eye(4)[labels]) ** 2).sum(axis=1).mean())
    coefficients, offsets = learners.svm(2.0)(points @ points.T, labels, 3)
    expected = SVC(C=2, kernel="linear", class_weight="balanced").fit(points, labels == 1).decision_function(points)
    np.testing.assert_allclose((points @ points.T @ coefficients + offsets)[:, 1], expected, atol=0.05)
