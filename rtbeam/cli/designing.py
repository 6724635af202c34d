"""The designer's commands."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from rtbeam.cli import display, options
from rtbeam.errors import RtbeamError, unknown

log = logging.getLogger(__name__)

Folder = Annotated[Path, typer.Option("--out", metavar="FOLDER", help="For the results.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Another seed gives another search.")]
Schedule = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of training: fast (the default) or paper.")
]
Steps = Annotated[int | None, typer.Option(metavar="N", help="Train for at most so many steps.")]
TorchDevice = Annotated[
    str | None, typer.Option(metavar="NAME", help="Where to train, such as cuda; cpu unless given.")
]


def design(
    spec: Annotated[
        str, typer.Argument(metavar="SPEC", help="A TOML file, or a shipped spec such as line16.")
    ],
    out: Folder,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="exact, gonfb, connn, pso, delay-and-sum, null-dma or jacobi-anger.",
        ),
    ] = "exact",
    seed: Seed = 0,
    schedule: Schedule = None,
    steps: Steps = None,
    torch_device: TorchDevice = None,
) -> None:
    """Design an array's geometry and fixed filters."""
    from rtbeam_designer import folder
    from rtbeam_designer.filters import methods
    from rtbeam_designer.filters.problem import load_problem
    from rtbeam_designer.report import Report

    problem = load_problem(spec)
    folder.check_folder(out, problem)
    settings = options.given(schedule=schedule, steps=steps, device=torch_device)
    if settings and method in set(methods.METHODS) - set(methods.TRAINED):
        raise RtbeamError(f"{method} does not train; training options go with --method gonfb")
    training = methods.Training(checkpoints=out, **settings)
    with display.progress(f"{problem.name}, by {method}") as progress:
        result = methods.design(problem, method, seed=seed, training=training, progress=progress)
    report = Report(result)
    saved = folder.save(report, out)
    print(report.text())
    if result.status == "not converged":
        raise RtbeamError(
            f"the run did not converge; what it reached is in {saved}. Try more --steps, another "
            "--seed, or --method exact"
        )
    for warning in result.grade.warnings:
        log.warning("warning: %s", warning)
    print(f"Written to {saved}; run it with --array {saved / 'design.npz'}")


def reproduce(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="gonfb.")],
    out: Folder,
    case: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this case; may be repeated.")
    ] = None,
    seed: Seed = 0,
    schedule: Schedule = None,
    steps: Steps = None,
    torch_device: TorchDevice = None,
) -> None:
    """Run a paper's experiments, and write its tables and figures."""
    from rtbeam_designer import reproduce_gonfb
    from rtbeam_designer.filters.methods import Training

    if paper != "gonfb":
        raise unknown("paper", paper, ["gonfb"])
    settings = options.given(schedule=schedule, steps=steps, device=torch_device)
    training = Training(checkpoints=out, **settings)
    with display.progress(paper) as progress:
        print(
            reproduce_gonfb.reproduce(
                out, case or (), seed=seed, training=training, progress=progress
            )
        )
