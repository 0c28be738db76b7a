"""Injects faults and resource limits into one of two MPI ranks. The job must behave as it does unprofiled."""

import json
import shutil
from pathlib import Path

import pytest
from harness import DARSHAN, compile_program, run_command
from jobs import ParsedLog
from lifecycle_jobs import (
    FAST_START_SETTINGS,
    NO_PROOF_SETTINGS,
    make_lifecycle_command,
    make_log_settings,
    make_mpmd_command,
    preload_library,
)
from sweeps import select_cases

# MPICH's ranks reduce their records, and Open MPI's write a part.
MPI_BY_METHOD = {"reduction": "mpich", "parts": "openmpi"}
for_each_method = pytest.mark.parametrize("method", MPI_BY_METHOD)
for_each_rank = pytest.mark.parametrize("faulty_rank", [0, 1])
INFALLIBLE_CALLS = ["getpid", "getppid", "gettid", "getuid", "geteuid", "rt_sigprocmask", "exit"]
ALLOCATING_CALLS = ["mmap", "mremap", "mprotect"]
UNLIMITED_OCCURRENCE = 1 << 30


def get_call_numbers(names):
    text = "#include <sys/syscall.h>\n" + " ".join(f"SYS_{name}" for name in names)
    return set(map(int, run_command("cc", "-E", "-P", "-", input=text).stdout.split()))


def run_job(method, faulty_rank, prefix, state_directory, is_profiled=True):
    """Runs the job from a clean state, with `prefix` before the command of `faulty_rank`. Returns the result."""
    for directory in Path("logs"), *state_directory.iterdir():
        shutil.rmtree(directory, ignore_errors=True)
    for path in Path("shared"), Path("own0"), Path("own1"):
        path.unlink(missing_ok=True)
    mpi = MPI_BY_METHOD[method]
    job = make_lifecycle_command(mpi)
    commands = [preload_library(job) if is_profiled else job] * 2
    commands[faulty_rank] = [*prefix, *commands[faulty_rank]]
    # Each further malloc arena takes 64 MiB if they fit, so Open MPI would fail at some limits and not at lower ones.
    settings = FAST_START_SETTINGS | NO_PROOF_SETTINGS | make_log_settings() | {"MALLOC_ARENA_MAX": 1}
    return run_command(*make_mpmd_command(mpi, *commands), env=settings, status=None)


def check_job(result, faulty_rank):
    """Checks the job's behavior and, after `darshan recover`, its log. Returns whether the log is complete."""
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert [line for line in result.stderr.splitlines() if not line.startswith("darshan")] == []
    assert [Path(name).stat().st_size for name in ("shared", "own0", "own1")] == [1224, 10, 10]
    run_command(DARSHAN, "recover")
    (log,) = map(ParsedLog, Path("logs").glob("*.darshan"))
    assert log.get_bytes_written(f"own{1 - faulty_rank}") == 10
    if log.get_bytes_written("shared|own.") == 320:
        return True
    report = run_command(DARSHAN, "report", "--json", log.path).stdout
    assert json.loads(report)["gaps"], "the report must show the loss"
    return False


def run_with_fault(method, faulty_rank, fault, state_directory):
    """Returns the job's result, and (number, occurrence, is_injected) for each system call of the runtime."""
    prefix = [compile_program("programs/inject-rank-fault.c"), "calls", fault]
    result = run_job(method, faulty_rank, prefix, state_directory)
    return result, [tuple(map(int, line.split())) for line in Path("calls").read_text().splitlines()]


@for_each_method
@for_each_rank
def test_fault_at_each_system_call_of_runtime(method, faulty_rank, state_directory, report_counts):
    result, calls = run_with_fault(method, faulty_rank, "-1:0:0", state_directory)
    assert check_job(result, faulty_rank)
    excluded_numbers, allocating_numbers = map(get_call_numbers, (INFALLIBLE_CALLS, ALLOCATING_CALLS))
    # The number of these calls depends on how long the rank waits.
    waiting_numbers = get_call_numbers(["nanosleep", "futex"])
    faults = [
        f"{number}:{occurrence}:{last_occurrence}"
        for number, occurrence, _ in calls
        if number not in excluded_numbers and (number not in waiting_numbers or occurrence <= 2)
        for last_occurrence in [occurrence, *[UNLIMITED_OCCURRENCE] * (number in allocating_numbers)]
    ]
    assert len(faults) > 50
    failures = []
    for fault in select_cases(faults, sample_size=3):
        result, calls = run_with_fault(method, faulty_rank, fault, state_directory)
        try:
            is_complete = check_job(result, faulty_rank)
        except (AssertionError, ValueError) as error:
            failures.append(f"{fault}: {error}")
            continue
        report_counts(
            f"MPI rank {faulty_rank}, {method}: failed system calls and allocations",
            runs=1,
            injected=int(any(is_injected for _, _, is_injected in calls)),
            complete_logs=int(is_complete),
        )
    assert not failures, "\n".join(failures)


# The units are those of bash's ulimit: KiB, or descriptors.
LIMITS = {
    "-v": [100000, 140000, 180000, 250000, 400000, 1000000],
    "-s": [48, 64, 96, 128, 256],
    "-n": [12, 16, 20, 24, 32, 48],
    "-f": [2, 8, 16, 64, 4200, 10000],
}


@for_each_method
@pytest.mark.parametrize("option", LIMITS)
def test_job_that_runs_within_a_limit_also_runs_profiled(method, option, state_directory, report_counts):
    run_count = 0
    for index, limit in enumerate(select_cases(LIMITS[option][::-1], sample_size=1)):
        print("limit:", limit)
        faulty_rank, prefix = index % 2, ["bash", "-c", f'ulimit {option} {limit}; exec "$@"', "bash"]
        bare_result = run_job(method, faulty_rank, prefix, state_directory, is_profiled=False)
        if (bare_result.returncode, bare_result.stdout, bare_result.stderr) != (0, "", ""):
            break
        is_complete = check_job(run_job(method, faulty_rank, prefix, state_directory), faulty_rank)
        report_counts(f"MPI rank: ulimit {option}", runs=1, complete_logs=int(is_complete))
        run_count += 1
    assert run_count
