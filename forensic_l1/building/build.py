"""Building a reference from a corpus. Measurements are cached, so an interrupted build resumes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from importlib.metadata import version
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.building.corpus import FOLDS, MIN_SPEAKERS, choose_background, read_corpus
from forensic_l1.building.screening import drop_small_classes, screen
from forensic_l1.building.speakers import Copy, Speaker, Studio, speakers_of
from forensic_l1.building.training import EVERYONE, HeldOut, Models, Population, score_fold, train
from forensic_l1.errors import InputError
from forensic_l1.evidence.propositions import OTHER
from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.cues import GROUP_TITLES, group_values
from forensic_l1.measure.features import Toolkit
from forensic_l1.measure.normalise import VOWEL_COLUMNS, fit_norms, group_means, vowel_values
from forensic_l1.measure.passage import Passage, slot_names
from forensic_l1.measure.phones import PhoneSource
from forensic_l1.measure.speech import Speech
from forensic_l1.parallel import Progress, no_progress, spread
from forensic_l1.reference.conditions import CHANNELS, NARROW_CHANNELS, PHONES, Condition, band_of
from forensic_l1.reference.models import ANY_BAND, LabelCheck
from forensic_l1.reference.store import Contents, Member, Meta, Overview, save_reference
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems import extractors_for, pick_systems

_SHARED_TEXT = 0.9
_MIN_SCORED = 3
_QUIET_DB = 30.0
"""Noise this far below the speech counts as none, however quiet the corpus."""
_WORKING_COLUMNS = {
    "speaker",
    "l1",
    "fold",
    "files",
    "key",
    "fingerprint",
    "words",
    "problem",
    "audio_key",
    "bandwidth_hz",
}


@dataclass(frozen=True)
class Recipe:
    systems: Sequence[str] = ()
    where: Sequence[str] = ()
    """Conditions on the speaker table's columns, such as `sex=male`."""
    channels: Sequence[str] = CHANNELS
    phones: Sequence[PhoneSource] = PHONES
    min_speakers: int = MIN_SPEAKERS
    name: str = ""
    credit: str = ""
    shuffle_seed: int | None = None
    """Deal the L1 labels at random, as a control that must give chance."""

    def quick(self) -> "Recipe":
        """The same, for clean speech with TextGrids only."""
        return replace(self, channels=("clean",), phones=("textgrid",))


def build_reference(folders: Sequence[Path], out: Path, recipe: Recipe, progress: Progress = no_progress) -> Meta:
    systems = pick_systems(recipe.systems)
    if out.is_dir() or (out.is_file() and out.read_bytes()[:64].find(b"reference.json") < 0):
        raise InputError(f"{out}: something that is not a reference is already there. Choose another name.")
    table = read_corpus(folders, where=recipe.where, min_speakers=recipe.min_speakers)
    table, all_narrow, notes = screen(table, min_speakers=recipe.min_speakers, progress=progress)
    extractors = extractors_for(systems)
    toolkit = Toolkit(extractors, {each.model.name: each.model.get(progress) for each in extractors if each.model}, 1)
    population, table = measure_population(
        table, recipe, toolkit, all_narrow=all_narrow, notes=notes, progress=progress
    )
    bands = list(dict.fromkeys(map(band_of, population.channels)))
    tasks = [(system, band) for system in reversed(systems) for band in (bands if system.per_band else [ANY_BAND])]
    models: list[Models] = [{} for _ in range(FOLDS + 1)]
    for fitted in spread(partial(train, population), tasks, "Training the systems", progress):
        models = [mine | theirs for mine, theirs in zip(models, fitted)]
    scoring = partial(score_fold, population, systems)
    folds = spread(scoring, list(enumerate(models[:FOLDS])), "Scoring held-out speakers", progress)
    scores = _collect(population, [each for fold in folds for each in fold])
    progress("Writing the reference", 0)
    scored, background = table[~table.background], table[table.background]
    contents = Contents(
        models=models[EVERYONE],
        scores=scores,
        overviews={band: _overview(population, band) for band in bands},
        label_check=population.label_check,
        fingerprints=[*scored.fingerprint, *background.fingerprint],
    )
    details = [column for column in table if column not in {*_WORKING_COLUMNS, "background"}]
    meta = Meta(
        name=recipe.name or out.stem,
        credit=recipe.credit,
        software=version("forensic-l1"),
        l1s=_l1s(table),
        systems=[system.name for system in systems],
        extractors=toolkit.versions,
        speakers=[
            Member(name=row["speaker"], l1=row["l1"], fold=row["fold"], details={each: row[each] for each in details})
            for row in scored.to_dict("records")
        ],
        background=list(background.speaker),
        conditions=list(scores),
        least_snr_db={channel: _least_snr_db(population, channel) for channel in population.channels},
        words=list(population.passage.words),
        slots=list(population.passage.slots),
        cue_groups=list(GROUP_TITLES),
        notes=notes,
    )
    save_reference(out, meta, contents)
    return meta


def _l1s(table: pd.DataFrame) -> list[str]:
    return sorted(set(table.l1), key=lambda l1: (l1 == OTHER, l1))


def measure_population(
    table: pd.DataFrame, recipe: Recipe, toolkit: Toolkit, *, all_narrow: bool, notes: list[str], progress: Progress
) -> tuple[Population, pd.DataFrame]:
    """Measure the screened speakers. Those whose labels are wrong are left out, and added to `notes`."""
    if unknown := set(recipe.channels) - set(CHANNELS):
        raise InputError(f"There is no channel {unknown.pop()!r}. Choose from: {', '.join(CHANNELS)}.")
    wanted = {"telephone" if all_narrow else "clean", *recipe.channels}
    channels = tuple(each for each in (NARROW_CHANNELS if all_narrow else CHANNELS) if each in wanted)
    phones = tuple(each for each in PHONES if each in {"textgrid", *recipe.phones})
    speakers = {each.name: each for each in speakers_of(table, toolkit)}
    list(spread(partial(_measure, channels, phones), list(speakers.values()), "Measuring the speech", progress))

    table = table.assign(background=choose_background(table))
    background = [speakers[name] for name in table.speaker[table.background]]
    heard = {each: _wholes(speaker.copy(each, "textgrid") for speaker in background) for each in channels}
    passage = _shared_text(list(table.words), heard[channels[0]])
    population = Population([], np.zeros(0), 0, background, channels, phones, passage, LabelCheck.fit(heard))
    astray = [name for name, each in speakers.items() if population.copy(each, channels[0], "textgrid") is None]
    if astray:
        notes.append(f"Left out because their alignments have gone astray: {', '.join(sorted(astray))}.")
    table = drop_small_classes(table[~table.speaker.isin(astray)], recipe.min_speakers - 2)[0]
    scored, l1s = table[~table.background], _l1s(table)
    labels = np.array([l1s.index(l1) for l1 in scored.l1])
    if recipe.shuffle_seed is not None:
        labels = np.random.default_rng(recipe.shuffle_seed).permutation(labels)
        table.loc[scored.index, "l1"] = [l1s[label] for label in labels]
    return (
        replace(population, speakers=[speakers[name] for name in scored.speaker], labels=labels, classes=len(l1s)),
        table,
    )


def _wholes(copies: Iterable[Copy | None]) -> list[Speech]:
    return [copy.whole for copy in copies if copy is not None]


def _measure(channels: Sequence[str], phones: Sequence[PhoneSource], speaker: Speaker) -> None:
    studio = Studio(speaker)
    for channel, each in product(channels, phones):
        studio.copy(channel, each)


def _shared_text(texts: list[tuple[str, ...]], background: list[Speech]) -> Passage:
    """The text that nearly everyone reads, if there is one."""
    words = Counter(texts).most_common(1)[0][0]
    alike = [SequenceMatcher(None, text, words, autojunk=False).ratio() >= _SHARED_TEXT for text in texts]
    if not words or np.mean(alike) < _SHARED_TEXT:
        return Passage()
    slots = Counter(name for speech in background for name in slot_names(speech, words) if name)
    return Passage(words, tuple(name for name, count in slots.items() if count >= len(background) / 4))


def _collect(population: Population, held_out: list[HeldOut]) -> dict[Condition, Arrays]:
    """Gather the scores into arrays, for each condition in which every L1 has speakers."""
    by_condition: dict[Condition, list[HeldOut]] = {}
    for each in held_out:
        by_condition.setdefault(each.condition, []).append(each)
    collected = {}
    for condition, members in by_condition.items():
        rows = [each.row for each in members]
        if np.bincount(population.labels[rows], minlength=population.classes).min() < _MIN_SCORED:
            continue
        by_method = {}
        for method in members[0].scores:
            scores = np.full((len(population.speakers), population.classes), np.nan, np.float16)
            scores[rows] = [each.scores[method] for each in members]
            by_method[method] = _coarse(scores)
        typical = {name: float(np.median([getattr(each, name) for each in members])) for name in ("tokens", "speech_s")}
        collected[condition.model_copy(update=typical)] = by_method
    return collected


def _coarse(values: Array) -> Array:
    """Round half-precision numbers to within 1%, which packs far smaller."""
    return ((values.view(np.uint16) + 8) & 0xFFF0).view(np.float16)


def _least_snr_db(population: Population, channel: str) -> float:
    """The lowest SNR that validation met in this channel, leaving aside the worst 1% of speakers."""
    copies = (speaker.copy(channel, "textgrid") for speaker in population.speakers[:500])
    levels = [copy.snr_db for copy in copies if copy is not None]
    return round(min(float(np.percentile(levels, 1)), _QUIET_DB), 1)


def _overview(population: Population, band: str) -> Overview:
    channel = next(each for each in population.channels if band_of(each) == band)
    norms = fit_norms(_wholes(population.copy(each, channel, "textgrid") for each in population.background))
    vowels = np.full((len(population.speakers), len(VOWELS), len(VOWEL_COLUMNS)), np.nan, np.float16)
    cues = np.full((len(population.speakers), len(GROUP_TITLES)), np.nan, np.float16)
    for row, speaker in enumerate(population.speakers):
        if (copy := population.copy(speaker, channel, "textgrid")) is not None:
            speech = copy.whole
            vowels[row] = group_means(vowel_values(speech, norms), speech["sound"], len(VOWELS))
            cues[row] = group_values(speech, norms)
    return Overview(norms, vowels, cues)
