"""Fit resources/voices/whitening.npy and print the weights for measure/voices/grouping.py.

The speakers are ones that the embedding never heard.

Usage: python tools/tune_voices.py WORK_FOLDER. The benchmark reports on other speakers, rooms and noises.
"""

import sys
from functools import partial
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
from forensic_l1.storage import resource

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))
from interviews import make_interview, pairs, speakers  # noqa: E402
from surroundings import CHANNELS, surroundings  # noqa: E402
from voices import frames_of, halves, read, voices_in  # noqa: E402

ROUNDS = 2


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
    cut = snippets.cut_snippets(heard, segments, lambda _: None)
    names = sorted({turn.voice for turn in turns})
    speaking = [frames_of([turn for turn in turns if turn.voice == name], len(heard)) for name in names]
    speaking = np.array(speaking or [np.ones(len(heard))])
    frames = (
        np.array([speaking[:, first:last].sum(axis=1) for first, last in cut.spans]).reshape(-1, len(speaking)) + 1e-6
    )
    return cut, frames / frames.sum(axis=1, keepdims=True)


def fit_whitening(material):
    deviations = [cut.points - cut.points.mean(axis=0) for cut, truth in material if truth.shape[1] == 1]
    variances, directions = np.linalg.eigh(np.cov(np.vstack(deviations).T))
    return (directions / np.sqrt(variances / variances.mean() + 1)).astype(np.float16)


def fit_snippet_weights(material):
    two = [(cut, truth) for cut, truth in material if truth.shape[1] == 2 and len(set(truth.argmax(axis=1))) == 2]
    evidence = np.concatenate([grouping.snippet_evidence(cut, np.eye(2)[truth.argmax(axis=1)]) for cut, truth in two])
    seconds = np.concatenate([truth * cut.seconds[:, None] for cut, truth in two])
    return optimize.minimize(
        lambda weights: -(seconds * log_softmax(evidence @ weights, axis=1)).mean(), np.zeros(evidence.shape[2])
    ).x


def fit_pair_weights(material):
    """Learn from the last merger, on which it depends whether there is a second voice."""
    rows, answers = [], []
    for cut, truth in material:
        for members, _ in grouping.mergers(cut):
            seconds = members.T @ (truth * cut.seconds[:, None])
            people = len(set(seconds.argmax(axis=1)))
            if len(seconds) == 2 and people == truth.shape[1] and seconds.sum(axis=1).min() > grouping.MIN_VOICE_S[0]:
                rows.append(grouping.pair_evidence(cut, members)[0, 1])
                answers.append(people == 2)
    return LogisticRegression(C=300, fit_intercept=False, max_iter=1000).fit(rows, answers).coef_[0]


def fit_voice_weights(material):
    rows, answers = [], []
    for cut, truth in material:
        for members, log_odds in grouping.mergers(cut):
            if members.shape[1] == 2:
                rows.append(grouping.voice_evidence(cut, log_odds))
                answers.append(truth.shape[1] == 2)
    return LogisticRegression(C=300, fit_intercept=False, max_iter=1000).fit(rows, answers).coef_[0]


def tune(material):
    material = [(cut, truth) for cut, truth in material if len(truth)]
    np.save(resource(*grouping.WHITENING), fit_whitening(material))
    material = [(grouping.whitened(cut), truth) for cut, truth in material]
    grouping.SNIPPET_WEIGHTS = fit_snippet_weights(material)
    for _ in range(ROUNDS):
        grouping.PAIR_WEIGHTS = fit_pair_weights(material)
    grouping.VOICE_WEIGHTS = fit_voice_weights(material)
    print("VOICE_WEIGHTS", grouping.VOICE_WEIGHTS.round(2).tolist())
    print("SNIPPET_WEIGHTS", grouping.SNIPPET_WEIGHTS.round(2).tolist())
    print("PAIR_WEIGHTS", grouping.PAIR_WEIGHTS.round(2).tolist())
    several = np.array([truth.shape[1] > 1 for _, truth in material])
    for grouping.SECOND_VOICE_LOG_ODDS in (0.5, 0.75, 1, 1.25, 1.5):
        split = np.array([len(set(grouping.owners_of(cut)) - {-1}) > 1 for cut, _ in material])
        shares = f"{split[~several].mean():.1%} split, {split[several].mean():.1%} noticed"
        print(f"SECOND_VOICE_LOG_ODDS {grouping.SECOND_VOICE_LOG_ODDS}: {shares}")


def tune_matching(work):
    people = speakers("archive-more", "tuning")[:80]
    found = zip(people, halves(partial(voices_in, cache=work), people, held_out=False))
    kept = [(speaker.sex, pair) for speaker, pair in found if all(len(half.prints) == 1 for half in pair)]
    sexes, prints = (
        np.array([sex for sex, _ in kept]),
        np.array([[h.prints["Voice 1"] for h in pair] for _, pair in kept]),
    )
    cosines = prints[:, 0] @ prints[:, 1].T
    others = cosines[(sexes[:, None] == sexes) & ~np.eye(len(kept), dtype=bool)]
    for cosine in np.arange(0.1, 0.65, 0.05):
        shares = f"{np.mean(cosines.diagonal() > cosine):.1%} matched, {np.mean(others > cosine):.1%} falsely"
        print(f"MATCH_COSINE {cosine:.2f}: {shares}")


if __name__ == "__main__":
    tune([labelled_snippets(samples, turns, Path(sys.argv[1])) for samples, turns in recordings()])
    tune_matching(Path(sys.argv[1]))
