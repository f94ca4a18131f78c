"""A user's pronouncing dictionary: lines of a word and its phones, as CMU's and MFA's dictionaries have them."""

import re
import unicodedata
from pathlib import Path

from forensic_l1.errors import InputError
from forensic_l1.inputs import lexicon, phones
from forensic_l1.inputs.alignment import lot_or_thought
from forensic_l1.inputs.files import read_text
from forensic_l1.inputs.spelling import spell_out

MAX_BYTES = 8 * 2**20
_STRESSES = {"ˈ": "1", "'": "1", "ˌ": "2"}
# The aligner knows phonemes only.
_ALLOPHONES = {"DX": "T", "Q": "T"}


def read_pronunciations(path: Path, *, name: str | None = None) -> dict[str, tuple[str, ...]]:
    return parse_pronunciations(read_text(path, max_bytes=MAX_BYTES), name=name or path.name)


def parse_pronunciations(text: str, *, name: str = "The pronunciations") -> dict[str, tuple[str, ...]]:
    """Map each word, as `spell_out` spells it, to ARPAbet. A word that is listed twice keeps its first line."""
    entries: dict[str, tuple[str, ...]] = {}
    for number, line in enumerate(text.splitlines(), 1):
        fields = re.sub(r"^\s*;;;.*|(?:^|\s)#.*|[/,;:=](?=\s|$)|(?<=\s)/", " ", line).split()
        # MFA puts probabilities between a word and its phones.
        labels = [field for field in fields[1:] if not re.fullmatch(r"\d*\.?\d+(?:e-\d+)?", field)]
        if not fields or (labels and all(phones.is_silence(each) or phones.is_noise(each) for each in labels)):
            continue
        words = spell_out(re.sub(r"\(\d+\)$", "", fields[0]))
        arpabet = _arpabet(labels, "".join(words))
        if not words or not arpabet:
            raise InputError(
                f"{name}, line {number}: {line.strip()[:60]!r} is not a word followed by English phones. Write "
                "ARPAbet or IPA, as in 'Stella S T EH1 L AH0'."
            )
        entries.setdefault("-".join(words), arpabet)
    return entries


def _arpabet(labels: list[str], word: str) -> tuple[str, ...]:
    """Nothing, if a label is unknown."""
    known = phones.phone_sets()["arpabet"]
    if all(label.upper() in known for label in labels):
        said = [known[label.upper()] for label in labels]
    else:
        said = _from_ipa(unicodedata.normalize("NFC", " ".join(labels)), word)
    return tuple(_ALLOPHONES.get(phone, phone) for phone in said)


def _from_ipa(text: str, word: str) -> list[str]:
    """Read IPA with or without spaces. A stress mark belongs to the next vowel."""
    known = phones.phone_sets()["ipa"]
    symbols = re.findall("|".join(sorted(known, key=len, reverse=True)) + r"|[^\s.\[\]]", text)
    sounds = [symbol for symbol in symbols if symbol not in _STRESSES]
    if not all(symbol in known for symbol in sounds):
        return []
    plain = [known[symbol] for symbol in sounds]
    unmarked = "0" if len(sounds) < len(symbols) else ""
    said: list[str] = []
    stress = unmarked
    for symbol in symbols:
        if symbol in _STRESSES:
            stress = _STRESSES[symbol]
            continue
        phone = lot_or_thought(word, plain, len(said)) if symbol == "ɒ" else known[symbol]
        if stress and lexicon.without_stress(phone) in phones.VOWELS:
            phone, stress = lexicon.without_stress(phone) + stress, unmarked
        said.append(phone)
    return said
