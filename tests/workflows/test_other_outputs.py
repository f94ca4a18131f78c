"""What `measure`, `align`, `validate` and `reference build` replace."""

import shutil

import pandas as pd
import pytest
import soundfile
from folders import contents

from forensic_l1.workflows import references


def test_measure_replaces_only_its_own_table_of_the_same_recording(recording, command, tmp_path):
    table = tmp_path / "mine.csv"
    table.write_text("mine")
    assert command("measure", recording, "--out", table)[0] == 2 and table.read_text() == "mine"
    assert command("measure", recording, "--out", table, "--force")[0] == 0
    assert command("measure", recording, "--out", table, "--range", "0:00-0:05")[0] == 0
    rows = pd.read_csv(table)
    assert 4 < rows.end_s[rows.excluded.isna()].max() <= 5.1
    soundfile.write(other := tmp_path / "synthetic.wav", *soundfile.read(recording))
    status, said = command("measure", other, "--out", table)
    assert (status, "other input" in said) == (2, True)

    next(tmp_path.glob(".forensic-l1*")).unlink()
    earlier = table.read_bytes()
    assert command("measure", recording, "--out", table)[0] == 0
    assert [each.read_bytes() for each in tmp_path.glob("mine-earlier-*.csv")] == [earlier]


def test_align_replaces_a_grid_by_force_but_never_its_own_input(recording, command):
    grid, text = recording.with_suffix(".TextGrid"), recording.with_suffix(".txt")
    grid.write_text("mine")
    before = contents(recording.parent)
    assert [command("align", recording, "--out", each, "--force")[0] for each in (recording, text, grid)] == [2, 2, 0]
    after = contents(recording.parent)
    assert [name for name in after if after[name] != before.get(name)] == [grid.name]


def test_a_validation_is_repeated_but_replaces_nothing_else(small_reference, command, tmp_path):
    out = tmp_path / "out"
    arguments = ("validate", "--reference", small_reference, "--systems", "cues", "--out", out)
    assert command(*arguments)[0] == 0
    (out / ".forensic-l1.receipt").unlink()
    assert command(*arguments)[0] == 0
    before = contents(out)
    assert command("validate", "--out", out)[0] == 2 and contents(out) == before
    (out / "validation.html").write_text("mine")
    assert command(*arguments)[0] == 2 and (out / "validation.html").read_text() == "mine"


@pytest.mark.parametrize(("there", "status"), [("its own", 0), ("another", 2), ("a letter", 2)])
def test_a_reference_replaces_only_one_of_the_same_corpus(
    corpus, small_reference, command, tmp_path, monkeypatch, there, status
):
    monkeypatch.setattr(references, "build_reference", lambda _, path, *__: shutil.copy(small_reference, path))
    out = tmp_path / "ours.l1ref"
    files = {"its own": small_reference, "another": references.bundled_path(), "a letter": __file__}
    shutil.copy(files[there], out)
    before = out.read_bytes()
    assert command("reference", "build", corpus, "--out", out)[0] == status
    assert out.read_bytes() == before
    assert command("reference", "build", corpus, "--out", out, "--force")[0] == 0
    assert command("reference", "build", corpus, "--out", out)[0] == 0
    assert out.read_bytes() == small_reference.read_bytes()
