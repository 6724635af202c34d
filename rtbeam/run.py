"""Joining a source, the pipeline and the files that keep the results."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rtbeam.array import MicArray
from rtbeam.audio.microphone import DeviceSource
from rtbeam.audio.odas import odas_sender
from rtbeam.audio.outlet import pcm_output
from rtbeam.audio.recorder import recorder
from rtbeam.audio.sidecars import beside, sidecars
from rtbeam.audio.source import Source
from rtbeam.audio.streams import INDEX, stream_folder
from rtbeam.audio.tracklog import STANDARD_OUTPUT, track_log
from rtbeam.axes import Audio
from rtbeam.errors import RtbeamError
from rtbeam.outputs import check_distinct, check_new
from rtbeam.pipeline import Output, Pipeline
from rtbeam.stft import Framing

log = logging.getLogger(__name__)

Sink = Callable[[Audio, Output], None]
"""Takes each block of the source with what the pipeline made of it."""


def pipeline_for(source: Source, array: MicArray, **options: Any) -> Pipeline:
    """Return a pipeline with `Pipeline`'s options, or say why the source does not fit."""
    array.columns(source.channels, source.name)
    try:
        Framing.at(source.rate)
    except RtbeamError as error:
        raise RtbeamError(f"{source.name}: {error}") from None
    pipeline = Pipeline(array, source.rate, **options)
    beam = pipeline.beam
    if beam and beam.design and not beam.is_steerable and options.get("steer") is None:
        look = "{:g},{:g}".format(*beam.design.looks[0])
        log.warning("%s cannot be steered: it holds its single look, %s", beam.design.name, look)
    if beam and beam.design and beam.design.about.get("status") == "not converged":
        log.warning("%s is from a run that did not converge", beam.design.name)
    return pipeline


def check_seconds(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < 1e9:
        raise RtbeamError(f"cannot run for {seconds:g} seconds; give a positive number")


def run(
    source: Source,
    pipeline: Pipeline,
    *sinks: Sink,
    seconds: float | None = None,
    stop: Callable[[], bool] = lambda: False,
) -> None:
    """Feed the sinks until the source ends, `seconds` of it have passed, or `stop` says so."""
    check_seconds(seconds)
    left = 1 << 62 if seconds is None else round(seconds * source.rate)

    def deliver(block: Audio, output: Output) -> None:
        for sink in sinks:
            sink(block, output)

    with closing(source.blocks()) as blocks:
        for whole in blocks:
            block = whole[:left]
            deliver(block, pipeline.process(block))
            left -= len(block)
            if not left or stop():
                break
    deliver(np.zeros((0, source.channels), np.float32), pipeline.flush())


@dataclass(frozen=True)
class Files:
    """Where to keep the tracks, the unchanged input, the beam and a folder of separated sources."""

    tracks: str | Path | None = None
    record: str | Path | None = None
    beam: str | Path | None = None
    sources: str | Path | None = None
    odas: str | None = None
    """HOST:PORT of a program that takes the tracks in ODAS's format."""

    @property
    def paths(self) -> list[Path | None]:
        return [None if p is None else Path(p) for p in (self.tracks, self.record, self.beam)]

    @property
    def streams_beam(self) -> bool:
        """Whether another program may be waiting for each sample of the beam."""
        return any(
            path == STANDARD_OUTPUT or path.is_fifo() for path in filter(None, self.paths[2:])
        )

    @contextmanager
    def open(
        self, source: Source, pipeline: Pipeline, *, live: bool = False, start: int = 0
    ) -> Iterator[Sink]:
        """Yield the sink that writes them. What a `live` run has written survives its failure.

        `start` is the source's sample at which the files begin.
        """
        tracks, record, beam = self.paths
        device = source if isinstance(source, DeviceSource) else None
        piped = live and beam == STANDARD_OUTPUT
        if piped and tracks == STANDARD_OUTPUT:
            raise RtbeamError("tracks and beam cannot share standard output; send one to a file")
        described = (
            record if live and record and record.name and not record.is_char_device() else None
        )
        outputs = [*self.paths, *(beside(described) if described else ())]
        inputs = [*source.files, *pipeline.files]
        check_distinct(outputs, inputs)
        check_new([described])
        if device:
            check_new([beam, Path(self.sources, INDEX) if self.sources else None])
        rate, samples = source.rate, 0
        salvage = (lambda: samples > 0) if live else None
        with ExitStack() as stack:
            enter = stack.enter_context
            send = self.odas and enter(odas_sender(self.odas, pipeline.framing.hop / rate))
            lines = tracks and enter(track_log(tracks, salvage=salvage))
            raw = record and enter(recorder(record, rate, source.channels, salvage=salvage))
            gaps = device.gaps if device else ()
            describe = described and enter(sidecars(described, source, pipeline.array, gaps, start))
            mono = beam and enter(
                pcm_output(rate) if piped else recorder(beam, rate, 1, salvage=salvage)
            )
            streams = self.sources and enter(
                stream_folder(Path(self.sources), rate, [*outputs, *inputs], salvage=salvage)
            )

            def write(block: Audio, output: Output) -> None:
                nonlocal samples
                samples += len(block)
                if describe:
                    describe(samples)
                if raw:
                    raw(block)
                if mono:
                    mono(output.beam)
                if streams:
                    streams(output.pieces, output.steps)
                if lines:
                    lines(output.steps)
                if send:
                    send(output.steps)

            yield write
