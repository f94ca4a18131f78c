"""Who speaks when."""

from forensic_l1.measure.voices.finding import Voices, find_voices, matching_voice
from forensic_l1.measure.voices.segmentation_model import MODEL

__all__ = ["MODEL", "Voices", "find_voices", "matching_voice"]
