"""Changes to a case that its log must record."""

from collections.abc import Sequence
from typing import Any

from forensic_l1.case.file import CaseFile, Recording, ReferenceFile
from forensic_l1.case.result import Result

RESULT_SEEN = "Result seen for "
_WRITTEN_LAST = {"opinion", "declaration"}


def record_run(file: CaseFile, result: Result) -> CaseFile:
    """Log that a result was seen. Seeing the same one again is not logged twice."""
    question = f"H1 {file.h1} against H2 {file.h2}" if file.h1 else "no propositions"
    outcome = f"log LR {result.conclusion.log10_lr:+.2f}" if result.conclusion else "L1s ranked"
    text = (
        f"{RESULT_SEEN}{question}; {', '.join(file.systems) or 'all systems'}; {result.provenance.reference}: "
        f"{outcome if result.status == 'ok' else 'no result'}"
    )
    if [entry.text for entry in file.log if entry.text.startswith(RESULT_SEEN)][-1:] == [text]:
        return file
    return file.logged(text, results_seen=file.results_seen or result.status == "ok")


def with_details(file: CaseFile, changes: dict[str, str]) -> CaseFile:
    """Once results were seen, the first change to a detail records what it was."""
    for name in changes.keys() - _WRITTEN_LAST if file.results_seen else ():
        start = f"Changed the case's {name} from "
        if changes[name] != getattr(file.details, name) and not file.log[-1].text.startswith(start):
            file = file.logged(f"{start}{getattr(file.details, name)!r}")
    return file.model_copy(update={"details": file.details.model_copy(update=changes)})


def with_question(file: CaseFile, changes: dict[str, Any]) -> CaseFile:
    """Each question that gets a result is logged with it, so only the first change after one needs an entry."""
    text = "Changed the propositions or systems"
    if file.results_seen and file.log[-1].text != text:
        return file.logged(text, **changes)
    return file.model_copy(update=changes)


def reference_change(earlier: ReferenceFile, chosen: ReferenceFile) -> str:
    old, new = (f"{each.name} ({each.sha256[:12]})" for each in (earlier, chosen))
    return f"Changed the reference from {old} to {new}"


def with_material(file: CaseFile, recordings: Sequence[Recording], reference: ReferenceFile) -> CaseFile:
    """Change the recordings, how they are read, or the reference. Corrections stay, and find their tokens again."""
    events = [
        f"Removed {each.audio.name}" for each in file.recordings if each.audio not in [one.audio for one in recordings]
    ]
    events += [f"Chose {_choices(each)}" for each in recordings if each not in file.recordings]
    if reference.sha256 != file.reference.sha256:
        events.append(reference_change(file.reference, reference))
    for text in events:
        file = file.logged(text)
    return file.model_copy(update={"recordings": tuple(recordings), "reference": reference})


def _choices(recording: Recording) -> str:
    source = recording.textgrid or recording.transcript
    parts = [
        recording.audio.name,
        (
            f"a typed transcript of {len(recording.typed_transcript.split())} words"
            if recording.typed_transcript
            else source and source.name
        ),
        recording.channel and f"channel {recording.channel}",
        recording.speaker and f"speaker {recording.speaker}",
        *(f"{start:.2f} to {end:.2f} s" for start, end in recording.ranges_s),
    ]
    return ", ".join(str(part) for part in parts if part)
