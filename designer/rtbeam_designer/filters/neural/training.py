"""A whole training run, which can be interrupted and picks up where it was.

Geometry has many local optima. So the fast schedule begins with heats: many starts train side by
side on a few frequencies, and the best by their own merit go on.
"""

import hashlib
import io
import logging
import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from rtbeam.axes import Real
from rtbeam.errors import RtbeamError
from rtbeam.outputs import staged
from rtbeam_designer.filters.neural.schedules import Schedule
from rtbeam_designer.filters.neural.trainer import Trainer
from rtbeam_designer.filters.problem import Problem
from rtbeam_designer.filters.solution import Progress, Solution, Stage

log = logging.getLogger(__name__)

ROUND_STEPS, SAVE_SECONDS, STAGES = 50, 5.0, 120
HEATS = (24, 20, 0.16), (6, 60, 0.12)  # starts, frequencies, and steps as a share of the final's


class _Heat(NamedTuple):
    starts: int
    problem: Problem
    schedule: Schedule


def train(
    problem: Problem,
    schedule: Schedule,
    *,
    naked: bool,
    seed: int,
    device: str,
    checkpoints: Path | None,
    progress: Progress,
) -> Solution:
    """Train GONFB, or ConNN if `naked`. The run's checkpoint in that folder goes when it ends."""
    layout, heats = problem.layout, _heats(problem, schedule)
    # The name holds all that decides the result, so one run never resumes from another.
    run = problem.spec, layout.place(layout.start).tolist(), schedule, naked, seed
    name = f"checkpoint-{hashlib.sha256(repr(run).encode()).hexdigest()[:12]}.pt"
    checkpoint = _Checkpoint(checkpoints / name if checkpoints else None)
    rng = np.random.default_rng(seed)
    starts = np.stack([layout.start, *(layout.draw(rng) for _ in range(heats[0].starts - 1))])
    state = checkpoint.load() or {"heat": 0, "starts": torch.tensor(starts), "history": []}
    total, history = sum(heat.schedule.steps for heat in heats), state["history"]

    with _one_thread(), checkpoint.kept_if_interrupted():
        progress(sum(heat.schedule.steps for heat in heats[: state["heat"]]) / total)
        for heat in heats[state["heat"] :]:
            trainer = _trainer(heat, state["starts"].numpy(), naked, seed, device)
            if "trainer" in state:
                trainer.load_state_dict(state.pop("trainer"))
                progress(trainer.steps / total)
            while not trainer.is_done:
                checkpoint.hold(state | {"trainer": trainer.state_dict()})
                before = trainer.steps
                while not trainer.is_done and trainer.steps < before + ROUND_STEPS:
                    trainer.step()
                is_due = trainer.is_done or trainer.steps >= len(history) * schedule.steps / STAGES
                if heat is heats[-1] and is_due:
                    gains = torch.stack(trainer.design()[2:])[:, 0, 0]
                    history.append((trainer.steps, gains.cpu()))
                progress((trainer.steps - before) / total)
            state |= {"heat": state["heat"] + 1, "starts": trainer.ranked_geometries().cpu()}
    checkpoint.remove()
    positions, weights = (part[0].cpu().numpy() for part in trainer.design()[:2])
    return Solution(positions, weights, [Stage(step, *gains.numpy()) for step, gains in history])


def _heats(problem: Problem, schedule: Schedule) -> list[_Heat]:
    """Return the heats and then the final, with fewer starts where each costs more."""
    heats = []
    if schedule.fast and len(problem.layout.start):
        effort = max(1, problem.layout.count / 16) ** 2 * len(problem.looks)
        for most, frequencies, share in HEATS:
            if (starts := int(most / effort)) > 1:
                heats.append(_Heat(starts, problem.thinned(frequencies), schedule.heat(share)))
    return [*heats, _Heat(1, problem, schedule)]


def _trainer(heat: _Heat, starts: Real, naked: bool, seed: int, device: str) -> Trainer:
    try:
        torch.zeros(1, dtype=torch.complex128, device=device).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0][:120]
        raise RtbeamError(f'torch cannot use the device "{device}" ({cause}); try cpu') from None
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return Trainer(
            heat.problem, heat.schedule, starts[: heat.starts], naked=naked, device=device
        )


class _Checkpoint:
    """An interruption can fall inside a step, so what is saved is a copy made between rounds."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._held = path, b""
        self._due = time.monotonic() + SAVE_SECONDS

    def load(self) -> dict[str, Any] | None:
        if not (self._path and self._path.exists()):
            return None
        try:
            state: dict[str, Any] = torch.load(self._path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise RtbeamError(f"{self._path} is damaged; delete it to train anew") from None
        log.warning("resuming from %s", self._path)
        return state

    def hold(self, state: dict[str, Any]) -> None:
        if self._path:
            torch.save(state, copy := io.BytesIO())
            self._held = copy.getvalue()
            if time.monotonic() > self._due:
                self._save(self._path)

    @contextmanager
    def kept_if_interrupted(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            if self._path and self._held:
                self._save(self._path)
                log.warning("stopped; the same command resumes from %s", self._path)
            raise

    def remove(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)

    def _save(self, path: Path) -> None:
        with staged(path) as draft:
            draft.write_bytes(self._held)
        self._due = time.monotonic() + SAVE_SECONDS


@contextmanager
def _one_thread() -> Iterator[None]:
    """On tensors this small, more threads only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
