"""MPI jobs on one host, with Open MPI and with MPICH. The cases are those of programs/mpi-jobs.c."""

import collections
import json
import statistics
from pathlib import Path

import pytest
from harness import DARSHAN, PRELOAD_LIBRARY, compile_program, run_command
from jobs import (
    MPI_IMPLEMENTATIONS,
    SYSTEM_PYTHON,
    ParsedLog,
    list_state_files,
    make_launcher_command,
    make_mpi_command,
    make_preload_prefix,
    profile_command,
    read_site_logs,
)

for_each_mpi = pytest.mark.parametrize("mpi", MPI_IMPLEMENTATIONS)
for_each_mpiio = pytest.mark.parametrize(
    "mpi, io_component", [("openmpi", "ompio"), ("openmpi", "romio321"), ("mpich", "")]
)
for_each_nesting = pytest.mark.parametrize("is_inside_launcher", [False, True])


def assert_uneven_job(log, rank_count):
    """Checks the records that the case "uneven" of mpi-jobs.c produces with `rank_count` ranks."""
    assert log.header["nprocs"] == str(rank_count)
    assert log.get_ranks("POSIX", "shared") == [-1]
    assert log.get_bytes_written("shared") == 500 * rank_count * (rank_count + 1)
    assert log.get_ranks("POSIX", "even") == list(range(0, rank_count, 2))
    for rank in range(rank_count):
        assert log.get_ranks("POSIX", f"own{rank}") == [rank]


def get_bytes_by_file(log, *names):
    return [log.get_bytes_written(name) for name in names]


def nest_commands(darshan_run, launcher_command, is_inside_launcher):
    return launcher_command + darshan_run if is_inside_launcher else darshan_run + launcher_command


def make_rank_one_prefix(shell_command):
    """Returns a command prefix that runs `shell_command` on rank 1 before the program starts."""
    return ["sh", "-c", f'[ ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} != 1 ] || {shell_command}; exec "$@"', "sh"]


@for_each_mpiio
@pytest.mark.parametrize("case", ["every_call", "every_wait", "edge_cases"])
def test_mpiio_counters_match_expected_values(mpi, io_component, case):
    log = profile_command(
        *make_launcher_command(mpi, 2), *make_mpi_command(mpi, case), env={"OMPI_MCA_io": io_component}
    )
    log.assert_counters(log.stdout)
    assert sum(log.get_heatmap_bins("MPIIO", "WRITE")) == log.sum_counter(".*", "MPIIO_BYTES_WRITTEN")
    opened_files = {name for name in log.get_names("POSIX") if log.sum_counter(name, "POSIX_OPENS")}
    assert opened_files == log.get_names("MPI-IO"), "the MPI library's internal files must not be recorded"


@for_each_mpiio
def test_sleep_between_nonblocking_write_and_wait_is_not_io_time(mpi, io_component):
    log = profile_command(
        *make_launcher_command(mpi, 1),
        *make_mpi_command(mpi, "sleep_before_wait"),
        env={"OMPI_MCA_io": io_component},
    )
    start, end = (log.sum_counter("m0", f"MPIIO_F_WRITE_{name}_TIMESTAMP") for name in ("START", "END"))
    write_time = log.sum_counter("m0", "MPIIO_F_WRITE_TIME")
    assert write_time > 0
    # The sleep lasts at least 0.5 s. The margin is for the calibration of the profiler's clock.
    assert write_time <= end - start - 0.475


@for_each_mpi
@pytest.mark.parametrize("binding", [77, 90, 2008])
def test_calls_through_fortran_bindings_are_counted_once(mpi, binding):
    program = compile_program("programs/mpi-bindings.F90", f"-DBINDING={binding}", compiler=f"mpif90.{mpi}")
    log = profile_command(*make_launcher_command(mpi, 2), program)
    assert log.sum_counter("out", "MPIIO_COLL_WRITES") == 2
    assert log.sum_counter("out", "MPIIO_NB_WRITES") == 2
    assert log.sum_counter("out", "MPIIO_BYTES_WRITTEN") == 1600
    assert log.get_bytes_written("unit.") == 12


def test_mpi4py_is_profiled_with_preload_only():
    script = """from mpi4py import MPI
f = MPI.File.Open(MPI.COMM_WORLD, "out", MPI.MODE_CREATE | MPI.MODE_WRONLY)
f.Iwrite_at(MPI.COMM_WORLD.rank * 50, bytes(50)).Wait(); f.Close()"""
    run_command(*make_launcher_command("openmpi", 2), *make_preload_prefix(), SYSTEM_PYTHON, "-c", script)
    (log,) = read_site_logs()
    assert log.sum_counter("out", "MPIIO_BYTES_WRITTEN") == 100
    assert log.get_ranks("MPI-IO", "out") == [-1]


@pytest.mark.parametrize("mpi, rank_count", [("openmpi", 2), ("openmpi", 7), ("mpich", 3)])
def test_shared_record_has_statistics_over_ranks(mpi, rank_count, state_directory):
    result = run_command(
        *make_launcher_command(mpi, rank_count),
        *make_preload_prefix(DARSHAN_ENABLE_NONMPI=1),
        *make_mpi_command(mpi, "print_on_last_rank"),
    )
    (log,) = read_site_logs()
    assert_uneven_job(log, rank_count)
    shared = next(record for key, record in log.records.items() if key[1] == "shared")
    bytes_by_rank = [1000 * (rank + 1) for rank in range(rank_count)]
    assert shared["POSIX_F_VARIANCE_RANK_BYTES"] == pytest.approx(statistics.pvariance(bytes_by_rank))
    for extreme in ("FASTEST", "SLOWEST"):
        assert shared[f"POSIX_{extreme}_RANK_BYTES"] == bytes_by_rank[shared[f"POSIX_{extreme}_RANK"]]
    mean_time = (shared["POSIX_F_WRITE_TIME"] + shared["POSIX_F_META_TIME"]) / rank_count
    rounding_error = 2e-6
    assert shared["POSIX_F_FASTEST_RANK_TIME"] > 0
    assert shared["POSIX_F_FASTEST_RANK_TIME"] <= mean_time + rounding_error
    assert shared["POSIX_F_SLOWEST_RANK_TIME"] >= mean_time - rounding_error
    assert shared["POSIX_ACCESS1_ACCESS"] == 1000
    assert shared["POSIX_ACCESS1_COUNT"] == sum(bytes_by_rank) // 1000
    assert log.get_ranks("STDIO", "<STDOUT>") == [rank_count - 1]
    assert result.stdout == "hello\n"
    assert result.stderr == ""
    assert list_state_files(state_directory) == []


def test_reduction_with_multi_message_streams_keeps_every_record():
    run_command(
        *make_launcher_command("openmpi", 5),
        *make_preload_prefix(DARSHAN_MODMEM=64),
        *make_mpi_command("openmpi", "many_paths"),
    )
    (log,) = Path("logs").rglob("*.darshan")
    lines = run_command(DARSHAN, "export", "--format", "jsonl", "--module", "META", log).stdout.splitlines()
    record_counts = collections.Counter(
        (row["rank"], row["META_FAILED_LOOKUP_CALLS"]) for row in map(json.loads, lines)
    )
    assert record_counts == {(-1, 5): 20000, **{(rank, 1): 10000 for rank in range(5)}}


@pytest.mark.requires("python:darshan")
def test_pydarshan_reads_same_values_and_builds_summary():
    import darshan
    from darshan.cli import summary

    # sed uses stdio, so the log also has STDIO records.
    shell_prefix = ["sh", "-c", '"$@" >expected; sed -n p expected', "sh"]
    log = profile_command(
        *make_launcher_command("openmpi", 3), *shell_prefix, *make_mpi_command("openmpi", "every_call")
    )
    report = darshan.DarshanReport("job.darshan")
    for module in ("POSIX", "MPI-IO", "STDIO"):
        names = report.counters[module]["counters"] + report.counters[module]["fcounters"]
        expected = {(key[2], int(key[3])): record for key, record in log.records.items() if key[0] == module}
        assert expected
        assert len(report.records[module]) == len(expected)
        for record in report.records[module].to_numpy():
            actual = dict(zip(names, [*record["counters"], *record["fcounters"]]))
            assert actual == pytest.approx(expected[record["rank"], record["id"]], abs=1e-6)
    assert report.heatmaps["MPIIO"].to_df(["write"]).values.sum() == log.sum_counter(
        ".*", "MPIIO_BYTES_WRITTEN"
    )
    assert len(summary.ReportData("job.darshan").figures) > 10


@for_each_mpi
@for_each_nesting
def test_io_before_init_after_finalize_and_in_children_is_in_one_log(
    mpi, is_inside_launcher, state_directory
):
    darshan_run = [DARSHAN, "run", "-o", "job.darshan", "--"]
    run_command(
        *nest_commands(darshan_run, make_launcher_command(mpi, 3), is_inside_launcher),
        *make_mpi_command(mpi, "outside_mpi"),
    )
    log = ParsedLog("job.darshan")
    assert get_bytes_by_file(log, "before", "during", "after", "forked", "spawned") == [
        300,
        900,
        2100,
        500,
        6,
    ]
    assert log.get_ranks("POSIX", "forked") == [1]
    assert log.get_ranks("POSIX", "spawned") == [1]
    assert log.header["nprocs"] == "3"
    assert log.metadata["ending"] == "exit 0"
    assert "outside_mpi" in log.header["exe"]
    assert len(list(Path.cwd().glob("*.darshan"))) == 1
    assert list_state_files(state_directory) == []


def test_recover_adds_io_after_finalize():
    run_command(
        *make_launcher_command("openmpi", 2),
        *make_preload_prefix(),
        *make_mpi_command("openmpi", "outside_mpi"),
    )
    (log,) = read_site_logs()
    assert log.get_bytes_written("after") == 0
    run_command(DARSHAN, "recover")
    (log,) = read_site_logs()
    assert get_bytes_by_file(log, "before", "after", "forked", "spawned") == [200, 1400, 500, 6]


def test_mpiexec_version_query_is_not_treated_as_launch():
    log = profile_command("sh", "-c", "mpiexec.openmpi --version; (echo >a); (echo >b)")
    assert "missing_ranks" not in log.metadata
    assert log.get_ranks("POSIX", "a") != log.get_ranks("POSIX", "b")


def test_each_launch_in_one_run_gets_its_own_log():
    job = " ".join(map(str, make_mpi_command("openmpi", "uneven")))
    first_log = profile_command(
        "sh", "-c", f"echo 1 >first; mpiexec.openmpi -n 2 {job}; mpiexec.openmpi -n 3 {job}"
    )
    second_log = ParsedLog("job.2.darshan")
    assert_uneven_job(first_log, 2)
    assert_uneven_job(second_log, 3)
    assert first_log.get_bytes_written("first") == 2
    assert first_log.metadata["ending"] == "exit 0"
    assert second_log.metadata["ending"] == "exit 0"


@for_each_nesting
def test_launch_under_nested_runs_is_in_both_logs(is_inside_launcher, state_directory):
    inner_run = [DARSHAN, "run", "-qo", "inner.darshan", "--"]
    command = nest_commands(inner_run, make_launcher_command("openmpi", 3), is_inside_launcher)
    outer_log = profile_command(*command, *make_mpi_command("openmpi", "outside_mpi"))
    for log in (outer_log, ParsedLog("inner.darshan")):
        assert get_bytes_by_file(log, "during", "after", "spawned") == [900, 2100, 6]
        assert log.header["nprocs"] == "3"
        assert log.metadata["ending"] == "exit 0"
    assert len(list(Path.cwd().glob("*.darshan"))) == 2
    assert list_state_files(state_directory) == []


@for_each_mpi
@pytest.mark.parametrize(
    "case, termination_prefix",
    [("abort", "MPI_Abort 3"), ("kill_last_rank", "exit"), ("no_finalize", "exit")],
)
def test_job_that_never_finalizes_has_complete_mpi_log(mpi, case, termination_prefix):
    log = profile_command(*make_launcher_command(mpi, 3), *make_mpi_command(mpi, case), status=None)
    assert_uneven_job(log, 3)
    assert log.metadata["ending"].startswith(termination_prefix)
    assert log.metadata["ending"] != "exit 0"
    assert "world_token" in log.metadata, "this key identifies the job as an MPI job"


@for_each_mpi
@pytest.mark.parametrize("shell_command", ["unset LD_PRELOAD", "export DARSHAN_DISABLE=1"])
def test_rank_without_profiler_does_not_hang_job(mpi, shell_command):
    log = profile_command(
        *make_launcher_command(mpi, 3), *make_rank_one_prefix(shell_command), *make_mpi_command(mpi, "uneven")
    )
    assert log.header["nprocs"] == "3"
    assert log.get_ranks("POSIX", "shared") == [0, 2]


@pytest.mark.parametrize(
    "setting", ["MMAP_LOGPATH=/missing", "LOGPATH=/missing", "CONFIG_PATH=/missing", "MODMEM=0"]
)
def test_invalid_setting_on_one_rank_does_not_affect_log(setting):
    rank_one_prefix = make_rank_one_prefix(f"export DARSHAN_{setting}")
    run_command(
        *make_launcher_command("openmpi", 3),
        *make_preload_prefix(),
        *rank_one_prefix,
        *make_mpi_command("openmpi", "uneven"),
    )
    (log,) = read_site_logs()
    assert_uneven_job(log, 3)


def test_thread_writing_during_finalize_does_not_corrupt_log():
    log = profile_command(
        *make_launcher_command("openmpi", 3), *make_mpi_command("openmpi", "background_writer")
    )
    assert_uneven_job(log, 3)
    for rank in range(3):
        assert log.get_bytes_written(f"background{rank}-.*") > 0


def test_unwritable_log_causes_one_warning_and_is_recoverable():
    result = run_command(
        *make_launcher_command("openmpi", 3),
        *make_preload_prefix(DARSHAN_LOGPATH="/proc/no"),
        *make_mpi_command("openmpi", "uneven"),
    )
    (warning,) = result.stderr.splitlines()
    assert "/proc/no" in warning
    run_command(DARSHAN, "recover", "--into", "logs")
    (log,) = read_site_logs()
    assert_uneven_job(log, 3)


@pytest.mark.parametrize("is_darshan_first", [False, True])
def test_second_preloaded_pmpi_tool_receives_every_call(is_darshan_first):
    tool = compile_program("programs/pmpi-tool.c", "-shared", "-fPIC", compiler="mpicc.openmpi")
    libraries = f"{PRELOAD_LIBRARY}:{tool}" if is_darshan_first else f"{tool}:{PRELOAD_LIBRARY}"
    result = run_command(
        *make_launcher_command("openmpi", 2),
        *make_preload_prefix(LD_PRELOAD=libraries),
        *make_mpi_command("openmpi", "edge_cases"),
    )
    assert result.stderr == "tool: 1 2 1\n" * 2
    (log,) = read_site_logs()
    log.assert_counters(result.stdout)


def test_posix_io_is_recorded_with_unsupported_mpi_library():
    library = compile_program("programs/unsupported-mpi.c", "-shared", "-fPIC")
    run_command(*make_preload_prefix(), compile_program("programs/unsupported-mpi.c", "-DPROGRAM", library))
    (log,) = read_site_logs()
    assert log.get_bytes_written("out") == 100
