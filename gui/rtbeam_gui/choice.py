"""A drop-down list of names, to which the user can add files."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog


class Choice(QComboBox):
    chosen = Signal(str)

    def __init__(self, names: Iterable[str], files: str, tip: str) -> None:
        super().__init__()
        self._files = files
        self.setToolTip(tip)
        for name in names:
            self.addItem(name, name)
        self.addItem("From a file…")
        self.activated.connect(self._choose)

    def show_choice(self, name: str) -> None:
        """Show what is in use, unless the user is choosing."""
        if self.findData(name) < 0:
            self.insertItem(self.count() - 1, str(Path(*Path(name).parts[-2:])), name)
        if not self.view().isVisible():
            self.setCurrentIndex(self.findData(name))

    def _choose(self, index: int) -> None:
        if name := self.itemData(index) or QFileDialog.getOpenFileName(self, filter=self._files)[0]:
            self.chosen.emit(name)
