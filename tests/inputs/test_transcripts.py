import zipfile

import docx
import pympi
import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forensic_l1 import InputError
from forensic_l1.errors import ChoiceNeeded
from forensic_l1.inputs.alignment import Interval
from forensic_l1.inputs.exports import elan_bytes, textgrid_bytes, textgrid_of_tiers
from forensic_l1.inputs.files import companion_transcript
from forensic_l1.inputs.spelling import spell_out
from forensic_l1.inputs.transcripts import choose_speaker, parse_transcript, read_transcript, speakers_of
from forensic_l1.inputs.turns import Utterance

ASKED, ANSWERED = "Where were you?", "At home, all night."
TIMED = [("Ann", "where were you", 1.5, 3), ("Bo Li", "at home all night", 64, 66.25)]
STARTED = [("Ann", "where were you", 1, None), ("Bo Li", "at home all night", 64, None)]
UNTIMED = [("Ann", "where were you", None, None), ("Bo Li", "at home all night", None, None)]
UNNAMED = [("", *rest) for _, *rest in TIMED]
DIALOGUE = (Utterance(ASKED, "Ann", 1.5, 3), Utterance(ANSWERED, "Bo Li", 64, 66.25))

SRT = "1\n00:00:01,500 --> 00:00:03,000\nAnn: <i>{q}</i>\n\n2\n00:01:04,000 --> 00:01:06,250\nBo Li:\n{a}\n"
VTT = (
    "WEBVTT - Interview\n\nNOTE made on Monday\n\n7f3a/9-0\n00:01.500 --> 00:03.000 align:start\n<v Ann>{q}</v>\n\n"
    "NOTE check this\n\n7f3a/10-0\n00:01:04.000 --> 00:01:06.250\n<v.loud Bo Li>{a}\n"
)
FAVE = "1\tAnn\t1.5\t3\t{q}\nN\tNoise\t4\t5\t{{NS}}\n2\tBo Li\t64\t66.25\t{a}\n"
CHAT = (
    "@UTF8\n@Begin\n@Participants:\tINV Investigator, PAR Participant\n*INV:\twhere were you ? \x151500_3000\x15\n"
    "%com:\tshe leans in\n*PAR:\t&-um <at home> [/] at ho:me xxx (be)cause\n\tgonna [: going to] 0is &=laughs "
    "ice+cream +... \x1564000_66250\x15\n@End\n"
)
RTTM = "SPEAKER a 1 64.0 2.25 <NA> <NA> Bo <NA> <NA>\nSPEAKER a 1 1.5 1.5 <NA> <NA> Ann <NA> <NA>\n"


def heard(utterances):
    return [(each.speaker, " ".join(spell_out(each.text)), each.start_s, each.end_s) for each in utterances]


def parsed(template):
    return heard(parse_transcript(template.format(q=ASKED, a=ANSWERED)))


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("Ann: {q}\nBo Li: {a}", UNTIMED),
        ("Ann:{q}\n\n\nBo Li :\t{a}\n", UNTIMED),
        ("Ann:\n{q}\n\nBo Li:\n{a}", UNTIMED),
        ("**Ann:** {q}\n**Bo Li:** {a}", UNTIMED),
        ("Ann: {q} Bo Li: At home,\nBo Li: all night.", None),
        ("Ann: Where\nwere you?\nBo Li: At home,\n   all night.", UNTIMED),
        ("Record of interview\nDate: 3 May 2021\nTime: 10:05\n\nAnn: {q}\nBo Li: {a}\nEnd of transcript", UNTIMED),
        ("Interviewer: Ann\nInterviewee: Bo Li\n\nAnn: {q}\nBo Li: {a}", UNTIMED),
        ("1  Ann: {q}\n2  Bo Li: At home,\n3  all night.", UNTIMED),
        ("14:32:01 Ann: {q}\n14:33:04 Bo Li: {a}", UNTIMED),
        ("Speaker\tText\nAnn\t{q}\nBo Li\t{a}", UNTIMED),
        ("00:01 Ann: {q}\n01:04 Bo Li: {a}", STARTED),
        ("[00:00:01] Ann: {q}\n[00:01:04] Bo Li: {a}", STARTED),
        ("Ann (00:01):\n{q}\n\nBo Li (01:04):\n{a}", STARTED),
        ("Ann: [00:00:01] {q}\nBo Li: [00:01:04] At home, (01:05) all night.", STARTED),
        ("Ann  0:01\n{q}\n\nBo Li  1:04\n{a}\n\nTranscribed by https://example.org", STARTED),
        ("Meeting\n3 May 2021, 10:05AM\n2m 4s\nAnn started transcription\nAnn   0:01\n{q}\nBo Li   1:04\n{a}", STARTED),
        ("00:00:01 Ann\n{q}\n00:01:04 Bo Li\n{a}", STARTED),
        ("[Ann] 00:00:01\n{q}\n\n[Bo Li] 00:01:04\n{a}", STARTED),
        ("00:01\nAnn: {q}\n01:04\nBo Li: {a}", STARTED),
        ("00:01\tAnn\t{q}\n01:04\tBo Li\t{a}", STARTED),
        ("Tape counter\tPerson speaking\tText\n00:01\tAnn\t{q}\n01:04\tBo Li\tAt home,\n\t\tall night.", STARTED),
        ("0:01\n{q}\n1:04\n{a}", [("", *rest) for _, *rest in STARTED]),
        ("0:0:1.500 --> 0:0:3.0\nAnn\n{q}\n0:1:4.0 --> 0:1:6.250\nBo Li\n{a}", TIMED),
        ("[00:01.500 --> 00:03.000]  {q}\n[01:04.000 --> 01:06.250]  {a}", UNNAMED),
        ("[1.50s -> 3.00s] {q}\n[64.00s -> 66.25s] {a}", UNNAMED),
        ("Ann [1.5 - 3.0]: {q}\nBo Li [64.0 - 66.25]: {a}", TIMED),
        ("start\tend\ttext\n1500\t3000\t{q}\n64000\t66250\t{a}", UNNAMED),
        ("1.500000\t3.000000\tAnn: {q}\n64.000000\t66.250000\tBo Li: {a}", TIMED),
        (
            "Ann\t\t00:00:01.500\t1.5\t00:00:03.000\t3.0\t{q}\nBo Li\t\t00:01:04.000\t64\t00:01:06.250\t66.25\t{a}",
            TIMED,
        ),
        ('Our interview\n\nID\tName\tBeg\tEnd\tText\nA\tAnn\t1,5\t3\t{q}\nB\tBo Li\t64\t66,25\t"{a}"', TIMED),
        ("Ann   0:01 {q}\nBo Li   1:04 {a}", STARTED),
        ("Ann: 00:01\n{q}\nBo Li: 01:04\n{a}", STARTED),
        ("Ann (to the solicitor): {q}\nBo Li [laughs]: {a}", UNTIMED),
        ("1.5 3.0 {q}\n64.0 66.25 {a}", UNNAMED),
        ('speaker,start,end,text\nAnn,1.5,3,{q}\nBo Li,64,66.25,"{a}"', TIMED),
        ("Line\tSpkr\tStTime\tContent\tEnTime\n1\tAnn\t1.5\t{q}\t3\n2\tBo Li\t64\t{a}\t66.25", TIMED),
        (
            "WEBVTT\n\n00:01.500 --> 00:03.000\n \nWhere<00:02.000><c> were you</c>\n\n"
            "00:03.000 --> 00:03.010\nWhere were you\n \n\n01:04.000 --> 01:06.250\nWhere were you\n{a}\n",
            UNNAMED,
        ),
        (FAVE.replace("\t", ";").replace(".", ","), TIMED),
        (FAVE.replace("1.5", "1.50E+00").replace("66.25", "６６．２５").replace("64", "0,064.0"), TIMED),
        ("Ann:\u00a0{q}\n\u200eBo\u00a0Li\u202f: {a}", UNTIMED),
        (FAVE, TIMED),
        (SRT, TIMED),
        (SRT.replace("Ann: ", "").replace("Bo Li:\n", ""), UNNAMED),
        (VTT, TIMED),
        (VTT.replace("<v Ann>", "Ann: ").replace("<v.loud Bo Li>", "Bo Li: "), TIMED),
        (RTTM, [("Ann", "", 1.5, 3), ("Bo", "", 64, 66.25)]),
        (CHAT, [("INV", *TIMED[0][1:]), ("PAR", "um at home at home cause gonna ice cream", 64, 66.25)]),
        (
            "Ann: {q} #00:00:03-0#\nBo Li: {a} #00:01:06-2#",
            [("Ann", "where were you", 0, 3), ("Bo Li", "at home all night", 3, 66.2)],
        ),
    ],
)
def test_each_style_gives_its_speakers_words_and_times(template, expected):
    split = [UNTIMED[0], ("Bo Li", "at home", None, None), ("Bo Li", "all night", None, None)]
    assert parsed(template) == (expected or split)


@pytest.mark.parametrize(
    "label",
    ["Police officer", "Det. Sgt. Smith", "O'Brien", "interviewer", "SPEAKER_00", "S1", "Q", "I", "José de la Cruz"]
    + ["Smith, John (Guest)", "Mr He", "PC 1234 Jones", "王明", "First officer"],
)
@pytest.mark.parametrize("style", ["{}: ", "[{}]: ", "00:12 {}: "])
def test_labels_in_the_usual_styles(label, style):
    text = f"Interview 7\n{style.format(label)}{ASKED}\n{style.format('Bo')}{ANSWERED}"
    assert [each[:2] for each in heard(parse_transcript(text))] == [
        (label, "where were you"),
        ("Bo", "at home all night"),
    ]


@pytest.mark.parametrize(
    ("template", "speakers"),
    [
        ("Q. {q}\nA. {a}", ["Q", "A"]),
        ("Q: {q} A: {a}", ["Q", "A"]),
        ("INTERVIEWER\n{q}\n\nSUSPECT\n{a}", ["INTERVIEWER", "SUSPECT"]),
        ("[SPEAKER_00] {q}\n[SPEAKER_01] {a}", ["SPEAKER_00", "SPEAKER_01"]),
        ("Ann\n{q}\nBo\n{a}\nAnn\n{q}\nBo\n{a}", ["Ann", "Bo"] * 2),
        ("Ann - {q}\nBo - {a}\nANN - {q}\nBo - {a}", ["Ann", "Bo"] * 2),
        ("ann: {q}\nbo: {a}", ["ann", "bo"]),
        ("Q1: {q}\nA1: {a}\nQ2: {q}\nA2: {a}", ["Q", "A"] * 2),
        ("1: {q}\n2: {a}\n1: {q}", ["1", "2", "1"]),
        ("Ann: {q}\nMe: {a}\nSo-yeon: {q}\nMe: {a}", ["Ann", "Me", "So-yeon", "Me"]),
        ("DC Page: {q}\nHe Wei: {a}", ["DC Page", "He Wei"]),
        ("Ann: {q}\nBo (through interpreter): {a}", ["Ann", "Bo (through interpreter)"]),
        ("Speaker 1 00:00:01\n{q}\nSpeaker 2 00:00:09\n{a}", ["Speaker 1", "Speaker 2"]),
        ("0.5 2.0 SPEAKER_00 {q}\n2.5 4.0 SPEAKER_01 {a}", ["SPEAKER_00", "SPEAKER_01"]),
        ("(Speaker 1) {q}\n(Speaker 2) {a}", ["Speaker 1", "Speaker 2"]),
    ],
)
def test_labels_that_only_the_whole_text_shows(template, speakers):
    turns = [each[:2] for each in parsed(template)]
    assert turns == list(zip(speakers, ["where were you", "at home all night"] * 2))


@pytest.mark.parametrize(
    "text",
    [
        "Bring these from the\nstore: Six spoons of peas.",
        "Bring these from the store: six spoons.\nHe said: yes\nNote: it was late.",
        "I spoke to the\nofficer: he was kind.",
        "10:05 was when I left.\nI came back at 11:30\nand slept.",
        "We waited.\nStella: that was her name.",
        "First: buy milk.\nSecond: go home.",
        "Yes\nI was\nNo\nI was not\nYes\nI was\nNo\nI was not",
        "WE CALL IT BEAR\nTOM LIKES DOGS\nWE CALL IT BEAR\nANN RUNS",
        "[Music]\nHello there\n[Applause]\nHello\n[Music]\nbye\n[Applause]\nbye",
        "Red, 3, 4, blue\nand then 5, 6, 7",
        "(Officer nods)\nI left.\n(Suspect coughs)\nI came back.",
        "1. Open the door.\n2. Close it.",
        "\tIt was late.\n\tWe left.",
        "The doctor\ncame late.\nThe police\ncame later.",
    ],
)
def test_prose_is_one_utterance(text):
    assert parse_transcript(text) == (Utterance(text),)


def test_a_colon_or_a_time_within_a_turn_is_speech():
    text = "Ann: What did he\nsay: yes?\nBo: 10:05, he said.\nHe told me: go.\nAnn: When?\nBo: At 11:30\n11:30 it was."
    said = ["what did he say yes", "ten oh five he said he told me go", "when", "at eleven thirty eleven thirty it was"]
    assert heard(parse_transcript(text)) == [(who, each, None, None) for who, each in zip(["Ann", "Bo"] * 2, said)]


def test_a_time_that_is_a_whole_answer_is_speech():
    said = ["When?", "10:30", "And before?", "9:15"]
    turns = tuple(Utterance(text, who) for who, text in zip(["Officer", "Suspect"] * 2, said))
    assert parse_transcript("\n".join(f"{each.speaker}: {each.text}" for each in turns)) == turns


def test_a_subtitle_keeps_its_speaker_until_another_voice_comes_in():
    texts = ["ANN: Where", "were you in\n1999", "- BO: Home.\n- Really?"]
    cues = "".join(f"{k}\n00:00:0{k},000 --> 00:00:0{k},900\n{text}\n\n" for k, text in enumerate(texts, 1))
    assert [(each.speaker, each.text) for each in parse_transcript(cues)] == [
        ("ANN", "Where"),
        ("ANN", "were you in 1999"),
        ("BO", "Home."),
        ("", "Really?"),
    ]


@pytest.mark.parametrize("suffix", [".srt", ".vtt"])
def test_subtitles_from_another_writer(tmp_path, suffix):
    made = pysubs2.SSAFile()
    for each in DIALOGUE:
        made.append(pysubs2.SSAEvent(int(each.start_s * 1000), int(each.end_s * 1000), f"{each.speaker}: {each.text}"))
    made.save(str(tmp_path / f"a{suffix}"))
    assert read_transcript(tmp_path / f"a{suffix}") == DIALOGUE


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("template", [SRT, VTT, FAVE, CHAT, RTTM, "José: {q}\nBo: {a}"])
def test_files_as_windows_saves_them(tmp_path, template, encoding):
    (tmp_path / "a.txt").write_bytes(template.format(q=ASKED, a=ANSWERED).replace("\n", "\r\n").encode(encoding))
    assert heard(read_transcript(tmp_path / "a.txt")) == parsed(template)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "holds no words"),
        ("{\\rtf1 hello}", "not a transcript"),
        (SRT.replace("00:00:03", "00:00:01"), "runs from 1.5 s to 1.0 s"),
        (SRT.replace("06,250", "xx"), "not a subtitle's start and end"),
        ("speaker,start,end,text\nAnn,1,2,well, yes", "more cells"),
        ("05:00 Ann: a\n00:10 Bo: b", "go back from 300 s to 10 s"),
        (FAVE.replace("66.25", "?"), "line 3"),
        (FAVE.replace("1.5", "n/a"), "line 1"),
        (RTTM.replace("a 1 64", "b 1 64"), "several recordings"),
        (RTTM + "SPEAKER a 1 x", "line 3"),
        ("I was at home all night. " * 6 + "\nOfficer: And then?\nI slept.", "has no speaker"),
        ("a " * 2**21, "longer than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_ambiguous_names_its_cause(text, cause):
    with pytest.raises(InputError, match=f"a.txt.*{cause}"):
        parse_transcript(text, name="a.txt")


def word_file(path, paragraphs=(), rows=()):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    table = document.add_table(0, len(rows[0])) if rows else None
    for row in rows:
        for cell, text in zip(table.add_row().cells, row):
            cell.text = text
    document.save(path)
    return path


@pytest.mark.parametrize(
    ("paragraphs", "rows", "expected"),
    [
        (["Interview", f"Ann:\t{ASKED}", "", f"Bo Li:\t{ANSWERED}"], [], UNTIMED),
        ([f"Ann   0:01\n{ASKED}", f"Bo Li   1:04\n{ANSWERED}"], [], STARTED),
        (["Interview"], [["Time", "Speaker", "Text"], ["0:01", "Ann", ASKED], ["1:04", "Bo Li", ANSWERED]], STARTED),
        (["Interview"], [["Ann", ASKED], ["Bo Li", "At home,\nall night."]], UNTIMED),
        ([], [["1.5", "3", "Ann", ASKED], ["64", "66.25", "Bo Li", ANSWERED]], TIMED),
    ],
)
def test_word_paragraphs_and_tables(tmp_path, paragraphs, rows, expected):
    assert heard(read_transcript(word_file(tmp_path / "a.DOCX", paragraphs, rows))) == expected


def test_words_tracked_changes_are_read_as_accepted(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("I was ")
    for change, text in (("w:del", "out"), ("w:ins", "at home")):
        mark = docx.oxml.OxmlElement(change)
        mark.append(paragraph.add_run(text)._r)
        paragraph._p.append(mark)
    document.save(tmp_path / "a.docx")
    assert read_transcript(tmp_path / "a.docx") == (Utterance("I was at home"),)


def test_files_that_would_fill_the_memory_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(40 * 2**20))
    with pytest.raises(InputError, match="unpacks to more than"):
        read_transcript(tmp_path / "a.docx")
    (tmp_path / "a.eaf").write_text('<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><a>&d;</a>', "utf-16")
    with pytest.raises(InputError, match="DOCTYPE"):
        read_transcript(tmp_path / "a.eaf")


def test_elan_speech_is_told_from_its_other_tiers(tmp_path):
    made = pympi.Elan.Eaf()
    made.add_linguistic_type("attached", "Symbolic_Association", timealignable=False)
    made.add_linked_file("file:///a.wav", time_origin="500")
    for name, who in (("A", "Ann"), ("ref@B", "Bo Li"), ("Comments", None), ("gesture", "Ann")):
        made.add_tier(name, part=who)
    for name, parent in (("tx@B", "ref@B"), ("German", "A")):
        made.add_tier(name, "attached", parent)
    made.add_annotation("A", 1000, 2500, ASKED)
    made.add_annotation("ref@B", 63500, 65750, "B.001")
    made.add_annotation("Comments", 0, 900, "a door")
    made.add_annotation("gesture", 0, 900, "points")
    made.add_ref_annotation("tx@B", "ref@B", 64000, ANSWERED)
    made.add_ref_annotation("German", "A", 2000, "Wo warst du?")
    made.to_file(str(tmp_path / "a.eaf"))
    assert read_transcript(tmp_path / "a.eaf") == DIALOGUE


@pytest.mark.parametrize(
    "tiers",
    [
        {"Ann": [Interval(1.5, 3, ASKED)], "Bo Li": [Interval(64, 66.25, ANSWERED)], "notes": [Interval(0, 1, "door")]},
        {"transcript": [Interval(1.5, 3, f"Ann: {ASKED}"), Interval(64, 66.25, f"Bo Li: {ANSWERED}")]},
        {
            "Ann - words": [Interval(1.5, 2, "where"), Interval(2, 2.4, "were"), Interval(2.5, 3, "you")],
            "Bo Li - words": [Interval(64, 65, "at")],
            "Bo Li - utterances": [Interval(64, 66.25, ANSWERED)],
        },
    ],
)
def test_a_textgrid_without_phones_is_a_transcript(tmp_path, tiers):
    (tmp_path / "a.TextGrid").write_bytes(textgrid_of_tiers(tiers, duration_s=70))
    assert heard(read_transcript(tmp_path / "a.TextGrid")) == TIMED


def test_a_tier_of_unknown_purpose_is_not_taken_for_the_only_speaker(tmp_path):
    tiers = {"words": [Interval(0, 1, "pot")], "vot": [Interval(0, 0.1, "long")]}
    (tmp_path / "a.TextGrid").write_bytes(textgrid_of_tiers(tiers, duration_s=1))
    assert speakers_of(read_transcript(tmp_path / "a.TextGrid")) == ["words", "vot"]


def test_the_meetings_turns_are_read(shared):
    for path in (shared / "meetings").glob("*.rttm"):
        utterances = read_transcript(path)
        assert len(utterances) == len(path.read_text().splitlines())
        assert 2 <= len(speakers_of(utterances)) <= 4


def test_a_typed_name_finds_its_speaker():
    speakers = ["SPEAKER_01", "O’Brien", "ann", "Ann"]
    assert choose_speaker(speakers, " speaker 01", name="a") == "SPEAKER_01"
    assert choose_speaker(speakers, "o'brien:", name="a") == "O’Brien"
    assert choose_speaker(speakers, "Ann", name="a") == "Ann"
    for typed in (None, "ANN", "Bo"):
        with pytest.raises(ChoiceNeeded, match="'SPEAKER_01', 'O’Brien'"):
            choose_speaker(speakers, typed, name="a")


def test_the_richest_transcript_beside_a_recording_is_found(tmp_path):
    assert companion_transcript(tmp_path / "a.wav") is None
    for name in ("a.rttm", "a.lab", "a.TXT", "a.srt", "a.eaf"):
        (tmp_path / name).write_text("words")
        assert companion_transcript(tmp_path / "a.wav").samefile(tmp_path / name)


WORDS = st.lists(
    st.sampled_from("we went at 10:05 to the store: Bob's café it, was $5".split()), min_size=2, max_size=8
)
NAMES = st.sampled_from(["Ann", "Police officer", "SPEAKER_01", "Det. Sgt. O'Brien"])
STYLES = {
    "{who}: {text}\n": 0,
    "[00:{k:02}:00] {who}:\n{text}\n\n": 1,
    "{k}\n00:{k:02}:00,000 --> 00:{k:02}:30,000\n{who}: {text}\n\n": 2,
    "x\t{who}\t{start}\t{end}\t{text}\n": 2,
}


@given(st.lists(st.tuples(NAMES, WORDS), min_size=2, max_size=6), st.sampled_from(list(STYLES)))
def test_any_dialogue_reads_back(turns, style):
    texts = [(who, f"so {' '.join(words)} then.") for who, words in turns]
    written = [
        style.format(k=k, who=who, text=text, start=60 * k, end=60 * k + 30) for k, (who, text) in enumerate(texts)
    ]
    expected = [Utterance(text, who, *(60 * k, 60 * k + 30)[: STYLES[style]]) for k, (who, text) in enumerate(texts)]
    assert list(parse_transcript("".join(written))) == expected


def assert_read_or_refused(path):
    try:
        utterances = read_transcript(path)
    except InputError as error:
        assert path.name in str(error)
    else:
        assert utterances and all(each.end_s is None or 0 <= each.start_s <= each.end_s for each in utterances)


JUNK = st.text(alphabet='\t\n :.,-<>[]"09é@*\x15', max_size=5)


@given(st.sampled_from([SRT, VTT, FAVE, CHAT, RTTM, "Ann  0:01\n{q}\n[01:04] Bo: {a}"]), st.integers(0, 999), JUNK)
def test_damaged_text_gives_utterances_or_a_message(tmp_path_factory, template, place, junk):
    text, path = template.format(q=ASKED, a=ANSWERED), tmp_path_factory.mktemp("fuzz") / "a.txt"
    place %= len(text)
    path.write_text(text[:place] + junk + text[place + 2 :], "utf-8")
    assert_read_or_refused(path)


@given(st.sampled_from(["a.eaf", "a.TextGrid", "a.docx"]), st.floats(0, 1), JUNK)
def test_a_damaged_document_gives_utterances_or_a_message(tmp_path_factory, name, share, junk):
    path = tmp_path_factory.mktemp("fuzz") / name
    if name == "a.docx":
        content = word_file(path, [f"Ann: {ASKED}"]).read_bytes()
    else:
        content = (elan_bytes if name == "a.eaf" else textgrid_bytes)(DIALOGUE, {}, duration_s=70)
    place = int(share * len(content))
    path.write_bytes(content[:place] + junk.encode() + content[place + len(junk) :])
    assert_read_or_refused(path)
