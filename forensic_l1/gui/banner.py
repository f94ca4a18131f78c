"""Messages and progress, shown without blocking the window."""

from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar, QWidget

from forensic_l1.gui.widgets import button, label, named, row
from forensic_l1.gui.worker.client import Worker

_ROOM_FOR_PROGRESS = 470


class Banner(QFrame):
    """It lies over the foot of the window, so that no control moves when it comes or goes."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.owner = window
        self.message = label()
        self.message.setAccessibleName("Message")
        self.setLayout(layout := row(self.message, button("Dismiss", self.hide), grow=self.message))
        layout.setContentsMargins(10, 1, 6, 1)
        self.hide()

    def tell(self, text: str, role: str = "lead") -> None:
        self.message.setText(text)
        self.setProperty("role", role)
        self.style().polish(self)
        self.place()
        self.show()
        self.raise_()

    def place(self) -> None:
        width = self.owner.width() - _ROOM_FOR_PROGRESS
        height = min(self.heightForWidth(width), self.owner.height() // 2)
        self.setGeometry(0, self.owner.height() - height, width, height)

    def warn(self, text: str) -> None:
        self.tell(text, "caution")


class Status(QStatusBar):
    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.stage, self.bar = (label(wrap=False), named(QProgressBar(textVisible=False), "Progress", height=16))
        self.bar.setFixedWidth(110)
        self.cancel = button("Cancel", worker.cancel)
        self.setMinimumHeight(self.cancel.sizeHint().height() + 6)
        for widget in (self.stage, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        worker.progressed.connect(self._progressed)
        worker.idle.connect(self._set_working)
        self._set_working()

    def _set_working(self, working: bool = False) -> None:
        for widget in (self.stage, self.bar, self.cancel):
            widget.setVisible(working)

    def _progressed(self, stage: str, share: float) -> None:
        self.stage.setText(stage)
        self.bar.setRange(0, 100 if share else 0)
        self.bar.setValue(round(100 * share))
        self._set_working(True)
