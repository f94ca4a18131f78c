"""Whisper small (Radford and others, 2022), run by CTranslate2.

Every call runs on one thread, and callers spread their work over the cores, so no result depends on their number.
"""

import json
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path

import ctranslate2
import numpy as np

from forensic_l1.measure.extractors.encoder import log_mel
from forensic_l1.measure.transcription.model import verify
from forensic_l1.storage import Array

ENGLISH = "en"
STATE_FRAMES = 2
"""Frames of 10 ms in each of the encoder's states."""
_MEL_BANDS = 80
_DEFAULT_BANS = -1
"""Stands for the model's own list: brackets, music marks and the like."""
_TOKENS_PER_S = 8
"""Above the fastest speech, so only a decoding that has run away reaches it."""

# The vocabulary writes each byte as a printable character: itself if it is one, or else the next from U+0100.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTES = dict(enumerate((byte for byte in range(0x100) if byte not in _PRINTABLE), 0x100))


@dataclass(frozen=True)
class Decoding:
    tokens: list[int]
    fit: float
    """The mean log probability of the tokens, or minus infinity if there are none or they ran away."""


@dataclass(frozen=True)
class Placed:
    """For each token, its probability and the frames of the window from `first` up to `last`."""

    probability: Array
    first: Array
    last: Array


class Whisper:
    def __init__(self, folder: Path, *, workers: int) -> None:
        verify(folder)
        self._loaded = ctranslate2.models.Whisper(
            str(folder), compute_type="int8", inter_threads=workers, intra_threads=1
        )
        self._vocabulary = json.loads((folder / "vocabulary.json").read_bytes())
        self._ids = {token: number for number, token in enumerate(self._vocabulary)}
        self._end = self._ids["<|endoftext|>"]
        self._stopped = False

    def stop(self) -> None:
        """Make every later call raise, so that work in other threads ends soon."""
        self._stopped = True

    @property
    def _model(self) -> ctranslate2.models.Whisper:
        if self._stopped:
            raise CancelledError
        return self._loaded

    def encode(self, samples: Array) -> Array:
        """State by width, for at most 30 s."""
        return np.array(self._model.encode(_view(log_mel(samples)[None])))[0]

    def languages(self, states: Array) -> dict[str, float]:
        """The probability of each language, by its code."""
        # CTranslate2 takes an input with as many rows as there are mel bands for a spectrogram.
        states = states[:-1] if len(states) == _MEL_BANDS else states
        return {token[2:-2]: share for token, share in self._model.detect_language(_view(states[None]))[0]}

    def decode(
        self, states: Sequence[Array], languages: Sequence[str], *, before: Sequence[str] = ()
    ) -> list[Decoding]:
        """Decode inputs of one length greedily. Together they cost a third as much as one by one."""
        context = [self._ids[token] for token in ("<|startofprev|>", *before)] if before else []
        prompts = [[*context, *self._start(language), self._ids["<|notimestamps|>"]] for language in languages]
        most = min(_TOKENS_PER_S * len(states[0]) * STATE_FRAMES // 100, 200)
        # The tokens after the end mark name languages and times, and are not text.
        banned = [_DEFAULT_BANS, *range(self._end + 1, len(self._vocabulary))]
        # CTranslate2 stops at half of `max_length`.
        results = self._model.generate(
            _view(np.stack(states)),
            prompts,
            beam_size=1,
            max_length=2 * most,
            return_scores=True,
            suppress_tokens=banned,
        )
        found = [(each.sequences_ids[0], each.scores[0]) for each in results]
        return [Decoding(tokens, score if 0 < len(tokens) < most else -np.inf) for tokens, score in found]

    def place(self, states: Array, tokens: list[int]) -> Placed:
        """Time English tokens by the decoder's attention."""
        (result,) = self._model.align(_view(states[None]), self._start(ENGLISH), [tokens], len(states) * STATE_FRAMES)
        token, state = np.array(result.alignments).T
        edges = state[np.searchsorted(token, np.arange(len(tokens) + 1))] * STATE_FRAMES
        return Placed(np.array(result.text_token_probs), edges[:-1], edges[1:])

    def spell(self, tokens: Sequence[int]) -> str:
        printable = "".join(self._vocabulary[token] for token in tokens)
        return printable.translate(_BYTES).encode("latin-1").decode(errors="ignore")

    def _start(self, language: str) -> list[int]:
        return [self._ids[token] for token in ("<|startoftranscript|>", f"<|{language}|>", "<|transcribe|>")]


def _view(array: Array) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(array))
