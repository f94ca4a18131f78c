"""The question that is asked of a case: both propositions and the systems, and how much they could show."""

import re
from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from forensic_l1.evidence.propositions import REST, parse_propositions
from forensic_l1.gui import dialogs
from forensic_l1.gui.session import Session
from forensic_l1.gui.widgets import STRETCH, CheckList, button, column, label, row
from forensic_l1.gui.worker.tasks import views
from forensic_l1.report.wording import l1_label
from forensic_l1.systems import COMBINED, SYSTEMS


def weights_in(proposition: str) -> dict[str, str]:
    """Each L1 that a proposition names, with its weight as it was written, if it has one."""
    items = (each.partition(":") for each in re.split("[,;]", proposition) if each.strip())
    return {" ".join(name.split()).casefold(): weight.strip() for name, _, weight in items}


def _written(weights: dict[str, str]) -> str:
    return ",".join(f"{l1}:{weight}" if weight else l1 for l1, weight in weights.items())


class Propositions(QWidget):
    review_wanted = Signal()
    results_wanted = Signal()
    references_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._shown: object = None
        self.h1 = CheckList("L1s of H1", lambda: self._ticked("h1", self.h1.ticked()))
        self.h2 = CheckList("L1s of H2", lambda: self._ticked("h2", self.h2.ticked()))
        self.systems = CheckList("Systems", self._systems_ticked)
        self.reference = label(role="faint")
        self.bounds = label(role="lead")
        self.bounds.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 14)
        self.show_results = button("Show the result", self.results_wanted.emit, "primary", "Ctrl+R")
        self.rank = button("Rank the L1s", self.results_wanted.emit, tip="With no propositions, and no conclusion")
        self.weights = button("Weights…", self._edit_weights, tip="How much each L1 counts on its side")
        review = button(
            "Review the tokens first",
            self.review_wanted.emit,
            tip="Corrections made before a result is seen count in the conclusion",
        )
        lists = row(
            column(label("H1: the first language is", "heading"), self.h1),
            column(label("H2: the first language is", "heading"), self.h2),
            column(
                label("Systems", "heading"),
                self.systems,
                self.reference,
                button("References…", self.references_wanted.emit),
            ),
        )
        actions = row(self.weights, self.rank, STRETCH, review, self.show_results)
        self.setLayout(layout := column(lists, self.bounds, actions, grow=lists))
        layout.setContentsMargins(0, 0, 0, 0)
        for signal in (session.opened, session.changed, session.reference_loaded):
            signal.connect(self._show)
        session.viewed.connect(self._ask_for_bounds)
        session.paused.connect(self.bounds.clear)

    def _weights(self, side: str) -> dict[str, str]:
        return weights_in(getattr(self.session.file, side))

    def _show(self) -> None:
        meta, file = self.session.meta, self.session.file
        if self._shown == (shown := (meta, file.h1, file.h2, file.systems, file.reference)):
            return
        self._shown = shown
        for side, listing in (("h1", self.h1), ("h2", self.h2)):
            weights = self._weights(side)
            items = [(self._title(l1, weights.get(l1, "")), l1) for l1 in (meta.l1s if meta else weights) if l1 != REST]
            listing.fill(items + [("Any L1 outside H1", REST)] * (side == "h2"), list(weights))
        names, wanted = meta.systems if meta else [], set(file.systems or [COMBINED])
        chosen = [name for name in names if {name, SYSTEMS[name].family, COMBINED} & wanted]
        self.systems.fill([(SYSTEMS[name].title, name) for name in names], chosen)
        for each in (self.h1, self.h2, self.systems):
            each.setEnabled(meta is not None)
        self.reference.setText(f"Reference: {meta.name if meta else file.reference.name}")
        self.rank.setEnabled(not file.h1 and not file.h2)
        self.show_results.setEnabled(bool(file.h1 and file.h2))
        self.weights.setEnabled(
            bool(meta and file.h1 and file.h2 and "," in _written(self._weights("h1")) + _written(self._weights("h2")))
        )
        self._ask_for_bounds()

    def _title(self, l1: str, weight: str) -> str:
        meta = self.session.meta
        count = f" ({sum(each.l1 == l1 for each in meta.speakers)})" if meta else ""
        return l1_label(l1) + count + f", weight {weight}" * bool(weight)

    def _ticked(self, side: str, l1s: Sequence[str]) -> None:
        weights = self._weights(side)
        if REST in l1s and len(l1s) > 1:
            l1s = [each for each in l1s if each not in weights]
        self.session.set_question(**{side: _written({l1: weights.get(l1, "") for l1 in l1s})})

    def _systems_ticked(self) -> None:
        if ticked := self.systems.ticked():
            self.session.set_question(systems=() if len(ticked) == self.systems.count() else tuple(ticked))
        else:
            self._shown = None
            self._show()

    def _edit_weights(self) -> None:
        sides = {side: self._weights(side) for side in ("h1", "h2")}
        weighed = [(side, l1) for side, weights in sides.items() if len(weights) > 1 for l1 in weights]
        fields = [dialogs.Field(f"{side.upper()}: {l1_label(l1)}", sides[side][l1] or "1") for side, l1 in weighed]

        def weigh(answers: list[str]) -> None:
            for (side, l1), answer in zip(weighed, answers):
                sides[side][l1] = "" if answer.strip() == "1" else answer.strip().replace(",", ".")
            h1, h2 = map(_written, sides.values())
            parse_propositions(h1, h2, self.session.meta.l1s if self.session.meta else [])
            self.session.set_question(h1=h1, h2=h2)

        dialogs.insist(self, "Weights", "Only the ratios of the weights on one side matter.", fields, weigh)

    def _ask_for_bounds(self) -> None:
        session = self.session
        if not (session.file.h1 and session.file.h2):
            session.worker.forget(views.largest_lrs)
            self.bounds.setText("Tick the L1s of both propositions before you look at any result.")
        elif session.meta is None:
            self.bounds.setText(
                session.view.wanting and "Nothing can be computed until the reference's file is supplied."
            )
        else:
            self.bounds.setText("Working out how much the reference can support…")
            session.worker.view(views.largest_lrs, session.case).then(self.bounds.setText, self.bounds.setText)
