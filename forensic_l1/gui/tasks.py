"""The worker's tasks on a case. Each takes a progress callback first, and none touches Qt."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1 import api
from forensic_l1.analysis.examination import Analysis, Examination, propositions_of
from forensic_l1.analysis.measuring import Measured
from forensic_l1.analysis.token_table import csv_bytes, normalised
from forensic_l1.case.folder import Case, admit, admit_recording, case_in, copy_evidence, new_case, open_case, save_case
from forensic_l1.case.layout import EVIDENCE, is_signed
from forensic_l1.errors import ChoiceNeeded, InputError, NoResult
from forensic_l1.evidence.verbal import lr_text
from forensic_l1.gui.messages import Sound, View, VowelPlot
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.inputs.textgrids import list_speakers, write_textgrid
from forensic_l1.measure.acoustics.formants import candidate_settings, formants_at, speaker_ceiling
from forensic_l1.measure.acoustics.spectra import HOP, excerpt
from forensic_l1.measure.features import Features
from forensic_l1.measure.signal import Signal
from forensic_l1.parallel import Progress
from forensic_l1.reference.conditions import band_of
from forensic_l1.reference.fusion import fusion_of, methods_of
from forensic_l1.reference.populations import single
from forensic_l1.reference.store import Meta, load_reference
from forensic_l1.report import wording
from forensic_l1.report.vowel_shapes import Style, Units, population_group, token_group
from forensic_l1.storage import Array, content_key, replacing, sha256, write_atomically
from forensic_l1.systems import pick_systems
from forensic_l1.workflows.batch import Question
from forensic_l1.workflows.measure import measure_recording
from forensic_l1.workflows.outputs import build_document, write_outputs

_examinations: list[Examination] = []
"""The last case's, so that a correction repeats only the quick stages."""
_compared: dict[Path, pd.DataFrame] = {}


def _examination(progress: Progress, case: Case) -> Examination:
    if not (_examinations and _examinations[0].serves(case)):
        _examinations.clear()
        _examinations.append(Examination(case, progress=progress))
    return _examinations[0]


def _measure(progress: Progress, case: Case) -> Measured | None:
    return _examination(progress, case).measured


def _analysis(progress: Progress, case: Case) -> Analysis:
    return _examination(progress, case).analysis(case.file)


def _tokens(progress: Progress, case: Case) -> pd.DataFrame:
    return _examination(progress, case).tokens(case.file)


def create_case(progress: Progress, source: Path | None, folder: Path) -> Case:
    """Start a case from a recording, another case, a disclosure archive, or with `None` the demo."""
    progress("Copying the evidence into the case", 0)
    if source is not None and source.suffix.lower() == ".zip":
        from forensic_l1.workflows.disclosure import open_disclosure

        return open_disclosure(source, folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: something is already there. Choose a new name for the case.")
    case = api.demo_case() if source is None else open_case(source) if source.is_dir() else new_case([source])
    return save_case(Question().put_to(case).changed(edited=True), folder)


def add_file(progress: Progress, case: Case, folder: Path, role: str, number: int, path: Path | None) -> Case:
    """Copy a file into the case: a `recording`, a `reference`, or one recording's `textgrid` or `transcript`."""
    progress("Copying the file into the case", 0)
    paths, recordings = dict(case.paths), list(case.file.recordings)
    if role == "reference" or path is None:
        case = case.with_reference(path)
    else:
        if role == "recording":
            recordings.append(admit_recording(path, paths))
            if recordings[-1].audio.sha256 in {each.audio.sha256 for each in recordings[:-1]}:
                raise InputError(f"{path.name} is already in this case.")
        else:
            cleared = {"textgrid": None, "transcript": None, "typed_transcript": "", "speaker": None}
            recordings[number] = recordings[number].model_copy(update=cleared | {role: admit(path, paths)})
        case = replace(case, paths=paths).changed(recordings=tuple(recordings))
    copy_evidence(case, folder)
    return case_in(folder, case.file)


def load_sound(progress: Progress, case: Case, number: int) -> Sound | None:
    if case.audio_withheld or case.cache is None:
        return None
    progress("Reading the recording", 0)
    recording = case.file.recordings[number]
    case.check(recording.audio)
    try:
        audio = read_audio(case.path(recording.audio), channel=recording.channel, name=recording.audio.name)
    except ChoiceNeeded:
        audio = read_audio(case.path(recording.audio), channel=1)
    samples = (audio.samples * (32_000 / max(float(np.abs(audio.samples).max()), 1e-9))).astype(np.int16)
    path = case.cache / "sound" / f"{content_key(recording.audio.sha256, recording.channel)}.npy"
    if not path.exists():
        with replacing(path) as scratch:
            np.save(scratch, samples)
    peaks = np.abs(excerpt(samples, 0, (len(samples) // HOP + 1) * HOP)).reshape(-1, HOP).max(axis=1)
    speakers: list[str] = []
    if recording.textgrid:
        with suppress(InputError):
            speakers = list_speakers(case.path(recording.textgrid))
    return Sound(path, peaks, audio.channels, speakers)


def formant_track(progress: Progress, samples: Path, start_s: float, end_s: float, ceiling_hz: float | None) -> Array:
    """Rows of time and F1 to F3, where the sound is loud enough. With no ceiling, one is chosen from this stretch."""
    first = max(0, int(start_s * RATE_HZ))
    piece = np.load(samples, mmap_mode="r")[first : int(end_s * RATE_HZ)].astype(np.float32)
    times_s = np.arange(0, len(piece) / RATE_HZ, max(0.008, (end_s - start_s) / 300))
    levels = np.array([excerpt(piece, int(at * RATE_HZ) - 200, int(at * RATE_HZ) + 200).std() for at in times_s])
    times_s = times_s[levels > 0.08 * levels.max(initial=1)]
    if ceiling_hz is None:
        signal = Signal(piece)
        quality = signal.quality(signal.unlabelled())
        ceiling_hz = speaker_ceiling(piece, times_s, narrowband=quality.narrowband)
    setting = candidate_settings(ceiling_hz)[0]
    return np.column_stack([times_s + first / RATE_HZ, formants_at(piece, times_s, [setting])[0, :, :3]])


def view_case(progress: Progress, case: Case, with_result: bool) -> View:
    measured = _measure(progress, case)
    summary = ["The audio was not disclosed, so the case uses the disclosed scores."]
    if measured is not None:
        summary = [*map(_state_of, measured.recordings), *measured.notes, measured.refusal]
    text = "\n".join(filter(None, map(str.strip, summary)))
    if not with_result:
        return View(_tokens(progress, case), text)
    analysis, trials = _analysis(progress, case), None
    if analysis.result.scores and (propositions := propositions_of(case.file, case.reference())):
        trials = _examination(progress, case).fusion(case.file).trials(propositions)
    return View(analysis.tokens, text, analysis.result, trials)


def _state_of(features: Features) -> str:
    quality, phones = features.selection.quality, features.phones
    source = f"The phones are from {phones.description}."
    if phones.source == "none":
        source = "There is no text. A transcript or a TextGrid would add the phonetic evidence."
    return (
        f"{features.name}: {quality.speech_s:.0f} s of speech, bandwidth {quality.bandwidth_hz:.0f} Hz, "
        f"{quality.snr_db:.0f} dB above the noise. {source} {' '.join(phones.notes)}"
    )


def largest_lrs(progress: Progress, case: Case) -> str:
    """What the reference could support at most. It reveals nothing about the speaker."""
    reference = case.reference()
    systems, condition = pick_systems(case.file.systems, reference.meta.systems), reference.meta.conditions[0]
    propositions = propositions_of(case.file, reference)
    if propositions is None:
        return ""
    fusion, matched = fusion_of(reference, condition, methods_of(systems)), "at best"
    if _examinations and _examinations[0].serves(case):
        try:
            fusion, matched = _examinations[0].fusion(case.file), "for this material"
        except NoResult as refusal:
            return f"No likelihood ratio can be given. {refusal}"
    performance = fusion.performance(propositions)
    if not performance.informative:
        return (
            f"Validation has not shown that the chosen systems can tell these apart {matched}: no conclusion will be "
            "drawn."
        )
    lower, upper = map(lr_text, performance.log10_bounds)
    return f"The largest LR that the reference can support {matched} is {upper} for H1 and {lower} for H2."


def describe_reference(progress: Progress, source: Case | Path | None) -> Meta:
    return (source.reference() if isinstance(source, Case) else load_reference(source)).meta


def vowel_plot(
    progress: Progress,
    case: Case,
    l1s: Sequence[str],
    vowels: tuple[str, ...],
    units: Units,
    style: Style,
    other: Path | None,
) -> VowelPlot:
    measured, reference, tokens = _measure(progress, case), case.reference(), _tokens(progress, case)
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


def export_plot(progress: Progress, plot: VowelPlot, layout: str, style: Style, units: Units, path: Path) -> str:
    from forensic_l1.report import figures

    if path.suffix.lower() not in (".svg", ".pdf", ".png"):
        raise InputError(f"{path.name}: end the name in .svg, .pdf or .png.")
    if layout == "densities":
        drawing = figures.vowel_densities(plot.populations, plot.recordings, units=units)
    else:
        drawing = figures.vowel_space(
            plot.populations, plot.recordings, style=style, units=units, overlaid=layout == "overlaid"
        )
    write_atomically(path, figures.encoded(drawing, path.suffix[1:].lower()))
    return f"The plot is in {path}"


def export_tokens(progress: Progress, case: Case, number: int, path: Path, with_result: bool) -> str:
    """Write the corrected tokens as a CSV file, or one recording's as a TextGrid."""
    measured = _measure(progress, case)
    originals = {each.sha256 for each in case.file.evidence()}
    if path.is_file() and (
        sha256(path) in originals or path.resolve().parent.name == EVIDENCE or is_signed(path.parent)
    ):
        raise InputError(f"{path.name} is original evidence or part of a signed report. Choose another name.")
    tokens = _analysis(progress, case).tokens if with_result else _tokens(progress, case)
    if path.suffix.lower() == ".csv":
        write_atomically(path, csv_bytes(tokens))
    elif measured is None or measured.recordings[number].phones.source == "none":
        raise InputError("There are no phones to write. Add a transcript or a TextGrid first.")
    else:
        write_textgrid(
            path,
            tokens[tokens.recording_index == number],
            duration_s=measured.recordings[number].selection.signal.duration_s,
        )
    return f"Wrote {path}"


def preview_report(progress: Progress, case: Case) -> bytes:
    from forensic_l1.report.pdf import render_pdf

    analysis = _analysis(progress, case)
    progress("Typesetting the report", 0)
    return render_pdf(build_document(case, analysis))


def export_report(progress: Progress, case: Case, out: Path, clips: bool) -> Path:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: something is already there. Choose a new name for the report's folder.")
    analysis = _analysis(progress, case)
    progress("Writing the report", 0)
    write_outputs(case, analysis, out, clips=clips)
    return out
