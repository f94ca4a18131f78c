"""Likelihood ratios for a speaker's first language, from their spoken English."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from forensic_l1.errors import InputError

if TYPE_CHECKING:
    from forensic_l1.api import align, analyse, batch, demo, measure_phones, transcribe

# onnxruntime's own builds queue telemetry under the user's home unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

__all__ = ["InputError", "align", "analyse", "batch", "demo", "measure_phones", "transcribe"]


def __getattr__(name: str) -> Any:
    """The API is loaded on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("forensic_l1.api"), name)
