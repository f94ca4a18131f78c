"""The material of a case report: the files, the speech that was used and left out, and every change."""

from collections.abc import Iterable, Iterator, Sequence

from forensic_l1.case.file import CaseFile, Correction, Evidence, Recording
from forensic_l1.case.result import RecordingResult, Result
from forensic_l1.inputs.phones import SOUNDS
from forensic_l1.report import wording
from forensic_l1.report.document import Block, Heading, Paragraph, facts, table
from forensic_l1.report.voices import NOT_SHOWN, Questioned, Span, voices_text, without_others_speech
from forensic_l1.report.wording import counted, length, quantity

_AFTER = "after results were seen"
_NO_TEXT = "no text"


def material(file: CaseFile, result: Result, questioned: Sequence[Questioned]) -> Iterator[Block]:
    yield Heading(text="The material")
    yield from (Paragraph(text=each) for each in result.notes)
    if not questioned:
        yield from (facts([*_files(each), *_choices(each)]) for each in file.recordings)
    for each in questioned:
        if len(questioned) > 1:
            yield Heading(text=each.recording.audio.name, level=2)
        yield facts([*_files(each.recording), *_choices(each.recording), *_speaker(each), *_state(each.found)])
        yield from _left_out(each.found)
    yield from _corrections(file, result, questioned)
    if file.log:
        yield Heading(text="Case log", level=2)
        events = [without_others_speech(wording.log_entry(each.text), questioned) for each in file.log]
        rows = [(each.time, event + f" [{_AFTER}]" * each.after_results) for each, event in zip(file.log, events)]
        yield table(("Time", "Event"), rows, "lw")
    if file.details.notes:
        yield Heading(text="Notes", level=2)
        yield Paragraph(text=file.details.notes)


def text_file(recording: Recording) -> Evidence | None:
    """The one TextGrid or transcript that the analysis reads."""
    return None if recording.turns or recording.typed_transcript else recording.textgrid or recording.transcript


def _files(recording: Recording) -> Iterator[tuple[str, str]]:
    def named(evidence: Evidence) -> str:
        return f"{evidence.name}\nSHA-256 {evidence.sha256}"

    yield "Audio", named(recording.audio)
    if used := text_file(recording):
        yield "TextGrid" if recording.textgrid else "Transcript", named(used)
        replacement = "the TextGrid is used instead"
    elif recording.turns:
        yield "Turns and text", "As edited by the analyst, and stored in the case file"
        replacement = "the turns as the analyst edited them are used instead"
    elif recording.typed_transcript:
        yield "Text", "Typed by the analyst, and stored in the case file"
        replacement = "the typed text is used instead"
    for kind, evidence in (("TextGrid", recording.textgrid), ("transcript", recording.transcript)):
        if evidence and evidence != used:
            yield "Kept, not used", f"{named(evidence)}\nThis {kind} is in the case, but {replacement}."


def _choices(recording: Recording) -> Iterator[tuple[str, str]]:
    yield "Audio track", str(recording.track or "")
    yield "Channel", str(recording.channel or "")
    yield "Time ranges", _times(recording.ranges_s, 2)


def _speaker(questioned: Questioned) -> Iterator[tuple[str, str]]:
    voice = questioned.found.voice
    yield "Voices", voices_text(questioned.found)
    yield "Identification", questioned.identification
    if voice and questioned.turns:
        times = _times(part for turn in questioned.turns for part in questioned.within_ranges(turn))
        source = f", from {voice.turns_from}" * bool(voice.turns_from)
        yield "The speaker's turns", f"{counted(len(questioned.turns), 'turn')}{source}: {times}"
    yield "The analyst's pronunciations", _pronunciations(questioned)


def _pronunciations(questioned: Questioned) -> str:
    given, said = questioned.recording.pronunciations, set(questioned.words.word.str.casefold())
    shown = [f"{word}: {' '.join(phones)}" for word, phones in given.items() if word.casefold() in said]
    parts = [f"{'; '.join(shown)} (in ARPAbet)"] if shown else []
    if unused := len(given) - len(shown):
        parts.append(f"{counted(unused, 'word')} that the questioned speech does not hold, not shown")
    return "; ".join(parts)


def _state(found: RecordingResult) -> Iterator[tuple[str, str]]:
    quality = found.quality
    yield "Format", f"{found.format}; {found.duration_s:.1f} s long"
    if quality.speech_s:
        noise = f"an estimated {quantity(quality.snr_db)} dB above the noise"
        state = f"bandwidth {quality.bandwidth_hz:.0f} Hz; {noise}; {quality.clipped_pct:.1f}% clipped"
        yield "The chosen speech", f"{quality.speech_s:.1f} s; {state}"
    yield (
        "Phones from",
        "none: the speech was analysed without words" if found.alignment == _NO_TEXT else found.alignment,
    )
    if found.phonemes:
        coverage = f"{found.phonemes} of the {len(SOUNDS)} sounds that are told apart"
        doubtful = f"{found.doubtful_formants} with formants flagged as doubtful"
        yield "Usable tokens", f"{found.tokens}, covering {coverage}; {doubtful}"


def _times(spans: Iterable[Span], digits: int = 1) -> str:
    times = [f"{start_s:.{digits}f}–{end_s:.{digits}f}" for start_s, end_s in spans]
    return ", ".join(times) + "\xa0s" * bool(times)


def _left_out(found: RecordingResult) -> Iterator[Block]:
    by_reason: dict[str, list[Span]] = {}
    for stretch in found.left_out:
        by_reason.setdefault(stretch.reason, []).append((stretch.start_s, stretch.end_s))
    if by_reason:
        rows = [
            (reason, _times(spans), length(sum(end_s - start_s for start_s, end_s in spans)))
            for reason, spans in by_reason.items()
        ]
        yield table(("Reason for leaving speech out", "Where", "In all"), rows, "wwr")
    if found.exclusions:
        yield table(("Reason for leaving tokens out", "Tokens"), found.exclusions.items(), "wr")


def _corrections(file: CaseFile, result: Result, questioned: Sequence[Questioned]) -> Iterator[Block]:
    yield Heading(text="Corrections", level=2)
    if file.corrections:
        changes = [without_others_speech(each.describe(), questioned) for each in file.corrections]
        rows = [
            (change, "" if change.endswith(NOT_SHOWN) else each.reason, _status(each, result))
            for each, change in zip(file.corrections, changes)
        ]
        caption = "The counts of tokens above include the later changes, which the result ignores."
        yield table(("Change", "Reason", "Status"), rows, "www", caption * bool(result.corrected_scores and questioned))
    else:
        yield Paragraph(text="This case holds no correction to a single token.")
    if any(each.textgrid and text_file(each) for each in file.recordings):
        yield Paragraph(
            text=(
                "A TextGrid's labels and boundaries are taken from its file. The software cannot know who set or "
                "moved them before the file entered the case, or whether that person had seen a result."
            )
        )


def _status(correction: Correction, result: Result) -> str:
    if correction.withdrawn:
        return f"withdrawn {_AFTER}"
    made = f"made {_AFTER}" if correction.after_results else "made before this case showed a result"
    return f"NOT APPLIED: its token was not found; {made}" if correction.describe() in result.lost_corrections else made


def transcripts(questioned: Sequence[Questioned]) -> Iterator[Block]:
    spoken = [(each, lines) for each in questioned if (lines := each.transcript())]
    if spoken:
        yield Heading(text="Appendix: the questioned speaker's words")
    for each, lines in spoken:
        text = f"{each.recording.audio.name}. {_source(each)} Words that were put down to another speaker are not shown"
        text += ", nor any outside the chosen ranges." if each.recording.ranges_s else "."
        if any("(?)" in words for _, words in lines):
            text += " A word followed by (?) is unsure."
        yield Paragraph(text=text)
        automatic = {turn.start_s for turn in each.turns if turn.automatic and _is_mixed(each)}
        rows = [(f"{start:.1f}–{end:.1f}{'*' * (start in automatic)}", words) for (start, end), words in lines]
        yield table(("Seconds", "Words"), rows, "lw")


def _is_mixed(questioned: Questioned) -> bool:
    return len({each.automatic for each in questioned.turns if each.text}) > 1


def _source(questioned: Questioned) -> str:
    recording, found = questioned.recording, questioned.found
    automatic = "found automatically, and may be wrong"
    file = text_file(recording)
    given = f"from {file.name}" if file else "as the analyst typed or edited them"
    if _is_mixed(questioned):
        return f"The words at times marked * were {automatic}. The others are {given}."
    if found.automatic_words or any(each.automatic for each in questioned.turns):
        return f"The words were {automatic}."
    has_text = file or recording.typed_transcript or any(each.text for each in recording.turns)
    return f"The words are {given}." if has_text else f"The words are from {found.alignment}."
