"""What the errors of real microphones do to a design, by Monte Carlo."""

from dataclasses import dataclass

import numpy as np

from rtbeam import acoustics
from rtbeam.axes import Real
from rtbeam_designer.filters.problem import Problem, gains
from rtbeam_designer.filters.solution import Solution

PERCENTILES = 5, 50, 95


@dataclass(frozen=True)
class Spread:
    """Both are (percentile, frequency) in dB, for the first look."""

    directivity: Real
    look_gain: Real


def spread(problem: Problem, solution: Solution) -> Spread:
    """Give each microphone Gaussian errors of gain, phase and position, the same in all bins."""
    table, rng, trials = problem.spec.tolerances, np.random.default_rng(0), []
    for _ in range(table.trials):
        positions = rng.normal(solution.positions, table.position)
        gain, phase = rng.normal(0, [[table.gain_db], [table.phase_degrees]], (2, len(positions)))
        weights = solution.weights[0] * 10 ** (gain / 20) * np.exp(1j * np.radians(phase))
        steering = problem.steering(positions, problem.look_vectors[0])
        directivity, _ = gains(weights, steering, problem.coherence(positions))
        trials.append(
            [directivity, acoustics.decibels(abs(acoustics.response(weights, steering)) ** 2)]
        )
    return Spread(*np.percentile(trials, PERCENTILES, axis=0).swapaxes(0, 1))
