import csv

import parselmouth
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call

from forensic_l1 import InputError
from forensic_l1.errors import ChoiceNeeded
from forensic_l1.inputs.textgrids import list_speakers, read_textgrid, read_tiers, write_textgrid

ARPABET = "DH AH0 CH IY1 Z".split()


def grid(path, tiers, form="text"):
    made = call("Create TextGrid", 0, 1, " ".join(f"t{number}" for number in range(len(tiers))), "")
    for number, (name, labels) in enumerate(tiers, 1):
        call(made, "Set tier name", number, name)
        for place, label in enumerate(labels, 1):
            if place > 1:
                call(made, "Insert boundary", number, (place - 1) / len(labels))
            call(made, "Set interval text", number, place, label)
    call(made, f"Save as {form} file", str(path))
    return path


@pytest.mark.parametrize("form", ["text", "short text", "binary"])
@pytest.mark.parametrize(
    "labels",
    [ARPABET, "ð ə tʃ ˈiː z".split(), "D @ tS i: z".split(), r"\dh \sw t\sh i z".split(), "dh ah0 ch iy1 z".split()],
)
def test_every_form_and_phone_set_gives_the_same_sounds(tmp_path, form, labels):
    tokens = read_textgrid(grid(tmp_path / "a.TextGrid", [("phones", labels)], form)).tokens
    assert list(tokens.sound) == ["DH", "AX", "CH", "IY", "Z"]
    assert list(tokens.start_s) == pytest.approx([0, 0.2, 0.4, 0.6, 0.8])


@pytest.mark.parametrize(
    ("words", "phones"), [("words", "phones"), ("Ann - word", "Ann - phone"), ("ORT-MAU", "MAU"), ("Words", "PHONES")]
)
def test_aligners_tier_names_are_understood(tmp_path, words, phones):
    tokens = read_textgrid(
        grid(tmp_path / "a.TextGrid", [("notes", ["x"]), (phones, "DH AH".split()), (words, ["The,"])])
    ).tokens
    assert list(tokens.word) == ["the", "the"]
    assert list(tokens.sound) == ["DH", "AX"], "the dictionary supplies the missing stress"


def test_an_unknown_label_is_reported_and_not_guessed(tmp_path):
    alignment = read_textgrid(grid(tmp_path / "a.TextGrid", [("phones", [*ARPABET, *ARPABET, "PT", "spn", "sil"])]))
    assert list(alignment.tokens.excluded[-2:]) == ["unknown phone label 'PT'", "unknown word or noise"]
    assert "'PT'" in alignment.notes[0]


def test_several_speakers_must_be_chosen_between(tmp_path):
    path = grid(tmp_path / "a.TextGrid", [("Ann - phones", ARPABET), ("Bo - phones", ["", "S"])])
    with pytest.raises(ChoiceNeeded, match="'Ann', 'Bo'"):
        read_textgrid(path)
    assert list(read_textgrid(path, speaker="bo").tokens.phone) == ["S"]
    assert read_textgrid(path, speaker="Ann").others_s == ((0.5, 1.0),)


def test_a_written_grid_opens_in_praat_with_the_same_tokens(tmp_path):
    tokens = read_textgrid(grid(tmp_path / "a.TextGrid", [("words", ["é"]), ("phones", "ð ə tʃ i z".split())])).tokens
    write_textgrid(tmp_path / "b.TextGrid", tokens, duration_s=2)
    assert call(parselmouth.read(str(tmp_path / "b.TextGrid")), "Get number of intervals", 2) == 6
    assert read_textgrid(tmp_path / "b.TextGrid").tokens.round(4).equals(tokens.round(4))


def test_the_manifests_files_give_their_phones_or_say_what_is_missing(shared):
    for entry in csv.DictReader((shared / "textgrids" / "manifest.csv").read_text("utf-8").splitlines()):
        path = shared / "textgrids" / entry["file"]
        if entry["has_english_phone_tier"] == "yes":
            found = sum(len(read_textgrid(path, speaker=each).tokens) for each in list_speakers(path))
            tiers = [tier for tier in read_tiers(path, path.name) if tier.role == "phones" and "Noise" not in tier.name]
            labels = [each.label for tier in tiers for each in tier.intervals]
            pauses = sum(label in ("sil", "sp", "<p:>", "<SIL>", "#", "_") for label in labels)
            assert found + pauses == int(entry["n_phone_intervals"]), entry["file"]
        elif entry["phone_tiers"] == "[]":
            with pytest.raises(InputError, match="no phone tier|cannot read|not English"):
                read_textgrid(path)


@given(
    st.integers(0, 700), st.sampled_from(["", "-1", "9e99", '"', "\n", "--undefined--", "0", "\x00"]), st.integers(0, 8)
)
def test_a_damaged_grid_gives_tokens_or_a_message(tmp_path_factory, place, junk, cut):
    path = grid(
        tmp_path_factory.mktemp("fuzz") / "a.TextGrid",
        [("words", ["the", "cheese"]), ("phones", ARPABET)],
        "short text",
    )
    text = path.read_text()
    place %= len(text)
    path.write_text(text[:place] + junk + text[place + cut :])
    try:
        tokens = read_textgrid(path).tokens
        assert (tokens.end_s > tokens.start_s)[tokens.excluded == ""].all()
    except InputError as error:
        assert "a.TextGrid" in str(error)


@pytest.mark.parametrize(
    ("words", "phones"),
    [
        ("words", "Ann - phones"),
        ("Ann - words", "phones"),
        ("ann_word", "Phones Ann"),
        ("words@Ann", "Ann (phones)"),
        ("AnnWords", "Ann - phones"),
        ("Ann Lee - words", "AL - phones"),
    ],
)
def test_tiers_named_in_different_styles_go_together(tmp_path, words, phones):
    tiers = [(words, ["the", ""]), (phones, ["DH", "AH", "", ""]), ("Bo - words", ["", "see"])]
    tiers.append(("Bo - phones", ["", "", "S", "IY"]))
    path = grid(tmp_path / "a.TextGrid", tiers)
    assert [set(read_textgrid(path, speaker=each).tokens.word) for each in list_speakers(path)] == [{"the"}, {"see"}]


def test_tiers_with_the_same_names_are_paired_by_their_boundaries(tmp_path):
    tiers = [("words", ["the", ""]), ("words", ["", "see"]), ("phones", ["", "", "S", "IY"])]
    path = grid(tmp_path / "a.TextGrid", [*tiers, ("phones", ["DH", "AH", "", ""])])
    assert set(read_textgrid(path, speaker="tier 3").tokens.word) == {"see"}
    assert set(read_textgrid(path, speaker="Tier 4").tokens.word) == {"the"}


def test_words_are_not_lost_without_a_note(tmp_path):
    alignment = read_textgrid(grid(tmp_path / "a.TextGrid", [("Wörter", ["the"]), ("phones", ["DH", "AH"])]))
    assert "without words" in alignment.notes[0] and "'Wörter'" in alignment.notes[0]


@pytest.mark.parametrize("pause", ["[SIL]", "<sp>", "(sil)", "{silence}", "!SIL", "[pause]"])
def test_bracketed_silences_are_pauses(tmp_path, pause):
    tiers = [("words", [pause, "pause"]), ("phones", [pause] * 3 + ["P", "AO1", "Z"])]
    alignment = read_textgrid(grid(tmp_path / "a.TextGrid", tiers))
    assert list(alignment.tokens.word) == ["pause"] * 3 and not alignment.notes


@pytest.mark.parametrize(
    ("word", "labels", "vowel"),
    [("store", "s t ɒ ɹ", "AO"), ("lot", "l ɒ t", "AA"), ("sorry", "s ɒ ɹ i", "AA"), ("zorp", "z ɒ ɹ p", "AO")],
)
def test_the_word_decides_mfas_open_back_vowel(tmp_path, word, labels, vowel):
    tokens = read_textgrid(grid(tmp_path / "a.TextGrid", [("words", [word]), ("phones", labels.split())])).tokens
    assert list(tokens.phone[tokens.label == "ɒ"]) == [vowel]
