"""Runs a suite in a sandbox, bare or profiled, and records its status, output and files."""

import hashlib
import re
import stat
import subprocess

from environments import SHARED_DIRECTORIES
from harness import DARSHAN, PRELOAD_LIBRARY, TIMEOUT_SECONDS, run_command

PROFILED_MODES = ["preloaded", "darshan-run"]
SANDBOX_VARIABLES = {
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OPENBLAS_NUM_THREADS": 1,
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PYTHONDONTWRITEBYTECODE": 1,
    "PYTHONHASHSEED": 0,
}


def make_sandbox_command(directory):
    """Returns a command prefix for an unprivileged job that can write only to `directory`, as its /tmp.

    The job has no network but its own loopback device, and sees no other processes. Its paths are the same
    in every run.
    """
    return [
        *("env", "--default-signal"),  # a shell's background job ignores SIGINT
        *("bwrap", "--unshare-all", "--die-with-parent", "--hostname", "localhost"),
        *("--uid", 65534, "--gid", 65534, "--cap-drop", "ALL", "--ro-bind", "/", "/"),
        *("--dev", "/dev", "--proc", "/proc", "--bind", directory, "/tmp", "--chdir", "/tmp/work"),
        *(word for path in SHARED_DIRECTORIES for word in ("--ro-bind-try", path, path)),
    ]


def make_profiler_command(mode, suite):
    # MPI suites have a site's default settings, with which the other suites would write no log.
    settings = ["DARSHAN_LOGPATH=/tmp/logs", *([] if suite.is_mpi else ["DARSHAN_ENABLE_NONMPI=1"])]
    return {
        "bare": [],
        "preloaded": ["env", f"LD_PRELOAD={PRELOAD_LIBRARY}", *settings],
        "darshan-run": [DARSHAN, "run", "--quiet", "--output", "/tmp/logs", "--"],
    }[mode]


def make_job_command(suite, environment, mode):
    variables = {**SANDBOX_VARIABLES, **environment.get_variables()}
    return [
        *("env", "-i", *(f"{name}={value}" for name, value in variables.items())),
        *make_profiler_command(mode, suite),
        *environment.make_container_command(),
        *("/bin/sh", "-c", suite.script),
    ]


def compute_digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def describe_file(path):
    """Returns the file's mode with its size or link target, and the digest of its contents or None."""
    status = path.lstat()
    mode = stat.filemode(status.st_mode)
    if stat.S_ISREG(status.st_mode):
        return f"{mode} {status.st_size}", compute_digest(path.read_bytes())
    return f"{mode} {path.readlink()}" if stat.S_ISLNK(status.st_mode) else mode, None


def run_suite(suite, environment, mode, directory, timeout=TIMEOUT_SECONDS):
    """Runs `suite` in `mode`, and returns the result as JSON data. `directory` keeps the files and logs."""
    work, streams = directory / "work", directory / "streams"
    for path in work, streams, directory / "logs":
        path.mkdir(parents=True)
    command = [*make_sandbox_command(directory.resolve()), *make_job_command(suite, environment, mode)]
    with open(streams / "stdout", "a") as stdout, open(streams / "stderr", "a") as stderr:
        try:
            status = run_command(
                *command, status=None, timeout=timeout, stdout=stdout, stderr=stderr
            ).returncode
        except subprocess.TimeoutExpired:
            status = "timeout"
    return {
        "status": status,
        "streams": {
            path.name: path.read_bytes().decode(errors="backslashreplace") for path in streams.iterdir()
        },
        "files": {f"./{path.relative_to(work)}": describe_file(path) for path in work.rglob("*")},
    }


def find_missing_modules(suite, directory):
    """Returns those of `suite.modules` that have no record in any log of the run in `directory`."""
    missing_modules = set(suite.modules)
    for log in sorted((directory / "logs").rglob("*.darshan"), key=lambda path: -path.stat().st_size):
        if missing_modules:
            listing = run_command(DARSHAN, "parser", "--total", log).stdout
            missing_modules -= set(re.findall(r"^# (\S+) module: \d+ bytes", listing, re.MULTILINE))
    return missing_modules
