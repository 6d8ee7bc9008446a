from monitor.contract.markers import Marker
from monitor.dataset.epochs import phases, rated, rests, trials, workloads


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


def test_ratings_that_name_a_short_phase_are_about_it_without_the_time_spent_answering():
    markers = [
        at(0, "phase", name="before"),
        at(100, "phase", name="sums"),
        at(119, "rating", phase="sums", stress=4, asked_s_ago=4),
        at(134, "phase_end"),
        at(170, "rating", phase="sums", stress=9, asked_s_ago=36),
        at(171, "phase", name="next"),
        at(200, "rating", phase="Sums", tlx={"effort": 3}),
    ]
    assert stretches(*markers) == [(100, 115, 4), (119, 134, 9)]
    assert [one.edges_s for one in workloads(markers)] == [(100, 134)]


def test_phases_with_named_ends_nest_and_those_that_share_a_name_stay_apart():
    markers = [
        at(0, "phase", name="all", group="b"),
        at(1, "phase", name="rest"),
        at(2, "phase_end", name="rest", completed=False),
        at(3, "phase", name="Rest"),
        at(4, "phase_end", score=7),
        at(5, "phase_end", name="all"),
        at(6, "phase_end", name="never begun"),
    ]
    assert [(*p.edges_s, p.repeat, p.completed, p.factors) for p in phases(markers)] == [
        (0, 5, 1, True, {"group": "b"}),
        (1, 2, 1, False, {}),
        (3, 4, 2, True, {"score": 7}),
    ]


def test_a_trial_has_the_own_fields_of_every_marker_about_it():
    first, second = trials(
        [
            at(1, "trial_start", trial="a", condition="hard"),
            at(2, "trial_end", rt=0.4),
            at(3, "trial_start", trial="b", phase="recall"),
            at(4, "trial_end"),
            at(5, "rating", felt_arousal=3, sure=True),
            at(6, "note", trial="a", correct=1, condition="other"),
        ]
    )
    assert first.factors == {"condition": "hard", "rt": 0.4, "correct": 1}
    assert second.factors == {"sure": True, "phase": "recall"}


def test_what_was_broken_off_or_begun_again_is_not_completed():
    markers = [
        at(1, "trial_start", trial="1"),
        at(2, "trial_start", trial="1"),
        at(3, "trial_end"),
        at(4, "trial_start", trial="2"),
        at(5, "trial_end", completed=False),
        at(6, "baseline_start"),
        at(7, "baseline_end", completed=False),
    ]
    assert [trial.completed for trial in trials(markers)] == [False, True, False]
    assert rests(markers) == []


def test_a_trial_is_practice_by_its_name_or_by_its_own_field():
    starts = [{"trial": "Practice 1"}, {"practice": True}, {"practice": "no"}, {"practice": 0}, {}]
    markers = [(t, Marker(event="trial_start", **fields)) for t, fields in enumerate(starts)]
    found = trials([*markers, (9, Marker(event="trial_end"))])
    assert [trial.practice for trial in found] == [True, True, False, False, False]
