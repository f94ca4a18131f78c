"""Write docs/cues.md from the cues' own definitions."""

from pathlib import Path

from forensic_l1.inputs.phones import IPA, SOUNDS, VOWELS
from forensic_l1.measure.cues import CONSONANTS, CUES, FORMANT_SOUNDS, OBSTRUENTS

GROUPS = {
    SOUNDS: "all",
    VOWELS: "vowels",
    CONSONANTS: "consonants",
    OBSTRUENTS: "obstruents",
    FORMANT_SOUNDS: "vowels, /l ɹ w j v/",
}

rows = [
    f"| {cue.name} | {cue.unit} | {GROUPS.get(cue.sounds) or '/' + ' '.join(map(IPA.__getitem__, cue.sounds)) + '/'} "
    f"| {cue.description} |"
    for cue in CUES
]
lines = [
    "# Cues",
    "",
    "The named measurements of the `cues` system. Each is tested on a signal with a known answer.",
    "",
]
lines += ["| Cue | Unit | Sounds | Description |", "|---|---|---|---|", *rows, ""]
(Path(__file__).parents[1] / "docs" / "cues.md").write_text("\n".join(lines), "utf-8")
