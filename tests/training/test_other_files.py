"""Training on files that other programs recorded. Their people are those that `export` names."""

import shutil

import numpy as np
import pytest

import monitor
from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.inputs.files.formats import group_visits
from monitor.live.demo.simulated import simulate
from monitor.store.marks import Mark, change_marks
from monitor.training.datasets.recordings import OwnRecordings, own_rows
from monitor.training.recipe import Job
from tests.training.lab import write_export

PHASES = ("rest,0,70", "calm,70,110", "task,110,150")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An E4 folder of P1, and a zip of P2."""
    folder = tmp_path_factory.mktemp("exports")
    write_export(folder / "P1", simulate(150))
    shutil.make_archive(folder / "visit of P2", "zip", folder / "P1")
    return folder


def rows_of(folder, table, lines, features=("hr_mean_bpm",), **settings):
    table.write_text("\n".join(lines))
    labels = {"ratings": table, "stress_phases": ["task"], "rest_phases": ["calm"]}
    own = OwnRecordings(folder=folder, **labels, **settings)
    return own_rows(own, "stress", features, Job(table))


def test_a_table_names_the_people_of_folders_and_zips_as_in_an_export(folder, tmp_path):
    table, header = tmp_path / "phases.csv", "participant,phase,start_s,end_s"
    lines = [header, *(f"{person},{phase}" for person in ("p1", "P2") for phase in PHASES)]
    rows = rows_of(folder, table, lines, ["hr_over_rest"], baseline="rest")
    windows = monitor.load(folder, phases=table).windows.query("phase in ('calm', 'task')")
    assert list(zip(rows.person, rows.t, rows.phase, strict=True)) == list(
        zip(windows.participant, windows.t, windows.phase, strict=True)
    )
    assert set(rows.person) == {"p1", "P2"}
    assert (rows.label("stress") == (rows.phase == "task")).all()
    assert np.isfinite(rows.features["hr_over_rest"]).all()


def test_a_file_that_no_table_names_is_a_person_of_its_own_with_a_warning(folder, tmp_path, caplog):
    lines = ["recording,phase,start_s,end_s", *(f"P1,{phase}" for phase in PHASES)]
    assert set(rows_of(folder, tmp_path / "phases.csv", lines).person) == {"P1"}
    assert "1 recordings, such as P1, so each counts as a person" in caplog.text
    assert "Left out" in caplog.text and "visit of P2.zip" in caplog.text


def test_windows_that_a_review_marked_as_an_artefact_are_left_out(folder, tmp_path):
    export = shutil.copytree(folder / "P1", tmp_path / "lab" / "P1")
    lines = ["participant,phase,start_s,end_s", *(f"P1,{phase}" for phase in PHASES)]
    artefact = Mark(kind="artefact", start_s=141, end_s=142)
    change_marks(tmp_path / "data", export, None, None, lambda _: {artefact})
    assert rows_of(export.parent, tmp_path / "phases.csv", lines).t.max() == 140


def test_each_video_joins_the_export_that_shares_its_folder(folder, tmp_path):
    visits = [[tmp_path / "P1", tmp_path / "P1" / "face.mp4"]]
    visits += [[tmp_path / "P2" / "e4.zip", tmp_path / "P2" / "face.mp4"]]
    shutil.copytree(folder / "P1", tmp_path / "P1")
    (tmp_path / "P2").mkdir()
    shutil.copy(folder / "visit of P2.zip", visits[1][0])
    for video in (*(video for _, video in visits), tmp_path / "stimulus.mp4"):
        video.write_bytes(b"not read until its visit is")
    assert group_visits([tmp_path], Study()) == [*visits, [tmp_path / "stimulus.mp4"]]


def test_a_folder_without_recordings_names_the_setting(tmp_path):
    with pytest.raises(MonitorError, match=r"holds no recording.*`folder` under"):
        own_rows(OwnRecordings(folder=tmp_path), "stress", ["hr_bpm"], Job(tmp_path))
