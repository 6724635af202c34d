"""What a check of an array has found."""

from dataclasses import dataclass, field

from rtbeam.array import MicArray


@dataclass
class Survey:
    array: MicArray
    """With the corrections that the sound proves, and no others."""
    problems: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """What the sound cannot tell."""
    notes: list[str] = field(default_factory=list)
    """What was found in order."""

    @property
    def verdict(self) -> str:
        if count := len(self.problems):
            return f"{count} problem{'s' * (count > 1)}"
        return "no problem" + " in what it could test, but cannot tell the rest" * bool(self.doubts)

    @property
    def lines(self) -> list[str]:
        marked = {"!": self.problems, "?": self.doubts, "-": self.notes}
        return [f"{mark} {line}" for mark, lines in marked.items() for line in lines]
