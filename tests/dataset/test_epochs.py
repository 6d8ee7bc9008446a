from monitor.contract.markers import Marker
from monitor.dataset.epochs import rated, trials, workloads


def at(t, event, **fields):
    return t, Marker(event=event, **fields)


def stretches(*markers):
    return [(p.start_s, p.end_s, *p.labels.values()) for p in rated(markers)]


def test_a_stress_rating_reaches_back_to_the_last_one_or_to_its_phases_start():
    found = stretches(
        at(50, "phase", name="talk"), at(300, "rating", stress=12), at(420, "rating", stress=0)
    )
    assert found == [(50, 300, 12), (300, 420, 0)]


def test_a_rating_just_after_a_phase_is_about_that_phase():
    found = stretches(
        at(0, "phase", name="talk"), at(200, "phase", name="rest"), at(208, "rating", stress=15)
    )
    assert found == [(0, 200, 15)]


def test_outside_phases_a_rating_reaches_back_two_minutes():
    assert stretches(at(900, "rating", stress=3)) == [(780, 900, 3)]


def test_a_trials_rating_may_come_after_later_trials():
    found = stretches(
        at(1, "trial_start", trial="a"),
        at(4, "trial_start", trial="b"),
        at(8, "trial_end"),
        at(9, "rating", felt_arousal=7),
        at(10, "rating", trial="a", felt_arousal=2),
        at(11, "rating", trial="never shown", felt_arousal=5),
    )
    assert found == [(4, 8, 7), (1, 4, 2)]


def test_unnamed_trials_are_numbered_and_an_unfinished_one_is_left_out():
    markers = [at(1, "trial_start", emotion="Joy"), at(3, "trial_end"), at(5, "trial_start")]
    assert [(trial.name, trial.stimulus) for trial in trials(markers)] == [("1", "happy")]


def test_a_rating_of_an_unfinished_trial_does_not_pass_to_the_one_before():
    markers = at(1, "trial_start"), at(3, "trial_end"), at(5, "trial_start")
    assert stretches(*markers, at(7, "rating", felt_arousal=9)) == []


def test_a_workload_form_is_about_the_last_task_even_in_the_pause_after_it():
    markers = [at(0, "phase", name="talk"), at(200, "phase", name="pause")]
    (found,) = workloads([*markers, at(290, "rating", tlx={"Mental demand": 14, "other": 1})])
    assert (found.start_s, found.end_s, found.labels) == (0, 200, {"tlx_mental": 14})
