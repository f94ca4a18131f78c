"""SRT and WebVTT, with speakers as voice tags or as labels in the text."""

import html
import re

from forensic_l1.errors import InputError
from forensic_l1.inputs.transcripts.plain import split_lines
from forensic_l1.inputs.transcripts.stamps import CLOCK, times_of
from forensic_l1.inputs.turns import Utterance

# pysubs2 reads WebVTT as SRT, which leaves notes and cue identifiers among the words.
_TIMING = re.compile(rf"^[ \t]*({CLOCK}[ \t]*-{{1,3}} ?>[ \t]*{CLOCK})(?:[ \t]+\w+:\S+)*[ \t]*$", re.M)
_VOICE = r"<v(?:\.[^\s<>]{1,99})?[ \t]([^<>]{1,99})>"
_MARKUP = r"<[^<>]*>|\{\\[^{}]*\}"
_NEW_VOICE = r"(?:>>|[-–—])\s*"

Cue = tuple[tuple[float, float | None], str]
"""A start and an end, and the text shown between them."""


def parse(text: str, name: str) -> list[Utterance] | None:
    is_webvtt = text.lstrip().startswith("WEBVTT")
    head, *parts = _TIMING.split(text)
    if not is_webvtt and not (parts and re.search(r"(?:^|\n)[ \t]*\d+\s*$", head[-99:])):
        return None
    cues = [(times_of(timing), _payload(body, is_webvtt)) for timing, body in zip(parts[::2], parts[1::2])]
    if damaged := next(filter(None, (re.search(r"^.{0,20}\d[ \t]*-->.*", body, re.M) for body in parts[1::2])), None):
        raise InputError(f"{name}: {damaged[0][:60]!r} is not a subtitle's start and end. Correct it.")
    if is_webvtt and "><c>" in text:
        cues = _without_rolled_lines(cues)
    has_voices = any(re.search(_VOICE, payload) for _, payload in cues)
    return _by_voice_tags(cues) if has_voices else by_labels([(times, _plain(payload)) for times, payload in cues])


def _payload(body: str, is_webvtt: bool) -> str:
    """A cue's text, without the notes and the next cue's number or identifier that follow it."""
    payload = re.split(r"\n\n|(?<=.)\n[ \t]+\n", body)[0] if is_webvtt else body
    is_followed = payload == body and body.endswith("\n")
    return re.sub(r"\n[ \t]*\d+[ \t]*\n$", "", payload) if is_followed else payload


def _without_rolled_lines(cues: list[Cue]) -> list[Cue]:
    """Rolling captions, such as YouTube's, show each line again above the next."""
    kept, shown = [], ""
    for times, payload in cues:
        lines = [line.strip() for line in _plain(payload).split("\n") if line.strip()]
        kept.append((times, "\n".join(lines[1:] if lines[:1] == [shown] else lines)))
        shown = lines[-1] if lines else ""
    return kept


def _plain(payload: str) -> str:
    return html.unescape(re.sub(_MARKUP, "", payload)).replace("\\N", "\n")


def _by_voice_tags(cues: list[Cue]) -> list[Utterance]:
    utterances = []
    for times, payload in cues:
        pieces = ["", *re.split(_VOICE, payload)]
        for voice, piece in zip(pieces[::2], pieces[1::2]):
            if text := " ".join(_plain(piece).split()):
                utterances.append(Utterance(text, html.unescape(voice).strip(), *times))
    return utterances


def by_labels(cues: list[Cue]) -> list[Utterance]:
    """A label holds until the next label, or until a dash or `>>` brings in a voice with no name."""
    written = [
        (index, line.strip()) for index, (_, text) in enumerate(cues) for line in text.split("\n") if line.strip()
    ]
    opened: list[tuple[int, str, list[str]]] = []
    for (index, whole), line in zip(written, split_lines([line for _, line in written])):
        last_index, speaker, _ = opened[-1] if opened else (None, "", [])
        is_labelled = line.label and (line.has_colon or whole.startswith("["))
        dash = re.match(_NEW_VOICE, whole)
        if is_labelled or dash or index != last_index:
            opened.append((index, line.label if is_labelled else "" if dash else speaker, []))
        opened[-1][2].append(line.text if is_labelled else whole[dash.end() if dash else 0 :])
    joined = [(" ".join(texts).strip(), speaker, cues[index][0]) for index, speaker, texts in opened]
    return [Utterance(text, speaker, *times) for text, speaker, times in joined if text]
