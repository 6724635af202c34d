"""The voter and the judge as one ONNX file."""

import torch
from onnx import TensorProto, compose, helper

from rtbeam.locate.universal.clues import CLUES
from rtbeam.locate.universal.cues import CUES
from rtbeam.locate.universal.localiser import KEY, Description
from rtbeam.locate.universal.slots import SLOTS
from rtbeam_designer.learning.graphs import described, graph_of
from rtbeam_designer.universal.network import Judge, Voter


def as_onnx(voter: Voter, judge: Judge, description: Description) -> bytes:
    """The runtime's own code runs between the two, so each is a branch of one `If`."""
    voting = graph_of(voter, {"cues": (torch.zeros(CUES, 3), {1: "cell"})}, ["votes"])
    inputs = {
        "clues": (torch.zeros(3, SLOTS, CLUES), {0: "step"}),
        "memory": (torch.zeros(1, SLOTS, description.memory), {}),
    }
    judging = graph_of(judge, inputs, ["verdicts", "kept"])
    shared = [*voting.graph.input, *judging.graph.input]
    shared.append(helper.make_tensor_value_info("judging", TensorProto.BOOL, []))
    voting.graph.node.append(helper.make_node("Identity", ["memory"], ["kept"]))
    voting.graph.output.append(judging.graph.output[1])
    branches = {}
    for name, model in ("then_branch", judging), ("else_branch", voting):
        branches[name] = compose.add_prefix_graph(model.graph, f"{name}/", rename_inputs=False)
        del branches[name].input[:]
        for node in branches[name].node:
            node.input[:] = ["memory" if n == f"{name}/memory" else n for n in node.input]
    outputs = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in ("result", "kept")
    ]
    choice = helper.make_node("If", ["judging"], ["result", "kept"], **branches)
    graph = helper.make_graph([choice], "universal", shared, outputs)
    model = helper.make_model(
        graph, opset_imports=judging.opset_import, ir_version=judging.ir_version
    )
    return described(model, KEY, description)
