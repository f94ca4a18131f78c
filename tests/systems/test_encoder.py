import numpy as np
import pytest

from forensic_l1.inputs.alignment import unlabelled_table
from forensic_l1.measure.extractors.encoder import WIDTH
from forensic_l1.measure.speech import speech_of
from forensic_l1.systems.base import Training
from forensic_l1.systems.encoder import States

SOUNDS, ACCENT = np.random.default_rng(0).normal(size=(2, WIDTH)), np.random.default_rng(1).normal(0, 0.15, WIDTH)


def unlabelled(l1, seed):
    """The accent moves two sounds in opposite directions, so the mean of all the speech does not show it."""
    which = np.arange(40) % 2
    states = SOUNDS[which] + np.outer((2 * which - 1) * (2 * l1 - 1), ACCENT)
    states += np.random.default_rng(seed).normal(0, 0.5, states.shape)
    stretches = unlabelled_table(np.arange(40)[:, None] / 10 + (0, 0.1))
    return speech_of(stretches, {"states": states.astype(np.float16)}, {})


def test_speech_with_no_labels_is_compared_sound_by_sound_and_explained():
    method, labels = States(), np.arange(40) % 2
    prepared = method.prepare([unlabelled(0.5, seed) for seed in range(100, 120)], 0)
    rows = np.array([method.describe(prepared, unlabelled(l1, seed)) for seed, l1 in enumerate(labels)])
    model = prepared | method.trainer(prepared, Training(rows, labels, labels, 2))(np.ones(40, bool))
    for seed, l1 in enumerate(labels[:10], 200):
        speech, direction = unlabelled(l1, seed), np.array([-1.0, 1.0])
        score = method.score(model, method.describe(model, speech))
        assert score.argmax() == l1
        explained = method.explain(model, speech, direction).sum()
        assert explained == pytest.approx(direction @ (score - model["offsets"]), abs=1e-4)
