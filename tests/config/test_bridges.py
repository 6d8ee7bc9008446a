import pytest

from monitor.config.study import load_study
from monitor.errors import MonitorError


def bridges(tmp_path, text):
    path = tmp_path / "study.toml"
    path.write_text(f"[[bridges]]\n{text}")
    return load_study(path).bridges


def test_a_bridge_uses_the_pipe_unless_lsl_is_asked_for(tmp_path):
    (piped,) = bridges(tmp_path, 'kind = "e4"\naddress = "00:07:80:00:00:01"')
    (shared,) = bridges(tmp_path, 'kind = "gazepoint"\nlsl = true')
    assert piped.arguments() == ["bridge", "e4", "--pipe", "--address=00:07:80:00:00:01"]
    assert not {"--pipe", "--lan"} & set(shared.arguments())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('kind = "e4"', "needs an address"),
        ('kind = "heart-rate"\nport = 1', "heart-rate has no setting port"),
        ('kind = "e4-server"\ndevice = "a\\r\\npause ON"', "device"),
        ('kind = "gazepoint"\nport = 70000', "port"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(tmp_path, text, message):
    with pytest.raises(MonitorError, match=message):
        bridges(tmp_path, text)
