"""The geometry of vowel plots, shared by the window and the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from forensic_l1.inputs.phones import VOWELS
from forensic_l1.measure.normalise import VOWEL_COLUMNS
from forensic_l1.reference.populations import Side
from forensic_l1.storage import Array
from forensic_l1.systems import mvkd

Units = Literal["normalised", "Hz", "Bark"]
Style = Literal["ellipses", "contours", "means", "points"]
MONOPHTHONGS = ("IY", "IH", "EH", "AE", "AA", "AO", "UH", "UW", "AH", "AX", "ER")
MEASURES = ("F1", "F2", "duration")
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Okabe and Ito's, which readers with any common colour blindness can tell apart."""
_COVERAGE = 0.68
_OUTLIER_MADS = 4.5


@dataclass(frozen=True)
class Sample:
    """One vowel's speakers or tokens: a row of F1, F2 and duration each."""

    values: Array
    weights: Array

    @property
    def mean(self) -> Array:
        return np.average(self.values, axis=0, weights=self.weights)

    def covariance(self) -> Array:
        return np.cov(self.values.T, aweights=self.weights) + 1e-6 * np.eye(3)

    def outlines(self, style: Style) -> list[Array]:
        """Closed lines of (F1, F2) around about two thirds of the sample."""
        if style not in ("ellipses", "contours") or len(self.values) < 4:
            return []
        return self._without_outliers()._outlines(style)

    def _without_outliers(self) -> "Sample":
        """A few mistracked formants would otherwise set the size of an outline."""
        deviations = np.abs(self.values - np.median(self.values, axis=0))[:, :2]
        keep = (deviations <= _OUTLIER_MADS * np.median(deviations, axis=0)).all(axis=1)
        return Sample(self.values[keep], self.weights[keep]) if keep.sum() >= 4 else self

    def _outlines(self, style: Style) -> list[Array]:
        covariance = self.covariance()[:2, :2]
        if style == "ellipses":
            angles = np.linspace(0, 2 * np.pi, 41)
            circle = np.sqrt(-2 * np.log(1 - _COVERAGE)) * np.stack([np.cos(angles), np.sin(angles)], axis=1)
            return [self.mean[:2] + circle @ np.linalg.cholesky(covariance).T]
        import contourpy

        axes = self.mean[:2] + np.outer(np.linspace(-3.2, 3.2, 32), np.sqrt(np.diag(covariance)))
        grid = np.stack(np.meshgrid(*axes.T), axis=-1)
        kernel = mvkd.bandwidth(len(self.values), 2) ** 2 * covariance
        density = np.exp(mvkd.log_kernels(grid, self.values[:, :2], kernel)) @ self.weights
        ordered = np.sort(density, axis=None)[::-1]
        level = ordered[np.searchsorted(np.cumsum(ordered), _COVERAGE * ordered.sum())]
        return [np.asarray(line) for line in contourpy.contour_generator(axes[:, 0], axes[:, 1], density).lines(level)]

    def density(self, measure: int, points: int = 60) -> tuple[Array, Array]:
        """A kernel density curve of one measure."""
        values = self.values[:, measure]
        low, lower, upper, high = np.percentile(values, (3, 16, 84, 97))
        width = max(float(mvkd.bandwidth(len(values), 1)) * (upper - lower) / 2, 0.01 * abs(values.mean()))
        xs = np.linspace(max(low - 2.5 * width, 0), high + 2.5 * width, points)
        bumps = np.exp(-(((xs[:, None] - values) / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
        return xs, bumps @ self.weights / self.weights.sum()


@dataclass(frozen=True)
class Group:
    """A population, or a recording, with the row of the token table for each of its tokens."""

    name: str
    samples: dict[str, Sample]
    rows: dict[str, Array] = field(default_factory=dict)


def _in_units(values: Array, units: Units) -> Array:
    """From `VOWEL_COLUMNS` to F1, F2 and duration. Bark follows Traunmüller (1990)."""
    formants = values[:, 3:] if units == "normalised" else values[:, :2]
    return np.column_stack([26.81 * formants / (1960 + formants) - 0.53 if units == "Bark" else formants, values[:, 2]])


def population_group(name: str, side: Side, vowels: tuple[str, ...], units: Units) -> Group:
    found = {vowel: side.vowels(VOWELS.index(vowel)) for vowel in vowels}
    return Group(name, {v: Sample(_in_units(means, units), w) for v, (means, w) in found.items() if len(w) >= 3})


def token_group(name: str, tokens: pd.DataFrame, vowels: tuple[str, ...], units: Units) -> Group:
    values = _in_units(tokens.reindex(columns=list(VOWEL_COLUMNS)).to_numpy(float), units)
    usable = (tokens.excluded == "").to_numpy() & np.isfinite(values).all(axis=1)
    sounds = tokens.get("sound", tokens.phone).to_numpy()
    masks = {vowel: mask for vowel in vowels if (mask := usable & (sounds == vowel)).any()}
    return Group(
        name,
        {vowel: Sample(values[mask], np.ones(mask.sum())) for vowel, mask in masks.items()},
        {vowel: tokens.index.to_numpy()[mask] for vowel, mask in masks.items()},
    )


def in_view(points: Array, group: Group) -> Array:
    """Mark the (F1, F2) points that should set a plot's limits: one wild token must not squeeze all the rest."""
    low, high = np.percentile(np.concatenate([each.values[:, :2] for each in group.samples.values()]), (10, 90), axis=0)
    return ((points >= low - (high - low)) & (points <= high + (high - low))).all(axis=1)


def axis_label(measure: int, units: Units) -> str:
    unit = "ms" if measure == 2 else {"normalised": "normalised Hz"}.get(units, units)
    return f"{MEASURES[measure]} ({unit})"


def density_rows(groups: Sequence[Group], vowels: Sequence[str], measure: int) -> list[Array]:
    """For each group, one line of (value, height) that rises from row `n` towards `n - 1` for the nth vowel."""
    curves = [{vowel: sample.density(measure) for vowel, sample in group.samples.items()} for group in groups]
    tops = {vowel: max([each[vowel][1].max() for each in curves if vowel in each], default=1) for vowel in vowels}
    gap = (np.nan, np.nan)
    return [
        np.array(
            [point for v, (xs, ys) in each.items() for point in (*zip(xs, vowels.index(v) - 0.8 * ys / tops[v]), gap)]
        ).reshape(-1, 2)
        for each in curves
    ]
