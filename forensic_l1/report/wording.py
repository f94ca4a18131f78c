"""Names, phrases and number formats that the report, the window and the command line share."""

import re
from collections.abc import Sequence

from forensic_l1.case.log import RESULT_SEEN
from forensic_l1.case.result import Conclusion, Driver, Result
from forensic_l1.evidence.propositions import OTHER, REST
from forensic_l1.reference.conditions import Condition
from forensic_l1.reference.store import Meta
from forensic_l1.systems import COMBINED, FUSION_TITLES, SYSTEMS, title_of

_ORDER = ("phonetic", "vowels", "cues", "accdist", "automatic", "gmm", "encoder", COMBINED)
_NAMES_SPELT_OUT = 4
_PLAIN_TITLES = {
    "phonetic": "Phonetic measurements",
    "vowels": "Vowel qualities",
    "cues": "Details of pronunciation",
    "accdist": "Likeness between sounds",
    "automatic": "Automatic comparisons",
    "gmm": "Overall sound",
    "encoder": "Neural network",
}


def plain_title(name: str) -> str:
    """A kind of evidence, in words that need no training."""
    return _PLAIN_TITLES.get(name) or title_of(name)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[str], joiner: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {joiner} {last}" if others else last


def l1_name(l1: str) -> str:
    return "an unlisted language" if l1 == OTHER else l1.title()


def l1_label(l1: str) -> str:
    return l1 if l1 == OTHER else l1.title()


def short_label(l1: str) -> str:
    """For the heading of a narrow column."""
    return l1_label(l1) if len(l1) <= 5 else l1_label(l1)[:4]


def either(l1s: Sequence[str]) -> str:
    return listed([l1_name(each) for each in l1s], "or")


def side_names(conclusion: Conclusion, l1_count: int) -> tuple[str, str]:
    """Short names for H1 and H2."""
    is_rest = len(conclusion.h1) + len(conclusion.h2) == l1_count and OTHER in conclusion.h2
    h1, h2 = (
        either(l1s) if len(l1s) <= _NAMES_SPELT_OUT else f"one of the {len(l1s)} languages of {name}"
        for name, l1s in (("H1", conclusion.h1), ("H2", conclusion.h2))
    )
    return h1, "another language" if is_rest else h2


def sides_of(result: Result) -> tuple[str, str]:
    assert result.conclusion is not None
    return side_names(result.conclusion, len(result.systems[COMBINED].log10_likelihood))


def signed(value: float, digits: int = 2) -> str:
    return f"{value:+.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def length(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}\xa0min {rest}\xa0s" if minutes else f"{quantity(seconds)}\xa0s"


def quantity(value: float) -> str:
    """About three significant figures, without an exponent."""
    digits = 0 if abs(value) >= 10 else 1 if abs(value) >= 1 else 2
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def span(limits: tuple[float, float] | None) -> str:
    return f"{quantity(limits[0])} to {quantity(limits[1])}" if limits else "not measured"


def condition(matched: Condition, meta: Meta) -> str:
    """A validated condition, with the noise that a case may have and still be matched to it."""
    return (
        f"{matched.describe()}. A recording is matched to it even if its speech stands only "
        f"{meta.least_snr_db[matched.channel]:.0f} dB above the noise"
    )


def log_entry(text: str) -> str:
    """A line of a case's log, which names systems as commands do, and in format 1 named a token's columns too."""
    if text.startswith(RESULT_SEEN) and text.count("; ") >= 2:
        question, systems, outcome = text.split("; ", 2)
        question = re.sub(rf"(?i)H2 {REST}$", "H2 another language", question)
        titles = [title_of(name) if name in {*SYSTEMS, *FUSION_TITLES} else name for name in systems.split(", ")]
        return "; ".join((question, ", ".join(titles), outcome))
    return re.sub(r"(?<=[:,] )(start|end|ceiling|f[123])_(s|hz) set to (\d+(?:\.\d+)?)", _column_in_words, text)


def _column_in_words(match: re.Match[str]) -> str:
    name, unit, value = match.groups()
    return f"{name} moved to {value} s" if unit == "s" else f"{name.replace('f', 'F')} set to {value} Hz"


def unit_text(unit: str) -> str:
    """A range is no unit: a difference between two values from 0 to 1 can be negative."""
    return "" if unit in ("no unit", "0 to 1") else unit


def driver_sentence(driver: Driver, sides: tuple[str, str]) -> str:
    if driver.value is None:
        return driver.title
    value = f"{quantity(driver.value)} {unit_text(driver.unit)}".strip()
    ranges = ", ".join(
        f"{speakers_of(name)} {span(limits)}" for name, limits in zip(sides, (driver.h1_range, driver.h2_range))
    )
    return f"{driver.title}: {value}; {ranges}"


def speakers_of(side: str) -> str:
    return f"{side} speakers" if side[0].isupper() and " " not in side else f"speakers of {side}"


def ordered(result: Result) -> list[str]:
    """Each family followed by its systems, and the combination last."""
    return sorted(result.systems, key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER) - 1.5)


def ranking(result: Result) -> dict[str, float]:
    """Each L1's combined log likelihood against the average L1's, best first."""
    likelihoods = result.systems[COMBINED].log10_likelihood
    mean = sum(likelihoods.values()) / len(likelihoods)
    return {l1_label(l1): value - mean for l1, value in sorted(likelihoods.items(), key=lambda item: -item[1])}
