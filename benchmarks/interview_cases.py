"""Whole analyses of interviews and of speech with no text, against the bundled reference.

Usage: python benchmarks/interview_cases.py [interviews] [transcripts] [no-text] [foreign] [long]
Slow stages are kept in the product's cache, so a second run resumes the first. `long` uses no cache.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from common import DATA, print_table, require_data
from interviews import Interview, Speaker, make_interview, pairs, speakers
from speed import timed

from forensic_l1.analysis.examination import Analysis, analyse_case
from forensic_l1.case.file import SpokenTurn
from forensic_l1.case.folder import new_case
from forensic_l1.case.result import Result
from forensic_l1.errors import InputError
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.measure.turns.record import frames_in, frames_of
from forensic_l1.parallel import spread
from forensic_l1.reference.store import load_reference
from forensic_l1.storage import cache_folder
from forensic_l1.validation.outside_corpus import summarise

FIGURES = ("With a result", "UAR", "Cllr", "Wrong by 10")
INTERVIEW_CHANNELS = ("room", "noise", "telephone")
LONG_S = 2400
# Nobody here speaks for 40 minutes, so the long interview repeats its words. The check for copies runs, and is
# then overruled so that all the speech is worked on.
KEEPING_COPIES = """
from forensic_l1 import cli
from forensic_l1.measure import transcription
find_copies = transcription.repeated_frames
transcription.repeated_frames = lambda tracks, speech: find_copies(tracks, speech) & False
cli.main()
"""


def analysed(path: Path, *, with_text: bool = False, **choices: object) -> Analysis | str:
    case = new_case([path], **choices)
    if not with_text:
        bare = case.file.recordings[0].model_copy(update={"textgrid": None, "transcript": None})
        case = case.changed(recordings=(bare,))
    try:
        analysis = analyse_case(replace(case, cache=cache_folder()), threads=1)
    except InputError as error:
        return str(error)
    return analysis if analysis.result.status == "ok" else analysis.result.reasons[0]


def result_of(outcome: Analysis | str) -> Result | str:
    return outcome if isinstance(outcome, str) else outcome.result


def cells(people: list[Speaker], outcomes: list[Result | str]) -> tuple[str, ...]:
    """UAR and Cllr are over the speakers of listed L1s who got a result."""
    figures = summarise([each.l1 for each in people], outcomes, load_reference().meta.l1s[:-1])[0]["combined"]
    answered = f"{sum(isinstance(each, Result) for each in outcomes)} of {len(outcomes)}"
    return answered, f"{figures.uar:.1%}", f"{figures.cllr:.2f}", f"{figures.misleading_by_10:.2%}"


def refusals(people: list[Speaker], outcomes: list[Result | str]) -> str:
    return "; ".join(f"{one.name}: {why[:70]}" for one, why in zip(people, outcomes) if isinstance(why, str))


def middle_of_longest_turn(interview: Interview) -> float:
    own = (each for each in interview.turns if each.voice == interview.interviewee.name)
    longest = max(own, key=lambda turn: turn.end_s - turn.start_s)
    return (longest.start_s + longest.end_s) / 2


def one_interview(job: tuple[int, tuple[Speaker, Speaker]]) -> tuple[Result | str, Result | str, np.ndarray]:
    """The results with found and with true turns, and the frames: used, used of the other's, and the speaker's own."""
    number, (interviewee, interviewer) = job
    channel = INTERVIEW_CHANNELS[number % len(INTERVIEW_CHANNELS)]
    interview = make_interview(interviewee, interviewer, np.random.default_rng(number), channel=channel)
    true_turns = tuple(SpokenTurn(**vars(each)) for each in interview.turns)
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(path := Path(folder) / "interview.wav", interview.samples[: 90 * RATE_HZ], RATE_HZ)
        interview = replace(interview, turns=tuple(each for each in interview.turns if each.end_s < 90))
        found = analysed(path, voice_at_s=middle_of_longest_turn(interview))
        true = analysed(path, turns=true_turns, speaker=interviewee.name)
    count = len(interview.samples) // 160
    own = frames_of((each for each in interview.turns if each.voice == interviewee.name), count)
    other = frames_of((each for each in interview.turns if each.voice == interviewer.name), count)
    used = np.zeros(count, bool)
    if not isinstance(found, str):
        used = frames_in(found.tokens.query("excluded == ''")[["start_s", "end_s"]].values, count)
    counts = [used.sum(), (used & other & ~own).sum(), (used & own).sum(), own.sum()]
    return result_of(found), result_of(true), np.array(counts)


def interviews() -> None:
    """Each `sentences` speaker of a listed L1 is interviewed by another of them, for at most 90 s."""
    listed = load_reference().meta.l1s
    people = [each for each in speakers("sentences") if each.l1 in listed and soundfile.info(each.path).duration > 20]
    chosen = pairs(people, len(people), np.random.default_rng(0))
    found, true, counts = zip(*spread(one_interview, list(enumerate(chosen)), "Interviews"))
    interviewees = [first for first, _ in chosen]
    rows = [
        (title, *cells(interviewees, list(outcomes)), refusals(interviewees, list(outcomes)))
        for title, outcomes in (("Found", found), ("True", true))
    ]
    print_table(("Turns", *FIGURES, "Refused"), rows)
    used, of_other, of_own, own = np.sum(counts, axis=0)
    print(
        f"\nOf the scored phones' time, {of_other / used:.1%} is the other voice. It is {of_own / own:.0%} of the own."
    )


def one_reader(with_text: bool, speaker: Speaker) -> Result | str:
    return result_of(analysed(speaker.path, with_text=with_text))


def readers(*, with_text: bool, every: int = 1) -> Iterator[tuple[object, ...]]:
    for folder in ("sentences", "long-readings") if with_text else ("spontaneous", "sentences", "long-readings"):
        people = speakers(folder)[:: every if folder == "long-readings" else 1]
        outcomes = list(spread(partial(one_reader, with_text), people, folder))
        automatic = sum(each.recordings[0].automatic_words for each in outcomes if isinstance(each, Result))
        text = "Transcript" if with_text else f"None ({automatic} used automatic words)"
        yield folder, text, *cells(people, outcomes), refusals(people, outcomes)


def one_foreign(paths: list[Path]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        samples = np.concatenate([read_audio(each).samples for each in paths])
        soundfile.write(path := Path(folder) / "foreign.wav", samples, RATE_HZ)
        return not isinstance(analysed(path, one_voice=True), str)


def foreign() -> Iterator[tuple[object, ...]]:
    """They are stated to be one voice, so that only the language can stop them."""
    paths = sorted((DATA / "not-english").glob("*.ogg"))
    languages = dict.fromkeys(each.stem.split("-")[1] for each in paths)
    joined = [[each for each in paths if f"-{language}-" in each.name] for language in languages]
    for title, jobs in (("Each sentence", [[each] for each in paths]), ("Joined by language", joined)):
        yield title, len(jobs), sum(spread(one_foreign, jobs, title))


def long_interview() -> Iterator[tuple[object, ...]]:
    by_name = {each.name: each for each in speakers("sentences")}
    interview = make_interview(
        by_name["BWC"], by_name["BDL"], np.random.default_rng(0), channel="noise", seconds=LONG_S
    )
    os.environ["FORENSIC_L1_PASSPHRASE"] = "benchmark"
    with tempfile.TemporaryDirectory() as folder:
        path, out, key = (Path(folder) / name for name in ("interview.wav", "out", "key.p12"))
        soundfile.write(path, interview.samples, RATE_HZ)
        at_s = middle_of_longest_turn(interview)
        del interview
        product = (sys.executable, "-c", KEEPING_COPIES)
        timed(*product, "key", "create", "--name", "Benchmark", "--out", key)
        jobs = {
            "analyse, both reports": (
                "analyse",
                path,
                "--voice-at",
                at_s,
                "--h1",
                "mandarin",
                "--h2",
                "rest",
                "--out",
                out,
            ),
            "sign": ("sign", out, "--key", key),
        }
        for title, arguments in jobs.items():
            seconds, memory = timed(*product, *arguments)
            yield title, f"{seconds:.0f} s", memory


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["interviews", "transcripts", "no-text", "foreign", "long"])
    parser.add_argument("--every", type=int, default=1, help="With no text, take every nth of the long readings.")
    options = parser.parse_args()
    parts = options.parts
    require_data()
    if "interviews" in parts:
        interviews()
    if "transcripts" in parts:
        print_table(("Recordings", "Text", *FIGURES, "Refused"), readers(with_text=True))
    if "no-text" in parts:
        print_table(("Recordings", "Text", *FIGURES, "Refused"), readers(with_text=False, every=options.every))
    if "foreign" in parts:
        print_table(("Not English", "Recordings", "Given an LR"), foreign())
    if "long" in parts:
        print_table(("A 40-minute interview", "Time", "Largest process"), long_interview())
