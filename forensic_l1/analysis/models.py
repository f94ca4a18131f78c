"""The pretrained models that an analysis may need, and the extractors that can run with those at hand."""

from forensic_l1.measure import transcription, voices
from forensic_l1.measure.extractors.base import Extractor
from forensic_l1.measure.features import Toolkit
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.parallel import Progress, no_progress
from forensic_l1.reference.store import Reference
from forensic_l1.systems import SYSTEMS, extractors_for, known_extractors, pick_systems

MODELS = (*(each.model for each in known_extractors(SYSTEMS.values()) if each.model), voices.MODEL, transcription.MODEL)


def wanted_extractors(reference: Reference, systems: tuple[str, ...]) -> tuple[Extractor, ...]:
    return extractors_for(pick_systems(systems, reference.meta.systems), reference.meta.extractors)


def gather_toolkit(extractors: tuple[Extractor, ...], runtime: Runtime) -> tuple[Toolkit, tuple[str, ...]]:
    """The extractors whose models can be had, fetched if need be, and a note on each of the others."""
    paths, notes = {}, []
    for model in filter(None, (each.model for each in extractors)):
        if path := runtime.model(model):
            paths[model.name] = path
        else:
            title = model.title.capitalize()
            notes.append(f"{title} is not installed, so the other systems ran under their own calibration.")
    available = tuple(each for each in extractors if each.model is None or each.model.name in paths)
    return Toolkit(available, paths, runtime.threads), tuple(notes)


def fetch_ahead(reference: Reference, systems: tuple[str, ...], progress: Progress = no_progress) -> None:
    """Get what every analysis needs, so that the processes of a batch do not each fetch it."""
    runtime = Runtime(progress=progress)
    gather_toolkit(wanted_extractors(reference, systems), runtime)
    runtime.model(voices.MODEL)
