"""The evidence systems. A new one is a module and an entry in `SYSTEMS`."""

from collections.abc import Iterable, Sequence

from forensic_l1.errors import InputError
from forensic_l1.systems import accdist, cues, encoder, gmm, vowels
from forensic_l1.systems.base import System

SYSTEMS = {each.name: each for each in (vowels.SYSTEM, cues.SYSTEM, accdist.SYSTEM, gmm.SYSTEM, encoder.SYSTEM)}
COMBINED = "combined"
FUSION_TITLES = {"phonetic": "Phonetic evidence", "automatic": "Automatic evidence", COMBINED: "Combined evidence"}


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


def needs_model(systems: Iterable[System]) -> bool:
    """Whether any of these systems runs the pretrained encoder."""
    return encoder.SYSTEM in systems
