"""No fault in `darshan run`, and no resource limit, changes the command's status, output or files."""

import functools
import re
import resource
import shutil
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import DARSHAN, MIB, compile_program, run_command
from jobs import list_state_files
from sweeps import select_cases

COMMAND = ["/bin/sh", "-c", "echo data >out; echo output; exit 3"]
SUPERVISOR = [DARSHAN, "run", "-o", "logs/job.darshan", "--"]
EXPECTED_RESULT = (3, "output\n", {"out": "data\n"})
FILE_SIZE = 5
# The kernel does not fail these calls if their arguments are valid. A failure of execve is the command's own.
INFALLIBLE_CALLS = [
    *("execve", "exit", "exit_group", "rt_sigaction", "rt_sigprocmask"),
    *("geteuid", "getpgid", "getpgrp", "getpid", "getppid", "gettid", "getuid"),
]
# No process can wait for its child without this call, so it fails only once.
ESSENTIAL_CALLS = ["wait4"]


@functools.cache
def get_system_call_names():
    macros = run_command("cc", "-dM", "-E", "-", input="#include <sys/syscall.h>").stdout
    return {number: name for name, number in re.findall(r"#define __NR(?:3264)?_(\w+) (\d+)", macros)}


def get_call_name(call):
    return get_system_call_names()[call.split(":")[1]]


def run_job(*prefix, **options):
    """Removes earlier results and runs COMMAND. Returns (status, stdout, files), and stderr."""
    shutil.rmtree("job", ignore_errors=True)
    Path("job/logs").mkdir(parents=True)
    result = run_command(*prefix, *COMMAND, status=None, cwd="job", timeout=120, **options)
    files = {path.name: path.read_text() for path in Path("job").iterdir() if path.is_file()}
    return (result.returncode, result.stdout, files), result.stderr


def recover_bytes_written(state_directory):
    """Returns the bytes that the job's logs have for the file "out", after any state files are recovered."""
    if list_state_files(state_directory):
        run_command(DARSHAN, "recover")
    # A process that is killed between creating and writing its state file leaves it empty, until it expires.
    assert [path for path in list_state_files(state_directory) if path.stat().st_size] == []
    text = "".join(run_command(DARSHAN, "parser", path).stdout for path in Path("job/logs").glob("*.darshan"))
    return sum(map(int, re.findall(r"\tPOSIX_BYTES_WRITTEN\t(\d+)\t\S*/job/out\t", text)))


def classify_run(result, stderr, state_directory):
    """Returns the name of a run's outcome. An unacceptable outcome has a name that starts with "wrong"."""
    byte_count = recover_bytes_written(state_directory)
    if result == (1, "", {}) and "cannot convert logs/job.darshan to an absolute path" in stderr:
        return "refused"
    if result != EXPECTED_RESULT:
        return f"wrong result {result}: {stderr}"
    if "the command runs without the profiler" in stderr:
        return "unprofiled"
    return "profiled" if byte_count == FILE_SIZE else f"wrong byte count {byte_count}: {stderr}"


def check_outcomes(outcomes, row_name, report_counts):
    """`outcomes` maps the description of each fault to a result of classify_run."""
    failures = [f"{fault}: {outcome}" for fault, outcome in outcomes.items() if outcome.startswith("wrong")]
    assert not failures, "\n".join(failures)
    report_counts(f"darshan run: {row_name}", runs=len(outcomes), **Counter(outcomes.values()))


def list_system_calls():
    """Returns the injector, and the calls of all the supervisor's processes after those of the dynamic loader."""
    injector = compile_program("programs/inject-fault.c")
    for _ in range(2):  # The first run creates the state directory, and so makes other calls.
        assert run_job(injector, "list", "../calls", *SUPERVISOR)[0] == EXPECTED_RESULT
    calls = Path("calls").read_text().split()
    calls = calls[[get_call_name(call) for call in calls].index("prlimit64") + 1 :]
    assert len(calls) > 200
    return injector, calls


@pytest.mark.parametrize("mode", ["fail", "keep-failing"])
def test_failure_of_each_system_call_leaves_command_unchanged(mode, state_directory, report_counts):
    injector, calls = list_system_calls()
    excluded = INFALLIBLE_CALLS + ESSENTIAL_CALLS * (mode == "keep-failing")
    outcomes = {
        f"{get_call_name(call)} at {call}": classify_run(
            *run_job(injector, mode, call, *SUPERVISOR), state_directory
        )
        for call in select_cases(
            [call for call in calls if get_call_name(call) not in excluded], sample_size=20
        )
    }
    check_outcomes(outcomes, "failed system calls", report_counts)


def test_kill_at_each_system_call_loses_no_counters(state_directory, report_counts):
    """A SIGKILL to the main process is one to the job. One to a helper must not affect the job."""
    injector, calls = list_system_calls()
    command_process = next(call for call in calls if get_call_name(call) == "execve").split(":")[0]
    outcomes = {}
    for call in select_cases(calls, sample_size=20):
        result, stderr = run_job(injector, "kill", call, *SUPERVISOR)
        if result[0] == -signal.SIGKILL:
            assert call.split(":")[0] in ("0", command_process), call
            byte_count = recover_bytes_written(state_directory)
            assert byte_count == FILE_SIZE if result[1] else byte_count in (0, FILE_SIZE), call
            outcomes[call] = "killed"
        else:
            outcomes[call] = classify_run(result, stderr, state_directory)
    check_outcomes(outcomes, "SIGKILL at a system call", report_counts)


@pytest.mark.parametrize("keeps_failing", [False, True], ids=["once", "persistent"])
def test_failure_of_each_allocation_leaves_command_unchanged(keeps_failing, state_directory, report_counts):
    count_file = Path("allocation-count").resolve()
    # A short environment keeps the sweep short, because the supervisor copies each variable.
    prefix = ["env", "-i", f"DARSHAN_MMAP_LOGPATH={state_directory}", f"ALLOCATION_COUNT_FILE={count_file}"]
    prefix += [f"LD_PRELOAD={compile_program('programs/fail-malloc.c', '-shared', '-fPIC')}"]
    assert run_job(*prefix, *SUPERVISOR)[0] == EXPECTED_RESULT
    allocation_count = int.from_bytes(count_file.read_bytes(), "little")
    assert allocation_count > 30
    prefix += ["KEEP_FAILING=1"] * keeps_failing
    outcomes = {
        number: classify_run(*run_job(*prefix, f"FAIL_ALLOCATION={number}", *SUPERVISOR), state_directory)
        for number in select_cases(range(1, allocation_count + 1), sample_size=10)
    }
    check_outcomes(outcomes, "failed allocations", report_counts)


KIB = 1024
LIMITS = {
    "v": (resource.RLIMIT_AS, [*range(3 * MIB, 16 * MIB, 128 * KIB), *range(16 * MIB, 129 * MIB, 8 * MIB)]),
    # Below 32 KiB, the randomized stack offset decides whether the dynamic loader crashes.
    "s": (
        resource.RLIMIT_STACK,
        [*range(32 * KIB, 256 * KIB, 4 * KIB), *range(256 * KIB, 2 * MIB, 128 * KIB)],
    ),
    "n": (resource.RLIMIT_NOFILE, range(3, 33)),
    "f": (
        resource.RLIMIT_FSIZE,
        [0, 4, 5, *range(512, 16 * KIB, 512), *range(16 * KIB, 257 * KIB, 16 * KIB)],
    ),
}


@pytest.mark.parametrize("option", LIMITS)
def test_command_is_unchanged_under_resource_limit(option, report_counts):
    limit, values = LIMITS[option]
    for value in select_cases(values, sample_size=8):
        set_limit = functools.partial(resource.setrlimit, limit, (value, value))
        expected, _ = run_job(preexec_fn=set_limit)
        result, stderr = run_job(*SUPERVISOR, preexec_fn=set_limit)
        if result != expected:  # The kernel or the dynamic loader cannot load the darshan program at all.
            assert result[1:] == ("", {}), (value, stderr)
            assert run_command(DARSHAN, "--version", status=None, preexec_fn=set_limit).returncode, (
                value,
                stderr,
            )
        report_counts(
            f"darshan run: ulimit -{option}", runs=1, **{"equal" if result == expected else "not_loadable": 1}
        )
