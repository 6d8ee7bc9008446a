import numpy as np
import pytest
import torch

from monitor.store.bundles import SHIPPED, Bundle
from monitor.training.datasets import fer
from monitor.training.expression import fit as expression_fit
from monitor.training.expression import method as expression
from monitor.training.recipe import Job, read_recipe

TINY = expression_fit.Schedule(
    widths=(4, 8, 8, 16),
    steady_epochs=2,
    cooling_epochs=2,
    batch=16,
    learning_rate=0.02,
    bfloat16=False,
)


def stripes(count):
    """Class 0 has level stripes and class 3 upright ones."""
    labels = np.arange(count) % 2 * 3
    level = np.tile(np.arange(48)[:, None] // 4 % 2 * 150, (1, 48))
    images = np.where(labels[:, None, None], level.T, level)
    return (images + np.random.default_rng(0).integers(0, 50, images.shape)).astype(
        np.uint8
    ), labels


def test_a_recipe_learns_and_exports_a_graph_that_agrees(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    images, labels = stripes(160)
    copied = np.arange(160) < 10
    for split in ("train", "validation", "test"):
        np.savez(
            tmp_path / split,
            images=images,
            votes=np.eye(10)[labels] * 10,
            label_plus=labels,
            near_in_train=copied,
        )
    recipe = expression.Recipe(method="expression", name="tiny", dataset=".", network=TINY)
    result = expression.run(recipe, Job(tmp_path / "recipe.toml", datasets=tmp_path))
    assert result.card.scores[0].value > 0.9
    assert np.sum(result.card.scores[0].confusion) == 150


def test_a_stopped_fit_resumes_to_the_same_weights(tmp_path, monkeypatch):
    images, labels = stripes(32)
    faces = fer.Faces(images, np.eye(7, dtype=np.float32)[labels])

    def last_weights(name):
        expression_fit.fit(faces, faces, TINY, 0, tmp_path / name)
        return torch.load(tmp_path / name)["net"]

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(expression_fit.log, "info", stop)
        last_weights("stopped.pt")
    torch.testing.assert_close(last_weights("stopped.pt"), last_weights("whole.pt"), rtol=0, atol=0)


def test_the_shipped_net_is_small_and_scores_what_its_card_says(data):
    bundle = Bundle(SHIPPED / "expression")
    assert (bundle.folder / "model.onnx").stat().st_size < 2_000_000
    assert read_recipe(bundle.folder / "recipe.toml")[0].name == bundle.card.name
    test = fer.load_for_scoring(data / "face/fer2013", "test")
    said = [
        bundle.predict({"face": batch[:, None]})["expression"].argmax(axis=1)
        for batch in np.array_split(test.images, 100)
    ]
    accuracy = np.mean(np.concatenate(said) == test.shares.argmax(axis=1))
    assert accuracy == pytest.approx(bundle.card.scores[0].value, abs=0.002)
    assert accuracy >= 0.78
