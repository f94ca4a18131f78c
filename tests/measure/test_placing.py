"""Real speech comes from ../shared, and its true word times from MFA's TextGrids."""

import itertools

import numpy as np
import pandas as pd
import pytest
import synth

from forensic_l1.errors import Mismatch
from forensic_l1.inputs.audio import read_audio
from forensic_l1.inputs.lexicon import pronunciations
from forensic_l1.inputs.spelling import spell_out
from forensic_l1.inputs.textgrids import read_textgrid
from forensic_l1.measure.acoustics.quality import frames_within
from forensic_l1.measure.acoustics.tracks import measure_tracks
from forensic_l1.measure.alignment import placing, trellis
from forensic_l1.measure.alignment.aligner import Entry, force, table
from forensic_l1.measure.alignment.fit import fitted
from forensic_l1.measure.alignment.lines import sections_of
from forensic_l1.measure.alignment.placing import Line, Pronouncer, place_words

OTHER_TEXT = tuple(spell_out("Record of an interview held on Monday at the central station, room twelve"))


class Reading:
    def __init__(self, path):
        self.samples = read_audio(path).samples
        words = read_textgrid(path.with_suffix(".TextGrid")).tokens.groupby("word_index")
        self.words = tuple(words.word.first())
        self.starts_s, self.ends_s = words.start_s.min().to_numpy(), words.end_s.max().to_numpy()
        self.middles_s = (self.starts_s + self.ends_s) / 2

    def lines(self, size, late_s=0.0):
        edges = [*range(0, len(self.words), size), len(self.words)]
        return [
            Line(self.words[a:b], self.starts_s[a] + late_s, self.ends_s[b - 1] + late_s)
            for a, b in itertools.pairwise(edges)
        ]


@pytest.fixture(scope="module")
def reading(shared):
    return Reading(shared / "archive-other" / "afrikaans2.ogg")


def place(samples, lines, ranges_s=((0, 1e4),), **changes):
    tracks = measure_tracks(samples)
    allowed = frames_within(*np.array(ranges_s).T, len(tracks.mel))
    settings = {"pronouncer": Pronouncer(), "cache": None, "threads": 1, "progress": lambda _: None}
    placed = place_words(samples, tracks, lines, allowed, narrowband=False, **settings | changes)
    tokens = placed.tokens
    assert (tokens.end_s > tokens.start_s).all() and (tokens.start_s[1:].to_numpy() >= tokens.end_s[:-1]).all()
    words = tokens.groupby("word_index")
    assert allowed[frames_within(words.start_s.min(), words.end_s.max(), len(allowed))].all()
    assert words.ngroups + placed.unplaced_words == sum(len(line.words) for line in lines)
    return placed


def errors_s(placed, middles_s):
    """How far each word is from its true middle: NaN if it was not placed."""
    words = placed.tokens.groupby("word_index")
    found_s = ((words.start_s.min() + words.end_s.max()) / 2).reindex(range(len(middles_s)))
    return np.abs(found_s.to_numpy() - middles_s)


def test_a_transcript_that_covers_its_speech_gives_the_plain_alignment(reading):
    words = [word.replace("snake", "snaik") for word in reading.words]
    placed = place(reading.samples, [Line(tuple(words))], pronouncer=Pronouncer(generate=False))
    entries = [Entry(word, pronunciations(word)) for word in words]
    plain = table(entries, force(reading.samples, entries, narrowband=False, progress=lambda _: None))
    expected = fitted(measure_tracks(reading.samples), plain, narrowband=False, find_offset=False)[0]
    pd.testing.assert_frame_equal(placed.tokens, expected)
    assert (placed.untranscribed_s, placed.generated.any(), "spn" in set(plain.label)) == ((), False, True)


def test_generated_and_own_pronunciations_are_measured_and_told_apart(reading):
    words = tuple(word.replace("snake", "snaik").replace("frog", "phroag") for word in reading.words)
    placed = place(reading.samples, [Line(words)], pronouncer=Pronouncer({"phroag": ("F", "R", "AO1", "G")}))
    tokens = placed.tokens
    assert " ".join(tokens.label[placed.generated]) == "S N EY1 K"
    assert " ".join(tokens.label[tokens.word == "phroag"]) == "F R AO1 G"
    assert (tokens.excluded == "").all()


@pytest.mark.parametrize(("first", "last"), [(0, 30), (20, 35), (45, 69)])
def test_speech_that_is_not_transcribed_misplaces_nothing_and_is_listed(reading, first, last):
    kept = np.delete(np.arange(len(reading.words)), range(first, last))
    placed = place(reading.samples, [Line(tuple(reading.words[index] for index in kept))])
    assert (errors_s(placed, reading.middles_s[kept]) < 0.1).all()
    spans_s = np.array(placed.untranscribed_s)
    assert (spans_s.min(), spans_s.max()) == pytest.approx((reading.starts_s[first], reading.ends_s[last - 1]), abs=0.4)


def test_a_long_preamble_in_another_voice_and_a_title_misplace_nothing(reading, shared):
    preamble = read_audio(shared / "sentences" / "BWC.ogg").samples[: 50 * 16000]
    placed = place(np.concatenate([preamble, reading.samples]), [Line(OTHER_TEXT), Line(reading.words)])
    errors = errors_s(placed, np.append(np.zeros(len(OTHER_TEXT)), 50 + reading.middles_s))
    assert placed.unplaced_words == len(OTHER_TEXT)
    assert (errors[len(OTHER_TEXT) :] < 0.1).all()


def test_text_outside_the_ranges_is_unplaced_and_no_word_spans_a_gap(reading):
    ranges_s = ((0, reading.middles_s[11]), (reading.middles_s[42], reading.ends_s[60]))
    errors = errors_s(place(reading.samples, [Line(reading.words)], ranges_s), reading.middles_s)
    assert (errors[:11] < 0.1).all() and (errors[43:60] < 0.1).all()
    assert np.isnan(errors[13:41]).all() and np.isnan(errors[62:]).all()


@pytest.mark.parametrize(("size", "late_s"), [(10, 0), (7, 0.3), (7, -0.3), (1, 0)])
def test_timed_lines_are_placed_though_their_times_are_off(reading, size, late_s):
    errors = errors_s(place(reading.samples, reading.lines(size, late_s)), reading.middles_s)
    assert np.mean(errors < 0.1) > (0.95 if size > 1 else 0.85)
    assert np.nanmax(errors) < 0.2


def test_stamps_in_whole_seconds_mix_with_lines_that_have_no_time(reading):
    lines = [Line(line.words, None if n % 3 == 1 else int(line.start_s)) for n, line in enumerate(reading.lines(10))]
    errors = errors_s(place(reading.samples, lines), reading.middles_s)
    assert np.nanmax(errors) < 0.1 and np.isnan(errors).sum() <= 1


def test_a_line_that_is_not_said_spoils_no_other(reading):
    lines = reading.lines(10)
    lines[2] = Line(OTHER_TEXT[:10], lines[2].start_s, lines[2].end_s)
    lines += [Line(("yes",), 500, 501), Line((), 3, 4)]
    errors = errors_s(place(reading.samples, lines), reading.middles_s)
    assert np.isnan(errors[20:30]).all()
    assert (np.delete(errors, range(20, 30)) < 0.15).all()


@pytest.mark.parametrize("timed", [False, True])
def test_another_recordings_text_is_refused(reading, shared, timed):
    words = tuple(spell_out((shared / "sentences" / "BWC.txt").read_text()))
    lines = [Line(words[10 * n : 10 * n + 10], *([3 * n, 3 * n + 3] if timed else [])) for n in range(7)]
    with pytest.raises(Mismatch, match="belong together"):
        place(reading.samples, lines)


@pytest.mark.parametrize("ranges_s", [((0, 10),), ((1, 1.02),), ((50, 60),)])
def test_words_are_not_found_in_silence(ranges_s):
    with pytest.raises(Mismatch):
        place(synth.silence(3).astype(np.float32), [Line(OTHER_TEXT)], ranges_s)


def test_editing_one_line_aligns_only_that_line_again(recording, tmp_path, monkeypatch):
    demo = Reading(recording)
    lines = demo.lines(8)[:4]
    first = place(demo.samples, lines, cache=tmp_path)
    assert np.mean(errors_s(first, demo.middles_s[:32]) < 0.1) > 0.9
    aligned, align_passage = [], placing.align_passage
    monkeypatch.setattr(placing, "align_passage", lambda *given: aligned.append(given[0]) or align_passage(*given))
    pd.testing.assert_frame_equal(place(demo.samples, lines, cache=tmp_path).tokens, first.tokens)
    lines[1] = Line(lines[1].words[:-1], lines[1].start_s, lines[1].end_s)
    place(demo.samples, lines, cache=tmp_path)
    assert [tuple(entry.spelling for entry in each.entries) for each in aligned] == [lines[1].words]


def test_several_processes_give_the_same_tokens(reading, monkeypatch):
    monkeypatch.setattr(placing, "_MIN_FRAMES_TO_SPREAD", 0)
    lines = reading.lines(10)[:3]
    pd.testing.assert_frame_equal(*(place(reading.samples, lines, threads=threads).tokens for threads in (0, 1)))


def test_a_missing_time_comes_from_the_neighbouring_lines():
    lines = [
        Line(("a",)),
        Line(("b",), 2, 3),
        Line(("c",)),
        Line(("d",), 5),
        Line(("e",)),
        Line((), 7),
        Line(("f",), 8),
    ]
    sections = sections_of(lines, 1000)
    assert [list(each.word_indices) for each in sections] == [[0], [1], [2], [3, 4], [5]]
    assert [(each.frames.start, each.frames.stop) for each in sections] == [
        (0, 200),
        (200, 300),
        (300, 500),
        (500, 700),
        (800, 1000),
    ]


def test_the_trellis_finds_a_planted_path_whether_or_not_it_keeps_its_scores(monkeypatch):
    pauses = np.array([0, 4, 8, 12])
    search = trellis.Trellis(np.arange(17), pauses, np.ones(13), np.arange(4.0), np.full((600, 2), 2.0))
    off_text_before_third_word = 13 + 2
    planted = np.repeat([0, 1, 2, 3, 4, off_text_before_third_word, 8, 9, 11, 12], 60)
    evidence = np.where(planted[:, None] == np.arange(17), 1, -10).astype(np.float32)
    for kept_cells in (10**9, 0):
        monkeypatch.setattr(trellis, "_KEPT_CELLS", kept_cells)
        path, score = search.best_path(evidence.__getitem__)
        assert path.tolist() == planted.tolist()
        assert score == 600 - 2 * 2 - 1 - 1
