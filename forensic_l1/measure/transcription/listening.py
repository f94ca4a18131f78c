"""From one voice's speech to its English words and the stretches that are not English."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from forensic_l1.inputs.turns import Utterance
from forensic_l1.measure.transcription import language
from forensic_l1.measure.transcription.batches import Batches
from forensic_l1.measure.transcription.doubts import Heard, cut_at_switches, in_doubt
from forensic_l1.measure.transcription.hearing import Hearing
from forensic_l1.measure.transcription.looks import first_looks, second_looks
from forensic_l1.measure.transcription.pieces import Window, cut_pieces, pack
from forensic_l1.measure.transcription.words import Word, utterances
from forensic_l1.storage import Array

_WINDOW_FRAMES = 1400
"""Attention costs the square of a window's length, so half of Whisper's 30 s is quicker, and it errs no more."""


def listen(
    samples: Array,
    speech: Array,
    breaks: Array,
    *,
    model: Path,
    threads: int,
    cache: Path | None,
    progress: Callable[[float], None],
    transcribe: bool = True,
) -> Hearing:
    """Hear the frames of 16 kHz `samples` that are marked in `speech`, and none that is marked in `breaks`.

    `threads` is 0 for all cores. `progress` is called on the caller's thread, and may raise to cancel. The check
    of language rests on an English decoding, so `transcribe=False` saves little time.
    """
    pieces = cut_pieces(samples, speech, breaks)
    batches = Batches(model, threads=threads, cache=cache, progress=progress)
    windows = pack(pieces, _WINDOW_FRAMES)
    looks = batches.run(first_looks, windows, until=0.8)
    heard = cut_at_switches([Heard(piece, look) for piece, look in zip(pieces, looks)])

    doubted = in_doubt(heard)
    alone = [Window((heard[number].piece,)) for number in doubted]
    for number, second in zip(doubted, batches.run(second_looks, alone, until=0.95)):
        heard[number] = replace(heard[number], second=second)
    descriptions = language.describe_foreign(heard)

    english = [each for each, description in zip(heard, descriptions) if description is None]
    said = _transcribe(batches, english, windows) if transcribe else ()
    progress(1)
    return Hearing(said, language.stretches(heard, descriptions, breaks))


def _transcribe(batches: Batches, english: Sequence[Heard], windows: Sequence[Window]) -> tuple[Utterance, ...]:
    """Beside another language, Whisper skips English and mixes translation into it, so that English is heard again."""
    again = []
    for window in windows:
        first, last = window.pieces[0].first, window.pieces[-1].last
        inside = [each.piece for each in english if each.piece.first < last and each.piece.last > first]
        if sum(len(piece.speech) for piece in inside) < sum(len(piece.speech) for piece in window.pieces):
            again += [piece for piece in inside if piece.first >= first]
    looks = batches.run(first_looks, pack(again, _WINDOW_FRAMES), until=1)
    afresh = {piece.first: look.words for piece, look in zip(again, looks)}
    words = [_fullest(afresh.get(each.piece.first) or each.first.words, each) for each in english]
    return utterances([each.piece for each in english], words)


def _fullest(in_context: list[Word], heard: Heard) -> list[Word]:
    """Words are heard better in context, but Whisper sometimes skips most of a piece there."""
    alone = heard.second.alone.words if heard.second else []
    return alone if len(alone) > 2 * len(in_context) + 1 else in_context
