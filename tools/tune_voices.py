"""Fit the weights in measure/voices/grouping.py, on speakers that the embedding never heard, and print them.

Usage: python tools/tune_voices.py WORK_FOLDER. The benchmark reports on other speakers, rooms and noises.
"""

import sys
from pathlib import Path

import numpy as np
import parselmouth
from scipy import optimize, signal
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.measure.acoustics.spectra import HOP
from forensic_l1.measure.voices import MODEL, grouping, segmentation, snippets
from forensic_l1.parallel import no_progress

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))
from interviews import make_interview, pairs, speakers  # noqa: E402
from surroundings import CHANNELS, surroundings  # noqa: E402
from voices import frames_of, read  # noqa: E402

ROUNDS = 3


def restless(samples, rng):
    """A reading in three stretches at different levels, pitches and angles to the microphone."""
    parts = []
    for part in np.split(samples, np.sort(rng.uniform(0.15, 0.85, 2) * len(samples)).astype(int)):
        if len(part) > RATE_HZ:
            sound = parselmouth.Sound(part.astype(float), RATE_HZ)
            pitch_hz = parselmouth.praat.call(sound.to_pitch(), "Get quantile", 0, 0, 0.5, "Hertz")
            if np.isfinite(pitch_hz):
                changes = (rng.uniform(0.985, 1.015), pitch_hz * rng.uniform(0.9, 1.14), rng.uniform(1, 1.5), 1)
                parselmouth.praat.run(f"random_initializeWithSeedUnsafelyButPredictably ({rng.integers(1000)})")
                part = parselmouth.praat.call(sound, "Change gender", 70, 500, *changes).values[0]
            part = signal.lfilter([1, rng.uniform(-0.4, 0.4)], 1, part) * 10 ** rng.uniform(-0.3, 0.3)
        parts.append(part)
    return np.concatenate(parts).astype(np.float32)


def recordings():
    """Samples and true turns. A single voice has none."""
    people = speakers("archive-more", "tuning")
    for number, (first, second) in enumerate(pairs(people, len(people), np.random.default_rng(10))):
        rng, channel = np.random.default_rng([10, number]), CHANNELS[number % len(CHANNELS)]
        samples = restless(read(first.path), rng) if number % 2 else read(first.path)
        yield surroundings(held_out=False).record(samples, channel, rng), ()
        share = (0.1, 0.25, 0.45)[number % 3]
        interview = make_interview(first, second, rng, channel=channel, share=share, held_out=False)
        yield interview.samples, interview.turns


def labelled_snippets(samples, turns, work):
    """The snippets, and the share of each in which each voice truly speaks."""
    heard = segmentation.Heard(samples, np.arange(len(samples) // HOP))
    segments = segmentation.segment(heard, model=MODEL.get(no_progress), threads=1, cache=work, progress=lambda _: None)
    cut = snippets.cut_snippets(heard, segments, snippets.loudness(heard), lambda _: None)
    names = sorted({turn.voice for turn in turns})
    speaking = [frames_of([turn for turn in turns if turn.voice == name], len(heard)) for name in names]
    speaking = np.array(speaking or [np.ones(len(heard))])
    frames = (
        np.array([speaking[:, first:last].sum(axis=1) for first, last in cut.spans]).reshape(-1, len(speaking)) + 1e-6
    )
    return cut, frames / frames.sum(axis=1, keepdims=True)


def fit_snippet_weights(material):
    two = [(cut, truth) for cut, truth in material if truth.shape[1] == 2 and len(set(truth.argmax(axis=1))) == 2]
    evidence = np.concatenate([grouping.snippet_evidence(cut, np.eye(2)[truth.argmax(axis=1)]) for cut, truth in two])
    seconds = np.concatenate([truth * cut.seconds[:, None] for cut, truth in two])
    return optimize.minimize(
        lambda weights: -(seconds * log_softmax(evidence @ weights, axis=1)).mean(), np.zeros(evidence.shape[2])
    ).x


def fit_pair_weights(material):
    """Learn from the last mergers, whose groups are like those on which the decision to stop is taken."""
    rows, answers = [], []
    for cut, truth in material:
        for members, _ in grouping.mergers(cut):
            if 2 <= members.shape[1] <= 3:
                owners = (members.T @ (truth * cut.seconds[:, None])).argmax(axis=1)
                one, other = np.triu_indices(len(owners), 1)
                rows.append(grouping.pair_evidence(cut, members)[one, other])
                answers.append(owners[one] != owners[other])
    return (
        LogisticRegression(C=30, fit_intercept=False, max_iter=1000).fit(np.vstack(rows), np.hstack(answers)).coef_[0]
    )


def tune(material):
    material = [(cut, truth) for cut, truth in material if len(truth)]
    grouping.SNIPPET_WEIGHTS = fit_snippet_weights(material)
    for _ in range(ROUNDS):
        grouping.PAIR_WEIGHTS = fit_pair_weights(material)
    print("SNIPPET_WEIGHTS", grouping.SNIPPET_WEIGHTS.round(2).tolist())
    print("PAIR_WEIGHTS", grouping.PAIR_WEIGHTS.round(2).tolist())
    highest = np.array([max([odds for _, odds in grouping.mergers(cut)][:-1], default=-99) for cut, _ in material])
    several = np.array([truth.shape[1] > 1 for _, truth in material])
    for threshold in np.arange(-1, 4.1, 0.5):
        split = highest > threshold
        print(f"Log odds {threshold}: {split[~several].mean():.1%} split, {split[several].mean():.1%} noticed")


if __name__ == "__main__":
    tune([labelled_snippets(samples, turns, Path(sys.argv[1])) for samples, turns in recordings()])
