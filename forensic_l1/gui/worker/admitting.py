"""Tasks that bring files and text into a case. Each is tried first, so that one which is refused leaves no trace."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from forensic_l1 import api
from forensic_l1.case.file import Recording
from forensic_l1.case.folder import Case, admit, admit_recording, copy_evidence, new_case, open_case, save_case
from forensic_l1.case.layout import RESULT, case_lock
from forensic_l1.case.turns import changed_recording
from forensic_l1.errors import ChoiceNeeded, InputError
from forensic_l1.gui.worker.examining import examination_of
from forensic_l1.gui.worker.messages import Admitted
from forensic_l1.gui.worker.reimporting import compare_textgrid
from forensic_l1.inputs.audio import read_audio
from forensic_l1.inputs.textgrids import list_speakers
from forensic_l1.parallel import Progress
from forensic_l1.storage import is_empty
from forensic_l1.workflows.batch import Question

_NO_TEXT = {"textgrid": None, "transcript": None, "typed_transcript": "", "turns": ()}


def create_case(progress: Progress, source: Path | None, folder: Path) -> None:
    """Start a case from a recording, another case, a disclosure archive, or with `None` the demo."""
    progress("Copying the evidence into the case", 0)
    if source is not None and source.suffix.lower() == ".zip":
        from forensic_l1.workflows.disclosure import open_disclosure

        open_disclosure(source, folder)
        return
    with case_lock(folder):
        if not is_empty(folder):
            raise InputError(f"{folder}: something is already there. Choose a new name for the case.")
        case = api.demo_case() if source is None else open_case(source) if source.is_dir() else _audio_alone(source)
        save_case(Question().put_to(case).changed(edited=True), folder)
        if source is not None and (source / RESULT).is_file():
            shutil.copyfile(source / RESULT, folder / RESULT)


def _audio_alone(path: Path) -> Case:
    """A text beside the recording is tried later, so that its refusal does not cost the case."""
    with suppress(ChoiceNeeded):
        read_audio(path)
    case = new_case([path])
    return _with_recording(case, 0, Recording(audio=case.file.recordings[0].audio))


def add_recording(progress: Progress, case: Case, path: Path) -> Admitted:
    paths = dict(case.paths)
    recording = admit_recording(path, paths)
    if recording.audio.sha256 in {each.audio.sha256 for each in case.file.recordings}:
        raise InputError(f"{path.name} is already in this case.")
    return _admitted(progress, replace(case, paths=paths).changed(recordings=(*case.file.recordings, recording)))


def add_text(progress: Progress, case: Case, number: int, path: Path) -> Admitted:
    """Take a transcript or a TextGrid. One that only moves the present phones' boundaries gives corrections."""
    progress(f"Trying {path.name}", 0)
    paths, earlier = dict(case.paths), case.file.recordings[number]
    evidence = admit(path, paths)
    role = "textgrid" if path.suffix.lower() == ".textgrid" and list_speakers(path) else "transcript"
    revision = compare_textgrid(progress, case, number, path) if role == "textgrid" else None
    if revision and not revision.differences:
        return Admitted(case.file.recordings, case.file.reference, revision.corrections)
    changes = _NO_TEXT | {role: evidence, "speaker": revision.speaker if revision else None}
    trial = _with_recording(replace(case, paths=paths), number, earlier.model_copy(update=changes))
    admitted = _admitted(progress, trial)
    return replace(admitted, corrections=revision.corrections, remark=revision.differences) if revision else admitted


def type_text(progress: Progress, case: Case, number: int, text: str) -> Admitted:
    changes = {"typed_transcript": text, "turns": ()}
    trial = _with_recording(case, number, changed_recording(case.file.recordings[number], changes))
    return _admitted(progress, trial)


def use_reference(progress: Progress, case: Case, path: Path | None) -> Admitted:
    return _admitted(progress, case.with_reference(path))


def _with_recording(case: Case, number: int, recording: Recording) -> Case:
    recordings = case.file.recordings
    return case.changed(recordings=(*recordings[:number], recording, *recordings[number + 1 :]))


def _admitted(progress: Progress, trial: Case) -> Admitted:
    """Needing a choice is no refusal: the analyst makes it once the material is in the case."""
    with suppress(ChoiceNeeded):
        examination_of(trial, progress)
    progress("Copying the file into the case", 0)
    assert trial.cache is not None
    copy_evidence(trial, trial.cache.parent)
    return Admitted(trial.file.recordings, trial.file.reference)
