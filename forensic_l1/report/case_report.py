"""The contents of a case report: after page one, the evidence for the other side's expert."""

from collections.abc import Iterator

import numpy as np

from forensic_l1.analysis.examination import Analysis, propositions_of, scale_of
from forensic_l1.case.file import CaseFile
from forensic_l1.case.result import NO_CONCLUSION, Driver
from forensic_l1.evidence.propositions import Propositions
from forensic_l1.inputs.phones import VOWELS, sound_name
from forensic_l1.reference.conditions import band_of
from forensic_l1.reference.fusion import Performance, fusion_of, methods_of
from forensic_l1.reference.populations import Side, single
from forensic_l1.reference.store import Reference
from forensic_l1.report import case_record, figures, grids, material, vowel_figures, wording
from forensic_l1.report.document import Block, Document, Heading, Paragraph, Table, table
from forensic_l1.report.laboratory import Laboratory
from forensic_l1.report.page_one import page_one, short_sides
from forensic_l1.report.voices import questioned_in
from forensic_l1.report.vowel_shapes import MONOPHTHONGS, population_group, token_group
from forensic_l1.report.wording import l1_label, ordered, percent, signed, span
from forensic_l1.systems import COMBINED, SYSTEMS, title_of

TITLE = "Report on a speaker's first language"
_COLUMN_TITLES = {"vowels": "MVKD", "accdist": "ACCDIST", "gmm": "GMM"}


def case_document(
    file: CaseFile, analysis: Analysis, reference: Reference, laboratory: Laboratory, date: str
) -> Document:
    report, questioned = _Report(file, analysis, reference), questioned_in(file, analysis)
    blocks = list(page_one(file, analysis.result, reference, questioned, date))
    second = len(blocks)
    if analysis.result.status == "ok":
        blocks += [*report.evidence(), *report.drivers(), *report.vowels(), *report.validation()]
    blocks += material.material(file, analysis.result, questioned)
    blocks += case_record.populations(reference, report.sides)
    blocks += case_record.method(file, analysis.result)
    blocks += case_record.limits_and_opinion(file, laboratory)
    blocks += material.transcripts(questioned)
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
        yield Paragraph(
            text=(
                "From here on, L1 means first language, and LR likelihood ratio. Logs are to base 10: a log LR of 1 "
                "is a ratio of 10, and 2 is 100. A token is one occurrence of a sound."
            )
        )
        if result.conclusion:
            values = {title_of(name): result.systems[name].log10_lr or 0.0 for name in names}
            families = [title_of(name) for name in names if name not in SYSTEMS]
            caption = "Each system's log LR. The bold rows fuse the systems, whose LRs are never multiplied."
            if result.conclusion.verbal == NO_CONCLUSION:
                caption += " No conclusion was drawn, so none of the LRs in this report may be quoted as one."
            axis = figures.evidence_axis(values, families, scale_of(self.file), short_sides(result))
            yield figures.captioned(axis, caption)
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
        likelihoods = [
            (l1_label(l1), *(signed(result.systems[n].log10_likelihood[l1]) for n in names)) for l1 in self._ranked()
        ]
        caption = (
            "Calibrated log likelihood of each L1, up to a constant in each column. Unbounded: not for quoting as LRs."
        )
        titles = [_COLUMN_TITLES.get(name, name.title()) for name in names]
        yield table(("L1", *titles), likelihoods, "l" + "r" * len(names), caption)
        if text := " ".join(self._scoring()):
            yield Paragraph(text=text)

    def _scoring(self) -> Iterator[str]:
        """How the speech met the models. Stored and disclosed scores say less about that."""
        result, meta = self.result, self.reference.meta
        assert result.scores is not None
        if result.recordings and self.condition.same_words:
            yield (
                f"{result.word_overlap:.0%} of the tokens are in the reference's own text. Only those were scored, by "
                "models of that text."
            )
        elif result.recordings and self.condition.phones != "none":
            yield "The speech was scored by models that do not depend on its words."
            if meta.slots and result.word_overlap:
                yield (
                    f"{result.word_overlap:.0%} of the tokens match the reference's own text. Any stretch that quotes "
                    "that text is scored half by half, each half only by the models that were not trained on it."
                )
        if (blocks := len(next(iter(result.scores.methods.values())))) > 1:
            yield (
                f"The speech was scored in {blocks} blocks whose scores were averaged, never summed. Blocks may "
                "overlap, where the speech cannot otherwise be cut to a validated length."
            )
        if result.conclusion and result.conclusion.block_range:
            yield f"Taken singly, their unbounded log LRs run from {span_of(result.conclusion.block_range)}."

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
            "Apart from rounding, the parts sum to the total."
            + " result.json lists every term, and tokens.csv every token's share." * bool(parts.terms),
        )
        if combined.drivers:
            yield self._driver_table(combined.drivers, "the combined evidence")
        named = next(
            (name for name in ("cues", "vowels") if name in result.systems and result.systems[name].drivers), None
        )
        if named:
            yield Heading(text="Named measurements", level=2)
            yield self._driver_table(result.systems[named].drivers, f"the system ‘{title_of(named)}’")
        separators = [
            (each.title, wording.unit_text(each.unit), span(each.h1_range), span(each.h2_range), signed(each.effect, 1))
            for each in result.conclusion.separators
        ]
        caption = (
            "The measurements that best separate the two populations, whatever this speaker does. The gap is in "
            "standard deviations."
        )
        yield table(("Measurement", "Unit", "H1 speakers", "H2 speakers", "Gap"), separators, "wlrrr", caption)

    def _driver_table(self, drivers: list[Driver], source: str) -> Table:
        rows = [
            (
                wording.driver_sentence(each, self.names),
                ", ".join(f"{e.word} {e.start_s:.1f}\xa0s".strip() for e in each.examples[:2]),
                signed(each.log10_lr),
            )
            for each in drivers
        ]
        caption = (
            f"The strongest terms of the log LR of {source}. Measurements are weighed together, so a value that is "
            "typical of one side can count for the other."
        )
        if any(each.value is not None for each in drivers):
            caption += " Ranges hold the middle 80% of each side's speakers, weighted as in the propositions"
            caption += "." if self.condition.same_words else ". Their words need not be this speaker's."
        return table(("Sound and measurement", "Hear it in", "log LR"), rows, "wlr", caption)

    def vowels(self) -> Iterator[Block]:
        questioned = token_group("this speaker", self.tokens, MONOPHTHONGS, "normalised")
        if not questioned.samples:
            return
        names = short_sides(self.result) if self.result.conclusion else self.sides
        groups = [
            population_group(name, side, MONOPHTHONGS, "normalised") for name, side in zip(names, self.sides.values())
        ]
        yield Heading(text="Vowels")
        later = " The tokens include the later corrections, which the result ignores."
        yield figures.captioned(
            vowel_figures.vowel_means(groups, questioned),
            "The mean of each of the questioned speaker's monophthongs, joined by a line to the mean of each "
            "population that has that vowel. A shorter line is a closer match."
            + later
            * bool(self.result.corrected_scores),
        )
        yield figures.captioned(
            vowel_figures.vowel_spreads(groups, questioned),
            "Each vowel's mean and spread, on axes of its own. An ellipse holds about two thirds of the questioned "
            "tokens, or of a population's speakers' means, leaving aside wild values. Single tokens scatter more "
            "than means. A vowel that was said fewer than four times has dots for its tokens instead.",
        )
        yield figures.captioned(
            figures.vowel_densities(groups, [questioned], units="normalised"),
            "Densities of speakers' mean F1, F2 and duration by vowel. Ticks are the questioned tokens, or a sample "
            "of them if there are many, and triangles the mean of them all.",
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
        matched = wording.condition(self.condition, self.reference.meta)
        yield Paragraph(text=f"The case was matched to this condition: {matched}.")
        if not (self.propositions and result.conclusion and result.scores):
            return
        rows = [
            (
                title_of(name),
                f"{p.cllr:.2f}",
                f"{p.cllr_interval[0]:.2f} to {p.cllr_interval[1]:.2f}",
                f"{p.minimum_cllr:.2f}",
            )
            + _errors(p)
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
            f"by models fitted without them{', and bounded by the other speakers alone' * bool(tested.counts)}. Cllr "
            "is 0 for a perfect system and 1 for a useless one. The last four columns give the speakers whose bounded "
            "LR pointed the wrong way at all, and by a factor of 10 or more. Cllr and the percentages are weighted, so "
            "that each L1 counts as in the propositions whatever its number of speakers.",
        )
        methods = methods_of([SYSTEMS[name] for name in SYSTEMS if name in result.systems])
        trials = fusion_of(self.reference, self.condition, methods, result.scores.member).trials(self.propositions)
        yield figures.captioned(
            figures.tippett(
                {"": trials}, ("H1 true: at or below", "H2 true: at or above"), result.conclusion.unbounded_log10_lr
            ),
            "Tippett plot of the combined evidence before bounding, with each L1 weighted as in the propositions. A "
            "curve that crosses zero shows misleading results.",
        )

    def appendix(self) -> Iterator[Block]:
        if not self.result.systems:
            return
        yield Heading(text="Appendix: every pair of L1s")
        yield Paragraph(
            text="Bounded log LRs for the row's L1 against the column's. They are not screened as the conclusion is: "
            "for some pairs, a system may not have been shown to be informative."
        )
        for name in ordered(self.result)[::-1]:
            pairwise = self.result.systems[name].pairwise
            yield Heading(text=title_of(name), level=2)
            cells = [[signed(pairwise[a][b]) if a != b else "" for b in pairwise] for a in pairwise]
            shades = np.clip([[pairwise[a].get(b, 0) / 2 for b in pairwise] for a in pairwise], -1, 1)
            yield from grids.square(list(pairwise), cells, shades.tolist())


def _errors(performance: Performance) -> tuple[str, ...]:
    """Each count, with its weighted rate."""
    rates = (performance.h1_misleading, performance.h2_misleading)
    rates_by_10 = (performance.h1_misleading_by_10, performance.h2_misleading_by_10)
    shares = [percent(each) for each in (*rates, *rates_by_10)]
    if performance.counts is None:
        return tuple(shares)
    counts = (*performance.counts.misleading, *performance.counts.misleading_by_10)
    return tuple(f"{count} ({share})" for count, share in zip(counts, shares))


def span_of(limits: tuple[float, float]) -> str:
    return f"{signed(limits[0])} to {signed(limits[1])}"
