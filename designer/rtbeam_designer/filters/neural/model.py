"""From the two networks' outputs to positions, distortionless filters and their gains."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from rtbeam import acoustics
from rtbeam.axes import Complex
from rtbeam_designer.filters import baselines
from rtbeam_designer.filters.neural.networks import FNet, NakedNeurons, gnet
from rtbeam_designer.filters.neural.schedules import Schedule
from rtbeam_designer.filters.problem import Problem, gains
from rtbeam_designer.filters.spacing import project

FEATURES = 32
START_MARGIN = 0.1  # from 0 and 1, where a sigmoid has no slope to leave by


class Design(NamedTuple):
    """The gains are (look, frequency) in dB."""

    positions: Tensor
    weights: Tensor
    directivity: Tensor
    wng: Tensor


class Model(nn.Module):
    """Networks run in float32 and the acoustics in float64, which small arrays need."""

    inputs: Tensor
    initial: Tensor
    start: Tensor
    frozen: Tensor
    is_frozen: Tensor
    frequencies: Tensor
    looks: Tensor
    nulls: Tensor
    low: Tensor
    loading: Tensor
    soft_nulls: Tensor

    def __init__(self, problem: Problem, schedule: Schedule, *, naked: bool) -> None:
        super().__init__()
        self._problem, self._whiten = problem, schedule.fast
        layout = problem.layout
        positions = layout.place(layout.start)
        closed_form = baselines.delay_and_sum if schedule.fast else baselines.null_constrained
        initial = closed_form(problem, positions)
        inputs = initial / np.sqrt(np.mean(abs(initial) ** 2, axis=-1, keepdims=True))
        if schedule.fast:
            inputs = np.concatenate([inputs, _frequency_features(problem)], axis=-1)
        buffers = {
            "inputs": inputs.astype(np.complex64),
            # Without its look delay a filter still fits when the microphones move.
            "initial": initial * problem.steering(positions).conj(),
            "start": layout.start.clip(START_MARGIN, 1 - START_MARGIN),
            "frozen": layout.start,
            "is_frozen": np.array(not len(layout.start)),
            "frequencies": problem.frequencies,
            "looks": problem.look_vectors,
            "nulls": problem.null_vectors,
            "low": problem.low,
            "loading": np.ones(len(problem.frequencies)),
            "soft_nulls": np.zeros(initial.shape[:2], bool),
        }
        for name, values in buffers.items():
            self.register_buffer(name, torch.tensor(values))
        self.geometry: nn.Module = NakedNeurons(layout.start.shape, is_complex=False)
        self.filters: nn.Module = NakedNeurons(initial.shape, is_complex=True)
        if not naked:
            self.filters = FNet(inputs.shape[-1], layout.count, schedule.width, schedule.blocks)
            if len(layout.start):
                self.geometry = gnet(len(self.start), schedule.width)
        self.adapt(1.0)

    def geometry_parameters(self) -> Tensor:
        if self.is_frozen:
            return self.frozen
        residual = self.geometry(self.start.float()).double()
        if self._problem.layout.shares:
            return torch.softmax(self.start.log() + residual, dim=0)
        return torch.sigmoid(self.start.logit() + residual)

    def freeze(self) -> None:
        """Stop the geometry, at the nearest one that keeps the spacing limit."""
        wanted = self.geometry_parameters().detach().cpu().numpy()
        self.frozen = self.start.new_tensor(project(self._problem.layout, wanted))
        self.is_frozen.fill_(True)

    def residual(self) -> Tensor:
        residual: Tensor = self.filters(self.inputs).to(torch.complex128)
        return residual

    def forward(self, residual: Tensor) -> Design:
        positions = self._problem.layout.place(self.geometry_parameters())
        steering, coherence = self._field(positions)
        change = steering * residual
        if self._whiten:
            loaded = coherence + torch.diag_embed(self.loading[:, None].expand(steering.shape[1:]))
            root = torch.linalg.cholesky(loaded, upper=True)
            parts = torch.view_as_real(change).permute(1, 2, 0, 3).flatten(2)
            parts = torch.linalg.solve_triangular(root, parts, upper=True).unflatten(2, (-1, 2))
            change = torch.view_as_complex(parts.permute(2, 0, 1, 3).contiguous())
        weights = steering * self.initial + change
        if len(self.nulls):
            weights = torch.where(
                self.soft_nulls[..., None], weights, self._null(positions, weights)
            )
        weights = acoustics.distortionless(weights, steering)
        directivity, wng = gains(weights, steering, coherence)
        if len(self.nulls):  # where exact nulls are out of reach, minus their leak takes DF's place
            leak = (
                abs(acoustics.response(weights, self._steering(positions, self.nulls)[:, None]))
                ** 2
            )
            directivity = torch.where(self.soft_nulls, -(leak.sum(0) + 1e-8).sqrt(), directivity)
        return Design(positions, weights, directivity, wng)

    @torch.no_grad()
    def adapt(self, share: float) -> None:
        """Move the whitening a share of the way to what suits the present geometry.

        A filter needs Gamma's modes down to the one at which their directivities add up to the
        lower bound, or their norms to the floor. Whitening just those gives the residual one scale
        at all frequencies.
        """
        positions = self._problem.layout.place(self.geometry_parameters())
        steering, coherence = self._field(positions)
        if len(self.nulls):
            steering = self._null(positions, steering)
            reach = acoustics.decibels((abs(steering) ** 2).sum(-1))
            self.soft_nulls = reach < self._problem.floor
        values, vectors = torch.linalg.eigh(coherence)
        values = values.clamp(min=1e-12)
        energy = (abs(steering[..., None, :] @ vectors.to(steering.dtype)) ** 2).mean((0, 2))
        before = (energy / values).flip(1).cumsum(1).flip(1) - energy / values
        needed = before < 10 ** (self.low[:, None].clamp(min=0) / 10)
        last = torch.where(needed, values, torch.inf).amin(1)
        least = 0.01 * 10 ** (self._problem.floor / 10)
        self.loading *= ((last + least).clamp(max=1) / self.loading) ** share

    def _steering(self, positions: Tensor, directions: Tensor) -> Tensor:
        speed = self._problem.speed
        return torch.as_tensor(
            acoustics.steering_vector(positions, self.frequencies, directions, speed=speed)
        )

    def _field(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        coherence = acoustics.diffuse_coherence(
            positions, self.frequencies, speed=self._problem.speed
        )
        return self._steering(positions, self.looks), coherence

    def _null(self, positions: Tensor, weights: Tensor) -> Tensor:
        """Remove from the weights all response towards the nulls."""
        nulls = self._steering(positions, self.nulls).permute(1, 2, 0)
        towards: Tensor = nulls @ (torch.linalg.pinv(nulls, rtol=1e-11) @ weights[..., None])
        return weights - towards[..., 0]


def _frequency_features(problem: Problem) -> Complex:
    """Return phasors (look, frequency, feature) that let FNet tell close bins apart.

    The steering vector alone hardly changes at low frequencies, where the filters change most.
    """
    count = len(problem.frequencies)
    cycles = np.geomspace(0.25, max(1, count / 2), FEATURES)
    phasors = np.exp(2j * np.pi * np.outer(np.arange(count) / count, cycles))
    return np.broadcast_to(phasors, (len(problem.looks), count, FEATURES))
