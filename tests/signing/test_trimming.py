"""The demo's last sentence stands for speech that is not in question."""

import base64
import json
import re
import shutil
from pathlib import Path

import docx
import pandas as pd
import pypdf
import pytest
from folders import contents
from signing.edits import edit_json, rewrite_report, unpacked, with_blocks

from forensic_l1 import InputError, analyse, storage
from forensic_l1.analysis.examination import Examination
from forensic_l1.case import corrections
from forensic_l1.case.file import SpokenTurn
from forensic_l1.case.folder import Case, admit, new_case, open_case
from forensic_l1.inputs.alignment import Interval, tiers_of
from forensic_l1.inputs.exports import elan_bytes, textgrid_of_tiers
from forensic_l1.inputs.textgrids import read_textgrid
from forensic_l1.inputs.turns import Utterance
from forensic_l1.report.document import Table
from forensic_l1.signing.for_disclosure import trimmed_files
from forensic_l1.signing.sign import sign_folder
from forensic_l1.signing.verify import verify
from forensic_l1.storage import sha256
from forensic_l1.workflows.disclosure import disclose
from forensic_l1.workflows.outputs import write_outputs

AUDIO = storage.resource("demo", "synthetic.ogg")
TOKENS = read_textgrid(AUDIO.with_suffix(".TextGrid")).tokens
CUT_S = round(float(TOKENS.start_s[TOKENS.word == "after"].min()) - 0.05, 2)
END_S = float(TOKENS.end_s.max())
OURS, THEIRS = (
    " ".join(each.label for each in tiers_of(TOKENS[part])[1]) for part in (TOKENS.end_s < CUT_S, TOKENS.end_s > CUT_S)
)
SECRETS = ("walked", "cooked", "asleep", "zanzibar")
QUESTION = {"h1": "english", "h2": "spanish", "systems": ("cues",)}


def leaks(files):
    """Each file that holds a secret word, in any encoding or within a picture."""
    found = set()
    for name, content in files.items():
        pictures = [base64.b64decode(each) for each in re.findall(rb"base64,([A-Za-z0-9+/=]+)", content)]
        plain = b" ".join([content, *pictures]).replace(b"\0", b"").lower()
        found |= {(name, word) for word in SECRETS if word.encode() in plain}
    return found


def all_that_it_says(folder):
    printed = " ".join(page.extract_text() for page in pypdf.PdfReader(folder / "report.pdf").pages)
    assert "Conclusion" in printed
    return contents(folder) | {"the PDF's text": printed.encode()}


def write_textgrid(path, **more):
    phones, words = tiers_of(TOKENS)
    path.write_bytes(textgrid_of_tiers({"words": words, "phones": phones} | more, duration_s=END_S))
    return path


@pytest.fixture(scope="module")
def ranged(tmp_path_factory, key):
    """Signed. Its tokens were corrected on both sides of a range that was chosen afterwards."""
    root = tmp_path_factory.mktemp("ranged")
    grid = write_textgrid(root / "interview.TextGrid", notes=[Interval(CUT_S + 1, CUT_S + 2, "mentions Zanzibar")])
    case = new_case([AUDIO], textgrid=grid, ranges_s=((0, CUT_S),), pronunciations={"zanzibar": ("Z", "AE1", "N")})
    case = case.changed(**QUESTION)
    examination, file = Examination(case), case.file
    tokens = examination.tokens(file)
    for word, reason in (("sister", "creak"), ("cooked", "he says Zanzibar here"), ("asleep", "noise")):
        row = int(tokens.index[tokens.word == word][1])
        last = corrections.propose(tokens, file.recordings[0].audio, row, {}, reason)
        file = corrections.add_correction(file, last)
    file = corrections.withdraw_correction(file, last)
    write_outputs(Case(file, case.paths), examination.analysis(file), root / "out")
    sign_folder(root / "out", key=key, passphrase="")
    disclose(root / "out", root / "d.zip")
    unpacked(root / "d.zip")
    return root


def test_no_byte_of_the_archive_tells_of_speech_outside_the_ranges(ranged):
    assert {word for _, word in leaks(contents(ranged / "out"))} == set(SECRETS)
    assert leaks(all_that_it_says(ranged / "d")) == set()
    ours, theirs = (pd.read_csv(ranged / each / "tokens.csv") for each in ("out", "d"))
    inside = ours[ours.end_s < CUT_S]
    pd.testing.assert_frame_equal(theirs.set_index("original_row").rename_axis(None), inside, check_dtype=False)
    case = open_case(ranged / "d")
    assert [each.reason for each in case.file.corrections] == ["creak"]
    assert list(read_textgrid(case.path(case.file.recordings[0].textgrid)).tokens.label) == list(inside.label)


def test_a_report_that_prints_a_correction_of_other_speech_is_trimmed_too(ranged, tmp_path):
    """As version 0.1 printed them."""
    folder = Path(
        shutil.copytree(ranged / "out", tmp_path / "out", ignore=shutil.ignore_patterns("manifest*", "*.p7s"))
    )
    rows = [[each.describe(), each.reason] for each in open_case(folder).file.corrections]
    rewrite_report(folder, with_blocks(lambda blocks: [*blocks, Table(rows=rows, columns="ww")]))
    disclose(folder, tmp_path / "d.zip")
    said = all_that_it_says(unpacked(tmp_path / "d.zip"))
    assert leaks(said) == set() and b"TRIMMED COPY" in said["the PDF's text"]
    (folder / "manifest.json").write_text('{"format": 1, "outputs": {}, "evidence": {}}')
    with pytest.raises(InputError, match="the signed report describes a correction"):
        disclose(folder, tmp_path / "signed.zip")


def test_the_withheld_originals_are_listed_by_hash(ranged):
    originals = json.loads((ranged / "d" / "withheld.json").read_bytes())["originals"]
    assert "report.pdf" not in originals
    assert {"tokens.csv", "case.json"} < originals.keys() and any(name.endswith(".TextGrid") for name in originals)
    assert all(sha256(ranged / "out" / name) == each for name, each in originals.items())


def test_the_trimmed_copies_are_signed(ranged, key, tmp_path):
    trust = [key.with_suffix(".pem")]
    verdict = verify(ranged / "d", trust=trust)
    assert verdict.ok and "Unchanged: yes" in verdict.lines() and "Trimmed copy, signed: tokens.csv" in verdict.notes
    assert verify(ranged / "out", trust=trust).ok
    copy = Path(shutil.copytree(ranged / "d", tmp_path / "copy"))
    for name, content in contents(copy).items():
        (copy / name).write_bytes(content + b" ")
        assert verify(copy, trust=trust).changes, name
        (copy / name).write_bytes(content)


def test_a_change_cannot_be_passed_off_as_trimming(ranged, key, tmp_path):
    copy = Path(shutil.copytree(ranged / "d", tmp_path / "copy"))
    (copy / "tokens.csv").write_bytes(b"word\nforged\n")
    listing = json.loads((copy / "withheld.json").read_bytes())
    listing["trimmed_copies"]["tokens.csv"] = sha256(copy / "tokens.csv")
    (copy / "withheld.json").write_text(json.dumps(listing))
    assert "tokens.csv was changed" in verify(copy, trust=[key.with_suffix(".pem")]).changes


def test_a_trimmed_disclosure_gives_other_propositions_lrs(ranged, tmp_path):
    theirs = analyse(ranged / "d.zip", tmp_path / "theirs", h1="english", h2="mandarin").result
    ours = analyse(ranged / "out", h1="english", h2="mandarin").result
    assert theirs.conclusion.unbounded_log10_lr == pytest.approx(ours.conclusion.unbounded_log10_lr)
    assert leaks(all_that_it_says(tmp_path / "theirs")) == set()


def test_the_signed_copies_are_made_again_if_they_were_deleted(ranged, tmp_path):
    shutil.copytree(ranged / "out", tmp_path / "out", ignore=shutil.ignore_patterns("for-disclosure"))
    disclose(tmp_path / "out", tmp_path / "d.zip")
    assert contents(unpacked(tmp_path / "d.zip")) == contents(ranged / "d")


def test_with_audio_nothing_is_withheld(ranged, key, tmp_path):
    assert disclose(ranged / "out", tmp_path / "d.zip", audio=True) == []
    assert sha256(unpacked(tmp_path / "d.zip") / "tokens.csv") == sha256(ranged / "out" / "tokens.csv")
    assert verify(tmp_path / "d", trust=[key.with_suffix(".pem")]).ok


def test_another_speakers_tiers_are_withheld(tmp_path):
    tiers = {}
    for name, part in (("Ann", TOKENS.end_s < CUT_S), ("Officer", TOKENS.end_s > CUT_S)):
        tiers[f"{name} - phones"], tiers[f"{name} - words"] = tiers_of(TOKENS[part])
    (tmp_path / "two.TextGrid").write_bytes(textgrid_of_tiers(tiers, duration_s=END_S))
    analyse(AUDIO, tmp_path / "out", textgrid=tmp_path / "two.TextGrid", speaker="ann", **QUESTION)
    disclose(tmp_path / "out", tmp_path / "d.zip")
    assert leaks(all_that_it_says(unpacked(tmp_path / "d.zip"))) == set()
    turns = json.loads((tmp_path / "d" / "result.json").read_bytes())["recordings"][0]["turns"]
    assert {each["voice"] for each in turns} == {"Ann"}
    assert b"sister" in next((tmp_path / "d" / "evidence").iterdir()).read_bytes()


def test_another_speakers_lines_in_a_transcript_are_withheld(tmp_path):
    (tmp_path / "two.txt").write_text(f"Ann: {OURS}\nOfficer: {THEIRS}\n")
    analyse(AUDIO, tmp_path / "out", transcript=tmp_path / "two.txt", speaker="Ann", **QUESTION)
    disclose(tmp_path / "out", tmp_path / "d.zip")
    assert leaks(all_that_it_says(unpacked(tmp_path / "d.zip"))) == set()
    assert next((tmp_path / "d" / "evidence").iterdir()).read_text().split() == OURS.split()


def write_transcript(path):
    lines = [Utterance(OURS, "Ann", 0, CUT_S), Utterance("Zanzibar", "Officer", CUT_S, END_S)]
    if path.suffix == ".docx":
        document = docx.Document()
        for each in lines:
            document.add_paragraph(f"{each.speaker}: {each.text}")
        document.save(path)
    elif path.suffix == ".eaf":
        path.write_bytes(elan_bytes(lines, {}, duration_s=END_S))
    else:
        cues = (f"00:00:0{n}.000 --> 00:00:0{n + 1}.000\n<v {each.speaker}>{each.text}" for n, each in enumerate(lines))
        path.write_text("\n\n".join(["WEBVTT", *cues]), "utf-16")
    return path


def trimmed_with(folder, paths=None, **choices):
    """What would be disclosed if the whole recording's case also held these."""
    case = open_case(folder)
    case = case.changed(recordings=(case.file.recordings[0].model_copy(update=choices),))
    outputs = {name: (folder / name).read_bytes() for name in ("case.json", "result.json", "tokens.csv")}
    return trimmed_files(Case(case.file, case.paths | (paths or {})), outputs)


@pytest.mark.parametrize("suffix", [".docx", ".eaf", ".vtt"])
def test_a_transcript_of_any_format_is_replaced_by_plain_words(draft, tmp_path, suffix):
    paths = {}
    transcript = admit(write_transcript(tmp_path / f"interview{suffix}"), paths)
    files = trimmed_with(draft, paths, transcript=transcript)
    assert f"evidence/{transcript.stored_name}" in json.loads(files["withheld.json"])["originals"]
    assert not any(b"anzibar" in each for each in files.values())


def test_typed_text_and_edited_turns_are_trimmed(draft):
    turns = (
        SpokenTurn(start_s=0, end_s=END_S, voice="Voice 1", text=f"{OURS} {THEIRS}"),
        SpokenTurn(start_s=CUT_S, end_s=END_S, voice="Officer", text="Zanzibar"),
    )
    typed = f"Ann: {OURS}\nOfficer: Zanzibar"
    files = trimmed_with(draft, typed_transcript=typed, turns=turns, speaker="Voice 1", ranges_s=((0, CUT_S),))
    (recording,) = json.loads(files["case.json"])["recordings"]
    assert leaks({"case.json": files["case.json"]}) == set()
    assert recording["typed_transcript"].split() == OURS.split()
    assert [(each["text"], each["end_s"]) for each in recording["turns"]] == [(OURS, CUT_S)]


@pytest.mark.parametrize(
    ("tier", "start_s", "withheld"), [("Officer", 1, True), ("utterances", END_S + 1, True), ("syllables", 1, False)]
)
def test_a_tier_is_withheld_only_if_it_may_tell_of_other_speech(draft, tmp_path, tier, start_s, withheld):
    paths = {}
    grid = write_textgrid(tmp_path / "more.TextGrid", **{tier: [Interval(start_s, start_s + 1, "Zanzibar")]})
    assert bool(trimmed_with(draft, paths, textgrid=admit(grid, paths))) == withheld


def test_choices_that_changed_after_the_analysis_are_not_trusted_to_trim(unsigned, tmp_path):
    report = (unsigned / "report.json").read_bytes()
    edit_json(unsigned, "case.json", lambda case: case["recordings"][0].update(ranges_s=[[0, CUT_S]]))
    (unsigned / "report.json").write_bytes(report)
    with pytest.raises(InputError, match="changed after the analysis"):
        disclose(unsigned, tmp_path / "d.zip")
    assert not (tmp_path / "d.zip").exists()
