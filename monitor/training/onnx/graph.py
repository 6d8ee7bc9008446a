"""Trees and linear models written as ONNX operators.

One writer serves scikit-learn and XGBoost, so they can be averaged in one graph. Every operator
used here works row by row: MatMul and ReduceSum would give a row other bits in a batch.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from monitor.contract.streams import Floats, Ints
from monitor.training.onnx.check import Tensors, check_export

INPUT = "features"


class Tree(NamedTuple):
    """A decision tree by node, root first. A row goes left up to and at the threshold."""

    left: Ints  # -1 at a leaf
    right: Ints
    feature: Ints
    threshold: NDArray[np.float32]
    value: Floats  # what a leaf adds to the column `target`
    target: int


class Graph:
    """Builds an ONNX graph. Each method adds operators, and returns the name of their result."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def constant(self, values: ArrayLike, dtype: type = np.float32) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def columns(self, x: str, which: ArrayLike) -> str:
        return self.op("Gather", x, self.constant(which, np.int64), axis=1)

    def row_sum(self, x: str) -> str:
        """The sum over axis 1, which stays, with a length of 1."""
        return self.columns(self.op("CumSum", x, self.constant(1, np.int64)), [-1])

    def affine(self, x: str, weights: Floats, bias: Floats) -> str:
        """`x @ weights + bias`."""
        column = self.op("Unsqueeze", x, self.constant([2], np.int64))
        total = self.row_sum(self.op("Mul", column, self.constant(weights)))
        return self.op("Add", self.op("Flatten", total), self.constant(bias))

    def softmax(self, logits: str, classes: int) -> str:
        """Probabilities. With two classes, both libraries give the second one's logit alone."""
        if classes == 2:
            logits = self.op("Mul", logits, self.constant([0, 1]))
        return self.op("Softmax", logits, axis=1)

    def trees(self, x: str, trees: Sequence[Tree], targets: int) -> str:
        """The sum of the leaves that each row reaches."""
        trees = [tree if len(tree.left) > 1 else _branched(tree) for tree in trees]
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum(sizes) - sizes
        left, right, feature, threshold, value = (
            np.concatenate([tree[field] for tree in trees]) for field in range(5)
        )
        leaf, first = left < 0, np.repeat(roots, sizes)
        left, right = (left + first)[~leaf], (right + first)[~leaf]
        # Branches and leaves are numbered apart.
        number = np.where(leaf, np.cumsum(leaf), np.cumsum(~leaf)) - 1
        return self.op(
            "TreeEnsemble",
            x,
            domain="ai.onnx.ml",
            n_targets=targets,
            tree_roots=number[roots].tolist(),
            nodes_featureids=feature[~leaf].tolist(),
            nodes_splits=numpy_helper.from_array(threshold[~leaf]),
            nodes_modes=numpy_helper.from_array(np.zeros(len(left), np.uint8)),  # BRANCH_LEQ
            nodes_truenodeids=number[left].tolist(),
            nodes_trueleafs=leaf[left].astype(int).tolist(),
            nodes_falsenodeids=number[right].tolist(),
            nodes_falseleafs=leaf[right].astype(int).tolist(),
            leaf_targetids=np.repeat([tree.target for tree in trees], sizes)[leaf].tolist(),
            leaf_weights=numpy_helper.from_array(value[leaf].astype(np.float32)),
        )

    def finish(self, inputs: Tensors, outputs: Mapping[str, str], expected: Tensors) -> bytes:
        """The graph with these results as `outputs`, once it gives `expected` for `inputs`."""

        def tensor(name: str, shape: Sequence[int | None]) -> Any:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", *shape])

        naming = [helper.make_node("Identity", [of], [name]) for name, of in outputs.items()]
        graph = helper.make_graph(
            self._nodes + naming,
            "model",
            [tensor(name, rows.shape[1:]) for name, rows in inputs.items()],
            [tensor(name, [None]) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 5)]
        written = helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()
        check_export(written, inputs, expected)
        return written


def _branched(leaf: Tree) -> Tree:
    """A tree of one leaf as a tree of two, since ONNX cannot write the former."""
    left, right, feature = np.array([[1, -1, -1], [2, -1, -1], [0, 0, 0]])
    return Tree(left, right, feature, np.zeros(3, np.float32), leaf.value.repeat(3), leaf.target)


def sklearn_trees(graph: Graph, x: str, model: Any) -> str:
    """Class probabilities of a decision tree, or of a forest of them."""
    fitted = [estimator.tree_ for estimator in getattr(model, "estimators_", [model])]
    trees = []
    for tree in fitted:
        # It compares float32 features with float64 thresholds, so these must round down.
        near = tree.threshold.astype(np.float32)
        threshold = np.where(near > tree.threshold, np.nextafter(near, -np.inf), near)
        shape = tree.children_left, tree.children_right, tree.feature, threshold
        shares = tree.value[:, 0, 1:] / len(fitted)
        trees += [Tree(*shape, share, target) for target, share in enumerate(shares.T)]
    # A leaf holds one number, so the first class is left to be the remainder.
    others = graph.trees(x, trees, model.n_classes_ - 1)
    first = graph.op("Relu", graph.op("Sub", graph.constant(1), graph.row_sum(others)))
    return graph.op("Concat", first, others, axis=1)


def xgboost_trees(graph: Graph, x: str, model: Any) -> str:
    """Class probabilities of a classifier that was fitted with a `base_score` of 0.5."""
    dump = json.loads(model.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]
    trees = []
    for tree, target in zip(dump["trees"], dump["tree_info"], strict=True):
        # One array holds thresholds and leaf values. Its test is `<`, and ours is `<=`.
        numbers = np.array(tree["split_conditions"], np.float32)
        left, right, feature = (
            np.array(tree[key]) for key in ("left_children", "right_children", "split_indices")
        )
        threshold = np.nextafter(numbers, -np.inf)
        trees.append(Tree(left, right, feature, threshold, numbers.astype(np.float64), target))
    return graph.softmax(graph.trees(x, trees, max(dump["tree_info"]) + 1), model.n_classes_)
