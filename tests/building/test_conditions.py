"""One build with the encoder, a degraded channel, no text, and speakers who all say different words."""

import numpy as np
import pandas as pd
import pytest
import synth

from forensic_l1 import analyse
from forensic_l1.building.build import Recipe, build_reference
from forensic_l1.building.channels import degrade
from forensic_l1.reference.store import Reference
from forensic_l1.validation.held_out import validate_reference

WORDS = 24


def in_their_own_words(accent, seed):
    samples, tokens = synth.speaker(accent, seed, words=WORDS)
    return samples, tokens.assign(word=tokens.word + f"of{seed}")


@pytest.fixture(scope="module")
def built(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("varied")
    accents = ["north", "south"] * 10
    for number, accent in enumerate(accents):
        synth.write(folder / f"s{number}.flac", *in_their_own_words(accent, number))
    pd.DataFrame({"speaker": [f"s{n}" for n in range(len(accents))], "l1": accents}).to_csv(
        folder / "speakers.csv", index=False
    )
    recipe = Recipe(["cues", "encoder"], channels=["call"], phones=["none"], min_speakers=8)
    build_reference([folder], folder / "varied.l1ref", recipe)
    return Reference(folder / "varied.l1ref")


def test_it_has_each_channel_and_source_of_phones_but_no_shared_text(built):
    assert built.meta.extractors == {"acoustics": 1, "cepstra": 1, "encoder": 1}
    assert (built.meta.words, any(each.same_words for each in built.meta.conditions)) == ([], False)
    assert {(each.channel, each.phones) for each in built.meta.conditions} == {
        (channel, phones) for channel in ("clean", "call") for phones in ("textgrid", "none")
    }
    assert built.meta.least_snr_db["call"] < 15 < built.meta.least_snr_db["clean"]


def test_held_out_speakers_are_told_apart_in_every_channel_with_and_without_text(built):
    figures = {each.name: each.systems for each in validate_reference(built).conditions}
    assert "cues" not in figures["clean-none-other-whole"]
    for name in ("clean-textgrid", "call-textgrid", "clean-none"):
        assert figures[f"{name}-other-whole"]["combined"].uar > 0.7, name


def test_a_degraded_case_is_matched_to_its_channel_and_gets_its_accent(built, tmp_path):
    samples, tokens = in_their_own_words("south", 999)
    call = degrade(samples, "call", fold=0, seed=0, speech=samples[np.abs(samples) > 1e-3])
    result = analyse(
        synth.write(tmp_path / "call.wav", call, tokens), h1="south", h2="north", reference=built.path
    ).result
    assert result.scores.condition.key == "call-textgrid-other-whole"
    assert result.conclusion.unbounded_log10_lr > 0
