"""Formant errors against the corrected values of Hillenbrand and others (1995), beside plain Praat's."""

import numpy as np
import pandas as pd
import parselmouth
from common import DATA, print_table, require_data

from forensic_l1 import measure_phones


def errors_of(speaker: str, truth: pd.DataFrame) -> dict[str, np.ndarray]:
    path, expected = DATA / "formants" / f"{speaker}.flac", truth[["f1_hz", "f2_hz"]].to_numpy()
    praat = parselmouth.Sound(str(path)).to_formant_burg(maximum_formant=5000 if speaker.startswith("m") else 5500)
    theirs = [[praat.get_value_at_time(n, at_s) for n in (1, 2)] for at_s in (truth.start_s + truth.end_s) / 2]
    ours = measure_phones(path)[["f1_hz", "f2_hz"]].to_numpy()
    return {"Forensic L1": np.abs(ours - expected), "Praat, ceiling by sex": np.abs(theirs - expected)}


def main() -> None:
    require_data()
    speakers = [errors_of(*each) for each in pd.read_csv(DATA / "formants" / "truth.csv").groupby("speaker")]
    rows = []
    for title, chosen in (
        ("all 31", speakers),
        ("16 used to set weights", speakers[::2]),
        ("the other 15", speakers[1::2]),
    ):
        for tool in speakers[0]:
            errors = np.concatenate([each[tool] for each in chosen])
            f1, f2 = np.nanmean(errors, axis=0)
            rows.append(
                (title, tool, f"{f1:.1f} Hz", f"{f2:.1f} Hz", f"{(errors > (100, 200)).any(axis=1).mean():.1%}")
            )
    print_table(("Speakers", "Tool", "F1 error", "F2 error", "Off by over 100 or 200 Hz"), rows)


if __name__ == "__main__":
    main()
