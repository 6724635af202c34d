"""What a process and its children use (Linux)."""

import os
import re
from pathlib import Path


def usage(pid: int) -> tuple[float, float, float]:
    """Return the megabytes, those of them that are data and not files, and the CPU seconds.

    A page that several processes share is split among them, so only the data is theirs alone.
    """
    folder = Path(f"/proc/{pid}")
    try:
        fields = (folder / "stat").read_text().rpartition(")")[2].split()
        sizes = dict(re.findall(r"(\w+): +(\d+) kB", (folder / "smaps_rollup").read_text()))
        children = [int(n) for f in folder.glob("task/*/children") for n in f.read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return 0, 0, 0
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    own = *(int(sizes.get(key, 0)) * 1024 / 1e6 for key in ("Pss", "Anonymous")), seconds
    megabytes, data, seconds = map(sum, zip(own, *map(usage, children), strict=True))
    return megabytes, data, seconds
