import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import synth
from folders import contents

from forensic_l1.workflows import batch as batching

QUICK = ["--systems", "cues", "--jobs", 1]


@pytest.fixture
def batch(command, tmp_path):
    return lambda folder, *options: command("batch", folder, "--out", tmp_path / "out", "--no-report", *QUICK, *options)


def silent_folder(folder, seconds):
    folder.mkdir()
    synth.write(folder / "a.wav", synth.silence(seconds))
    return folder


def test_a_batch_passes_bad_files_and_resumes(recording, tmp_path, batch, monkeypatch):
    (tmp_path / "broken.wav").write_bytes(b"junk")
    synth.write(tmp_path / "silent.wav", synth.silence(5))
    assert batch(tmp_path)[0] == 2
    summary = pd.read_csv(tmp_path / "out" / "summary.csv")
    assert list(summary)[:8] == ["file", "status", "message", "best_l1", "log10_lr", "verbal", "condition", "folder"]
    statuses = {"broken.wav": "error", "silent.wav": "no_result", "synthetic.ogg": "ok"}
    assert dict(zip(summary.file, summary.status)) == statuses
    (tmp_path / "broken.wav").unlink()
    monkeypatch.setattr(batching, "analyse_case", lambda *_, **__: pytest.fail("finished work was repeated"))
    assert batch(tmp_path)[0] == 0


def test_a_recording_that_needs_a_choice_is_an_error_row(recording, tmp_path, batch):
    (folder := tmp_path / "in").mkdir()
    samples, rate_hz = soundfile.read(recording)
    soundfile.write(folder / "call.wav", np.column_stack([samples, samples[::-1]]), rate_hz)
    assert batch(folder)[0] == 2
    row = pd.read_csv(tmp_path / "out" / "summary.csv").iloc[0]
    assert row.status == "error" and "channel" in row.message and "by itself" in row.message


def test_the_summary_and_the_commands_give_every_caution_of_page_one(recording, tmp_path, command):
    out = tmp_path / "out"
    command("batch", tmp_path, "--out", out, "--h1", "english", "--h2", "korean", "--no-report", *QUICK)
    question = ["--h1", "mandarin", "--h2", "korean"]
    said = command("batch", tmp_path, "--out", out, *question, *QUICK)[1]
    page = (out / "synthetic" / "report.html").read_text("utf-8")
    cautions = html.unescape(re.search(r'<p class="caution">(.*?)</p>', page, re.DOTALL)[1]).splitlines()
    cautions = [each.removeprefix("• ") for each in cautions]
    assert any("earlier result" in each for each in cautions) and any("neither" in each for each in cautions)
    assert pd.read_csv(out / "summary.csv").cautions[0].splitlines() == cautions
    alone = command("analyse", recording, "--out", out / "synthetic", *question, "--systems", "cues", "--no-report")[1]
    assert all(each in said and each in alone for each in cautions)


def test_a_summary_is_not_replaced_if_it_is_the_users_or_another_folders(tmp_path, batch):
    first, second, out = silent_folder(tmp_path / "1", 4), silent_folder(tmp_path / "2", 5), tmp_path / "out"
    out.mkdir()
    (out / "summary.csv").write_text("mine")
    assert batch(first)[0] == 2 and contents(out) == {"summary.csv": b"mine"}
    assert batch(first, "--force")[0] == 0
    before = contents(out)
    assert batch(second)[0] == 2 and contents(out) == before
    assert batch(shutil.move(first, tmp_path / "moved"))[0] == 0


def test_a_summary_with_no_receipt_is_replaced_and_a_copy_is_kept(tmp_path, batch):
    folder, out = silent_folder(tmp_path / "in", 4), tmp_path / "out"
    batch(folder)
    earlier = b"file,status,message,best_l1,log10_lr,verbal,condition,folder\na.wav,no_result,My words,,,,,a\n"
    (out / "summary.csv").write_bytes(earlier)
    (out / ".forensic-l1.receipt").unlink()
    assert batch(folder)[0] == 0
    assert [each.read_bytes() for each in out.glob("summary-earlier-*.csv")] == [earlier]


def test_an_edited_result_does_not_reach_the_summary(tmp_path, batch):
    folder, result = silent_folder(tmp_path / "in", 4), tmp_path / "out" / "a" / "result.json"
    batch(folder)
    result.write_text(result.read_text("utf-8").replace('"no_result"', '"ok"'), "utf-8")
    status, said = batch(folder)
    assert (status, "result.json: the file has been changed" in said) == (2, True)
