"""The last stage of measuring: every extractor's features for every token."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from forensic_l1.measure.exhibit import Spoken
from forensic_l1.measure.extractors.base import Extractor, Heard, Listener
from forensic_l1.measure.phones import LeftOut, Phones
from forensic_l1.measure.selection import Selection
from forensic_l1.measure.signal import one_blas_thread
from forensic_l1.measure.speech import Speech, speech_of
from forensic_l1.measure.turns.from_text import turns_of_words, words_of
from forensic_l1.measure.words import Words
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.storage import Array, Arrays


@dataclass(frozen=True)
class Toolkit:
    """The extractors to run, and what they run with. It is cheap to send to another process."""

    extractors: tuple[Extractor, ...]
    models: Mapping[str, Path] = field(default_factory=dict)
    """Where each pretrained model is, by its name."""
    threads: int = 0
    """For each pretrained model; 0 uses every core."""

    @property
    def versions(self) -> dict[str, int]:
        return {each.name: each.version for each in self.extractors}

    def only(self, *, hearing_context: bool) -> "Toolkit":
        return replace(self, extractors=tuple(e for e in self.extractors if e.hears_context == hearing_context))


@dataclass(frozen=True)
class Features:
    selection: Selection
    words: Words
    phones: Phones
    tokens: pd.DataFrame
    """The phones' columns, and those that the extractors declare."""
    vectors: Arrays
    """The extractors' wider features, a row per token."""
    listeners: Mapping[Extractor, Listener]

    def __post_init__(self) -> None:
        for extractor in self.listeners:
            missing = set(extractor.columns) - set(self.tokens) | set(extractor.vectors) - set(self.vectors)
            if missing:
                raise ValueError(f"the extractor {extractor.name} gave no {sorted(missing)}")
        if any(len(each) != len(self.phones.tokens) for each in (self.tokens, *self.vectors.values())):
            raise ValueError("the features are not a row per token")

    @property
    def name(self) -> str:
        return self.selection.exhibit.name

    @property
    def left_out(self) -> list[LeftOut]:
        return sorted([*self.words.left_out, *self.phones.left_out])

    def own_turns(self) -> list[Spoken]:
        """The questioned speaker's, with the words that were used."""
        turns = self.selection.turns
        if self.phones.source == "none":
            return [replace(each, text=None, automatic=False) for each in turns.own_turns]
        placed = words_of(self.tokens.loc[self.phones.heard.index])
        return list(self.words.turns or turns_of_words(placed, turns.voice))

    def all_turns(self) -> list[Spoken]:
        turns = self.selection.turns
        others = [each for each in turns.everyone if each.voice != turns.voice]
        return sorted([*others, *self.own_turns()], key=lambda turn: turn.start_s)

    def has(self, extractor_name: str) -> bool:
        return any(each.name == extractor_name for each in self.listeners)

    def speech(self) -> Speech:
        frames = {name: track for each in self.listeners.values() for name, track in each.frames.items()}
        return speech_of(self.tokens, self.vectors, frames)

    def excluding(self, rows: Array, reason: str) -> "Features":
        tokens = self.tokens.copy()
        tokens.loc[rows, "excluded"] = reason
        return replace(self, tokens=tokens)


@one_blas_thread
def extract(
    selection: Selection, words: Words, phones: Phones, toolkit: Toolkit, progress: Progress = no_progress
) -> Features:
    tokens = phones.tokens
    vectors: Arrays = {}
    listeners: dict[Extractor, Listener] = {}
    for extractor in toolkit.extractors:
        if extractor.needs_phones and phones.source == "none":
            continue
        progress(extractor.activity, 0)
        model = toolkit.models[extractor.model.name] if extractor.model else None
        listener = extractor.listen(Heard(selection.signal, phones.heard, selection.narrowband, model, toolkit.threads))
        found = listener.describe(tokens, partial(progress, extractor.activity))
        tokens = tokens.assign(**{name: found[name] for name in extractor.columns})
        vectors |= {name: found[name] for name in extractor.vectors}
        listeners[extractor] = listener
    return Features(selection, words, phones, tokens, vectors, listeners)
