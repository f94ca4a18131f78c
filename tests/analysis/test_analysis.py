import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import synth
from conftest import NO_ENCODER

from forensic_l1 import InputError, analyse
from forensic_l1.building.channels import degrade
from forensic_l1.inputs.audio import read_audio
from forensic_l1.inputs.textgrids import read_textgrid

ASK = {"h1": "english", "h2": "spanish", "systems": NO_ENCODER}


@pytest.fixture
def speech(recording):
    return read_audio(recording).samples, read_textgrid(recording.with_suffix(".TextGrid")).tokens


def shifted(tokens, seconds, words=0):
    return tokens.assign(
        start_s=tokens.start_s + seconds, end_s=tokens.end_s + seconds, word_index=tokens.word_index + words
    )


def unbounded(path, **options):
    return analyse(path, **ASK | options).result.conclusion.unbounded_log10_lr


def test_the_result_has_the_documented_shape(drafted):
    result = json.loads((drafted / "result.json").read_text())
    assert list(result["systems"]) == ["vowels", "cues", "accdist", "gmm", "phonetic", "automatic", "combined"]
    for system in result["systems"].values():
        assert "other" in system["log10_likelihood"]
        assert all(
            value == -system["pairwise"][b][a] for a, row in system["pairwise"].items() for b, value in row.items()
        )
    assert result["conclusion"]["log10_lr"] == pytest.approx(
        result["systems"]["combined"]["pairwise"]["english"]["spanish"]
    )


@pytest.mark.parametrize(("h1", "h2"), [("english", "spanish"), ("mandarin:2,cantonese", "rest")])
def test_terms_and_tokens_sum_to_the_reported_ratio(model, recording, h1, h2):
    analysis = analyse(recording, h1=h1, h2=h2)
    for name, system in analysis.result.systems.items():
        parts = system.explanation
        traced = sum(term.log10_lr for term in parts.terms)
        assert traced + parts.offset + parts.untraced + parts.bound == pytest.approx(system.log10_lr)
        if name != "gmm":
            assert analysis.tokens[f"log10_lr_{name}"].sum() == pytest.approx(traced)


def test_the_offset_of_a_linear_system_is_the_same_for_any_speech(model, recording):
    """The offset is what the terms leave over, so this fails if they miss any part of a score."""
    whole, part = (analyse(recording, h1="english", h2="spanish", ranges_s=each).result for each in ([], [(0, 26)]))
    assert whole.scores.condition == part.scores.condition
    for name in ("cues", "accdist", "encoder", "gmm"):
        assert whole.systems[name].explanation.offset == pytest.approx(part.systems[name].explanation.offset, abs=1e-3)
        assert whole.systems[name].log10_likelihood != part.systems[name].log10_likelihood


def test_silencing_the_top_tokens_moves_the_ratio_more_than_random_ones(model, recording, speech, tmp_path):
    samples, tokens = speech
    first = analyse(recording, h1="english", h2="spanish", systems="encoder")

    def drop(rows):
        quiet = samples.copy()
        for token in tokens.iloc[rows].itertuples():
            quiet[round(token.start_s * 16000) : round(token.end_s * 16000)] = 0
        path = synth.write(tmp_path / "quiet.wav", quiet, tokens)
        return first.result.conclusion.unbounded_log10_lr - unbounded(path, systems="encoder")

    top = first.tokens.log10_lr_encoder.nlargest(25).index
    assert drop(top) > max(
        drop(np.random.default_rng(seed).choice(len(tokens), 25, replace=False)) for seed in range(2)
    )


def test_length_alone_does_not_inflate_a_ratio(speech, tmp_path):
    samples, tokens = speech[0][:240_000], speech[1].query("end_s < 14.9")
    once = analyse(synth.write(tmp_path / "once.wav", samples, tokens), **ASK).result
    repeated = pd.concat([shifted(tokens, 15 * turn, 100 * turn) for turn in range(8)])
    often = analyse(synth.write(tmp_path / "often.wav", np.tile(samples, 8), repeated), **ASK).result
    assert often.scores.condition == once.scores.condition
    assert abs(often.conclusion.unbounded_log10_lr) < abs(once.conclusion.unbounded_log10_lr) + 0.15


def test_a_late_textgrid_and_a_quiet_copy_give_the_same_answer(recording, speech, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", speech[0] / 30, 16000, "FLOAT")
    synth.write(tmp_path / "late.wav", speech[0], shifted(speech[1], 0.05))
    result = analyse(tmp_path / "quiet.wav", textgrid=tmp_path / "late.TextGrid", **ASK).result
    assert "50 ms late" in " ".join(result.notes)
    assert result.conclusion.unbounded_log10_lr == pytest.approx(unbounded(recording), abs=0.03)


@pytest.mark.parametrize("channel", ["clean", "telephone", "noisy", "call"])
def test_the_condition_follows_the_channel(speech, tmp_path, channel):
    path = synth.write(tmp_path / "a.wav", degrade(speech[0], channel, fold=0, seed=0, speech=speech[0]), speech[1])
    assert analyse(path, **ASK).result.scores.condition.key == f"{channel}-textgrid-other-whole"


def test_a_transcript_or_no_text_has_its_own_condition(model, recording):
    recording.with_suffix(".TextGrid").unlink()
    assert analyse(recording, **ASK).result.scores.condition.phones == "aligned"
    recording.with_suffix(".txt").unlink()
    result = analyse(recording, automatic_words=False).result
    assert (result.scores.condition.phones, list(result.systems)) == (
        "none",
        ["gmm", "encoder", "automatic", "combined"],
    )
    assert result.conclusion is None


@pytest.mark.parametrize("systems", ["gmm", "automatic"])
@pytest.mark.parametrize("kind", ["silence", "noise", "music", "vibrato", "short", "drowned", "muffled", "clipped"])
def test_material_that_was_never_validated_gets_no_ratio(model, speech, tmp_path, command, kind, systems):
    samples = speech[0]
    sounds = {
        "silence": lambda: synth.silence(20),
        "noise": lambda: synth.hiss(100, 8000, 20),
        "music": lambda: synth.music(12),
        "vibrato": lambda: synth.music(12, vibrato=0.02),
        "short": lambda: samples[:40_000],
        "drowned": lambda: samples / 3 + synth.hiss(100, 4000, len(samples) / 16000, samples.std() / 3),
        "muffled": lambda: np.fft.irfft(np.fft.rfft(samples) * (np.fft.rfftfreq(len(samples)) < 2000 / 16000)),
        "clipped": lambda: samples.clip(-0.02, 0.02),
    }
    path = synth.write(tmp_path / "a.wav", sounds[kind]())
    status, _ = command(
        "analyse",
        path,
        "--out",
        tmp_path / "out",
        "--h1",
        "english",
        "--h2",
        "rest",
        "--no-report",
        "--systems",
        systems,
    )
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert (status, result["status"], result["systems"], result["conclusion"]) == (3, "no_result", {}, None)
    assert result["reasons"]


def test_too_few_vowels_is_said_so(recording):
    assert "too few vowels" in analyse(recording, ranges_s=[(0, 2.6)], **ASK).result.reasons[0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("missing", "no such file"),
        ("empty", "is empty"),
        ("damaged", "damaged"),
        ("unknown L1", "no L1 called 'somali'"),
        ("overlap", "overlap"),
        ("wrong grid", "do not fit"),
        ("wrong text", "Check that"),
        ("system", "no system"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(recording, tmp_path, command, fault, cause):
    options = {"unknown L1": ["--h1", "somali"], "overlap": ["--h1", "spanish"], "system": ["--systems", "magic"]}.get(
        fault, []
    )
    if fault == "missing":
        recording.unlink()
    elif fault in ("empty", "damaged"):
        recording.write_bytes(b"" if fault == "empty" else b"OggS" + bytes(500))
    elif fault == "wrong grid":
        options = ["--textgrid", synth.write(tmp_path / "b.wav", *synth.speaker("north", 0)).with_suffix(".TextGrid")]
    elif fault == "wrong text":
        (tmp_path / "wrong.txt").write_text(" ".join(reversed(recording.with_suffix(".txt").read_text().split())))
        options = ["--transcript", tmp_path / "wrong.txt"]
    status, said = command(
        "analyse",
        recording,
        "--out",
        tmp_path / "out",
        "--h1",
        "english",
        "--h2",
        "spanish",
        "--systems",
        NO_ENCODER,
        *options,
    )
    assert (status, (tmp_path / "out").exists()) == (2, False)
    assert cause in said


def test_without_the_model_the_other_systems_run_and_the_report_says_so(recording, monkeypatch, tmp_path, drafted):
    def offline(*_, **__):
        raise OSError("offline")

    monkeypatch.setenv("FORENSIC_L1_MODELS", str(tmp_path / "none"))
    monkeypatch.setattr("huggingface_hub.HfFileSystem", offline)
    result = analyse(recording, tmp_path / "out", h1="english", h2="spanish").result
    assert result.conclusion.log10_lr == json.loads((drafted / "result.json").read_text())["conclusion"]["log10_lr"]
    assert "model is not installed" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_speech_outside_the_chosen_ranges_or_channel_has_no_effect(model, speech, tmp_path):
    samples, tokens = speech
    mixed = np.concatenate([samples[:320_000], samples[320_000:][::-1]])
    soundfile.write(tmp_path / "b.wav", np.column_stack([samples[::-1], mixed]), 16000)
    grid = synth.write(tmp_path / "a.wav", samples, tokens).with_suffix(".TextGrid")
    options = {"ranges_s": [(0, 18)], "textgrid": grid, "systems": ""}
    assert unbounded(tmp_path / "b.wav", channel=2, **options) == pytest.approx(
        unbounded(tmp_path / "a.wav", **options), abs=0.02
    )


def test_pooled_recordings_give_nearly_the_whole_recordings_answer(recording, speech, tmp_path):
    samples, tokens = speech
    cut_s = tokens.start_s[tokens.word == "she"].iloc[-2] - 0.1
    first = synth.write(tmp_path / "a.wav", samples[: round(cut_s * 16000)], tokens[tokens.end_s < cut_s + 0.11])
    second = synth.write(
        tmp_path / "b.wav", samples[round(cut_s * 16000) :], shifted(tokens[tokens.start_s > cut_s + 0.09], -cut_s)
    )
    assert unbounded([first, second]) == pytest.approx(unbounded(recording), abs=0.15)


def test_speech_that_fits_neither_proposition_is_flagged_on_page_one(model, recording, tmp_path):
    result = analyse(recording, tmp_path / "out", h1="mandarin", h2="spanish").result
    assert result.conclusion.better_fit.l1 == "english"
    assert "fits neither" in (tmp_path / "out" / "report.html").read_text("utf-8").split('class="new-page"')[0]


def test_a_moved_case_gives_the_same_result_and_changed_evidence_is_noticed(outputs, tmp_path):
    moved = shutil.move(outputs, tmp_path / "elsewhere")
    assert (
        analyse(moved).result.conclusion.log10_lr
        == json.loads((moved / "result.json").read_text())["conclusion"]["log10_lr"]
    )
    next((moved / "evidence").glob("*.TextGrid")).write_text("changed")
    with pytest.raises(InputError, match="has changed since"):
        analyse(moved)


@pytest.mark.parametrize(
    ("name", "l1", "rival"), [("english326", "english", "french"), ("french22", "french", "english")]
)
def test_narrowband_speakers_are_not_taken_for_each_other(model, shared, name, l1, rival):
    assert analyse(shared / "archive-narrowband" / f"{name}.ogg", h1=l1, h2=rival).result.conclusion.log10_lr > 0
