import subprocess
import sys

import numpy as np
import pandas as pd
import parselmouth
import soundfile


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
