import gc
import sys

import av
import numpy as np
import pytest
import soundfile
import soxr
import synth
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from forensic_l1 import InputError
from forensic_l1.errors import ChoiceNeeded
from forensic_l1.inputs import audio
from forensic_l1.inputs.audio import read_audio

SPEECH = synth.speaker("north", 0, words=3)[0]


def assert_same_sound(path):
    samples = read_audio(path).samples
    match = signal.correlate(samples, SPEECH)
    assert abs(int(match.argmax()) - len(SPEECH) + 1) <= 16, "the decoded audio is more than 1 ms off"
    assert match.max() / np.linalg.norm(samples) / np.linalg.norm(SPEECH) > 0.85


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 44100, "PCM_24"),
        ("a.wav", 48000, "FLOAT"),
        ("a.wav", 8000, "ALAW"),
        ("a.wav", 8000, "ULAW"),
        ("a.WAV", 8000, "GSM610"),
        ("a.flac", 22050, None),
        ("a.mp3", 44100, None),
        ("a.ogg", 16000, "VORBIS"),
        ("a.ogg", 48000, "OPUS"),
        ("名 a.aiff", 16000, None),
    ],
)
def test_formats_decode_to_the_same_sound_at_the_same_time(tmp_path, name, rate, subtype):
    soundfile.write(tmp_path / name, soxr.resample(SPEECH, 16000, rate), rate, subtype)
    assert_same_sound(tmp_path / name)


@pytest.mark.parametrize("name", ["a.m4a", "a.mp4", "a.mov"])
def test_aac_is_read_from_audio_and_video_containers(tmp_path, name):
    with av.open(str(tmp_path / name), "w") as out:
        video = None if name == "a.m4a" else out.add_stream("mpeg4", rate=1, width=32, height=32)
        stream = out.add_stream("aac", rate=16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(SPEECH[None], "flt", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        if video:
            out.mux([*video.encode(av.VideoFrame(32, 32, "yuv420p")), *video.encode(None)])
        out.mux([*stream.encode(frame), *stream.encode(None)])
    assert_same_sound(tmp_path / name)


def test_tags_in_another_encoding_do_not_stop_the_reading(tmp_path):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", 16000, 1) as file:
        file.title = "Zo?"
        file.write(SPEECH)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes().replace(b"Zo?", "Zoë".encode("latin-1"), 1))
    assert_same_sound(tmp_path / "a.wav")


def test_decoding_loses_no_references_to_none(recording):
    read_audio(recording)
    gc.collect()
    before = sys.getrefcount(None)
    read_audio(recording)
    assert sys.getrefcount(None) > before - 100


def test_amr_frames_are_decoded(tmp_path):
    frames = b"".join(b"\x3c" + np.random.default_rng(each).bytes(31) for each in range(100))
    (tmp_path / "a.amr").write_bytes(b"#!AMR\n" + frames)
    assert read_audio(tmp_path / "a.amr").duration_s == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (0, 1), (0.5, 1)])
def test_stereo_that_carries_one_sound_needs_no_choice(tmp_path, gains):
    soundfile.write(tmp_path / "a.wav", np.outer(SPEECH, gains), 16000)
    assert abs(np.corrcoef(read_audio(tmp_path / "a.wav").samples, SPEECH)[0, 1]) > 0.999


def test_channels_that_differ_must_be_chosen(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.column_stack([SPEECH[::-1], SPEECH]), 16000)
    with pytest.raises(ChoiceNeeded, match="1, 2"):
        read_audio(tmp_path / "a.wav")
    with pytest.raises(InputError, match="no channel 3"):
        read_audio(tmp_path / "a.wav", channel=3)
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav", channel=2).samples, SPEECH, atol=1e-4)


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nother.wav\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_cannot_make_the_decoder_open_another_file(tmp_path, playlist):
    soundfile.write(tmp_path / "other.wav", SPEECH, 16000)
    (tmp_path / "a.wav").write_text(playlist)
    with pytest.raises(InputError, match="damaged or is not audio"):
        read_audio(tmp_path / "a.wav")


@pytest.mark.parametrize("name", ["a.flac", "a.wav", "a.mp3", "a.ogg", "a.au", "a.nist"])
def test_a_truncated_file_is_refused(tmp_path, name):
    soundfile.write(tmp_path / name, np.tile(SPEECH, 8), 16000)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[: (tmp_path / name).stat().st_size // 2])
    with pytest.raises(InputError, match="cut short|damaged"):
        read_audio(tmp_path / name)


def test_a_recording_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "MAX_DURATION_S", 1)
    with pytest.raises(InputError, match="longer than the limit"):
        read_audio(synth.write(tmp_path / "a.wav", SPEECH))


@given(st.sampled_from(["a.wav", "a.flac", "a.ogg"]), st.integers(0, 120), st.binary(min_size=1, max_size=6))
def test_a_damaged_header_gives_audio_or_a_message(tmp_path_factory, name, place, junk):
    path = synth.write(tmp_path_factory.mktemp("fuzz") / name, SPEECH[:12000])
    content = path.read_bytes()
    path.write_bytes(content[:place] + junk + content[place + len(junk) :])
    try:
        assert np.isfinite(read_audio(path).samples).all()
    except InputError as error:
        assert name in str(error)
