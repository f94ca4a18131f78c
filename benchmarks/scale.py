"""Peak memory of training on 5,000 recordings, the step of a build whose memory grows with the corpus.

No corpus of that size is at hand, so 5,000 speakers take turns at the cached measurements of the archive's.
Measuring and scoring hold one speaker at a time. Linux only. Run tools/make_reference.py first.
"""

import resource
import time
from dataclasses import dataclass, replace

import numpy as np
from common import DATA, print_table, require_data

from forensic_l1.analysis.models import gather_toolkit
from forensic_l1.building.build import Recipe, measure_population
from forensic_l1.building.corpus import read_corpus
from forensic_l1.building.screening import screen
from forensic_l1.building.speakers import Copy, Speaker
from forensic_l1.building.training import train
from forensic_l1.measure.phones import PhoneSource
from forensic_l1.measure.pretrained import Runtime
from forensic_l1.parallel import no_progress
from forensic_l1.systems import SYSTEMS, extractors_for

SPEAKERS = 5000


@dataclass(frozen=True)
class Double(Speaker):
    def copy(self, channel: str, phones: PhoneSource) -> Copy | None:
        return Speaker(**vars(self) | {"name": self.name.partition("#")[0]}).copy(channel, phones)


def main() -> None:
    require_data()
    table = screen(read_corpus([DATA / "archive", DATA / "archive-other"]), min_speakers=10, progress=no_progress)[0]
    toolkit, _ = gather_toolkit(extractors_for(SYSTEMS.values()), Runtime(threads=1))
    real, _ = measure_population(table, Recipe().quick(), toolkit, all_narrow=False, notes=[], progress=no_progress)
    turns = np.arange(SPEAKERS) % len(real.speakers)
    speakers = [
        Double(**vars(real.speakers[turn]) | {"name": f"{real.speakers[turn].name}#{n}"})
        for n, turn in enumerate(turns)
    ]
    start = time.perf_counter()
    train(replace(real, speakers=speakers, labels=real.labels[turns]), (SYSTEMS["encoder"], "any"))
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print_table(
        ("Job", "Time", "Peak memory"),
        [(f"Training the largest system on {SPEAKERS:,}", f"{time.perf_counter() - start:.0f} s", f"{peak_gb:.1f} GB")],
    )


if __name__ == "__main__":
    main()
