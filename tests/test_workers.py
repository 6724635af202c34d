import multiprocessing
import os
import time

import pytest

from rtbeam.errors import RtbeamError
from rtbeam.live.server import serve
from rtbeam.workers import STOP_SIGNALS, Worker


@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_a_stop_signal_does_not_reach_a_worker_even_as_it_starts(number):
    with Worker("the engine", serve) as worker:
        (child,) = multiprocessing.active_children()
        for _ in range(10):
            os.kill(child.pid, number)
            time.sleep(0.02)
        worker.send(("news", None))
        assert worker.receive(30).stream is None


def test_a_dead_worker_is_an_error_and_no_hang():
    with Worker("the engine", serve) as worker:
        multiprocessing.active_children()[0].kill()
        with pytest.raises(RtbeamError, match="the engine ended unexpectedly"):
            worker.receive(30)
