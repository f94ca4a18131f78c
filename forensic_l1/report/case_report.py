"""The contents of a case report: after page one, the evidence for the other side's expert."""

from collections.abc import Iterator

import numpy as np

from forensic_l1.analysis.examination import Analysis, propositions_of, scale_of
from forensic_l1.case.file import CaseFile
from forensic_l1.case.result import Driver
from forensic_l1.evidence.propositions import Propositions
from forensic_l1.inputs.phones import VOWELS, sound_name
from forensic_l1.reference.conditions import band_of
from forensic_l1.reference.fusion import fusion_of, methods_of
from forensic_l1.reference.populations import Side, single
from forensic_l1.reference.store import Reference
from forensic_l1.report import case_record, figures, wording
from forensic_l1.report.document import Block, Document, Heading, Paragraph, Table, table
from forensic_l1.report.laboratory import Laboratory
from forensic_l1.report.page_one import page_one
from forensic_l1.report.vowel_shapes import MONOPHTHONGS, population_group, token_group
from forensic_l1.report.wording import l1_label, ordered, percent, signed, span
from forensic_l1.systems import COMBINED, SYSTEMS, title_of

TITLE = "Report on a speaker's first language"


def case_document(
    file: CaseFile, analysis: Analysis, reference: Reference, laboratory: Laboratory, date: str
) -> Document:
    report = _Report(file, analysis, reference)
    blocks = list(page_one(file, analysis.result, reference, date))
    second = len(blocks)
    if analysis.result.status == "ok":
        blocks += [*report.evidence(), *report.drivers(), *report.vowels(), *report.validation()]
    blocks += case_record.material(file, analysis.result)
    blocks += case_record.populations(reference, report.sides)
    blocks += case_record.method(file, analysis.result, reference)
    blocks += case_record.limits_and_opinion(file, laboratory)
    blocks += report.appendix()
    blocks[second] = blocks[second].model_copy(update={"new_page": analysis.result.status == "ok"})
    details = file.details
    label = details.reference or ", ".join(each.name for each in file.recordings)
    return Document(
        title=TITLE, reference=label, marking=details.marking, date=date, laboratory=laboratory, blocks=blocks
    )


class _Report:
    def __init__(self, file: CaseFile, analysis: Analysis, reference: Reference) -> None:
        self.file, self.result, self.tokens, self.reference = (file, analysis.result, analysis.tokens, reference)
        self.propositions: Propositions | None = propositions_of(file, reference)
        self.sides: dict[str, Side] = {}
        if self.result.scores is None:
            return
        self.condition = self.result.scores.condition
        band = band_of(self.condition.channel)
        if self.propositions:
            self.names = wording.sides_of(self.result)
            weights = (self.propositions.h1, self.propositions.h2)
            self.sides = {name: Side(reference, band, each) for name, each in zip(self.names, weights)}
        else:
            self.sides = {l1_label(l1): single(reference, band, l1) for l1 in self._ranked()[:2]}

    def _ranked(self) -> list[str]:
        likelihoods = self.result.systems[COMBINED].log10_likelihood
        return sorted(likelihoods, key=likelihoods.__getitem__, reverse=True)

    def evidence(self) -> Iterator[Block]:
        result, names = self.result, ordered(self.result)
        yield Heading(text="The evidence from each system")
        if result.conclusion:
            rows = []
            for name in names:
                value, performance = result.systems[name].log10_lr, result.systems[name].performance
                assert value is not None and performance is not None
                verbal = scale_of(self.file).verbal(value) if performance.informative else "not shown to be informative"
                rows.append(
                    (
                        title_of(name),
                        signed(value),
                        verbal,
                        span_of(performance.log10_bounds),
                        f"{performance.cllr:.2f}",
                    )
                )
            caption = (
                "Positive values support H1. No LR is reported beyond the bounds that the validation speakers support."
            )
            yield table(("System", "log LR", "Verbal equivalent", "Bounds", "Cllr"), rows, "lrwrr", caption)
            if limits := result.conclusion.block_range:
                blocks = len(next(iter(result.scores.methods.values()))) if result.scores else 0
                yield Paragraph(
                    text=(
                        f"The speech was scored in {blocks} blocks whose scores were averaged, never summed. Taken "
                        f"singly, their unbounded log LRs run from {span_of(limits)}."
                    )
                )
        likelihoods = [
            (l1_label(l1), *(signed(result.systems[n].log10_likelihood[l1]) for n in names)) for l1 in self._ranked()
        ]
        caption = (
            "Calibrated log likelihood of each L1, up to a constant in each column. Unbounded: not for quoting as LRs."
        )
        yield table(("L1", *names), likelihoods, "l" + "r" * len(names), caption)

    def drivers(self) -> Iterator[Block]:
        result = self.result
        combined = result.systems[COMBINED]
        if not result.conclusion or not combined.explanation:
            return
        yield Heading(text="What drove the result")
        parts = combined.explanation
        by_system = {
            name: sum(t.log10_lr for t in parts.terms if t.system == name)
            for name in dict.fromkeys(t.system for t in parts.terms)
        }
        rows = [(f"Traced to sounds: {title_of(name)}", signed(value)) for name, value in by_system.items()]
        rows += [
            ("Not traceable to sounds", signed(parts.untraced)),
            ("Offset of the calibration", signed(parts.offset)),
        ]
        rows += [("Bound", signed(parts.bound)), ("Combined log LR", signed(combined.log10_lr or 0.0))]
        yield table(
            ("Part", "log LR"),
            rows,
            "wr",
            "The parts sum to the total. result.json lists every term, and tokens.csv every token's share.",
        )
        if combined.drivers:
            yield self._driver_table(combined.drivers, "The strongest terms of the combined log LR for each side.")
        named = next(
            (name for name in ("cues", "vowels") if name in result.systems and result.systems[name].drivers), None
        )
        if named:
            yield Heading(text="Named measurements", level=2)
            caption = (
                f"The strongest terms of the log LR of {title_of(named).lower()}. Ranges hold the middle 80% of each "
                "side's speakers"
            )
            yield self._driver_table(
                result.systems[named].drivers,
                caption + ("." if self.condition.same_words else ", who said other words."),
            )
        separators = [
            (each.title, each.unit, span(each.h1_range), span(each.h2_range), signed(each.effect, 1))
            for each in result.conclusion.separators
        ]
        caption = (
            "The measurements that best separate the two populations, whatever this speaker does. The gap is in "
            "standard deviations."
        )
        yield table(("Measurement", "Unit", "H1 speakers", "H2 speakers", "Gap"), separators, "wlrrr", caption)

    def _driver_table(self, drivers: list[Driver], caption: str) -> Table:
        rows = [
            (
                wording.driver_sentence(each, self.names),
                ", ".join(f"{e.word} {e.start_s:.1f}\xa0s".strip() for e in each.examples[:2]),
                signed(each.log10_lr),
            )
            for each in drivers
        ]
        return table(("Sound and measurement", "Hear it in", "log LR"), rows, "wlr", caption)

    def vowels(self) -> Iterator[Block]:
        questioned = token_group("questioned speaker", self.tokens, MONOPHTHONGS, "normalised")
        if not questioned.samples:
            return
        groups = [population_group(name, side, MONOPHTHONGS, "normalised") for name, side in self.sides.items()]
        yield Heading(text="Vowels")
        yield figures.captioned(
            figures.vowel_space(groups, [questioned], style="contours", units="normalised", overlaid=False),
            "The questioned speaker's monophthongs (small symbols) over each population. Bold symbols are the "
            "population's means, and each outline holds two thirds of the density of its speakers' means. Single "
            "tokens scatter more, and any that lie far outside are not drawn.",
        )
        yield figures.captioned(
            figures.vowel_densities(groups, [questioned], units="normalised"),
            "Densities of speakers' mean F1, F2 and duration by vowel. Ticks are the questioned tokens, triangles "
            "their mean.",
        )
        if "vowels" in self.result.systems and (parts := self.result.systems["vowels"].explanation) and parts.terms:
            shares = {v: sum(term.log10_lr for term in parts.terms if term.sound == v) for v in VOWELS}
            shares = {v: share for v, share in shares.items() if share}
            caption = (
                "Each vowel's share of the MVKD log LR, before the offset and the bound. Positive values support H1."
            )
            yield table(
                [sound_name(v) for v in shares],
                [[signed(each) for each in shares.values()]],
                "r" * len(shares),
                caption,
            )

    def validation(self) -> Iterator[Block]:
        result = self.result
        yield Heading(text="Validation for this case")
        yield Paragraph(text=f"The case was matched to this condition: {self.condition.describe()}.")
        if not (self.propositions and result.conclusion and result.scores):
            return
        rows = [
            (
                title_of(name),
                f"{p.cllr:.2f}",
                f"{p.cllr_interval[0]:.2f} to {p.cllr_interval[1]:.2f}",
                f"{p.minimum_cllr:.2f}",
            )
            + tuple(map(percent, (p.h1_misleading, p.h2_misleading, p.h1_misleading_by_10, p.h2_misleading_by_10)))
            for name in ordered(result)
            if (p := result.systems[name].performance)
        ]
        tested = result.systems[COMBINED].performance
        assert tested is not None
        yield table(
            (
                "System",
                "Cllr",
                "95% interval",
                "Least\nCllr",
                "Wrong,\nH1 true",
                "Wrong,\nH2 true",
                "By 10,\nH1 true",
                "By 10,\nH2 true",
            ),
            rows,
            "wrrrrrrr",
            f"{tested.h1_speakers} speakers under H1 and {tested.h2_speakers} under H2, each scored and calibrated "
            "by models fitted without them. Cllr is 0 for a perfect system and 1 for a useless one. The last four "
            "columns give how often the bounded LR pointed the wrong way at all, and by a factor of 10 or more.",
        )
        methods = methods_of([SYSTEMS[name] for name in SYSTEMS if name in result.systems])
        trials = fusion_of(self.reference, self.condition, methods, result.scores.member).trials(self.propositions)
        yield figures.captioned(
            figures.tippett(
                {"": trials}, ("H1 true: at or below", "H2 true: at or above"), result.conclusion.unbounded_log10_lr
            ),
            "Tippett plot of the combined evidence before bounding. A curve that crosses zero shows misleading "
            "results.",
        )

    def appendix(self) -> Iterator[Block]:
        if not self.result.systems:
            return
        yield Heading(text="Appendix: every pair of L1s")
        yield Paragraph(text="Bounded log LRs for the row's L1 against the column's.")
        for name in ordered(self.result)[::-1]:
            pairwise = self.result.systems[name].pairwise
            yield Heading(text=title_of(name), level=2)
            yield Table(
                header=["", *map(wording.short_label, pairwise)],
                rows=[[l1_label(a), *(signed(pairwise[a][b]) if a != b else "" for b in pairwise)] for a in pairwise],
                shades=[
                    [0, *(round(float(np.clip(pairwise[a].get(b, 0) / 2, -1, 1)), 2) for b in pairwise)]
                    for a in pairwise
                ],
                columns="l" + "r" * len(pairwise),
                grid=True,
            )


def span_of(limits: tuple[float, float]) -> str:
    return f"{signed(limits[0])} to {signed(limits[1])}"
