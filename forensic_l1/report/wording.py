"""Sentences and number formats that the report, the window and the command line share."""

import math
import re
from collections.abc import Iterator, Sequence

from forensic_l1.case.file import CaseFile
from forensic_l1.case.log import RESULT_SEEN, record_run
from forensic_l1.case.result import NO_CONCLUSION, Conclusion, Driver, RecordingResult, Result
from forensic_l1.evidence.metrics import highest_rate
from forensic_l1.evidence.propositions import OTHER, REST
from forensic_l1.evidence.verbal import NEITHER, Scale, lr_text
from forensic_l1.reference.conditions import NARROW_CHANNELS, NOISY_CHANNELS, Condition
from forensic_l1.reference.fusion import Performance
from forensic_l1.reference.store import Meta, Reference
from forensic_l1.systems import COMBINED, FUSION_TITLES, SYSTEMS, title_of

_ORDER = ("phonetic", "vowels", "cues", "accdist", "automatic", "gmm", "encoder", COMBINED)
_NAMES_SPELT_OUT = 4
_DISAGREEMENT = 0.05
_CONTRARY_BLOCK = 1.0
"""Both are log LRs."""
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


def _rival_fits_better(conclusion: Conclusion) -> bool:
    rival = conclusion.closest_rival
    return rival is not None and rival.log10_lr * conclusion.unbounded_log10_lr < 0 and lr_text(rival.log10_lr) != "1"


def _against_the_rival(conclusion: Conclusion, sides: tuple[str, str]) -> str:
    rival = conclusion.closest_rival
    assert rival is not None
    pair = (sides[0], l1_name(rival.l1)) if conclusion.unbounded_log10_lr >= 0 else (l1_name(rival.l1), sides[1])
    return f"Against the best-fitting alternative alone, the findings are {comparison(rival.log10_lr, pair)}."


def qualifications(result: Result) -> list[str]:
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
    if conclusion.closest_rival and not _rival_fits_better(conclusion):
        found.append(_against_the_rival(conclusion, sides))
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


def condition(matched: Condition, meta: Meta) -> str:
    """A validated condition, with the noise that a case may have and still be matched to it."""
    return (
        f"{matched.describe()}. A recording is matched to it even if its speech stands only "
        f"{meta.least_snr_db[matched.channel]:.0f} dB above the noise"
    )


def cautions(file: CaseFile, result: Result, reference: Reference | Meta) -> list[str]:
    """Everything that weakens a result. Page one, the window, the command and a batch's summary all give this list."""
    if result.status != "ok":
        return list(_earlier_results(file, result))
    meta = reference.meta if isinstance(reference, Reference) else reference
    return [
        *_doubts_from_the_evidence(result),
        *_doubts_from_the_material(result),
        *_earlier_results(file, result),
        *_corrections_set_aside(file, result),
        _untested_speech(meta),
    ]


def _doubts_from_the_evidence(result: Result) -> Iterator[str]:
    conclusion = result.conclusion
    if conclusion is None:
        return
    if conclusion.better_fit:
        yield (
            f"The speech fits neither proposition well: it fits {l1_name(conclusion.better_fit.l1)} better than "
            "either. The ratio compares only the two propositions, and both may be false."
        )
    if conclusion.verbal == NO_CONCLUSION:
        return
    sides, performance = sides_of(result), result.systems[COMBINED].performance
    if performance and performance.cllr_interval[1] >= 1:
        yield f"The tests leave some doubt whether the method can tell {sides[0]} from {sides[1]} at all."
    if _rival_fits_better(conclusion):
        yield _against_the_rival(conclusion, sides)
    for pair in (("phonetic", "automatic"), ("vowels", "gmm")):
        values = [result.systems[name].log10_lr or 0.0 for name in pair if name in result.systems]
        if len(values) == 2 and math.prod(values) < 0 and min(map(abs, values)) >= _DISAGREEMENT:
            leanings = [f"{plain_title(name).lower()} towards {sides[value < 0]}" for name, value in zip(pair, values)]
            yield f"Two kinds of evidence point different ways: {leanings[0]}, and {leanings[1]}."
            break
    if conclusion.block_range:
        favours_h1 = conclusion.unbounded_log10_lr >= 0
        contrary = -conclusion.block_range[0] if favours_h1 else conclusion.block_range[1]
        if contrary >= _CONTRARY_BLOCK:
            yield f"The speech varies: at least one stretch of it, taken alone, points clearly to {sides[favours_h1]}."


def _doubts_from_the_material(result: Result) -> Iterator[str]:
    def place(affected: list[RecordingResult]) -> str:
        return "" if len(result.recordings) == 1 else f" in {listed([each.name for each in affected])}"

    if not result.recordings:
        yield "The audio was not disclosed, so nothing here could check the voice or the words behind these scores."
    if unchecked := [each for each in result.recordings if not each.voice or each.voice.identified_by == "unchecked"]:
        yield (
            f"The speech{place(unchecked)} was not checked for a second voice. If another person's speech was "
            "analysed with the speaker's, the result may be wrong."
        )
    if automatic := [each for each in result.recordings if each.automatic_words]:
        yield (
            f"The words{place(automatic)} were found automatically, and some may be wrong. The error rates are for "
            "a correct transcript, and have not been validated for automatic words."
        )


def _earlier_results(file: CaseFile, result: Result) -> Iterator[str]:
    *earlier, _ = (each.text for each in record_run(file, result).log if each.text.startswith(RESULT_SEEN))
    if count := sum(not text.endswith(": no result") for text in earlier):
        yield (
            f"The case log lists {counted(count, 'earlier result')}. The question, the method or the material was "
            "changed after a result had been seen."
        )


def _corrections_set_aside(file: CaseFile, result: Result) -> Iterator[str]:
    conclusion = result.conclusion
    if result.corrected_scores:
        made = "made or withdrawn" if any(each.withdrawn for each in file.corrections) else "made"
        text = f"Corrections were {made} after a result had been seen, and this result ignores those changes."
        if conclusion and conclusion.corrected_log10_lr is not None and conclusion.verbal != NO_CONCLUSION:
            text += f" With them, the findings are {comparison(conclusion.corrected_log10_lr, sides_of(result))}."
        yield text
    if result.lost_corrections:
        yield (
            f"{len(result.lost_corrections)} of the analyst's corrections could not be applied, because what was "
            "corrected is no longer found in the material."
        )


def _untested_speech(meta: Meta) -> str:
    """A reference does not record its manner of speaking. Only a text that its speakers share shows it."""
    tested = (
        "the speakers who were tested read a text aloud"
        if meta.words
        else "nothing records whether the speakers who were tested were reading or speaking freely"
    )
    return (
        f"The method has not been validated for spontaneous speech: {tested}. On conversation it may mislead more "
        "often."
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
