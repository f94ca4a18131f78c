"""Likelihood ratios for a speaker's first language, from their spoken English."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from forensic_l1.errors import InputError

if TYPE_CHECKING:
    from forensic_l1.api import align, analyse, batch, demo, measure_phones

__all__ = ["InputError", "align", "analyse", "batch", "demo", "measure_phones"]


def __getattr__(name: str) -> Any:
    """The API is loaded on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("forensic_l1.api"), name)
