"""The papers' own recipes, on synthetic speakers under the names of the vowel paper's L1s."""

import json

import pandas as pd
import pytest
import synth

from forensic_l1.validation import papers

L1S = {"arabic": "north", "french": "south"}


@pytest.fixture(scope="module")
def men(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("men"), []
    for number, l1 in enumerate(list(L1S) * 12):
        samples, tokens = synth.speaker(L1S[l1], number)
        with_schwa = tokens.assign(label=tokens.label.replace("UW1", "AH0"))
        synth.write(folder / f"s{number}.flac", samples, with_schwa)
        rows.append({"speaker": f"s{number}", "l1": l1, "sex": "male"})
    pd.DataFrame(rows).to_csv(folder / "speakers.csv", index=False)
    return folder


def figures(command, folder, preset, out):
    assert command("validate", folder, "--preset", preset, "--out", out, "--jobs", 1)[0] == 0
    return json.loads((out / "validation.json").read_text())


def test_the_vowel_paper_tells_the_l1s_apart_only_by_the_vowel_in_which_they_differ(men, command, tmp_path):
    rates = pd.DataFrame(figures(command, men, "vowel-paper", tmp_path)["rates"]).mean(axis=1)
    assert rates["IH"] > 0.9
    assert rates[["IY", "EH", "AX"]].mean() < 0.75


def test_the_gmm_paper_gives_each_system_and_fusion_beside_the_published_one(men, command, tmp_path, monkeypatch):
    # The paper's thousands of mixtures need minutes, and far more speech than this.
    monkeypatch.setattr(papers, "GMM_SETTINGS", dict.fromkeys(papers.GMM_SETTINGS, (16, 8, 0.002)))
    found = figures(command, men, "gmm-paper", tmp_path)
    assert set(found["systems"]) == {papers.UBM, *found["published"]}
    assert found["systems"]["means + posteriors + distances"]["uar"] > 0.75
    assert found["systems"]["means + posteriors + distances"]["cllr"] < 0.9
