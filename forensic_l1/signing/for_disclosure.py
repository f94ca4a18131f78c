"""The files that a disclosure holds beyond the outputs. They are made before signing, so that they are signed too."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from forensic_l1.analysis.token_table import csv_bytes
from forensic_l1.case.file import Scores
from forensic_l1.case.folder import Case
from forensic_l1.case.layout import DOCUMENT, RESULT, TOKENS
from forensic_l1.case.result import Result
from forensic_l1.errors import ReferenceMissing
from forensic_l1.reference.store import Reference
from forensic_l1.report.document import Document
from forensic_l1.signing.manifest import VALIDATION_SCORES, WITHHELD, Withheld, evidence_hashes, hashes_of
from forensic_l1.signing.trimming import trim


def trimmed_files(case: Case, outputs: Mapping[str, bytes]) -> dict[str, bytes]:
    """The trimmed copies and the list of what is withheld, or nothing if there is nothing to trim."""
    document = Document.model_validate_json(outputs[DOCUMENT]) if DOCUMENT in outputs else None
    trimmed = trim(case, Result.model_validate_json(outputs[RESULT]), outputs[TOKENS], document)
    if not trimmed.withheld:
        return {}
    hashes = hashes_of(outputs) | evidence_hashes(case.file)
    originals = {name: hashes[name] for name in sorted(trimmed.withheld) if name in hashes}
    listing = Withheld(originals=originals, trimmed_copies=hashes_of(trimmed.copies))
    return trimmed.copies | {WITHHELD: listing.model_dump_json(indent=1).encode()}


def validation_files(case: Case, result: Result) -> dict[str, bytes]:
    """The held-out scores of the matched condition, if the reference that holds them is here."""
    with suppress(ReferenceMissing):
        if result.scores and case.reference().sha256 == result.scores.reference_sha256:
            return {VALIDATION_SCORES: csv_bytes(_validation_scores(result.scores, case.reference()))}
    return {}


def _validation_scores(matched: Scores, reference: Reference) -> pd.DataFrame:
    methods, speakers = list(matched.methods), reference.meta.speakers
    scores = np.concatenate(reference.scores(matched.condition, methods))
    who = [(matched.condition.key, method, each.name, each.l1, each.fold) for method in methods for each in speakers]
    table = pd.DataFrame(who, columns=["condition", "method", "speaker", "l1", "fold"])
    return table.join(pd.DataFrame(scores, columns=[f"score_{l1}" for l1 in reference.meta.l1s]))
