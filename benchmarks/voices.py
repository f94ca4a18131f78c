"""Who speaks when, on speakers, rooms and noises that nothing was fitted or tuned on.

Usage: python benchmarks/voices.py [--quick] [--cache FOLDER] [interviews meetings noticing single matching speed]
"""

import argparse
import itertools
import time
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from common import DATA, print_table, require_data
from interviews import make_interview, pairs, speakers
from surroundings import CHANNELS, surroundings

from forensic_l1.analysis.exhibits import ANOTHER_PERSON_COSINE
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.inputs.turns import Turn
from forensic_l1.measure.acoustics.quality import frames_within
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP
from forensic_l1.measure.voices import MODEL, find_voices, matching_voice
from forensic_l1.measure.voices.snippets import runs
from forensic_l1.parallel import no_progress

QUICK_SHARE = 0.15


def voices_in(samples, cache=None, several=False):
    allowed, model = np.ones(len(samples) // HOP, bool), MODEL.get(no_progress)
    return find_voices(samples, allowed, model=model, threads=1, cache=cache, progress=lambda _: None, several=several)


def chosen_from(find, samples):
    """The voices among which an analyst chooses by a time, which says that there are several."""
    return find(samples, several=True)


def read(path):
    return soundfile.read(path, dtype="float32")[0]


def frames_of(turns, count):
    return frames_within(np.array([turn.start_s for turn in turns]), np.array([turn.end_s for turn in turns]), count)


def usage(voices, truth, name):
    """Seconds of speech used, of that in which another voice speaks, of own speech used, and of own speech.

    The voice is chosen by the middle of the person's longest stretch alone. A single voice is used whole.
    """
    count = round(max(turn.end_s for turn in truth) * FRAMES_PER_S)
    own = frames_of([turn for turn in truth if turn.voice == name], count)
    others = frames_of([turn for turn in truth if turn.voice != name], count)
    used = np.ones(count, bool)
    if len(voices.prints) > 1:
        at_s = max(runs(own & ~others), key=np.ptp).mean() / FRAMES_PER_S
        chosen = min(voices.turns, key=lambda turn: max(turn.start_s - at_s, at_s - turn.end_s)).voice
        used = frames_of([turn for turn in voices.turns if turn.voice == chosen], count)
    return np.array([(used & kind).sum() for kind in (own | others, others, own)] + [own.sum()]) / FRAMES_PER_S


def usage_cells(usages):
    used, others, own_used, own = np.transpose(usages)
    shares = (others.sum() / used.sum(), np.median(others / used), (others / used).max(), own_used.sum() / own.sum())
    return [len(usages), *(f"{share:.1%}" for share in shares)]


USAGE_HEADER = ["Voices chosen", "Another's", "Median", "Worst", "Own used"]


def outside_speakers():
    """Those with enough speech to take turns."""
    long_enough = [each for each in speakers("sentences") if soundfile.info(each.path).duration > 12]
    return {"archive-more": speakers("archive-more", "reporting"), "sentences": long_enough}


def made_up(people, count, seed, **options):
    for number, pair in enumerate(pairs(people, count, np.random.default_rng(seed))[:count]):
        channel, rng = CHANNELS[number % len(CHANNELS)], np.random.default_rng([seed, number])
        yield channel, make_interview(*pair, rng, channel=channel, **options)


def interviews(find, size):
    rows = []
    for (folder, people), count in zip(outside_speakers().items(), (100, 20)):
        groups = {}
        for channel, each in made_up(people, round(count * size), 1):
            voices, sexes = chosen_from(find, each.samples), {each.interviewee.sex, each.interviewer.sex}
            for group in ("all", "same sex" if len(sexes) == 1 else "different sexes", channel):
                groups.setdefault(group, []).append(usage(voices, each.turns, each.interviewee.name))
            groups.setdefault("the interviewer", []).append(usage(voices, each.turns, each.interviewer.name))
        rows += [[f"{folder}: {group}", *usage_cells(usages)] for group, usages in groups.items()]
    print_table(["Interviews", *USAGE_HEADER], rows)


def meetings(find, size):
    """Everyone who speaks alone for 2 s is chosen in turn."""
    groups = {}
    for path in sorted((DATA / "meetings").glob("*.ogg")):
        lines = [line.split() for line in path.with_suffix(".rttm").read_text().splitlines()]
        truth = [Turn(float(line[3]), float(line[3]) + float(line[4]), line[7]) for line in lines]
        samples, names = read(path), sorted({turn.voice for turn in truth})
        speaking = np.array([frames_of([t for t in truth if t.voice == name], len(samples) // HOP) for name in names])
        alone_s = (speaking & (speaking.sum(axis=0) == 1)).sum(axis=1) / FRAMES_PER_S
        voices, unasked = chosen_from(find, samples), len(find(samples).prints)
        usages = [usage(voices, truth, name) for name, seconds in zip(names, alone_s) if seconds >= 2]
        groups[f"{path.stem}: {len(voices.prints)} of {len(names)} voices found, {unasked} unasked"] = usages
    groups["all"] = sum(groups.values(), [])
    print_table(["Meetings", *USAGE_HEADER], ([name, *usage_cells(usages)] for name, usages in groups.items()))


def second_share(turns):
    names = {turn.voice for turn in turns}
    seconds = [sum(turn.end_s - turn.start_s for turn in turns if turn.voice == name) for name in names]
    return min(seconds) / sum(seconds)


def noticing(find, size):
    def row(title, recordings):
        found = np.array([len(find(samples).prints) for samples in recordings])
        return [title, len(found), f"{np.mean(found > 1):.0%}", f"{np.mean(found > 2):.0%}"]

    def rows():
        for (folder, people), count in zip(outside_speakers().items(), (100, 20)):
            for title, share, seed in (("a tenth", 0.12, 2), ("three tenths", 0.3, 1)):
                made = (each for _, each in made_up(people, round(count * size), seed, share=share))
                recordings = (each.samples for each in made if second_share(each.turns) >= 0.1)
                yield row(f"{folder}: about {title}", recordings)
        yield row("BWC, then BDL", [np.hstack([read(DATA / "sentences" / f"{name}.ogg") for name in ("BWC", "BDL")])])

    print_table(["Second voice's share of the speech", "Recordings", "Noticed", "More than two found"], rows())


def single(find, size):
    def rows():
        for folder, part, repeats in (
            ("archive-more", "reporting", 1),
            ("sentences", None, 3),
            ("long-readings", None, 1),
            ("spontaneous", None, 5),
        ):
            people, split = speakers(folder, part), []
            trials = list(enumerate(np.repeat(people, repeats)))[:: round(1 / size)]
            for number, speaker in trials:
                channel, rng = CHANNELS[number % len(CHANNELS)], np.random.default_rng([3, number])
                if len(find(surroundings(held_out=True).record(read(speaker.path), channel, rng)).prints) > 1:
                    split.append(f"{speaker.name} ({channel})")
            yield [folder, len(trials), len(split), ", ".join(split)]

    print_table(["Single voices, over all channels", "Recordings", "Found to have several", "Which"], rows())


def halves(find, people, *, held_out):
    """What is found in each half of each speaker's recording, the two through different rooms or channels."""
    found = []
    for number, speaker in enumerate(people):
        rng = np.random.default_rng([4, number])
        parts = zip(np.array_split(read(speaker.path), 2), rng.choice(CHANNELS, 2))
        found.append([find(surroundings(held_out=held_out).record(*part, rng)) for part in parts])
    return found


def matching(find, size):
    def rows():
        for folder, people in outside_speakers().items():
            people = people[:60][:: round(1 / size)]
            found, trials = halves(find, people, held_out=True), {"same person": [], "another of that sex": []}
            for (one, (first, _)), (other, (_, second)) in itertools.product(zip(people, found), repeat=2):
                if one.sex == other.sex and first.prints and second.prints:
                    known = first.prints["Voice 1"]
                    closest = max(known @ each for each in second.prints.values())
                    outcome = (matching_voice(known, second) is not None, closest < ANOTHER_PERSON_COSINE)
                    trials["same person" if one == other else "another of that sex"].append(outcome)
            for kind, outcomes in trials.items():
                yield [f"{folder}: {kind}", len(outcomes), *(f"{share:.1%}" for share in np.mean(outcomes, axis=0))]

    print_table(["Matching across channels", "Pairs", "Matched", f"Cosine below {ANOTHER_PERSON_COSINE}"], rows())


def speed(find, size):
    def rows():
        first, second = pairs(outside_speakers()["sentences"], 1, rng := np.random.default_rng(5))[0]
        for seconds in (30, round(2400 * size)):
            interview = make_interview(first, second, rng, channel="noise", seconds=seconds)
            voices_in(interview.samples[:RATE_HZ])
            started = time.process_time()
            voices = voices_in(interview.samples[: seconds * RATE_HZ])
            taken_s = time.process_time() - started
            truth = [turn for turn in interview.turns if turn.end_s < seconds]
            yield [
                f"{seconds} s",
                f"{taken_s:.2f}",
                len(voices.prints),
                *usage_cells([usage(voices, truth, first.name)])[1::3],
            ]

    print_table(["Interview", "CPU seconds", "Voices found", "Another's", "Own used"], rows())


def main():
    parts = {part.__name__: part for part in (interviews, meetings, noticing, single, matching, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--cache", type=Path, help="keep the segmentation here between runs")
    options = parser.parse_args()
    require_data()
    for name in options.parts:
        parts[name](partial(voices_in, cache=options.cache), QUICK_SHARE if options.quick else 1)


if __name__ == "__main__":
    main()
