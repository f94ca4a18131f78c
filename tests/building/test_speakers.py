import numpy as np
import pytest
import soundfile
import synth

from forensic_l1.analysis.measuring import measure_case
from forensic_l1.building.channels import degrade
from forensic_l1.building.speakers import Speaker, Studio
from forensic_l1.case.folder import new_case
from forensic_l1.measure.extractors import encoder
from forensic_l1.measure.extractors.chunks import STEP
from forensic_l1.measure.features import Toolkit
from forensic_l1.systems import SYSTEMS, extractors_for


def speaker_of(path, model):
    toolkit = Toolkit(extractors_for(SYSTEMS.values()), {encoder.MODEL.name: model}, 1)
    return Speaker("a", (path,), 0, path.parent / "cache", toolkit)


@pytest.mark.parametrize("phones", ["textgrid", "none"])
def test_each_part_is_described_without_hearing_the_rest(tmp_path, monkeypatch, phones):
    def frames_heard(samples, **_):
        return np.full((len(samples) // STEP, encoder.WIDTH), len(samples) // STEP, np.float16)

    monkeypatch.setattr(encoder, "encode", frames_heard)
    samples, tokens = synth.speaker("north", 0, words=44)
    copy = speaker_of(synth.write(tmp_path / "a.flac", samples, tokens), tmp_path / "model").copy("clean", phones)
    steps = len(samples) / STEP
    assert sum(map(len, copy.halves)) == len(copy.whole)
    assert len(copy.quarter) == pytest.approx(len(copy.whole) / 4, rel=0.15)
    assert max(half["states"].max() for half in copy.halves) < 0.55 * steps
    assert copy.quarter["states"].max() < 0.3 * steps


@pytest.mark.parametrize(("channel", "phones"), [("clean", "textgrid"), ("call", "textgrid"), ("telephone", "aligned")])
def test_a_reference_speaker_analysed_as_a_case_gets_the_same_features(model, recording, monkeypatch, channel, phones):
    degraded = []
    monkeypatch.setattr(
        "forensic_l1.building.speakers.degrade", lambda *a, **k: degraded.append(degrade(*a, **k)) or degraded[-1]
    )
    as_reference = Studio(speaker_of(recording, model)).copy(channel, phones).whole
    soundfile.write(recording.with_name("copy.wav"), degraded[0], synth.RATE, "FLOAT")
    text = {"textgrid": recording.with_suffix(".TextGrid"), "transcript": recording.with_suffix(".txt")}
    role = "textgrid" if phones == "textgrid" else "transcript"
    measured = measure_case(new_case([recording.with_name("copy.wav")], **{role: text[role]}), threads=1)
    as_case = measured.recordings[0].speech()
    # A case has been through the check on labels by now, and a reference speaker goes through it in training.
    kept = as_reference.select(np.isin(as_reference["row"], as_case["row"]))
    assert (measured.channel, len(kept) > 0.95 * len(as_reference)) == (channel, True)
    for name, values in kept.to_arrays().items():
        np.testing.assert_array_equal(as_case.to_arrays()[name], values, name)
