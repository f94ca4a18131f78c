"""A case and its evidence files: starting one, opening one, and saving it as a folder."""

import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from forensic_l1.case.file import CaseFile, Evidence, Recording, ReferenceFile, case_bytes, read_case_file
from forensic_l1.case.layout import CASE_FILE, EVIDENCE
from forensic_l1.case.log import reference_change
from forensic_l1.case.migration import FORMAT_1_BUNDLED
from forensic_l1.errors import InputError, ReferenceMissing
from forensic_l1.inputs.audio import MAX_BYTES
from forensic_l1.inputs.files import companion, companion_transcript, require_file
from forensic_l1.reference.store import Reference, bundled_path, load_reference
from forensic_l1.storage import Content, settle, sha256, write_together

_FOUND_VOICE = re.compile(r"voice ?\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Case:
    file: CaseFile
    paths: dict[str, Path]
    """Where each evidence file is, by its stored name. Paths are never saved."""
    cache: Path | None = None

    def path(self, evidence: Evidence) -> Path:
        return self.paths[evidence.stored_name]

    def changed(self, **changes: Any) -> "Case":
        return replace(self, file=self.file.model_copy(update=changes))

    def reference(self) -> Reference:
        """The very reference that the case names, never another."""
        wanted = self.file.reference
        path = bundled_path() if wanted.bundled else self.path(wanted)
        with suppress(InputError):
            if (reference := load_reference(path)).sha256 == wanted.sha256:
                return reference
        if wanted.bundled:
            raise ReferenceMissing(_no_longer_bundled(wanted))
        self.check(wanted)
        return load_reference(path)

    def with_reference(self, path: Path | None) -> "Case":
        """Supply the file of the case's own reference, or change to another. `None` is the bundled one."""
        earlier, chosen = self.file.reference, name_reference(path)
        paths = self.paths if path is None or chosen.bundled else self.paths | {chosen.stored_name: path}
        file = self.file.model_copy(update={"reference": chosen})
        if chosen.sha256 != earlier.sha256 and self.audio_withheld:
            raise InputError(
                f"The disclosed scores come from the reference {earlier.name} (SHA-256 {earlier.sha256}), and mean "
                "nothing against any other. To use another reference, ask for the audio."
            )
        if chosen.sha256 != earlier.sha256 and file.log:
            file = file.logged(reference_change(earlier, chosen))
        return replace(self, file=file, paths=paths)

    def check(self, evidence: Evidence) -> None:
        path = self.path(evidence)
        if not path.is_file():
            raise InputError(f"{evidence.name}: this evidence file is missing. Restore it as {path}.")
        if sha256(path) != evidence.sha256:
            raise InputError(f"{evidence.name}: this evidence file has changed since it was added. Restore {path}.")

    @property
    def audio_withheld(self) -> bool:
        missing = any(not self.path(each.audio).is_file() for each in self.file.recordings)
        return missing and self.file.disclosed is not None


def name_reference(path: Path | None) -> ReferenceFile:
    reference = load_reference(path)
    bundled = reference.path.resolve() == bundled_path().resolve()
    return ReferenceFile(name=_printable(reference.path.name), sha256=reference.sha256, bundled=bundled)


def _no_longer_bundled(wanted: ReferenceFile) -> str:
    source = "commit 58383fb" if wanted.sha256 == FORMAT_1_BUNDLED else "the version that made the case"
    return (
        f"This case was analysed with the reference {wanted.name} (SHA-256 {wanted.sha256}), which this version does "
        f"not bundle. To compute it again, get resources/reference/{wanted.name} from {source} of Forensic L1, and "
        "name that file (--reference). Naming any other reference changes the result, and is logged."
    )


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def admit(path: Path, paths: dict[str, Path]) -> Evidence:
    """Name a file by its hash, and note in `paths` where it is."""
    require_file(path, max_bytes=MAX_BYTES)
    evidence = Evidence(name=_printable(path.name), sha256=sha256(path))
    paths[evidence.stored_name] = path
    return evidence


def admit_recording(
    path: Path,
    paths: dict[str, Path],
    *,
    textgrid: Path | None = None,
    transcript: Path | None = None,
    look_beside: bool = True,
    **choices: Any,
) -> Recording:
    """A TextGrid or else a transcript with the recording's stem is used unless one is named."""
    audio = admit(path, paths)
    if textgrid and transcript:
        raise InputError("Give a TextGrid or a transcript, not both.")
    if look_beside and not textgrid and not transcript:
        textgrid = companion(path, ".TextGrid")
        transcript = None if textgrid else companion_transcript(path)
    grid, text = (admit(each, paths) if each else None for each in (textgrid, transcript))
    return Recording(audio=audio, textgrid=grid, transcript=text, **choices)


def new_case(recordings: Sequence[Path], **options: Any) -> Case:
    """Start a case that reads its evidence where it lies. `options` are those of `admit_recording`."""
    if len(recordings) > 1 and any(options.get(each) for each in ("textgrid", "transcript", "ranges_s")):
        raise InputError(
            "With several recordings, put each one's TextGrid or transcript beside it, and give no ranges."
        )
    paths: dict[str, Path] = {}
    entries = tuple(
        admit_recording(path, paths, **(_for_the_rest(options) if number else options))
        for number, path in enumerate(recordings)
    )
    if len({each.audio.sha256 for each in entries}) < len(entries):
        raise InputError("The same recording is named twice. Name each once.")
    return Case(CaseFile(recordings=entries, reference=name_reference(None)), paths)


def _for_the_rest(options: dict[str, Any]) -> dict[str, Any]:
    """A time, or the number of a voice that was found, belongs to the first recording. The rest are matched to it."""
    speaker = options.get("speaker") or ""
    return options | {"voice_at_s": None} | ({"speaker": None} if _FOUND_VOICE.fullmatch(speaker) else {})


def case_in(folder: Path, file: CaseFile) -> Case:
    paths = {each.stored_name: folder / EVIDENCE / each.stored_name for each in file.evidence()}
    return Case(file, paths, folder / "cache")


def open_case(path: Path) -> Case:
    """Open a case folder, or its `case.json`."""
    folder = path if path.is_dir() else path.parent
    settle(folder)
    if not (folder / CASE_FILE).is_file():
        raise InputError(f"{folder}: the folder holds no {CASE_FILE}. Choose a case folder or a recording.")
    return case_in(folder, read_case_file(folder / CASE_FILE))


def missing_evidence(case: Case, folder: Path) -> dict[str, Content]:
    """The evidence files that the folder lacks, for `write_together`."""
    withheld = {each.audio for each in case.file.recordings} if case.audio_withheld else set()
    files: dict[str, Content] = {}
    for evidence in set(case.file.evidence()) - withheld:
        source, target = case.path(evidence), folder / EVIDENCE / evidence.stored_name
        if source.resolve() != target.resolve() and not (target.is_file() and sha256(target) == evidence.sha256):
            files[f"{EVIDENCE}/{evidence.stored_name}"] = partial(_copy_checked, case, evidence)
    return files


def copy_evidence(case: Case, folder: Path) -> None:
    """The caller holds `case_lock`."""
    write_together(folder, missing_evidence(case, folder))


def _copy_checked(case: Case, evidence: Evidence, target: Path) -> None:
    _copy(case.path(evidence), target, link=evidence == case.file.reference)
    if sha256(target) != evidence.sha256:
        raise InputError(f"{evidence.name}: the file changed during the analysis. Run it again.")


def _copy(source: Path, target: Path, *, link: bool) -> None:
    """A reference is only ever replaced, never rewritten, so a batch's cases can share its bytes."""
    if link and source.stat().st_dev == target.stat().st_dev and os.access(source, os.W_OK):
        target.unlink()
        with suppress(OSError):
            return target.hardlink_to(source)
    shutil.copyfile(source, target)


def save_case(case: Case, folder: Path) -> Case:
    """Write the case into a folder, and return it as read from there. The caller holds `case_lock`."""
    write_together(folder, missing_evidence(case, folder) | {CASE_FILE: case_bytes(case.file)})
    return case_in(folder, case.file)
