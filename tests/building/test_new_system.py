"""This one module adds an extractor and a system."""

from dataclasses import replace

import numpy as np
import pytest
import synth

from forensic_l1 import InputError, analyse
from forensic_l1.building.build import Recipe, build_reference
from forensic_l1.measure.acoustics.tokens import part_of
from forensic_l1.measure.extractors.base import Extractor, Listener, no_report
from forensic_l1.parallel import workers
from forensic_l1.reference.store import Reference
from forensic_l1.systems import SYSTEMS
from forensic_l1.systems.base import System
from forensic_l1.systems.pooled import PooledMethod


class Bands(Listener):
    def describe(self, tokens, report=no_report):
        levels = part_of(np.log(self.heard.signal.tracks.bands[:, :12]), tokens.start_s.values, tokens.end_s.values)
        return {"bands": levels - levels.mean(axis=1, keepdims=True), "loudest_band": levels.argmax(axis=1) + 1.0}


class Silent(Listener):
    def describe(self, tokens, report=no_report):
        raise AssertionError("the case was measured with another version than its reference")


class Method(PooledMethod):
    name = "toy"
    measurements = ("band levels",)

    def features(self, prepared, speech):
        return speech["bands"].astype(np.float32)


BANDS = Extractor("bands", 1, "Measuring bands", Bands, columns=("loudest_band",), vectors=("bands",))
TOY = System("toy", "phonetic", "Toy", "Levels in bands.", methods=(Method(),), extractors=(BANDS,))


def test_a_new_extractor_and_system_build_a_reference_and_analyse_a_case(corpus, tmp_path, monkeypatch):
    path, out = tmp_path / "toy.l1ref", tmp_path / "out"
    monkeypatch.setitem(SYSTEMS, "toy", TOY)
    with workers(1):
        meta = build_reference([corpus], path, Recipe(systems=["toy"], min_speakers=8).quick())
    assert meta.extractors["bands"] == 1

    monkeypatch.setitem(SYSTEMS, "toy", replace(TOY, extractors=(BANDS, replace(BANDS, version=2, listen=Silent))))
    recording = synth.write(tmp_path / "new.wav", *synth.speaker("south", 999))
    analysis = analyse(recording, out, h1="south", h2="rest", reference=path)
    assert analysis.result.systems["toy"].log10_lr > 0.5
    assert analysis.result.provenance.extractors["bands"] == 1
    assert analysis.tokens.loudest_band.between(1, 12).all()
    assert "Levels in bands." in (out / "report.html").read_text("utf-8")

    monkeypatch.delitem(SYSTEMS, "toy")
    with pytest.raises(InputError, match="needs the system 'toy', version 1 of the extractor 'bands'"):
        Reference(path)
