import numpy as np
import pytest
from scipy.stats import binomtest

from forensic_l1.evidence.bounds import elub, held_out_bounded
from forensic_l1.evidence.metrics import Trials, highest_rate
from forensic_l1.evidence.propositions import Propositions, parse_propositions
from forensic_l1.reference.fusion import Fusion, Performance, performance_of
from forensic_l1.validation.held_out import figures_of, pairs_of

L1S = ["arabic", "french", "mandarin", "thai", "other"]


def speakers(seed, sizes):
    """Log likelihoods with heavy tails, so that some speakers mislead strongly."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(range(len(sizes)), sizes))
    noise = rng.standard_t(3, (len(labels), len(sizes)))
    return rng.uniform(0.3, 2) * (noise + rng.uniform(0, 5) * np.eye(len(sizes))[labels]), labels


def one_at_a_time(propositions, likelihoods, labels):
    """Each side's log LRs, each bounded by a fit on a table from which that speaker was deleted."""
    log_lrs = propositions.log_lr(likelihoods)
    return [
        np.array(
            [
                log_lrs[row].clip(*elub(propositions.trials(np.delete(likelihoods, row, 0), np.delete(labels, row))))
                for row in np.flatnonzero(side[labels])
            ]
        )
        for side in (propositions.h1, propositions.h2)
    ]


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(("h1", "h2"), [("arabic", "french"), ("arabic", "rest"), ("french:3,thai", "mandarin,other")])
def test_the_bounds_equal_a_brute_force_leave_one_out(h1, h2):
    propositions = parse_propositions(h1, h2, L1S)
    for seed in range(25):
        likelihoods, labels = speakers(seed, [27, 16, 8, 1 + seed % 3, 34])
        likelihoods = likelihoods.round(0) if seed % 5 == 0 else likelihoods
        bounded = held_out_bounded(propositions.trials(likelihoods, labels))
        for found, expected in zip((bounded.h1, bounded.h2), one_at_a_time(propositions, likelihoods, labels)):
            assert found == pytest.approx(expected, abs=1e-9)


def test_a_speaker_who_is_alone_on_a_side_gets_a_ratio_of_one():
    assert held_out_bounded(Trials.unweighted(np.array([3.0]), -np.arange(1.0, 30))).h1 == [0]


def test_a_speaker_cannot_hide_their_error_by_pulling_the_bound_in():
    performance = performance_of(Trials.unweighted(np.full(40, 6.0), np.append(np.full(14, -6.0), 7)))
    assert performance.log10_bounds[1] < 1
    assert performance.counts.misleading_by_10 == (0, 1)
    assert performance.h2_misleading_by_10 == pytest.approx(1 / 15)


def test_counts_are_of_speakers_while_rates_are_weighted():
    labels = np.repeat(range(3), [30, 20, 100])
    likelihoods = 4 * np.eye(3)[labels]
    likelihoods[-10:] = [3, 0, 0]
    performance = performance_of(Propositions(np.eye(3)[0], np.array([0, 0.5, 0.5])).trials(likelihoods, labels))
    assert (performance.counts.misleading, performance.h2_speakers) == ((0, 10), 120)
    assert performance.h2_misleading == pytest.approx(0.05)


def test_the_case_keeps_the_bounds_and_the_decision_of_all_the_speakers():
    propositions, differing = Propositions.between(0, 1, 2), 0
    for seed in range(60):
        trials = propositions.trials(*speakers(seed, [25, 20]))
        performance = performance_of(trials)
        assert np.log(10) * np.array(performance.log10_bounds) == pytest.approx(elub(trials))
        assert performance.informative == (trials.clipped(*elub(trials)).cllr_interval()[1] < 1)
        differing += performance.informative != (performance.cllr_interval[1] < 1)
    assert differing


def test_a_stored_performance_keeps_its_decision():
    stored = performance_of(Trials.unweighted(np.full(20, 3.0), np.full(20, -3.0)))
    stored = stored.model_dump(exclude={"counts", "deciding_cllr"})
    assert Performance(**stored).informative
    assert not Performance(**stored | {"cllr_interval": (0.8, 1.1)}).informative


def test_validation_figures_and_pairs_use_bounds_that_left_the_speaker_out():
    scores, labels = speakers(4, [30, 22, 26])
    scores += 6 * np.eye(3)[labels]
    scores[0] = np.roll(scores[0], 1)
    fusion = Fusion(("made",), scores[None], labels, np.arange(len(labels)) % 5, np.arange(len(labels)))
    rates = []
    for pair in pairs_of(fusion, L1S[:3]):
        propositions = Propositions.between(*map(L1S.index, pair.l1s), 3)
        expected = Trials.unweighted(*one_at_a_time(propositions, fusion.held_out, labels))
        assert pair.cllr == pytest.approx(expected.cllr())
        assert pair.cllr == pytest.approx(fusion.performance(propositions).cllr)
        rates += expected.misleading(10)
    assert figures_of(fusion.held_out, labels, fusion.held_out_lrs).misleading_by_10 == pytest.approx(np.mean(rates))
    assert np.mean(rates) > 0


@pytest.mark.parametrize(("count", "total"), [(0, 41), (41, 651), (3, 3), (0, 1)])
def test_the_highest_rate_is_the_exact_binomial_limit(count, total):
    assert highest_rate(count, total) == pytest.approx(binomtest(count, total).proportion_ci().high)
