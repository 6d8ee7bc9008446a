import pytest

from monitor.config.study import Study, load_study
from monitor.errors import MonitorError


def written(tmp_path, text):
    path = tmp_path / "study.toml"
    path.write_bytes(text.encode())
    return path


def test_a_file_from_notepad_loads_and_its_paths_start_beside_it(tmp_path):
    study = load_study(
        written(tmp_path, '\ufeffdata_dir = "data"\r\n[screen]\r\nwidth_cm = 40\r\n')
    )
    assert study.data_dir == tmp_path / "data"
    assert study.screen.width_cm == 40 and study.screen.assumed


def test_options_override_the_file_and_leave_the_rest(tmp_path):
    study = load_study(written(tmp_path, 'station = "a"\n[server]\nhost = "::1"\nport = 1'))
    study = study.overridden(station=None, server__port=2)
    assert (study.station, study.server.host, study.server.port) == ("a", "::1", 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[screen]\nwidht_cm = 50", 'screen: no such setting as "widht_cm"; try width_cm'),
        ("[Screen]", "try screen"),
        ('[room]\nstation = "a"', "there are lux, temp_c"),
        ('[bridges]\nkind = "e4"', "double brackets"),
        (r'data_dir = "C:\Users"' + "\n", "single quotes"),
        (r'data_dir = "D:\temp\new"', "single quotes"),
        ("station = “a”\n", "straight quotes"),
        ("station = booth\n", "text needs quotes"),
        ("[screen]\ndistance_cm = -1", "screen.distance_cm"),
        ("[screen]\nwidth_cm = 53,1", "line 2.*decimal point"),
        ('[streams.skin]\nname = "x"', "the roles are eda"),
        ('[streams.eda]\nunit = "volts"', "the units of eda are .*kohm"),
        ('station = "a/b"', "station"),
        ('[markers]\na = { event = "note" }\nA = { event = "phase" }', "letter case"),
        ("a = " + "[" * 100_000, "not valid TOML"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_setting_is_named(tmp_path, text, cause):
    with pytest.raises(MonitorError, match=cause):
        load_study(written(tmp_path, text))


def test_a_bad_option_is_named():
    with pytest.raises(MonitorError, match=r"server\.port"):
        Study().overridden(server__port=70_000)
