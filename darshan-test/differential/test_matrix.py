"""Other projects' test suites behave the same bare, preloaded and under `darshan run`."""

from pathlib import Path

import pytest
from comparison import Comparison
from environments import ENVIRONMENTS
from requirements import skip_unless
from suites import SUITES
from sweeps import IS_EXHAUSTIVE

SAMPLE_MATRIX = {"host": "coreutils cpython-sample h5py-sample mpi4py-sample stress-files"}
COMPLETE_MATRIX = {
    "host": "coreutils cpython-files hdf5 stress-files stress-limits stress-processes",
    "glibc2.31": "coreutils cpython-files cpython-processes cpython-signals stress-files stress-processes",
    "glibc2.41": """coreutils cpython-files cpython-io cpython-processes cpython-signals glib stress-files
        stress-processes""",
    "glibc2.28-mpich4-hdf1.12": "coreutils h5py h5py-mpi mpi4py numpy",
    "openmpi4-hdf1.10": "h5py mpi4py netcdf4",
    "openmpi5-hdf1.14": "h5py h5py-mpi mpi4py netcdf4",
    "mpich5-hdf2": "h5py mpi4py netcdf4 pytables",
}
ROWS = [
    (environment_name, suite_name)
    for environment_name, suite_names in (COMPLETE_MATRIX if IS_EXHAUSTIVE else SAMPLE_MATRIX).items()
    for suite_name in suite_names.split()
]


@pytest.mark.requires("sandbox")
@pytest.mark.parametrize(("environment_name", "suite_name"), ROWS)
def test_profiler_does_not_change_suite(environment_name, suite_name, report_counts):
    environment, suite = ENVIRONMENTS[environment_name], SUITES[suite_name]
    environment.install()
    is_host = environment_name == "host"
    if is_host:
        skip_unless(*suite.host_requirements)
    # The host's packages can change at any time, so their bare results are not kept.
    comparison = Comparison(suite, environment, Path.cwd() if is_host else environment.directory)
    differences = comparison.compare_profiled_modes()
    counts = {**comparison.get_counts(), "differences": len(differences)}
    report_counts(f"matrix: {environment_name} {suite_name}", **counts)
    report_counts("matrix: total", rows=1, **counts)
    if differences:
        pytest.fail("\n".join([f"the runs are in {Path.cwd()}", *differences[:60]]), pytrace=False)
