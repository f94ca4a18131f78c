"""How well words are placed when a transcript leaves speech out, adds words or has rough times.

    python benchmarks/alignment.py             faulty transcripts, in three channels
    python benchmarks/alignment.py whole       whole recordings with their true transcripts
    python benchmarks/alignment.py speed       20 minutes of timed lines

A word's true place is where the plain aligner puts it in the clean recording, given the whole text. `--tuning` uses the
speakers and rooms on which the constants were set; without it, none of those is used.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, print_table, require_data
from scipy import signal

from forensic_l1.building.channels import CODECS, NOISES, make_noise, telephone
from forensic_l1.errors import Mismatch
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.inputs.lexicon import pronunciations
from forensic_l1.inputs.spelling import spell_out
from forensic_l1.measure.acoustics.tracks import measure_tracks
from forensic_l1.measure.alignment.aligner import Entry, force, table
from forensic_l1.measure.alignment.placing import Line, Placed, Pronouncer, place_words
from forensic_l1.storage import Array

CLIP_S = 20
TOLERANCE_S = 0.1
CHANNELS = ("clean", "room", "noisy call")
TITLE = "record of an interview held on monday at the central station".split()


@dataclass(frozen=True)
class Reading:
    samples: Array
    words: list[str]
    spans_s: Array
    """Each word's true start and end: NaN if it is not said."""
    lines: list[Line] | None = None
    """Left out when the words have no times."""

    def part(self, first: int, last: int) -> "Reading":
        """These words and their audio, cut in the pauses."""
        cuts_s = np.concatenate([[0], (self.spans_s[:-1, 1] + self.spans_s[1:, 0]) / 2, [len(self.samples) / RATE_HZ]])
        samples = self.samples[int(cuts_s[first] * RATE_HZ) : int(cuts_s[last] * RATE_HZ)]
        return Reading(samples, self.words[first:last], self.spans_s[first:last] - cuts_s[first])

    def pieces(self, count: int) -> list["Reading"]:
        edges = np.linspace(0, len(self.words), count + 1).astype(int)
        return [self.part(first, last) for first, last in zip(edges, edges[1:])]

    def untranscribed(self) -> "Reading":
        return Reading(self.samples, [], np.zeros((0, 2)))


def joined(*parts: Reading) -> Reading:
    starts_s = np.cumsum([0, *(len(part.samples) / RATE_HZ for part in parts)])
    spans_s = np.concatenate([part.spans_s + start_s for part, start_s in zip(parts, starts_s)])
    words = [word for part in parts for word in part.words]
    return Reading(np.concatenate([part.samples for part in parts]), words, spans_s)


def unspoken(words: list[str]) -> Reading:
    return Reading(np.zeros(0, np.float32), words, np.full((len(words), 2), np.nan))


def words_of(path: Path) -> list[str]:
    return spell_out((DATA / "stella.txt" if "archive" in path.parent.name else path.with_suffix(".txt")).read_text())


def plain_alignment(samples: Array, words: list[str]) -> pd.DataFrame:
    entries = [Entry(word, pronunciations(word)) for word in words]
    return table(entries, force(samples, entries, narrowband=False, progress=lambda _: None))


def read(path: Path, seconds: float = CLIP_S) -> Reading:
    samples, words = read_audio(path).samples, words_of(path)
    tokens = plain_alignment(samples, words).groupby("word_index")
    spans_s = np.column_stack([tokens.start_s.min(), tokens.end_s.max()])
    return Reading(samples * (0.05 / samples.std()), words, spans_s).part(0, int((spans_s[:, 1] < seconds).sum()))


def skipping(own: Reading, other: Reading, rng: np.random.Generator) -> Reading:
    first, second, third, fourth = own.pieces(4)
    return joined(first, second.untranscribed(), third, fourth)


def one_sided(own: Reading, other: Reading, rng: np.random.Generator) -> Reading:
    questions = other.pieces(6)
    return joined(*(part for pair in zip(questions, own.pieces(4)) for part in (pair[0].untranscribed(), pair[1])))


def subtitles(own: Reading, other: Reading, rng: np.random.Generator) -> Reading:
    """Lines of 1 to 12 words, with each time up to 0.3 s off."""
    edges = np.cumsum(rng.integers(1, 13, len(own.words)))
    lines = []
    for rows in np.split(np.arange(len(own.words)), edges[edges < len(own.words)]):
        start_s, end_s = own.spans_s[rows[[0, -1]], [0, 1]] + rng.uniform(-0.3, 0.3, 2)
        lines.append(Line(tuple(own.words[row] for row in rows), max(0, start_s), max(start_s + 0.1, end_s)))
    return replace(own, lines=lines)


def stamps(own: Reading, other: Reading, rng: np.random.Generator) -> Reading:
    groups = np.array_split(np.arange(len(own.words)), 4)
    lines = [Line(tuple(own.words[row] for row in rows), np.floor(own.spans_s[rows[0], 0])) for rows in groups]
    return replace(own, lines=lines)


def misheard(own: Reading, other: Reading, rng: np.random.Generator) -> Reading:
    """A quarter of the words are replaced by unrelated ones, which is harder than by ones that sound alike."""
    wrong = rng.random(len(own.words)) < 0.25
    words = [str(rng.choice(other.words)) if is_wrong else word for word, is_wrong in zip(own.words, wrong)]
    timed = subtitles(replace(own, words=words), other, rng)
    return replace(timed, spans_s=np.where(wrong[:, None], np.inf, own.spans_s))


FAULTS: dict[str, Callable[[Reading, Reading, np.random.Generator], Reading]] = {
    "None": lambda own, other, rng: own,
    "A quarter is not transcribed": skipping,
    "A preamble in another voice": lambda own, other, rng: joined(other.untranscribed(), own),
    "One side of an interview": one_sided,
    "A title that is not said": lambda own, other, rng: joined(unspoken(TITLE), own),
    "Subtitles up to 0.3 s off": subtitles,
    "Start stamps in whole seconds": stamps,
    "Subtitles with 25% wrong words": misheard,
    "Another recording's text": lambda own, other, rng: joined(own.untranscribed(), unspoken(other.words)),
}


def through(channel: str, samples: Array, number: int, room: Path) -> Array:
    if channel == "room":
        response = read_audio(room).samples
        heard = signal.fftconvolve(samples, response[np.abs(response).argmax() :])[: len(samples)]
        return (heard * samples.std() / heard.std()).astype(np.float32)
    if channel == "noisy call":
        noise = make_noise(NOISES[number % len(NOISES)], samples, np.random.default_rng(number))
        return telephone(samples + noise * samples.std() / noise.std() / np.sqrt(10), CODECS[number % len(CODECS)])
    return samples


def place(samples: Array, lines: list[Line], *, narrowband: bool = False, generate: bool = True) -> Placed:
    tracks = measure_tracks(samples)
    return place_words(
        samples,
        tracks,
        lines,
        np.ones(len(tracks.mel), bool),
        narrowband=narrowband,
        pronouncer=Pronouncer(generate=generate),
        cache=None,
        threads=1,
        progress=lambda _: None,
    )


def outcome(reading: Reading, *, narrowband: bool) -> Array:
    """The numbers of words judged, misplaced, and said but not placed or excluded; and 1 if the text was refused."""
    true_s = reading.spans_s.mean(axis=1)
    try:
        tokens = place(reading.samples, reading.lines or [Line(tuple(reading.words))], narrowband=narrowband).tokens
    except Mismatch:
        return np.array([(~np.isinf(true_s)).sum(), 0, np.isfinite(true_s).sum(), 1])
    words = tokens.groupby("word_index")
    middles_s = (words.start_s.min() + words.end_s.max()) / 2
    used = tokens.word_index[tokens.excluded == ""].unique()
    found_s = middles_s[used].reindex(range(len(true_s))).to_numpy()
    judged = ~np.isinf(true_s)
    misplaced = judged & np.isfinite(found_s) & ~(np.abs(found_s - true_s) <= TOLERANCE_S)
    return np.array([judged.sum(), misplaced.sum(), (np.isfinite(true_s) & np.isnan(found_s)).sum(), 0])


def speakers(*, tuning: bool) -> list[Path]:
    """In an order in which neighbours read different texts."""
    long = sorted((DATA / "long-readings").glob("*.ogg"))
    if tuning:
        groups = [long[:24:6], sorted((DATA / "archive-more").glob("*.ogg"))[::120]]
    else:
        sentences = [DATA / "sentences" / f"{name}.ogg" for name in ("ABA", "EBVS", "THV")]
        groups = [long[1::14], sorted((DATA / "archive-other").glob("*.ogg"))[5::50], sentences]
    return [path for paths in zip(*groups) for path in paths]


def fault_rows(*, tuning: bool) -> Iterator[list[str]]:
    readings = [read(path) for path in speakers(tuning=tuning)]
    rooms = sorted((DATA / "rooms").glob("*.flac"))[not tuning :: 2]
    for name, fault in FAULTS.items():
        cells = []
        for channel in CHANNELS:
            totals = np.zeros(4, int)
            for number, own in enumerate(readings):
                reading = fault(own, readings[number - 1], np.random.default_rng(number))
                samples = through(channel, reading.samples, number, rooms[number])
                totals += outcome(replace(reading, samples=samples), narrowband=channel == "noisy call")
            words, misplaced, lost, refused = totals
            cells.append(f"{misplaced / words:.1%}, {lost / words:.1%}, {refused} of {len(readings)}")
        yield [name, *cells]


def whole_rows() -> Iterator[list[object]]:
    for folder, step in (("sentences", 1), ("long-readings", 1), ("archive-other", 10)):
        paths = sorted((DATA / folder).glob("*.ogg"))[::step]
        refused, same, word_count, unplaced = 0, 0, 0, 0
        for path in paths:
            samples, words = read_audio(path).samples, words_of(path)
            try:
                placed = place(samples, [Line(tuple(words))], generate=False)
            except Mismatch:
                refused += 1
                continue
            plain = plain_alignment(samples, words)
            same += plain.drop(columns="excluded").equals(placed.tokens.drop(columns="excluded"))
            word_count, unplaced = word_count + len(words), unplaced + placed.unplaced_words
        yield [folder, len(paths), refused, same, f"{unplaced / word_count:.2%}"]


def speed_rows() -> Iterator[list[object]]:
    once = read(DATA / "sentences" / "BWC.ogg", 60)
    reading = joined(*[once] * round(20 * 60 * RATE_HZ / len(once.samples)))
    timed = subtitles(reading, reading, np.random.default_rng(0))
    started_s = time.process_time()
    words, misplaced, lost, _ = outcome(timed, narrowband=False)
    yield [
        len(timed.lines or ()),
        f"{time.process_time() - started_s:.0f}",
        f"{misplaced / words:.1%}",
        f"{lost / words:.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=("faults", "whole", "speed"), default="faults")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    require_data()
    if arguments.part == "faults":
        print(f"Each cell: words misplaced by over {TOLERANCE_S} s, words said but not used, transcripts refused.")
        print_table(["Fault", *CHANNELS], fault_rows(tuning=arguments.tuning))
    elif arguments.part == "whole":
        print_table(["Folder", "Speakers", "Refused", "Same as the plain alignment", "Words unplaced"], whole_rows())
    else:
        print_table(["Lines", "CPU seconds, with the tracks", "Misplaced", "Not used"], speed_rows())


if __name__ == "__main__":
    main()
