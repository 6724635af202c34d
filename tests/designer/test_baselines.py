import numpy as np
import pytest
from scipy.special import jn_zeros

from designs import NO_FLOOR, spec
from physics import towards
from rtbeam import acoustics
from rtbeam_designer.filters.methods import CLOSED_FORMS, design
from rtbeam_designer.filters.problem import mean_db
from rtbeam_designer.filters.tolerance import spread


def gain(result, azimuth):
    positions, problem = result.solution.positions, result.problem
    steering = acoustics.steering_vector(positions, problem.frequencies, towards(azimuth))
    return acoustics.response(result.solution.weights[0], steering)


@pytest.mark.parametrize("method", CLOSED_FORMS)
def test_a_baseline_passes_its_look_unchanged_and_claims_no_success(method):
    result = design("circle13", method)
    np.testing.assert_allclose(gain(result, 30), 1)
    assert result.status == "baseline"


@pytest.mark.parametrize("name", ["line16", "circle5", "concentric13"])
def test_the_null_constrained_filter_has_its_nulls_on_both_sides(name):
    result = design(name, "null-dma")
    for turn in np.outer(result.problem.spec.baselines.nulls, [1, -1]).ravel():
        assert abs(gain(result, result.problem.looks[0, 0] + turn)).max() < 1e-7


def test_jacobi_anger_matches_its_pattern_and_has_a_deep_null_at_a_bessel_zero():
    result = design(spec("circular:13,0.03", {"step": 10}, look=(30, 0)), "jacobi-anger")
    hertz = result.problem.frequencies
    assert all(abs(gain(result, 30 + turn)[hertz < 3000]).max() < 1e-3 for turn in (106, -153))
    zero = jn_zeros(0, 1)[0] * 343 / (2 * np.pi * 0.03)
    middle = (hertz > 2000) & (hertz < 6000)
    assert hertz[middle][result.grade.wng[0, middle].argmin()] == pytest.approx(zero, abs=10)
    assert result.grade.wng[0, middle].min() < -25


def test_the_swarm_improves_on_the_uniform_line_and_the_exact_search_on_the_swarm():
    line = spec(
        {"kind": "linear", "microphones": 6, "length": 0.15}, directivity_db=[7, 8], **NO_FLOOR
    )
    results = [design(line, method) for method in ("null-dma", "pso", "exact")]
    merits = [r.problem.merit(r.grade.directivity, r.grade.wng) for r in results]
    assert merits[0] < merits[1] < merits[2]
    assert mean_db(design(line, "pso").grade.wng) == mean_db(results[1].grade.wng)


def test_tolerances_cost_what_theory_says():
    keys = spec("ring8", {"low": 300, "high": 300, "step": 1}).model_dump(exclude_unset=True)
    errors = {"gain_db": 0.3, "phase_degrees": 2, "position": 0, "trials": 1000}
    result = design(type(spec("ring8")).parse(keys | {"tolerances": errors}, "test"))
    variance = (0.3 * np.log(10) / 20) ** 2 + np.radians(2) ** 2
    noise = 10 ** (-result.grade.directivity / 10) + variance * 10 ** (-result.grade.wng / 10)
    low, median, high = spread(result.problem, result.solution).directivity[:, 0]
    assert low < median < high
    assert median == pytest.approx(-10 * np.log10(noise.item()), abs=0.3)
