"""The later sections of a case report: material, populations, method, limits and the analyst's own words."""

from collections.abc import Iterator, Mapping

from forensic_l1.analysis.examination import scale_of
from forensic_l1.case.file import CaseFile, Recording
from forensic_l1.case.result import RecordingResult, Result
from forensic_l1.evidence.verbal import Scale
from forensic_l1.inputs.phones import SOUNDS
from forensic_l1.reference.populations import Side
from forensic_l1.reference.store import Reference
from forensic_l1.report.document import Block, Heading, Paragraph, facts, table
from forensic_l1.report.laboratory import Laboratory
from forensic_l1.report.wording import quantity
from forensic_l1.systems import SYSTEMS

_AFTER = "after results were seen"
_LIMITS = (
    (
        "An L1 is not a nationality, an ethnicity or an origin. People with one L1 live in many countries, and many "
        "people have more than one L1."
    ),
    (
        "The result holds for speakers like those of the reference. High proficiency, early learning, bilingualism, "
        "a regional variety that the reference lacks, illness and disguise can each weaken or reverse it."
    ),
    (
        "The class 'other' is a mix of languages and describes no particular one. A speaker of an unlisted L1 may "
        "resemble a listed one."
    ),
    (
        "The software cannot detect a second voice on the same channel, speech that is not English, an imitated "
        "accent, or synthetic or edited speech. The analyst must check for these by listening."
    ),
)


def material(file: CaseFile, result: Result) -> Iterator[Block]:
    yield Heading(text="The material")
    measured: list[RecordingResult | None] = [*result.recordings] or [None] * len(file.recordings)
    for recording, found in zip(file.recordings, measured):
        yield facts([*_sources(recording), *(_state(found) if found else ())])
        if found and found.exclusions:
            yield table(("Reason for leaving tokens out", "Tokens"), found.exclusions.items(), "wr")
    if result.scores and result.scores.condition.phones != "none":
        how = "phone by phone within each word" if result.scores.condition.same_words else "by phoneme"
        yield Paragraph(
            text=(
                f"{result.word_overlap:.0%} of the tokens are in the reference's own text, so they were compared {how}."
            )
        )
    yield Heading(text="Corrections", level=2)
    if file.corrections:
        rows = [
            (
                each.describe(),
                each.reason,
                f"withdrawn {_AFTER}" if each.withdrawn else _AFTER if each.after_results else "before any result",
            )
            for each in file.corrections
        ]
        yield table(("Change", "Reason", "Made"), rows, "wwl")
    else:
        yield Paragraph(text="The analyst changed no token.")
    if file.log:
        yield Heading(text="Case log", level=2)
        yield table(
            ("Time", "Event"), [(each.time, each.text + f" [{_AFTER}]" * each.after_results) for each in file.log], "lw"
        )
    if file.details.notes:
        yield Heading(text="Notes", level=2)
        yield Paragraph(text=file.details.notes)


def _sources(recording: Recording) -> Iterator[tuple[str, str]]:
    for label, evidence in (
        ("Audio", recording.audio),
        ("TextGrid", recording.textgrid),
        ("Transcript", recording.transcript),
    ):
        if evidence:
            yield label, f"{evidence.name}\nSHA-256 {evidence.sha256}"
    yield "Channel", str(recording.channel or "")
    yield "Time ranges", ", ".join(f"{start:.2f} to {end:.2f} s" for start, end in recording.ranges_s)


def _state(found: RecordingResult) -> Iterator[tuple[str, str]]:
    quality = found.quality
    yield "Format", f"{found.format}; {found.duration_s:.1f} s, of which {quality.speech_s:.1f} s is speech"
    if quality.speech_s:
        noise = f"speech {quantity(quality.snr_db)} dB above the noise"
        yield ("Quality", f"bandwidth {quality.bandwidth_hz:.0f} Hz; {noise}; {quality.clipped_pct:.1f}% clipped")
    yield "Phones from", found.alignment
    if found.phonemes:
        coverage = f"{found.phonemes} of {len(SOUNDS) - 2} phonemes"
        yield (
            "Tokens used",
            f"{found.tokens}, covering {coverage}; {found.doubtful_formants} have formants flagged as doubtful",
        )


def populations(reference: Reference, sides: Mapping[str, Side]) -> Iterator[Block]:
    meta = reference.meta
    yield Heading(text="The reference populations")
    yield Paragraph(
        text=f"{meta.name}: {len(meta.speakers)} speakers in {len(meta.l1s)} classes. {meta.credit}".strip()
    )
    if sides:
        rows = [(name, *side.make_up().values()) for name, side in sides.items()]
        yield table(("Population", "Speakers", "Sex", "Country of birth", "Age of English onset"), rows, "wrwww")


def method(file: CaseFile, result: Result, reference: Reference) -> Iterator[Block]:
    yield Heading(text="Method")
    if result.systems:
        yield facts((system.title, system.summary) for name, system in SYSTEMS.items() if name in result.systems)
        yield Paragraph(
            text=(
                "Scores become likelihoods through one logistic regression, fitted on reference speakers whom the "
                "systems had not been trained on, under conditions like this case's. Each ratio is then capped "
                "where those speakers stop supporting it (the empirical bounds of Vergeer and others, 2016). A cap "
                "is not a confidence limit."
            )
        )
    provenance = result.provenance
    yield facts(
        [
            ("Verbal scale", _scale_text(scale_of(file))),
            ("Reference", f"{provenance.reference}, SHA-256 {provenance.reference_sha256}"),
            ("Encoder", provenance.encoder or ""),
            ("Software", ", ".join(f"{name} {number}" for name, number in provenance.versions.items())),
        ]
    )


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
