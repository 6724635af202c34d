"""What a process and its children use (Linux)."""

import os
import re
from pathlib import Path


def usage(pid: int) -> tuple[float, float]:
    """Return the megabytes and the CPU seconds. A page that several share counts once in all."""
    folder = Path(f"/proc/{pid}")
    try:
        fields = (folder / "stat").read_text().rpartition(")")[2].split()
        shares = re.findall(r"^Pss: +(\d+)", (folder / "smaps_rollup").read_text(), re.MULTILINE)
        children = [int(n) for f in folder.glob("task/*/children") for n in f.read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return 0, 0
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    own = sum(map(int, shares)) * 1024 / 1e6, seconds
    megabytes, seconds = map(sum, zip(own, *map(usage, children), strict=True))
    return megabytes, seconds
