"""Handing bytes to another program without ever waiting for it."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue

import numpy as np

from rtbeam.axes import Audio
from rtbeam.errors import RtbeamError, explain

log = logging.getLogger(__name__)

DRAIN_SECONDS = 1.0
PARTING_SECONDS = 0.5  # Ctrl-C ends a pipe's reader a moment before us, and that is no failure
TEXT_BYTES = 1 << 20
PCM_SECONDS = 2


@contextmanager
def outlet(
    name: str, send: Callable[[bytes], object], most: int
) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that queues a message for `send`, which runs in a thread.

    While more than `most` bytes wait, new messages are dropped whole. If `send` fails, a later
    message raises the cause.
    """
    queue: SimpleQueue[bytes] = SimpleQueue()
    queued = sent = dropouts = 0
    dropping = False
    failure: OSError | None = None

    def work() -> None:
        nonlocal sent, failure
        try:
            while message := queue.get():
                send(message)
                sent += len(message)
        except OSError as error:
            time.sleep(PARTING_SECONDS)
            failure = error

    def put(message: bytes) -> None:
        nonlocal queued, dropouts, dropping
        if not message:
            return
        if failure:
            raise RtbeamError(f"{name} takes no more ({explain(failure)}); has its reader ended?")
        was_dropping, dropping = dropping, queued - sent > (most // 2 if dropping else most)
        if not dropping:
            queued += len(message)
            queue.put(message)
        elif not was_dropping:
            dropouts += 1
            if dropouts == 1:
                log.warning("%s is not read fast enough; dropping what does not fit", name)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield put
    finally:
        queue.put(b"")
        thread.join(DRAIN_SECONDS)
        if dropouts := dropouts or int(thread.is_alive()):
            log.warning("%s missed a part; dropouts: %d", name, dropouts)


@contextmanager
def text_output() -> Iterator[Callable[[str], None]]:
    """Yield a function that queues text for standard output."""
    encoding = sys.stdout.encoding
    with outlet("standard output", _write, TEXT_BYTES) as put:
        yield lambda text: put(text.encode(encoding, "replace"))


@contextmanager
def pcm_output(rate: int) -> Iterator[Callable[[Audio], None]]:
    """Yield a function that queues mono audio for standard output, as 16-bit little-endian."""
    if sys.stdout.isatty():
        raise RtbeamError("raw audio cannot go to a terminal; pipe it to a program or a file")
    with outlet("standard output", _write, 2 * PCM_SECONDS * rate) as put:
        yield lambda audio: put(np.rint(audio * 32768).clip(-32768, 32767).astype("<i2").tobytes())


def _write(message: bytes) -> None:
    # Not through sys.stdout: Python cannot exit while a blocked thread holds its lock.
    while message:
        message = message[os.write(sys.stdout.fileno(), message) :]
