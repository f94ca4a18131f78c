"""One archive for the other side, and opening one as a new case."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from forensic_l1.case.file import CaseFile, Disclosed, parse_case_file
from forensic_l1.case.folder import Case, case_in, open_case, save_case
from forensic_l1.case.layout import CASE_FILE, DISCLOSED, EVIDENCE, RESULT, SIGNED_FILES, case_lock
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError
from forensic_l1.inputs.audio import MAX_BYTES
from forensic_l1.inputs.files import require_file
from forensic_l1.signing.manifest import VALIDATION_SCORES, WITHHELD, evidence_hashes
from forensic_l1.storage import is_empty, sha256
from forensic_l1.workflows.claims import Source, claim_file

OPENED = "Opened from a disclosure archive"
_TRIMMED = "The disclosure holds only the questioned speech, so its texts may be trimmed copies"
_MEMBERS = (*SIGNED_FILES, VALIDATION_SCORES, WITHHELD)
_MAX_MEMBER_BYTES = 256 * 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, NotImplementedError, RuntimeError)


def disclose(folder: Path, archive: Path, *, audio: bool = False, force: bool = False) -> list[str]:
    """Pack a case so that its signatures still verify, and say what was withheld or trimmed."""
    from forensic_l1.workflows.packing import packing_list

    case = open_case(folder)
    source = Source(command="disclose", contents=_identity(case.file))
    recognise = partial(_discloses, source.contents)
    inputs = [folder / name for name in SIGNED_FILES]
    with claim_file(archive, source, force=force, recognise=recognise, inputs=inputs) as write:
        packing = packing_list(case, folder, audio=audio)
        write(partial(_pack, packing.members))
    return packing.notes


def _identity(file: CaseFile) -> frozenset[str]:
    """The audio, and when the case began. Whoever opens a disclosure begins another case."""
    beginnings = [*file.log[:1], *(each for each in file.log if each.text == OPENED)]
    begun = " ".join(each.time for each in beginnings)
    return frozenset({begun, *(each.audio.sha256 for each in file.recordings)})


def _discloses(identity: frozenset[str], archive: Path) -> bool:
    """Whether this is a disclosure of the same case, to which nobody has added anything."""
    with suppress(InputError, OSError, *_DAMAGE), zipfile.ZipFile(archive) as packed:
        file = _case_in(packed, archive)
        return _identity(file) <= identity and set(packed.namelist()) <= {*_MEMBERS, *evidence_hashes(file)}
    return False


def _pack(members: Mapping[str, bytes | Path], archive: Path) -> None:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
        for name, member in sorted(members.items()):
            if isinstance(member, Path):
                packed.write(member, name)
            else:
                packed.writestr(name, member)


def _case_in(packed: zipfile.ZipFile, archive: Path) -> CaseFile:
    sizes = {each.filename: each.file_size for each in packed.infolist()}
    if sum(sizes.values()) > MAX_BYTES or any(sizes.get(name, 0) > _MAX_MEMBER_BYTES for name in _MEMBERS):
        raise InputError(f"{archive.name}: the archive unpacks to more than the limit. Ask for a smaller one.")
    return parse_case_file(packed.read(CASE_FILE).decode(), name=archive.name)


def open_disclosure(archive: Path, folder: Path) -> Case:
    """Start a new case in `folder`. The disclosed outputs stay as they were, in a subfolder."""
    with opening_disclosure(archive, folder) as case:
        return case


@contextmanager
def opening_disclosure(archive: Path, folder: Path) -> Iterator[Case]:
    """As `open_disclosure`, but if the body raises, nothing is left. The body runs without the folder's lock."""
    require_file(archive, max_bytes=MAX_BYTES)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is not an empty folder. Choose a new one for the disclosed case.")
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    begun = False
    try:
        with case_lock(folder):
            if not is_empty(folder):
                raise InputError(f"{folder}: this is not an empty folder. Choose a new one for the disclosed case.")
            begun = True
            case = save_case(_unpacked(archive, folder / DISCLOSED), folder)
        yield case
    except BaseException:
        if begun:
            _remove_case(folder, made)
        raise


def _remove_case(folder: Path, made: list[Path]) -> None:
    for name in (DISCLOSED, EVIDENCE):
        shutil.rmtree(folder / name, ignore_errors=True)
    with suppress(OSError):
        (folder / CASE_FILE).unlink(missing_ok=True)
        for each in made:
            each.rmdir()


def _unpacked(archive: Path, place: Path) -> Case:
    damaged = InputError(f"{archive.name}: this is not a disclosure archive, or it is damaged. Ask for it again.")
    try:
        with zipfile.ZipFile(archive) as packed:
            file, result = _case_in(packed, archive), Result.model_validate_json(packed.read(RESULT))
            # Only names that the product itself would write are unpacked.
            packed.extractall(place, set(packed.namelist()) & {*_MEMBERS, *evidence_hashes(file)})
    except _DAMAGE as error:
        raise damaged from error
    disclosed = Disclosed(scores=result.scores, corrected=result.corrected_scores) if result.scores else None
    file = file.logged(OPENED, disclosed=disclosed, edited=True)
    case = case_in(place, file.logged(_TRIMMED) if (place / WITHHELD).exists() else file)
    audio = [each.audio for each in file.recordings]
    absent = [each for each in file.evidence() if not case.path(each).is_file()]
    if any(each not in audio for each in absent):
        raise damaged
    if any(sha256(case.path(each)) != each.sha256 for each in file.evidence() if each not in absent):
        raise damaged
    if absent and disclosed is None:
        raise InputError(f"{archive.name}: it holds neither audio nor scores, so it gives no case. Ask for the audio.")
    return case
