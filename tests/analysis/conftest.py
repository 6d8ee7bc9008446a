import shutil

import pytest

from monitor.cli import export
from tests.analysis import lab as simulated


@pytest.fixture(scope="session")
def study_dir(tmp_path_factory):
    """A data folder with the simulated study, and its export in exports/all."""
    folder = tmp_path_factory.mktemp("study")
    simulated.record(folder)
    export.command([folder / "recordings"], folder / "exports" / "all", jobs=1)
    return folder


@pytest.fixture(scope="session")
def exported(study_dir):
    return study_dir / "exports" / "all"


@pytest.fixture
def out(exported, tmp_path):
    """An output folder that already has the study's replays."""
    shutil.copytree(exported / ".replayed", tmp_path / "out" / ".replayed")
    return tmp_path / "out"


@pytest.fixture(scope="session")
def e4(data):
    """A real E4 export, and the table of its phases."""
    folder = data / "wrist" / "one-person"
    return folder / "physionet-S05.zip", folder / "physionet-S05.labels.csv"
