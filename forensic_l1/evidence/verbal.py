"""Verbal scales, read from data files, and the rounding of a likelihood ratio for a sentence."""

import math
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import read_text
from forensic_l1.storage import config_folder, resource

NEITHER = "support for neither proposition"


def rounded_lr(log10_lr: float) -> float:
    """The LR for the side that it favours, cut to two significant figures and never rounded up."""
    size = abs(log10_lr) + 1e-9
    unit = 10.0 ** (math.floor(size) - 1)
    return round(math.floor(10**size / unit) * unit, 1)


def lr_text(log10_lr: float) -> str:
    value = rounded_lr(log10_lr)
    return f"{value:,.0f}" if value >= 10 else f"{value:g}"


class Scale(BaseModel, frozen=True, extra="forbid"):
    name: str
    boundaries: list[float]
    bands: list[str] = Field(min_length=1)
    """One more than the boundaries, weakest first."""
    boundary_belongs_to: Literal["weaker", "stronger"]

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        edges = [1, *self.boundaries]
        if len(self.bands) != len(edges) or not all(a < b < math.inf for a, b in zip(edges, edges[1:])):
            raise ValueError("the boundaries must rise from above 1, and be one fewer than the bands")
        return self

    def band(self, log10_lr: float) -> str:
        """The band of the rounded LR, so that the number and the words always agree."""
        value = rounded_lr(log10_lr)
        if value == 1:
            return NEITHER
        if self.boundary_belongs_to == "weaker":
            return self.bands[sum(value > edge for edge in self.boundaries)]
        return self.bands[sum(value >= edge for edge in self.boundaries)]

    def verbal(self, log10_lr: float) -> str:
        """The band, naming H2 when the evidence points that way."""
        band = self.band(log10_lr)
        return f"{band} for H2" if log10_lr < 0 and band != NEITHER else band


def scale_files() -> dict[str, Path]:
    folders = (resource("scales"), config_folder() / "scales")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.json"))}


def load_scale(name: str) -> Scale:
    """Load a scale by its name or its file."""
    path = scale_files().get(name, Path(name))
    if not path.is_file():
        raise InputError(f"There is no verbal scale {name!r}. Choose a file, or one of: {', '.join(scale_files())}.")
    try:
        return Scale.model_validate_json(read_text(path, max_bytes=2**16))
    except ValidationError as error:
        raise InputError(f"{path.name}: not a verbal scale ({error.errors()[0]['msg']}). Correct it.") from error
