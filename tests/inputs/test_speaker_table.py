import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forensic_l1 import InputError
from forensic_l1.inputs.speaker_table import read_speaker_table, select_speakers

EXPECTED = [
    {"speaker": "José", "l1": "spanish", "sex": "male", "age": "31"},
    {"speaker": "007", "l1": "na", "sex": "female", "age": "45"},
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "speaker,l1,sex,age\nJosé,spanish,male,31\n007,NA,female,45\n",
        "Our corpus;;;\r\n\r\nSpeaker;L1;Sex;Age\r\nJosé;Spanish ;M;31\r\n;;;\r\n007;NA;F;45\r\n",
        'sep=\t\n"speaker"\t"l1"\tsex\tage\t\nJosé\tSPANISH\tmale\t31\t\n007\tna\tfemale\t45\t',
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text, encoding):
    (tmp_path / "speakers.csv").write_bytes(text.encode(encoding))
    assert read_speaker_table(tmp_path / "speakers.csv").to_dict("records") == EXPECTED


def test_utf_8_is_never_taken_for_another_encoding(tmp_path):
    (tmp_path / "s.csv").write_text("speaker,l1\n疾甘拦滇疾甘拦滇,Ａrabic.\n", "utf-8")
    assert read_speaker_table(tmp_path / "s.csv").values.tolist() == [["疾甘拦滇疾甘拦滇", "arabic"]]


def test_a_workbook_gives_the_same_table(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Corpus"],
        [],
        ["Speaker", "L1", "Sex", "Age"],
        ["José", "Spanish", "male", 31],
        ["007", "NA", "female", 45.0],
    ):
        book.active.append(row)
    book.save(tmp_path / "speakers.xlsx")
    assert read_speaker_table(tmp_path / "speakers.xlsx").to_dict("records") == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,language\na,b", "no row names"),
        ("speaker,l1\na,x\na,y", "row 3: a is listed twice"),
        ("speaker,l1\na,", "blank"),
        ("speaker,l1\na,x,y", "more cells"),
    ],
)
def test_an_ambiguous_table_names_the_cause(tmp_path, text, cause):
    (tmp_path / "speakers.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_speaker_table(tmp_path / "speakers.csv")


def test_speakers_are_selected_by_any_column(tmp_path):
    (tmp_path / "s.csv").write_text("speaker;l1;age\na;x;9\nb;x;30,5\nc;y;50\n")
    table = read_speaker_table(tmp_path / "s.csv")
    assert list(select_speakers(table, ["L1=X,y", "age>10", "speaker!=C"]).speaker) == ["b"]
    with pytest.raises(InputError, match="speaker, l1, age"):
        select_speakers(table, ["height=2"])


@given(st.text(alphabet='speakrl1,;\t"\n\r é', max_size=40))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("fuzz") / "s.csv"
    path.write_bytes(f"speaker,l1\n{text}".encode())
    try:
        assert read_speaker_table(path).l1.all()
    except InputError as error:
        assert "s.csv" in str(error)
