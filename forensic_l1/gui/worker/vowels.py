"""The task behind the vowel plot."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from forensic_l1.analysis.token_table import normalised
from forensic_l1.case.folder import Case
from forensic_l1.gui.worker.examining import examination_of
from forensic_l1.gui.worker.messages import VowelPlot
from forensic_l1.parallel import Progress
from forensic_l1.reference.conditions import band_of
from forensic_l1.reference.populations import single
from forensic_l1.report import wording
from forensic_l1.report.vowel_shapes import Style, Units, population_group, token_group
from forensic_l1.workflows.measure import measure_recording

_compared: dict[Path, pd.DataFrame] = {}


def vowel_plot(
    progress: Progress,
    case: Case,
    l1s: Sequence[str],
    vowels: tuple[str, ...],
    units: Units,
    style: Style,
    other: Path | None,
) -> VowelPlot:
    examination = examination_of(case, progress)
    measured, reference, tokens = examination.measured, examination.reference, examination.tokens(case.file)
    band = band_of(measured.channel if measured and measured.channel else reference.meta.conditions[0].channel)
    l1s = [l1 for l1 in l1s if l1 in reference.meta.l1s]
    populations = [population_group(wording.l1_label(l1), single(reference, band, l1), vowels, units) for l1 in l1s]
    recordings = [token_group(name, rows, vowels, units) for name, rows in tokens.groupby("recording", sort=False)]
    if other is not None:
        if other not in _compared:
            progress("Measuring the other recording", 0)
            _compared.clear()
            _compared[other] = measure_recording(other)[0]
        table = normalised(_compared[other], reference.overview(band).norms)
        recordings.append(replace(token_group(other.stem, table, vowels, units), rows={}))
    outlines = [[line for sample in group.samples.values() for line in sample.outlines(style)] for group in populations]
    return VowelPlot(populations, recordings, outlines)
