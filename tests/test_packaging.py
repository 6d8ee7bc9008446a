"""The wheel, installed outside the checkout, and the files under deploy/."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml

from monitor.config.study import load_study
from tests.running import Monitor, program, wait_for

ROOT = Path(__file__).parent.parent
PACKAGED = {"monitor": "", "models": "bundled_models/", "calibration": "bundled_calibration/"}
TRAINING_ONLY = ("torch", "sklearn", "onnx", "xgboost", "pandas", "statsmodels", "matplotlib")


def pip(*arguments):
    command = [sys.executable, "-m", "pip", *map(str, arguments), "-q", "--no-deps", "--no-index"]
    subprocess.run(command, check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a git address, as `pip install git+...` does."""
    folder = tmp_path_factory.mktemp("wheel")
    source = folder / "source"
    for name in PACKAGED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = [program("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *arguments], check=True)
    pip("wheel", "--no-build-isolation", "-w", folder, f"git+{source.as_uri()}")
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_under_one_import_name(wheel):
    source = wheel.parent / "source"
    expected = {
        f"monitor/{place}{path.relative_to(source / name).as_posix()}"
        for name, place in PACKAGED.items()
        for path in (source / name).rglob("*")
        if path.is_file()
    }
    assert {n for n in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in n} == expected


def test_the_installed_wheel_runs_the_demo_and_a_replay_without_training_packages(wheel, tmp_path):
    site = tmp_path / "site"
    pip("install", "--target", site, wheel)
    for name in TRAINING_ONLY:
        (site / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    # With -S no .pth file is read, so the checkout's editable install cannot be found.
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": paths}}
    launcher = (sys.executable, "-S", site / "bin" / "affect-monitor")
    with Monitor("demo", tmp_path, launcher=launcher, **options) as demo:
        wait_for(lambda: all(demo.of(k, state="ok") for k in ("stress", "felt", "perceived")))
        assert "<title>" in demo.get("/")
        demo.stop()
    replay = subprocess.run(
        [*launcher, "replay", demo.recording, "--json"], capture_output=True, **options
    )
    assert json.loads(replay.stdout.splitlines()[-1])["source"] == "simulated"
    (site / "pandas.py").unlink()  # every install has it; only a live run and a replay shun it
    train = subprocess.run(
        [*launcher, "train", ROOT / "models/perceived/recipe.toml", "--out", tmp_path / "m"],
        capture_output=True,
        **options,
    )
    assert b'".[train]"' in train.stderr


def test_every_dependency_is_pinned_for_the_tests():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = {line.partition("==")[0] for line in (ROOT / "constraints.txt").read_text().split()}
    names = {text.replace(">", "=").partition("=")[0] for text in project["dependencies"]}
    assert names <= pinned


def test_systemd_accepts_the_units(tmp_path):
    for unit in (ROOT / "deploy/systemd").iterdir():
        text = unit.read_text().replace("/opt/affect-monitor/bin", str(Path(sys.executable).parent))
        assert "\nUser=" in text
        (tmp_path / unit.name).write_text(text)
    program("mosquitto")
    command = [program("systemd-analyze"), "verify", "--man=no", *tmp_path.iterdir()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "affect" not in done.stderr, done.stderr


def test_the_compose_file_runs_nothing_as_root_and_its_study_file_is_valid():
    folder = ROOT / "deploy/docker"
    services = yaml.safe_load((folder / "compose.yaml").read_text())["services"]
    assert all("OWNER" in service["user"] for service in services.values())
    assert (folder / services["station1"]["build"]["context"] / "pyproject.toml").exists()
    assert load_study(folder / "station1.toml").mqtt.url.startswith("mqtts://")
