"""One archive for the other side, and opening one as a new case."""

import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.case.file import Disclosed, parse_case_file
from forensic_l1.case.folder import Case, case_in, open_case, save_case
from forensic_l1.case.layout import (
    CASE_FILE,
    DISCLOSED,
    DOCUMENT,
    EVIDENCE,
    HTML,
    MANIFEST,
    PDF,
    RESULT,
    SIGNATURE,
    TOKENS,
)
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError
from forensic_l1.inputs.audio import MAX_BYTES
from forensic_l1.inputs.files import require_file
from forensic_l1.reference.store import Reference
from forensic_l1.report.document import load_document
from forensic_l1.storage import replacing

VALIDATION_SCORES = "validation_scores.csv"
_OUTPUTS = (CASE_FILE, RESULT, TOKENS, DOCUMENT, HTML, PDF, MANIFEST, HTML + SIGNATURE, MANIFEST + SIGNATURE)
_MAX_MEMBER_BYTES = 256 * 2**20


def disclose(folder: Path, archive: Path, *, audio: bool = False) -> None:
    """Pack the outputs unchanged, so that their signatures still verify."""
    case, result = (
        open_case(folder),
        _result((folder / RESULT).read_bytes() if (folder / RESULT).exists() else b"", folder),
    )
    if archive.exists() and not zipfile.is_zipfile(archive):
        raise InputError(f"{archive}: something that is not an archive is already there. Choose another name.")
    if (
        not audio
        and (folder / DOCUMENT).exists()
        and any(each.kind == "clip" for each in load_document(folder / DOCUMENT).blocks)
    ):
        raise InputError(f"{folder}: the report has audio clips in it. Disclose with audio, or write it without clips.")
    withheld = set() if audio else {each.audio for each in case.file.recordings}
    files = {name: folder / name for name in _OUTPUTS if (folder / name).exists()}
    for evidence in set(case.file.evidence()) - withheld:
        case.check(evidence)
        files[f"{EVIDENCE}/{evidence.stored_name}"] = case.path(evidence)
    with (
        replacing(archive) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed,
    ):
        for name, path in sorted(files.items()):
            packed.write(path, name)
        if result.scores and case.reference().sha256 == result.provenance.reference_sha256:
            packed.writestr(VALIDATION_SCORES, csv_bytes(_validation_scores(result, case.reference())))


def _result(content: bytes, source: Path) -> Result:
    try:
        return Result.model_validate_json(content)
    except ValueError as error:
        raise InputError(
            f"{source}: there is no readable {RESULT}. Analyse the case or export its report first."
        ) from error


def _validation_scores(result: Result, reference: Reference) -> pd.DataFrame:
    assert result.scores is not None
    methods, speakers = list(result.scores.methods), reference.meta.speakers
    scores = np.concatenate(reference.scores(result.scores.condition, methods))
    who = [
        (result.scores.condition.key, method, each.name, each.l1, each.fold) for method in methods for each in speakers
    ]
    table = pd.DataFrame(who, columns=["condition", "method", "speaker", "l1", "fold"])
    return table.join(pd.DataFrame(scores, columns=[f"score_{l1}" for l1 in reference.meta.l1s]))


def open_disclosure(archive: Path, folder: Path) -> Case:
    """Start a new case in `folder`. The disclosed outputs stay as they were, in a subfolder."""
    require_file(archive, max_bytes=MAX_BYTES)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: this is not an empty folder. Choose a new one for the disclosed case.")
    try:
        with zipfile.ZipFile(archive) as packed:
            sizes = {each.filename: each.file_size for each in packed.infolist()}
            if sum(sizes.values()) > MAX_BYTES or any(sizes.get(name, 0) > _MAX_MEMBER_BYTES for name in _OUTPUTS):
                raise InputError(f"{archive.name}: the archive unpacks to more than the limit. Ask for a smaller one.")
            file = parse_case_file(packed.read(CASE_FILE).decode(), name=archive.name)
            result = _result(packed.read(RESULT), archive)
            if packed.testzip():
                raise zipfile.BadZipFile
            # Only names that the product itself would write are unpacked.
            evidence = {f"{EVIDENCE}/{each.stored_name}" for each in file.evidence()}
            packed.extractall(folder / DISCLOSED, sizes.keys() & {*_OUTPUTS, VALIDATION_SCORES, *evidence})
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(
            f"{archive.name}: this is not a disclosure archive, or it is damaged. Ask for it again."
        ) from error
    disclosed = Disclosed(scores=result.scores, corrected=result.corrected_scores) if result.scores else None
    file = file.logged("Opened from a disclosure archive", disclosed=disclosed, edited=True)
    return save_case(case_in(folder / DISCLOSED, file), folder)
