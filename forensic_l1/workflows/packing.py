"""Choosing what goes into a disclosure."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from forensic_l1.case.folder import Case
from forensic_l1.case.layout import CASE_FILE, DOCUMENT, EVIDENCE, MANIFEST, RESULT, SIGNED_FILES, TOKENS
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError
from forensic_l1.report.document import Document, load_document
from forensic_l1.signing.contents import trimmable_after_signing
from forensic_l1.signing.for_disclosure import trimmed_files, validation_files
from forensic_l1.signing.manifest import (
    FOR_DISCLOSURE,
    VALIDATION_SCORES,
    WITHHELD,
    Hashes,
    Manifest,
    Withheld,
    hashes_of,
)
from forensic_l1.workflows.claims import as_written


@dataclass(frozen=True)
class Packing:
    members: dict[str, bytes | Path]
    notes: list[str]


def packing_list(case: Case, folder: Path, *, audio: bool) -> Packing:
    if (folder / WITHHELD).exists():
        raise InputError(f"{folder}: this is already a trimmed disclosure. Pass on the archive that it came from.")
    outputs = {name: (folder / name).read_bytes() for name in SIGNED_FILES if (folder / name).exists()}
    result, manifest = _read(outputs, folder)
    document = load_document(folder / DOCUMENT) if DOCUMENT in outputs else None
    if not audio and document and any(each.kind == "clip" for each in document.blocks):
        raise InputError(f"{folder}: the report has audio clips in it. Disclose with audio, or write it without clips.")
    recordings = [each.audio for each in case.file.recordings]
    evidence = [each for each in case.file.evidence() if audio or each not in recordings]
    for each in evidence:
        case.check(each)

    signed = manifest.disclosure if manifest else None
    if signed is not None:
        added = _signed_in_advance(folder, signed, case, result, outputs, audio=audio)
    else:
        added = validation_files(case, result) | ({} if audio else trimmed_files(case, outputs))
    withheld = Withheld(originals={}, trimmed_copies={})
    if WITHHELD in added:
        withheld = Withheld.model_validate_json(added[WITHHELD])
        _require_one_analysis(folder, outputs, document)
    after_signing = manifest is not None and signed is None
    if after_signing and not all(map(trimmable_after_signing, withheld.originals)):
        raise InputError(
            f"{folder}: the signed report describes a correction outside the questioned speech. Disclose with audio, "
            "or analyse the case into a new folder and sign that."
        )
    originals: dict[str, bytes | Path] = {f"{EVIDENCE}/{each.stored_name}": case.path(each) for each in evidence}
    members = {name: each for name, each in (originals | outputs).items() if name not in withheld.originals}
    return Packing(members | added, _notes(withheld, after_signing=after_signing))


def _read(outputs: Mapping[str, bytes], folder: Path) -> tuple[Result, Manifest | None]:
    with suppress(KeyError, ValueError):
        if TOKENS in outputs:
            manifest = Manifest.model_validate_json(outputs[MANIFEST]) if MANIFEST in outputs else None
            return Result.model_validate_json(outputs[RESULT]), manifest
    raise InputError(
        f"{folder}: {RESULT}, {TOKENS} or {MANIFEST} is missing or damaged. Analyse the case or export its report."
    )


def _signed_in_advance(
    folder: Path, signed: Hashes, case: Case, result: Result, outputs: Mapping[str, bytes], *, audio: bool
) -> dict[str, bytes]:
    """The files that signing stored or, if they are gone, the same made again."""
    wanted = {name: each for name, each in signed.items() if name == VALIDATION_SCORES or not audio}
    place = (folder / FOR_DISCLOSURE).resolve()
    paths = {name: (place / name).resolve() for name in wanted}
    files = {name: path.read_bytes() for name, path in paths.items() if path.is_relative_to(place) and path.is_file()}
    if hashes_of(files) != wanted:
        files = validation_files(case, result) | ({} if audio else trimmed_files(case, outputs))
    if hashes_of(files) != wanted:
        raise InputError(f"{place}: files that were signed are missing or changed. Restore the folder from a copy.")
    return files


def _require_one_analysis(folder: Path, outputs: Mapping[str, bytes], document: Document | None) -> None:
    """The case's choices can trim only the tokens that were measured under them."""
    for name, found in hashes_of({name: outputs[name] for name in (CASE_FILE, RESULT, TOKENS)}).items():
        unchanged = found == document.outputs.get(name) if document else as_written(folder / name)
        if unchanged is False:
            raise InputError(
                f"{folder / name}: the file was changed after the analysis, so it is not clear which speech may be "
                "disclosed. Analyse the case or export its report again."
            )


def _notes(withheld: Withheld, *, after_signing: bool) -> list[str]:
    if not withheld.originals:
        return []
    notes = [f"Withheld, because they hold other speech than the questioned speech: {', '.join(withheld.originals)}."]
    if withheld.trimmed_copies:
        notes.append(f"Trimmed copies: {', '.join(withheld.trimmed_copies)}.")
    if withheld.trimmed_copies and after_signing:
        notes.append("An earlier version signed this report, so its signature does not cover the trimmed copies.")
    return notes
