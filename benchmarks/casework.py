"""Accuracy under casework conditions.

The first tables come from the bundled reference's held-out scores. With ../shared/data, recordings that are in
no reference are then analysed as cases.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from common import DATA, print_table, require_data
from scipy import signal

from forensic_l1 import InputError, align, analyse
from forensic_l1.analysis.measuring import measure_case
from forensic_l1.analysis.scores import Scorer
from forensic_l1.building.channels import degrade
from forensic_l1.case.folder import new_case
from forensic_l1.case.result import Result
from forensic_l1.errors import NoResult
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.measure.signal import Signal
from forensic_l1.parallel import spread
from forensic_l1.reference.conditions import Condition
from forensic_l1.reference.store import load_reference
from forensic_l1.storage import cache_folder
from forensic_l1.systems import pick_systems
from forensic_l1.validation.held_out import Figures, figures_of, fusions_in, validate_reference
from forensic_l1.validation.outside_corpus import summarise

CONDITIONS = {
    "Clean, TextGrid, the reference's text": "clean-textgrid-same-whole",
    "Telephone": "telephone-textgrid-same-whole",
    "Noise at 10 dB": "noisy-textgrid-same-whole",
    "Telephone and noise": "call-textgrid-same-whole",
    "Transcript only": "clean-aligned-same-whole",
    "Transcript only, in noise": "noisy-aligned-same-whole",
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


def matched_without_text(speaker: str) -> Condition | None:
    """The condition that an archive recording is matched to when its TextGrid is withheld."""
    case = new_case([DATA / "archive" / f"{speaker}.ogg"])
    bare = case.file.recordings[0].model_copy(update={"textgrid": None})
    case = replace(case.changed(recordings=(bare,)), cache=cache_folder())
    try:
        return Scorer(case.reference()).score(measure_case(case, threads=1), pick_systems(())).scores.condition
    except NoResult:
        return None


def archive_without_text() -> tuple[object, ...]:
    """Each speaker has the held-out scores of the condition that the product chose from the audio alone."""
    reference = load_reference()
    listed = len(reference.meta.l1s) - 1
    rows = np.flatnonzero(reference.labels < listed)
    matched = list(spread(matched_without_text, [reference.meta.speakers[row].name for row in rows], "No text"))
    likelihoods, pairwise, labels = [], [], []
    for condition in filter(None, dict.fromkeys(matched)):
        fusion = fusions_in(reference, condition)["combined"]
        chosen = np.isin(fusion.rows, rows[[each == condition for each in matched]])
        likelihoods.append(fusion.held_out[chosen, :listed])
        pairwise.append(fusion.held_out_lrs[chosen, :listed])
        labels.append(fusion.labels[chosen])
    figures = figures_of(*map(np.concatenate, (likelihoods, labels, pairwise)))
    readings = sum(each.same_words for each in matched if each)
    return "archive, no text", *cells(figures), matched.count(None), readings


def spoilt(samples: np.ndarray, how: str, number: int) -> np.ndarray:
    """Through a channel, or in a way that no reference was validated for."""
    take = Signal(samples)
    speech = samples[np.repeat(take.frames_of(take.unlabelled()), 160).nonzero()]
    if how == "clipped":
        limit = np.percentile(np.abs(speech), 96)
        return samples.clip(-limit, limit)
    if how == "room":
        # A synthetic room: reverberation as strong as the direct sound, which falls by 60 dB in 0.6 s.
        tail = np.random.default_rng(number).standard_normal(9600) * np.geomspace(1, 1e-3, 9600)
        return signal.fftconvolve(samples, np.append(1, tail / np.linalg.norm(tail)))[: len(samples)]
    return degrade(samples, how, fold=number % 5, seed=number, speech=speech)


def as_case(text: str | None, speech_s: float | None, how: str, job: tuple[int, Path]) -> Result | str:
    """Analyse a copy that is cut to `speech_s` and then degraded. `text` is the suffix of the labels to use."""
    number, path = job
    samples = read_audio(path).samples
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "copy.wav"
        stretches = Signal(samples).unlabelled()
        end_s = stretches.end_s[(stretches.end_s - stretches.start_s).cumsum() <= (speech_s or np.inf)].max()
        soundfile.write(copy, spoilt(samples, how, number), RATE_HZ, "FLOAT")
        options = {"textgrid" if text == ".TextGrid" else "transcript": path.with_suffix(text)} if text else {}
        try:
            if speech_s and text == ".txt":
                words = align(path, path.with_suffix(text), Path(folder) / "whole.TextGrid").groupby("word_index")
                said = words.word.first()[words.end_s.max() <= end_s]
                copy.with_suffix(".txt").write_text(" ".join(said), "utf-8")
                options, end_s = {}, words.end_s.max()[said.index[-1]] + 0.1
            ranges_s = [(0, end_s)] if speech_s else ()
            result = analyse(copy, ranges_s=ranges_s, automatic_words=False, **options).result
        except InputError as error:
            return str(error)
    return result if result.status == "ok" else result.reasons[0]


def outside() -> Iterator[tuple[object, ...]]:
    l1s = load_reference().meta.l1s[:-1]
    runs = {
        "sentences, transcript": ("sentences", ".txt", None, "clean"),
        "sentences, no words": ("sentences", None, None, "clean"),
        "sentences, no words, first 5.5 s": ("sentences", None, 5.5, "clean"),
        "sentences as a noisy call, transcript, first 15 s": ("sentences", ".txt", 15, "call"),
        "sentences with 4% clipped, transcript": ("sentences", ".txt", None, "clipped"),
        "sentences in an echoing room, transcript": ("sentences", ".txt", None, "room"),
        "sentences in an echoing room, no words": ("sentences", None, None, "room"),
        "archive-narrowband, TextGrid": ("archive-narrowband", ".TextGrid", None, "clean"),
        "archive-narrowband, no words": ("archive-narrowband", None, None, "clean"),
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
    print_table(("Recordings", *FIGURES, "No result", "Recognised as the passage"), [archive_without_text()])
    print_table(("Recordings", *FIGURES, "No result", "Mistakes"), outside())
