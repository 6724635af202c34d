"""A whole training run, which can be interrupted and picks up where it was."""

import hashlib
import io
import logging
import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from rtbeam.errors import RtbeamError
from rtbeam.outputs import staged
from rtbeam_designer.filters.neural.schedules import Schedule
from rtbeam_designer.filters.neural.trainer import Trainer
from rtbeam_designer.filters.problem import Problem
from rtbeam_designer.filters.solution import Progress, Solution, Stage

log = logging.getLogger(__name__)

ROUND_STEPS, SAVE_SECONDS, STAGES = 50, 5.0, 120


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
    with _torch_for_small_tensors(seed):
        trainer = Trainer(problem, schedule, naked=naked, device=_device(device))
        # The name holds all that decides the result, so one run never resumes from another.
        run = (
            problem.spec,
            problem.layout.place(problem.layout.start).tolist(),
            schedule,
            naked,
            seed,
        )
        name = f"checkpoint-{hashlib.sha256(repr(run).encode()).hexdigest()[:12]}.pt"
        path = checkpoints / name if checkpoints else None
        history = _resume(trainer, path) if path and path.exists() else []
        progress(trainer.steps / schedule.steps)
        _run(trainer, history, schedule, path, progress)
        design = trainer.design()
    if path:
        path.unlink(missing_ok=True)
    stages = [Stage(step, *gains.cpu().numpy()) for step, gains in history]
    return Solution(design.positions.cpu().numpy(), design.weights.cpu().numpy(), stages)


def _run(
    trainer: Trainer,
    history: list[tuple[int, torch.Tensor]],
    schedule: Schedule,
    path: Path | None,
    progress: Progress,
) -> None:
    # An interruption can fall inside a step, so what is saved is a copy made between rounds.
    state, due = b"", time.monotonic() + SAVE_SECONDS
    try:
        while not trainer.is_done:
            if path:
                torch.save(
                    {"trainer": trainer.state_dict(), "history": history}, copy := io.BytesIO()
                )
                state = copy.getvalue()
                if time.monotonic() > due:
                    _save(state, path)
                    due = time.monotonic() + SAVE_SECONDS
            start = trainer.steps
            while not trainer.is_done and trainer.steps < start + ROUND_STEPS:
                trainer.step()
            if trainer.is_done or trainer.steps >= len(history) * schedule.steps / STAGES:
                design = trainer.design()
                history.append((trainer.steps, torch.stack([design.directivity[0], design.wng[0]])))
            progress((trainer.steps - start) / schedule.steps)
    except KeyboardInterrupt:
        if path and state:
            _save(state, path)
            log.warning("stopped near step %d; the same command resumes from there", trainer.steps)
        raise


def _save(state: bytes, path: Path) -> None:
    with staged(path) as draft:
        draft.write_bytes(state)


def _resume(trainer: Trainer, path: Path) -> list[tuple[int, torch.Tensor]]:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        trainer.load_state_dict(state["trainer"])
    except (RuntimeError, KeyError, EOFError, OSError, pickle.UnpicklingError):
        raise RtbeamError(f"{path} is damaged; delete it to train from the start") from None
    log.warning("resuming from step %d", trainer.steps)
    return list(state["history"])


def _device(name: str) -> str:
    try:
        torch.zeros(1, dtype=torch.complex128, device=name).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).partition("\n")[0][:120]
        raise RtbeamError(f'torch cannot use the device "{name}" ({cause}); try cpu') from None
    return name


@contextmanager
def _torch_for_small_tensors(seed: int) -> Iterator[None]:
    """Seed torch and use one thread, since more only wait for each other; then undo both."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)
