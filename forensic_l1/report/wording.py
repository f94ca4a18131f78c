"""Sentences and number formats that the report, the window and the command line share."""

import math
from collections.abc import Sequence

from forensic_l1.case.result import NO_CONCLUSION, Conclusion, Driver, Result
from forensic_l1.evidence.propositions import OTHER
from forensic_l1.evidence.verbal import NEITHER, Scale, lr_text
from forensic_l1.systems import COMBINED, title_of

_ORDER = ("phonetic", "vowels", "cues", "accdist", "automatic", "gmm", "encoder", COMBINED)
_NAMES_SPELT_OUT = 4
_DISAGREEMENT = 0.05


def l1_name(l1: str) -> str:
    return "an unlisted L1" if l1 == OTHER else l1.title()


def l1_label(l1: str) -> str:
    return l1 if l1 == OTHER else l1.title()


def short_label(l1: str) -> str:
    """For the heading of a narrow column."""
    return l1_label(l1) if len(l1) <= 5 else l1_label(l1)[:4]


def either(l1s: Sequence[str]) -> str:
    *others, last = map(l1_name, l1s)
    return f"{', '.join(others)} or {last}" if others else last


def side_names(conclusion: Conclusion, l1_count: int) -> tuple[str, str]:
    """Short names for H1 and H2."""
    is_rest = len(conclusion.h1) + len(conclusion.h2) == l1_count and OTHER in conclusion.h2
    h1, h2 = (
        either(l1s) if len(l1s) <= _NAMES_SPELT_OUT else f"one of the {len(l1s)} L1s of {name}"
        for name, l1s in (("H1", conclusion.h1), ("H2", conclusion.h2))
    )
    return h1, "any other L1" if is_rest else h2


def sides_of(result: Result) -> tuple[str, str]:
    assert result.conclusion is not None
    return side_names(result.conclusion, len(result.systems[COMBINED].log10_likelihood))


def signed(value: float, digits: int = 2) -> str:
    return f"{value:+.{digits}f}".replace("-", "−") if round(value, digits) else f"{0:.{digits}f}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def quantity(value: float) -> str:
    """About three significant figures, without an exponent."""
    digits = 0 if abs(value) >= 10 else 1 if abs(value) >= 1 else 2
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def span(limits: tuple[float, float] | None) -> str:
    return f"{quantity(limits[0])} to {quantity(limits[1])}" if limits else "not measured"


def comparison(log10_lr: float, sides: tuple[str, str]) -> str:
    favoured, other = sides if log10_lr >= 0 else sides[::-1]
    if lr_text(log10_lr) == "1":
        return f"about equally probable whether the speaker's first language is {sides[0]} or {sides[1]}"
    return (
        f"about {lr_text(log10_lr)} times more probable if the speaker's first language is {favoured} than if it is "
        f"{other}"
    )


def headline(result: Result, scale: Scale) -> str:
    """The conclusion: the number first, then its verbal equivalent."""
    conclusion = result.conclusion
    if result.status != "ok":
        return "No likelihood ratio can be given. " + " ".join(result.reasons)
    if conclusion is None:
        return (
            "No propositions were stated, so no conclusion is drawn. The L1s are ranked below; propositions picked "
            "after seeing that ranking would bias the result."
        )
    sides = sides_of(result)
    if conclusion.verbal == NO_CONCLUSION:
        return (
            "No conclusion is drawn. On material like this, validation has not shown that the chosen systems can "
            f"tell {sides[0]} from {sides[1]}."
        )
    band = scale.band(conclusion.log10_lr)
    weight = (
        "They support neither proposition."
        if band == NEITHER
        else f"This is {band} for {sides[conclusion.log10_lr < 0]}."
    )
    return f"The findings are {comparison(conclusion.log10_lr, sides)}. {weight}"


def qualifications(result: Result) -> list[str]:
    """What a reader must know to use the headline."""
    conclusion = result.conclusion
    if conclusion is None or conclusion.verbal == NO_CONCLUSION:
        return []
    performance, sides, found = result.systems[COMBINED].performance, sides_of(result), []
    assert performance is not None
    if conclusion.bounded:
        tested = performance.h2_speakers if conclusion.unbounded_log10_lr > 0 else performance.h1_speakers
        found.append(
            f"The ratio is limited to {lr_text(conclusion.log10_lr)} by the {tested} speakers tested on the other side."
        )
    if rival := conclusion.closest_rival:
        pair = (sides[0], l1_name(rival.l1)) if conclusion.unbounded_log10_lr >= 0 else (l1_name(rival.l1), sides[1])
        found.append(
            f"Against the best-fitting alternative alone, the findings are {comparison(rival.log10_lr, pair)}."
        )
    found.append(
        f"In tests on material like this, the result pointed the wrong way for {percent(performance.h1_misleading)} "
        f"of {performance.h1_speakers} speakers under H1 and {percent(performance.h2_misleading)} of "
        f"{performance.h2_speakers} under H2."
    )
    return found


def cautions(result: Result) -> list[str]:
    """What should make a reader hesitate."""
    conclusion, found = result.conclusion, list[str]()
    if conclusion is None:
        return found
    if conclusion.better_fit:
        found.append(
            f"The speech fits neither proposition well: it fits {l1_name(conclusion.better_fit.l1)} better than "
            "either. The ratio compares only the two propositions, and both may be false."
        )
    if conclusion.corrected_log10_lr is not None:
        found.append(
            "Corrections were made after a result had been seen, and the conclusion does not use them. With them, "
            f"the findings are {comparison(conclusion.corrected_log10_lr, sides_of(result))}."
        )
    return found


def disagreements(result: Result) -> list[str]:
    sides, found = sides_of(result), []
    for pair in (("phonetic", "automatic"), ("vowels", "gmm")):
        values = [result.systems[name].log10_lr or 0.0 for name in pair if name in result.systems]
        if len(values) == 2 and math.prod(values) < 0 and min(map(abs, values)) >= _DISAGREEMENT:
            leanings = [f"{title_of(name)} towards {sides[value < 0]}" for name, value in zip(pair, values)]
            found.append(f"Two kinds of evidence point different ways: {leanings[0]}, and {leanings[1]}.")
    return found


def driver_sentence(driver: Driver, sides: tuple[str, str]) -> str:
    if driver.value is None:
        return driver.title
    unit = f" {driver.unit}" * (driver.unit not in ("no unit", "0 to 1"))
    ranges = ", ".join(
        f"{speakers_of(name)} {span(limits)}" for name, limits in zip(sides, (driver.h1_range, driver.h2_range))
    )
    return f"{driver.title}: {quantity(driver.value)}{unit}; {ranges}"


def speakers_of(side: str) -> str:
    return f"{side} speakers" if side[0].isupper() else f"speakers of {side}"


def ordered(result: Result) -> list[str]:
    """Each family followed by its systems, and the combination last."""
    return sorted(result.systems, key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER) - 1.5)


def ranking(result: Result) -> dict[str, float]:
    """Each L1's combined log likelihood against the average L1's, best first."""
    likelihoods = result.systems[COMBINED].log10_likelihood
    mean = sum(likelihoods.values()) / len(likelihoods)
    return {l1_label(l1): value - mean for l1, value in sorted(likelihoods.items(), key=lambda item: -item[1])}
