"""Far-field array acoustics. Each formula takes NumPy arrays or torch tensors.

Positions are (..., mic, 3) in metres and frequencies (frequency,) in hertz. Weights and steering
vectors are (..., frequency, mic), and the beam is h^H x. Gains are power ratios.
"""

import math
from typing import Any, TypeAlias

from array_api_compat import array_namespace

from rtbeam.arguments import check_type
from rtbeam.errors import RtbeamError

SPEED_OF_SOUND = 343.0
MIN_SPEED, MAX_SPEED = 200, 2000

# The array API standard has no static type that both libraries satisfy.
Array: TypeAlias = Any


def check_speed(speed: float) -> None:
    check_type("speed", speed, int | float, "a number of metres a second")
    if not MIN_SPEED <= speed <= MAX_SPEED:
        raise RtbeamError(
            f"a speed of sound of {speed:g} is outside {MIN_SPEED} to {MAX_SPEED} m/s"
        )


def steering_vector(
    positions: Array, frequencies: Array, directions: Array, *, speed: float = SPEED_OF_SOUND
) -> Array:
    """Return d = exp(+j 2 pi f p.u / c) for unit vectors u (..., 3) towards the source."""
    xp = array_namespace(positions, frequencies, directions)
    lead = directions @ positions.mT / speed
    return xp.exp(2j * math.pi * frequencies[:, None] * lead[..., None, :])


def diffuse_coherence(
    positions: Array, frequencies: Array, *, speed: float = SPEED_OF_SOUND
) -> Array:
    """Return Gamma = sin(k r) / (k r) of a spherically isotropic field: (frequency, mic, mic)."""
    xp = array_namespace(positions, frequencies)
    squared = xp.sum((positions[..., None, :] - positions[..., None, :, :]) ** 2, axis=-1)
    # The offsets keep the value and its gradient finite at zero distance and zero frequency.
    distances = xp.sqrt(squared[..., None, :, :] + 1e-30)
    phase = 2 * math.pi / speed * frequencies[:, None, None] * distances + 1e-15
    return xp.sin(phase) / phase


def response(weights: Array, steering: Array) -> Array:
    """Return h^H d, the complex gain for a plane wave: (..., frequency)."""
    xp = array_namespace(weights, steering)
    return xp.sum(xp.conj(weights) * steering, axis=-1)


def distortionless(weights: Array, steering: Array) -> Array:
    """Return h / (d^H h), whose response to d is exactly 1."""
    return weights / response(steering, weights)[..., None]


def white_noise_gain(weights: Array, steering: Array) -> Array:
    """Return |h^H d|^2 / h^H h: the gain against noise that differs at each microphone."""
    xp = array_namespace(weights, steering)
    return xp.abs(response(weights, steering)) ** 2 / xp.real(response(weights, weights))


def directivity_factor(weights: Array, steering: Array, coherence: Array) -> Array:
    """Return |h^H d|^2 / h^H Gamma h: the gain against diffuse noise."""
    xp = array_namespace(weights, steering, coherence)
    parts = xp.stack([xp.real(weights), xp.imag(weights)], axis=-1)
    noise = xp.sum(parts * (coherence @ parts), axis=(-2, -1))
    return xp.abs(response(weights, steering)) ** 2 / noise


def beampattern(
    weights: Array,
    positions: Array,
    frequencies: Array,
    directions: Array,
    *,
    speed: float = SPEED_OF_SOUND,
) -> Array:
    """Return |h^H d(u)|^2 for directions (direction, 3), as (direction, frequency)."""
    steering = steering_vector(positions, frequencies, directions, speed=speed)
    return abs(response(weights, steering)) ** 2


def decibels(power: Array) -> Array:
    """Return a power ratio in dB; zero gives -200."""
    return 10 * array_namespace(power).log10(power + 1e-20)
