"""Automatic words, the check that speech is English, and the search for copies.

    python benchmarks/transcription.py [PART ...] [--tuning] [--every N] [--cache FOLDER]

Thresholds were set on every second speaker, sentence, room and noise. The figures come from the others, unless
`--tuning` is given. All parts together take about 20 minutes of one core.
"""

import argparse
import os
import pickle
import resource
import subprocess
import sys
import time
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import textgrid
from common import DATA, print_table, require_data
from scipy import signal

from forensic_l1.building.channels import CODECS, telephone
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.inputs.spelling import UNSURE, spell_out
from forensic_l1.measure.acoustics.quality import detect_speech, frames_within
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP
from forensic_l1.measure.acoustics.tracks import Tracks, measure_tracks
from forensic_l1.measure.transcription import MODEL, listen, repeated_frames
from forensic_l1.measure.transcription.whisper import Whisper

CHANNELS = ("clean", "room", "telephone")
EXCERPT_S = 14
"""Of each English recording. Short ones are the harder test, since the check has less context."""
ROOM_SNR_DB = 15
LANGUAGES = {"de": "German", "es": "Spanish", "fr": "French", "pt": "Portuguese"}
ALSO_TUNED_ON = {"BWC", "so0120", "so0482", "thai1", "thai2", "somali1", "amharic1", "amharic3", "nepali1", "bengali1"}
ALSO_TUNED_ON |= {"mongolian1", "khmer1", "so9604", "fleurs-es-000"}
options = argparse.Namespace(tuning=False, every=1, cache=None)


def half(folder, pattern="*.ogg"):
    paths = sorted((DATA / folder).glob(pattern))
    return [path for n, path in enumerate(paths) if (n % 2 == 0 or path.stem in ALSO_TUNED_ON) == options.tuning]


def numbered(items):
    """Those that `--every` leaves, each with the number that chooses its channel."""
    return list(enumerate(items))[:: options.every]


def late_learners(count):
    """The archive gives no ratings of accent, so the strongest are taken to be those who began English latest."""
    table = pd.read_csv(DATA / "archive-more/speakers.csv").sort_values("age_of_english_onset", kind="stable")
    paths = {path.stem: path for path in half("archive-more")}
    return [paths[name] for name in table.dropna(subset="age_of_english_onset").speaker if name in paths][-count:]


def read(path, seconds=None):
    samples = read_audio(path, channel=1).samples[: seconds and seconds * RATE_HZ]
    return samples * np.float32(0.05 / samples.std())


def through(samples, channel, seed):
    if channel == "telephone":
        return telephone(samples, CODECS[seed % len(CODECS)])
    if channel == "room":
        rooms, noises = half("rooms", "*.flac"), half("noises")
        response = read(rooms[seed % len(rooms)])
        samples = signal.fftconvolve(samples, response[np.abs(response).argmax() :])[: len(samples)]
        noise = np.resize(read(noises[seed % len(noises)]), len(samples))
        samples = samples / samples.std() + noise / noise.std() * 10 ** (-ROOM_SNR_DB / 20)
        return (0.05 * samples).astype(np.float32)
    return samples


def tracked(samples):
    tracks = measure_tracks(samples)
    return tracks, detect_speech(tracks, np.ones(len(tracks.mel), bool))


def hear(samples, *, breaks=None, threads=1, fresh=False):
    """What is heard, the frames of speech, and those of them that are left as English."""
    _, speech = tracked(samples)
    settings = {"model": model(), "threads": threads, "cache": None if fresh else options.cache}
    breaks = np.zeros_like(speech) if breaks is None else breaks[: len(speech)]
    hearing = listen(samples, speech, breaks, progress=lambda _: None, **settings)
    spans = np.array([(each.start_s, each.end_s) for each in hearing.not_english]).reshape(-1, 2)
    return hearing, speech, speech & ~frames_within(*spans.T, len(speech))


@cache
def model():
    return MODEL.get(lambda *_: None)


def left_row(name, recordings):
    counts = np.array([[each.sum() for each in hear(samples)[1:]] for samples in recordings]) / FRAMES_PER_S
    speech_s, left_s = counts.T
    shares = left_s / speech_s
    total = f"{left_s.sum() / speech_s.sum():.1%}"
    return name, len(counts), f"{speech_s.sum():.0f}", total, f"{shares.min():.0%} to {shares.max():.0%}"


LEFT_HEADER = ("Material", "Recordings", "Speech, s", "Left as English", "By recording")


def accents():
    groups = (
        ("sentences", half("sentences"), EXCERPT_S, ("clean",)),
        ("long-readings", half("long-readings"), EXCERPT_S, ("clean",)),
        ("sentences", half("sentences")[:4], EXCERPT_S, CHANNELS[1:]),
        ("long-readings", half("long-readings")[:8], EXCERPT_S, CHANNELS[1:]),
        ("archive-more, latest learners", late_learners(8), EXCERPT_S, CHANNELS),
    )
    print_table(
        LEFT_HEADER,
        (
            left_row(f"{name}, {channel}", (through(read(path, seconds), channel, n) for n, path in numbered(paths)))
            for name, paths, seconds, channels in groups
            for channel in channels
        ),
    )


def foreign():
    paths = half("not-english")
    joined = [np.concatenate([read(path) for path in paths if f"-{code}-" in path.name]) for code in LANGUAGES]
    paths = [path for _, path in numbered(paths)]
    rows = [left_row("Sentences singly", map(read, paths))]
    for channel in CHANNELS:
        recordings = (through(samples[: 20 * RATE_HZ], channel, n) for n, samples in numbered(joined))
        rows.append(left_row(f"Joined by language, {channel}", recordings))
    print_table(LEFT_HEADER, rows)
    named = [
        {each.description for each in hear(read(path))[0].not_english} == {LANGUAGES[path.stem.split("-")[1]]}
        for path in paths
    ]
    print(f"\nThe language is named rightly for {sum(named)} of {len(named)} sentences.")


def backwards():
    paths = [*half("sentences")[:5], *half("long-readings")[:3], *half("archive")[::80]]
    rows = []
    for first, channel in enumerate(CHANNELS):
        recordings = (through(read(path, EXCERPT_S)[::-1].copy(), channel, n) for n, path in enumerate(paths[first::3]))
        rows.append(left_row(f"Backwards, {channel}", recordings))
    print_table(LEFT_HEADER, rows)


def trimmed(samples):
    """Without the silence at either end, and a whole number of frames long."""
    frames = np.flatnonzero(tracked(samples)[1])
    return samples[frames[0] * HOP : frames[-1] * HOP]


def splice(english_path, foreign_path, seconds, pause_s):
    """Foreign speech put into English at a quiet moment: the samples, and which frames are foreign."""
    english = read(english_path, EXCERPT_S)
    power = np.convolve(measure_tracks(english).power(), np.ones(20), "same")
    cut = (500 + int(power[500:900].argmin())) * HOP
    pause = np.zeros(int(pause_s * RATE_HZ), np.float32)
    parts = [trimmed(english[:cut]), pause, trimmed(read(foreign_path))[: seconds * RATE_HZ], pause]
    parts.append(trimmed(english[cut:]))
    return np.concatenate(parts), np.repeat([False, False, True, False, False], [len(part) // HOP for part in parts])


def splices():
    speakers = [*half("sentences")[:7], *half("long-readings")[:7]]
    pairs = list(zip(speakers, half("not-english")))
    rows = []
    for first, (name, seconds, pause_s) in enumerate((("6 s between pauses", 6, 0.5), ("3 s with no pause", 3, 0))):
        counts = np.zeros(4)
        chosen = numbered(pairs[first::2])
        for number, pair in chosen:
            channel = CHANNELS[(number + number // 3) % 3]
            samples, is_foreign = splice(*pair, seconds, pause_s)
            _, speech, left = hear(through(samples, channel, number))
            counts += [(frames & kind).sum() for kind in (is_foreign, ~is_foreign) for frames in (left, speech)]
        rows.append((name, len(chosen), f"{1 - counts[0] / counts[1]:.1%}", f"{counts[2] / counts[3]:.1%}"))
    print_table(("Spliced in, over all channels", "Recordings", "Foreign removed", "English kept"), rows)


def marked_words(hearing):
    """Each word as it is spoken, and whether it is marked as unsure."""
    written = [word for utterance in hearing.utterances for word in utterance.text.split()]
    return [(word, UNSURE in each) for each in written for word in spell_out(each)]


def edit_distances(heard, truth):
    """From `heard` to each beginning of `truth`."""
    steps = row = np.arange(len(truth) + 1)
    for count, word in enumerate(heard, 1):
        row = np.append(count, np.minimum(row[1:] + 1, row[:-1] + (np.array(truth) != word)))
        row = np.minimum.accumulate(row - steps) + steps
    return row


def words():
    """The excerpt of each reading, against the beginning of its text that fits best."""
    rows = []
    for folder in ("sentences", "long-readings"):
        errors, lengths, unsure, wrong = [], [], [], []
        for _, path in numbered(half(folder)):
            heard, marks = zip(*marked_words(hear(read(path, EXCERPT_S))[0]))
            truth = spell_out(path.with_suffix(".txt").read_text())
            distances = edit_distances(heard, truth)
            length = np.flatnonzero(distances == distances.min())[-1]
            blocks = SequenceMatcher(None, heard, truth[:length], autojunk=False).get_matching_blocks()
            right = {block.a + n for block in blocks for n in range(block.size)}
            errors.append(distances.min())
            lengths.append(length)
            unsure += marks
            wrong += [n not in right for n in range(len(heard))]
        unsure, wrong = np.array(unsure), np.array(wrong)
        shares = (sum(errors) / sum(lengths), max(np.divide(errors, lengths)), unsure.mean())
        shares += (wrong[unsure].mean(), wrong[~unsure].mean(), unsure[wrong].mean())
        rows.append((folder, len(errors), sum(lengths), *(f"{share:.1%}" for share in shares)))
    rates = ("Word error rate", "Worst speaker", "Marked", "Wrong if marked", "Wrong if not", "Wrong words marked")
    print_table(("Material", "Speakers", "Words", *rates), rows)


def turns():
    """Fluent readings are chopped into turns of one to six words, with no pause to show where each ends."""
    placed = []
    for path in half("archive")[::110]:
        samples = read(path, EXCERPT_S)
        tier = textgrid.TextGrid.fromFile(path.with_suffix(".TextGrid")).getFirst("utt - words")
        said = [word for word in tier if word.mark and word.maxTime < EXCERPT_S]
        lengths = np.random.default_rng(0).integers(1, 7, len(said))
        # The two words after each turn become another voice's.
        turn_of = np.concatenate([[number] * length + [-1, -1] for number, length in enumerate(lengths)])
        others = np.array([(word.minTime, word.maxTime) for word, turn in zip(said, turn_of) if turn < 0])
        own = [word for word, turn in zip(said, turn_of) if turn >= 0]
        hearing, _, _ = hear(samples, breaks=frames_within(*others.T, len(samples) // HOP))
        heard = [(word, each) for each in hearing.utterances for word in spell_out(each.text)]
        matcher = SequenceMatcher(None, [word.mark for word in own], [word for word, _ in heard], autojunk=False)
        for block in matcher.get_matching_blocks():
            for word, (_, each) in zip(own[block.a :][: block.size], heard[block.b :]):
                placed.append(each.start_s < (word.minTime + word.maxTime) / 2 < each.end_s)
    print(f"\nIn short turns, {sum(placed)} of {len(placed)} recognised words are given to the turn that holds them.")


def copies():
    paths = half("archive")[1::12]
    rows = []
    for name, length_s, times in (("1.5 s twenty times", 1.503, 20), ("5 s twice", 5.004, 2)):
        for channel in CHANNELS:
            shares = []
            for number, path in enumerate(paths):
                once = trimmed(read(path))[: int(length_s * RATE_HZ)]
                looped = np.tile(once, times)
                tracks, speech = tracked(through(looped, channel, number))
                later = slice(len(once) // HOP, None)
                shares.append(repeated_frames(tracks, speech)[later][speech[later]].mean())
            rows.append((f"{name}, then {channel}", len(paths), f"{np.mean(shares):.1%}", f"{min(shares):.0%}"))
    print_table(("Copies", "Recordings", "Marked", "Least"), rows)

    genuine = [tracked(read(path)) for path in (*half("archive-more")[::2], *half("long-readings"))]
    marked = sum(repeated_frames(*each).any() for each in genuine)
    print(f"\nOf {len(genuine)} genuine recordings, most of which repeat phrases, {marked} have any frame marked.")
    tracks = Tracks(*map(np.concatenate, zip(*(vars(each).values() for each, _ in genuine))))
    speech = np.concatenate([each for _, each in genuine])
    start = time.process_time()
    marked_s = repeated_frames(tracks, speech).sum() / FRAMES_PER_S
    cpu_s, minutes = time.process_time() - start, len(speech) / FRAMES_PER_S / 60
    print(f"Joined into {minutes:.0f} minutes, {marked_s:.1f} s are marked, in {cpu_s:.1f} s of CPU.")


def speed():
    start = time.process_time()
    Whisper(model(), workers=2)
    print(f"\nLoading takes {time.process_time() - start:.2f} s of CPU.")
    samples = np.concatenate([read(path, 26) for path in half("sentences")])[: 200 * RATE_HZ]
    start = time.process_time()
    _, speech, _ = hear(samples, threads=2, fresh=True)
    cost_s = 30 * (time.process_time() - start)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"On two threads, 30 s of continuous reading take {cost_s * RATE_HZ / len(samples):.1f} s of CPU, and 30 s of "
        f"detected speech {cost_s * FRAMES_PER_S / speech.sum():.1f} s. Peak memory is {peak_mb:.0f} MB."
    )


def isa_sample():
    paths = [*half("sentences")[:2], *half("long-readings")[:2]]
    return [marked_words(hear(read(path, 12), fresh=True)[0]) for path in paths]


def isa():
    """CTranslate2 picks its instruction set once, so the other one needs a process of its own."""
    script = "import pickle, sys, transcription; pickle.dump(transcription.isa_sample(), sys.stdout.buffer)"
    environment = os.environ | {"CT2_FORCE_CPU_ISA": "GENERIC"}
    child = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent, env=environment)
    pairs = list(zip(isa_sample(), pickle.loads(child)))
    texts = [[[word for word, _ in each] for each in pair] for pair in pairs]
    changed = sum(edit_distances(*pair)[-1] for pair in texts)
    print(f"\nWith generic instructions, {changed} of {sum(len(own) for own, _ in texts)} words differ.")


PARTS = {part.__name__: part for part in (speed, accents, words, foreign, backwards, splices, turns, copies, isa)}

if __name__ == "__main__":
    require_data()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth recording, to be quicker")
    parser.add_argument("--cache", type=Path, help="keep what is heard, so that a run can be resumed")
    options = parser.parse_args()
    for name in options.parts or PARTS:
        PARTS[name]()
