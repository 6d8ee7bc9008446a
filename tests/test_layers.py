"""Imports point down the layers, and the core does no I/O."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "monitor"
LAYERS = [
    {"cli", "__main__", "__init__"},
    {"training"},
    {"study"},
    {"server"},
    {"runtime"},
    {"sources", "outputs", "bridges", "vision", "storage"},
    {"engine"},
    {"features", "calibration"},
    {"signals"},
    {"messages", "settings", "errors", "markers", "streams", "cards"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
CORE = {"engine", "features", "calibration", "signals"}
PURE_MODULES = {
    *("__future__", "bisect", "collections", "dataclasses", "enum", "functools", "itertools"),
    *("logging", "math", "monitor", "numpy", "operator", "pydantic", "statistics", "typing"),
}
IO_CALLS = {
    "open",
    "print",
    "input",
    "load",
    "save",
    "loadtxt",
    "fromfile",
    "read_toml",
    "load_study",
}


def modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        yield path.relative_to(PACKAGE), part, ast.parse(path.read_text(encoding="utf-8"))


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_down_the_layers():
    upward = [
        (str(path), ".".join(name))
        for path, part, tree in modules()
        for name in imported(tree)
        if name[0] == "monitor" and name[1] != "__version__" and DEPTH[name[1]] < DEPTH[part]
    ]
    assert not upward


def test_the_core_imports_and_calls_nothing_that_does_io_or_reads_a_clock():
    impure = []
    for path, part, tree in modules():
        if part in CORE:
            calls = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
            names = {getattr(call, "id", None) or getattr(call, "attr", None) for call in calls}
            outside = {name[0] for name in imported(tree)} - PURE_MODULES
            impure += [(str(path), name) for name in (names & IO_CALLS) | outside]
    assert not impure


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from monitor.cli.main import build_app; build_app()", {"numpy", "pydantic", "asyncio"}),
        (
            "import monitor.live.demo.run, monitor.server.app, monitor.replays.job",
            {"torch", "sklearn", "pandas", "scipy", "cv2", "mediapipe"},
        ),
    ],
    ids=["help", "a live run or a replay"],
)
def test_heavy_packages_stay_out_of(code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert not unwanted & set(loaded.stdout.split())
