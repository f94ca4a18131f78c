"""Turning a transcript's text into the words that were spoken."""

import re
import unicodedata
from difflib import SequenceMatcher

from forensic_l1.inputs.numerals import spell_numerals

UNSURE = "(?)"
"""Written straight after a word that its transcriber was not sure of."""
_SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "@": "at", "=": "equals"}
_FILLERS = {r"u+h+m+|u+m+|e+r+m+": "um", r"u+h+|e+h+": "uh", r"h+m+|m{2,}": "hmm"}
_NOTE = (
    r"\[[^\]\n]{0,999}\]|<[^>\n]{0,999}>|\{[^}\n]{0,999}\}"
    r"|\((?i:laugh|cough|sigh|pause|inaudible|unintelligible|noise|\.)[^)\n]{0,999}\)"
)


def spell_out(text: str) -> list[str]:
    """Lower-case words, with numerals and symbols spelt out and bracketed notes left out."""
    text = re.sub(rf"{re.escape(UNSURE)}(?!\w)", "", _without_notes(text))
    # Decomposing "2½" would give twenty-one halves.
    text = re.sub(r"(?=[¼-¾⅐-⅞])", " ", text)
    text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)).lower()
    text = spell_numerals(text.replace("\N{FRACTION SLASH}", "/"))
    text = re.sub("[&%+@=]", lambda m: f" {_SYMBOLS[m[0]]} ", text)
    return [_filler(word) for word in re.findall(r"[^\W_]+(?:'[^\W_]+)*", text)]


def unsure_words(text: str) -> list[bool]:
    """For each word of `spell_out(text)`, whether it was written `word(?)`."""
    words = spell_out(text)
    unsure = [False] * len(words)
    if UNSURE not in text:
        return unsure
    pieces = re.sub(rf"\s(?={re.escape(UNSURE)})", "", _without_notes(text)).split()
    apart = [(word, UNSURE in piece) for piece in pieces for word in spell_out(piece)]
    # Pieces such as "$5 million" are said differently together than apart.
    matcher = SequenceMatcher(None, [word for word, _ in apart], words)
    for change, first, last, start, end in matcher.get_opcodes():
        marks = [marked for _, marked in apart[first:last]]
        unsure[start:end] = marks if change == "equal" else [any(marks)] * (end - start)
    return unsure


def _without_notes(text: str) -> str:
    return re.sub(_NOTE, " ", re.sub(r"\r\n?", "\n", text).replace("’", "'"))


def _filler(word: str) -> str:
    return next((plain for pattern, plain in _FILLERS.items() if re.fullmatch(pattern, word)), word)
