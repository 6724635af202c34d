"""A trained localiser as one ONNX file and as npz."""

import io
import logging
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from rtbeam.locate import mlp
from rtbeam.locate.model import KEY, Description
from rtbeam_designer.localisers.encoding import Encoding
from rtbeam_designer.localisers.network import Mlp


class Whole(nn.Module):
    """From features (step, band, 2, pair) to chances (step, direction), by the runtime's code."""

    basis: Tensor

    def __init__(self, encoding: Encoding, network: Mlp) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("basis", torch.tensor(encoding.basis))

    def forward(self, features: Tensor) -> Tensor:
        basis, layers = mlp.real_basis(self.basis), self.network.layers()
        chances: Tensor = mlp.presence(features, basis, layers, is_complex=self.network.is_complex)
        return chances


def as_npz(whole: Whole, description: Description) -> bytes:
    arrays = {KEY: np.array(description.model_dump_json()), "basis": whole.basis.numpy()}
    for n, layer in enumerate(zip(whole.network.weights, whole.network.biases, strict=True)):
        arrays[f"weights_{n}"], arrays[f"bias_{n}"] = (part.detach().numpy() for part in layer)
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue()


def as_onnx(whole: Whole, description: Description) -> bytes:
    _, groups, bands, pairs, _ = whole.basis.shape
    example = torch.zeros(2, groups * bands, 2, pairs)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # of the exporter's own future
        program = torch.onnx.export(
            whole.eval(),
            (example,),
            input_names=["features"],
            output_names=["chances"],
            dynamic_shapes=[{0: "step"}],
            dynamo=True,
            optimize=False,  # it would store each complex matrix in its real form, twice the size
            verbose=False,
        )
    if program is None:
        raise RuntimeError("torch exported nothing")
    model = program.model_proto
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del part.metadata_props[:]  # stack traces, with the paths of this computer
    model.metadata_props.add(key=KEY, value=description.model_dump_json())
    return bytes(model.SerializeToString())
