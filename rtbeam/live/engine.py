"""The window's handle on sessions that run in a process of their own."""

from rtbeam.live.server import News, serve
from rtbeam.live.session import Setup
from rtbeam.steering import Steer
from rtbeam.workers import Worker


class Engine:
    """Sends commands and asks for news. No method but `close` waits for the other process."""

    def __init__(self) -> None:
        self._worker = Worker("the audio engine", serve, grace=2.0)
        self._sent = 0
        self._worker.send(("news", None))

    def open(self, setup: Setup) -> None:
        """Play another source, with the speaker off. If it fails to start, the last one returns."""
        self._send("open", setup)

    def steer(self, steer: Steer) -> None:
        self._send("steer", steer)

    def switch_beam(self, kind: str) -> None:
        self._send("switch_beam", kind)

    def listen(self, device: str | None) -> None:
        """Play the beam on an output device, or with None stop."""
        self._send("listen", device)

    def poll(self) -> News | None:
        """Return the answer to the last poll, if it has come, and ask again."""
        news: News | None = self._worker.poll()
        if news:
            self._worker.send(("news", None))
        return news

    def is_current(self, news: News) -> bool:
        """Tell whether the news shows the effect of every command sent so far."""
        return news.commands_done == self._sent

    def close(self) -> None:
        self._worker.close()

    def _send(self, command: str, argument: object) -> None:
        self._worker.send((command, argument))
        self._sent += 1
