"""The papers' figures and tables, regenerated on a corpus and set beside the published ones."""

from typing import Any

import numpy as np
import pandas as pd

from forensic_l1.evidence import metrics
from forensic_l1.inputs.phones import sound_name
from forensic_l1.report import figures
from forensic_l1.report.document import Block, Heading, Paragraph, table
from forensic_l1.report.validation_report import confusion_tables
from forensic_l1.report.vowel_shapes import Group, Sample
from forensic_l1.report.wording import percent
from forensic_l1.validation.papers import FEATURES, PAPER_VOWELS, UBM, GmmPaper

_PUBLISHED_RATES = {"arabic": 0.09, "french": 0.15, "german": 0.48, "mandarin": 0.17, "portuguese": 0.11}
_PUBLISHED_RANKS = {
    "arabic": "/i/ /ɛ/ /ə/ /ɪ/",
    "french": "/ɪ/ /ɛ/ /i/ /ə/",
    "german": "/ə/ /i/ /ɪ/ /ɛ/",
    "mandarin": "/i/ = /ə/ /ɪ/ /ɛ/",
    "portuguese": "/i/ /ɪ/ /ə/ /ɛ/",
}
_TABLE_2_VOWELS = ("IY", "AX", "IH", "EH")
_PUBLISHED_MISTAKES = {
    "arabic": ("P", "G", "M", "M"),
    "french": ("A, M", "G", "M", "M"),
    "german": ("M", "none", "M", "M"),
    "mandarin": ("P", "G", "F", "P"),
    "portuguese": ("M", "G", "M", "M"),
}
_PUBLISHED_GMM = {
    "distances": (0.5640, 1.971),
    "posteriors": (0.6307, 1.679),
    "means": (0.6645, 1.560),
    "means + distances": (0.6768, 1.497),
    "means + posteriors": (0.6967, 1.452),
    "means + posteriors + distances": (0.6972, 1.429),
}


def vowel_paper_report(tokens: pd.DataFrame, likelihoods: pd.DataFrame) -> tuple[list[Block], dict[str, Any]]:
    l1s = sorted(set(likelihoods.l1))
    results = likelihoods.assign(best=likelihoods[l1s].idxmax(axis=1))
    rates = (results.best == results.l1).groupby([results.l1, results.vowel]).mean().unstack()
    wrong = results[results.best != results.l1].groupby(["l1", "vowel"]).best
    mistakes = wrong.agg(lambda names: ", ".join(name[0].upper() for name in names.mode())).to_dict()
    groups = [
        Group(
            l1.title(),
            {
                v: Sample(own[FEATURES].to_numpy(float), np.ones(len(own)))
                for v in PAPER_VOWELS
                for own in [mine[mine.vowel == v]]
            },
        )
        for l1, mine in tokens.groupby("l1")
    ]
    ranks = {
        l1: " ".join(map(sound_name, rates.loc[l1].sort_values(ascending=False, kind="stable").index)) for l1 in l1s
    }
    rows = [(l1.title(), percent(rates.loc[l1].mean()), percent(_PUBLISHED_RATES[l1])) for l1 in l1s]
    blocks: list[Block] = [
        Paragraph(
            text=(
                "The data differ from the paper's. It used 112 men of the Speech Accent Archive, chosen and aligned "
                f"by its authors; this run uses {tokens.speaker.nunique()} men and {len(tokens)} tokens. The recipe "
                "is the paper's: one vowel at a time, raw F1, F2 and duration, no calibration. Chance is 20%."
            ),
            style="caution",
        ),
        Heading(text="Classification rates"),
        table(("L1", "Ours", "Published"), [*rows, ("Mean", percent(rates.mean(axis=1).mean()), "20.0%")], "wrr"),
        Heading(text="Densities"),
        figures.captioned(
            figures.vowel_densities(groups, [], units="Hz", measures=(0, 1)), "Figure 1. Raw F1 and F2 by vowel and L1."
        ),
        figures.captioned(
            figures.vowel_densities(groups, [], units="Hz", measures=(2,)), "Figure 2. Raw duration by vowel and L1."
        ),
        Heading(text="Vowels and mistakes"),
        table(
            ("L1", "Ours", "Published"),
            [(l1.title(), ranks[l1], _PUBLISHED_RANKS[l1]) for l1 in l1s],
            "lww",
            "Table 1. Vowels ranked by classification rate, best first.",
        ),
        table(
            ("L1", *map(sound_name, _TABLE_2_VOWELS)),
            [
                (
                    l1.title(),
                    *(
                        f"{mistakes.get((l1, v), 'none')} ({then})"
                        for v, then in zip(_TABLE_2_VOWELS, _PUBLISHED_MISTAKES[l1])
                    ),
                )
                for l1 in l1s
            ],
            "lwwww",
            "Table 2. The commonest wrong L1, by its initial, with the published one in brackets.",
        ),
    ]
    data = {
        "speakers": int(tokens.speaker.nunique()),
        "uar": float(rates.mean(axis=1).mean()),
        "rates": rates.T.to_dict(),
        "ranks": ranks,
        "mistakes": {f"{l1}/{vowel}": names for (l1, vowel), names in mistakes.items()},
        "published": {"rates": _PUBLISHED_RATES, "ranks": _PUBLISHED_RANKS, "mistakes": _PUBLISHED_MISTAKES},
    }
    return blocks, data


def gmm_paper_report(run: GmmPaper) -> tuple[list[Block], dict[str, Any]]:
    ours = {
        name: (metrics.uar(each, run.labels), metrics.multiclass_cllr(each, run.labels))
        for name, each in run.log_likelihoods.items()
    }
    rows = [
        (
            name,
            percent(uar),
            f"{cllr:.3f}",
            *((percent(then[0]), f"{then[1]:.3f}") if name != UBM else ("not given", "not given")),
        )
        for name, (uar, cllr) in ours.items()
        for then in [_PUBLISHED_GMM.get(name, (0, 0))]
    ]
    confusions = metrics.confusions(list(run.log_likelihoods.values())[-1], run.labels).tolist()
    blocks: list[Block] = [
        Paragraph(
            text=(
                "The data differ from the paper's. It used 4,265 recordings of spontaneous speech in 11 L1s, where "
                f"a useless system has a Cllr of 3.46; this run uses {len(run.labels)} speakers in {len(run.l1s)} "
                f"L1s, where it has {np.log2(len(run.l1s)):.2f}. The mixtures, C and gamma are the paper's."
            ),
            style="caution",
        ),
        Heading(text="Single and fused systems"),
        table(("System", "Our UAR", "Our Cllr", "Published UAR", "Published Cllr"), rows, "wrrrr"),
        Heading(text="Confusions of the fused system"),
        *confusion_tables(confusions, run.l1s),
    ]
    systems = {name: {"uar": uar, "cllr": cllr} for name, (uar, cllr) in ours.items()}
    published = {name: {"uar": uar, "cllr": cllr} for name, (uar, cllr) in _PUBLISHED_GMM.items()}
    return blocks, {
        "l1s": run.l1s,
        "speakers": len(run.labels),
        "systems": systems,
        "confusions": confusions,
        "published": published,
    }
