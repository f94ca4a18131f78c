import hashlib
import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import synth
from hypothesis import given
from hypothesis import strategies as st

from forensic_l1 import InputError, analyse
from forensic_l1.building import training
from forensic_l1.building.build import Recipe, build_reference
from forensic_l1.building.channels import telephone
from forensic_l1.measure.extractors.acoustics import Acoustics
from forensic_l1.parallel import workers
from forensic_l1.reference.store import Reference, bundled_path, load_reference
from forensic_l1.validation.held_out import validate_reference

QUICK = Recipe(systems=["vowels", "cues"], min_speakers=8).quick()


def build(corpus, path, recipe=QUICK):
    with workers(1):
        build_reference([corpus], path, recipe)
    return Reference(path)


def test_accents_that_differ_are_told_apart(small_reference):
    figures = validate_reference(load_reference(small_reference)).tasks["listed"]
    assert min(figures[name].uar for name in ("vowels", "cues", "accdist", "combined")) > 0.85


def test_a_new_speaker_gets_their_own_accent(small_reference, tmp_path):
    path = synth.write(tmp_path / "new.wav", *synth.speaker("south", 999))
    result = analyse(path, h1="south", h2="rest", reference=small_reference).result
    assert result.conclusion.log10_lr > 0.5


def test_shuffled_labels_give_chance_and_ratios_near_one(corpus, tmp_path):
    figures = validate_reference(build(corpus, tmp_path / "r", replace(QUICK, shuffle_seed=1))).tasks["listed"][
        "combined"
    ]
    assert figures.uar < 0.55
    assert figures.cllr > 0.93 * np.log2(3)
    assert figures.misleading_by_10 == 0


def test_a_speakers_scores_do_not_depend_on_their_own_folds_labels(corpus, tmp_path, monkeypatch):
    honest = build(corpus, tmp_path / "a")
    train = training.train

    def with_fold_0_mislabelled(population, task):
        in_fold = np.array([each.fold == 0 for each in population.speakers])
        return train(replace(population, labels=(population.labels + in_fold) % 3), task)

    monkeypatch.setattr("forensic_l1.building.build.train", with_fold_0_mislabelled)
    spoilt = build(corpus, tmp_path / "b")
    for condition in honest.meta.conditions:
        before, after = (each.scores(condition, ["vowels", "cues"]) for each in (honest, spoilt))
        np.testing.assert_array_equal(before[:, honest.folds == 0], after[:, honest.folds == 0])
        assert not np.allclose(before[:, honest.folds == 1], after[:, honest.folds == 1])
    assert not set(honest.meta.background) & {each.name for each in honest.meta.speakers}


def test_a_second_build_measures_nothing_and_gives_the_same_file(corpus, tmp_path, monkeypatch):
    first = build(corpus, tmp_path / "r").sha256
    monkeypatch.setattr(Acoustics, "measure", lambda *_, **__: pytest.fail("the cache was not used"))
    assert build(corpus, tmp_path / "r").sha256 == first


def test_a_dask_cluster_gives_the_same_scores(corpus, tmp_path):
    pytest.importorskip("distributed")
    with workers(2, "local"):
        build_reference([corpus], tmp_path / "dask", QUICK)
    here, there = build(corpus, tmp_path / "here"), Reference(tmp_path / "dask")
    for condition in here.meta.conditions:
        np.testing.assert_allclose(
            here.scores(condition, ["cues"]), there.scores(condition, ["cues"]), rtol=0.02, atol=1e-3
        )


def test_a_small_corpus_names_the_l1s_with_too_few_speakers(corpus, tmp_path, command):
    status, said = command("reference", "build", corpus, "--out", tmp_path / "r", "--where", "sex=male")
    assert status == 2
    assert "east (6), north (6), south (6)" in said


def test_a_source_that_predicts_the_l1_is_refused(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    table = pd.read_csv(copy / "speakers.csv")
    table.assign(source=table.l1 + " radio").to_csv(copy / "speakers.csv", index=False)
    with pytest.raises(InputError, match="source predicts the L1"):
        build(copy, tmp_path / "r")


def test_a_telephone_recording_is_kept_out_of_a_wideband_reference(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    synth.write(copy / "north0.flac", telephone(synth.speaker("north", 0)[0], "G.711 A-law"))
    meta = build(copy, tmp_path / "r").meta
    assert "north0" not in [*meta.background, *(each.name for each in meta.speakers)]
    assert "telephone bandwidth: north0" in " ".join(meta.notes)


def test_a_reference_speaker_is_never_compared_with_themselves(small_reference, corpus, tmp_path):
    reference = load_reference(small_reference)
    name = reference.meta.speakers[3].name
    result = analyse(corpus / f"{name}.flac", reference=small_reference).result
    assert result.scores.methods["cues"] == [reference.scores(result.scores.condition, ["cues"])[0, 3].tolist()]
    samples, tokens = synth.speaker(reference.meta.speakers[3].l1, int(name.lstrip("abcdefghijklmnopqrstuvwxyz")))
    cut = synth.write(tmp_path / "cut.ogg", samples[:160_000], tokens[tokens.end_s < 10])
    assert f"recording of {name}" in analyse(cut, reference=small_reference).result.reasons[0]


@given(st.floats(0, 0.999), st.booleans())
def test_any_damage_to_a_reference_is_refused(small_reference, tmp_path_factory, where, truncate):
    content = bytearray(small_reference.read_bytes())
    content[int(where * len(content))] ^= 1
    path = tmp_path_factory.mktemp("fuzz") / "r.l1ref"
    path.write_bytes(content[: int(where * len(content)) + 1] if truncate else content)
    with pytest.raises(InputError, match="damaged"):
        Reference(path)


def with_meta(source, target, **changes):
    with zipfile.ZipFile(source) as archive:
        meta = json.loads(archive.read("reference.json")) | changes
    with zipfile.ZipFile(target, "w") as archive:
        archive.writestr("reference.json", json.dumps(meta))
        archive.comment = b" " * 64
    body = target.read_bytes()[:-64]
    target.write_bytes(body + hashlib.sha256(body).hexdigest().encode())
    return target


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 99}, "later version"),
        ({"extractors": {"acoustics": 7, "cepstra": 1}}, "needs version 7 of the extractor 'acoustics'"),
        ({"systems": ["cues", "telepathy"]}, "needs the system 'telepathy'"),
        ({"least_snr_db": {"cave": 3}}, "needs the channel 'cave'"),
    ],
)
def test_a_reference_that_needs_something_unknown_says_so(small_reference, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        Reference(with_meta(small_reference, tmp_path / "r", **changes))


def test_a_reference_names_its_extractors(small_reference):
    assert load_reference(small_reference).meta.extractors == {"acoustics": 1, "cepstra": 1}
    assert load_reference().meta.extractors == {"acoustics": 1, "cepstra": 1, "encoder": 1}


def test_validate_writes_its_report(small_reference, tmp_path, command):
    assert command("validate", "--reference", small_reference, "--out", tmp_path)[0] == 0
    figures = json.loads((tmp_path / "validation.json").read_text())
    assert len(figures["pairs"]["combined"]) == 3
    assert f"{figures['tasks']['listed']['combined']['cllr']:.2f} bits" in (tmp_path / "validation.html").read_text(
        "utf-8"
    )


def test_the_bundled_reference_is_small_and_credited():
    meta = load_reference().meta
    assert bundled_path().stat().st_size < 30e6
    assert len(meta.l1s) == 16
    assert "Weinberger" in meta.credit
