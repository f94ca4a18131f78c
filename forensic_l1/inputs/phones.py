"""Phone sets, read from data files, and the product's own inventory (ARPAbet)."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from forensic_l1.storage import config_folder, resource

SCHWA = "AX"
UNLABELLED = "speech"
"""The sound of a stretch of speech that has no phone label."""

IPA = dict(
    zip(
        "IY IH EY EH AE AA AO OW UH UW AH AX ER AY AW OY P B T D K G CH JH F V TH DH S Z SH ZH HH M N NG L "
        "R W Y DX Q".split(),
        "i ɪ eɪ ɛ æ ɑ ɔ oʊ ʊ u ʌ ə ɝ aɪ aʊ ɔɪ p b t d k ɡ tʃ dʒ f v θ ð s z ʃ ʒ h m n ŋ l ɹ w j ɾ ʔ".split(),
    )
)
SOUNDS = tuple(IPA)
"""ARPAbet's phonemes, with unstressed AH apart as schwa."""
VOWELS = SOUNDS[:16]
SIBILANTS = ("S", "Z", "SH", "ZH", "CH", "JH")
SILENCES = frozenset({"", "sil", "sp", "<p:>", "<p>", "#", "<sil>", "<eps>", "pau", "_", "h#"})
NOISES = frozenset({"spn", "<unk>", "<usb>", "<nib>", "ns", "lg", "br", "cg", "ls", "noise"})
_STRESS_MARKS = str.maketrans("", "", "ˈˌ'\"%")


def is_silence(label: str) -> bool:
    """Whether a label marks a pause. Without brackets, "silence" and "pause" are words."""
    inner = _bracketed(label)
    return label.lower() in SILENCES or inner in SILENCES or inner in ("silence", "pause")


def is_noise(label: str) -> bool:
    return label.lower() in NOISES or _bracketed(label) in NOISES | {"unk"}


def _bracketed(label: str) -> str | None:
    match = re.fullmatch(r"[\[<({*!]+([^\[\]<>(){}*]+)[\]>)}*]*", label.lower())
    return match[1].strip() if match else None


def sound_name(sound: str) -> str:
    return f"/{IPA[sound]}/" if sound in IPA else sound


@cache
def phone_sets() -> dict[str, dict[str, str]]:
    """Map each set's labels to ARPAbet. A laboratory adds sets in `phones/` under its settings folder."""
    paths = [*sorted(resource("phones").glob("*.csv")), *sorted((config_folder() / "phones").glob("*.csv"))]
    return {
        path.stem: {
            unicodedata.normalize("NFC", label): row["arpabet"]
            for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())
            for label in row["labels"].split()
        }
        for path in paths
    }


def translate(labels: Iterable[str]) -> tuple[str, list[str]]:
    """Name the set that knows most labels, and give each label's ARPAbet ("" if that set lacks it)."""
    plain = [unicodedata.normalize("NFC", label).translate(_STRESS_MARKS) for label in labels]
    name, table = max(phone_sets().items(), key=lambda item: sum(label in item[1] for label in plain))
    return name, [table.get(label, "") for label in plain]
