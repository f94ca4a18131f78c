import numpy as np
import parselmouth
import pytest
import synth

from forensic_l1 import measure_phones
from forensic_l1.building.channels import telephone
from forensic_l1.inputs.audio import read_audio
from forensic_l1.measure.acoustics.formants import (
    Setting,
    candidate_settings,
    formants_at,
    measure_formants,
    speaker_ceiling,
)


def test_formants_equal_praats_at_the_same_settings(recording):
    vowels = measure_phones(recording).query("stress == 1 and doubt == '' and duration_ms > 80")
    sound = parselmouth.Sound(read_audio(recording).samples.astype(float), 16000)
    errors = []
    for token in vowels.itertuples():
        middle_s = (token.start_s + token.end_s) / 2
        # An odd number of frames puts one of Praat's exactly on the midpoint.
        piece = sound.extract_part(middle_s - 0.1275, middle_s + 0.1275, preserve_times=True)
        praat = piece.to_formant_burg(0.005, token.number_of_formants, token.ceiling_hz, 0.025)
        errors.append(
            [token.f1_hz - praat.get_value_at_time(1, middle_s), token.f2_hz - praat.get_value_at_time(2, middle_s)]
        )
    assert len(errors) > 30
    assert np.median(np.abs(errors)) < 2, "only the resampling grid differs"
    assert np.percentile(np.abs(errors), 90) < 10


@pytest.mark.parametrize("formants", [(300, 2300, 3000), (750, 1150, 2500), (500, 1500, 2500)])
def test_a_synthetic_vowel_gives_its_formants(formants):
    samples = synth.utterance([("a", [("AA1", synth.vowel(formants, 0.2, pitch=100))])])[0]
    ceiling_hz = speaker_ceiling(samples, np.array([0.4]), narrowband=False)
    found = measure_formants(samples, np.array([0.3]), np.array([0.5]), candidate_settings(ceiling_hz))
    assert [found[name][0] for name in ("f1_hz", "f2_hz", "f3_hz")] == pytest.approx(formants, rel=0.05)
    assert found["doubt"][0] == ""


@pytest.mark.parametrize("formants", [(420, 2700, 3300), (480, 2300, 3000), (750, 1150, 2500), (450, 1000, 2500)])
def test_the_telephone_band_adds_no_formant_between_f1_and_f2(formants):
    samples = synth.utterance([("a", [("AA1", synth.vowel(formants, 0.2, pitch=210))])])[0]
    ceiling_hz = speaker_ceiling(samples, np.array([0.4]), narrowband=True)
    call = telephone(samples, "G.711 A-law")
    found = measure_formants(call, np.array([0.3]), np.array([0.5]), candidate_settings(ceiling_hz))
    assert [found["f1_hz"][0], found["f2_hz"][0]] == pytest.approx(formants[:2], rel=0.1)


@pytest.mark.parametrize(("formants", "f2_hz"), [((350, 900, 2400), 900), ((1100, 2300, 3000), np.nan)])
def test_an_approximant_whose_f1_is_missing_has_no_formants(formants, f2_hz):
    sounds = [("W", synth.vowel(formants, 0.1, pitch=100)), ("AA1", synth.vowel((750, 1150, 2500), 0.2, pitch=100))]
    samples, tokens = synth.utterance([("a", sounds)])
    assert synth.features_of(samples, tokens).tokens.f2_hz[0] == pytest.approx(f2_hz, rel=0.1, nan_ok=True)


def test_women_get_higher_ceilings_than_men(shared):
    ceilings = {
        name: measure_phones(shared / "formants" / f"{name}.flac").speaker_ceiling_hz[0]
        for name in ("m01", "m04", "w04", "w07")
    }
    assert max(ceilings["m01"], ceilings["m04"]) < min(ceilings["w04"], ceilings["w07"])


def test_silence_has_no_formants():
    assert np.isnan(formants_at(np.zeros(16000, np.float32), np.array([0.0, 0.5]), [Setting(5000)])).all()
