"""Short clips of the evidence audio, for the HTML report."""

import base64
import io

import soundfile

from forensic_l1.analysis.examination import Analysis
from forensic_l1.case.folder import Case
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.report.document import Block, Clip, Heading

_CLIP_MARGIN_S = 0.25


def clip_blocks(case: Case, analysis: Analysis) -> list[Block]:
    """The best example of each term that drove the result."""
    combined = analysis.result.systems.get("combined")
    if not combined or not combined.drivers:
        return []
    audio = [
        read_audio(case.path(each.audio), channel=each.channel, track=each.track).samples
        for each in case.file.recordings
    ]
    blocks: list[Block] = [Heading(text="Audio examples (in the HTML report only)")]
    for driver in (each for each in combined.drivers if each.examples):
        token = analysis.tokens.iloc[driver.examples[0].row]
        first, last = (
            round(max(0, at_s) * RATE_HZ) for at_s in (token.start_s - _CLIP_MARGIN_S, token.end_s + _CLIP_MARGIN_S)
        )
        soundfile.write(
            wav := io.BytesIO(), audio[token.recording_index][first:last].clip(-1, 1), RATE_HZ, format="WAV"
        )
        caption = f"{driver.title}, in '{token.word}' at {token.start_s:.1f} s"
        blocks.append(Clip(wav=base64.b64encode(wav.getvalue()).decode(), caption=caption))
    return blocks
