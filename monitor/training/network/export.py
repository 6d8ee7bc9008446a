"""A fitted network as an ONNX graph, with its scaling inside.

Torch's exporter writes dense layers as matrix products, which give a row other bits in a batch
than alone; a replay would then differ from the live run.
"""

from typing import Any

import numpy as np
from torch import nn

from monitor.training.network.fit import INPUT_LIMIT, Network
from monitor.training.onnx.check import Tensors
from monitor.training.onnx.graph import Graph

ONNX_GATES = [0, 3, 1, 2]  # input, output, forget, cell; torch has input, forget, cell, output


def export_network(network: Network, inputs: Tensors) -> bytes:
    """The graph, checked against torch on `inputs`."""
    graph, parts = Graph(), []
    for branch, layer in network.branches.items():
        centre, spread = (graph.constant(part) for part in network.scaling[branch])
        x = graph.op("Div", graph.op("Sub", branch, centre), spread)
        x = graph.op("Clip", x, graph.constant(-INPUT_LIMIT), graph.constant(INPUT_LIMIT))
        if isinstance(layer, nn.LSTM):
            parts.append(_last_state(graph, x, layer))
        else:
            parts.append(graph.op("Relu", _dense(graph, x, layer)))
    hidden = graph.op("Tanh", _dense(graph, graph.op("Concat", *parts, axis=1), network.joined))
    outputs = {
        target: graph.op("Softmax", _dense(graph, hidden, head), axis=1)
        for target, head in network.heads.items()
    }
    return graph.finish(inputs, outputs, network.predict(inputs))


def _dense(graph: Graph, x: str, layer: Any) -> str:
    return graph.affine(x, layer.weight.detach().numpy().T, layer.bias.detach().numpy())


def _last_state(graph: Graph, x: str, lstm: nn.LSTM) -> str:
    def gates(name: str) -> Any:
        blocks = np.split(lstm.get_parameter(f"{name}_l0").detach().numpy(), 4)
        return np.concatenate([blocks[i] for i in ONNX_GATES])[None]

    states = graph.op(
        "LSTM",
        graph.op("Transpose", x, perm=[1, 0, 2]),
        graph.constant(gates("weight_ih")),
        graph.constant(gates("weight_hh")),
        graph.constant(np.concatenate((gates("bias_ih"), gates("bias_hh")), axis=1)),
        hidden_size=lstm.hidden_size,
    )
    last = graph.op("Gather", states, graph.constant(-1, np.int64), axis=0)
    return graph.op("Squeeze", last, graph.constant([0], np.int64))
