import json

import pytest

from monitor.contract.markers import Marker, left_out_notes, parse_marker
from monitor.errors import MonitorError
from monitor.store.journal import Marked


def test_case_spelling_and_numbers_do_not_matter():
    text = ' {"Event": "Trial_Start", "trial": 7.0, "emotion": "ANGER"}\n'
    assert parse_marker(text) == Marker(event="trial_start", trial="7", emotion="angry")


def test_a_labs_code_is_mapped_and_other_text_is_a_note():
    mapping = {"S 1": Marker(event="trial_end")}
    assert parse_marker("s 1", mapping).event == "trial_end"
    assert parse_marker("S 2", mapping) == Marker(event="note", text="S 2")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"event": "rating", "trial": [7], "felt_valence": 2}', "trial"),
        ('{"event": "light_step", "brightness": NaN}', "brightness"),
        ('{"event": "launch"}', "event"),
        ('{"event": "light_step"}', "brightness"),
        ('{"event": ', "not valid JSON"),
        ("x" * 1_000_000, "limit of 16384"),
        ('{"a":' + "[" * 5000, "more than 600"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_marker_is_refused_with_its_cause(text, cause):
    with pytest.raises(MonitorError, match=cause):
        parse_marker(text)


def test_a_labs_own_fields_come_back_from_the_journal():
    own = '"Condition": "hard", "block": 3, "rt": 0.5, "correct": true, "keys": ["a"], "x": NaN'
    marker = parse_marker(f'{{"event": "trial_end", {own}}}')
    stored = Marked(t=0, at=0, marker=marker).model_dump_json(exclude_none=True)
    kept = Marked.model_validate_json(stored).marker.own_fields
    assert kept == {"condition": "hard", "block": 3, "rt": 0.5, "correct": True, "keys": '["a"]'}


def test_own_fields_past_a_limit_are_left_out_with_a_note():
    own = {"long": "x" * 2001, "n" * 65: 1} | {f"f{n}": n for n in range(70)}
    marker = parse_marker(json.dumps({"event": "trial_end"} | own))
    assert len(marker.own_fields) == 62
    assert all(limit in marker.left_out for limit in ("2000", "1 to 64", "more than 64"))


def test_a_bad_field_costs_only_that_field_and_leaves_a_note():
    rating = parse_marker('{"event": "rating", "felt_valence": 12, "felt_arousal": 3}')
    assert (rating.felt_valence, rating.felt_arousal) == (None, 3)
    hull = [[0, 0], [1, 0], [1, 1]]
    start = parse_marker(
        json.dumps({"event": "trial_start", "regions": {"ear": hull, "nose": hull}})
    )
    assert list(start.regions) == ["nose"]
    first, second = left_out_notes([(1, start), (4, rating), (9, rating)])
    assert "regions.ear" in first
    assert ": 2. The first is at 4.0 s (felt_valence" in second


def test_a_pattern_fills_fields_from_a_labs_code():
    mapping = {
        "start {name}": Marker(event="phase"),
        "start all": Marker(event="baseline_start"),
        "T{trial}/{condition}/{block} (on)": Marker(event="trial_start", emotion="sad"),
    }
    assert parse_marker("Start Task 1", mapping) == Marker(event="phase", name="Task 1")
    assert parse_marker("start all", mapping).event == "baseline_start"
    assert parse_marker("T07/hard/2 (on)", mapping) == Marker(
        event="trial_start", emotion="sad", trial="07", condition="hard", block=2
    )
    assert parse_marker("T" + "/" * 16_000, mapping).event == "note"
