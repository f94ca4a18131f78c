import gc
import re
import struct
import sys
from fractions import Fraction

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
from forensic_l1.inputs.timeline import find_gaps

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


LONG = np.tile(SPEECH, 6)


def encode(path, codec, *, tracks=(LONG,), rate=16000, options=None, keep=lambda time_s: True, late_s=None):
    """`keep` drops packets, and `late_s` starts the sound that long after a picture."""
    with av.open(str(path), "w", options=options or {}) as out:
        streams = [out.add_stream(codec, rate=rate, layout="mono") for _ in tracks]
        if codec == "wmav2":
            streams[0].bit_rate = 32000
        if late_s:
            video = out.add_stream("mpeg4", rate=1, width=32, height=32)
            out.mux([*video.encode(av.VideoFrame(32, 32, "yuv420p")), *video.encode(None)])
        for stream, samples in zip(streams, tracks):
            frame = av.AudioFrame.from_ndarray(soxr.resample(samples, 16000, rate)[None], "flt", "mono")
            frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round((late_s or 0) * rate)
            packets = [*stream.encode(frame), *stream.encode(None)]
            out.mux([packet for packet in packets if keep(packet.pts * packet.time_base)])
    return path


def place_of(part, samples):
    return (int(signal.correlate(samples, part).argmax()) - len(part) + 1) / 16000


@pytest.mark.parametrize(
    ("magic", "speech", "silence"),
    [(b"#!AMR\n", (b"\x3c", 31), b"\x44" + bytes(5)), (b"#!AMR-WB\n", (b"\x14", 32), b"\x4c" + bytes(5))],
)
def test_amr_silence_frames_keep_their_time(tmp_path, magic, speech, silence):
    frames = b"".join(speech[0] + np.random.default_rng(each).bytes(speech[1]) for each in range(50))
    (tmp_path / "a.amr").write_bytes(magic + frames + (silence + b"\x7c" * 7) * 5 + frames)
    read = read_audio(tmp_path / "a.amr")
    assert read.duration_s == pytest.approx(2.8, abs=0.001) and "0.80 s" in read.notes[0]
    assert np.abs(read.samples[17000:28000]).max() < 1e-4 < np.abs(read.samples[29000:]).max()


def id3(content):
    frame = b"APIC" + len(content).to_bytes(4) + bytes(2) + content
    return b"ID3\x03\x00\x00" + bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0)) + frame


COVER = np.random.default_rng(0).bytes(30000)
ID3V1 = b"TAG" + b"Interview".ljust(124, b"\0") + b"\xff"
APE = COVER + b"APETAGEX" + struct.pack("<4I", 2000, len(COVER) + 32, 1, 0) + bytes(8)


@pytest.mark.parametrize(
    "tail", [bytes(2048), bytes(60000), b"\xff" * 999, ID3V1, APE + ID3V1, id3(COVER)], ids=lambda tail: len(tail)
)
def test_what_follows_an_mp3_changes_nothing(tmp_path, tail):
    path = encode(tmp_path / "a.mp3", "libmp3lame")
    clean = read_audio(path).samples
    path.write_bytes(path.read_bytes() + tail)
    read = read_audio(path)
    np.testing.assert_allclose(read.samples[: len(clean)], clean, atol=1e-7)
    assert len(read.samples) - len(clean) < 576 and not read.notes, "at most the encoder's own padding is added"


@pytest.mark.parametrize(
    ("name", "codec", "rate", "between"),
    [
        ("a.mp3", "libmp3lame", 16000, b""),
        ("a.mp3", "libmp3lame", 16000, ID3V1 + id3(COVER)),
        ("a.mp3", "libmp3lame", 48000, bytes(500)),
        ("a.aac", "aac", 48000, b""),
        ("a.ts", "mp2", 48000, b""),
        ("a.ogg", "libopus", 48000, b""),
        ("a.ogg", "flac", 48000, b""),
    ],
    ids=lambda value: len(value) if isinstance(value, bytes) else value,
)
def test_joined_files_are_read_one_after_the_other(tmp_path, name, codec, rate, between):
    first = encode(tmp_path / name, codec).read_bytes()
    second = encode(tmp_path / name, codec, tracks=[SPEECH[::-1].copy()], rate=rate).read_bytes()
    (tmp_path / name).write_bytes(first + between + second)
    read = read_audio(tmp_path / name)
    assert place_of(SPEECH[::-1], read.samples) == pytest.approx(len(LONG) / 16000, abs=0.2)
    changes = rate != 16000 and codec != "libopus"
    assert any("rate changes" in note for note in read.notes) == changes


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.mp4", "aac"), ("a.ts", "aac")])
@pytest.mark.parametrize("lost_s", [0.07, 0.4])
def test_lost_packets_leave_later_speech_where_it_was(tmp_path, name, codec, lost_s):
    tracks = [np.concatenate([LONG, SPEECH[::-1]])]
    whole = read_audio(encode(tmp_path / name, codec, tracks=tracks))
    read = read_audio(encode(tmp_path / name, codec, tracks=tracks, keep=lambda time_s: not 2 <= time_s < 2 + lost_s))
    assert place_of(SPEECH[::-1], read.samples) == pytest.approx(place_of(SPEECH[::-1], whole.samples), abs=0.002)
    assert not whole.notes and re.search(r"gaps .* at 2\.\d\d s", read.notes[0])


def test_jitter_and_drift_are_not_gaps():
    places_s = np.arange(5000) * 0.02
    stamps_s = places_s * 1.001 + np.random.default_rng(0).uniform(-0.015, 0.015, 5000)
    assert not find_gaps(stamps_s, places_s, max_gap_s=10)


def test_sound_that_starts_after_the_picture_keeps_its_place(tmp_path):
    read = read_audio(encode(tmp_path / "a.mkv", "pcm_s16le", tracks=[SPEECH], late_s=1))
    assert place_of(SPEECH, read.samples) == pytest.approx(1, abs=0.002)


def test_one_of_several_tracks_must_be_chosen(tmp_path):
    path = encode(tmp_path / "a.mp4", "aac", tracks=[LONG, SPEECH])
    with pytest.raises(ChoiceNeeded, match=r"\(--track\): 1 \(aac.*, 2 \(aac"):
        read_audio(path)
    with pytest.raises(InputError, match="no audio track 3"):
        read_audio(path, track=3)
    read = read_audio(path, track=2)
    assert read.tracks == len(audio.list_tracks(path)) == 2
    assert read.duration_s == pytest.approx(len(SPEECH) / 16000, abs=0.1)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.webm", "libopus", {}),
        ("a.caf", "pcm_s16le", {}),
        ("a.w64", "pcm_s16le", {}),
        ("a.wav", "pcm_s16le", {"rf64": "always"}),
        ("a.m4a", "aac", {"movflags": "faststart"}),
        ("a.wma", "wmav2", {}),
    ],
)
def test_a_header_shows_that_a_file_is_cut_short(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, options=options)
    assert read_audio(path).duration_s == pytest.approx(len(LONG) / 16000, abs=0.15)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        read_audio(path)


@pytest.mark.parametrize("junk", [bytes(2000), COVER[:2000]], ids=["zeros", "noise"])
@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp3", "libmp3lame"), ("a.ogg", "libopus"), ("a.webm", "libopus"), ("a.flac", "flac"), ("a.m4a", "aac")],
)
def test_damage_in_the_middle_is_refused(tmp_path, name, codec, junk):
    content = encode(tmp_path / name, codec).read_bytes()
    place = len(content) // 3
    (tmp_path / name).write_bytes(content[:place] + junk + content[place + len(junk) :])
    with pytest.raises(InputError, match="damaged"):
        read_audio(tmp_path / name)


@given(
    st.sampled_from([("a.webm", "libopus"), ("a.mp3", "libmp3lame"), ("a.caf", "alac"), ("a.m4a", "aac")]), st.data()
)
def test_any_damage_gives_audio_or_a_message(tmp_path_factory, kind, data):
    path = encode(tmp_path_factory.mktemp("fuzz") / kind[0], kind[1], tracks=[SPEECH[:8000]])
    content = path.read_bytes()
    place, junk = data.draw(st.integers(0, len(content))), data.draw(st.binary(min_size=1, max_size=6))
    path.write_bytes(content[:place] + junk + content[place + len(junk) :])
    try:
        assert np.isfinite(read_audio(path).samples).all()
    except InputError as error:
        assert path.name in str(error)
