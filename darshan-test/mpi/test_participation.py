"""MPI jobs on one host whose ranks cannot reduce their records, and side effects of the runtime's MPI calls.

A private state directory for a rank simulates a node of its own.
"""

import re
from pathlib import Path

import pytest
from harness import DARSHAN, compile_program, run_command
from jobs import MPI_IMPLEMENTATIONS, ParsedLog, list_state_files, make_launcher_command, make_mpi_command
from lifecycle_jobs import (
    FAST_START_SETTINGS,
    NO_PROOF_SETTINGS,
    assert_ranks_in_log,
    make_lifecycle_command,
    make_log_settings,
    make_mpmd_command,
    preload_library,
    read_only_log,
)
from simulated_ranks import read_transfers

# Open MPI's ranks then leave MPI_Finalize without waiting for each other.
NO_BARRIER_SETTINGS = {"OMPI_MCA_async_mpi_finalize": 1}


def run_job(*command, settings=None, **options):
    return run_command(*command, env=FAST_START_SETTINGS | make_log_settings() | (settings or {}), **options)


def make_node_command(command, node_directory):
    node_directory.mkdir(exist_ok=True)
    return preload_library(command, DARSHAN_MMAP_LOGPATH=node_directory)


def make_two_node_launch(case, state_directory):
    """Returns the command for three Open MPI ranks, of which the last has a node of its own."""
    job = make_lifecycle_command("openmpi", case)
    return make_mpmd_command("openmpi", *(make_node_command(job, state_directory / name) for name in "aab"))


def recover_nodes(state_directory):
    for name in "ab":
        run_command(DARSHAN, "recover", state_directory / name)
    assert list_state_files(state_directory) == []


@pytest.mark.parametrize("mpi, missing_rank", [("openmpi", 0), ("mpich", 2)])
def test_job_with_disabled_rank_has_one_log(mpi, missing_rank, state_directory):
    job = make_lifecycle_command(mpi)
    commands = [preload_library(job)] * 3
    commands[missing_rank] = preload_library(job, DARSHAN_DISABLE=1)
    assert (
        run_job(*make_mpmd_command(mpi, *commands), settings={"DARSHAN_ALL_RANKS_PROFILED": 1}).stderr == ""
    )
    assert_ranks_in_log(read_only_log(), 3, [missing_rank])
    assert list_state_files(state_directory) == []


@pytest.mark.parametrize("trace", ["exact", "pattern"])
def test_merged_parts_equal_the_reduction(trace, state_directory):
    def profile_job(log, settings):
        job = make_mpi_command("openmpi", "posix_and_mpiio")
        commands = [make_node_command(job, state_directory / name) for name in "abab"]
        settings |= {
            "DXT_ENABLE_IO_TRACE": 1,
            "DARSHAN_LOGFILE": log,
            "DARSHAN_TRACE": trace,
            "DARSHAN_INTERNAL_TIMING": 1,
        }
        has_reduced = (
            "core_shutdown" in run_job(*make_mpmd_command("openmpi", *commands), settings=settings).stderr
        )
        counters = {
            key[:3]: {
                name: value
                for name, value in record.items()
                if not re.search("_F_|EST_|_TIME_SIZE|MEM_NOT", name)
            }
            for key, record in ParsedLog(log).records.items()
            if key[0] in ("POSIX", "MPI-IO")
        }
        assert counters["POSIX", "shared", -1]["POSIX_BYTES_WRITTEN"] == 10000
        return has_reduced, counters, sorted(read_transfers(log), key=str)

    has_reduced, *expected = profile_job("reduced.darshan", {})
    assert has_reduced
    assert len(expected[1]) > 10
    assert profile_job("merged.darshan", dict(NO_PROOF_SETTINGS)) == (False, *expected)


def test_log_is_complete_although_launcher_kills_ranks_after_finalize(state_directory):
    run_job(
        *make_two_node_launch("fail_after_finalize", state_directory), settings=NO_PROOF_SETTINGS, status=3
    )
    assert_ranks_in_log(read_only_log(), 3)


def test_rank_that_misses_the_timeout_is_added_to_the_log(state_directory):
    result = run_job(*make_two_node_launch("finalize_late", state_directory), settings=NO_BARRIER_SETTINGS)
    assert result.stderr == ""
    assert_ranks_in_log(read_only_log(), 3)


def test_rank_that_exits_without_finalize_does_not_hang_job():
    job = preload_library(make_lifecycle_command("openmpi", "skip_finalize_on_last_rank"))
    settings = NO_BARRIER_SETTINGS | {"OMPI_MCA_orte_allowed_exit_without_sync": 1}
    run_job(*make_launcher_command("openmpi", 2), *job, settings=settings)
    run_command(DARSHAN, "recover")
    log = read_only_log()
    assert_ranks_in_log(log, 2)
    assert log.metadata["ending"] == "unfinished"


def test_recover_combines_parts_and_state_files_of_aborted_job(state_directory):
    run_job(*make_two_node_launch("abort_late", state_directory), settings=NO_PROOF_SETTINGS, status=3)
    recover_nodes(state_directory)
    log = read_only_log()
    assert_ranks_in_log(log, 3)
    assert log.metadata["ending"] == "MPI_Abort 3"


def test_recover_finds_the_log_that_another_node_has_named(state_directory):
    Path("logs").mkdir()
    job = make_mpi_command("openmpi", "kill_last_rank")
    launch = make_mpmd_command("openmpi", *(make_node_command(job, state_directory / name) for name in "ab"))
    settings = FAST_START_SETTINGS | NO_PROOF_SETTINGS | {"DARSHAN_LOGPATH": Path("logs").resolve()}
    run_command(*launch, env=settings, status=128 + 9)
    recover_nodes(state_directory)
    assert read_only_log().get_ranks("POSIX", "shared") == [-1]


def test_recover_rejects_truncated_part(state_directory):
    job = make_lifecycle_command("openmpi")
    run_job(*make_mpmd_command("openmpi", preload_library(job), job), settings=NO_BARRIER_SETTINGS)
    assert_ranks_in_log(ParsedLog("logs/job.darshan"), 2, [1])
    (part,) = Path("logs").glob(".*/*.part")
    content = part.read_bytes()
    part.write_bytes(content[:-64])
    assert "the member at offset 0 has size" in run_command(DARSHAN, "recover", status=1).stderr
    part.write_bytes(content)
    run_command(DARSHAN, "recover", "logs")
    assert_ranks_in_log(read_only_log(), 2, [1])
    assert list_state_files(state_directory) == []


def test_session_around_world_model_gives_one_log():
    job = preload_library(make_lifecycle_command("mpich", "inside_session"))
    result = run_job(*make_launcher_command("mpich", 2), *job)
    assert (result.stdout, result.stderr) == ("", "")
    assert_ranks_in_log(read_only_log(), 2)


def test_ranks_of_unsupported_mpi_library_share_one_log():
    library = compile_program("programs/unsupported-mpi.c", "-shared", "-fPIC")
    job = compile_program("programs/unsupported-mpi.c", "-DPROGRAM", library)
    run_job(*make_launcher_command("mpich", 3), *preload_library([job]))
    log = ParsedLog(*Path("logs").glob("*.darshan"))
    assert log.header["nprocs"] == "3"
    assert log.get_ranks("POSIX", "out") == [-1]
    assert log.get_bytes_written("out") == 300


def test_spawned_world_gets_its_own_log():
    job = make_lifecycle_command("openmpi", "spawn_second_world")
    settings = NO_PROOF_SETTINGS | {"OMPI_MCA_btl": "self,tcp"}
    run_job(*preload_library([*make_launcher_command("openmpi", 2), *job]), settings=settings)
    logs = sorted(map(ParsedLog, Path("logs").iterdir()), key=lambda log: log.header["nprocs"])
    assert len(logs) == 2
    assert_ranks_in_log(logs[0], 2)
    assert_ranks_in_log(logs[1], 3)


@pytest.mark.parametrize("mpi", MPI_IMPLEMENTATIONS)
def test_status_of_file_operation_is_not_marked_canceled(mpi):
    result = run_job(*preload_library(make_lifecycle_command(mpi, "print_file_status")))
    assert result.stdout == "canceled: 0\n"
    assert read_only_log().sum_counter("shared", "MPIIO_BYTES_READ") == 4


def test_init_leaves_old_environment_array_intact():
    run_job(*preload_library(make_lifecycle_command("mpich", "check_environment_array")))
    assert read_only_log().get_bytes_written("shared") == 100
