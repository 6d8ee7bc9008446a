import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.contract.markers import EMOTIONS, Marker
from monitor.engine.ratings import Ratings

EVEN = [1 / 3] * 3


def after(count, emotion, **scales):
    ratings = Ratings()
    for _ in range(count):
        ratings = ratings.learned(Marker(event="rating", **scales), emotion)
    return ratings


def test_without_a_rating_on_that_scale_nothing_is_adjusted():
    ratings = after(3, "sad", perceived_valence=2, stress=12)
    assert ratings.adjusted("perceived", "valence", "sad", EVEN)
    assert ratings.adjusted("perceived", "valence", "happy", EVEN) is None
    assert ratings.adjusted("perceived", "arousal", "sad", EVEN) is None
    assert ratings.adjusted("felt", "valence", "sad", EVEN) is None


@pytest.mark.parametrize(("rating", "expected"), [(1, 0), (3, 0), (4, 1), (6, 1), (7, 2), (9, 2)])
def test_a_rating_favours_its_class_of_the_paper(rating, expected):
    p = after(1, "sad", perceived_arousal=rating).adjusted("perceived", "arousal", "sad", EVEN)
    assert p.index(max(p)) == expected


def test_steady_ratings_overturn_the_table_and_one_does_not():
    happy = [0.0, 0.24, 0.76]
    once, often = (
        after(count, "happy", perceived_valence=2).adjusted("perceived", "valence", "happy", happy)
        for count in (1, 10)
    )
    assert once[2] > 0.5
    assert often[0] > 0.5


def test_felt_ratings_carry_over_to_other_emotions():
    p = after(5, "fear", felt_arousal=8).adjusted("felt", "arousal", None, EVEN)
    assert p[2] > 0.5


def test_the_sensors_move_a_felt_estimate_however_many_ratings_there_are():
    ratings = Ratings(counts={"felt_arousal": {"other": (300, 400, 300)}})
    assert ratings.adjusted("felt", "arousal", None, [0.1, 0.2, 0.7])[2] > 0.6
    assert ratings.adjusted("felt", "arousal", None, [0.7, 0.2, 0.1])[0] > 0.6


def test_learning_leaves_the_earlier_ratings_as_they_were():
    before = after(1, "sad", felt_valence=2)
    before.learned(Marker(event="rating", felt_valence=9), "sad")
    assert before == after(1, "sad", felt_valence=2)


@given(st.lists(st.tuples(st.sampled_from(EMOTIONS) | st.text() | st.none(), st.floats(1, 9))))
def test_any_history_gives_probabilities_and_a_small_stored_form(history):
    ratings = Ratings()
    for emotion, rating in history:
        marker = Marker(event="rating", felt_valence=rating, perceived_valence=rating)
        ratings = ratings.learned(marker, emotion)
        for kind in ("felt", "perceived"):
            p = ratings.adjusted(kind, "valence", emotion, [0.2, 0.5, 0.3])
            assert min(p) > 0
            assert sum(p) == pytest.approx(1)
    assert all(set(rows) <= {*EMOTIONS, "other"} for rows in ratings.counts.values())
    assert Ratings.model_validate_json(ratings.model_dump_json()) == ratings
