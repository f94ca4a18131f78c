"""Turning a transcript's text into the words that were spoken."""

import re
import unicodedata
from difflib import SequenceMatcher
from pathlib import Path

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import read_text
from forensic_l1.inputs.numerals import spell_numerals

MAX_BYTES = 2**20
UNSURE = "(?)"
"""Written straight after a word that its transcriber was not sure of."""
_SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "@": "at", "=": "equals"}
_FILLERS = {r"u+h+m+|u+m+|e+r+m+": "um", r"u+h+|e+h+": "uh", r"h+m+|m{2,}": "hmm"}
_NOTE = (
    r"\[[^\]\n]{0,999}\]|<[^>\n]{0,999}>|\{[^}\n]{0,999}\}"
    r"|\((?i:laugh|cough|sigh|pause|inaudible|unintelligible|noise|\.)[^)\n]{0,999}\)"
)
_TURN = r"^[ \t]*([A-Z][\w.]*(?: [A-Z0-9]\w*)?):(?=\s)"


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


def read_transcript(path: Path) -> str:
    return read_text(path, max_bytes=MAX_BYTES)


def spoken_words(text: str, *, name: str = "The transcript") -> list[str]:
    """The words of a text that has one speaker."""
    text = _without_notes(text)
    turns = re.findall(_TURN, text, re.M)
    if len(set(turns)) > 1:
        raise InputError(
            f"{name} has turns by several speakers ({', '.join(dict.fromkeys(turns))}). Keep only the questioned "
            "speaker's words, and choose their time ranges."
        )
    if re.match(_TURN, text.lstrip()):
        text = re.sub(_TURN, " ", text, flags=re.M)
    words = spell_out(text)
    if not words:
        raise InputError(f"{name} holds no words. Type what was said, or analyse without a transcript.")
    return words
