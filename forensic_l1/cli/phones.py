"""Commands that find or measure a recording's phones, with no likelihood ratio."""

from pathlib import Path
from typing import Annotated

import typer

from forensic_l1.cli.choices import (
    Channel,
    OneVoice,
    Pronunciations,
    Ranges,
    Speaker,
    TextGrid,
    Track,
    Transcript,
    VoiceAt,
    ranges_s,
    time_s,
)
from forensic_l1.cli.console import BAD_INPUT, Force, Jobs, complain, progress_bar
from forensic_l1.errors import InputError


def measure(
    source: Annotated[Path, typer.Argument(metavar="RECORDING|FOLDER")],
    out: Annotated[Path, typer.Option(metavar="tokens.csv", help="The table to write, a row per phone.")],
    textgrid: TextGrid = None,
    transcript: Transcript = None,
    speaker: Speaker = None,
    voice_at: VoiceAt = None,
    one_voice: OneVoice = False,
    track: Track = None,
    channel: Channel = None,
    ranges: Ranges = None,
    pronunciations: Pronunciations = None,
    jobs: Jobs = None,
    force: Force = False,
) -> None:
    """Measure every phone, with no likelihood ratio."""
    from forensic_l1.parallel import workers
    from forensic_l1.workflows.choices import recording_choices
    from forensic_l1.workflows.measure import measure_into

    choices = recording_choices(
        textgrid=textgrid,
        transcript=transcript,
        speaker=speaker,
        voice_at_s=time_s(voice_at),
        one_voice=one_voice,
        track=track,
        channel=channel,
        ranges_s=ranges_s(ranges),
        pronunciations=pronunciations,
    )
    with workers(jobs), progress_bar() as progress:
        measured = measure_into(source, out, force=force, progress=progress, **choices)
    for note in measured.notes:
        print(note)
    for message in measured.errors:
        complain(message)
    if len(measured.table):
        print(f"{len(measured.table)} phones are in {out}")
    raise typer.Exit(BAD_INPUT if measured.errors else 0)


def align(
    recording: Path,
    out: Annotated[Path, typer.Option(metavar="F.TextGrid", help="The TextGrid to write.")],
    transcript: Transcript = None,
    speaker: Speaker = None,
    voice_at: VoiceAt = None,
    one_voice: OneVoice = False,
    track: Track = None,
    channel: Channel = None,
    ranges: Ranges = None,
    pronunciations: Pronunciations = None,
    force: Force = False,
) -> None:
    """Align a transcript and write a TextGrid."""
    from forensic_l1.inputs.audio import MAX_BYTES
    from forensic_l1.inputs.files import companion_transcript, require_file
    from forensic_l1.workflows.choices import recording_choices
    from forensic_l1.workflows.measure import align_recording

    require_file(recording, max_bytes=MAX_BYTES)
    if (text := transcript or companion_transcript(recording)) is None:
        raise InputError(f"{recording.name}: aligning needs a transcript. Name one with --transcript.")
    choices = recording_choices(
        transcript=text,
        speaker=speaker,
        voice_at_s=time_s(voice_at),
        one_voice=one_voice,
        track=track,
        channel=channel,
        ranges_s=ranges_s(ranges),
        pronunciations=pronunciations,
    )
    with progress_bar() as progress:
        tokens, notes = align_recording(recording, out, force=force, progress=progress, **choices)
    for note in notes:
        print(note)
    if "generated" in tokens and (words := sorted(set(tokens.word[tokens.generated]))):
        print(f"Not in the dictionary, so pronounced from their spelling: {', '.join(words)}")
    if words := sorted(set(tokens.word[tokens.label == "spn"])):
        print(f"No pronunciation was found, so marked spn: {', '.join(words)}")
    print(f"{len(tokens)} phones are in {out}")


def transcribe(
    recording: Path,
    out: Annotated[Path, typer.Option(metavar="F.TextGrid|F.eaf", help="The Praat or ELAN file to write.")],
    transcript: Transcript = None,
    speaker: Speaker = None,
    voice_at: VoiceAt = None,
    one_voice: OneVoice = False,
    track: Track = None,
    channel: Channel = None,
    ranges: Ranges = None,
    pronunciations: Pronunciations = None,
    force: Force = False,
) -> None:
    """Find who speaks when, with each voice's words and phones."""
    from forensic_l1 import api

    with progress_bar() as progress:
        summary = api.transcribe(
            recording,
            out,
            transcript=transcript,
            speaker=speaker,
            voice_at_s=time_s(voice_at),
            one_voice=one_voice,
            track=track,
            channel=channel,
            ranges_s=ranges_s(ranges),
            pronunciations=pronunciations,
            force=force,
            progress=progress,
        )
    print(*summary, f"The turns, words and phones are in {out}", sep="\n")
