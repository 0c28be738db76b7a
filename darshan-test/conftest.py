"""Environment and fixtures that apply to every test."""

import os
import shlex
import tempfile
from pathlib import Path

import pytest
from paths import get_build_setting

# Variables that environment modules or a parent make may have set, and that would change the test results.
INHERITED_PREFIXES = ("DARSHAN_", "DXT_")
INHERITED_VARIABLES = [
    *("LD_PRELOAD", "OMPI_MCA_orte_launch_agent", "PRTE_MCA_prte_launch_agent"),
    *("MAKEFLAGS", "MAKELEVEL", "MFLAGS"),
]


def reset_environment():
    removed_names = [*INHERITED_VARIABLES, *get_build_setting("log-path-by-env").split(",")]
    for name in list(os.environ):
        if name in removed_names or name.startswith(INHERITED_PREFIXES):
            del os.environ[name]
    # Containers often have only root, and fewer cores than a test has ranks.
    os.environ.update(
        OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1", OMPI_MCA_rmaps_base_oversubscribe="1"
    )


def add_mpi_commands(directory):
    """Provides Debian's names, such as mpicc.mpich, for the MPI in TEST_OPENMPI_BINDIR or TEST_MPICH_BINDIR."""
    for mpi in "openmpi", "mpich":
        if bindir := os.environ.get(f"TEST_{mpi.upper()}_BINDIR"):
            for name in "mpicc", "mpicxx", "mpif90", "mpiexec":
                script = directory / f"{name}.{mpi}"
                script.write_text(f'#!/bin/sh\nexec {shlex.quote(f"{bindir}/{name}")} "$@"\n')
                script.chmod(0o755)
            os.environ["PATH"] = f"{directory}:{os.environ['PATH']}"


def pytest_configure(config):
    """Prepares the environment in the main process. The xdist workers inherit it."""
    if hasattr(config, "workerinput"):
        return
    run_directory = tempfile.TemporaryDirectory(prefix="test-run-")
    config.add_cleanup(run_directory.cleanup)
    reset_environment()
    add_mpi_commands(Path(run_directory.name))
    os.environ["TEST_OBJECT_DIR"] = run_directory.name  # for support/product.py


@pytest.fixture(autouse=True)
def state_directory(tmp_path, tmp_path_factory, monkeypatch):
    """Starts each test in an empty directory, and returns the test's private directory for state files."""
    directory = tmp_path_factory.mktemp("state")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DARSHAN_MMAP_LOGPATH", str(directory))
    return directory


@pytest.fixture(autouse=True)
def redirect_site_logs(tmp_path_factory, monkeypatch):
    """Overrides the installation's default log directory, so that no test writes into a site's logs."""
    if get_build_setting("log-path"):
        monkeypatch.setenv("DARSHAN_LOGPATH", str(tmp_path_factory.mktemp("site-logs")))
