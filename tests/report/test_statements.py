"""What a report says must be true of the case in hand."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pypdf
import pytest
from report.examples import TRANSCRIPT, Example, demo, first_page, interview, text_of, voice

from forensic_l1.analysis.examination import Analysis
from forensic_l1.case.file import Details, LogEntry, SpokenTurn
from forensic_l1.case.folder import open_case
from forensic_l1.case.log import record_run
from forensic_l1.case.result import NO_CONCLUSION, Result, Rival
from forensic_l1.inputs.turns import Identification
from forensic_l1.measure.phones import OUTSIDE
from forensic_l1.reference.fusion import Counts
from forensic_l1.reference.store import Reference, bundled_path, load_reference
from forensic_l1.report import grids, material, wording
from forensic_l1.report.case_report import case_document
from forensic_l1.report.cautions import cautions_for
from forensic_l1.report.conclusion import qualifications_of
from forensic_l1.report.document import load_document
from forensic_l1.report.html import render_html
from forensic_l1.report.laboratory import Laboratory
from forensic_l1.report.pdf import render_pdf
from forensic_l1.report.validation_report import validation_blocks
from forensic_l1.report.voices import questioned_in, whose_voice
from forensic_l1.validation.held_out import validate_reference

STORED = Path(__file__).parents[1] / "stored" / "format-1" / "case"


def questioned(example):
    return questioned_in(example.file, Analysis(example.result, example.tokens))


def record(example):
    """The material and the transcript, which need no figures."""
    voices = questioned(example)
    return text_of([*material.material(example.file, example.result, voices), *material.transcripts(voices)])


def plain():
    example = demo().with_found(voice=voice("alone", ""), automatic_words=False)
    return example.with_conclusion(block_range=None)


def troubled():
    """Everything that can weaken a result, at once."""
    example = interview().with_found(voice=voice("unchecked"))
    lost = example.correction(5, values={"end_s": 1.2})
    earlier = LogEntry(text="Result seen for H1 dutch against H2 rest; vowels, gmm; archive: log LR +0.30")
    details = Details(reference="A/1", analyst="A. Test", question="What is the speaker's first language? " * 6)
    return (
        example.with_file(log=(earlier,), corrections=(lost,), details=details)
        .with_result(lost_corrections=[lost.describe()], corrected_scores=example.result.scores)
        .with_conclusion(better_fit=Rival(l1="dutch", log10_lr=1), closest_rival=Rival(l1="dutch", log10_lr=-0.5))
        .with_conclusion(block_range=(-1.4, 2), corrected_log10_lr=0.2, bounded=True)
        .with_system("phonetic", log10_lr=-0.4)
        .with_system("vowels", log10_lr=-0.4)
        .with_performance(cllr_interval=(0.7, 1.02))
    )


def pages_of(document):
    return [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(io.BytesIO(render_pdf(document))).pages]


def test_spontaneous_speech_is_a_caution_whatever_the_reference_says():
    example, meta = plain(), load_reference().meta
    (read,) = cautions_for(example.file, example.result, meta)
    (varied,) = cautions_for(example.file, example.result, meta.model_copy(update={"words": [], "slots": []}))
    assert all("not been validated for spontaneous speech" in each for each in (read, varied))
    assert ("read a text aloud" in read, "read a text aloud" in varied) == (True, False)


def test_every_caution_is_on_page_one_however_many_there_are():
    example = troubled()
    cautions, (first, second, *_) = example.cautions(), pages_of(example.document())
    for words in (
        *("fits neither", "some doubt", "best-fitting alternative", "different ways", "speech varies", "second voice"),
        *("automatic words", "1 earlier result", "after a result", "could not be applied", "spontaneous"),
    ):
        assert words in " ".join(cautions)
    assert all("".join(each.split()) in first.replace(" ", "") for each in cautions)
    assert "not a nationality" in first and "The evidence from each system" in second


def test_earlier_results_are_counted_alike_before_and_after_this_one_is_logged():
    example = troubled()
    assert replace(example, file=record_run(example.file, example.result)).cautions() == example.cautions()
    refused = record_run(plain().file, plain().with_result(status="no_result", conclusion=None).result)
    assert replace(plain(), file=refused).cautions() == plain().cautions()


def test_error_rates_on_page_one_are_counts_with_an_upper_limit():
    counts = Counts(misleading=(0, 41), misleading_by_10=(0, 0))
    example = plain().with_performance(h1_speakers=41, h2_speakers=651, h2_misleading=0.043, counts=counts)
    said = " ".join(qualifications_of(example.result))
    assert (
        "0 of 41 English speakers (up to 9% is possible) and 41 of 651 speakers of another language (up to 9%" in said
    )
    assert "4.3%" not in said
    stored = " ".join(qualifications_of(example.with_performance(counts=None).result))
    assert "weighted" in stored and "4.3%" in stored and "of 651" not in stored


def test_a_result_without_a_conclusion_quotes_no_ratio_on_page_one():
    example = troubled().with_conclusion(verbal=NO_CONCLUSION, log10_lr=0.0, corrected_log10_lr=0.0)
    page = first_page(example.document())
    assert "probable" not in text_of(page) and all(block.kind != "figure" for block in page)


@pytest.mark.parametrize("make", [troubled, lambda: demo("", "")])
def test_page_one_has_no_jargon_and_the_report_no_name_from_the_code(make):
    example = make()
    document = replace(example, file=record_run(example.file, example.result)).document()
    page = first_page(document)
    drawn = " ".join(
        text for each in page if each.kind == "figure" for text in re.findall(r">([^<>]+)</text", each.svg)
    )
    assert not re.findall(r"\b(?:MVKD|ACCDIST|GMM|Cllr|L1s?|LR|log LR|log like\w+|tokens?)\b", text_of(page) + drawn)
    assert not re.findall(r"\b(?:\w+_\w+|rest|gmm|accdist|textgrid|vowel paper)\b", text_of(document.blocks))


@pytest.mark.parametrize("how", get_args(Identification))
def test_page_one_says_how_the_voice_was_identified(how):
    expected = {
        "alone": "found only one voice",
        "name": "analyst chose the voice.",
        "time": "speaking 1 min 23 s from the start",
        "text": "given words",
        "match": "matched automatically",
        "stated": "analyst states",
        "unchecked": "Nothing checked",
    }
    example = interview().with_found(voice=voice(how)).with_choices(one_voice=how == "stated")
    tokens = example.tokens[:30].assign(start_s=range(30), end_s=range(1, 31), excluded=["", "", "doubtful"] * 10)
    said = whose_voice(questioned(replace(example, tokens=tokens)), analysed=True).replace("\xa0", " ")
    assert said.startswith("‘Voice 2’, one of 2 voices.") and expected[how] in said
    assert "20 s of this voice's 20 min 50 s was analysed" in said
    assert any("second voice" in each for each in example.cautions()) == (how == "unchecked")


def test_many_recordings_are_summed_up_and_withheld_audio_is_admitted():
    (one,) = questioned(interview())
    assert "at which it speaks: 5 recordings" in whose_voice([one] * 5, analysed=True)
    assert "same person" in whose_voice([one] * 2, analysed=True)
    withheld = Example(demo().file, demo().with_result(recordings=[], word_overlap=0.0).result, demo().tokens[:0])
    said = text_of(withheld.document().blocks)
    assert "not disclosed" in withheld.cautions()[-2]
    assert "audio was not disclosed" in said and "0% of" not in said.replace("80% of", "")


def test_an_interview_is_recorded_whole_and_in_a_few_pages():
    example = interview().with_choices(pronunciations={"voice": ("W", "UH", "CH"), "łódź": ("W", "UH", "CH")})
    said = record(example)
    assert "łódź" not in said and "1 word that the questioned speech does not hold" in said
    for words in (
        *("Voice 1, 15 min 0 s; Voice 2 (the questioned speaker), 20 min 50 s", "Audio track 2", "voice: W UH CH"),
        *("100 turns, from the voices that were found: 12.0–23.0, 36.0–47.0", "(perhaps Polish) 85.0–87.0, 229.0"),
        *("found automatically", "border(?)", "(?) is unsure"),
    ):
        assert words in said
    pages = pages_of(example.document())
    assert re.findall(r"Answer(\d+)x", " ".join(pages)) == [str(n) for n in range(1, 200, 2)]
    assert "officer" not in " ".join(pages) and sum("Answer" in page for page in pages) <= 5


def test_one_very_long_turn_runs_on_over_pages():
    turn = SpokenTurn(start_s=0, end_s=2000, voice="Voice 2", text="and so it went on " * 1200 + "finis")
    example = interview().with_found(turns=[turn])
    blocks = list(material.transcripts(questioned(example)))
    pages = pages_of(load_document(STORED / "report.json").model_copy(update={"blocks": blocks}))
    assert "finis" in pages[-1] and "finis" not in pages[0]


@pytest.mark.parametrize("with_turns", [False, True])
def test_no_word_outside_the_ranges_is_printed(with_turns):
    tokens = demo().tokens
    tokens = tokens.assign(word=[f"early{n}" if end_s < 8 else "secret" for n, end_s in enumerate(tokens.end_s)])
    tokens.loc[tokens.word == "secret", "excluded"] = OUTSIDE
    turns = [SpokenTurn(start_s=start_s, end_s=start_s + 10, voice="Voice 2", text="a secret") for start_s in (0, 12)]
    example = replace(interview(), tokens=tokens).with_choices(ranges_s=((0, 8),)).with_found(turns=turns * with_turns)
    late, early = example.correction(len(tokens) - 1, values={"f1_hz": 777}), example.correction(0)
    log = (LogEntry(text=f"Corrected {late.describe()} (why)"),)
    said = record(example.with_file(corrections=(late, early), log=log))
    assert "secret" not in said and "in 'early0'" in said and re.search(r"early\d+ early\d+", said)
    assert "12.0–" not in said and "777" not in said and said.count("why") == 1


def test_automatic_lines_are_marked_among_edited_ones():
    first, second = (each for each in interview().result.recordings[0].turns[:4] if each.voice == "Voice 2")
    turns = [first, second.model_copy(update={"automatic": False})]
    said = record(interview().with_found(turns=turns).with_choices(turns=tuple(turns)))
    assert "12.0–23.0* Answer1x" in said and "36.0–47.0 Answer3x" in said and "typed or edited" in said


@pytest.mark.parametrize(
    ("choices", "unused"),
    [
        ({}, ["words.txt"]),
        ({"textgrid": None}, []),
        ({"typed_transcript": "some words"}, ["synthetic.TextGrid", "words.txt"]),
        ({"turns": (SpokenTurn(start_s=0, end_s=5, voice="A"),)}, ["synthetic.TextGrid", "words.txt"]),
    ],
)
def test_a_file_that_was_not_read_is_not_called_material(choices, unused):
    said = record(plain().with_choices(transcript=TRANSCRIPT, **choices))
    assert re.findall(r"Kept, not used (\S+)", said) == unused
    assert ("cannot know who set or moved them" in said) == (not choices)
    assert "changed no token" not in said


def test_corrections_are_worded_for_a_reader_and_lost_ones_are_marked():
    moved = plain().correction(3, values={"end_s": 1234.567, "f1_hz": 500})
    lost = plain().correction(9)
    example = plain().with_file(corrections=(moved, lost)).with_result(lost_corrections=[lost.describe()])
    stored = "Corrected /i/ at 1.00 s: end_s set to 1.2, f1_hz set to 500 (why)"
    assert wording.log_entry(stored).endswith(": end moved to 1.2 s, F1 set to 500 Hz (why)")
    assert re.search(
        r"end moved to 1234.567 s, F1 set to 500 Hz why made before.*excluded why NOT APPLIED", record(example)
    )
    assert record(example).count("NOT APPLIED") == 1


def test_the_condition_states_the_noise_that_it_accepts_and_the_method_names_every_model():
    provenance = demo().result.provenance.model_copy(update={"models": {"the voice model": "b" * 64}})
    example = demo().with_result(provenance=provenance)
    said = text_of(example.document().blocks)
    least_db = load_reference().meta.least_snr_db[example.result.scores.condition.channel]
    assert f"only {least_db:.0f} dB above the noise" in said
    assert "b" * 64 in said and f"acoustics version {provenance.extractors['acoustics']}" in said


def test_a_partial_reading_and_overlapping_blocks_are_explained():
    scores = demo().result.scores
    twice = scores.model_copy(update={"methods": {name: rows[:1] * 2 for name, rows in scores.methods.items()}})
    said = text_of(demo().with_result(scores=twice, word_overlap=0.4).document().blocks)
    assert "half by half" in said and "2 blocks" in said and "Blocks may overlap" in said


def test_a_square_table_of_27_l1s_is_cut_into_parts_with_distinct_headings():
    l1s = ["slovak", "slovenian", "malay", "malayalam", "malagasy", *(f"l{n}" for n in range(22))]
    cells = [[f"{row}/{column}" for column in range(27)] for row in range(27)]
    first, second = grids.square(l1s, cells, [[0.0] * 27] * 27)
    assert [a[1:] + b[1:] for a, b in zip(first.rows, second.rows)] == cells
    assert len(set(first.header + second.header) - {""}) == 27 and len(first.header) == 15


def test_the_validation_report_says_what_was_met_in_training_and_what_noise_is_accepted():
    reference = Reference(bundled_path())
    wanted = ("clean-textgrid-same-whole", "call-textgrid-other-half")
    conditions = [each for each in reference.meta.conditions if each.key in wanted]
    reference.meta = reference.meta.model_copy(update={"conditions": conditions})
    validation = validate_reference(reference, systems=["vowels"])
    said = text_of(validation_blocks(validation, reference, ["vowels"]))
    assert "background models were fitted on speakers who between them meet every kind" in said
    assert f"{reference.meta.least_snr_db['clean']:.0f} dB for 'clean'" in said and "it is weighted" in said
    assert not re.findall(r"\b(?:\w+_\w+|textgrid|vowel paper)\b", said)


def test_what_the_first_release_stored_still_renders():
    document = load_document(STORED / "report.json")
    assert render_html(document).encode() == (STORED / "report.html").read_bytes(), "or its drafts cannot be signed"
    assert "about 19 times" in pages_of(document)[0]
    case, result = open_case(STORED), Result.model_validate_json((STORED / "result.json").read_bytes())
    again = case_document(case.file, Analysis(result, demo().tokens[:0]), case.reference(), Laboratory(), document.date)
    assert "about 19 times" in text_of(first_page(again))
