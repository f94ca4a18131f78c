import numpy as np
import parselmouth
import pytest

from forensic_l1.building.channels import telephone
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.measure.acoustics.quality import detect_speech
from forensic_l1.measure.acoustics.tracks import measure_tracks
from forensic_l1.measure.transcription import repeated_frames
from forensic_l1.storage import resource


@pytest.fixture(scope="module")
def demo():
    return read_audio(resource("demo", "synthetic.ogg")).samples[: 16 * RATE_HZ]


def marked(samples):
    tracks = measure_tracks(samples.astype(np.float32))
    speech = detect_speech(tracks, np.ones(len(tracks.mel), bool))
    return repeated_frames(tracks, speech), speech


@pytest.mark.parametrize("codec", [None, "GSM 6.10", "Opus 10 kbit/s"])
@pytest.mark.parametrize("length", [5_003, 24_077])
def test_a_loop_leaves_only_its_first_turn(demo, codec, length):
    looped = np.tile(demo[RATE_HZ:][:length], 20)
    repeated, speech = marked(telephone(looped, codec) if codec else looped)
    assert (speech & ~repeated).sum() < length / 160 + 50
    assert not repeated[: length // 160 - 20].any()


def test_a_pasted_copy_is_marked_at_another_level_and_its_source_is_not(demo):
    copy = 0.3 * demo[RATE_HZ + 70 : 4 * RATE_HZ + 70]
    repeated, speech = marked(np.concatenate([demo[: 10 * RATE_HZ], copy, demo[10 * RATE_HZ :]]))
    assert repeated[1000:1300][speech[1000:1300]].mean() > 0.9
    assert not repeated[:970].any() and not repeated[1330:].any()


def test_a_phrase_said_again_a_little_slower_and_higher_is_no_copy(demo):
    phrase = demo[: 5 * RATE_HZ]
    sound = parselmouth.Sound(phrase.astype(float), RATE_HZ)
    higher_hz = 1.04 * float(np.nanmedian(measure_tracks(phrase).pitch_hz))
    again = parselmouth.praat.call(sound, "Change gender", 75, 600, 1, higher_hz, 1, 1.1).values[0]
    assert not marked(np.concatenate([phrase, again]))[0].any()


def test_a_short_answer_that_comes_out_the_same_twice_is_no_copy(demo):
    answer = np.pad(demo[RATE_HZ:][: RATE_HZ // 2], RATE_HZ)
    talk = np.split(demo[3 * RATE_HZ : 15 * RATE_HZ], 3)
    assert not marked(np.concatenate([talk[0], answer, talk[1], answer, talk[2]]))[0].any()


def test_readers_who_repeat_themselves_are_not_marked(shared):
    for name in ("archive/mandarin61", "archive/korean1", "long-readings/so0560"):
        assert not marked(read_audio(shared / f"{name}.ogg").samples)[0].any()


@pytest.mark.parametrize("seconds", [0.01, 5])
def test_silence_has_no_copies(seconds):
    tracks = measure_tracks(np.zeros(int(seconds * RATE_HZ), np.float32))
    assert not repeated_frames(tracks, np.ones(len(tracks.mel), bool)).any()
