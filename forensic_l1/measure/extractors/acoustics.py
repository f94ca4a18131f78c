"""`acoustics`: each phone's formants, duration, pitch, voicing, spectrum and release."""

from functools import cached_property

import numpy as np
import pandas as pd

from forensic_l1.measure.acoustics.tokens import VERSION, choose_ceiling, measure_tokens, unusable
from forensic_l1.measure.extractors.base import Extractor, Listener, Report, no_report
from forensic_l1.storage import Arrays, cached, content_key

_WORTH_CACHING_TOKENS = 100
_MEASUREMENTS = tuple(
    "duration_ms pitch_hz pitch_change_st voiced_pct voiced_end_pct periodicity level_db level_change_db after_db "
    "centre_hz spread_hz skewness tilt_db murmur_db f1_hz f2_hz f3_hz f1_onset_hz f2_onset_hz f3_onset_hz "
    "f1_offset_hz f2_offset_hz f3_offset_hz ceiling_hz number_of_formants doubt vot_ms burst_db burst_centre_hz "
    "closure_ms speaker_ceiling_hz".split()
)


class Acoustics(Listener):
    @cached_property
    def speaker_ceiling_hz(self) -> float:
        heard = self.heard
        return float(choose_ceiling(heard.signal.samples, heard.tokens, narrowband=heard.narrowband))

    def describe(self, tokens: pd.DataFrame, report: Report = no_report) -> Arrays:
        signal = self.heard.signal
        times_s, sounds = tokens[["start_s", "end_s"]].to_numpy(), tokens.sound.to_numpy(str)
        key = content_key(signal.key, times_s, sounds, self.speaker_ceiling_hz, VERSION)
        folder = signal.cache if len(tokens) >= _WORTH_CACHING_TOKENS else None
        measured = cached(folder, "tokens", key, lambda: self.measure(tokens))
        return measured | {"excluded": unusable(tokens.assign(f1_hz=measured["f1_hz"], f2_hz=measured["f2_hz"]))}

    def measure(self, tokens: pd.DataFrame, *, ceiling_hz: float | None = None) -> Arrays:
        """With `ceiling_hz`, that ceiling is used and no nearby ones are tried."""
        signal, speaker_hz = self.heard.signal, self.speaker_ceiling_hz
        measured = measure_tokens(
            signal.samples, signal.tracks, tokens, ceiling_hz=ceiling_hz or speaker_hz, exactly=ceiling_hz is not None
        )
        return measured | {"speaker_ceiling_hz": np.full(len(tokens), speaker_hz)}


ACOUSTICS = Extractor(
    "acoustics", 1, "Measuring the sounds", Acoustics, columns=(*_MEASUREMENTS, "excluded"), needs_phones=True
)
