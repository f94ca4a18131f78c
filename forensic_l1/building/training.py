"""Fitting every model for every fold, and scoring each speaker with the models that never saw them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from forensic_l1.building.corpus import FOLDS
from forensic_l1.building.speakers import Copy, Speaker
from forensic_l1.errors import Mismatch
from forensic_l1.measure.passage import Passage
from forensic_l1.measure.phones import PhoneSource
from forensic_l1.measure.speech import Speech
from forensic_l1.reference.conditions import Condition, band_of, conditions_for
from forensic_l1.reference.models import (
    ANY_BAND,
    HALVES,
    SAME,
    UNLABELLED_HALVES,
    LabelCheck,
    ModelKey,
    can_run,
    model_keys,
)
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems.base import Method, System, Training

EVERYONE = FOLDS
"""The fold number of the models that train on all speakers and score cases."""
_MAX_TRAINING_ROWS = 5000
_MIN_HALF_TOKENS = 12

Models = dict[ModelKey, Arrays]


@dataclass(frozen=True)
class Population:
    """Everything that training and scoring need to know about the reference's speakers."""

    speakers: list[Speaker]
    labels: Array
    classes: int
    background: list[Speaker]
    channels: tuple[str, ...]
    phones: tuple[PhoneSource, ...]
    passage: Passage
    label_check: LabelCheck

    def __post_init__(self) -> None:
        names = [each.name for each in (*self.speakers, *self.background)]
        if len(set(names)) < len(names):
            raise ValueError("a speaker is on two sides of a split")

    def copy(self, speaker: Speaker, channel: str, phones: PhoneSource) -> Copy | None:
        """A speaker's speech after the checks that a case goes through, or `None` if a case would be refused."""
        copy = speaker.copy(channel, phones)
        if copy is not None and phones != "none":
            try:
                wrong = self.label_check.unrecognised(copy.whole, channel)
            except Mismatch:
                return None
            copy = copy.reduced_to(self.passage.locate(copy.whole.select(~wrong)))
        if copy is None or min(map(len, copy.halves)) < _MIN_HALF_TOKENS:
            return None
        return copy


def _part(copy: Copy, variant: str) -> Speech:
    """What a model of this variant trains on."""
    if variant == SAME:
        return copy.whole
    return copy.halves[variant in (HALVES[1], UNLABELLED_HALVES[1])]


def train(population: Population, task: tuple[System, str]) -> list[Models]:
    """Fit one system for one band. Item `k` has the models that leave out fold `k`; the last leaves out nobody."""
    system, band = task
    channels = [each for each in population.channels if band in (ANY_BAND, band_of(each))]
    fitted: list[Models] = [{} for _ in range(FOLDS + 1)]
    sweeps: dict[PhoneSource, tuple[str, ...]] = {"textgrid": (SAME, *HALVES) if population.passage.slots else HALVES}
    if system.labels == "optional" and "none" in population.phones:
        sweeps["none"] = UNLABELLED_HALVES
    for phones, variants in sweeps.items():
        background = [
            copy
            for speaker in population.background
            for channel in channels
            if (copy := population.copy(speaker, channel, phones)) is not None
        ]
        prepared = {
            (method, variant): method.prepare(
                [_part(copy, variant) for copy in background], len(population.passage.slots) * (variant == SAME)
            )
            for method in system.methods
            for variant in variants
        }
        rows, descriptions = _describe_all(population, prepared, channels, phones)
        folds = np.array([population.speakers[row].fold for row in rows])
        for (method, variant), arrays in prepared.items():
            training = Training(descriptions.pop((method, variant)), population.labels[rows], folds, population.classes)
            fit = method.trainer(arrays, training)
            for fold, models in enumerate(fitted):
                models[ModelKey(method.name, band, variant)] = arrays | fit(folds != fold)
    return fitted


def _describe_all(
    population: Population, prepared: dict[tuple[Method, str], Arrays], channels: Sequence[str], phones: PhoneSource
) -> tuple[list[int], dict[tuple[Method, str], Array]]:
    """Describe every copy of every speaker, or in a large corpus fewer copies each, taking channels in turn."""
    count = len(population.speakers)
    copies = [(row, channels[(row + turn) % len(channels)]) for turn in range(len(channels)) for row in range(count)]
    copies = copies[:_MAX_TRAINING_ROWS]
    rows: list[int] = []
    descriptions: dict[tuple[Method, str], Array] = {}
    for row, channel in copies:
        copy = population.copy(population.speakers[row], channel, phones)
        if copy is None:
            continue
        for (method, variant), arrays in prepared.items():
            description = method.describe(arrays, _part(copy, variant))
            if not rows:
                descriptions[method, variant] = np.empty((len(copies), len(description)), np.float16)
            descriptions[method, variant][len(rows)] = description
        rows.append(row)
    return rows, {key: values[: len(rows)] for key, values in descriptions.items()}


@dataclass(frozen=True)
class HeldOut:
    row: int
    condition: Condition
    scores: Arrays
    tokens: int
    speech_s: float


def score_fold(population: Population, systems: Sequence[System], task: tuple[int, Models]) -> list[HeldOut]:
    fold, models = task
    return [
        held_out
        for row, speaker in enumerate(population.speakers)
        if speaker.fold == fold
        for channel, phones in product(population.channels, population.phones)
        for held_out in _score_speaker(population, systems, models, row, channel, phones)
    ]


def _score_speaker(
    population: Population, systems: Sequence[System], models: Models, row: int, channel: str, phones: PhoneSource
) -> Iterator[HeldOut]:
    copy = population.copy(population.speakers[row], channel, phones)
    if copy is None:
        return

    def scores(condition: Condition, speech: Speech, which: int) -> Arrays:
        found = {}
        for system in (each for each in systems if can_run(each, phones)):
            for method in system.methods:
                model = models[model_keys(system, method, condition)[which]]
                found[method.name] = method.score(model, method.describe(model, speech))
        return found

    def held_out(condition: Condition, speech: Speech, found: Arrays) -> HeldOut:
        return HeldOut(row, condition, found, len(speech), speech.duration_s)

    *same, whole, half, quarter = conditions_for(channel, phones, shared_text=bool(population.passage.slots))
    for condition in same:
        yield held_out(condition, copy.whole, scores(condition, copy.whole, 0))
    # Each half is scored by the model of the other half. Speakers take turns at which part stands for short
    # speech, so that the effect of the text counts as error and cannot hide in the calibration's offsets.
    crossed = [scores(whole, part, 1 - number) for number, part in enumerate(copy.halves)]
    yield held_out(whole, copy.whole, {name: (crossed[0][name] + crossed[1][name]) / 2 for name in crossed[0]})
    turn = int(np.count_nonzero(population.labels[:row] == population.labels[row])) % 2
    yield held_out(half, copy.halves[turn], crossed[turn])
    if len(copy.quarter) >= _MIN_HALF_TOKENS / 2:
        other_half = 1 - population.speakers[row].quarter_number // 2
        yield held_out(quarter, copy.quarter, scores(quarter, copy.quarter, other_half))
