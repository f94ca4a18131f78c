import parselmouth
import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call

from forensic_l1.inputs.alignment import Interval, token_table
from forensic_l1.inputs.exports import elan_bytes, textgrid_bytes
from forensic_l1.inputs.textgrids import list_speakers, read_textgrid
from forensic_l1.inputs.transcripts import read_transcript
from forensic_l1.inputs.turns import Turn, Utterance

UTTERANCES = (Utterance('The "cheese"(?)', "Zoë", 0.5, 2), Utterance("", 'Bo "B"', 1.8, 4))
PHONES = [Interval(1 + k / 8, 1 + (k + 1) / 8, label) for k, label in enumerate("DH AH0 CH IY1 Z".split())]
TOKENS = token_table(PHONES, [Interval(1, 1.25, "the"), Interval(1.25, 1.625, "cheese")])
MARKED = {"Zoë": TOKENS.assign(unsure=TOKENS.word == "cheese")}


def test_a_textgrid_of_several_voices_opens_in_praat_and_reads_back(tmp_path):
    path = tmp_path / "a.TextGrid"
    path.write_bytes(textgrid_bytes(UTTERANCES, MARKED, duration_s=5))
    grid = parselmouth.read(str(path))
    names = [f"{voice} - {role}" for voice in ("Zoë", 'Bo "B"') for role in ("turns", "words", "phones")]
    assert [call(grid, "Get tier name", number) for number in range(1, 7)] == names
    assert call(grid, "Get label of interval", 2, 3) == "cheese(?)"
    alignment = read_textgrid(path, speaker="zoë")
    assert alignment.tokens.equals(TOKENS) and not alignment.notes
    assert alignment.turns == (Turn(0.5, 2, "Zoë"), Turn(1.8, 4, 'Bo "B"'))
    assert alignment.others_s == ((1.8, 4),), "a voice with no phones still overlaps"
    assert list_speakers(path) == ["Zoë"]
    assert read_transcript(path) == UTTERANCES


def test_an_elan_file_opens_in_pympi_and_reads_back(tmp_path):
    path = tmp_path / "a.eaf"
    path.write_bytes(elan_bytes(UTTERANCES, MARKED, duration_s=5, recording_name="a.wav"))
    document = pympi.Elan.Eaf(str(path))
    assert document.get_annotation_data_for_tier("Zoë - words") == [(1000, 1250, "the"), (1250, 1625, "cheese(?)")]
    assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "./a.wav"
    assert read_transcript(path) == UTTERANCES


def test_open_and_overlapping_turns_fit_on_a_tier(tmp_path):
    path = tmp_path / "a.TextGrid"
    written = [Utterance("a", "", 0, 2), Utterance("b", "", 1, 3), Utterance("c", "", 4), Utterance("d", "", 6)]
    path.write_bytes(textgrid_bytes(written, {}, duration_s=9))
    assert read_transcript(path) == (Utterance("a b", "", 0, 3), Utterance("c", "", 4, 6), Utterance("d", "", 6, 9))
    assert list_speakers(path) == []


VOICES = st.sampled_from(["Voice 1", "Notes", "phones", "A - B", "<&>", "王"])


@pytest.mark.parametrize(("name", "write"), [("a.TextGrid", textgrid_bytes), ("a.eaf", elan_bytes)])
@given(turns=st.lists(st.tuples(VOICES, st.text('ab é"<&!', max_size=6)), min_size=1, max_size=5))
def test_any_turns_read_back(tmp_path_factory, name, write, turns):
    written = tuple(Utterance(" ".join(text.split()), voice, k, k + 1) for k, (voice, text) in enumerate(turns))
    path = tmp_path_factory.mktemp("turns") / name
    path.write_bytes(write(written, {}, duration_s=5))
    assert read_transcript(path) == written
