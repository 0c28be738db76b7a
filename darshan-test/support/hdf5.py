"""Finds the HDF5 libraries to test: Debian's two builds, the copies in wheels, and HDF5_PREFIXES."""

import importlib.util
import os
from pathlib import Path

from harness import run_command

SYSTEM_PREFIX = ""  # selects one of Debian's builds
HDF5_PREFIXES = [SYSTEM_PREFIX, *os.environ.get("HDF5_PREFIXES", "").split()]


def get_hdf5_flags(prefix=SYSTEM_PREFIX, system_build="openmpi"):
    if prefix:
        return [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lhdf5"]
    return run_command("pkg-config", "--cflags", "--libs", f"hdf5-{system_build}").stdout.split()


def find_bundled_hdf5(package):
    """Returns the path of the HDF5 library that the wheel of `package` contains."""
    site_packages = Path(importlib.util.find_spec(package).origin).parent.parent
    return next((site_packages / f"{package.lower()}.libs").glob("libhdf5-*"))
