"""Running into a folder that already holds a case: what carries over, and what is refused."""

import json
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from forensic_l1.case.file import MAX_BYTES, CaseFile, read_case_file
from forensic_l1.case.folder import Case
from forensic_l1.case.layout import CASE_FILE, DISCLOSED, EVIDENCE, RESULT
from forensic_l1.case.log import with_details, with_material
from forensic_l1.errors import InputError
from forensic_l1.inputs.files import read_text
from forensic_l1.storage import resource, sha256

_REMEDY = "Choose another folder, or replace it with --force."
_UNSET_IN_FORMAT_1 = {"automatic_words", "generate_pronunciations", "forced_alignment"}


def audio_of(file: CaseFile) -> frozenset[str]:
    return frozenset(each.audio.sha256 for each in file.recordings)


def same_material(first: CaseFile, second: CaseFile) -> bool:
    """Whether the same files were chosen, and the same parts of them."""
    one, other = (
        [recording.model_dump(exclude=_UNSET_IN_FORMAT_1) | {"track": recording.track or 1} for recording in each]
        for each in (first.recordings, second.recordings)
    )
    return one == other


def was_opened_from(archive: Path, folder: Path) -> bool:
    """Whether the folder's case is the one that was started from this disclosure."""
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(archive) as packed:
        kept = {name: zlib.crc32((folder / DISCLOSED / name).read_bytes()) for name in (CASE_FILE, RESULT)}
        return (folder / CASE_FILE).exists() and all(kept[name] == packed.getinfo(name).CRC for name in kept)
    return False


def earlier_case(folder: Path, *, force: bool) -> CaseFile | None:
    if not (folder / CASE_FILE).exists():
        return None
    try:
        return read_case_file(folder / CASE_FILE)
    except InputError as error:
        if force:
            return None
        raise InputError(f"{error} To write here all the same, use --force.") from error


def continued(case: Case, earlier: CaseFile, folder: Path, *, force: bool) -> Case:
    """The case, with the earlier one's work if that was on the same recording."""
    if _is_stored_in(case, folder) and case.file.log[: len(earlier.log)] == earlier.log:
        return case
    if not force and (objection := _objection(case.file, earlier, folder)):
        raise InputError(f"{folder}: {objection}. {_REMEDY}")
    if not audio_of(earlier) & audio_of(case.file):
        return case
    return Case(_merged(case.file, earlier), case.paths, case.cache)


def _is_stored_in(case: Case, folder: Path) -> bool:
    homes = {case.path(each.audio).parent.resolve() for each in case.file.recordings}
    return _has_history(case.file) and homes == {(folder / EVIDENCE).resolve()}


def _has_history(file: CaseFile) -> bool:
    """Whether it was opened from a folder, rather than started from recordings just now."""
    return file.edited or bool(file.log)


def _objection(file: CaseFile, earlier: CaseFile, folder: Path) -> str:
    others = [each.audio.name for each in earlier.recordings if each.audio.sha256 not in audio_of(file)]
    if others and not (_is_untouched_demo(file) and _is_untouched_demo(earlier)):
        return f"the case of another recording is there ({', '.join(others)})"
    for evidence in earlier.evidence():
        path = folder / EVIDENCE / evidence.stored_name
        if path.is_file() and sha256(path) != evidence.sha256:
            return f"the case's copy of {evidence.name} has been changed, and that change would be lost"
    if earlier.edited and (_edited_by_hand(folder) or _drops_work(file, earlier)):
        return "an edited case is there, with work that this run would lose. To go on with it, analyse that folder"
    return ""


def _is_untouched_demo(file: CaseFile) -> bool:
    """The demo of one version may follow that of another, on a different one of the product's own recordings."""
    if not file.details.marking or file.edited or file.details.opinion:
        return False
    return audio_of(file) <= {sha256(each) for each in resource("demo").glob("*.ogg")}


def _edited_by_hand(folder: Path) -> bool:
    """The window marks a case as edited. One that reads as edited without the mark has had its seal broken."""
    return not json.loads(read_text(folder / CASE_FILE, max_bytes=MAX_BYTES)).get("edited")


def _drops_work(file: CaseFile, earlier: CaseFile) -> bool:
    loses_reference = not earlier.reference.bundled and earlier.reference.sha256 != file.reference.sha256
    loses_question = bool(earlier.h1 or earlier.h2) and not (file.h1 or file.h2)
    if loses_reference or loses_question or not same_material(file, earlier):
        return True
    loses_details = any(text and text != getattr(file.details, name) for name, text in earlier.details)
    loses_corrections = any(each not in file.corrections for each in earlier.corrections)
    return _has_history(file) and (loses_details or loses_corrections)


def _merged(file: CaseFile, earlier: CaseFile) -> CaseFile:
    """What the run states stands. What it leaves unsaid stays as it was, and each change is logged."""
    log = (*earlier.log, *(entry for entry in file.log if entry not in earlier.log))
    work = earlier.model_copy(update={"log": log, "results_seen": earlier.results_seen or file.results_seen})
    work = with_details(work, {name: text for name, text in file.details if text})
    # Format 1 had no say in how words are found, so the same material today is no choice of the analyst's.
    if same_material(file, earlier) and not any(each.generate_pronunciations for each in earlier.recordings):
        work = work.model_copy(update={"recordings": file.recordings})
    if not _has_history(file):
        work = with_material(work, file.recordings, file.reference)
    kept = {
        "log": work.log,
        "results_seen": work.results_seen,
        "details": work.details,
        "corrections": file.corrections or earlier.corrections,
        "edited": file.edited or earlier.edited,
        "scale": file.scale or (earlier.scale if earlier.edited else None),
    }
    return file.model_copy(update=kept)
