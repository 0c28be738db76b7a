"""Sweeps resource limits: a job that works without the profiler, with a small margin, works with it too."""

import shutil
import tempfile
from pathlib import Path

import pytest
from harness import compile_program, run_command
from jobs import make_preload_prefix
from sweeps import select_cases

KIB = 1024
# For each option of prlimit: the margin that the documentation states, and the values above the job's minimum.
LIMITS = {
    "as": (6 * KIB * KIB, range(0, 48 * KIB * KIB, 256 * KIB)),
    "stack": (4 * KIB, range(0, 96 * KIB, 4 * KIB)),
    "nofile": (3, range(12)),
    "fsize": (0, [*range(0, 40 * KIB, KIB), *range(40 * KIB, 400 * KIB, 20 * KIB)]),
}
MODES = {"preloaded": {}, "standalone": {"DARSHAN_ENABLE_NONMPI": 1}}


def run_job(case, resource, limit, settings=None):
    """Returns the exit status, stdout, stderr without the runtime's warning, and files of a run."""
    preload = [] if settings is None else make_preload_prefix(**settings)[1:]
    directory = Path(tempfile.mkdtemp(dir="."))
    job = [compile_program("programs/limited-job.c", "-Wl,-z,now"), case]
    # Without address randomization, the stack that a program needs is the same in every run.
    command = ["setarch", "-R", "prlimit", "--core=0", f"--{resource}={limit}", "env", "-i", *preload, *job]
    result = run_command(*command, status=None, cwd=directory)
    files = {path.name: path.read_bytes() for path in directory.iterdir()}
    shutil.rmtree(directory)
    errors = [line for line in result.stderr.splitlines() if not line.startswith("darshan: warning: ")]
    return result.returncode, result.stdout, errors, files


def find_minimum_limit(case, resource):
    step = {"as": 64 * KIB, "stack": 4 * KIB}.get(resource, 1)
    failing, working = 0, 2048
    while working - failing > 1:
        middle = (failing + working) // 2
        if run_job(case, resource, middle * step)[0] == 0:
            working = middle
        else:
            failing = middle
    return working * step


@pytest.mark.parametrize("case", ["serial", "threaded"])
@pytest.mark.parametrize("resource", LIMITS)
def test_job_is_unchanged_above_its_minimum_limit(resource, case, report_counts):
    margin, increments = LIMITS[resource]
    minimum = find_minimum_limit(case, resource)
    expected = run_job(case, resource, minimum)
    assert expected[0] == 0
    increments = select_cases(increments, sample_size=4)
    for increment in increments:
        for mode, settings in MODES.items():
            limit = minimum + margin + increment
            assert run_job(case, resource, limit, settings) == expected, f"{mode}, --{resource}={limit}"
    report_counts(f"serial and threaded jobs: prlimit --{resource}", runs=len(increments) * len(MODES))
