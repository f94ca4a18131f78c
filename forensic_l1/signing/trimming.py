"""The copies that a disclosure without audio holds in place of files that tell of other speech."""

import hashlib
import io
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.case.file import CaseFile, Correction, Evidence, Recording, SpokenTurn, case_bytes
from forensic_l1.case.folder import Case
from forensic_l1.case.layout import CASE_FILE, DOCUMENT, EVIDENCE, HTML, PDF, RESULT, SIGNATURE, TOKENS
from forensic_l1.case.result import RecordingResult, Result
from forensic_l1.report.document import Block, Document
from forensic_l1.report.html import render_html
from forensic_l1.report.pdf import render_pdf
from forensic_l1.signing.questioned import Questioned, is_partial, questioned_rows

WITHHELD_TEXT = "[withheld: not about the questioned speech]"
ORIGINAL_ROW = "original_row"
_TRIMMED_MARKING = "TRIMMED COPY for disclosure"
_TOKEN = re.compile(r"\S+(?: in '(?P<word>.*?)')? at (?P<start_s>\d+\.\d+) s(?=: )")
_MOVED_S = 0.1
"""A correction may have moved its token this far from the time that describes it."""
_NUMBERS = {"start_s": float, "end_s": float, "word_index": int, "recording_index": int}


@dataclass(frozen=True)
class Trimmed:
    withheld: list[str] = field(default_factory=list)
    """The names of the originals."""
    copies: dict[str, bytes] = field(default_factory=dict)


def trim(case: Case, result: Result, tokens_csv: bytes, document: Document | None) -> Trimmed:
    """Both lists are empty if all the speech in the case's files is the questioned speech."""
    cells = pd.read_csv(io.BytesIO(tokens_csv), dtype=str, keep_default_na=False)
    tokens = cells.reindex(columns=[*_NUMBERS, "word", "label", "excluded"]).astype(_NUMBERS)
    tokens["word"] = tokens.word.astype(str)
    speech, kept = _questioned(case.file, result, tokens)
    trimmed = Trimmed()
    if not kept.all():
        table = cells.assign(**{ORIGINAL_ROW: cells.index})[kept]
        _replace(trimmed, TOKENS, table.to_csv(index=False, lineterminator="\n").encode())
    recordings = tuple(_recording(case, each, trimmed) for each in speech)
    censor = _Censor(case.file, speech)
    if (file := censor.case_file(case.file).model_copy(update={"recordings": recordings})) != case.file:
        _replace(trimmed, CASE_FILE, case_bytes(file))
    if (reduced := _result(result, speech, censor)) != result:
        _replace(trimmed, RESULT, reduced.model_dump_json(indent=1).encode())
    if document and (blocks := [censor.block(each) for each in document.blocks]) != document.blocks:
        _replace_reports(trimmed, document.model_copy(update={"blocks": blocks}))
    return trimmed


def _replace(trimmed: Trimmed, name: str, content: bytes) -> None:
    trimmed.withheld.append(name)
    trimmed.copies[name] = content


def _replace_reports(trimmed: Trimmed, document: Document) -> None:
    """Version 0.1 printed every correction, wherever its token lay."""
    marking = ". ".join(filter(None, (_TRIMMED_MARKING, document.marking)))
    # Only the manifest signs these copies, so they must not say that they are signed themselves.
    copy = document.model_copy(update={"marking": marking, "signature": None if document.signature else ""})
    _replace(trimmed, DOCUMENT, copy.model_dump_json().encode())
    _replace(trimmed, HTML, render_html(copy).encode())
    _replace(trimmed, PDF, render_pdf(copy))
    if document.signature:
        trimmed.withheld.append(HTML + SIGNATURE)


def _questioned(file: CaseFile, result: Result, tokens: pd.DataFrame) -> tuple[list[Questioned], np.ndarray]:
    """Each recording's questioned speech, and which rows of the whole table that is."""
    speech, kept = [], np.zeros(len(tokens), bool)
    for number, recording in enumerate(file.recordings):
        found = result.recordings[number] if number < len(result.recordings) else None
        own = tokens[tokens.recording_index == number]
        theirs = questioned_rows(own, recording)
        kept[own.index[theirs]] = True
        speech.append(Questioned(recording, found, own[theirs], is_partial(recording, found) or not theirs.all()))
    return speech, kept


def _recording(case: Case, speech: Questioned, trimmed: Trimmed) -> Recording:
    recording = speech.recording
    changes: dict[str, object] = {}
    if (grid := recording.textgrid) and not speech.covers_textgrid(case.path(grid), grid):
        changes["textgrid"] = _stand_in(grid, ".TextGrid", speech.textgrid(case.path(grid), grid), trimmed)
    if (text := recording.transcript) and not speech.covers_transcript(case.path(text), text):
        changes["transcript"] = _stand_in(text, ".txt", speech.transcript().encode(), trimmed)
    if not speech.covers_typed():
        changes["typed_transcript"] = speech.transcript()
    if changes or speech.partial:
        said = {each.label for each in speech.words}
        changes["pronunciations"] = {word: each for word, each in recording.pronunciations.items() if word in said}
    if speech.partial:
        changes["turns"] = tuple(_turns(recording.turns, speech))
    return recording.model_copy(update=changes)


def _stand_in(original: Evidence, suffix: str, content: bytes | None, trimmed: Trimmed) -> Evidence | None:
    trimmed.withheld.append(f"{EVIDENCE}/{original.stored_name}")
    if not content:
        return None
    copy = Evidence(name=f"{Path(original.name).stem}.trimmed{suffix}", sha256=hashlib.sha256(content).hexdigest())
    trimmed.copies[f"{EVIDENCE}/{copy.stored_name}"] = content
    return copy


def _turns(turns: tuple[SpokenTurn, ...] | list[SpokenTurn], speech: Questioned) -> list[SpokenTurn]:
    """The questioned voice's turns within the ranges. A turn's own text may run past them, so the tokens give it."""
    found, recording = speech.found, speech.recording
    voices = {each.voice for each in turns}
    voice = (found.voice.name if found and found.voice else "") or recording.speaker
    kept = []
    for turn in (each for each in turns if each.voice == voice or (len(voices) == 1 and not voice)):
        for first_s, last_s in recording.ranges_s or [(0.0, np.inf)]:
            start_s, end_s = max(turn.start_s, first_s), min(turn.end_s, last_s)
            if start_s >= end_s:
                continue
            whole = (start_s, end_s) == (turn.start_s, turn.end_s) and speech.has_all_words(turn.text or "")
            text = turn.text if whole else speech.words_between(start_s, end_s) or None
            kept.append(turn.model_copy(update={"start_s": start_s, "end_s": end_s, "text": text}))
    return kept


def _result(result: Result, speech: list[Questioned], censor: "_Censor") -> Result:
    def reduced(found: RecordingResult, own: Questioned) -> RecordingResult:
        return found.model_copy(update={"turns": _turns(found.turns, own)}) if own.partial else found

    return result.model_copy(
        update={
            "recordings": [reduced(*pair) for pair in zip(result.recordings, speech)],
            "notes": [censor.text(each) for each in result.notes],
            "lost_corrections": [censor.text(each) for each in result.lost_corrections],
        }
    )


class _Censor:
    """Withholds the corrections of other speech, and every line of text that describes one."""

    def __init__(self, file: CaseFile, speech: list[Questioned]) -> None:
        self._speech = speech
        self._private = [each for each in file.corrections if not self._is_questioned(each)]
        self._tokens = {each.token for each in self._private}
        if any(each.partial for each in speech):
            # A correction that was withdrawn is known only from the log.
            logged = (match for entry in file.log for match in _TOKEN.finditer(entry.text))
            self._tokens |= {each[0] for each in logged if not self._was_said(each["word"], float(each["start_s"]))}

    def _is_questioned(self, correction: Correction) -> bool:
        anchor = correction.anchor
        own = [each for each in self._speech if each.recording.audio.sha256 == anchor.audio_sha256]
        return any(not each.partial or each.has_token(anchor.word, anchor.at_s, within_s=_MOVED_S) for each in own)

    def _was_said(self, word: str | None, at_s: float) -> bool:
        return any(each.has_token(word or "", at_s, within_s=_MOVED_S) for each in self._speech)

    def text(self, text: str) -> str:
        return WITHHELD_TEXT if any(f"{token}: " in text for token in self._tokens) else text

    def case_file(self, file: CaseFile) -> CaseFile:
        corrections = tuple(each for each in file.corrections if each not in self._private)
        log = tuple(each.model_copy(update={"text": self.text(each.text)}) for each in file.log)
        return file.model_copy(update={"corrections": corrections, "log": log})

    def block(self, block: Block) -> Block:
        if block.kind == "paragraph":
            return block.model_copy(update={"text": self.text(block.text)})
        if block.kind == "table":
            return block.model_copy(update={"rows": [self._row(each) for each in block.rows]})
        return block

    def _row(self, row: list[str]) -> list[str]:
        cells = [self.text(each) for each in row]
        reasons = {each.reason for each in self._private} if cells != row else set()
        return [WITHHELD_TEXT if each in reasons else each for each in cells]
