"""A lab trains the network on its own recordings. They are simulated: this tests the machinery."""

import numpy as np
import pytest

from monitor.config.study import Study
from monitor.contract.markers import EMOTIONS, Marker
from monitor.engine.person import Person
from monitor.errors import MonitorError
from monitor.live.demo.simulated import simulate
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.store.bundles import Bundle
from monitor.store.profiles import Profile
from monitor.store.questionnaires import traits_from_answers
from tests.recording import write_recording
from tests.training.lab import VALENCE, run_recipe

TRIALS, EVERY_S, FIRST_S = 18, 14.0, 30.0
FEATURES = ["step_pupil", "step_skin_rise", "pupil_max", "trait_openness"]
FEATURES += [f"stimulus_{emotion}" for emotion in EMOTIONS]


def visit(seed):
    """Valence follows the stimulus, and arousal a state of the body that lasts three trials."""
    generator = np.random.default_rng(seed)
    levels = np.concatenate([generator.permutation(3) for _ in range(2)]).repeat(3)
    markers = []
    for trial, emotion in enumerate(generator.permutation(EMOTIONS * 3).tolist()):
        t = FIRST_S + EVERY_S * trial + 10
        rating = {"felt_valence": VALENCE[emotion], "felt_arousal": 2 + 3 * int(levels[trial])}
        markers += [
            (t, Marker(event="trial_start", trial=trial, emotion=emotion)),
            (t + 3, Marker(event="trial_end")),
            (t + 3.5, Marker(event="rating", trial=trial, **rating)),
        ]

    def course(t):
        trial = np.clip((t - FIRST_S) // EVERY_S, 0, TRIALS - 1).astype(int)
        return np.where(t < FIRST_S, 0.5, levels[trial] / 2)

    seconds = FIRST_S + EVERY_S * TRIALS + 2
    return simulate(seconds, seed, stress=course, markers=markers, eye_rate_hz=60)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    for seed in range(6):
        person = Person(traits=traits_from_answers([seed % 5 + 1] * 44))
        write_recording(folder / f"{seed}.xdf", visit(seed), Profile(id=f"P{seed}", person=person))
    return folder


def recipe(folder, lab, settings=f"features = {FEATURES}"):
    (folder / "mine.toml").write_text(
        f"method = 'network'\nname = 'mine'\nfolds = 3\n{settings}\n"
        f"[recordings]\nfolder = '{lab}'\nsimulated = true\n"
        "[network]\nlearning_rates = [0.02]\ndropouts = [0.2]\n"
    )
    return folder / "mine.toml"


def test_a_labs_own_network_finds_planted_effects_and_then_answers(lab, tmp_path, cli):
    done = cli("train", recipe(tmp_path, lab), "--data-dir", tmp_path)
    assert done.returncode == 0, done.stderr
    card = Bundle(tmp_path / "models" / "mine").card
    assert [tensor.name for tensor in card.inputs] == ["sequence", "summary", "traits", "stimulus"]
    assert card.people == [f"P{seed}" for seed in range(6)]
    r = {score.target: score for score in card.scores if score.metric == "within-person r"}
    assert r["valence"].value > 0.7
    assert r["arousal"].value > 0.5 > r["arousal"].baselines["stimulus alone"]

    done = cli("replay", lab / "0.xdf", "--json", "--study", study_file(tmp_path))
    assert done.stdout.count('"model":"mine"') == TRIALS
    # Without traits it cannot answer, and the shipped models do.
    messages = Replay(open_visit(visit(9), Study(data_dir=tmp_path))).messages()
    assert {m["model"][:5] for m in messages if m["kind"] == "felt" and "trial" in m} == {"felt-"}


def study_file(folder):
    (folder / "study.toml").write_text("data_dir = '.'\n")
    return folder / "study.toml"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("features = ['step_pupils']", "Did you mean step_pupil"),
        ("features = ['step_pupil', 'room_lux']", 'rarest is "room_lux"'),
        ("features = ['step_pupil']\nkind = 'perceived'", "label for perceived_valence"),
        ("features = ['step_pupil']\ncuts = [0, 0.5]", "all in one class"),
        ("features = ['step_pupil']\nstimulus_folds = [['sad']]", "must list each"),
        ("features = ['step_pupil']\ndata = 'case'", "one thing to learn from"),
    ],
)
def test_a_recipe_that_cannot_work_says_why(lab, tmp_path, settings, cause):
    with pytest.raises(MonitorError, match=cause):
        run_recipe(recipe(tmp_path, lab, settings))
