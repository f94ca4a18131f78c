"""Everything that should make a reader hesitate."""

import math
from collections.abc import Iterator

from forensic_l1.case.file import CaseFile
from forensic_l1.case.log import RESULT_SEEN, record_run
from forensic_l1.case.result import NO_CONCLUSION, RecordingResult, Result
from forensic_l1.reference.store import Meta, Reference
from forensic_l1.report.conclusion import against_the_rival, comparison, rival_fits_better
from forensic_l1.report.wording import counted, l1_name, listed, plain_title, sides_of
from forensic_l1.systems import COMBINED

_DISAGREEMENT = 0.05
_CONTRARY_BLOCK = 1.0
"""Both are log LRs."""


def cautions_for(file: CaseFile, result: Result, reference: Reference | Meta) -> list[str]:
    """Everything that weakens a result. Page one, the window, the command and a batch's summary all give this list."""
    if result.status != "ok":
        return list(_earlier_results(file, result))
    meta = reference.meta if isinstance(reference, Reference) else reference
    return [
        *_doubts_from_the_evidence(result),
        *_doubts_from_the_material(result),
        *_voices_not_parted(file, result),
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
    if rival_fits_better(conclusion):
        yield against_the_rival(conclusion, sides)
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


def _voices_not_parted(file: CaseFile, result: Result) -> Iterator[str]:
    for recording, found in zip(file.recordings, result.recordings):
        if recording.voice_at_s is not None and found.voice and found.voice.identified_by == "alone":
            yield (
                f"A voice was chosen in {found.name}, but no other could be told from it, so all the speech was "
                "analysed. If another person speaks there, the result may be wrong."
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
