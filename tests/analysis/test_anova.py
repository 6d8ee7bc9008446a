"""The analysis of variance against other implementations, and on data with no effect."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from monitor.analysis.stats.conditions import anova
from monitor.analysis.stats.conditions.comparison import with_holm
from monitor.analysis.stats.conditions.contrast import Contrast, read_contrast
from monitor.analysis.stats.conditions.factors import Factor
from monitor.errors import MonitorError

MOOD = Factor("mood", True, ("neutral", "fear", "joy"))
LOAD = Factor("load", True, ("low", "high"))
GROUP = Factor("group", False, ("control", "patient"))


def study(seed=0, people=14):
    """Five patients, uneven numbers of trials, and people who differ most in their fear."""
    random = np.random.default_rng(seed)
    cells = product(range(people), MOOD.levels, LOAD.levels)
    rows = pd.DataFrame(cells, columns=["person", "mood", "load"])
    rows = rows.loc[rows.index.repeat(random.integers(1, 5, len(rows)))].reset_index(drop=True)
    level, fear = random.normal(size=(2, people))[:, rows.person]
    y = level + 2 * fear * (rows.mood == "fear") + random.normal(size=len(rows))
    group = np.where(rows.person < 5, "patient", "control")
    return rows.assign(y=y, group=group, person=rows.person.astype(str))


def effects(rows, *factors):
    return pd.DataFrame(anova.omnibus(rows, "y", factors)[0]).set_index("term")


def test_two_within_factors_give_statsmodels_repeated_measures_anova():
    rows = study()
    peer = AnovaRM(rows, "y", "person", ["mood", "load"], aggregate_func="mean").fit().anova_table
    found = effects(rows, MOOD, LOAD)
    np.testing.assert_allclose(found[["f", "p_spherical"]], peer[["F Value", "Pr > F"]])
    np.testing.assert_allclose(found.df_error / found.epsilon, peer["Den DF"])


def test_an_unbalanced_mixed_design_gives_what_r_gives():
    """The figures are from Anova(type = 3) in R's car, on this study's cell means."""
    found = effects(study(), MOOD, LOAD, GROUP)
    expected = {  # F, Greenhouse and Geisser's epsilon and p, and the sums of squares
        "group": (0.0544238, 1, 0.819469, 0.648955, 143.0892),
        "mood": (0.1440252, 0.530985, 0.725735, 1.480124, 123.3221),
        "mood × group": (0.2132020, 0.530985, 0.666697, 2.191044, 123.3221),
        "load": (0.6248937, 1, 0.444577, 0.609358, 11.70167),
        "load × group": (0.0273910, 1, 0.871304, 0.026710, 11.70167),
        "mood × load": (0.2031925, 0.827938, 0.777016, 0.156544, 9.245091),
        "mood × load × group": (1.2872077, 0.827938, 0.292228, 0.991696, 9.245091),
    }
    assert list(found.index) == list(expected)
    f, epsilon, p, effect, error = np.array(list(expected.values())).T
    ours = found[["f", "epsilon", "p", "partial_eta_squared"]].T
    np.testing.assert_allclose(ours, [f, epsilon, p, effect / (effect + error)], rtol=1e-5)


def test_contrasts_are_scipys_t_tests_with_cohens_d():
    rows = study()
    wide = rows.pivot_table("y", ["group", "person"], "mood")
    change = (wide.fear + wide.joy) / 2 - wide.neutral
    both = anova.compare(rows, "y", [MOOD], Contrast(MOOD, ("fear", "joy"), ("neutral",)))
    peer = stats.ttest_1samp(change, 0)
    expected = [
        peer.statistic,
        peer.pvalue,
        *peer.confidence_interval(),
        change.mean() / change.std(),
    ]
    assert [both[n] for n in ("t", "p", "low", "high", "effect_size")] == pytest.approx(expected)

    contrast = read_contrast("patient vs control in fear", [MOOD, GROUP])
    groups = anova.compare(rows, "y", [MOOD, GROUP], contrast)
    peer = stats.ttest_ind(wide.fear["patient"], wide.fear["control"])
    expected = [peer.statistic, peer.pvalue, 12, peer.statistic * np.sqrt(1 / 5 + 1 / 9)]
    assert [groups[n] for n in ("t", "p", "df", "effect_size")] == pytest.approx(expected)


def test_a_quantity_is_tested_by_its_slope_over_people():
    rows, random = study(), np.random.default_rng(1)
    rows["rt"], rows["age"] = random.normal(size=len(rows)), 20.0 + rows.person.astype(int) ** 2
    slopes = [stats.linregress(own.rt, own.y).slope for _, own in rows.groupby("person")]
    assert effects(rows, Factor("rt", True, ())).p.item() == pytest.approx(
        stats.ttest_1samp(slopes, 0).pvalue
    )
    means, age = rows.groupby("person")[["age", "y"]].mean(), Factor("age", False, ())
    found, peer = anova.compare(rows, "y", [age], Contrast(age)), stats.linregress(*means.T.values)
    assert (found["difference"], found["p"]) == pytest.approx((peer.slope, peer.pvalue))


def test_someone_who_lacks_a_level_is_named_and_still_counts_in_other_contrasts():
    rows = study()
    rows.loc[(rows.person == "3") & (rows.mood == "joy"), "y"] = np.nan
    (found,), (note,) = anova.omnibus(rows, "y", [MOOD])
    assert found["f"] == pytest.approx(effects(rows[rows.person != "3"], MOOD).f.item())
    assert "1 person (3)" in note
    assert anova.compare(rows, "y", [MOOD], Contrast(MOOD, ("fear",), ("neutral",)))["people"] == 14


def test_values_without_spread_or_cells_without_people_get_no_test():
    rows = study()
    found, (note,) = anova.omnibus(rows.assign(y=0.3 * (rows.mood == "joy")), "y", [MOOD])
    assert not found
    assert "exactly the same" in note
    with pytest.raises(anova.UntestableError, match="every combination of mood and load"):
        anova.omnibus(rows[(rows.mood == "joy") == (rows.load == "low")], "y", [MOOD, LOAD])
    with pytest.raises(anova.UntestableError, match="every level of group"):
        anova.omnibus(rows.assign(y=rows.y.where(rows.group == "control")), "y", [MOOD, GROUP])


def test_a_small_group_with_a_large_spread_is_pointed_out():
    rows = study()
    rows.loc[rows.group == "patient", "y"] *= 4
    assert "smallest group varies" in anova.omnibus(rows, "y", [GROUP])[1][0]


def test_shuffled_conditions_are_significant_one_time_in_twenty():
    rows, random, p = study(), np.random.default_rng(2), []
    places = rows.groupby("person").indices.values()
    moods = rows.mood.to_numpy()
    for _ in range(200):
        shuffled = np.concatenate([random.permutation(moods[own]) for own in places])
        p.append(anova.omnibus(rows.assign(mood=shuffled), "y", [MOOD])[0][0]["p"])
    assert 0.015 < np.mean(np.array(p) < 0.05) < 0.085


def test_holms_correction_is_statsmodels():
    p = [0.04, 0.001, 0.5, 0.03, 0.03]
    rows = with_holm([*({"of": "a", "p": x} for x in p), {"of": "b", "p": 0.04}], "of")
    assert [row["p_holm"] for row in rows] == pytest.approx(
        [*multipletests(p, method="h")[1], 0.04]
    )


def test_a_contrast_is_read_as_people_write_it():
    cue, block = Factor("cue", True, ("CS+", "CS-", "1", "2")), Factor("block", True, ("1", "2"))
    assert read_contrast("cs+ VS CS-", [cue, block]) == Contrast(cue, ("CS+",), ("CS-",))
    assert read_contrast("block: 2 vs 1", [cue, block]) == Contrast(block, ("2",), ("1",))
    assert read_contrast("Fear,joy vs. neutral", [MOOD]).plus == ("fear", "joy")
    for text, cause in (
        ("2 vs 1", "more than one"),
        ("CS+", "no contrast"),
        ("CS+ vs cs+", "both"),
    ):
        with pytest.raises(MonitorError, match=cause):
            read_contrast(text, [cue, block])
