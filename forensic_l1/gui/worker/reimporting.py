"""A TextGrid that comes back from Praat: what was changed there, against the phones that the case has."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import pandas as pd

from forensic_l1.analysis.correcting import corrected
from forensic_l1.analysis.examination import Examination
from forensic_l1.case import corrections
from forensic_l1.case.file import Correction
from forensic_l1.case.folder import Case
from forensic_l1.errors import InputError
from forensic_l1.gui.worker.examining import examination_in_hand, examination_of
from forensic_l1.inputs.textgrids import list_speakers, read_textgrid
from forensic_l1.parallel import Progress
from forensic_l1.report.wording import counted
from forensic_l1.storage import Array

_EDGES = ("start_s", "end_s")
_SAME_S = 2e-4
"""Exported times are rounded to 0.1 ms."""
_MOST_MOVED = 0.5
"""With more of its boundaries elsewhere, a TextGrid is another alignment, not an edit of this one."""


@dataclass(frozen=True)
class Revision:
    speaker: str | None
    corrections: tuple[Correction, ...]
    differences: str = ""
    """Empty if the corrections say everything, so that the case keeps the phones that it has."""


def compare_textgrid(progress: Progress, case: Case, number: int, path: Path) -> Revision | None:
    """`None` if the recording has no phones to compare with, or it is not known whose tiers to compare."""
    recording, speakers = case.file.recordings[number], list_speakers(path)
    speaker = recording.speaker if recording.speaker in speakers else None
    examination = _with_phones(progress, case, number) if speaker is not None or len(speakers) == 1 else None
    latest = examination.as_corrected(case.file) if examination else None
    if examination is None or examination.measured is None or latest is None:
        return None
    measured, theirs = examination.measured.recordings[number], read_textgrid(path, speaker=speaker).tokens
    present = latest.measured.recordings[number].tokens
    # An export holds only the questioned speech, and the original everything.
    rows = min(present.index, measured.phones.heard.index, key=lambda each: abs(len(each) - len(theirs)))
    pair = _Pair(measured.tokens.loc[rows], present.loc[rows], theirs, measured.phones.late_s)
    reason = f"moved in {path.name}"

    def moves(tokens: pd.DataFrame, rows: Array, which: Array) -> tuple[Correction, ...]:
        return corrections.boundary_moves(tokens, recording.audio, pair.moves(rows, which), reason)

    differences = pair.changed_phones()
    if not differences and pair.moved.mean() <= _MOST_MOVED:
        made = moves(pair.present, pair.our_rows, pair.moved)
        trial = corrected(examination.measured, case.file, [*corrections.current(case.file), *made])
        if np.allclose(_times(trial.measured.recordings[number].tokens.loc[rows]), pair.wanted_s, rtol=0, atol=_SAME_S):
            return Revision(speaker, made)
        differences = ["pauses added"]
    # An earlier correction would undo a later move of the same boundary, so that move is a correction too.
    made = moves(pair.theirs, pair.their_rows, pair.moved & pair.was_corrected)
    if count := len(pair.moves(pair.our_rows, pair.moved)):
        differences.append(f"{count} {'boundary' if count == 1 else 'boundaries'} moved")
    return Revision(speaker, made, ", ".join(differences))


def _with_phones(progress: Progress, case: Case, number: int) -> Examination | None:
    """Automatic words are compared only if they are ready: finding them just to replace them would take minutes."""
    recording, examination = case.file.recordings[number], examination_in_hand(case)
    if recording.textgrid or recording.transcript or recording.typed_transcript or recording.turns:
        try:
            examination = examination_of(case, progress)
        except InputError:
            return None
    if examination and examination.measured and examination.measured.recordings[number].phones.source != "none":
        return examination
    return None


def _times(tokens: pd.DataFrame) -> Array:
    return tokens[list(_EDGES)].to_numpy(float)


def _names(tokens: pd.DataFrame) -> list[tuple[str, str]]:
    return list(zip(tokens.label, tokens.word))


class _Pair:
    """The tokens that the case and the TextGrid share. Its arrays have a row for each, and a column for each edge."""

    def __init__(self, measured: pd.DataFrame, present: pd.DataFrame, theirs: pd.DataFrame, late_s: float) -> None:
        self.present = present
        self._steps = SequenceMatcher(None, _names(present), _names(theirs)).get_opcodes()
        shared = [each for each in self._steps if each[0] == "equal"]
        self.our_rows = np.array([row for _, first, last, _, _ in shared for row in range(first, last)], int)
        self.their_rows = np.array([row for _, _, _, first, last in shared for row in range(first, last)], int)
        measured_s, present_s = _times(measured)[self.our_rows], _times(present)[self.our_rows]

        def unmoved(offset_s: float) -> Array:
            times_s = _times(theirs)[self.their_rows] - offset_s
            return (np.abs(times_s - present_s) < _SAME_S) | (np.abs(times_s - measured_s) < _SAME_S)

        # The analyst may have edited the export, or the original, which lacks the corrections and may run late.
        offset_s = max((0.0, late_s), key=lambda each: unmoved(each).sum())
        self.theirs = theirs.assign(start_s=theirs.start_s - offset_s, end_s=theirs.end_s - offset_s)
        self.moved = ~unmoved(offset_s)
        self.was_corrected = np.abs(present_s - measured_s) >= _SAME_S
        self.wanted_s = np.where(self.moved, _times(self.theirs)[self.their_rows], present_s)
        self._present_s = present_s

    def changed_phones(self) -> list[str]:
        times_s: dict[str, list[float]] = {"relabelled": [], "added": [], "removed": []}
        for change, first, last, their_first, their_last in self._steps:
            if change != "equal":
                both = min(last - first, their_last - their_first)
                times_s["relabelled"] += list(self.present.start_s.iloc[first : first + both])
                times_s["removed"] += list(self.present.start_s.iloc[first + both : last])
                times_s["added"] += list(self.theirs.start_s.iloc[their_first + both : their_last])
        return [
            f"{counted(len(found), 'phone')} {change} ({'from' if found[1:] else 'at'} {found[0]:.2f} s)"
            for change, found in times_s.items()
            if found
        ]

    def moves(self, rows: Array, which: Array) -> list[tuple[int, str, float]]:
        """Each boundary once, in an order in which none has to pass its neighbour."""
        later, earlier = [], []
        for place, edge in np.argwhere(which).tolist():
            time_s = self.wanted_s[place, edge]
            if edge == 0 and place and which[place - 1, 1] and abs(self.wanted_s[place - 1, 1] - time_s) < _SAME_S:
                continue
            move = (int(rows[place]), _EDGES[edge], round(float(time_s), 4))
            if time_s > self._present_s[place, edge]:
                later.append(move)
            else:
                earlier.append(move)
        return [*earlier, *reversed(later)]
