"""Formant errors against the corrected values of Hillenbrand and others (1995), beside plain Praat's."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import soundfile
from common import DATA, print_table, require_data

from forensic_l1 import measure_phones
from forensic_l1.building.channels import degrade
from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.reference.conditions import CHANNELS


def errors_of(number: int, speaker: str, truth: pd.DataFrame, channel: str) -> dict[str, np.ndarray]:
    source, expected = DATA / "formants" / f"{speaker}.flac", truth[["f1_hz", "f2_hz"]].to_numpy()
    samples = read_audio(source).samples
    samples = degrade(samples, channel, fold=number % 5, seed=number, speech=samples)
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(path := Path(folder) / "copy.wav", samples, RATE_HZ, "FLOAT")
        shutil.copyfile(source.with_suffix(".TextGrid"), path.with_suffix(".TextGrid"))
        errors = {"Forensic L1": np.abs(measure_phones(path)[["f1_hz", "f2_hz"]].to_numpy() - expected)}
    if channel == "clean":
        ceiling_hz = 5000 if speaker.startswith("m") else 5500
        praat = parselmouth.Sound(str(source)).to_formant_burg(maximum_formant=ceiling_hz)
        theirs = [[praat.get_value_at_time(n, at_s) for n in (1, 2)] for at_s in (truth.start_s + truth.end_s) / 2]
        errors["Praat, ceiling by sex"] = np.abs(theirs - expected)
    return errors


def main() -> None:
    require_data()
    truths, rows = pd.read_csv(DATA / "formants" / "truth.csv").groupby("speaker"), []
    for channel in CHANNELS:
        speakers = [errors_of(number, *each, channel) for number, each in enumerate(truths)]
        for title, chosen in (("all 31", speakers), ("the 15 that set no weights", speakers[1::2])):
            for tool in speakers[0]:
                errors = np.concatenate([each[tool] for each in chosen])
                f1, f2 = np.nanmean(errors, axis=0)
                gross = (errors > (100, 200)).any(axis=1).mean()
                rows.append((channel, title, tool, f"{f1:.1f} Hz", f"{f2:.1f} Hz", f"{gross:.1%}"))
    print_table(("Channel", "Speakers", "Tool", "F1 error", "F2 error", "Off by over 100 or 200 Hz"), rows)


if __name__ == "__main__":
    main()
