"""Locations of the source tree, the build tree and the installation under test.

TEST_PREFIX selects the installation and TEST_BUILD_DIR the build tree. With TEST_PREFIX alone there is no
build tree. With neither, both are those that maint/build creates.
"""

import os
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
HAS_BUILD_TREE = "TEST_BUILD_DIR" in os.environ or "TEST_PREFIX" not in os.environ
BUILD = Path(os.environ.get("TEST_BUILD_DIR", SOURCE / "build")).resolve()
PREFIX = Path(os.environ.get("TEST_PREFIX", BUILD / "prefix")).resolve()
# Optional data that is not part of the repository: logs written by upstream Darshan, and reference tables.
EXTERNAL_DATA = SOURCE.parent / "shared"
# The script that defines the `module` command. Set TEST_MODULE_INIT to test another installation of Lmod or
# Environment Modules.
MODULE_INIT_SCRIPT = Path(os.environ.get("TEST_MODULE_INIT", "/usr/share/lmod/lmod/init/bash"))


def get_build_setting(name):
    """Returns a value that the installation was configured with, such as "libdir" or "log-path"."""
    path = PREFIX / "share/darshan/build-settings"
    if not path.is_file():
        raise pytest.UsageError(f"no installation in {PREFIX}: {path} is missing; build, or set TEST_PREFIX")
    return dict(line.split("=", 1) for line in path.read_text().splitlines() if line[0] != "#")[name]
