"""Checks that a job survives its own sandbox with the profiler, and that the log shows what was lost."""

import re
from pathlib import Path

import pytest
from harness import DARSHAN, LIBDIR, PRELOAD_LIBRARY, SOURCE, compile_program, run_command
from jobs import make_mpi_command, make_preload_prefix, make_serial_command, profile_command, read_site_logs
from reports import get_json_report, get_warning_kinds

pytestmark = pytest.mark.requires("libseccomp")


def make_command(*arguments):
    return [compile_program("programs/sandboxes.c", "-lseccomp", "-ldl"), *arguments]


def run_in_every_mode(job):
    """Checks that `job` is unaffected, and returns its log from standalone mode and from `darshan run`."""
    for prefix in (
        [],
        make_preload_prefix(),
        make_preload_prefix(DARSHAN_DISABLE=1),
        make_preload_prefix(DARSHAN_ENABLE_NONMPI=1),
        [DARSHAN, "run", "-qo", "logs/supervised.darshan", "--"],
    ):
        Path("out").unlink(missing_ok=True)
        assert run_command(*prefix, *job).stderr == ""
        assert Path("out").read_bytes() == bytes(8)
    return read_site_logs()


def summarize_logs(logs):
    """Returns, for each log, the bytes written to "out" and whether the report warns of a sandbox."""
    return [
        (log.get_bytes_written("out"), "sandboxed" in get_warning_kinds(get_json_report(log.path)))
        for log in logs
    ]


@pytest.mark.parametrize(
    "case",
    [
        *("kill_by_default", "trap_by_default", "fail_by_default", "kill_by_argument", "fork_in_sandbox"),
        *("enter_strict_mode", "disable_clock", "restrict_busy_threads"),
    ],
)
def test_recording_stops_before_a_restriction_that_forbids_it(case):
    assert summarize_logs(run_in_every_mode(make_command(case))) == [(3, True)] * 2


@pytest.mark.parametrize("case", ["enter_container", "pass_invalid_filters"])
def test_recording_continues_if_the_filter_permits_it(case):
    assert summarize_logs(run_in_every_mode(make_command(case))) == [(8, False)] * 2


@pytest.mark.parametrize("shell", [[], ["sh", "-c", '"$@"; exit', "sh"]])
def test_program_under_a_launchers_allowlist_is_not_recorded(shell):
    job = make_command("launch", "allowlist", *shell, *make_command("finish_job"))
    if shell:  # Without PWD, the shell would call getcwd.
        job = ["env", f"PWD={Path.cwd()}", *job]
    assert summarize_logs(run_in_every_mode(job)) == [(0, True)] * 2


def test_linked_program_under_a_launchers_allowlist_is_not_recorded():
    """It loads the library without LD_PRELOAD, and so relies on the decision that the filter carries."""
    flags = ["-lseccomp", "-ldl", "-Wl,--no-as-needed", PRELOAD_LIBRARY, f"-Wl,-rpath,{LIBDIR}"]
    job = make_command("launch", "allowlist", compile_program("programs/sandboxes.c", *flags), "finish_job")
    assert summarize_logs(run_in_every_mode(job)) == [(0, True)] * 2


def test_program_under_a_launchers_container_filter_is_recorded():
    job = make_command("launch", "container", *make_command("finish_job"))
    assert summarize_logs(run_in_every_mode(job)) == [(8, False)] * 2


def test_program_survives_an_allowlist_that_no_profiled_process_examined():
    job = make_command("launch_unseen", "allowlist", *make_command("finish_job"))
    run_command(*make_preload_prefix(), *job)
    assert profile_command(*job).get_bytes_written("out") == 0


def test_job_that_requests_a_log_inside_a_container_filter_is_recorded():
    launcher, job = make_command("launch_unseen", "container"), make_command("finish_job")
    run_command(*launcher, *make_preload_prefix(DARSHAN_ENABLE_NONMPI=1), *job)
    run_command(*launcher, DARSHAN, "run", "-qo", "logs/supervised.darshan", "--", *job)
    assert summarize_logs(read_site_logs()) == [(8, False)] * 2


@pytest.mark.requires("mount_namespace")
def test_first_process_of_a_container_is_recorded():
    container = ["unshare", "--pid", "--fork", "--mount-proc", *make_command("launch_unseen", "container")]
    assert profile_command(*container, *make_command("finish_job")).get_bytes_written("out") == 8


def test_mpi_rank_under_an_unexamined_filter_is_recorded():
    job = [*make_command("launch_unseen", "container"), *make_preload_prefix()]
    result = run_command("mpiexec.mpich", "-n", 2, *job, *make_mpi_command("mpich", "every_wait"))
    (log,) = read_site_logs()
    log.assert_counters(result.stdout)


@pytest.mark.requires("root")
@pytest.mark.parametrize("case", ["deny_all_paths", "change_root", "drop_privileges"])
def test_job_runs_after_its_file_access_is_revoked(case):
    Path("root").mkdir()
    for prefix in make_preload_prefix(), make_preload_prefix(DARSHAN_ENABLE_NONMPI=1):
        run_command(*prefix, *make_command(case))
    log = profile_command(*make_command(case))
    assert log.get_bytes_written("out") == 8
    assert list(Path("root").iterdir()) == []


def read_system_call_table():
    source = (SOURCE / "darshan-runtime/process/system-calls.c").read_text()
    return set(re.findall(r"(?:REQUIRED|OPTIONAL|HARDWARE)\((\w+)\),", source))


# The runtime makes these calls only if the process has no filter.
UNFILTERED_CALLS = {"statx", "ioctl", "quotactl_fd"}


def test_table_lists_every_system_call_in_the_sources():
    sources = [*(SOURCE / "darshan-runtime").rglob("*.[ch]"), *(SOURCE / "darshan-log").rglob("*.[ch]")]
    names = {name for path in sources for name in re.findall(r"syscall\(\s*SYS_(\w+),", path.read_text())}
    assert "openat" in names
    assert names - read_system_call_table() - UNFILTERED_CALLS == set()


def trace_system_calls(prefix, job):
    """Returns the names of the system calls of `job` and its children."""
    settings = [word for setting in prefix[1:] for word in ("-E", setting)]
    run_command("strace", "-f", "-qq", "-o", "calls.txt", *settings, *job)
    return set(re.findall(r"^\d+ +(\w+)\(", Path("calls.txt").read_text(), re.MULTILINE))


def test_table_lists_every_system_call_that_strace_shows():
    prefix = make_preload_prefix(DARSHAN_ENABLE_NONMPI=1, DARSHAN_HARDWARE_COUNTERS=1, DXT_ENABLE_IO_TRACE=1)
    added_calls = set()
    for job in make_serial_command("children"), make_serial_command("concurrent_records", 200):
        added_calls |= trace_system_calls(prefix, job) - trace_system_calls([], job)
    assert {"flock", "perf_event_open"} <= added_calls
    assert added_calls - read_system_call_table() - UNFILTERED_CALLS == set()


def test_preloaded_program_without_io_makes_few_kinds_of_system_calls():
    added_calls = trace_system_calls(make_preload_prefix(), ["true"]) - trace_system_calls([], ["true"])
    assert added_calls <= {"getpid", "fstat", "rt_sigprocmask"}
