"""Splitting a log LR into terms by sound, measurement and token."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forensic_l1.analysis.scores import Scored, models_for
from forensic_l1.case.result import Driver, Example, Explanation, Term
from forensic_l1.evidence.metrics import LN10
from forensic_l1.evidence.propositions import Propositions
from forensic_l1.inputs.phones import sound_name
from forensic_l1.measure.cues import CUES, GROUP_TITLES, group_values
from forensic_l1.measure.normalise import group_sums
from forensic_l1.measure.speech import SOUND_NAMES, Speech
from forensic_l1.reference.fusion import Fusion
from forensic_l1.reference.populations import UNITS, Side
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array
from forensic_l1.systems.base import Method, System

_DRIVERS_PER_SIDE = 6
_EXAMPLES = 3
_CUES = {cue.name: cue for cue in CUES}


@dataclass(frozen=True)
class Trace:
    """Each token's share of a log10 LR, by system and measurement."""

    columns: list[tuple[str, str]]
    shares: Array
    untraced: float


class Tracer:
    """Splits any fusion's log LR for one set of scores. Fusions share the work on the methods that they share."""

    def __init__(self, scored: Scored, reference: Reference) -> None:
        self.scored, self.reference = scored, reference
        self._terms: dict[tuple[str, bytes], Array] = {}

    def trace(self, systems: Sequence[System], fusion: Fusion, propositions: Propositions) -> Trace:
        """The path runs from the reference's average speaker, so the untraced share is what sets this one apart."""
        calibration, scores, average = fusion.calibration, self.scored.mean(fusion.methods), fusion.scores.mean(axis=1)
        direction = propositions.direction(calibration.apply(average), calibration.apply(scores)) / LN10
        methods = [(system, method) for system in systems for method in system.methods]
        shares: dict[tuple[str, str], Array] = {}
        untraced = 0.0
        for number, (system, method) in enumerate(methods):
            along = direction * calibration.scales[number]
            if not method.measurements or not self.scored.blocks:
                untraced += float(along @ (scores[number] - average[number]))
                continue
            for measurement, column in zip(method.measurements, self._along(system, method, along).T):
                shares[system.name, measurement] = shares.get((system.name, measurement), 0) + column
        return Trace(list(shares), np.array(list(shares.values())).T if shares else np.zeros((0, 0)), untraced)

    def _along(self, system: System, method: Method, along: Array) -> Array:
        """Token by measurement: the parts of `along @ score`, averaged over the blocks."""
        scored, size = self.scored, np.linalg.norm(along)
        assert scored.speech is not None
        terms = np.zeros((len(scored.speech), len(method.measurements)))
        if not size:
            return terms
        # Between two single L1s, every fusion asks for one direction at a different size.
        unit = along / size
        key = (method.name, unit.round(10).tobytes())
        if key not in self._terms:
            for block in scored.blocks:
                models = models_for(block, self.reference, system, method, scored.scores.condition)
                rows = np.searchsorted(scored.speech["row"], block.speech["row"])
                terms[rows] += np.mean([method.explain(model, block.speech, unit) for model in models], axis=0)
            self._terms[key] = terms / len(scored.blocks)
        return size * self._terms[key]


def explanation(traced: Trace, speech: Speech | None, *, unbounded: float, reported: float) -> Explanation:
    terms = []
    if traced.columns and speech is not None:
        sums = group_sums(traced.shares, speech["sound"], len(SOUND_NAMES))[0]
        terms = [
            Term(system=system, sound=SOUND_NAMES[sound], measurement=measurement, log10_lr=sums[sound, column])
            for sound, column in zip(*np.nonzero(sums))
            for system, measurement in [traced.columns[column]]
        ]
    offset = unbounded - traced.untraced - sum(term.log10_lr for term in terms)
    return Explanation(terms=terms, offset=offset, untraced=traced.untraced, bound=reported - unbounded)


def drivers(traced: Trace, speech: Speech, sides: tuple[Side, Side]) -> list[Driver]:
    """The strongest terms for each side. A measurement that two systems use is listed once."""
    sums = group_sums(traced.shares, speech["sound"], len(SOUND_NAMES))[0]
    cells: dict[str, list[tuple[int, int]]] = {}
    for sound, column in zip(*np.nonzero(sums)):
        measurement, name = traced.columns[column][1], SOUND_NAMES[sound]
        title = _CUES[measurement].title(name) if measurement in _CUES else f"{measurement} of {sound_name(name)}"
        cells.setdefault(title, []).append((sound, column))
    totals = {title: float(sum(sums[cell] for cell in members)) for title, members in cells.items()}
    ranked = sorted(totals, key=totals.__getitem__)
    chosen = [each for each in ranked[::-1][:_DRIVERS_PER_SIDE] if totals[each] > 0]
    chosen += [each for each in ranked[:_DRIVERS_PER_SIDE] if totals[each] < 0]

    values = {}
    if any(title in UNITS for title in chosen):
        norms = sides[0].reference.overview(sides[0].band).norms
        values = dict(zip(GROUP_TITLES, group_values(speech, norms)))
    found = []
    for title in chosen:
        per_token = np.sum(
            [traced.shares[:, column] * (speech["sound"] == sound) for sound, column in cells[title]], axis=0
        )
        pull = per_token * np.sign(totals[title])
        examples = [
            Example(row=speech["row"][each], word=speech["word"][each], start_s=speech["start_s"][each])
            for each in np.argsort(-pull, kind="stable")[:_EXAMPLES]
            if pull[each] > 0
        ]
        driver = Driver(title=title, log10_lr=totals[title], examples=examples)
        if np.isfinite(values.get(title, np.nan)):
            ranges = {"h1_range": sides[0].range_of(title), "h2_range": sides[1].range_of(title)}
            driver = driver.model_copy(update={"unit": UNITS[title], "value": float(values[title]), **ranges})
        found.append(driver)
    return found
