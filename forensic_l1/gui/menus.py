"""The menus and their shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from forensic_l1.gui.theme import THEMES
from forensic_l1.gui.workbench import STEPS

if TYPE_CHECKING:
    from forensic_l1.gui.window import Window


def _add(menu: QMenu, text: str, action: Callable[[], object], keys: str = "") -> QAction:
    item = menu.addAction(text)
    item.setShortcut(QKeySequence(keys))
    item.triggered.connect(lambda: action())
    return item


def add_menus(window: "Window") -> list[QAction]:
    """Return the actions that need an open case."""
    bench, tools, session = window.bench, window.tools, window.session
    file, edit, view, extras, about = (
        window.menuBar().addMenu(each) for each in ("&File", "&Edit", "&View", "&Tools", "&Help")
    )
    _add(file, "&New case…", window.new_case, "Ctrl+N")
    _add(file, "&Open…", window.browse, "Ctrl+O")
    recent = file.addMenu("Open &recent")

    def list_recent() -> None:
        recent.clear()
        for folder in window.recent():
            _add(recent, folder.replace("&", "&&"), partial(window.open_path, Path(folder)))

    recent.aboutToShow.connect(list_recent)
    _add(file, "Open the &demo", window.open_demo)
    file.addSeparator()
    with_case = [
        _add(file, "&Save", window.save, "Ctrl+S"),
        _add(file, "&Export the report…", bench.report.export_report, "Ctrl+E"),
        _add(file, "Export tokens as CS&V…", window.export_tokens),
        _add(file, "Export the &TextGrid…", partial(window.export_tiers, ".TextGrid")),
        _add(file, "Export for E&LAN…", partial(window.export_tiers, ".eaf")),
        _add(file, "&Close the case", window.close_case, "Ctrl+W"),
    ]
    file.addSeparator()
    _add(file, "&Quit", window.close, "Ctrl+Q")

    undo, redo = session.undo.createUndoAction(window), session.undo.createRedoAction(window)
    undo.setShortcut(QKeySequence.StandardKey.Undo)
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    edit.addActions([undo, redo])
    edit.addSeparator()
    for text, keys in zip(bench.review.edits, ("Ctrl+D", "Ctrl+B", "Ctrl+L", "Ctrl+F")):
        with_case.append(_add(edit, f"Token: {text}", partial(bench.review.edit, text), keys))

    for number, title in enumerate(STEPS):
        with_case.append(
            _add(view, f"&{number + 1}. {title}", partial(bench.steps.setCurrentIndex, number), f"Ctrl+{number + 1}")
        )
    view.addSeparator()
    with_case += [
        _add(view, "Show the &result", bench.show_results, "Ctrl+R"),
        _add(view, "&Measure again", session.reload, "F5"),
    ]
    themes, group = view.addMenu("&Theme"), QActionGroup(window)
    for name in THEMES:
        item = group.addAction(_add(themes, name, partial(window.set_theme, name)))
        item.setCheckable(True)
        item.setChecked(name == window.settings.value("theme", "System"))

    _add(extras, "&References…", window.show_references)
    _add(extras, "&Laboratory…", tools.laboratory)
    _add(extras, "Install a &model from a folder…", tools.install_model)
    extras.addSeparator()
    _add(extras, "Create a signing &key…", tools.create_key)
    _add(extras, "&Sign a report…", lambda: tools.sign(bench.report.exported))
    _add(extras, "&Verify a report…", tools.verify)
    _add(about, "&About and keys", window.about, "F1")
    return with_case
