import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax
from sklearn.metrics import balanced_accuracy_score

from forensic_l1 import InputError
from forensic_l1.evidence.bounds import elub
from forensic_l1.evidence.calibration import cross_calibrate, fit_calibration
from forensic_l1.evidence.metrics import Trials, multiclass_cllr, uar
from forensic_l1.evidence.propositions import parse_propositions
from forensic_l1.evidence.verbal import load_scale, rounded_lr

L1S = ["arabic", "french", "mandarin", "other"]
log_lrs = st.lists(st.floats(-12, 12), min_size=2, max_size=40).map(np.array)


@pytest.mark.parametrize(
    ("labels", "expected"), [("00111", (0.380, 1.479)), ("00011", (0.676, 2.630)), ("11100", (1, 1))]
)
def test_bounds_equal_those_of_lir(labels, expected):
    values, is_h1 = np.log([0.01, 0.1, 1, 10, 100]), np.array(list(labels)) == "1"
    assert np.exp(elub(Trials.unweighted(values[is_h1], values[~is_h1]))) == pytest.approx(expected, abs=5e-4)


@given(log_lrs, log_lrs)
def test_bounds_hold_one_and_never_pass_the_number_of_speakers(h1, h2):
    lower, upper = elub(Trials.unweighted(h1, h2))
    assert -np.log(len(h1) + 1) <= lower <= 0 <= upper <= np.log(len(h2) + 1)


@given(log_lrs, log_lrs)
def test_the_least_cllr_is_never_above_cllr_or_one(h1, h2):
    trials = Trials.unweighted(h1, h2)
    assert trials.minimum_cllr() <= min(trials.cllr(), 1) + 1e-9


def test_cllr_and_uar_have_their_textbook_values():
    assert Trials.unweighted(np.zeros(3), np.zeros(5)).cllr() == pytest.approx(1)
    assert Trials.unweighted(np.log([3.0]), np.log([1 / 7])).cllr() == pytest.approx(
        (np.log2(4 / 3) + np.log2(8 / 7)) / 2
    )
    rng = np.random.default_rng(0)
    labels, scores = rng.choice(5, 200, p=[0.6, 0.1, 0.1, 0.1, 0.1]), rng.normal(size=(200, 5))
    assert multiclass_cllr(np.zeros((200, 5)), labels) == pytest.approx(np.log2(5))
    assert uar(scores, labels) == pytest.approx(balanced_accuracy_score(labels, scores.argmax(axis=1)))


def test_calibration_recovers_true_likelihoods_whatever_the_class_sizes():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 6000, p=[0.6, 0.2, 0.2])
    truth = 1.5 * (rng.normal(size=(6000, 3)) + 1.5 * np.eye(3)[labels])
    scores = np.array([7 * truth + [3, -2, 0], -truth, rng.normal(size=truth.shape)])
    calibration = fit_calibration(scores, labels)
    assert np.abs(log_softmax(calibration.apply(scores), axis=1) - log_softmax(truth, axis=1)).mean() < 0.2
    assert (calibration.scales[1] == 0).all(), "a system that points the wrong way is not turned round"


def test_scores_that_know_nothing_give_ratios_near_one():
    rng = np.random.default_rng(0)
    held_out = cross_calibrate(10 * rng.normal(size=(4, 500, 5)), np.arange(500) % 5, np.arange(500) // 5 % 5)
    assert np.ptp(held_out, axis=1).max() < np.log(2.5)


def test_a_proposition_is_the_weighted_mean_of_its_l1s():
    propositions = parse_propositions(" Arabic:3, french", "REST", L1S)
    assert np.exp(propositions.log_lr(np.log([8.0, 4, 3, 1]))) == pytest.approx(7 / 2)
    trials = propositions.trials(np.zeros((40, 4)), np.repeat(range(4), [10, 20, 5, 5]))
    assert trials.effective_counts == pytest.approx((1 / (0.75**2 / 10 + 0.25**2 / 20), 10))


@given(st.lists(st.floats(-8, 8), min_size=8, max_size=8))
def test_the_direction_accounts_for_the_whole_change(values):
    propositions, (start, end) = parse_propositions("arabic,french", "rest", L1S), np.reshape(values, (2, 4))
    change = propositions.log_lr(end) - propositions.log_lr(start)
    assert propositions.direction(start, end) @ (end - start) == pytest.approx(change, abs=1e-3)


@pytest.mark.parametrize(
    ("h1", "h2", "cause"),
    [
        ("somali", "arabic", "build a reference"),
        ("arabic,french", "french", "overlap"),
        ("other", "arabic", "by itself"),
        ("arabic", "other", "by itself"),
        ("arabic", "", "both"),
        ("rest", "arabic", "only H2"),
        ("arabic:0,french", "rest", "positive"),
    ],
)
def test_bad_propositions_name_the_cause(h1, h2, cause):
    with pytest.raises(InputError, match=cause):
        parse_propositions(h1, h2, L1S)


@pytest.mark.parametrize(
    ("scale", "lr", "words"),
    [
        ("default", 1, "support for neither proposition"),
        ("default", 10, "limited support"),
        ("default", 11, "moderate support"),
        ("default", 1 / 50, "moderate support for H2"),
        ("default", 20_000, "very strong support"),
        ("nfc", 5.99, "support at level 0"),
        ("nfc", 6, "support at level +1"),
    ],
)
def test_verbal_bands(scale, lr, words):
    assert load_scale(scale).verbal(np.log10(lr)) == words


@given(st.floats(-7, 7))
def test_rounding_never_strengthens_a_ratio(log10_lr):
    assert 0.9 * 10 ** abs(log10_lr) <= rounded_lr(log10_lr) <= 10 ** abs(log10_lr) * (1 + 1e-6)
