"""The two papers' own recipes, run on a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.building.corpus import FOLDS, MIN_SPEAKERS, choose_background, read_corpus
from forensic_l1.building.screening import screen
from forensic_l1.building.speakers import Speaker, speakers_of
from forensic_l1.errors import InputError
from forensic_l1.evidence.calibration import cross_calibrate
from forensic_l1.evidence.propositions import OTHER
from forensic_l1.inputs.audio import read_audio
from forensic_l1.measure.extractors.cepstra import frame_features
from forensic_l1.measure.signal import Signal
from forensic_l1.measure.speech import SOUND_NAMES
from forensic_l1.parallel import Progress, spread
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems import learners, mixtures, mvkd
from forensic_l1.validation.held_out import FIVE

PAPER_VOWELS = ("IY", "IH", "EH", "AX")
FEATURES = ["f1_hz", "f2_hz", "duration_ms"]
GMM_SETTINGS = {"distances": (256, 8, 1e-4), "posteriors": (2048, 8, 0.02), "means": (512, 16, 5e-5)}
"""The paper's mixtures, C and gamma."""
GMM_FUSIONS = (("means", "distances"), ("means", "posteriors"), ("means", "posteriors", "distances"))
UBM = "GMM-UBM"
_OUTLIER_Z = 3
_SILENCE_DB = 50


def _vowel_tokens(speaker: Speaker) -> pd.DataFrame:
    copy = speaker.copy("clean", "textgrid")
    if copy is None:
        return pd.DataFrame()
    speech = copy.whole
    table = pd.DataFrame({name: speech[name] for name in FEATURES}).assign(vowel=np.array(SOUND_NAMES)[speech["sound"]])
    return table[table.vowel.isin(PAPER_VOWELS)].assign(speaker=speaker.name, fold=speaker.fold)


def vowel_paper(folders: Sequence[Path], where: Sequence[str], progress: Progress) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tokens, and each speaker's uncalibrated log likelihood for every L1 from each vowel alone."""
    table = read_corpus(folders, where=[*where, "sex=male", f"l1={','.join(FIVE)}"], min_speakers=FOLDS)
    table = screen(table, min_speakers=FOLDS, progress=progress)[0]
    table = table[table.l1 != OTHER]
    tokens = pd.concat(spread(_vowel_tokens, speakers_of(table), "Measuring vowels", progress), ignore_index=True)
    tokens = tokens.merge(table[["speaker", "l1"]]).dropna()
    rows = []
    for (vowel, fold), _ in tokens.groupby(["vowel", "fold"]):
        mine = tokens[tokens.vowel == vowel].copy()
        training = mine.loc[mine.fold != fold, FEATURES]
        mine[FEATURES] = (mine[FEATURES] - training.mean()) / training.std()
        mine = mine[(mine[FEATURES].abs() <= _OUTLIER_Z).all(axis=1)]
        populations = {}
        for l1, members in mine[mine.fold != fold].groupby("l1"):
            means, within, between = mvkd.two_level(
                [each[FEATURES].to_numpy(float) for _, each in members.groupby("speaker")]
            )
            populations[l1] = (means, within, mvkd.floor_eigenvalues(between, 1e-3))
        for (speaker, l1), said in mine[mine.fold == fold].groupby(["speaker", "l1"]):
            points = said[FEATURES].to_numpy(float)
            densities = {
                name: np.logaddexp.reduce(mvkd.log_density(points, 1, *each)) - np.log(len(points))
                for name, each in populations.items()
            }
            rows.append({"speaker": speaker, "l1": l1, "vowel": vowel} | densities)
    return tokens, pd.DataFrame(rows)


@dataclass(frozen=True)
class GmmPaper:
    l1s: list[str]
    labels: Array
    log_likelihoods: dict[str, Array]


def _paper_frames(speaker: Speaker) -> Array:
    tracks = Signal(np.concatenate([read_audio(each).samples for each in speaker.files]), speaker.cache).tracks
    level_db = tracks.level_db(0, 8000)
    loud = level_db > level_db.max() - _SILENCE_DB
    return mixtures.front_end(frame_features(tracks, loud)[loud])


def _supervectors(backgrounds: dict[str, Arrays], speaker: Speaker) -> Arrays:
    frames = _paper_frames(speaker)
    vectors = {kind: mixtures.SUPERVECTORS[kind](model, frames) for kind, model in backgrounds.items()}
    shares = mixtures.posteriors(backgrounds["means"], frames)[0]
    return vectors | {"counts": shares.sum(axis=0), "sums": shares.T @ frames}


def gmm_paper(folders: Sequence[Path], where: Sequence[str], progress: Progress) -> GmmPaper:
    table = screen(read_corpus(folders, where=where), min_speakers=MIN_SPEAKERS, progress=progress)[0]
    background = choose_background(table)
    frames = np.concatenate(
        list(spread(_paper_frames, speakers_of(table[background]), "Reading the background", progress))
    )
    backgrounds: dict[str, Arrays] = {}
    for kind, (size, _, _) in GMM_SETTINGS.items():
        progress("Fitting the background models", len(backgrounds) / len(GMM_SETTINGS))
        backgrounds[kind] = mixtures.fit_background(frames, size)
    table = table[~background & (table.l1 != OTHER)]
    if table.groupby("l1").fold.nunique().min() < 3:
        raise InputError("Too few speakers are left once some are set aside for the background model. Add speakers.")
    described = list(
        spread(partial(_supervectors, backgrounds), speakers_of(table), "Adapting to each speaker", progress)
    )
    stacked = {name: np.array([each[name] for each in described]) for name in described[0]}
    l1s, labels = np.unique(table.l1.to_numpy(str), return_inverse=True)
    folds = table.fold.to_numpy()
    scores = {name: np.zeros((len(labels), len(l1s))) for name in (UBM, *GMM_SETTINGS)}
    for fold in np.unique(folds):
        progress("Classifying", fold / FOLDS)
        test = folds == fold
        scores[UBM][test] = _ubm_scores(backgrounds["means"], stacked["counts"], stacked["sums"], labels, test)
        for kind, (_, cost, gamma) in GMM_SETTINGS.items():
            shift, divisor = mixtures.fit_scaling(kind, stacked[kind][~test])
            gram = learners.gram_matrix((stacked[kind] - shift) / divisor)
            kernel = np.exp(-gamma * (np.diag(gram)[:, None] + np.diag(gram) - 2 * gram))[:, ~test]
            coefficients, offsets = learners.svm(cost)(kernel[~test], labels[~test], len(l1s))
            scores[kind][test] = kernel[test] @ coefficients + offsets
    systems = [(name,) for name in scores] + list(GMM_FUSIONS)
    calibrated = {
        " + ".join(each): cross_calibrate(np.array([scores[name] for name in each]), labels, folds) for each in systems
    }
    return GmmPaper(l1s.tolist(), labels, calibrated)


def _ubm_scores(background: Arrays, counts: Array, sums: Array, labels: Array, test: Array) -> Array:
    """Mean log likelihood ratio of each L1's MAP-adapted model to the background, at the background's alignment."""
    means, variances, scores = background["means"], background["variances"], []
    for l1 in np.unique(labels):
        rows = ~test & (labels == l1)
        adapted = (sums[rows].sum(axis=0) + mixtures.RELEVANCE * means) / (
            counts[rows].sum(axis=0) + mixtures.RELEVANCE
        )[:, None]
        linear = np.tensordot(sums[test], (adapted - means) / variances, 2)
        scores.append(
            (linear - counts[test] @ ((adapted**2 - means**2) / variances).sum(axis=1) / 2) / counts[test].sum(axis=1)
        )
    return np.transpose(scores - np.mean(scores, axis=0))
