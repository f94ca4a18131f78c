import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile

from forensic_l1 import InputError, api
from forensic_l1.analysis import models


def test_the_demo_is_marked_as_synthetic(model, command, tmp_path):
    status, said = command("demo", "--out", tmp_path, "--no-open")
    assert (status, "support for English" in said) == (0, True)
    assert "synthetic speech" in (tmp_path / "report.html").read_text("utf-8")


def test_measure_lists_every_phone_and_passes_bad_files(recording, command, tmp_path):
    (tmp_path / "broken.flac").write_bytes(b"junk")
    status, said = command("measure", tmp_path, "--out", tmp_path / "tokens.csv")
    tokens = pd.read_csv(tmp_path / "tokens.csv")
    assert (status, "broken.flac" in said) == (2, True)
    assert tokens[["recording", "word", "phone"]].values[:3].tolist() == [
        ["synthetic", "this", each] for each in ("DH", "IH", "S")
    ]
    assert tokens.f1_hz[tokens.phone == "IY"].median() < tokens.f1_hz[tokens.phone == "AE"].median()


def test_align_writes_a_grid_that_praat_opens_and_never_overwrites_one(recording, command, tmp_path):
    assert command("align", recording, "--out", tmp_path / "new.TextGrid")[0] == 0
    assert isinstance(parselmouth.read(str(tmp_path / "new.TextGrid")), parselmouth.TextGrid)
    assert command("align", recording, "--out", recording.with_suffix(".TextGrid"))[0] == 2


def test_a_laboratorys_settings_reach_its_reports(recording, command, tmp_path, monkeypatch):
    from PIL import Image

    monkeypatch.setenv("FORENSIC_L1_CONFIG", str(tmp_path / "config"))
    Image.new("RGB", (60, 20), "navy").save(tmp_path / "logo.jpg")
    assert (
        command(
            "laboratory",
            "--name",
            "Test name",
            "--logo",
            tmp_path / "logo.jpg",
            "--declaration",
            "Test words",
            "--scale",
            "nfc",
        )[0]
        == 0
    )
    assert (
        command(
            "analyse", recording, "--out", tmp_path / "out", "--h1", "english", "--h2", "spanish", "--systems", "cues"
        )[0]
        == 0
    )
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert all(each in page for each in ("Test name", "Test words", "data:image/png", "support at level"))


def test_clearing_the_cache_leaves_other_files(command, tmp_path, monkeypatch):
    monkeypatch.setenv("FORENSIC_L1_CACHE", str(tmp_path))
    for name in ("tracks", "mine"):
        (tmp_path / name).mkdir()
    assert command("cache", "clear")[0] == 0
    assert [each.name for each in tmp_path.iterdir()] == ["mine"]


def test_the_command_line_starts_without_qt_or_numpy():
    check = "import sys, forensic_l1.cli; sys.exit(bool({'PySide6', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_measure_refuses_silence_under_a_textgrid(recording, command, tmp_path):
    soundfile.write(recording, np.zeros(round(soundfile.info(recording).duration * 16000)), 16000, format="WAV")
    status, said = command("measure", recording, "--out", tmp_path / "tokens.csv")
    assert (status != 0, "no speech was found" in said) == (True, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *((["--voice-at", each], "time") for each in ("soon", "-1", "nan", "inf", "1:75", "", "1e99", "999:59:59")),
        (["--voice-at", "3", "--speaker", "Ann"], "not both"),
        (["--voice-at", "3", "--one-voice"], "either"),
        (["--track", "0"], "--track"),
        (["--range", "9-3"], "later time"),
        (["--range", "9"], "range"),
        (["--pronunciations", "absent.dict"], "no such file"),
    ],
)
@pytest.mark.parametrize("name", ["analyse", "measure", "align", "transcribe"])
def test_a_bad_choice_is_refused_and_writes_nothing(recording, command, tmp_path, name, options, words):
    status, said = command(name, recording, "--out", tmp_path / "out.csv", *options)
    assert (status, words in said, (tmp_path / "out.csv").exists()) == (2, True, False)


@pytest.fixture
def chosen(command, monkeypatch):
    """The recordings of the case that `analyse` starts."""

    def stop(case, **_):
        cases.append(case)
        raise InputError("Stopped")

    def run(*arguments):
        assert "Stopped" in command("analyse", *arguments, "--out", arguments[0].parent / "out")[1]
        return cases[-1].file.recordings

    cases = []
    monkeypatch.setattr(api, "analyse_case", stop)
    return run


def test_the_choices_reach_the_case(recording, tmp_path, chosen):
    (tmp_path / "mine.dict").write_text("Stella S T EH1 L AH0")
    options = ["--voice-at", "1:23.5", "--track", 2, "--pronunciations", tmp_path / "mine.dict", "--no-transcribe"]
    (one,) = chosen(recording, *options)
    assert (one.voice_at_s, one.track, one.automatic_words, one.one_voice) == (83.5, 2, False, False)
    assert one.pronunciations == {"stella": ("S", "T", "EH1", "L", "AH0")}
    assert chosen(recording, "--one-voice")[0].one_voice


def test_a_time_or_a_found_voice_is_the_first_recordings_alone(recording, tmp_path, chosen):
    soundfile.write(second := tmp_path / "second.wav", np.zeros(100), 16000)
    second.with_suffix(".srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nHello\n")
    assert [each.voice_at_s for each in chosen(recording, second, "--voice-at", 0)] == [0, None]
    assert [each.speaker for each in chosen(recording, second, "--speaker", "voice 2")] == ["voice 2", None]
    both = chosen(recording, second, "--speaker", "Ann")
    assert [each.speaker for each in both] == ["Ann", "Ann"] and both[1].transcript.name == "second.srt"


def test_transcribe_writes_a_grid_that_praat_opens_and_replaces_one_only_by_force(recording, command):
    grid = recording.with_suffix(".TextGrid")
    grid.write_text("mine")
    arguments = ("transcribe", recording, "--transcript", recording.with_suffix(".txt"), "--one-voice", "--out")
    assert command(*arguments, grid)[0] == 2 and grid.read_text() == "mine"
    assert command(*arguments, grid.with_suffix(".doc"))[0] == 2
    status, said = command(*arguments, grid, "--force")
    assert (status, "s of speech" in said) == (0, True)
    assert isinstance(parselmouth.read(str(grid)), parselmouth.TextGrid)


def test_transcribe_reads_no_file_beside_the_recording(recording, tmp_path, monkeypatch):
    def stop(case, *_):
        raise InputError(f"Read {[each.name for each in case.file.evidence()]}")

    monkeypatch.setattr("forensic_l1.workflows.measure.transcribe_case", stop)
    with pytest.raises(InputError, match=r"Read \['synthetic.ogg'\]"):
        api.transcribe(recording, tmp_path / "new.eaf")


def test_model_install_takes_what_a_folder_holds_and_names_the_rest(command, tmp_path, monkeypatch):
    monkeypatch.setenv("FORENSIC_L1_MODELS", str(tmp_path / "models"))
    status, said = command("model", "install", tmp_path)
    assert (status, said.count("is missing")) == (2, len(models.MODELS))
    first, *others = models.MODELS
    monkeypatch.setattr(models, "MODELS", (*others, replace(first, install=lambda folder: folder / "found")))
    status, said = command("model", "install", tmp_path)
    assert (status, said.count("is missing"), str(tmp_path / "found") in said) == (0, len(others), True)
