"""Writing a design's folder in the background, as `rtbeam design` does."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from rtbeam_designer.folder import FILES, check_folder, target_of
from rtbeam_designer.tasks import Exporting
from rtbeam_gui.design.job import Job
from rtbeam_gui.design.shelf import Entry, Shelf, sentences
from rtbeam_gui.desk import Desk


class Exporter(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, desk: Desk, shelf: Shelf) -> None:
        super().__init__(parent)
        self._desk, self._shelf = desk, shelf
        self._entry = shelf.draft
        self.job = Job(self)
        self.job.finished.connect(self._finish)
        self.job.failed.connect(desk.failed)
        self.job.failed.connect(self.changed)

    def export(self, entry: Entry) -> None:
        if not entry.result or not (folder := self._desk.ask_folder("Export the design into")):
            return
        target = target_of(entry.result, folder)
        check_folder(target, entry.result.problem)
        if earlier := [name for name in FILES if (target / name).exists()]:
            question = f"{target} already holds {', '.join(earlier)}. Replace?"
            if self._desk.ask(question, "Replace") is None:
                return
        self._entry = entry
        self.job.start("the export", Exporting(entry.result, folder))
        self.changed.emit()

    def _finish(self, outcome: tuple[Path, list[str]]) -> None:
        folder, warnings = outcome
        self._shelf.note_export(self._entry, folder / FILES[0])
        self._desk.told.emit(f"{self._entry.name} is in {folder}. {sentences(warnings)}".strip())
        self.changed.emit()
