"""The evidence systems. A new one is a module and an entry in `SYSTEMS`."""

from collections.abc import Iterable, Mapping, Sequence

from forensic_l1.errors import InputError
from forensic_l1.measure.extractors.acoustics import ACOUSTICS
from forensic_l1.measure.extractors.base import Extractor
from forensic_l1.measure.extractors.cepstra import CEPSTRA
from forensic_l1.systems import accdist, cues, encoder, gmm, vowels
from forensic_l1.systems.base import System

SYSTEMS = {each.name: each for each in (vowels.SYSTEM, cues.SYSTEM, accdist.SYSTEM, gmm.SYSTEM, encoder.SYSTEM)}
COMBINED = "combined"
FUSION_TITLES = {"phonetic": "Phonetic evidence", "automatic": "Automatic evidence", COMBINED: "Combined evidence"}
_ALWAYS = (ACOUSTICS, CEPSTRA)
"""The token table and the checks on the material rest on these."""


def title_of(name: str) -> str:
    return SYSTEMS[name].title if name in SYSTEMS else FUSION_TITLES[name]


def pick_systems(names: Sequence[str], available: Iterable[str] = SYSTEMS) -> list[System]:
    """Resolve names of systems and fusions. No names means all that are available."""
    groups = groups_of([SYSTEMS[name] for name in available])
    chosen = set()
    for name in [each.strip().casefold() for each in names if each.strip()] or [COMBINED]:
        if name not in groups:
            raise InputError(f"There is no system {name!r} here. Choose from: {', '.join(groups)}.")
        chosen |= {system.name for system in groups[name]}
    return [system for name, system in SYSTEMS.items() if name in chosen]


def groups_of(systems: Sequence[System]) -> dict[str, list[System]]:
    """Each system by itself, then each family, then all of them."""
    groups = {system.name: [system] for system in systems}
    for family in ("phonetic", "automatic"):
        if members := [system for system in systems if system.family == family]:
            groups[family] = members
    return groups | {COMBINED: list(systems)}


def known_extractors(systems: Iterable[System]) -> list[Extractor]:
    """Every version of what these systems ask for, and of what every analysis needs, in the order they run."""
    return list(dict.fromkeys([*_ALWAYS, *(each for system in systems for each in system.extractors)]))


def extractors_for(systems: Iterable[System], versions: Mapping[str, int] | None = None) -> tuple[Extractor, ...]:
    """One version of each: the one that a reference names, or else the newest."""
    known = known_extractors(systems)
    if versions is None:
        versions = {each.name: each.version for each in sorted(known, key=lambda each: each.version)}
    return tuple(each for each in known if versions.get(each.name) == each.version)
