"""Automatic words, and finding the speech that is not English or is a copy. Heavy modules load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from forensic_l1.measure.transcription.hearing import Foreign, Hearing
from forensic_l1.measure.transcription.model import MODEL

if TYPE_CHECKING:
    from forensic_l1.measure.transcription.copies import repeated_frames
    from forensic_l1.measure.transcription.listening import listen

__all__ = ["MODEL", "Foreign", "Hearing", "listen", "repeated_frames"]
_MODULES = {"listen": "listening", "repeated_frames": "copies"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
