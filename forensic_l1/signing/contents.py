"""Comparing a folder, whole or unpacked from a disclosure, with the manifest that was signed."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from forensic_l1.case.layout import CASE_FILE, EVIDENCE, MANIFEST, SIGNATURE, TOKENS
from forensic_l1.signing.manifest import (
    DESKTOP_FILES,
    FOR_DISCLOSURE,
    VALIDATION_SCORES,
    WITHHELD,
    Hashes,
    Manifest,
    Withheld,
    names_in_evidence,
)
from forensic_l1.storage import is_housekeeping, sha256
from forensic_l1.storage.housekeeping import PARTIAL


@dataclass
class Contents:
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    signed: list[str] = field(default_factory=list)
    """The files that the manifest covers."""
    withheld: list[str] = field(default_factory=list)
    unsigned_copies: list[str] = field(default_factory=list)


class _Named(BaseModel, frozen=True):
    name: str
    sha256: str
    bundled: bool = False


class _RecordingOutline(BaseModel, frozen=True):
    audio: _Named
    textgrid: _Named | None = None
    transcript: _Named | None = None


class _CaseOutline(BaseModel, frozen=True):
    """What every format of case says of its evidence. Reading a whole case would import the analysis."""

    recordings: list[_RecordingOutline]
    reference: _Named | None = None
    disclosed: object = None

    def evidence(self) -> list[_Named]:
        files = [each for one in self.recordings for each in (one.audio, one.textgrid, one.transcript)]
        return [each for each in (*files, self.reference) if each and not each.bundled]


def trimmable_after_signing(name: str) -> bool:
    """A copy that no signature covers never stands in for the result or a report."""
    return name in (CASE_FILE, TOKENS) or name.startswith(f"{EVIDENCE}/")


def check_contents(folder: Path) -> Contents:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except ValidationError:
        return Contents([f"{MANIFEST} is not a manifest"])
    contents, prepared = Contents(), manifest.disclosure or {}
    withheld = _withheld(folder, manifest, contents)
    required = {name: each for name, each in manifest.outputs.items() if name not in withheld.originals}
    required |= withheld.trimmed_copies
    evidence = {name: each for name, each in manifest.evidence.items() if name not in required}
    optional = {f"{FOR_DISCLOSURE}/{name}": each for name, each in prepared.items()}
    optional |= {name: each for name, each in prepared.items() if name in (VALIDATION_SCORES, WITHHELD)}
    known = optional | evidence | required
    for name, expected in known.items():
        path = folder / name
        if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
            if sha256(path) != expected:
                contents.changes.append(f"{name} was changed")
        elif name in required:
            contents.changes.append(f"{name} is missing")
        elif name in evidence and name not in withheld.originals:
            contents.notes.append(f"Not here, so not checked: {name}")
    if CASE_FILE not in withheld.originals and f"{CASE_FILE} was changed" not in contents.changes:
        _compare_with_case(folder, manifest.evidence, contents)
    contents.signed = [name for name in known if name not in contents.unsigned_copies]
    _list_others(folder, {*known, MANIFEST, MANIFEST + SIGNATURE}, contents)
    return contents


def _withheld(folder: Path, manifest: Manifest, contents: Contents) -> Withheld:
    """The disclosure's list, if there is one and it can be believed."""
    nothing = Withheld(originals={}, trimmed_copies={})
    if not (folder / WITHHELD).is_file():
        return nothing
    try:
        withheld = Withheld.model_validate_json((folder / WITHHELD).read_bytes())
    except ValidationError:
        withheld = None
    if withheld is None or not _agrees(withheld, sha256(folder / WITHHELD), manifest):
        contents.changes.append(f"{WITHHELD} does not agree with the signed manifest")
        return nothing
    contents.withheld = list(withheld.originals)
    contents.notes += [f"Withheld: {name} (SHA-256 {each})" for name, each in withheld.originals.items()]
    if manifest.disclosure is None:
        contents.unsigned_copies = list(withheld.trimmed_copies)
    kind = "made after signing, and NOT signed" if manifest.disclosure is None else "signed"
    contents.notes += [f"Trimmed copy, {kind}: {name}" for name in withheld.trimmed_copies]
    return withheld


def _agrees(withheld: Withheld, its_hash: str, manifest: Manifest) -> bool:
    if manifest.disclosure is not None:
        return manifest.disclosure.get(WITHHELD) == its_hash
    signed = manifest.outputs | manifest.evidence
    replaced = {name for name in withheld.trimmed_copies if name in signed}
    return (
        withheld.originals.items() <= signed.items()
        and replaced <= withheld.originals.keys()
        and all(map(trimmable_after_signing, [*withheld.originals, *withheld.trimmed_copies]))
    )


def _compare_with_case(folder: Path, signed: Hashes, contents: Contents) -> None:
    """Format 1 signed whatever lay in the evidence folder, which need not be what was analysed."""
    try:
        case = _CaseOutline.model_validate_json((folder / CASE_FILE).read_bytes())
    except (OSError, ValidationError):
        contents.notes.append(f"{CASE_FILE} cannot be read, so the evidence was not compared with it.")
        return
    undisclosed = [each.audio for each in case.recordings] if case.disclosed else []
    named = set()
    for evidence in case.evidence():
        names = {name for name in signed if name.startswith(f"{EVIDENCE}/{evidence.sha256[:12]}-")}
        named |= names
        swapped = sorted(name for name in names if signed[name] != evidence.sha256)
        contents.changes += [f"{name} was signed, but is not the file that was analysed" for name in swapped]
        if not names and evidence not in undisclosed:
            contents.changes.append(f"the evidence {evidence.name!r} was missing when the report was signed")
    for name in sorted(signed.keys() - named):
        # The product's own leftovers are scratch files, or are named after their hashes.
        if Path(name).name.startswith((PARTIAL, signed[name][:12], *DESKTOP_FILES)):
            contents.notes.append(f"Signed, but no part of the case: {name}")
        else:
            contents.changes.append(f"{name} was signed as evidence, but {CASE_FILE} does not name it")


def _list_others(folder: Path, known: set[str], contents: Contents) -> None:
    contents.changes += [f"{name} was added" for name in sorted(names_in_evidence(folder) - known)]
    beside = {each.name for each in folder.iterdir() if each.is_file() and not is_housekeeping(each.name)}
    contents.notes += [f"Not covered by the signature: {name}" for name in sorted(beside - known)]
