import numpy as np
import pytest
import soundfile
import synth

from forensic_l1.building.channels import CODECS, degrade, telephone
from forensic_l1.errors import Mismatch
from forensic_l1.inputs.audio import read_audio
from forensic_l1.inputs.lexicon import pronunciations
from forensic_l1.inputs.spelling import spell_out
from forensic_l1.inputs.textgrids import read_textgrid, write_textgrid
from forensic_l1.measure.acoustics.fingerprint import best_match, fingerprint
from forensic_l1.measure.acoustics.tokens import unusable
from forensic_l1.measure.alignment.aligner import Entry, force, table
from forensic_l1.measure.alignment.fit import MISFIT, fitted
from forensic_l1.measure.signal import Signal
from forensic_l1.workflows.measure import measure_recording

SAMPLES, TOKENS = synth.speaker("north", 0)


def align(samples, words, *, narrowband):
    entries = [Entry(word, pronunciations(word)) for word in words]
    return table(entries, force(samples, entries, narrowband=narrowband, progress=lambda _: None))


def word_starts(tokens):
    return tokens.groupby("word_index").start_s.min().to_numpy()


@pytest.mark.parametrize("late_s", [0, 0.05, -0.13, 0.45])
def test_a_constant_offset_is_found_and_removed(late_s):
    moved = TOKENS.assign(start_s=TOKENS.start_s + late_s, end_s=TOKENS.end_s + late_s)
    tokens, found_s = fitted(Signal(SAMPLES).tracks, moved, narrowband=False, find_offset=True)
    assert found_s == pytest.approx(late_s, abs=0.011)
    assert (tokens.excluded == "").all()


def test_another_recordings_alignment_is_refused():
    with pytest.raises(Mismatch, match="do not fit"):
        fitted(Signal(SAMPLES).tracks, synth.speaker("north", 1)[1], narrowband=False, find_offset=True)


def test_a_stretch_that_does_not_fit_is_excluded():
    samples = SAMPLES.copy()
    samples[5 * 16000 : 10 * 16000] = synth.hiss(100, 8000, 5)
    tokens = fitted(Signal(samples).tracks, TOKENS, narrowband=False, find_offset=True)[0]
    assert (tokens.excluded[tokens.start_s.between(6.5, 8.5)] == MISFIT).all()
    assert (tokens.excluded[~tokens.start_s.between(4, 11)] == "").all()


def test_a_long_recording_aligns_like_its_parts(recording):
    samples, words = read_audio(recording).samples, spell_out(recording.with_suffix(".txt").read_text())
    once = word_starts(read_textgrid(recording.with_suffix(".TextGrid")).tokens)
    gap = np.zeros(35 * 16000, np.float32)
    found = word_starts(align(np.concatenate([samples, samples, gap, samples]), words * 3, narrowband=False))
    expected = np.concatenate([once + start / 16000 for start in (0, len(samples), 2 * len(samples) + len(gap))])
    assert np.mean(np.abs(found - expected) < 0.06) > 0.9


def test_an_unknown_word_keeps_its_place_and_is_not_measured(recording):
    words = spell_out(recording.with_suffix(".txt").read_text().replace("computer", "komputr"))
    tokens = align(read_audio(recording).samples, words, narrowband=False)
    assert tokens[tokens.word == "komputr"][["label", "excluded"]].values.tolist() == [["spn", "unknown word or noise"]]


def test_the_aligner_agrees_with_mfa(shared):
    path = shared / "archive" / "arabic100.ogg"
    mine = align(read_audio(path).samples, spell_out((shared / "stella.txt").read_text()), narrowband=False)
    errors = word_starts(mine) - word_starts(read_textgrid(path.with_suffix(".TextGrid")).tokens)
    assert np.median(np.abs(errors)) <= 0.021


@pytest.mark.parametrize("codec", CODECS)
def test_a_call_is_narrowband_and_on_time(codec):
    take = Signal(telephone(SAMPLES, codec))
    assert take.quality(TOKENS).narrowband
    assert fitted(take.tracks, TOKENS, narrowband=True, find_offset=True)[1] == 0


def test_quality_measures_give_known_answers():
    clean = Signal(SAMPLES).quality(TOKENS)
    assert clean.speech_s == pytest.approx((TOKENS.end_s - TOKENS.start_s).sum(), rel=0.01)
    assert (clean.narrowband, clean.clipped_pct < 0.5) == (False, True)
    in_band = synth.hiss(250, 3500, len(SAMPLES) / 16000, 0.004)
    speech_power = Signal(SAMPLES).tracks.power()[Signal(SAMPLES).frames_of(TOKENS)].mean()
    expected_db = 10 * np.log10(speech_power / Signal(in_band).tracks.power().mean())
    assert Signal(SAMPLES + in_band).quality(TOKENS).snr_db == pytest.approx(expected_db, abs=1.5)
    assert Signal(SAMPLES.clip(-0.05, 0.05)).quality(TOKENS).clipped_pct > 10


def test_a_copy_is_recognised_and_another_speaker_is_not():
    stored = [fingerprint(Signal(synth.speaker("north", seed)[0]).tracks) for seed in range(3)]
    copy = degrade(SAMPLES, "call", fold=0, seed=0, speech=SAMPLES)[20_000:]
    assert best_match(Signal(copy).tracks, stored)[0] == 0
    assert best_match(Signal(SAMPLES).tracks, stored[1:]) is None


@pytest.mark.parametrize(("seconds", "count"), [(0.3, 6), (2.5, 3), (4, 25)])
def test_held_vowels_in_digital_silence_are_measured(tmp_path, seconds, count):
    held = {name: synth.vowel([*synth.FORMANTS[name], 2700], seconds) for name in ("IY", "AA", "EH")}
    waver = 1 + 0.15 * np.sin(np.arange(len(held["IY"])) / 600)
    names = list(held) * count
    samples, tokens = synth.utterance([("v", [(f"{name}1", held[name] * waver)]) for name in names[:count]], 0.5)
    times_s = np.arange(len(samples)) / 16000
    samples[(np.searchsorted(tokens[["start_s", "end_s"]].to_numpy().ravel(), times_s) % 2) == 0] = 0
    soundfile.write(tmp_path / "held.wav", samples, 16000)
    write_textgrid(tmp_path / "held.TextGrid", tokens, duration_s=times_s[-1])
    measured, _ = measure_recording(tmp_path / "held.wav")
    assert measured.excluded.tolist() == [""] * count
    expected_hz = np.array([synth.FORMANTS[name] for name in names[:count]])
    assert measured[["f1_hz", "f2_hz"]].to_numpy() == pytest.approx(expected_hz, rel=0.06)


def test_one_long_vowel_in_speech_is_still_taken_for_an_error():
    tokens = TOKENS.assign(f1_hz=500.0, f2_hz=1500.0)
    tokens.loc[1, "end_s"] += 2
    assert unusable(tokens)[:3].tolist() == ["", "longer than 1.5 s", ""]
