"""Every platform and version of Python that the README names installs without a compiler.

This asks the package index, so it is not part of the suite. `make test-wheels` runs it.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
README = " ".join((ROOT / "README.md").read_text("utf-8").split())
OLDEST_MACOS = re.search(r"macOS (\d+) or later", README)[1]
FIRST, LAST = map(int, re.search(r"Python 3\.(\d+) to 3\.(\d+)", README).groups())
PYTHONS = [f"3.{minor}" for minor in range(FIRST, LAST + 1)]
HAS_CAMERA = {
    "x86_64-pc-windows-msvc": True,
    "aarch64-apple-darwin": True,
    "x86_64-apple-darwin": False,
    "x86_64-manylinux_2_28": True,
    "aarch64-manylinux_2_28": False,
}


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("platform", HAS_CAMERA)
def test_our_pins_have_wheels(platform, python):
    command = [sys.executable, "-m", "uv", "pip", "compile", "--only-binary", ":all:"]
    command += ["pyproject.toml", "-c", "constraints.txt", "--extra", "stats", "--extra", "cluster"]
    command += ["--python-platform", platform, "--python-version", python]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{OLDEST_MACOS}.0"}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert ("mediapipe==" in done.stdout) == HAS_CAMERA[platform]
    assert "pytest==" not in done.stdout


def test_the_install_command_takes_one_of_those_pythons():
    assert re.search(r"uv tool install --python (\S+) -c constraints.txt", README)[1] in PYTHONS
