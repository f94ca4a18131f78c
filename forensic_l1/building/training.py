"""Fitting every model for every fold, and scoring each speaker with the models that never saw them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np

from forensic_l1.building.corpus import FOLDS
from forensic_l1.building.speakers import Speaker
from forensic_l1.errors import Mismatch
from forensic_l1.measure.passage import Passage
from forensic_l1.measure.speech import Speech
from forensic_l1.reference.conditions import Condition, Phones, band_of, conditions_for
from forensic_l1.reference.models import HALVES, SAME, UNLABELLED_HALVES, can_run, check_labels, model_name, model_names
from forensic_l1.storage import Array, Arrays
from forensic_l1.systems.base import Method, System, Training

EVERYONE = FOLDS
"""The fold number of the models that train on all speakers and score cases."""
_MAX_TRAINING_ROWS = 5000
_MIN_HALF_TOKENS = 12

Models = dict[str, Arrays]


@dataclass(frozen=True)
class Population:
    """Everything that training and scoring need to know about the reference's speakers."""

    speakers: list[Speaker]
    labels: Array
    classes: int
    background: list[Speaker]
    channels: tuple[str, ...]
    phones: tuple[Phones, ...]
    passage: Passage
    label_check: Arrays

    def __post_init__(self) -> None:
        names = [each.name for each in (*self.speakers, *self.background)]
        if len(set(names)) < len(names):
            raise ValueError("a speaker is on two sides of a split")

    def speech(self, speaker: Speaker, channel: str, phones: Phones) -> Speech | None:
        """A speaker's tokens after the checks that a case goes through, or `None` if a case would be refused."""
        speech = speaker.speech(channel, phones)
        if speech is not None and phones != "none":
            with suppress(Mismatch):
                speech = self.passage.locate(speech)
                speech = speech.select(~check_labels(self.label_check, speech, channel))
                return speech if _has_halves(speech) else None
            return None
        return speech if speech is not None and _has_halves(speech) else None


def _has_halves(speech: Speech) -> bool:
    return _MIN_HALF_TOKENS <= speech["second_half"].sum() <= len(speech) - _MIN_HALF_TOKENS


def _part(speech: Speech, variant: str) -> Speech:
    return speech if variant == SAME else speech.select(speech["second_half"] == variant.endswith("second"))


def train(population: Population, task: tuple[System, str]) -> list[Models]:
    """Fit one system for one band. Item `k` has the models that leave out fold `k`; the last leaves out nobody."""
    system, band = task
    channels = [each for each in population.channels if band in ("any", band_of(each))]
    fitted: list[Models] = [{} for _ in range(FOLDS + 1)]
    sweeps: dict[Phones, tuple[str, ...]] = {"textgrid": (SAME, *HALVES) if population.passage.slots else HALVES}
    if system.labels == "optional" and "none" in population.phones:
        sweeps["none"] = UNLABELLED_HALVES
    for phones, variants in sweeps.items():
        background = [
            speech
            for speaker in population.background
            for channel in channels
            if (speech := population.speech(speaker, channel, phones)) is not None
        ]
        prepared = {
            (method, variant): method.prepare(
                [_part(speech, variant) for speech in background], len(population.passage.slots) * (variant == SAME)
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
                models[model_name(method, band, variant)] = arrays | fit(folds != fold)
    return fitted


def _describe_all(
    population: Population, prepared: dict[tuple[Method, str], Arrays], channels: Sequence[str], phones: Phones
) -> tuple[list[int], dict[tuple[Method, str], Array]]:
    """Describe every copy of every speaker, or in a large corpus fewer copies each, taking channels in turn."""
    count = len(population.speakers)
    copies = [(row, channels[(row + turn) % len(channels)]) for turn in range(len(channels)) for row in range(count)]
    copies = copies[:_MAX_TRAINING_ROWS]
    rows: list[int] = []
    descriptions: dict[tuple[Method, str], Array] = {}
    for row, channel in copies:
        speech = population.speech(population.speakers[row], channel, phones)
        if speech is None:
            continue
        parts = {variant: _part(speech, variant) for _, variant in prepared}
        for (method, variant), arrays in prepared.items():
            description = method.describe(arrays, parts[variant])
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
    population: Population, systems: Sequence[System], models: Models, row: int, channel: str, phones: Phones
) -> Iterator[HeldOut]:
    speech = population.speech(population.speakers[row], channel, phones)
    if speech is None:
        return

    def scores(condition: Condition, part: Speech, which: int) -> Arrays:
        return {
            method.name: method.score(model, method.describe(model, part))
            for system in systems
            if can_run(system, phones)
            for method in system.methods
            for model in [models[model_names(system, method, condition)[which]]]
        }

    *same, whole, half, quarter = conditions_for(channel, phones, shared_text=bool(population.passage.slots))
    for condition in same:
        yield HeldOut(row, condition, scores(condition, speech, 0), len(speech), speech.duration_s)
    # Each half is scored by the model of the other half. Speakers take turns at which part stands for short
    # speech, so that the effect of the text counts as error and cannot hide in the calibration's offsets.
    halves = [_part(speech, variant) for variant in HALVES]
    crossed = [scores(whole, part, 1 - number) for number, part in enumerate(halves)]
    means = {name: (crossed[0][name] + crossed[1][name]) / 2 for name in crossed[0]}
    yield HeldOut(row, whole, means, len(speech), speech.duration_s)
    turn = int(np.count_nonzero(population.labels[:row] == population.labels[row]))
    part = halves[turn % 2]
    yield HeldOut(row, half, crossed[turn % 2], len(part), part.duration_s)
    part = population.speakers[row].quarter(speech, channel, phones)
    if len(part) >= _MIN_HALF_TOKENS / 2:
        yield HeldOut(row, quarter, scores(quarter, part, int(not part["second_half"][0])), len(part), part.duration_s)
