"""The first screen."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from forensic_l1.gui.widgets import KEY, STRETCH, button, column, holder, label, named, row
from forensic_l1.storage import resource


class Welcome(QWidget):
    def __init__(
        self,
        *,
        new: Callable[[], object],
        browse: Callable[[], object],
        demo: Callable[[], object],
        reopen: Callable[[Path], object],
    ) -> None:
        super().__init__()
        icon = label()
        icon.setPixmap(QIcon(str(resource("icon.svg"))).pixmap(72, 72))
        self.demo = button("Try the demo", demo, tip="A synthetic recording")
        self.new = button("New case from a recording…", new, "primary")
        self.recent_title, self.recent = (
            label("Recent cases", "heading"),
            named(QListWidget(), "Recent cases", height=170),
        )
        for signal in (self.recent.itemClicked, self.recent.itemActivated):
            signal.connect(lambda item: reopen(Path(item.data(KEY))))
        body = column(
            row(icon, label("Forensic L1", "title"), STRETCH),
            label(
                "Weigh how strongly a recording of English speech supports one first language over another, see and "
                "hear which sounds say so, and write a signed report."
            ),
            row(self.new, button("Open a case…", browse), self.demo, STRETCH),
            label(
                "You can also drop a recording, a case folder or a disclosure archive on this window. A TextGrid "
                "or transcript with the recording's name is found by itself. Audio never leaves this computer.",
                "faint",
            ),
            self.recent_title,
            self.recent,
        )
        body.setSpacing(14)
        self.setLayout(column(STRETCH, row(STRETCH, holder(body, width=620), STRETCH), STRETCH))

    def list_recent(self, folders: Sequence[str]) -> None:
        self.recent.clear()
        for folder in folders:
            QListWidgetItem(f"{Path(folder).name}    ({Path(folder).parent})", self.recent).setData(KEY, folder)
        for widget in (self.recent, self.recent_title):
            widget.setVisible(bool(folders))
