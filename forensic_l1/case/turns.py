"""Editing who speaks when, and what they say. Each edit gives the whole new list, and a line for the log."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from forensic_l1.case.file import Recording, SpokenTurn
from forensic_l1.case.result import Stretch
from forensic_l1.errors import InputError
from forensic_l1.inputs.spelling import spell_out

Turns = tuple[SpokenTurn, ...]
SHORTEST_S = 0.1
_TOUCHING_S = 0.005
_ROOM_FOR_A_WORD_S = 0.3
_LONGEST_PAUSE_S = 1.0
_LONGEST_SAMPLE_S = 8


class TimedWord(NamedTuple):
    word: str
    middle_s: float


@dataclass(frozen=True)
class Edit:
    turns: Turns
    remark: str


def changed_recording(recording: Recording, changes: Mapping[str, object]) -> Recording:
    """Found voices are numbered as they are heard, so a choice of one lapses when other audio will be listened to."""
    changed = recording.model_copy(update=changes)
    heard_before, heard_now = ((each.track, each.channel, each.ranges_s, each.turns) for each in (recording, changed))
    found = re.fullmatch(r"(?:(.+?)\s*/\s*)?voice\s*\d+", changed.speaker or "", re.I)
    if found and not changed.turns and heard_before != heard_now:
        return changed.model_copy(update={"speaker": found[1]})
    return changed


def with_words(
    turns: Turns, measured: Turns, left_out: Sequence[Stretch] = (), ranges_s: Sequence[tuple[float, float]] = ()
) -> Turns:
    """Put the pieces that the analysis found words in, in place of the turns that had no text yet.

    The rest of those turns is kept as having no words, so that an edit elsewhere lets none of it back in.
    """
    written = [each for each in turns if each.text is not None]
    known, typed = set(written), _by_voice(written)
    found = _by_voice(each for each in measured if each.text is not None and each not in known)
    pieces = {
        voice: [each for each in own if not any(_holds(turn, each) for turn in _during(each, typed.get(voice, [])))]
        for voice, own in found.items()
    }
    kept = [*written, *(each for own in pieces.values() for each in own)]
    automatic = any(each.automatic for each in kept[len(written) :])
    listed = {each.voice for each in turns}
    kept += [each for each in measured if each.text is None and each.voice not in listed]
    for turn in (each for each in turns if each.text is None):
        if not pieces.get(turn.voice):
            kept.append(turn)
            continue
        for start_s, end_s in _uncovered(turn, _during(turn, pieces[turn.voice])):
            was_heard = not ranges_s or any(first <= start_s and end_s <= last for first, last in ranges_s)
            reasons = dict.fromkeys(each.reason for each in left_out if each.start_s < end_s and start_s < each.end_s)
            note = " ".join(f"[{reason}]" for reason in reasons)
            rest = SpokenTurn(start_s=start_s, end_s=end_s, voice=turn.voice, text=note, automatic=automatic)
            kept.append(rest if was_heard else _unheard(rest))
    return _in_order(kept)


def _holds(turn: SpokenTurn, piece: SpokenTurn) -> bool:
    return turn.voice == piece.voice and turn.start_s <= (piece.start_s + piece.end_s) / 2 <= turn.end_s


def _by_voice(turns: Iterable[SpokenTurn]) -> dict[str, list[SpokenTurn]]:
    voices: dict[str, list[SpokenTurn]] = {}
    for each in _in_order(turns):
        voices.setdefault(each.voice, []).append(each)
    return voices


def _during(turn: SpokenTurn, own: Sequence[SpokenTurn]) -> Sequence[SpokenTurn]:
    """Those of one voice's turns, which are in order, that overlap this one."""
    first = bisect_right(own, turn.start_s, key=lambda each: each.end_s)
    return own[first : bisect_left(own, turn.end_s, key=lambda each: each.start_s)]


def _uncovered(turn: SpokenTurn, inside: Sequence[SpokenTurn]) -> list[tuple[float, float]]:
    starts_s = [turn.start_s, *(each.end_s for each in inside)]
    ends_s = [*(each.start_s for each in inside), turn.end_s]
    return [(start, end) for start, end in zip(starts_s, ends_s) if end - start >= _LONGEST_PAUSE_S or not inside]


def without_automatic_words(turns: Turns) -> Turns:
    return tuple(_unheard(each) if each.automatic else each for each in turns)


def samples_of(turns: Turns, voice: str) -> list[tuple[float, float]]:
    """Stretches by which to know a voice, longest first: the middles of turns in which nobody else speaks."""
    own = sorted((each for each in turns if each.voice == voice), key=lambda each: each.start_s - each.end_s)
    starts_s, ends_s = np.array([(each.start_s, each.end_s) for each in turns if each.voice != voice]).reshape(-1, 2).T
    samples = []
    for turn in own:
        spare_s = max(0.0, turn.end_s - turn.start_s - _LONGEST_SAMPLE_S) / 2
        samples.append((turn.start_s + spare_s, turn.end_s - spare_s))
    return [(start, end) for start, end in samples if not ((starts_s < end) & (start < ends_s)).any()] or samples


def retyped(turns: Turns, turn: SpokenTurn, text: str) -> Edit:
    """An empty text leaves the turn to the transcriber.

    The turn may have been cut into transcribed pieces while it was being typed in. The typed words replace them all.
    """
    text = " ".join(text.split())
    typed = turn.model_copy(update={"text": text or None, "automatic": False})
    others = [each for each in turns if each != turn]
    if len(others) == len(turns):
        others = [each for each in turns if not _holds(turn, each)]
    return Edit(_in_order([*others, typed]), f"{'edited' if text else 'cleared'} the words of {_named(turn)}")


def reassigned(turns: Turns, place: int, voice: str) -> Edit:
    turn, voice = turns[place], " ".join(voice.split())
    if not voice:
        raise InputError("A voice needs a name.")
    given = turn.model_copy(update={"voice": voice})
    return Edit(_replacing(turns, {place: [given]}), f"gave {_named(turn)} to {voice}")


def removed(turns: Turns, place: int) -> Edit:
    if len(turns) == 1:
        raise InputError("The last turn cannot be removed. Move it, or add another first.")
    return Edit(_replacing(turns, {place: []}), f"removed {_named(turns[place])}")


def added(turns: Turns, start_s: float, end_s: float, voice: str) -> Edit:
    turn = SpokenTurn(start_s=start_s, end_s=end_s, voice=voice)
    _check(turn, turns)
    return Edit(_in_order([*turns, turn]), f"added {_named(turn)}")


def split(turns: Turns, place: int, at_s: float, words: Sequence[TimedWord]) -> Edit:
    turn = turns[place]
    if not turn.start_s + SHORTEST_S <= at_s <= turn.end_s - SHORTEST_S:
        raise InputError("Click in the signal, inside the turn, where it should be split.")
    halves = [_cut_to(turn, turn.start_s, at_s, [turn], words), _cut_to(turn, at_s, turn.end_s, [turn], words)]
    return Edit(_replacing(turns, {place: halves}), f"split {_named(turn)}, at {at_s:.2f} s")


def merged(turns: Turns, place: int) -> Edit:
    """Join a turn to the next, which must be the same voice's: nobody's words end up across another's turn."""
    first = turns[place]
    if place + 1 == len(turns) or (second := turns[place + 1]).voice != first.voice:
        raise InputError("Only a turn that is followed by the same voice can be merged. Reassign the next one first.")
    parts = (first, second)
    if any(each.text is None for each in parts) and any(each.text and not each.automatic for each in parts):
        raise InputError("Only one of these turns has its words yet. Wait for the other's, or type them, then merge.")
    whole = first.model_copy(update={"end_s": max(first.end_s, second.end_s)})
    if first.text is None or second.text is None:
        whole = _unheard(whole)
    else:
        text = f"{first.text} {second.text}".strip()
        whole = whole.model_copy(update={"text": text, "automatic": first.automatic or second.automatic})
    return Edit(_replacing(turns, {place: [whole], place + 1: []}), f"merged {_named(first)} with the next")


def moved(turns: Turns, place: int, start_s: float, end_s: float, words: Sequence[TimedWord]) -> Edit:
    """A boundary that is shared with a neighbour, or pushed into one, moves for both, and the words follow."""
    turn = turns[place]
    spans_s = {place: (start_s, end_s)}
    if place and _follows(turns[place - 1].end_s, turn.start_s, start_s):
        spans_s[place - 1] = (turns[place - 1].start_s, start_s)
    if place + 1 < len(turns) and _follows(-turns[place + 1].start_s, -turn.end_s, -end_s):
        spans_s[place + 1] = (end_s, turns[place + 1].end_s)
    sources = [turns[each] for each in sorted(spans_s)]
    changed = {each: [_cut_to(turns[each], *span_s, sources, words)] for each, span_s in spans_s.items()}
    others = [each for number, each in enumerate(turns) if number not in changed]
    for (each,) in changed.values():
        _check(each, others)
    return Edit(_replacing(turns, changed), f"made {_named(turn)} run from {start_s:.2f} to {end_s:.2f} s")


def _follows(neighbours_end_s: float, old_start_s: float, new_start_s: float) -> bool:
    """Turns that already overlapped are two people talking at once, and move apart from each other."""
    gap_s = old_start_s - neighbours_end_s
    return abs(gap_s) < _TOUCHING_S or (gap_s > 0 and new_start_s < neighbours_end_s)


def _cut_to(
    turn: SpokenTurn, start_s: float, end_s: float, sources: Sequence[SpokenTurn], words: Sequence[TimedWord]
) -> SpokenTurn:
    """The turn at new times, with those of the sources' words that are said then."""
    cut = turn.model_copy(update={"start_s": start_s, "end_s": end_s})
    written = [each for each in sources if each.text is not None]
    covered_s = sum(max(0.0, min(end_s, each.end_s) - max(start_s, each.start_s)) for each in written)
    if turn.text is None or (turn.automatic and end_s - start_s - covered_s > _ROOM_FOR_A_WORD_S):
        return _unheard(cut)
    pieces = [(piece, each) for each in written for piece, at_s in _timed(each, words) if start_s <= at_s < end_s]
    automatic = turn.automatic or any(source.automatic for _, source in pieces)
    return cut.model_copy(update={"text": " ".join(piece for piece, _ in pieces), "automatic": automatic})


def _timed(turn: SpokenTurn, words: Sequence[TimedWord]) -> list[tuple[str, float]]:
    """When each piece of a turn's text is said. Pieces with no tokens are spread evenly among those that have."""
    pieces = (turn.text or "").split()
    spelt = [(word, place) for place, piece in enumerate(pieces) for word in spell_out(piece)]
    heard = [each for each in words if turn.start_s <= each.middle_s < turn.end_s]
    matcher = SequenceMatcher(None, [word for word, _ in spelt], [each.word for each in heard], autojunk=False)
    known_s = {-0.5: turn.start_s}
    for first, first_heard, length in matcher.get_matching_blocks():
        for step in range(length):
            known_s.setdefault(spelt[first + step][1], heard[first_heard + step].middle_s)
    known_s[len(pieces) - 0.5] = turn.end_s
    return list(zip(pieces, np.interp(range(len(pieces)), list(known_s), list(known_s.values()))))


def _check(turn: SpokenTurn, others: Sequence[SpokenTurn]) -> None:
    if turn.end_s - turn.start_s < SHORTEST_S - _TOUCHING_S:
        raise InputError(f"That would leave a turn shorter than {SHORTEST_S} s. Remove or merge that turn instead.")
    for other in others:
        if other.voice == turn.voice and min(turn.end_s, other.end_s) - max(turn.start_s, other.start_s) > _TOUCHING_S:
            raise InputError(f"That would overlap {_named(other)}. Move or remove that one first.")


def _unheard(turn: SpokenTurn) -> SpokenTurn:
    return turn.model_copy(update={"text": None, "automatic": False})


def _replacing(turns: Turns, changed: dict[int, list[SpokenTurn]]) -> Turns:
    return _in_order(each for place, turn in enumerate(turns) for each in changed.get(place, [turn]))


def _in_order(turns: Iterable[SpokenTurn]) -> Turns:
    return tuple(sorted(turns, key=lambda each: (each.start_s, each.end_s)))


def _named(turn: SpokenTurn) -> str:
    return f"the turn of {turn.voice} at {turn.start_s:.2f} s"
