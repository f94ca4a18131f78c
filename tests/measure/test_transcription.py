from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forensic_l1 import InputError
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.measure.acoustics.quality import detect_speech, frames_within
from forensic_l1.measure.acoustics.tracks import measure_tracks
from forensic_l1.measure.transcription import MODEL, Hearing, listen
from forensic_l1.measure.transcription.doubts import Heard, cut_at_switches
from forensic_l1.measure.transcription.language import describe_foreign, likeliest_path
from forensic_l1.measure.transcription.looks import Look
from forensic_l1.measure.transcription.pieces import LONGEST_FRAMES, Piece, cut_pieces, pack
from forensic_l1.measure.transcription.whisper import Whisper
from forensic_l1.measure.transcription.words import Word, utterances, without_runaway
from forensic_l1.storage import resource


@pytest.fixture(scope="module")
def transcriber():
    try:
        return MODEL.get(lambda *_: None)
    except InputError:
        pytest.skip("the transcriber's model cannot be fetched")


@pytest.fixture(scope="module")
def demo():
    return read_audio(resource("demo", "synthetic.ogg")).samples


def speech_of(samples):
    tracks = measure_tracks(samples)
    return detect_speech(tracks, np.ones(len(tracks.mel), bool))


def hear(model, samples, *, speech=None, breaks=None, threads=0, cache=None, progress=lambda _: None, **options):
    speech = speech_of(samples) if speech is None else speech
    breaks = np.zeros_like(speech) if breaks is None else breaks
    return listen(samples, speech, breaks, model=model, threads=threads, cache=cache, progress=progress, **options)


def plain(text):
    return text.lower().translate(str.maketrans("", "", ".,(?)"))


def foreign_frames(hearing, count):
    spans = np.array([(each.start_s, each.end_s) for each in hearing.not_english]).reshape(-1, 2)
    return frames_within(*spans.T, count)


def piece_at(first, last):
    return Piece(first, last, np.zeros((last - first) * 160, np.float32), np.ones(last - first, bool))


@given(st.lists(st.tuples(st.sampled_from(["pause", "speech", "break"]), st.integers(12, 1200)), min_size=1))
def test_windows_hold_all_the_speech_once_and_nothing_of_a_break(layout):
    kinds = np.repeat(*zip(*layout))
    speech, breaks = kinds != "pause", kinds == "break"
    samples = np.random.default_rng(0).standard_normal(160 * len(kinds), np.float32)
    samples[np.repeat(breaks, 160)] = np.nan
    pieces = cut_pieces(samples, speech, breaks)
    covered = np.zeros(len(kinds), int)
    for piece in pieces:
        covered[piece.first : piece.last] += 1
        assert piece.last - piece.first <= LONGEST_FRAMES
    assert (covered[kinds == "speech"] == 1).all() and not covered[breaks].any()
    windows = pack(pieces, 1400)
    assert all(np.isfinite(window.samples(1400)).all() for window in windows)
    assert sum((window.owners(1400) >= 0).sum() for window in windows) == (kinds == "speech").sum()


@given(st.lists(st.integers(-80, 80), min_size=1, max_size=7))
def test_the_path_is_the_best_of_all(tenths):
    evidence = np.array(tenths) / 10

    def worth(path):
        path = np.array(path, int)
        return evidence @ path - 2 * np.abs(np.diff(path)).sum() - path[0] - path[-1]

    assert worth(likeliest_path(evidence)) == pytest.approx(max(map(worth, product((0, 1), repeat=len(tenths)))))


def test_a_switch_across_a_cut_becomes_one_piece_with_its_words():
    words = [Word("so", 1, 50), Word("ja", 1, 180)], [Word("doch", 1, 300), Word("then", 1, 400)]
    heard = [
        Heard(piece_at(0, 240), Look(words[0], 0.6, "de", 0.3, [0.99, 0.1])),
        Heard(piece_at(240, 480), Look(words[1], 0.6, "de", 0.3, [0.0, 0.9])),
    ]
    found = [(each.piece.first, [word.text for word in each.first.words]) for each in cut_at_switches(heard)]
    assert found == [(0, ["so"]), (120, ["ja", "doch"]), (360, ["then"])]


@pytest.mark.parametrize(("probability", "expected"), [(0.95, "Spanish"), (0.6, None)])
def test_fluent_words_do_not_make_plain_spanish_english_but_halting_ones_may_be_an_accent(probability, expected):
    look = Look([Word("sobre", probability, 0)] * 8, 0.005, "es", 0.98, [])
    assert describe_foreign([Heard(piece_at(0, 300), look)]) == [expected]


def test_a_runaway_is_cut_but_a_stammer_stays():
    assert without_runaway([1, 2, *[3, 4, 5] * 20]) == [1, 2, 3, 4, 5]
    assert without_runaway(stammer := [7, 8, 7, 8, 7, 8, 7, 8, 9]) == stammer


def test_utterances_mark_unsure_words_and_last_30_s_at_most():
    pieces = [piece_at(first, first + 400) for first in range(0, 3600, 400)]
    first, second = utterances(pieces, [[Word("I", 0.9, 0), Word("don't,", 0.2, 0)]] * 9)
    assert (first.start_s, first.end_s, second.start_s, second.end_s) == (0, 28, 28, 36)
    assert second.text == "I don't(?), I don't(?),"


def test_words_go_to_their_own_turns_and_a_break_is_never_heard(transcriber, demo):
    samples = demo[: int(13.3 * RATE_HZ)].copy()
    speech = speech_of(samples)
    samples = np.insert(samples, int(5.4 * RATE_HZ), np.full(RATE_HZ, np.nan))
    speech, breaks = np.insert(speech, 540, [True] * 100), np.insert(np.zeros_like(speech), 540, [True] * 100)
    hearing = hear(transcriber, samples, speech=speech, breaks=breaks)
    before = " ".join(each.text for each in hearing.utterances if each.end_s <= 5.4)
    after = " ".join(each.text for each in hearing.utterances if each.start_s >= 6.4)
    assert plain(before) == "this voice was made by a computer and nobody ever spoke these words"
    assert plain(after).startswith("on thursday morning my sister took the early bus to the market")
    assert not hearing.not_english


def test_cancelled_work_resumes_and_threads_change_nothing(transcriber, demo, tmp_path, monkeypatch):
    def cancel_part_way(share):
        if share > 0:
            raise KeyboardInterrupt

    samples = demo[: 16 * RATE_HZ]
    with pytest.raises(KeyboardInterrupt):
        hear(transcriber, samples, threads=1, cache=tmp_path, progress=cancel_part_way)
    assert len(list(tmp_path.glob("heard/*"))) == 1
    shares = []
    resumed = hear(transcriber, samples, threads=1, cache=tmp_path, progress=shares.append)
    assert resumed == hear(transcriber, samples, threads=2) and resumed.utterances
    assert shares == sorted(shares) and shares[-1] == 1
    monkeypatch.delattr(Whisper, "encode")
    assert hear(transcriber, samples, cache=tmp_path) == resumed
    assert hear(transcriber, samples, cache=tmp_path, transcribe=False) == Hearing((), ())


def test_backwards_speech_is_not_english(transcriber, demo):
    samples = demo[: 8 * RATE_HZ][::-1].copy()
    hearing, speech = hear(transcriber, samples), speech_of(samples)
    assert {each.description for each in hearing.not_english} == {"not recognisable speech"}
    assert foreign_frames(hearing, len(speech))[speech].all() and not hearing.utterances


@pytest.mark.parametrize("level", [0, 0.01])
def test_no_words_are_invented_where_nobody_speaks(transcriber, level):
    samples = level * np.random.default_rng(0).standard_normal(3 * RATE_HZ, np.float32)
    assert hear(transcriber, samples, speech=np.zeros(300, bool)) == Hearing((), ())
    assert not hear(transcriber, samples, speech=np.ones(300, bool)).utterances


def test_a_spanish_sentence_inside_english_is_left_out(transcriber, demo, shared):
    spanish = read_audio(shared / "not-english/fleurs-es-006.ogg").samples
    cut = int(5.4 * RATE_HZ)
    samples = np.concatenate([demo[:cut], spanish * (demo.std() / spanish.std()), demo[cut : cut + 4 * RATE_HZ]])
    hearing = hear(transcriber, samples)
    (found,) = hearing.not_english
    assert found.description == "Spanish" and 5.2 < found.start_s < 6.5 and 9 < found.end_s < 11.3
    assert "these words on thursday" in plain(" ".join(each.text for each in hearing.utterances))


def test_an_accent_that_whisper_takes_for_chinese_is_kept(transcriber, shared):
    hearing = hear(transcriber, read_audio(shared / "long-readings/so0739.ogg").samples[: 14 * RATE_HZ])
    assert hearing.utterances and not hearing.not_english
