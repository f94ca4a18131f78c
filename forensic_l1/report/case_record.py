"""The later sections of a case report: populations, method, limits and the analyst's own words."""

from collections.abc import Iterator, Mapping

from forensic_l1.analysis.examination import scale_of
from forensic_l1.case.file import CaseFile
from forensic_l1.case.result import Provenance, Result
from forensic_l1.evidence.propositions import OTHER
from forensic_l1.evidence.verbal import Scale
from forensic_l1.reference.populations import Side
from forensic_l1.reference.store import Reference
from forensic_l1.report.document import Block, Heading, Paragraph, facts, table
from forensic_l1.report.laboratory import Laboratory
from forensic_l1.systems import SYSTEMS

_LIMITS = (
    (
        "A first language (L1) is not a nationality, an ethnicity or an origin. People with one L1 live in many "
        "countries, and many people have more than one L1."
    ),
    (
        "The result holds for speakers like those of the reference. High proficiency, early learning, bilingualism, "
        "a regional variety that the reference lacks, illness and disguise can each weaken or reverse it."
    ),
    (
        "The software can check automatically for a second voice and, where it has no text to follow, for speech that "
        "is not English or is copied. These checks are imperfect: they can miss a short turn, a similar voice or a "
        "few foreign words. It cannot detect an imitated accent, or synthetic or edited speech. The analyst must "
        "check for all of these by listening."
    ),
    "A speaker whose L1 the reference does not list may resemble one that it does.",
)
_OTHER_CLASS = " The class 'other' is a mix of languages, and describes no particular one."


def populations(reference: Reference, sides: Mapping[str, Side]) -> Iterator[Block]:
    meta = reference.meta
    yield Heading(text="The reference populations")
    text = f"{meta.name}: {len(meta.speakers)} speakers in {len(meta.l1s)} classes.{_OTHER_CLASS * (OTHER in meta.l1s)}"
    if meta.background:
        text += f" Another {len(meta.background)} fitted the background models, and were never scored."
    yield Paragraph(text=f"{text} {meta.credit}".strip())
    if sides:
        rows = [(name[0].upper() + name[1:], *side.make_up().values()) for name, side in sides.items()]
        caption = "Plain counts of all the speakers. The tests leave out any who got no result in their condition."
        yield table(("Population", "Speakers", "Sex", "Country", "Age of English onset"), rows, "wrwww", caption)


def method(file: CaseFile, result: Result) -> Iterator[Block]:
    yield Heading(text="Method")
    if result.systems:
        yield facts((system.title, system.summary) for name, system in SYSTEMS.items() if name in result.systems)
        yield Paragraph(
            text=(
                "Scores become likelihoods through a logistic regression. It is fitted on the reference speakers' "
                "scores in the matched condition, each from models that were not trained on that speaker. Each "
                "ratio is then capped where those speakers stop supporting it (the empirical bounds of Vergeer and "
                "others, 2016). A cap is not a confidence limit."
            )
        )
    provenance = result.provenance
    yield facts(
        [
            ("Verbal scale", _scale_text(scale_of(file))),
            ("Reference", f"{provenance.reference}, SHA-256 {provenance.reference_sha256}"),
            ("Pretrained models", _models_text(provenance)),
            (
                "Measuring steps",
                ", ".join(f"{name} version {number}" for name, number in provenance.extractors.items()),
            ),
            ("Software", ", ".join(f"{name} {number}" for name, number in provenance.versions.items())),
        ]
    )


def _models_text(provenance: Provenance) -> str:
    """A result of format 1 names only its encoder."""
    models = [f"{name[0].upper()}{name[1:]}\nSHA-256 {sha256}" for name, sha256 in provenance.models.items()]
    return "\n".join(models) or provenance.encoder or ""


def _scale_text(scale: Scale) -> str:
    bands = [f"{band} to {edge:,.10g}" for band, edge in zip(scale.bands, scale.boundaries)]
    return (
        f"{scale.name}: {'; '.join([*bands, scale.bands[-1]])} above. A boundary belongs to the "
        f"{scale.boundary_belongs_to} band."
    )


def limits_and_opinion(file: CaseFile, laboratory: Laboratory) -> Iterator[Block]:
    yield Heading(text="Limits")
    yield from (Paragraph(text=each) for each in _LIMITS)
    yield Heading(text="The analyst's opinion and declaration")
    yield Paragraph(text=file.details.opinion or "No opinion has been entered.")
    yield Paragraph(text=file.details.declaration or laboratory.declaration or "No declaration has been entered.")
