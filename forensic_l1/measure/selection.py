"""The questioned speaker's share of an exhibit, and what state it is in."""

from dataclasses import dataclass, replace

from forensic_l1.errors import ChoiceNeeded
from forensic_l1.measure.acoustics.quality import Quality
from forensic_l1.measure.acoustics.spectra import telephone_band
from forensic_l1.measure.exhibit import Exhibit
from forensic_l1.measure.phones import PhoneSource
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.signal import Signal
from forensic_l1.measure.turns.finder import TurnFinder
from forensic_l1.measure.turns.record import Turns
from forensic_l1.storage import Array


@dataclass(frozen=True)
class Selection:
    exhibit: Exhibit
    turns: Turns
    signal: Signal
    """The exhibit's own, or its telephone band."""
    allowed: Array
    """The frames that may be measured."""
    quality: Quality
    """Of the exhibit's own signal."""
    narrowband: bool

    @property
    def source(self) -> PhoneSource:
        """The best phones that its own text can give."""
        return "textgrid" if self.turns.given else "aligned" if self.turns.has_text else "none"

    def band_limited(self) -> "Selection":
        """Bring the audio to the telephone band that a reference's narrowband copies have."""
        return replace(self, signal=Signal(telephone_band(self.signal.samples), self.signal.cache), narrowband=True)


def select(exhibit: Exhibit, runtime: Runtime) -> Selection:
    return selection_of(exhibit, TurnFinder(exhibit, runtime).turns())


def selection_of(exhibit: Exhibit, turns: Turns) -> Selection:
    if turns.question:
        raise ChoiceNeeded(turns.question)
    signal, allowed = exhibit.signal, turns.own
    speech = signal.unlabelled(turns.in_ranges if turns.given else allowed)
    if turns.given:
        tokens = turns.given.tokens
        allowed = allowed & signal.frames_of(tokens)
        speech = tokens[tokens.excluded == ""] if len(speech) else speech
    quality = signal.quality(speech)
    return Selection(exhibit, turns, signal, allowed, quality, quality.narrowband)
