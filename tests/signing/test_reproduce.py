import base64
import io
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import soundfile
from folders import contents
from signing.edits import REPORT_EDITS, changing, edit_json, rewrite_report, with_blocks

from forensic_l1 import InputError, analyse, storage
from forensic_l1.analysis.examination import Analysis
from forensic_l1.case import folder as case_folder
from forensic_l1.case.folder import open_case
from forensic_l1.case.result import Result
from forensic_l1.inputs.turns import Utterance
from forensic_l1.measure import pretrained, transcription, voices
from forensic_l1.measure.extractors import encoder
from forensic_l1.reference import store
from forensic_l1.report.document import Paragraph, load_document
from forensic_l1.signing.report_check import read_tokens, report_differences
from forensic_l1.workflows.reproduction.reproduce import reproduce


def test_reproduction_succeeds_and_changes_nothing(unsigned, command):
    before = contents(unsigned)
    status, said = command("reproduce", unsigned)
    assert (status, "Every figure was reproduced" in said) == (0, True)
    assert contents(unsigned) == before


@pytest.mark.parametrize(
    ("name", "pattern", "edit"),
    [
        ("result.json", r'("log10_lr": )-?\d', r"\g<1>3"),
        ("tokens.csv", r"(this,IH,[\d.]+,[\d.]+,)\d", r"\g<1>9"),
        ("report.html", r"</main>", "<p>He is from Spain.</p></main>"),
        ("report.json", r"Validation for this case", "Proof for this case"),
    ],
)
def test_reproduction_fails_when_a_file_was_edited(unsigned, command, name, pattern, edit):
    (unsigned / name).write_bytes(re.sub(pattern, edit, (unsigned / name).read_text("utf-8"), count=1).encode())
    status, said = command("reproduce", unsigned)
    assert (status, name in said) == (1, True)


def test_reproduction_fails_when_all_the_reports_gained_a_paragraph(unsigned):
    rewrite_report(unsigned, REPORT_EDITS["paragraph at the end"], pdf=True)
    (difference,) = reproduce(unsigned).differences
    assert "certainly from Spain" in difference


def test_a_replaced_bundled_reference_can_be_named(unsigned, tmp_path, monkeypatch):
    earlier = Path(shutil.copy(store.bundled_path(), tmp_path / "kept.l1ref"))
    later = next((Path(__file__).parents[1] / "stored" / "format-1" / "case" / "evidence").glob("*.l1ref"))
    for module in (store, case_folder):
        monkeypatch.setattr(module, "bundled_path", lambda: later)
    assert "--reference" in reproduce(unsigned).differences[0]
    assert reproduce(unsigned, reference=earlier).differences == []


def differences(folder, edit):
    result = Result.model_validate_json((folder / "result.json").read_bytes())
    analysis = Analysis(result, read_tokens((folder / "tokens.csv").read_bytes()))
    return list(report_differences(edit(load_document(folder / "report.json")), open_case(folder), analysis))


@pytest.mark.parametrize("edit", REPORT_EDITS)
def test_every_kind_of_change_to_a_report_is_found(draft, edit):
    assert len(differences(draft, REPORT_EDITS[edit])) == 1


def backwards(wav):
    samples, rate_hz = soundfile.read(io.BytesIO(base64.b64decode(wav)))
    soundfile.write(file := io.BytesIO(), samples[::-1], rate_hz, format="WAV")
    return base64.b64encode(file.getvalue()).decode()


def test_clips_are_compared_with_the_evidence(recording, tmp_path):
    analyse(recording, tmp_path / "out", h1="english", h2="spanish", systems="cues", clips=True)
    assert differences(tmp_path / "out", lambda document: document) == []
    (difference,) = differences(tmp_path / "out", changing("clip", "wav", backwards))
    assert "the clip" in difference


def test_another_versions_report_is_compared_by_its_numbers(unsigned):
    edit_json(unsigned, "result.json", lambda result: result["provenance"]["versions"].update({"forensic-l1": "0.1.9"}))
    rewrite_report(unsigned, changing("heading", "text", lambda text: "Worded otherwise"))
    assert reproduce(unsigned).ok
    rewrite_report(unsigned, with_blocks(lambda blocks: [*blocks, Paragraph(text="About 900 times.", style="lead")]))
    assert "likelihood ratio" in reproduce(unsigned).differences[0]


def uninstall(monkeypatch, title):
    get = pretrained.Model.get

    def refusing(model, progress):
        if model.title == title:
            raise InputError("It cannot be fetched.")
        return get(model, progress)

    monkeypatch.setattr(pretrained.Model, "get", refusing)


def test_a_missing_encoder_is_named(unsigned, monkeypatch):
    def with_encoder(result):
        result["systems"]["encoder"] = result["systems"]["cues"]
        result["provenance"]["encoder"] = encoder.MODEL.name

    edit_json(unsigned, "result.json", with_encoder)
    edit_json(unsigned, "case.json", lambda case: case.update(systems=["cues", "encoder"]))
    uninstall(monkeypatch, encoder.MODEL.title)
    with pytest.raises(InputError, match=f"used {encoder.MODEL.title}.*model install"):
        reproduce(unsigned)


def test_one_speakers_textgrid_is_reproduced_without_the_voice_model(unsigned, monkeypatch):
    uninstall(monkeypatch, voices.MODEL.title)
    assert reproduce(unsigned).ok


def hearing(text):
    """Stands in for the transcriber, whose words may differ between processors."""
    return lambda samples, *_, **__: transcription.Hearing((Utterance(text, "", 0.0, len(samples) / 16_000),), ())


def test_automatic_words_are_taken_from_the_result_if_they_are_not_found_again(tmp_path, monkeypatch):
    audio = shutil.copy(storage.resource("demo", "synthetic.ogg"), tmp_path)
    said = " ".join(storage.resource("demo", "synthetic.txt").read_text("utf-8").split())
    monkeypatch.setattr(transcription, "MODEL", replace(transcription.MODEL, find=lambda: tmp_path))
    monkeypatch.setattr(transcription, "listen", hearing(said))
    analyse(audio, tmp_path / "out", h1="english", h2="spanish", systems="cues", report=False)
    assert json.loads((tmp_path / "out" / "result.json").read_bytes())["recordings"][0]["automatic_words"]

    monkeypatch.setattr(transcription, "listen", hearing(said.replace("green", "clean")))
    outcome = reproduce(tmp_path / "out")
    assert outcome.ok and "Other automatic turns or words" in outcome.notes[-1]
    uninstall(monkeypatch, transcription.MODEL.title)
    outcome = reproduce(tmp_path / "out")
    assert outcome.ok and transcription.MODEL.title in outcome.notes[-1].lower()
