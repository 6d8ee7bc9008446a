"""The recipe method "expression": fit the net on FER+, export it, and score the exported graph."""

import hashlib
import io
import logging
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from monitor.contract.cards import Credit, Input, Score
from monitor.contract.face import EXPRESSIONS
from monitor.contract.streams import Floats
from monitor.store.bundles import Bundle, open_session
from monitor.training import scores
from monitor.training.cache import cache_folder
from monitor.training.datasets import fer
from monitor.training.expression.fit import Schedule, fit
from monitor.training.expression.net import ExpressionNet, MirrorAverage
from monitor.training.onnx.check import check_export
from monitor.training.recipe import BaseRecipe, Job, Result, ResultTable

log = logging.getLogger(__name__)

HALVED_FROM = 1000  # weights in a tensor; smaller ones hold statistics that need full precision
EXPORT_TOLERANCE = 0.01  # in probability; storing weights in 16 bits moves it by about 0.001
BATCH = 64

CREDITS = [
    Credit(
        name="FER-2013",
        credit="Carrier and Courville; Goodfellow et al. (2013), Challenges in Representation "
        "Learning: A report on three machine learning contests",
        licence="None is stated for the pictures, and none of them is included",
    ),
    Credit(
        name="FER+",
        credit="Barsoum, Zhang, Canton Ferrer and Zhang (2016), and ten crowd taggers per picture",
        licence="MIT, copyright Microsoft Corporation",
    ),
]


class Recipe(BaseRecipe):
    dataset: str = "face/fer2013"
    network: Schedule


def run(recipe: Recipe, job: Job) -> Result:
    """Fit and score. Fitting is slow, so `evaluate` scores the recipe's bundle if there is one."""
    folder = job.dataset(recipe.dataset)
    validation = fer.load_for_scoring(folder, "validation")
    if not job.fit and (job.path.parent / "model.onnx").exists():
        graph = (Bundle(job.path.parent).folder / "model.onnx").read_bytes()
    else:
        graph = _train(recipe, fer.load_for_training(folder), validation)
    test = fer.load_for_scoring(folder, "test")
    on_test = _predict(graph, test)
    labels = "FER+ labels, without near copies of training pictures"
    held_out = [
        _accuracy(f"FER-2013 private test, {labels}; never used for choosing", test, on_test),
        _accuracy(
            f"FER-2013 public test, {labels}; chose the epoch",
            validation,
            _predict(graph, validation),
        ),
    ]
    card = recipe.card(
        kind="expression",
        inputs=[Input(name="face", features={"face_picture": "1 x 48 x 48 grey levels, 0..255"})],
        outputs={"expression": list(EXPRESSIONS)},
        data=CREDITS,
        scores=held_out,
    )
    return Result(card, graph if job.fit else None, [_by_expression(held_out[0])])


def _train(recipe: Recipe, train: fer.Faces, validation: fer.Faces) -> bytes:
    torch.set_num_threads(1)  # the result would depend on the count
    settings = f"{recipe.network.model_dump_json()} {recipe.seed}".encode()
    key = hashlib.sha256(settings + train.images.tobytes() + train.shares.tobytes()).hexdigest()
    checkpoint = cache_folder("checkpoints") / f"expression-{key[:16]}.pt"
    log.info("Progress is kept in %s. Delete that file to start afresh.", checkpoint)
    net = fit(train, validation, recipe.network, recipe.seed, checkpoint)
    graph = export(net)
    faces = validation.images[:BATCH, None].astype(np.float32)
    with torch.no_grad():
        expected = MirrorAverage(net).eval()(torch.from_numpy(faces)).numpy()
    check_export(graph, {"face": faces}, {"expression": expected}, EXPORT_TOLERANCE)
    return graph


def export(net: ExpressionNet) -> bytes:
    """The net's graph. Large weights are stored in 16 bits, and widened as it is loaded."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the newer exporter would need one more package
        torch.onnx.export(
            MirrorAverage(net).eval(),
            (torch.zeros(1, 1, 48, 48),),
            file,  # type: ignore[arg-type]
            input_names=["face"],
            output_names=["expression"],
            dynamic_axes={"face": {0: "rows"}, "expression": {0: "rows"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for tensor in model.graph.initializer:
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.size >= HALVED_FROM:
            tensor.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return bytes(model.SerializeToString())


def _predict(graph: bytes, faces: fer.Faces) -> Floats:
    session = open_session(graph)
    images = faces.images[:, None].astype(np.float32)
    batches = np.array_split(images, max(1, len(images) // BATCH))
    return np.concatenate([session.run(None, {"face": batch})[0] for batch in batches])


def _accuracy(method: str, faces: fer.Faces, p: Floats) -> Score:
    """Accuracy, with an interval over pictures, since FER-2013 does not say who is pictured."""
    truth, said = faces.shares.argmax(axis=1), p.argmax(axis=1)
    commonest = round(float(np.bincount(truth).max() / len(truth)), 3)
    return Score(
        target="expression",
        metric="accuracy",
        method=method,
        **scores.over_people((truth == said).astype(np.float64)),
        chance=commonest,
        baselines={"commonest class": commonest},
        confusion=scores.confusion(truth, said, len(EXPRESSIONS)).tolist(),
    )


def _by_expression(score: Score) -> ResultTable:
    counts = np.array(score.confusion)
    right, true, said = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    rows = [
        (name, int(true[i]), float(right[i] / max(true[i], 1)), float(right[i] / max(said[i], 1)))
        for i, name in enumerate(EXPRESSIONS)
    ]
    return ResultTable(
        "Private test by expression", ("expression", "pictures", "recall", "precision"), rows
    )
