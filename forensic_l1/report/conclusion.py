"""The conclusion in words, and what a reader must know to use it."""

import math

from forensic_l1.case.result import NO_CONCLUSION, Conclusion, Result
from forensic_l1.evidence.metrics import highest_rate
from forensic_l1.evidence.verbal import NEITHER, Scale, lr_text
from forensic_l1.reference.conditions import NARROW_CHANNELS, NOISY_CHANNELS, Condition
from forensic_l1.reference.fusion import Performance
from forensic_l1.report.wording import l1_name, listed, percent, sides_of, speakers_of
from forensic_l1.systems import COMBINED


def comparison(log10_lr: float, sides: tuple[str, str]) -> str:
    favoured, other = sides if log10_lr >= 0 else sides[::-1]
    if lr_text(log10_lr) == "1":
        return f"about equally probable whether the speaker's first language is {sides[0]} or {sides[1]}"
    return (
        f"about {lr_text(log10_lr)} times more probable if the speaker's first language is {favoured} than if it is "
        f"{other}"
    )


def headline_of(result: Result, scale: Scale) -> str:
    """The conclusion: the number first, then its verbal equivalent."""
    conclusion = result.conclusion
    if result.status != "ok":
        return "No likelihood ratio can be given. " + " ".join(result.reasons)
    if conclusion is None:
        return (
            "No propositions were stated, so no conclusion is drawn. The languages are ranked by how well they fit, "
            "which is a lead and not evidence. Propositions picked after seeing that ranking would bias the result."
        )
    sides = sides_of(result)
    if conclusion.verbal == NO_CONCLUSION:
        return (
            "No conclusion is drawn. For this amount and quality of speech, the tests have not shown that the method "
            f"can tell {sides[0]} from {sides[1]}."
        )
    band = scale.band(conclusion.log10_lr)
    weight = (
        "They support neither proposition."
        if band == NEITHER
        else f"This is {band} for {sides[conclusion.log10_lr < 0]}."
    )
    return f"The findings are {comparison(conclusion.log10_lr, sides)}. {weight}"


def rival_fits_better(conclusion: Conclusion) -> bool:
    rival = conclusion.closest_rival
    return rival is not None and rival.log10_lr * conclusion.unbounded_log10_lr < 0 and lr_text(rival.log10_lr) != "1"


def against_the_rival(conclusion: Conclusion, sides: tuple[str, str]) -> str:
    rival = conclusion.closest_rival
    assert rival is not None
    pair = (sides[0], l1_name(rival.l1)) if conclusion.unbounded_log10_lr >= 0 else (l1_name(rival.l1), sides[1])
    return f"Against the best-fitting alternative alone, the findings are {comparison(rival.log10_lr, pair)}."


def qualifications_of(result: Result) -> list[str]:
    """What a reader must know to use the headline."""
    conclusion = result.conclusion
    if conclusion is None or conclusion.verbal == NO_CONCLUSION:
        return []
    performance, sides, found = result.systems[COMBINED].performance, sides_of(result), []
    assert performance is not None
    if conclusion.bounded:
        tested = performance.h1_speakers + performance.h2_speakers
        found.append(
            f"The ratio is capped at {lr_text(conclusion.log10_lr)}: the method gave more, but its tests on {tested} "
            "speakers cannot support a larger figure."
        )
    if conclusion.closest_rival and not rival_fits_better(conclusion):
        found.append(against_the_rival(conclusion, sides))
    found.append(_error_rates(performance, sides))
    if result.scores:
        found.append(_the_tests(result.scores.condition))
    return found


def _error_rates(performance: Performance, sides: tuple[str, str]) -> str:
    if performance.counts is None:
        rates = map(percent, (performance.h1_misleading, performance.h2_misleading))
        parts = [f"{rate} of {speakers_of(side)}" for rate, side in zip(rates, sides)]
        return f"In tests, with each language weighted as above, the result pointed the wrong way for {listed(parts)}."
    totals = (performance.h1_speakers, performance.h2_speakers)
    parts = [
        f"{count} of {total} {speakers_of(side)} (up to {math.ceil(100 * highest_rate(count, total))}% is possible)"
        for count, total, side in zip(performance.counts.misleading, totals, sides)
    ]
    return f"In tests, the result pointed the wrong way for {listed(parts)}."


def _the_tests(matched: Condition) -> str:
    changes = ["brought to telephone quality"] * (matched.channel in NARROW_CHANNELS)
    changes += ["mixed with artificial noise"] * (matched.channel in NOISY_CHANNELS)
    return (
        f"The tests used about {matched.speech_s:.0f} seconds of each person's speech"
        f"{f', {listed(changes)}' if changes else ''}, and could not match this case's room or microphone."
    )
