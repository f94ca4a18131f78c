"""The contents of validation reports."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from forensic_l1.evidence.metrics import Trials
from forensic_l1.evidence.propositions import OTHER
from forensic_l1.reference.fusion import Fusion
from forensic_l1.reference.store import Meta, Reference
from forensic_l1.report import figures, grids, wording
from forensic_l1.report.document import Block, Heading, Paragraph, Table, table
from forensic_l1.report.wording import l1_label, listed, percent, signed
from forensic_l1.systems import COMBINED, SYSTEMS, title_of
from forensic_l1.validation.held_out import FIVE, LISTED, Figures, Pair, Validation, fusions_in
from forensic_l1.validation.outside_corpus import Test

_TASKS = {LISTED: "The listed L1s", "five": listed([*map(l1_label, FIVE)]), "all": "The listed L1s and 'other'"}
_PHONES = {"textgrid": "TextGrid", "aligned": "aligner", "none": "no text"}
_WRONG_BY_10 = (
    "'Wrong by 10' is the share of bounded pairwise LRs that support a wrong L1 over the true one by a factor of 10 or "
    "more. Like UAR and Cllr it is weighted, so that every L1 counts equally whatever its number of speakers."
)


def confusion_tables(counts: Sequence[Sequence[int]], l1s: Sequence[str]) -> Iterator[Table]:
    cells = [[str(count or "") for count in row] for row in counts]
    shades = [[(count / max(sum(row), 1)) ** 0.5 for count in row] for row in counts]
    return grids.square(l1s, cells, shades, "Speakers by true L1 (rows) and best-fitting L1 (columns).")


def figures_table(label: str, rows: Mapping[str, Figures], caption: str = "") -> Table:
    return table(
        (label, "Speakers", "UAR", "95% interval", "Cllr", "95% interval", "Wrong by 10"),
        [
            (name, each.speakers, percent(each.uar), " to ".join(f"{100 * x:.0f}" for x in each.uar_interval))
            + (f"{each.cllr:.2f}", " to ".join(f"{x:.2f}" for x in each.cllr_interval), f"{each.misleading_by_10:.2%}")
            for name, each in rows.items()
        ],
        "wrrrrrr",
        caption,
    )


def _pair_name(pair: Pair) -> str:
    return " / ".join(map(l1_label, pair.l1s))


def _method_title(name: str) -> str:
    system = next(each for each in SYSTEMS.values() if any(method.name == name for method in each.methods))
    part = name.partition(".")[2]
    return f"{system.title}: {part.replace('svm', 'SVM')}" if part else system.title


def _channels_text(meta: Meta) -> str:
    limits = listed([f"{snr_db:.0f} dB for '{channel}'" for channel, snr_db in meta.least_snr_db.items()])
    text = f"A case is matched to a channel even if its speech stands above the noise by only {limits}."
    if len(meta.least_snr_db) > 1:
        text += (
            " Where a channel adds a simulated codec or noise, each fold has a kind of its own. The classifiers that "
            "score the fold never met that kind, but the background models were fitted on speakers who between them "
            "meet every kind."
        )
    return text


def _condition_text(key: str) -> str:
    channel, phones, words, length = key.rsplit("-", 3)
    return f"{channel}, {_PHONES.get(phones, phones)}, {words} words, {length} length"


def _all_pairs(fusion: Fusion) -> Trials:
    """Every speaker's true L1 against each wrong one, and the reverse."""
    true = fusion.held_out[np.arange(len(fusion.labels)), fusion.labels]
    log_lrs = (true[:, None] - fusion.held_out)[np.arange(fusion.held_out.shape[1]) != fusion.labels[:, None]]
    return Trials.unweighted(log_lrs, -log_lrs)


def validation_blocks(validation: Validation, reference: Reference, systems: Sequence[str]) -> Iterator[Block]:
    first = validation.conditions[0]
    best, worst = first.systems[COMBINED], next(pair for pair in first.pairs if OTHER not in pair.l1s)
    yield Paragraph(
        text=(
            f"On {best.speakers} speakers of the listed L1s, the combined evidence has an unweighted average recall "
            f"(UAR) of {percent(best.uar)} and a Cllr of {best.cllr:.2f} bits, where a useless system has "
            f"{best.useless_cllr:.2f}. The hardest pair of them is {_pair_name(worst)}, with a pairwise Cllr "
            f"of {worst.cllr:.2f}."
        ),
        style="lead",
    )
    yield Paragraph(
        text=(
            f"The condition is: {wording.condition(first.condition, reference.meta)}. Speakers are split into "
            f"{len(set(reference.folds))} folds. Each fold is scored by models trained on the others, and calibrated "
            f"on the others' held-out scores. Each speaker's LRs are bounded by the other speakers alone. "
            + _WRONG_BY_10
        )
    )
    yield Paragraph(
        text=f"{validation.reference}, SHA-256 {validation.reference_sha256}. {reference.meta.credit}", style="small"
    )
    yield Heading(text="Systems")
    for task, rows in validation.tasks.items():
        yield Heading(text=_TASKS[task], level=2)
        caption = f"A useless system has a Cllr of {rows[COMBINED].useless_cllr:.2f}."
        yield figures_table("System", {title_of(name): each for name, each in rows.items()}, caption)
    yield Heading(text="Each method by itself", level=2)
    methods = {_method_title(name): each for name, each in validation.methods.items()}
    yield figures_table("Method", methods, "On the listed L1s.")
    if validation.groups:
        yield Heading(text="Groups of speakers")
        yield figures_table(
            "Group", validation.groups, "Combined evidence. Native English speakers are in no onset group."
        )

    yield Heading(text="Confusions and Tippett plots")
    fusions = fusions_in(reference, first.condition, systems)
    shown = [name for name in ("vowels", "gmm", COMBINED) if name in fusions]
    for name in shown[::-1]:
        yield Heading(text=title_of(name), level=2)
        yield from confusion_tables(validation.confusions[name], validation.l1s)
    trials = {title_of(name): _all_pairs(fusions[name]) for name in shown}
    yield figures.captioned(
        figures.tippett(trials, ("true L1 against a wrong one", "wrong L1 against the true one")),
        "All pairs, before bounding. Every speaker counts equally here, so the larger classes weigh most.",
    )

    yield Heading(text="Conditions")
    yield table(
        (
            "Channel",
            "Phones",
            "Words",
            "Speech",
            "Speakers",
            "UAR",
            "Cllr",
            "Worst\nsystem's\nCllr",
            "Most\nwrong\nby 10",
            "Hardest pair",
        ),
        [
            (
                each.condition.channel,
                _PHONES.get(each.condition.phones, each.condition.phones),
                "same" if each.condition.same_words else "other",
            )
            + (f"{each.condition.speech_s:.0f} s", combined.speakers, percent(combined.uar), f"{combined.cllr:.2f}")
            + (
                f"{max(one.cllr for one in each.systems.values()):.2f}",
                f"{max(one.misleading_by_10 for one in each.systems.values()):.2%}",
            )
            + (f"{_pair_name(each.pairs[0])} {each.pairs[0].cllr:.2f}",)
            for each in validation.conditions
            for combined in [each.systems[COMBINED]]
        ],
        "lllrrrrrrw",
        "Combined evidence on the listed L1s. 'Worst' and 'most' are over all the systems, and the hardest pair may "
        "include 'other'. For every condition, validation.json has each system's figures and the combined "
        "evidence's pairs. " + _channels_text(reference.meta),
    )
    yield Heading(text="Every pair of L1s")
    yield table(
        (
            "Pair",
            "Cllr",
            "Least\nCllr",
            "Wrong,\nfirst true",
            "Wrong,\nsecond true",
            "Named measurements that separate it best",
        ),
        [
            (_pair_name(pair), f"{pair.cllr:.2f}", f"{pair.minimum_cllr:.2f}", *map(percent, pair.misleading))
            + ("; ".join(validation.separators["/".join(pair.l1s)][:3]),)
            for pair in first.pairs
        ],
        "lrrrrw",
        "Bounded LRs of the combined evidence, worst pair first. A useless system has a pairwise Cllr of 1.",
    )
    if validation.notes:
        yield Heading(text="Notes from the build")
        yield from (Paragraph(text=note, style="small") for note in validation.notes)


def test_blocks(test: Test) -> Iterator[Block]:
    yield Paragraph(
        text=(
            f"Each speaker was analysed as a case against {test.reference}. A recording that is in that reference gets "
            "its held-out scores or no result, but another recording of one of its speakers cannot be recognised. The "
            f"figures cover the speakers who got a result and whose L1 is listed. {_WRONG_BY_10}"
        )
    )
    if test.systems:
        yield figures_table("System", {title_of(name): each for name, each in test.systems.items()})
        yield from confusion_tables(test.confusions, test.l1s)
    rows = [
        (
            each.speaker,
            l1_label(each.l1),
            _condition_text(each.condition) if each.condition else each.problem,
            l1_label(each.best),
            "" if each.closest is None else signed(each.closest),
        )
        for each in test.speakers
    ]
    caption = "The last column is the bounded log LR of the true L1 against its closest listed rival."
    yield table(("Speaker", "L1", "Condition, or why there is no result", "Best fit", "log LR"), rows, "llwlr", caption)
