import ast
import re
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import run

PROJECT = tomllib.loads((run.ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def test_the_dependencies_are_what_the_source_imports():
    imported = set()
    for path in [*run.ROOT.glob("engine/**/*.py"), *run.ROOT.glob("gui/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, "engine", "gui", "resources"}
    providers = metadata.packages_distributions()
    needed = names(providers[module][0] for module in imported)
    assert needed - {"shiboken6"} == names(PROJECT["dependencies"])  # PySide6 brings Shiboken.


@pytest.mark.parametrize("python", ["3.11", "3.14", "3.15"])
def test_each_requirement_has_one_pin_that_it_accepts(python):
    lines = run.CONSTRAINTS.read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    pins = [
        pin for pin in pins if not pin.marker or pin.marker.evaluate({"python_version": python})
    ]
    extras = PROJECT["optional-dependencies"]
    for line in [*PROJECT["dependencies"], *extras["test"], *extras["lint"], *extras["bundle"]]:
        [pin] = (pin for pin in pins if names([pin.name]) == names([line]))
        assert str(pin.specifier).removeprefix("==") in Requirement(line).specifier


def test_a_wheel_carries_every_kind_of_resource():
    settings = tomllib.loads((run.ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    folder = run.ROOT / "resources"
    packed = {p for pattern in settings["package-data"]["resources"] for p in folder.glob(pattern)}
    assert {path for path in folder.rglob("*.*") if ".py" not in path.suffix} == packed


def test_choosing_between_window_and_command_needs_only_the_standard_library():
    code = "import run; print(run.opens_window([]), run.opens_window(['detect', 'a.csv']))"
    command = [sys.executable, "-S", "-c", code]
    assert subprocess.check_output(command, cwd=run.ROOT / "packaging").split() == [
        b"True",
        b"False",
    ]


@pytest.mark.parametrize(
    ("manager", "line"),
    [
        ("apt", "sudo apt install libabsent1"),
        ("dnf", "sudo dnf install 'libabsent.so.1()(64bit)'"),
        ("pacman", "sudo pacman -S absent"),
    ],
)
def test_a_missing_library_is_named_with_its_install_line(monkeypatch, manager, line):
    monkeypatch.setattr(run.shutil, "which", lambda name: name == manager)
    monkeypatch.setattr(run.sys, "platform", "linux")
    with pytest.raises(SystemExit, match=rf"(?s)libabsent\.so\.1.*{re.escape(line)}"):
        run.require([run.Need("libabsent.so.1", "libabsent1", "absent")])


@pytest.mark.parametrize(
    ("variables", "needs_x11"),
    [
        ({}, True),
        ({"WAYLAND_DISPLAY": "wayland-0"}, False),
        ({"WAYLAND_DISPLAY": "wayland-0", "QT_QPA_PLATFORM": "xcb"}, True),
        ({"QT_QPA_PLATFORM": "offscreen"}, False),
    ],
)
def test_only_x11_needs_its_libraries(monkeypatch, variables, needs_x11):
    monkeypatch.setattr(run.os, "environ", variables)
    assert (run.X11_LIBRARIES[0] in run.window_needs()) == needs_x11
