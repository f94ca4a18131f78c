import numpy as np
import synth

from forensic_l1.building.speakers import Speaker
from forensic_l1.measure.extractors import encoder
from forensic_l1.measure.extractors.chunks import STEP


def test_a_quarter_is_described_without_hearing_the_rest(tmp_path, monkeypatch):
    def frames_heard(samples, **_):
        return np.full((len(samples) // STEP, encoder.WIDTH), len(samples) // STEP, np.float16)

    monkeypatch.setattr(encoder, "encode", frames_heard)
    path = synth.write(tmp_path / "a.flac", *synth.speaker("north", 0, words=72))
    speaker = Speaker("a", (path,), 0, tmp_path / "cache", tmp_path / "model")
    whole = speaker.speech("clean", "textgrid")
    quarter = speaker.quarter(whole, "clean", "textgrid")
    assert len(quarter) == len(whole) / 4
    assert len(set(quarter["second_half"])) == 1
    assert quarter["states"].max() < 0.6 * whole["states"].min()
