"""The trainable listener: a memory over all bands, and a small perceptron that each band shares."""

import torch
from torch import Tensor, nn

from rtbeam.beam.adaptive.frames import ADVICE
from rtbeam.beam.adaptive.signs import BANDS, SIGNS
from rtbeam_designer.learning.graphs import Recurrent

BROAD_SIGNS = 5  # the first ones, which the memory takes in
MEMORY, HINTS, HIDDEN = 96, 4, 20
LEAST_GAIN, MOST_GAIN = 0.06, 1.8  # the least keeps what is left of the noise even and natural
# About the mean and the spread of each sign's logarithm.
CENTRES = -3.0, -1.0, -1.5, -1.5, -1.0, -0.2, -1.0, -0.5, -0.5, -1.5, -1.0, -1.5, -1.5
SPREADS = 3.0, 1.2, 1.5, 1.5, 1.2, 0.5, 1.5, 2.0, 1.0, 1.5, 1.2, 1.0, 1.5


class ListenerNetwork(nn.Module):
    centres: Tensor
    spreads: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centres", torch.tensor(CENTRES))
        self.register_buffer("spreads", torch.tensor(SPREADS))
        self.reader = nn.Linear(BROAD_SIGNS * BANDS, MEMORY)
        self.memory = Recurrent(MEMORY, MEMORY)
        self.hints = nn.Linear(MEMORY, HINTS * BANDS)
        self.first = nn.Linear(SIGNS + HINTS, HIDDEN)
        self.last = nn.Linear(HIDDEN, ADVICE)

    def logits(self, logs: Tensor, memory: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From the signs' logarithms (sign, frame, beam, band) to (advice, frame, beam, band)."""
        signs = (logs - self.centres[:, None, None, None]) / self.spreads[:, None, None, None]
        broad = signs[:BROAD_SIGNS].permute(1, 2, 0, 3).flatten(2)
        kept, memory = self.memory(torch.tanh(self.reader(broad)), memory)
        hints = self.hints(kept).unflatten(2, (HINTS, BANDS)).permute(2, 0, 1, 3)
        # With the bands along the rows, matrices this small multiply fastest.
        cells = torch.cat([signs, hints]).flatten(1)
        hidden = torch.relu(torch.addmm(self.first.bias[:, None], self.first.weight, cells))
        sums = torch.addmm(self.last.bias[:, None], self.last.weight, hidden)
        return sums.reshape(ADVICE, *logs.shape[1:]), memory

    def forward(self, signs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Be the runtime's `Listener`."""
        logits, memory = self.logits(signs.unsqueeze(2), memory)
        return advice(logits).squeeze(2), memory


def advice(logits: Tensor) -> Tensor:
    low, high = (
        logits.new_tensor(ends)[:, None, None, None]
        for ends in ([LEAST_GAIN, 0, 0], [MOST_GAIN, 1, 1])
    )
    return low + (high - low) * torch.sigmoid(logits)
