"""The `rtbeam` command. Each subcommand imports what it needs when it runs, so help is instant."""

import os
import signal
import sys

from rtbeam.errors import RtbeamError, explain


def main() -> None:
    # The runtime's matrices are small: more BLAS threads would only spin beside the audio.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up as for Ctrl-C
    from rtbeam.cli.app import app

    try:
        app(prog_name="rtbeam")
    except (RtbeamError, OSError) as error:
        sys.exit(f"rtbeam: {explain(error)}")
