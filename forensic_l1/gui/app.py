"""Starting the window."""

import gc
import os
import sys
import traceback
from pathlib import Path
from types import TracebackType

from forensic_l1.errors import InputError, message_of


def run(path: Path | None = None) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError("There is no display for the window. Run forensic-l1 --help for the commands.")
    # The worker process imports this module too, and must not pay for Qt.
    from PySide6.QtWidgets import QApplication

    from forensic_l1.gui.window import TITLE, Window

    application = QApplication(sys.argv[:1])
    application.setApplicationName(TITLE)
    window = Window()

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, KeyboardInterrupt):
            window.close()
        elif isinstance(error, InputError | OSError):
            window.banner.warn(message_of(error))
        else:
            traceback.print_exception(error)
            window.banner.warn(f"Something unexpected went wrong ({error!r}). Your case is saved. Please report this.")

    sys.excepthook = report
    window.show()
    # A full collection would otherwise walk every imported object, and stall the window.
    gc.freeze()
    if path is not None:
        window.open_path(path)
    return application.exec()


def main() -> None:
    sys.exit(run(Path(sys.argv[1]) if len(sys.argv) > 1 else None))
