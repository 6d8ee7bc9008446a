import shutil

import pytest

from monitor.training.replayed import FEATURE_CODE, code_stamp

stamp = code_stamp.__wrapped__


@pytest.fixture
def package(tmp_path):
    for part in (*FEATURE_CODE.split(), "sensors/eye/pupil", "server"):
        (tmp_path / part).mkdir(parents=True)
        (tmp_path / part / "code.py").write_text("LIMIT = 1")
    return tmp_path


@pytest.mark.parametrize(("part", "counts"), [("sensors/eye/pupil", True), ("server", False)])
def test_the_stamp_follows_feature_code_however_deep_and_no_other(package, part, counts):
    before = stamp(package)
    (package / part / "code.py").write_text("LIMIT = 2")
    assert (stamp(package) != before) == counts


def test_a_listed_package_that_has_moved_is_named(package):
    shutil.rmtree(package / "dsp")
    with pytest.raises(RuntimeError, match="lists dsp"):
        stamp(package)
