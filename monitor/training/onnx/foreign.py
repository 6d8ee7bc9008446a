"""Other people's classifiers as graphs of the shape that a bundle has."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from monitor.errors import MonitorError, reading
from monitor.store.bundles import open_session


class Classifier(NamedTuple):
    graph: onnx.ModelProto
    labels: list[Any] | None  # of its probabilities' columns, if it knows them
    predict: Callable[[Any], Any]  # the source's own probabilities, for a DataFrame


def from_sklearn(model: Any, features: Sequence[str]) -> Classifier:
    from skl2onnx import to_onnx

    if not (hasattr(model, "predict_proba") and hasattr(model, "classes_")):
        raise MonitorError("Give a fitted classifier that has `predict_proba`, or an ONNX file.")
    named = list(getattr(model, "feature_names_in_", ()))
    if named and named != list(features):
        raise MonitorError(f"The model was fitted on {', '.join(named)}, in that order.")
    try:
        graph = to_onnx(model, np.zeros((1, len(features)), dtype=np.float32))
    except Exception as error:  # the converters' errors share no base class
        raise MonitorError(f"skl2onnx cannot convert the model: {str(error)[:300]}") from None
    return Classifier(
        graph, model.classes_.tolist(), lambda x: model.predict_proba(x if named else x.to_numpy())
    )


def from_onnx(path: Path) -> Classifier:
    with reading(path):
        content = path.read_bytes()
    try:
        graph, session = onnx.load_from_string(content), open_session(content)
    except Exception as error:
        raise MonitorError(f"{path} is not an ONNX model that can run: {error}") from None

    def predict(x: Any) -> Any:
        last = session.run(None, {session.get_inputs()[0].name: x.to_numpy()})[-1]
        if isinstance(last, list):  # a dict for each row, whose own order is not the columns'
            names = _zip_map(graph).attribute[0]
            keys = list(names.ints) or [name.decode() for name in names.strings]
            return np.array([[row[key] for key in keys] for row in last])
        return last

    return Classifier(graph, None, predict)


def with_output(model: onnx.ModelProto, name: str, columns: Sequence[int]) -> tuple[bytes, str]:
    """The graph with these columns of its last output as its only one, and its input's name."""
    model = onnx.compose.add_prefix(model, "wrapped_")  # so that `name` is free
    graph, weights = model.graph, {tensor.name for tensor in model.graph.initializer}
    if len(given := [tensor.name for tensor in graph.input if tensor.name not in weights]) != 1:
        raise MonitorError("The model must take one float32 tensor of rows x features.")
    zipped = _zip_map(model)
    source = zipped.input[0] if zipped else graph.output[-1].name
    graph.initializer.append(numpy_helper.from_array(np.array(columns, dtype=np.int64), "columns"))
    graph.node.append(helper.make_node("Gather", [source, "columns"], [name], axis=1))
    del graph.output[:]
    graph.output.append(
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, len(columns)])
    )
    if not any(opset.domain in ("", "ai.onnx") for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid("", 13))
    return model.SerializeToString(), given[0]


def _zip_map(model: onnx.ModelProto) -> Any:
    return next((node for node in model.graph.node if node.op_type == "ZipMap"), None)
