"""Forced alignment of a transcript with PocketSphinx's English model."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pocketsphinx
from scipy import ndimage

from forensic_l1.errors import Mismatch
from forensic_l1.inputs import lexicon
from forensic_l1.inputs.alignment import Interval, token_table
from forensic_l1.inputs.lexicon import Pronunciation
from forensic_l1.measure.acoustics.spectra import FRAMES_PER_S, HOP
from forensic_l1.storage import Array

VERSION = 2
_SINGLE_PASS_FRAMES = 45 * FRAMES_PER_S
_WINDOW_FRAMES = 30 * FRAMES_PER_S
_UNSETTLED_FRAMES = 5 * FRAMES_PER_S
_WORDS_PER_WINDOW = 160
_MAX_WORDS_PER_S = 8
_SEARCHES = (
    {"silprob": 0.5, "wip": 0.01, "beam": 1e-110},
    {"silprob": 0.1, "wip": 0.1, "beam": 1e-220},
    {"silprob": 0.001, "wip": 1.0, "beam": 1e-300},
)
"""Tried in turn. Cheap pauses keep the search from running ahead of a slow speaker, but in noise they make it
stall, so noisy speech starts with the second."""
_NOISY_DB = 22
_LETTERS = dict(
    zip("abcdefghijklmnopqrstuvwxyz", "AA B K D EH F G HH IY JH K L M N OW P K R S T UW V W S IY Z".split())
)

Word = list[tuple[int, int, str]]
"""The first frame, the frame after the last, and the label of each phone of a word."""


class Entry(NamedTuple):
    """A word of the transcript, with the ways to say it."""

    spelling: str
    pronunciations: tuple[Pronunciation, ...]
    """Empty for an unknown word, which keeps its place as `spn`."""

    @property
    def sounds(self) -> list[tuple[str, ...]]:
        """What the aligner listens for, the commonest first."""
        entries = self.pronunciations or (_by_letters(self.spelling),)
        return list(dict.fromkeys(tuple(map(lexicon.without_stress, entry)) for entry in entries))


def force(samples: Array, words: Sequence[Entry], *, narrowband: bool, progress: Callable[[float], None]) -> list[Word]:
    """Place every word, taking the words to be all that is said."""
    total = len(samples) // HOP
    if len(words) > _MAX_WORDS_PER_S * total / FRAMES_PER_S:
        raise Mismatch("The transcript has more words than the recording can hold. Check that they belong together.")
    placed: list[Word] = []
    start = 0
    while len(placed) < len(words):
        progress(start / total)
        is_last = total - start <= _SINGLE_PASS_FRAMES
        stop = total if is_last else _quiet_frame(samples, start + _WINDOW_FRAMES)
        ahead = words[len(placed) :] if is_last else words[len(placed) : len(placed) + _WORDS_PER_WINDOW]
        heard, snr_db = restored(samples[start * HOP : stop * HOP], narrowband=narrowband)
        found = align_window(heard, ahead, snr_db=snr_db, must_finish=is_last)
        if not is_last:
            found = [word for word in found if start + word[-1][1] <= stop - _UNSETTLED_FRAMES]
        placed += [moved(word, start) for word in found]
        start = placed[-1][-1][1] if found else stop - 2 * _UNSETTLED_FRAMES
    return placed


def moved(word: Word, frames: int) -> Word:
    return [(first + frames, last + frames, label) for first, last, label in word]


def _quiet_frame(samples: Array, near: int) -> int:
    """Find the middle of the quietest 100 ms in the 3 s before a frame."""
    levels = samples[(near - 300) * HOP : near * HOP].reshape(30, -1).std(axis=1)
    return near - 295 + 10 * int(levels.argmin())


def restored(samples: Array, *, narrowband: bool) -> tuple[Array, float]:
    """Bring audio nearer to what the model was trained on, for the aligner's ears only, and give its SNR.

    Steady noise is turned down, and a telephone call's empty bands are filled from their neighbours.
    """
    from scipy import signal

    spectra = signal.stft(np.pad(samples, (0, 512)), nperseg=512, noverlap=384)[2]
    power = ndimage.uniform_filter(np.abs(spectra) ** 2, (3, 5)) + 1e-20
    total = power[10:109].sum(axis=0)
    noise = power[:, total <= np.percentile(total, 15)].mean(axis=1, keepdims=True)
    snr_db = float(10 * np.log10(total.mean() / noise[10:109].sum()))
    if snr_db < _NOISY_DB:
        spectra *= np.maximum(1 - noise / power, 0.15)
    if narrowband:
        spectra[109:229], spectra[3:10] = np.tile(spectra[79:109], (4, 1)) / 2, spectra[10:17]
    return signal.istft(spectra, nperseg=512, noverlap=384)[1][: len(samples)], snr_db


def align_window(samples: Array, words: Sequence[Entry], *, snr_db: float, must_finish: bool) -> list[Word]:
    """Align up to 45 s of restored audio. Unless it must finish, the search may stop after any word."""
    # The model has never met digital silence, so a seeded hiss lies 70 dB below the peak.
    hiss = np.random.default_rng(0).normal(0, 8, len(samples))
    pcm = (samples * (25_000 / max(float(np.abs(samples).max()), 1e-9)) + hiss).astype("<i2").tobytes()
    for search in _SEARCHES[snr_db < _NOISY_DB :]:
        decoder = _decoder(words, search, must_finish=must_finish)
        _decode(decoder, pcm)
        if decoder.hyp() is None and not must_finish:
            return []
        try:
            decoder.set_alignment()
            _decode(decoder, pcm)
        except RuntimeError:
            continue
        found = [
            [(phone.start, phone.start + phone.duration, phone.name) for phone in word]
            for word in decoder.get_alignment()
            if word.name.startswith("w")
        ]
        if not must_finish or len(found) == len(words):
            return found
    raise Mismatch(
        "The transcript cannot be fitted to the recording. Check that they belong together; if they do, the noise "
        "is too strong for the aligner, so analyse without the transcript."
    )


def _decoder(words: Sequence[Entry], search: dict[str, float], *, must_finish: bool) -> pocketsphinx.Decoder:
    """A decoder whose grammar is the words in order, ending at the last or after any of them."""
    # Scoring every second frame halves the time and leaves the boundaries as close to MFA's.
    beams = {"ds": 2, "pbeam": search["beam"], "wbeam": search["beam"] ** 0.8}
    decoder = pocketsphinx.Decoder(lm=None, dict=None, loglevel="FATAL", bestpath=False, **search, **beams)
    names = {word: f"w{number}" for number, word in enumerate(dict.fromkeys(words))}
    for word, name in names.items():
        for number, phones in enumerate(word.sounds, 1):
            decoder.add_word(name if number == 1 else f"{name}({number})", " ".join(phones), False)
    end = len(words)
    arcs = [(state, state + 1, 1.0, names[word]) for state, word in enumerate(words)]
    if not must_finish:
        arcs += [(state, end, 1e-6, "<sil>") for state in range(end)]
    decoder.add_fsg("text", decoder.create_fsg("text", 0, end, arcs))
    decoder.activate_search("text")
    return decoder


def _decode(decoder: pocketsphinx.Decoder, pcm: bytes) -> None:
    decoder.start_utt()
    decoder.process_raw(pcm, full_utt=True)
    decoder.end_utt()


def _by_letters(word: str) -> tuple[str, ...]:
    """A rough pronunciation that only holds an unknown word's place; nothing is measured in it."""
    letters = re.sub(r"(.)\1+|(?<=[^aeiou])e$", r"\1", unicodedata.normalize("NFKD", word))[:20]
    return tuple(_LETTERS[letter] for letter in letters if letter in _LETTERS) or ("AH", "N", "AH")


def table(words: Sequence[Entry], placed: Sequence[Word]) -> pd.DataFrame:
    phone_tier, word_tier = [], []
    for word, phones in zip(words, placed):
        whole = Interval(phones[0][0] / FRAMES_PER_S, phones[-1][1] / FRAMES_PER_S, word.spelling)
        word_tier.append(whole)
        if not word.pronunciations:
            phone_tier.append(whole._replace(label="spn"))
            continue
        labels = lexicon.restore_stress(word.spelling, [label for _, _, label in phones], word.pronunciations)
        phone_tier += [Interval(a / FRAMES_PER_S, b / FRAMES_PER_S, label) for (a, b, _), label in zip(phones, labels)]
    return token_table(phone_tier, word_tier)
