"""Light and dark looks."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Theme:
    window: str
    base: str
    text: str
    faint: str
    accent: str
    lead: str
    caution: str
    unsure: str
    series: tuple[str, ...]


LIGHT = Theme(
    "#f2f4f6",
    "#ffffff",
    "#1c2530",
    "#5f6b78",
    "#0a66a3",
    "#e2eef7",
    "#fdf0da",
    "#ffe08a",
    ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b37a00", "#56b4e9"),
)
DARK = Theme(
    "#252a31",
    "#1a1e23",
    "#e6e9ed",
    "#9aa5b1",
    "#2f7fb8",
    "#1f3a4f",
    "#4d3a17",
    "#6b5410",
    ("#56b4e9", "#f0894a", "#3cc9a0", "#e09cc3", "#e6c200", "#9aa8ff"),
)
THEMES = ("System", "Light", "Dark")


def apply_theme(name: str) -> Theme:
    follows_dark = name == "System" and QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if name == "Dark" or follows_dark else LIGHT
    palette, role = QPalette(QColor(theme.window), QColor(theme.window)), QPalette.ColorRole
    colours = {
        theme.base: (role.Base, role.ToolTipBase),
        theme.window: (role.AlternateBase,),
        theme.text: (role.Text, role.WindowText, role.ButtonText, role.ToolTipText),
        theme.faint: (role.PlaceholderText,),
        theme.accent: (role.Highlight, role.Link, role.Accent),
    }
    for colour, roles in colours.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    palette.setColor(role.HighlightedText, QColor("white"))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor("#8c959f"))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(f"""
        QLabel[role=title] {{ font-size: 22pt; font-weight: 600; }}
        QLabel[role=heading] {{ font-weight: 600; }}
        QLabel[role=faint] {{ color: {theme.faint}; }}
        QLabel[role=lead], QFrame[role=lead] {{ background: {theme.lead}; border-left: 4px solid {theme.accent}; }}
        QLabel[role=caution], QFrame[role=caution] {{ background: {theme.caution}; border-left: 4px solid #c26a00; }}
        QLabel[role=lead], QLabel[role=caution] {{ padding: 6px; }}
        QListView::indicator:unchecked, QCheckBox::indicator:unchecked {{
            width: 11px; height: 11px; border: 1px solid {theme.faint}; border-radius: 2px;
        }}
        QPushButton[role=primary] {{
            font-weight: 600; border: 1px solid {theme.faint}; border-radius: 3px; padding: 5px 14px;
        }}
        QPushButton[role=primary]:enabled {{ background: {theme.accent}; color: white; border-color: {theme.accent}; }}
        QPushButton[role=primary]:focus {{ border: 1px solid {theme.text}; }}
        """)
    return theme
