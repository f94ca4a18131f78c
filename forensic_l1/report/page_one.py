"""Page one of a case report, which a lawyer can understand on its own."""

from collections.abc import Iterator

from forensic_l1.analysis.examination import propositions_of, scale_of
from forensic_l1.case.file import CaseFile
from forensic_l1.case.result import Result
from forensic_l1.reference.store import Reference
from forensic_l1.report import figures, wording
from forensic_l1.report.document import Block, Heading, Paragraph, facts
from forensic_l1.report.wording import ordered
from forensic_l1.storage import Array
from forensic_l1.systems import SYSTEMS, title_of


def page_one(file: CaseFile, result: Result, reference: Reference, date: str) -> Iterator[Block]:
    details, propositions = file.details, propositions_of(file, reference)
    question = details.question or "How strongly does the English speech support one first language (L1) over another?"
    recordings = ", ".join(each.audio.name for each in file.recordings)
    yield facts(
        [("Case reference", details.reference), ("Analyst", details.analyst), ("Date", date)]
        + [("Recording", recordings), ("Question", question)]
    )
    if propositions:
        yield Heading(text="Propositions")
        yield facts(
            zip(("H1", "H2"), (_proposition(reference.meta.l1s, side) for side in (propositions.h1, propositions.h2)))
        )
    yield Heading(text="Conclusion")
    yield Paragraph(text=wording.headline(result, scale_of(file)), style="lead")
    if cautions := wording.cautions(file, result, reference):
        yield Paragraph(text="\n".join(cautions), style="caution")
    if result.status != "ok":
        return
    if qualifications := wording.qualifications(result):
        yield Paragraph(text=" ".join(qualifications))
    if result.conclusion:
        yield figures.captioned(
            evidence_figure(result, file),
            "Each kind of evidence on one axis: a log LR of 1 is a ratio of 10, and 2 is 100. All come from "
            "the same speech, so they are fused and never multiplied. The conclusion is the combined evidence.",
        )
    else:
        yield figures.captioned(
            figures.bars(wording.ranking(result), "log likelihood against the average L1"),
            "The L1s by combined evidence, unbounded.",
        )
    yield Paragraph(
        text=(
            "A likelihood ratio (LR) says how much more probable the findings are under one proposition than "
            "under the other. It does not say how probable either proposition is, and an L1 is not a "
            "nationality or an origin."
        )
    )
    yield from (Paragraph(text=each, style="small") for each in result.notes)


def _proposition(l1s: list[str], weights: Array) -> str:
    members = {l1: weight for l1, weight in zip(l1s, weights) if weight}
    text = f"The speaker's first language is {wording.either(list(members))}"
    if len(members) == 1:
        return f"{text}."
    equal = len(set(members.values())) == 1
    return f"{text}, with {'equal weights' if equal else 'weights ' + ', '.join(f'{w:.2g}' for w in members.values())}."


def evidence_figure(result: Result, file: CaseFile) -> figures.Figure:
    values = {title_of(name): result.systems[name].log10_lr or 0.0 for name in ordered(result)}
    families = [title_of(name) for name in result.systems if name not in SYSTEMS]
    sides = wording.sides_of(result)
    return figures.evidence_axis(values, families, scale_of(file), sides if len("".join(sides)) < 34 else ("H1", "H2"))
