import shutil

import numpy as np
import pytest
import soxr
import synth
from scipy import sparse

from forensic_l1 import InputError, storage
from forensic_l1.inputs.audio import read_audio
from forensic_l1.measure.voices import MODEL, Voices, find_voices, grouping, matching_voice
from forensic_l1.measure.voices.snippets import Snippets
from forensic_l1.parallel import no_progress

RATE = synth.RATE


@pytest.fixture(scope="module")
def segmenter():
    try:
        return MODEL.get(no_progress)
    except InputError:
        pytest.skip("the segmentation model cannot be fetched")


@pytest.fixture(scope="module")
def find(segmenter):
    def run(samples, allowed=None, *, threads=1, cache=None, progress=lambda _: None):
        allowed = np.ones(len(samples) // 160, bool) if allowed is None else allowed
        return find_voices(samples, allowed, model=segmenter, threads=threads, cache=cache, progress=progress)

    return run


@pytest.fixture(scope="module")
def low():
    return read_audio(storage.resource("demo", "synthetic.ogg")).samples


@pytest.fixture(scope="module")
def high(low):
    """Played faster, the voice has a higher pitch and a shorter vocal tract."""
    return soxr.resample(np.roll(low, len(low) // 2), 1.4 * RATE, RATE)


@pytest.fixture(scope="module")
def dialogue(low, high):
    """Four turns of 6 s, the low voice first."""
    return np.concatenate([voice[start * RATE : (start + 6) * RATE] for start in (0, 6) for voice in (low, high)])


def seconds_in(voices, name, *spans):
    turns = [turn for turn in voices.turns if turn.voice == name]
    return sum(max(0, min(turn.end_s, end) - max(turn.start_s, start)) for turn in turns for start, end in spans)


def assert_same(one, other):
    assert (one.turns, one.doubtful_s) == (other.turns, other.doubtful_s)
    np.testing.assert_equal(one.prints, other.prints)


def test_two_voices_get_their_own_turns_and_are_numbered_in_order(find, dialogue):
    voices = find(dialogue)
    first, second = [(0, 6), (12, 18)], [(6, 12), (18, 24)]
    assert list(voices.prints) == ["Voice 1", "Voice 2"]
    assert min(seconds_in(voices, "Voice 1", *first), seconds_in(voices, "Voice 2", *second)) > 10
    assert max(seconds_in(voices, "Voice 1", *second), seconds_in(voices, "Voice 2", *first)) < 0.4
    assert len(voices.turns) <= 6


def test_one_voice_stays_one_at_any_loudness(find, low):
    assert list(find(np.concatenate([low, low / 10])).prints) == ["Voice 1"]


@pytest.mark.parametrize("seed", range(3))
def test_a_synthetic_speaker_is_not_taken_for_several(find, seed):
    assert len(find(synth.speaker("north", seed)[0]).prints) <= 1


def test_audio_that_is_not_allowed_has_no_effect_and_is_in_no_turn(find, dialogue):
    allowed = np.arange(2400) // 600 % 2 == 0
    voices = find(dialogue, allowed)
    assert list(voices.prints) == ["Voice 1"]
    assert seconds_in(voices, "Voice 1", (6, 12), (18, 24)) == 0
    assert seconds_in(voices, "Voice 1", (12, 18)) > 5
    assert_same(voices, find(np.where(np.repeat(allowed, 160), dialogue, np.float32(0.9)), allowed))


def test_threads_do_not_change_the_answer(find, dialogue):
    assert_same(find(dialogue), find(dialogue, threads=0))


def test_cancelled_work_resumes(find, dialogue, tmp_path):
    def cancel(share):
        if share > 0:
            raise KeyboardInterrupt

    samples = np.tile(dialogue, 3)
    with pytest.raises(KeyboardInterrupt):
        find(samples, cache=tmp_path, progress=cancel)
    (kept,) = tmp_path.rglob("*.npz")
    inode, shares = kept.stat().st_ino, []
    assert_same(find(samples, cache=tmp_path, progress=shares.append), find(samples))
    assert kept.stat().st_ino == inode
    assert shares == sorted(shares)


@pytest.mark.parametrize("length", [0, 100, 160, 3000, 12 * RATE])
def test_silence_has_no_voices(find, length):
    assert find(np.zeros(length, np.float32)) == Voices()


@pytest.mark.parametrize("seed", range(12))
def test_turns_and_doubts_lie_apart_and_within_what_is_allowed(find, dialogue, seed):
    rng = np.random.default_rng(seed)
    samples = np.roll(dialogue, rng.integers(len(dialogue)))[: int(np.geomspace(200, len(dialogue), 12)[seed])]
    allowed = np.repeat(rng.random(2400) < 0.8, rng.choice([1, 30, 300]))[: len(samples) // 160]
    voices, claims = find(samples, allowed), np.zeros(len(allowed) + 100, int)
    for start_s, end_s in [*((turn.start_s, turn.end_s) for turn in voices.turns), *voices.doubtful_s]:
        assert 0 <= start_s < end_s
        claims[round(start_s * 100) : round(end_s * 100)] += 1
    assert (claims <= np.pad(allowed, (0, 100))).all()
    assert list(voices.turns) == sorted(voices.turns, key=lambda turn: turn.start_s)
    assert list(dict.fromkeys(turn.voice for turn in voices.turns)) == list(voices.prints)


def test_a_voice_is_matched_in_another_recording(find, dialogue, low, high):
    voices = find(dialogue)
    later_low, later_high = (find(voice[12 * RATE :]) for voice in (low, high))
    assert matching_voice(later_low.prints["Voice 1"], voices) == "Voice 1"
    assert matching_voice(later_high.prints["Voice 1"], voices) == "Voice 2"
    assert matching_voice(voices.prints["Voice 2"], later_low) is None


def test_a_print_that_is_close_to_two_voices_or_to_none_matches_nobody():
    one, like_it = np.array([1.0, 0.0]), np.array([np.cos(0.1), np.sin(0.1)])
    assert matching_voice(one, Voices(prints={"Voice 1": like_it})) == "Voice 1"
    assert matching_voice(one, Voices(prints={"Voice 1": like_it, "Voice 2": one})) is None
    assert matching_voice(one, Voices()) is None


def test_two_real_readers_of_one_sex_are_told_apart(find, shared):
    first, second = (read_audio(shared / "sentences" / f"{name}.ogg").samples[: 30 * RATE] for name in ("BWC", "BDL"))
    voices = find(np.concatenate([first, second]))
    assert list(voices.prints) == ["Voice 1", "Voice 2"]
    assert seconds_in(voices, "Voice 1", (30, 60)) + seconds_in(voices, "Voice 2", (0, 30)) < 0.5


def test_the_model_is_installed_from_a_folder_that_holds_others_too(segmenter, tmp_path, monkeypatch):
    monkeypatch.setenv("FORENSIC_L1_MODELS", str(tmp_path / "models"))
    for name in ("another", "segmentation"):
        (tmp_path / name / "onnx").mkdir(parents=True)
        (tmp_path / name / "onnx" / "model.onnx").write_bytes(b"another model")
    with pytest.raises(InputError, match="has no onnx/model.onnx"):
        MODEL.install(tmp_path)
    assert MODEL.find() is None
    shutil.copyfile(segmenter, tmp_path / "segmentation" / "onnx" / "model.onnx")
    assert MODEL.install(tmp_path) == MODEL.find()
    assert storage.sha256(MODEL.find()) == MODEL.sha256


def test_a_damaged_model_is_refused(dialogue, tmp_path):
    (damaged := tmp_path / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(InputError, match="damaged"):
        find_voices(dialogue, np.ones(2400, bool), model=damaged, threads=1, cache=None, progress=lambda _: None)


def test_the_word_that_several_speak_parts_a_pair_that_is_too_close_to_call():
    def snippets(cosine):
        points = np.repeat([[1, 0], [cosine, np.sqrt(1 - cosine**2)]], 20, axis=0)
        unlinked = sparse.csr_array((40, 40))
        return Snippets(np.arange(80).reshape(40, 2), np.ones(40), points, 0.0, unlinked, unlinked)

    def count(cosine, several):
        return len(set(grouping.owners_of(snippets(cosine), several=several)) - {-1})

    assert [count(cosine, False) for cosine in (0.2, 0.68, 0.95)] == [2, 1, 1]
    assert [count(cosine, True) for cosine in (0.2, 0.68, 0.95)] == [2, 2, 1]


def test_a_long_recording_is_not_split_by_its_kinds_of_sound():
    """Five kinds of snippet, each said many times, at the cosine that one person's short snippets have."""
    kinds = np.sqrt(0.45) * np.eye(6)[0] + np.sqrt(0.55) * np.eye(6)[1:]
    links = sparse.csr_array(sum(sparse.eye_array(1000, k=step) for step in (-2, -1, 1, 2)))
    spans, points = np.arange(2000).reshape(1000, 2), np.tile(kinds, (200, 1))
    assert set(grouping.owners_of(Snippets(spans, np.ones(1000), points, 0.0, links, links))) == {0}
