"""Deciding which of a corpus's speakers can form a fair reference, before the long work starts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from forensic_l1.building.sources import source_key
from forensic_l1.building.speakers import Speaker, Studio, speakers_of
from forensic_l1.errors import InputError
from forensic_l1.evidence.propositions import OTHER
from forensic_l1.measure.acoustics.quality import WIDEBAND_HZ
from forensic_l1.parallel import Progress, spread

_MAX_NARROW_SHARE = 0.1
_MAX_ASSOCIATION = 0.6
"""Cramer's V, corrected for bias, between the L1 and something that is no part of an accent."""
_SOURCE_COLUMNS = ("format", "corpus", "source")
_MIN_FOLDS = 4


def screen(table: pd.DataFrame, *, min_speakers: int, progress: Progress) -> tuple[pd.DataFrame, bool, list[str]]:
    """Return the usable speakers with their survey, whether all must be brought to telephone band, and notes."""
    _require_classes(table, min_speakers)
    surveys = pd.DataFrame(list(spread(_survey, speakers_of(table), "Reading the recordings", progress)), table.index)
    table = table.drop(columns=surveys.columns, errors="ignore").join(surveys)
    failed = table[table.problem != ""]
    notes = [f"Left out {name}: {problem}" for name, problem in zip(failed.speaker, failed.problem)]
    table = table.drop(failed.index)
    _require_classes(table, min_speakers, notes)
    twins = table[table.audio_key.duplicated(keep=False)].sort_values("audio_key").speaker
    if len(twins):
        raise InputError(f"{twins.iloc[0]} and {twins.iloc[1]} are the same recording. Remove one from the table.")

    narrow = table.bandwidth_hz < WIDEBAND_HZ
    all_narrow = bool(narrow.mean() > _MAX_NARROW_SHARE)
    if all_narrow:
        notes.append(f"{narrow.sum()} recordings have telephone bandwidth, so all were brought to it.")
    elif narrow.any():
        notes.append(f"Left out for their telephone bandwidth: {', '.join(table.speaker[narrow])}.")
        table = table[~narrow]
    table, size_notes = drop_small_classes(table, min_speakers)
    for column in (each for each in _SOURCE_COLUMNS if each in table):
        if _association(table.l1, table[column]) > _MAX_ASSOCIATION:
            example = table.groupby("l1")[column].agg(lambda values: values.mode().iloc[0])
            raise InputError(
                f"The recordings' {column} predicts the L1 "
                f"({'; '.join(f'{k}: mostly {v}' for k, v in example.items())}), so the systems would learn the "
                "equipment and not the accent. Give each L1 a similar mix."
            )
    return table, all_narrow, notes + size_notes


def _survey(speaker: Speaker) -> dict[str, object]:
    try:
        speaker = replace(speaker, key=source_key(speaker.files))
        survey = Studio(speaker).survey()
    except InputError as error:
        return {"problem": str(error)}
    facts = {name: survey[name].item() for name in ("bandwidth_hz", "format", "audio_key")}
    return facts | {
        "problem": "",
        "key": speaker.key,
        "fingerprint": survey["fingerprint"],
        "words": tuple(survey["words"].tolist()),
    }


def drop_small_classes(table: pd.DataFrame, min_speakers: int) -> tuple[pd.DataFrame, list[str]]:
    """Pool the L1s with too few speakers into `other`, and leave that out if it is still too small."""
    _require_classes(table, min_speakers)
    groups = table.groupby("l1")
    small = (groups.l1.transform("size") < min_speakers) | (groups.fold.transform("nunique") < _MIN_FOLDS)
    table = table.assign(l1=table.l1.where(~small, OTHER))
    pooled = table[table.l1 == OTHER]
    _require_classes(table, min_speakers)
    if pooled.empty:
        return table, []
    too_few = f"Too few speakers (under {min_speakers}) to be listed: {_counts(pooled.language)}."
    if len(pooled) < min_speakers or pooled.fold.nunique() < _MIN_FOLDS:
        return table.drop(pooled.index), [f"{too_few} They were left out."]
    return table, [f"{too_few} Together they form '{OTHER}'."]


def _counts(languages: pd.Series) -> str:
    return ", ".join(f"{name} ({count})" for name, count in sorted(Counter(languages).items()))


def _require_classes(table: pd.DataFrame, min_speakers: int, notes: Sequence[str] = ()) -> None:
    sizes = table.l1[table.l1 != OTHER].value_counts()
    large = sizes.index[sizes >= min_speakers]
    if len(large) < 2:
        raise InputError(
            f"A reference needs two or more L1s with at least {min_speakers} usable speakers each. Too few "
            f"speakers: {_counts(table.language[~table.l1.isin(large)]) or 'there is no second L1'}. Add "
            f"speakers. {' '.join(notes[:5])}".strip()
        )


def _association(first: pd.Series, second: pd.Series) -> float:
    counts = pd.crosstab(first, second).to_numpy()
    if min(counts.shape) < 2:
        return 0.0
    total = counts.sum()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / total
    excess = ((counts - expected) ** 2 / expected).sum() / total - np.prod(np.array(counts.shape) - 1) / (total - 1)
    return float(np.sqrt(max(excess, 0) / (min(counts.shape) - 1)))
