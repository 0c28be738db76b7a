"""Defines the requirements that a test may have on its environment, and the skip reason of each.

A test declares requirements with `@pytest.mark.requires("root", ...)`, or calls `skip_unless("root", ...)`.
"""

import functools
import importlib.util
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from paths import EXTERNAL_DATA, HAS_BUILD_TREE, MODULE_INIT_SCRIPT, get_build_setting


@dataclass(frozen=True)
class Requirement:
    skip_reason: str
    is_met: Callable[[], bool]
    # True if maint/test cannot install the requirement. Any other skip fails a run with --strict-skips.
    is_skip_expected: bool = False


def probe_command(*command):
    environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    result = subprocess.run(["env", *command], env=environment, capture_output=True, check=False)
    return result.returncode == 0


def can_create_virtual_hosts():
    script = "ip link add type bridge && ip link add type veth"
    return probe_command("unshare", "--net", "--mount", "--uts", "sh", "-c", script)


def can_create_sandbox():
    return probe_command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true")


def can_run_slurm():
    programs = ["/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/munged", "/usr/bin/srun"]
    return (
        is_requirement_met("root")
        and is_requirement_met("virtual_hosts")
        and all(map(shutil.which, programs))
    )


def can_open_perf_events():
    return os.geteuid() == 0 or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 2


def require_program(name):
    return Requirement(f"requires {name} on PATH", lambda: bool(shutil.which(name)))


def require_file(description, pattern):
    return Requirement(f"requires {description} (/{pattern})", lambda: any(Path("/").glob(pattern)))


def require_python_module(name):
    return Requirement(f"requires the Python module {name}", lambda: bool(importlib.util.find_spec(name)))


# harness.py skips a test whose command line names one of these programs if the program is not installed.
OPTIONAL_PROGRAMS = [
    *(f"{name}.{mpi}" for name in ("mpicc", "mpicxx", "mpif90", "mpiexec") for mpi in ("openmpi", "mpich")),
    *("autoreconf", "chromium", "clang", "cmake", "g++", "gfortran", "groff", "h5dump", "strace"),
    *("bwrap", "micromamba", "mmdebstrap", "musl-gcc", "stress-ng", "valgrind"),
]
PYTHON_MODULES = ["darshan", "duckdb", "h5py", "netCDF4", "perfetto", "playwright", "tables"]

REQUIREMENTS = {
    "root": Requirement("requires root", lambda: os.geteuid() == 0),
    "mount_namespace": Requirement(
        "requires permission to create a mount namespace", lambda: probe_command("unshare", "--mount", "true")
    ),
    "virtual_hosts": Requirement(
        "requires network, mount and UTS namespaces with bridge and veth devices", can_create_virtual_hosts
    ),
    "sandbox": Requirement("requires bwrap, and permission to create user namespaces", can_create_sandbox),
    "fuse": Requirement("requires access to /dev/fuse", lambda: os.access("/dev/fuse", os.R_OK | os.W_OK)),
    "perf_events": Requirement("requires root or kernel.perf_event_paranoid <= 2", can_open_perf_events),
    "build_tree": Requirement("requires the build tree (TEST_BUILD_DIR)", lambda: HAS_BUILD_TREE),
    "module_command": Requirement("requires Lmod, or TEST_MODULE_INIT", MODULE_INIT_SCRIPT.is_file),
    "i386_libc": require_file("a 32-bit glibc", "lib/ld-linux.so.2"),
    "mumps_seq": require_file("the MPI stubs of sequential MUMPS", "usr/lib/*/libmpiseq*.a"),
    "libseccomp": require_file("libseccomp", "usr/include/seccomp.h"),
    "slurm": Requirement("requires root, virtual hosts, Slurm and MUNGE", can_run_slurm),
    "slurm_pmi2": require_file("Slurm's PMI-2 library", "usr/include/slurm/pmi2.h"),
    "tzdata": require_file("the time zone database", "usr/share/zoneinfo/Asia/Tokyo"),
    "cpython_tests": require_file("CPython's test suite", "usr/lib/python3*/test/test_os.py"),
    "no_default_log_path": Requirement(
        "requires an installation configured without --with-log-path",
        lambda: not get_build_setting("log-path"),
    ),
    "debian_h5py": require_file("Debian's h5py", "usr/lib/python3/dist-packages/h5py"),
    "debian_mpi4py": require_file("Debian's mpi4py", "usr/lib/python3/dist-packages/mpi4py"),
    "hdf5_test_programs": Requirement(
        "requires HDF5's test programs in TEST_HDF5_PROGRAM_DIR",
        lambda: "TEST_HDF5_PROGRAM_DIR" in os.environ,
        is_skip_expected=True,
    ),
    "upstream_logs": Requirement(
        "requires logs written by upstream Darshan in ../shared/logs",
        (EXTERNAL_DATA / "logs").is_dir,
        is_skip_expected=True,
    ),
    "reference_data": Requirement(
        "requires the reference data in ../shared/spec and ../shared/yardstick",
        lambda: (EXTERNAL_DATA / "spec").is_dir() and (EXTERNAL_DATA / "yardstick").is_dir(),
        is_skip_expected=True,
    ),
    **{name: require_program(name) for name in OPTIONAL_PROGRAMS},
    **{f"python:{name}": require_python_module(name) for name in PYTHON_MODULES},
}


@functools.cache
def is_requirement_met(name):
    return REQUIREMENTS[name].is_met()


def skip_unless(*names):
    """Skips the current test, or the module being imported, unless all the named requirements are met."""
    for name in names:
        if not is_requirement_met(name):
            pytest.skip(REQUIREMENTS[name].skip_reason, allow_module_level=True)
