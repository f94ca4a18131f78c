"""Changes to a case that its log must record."""

from collections.abc import Iterator, Sequence
from typing import Any

from forensic_l1.case import corrections
from forensic_l1.case.file import CaseFile, Recording, ReferenceFile
from forensic_l1.case.result import Result

RESULT_SEEN = "Result seen for "
_WRITTEN_LAST = {"opinion", "declaration"}
_CHOICES = {"track": "audio track", "channel": "channel", "speaker": "the questioned speaker,"}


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
    for name in sorted(changes.keys() - _WRITTEN_LAST) if file.results_seen else ():
        start = f"Changed the case's {'reference number' if name == 'reference' else name} from "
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


def with_material(
    file: CaseFile, recordings: Sequence[Recording], reference: ReferenceFile, remark: str = ""
) -> CaseFile:
    """Change the recordings, how they are read, or the reference. Corrections stay, and find their tokens again.

    `remark` says what the recordings alone cannot, such as which turn was edited. It quotes no speech, because a
    disclosure may have to withhold that.
    """
    earlier = {each.audio: each for each in file.recordings}
    kept = {each.audio for each in recordings}
    events = [f"Removed the recording {audio.name}" for audio in earlier if audio not in kept]
    for each in recordings:
        if each.audio not in earlier:
            events.append(f"Added the recording {each.audio.name}, with {text_of(each)}")
        elif each != earlier[each.audio]:
            changes = filter(None, [*_changes(earlier[each.audio], each, explained=bool(remark)), remark])
            events.append(f"{each.audio.name}: {'; '.join(changes)}")
    if reference.sha256 != file.reference.sha256:
        events.append(reference_change(file.reference, reference))
    elif reference != file.reference:
        events.append(f"Supplied the file of the case's reference, {reference.name}")
    for text in events:
        file = file.logged(text)
    return file.model_copy(update={"recordings": tuple(recordings), "reference": reference})


def restored(file: CaseFile, wanted: CaseFile, event: str) -> CaseFile:
    """Go back or forward to another state of the case. The log, and what was seen, stay as they are."""
    file = with_details(file, wanted.details.model_dump())
    if question_of(wanted) != question_of(file):
        file = with_question(file, question_of(wanted))
    file = corrections.in_force(file, corrections.current(wanted))
    file = file.model_copy(update={"recordings": wanted.recordings, "reference": wanted.reference})
    return file.logged(event) if event else file


def question_of(file: CaseFile) -> dict[str, Any]:
    return {"h1": file.h1, "h2": file.h2, "systems": file.systems}


def text_of(recording: Recording) -> str:
    """Where a recording's words come from, leaving aside any edited turns."""
    if recording.typed_transcript:
        return f"a typed transcript of {len(recording.typed_transcript.split())} words"
    if recording.textgrid:
        return f"the TextGrid {recording.textgrid.name}"
    return f"the transcript {recording.transcript.name}" if recording.transcript else "no transcript"


def _changes(old: Recording, new: Recording, *, explained: bool) -> Iterator[str]:
    if (old.textgrid, old.transcript, old.typed_transcript) != (new.textgrid, new.transcript, new.typed_transcript):
        yield f"used {text_of(new)}" + (f" in place of {text_of(old)}" if text_of(old) != "no transcript" else "")
    if old.turns and not new.turns:
        yield "set the edited turns aside"
    elif old.turns != new.turns and not explained:
        yield "edited the turns"
    for name in ("track", "channel", "speaker"):
        if (chosen := getattr(new, name)) != getattr(old, name):
            yield f"left the {name} open" if chosen is None else f"chose {_CHOICES[name]} {chosen}"
    if new.voice_at_s is None and old.voice_at_s is not None:
        yield f"gave up choosing the voice that speaks at {old.voice_at_s:.2f} s"
    elif new.voice_at_s != old.voice_at_s:
        yield f"chose the voice that speaks at {new.voice_at_s:.2f} s"
    if new.one_voice != old.one_voice:
        yield f"{'stated' if new.one_voice else 'withdrew the statement'} that it is all one voice"
    if new.automatic_words != old.automatic_words:
        yield f"switched automatic words {'on' if new.automatic_words else 'off'}"
    if new.pronunciations != old.pronunciations:
        yield f"changed the analyst's own pronunciations, now {len(new.pronunciations)}"
    if new.generate_pronunciations != old.generate_pronunciations:
        yield f"switched generated pronunciations {'on' if new.generate_pronunciations else 'off'}"
    yield from _range_changes(old, new)


def _range_changes(old: Recording, new: Recording) -> Iterator[str]:
    if old.ranges_s and not new.ranges_s:
        yield "went back to the whole recording"
        return
    for verb, these, those in (("chose", new.ranges_s, old.ranges_s), ("gave up", old.ranges_s, new.ranges_s)):
        yield from (
            f"{verb} the stretch {start:.2f} to {end:.2f} s" for start, end in these if (start, end) not in those
        )
