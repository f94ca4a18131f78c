"""Page one of a case report, which a lawyer can understand on its own."""

from collections.abc import Iterator, Sequence

from forensic_l1.analysis.examination import propositions_of, scale_of
from forensic_l1.case.file import CaseFile
from forensic_l1.case.result import NO_CONCLUSION, Result
from forensic_l1.evidence.propositions import OTHER
from forensic_l1.reference.store import Reference
from forensic_l1.report import figures, wording
from forensic_l1.report.cautions import cautions_for
from forensic_l1.report.conclusion import headline_of, qualifications_of
from forensic_l1.report.document import Block, Heading, Paragraph, facts
from forensic_l1.report.voices import Questioned, whose_voice
from forensic_l1.storage import Array
from forensic_l1.systems import SYSTEMS

_RANKED = 8
_SHORT_NAME = 24
_NO_ORIGIN = "A first language is not a nationality or an origin."


def page_one(
    file: CaseFile, result: Result, reference: Reference, questioned: Sequence[Questioned], date: str
) -> Iterator[Block]:
    details, propositions = file.details, propositions_of(file, reference)
    question = details.question or "How strongly does the English speech support one first language over another?"
    recordings = ", ".join(each.audio.name for each in file.recordings)
    voice = whose_voice(questioned, analysed=result.status == "ok")
    yield facts(
        [("Case reference", details.reference), ("Analyst", details.analyst), ("Date", date)]
        + [("Recording", recordings), ("Whose voice", voice), ("Question", question)]
    )
    if propositions:
        yield Heading(text="Propositions")
        yield facts(
            zip(("H1", "H2"), (_proposition(reference.meta.l1s, side) for side in (propositions.h1, propositions.h2)))
        )
    yield Heading(text="Conclusion")
    yield Paragraph(text=headline_of(result, scale_of(file)), style="lead")
    if cautions := cautions_for(file, result, reference):
        yield Paragraph(text="\n".join(f"• {each}" for each in cautions), style="caution")
    if result.status != "ok":
        return
    if result.conclusion is None:
        yield from _ranking(result)
    elif result.conclusion.verbal != NO_CONCLUSION:
        yield from _strength(file, result)


def _ranking(result: Result) -> Iterator[Block]:
    ranked = wording.ranking(result)
    best = {"Unlisted languages" if l1 == OTHER else l1: ranked[l1] for l1 in list(ranked)[:_RANKED]}
    shown = f"The {len(best)} best-fitting of {len(ranked)}" if len(best) < len(ranked) else "The languages"
    caption = f"{shown}, against the average. A language that the reference lacks may resemble one that it has."
    yield figures.captioned(figures.ranking(best), caption)
    yield Paragraph(text=_NO_ORIGIN)


def _strength(file: CaseFile, result: Result) -> Iterator[Block]:
    yield Paragraph(text=" ".join(qualifications_of(result)))
    families = [name for name in wording.ordered(result) if name not in SYSTEMS]
    values = {wording.plain_title(name): _informative_log10_lr(result, name) for name in families}
    yield figures.captioned(
        figures.evidence_axis(values, list(values)[-1:], scale_of(file), short_sides(result), ratios=True),
        "How many times more probable the findings are on one side than on the other. Each kind of evidence comes "
        "from the same speech, so the figures must not be multiplied. The conclusion is the combined evidence.",
    )
    yield Paragraph(
        text=(
            "The figure in the conclusion is a likelihood ratio. It says how much more probable the findings are "
            "under one proposition than under the other. It does not say how probable either proposition is. "
            + _NO_ORIGIN
        )
    )


def _informative_log10_lr(result: Result, name: str) -> float | None:
    system = result.systems[name]
    return system.log10_lr if system.performance and system.performance.informative else None


def short_sides(result: Result) -> tuple[str, str]:
    sides = wording.sides_of(result)
    return sides if max(map(len, sides)) <= _SHORT_NAME else ("H1", "H2")


def _proposition(l1s: list[str], weights: Array) -> str:
    members = {l1: weight for l1, weight in zip(l1s, weights) if weight}
    text = f"The speaker's first language is {wording.either(list(members))}"
    if len(members) == 1:
        return f"{text}."
    equal = len(set(members.values())) == 1
    return f"{text}, with {'equal weights' if equal else 'weights ' + ', '.join(f'{w:.2g}' for w in members.values())}."
