"""Results that are put together by hand, around the analysis of the synthetic demo."""

from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from forensic_l1 import storage
from forensic_l1.analysis.examination import Analysis, analyse_case
from forensic_l1.case.file import Anchor, CaseFile, Correction, Evidence, Recording, SpokenTurn
from forensic_l1.case.folder import new_case
from forensic_l1.case.result import Result, Stretch, Voice
from forensic_l1.reference.store import load_reference
from forensic_l1.report.case_report import case_document
from forensic_l1.report.cautions import cautions_for
from forensic_l1.report.laboratory import Laboratory

TRANSCRIPT = Evidence(name="words.txt", sha256="a" * 64)


@dataclass(frozen=True)
class Example:
    file: CaseFile
    result: Result
    tokens: pd.DataFrame

    def with_file(self, **changes):
        return replace(self, file=self.file.model_copy(update=changes))

    def with_result(self, **changes):
        return replace(self, result=self.result.model_copy(update=changes))

    def with_choices(self, **changes):
        return self.with_file(recordings=(self.file.recordings[0].model_copy(update=changes),))

    def with_found(self, **changes):
        return self.with_result(recordings=[self.result.recordings[0].model_copy(update=changes)])

    def with_conclusion(self, **changes):
        return self.with_result(conclusion=self.result.conclusion.model_copy(update=changes))

    def with_system(self, name, **changes):
        changed = self.result.systems[name].model_copy(update=changes)
        return self.with_result(systems=self.result.systems | {name: changed})

    def with_performance(self, **changes):
        changed = self.result.systems["combined"].performance.model_copy(update=changes)
        return self.with_system("combined", performance=changed)

    def correction(self, row, **fields):
        token = self.tokens.iloc[row]
        audio = self.file.recordings[0].audio.sha256
        anchor = Anchor(audio_sha256=audio, at_s=token.start_s, sound=token.sound, word=token.word)
        return Correction(
            anchor=anchor, token=f"/x/ in '{token.word}' at {token.start_s:.2f} s", reason="why", **fields
        )

    def cautions(self):
        return cautions_for(self.file, self.result, load_reference())

    def document(self):
        analysis = Analysis(self.result, self.tokens)
        return case_document(self.file, analysis, load_reference(), Laboratory(), "2027-01-01 00:00:00 UTC")


@cache
def demo(h1="english", h2="rest"):
    case = new_case([storage.resource("demo", "synthetic.ogg")])
    case = case.changed(h1=h1, h2=h2, systems=("vowels", "cues", "gmm"), recordings=(_all_one_voice(case),))
    analysis = analyse_case(case)
    return Example(case.file, analysis.result, analysis.tokens)


def _all_one_voice(case):
    first = case.file.recordings[0]
    return Recording(audio=first.audio, textgrid=first.textgrid, one_voice=True)


def voice(identified_by, name="Voice 2"):
    speech_s = {"Voice 1": 900.0, "Voice 2": 1250.0} if name else {"Voice 1": 20.0}
    return Voice(name=name, identified_by=identified_by, speech_s=speech_s, turns_from="the voices that were found")


def interview():
    """Forty minutes in 200 turns. The other voice's words are there too, so that a leak would show."""
    answer = "Well I came over the border(?) in the spring and we stayed with my uncle for a while. " * 2
    turns = [
        SpokenTurn(start_s=12 * n, end_s=12 * n + 11, voice=f"Voice {n % 2 + 1}", text=text, automatic=True)
        for n in range(200)
        for text in [f"Answer{n}x {answer}" if n % 2 else "An officer's question"]
    ]
    left_out = [Stretch(start_s=24 * n + 13, end_s=24 * n + 15, reason="not English (perhaps Polish)") for n in (3, 9)]
    example = demo().with_choices(textgrid=None, one_voice=False, voice_at_s=83.0, track=2)
    return example.with_found(
        duration_s=2400.0,
        voice=voice("time"),
        turns=turns,
        left_out=left_out,
        automatic_words=True,
        alignment="automatic words and the built-in aligner",
    )


def text_of(blocks):
    parts = []
    for block in blocks:
        cells = [cell for row in [block.header, *block.rows] for cell in row] if block.kind == "table" else []
        parts += [*cells, getattr(block, "text", ""), getattr(block, "caption", "")]
    return " ".join(filter(None, parts)).replace("\xa0", " ")


def first_page(document):
    second = next(number for number, block in enumerate(document.blocks) if getattr(block, "new_page", False))
    return document.blocks[:second]
