"""Accuracy under casework conditions.

The first tables come from the bundled reference's held-out scores. With ../shared/data, recordings that are in
no reference are then analysed as cases.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from common import DATA, print_table, require_data

from forensic_l1 import InputError, align, analyse
from forensic_l1.case.result import Result
from forensic_l1.case.testing import summarise
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.measure.take import Take
from forensic_l1.parallel import spread
from forensic_l1.reference.channels import degrade
from forensic_l1.reference.store import load_reference
from forensic_l1.reference.validation import Figures, validate_reference

CONDITIONS = {
    "Clean, TextGrid, the reference's text": "clean-textgrid-same-whole",
    "Telephone, unseen codec": "telephone-textgrid-same-whole",
    "Noise at 10 dB, unseen kind": "noisy-textgrid-same-whole",
    "Telephone and noise": "call-textgrid-same-whole",
    "Transcript only": "clean-aligned-same-whole",
    "Other words, 20 s (both halves)": "clean-textgrid-other-whole",
    "Other words, 10 s (one half)": "clean-textgrid-other-half",
    "Other words, 5 s": "clean-textgrid-other-quarter",
    "No text and other words, 20 s": "clean-none-other-whole",
    "Call: codec, noise, other words, transcript, 10 s": "call-aligned-other-half",
    "Call: codec, noise, other words, transcript, 20 s": "call-aligned-other-whole",
    "Call with no text, 10 s": "call-none-other-half",
}
FIGURES = ("Speakers", "UAR", "Cllr", "Wrong by 10")


def cells(figures: Figures) -> tuple[object, ...]:
    return figures.speakers, f"{figures.uar:.1%}", f"{figures.cllr:.2f}", f"{figures.misleading_by_10:.2%}"


def held_out() -> None:
    conditions = {each.name: each for each in validate_reference(load_reference()).conditions}
    rows = []
    for title, name in CONDITIONS.items():
        found = conditions[name]
        hard = next(pair for pair in found.pairs if pair.l1s == ("cantonese", "mandarin"))
        rows.append((title, *cells(found.systems["combined"]), f"{hard.cllr:.2f}", f"{found.against_other_cllr:.2f}"))
    print_table(("Condition", *FIGURES, "Mandarin / Cantonese Cllr", "Listed / other Cllr"), rows)
    worst = [
        (
            system,
            *(
                f"{value:{form}} ({name})"
                for measure, form in (("cllr", ".2f"), ("misleading_by_10", ".2%"))
                for value, name in [
                    max(
                        (getattr(each.systems[system], measure), name)
                        for name, each in conditions.items()
                        if system in each.systems
                    )
                ]
            ),
        )
        for system in conditions["clean-textgrid-same-whole"].systems
    ]
    print_table(
        (f"System, over {len(conditions)} conditions", "Highest Cllr (useless: 3.91)", "Most wrong by 10"), worst
    )


def as_case(text: str | None, speech_s: float | None, channel: str, job: tuple[int, Path]) -> Result | str:
    """Analyse a copy that is cut to `speech_s` and then degraded. `text` is the suffix of the labels to use."""
    number, path = job
    samples = read_audio(path).samples
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy.wav"
        stretches = Take(samples).unlabelled()
        end_s = stretches.end_s[(stretches.end_s - stretches.start_s).cumsum() <= (speech_s or np.inf)].max()
        speech = samples[np.repeat(Take(samples).frames_of(stretches), 160).nonzero()]
        soundfile.write(copy, degrade(samples, channel, fold=number % 5, seed=number, speech=speech), RATE_HZ, "FLOAT")
        options = {"textgrid" if text == ".TextGrid" else "transcript": path.with_suffix(text)} if text else {}
        try:
            if speech_s and text == ".txt":
                words = align(path, path.with_suffix(text), Path(folder) / "whole.TextGrid").groupby("word_index")
                said = words.word.first()[words.end_s.max() <= end_s]
                copy.with_suffix(".txt").write_text(" ".join(said), "utf-8")
                options, end_s = {}, words.end_s.max()[said.index[-1]] + 0.1
            result = analyse(copy, ranges_s=[(0, end_s)] if speech_s else (), **options).result
        except InputError as error:
            return str(error)
    return result if result.status == "ok" else result.reasons[0]


def outside() -> Iterator[tuple[object, ...]]:
    l1s = load_reference().meta.l1s[:-1]
    runs = {
        "sentences, transcript": ("sentences", ".txt", None, "clean"),
        "sentences, no text": ("sentences", None, None, "clean"),
        "sentences, no text, first 5.5 s": ("sentences", None, 5.5, "clean"),
        "sentences as a noisy call, transcript, first 15 s": ("sentences", ".txt", 15, "call"),
        "archive-narrowband, TextGrid": ("archive-narrowband", ".TextGrid", None, "clean"),
        "archive-narrowband, no text": ("archive-narrowband", None, None, "clean"),
        "archive-shifted, TextGrid": ("archive-shifted", ".TextGrid", None, "clean"),
    }
    for title, (folder, *how) in runs.items():
        table = pd.read_csv(DATA / folder / "speakers.csv").query("l1 in @l1s")
        paths = [DATA / folder / f"{name}.ogg" for name in table.speaker]
        outcomes = list(spread(partial(as_case, *how), list(enumerate(paths)), title))
        figures, counts = summarise(list(table.l1), outcomes, l1s)
        mistakes = [f"{l1s[i]} as {l1s[j]} ({n})" for (i, j), n in np.ndenumerate(counts) if n and i != j]
        yield title, *cells(figures["combined"]), sum(isinstance(each, str) for each in outcomes), ", ".join(mistakes)


if __name__ == "__main__":
    held_out()
    require_data()
    print_table(("Recordings", *FIGURES, "No result", "Mistakes"), outside())
