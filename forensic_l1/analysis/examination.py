"""The one analysis that the window, the command line and the Python API all call."""

from copy import copy
from dataclasses import dataclass, field

import pandas as pd
from threadpoolctl import threadpool_limits

from forensic_l1.analysis import record
from forensic_l1.analysis.correcting import Corrected, corrected
from forensic_l1.analysis.measuring import Measured, measure_case
from forensic_l1.analysis.models import MODELS, wanted_extractors
from forensic_l1.analysis.ratios import Weigher
from forensic_l1.analysis.scores import Planner, Scored, Scorer
from forensic_l1.analysis.token_table import token_rows
from forensic_l1.case import corrections
from forensic_l1.case.file import CaseFile, Scores
from forensic_l1.case.folder import Case
from forensic_l1.case.result import Conclusion, Result, SystemResult
from forensic_l1.errors import InputError, NoResult
from forensic_l1.evidence.propositions import Propositions, parse_propositions
from forensic_l1.evidence.verbal import Scale, load_scale
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.reference.fusion import Fusion, fusion_of, methods_of
from forensic_l1.reference.store import Reference
from forensic_l1.storage import Array, content_key
from forensic_l1.systems import COMBINED, groups_of, pick_systems
from forensic_l1.systems.base import System


@dataclass(frozen=True)
class Analysis:
    result: Result
    tokens: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row per phone, as in `tokens.csv`."""


@dataclass(frozen=True)
class _Weighed:
    scored: Scored
    systems: dict[str, SystemResult]
    conclusion: Conclusion | None
    token_shares: dict[str, Array]


def propositions_of(file: CaseFile, reference: Reference) -> Propositions | None:
    return parse_propositions(file.h1, file.h2, reference.meta.l1s) if file.h1 or file.h2 else None


def scale_of(file: CaseFile) -> Scale:
    return file.scale or load_scale("default")


def analyse_case(case: Case, *, threads: int = 0, progress: Progress = no_progress) -> Analysis:
    propositions_of(case.file, case.reference())
    examination = Examination(case, threads=threads, progress=progress)
    progress("Weighing the evidence", 0)
    return examination.analysis(case.file)


class Examination:
    """A case's material, measured once, and then asked any number of questions under any corrections."""

    def __init__(self, case: Case, *, threads: int = 0, progress: Progress = no_progress) -> None:
        self.reference = case.reference()
        self.measured = None if case.audio_withheld else measure_case(case, threads=threads, progress=progress)
        """`None` if the audio was not disclosed."""
        self._material = _material_key(case)
        self._scorer = Scorer(self.reference)
        self._last_weighed: dict[str, _Weighed] = {}

    def replanned(self, planner: Planner) -> "Examination":
        """The same measurements, cut into blocks in another way."""
        other = copy(self)
        other._scorer, other._last_weighed = Scorer(self.reference, planner), {}
        return other

    def serves(self, case: Case) -> bool:
        """Whether measuring this case would give these very measurements."""
        return self._material == _material_key(case)

    def as_corrected(self, file: CaseFile) -> Corrected | None:
        """The measurements with every correction that is now in force."""
        return corrected(self.measured, file, corrections.current(file)) if self.measured else None

    def tokens(self, file: CaseFile) -> pd.DataFrame:
        """The rows of `tokens.csv`, with nothing that tells of the speaker's L1."""
        latest = self.as_corrected(file)
        return token_rows(latest.measured if latest else None, self.reference)

    def fusion(self, file: CaseFile) -> Fusion:
        """The held-out scores that calibrate and bound the conclusion. Raises `NoResult` if there will be none."""
        scores = self._first_scores(file).scores
        return fusion_of(self.reference, scores.condition, methods_of(self._ran(file, scores)), scores.member)

    # The matrices are small, so a second BLAS thread only spins.
    @threadpool_limits.wrap(1, "blas")
    def analysis(self, file: CaseFile) -> Analysis:
        propositions, latest = propositions_of(file, self.reference), self.as_corrected(file)
        measured = latest.measured if latest else None
        facts = record.facts(self.reference, latest)
        try:
            first, rescored = self._first_sight(file), self._rescored(file, measured)
        except NoResult as refusal:
            result = facts.model_copy(update={"reasons": [str(refusal)]})
            return Analysis(result, token_rows(measured, self.reference))
        scored, conclusion, ran = first.scored, first.conclusion, self._ran(file, first.scored.scores)
        if conclusion and rescored:
            again = Weigher(self.reference, rescored, propositions).reported(ran)
            conclusion = conclusion.model_copy(update={"corrected_log10_lr": again})
        idle = [each for each in self._systems(file) if each not in ran]
        result = facts.model_copy(
            update={
                "status": "ok",
                "notes": [*facts.notes, *record.notes_on(scored, self.reference, idle)],
                "systems": first.systems,
                "conclusion": conclusion,
                "word_overlap": scored.word_overlap,
                "scores": scored.scores,
                "corrected_scores": rescored.scores if rescored else None,
            }
        )
        return Analysis(result, token_rows(measured, self.reference, scored.speech, first.token_shares))

    def _systems(self, file: CaseFile) -> list[System]:
        return pick_systems(file.systems, self.reference.meta.systems)

    def _ran(self, file: CaseFile, scores: Scores) -> list[System]:
        ran = [system for system in self._systems(file) if system.methods[0].name in scores.methods]
        if not ran:
            raise NoResult("The disclosure holds no scores for the chosen systems. The audio would help.")
        return ran

    def _first_scores(self, file: CaseFile) -> Scored:
        """With only the corrections that were made before any result was seen."""
        if self.measured is None:
            assert file.disclosed is not None
            return self._disclosed(file.disclosed.scores)
        blind = corrected(self.measured, file, corrections.blind(file))
        return self._scorer.score(blind.measured, self._systems(file))

    def _first_sight(self, file: CaseFile) -> _Weighed:
        """Later corrections cannot change it, so it is kept."""
        changes = [(each.anchor, each.values) for each in corrections.blind(file)]
        key = content_key(changes, file.h1, file.h2, file.systems, file.scale, file.disclosed)
        if key not in self._last_weighed:
            scored = self._first_scores(file)
            ran = self._ran(file, scored.scores)
            weigher = Weigher(self.reference, scored, propositions_of(file, self.reference))
            results = {name: weigher.system_result(name, members) for name, members in groups_of(ran).items()}
            conclusion = weigher.conclusion(ran, results[COMBINED], scale_of(file)) if weigher.propositions else None
            self._last_weighed = {key: _Weighed(scored, results, conclusion, weigher.token_shares)}
        return self._last_weighed[key]

    def _rescored(self, file: CaseFile, latest: Measured | None) -> Scored | None:
        """The scores with every correction now in force, if those differ from the first sight's."""
        if latest is None:
            return self._disclosed(file.disclosed.corrected) if file.disclosed and file.disclosed.corrected else None
        if corrections.blind(file) == corrections.current(file):
            return None
        return self._scorer.score(latest, self._systems(file))

    def _disclosed(self, scores: Scores) -> Scored:
        if scores.reference_sha256 != self.reference.sha256:
            raise InputError(
                f"The disclosed scores come from the reference with SHA-256 {scores.reference_sha256}, and mean "
                f"nothing against {self.reference.meta.name}. Name that reference's file, or ask for the audio."
            )
        return Scored(scores)


def _material_key(case: Case) -> str:
    """Changes when the choices, the evidence files or the installed models do."""
    reference = case.reference()
    statuses = [case.path(each).stat() for each in case.file.evidence() if case.path(each).exists()]
    stamps = [(each.st_mtime_ns, each.st_size) for each in statuses]
    tools = [each.name for each in wanted_extractors(reference, case.file.systems)], [each.find() for each in MODELS]
    return content_key(case.cache, case.file.recordings, reference.sha256, stamps, tools)
