import pytest
from hypothesis import given
from hypothesis import strategies as st

from forensic_l1 import InputError
from forensic_l1.inputs import lexicon, phones
from forensic_l1.inputs.pronunciations import parse_pronunciations, read_pronunciations
from forensic_l1.inputs.spelling import spell_out, unsure_words


@pytest.mark.parametrize(
    ("typed", "spoken"),
    [
        ("Well—it’s “blue-green”, Umm...", "well it's blue green um"),
        ("call 0123 [cough] (Laughs) café", "call zero one two three cafe"),
        ("3.5% in 1984, the 3rd", "three point five percent in nineteen eighty four the third"),
        ("$5 million, £1.5bn", "five million dollars one point five billion pounds"),
        ("£2.50, $1, $0.75, €3.00", "two pounds fifty one dollar seventy five cents three euros"),
        ("$1,200 or 20€", "one thousand two hundred dollars or twenty euros"),
        ("$5-10 and a $20 note", "five to ten dollars and a twenty dollar note"),
        ("$1984", "one thousand nine hundred and eighty four dollars"),
        ("the 1990s, 1990's, '90s", "the nineteen nineties nineteen nineties nineties"),
        ("1900s, 2000s, 2010s, her 20s", "nineteen hundreds two thousands twenty tens her twenties"),
        ("10am, 10:05 p.m., 9.30pm, 7:00 AM", "ten a m ten oh five p m nine thirty p m seven a m"),
        ("10:00, 9-5pm, at 5 I am", "ten o'clock nine to five p m at five i am"),
        ("5km, 1 kg, 9mm, 30 mph", "five kilometers one kilogram nine millimeters thirty miles per hour"),
        ("6ft, it was -5°C", "six feet it was minus five degrees celsius"),
        ("1/2, 2½, 1 3/4, 24/7", "one half two and a half one and three quarters twenty four seven"),
        ("5-10, 1990–95, 2-1", "five to ten nineteen ninety to ninety five two one"),
        ("1/2/03", "one two zero three"),
        ("No. 5, at no. 7 now, #2", "number five at number seven now number two"),
        ("No. 5 of us went", "no five of us went"),
        ("He said: yes\nNote: it was (nearly) 10:05", "he said yes note it was nearly ten oh five"),
        ("salt & pepper", "salt and pepper"),
        ("[noise] ...", ""),
    ],
)
def test_text_becomes_the_words_that_were_said(typed, spoken):
    assert spell_out(typed) == spoken.split()
    assert all(map(lexicon.pronunciations, spoken.split()))


def test_unsure_words_stay_parallel_to_the_spoken_words():
    text = "He paid $5 million to Bob(?), in 1984(?) [who(?)] or so"
    marked = [word for word, unsure in zip(spell_out(text), unsure_words(text), strict=True) if unsure]
    assert marked == ["bob", "nineteen", "eighty", "four"]


PIECES = st.sampled_from([*"0123456789.,$£:s'/-½ ", "(?)", "am", "km", "no.", " million", "000"])


@given(st.lists(st.one_of(st.characters(codec="utf-8"), PIECES, PIECES), max_size=30).map("".join))
def test_any_text_gives_plain_words(text):
    words = spell_out(text)
    assert not any(character.isspace() or character.isdecimal() for word in words for character in word)
    assert len(unsure_words(text)) == len(words)


@pytest.mark.parametrize(
    "line",
    [
        ";;; names\nZOELLA  Z OW0 EH1 L AH0 # a name\nZOELLA(2)  Z OW1 L AH0",
        "Zoëlla\t0.99\t0.1\t1.0\t1.0\tz ow0 eh1 l ah0\n<unk>\tspn",
        "zoella z ow ˈɛ l ə",
        "Zoella: /zoʊ.ˈɛlə/",
    ],
)
def test_a_users_dictionary_gives_arpabet(tmp_path, line):
    (tmp_path / "a.dict").write_text(line, "utf-8-sig")
    assert read_pronunciations(tmp_path / "a.dict") == {"zoella": ("Z", "OW0", "EH1", "L", "AH0")}


@pytest.mark.parametrize("line", ["zoella", "zoella Z OH EH L AH", "zoella z ø l a"])
def test_a_bad_pronunciation_names_its_line(line):
    with pytest.raises(InputError, match="a.dict, line 2"):
        parse_pronunciations(f"bob B AA1 B\n{line}", name="a.dict")


@given(st.text(alphabet="abAH01 \t\n#;/(2)ˈəɒ.", max_size=30))
def test_any_dictionary_gives_phones_or_a_message(text):
    try:
        entries = parse_pronunciations(text, name="a.dict")
    except InputError as error:
        assert "a.dict, line" in str(error)
    else:
        assert all(lexicon.without_stress(phone) in phones.SOUNDS for entry in entries.values() for phone in entry)
