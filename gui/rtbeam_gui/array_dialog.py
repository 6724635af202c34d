"""Asking which array a recording or a device comes from."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPushButton,
    QWidget,
)

from rtbeam import array as arrays
from rtbeam.array import MicArray
from rtbeam.audio.file import FileSource
from rtbeam.design import shipped_designs
from rtbeam.errors import RtbeamError, explain


class ArrayDialog(QDialog):
    """Keeps its entries from one use to the next. OK works only while they name an array."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose the array")
        self.setMinimumWidth(520)
        self.array: MicArray | None = None
        self._recording: str | None = None
        self.question, self.verdict = QLabel(), QLabel()
        for label in self.question, self.verdict:
            label.setTextFormat(Qt.TextFormat.PlainText)
            label.setWordWrap(True)
        self.verdict.setMinimumHeight(4 * self.fontMetrics().height())
        self.verdict.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.name = QComboBox(editable=True)
        self.name.addItems([*arrays.PRESETS, *shipped_designs()])
        self.name.setCurrentIndex(-1)
        self.channels = QLineEdit(placeholderText="The array's own, or a list such as 2-5")
        browse = QPushButton("File…", autoDefault=False)
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        self.ok = buttons.button(kinds.Ok)

        row = QHBoxLayout()
        row.addWidget(self.name, 1)
        row.addWidget(browse)
        form = QFormLayout(self)
        form.addRow(self.question)
        form.addRow("Array", row)
        form.addRow("Channels", self.channels)
        form.addRow(self.verdict)
        form.addRow(buttons)

        browse.clicked.connect(self._browse)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.name.currentTextChanged.connect(self._check)
        self.channels.textChanged.connect(self._check)
        self._check()

    def ask(self, question: str, recording: str | None = None) -> None:
        """With a recording, only an array that fits its channels is accepted."""
        self._recording = recording
        self.question.setText(question)
        self._check()
        self.open()

    def _browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(
            self, "Open a geometry", filter="Arrays (*.json *.npz)"
        )
        if path:
            self.name.setCurrentText(path)

    def _check(self) -> None:
        name, channels = self.name.currentText().strip(), self.channels.text().strip()
        self.array = None
        verdict = "Pick a preset, type a shape such as circular:8,0.05, or open a file."
        try:
            if name:
                picked = arrays.parse_channels(channels) if channels else None
                array = arrays.load(name).on_channels(picked)
                if self._recording:
                    array.columns(FileSource(self._recording).channels, "The recording")
                self.array = array
                verdict = (
                    f"{len(array)} microphones on channels {array.wiring}, "
                    f"{array.aperture * 1000:.0f} mm across.\n{array.description}"
                )
        except (RtbeamError, OSError) as error:
            verdict = explain(error).replace("--channels", "Channels")
        self.verdict.setText(verdict)
        self.ok.setEnabled(self.array is not None)
