"""Which keys the widget in focus keeps for itself, and the list of all keys."""

import html

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QTreeView, QWidget

PAGE_KEYS = {
    "Monitor, on the dial": {
        "Arrows": "Steer",
        "1 to 4": "Lock on to that source, from the lowest number",
        "X": "Ignore where the beam looks, or no longer",
    },
    "Scene and Design, on the plan": {
        "Arrows": "Move what is selected; with Shift, finely",
        "PgUp, PgDown": "Select another",
    },
    "Scene": {
        "Del": "Remove the source",
        "Enter, Esc": "Finish or cancel a path",
        "Ctrl+Z": "Undo",
        "Ctrl+Shift+Z": "Redo",
    },
    "Design": {"Home": "Show the whole array", "Ctrl+Return": "Run"},
    "Anywhere": {
        "Space": "Press the button or tick the row in focus",
        "Esc": "Dismiss a message",
    },
}


class SpaceForButtons(QObject):
    """Space is a shortcut, but also the only key that presses a button or ticks a row."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.installEventFilter(self)

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.key() == Qt.Key.Key_Space
            and isinstance(window, QWidget)
            and isinstance(window.focusWidget(), QAbstractButton | QTreeView)
        ):
            event.accept()
            return True
        return False


def listing(commands: list[QAction]) -> str:
    """Return rich text with the commands' keys on the left, and the pages' on the right."""
    keys = {
        key: command.text().replace("&", "").rstrip("…")
        for command in commands
        if (key := command.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
    }
    left, right = _table({"Menus": keys}), _table(PAGE_KEYS)
    return f"<table><tr><td>{left}</td><td width=24></td><td>{right}</td></tr></table>"


def _table(sections: dict[str, dict[str, str]]) -> str:
    rows = []
    for title, keys in sections.items():
        rows.append(f"<tr><td colspan=2 style='padding-top: 8px'><u>{title}</u></td></tr>")
        rows += [
            f"<tr><td><b>{html.escape(key)}</b>&nbsp;&nbsp;</td><td>{html.escape(text)}</td></tr>"
            for key, text in keys.items()
        ]
    return f"<table style='white-space: nowrap'>{''.join(rows)}</table>"
