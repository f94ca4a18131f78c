"""From a case's record of a recording to the exhibit that is measured."""

from forensic_l1.case.file import Evidence, Recording
from forensic_l1.case.folder import Case
from forensic_l1.errors import InputError
from forensic_l1.measure.exhibit import Choices, Exhibit, NamedFile, read_exhibit


def exhibit_of(case: Case, recording: Recording) -> Exhibit:
    def checked(evidence: Evidence) -> NamedFile:
        case.check(evidence)
        return NamedFile(case.path(evidence), evidence.name)

    if recording.speaker and not recording.textgrid:
        raise InputError(f"{recording.audio.name}: a speaker can be chosen only from a TextGrid. Use time ranges.")
    return read_exhibit(
        checked(recording.audio),
        Choices(recording.track, recording.channel, recording.ranges_s, recording.speaker),
        textgrid=checked(recording.textgrid) if recording.textgrid else None,
        transcript=checked(recording.transcript) if recording.transcript else None,
        typed=recording.typed_transcript,
        cache=case.cache,
    )
