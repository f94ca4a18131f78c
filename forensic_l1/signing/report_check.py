"""Whether a stored report says what its case, result and tokens say, and nothing more."""

import base64
import io
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import soundfile

from forensic_l1.analysis.examination import Analysis
from forensic_l1.case.folder import Case
from forensic_l1.case.layout import DOCUMENT
from forensic_l1.report.case_report import case_document
from forensic_l1.report.clips import clip_blocks
from forensic_l1.report.document import Block, Document

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e-?\d+)?")
_HASHED_ID = re.compile(r"(?<=[\"#])(?:[pmh]|C\d+_\d+_)[0-9a-f]{10}\b")
_LABEL = re.compile(r">([^<]*[^<\s][^<]*)</(?:text|tspan)>")
_PATH = re.compile(r'(?<= d=")[^"]*')
_POINTS_ALONG_A_PATH = 32
_POINT_TOLERANCE = 0.5
"""A figure drawn from `tokens.csv` has its rounding."""
_CLIP_SHIFTS = range(-2, 3)
_SAMPLE_TOLERANCE = 2e-3
_QUOTED_CHARACTERS = 80


def read_tokens(content: bytes) -> pd.DataFrame:
    """The rows of `tokens.csv` as the analysis had them."""
    words = ("recording", "word", "phone", "label", "sound", "excluded", "doubt")
    table = pd.read_csv(io.BytesIO(content), dtype=dict.fromkeys(words, str), keep_default_na=False, na_values=[""])
    for name in table.columns.intersection(words):
        table[name] = table[name].fillna("").str.replace(r"^'(?=\s*[=+\-@])", "", regex=True)
    return table


def report_differences(stored: Document, case: Case, analysis: Analysis, *, shapes: bool = True) -> Iterator[str]:
    """Without `shapes` only the figures' labels are compared, because another matplotlib draws other shapes."""
    fresh = case_document(case.file, analysis, case.reference(), stored.laboratory, stored.date)
    for name in ("title", "reference", "marking"):
        if getattr(stored, name) != getattr(fresh, name):
            yield f"{DOCUMENT}: its {name} is {getattr(stored, name)!r}, where the case gives {getattr(fresh, name)!r}."
    with_clips = len(stored.blocks) > len(fresh.blocks) and not case.audio_withheld
    clips = clip_blocks(case, analysis) if with_clips else []
    blocks = [*fresh.blocks, *(clips if clips and clips[0] in stored.blocks else [])]
    matcher = SequenceMatcher(None, [*map(_wording, stored.blocks)], [*map(_wording, blocks)], autojunk=False)
    for step, first, last, fresh_first, fresh_last in matcher.get_opcodes():
        found, wanted = stored.blocks[first:last], blocks[fresh_first:fresh_last]
        if step == "equal":
            redrawn = (one for one, other in zip(found, wanted) if not _same_media(one, other, shapes=shapes))
            yield from (f"{DOCUMENT}: {_named(each)} was changed." for each in redrawn)
        else:
            yield from (f"{DOCUMENT} has {_named(each)}, which the result does not give." for each in found)
            yield from (f"{DOCUMENT} lacks {_named(each)}." for each in wanted)


def _wording(block: Block) -> str:
    return block.model_dump_json(exclude={"svg", "wav"})


def _named(block: Block) -> str:
    content = block.model_dump()
    words = content.get("text") or content.get("caption") or str(content.get("rows", ""))
    return f"the {block.kind} {words[:_QUOTED_CHARACTERS]!r}"


def _same_media(stored: Block, fresh: Block, *, shapes: bool) -> bool:
    if stored.kind == "figure" and fresh.kind == "figure":
        same_labels = _LABEL.findall(stored.svg) == _LABEL.findall(fresh.svg)
        return same_labels and (not shapes or _same_shapes(stored.svg, fresh.svg))
    if stored.kind == "clip" and fresh.kind == "clip":
        return stored.wav == fresh.wav or _same_sound(stored.wav, fresh.wav)
    return True


def _same_shapes(stored: str, fresh: str) -> bool:
    stored, fresh = (_PATH.sub(_course, _HASHED_ID.sub("", each)) for each in (stored, fresh))
    if _NUMBER.split(stored) != _NUMBER.split(fresh):
        return False
    found, wanted = (np.array(_NUMBER.findall(each), float) for each in (stored, fresh))
    return bool(np.allclose(found, wanted, rtol=0, atol=_POINT_TOLERANCE))


def _course(path: re.Match[str]) -> str:
    """Points at even steps along a path. Which vertices matplotlib keeps depends on the last digits of the data."""
    numbers = np.array(_NUMBER.findall(path[0]), float)
    if len(numbers) < 2 or len(numbers) % 2:
        return path[0]
    points = numbers.reshape(-1, 2)
    if path[0].rstrip().endswith("z"):
        points = np.vstack([points, points[0]])
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    steps = np.linspace(0, along[-1], _POINTS_ALONG_A_PATH)
    return " ".join(f"{value:.2f}" for axis in points.T for value in np.interp(steps, along, axis))


def _same_sound(stored: str, fresh: str) -> bool:
    """Rounded times may move a clip's edges by a sample or two."""
    try:
        found, wanted = (soundfile.read(io.BytesIO(base64.b64decode(each)))[0] for each in (stored, fresh))
    except (ValueError, soundfile.SoundFileError):
        return False
    margin = len(_CLIP_SHIFTS)
    if found.ndim != 1 or abs(len(found) - len(wanted)) > margin:
        return False
    inner = np.arange(margin, min(len(found), len(wanted)) - margin)
    return any(np.allclose(found[inner], wanted[inner + each], atol=_SAMPLE_TOLERANCE) for each in _CLIP_SHIFTS)
