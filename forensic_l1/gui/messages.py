"""What the worker process sends back to the window."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from forensic_l1.case.result import Result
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
    speakers: list[str]


@dataclass(frozen=True)
class View:
    """The case as it stands. `result` is `None` until the analyst has asked to see it."""

    tokens: pd.DataFrame = field(default_factory=pd.DataFrame)
    summary: str = ""
    result: Result | None = None
    trials: Trials | None = None


@dataclass(frozen=True)
class VowelPlot:
    populations: list[Group]
    recordings: list[Group]
    outlines: list[list[Array]]
