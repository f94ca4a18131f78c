"""Turning a typed transcript into the words that were spoken."""

import re
import unicodedata
from pathlib import Path

from num2words import num2words

from forensic_l1.errors import InputError
from forensic_l1.inputs.files import read_text

MAX_BYTES = 2**20
_SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "@": "at", "=": "equals"}
_CURRENCIES = {"$": "dollars", "£": "pounds", "€": "euros"}
_FILLERS = {r"u+h+m+|u+m+|e+r+m+": "um", r"u+h+|e+h+": "uh", r"h+m+|m{2,}": "hmm"}
_NOTE = r"\[[^\]\n]*\]|<[^>\n]*>|\{[^}\n]*\}|\((?:laugh|cough|sigh|pause|inaudible|unintelligible|noise|\.)[^)\n]*\)"
_TURN = r"^[ \t]*([A-Z][\w.]*(?: [A-Z0-9]\w*)?):(?=\s)"


def read_transcript(path: Path) -> str:
    return read_text(path, max_bytes=MAX_BYTES)


def spoken_words(text: str, *, name: str = "The transcript") -> list[str]:
    """Lower-case words, with numerals and symbols spelt out and bracketed notes left out."""
    text = re.sub(_NOTE, " ", re.sub(r"\r\n?", "\n", text).replace("’", "'"))
    turns = re.findall(_TURN, text, re.M)
    if len(set(turns)) > 1:
        raise InputError(
            f"{name} has turns by several speakers ({', '.join(dict.fromkeys(turns))}). Keep only the questioned "
            "speaker's words, and choose their time ranges."
        )
    if re.match(_TURN, text.lstrip()):
        text = re.sub(_TURN, " ", text, flags=re.M)
    text = re.sub(r"(?<=\d):0(\d)\b", lambda m: " o'clock" if m[1] == "0" else f" oh {m[1]}", text)
    text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)).lower()
    text = re.sub(r"([$£€])\s?(\d[\d,]*(?:\.\d+)?)", lambda m: f"{m[2]} {_CURRENCIES[m[1]]}", text)
    text = re.sub(r"(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+)|(st|nd|rd|th)\b)?", _numeral, text)
    text = re.sub("[&%+@=]", lambda m: f" {_SYMBOLS[m[0]]} ", text)
    words = [_filler(word) for word in re.findall(r"[^\W_]+(?:'[^\W_]+)*", text)]
    if not words:
        raise InputError(f"{name} holds no words. Type what was said, or analyse without a transcript.")
    return words


def _numeral(match: re.Match[str]) -> str:
    digits = match[1].replace(",", "")
    if len(digits) > 12 or (len(match[1]) > 6 and "," not in match[1]) or (digits[0] == "0" and len(digits) > 1):
        spoken = " ".join(num2words(int(digit)) for digit in digits)
    else:
        is_year = len(match[1]) == 4 and 1100 <= int(digits) < 2100 and not match[2]
        spoken = num2words(int(digits), to="ordinal" if match[3] else "year" if is_year else "cardinal")
    if match[2]:
        spoken += " point " + " ".join(num2words(int(digit)) for digit in match[2])
    return f" {spoken} "


def _filler(word: str) -> str:
    return next((plain for pattern, plain in _FILLERS.items() if re.fullmatch(pattern, word)), word)
