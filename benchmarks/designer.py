"""Time and grade the design methods, on the paper's cases and on random specs.

Each row compares GONFB's mean WNG (or mean DF, if that is the goal) with the exact method's. A
seed passes if it converges to within 0.1 dB of that, with DF in bounds to 0.02 dB.
"""

import argparse
import math
import os
import resource

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from rtbeam.errors import RtbeamError
from rtbeam_designer.filters.methods import design
from rtbeam_designer.filters.problem import load_problem, mean_db
from rtbeam_designer.spec import Spec

PAPER = "line16-uniform line16 disc16 circle5 concentric13-start concentric13 circle13 pair-df"


def random_spec(number):
    rng = np.random.default_rng(number)
    kind = ["linear", "disc", "concentric", "circular", "fixed"][number % 5]
    count, size = int(rng.integers(4, 21)), round(rng.uniform(0.08, 0.3), 2)
    array = {"kind": kind, "microphones": count}
    array |= {"length": size} if kind == "linear" else {"radius": size / 2.5}
    if kind == "fixed":
        array = {"kind": kind, "file": f"sphere:{count},{size / 3:.3f}"}
    look = [int(rng.choice([0, 0, 30, 90]) if kind == "linear" else rng.integers(360)), 0]
    look[1] = 0 if kind == "linear" else int(rng.choice([0, 20]))
    band = {
        "low": int(rng.choice([100, 200, 300, 500])),
        "high": int(rng.choice([4000, 6000, 8000])),
    }
    band |= {"step": 100} if rng.random() < 0.7 else {}
    low = round(10 * math.log10(count) * rng.uniform(0.5, 0.85), 1)
    goal = {"directivity_db": [low, round(low + 0.2, 1)] if rng.random() < 0.85 else "max"}
    if rng.random() < 0.5 and goal["directivity_db"] != "max":
        goal["min_wng_db"] = -math.inf
    name = (
        f"{number}: {kind} {count}, {goal['directivity_db']}, floor {goal.get('min_wng_db', -10)}"
    )
    return Spec.parse(
        {"name": name, "look": look, "array": array, "band": band, "goal": goal}, name
    )


def score(result):
    grade = result.grade
    return grade.directivity.mean() if result.problem.wants_most_directivity else mean_db(grade.wng)


def row(spec, seeds):
    problem = load_problem(spec)
    try:
        exact = design(problem)
    except RtbeamError as error:
        return f"{problem.name} | refused: {str(error)[:70]}"
    runs = [design(problem, "gonfb", seed=seed) for seed in range(seeds)]
    passed = sum(run.status == "met" and score(run) > score(exact) - 0.1 for run in runs)
    text = f"{problem.name} | {score(exact):.2f} | {exact.seconds:.3f}"
    if runs:
        scores = " ".join(f"{score(run):.2f}" for run in runs)
        text += f" | {scores} | {passed} of {seeds} | {max(run.seconds for run in runs):.0f}"
    return text + "".join(f" | {fault}" for run in runs for fault in run.grade.faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, nargs=2, metavar=("FIRST", "STOP"))
    parser.add_argument("--seeds", type=int, default=5, help="of GONFB; 0 runs only exact")
    options = parser.parse_args()
    design("circle5")  # loads the compiled kernels
    print("spec | exact, dB | s | gonfb, dB | seeds that pass | longest, s")
    for spec in map(random_spec, range(*options.random)) if options.random else PAPER.split():
        print(row(spec, options.seeds), flush=True)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
