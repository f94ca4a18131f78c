"""`result.json`: every figure that a report or the window shows. Logs are base 10."""

from typing import Any, Literal

from pydantic import model_validator

from forensic_l1.case.file import Frozen, Scores, SpokenTurn
from forensic_l1.inputs.turns import Identification
from forensic_l1.measure.acoustics.quality import Quality
from forensic_l1.reference.fusion import Performance

FORMAT = 1
NO_CONCLUSION = "no conclusion"


class Term(Frozen):
    system: str
    sound: str
    measurement: str
    log10_lr: float


class Explanation(Frozen):
    """The terms, the offset, the untraced share and the bound sum to the reported log LR."""

    terms: list[Term]
    offset: float
    untraced: float
    bound: float


class Example(Frozen):
    row: int
    """The token's place in `tokens.csv`, counted from 0."""
    word: str
    start_s: float


class Driver(Frozen):
    """One measurement's share of a log LR. Ranges hold the middle 80% of each side's speakers."""

    title: str
    log10_lr: float
    examples: list[Example]
    unit: str = ""
    value: float | None = None
    h1_range: tuple[float, float] | None = None
    h2_range: tuple[float, float] | None = None


class Separator(Frozen):
    """A measurement that separates the two populations, whatever this speaker does."""

    title: str
    unit: str
    effect: float
    """H1's mean minus H2's, in standard deviations."""
    h1_range: tuple[float, float]
    h2_range: tuple[float, float]


class SystemResult(Frozen):
    log10_likelihood: dict[str, float]
    pairwise: dict[str, dict[str, float]]
    log10_lr: float | None = None
    performance: Performance | None = None
    explanation: Explanation | None = None
    drivers: list[Driver] = []


class Rival(Frozen):
    l1: str
    log10_lr: float


class Conclusion(Frozen):
    h1: list[str]
    h2: list[str]
    log10_lr: float
    verbal: str
    h1_weights: list[float]
    h2_weights: list[float]
    unbounded_log10_lr: float
    bounded: bool
    corrected_log10_lr: float | None = None
    """With the corrections made after results were seen."""
    closest_rival: Rival | None = None
    """The best-fitting L1 on the side that the evidence is against, if that side names several."""
    better_fit: Rival | None = None
    """An L1 outside both propositions that fits clearly better than either."""
    block_range: tuple[float, float] | None = None
    separators: list[Separator] = []


class Stretch(Frozen):
    """Speech that was left out, with the reason."""

    start_s: float
    end_s: float
    reason: str


class Voice(Frozen):
    """Whose speech was analysed, and how that was settled."""

    name: str
    """Empty if the recording has only one voice, and nothing names it."""
    identified_by: Identification
    speech_s: dict[str, float]
    """Of every voice."""
    turns_from: str
    """Such as "the voices that were found", or a transcript's name."""


class RecordingResult(Frozen):
    name: str
    format: str
    duration_s: float
    quality: Quality
    alignment: str
    offset_s: float
    tokens: int
    exclusions: dict[str, int]
    doubtful_formants: int
    phonemes: int
    voice: Voice | None = None
    turns: list[SpokenTurn] = []
    """Everyone's turns inside the chosen ranges, with the words of the questioned speaker's."""
    left_out: list[Stretch] = []
    """Of the questioned speaker's speech: other languages, copies and what no word covers."""
    automatic_words: bool = False


class Provenance(Frozen):
    reference: str
    reference_sha256: str
    encoder: str | None
    extractors: dict[str, int] = {}
    """Their versions."""
    models: dict[str, str] = {}
    """The SHA-256 of each pretrained model that was used, by its purpose and name."""
    versions: dict[str, str]


class Result(Frozen):
    format: int = FORMAT
    status: Literal["ok", "no_result"]
    reasons: list[str] = []
    notes: list[str] = []
    systems: dict[str, SystemResult] = {}
    conclusion: Conclusion | None = None
    recordings: list[RecordingResult] = []
    word_overlap: float = 0.0
    scores: Scores | None = None
    corrected_scores: Scores | None = None
    lost_corrections: list[str] = []
    """Corrections whose tokens no longer exist, and which were therefore not applied."""
    provenance: Provenance

    @model_validator(mode="before")
    @classmethod
    def _name_the_reference(cls, content: Any) -> Any:
        """Results that were stored with format-1 cases name their reference only once."""
        if not isinstance(content, dict) or not isinstance(provenance := content.get("provenance"), dict):
            return content
        named = {"reference_sha256": provenance.get("reference_sha256")}
        stored = [name for name in ("scores", "corrected_scores") if isinstance(content.get(name), dict)]
        return content | {name: named | content[name] for name in stored}
