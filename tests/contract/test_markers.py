import pytest

from monitor.contract.markers import Marker, parse_marker
from monitor.errors import MonitorError


def test_case_spelling_numbers_and_a_labs_own_fields_do_not_matter():
    text = ' {"Event": "Trial_Start", "trial": 7.0, "emotion": "ANGER", "block": 3}\n'
    assert parse_marker(text) == Marker(event="trial_start", trial="7", emotion="angry")


def test_a_labs_code_is_mapped_and_other_text_is_a_note():
    mapping = {"S 1": Marker(event="trial_end")}
    assert parse_marker("s 1", mapping).event == "trial_end"
    assert parse_marker("S 2", mapping) == Marker(event="note", text="S 2")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"event": "rating", "felt_valence": 12}', "felt_valence"),
        ('{"event": "context", "brightness": NaN}', "brightness"),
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
