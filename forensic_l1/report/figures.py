"""Figures, drawn by matplotlib. Colour is never the only cue, and users' text is never parsed as mathematics."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec

import numpy as np

from forensic_l1.evidence.metrics import Trials
from forensic_l1.evidence.verbal import Scale, lr_text
from forensic_l1.inputs.phones import IPA
from forensic_l1.report import document
from forensic_l1.report.plotting import Axes, Figure, matplotlib
from forensic_l1.report.vowel_shapes import COLOURS, Group, Style, Units, axis_label, density_rows, in_view
from forensic_l1.report.wording import signed

WIDTH_IN = 6.7
INK = "#1c2530"
LINES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
_MAX_TOKENS_PER_VOWEL = 40
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "figure",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,
    "axes.edgecolor": "#4a5562",
    "legend.frameon": False,
}
Arguments = ParamSpec("Arguments")


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    @wraps(draw)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with matplotlib.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return wrapper


def encoded(figure: Figure, form: str = "svg") -> bytes:
    """A figure as SVG, PDF or PNG."""
    metadata = {"Date": None, "Creator": None, "Type": None, "Format": None} if form == "svg" else None
    # A glyph that DejaVu lacks is drawn by the viewer's own fonts, since SVG keeps text as text.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure.savefig(buffer := io.BytesIO(), format=form, dpi=300, metadata=metadata)
    return buffer.getvalue()


def captioned(figure: Figure, caption: str) -> document.Figure:
    """A figure as a block of a report."""
    return document.Figure(svg=encoded(figure).decode(), caption=caption)


def panels(
    height_in: float, columns: int = 1, *, rows: int = 1, left: float = 0.6, top: float = 0.3, **grid: Any
) -> Any:
    """A figure and its axes, with margins in inches: automatic layout would take longer than the drawing."""
    figure = Figure((WIDTH_IN, height_in))
    margins = {"left": left / WIDTH_IN, "right": 0.985, "bottom": 0.42 / height_in, "top": 1 - top / height_in}
    return figure, figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | grid).ravel()


def _signed_bars(axes: Axes, values: Sequence[float]) -> None:
    axes.barh(range(len(values)), values, 0.55, color=[COLOURS[int(value < 0)] for value in values], zorder=3)
    axes.axvline(0, color=INK, linewidth=0.8, zorder=4)
    axes.set_ylim(len(values) - 0.4, -0.6)


@styled
def evidence_axis(
    log10_lrs: Mapping[str, float | None],
    bold: Sequence[str],
    scale: Scale,
    sides: tuple[str, str],
    *,
    ratios: bool = False,
) -> Figure:
    """`None` stands for evidence that was not shown to be informative. `ratios` spares the reader logarithms."""
    figure, (axes,) = panels(0.85 + 0.2 * len(log10_lrs), left=2.0, top=0.36)
    values = [each or 0.0 for each in log10_lrs.values()]
    reach = max(2.0, np.ceil(max(map(abs, values)) + 0.45))
    edges = [0, *(edge for edge in np.log10(scale.boundaries) if edge < reach), reach]
    for number, (low, high) in enumerate(zip(edges, edges[1:])):
        for sign in (-1, 1):
            axes.axvspan(sign * low, sign * high, color=str(max(0.97 - 0.05 * number, 0.6)), linewidth=0)
            band = scale.bands[number].replace("support at", "").replace("support", "").strip().replace(" ", "\n", 1)
            if high - low > 0.25 * reach / 2:
                axes.text(sign * (low + high) / 2, -0.7, band, ha="center", va="bottom", fontsize=6.5)
    _signed_bars(axes, values)
    for row, value in enumerate(log10_lrs.values()):
        text = "not shown to be useful" if value is None else lr_text(value) if ratios else signed(value)
        axes.text(value or 0, row, f"\xa0{text}\xa0", ha="left" if values[row] >= 0 else "right", va="center", size=7.5)
    axes.set_yticks(range(len(log10_lrs)), list(log10_lrs))
    for label in axes.get_yticklabels():
        label.set_fontweight("bold" if label.get_text() in bold else "normal")
    ticks = np.arange(1 - reach, reach)
    axes.set_xticks(ticks, [lr_text(each) if ratios else signed(each, 0) for each in ticks])
    axes.set_xlim(-reach, reach)
    _directions(axes, f"supports {sides[1]}", f"supports {sides[0]}")
    return figure


def _directions(axes: Axes, left: str, right: str) -> None:
    """Say what each side of zero means."""
    below = {"xy": (0, 0), "xycoords": ("data", "axes fraction"), "textcoords": "offset points", "va": "top"}
    options: dict[str, Any] = below | {"annotation_clip": False}
    axes.annotate(f"← {left}", xytext=(-8, -18), ha="right", **options)
    axes.annotate(f"{right} →", xytext=(8, -18), ha="left", **options)


@styled
def ranking(values: Mapping[str, float]) -> Figure:
    """It has no scale, because these values are unbounded and must not be quoted as ratios."""
    figure, (axes,) = panels(0.6 + 0.18 * len(values), left=1.7, top=0.08)
    _signed_bars(axes, list(values.values()))
    axes.set_yticks(range(len(values)), list(values))
    reach = 1.05 * max(0.5, *map(abs, values.values()))
    axes.set(xticks=[], xlim=(min(-0.3 * reach, 1.05 * min(values.values())), reach))
    _directions(axes, "fits worse", "fits better")
    return figure


@styled
def vowel_space(
    populations: Sequence[Group], recordings: Sequence[Group], *, style: Style, units: Units, overlaid: bool
) -> Figure:
    """F2 runs leftwards and F1 downwards. Bold symbols are the populations' means, plain ones the tokens."""
    overlaid = overlaid or not populations
    figure, all_axes = panels(4.4 if overlaid else 3.3, 1 if overlaid else len(populations), wspace=0.06)
    for number, group in enumerate(populations):
        axes, colour = all_axes[0 if overlaid else number], COLOURS[number % len(COLOURS)]
        line = LINES[number % len(LINES)]
        axes.plot([], [], color=colour, linestyle=line, label=group.name)
        for vowel, sample in group.samples.items():
            for outline in sample.outlines(style):
                axes.fill(*outline.T[::-1], facecolor=(colour, 0.07), edgecolor=colour, linestyle=line, linewidth=0.8)
            if style == "points":
                axes.plot(*sample.values.T[1::-1], ".", color=colour, markersize=2.5, alpha=0.5)
            axes.text(
                *sample.mean[1::-1],
                IPA[vowel],
                color=colour,
                size=12,
                weight="bold",
                ha="center",
                va="center",
                zorder=5,
            )
            axes.update_datalim([sample.mean[1::-1]])
    for axes in all_axes:
        for number, group in enumerate(recordings):
            look: dict[str, Any] = {"color": (INK, "#8a8f98")[number % 2], "style": ("normal", "italic")[number % 2]}
            if len(recordings) > 1:
                axes.plot([], [], "s", color=look["color"], label=group.name)
            for vowel, sample in group.samples.items():
                shown = sample.values[:: len(sample.values) // _MAX_TOKENS_PER_VOWEL + 1, 1::-1]
                shown = shown[in_view(shown[:, ::-1], group)]
                axes.update_datalim(shown)
                for x, y in shown:
                    axes.text(x, y, IPA[vowel], size=6.5, ha="center", va="center", **look)
        axes.autoscale_view()
    f2s, f1s = (np.ravel([getattr(axes, name)() for axes in all_axes]) for name in ("get_xlim", "get_ylim"))
    for axes in all_axes:
        axes.set(xlim=(f2s.max(), f2s.min()), ylim=(f1s.max(), f1s.min()), xlabel=axis_label(1, units))
        axes.locator_params(nbins=5)
        axes.tick_params(labelleft=axes is all_axes[0])
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="lower left", bbox_to_anchor=(0, 0.99), ncols=4)
    all_axes[0].set_ylabel(axis_label(0, units))
    return figure


@styled
def vowel_densities(
    populations: Sequence[Group], recordings: Sequence[Group], *, units: Units, measures: Sequence[int] = (0, 1, 2)
) -> Figure:
    """A row of curves for each vowel, with a tick for each questioned token and a triangle at their mean."""
    vowels = list(dict.fromkeys(vowel for group in (*populations, *recordings) for vowel in group.samples))
    figure, all_axes = panels(0.8 + max(2.0, 0.27 * len(vowels)), len(measures), left=0.35, wspace=0.1)
    for axes, measure in zip(all_axes, measures):
        for number, (group, curves) in enumerate(zip(populations, density_rows(populations, vowels, measure))):
            look = {"color": COLOURS[number % len(COLOURS)], "linestyle": LINES[number % len(LINES)], "linewidth": 1}
            axes.plot(*curves.T, label=group.name, **look)
        for group in (each for each in recordings if each.samples):
            samples = {vowels.index(vowel): sample.values[:, measure] for vowel, sample in group.samples.items()}
            ticks = [(x, row) for row, xs in samples.items() for x in xs[:: len(xs) // _MAX_TOKENS_PER_VOWEL + 1]]
            axes.plot(*np.transpose(ticks), "|", color="#8a8f98", markersize=4)
            axes.plot(
                [xs.mean() for xs in samples.values()], list(samples), "^", color=INK, markersize=4, label=group.name
            )
        axes.set_yticks(range(len(vowels)), [IPA[vowel] * (axes is all_axes[0]) for vowel in vowels])
        axes.set(ylim=(len(vowels) - 0.7, -0.95), xlabel=axis_label(measure, units))
        axes.locator_params("x", nbins=4)
        axes.grid(axis="y", color="#e6e9ed", linewidth=0.5)
    all_axes[0].legend(loc="lower left", bbox_to_anchor=(0, 0.99), ncols=6)
    return figure


@styled
def tippett(trials: Mapping[str, Trials], sides: tuple[str, str], case_log10_lr: float | None = None) -> Figure:
    """For each log LR: the share of H1 speakers at or below it, and of H2 speakers at or above it."""
    figure, all_axes = panels(2.5, len(trials), top=0.5 if len(trials) > 1 else 0.3, wspace=0.12)
    for axes, (title, each) in zip(all_axes, trials.items()):
        for number, (log10_lrs, shares) in enumerate(each.tippett()):
            axes.plot(log10_lrs, 100 * shares, color=COLOURS[number], linestyle=LINES[number], label=sides[number])
        axes.axvline(0, color="#8a8f98", linewidth=0.6)
        if case_log10_lr is not None:
            axes.axvline(case_log10_lr, color=INK, linestyle=":", linewidth=1.4, label="this case, before bounding")
        axes.set(xlabel="log LR", ylim=(0, 102), title=title)
        axes.tick_params(labelleft=axes is all_axes[0])
    all_axes[0].set_ylabel("speakers (%)")
    all_axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1.12 if len(trials) > 1 else 0.99), ncols=3)
    return figure
