"""`analyze` and `report` on a lab's own conditions."""

import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import monitor
from monitor.analysis.report.timeline import notes
from monitor.analysis.stats import conditions
from monitor.analysis.stats.conditions.design import Request, designs
from monitor.analysis.stats.conditions.gaze import MAP_COLUMNS, gaze_maps
from monitor.cli import analyze, report
from monitor.dataset.dataset import Dataset
from monitor.dataset.epochs import Phase
from monitor.dataset.labels import Labels
from monitor.dataset.tabulation import tabulate
from monitor.errors import MonitorError
from tests.analysis import lab


@pytest.fixture(scope="module")
def sums(data, tmp_path_factory):
    """Real pupils in easy and hard sums: a file for each person, and a table of trials."""
    folder = tmp_path_factory.mktemp("sums")
    samples = pd.read_csv(data / "events" / "pupil-arithmetic" / "pupil.csv.gz")
    samples["onset_s"] = 12.0 * samples.groupby("person").trial.transform(
        lambda x: x.factorize()[0]
    ).astype(int)
    samples["person"] = "S" + samples.person.astype(str)
    (folder / "eyes").mkdir()
    for person, own in samples.groupby("person"):
        eyes = {"pupil left [mm]": own.left_mm, "pupil right [mm]": own.right_mm}
        table = pd.DataFrame({"time [s]": own.onset_s + own.time_ms / 1000, **eyes})
        table.to_csv(folder / "eyes" / f"{person}.csv", index=False)
    trials = samples[["person", "trial", "onset_s", "condition"]].drop_duplicates()
    trials.loc[trials.index[0], "trial"] = "practice"
    trials.assign(duration_s=10).to_csv(folder / "trials.csv", index=False)
    analyze.command([folder / "eyes"], folder / "out", ratings=[folder / "trials.csv"], jobs=1)
    return folder


def test_the_summary_begins_with_the_pupils_response_to_hard_sums(sums):
    first, second, *_ = (sums / "out" / "summary.txt").read_text(encoding="utf-8").splitlines()
    assert first.startswith("Trials by condition")
    assert "Pupil response differed by condition: F(1, 7)" in second
    (found,) = lab.rows(sums / "out" / "contrasts.csv", contrast="Hard vs Easy", people="8")
    assert float(found["difference"]) == pytest.approx(0.13, abs=0.03)


def test_a_curve_is_the_mean_of_peoples_epochs_without_practice(sums):
    study = monitor.load(sums / "eyes", trials=sums / "trials.csv")
    epochs = study.epochs("pupil").query("time_s == 3 and condition == 'Easy' and practice == 0")
    people = epochs.groupby("participant").value.mean()
    (found,) = lab.rows(sums / "out" / "figures" / "curves.csv", condition="Easy", time_s="3")
    expected = people.mean(), *stats.ttest_1samp(people, 0).confidence_interval()
    assert [float(found[n]) for n in ("mean", "low", "high")] == pytest.approx(expected, abs=1e-4)
    figure = ElementTree.parse(sums / "out" / "figures" / "curve_pupil.svg").getroot()
    assert {"Easy", "Hard", "Change from baseline, mm"} < set(figure.itertext())


def test_without_the_extra_a_report_has_the_figures_and_says_why_it_has_no_test(sums, monkeypatch):
    monkeypatch.setitem(sys.modules, f"{conditions.__name__}.anova", None)
    monkeypatch.delattr(conditions, "anova")
    report.command([sums / "eyes"], sums / "out", ratings=[sums / "trials.csv"], jobs=1)
    text = (sums / "out" / "report.html").read_text(encoding="utf-8")
    for words in ("Pupil response averaged", "needs the `stats` extra", "Time from onset"):
        assert words in text


def test_a_table_of_trials_gives_the_published_t(data, tmp_path):
    table = data / "events" / "pupil-arithmetic" / "expected-trials.csv"
    analyze.command([table], tmp_path, measure=["change_0_10s_mm, change_2_8s_mm"])
    found = pd.read_csv(tmp_path / "contrasts.csv")
    assert (found.t.round(2).tolist(), found.df.tolist()) == ([3.72, 2.75], [7, 7])


@pytest.fixture
def table(tmp_path):
    """Threat raises the response by 1 in patients alone. Practice and broken trials are far off."""
    random, person = np.random.default_rng(0), np.arange(20).repeat(12)
    threat = np.tile([0, 1], 120)
    rows = pd.DataFrame({"participant": person, "trial": np.tile(np.arange(12), 20).astype(str)})
    rows["Group"] = np.where(person < 8, "patient", "control")
    rows["cue"] = np.where(threat, random.choice(["Threat", "threat "], 240), "safe\x01<b>")
    rows["block"], rows["rt"] = np.tile(np.arange(12) // 4, 20), random.random(240)
    rows["response"], rows["completed"] = random.choice(["left", "right"], 240), 1
    rows["scr_amplitude_us"] = (person < 8) * threat + random.normal(0, 0.3, 240)
    spoilt = rows[::3].assign(scr_amplitude_us=99)
    parts = rows, spoilt.assign(completed=0), spoilt.assign(trial="Practice 1")
    pd.concat(parts).to_csv(path := tmp_path / "table.csv", index=False)
    return path


def test_with_no_factor_named_the_condition_and_the_group_are_taken(table, tmp_path, capsys):
    analyze.command([table], tmp_path)
    effects = pd.read_csv(tmp_path / "anova.csv").set_index(["measure", "term"])
    assert effects.loc["scr_amplitude_us"].p_holm.to_dict() == pytest.approx(
        dict.fromkeys(["group", "cue", "cue × group"], 0), abs=1e-4
    )
    assert effects.loc["rt"].p_holm.min() > 0.05
    assert "can also name block or response" in capsys.readouterr().out
    for path in (tmp_path / "figures").glob("*.svg"):
        assert "safe <b>, patient" in ElementTree.parse(path).getroot().itertext()


def test_named_factors_and_contrasts_replace_the_last_runs_results(table, tmp_path):
    analyze.command([table], tmp_path)
    (tmp_path / "figures" / "mine.svg").write_bytes(
        (tmp_path / "figures/trials_rt.svg").read_bytes()
    )
    wanted = ["threat vs safe\x01<b> in patient", "1 + 2 vs 0"]
    design = {"within": ["Cue,block"], "between": ["group"], "measure": ["scr_amplitude_us"]}
    analyze.command([table], tmp_path, contrast=wanted, **design)
    found = pd.read_csv(tmp_path / "contrasts.csv")
    assert (found.people.tolist(), found.df.tolist()) == ([8, 20], [7, 18])
    np.testing.assert_allclose(found.difference, [1, 0], atol=0.15)
    assert len(lab.rows(tmp_path / "anova.csv")) == 7
    left = sorted(path.name for path in (tmp_path / "figures").glob("*.svg"))
    assert left == ["mine.svg", "trials_scr_amplitude_us.svg"]


def test_a_users_own_table_is_neither_replaced_nor_removed(table, tmp_path):
    for name in ("reliability", "contrasts"):
        (tmp_path / f"{name}.csv").write_text("my,own")
    with pytest.raises(MonitorError, match=r"would replace .*contrasts\.csv"):
        analyze.command([table], tmp_path)
    (tmp_path / "contrasts.csv").unlink()
    analyze.command([table], tmp_path, measure=["rt"])
    assert (tmp_path / "reliability.csv").read_text() == "my,own"


def test_a_level_that_one_group_lacks_is_left_out_and_not_that_group(table, tmp_path, capsys):
    rows = pd.read_csv(table).query("block < 2 or Group == 'control'")
    rows.assign(block="b" + rows.block.astype(str)).to_csv(table, index=False)
    analyze.command([table], tmp_path, within=["block"], between=["group"], measure=["rt"])
    assert len(lab.rows(tmp_path / "anova.csv", people="20", df="1")) == 3
    assert "lack it: block b2." in capsys.readouterr().out


def test_a_table_of_traits_gives_groups_but_no_addresses(looker, tmp_path):
    (traits := tmp_path / "traits.csv").write_text("id,openness,Group,mail\narrays,30,patient,a@b")
    visit = tabulate(looker.seen, Labels(traits=traits))
    assert (visit.factors, set(visit.windows.group)) == ({"group"}, {"patient"})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"within": ["colour"]}, "`colour`.*group, cue, block"),
        ({"within": ["group"]}, "use --between"),
        ({"between": ["cue"]}, "changes within 100%"),
        ({"measure": ["response"]}, "holds words"),
        ({"contrast": ["red vs blue"]}, "names no levels.*Threat"),
    ],
)
def test_a_design_that_does_not_fit_is_refused_with_its_cause(table, tmp_path, options, cause):
    with pytest.raises(MonitorError, match=f"(?is){cause}"):
        analyze.command([table], tmp_path, **options)


@pytest.fixture(scope="module")
def looker(tmp_path_factory):
    """Each trial has 1 s on the left and 2 s on the right. In practice, gaze is at the top."""
    t = np.arange(0, 40, 1 / 120)
    gaze = np.c_[
        np.where(t % 4 < 1, 0.25, np.where(t % 4 < 3, 0.75, 0.5)), np.where(t < 8, 0.1, 0.6)
    ]
    gaze += np.random.default_rng(0).normal(0, 0.001, gaze.shape)
    names = ["practice"] * 2 + list("abcdefg")
    trials = pd.DataFrame({"trial": names, "onset_s": np.arange(9) * 4.0, "duration_s": 3})
    study = tmp_path_factory.mktemp("looker") / "study.toml"
    study.write_text(
        'streams.gaze = {name = "gaze", unit = "fraction"}\n'
        'analysis.areas."*".logo = [[0.6, 0.5], [0.9, 0.7]]'
    )
    return monitor.load({"gaze": (t, gaze)}, trials=trials, study=study)


def test_dwell_times_and_the_heat_map_hold_the_trials_that_count(looker):
    (design,) = designs(Dataset([looker]), Request())
    np.testing.assert_allclose(design.rows.dwell_logo_s, [2] * 7, atol=0.15)
    np.testing.assert_allclose(design.rows.first_fixation_logo_s, 1, atol=0.1)
    (found,) = gaze_maps(Dataset([looker]))
    assert found.share[:, MAP_COLUMNS * 2 // 3 :].sum() == pytest.approx(2 / 3, abs=0.03)
    assert found.share[: len(found.share) // 2].sum() < 0.01
    assert list(found.outlines) == ["logo"]


def test_a_report_lists_the_stretches_that_were_marked_as_artefacts(looker):
    visit = tabulate(looker.seen, Labels(), excluded=[Phase(10, 20, "cough")])
    assert "Artefact until 0:20, not measured. cough" in notes(visit)
