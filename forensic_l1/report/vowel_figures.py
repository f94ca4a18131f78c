"""A case report's vowel figures: the speaker's means and spread over the populations, legible in black and white."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from forensic_l1.inputs.phones import IPA, sound_name
from forensic_l1.report.figures import INK, LINES, WIDTH_IN, panels, styled
from forensic_l1.report.plotting import Axes, Figure
from forensic_l1.report.vowel_shapes import COLOURS, Group, Sample, axis_label
from forensic_l1.report.wording import counted
from forensic_l1.storage import Array

_MARKERS = "os"
_SPEAKER: dict[str, Any] = {"color": INK, "linestyle": "-", "marker": "P", "markersize": 6}
_LABEL_GAP_PT = 9
_COLUMNS = 4
_CELL_HEIGHT_IN = 1.3
_FEW_TOKENS = 4
"""Fewer have no outline, and are drawn themselves."""


def _look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number], "linestyle": LINES[number + 1], "marker": _MARKERS[number], "markersize": 4}


@styled
def vowel_means(populations: Sequence[Group], speaker: Group) -> Figure:
    """A panel for each population, in which a line joins each of its means to the speaker's."""
    figure, all_axes = panels(3.2, len(populations), wspace=0.06)
    means = np.array([each.mean[1::-1] for group in (*populations, speaker) for each in group.samples.values()])
    own = np.array([each.mean[1::-1] for each in speaker.samples.values()])
    margins = 0.08 * np.ptp(means, axis=0) + 10
    (low_f2, low_f1), (high_f2, high_f1) = means.min(axis=0) - margins, means.max(axis=0) + margins
    for number, (axes, group) in enumerate(zip(all_axes, populations)):
        look = _look(number)
        axes.plot([], [], label=group.name, **look | {"linestyle": "none"})
        for vowel, sample in speaker.samples.items():
            if vowel in group.samples:
                ends = np.array([group.samples[vowel].mean[1::-1], sample.mean[1::-1]])
                axes.plot(*ends.T, markevery=[0], linewidth=0.9, zorder=3, **look | {"linestyle": "-"})
        axes.plot(*own.T, label=speaker.name, markeredgewidth=0, zorder=4, **_SPEAKER | {"linestyle": "none"})
        for vowel, point, offset in zip(speaker.samples, own, _label_offsets(own / margins)):
            axes.annotate(IPA[vowel], point, offset, textcoords="offset points", size=11, ha="center", va="center")
        axes.set(xlim=(high_f2, low_f2), ylim=(high_f1, low_f1), xlabel=axis_label(1, "normalised"))
        axes.locator_params(nbins=5)
        axes.tick_params(labelleft=number == 0)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 0.99), ncols=2, handletextpad=0.1, columnspacing=0.8)
    all_axes[0].set_ylabel(axis_label(0, "normalised"))
    return figure


def _label_offsets(points: Array) -> Array:
    """Each label stands on the side away from the nearest other point. Both axes run backwards."""
    gaps = points - points[:, None]
    distances = np.linalg.norm(gaps, axis=2) + np.diag(np.full(len(points), np.inf))
    nearest = gaps[np.arange(len(points)), distances.argmin(axis=1)]
    angles = np.arctan2(nearest[:, 1], nearest[:, 0])
    return _LABEL_GAP_PT * np.column_stack([np.cos(angles), np.sin(angles)])


@styled
def vowel_spreads(populations: Sequence[Group], speaker: Group) -> Figure:
    """A panel for each vowel, so that no outline lies over another vowel's."""
    rows = math.ceil(len(speaker.samples) / _COLUMNS)
    height_in = 0.7 + rows * _CELL_HEIGHT_IN
    figure, cells = panels(height_in, _COLUMNS, rows=rows, top=0.5, wspace=0.3, hspace=0.5)
    for axes, (vowel, sample) in zip(cells, speaker.samples.items()):
        for number, group in enumerate(populations):
            if vowel in group.samples:
                _spread(axes, group.samples[vowel], _look(number))
        _spread(axes, sample, _SPEAKER)
        if len(sample.values) < _FEW_TOKENS:
            axes.plot(*sample.values.T[1::-1], ".", color=INK, markersize=3)
        axes.set_title(f"{sound_name(vowel)}, {counted(len(sample.values), 'token')}", loc="left", pad=3)
        axes.xaxis.set_inverted(True)
        axes.yaxis.set_inverted(True)
        axes.locator_params(nbins=2)
        axes.tick_params(labelsize=7, length=2, pad=1.5)
    for axes in cells[len(speaker.samples) :]:
        axes.remove()
    keys = [cells[0].plot([], [], label=group.name, **_look(n))[0] for n, group in enumerate(populations)]
    keys += cells[0].plot([], [], "P-", color=INK, label=speaker.name)
    figure.legend(handles=keys, loc="upper left", bbox_to_anchor=(0.5 / WIDTH_IN, 1), ncols=3, handlelength=3)
    figure.supxlabel(axis_label(1, "normalised"), size=8)
    figure.supylabel(axis_label(0, "normalised"), size=8, x=0.005)
    return figure


def _spread(axes: Axes, sample: Sample, look: dict[str, Any]) -> None:
    for outline in sample.outlines("ellipses"):
        colour = look["color"]
        fill = (colour, 0 if colour == INK else 0.1)
        axes.fill(*outline.T[::-1], facecolor=fill, edgecolor=colour, linestyle=look["linestyle"], linewidth=1)
    axes.plot(*sample.mean[1::-1], markeredgewidth=0, **look)
