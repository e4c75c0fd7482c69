"""The pins, and what run_all.sh says before it installs them."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def pins(python, platform):
    lines = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    where = {"python_full_version": python, "python_version": python[:4], "sys_platform": platform}
    applying = [pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate(where)]
    return {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in applying}


@pytest.mark.parametrize("platform", ["linux", "darwin"])
@pytest.mark.parametrize("python", ["3.14.0", "3.15.0"])
def test_the_pins_meet_every_declared_dependency(python, platform):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    pinned = pins(python, platform)
    for needed in map(Requirement, project["dependencies"] + extras):
        assert pinned[canonicalize_name(needed.name)] in needed.specifier


@pytest.mark.parametrize("version", [(3, 9, 6), (3, 13, 9)])
def test_an_older_python_is_refused_before_anything_is_installed(tmp_path, version):
    for name in ("run_all.sh", "requirements.txt", "pyproject.toml", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "import sys; sys.version_info = {version}; $2"\n')
    python.chmod(0o755)
    env = {"PATH": os.environ["PATH"], "PYTHON": str(python)}
    done = subprocess.run(["bash", tmp_path / "run_all.sh"], env=env, capture_output=True, text=True)
    assert done.returncode == 1 and "Python 3.14 or later is needed" in done.stderr
    assert not (tmp_path / ".venv").exists()
