"""MPI jobs under a real Slurm with two nodes, in which only some ranks may have the profiler."""

import contextlib
from pathlib import Path

import pytest
from harness import DARSHAN, SOURCE, run_command
from lifecycle_jobs import (
    SOURCE_NAME,
    assert_ranks_in_log,
    make_lifecycle_command,
    preload_library,
    read_only_log,
)
from product import compile_with_product
from slurm import SlurmCluster

pytestmark = pytest.mark.requires("slurm")
RANK_COUNT = 4
PLUGINS = {"mpich": "pmi2", "openmpi": "pmix"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.ExitStack() as exit_stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(tmp_path_factory.getbasetemp())  # The hosts share the directories of all tests.
            slurm_cluster = SlurmCluster(exit_stack)
        yield slurm_cluster


def make_profiled_command(mpi, link_mode):
    if link_mode == "preloaded":
        return preload_library(make_lifecycle_command(mpi))
    options = ["--static"] if link_mode == "static" else []
    source = SOURCE / "darshan-test" / SOURCE_NAME
    run_command(DARSHAN, "cc", *options, "--", f"mpicc.{mpi}", "-D_GNU_SOURCE", source, "-o", link_mode)
    return [Path(link_mode).resolve(), "plain"]


def run_job(cluster, mpi, rank_commands, **variables):
    Path("logs").mkdir()
    result = cluster.run_step(
        PLUGINS[mpi], rank_commands, DARSHAN_LOGPATH=Path("logs").resolve(), **variables
    )
    assert result.stdout == ""
    return result


@pytest.mark.parametrize("mpi", PLUGINS)
def test_ranks_reduce_if_all_are_profiled(cluster, mpi):
    commands = [make_profiled_command(mpi, "preloaded")] * RANK_COUNT
    stderr = run_job(cluster, mpi, commands, DARSHAN_INTERNAL_TIMING=1).stderr
    assert "darshan:core_shutdown\t4\t" in stderr, "only the reduction prints its timing"
    assert_ranks_in_log(read_only_log(), RANK_COUNT)


@pytest.mark.parametrize(
    "mpi, link_mode, missing_ranks",
    [
        ("mpich", "preloaded", [0]),
        ("mpich", "dynamic", [2, 3]),
        ("mpich", "static", []),
        ("openmpi", "preloaded", [3]),
        ("openmpi", "static", [0, 2]),
    ],
)
def test_job_has_one_log_whichever_ranks_are_profiled(cluster, mpi, link_mode, missing_ranks):
    profiled, bare = make_profiled_command(mpi, link_mode), make_lifecycle_command(mpi)
    commands = [bare if rank in missing_ranks else profiled for rank in range(RANK_COUNT)]
    assert run_job(cluster, mpi, commands, DARSHAN_ALL_RANKS_PROFILED=1).stderr == ""
    assert_ranks_in_log(read_only_log(), RANK_COUNT, missing_ranks)


def test_ranks_of_all_link_modes_share_one_log(cluster):
    commands = [make_profiled_command("mpich", mode) for mode in ("static", "dynamic", "preloaded")]
    assert run_job(cluster, "mpich", [*commands, commands[0]]).stderr == ""
    assert_ranks_in_log(read_only_log(), RANK_COUNT)


@pytest.mark.requires("slurm_pmi2")
def test_presence_keys_are_exchanged_over_pmi_2(cluster):
    sources = [SOURCE / f"darshan-runtime/mpi/{name}.c" for name in ("presence-pmi", "pmi-client")]
    program = compile_with_product("programs/pmi2-rank.c", *sources, "-lpmi2")
    stdout = cluster.run_step("pmi2", [[program]] * RANK_COUNT).stdout
    assert sorted(stdout.split()) == ["0:1011", "1:", "2:1011", "3:1011"]
