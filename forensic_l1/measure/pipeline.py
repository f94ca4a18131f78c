"""The one way from an exhibit to features, which cases and reference speakers both take.

    exhibit -> turns -> selection -> words -> phones -> features

Once it has the selection, the caller decides whether to keep only the telephone band.
"""

from forensic_l1.measure.features import Features, Toolkit, extract
from forensic_l1.measure.phones import LeftOut, Phones, blaming
from forensic_l1.measure.placement import place
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.measure.selection import Selection
from forensic_l1.measure.turns.record import frames_of
from forensic_l1.measure.words import Words

UNTRANSCRIBED = "no word of the text lies here"


def measure(selection: Selection, words: Words, toolkit: Toolkit, runtime: Runtime) -> Features:
    return extract(selection, words, find_phones(selection, words, runtime), toolkit, runtime.progress)


def find_phones(selection: Selection, words: Words, runtime: Runtime) -> Phones:
    """The best phones that the TextGrid or the words can give."""
    if selection.turns.given:
        return selection.turns.given
    if not any(each.text for each in words.utterances):
        return unlabelled(selection, words)
    exhibit, allowed = selection.exhibit, words.allowed
    if words.turns:
        allowed = allowed & frames_of(words.turns, len(allowed))
    with blaming(f"{exhibit.name}, aligned from {words.description}"):
        placed = place(exhibit, selection.signal, words.utterances, allowed, selection.narrowband, runtime)
    count = placed.unplaced_words
    unplaced = f"{count} word{'s' * (count > 1)} of the text could not be placed in the speech that was chosen."
    return Phones(
        placed.tokens,
        "aligned",
        f"{words.description} and the built-in aligner",
        notes=(unplaced,) if count and not words.automatic else (),
        left_out=tuple(LeftOut(start_s, end_s, UNTRANSCRIBED) for start_s, end_s in placed.untranscribed_s),
    )


def unlabelled(selection: Selection, words: Words) -> Phones:
    return Phones(selection.signal.unlabelled(words.allowed), "none", "no text")
