"""What a check of an array has found."""

from dataclasses import dataclass, field

from rtbeam.array import MicArray


@dataclass
class Survey:
    stated: MicArray
    array: MicArray
    """With the corrections that the sound proves, and no others."""
    problems: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """What the sound cannot tell."""
    notes: list[str] = field(default_factory=list)
    """What was found in order."""
    is_heard: bool = False
    """Whether any sound came clearly from one direction."""

    @property
    def is_corrected(self) -> bool:
        return self.array is not self.stated

    @property
    def verdict(self) -> str:
        if count := len(self.problems):
            return f"{count} problem{'s' * (count > 1)}"
        if not self.doubts:
            return "no problem"
        return (
            "no problem so far, but it cannot tell everything" if self.is_heard else "cannot tell"
        )

    @property
    def lines(self) -> list[str]:
        marked = {"!": self.problems, "?": self.doubts, "-": self.notes}
        return [f"{mark} {line}" for mark, lines in marked.items() for line in lines]
