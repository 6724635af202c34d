"""The strip that tells what has gone wrong, or what has been done."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QSizePolicy

from rtbeam_gui import actions, theme

NOTICE_MILLISECONDS, MOST_CHARACTERS = 12000, 600
FRESH_MILLISECONDS = 1000


class Banner(QFrame):
    """An error stays until it is dismissed or out of date; a notice goes by itself."""

    def __init__(self) -> None:
        super().__init__()
        self._label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        policy = self._label.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)  # a long path must not widen it
        self._label.setSizePolicy(policy)
        self.dismiss = actions.action(self, "Dismiss", "Esc", "Hide this message", self.clear)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 3, 4, 3)
        row.addWidget(self._label, 1)
        row.addWidget(actions.button(self.dismiss))
        self._timer = QTimer(self, singleShot=True, interval=NOTICE_MILLISECONDS)
        self._timer.timeout.connect(self.clear)
        self._fresh = QTimer(self, singleShot=True, interval=FRESH_MILLISECONDS)
        self.hide()

    def text(self) -> str:
        return self._label.text()

    def fail(self, text: str) -> None:
        self._timer.stop()
        self._fresh.start()
        self._say(text, theme.ERROR)

    def tell(self, text: str) -> None:
        """A notice that comes with an error must not take its place before it has been read."""
        if self._fresh.isActive():
            self._say(f"{self.text()}\n{text}", theme.ERROR)
        else:
            self._timer.start()
            self._say(text, theme.ACCENT)

    def clear(self) -> None:
        self._fresh.stop()
        self._label.clear()
        self.hide()

    def _say(self, text: str, colour: str) -> None:
        self.setStyleSheet(f"Banner {{ background: {colour}; }} QLabel {{ color: white; }}")
        self._label.setText(text if len(text) < MOST_CHARACTERS else f"{text[:MOST_CHARACTERS]}…")
        self.show()
