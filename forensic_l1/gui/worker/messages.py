"""What the worker process sends back to the window."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from forensic_l1.case.file import Correction, Recording, ReferenceFile, SpokenTurn
from forensic_l1.case.result import RecordingResult, Result
from forensic_l1.evidence.metrics import Trials
from forensic_l1.report.vowel_shapes import Group
from forensic_l1.storage import Array


@dataclass(frozen=True)
class Sound:
    """One channel, ready to draw and play. The samples stay on disk, in the case's cache."""

    samples: Path
    peaks: Array
    """The largest amplitude in each 10 ms."""
    channels: int
    tracks: list[str]


@dataclass(frozen=True)
class Voices:
    """Who speaks when in one recording."""

    turns: tuple[SpokenTurn, ...]
    chosen: str | None
    """`None` until the analyst has chosen."""
    within: str | None = None
    """Set if these are the voices that were found in the turns of this speaker of a text."""


@dataclass(frozen=True)
class Finding:
    """A result, with what is said of it."""

    result: Result
    headline: str
    cautions: list[str]
    trials: Trials | None = None
    stored: bool = False
    """It was read from the case's folder, and cannot be computed again here."""


@dataclass(frozen=True)
class View:
    """The case as it stands. `finding` is `None` until the analyst has asked to see it."""

    tokens: pd.DataFrame = field(default_factory=pd.DataFrame)
    summary: str = ""
    recordings: tuple[RecordingResult, ...] = ()
    turns: tuple[tuple[SpokenTurn, ...], ...] = ()
    """Of each recording, with all the words that are known."""
    lost: tuple[Correction, ...] = ()
    finding: Finding | None = None
    wanting: str = ""
    """The choice or the file without which nothing can be measured."""

    @property
    def result(self) -> Result | None:
        return self.finding.result if self.finding else None


@dataclass(frozen=True)
class Admitted:
    """A change of material that the analysis has accepted. Its files are in the case's folder."""

    recordings: tuple[Recording, ...]
    reference: ReferenceFile
    corrections: tuple[Correction, ...] = ()
    remark: str = ""
    """What differed from the material that it replaces."""


@dataclass(frozen=True)
class VowelPlot:
    populations: list[Group]
    recordings: list[Group]
    outlines: list[list[Array]]
