"""Cutting a voice's speech into pieces of a few seconds, and packing them into the windows that Whisper hears."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP, decibels
from forensic_l1.storage import Array

LONGEST_FRAMES = 450
"""Long enough to tell a language by, and short enough to find one sentence in another."""
_MARGIN_FRAMES = 20
"""Kept on each side of detected speech, for the weak sounds that detection misses."""
_LEAST_SPEECH_FRAMES = 12
_GAP_FRAMES = 20
"""Silence put between pieces that were apart in the recording."""
_PART_FRAMES = 120
_LEVEL_RMS = 0.05


@dataclass(frozen=True)
class Piece:
    first: int
    """Frames of the recording, from `first` up to `last`."""
    last: int
    samples: Array
    speech: Array

    @property
    def speech_s(self) -> float:
        return float(self.speech.sum() / FRAMES_PER_S)

    def section(self, start: int, stop: int) -> "Piece":
        """Between two of its own frames."""
        samples = self.samples[start * HOP : stop * HOP]
        return Piece(self.first + start, self.first + stop, samples, self.speech[start:stop])


@dataclass(frozen=True)
class Window:
    pieces: tuple[Piece, ...]

    def offsets(self) -> list[int]:
        """The frame of the window at which each piece starts."""
        offsets = [0]
        for before, piece in zip(self.pieces, self.pieces[1:]):
            offsets.append(offsets[-1] + len(before.speech) + (0 if piece.first == before.last else _GAP_FRAMES))
        return offsets

    @property
    def frames(self) -> int:
        return self.offsets()[-1] + len(self.pieces[-1].speech)

    def samples(self, frames: int) -> Array:
        """The pieces at a fixed level, followed by silence up to `frames`."""
        samples = np.zeros(frames * HOP, np.float32)
        for offset, piece in zip(self.offsets(), self.pieces):
            samples[offset * HOP :][: len(piece.samples)] = piece.samples
        return samples * np.float32(_LEVEL_RMS / max(float(samples[: self.frames * HOP].std()), 1e-9))

    def backwards(self) -> "Window":
        return Window(tuple(replace(piece, samples=piece.samples[::-1]) for piece in self.pieces))

    def owners(self, frames: int) -> Array:
        """For each frame, the number of the piece whose speech it holds, or -1."""
        owners = np.full(frames, -1)
        for number, (offset, piece) in enumerate(zip(self.offsets(), self.pieces)):
            owners[offset + np.flatnonzero(piece.speech)] = number
        return owners


def runs(marked: Array) -> list[list[int]]:
    """The first frame of each run of marked frames, and the frame after its last."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).tolist()


def part_edges(piece: Piece) -> Array:
    """The piece's own frames that divide it evenly into parts of about 1.2 s, with both its ends."""
    length = len(piece.speech)
    return np.linspace(0, length, max(1, round(length / _PART_FRAMES)) + 1).astype(int)


def cut_pieces(samples: Array, speech: Array, breaks: Array) -> list[Piece]:
    """All the speech, in order, with a margin and with nothing of `breaks`."""
    count = min(len(speech), len(samples) // HOP)
    speech = speech[:count] & ~breaks[:count]
    pieces: list[Piece] = []
    for start, stop in runs(~breaks[:count]):
        near = ndimage.maximum_filter1d(speech[start:stop], 2 * _MARGIN_FRAMES + 1)
        for first, last in np.add(runs(near), start).tolist():
            piece = Piece(first, last, samples[first * HOP : last * HOP], speech[first:last])
            if piece.speech.sum() >= _LEAST_SPEECH_FRAMES:
                pieces.extend(_split(piece))
    return pieces


def _split(piece: Piece) -> Iterator[Piece]:
    """Cut at the quietest moments, leaving no piece shorter than a third of the longest."""
    least = LONGEST_FRAMES // 3
    while (length := len(piece.speech)) > LONGEST_FRAMES:
        frames = piece.samples[: LONGEST_FRAMES * HOP].reshape(-1, HOP)
        level_db = ndimage.uniform_filter1d(decibels(frames.var(axis=1)), 15)
        cut = least + int(level_db[least : length - least].argmin())
        yield piece.section(0, cut)
        piece = piece.section(cut, length)
    yield piece


def pack(pieces: Sequence[Piece], frames: int) -> list[Window]:
    """Fill windows of at most `frames` with the pieces, in order."""
    windows: list[Window] = []
    for piece in pieces:
        if windows and (fuller := Window((*windows[-1].pieces, piece))).frames <= frames:
            windows[-1] = fuller
        else:
            windows.append(Window((piece,)))
    return windows
