"""A job's counters reach a log after every kind of termination, and after failures of the runtime's own I/O."""

import collections
import os
import random
import re
import select
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import DARSHAN, MIB, PRELOAD_LIBRARY, TIMEOUT_SECONDS, run_command
from jobs import (
    ParsedLog,
    list_state_files,
    make_preload_prefix,
    make_serial_command,
    profile_command,
    read_site_logs,
)

STANDALONE = {"DARSHAN_ENABLE_NONMPI": 1}
# With these memory limits, 300 files cause several evictions.
TINY_BUDGET = {"DARSHAN_MODMEM": "0.1", "DARSHAN_NAMEMEM": 0}
BYTES_PER_FILE = 10  # the size of each file that the case "all_closed" of processes.c writes


def start_blocked_job(*command_prefix):
    """Starts a job that has written 100 bytes to "out", and that writes 1 more once its stdin is closed."""
    job = subprocess.Popen(
        [*command_prefix, *make_serial_command("wait_for_eof")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    )
    job.stdout.read(1)
    return job


def read_total_bytes_written(log_path):
    output = run_command(DARSHAN, "parser", "--show-incomplete", "--total", log_path).stdout
    return sum(map(int, re.findall(r"total_POSIX_BYTES_WRITTEN: (\d+)", output)))


def run_killed_standalone_job():
    run_command(*make_preload_prefix(**STANDALONE), *make_serial_command("killed", 9), status=-9)


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT])
def test_job_killed_by_signal_has_complete_log(signal_number, state_directory):
    log = profile_command(*make_serial_command("killed", int(signal_number)), status=-signal_number)
    assert log.get_bytes_written("out") == MIB
    assert log.metadata["ending"] == f"signal {int(signal_number)}"
    assert float(log.header["run time"]) >= 0.2  # The job sleeps for 0.2 s after its last call.
    assert log.get_values(".*", "PROCESS_STATUS") == [signal_number, signal_number]
    assert not list_state_files(state_directory)


def test_recover_is_idempotent_and_skips_running_job(state_directory):
    with start_blocked_job(*make_preload_prefix(**STANDALONE)) as running_job:
        run_killed_standalone_job()
        (log_path,) = run_command(DARSHAN, "recover").stdout.split()
        recovered = ParsedLog(log_path)
        assert recovered.get_bytes_written("out") == MIB
        assert recovered.metadata["ending"] == "unfinished"
        assert run_command(DARSHAN, "recover").stdout == ""
        assert len(list_state_files(state_directory)) == 1
        running_job.communicate()
    assert sorted(log.get_bytes_written("out") for log in read_site_logs()) == [101, MIB]


def test_recover_writes_log_after_supervisor_and_job_are_killed(state_directory):
    with start_blocked_job(DARSHAN, "run", "-o", "job.darshan", "--") as job:
        assert run_command(DARSHAN, "recover").stdout == ""
        os.killpg(job.pid, signal.SIGKILL)
        job.communicate()
    # The kernel may close a killed process's pipes before it releases the process's file lock.
    for state_file in list_state_files(state_directory):
        run_command("flock", "-s", state_file, "true")
    run_command(DARSHAN, "recover")
    assert ParsedLog("job.darshan").get_bytes_written("out") == 100


def test_killing_supervisor_kills_its_command():
    with start_blocked_job(DARSHAN, "run", "-o", "job.darshan", "--") as job:
        job.kill()
        assert select.select([job.stdout], [], [], TIMEOUT_SECONDS)[0]
        assert job.stdout.read() == b""


def test_nested_run_is_recorded_in_inner_and_outer_log(state_directory):
    def summarize_log(log):
        return [log.get_bytes_written("first"), log.get_bytes_written("out"), log.metadata["ending"]]

    inner_command = [DARSHAN, "run", "-qo", "inner.darshan", "--", *make_serial_command("killed", 9)]
    outer_log = profile_command("sh", "-c", 'echo 123 >first; "$@"; true', "sh", *inner_command)
    assert summarize_log(outer_log) == [4, MIB, "exit 0"]
    assert summarize_log(ParsedLog("inner.darshan")) == [0, MIB, "signal 9"]
    assert not list_state_files(state_directory)


# The first two commands pass unlink a path on the heap, and the third passes one on the stack.
@pytest.mark.parametrize("cleanup", ["rm -r $0/*", "find $0 -mindepth 1 -delete", "unlink $first_state_file"])
def test_job_that_removes_state_files_keeps_finished_processes(cleanup, state_directory):
    script = f'"$@"; first_state_file=$(grep -l "$PWD/out" $0/*/*); echo 123 >first; {cleanup}; echo 1 >last'
    log = profile_command("sh", "-ec", script, state_directory, *make_serial_command("writes", 50))
    assert [log.get_bytes_written(name) for name in ("first", "out", "last")] == [4, 50, 2]
    assert not list_state_files(state_directory)
    assert not list_state_files(Path.cwd())


def test_backup_of_truncated_state_file_is_marked_partial(state_directory):
    """With a file size limit, the state file's header counts more bytes than the file has."""
    job = make_serial_command("limit_file_size", 4096)
    run_command(DARSHAN, "run", "-qo", "job.darshan", "sh", "-c", '"$@"; rm $0/*/*', state_directory, *job)
    output = run_command(DARSHAN, "parser", "--show-incomplete", "job.darshan").stdout
    assert "POSIX module contains incomplete" in output
    assert 1 <= read_total_bytes_written("job.darshan") < 5001


@pytest.mark.parametrize(("program", "expected_check_count"), [("rm", 1), ("unlink", 0)])
def test_unlink_checks_only_paths_outside_the_stack(program, expected_check_count):
    """rm copies its argument to the heap, and unlink leaves it on the stack.

    The check must be symlinkat, which reads exactly the string. Valgrind reports a call that reads past the
    string or has an invalid operation, such as rt_sigprocmask(-1, path), as an error of the job.
    """
    Path("file").touch()
    run_command(
        DARSHAN, "run", "-q", "strace", "-o", "trace", "-e", "symlinkat,rt_sigprocmask", program, "file"
    )
    trace = Path("trace").read_text()
    assert trace.count('symlinkat("file", -1') == expected_check_count
    assert "EINVAL" not in trace


def test_existing_log_is_not_overwritten():
    Path("job.darshan").write_text("original")
    assert (
        "job.2.darshan"
        in run_command(DARSHAN, "run", "-qo", "job.darshan", *make_serial_command("writes", 2)).stderr
    )
    run_command(
        *make_preload_prefix(**STANDALONE, DARSHAN_LOGFILE="job.darshan"), *make_serial_command("writes", 3)
    )
    assert Path("job.darshan").read_text() == "original"
    assert [ParsedLog(f"job.{number}.darshan").get_bytes_written("out") for number in (2, 3)] == [2, 3]
    assert stat.S_IMODE(os.stat("job.3.darshan").st_mode) == 0o400


def test_log_gets_numbered_name_if_job_creates_its_path():
    stderr = run_command(DARSHAN, "run", "-o", "job.darshan", "sh", "-c", "echo original >job.darshan").stderr
    assert f"{Path.cwd()}/job.2.darshan" in stderr
    assert ParsedLog("job.2.darshan").get_bytes_written("job.darshan") == 9


@pytest.mark.parametrize("supervised", [False, True])
def test_recover_writes_log_after_missing_log_directory(supervised):
    command_prefix = (
        [DARSHAN, "run", "-o", "missing/job.darshan"]
        if supervised
        else make_preload_prefix(**STANDALONE, DARSHAN_LOGFILE="missing/job.darshan")
    )
    warnings = run_command(*command_prefix, *make_serial_command("writes", 5)).stderr.splitlines()
    assert "/missing/job.darshan: No such file or directory" in warnings[-1]
    assert len(warnings) <= 1 + supervised
    assert "No such file" in run_command(DARSHAN, "recover", status=1).stderr
    run_command(DARSHAN, "recover", "--into", ".")
    assert ParsedLog("job.darshan").get_bytes_written("out") == 5


@pytest.mark.requires("root", "mount_namespace")
@pytest.mark.parametrize("full_directory", ["state", "logs"])
def test_full_file_system_loses_no_counters(full_directory, state_directory):
    Path("logs").mkdir()
    mount_point = state_directory if full_directory == "state" else "logs"
    script = f'mount -t tmpfs -o size=64k tmpfs {mount_point} && cat /dev/zero >$_/fill; "$@"'
    job = [DARSHAN, "run", "-o", "logs/job.darshan", *make_serial_command("many_files", 300)]
    result = run_command("unshare", "-m", "bash", "-c", script, "sh", *job)
    assert "cat: write error: No space" in result.stderr
    run_command(DARSHAN, "recover")
    assert ParsedLog("logs/job.darshan").get_bytes_written(".*") == 6000 + 8 * MIB


def test_sweep_removes_expired_state_files_except_locked_ones(state_directory):
    with start_blocked_job(*make_preload_prefix(**STANDALONE)) as running_job:
        (locked_file,) = list_state_files(state_directory)
        run_killed_standalone_job()
        for path in state_directory.glob("*/*"):
            os.utime(path, (0, time.time() - 8 * 86400))
        run_command(*make_preload_prefix(**STANDALONE), *make_serial_command("writes", 1))
        assert list_state_files(state_directory) == [locked_file]
        running_job.communicate()


def test_recover_reports_and_keeps_corrupt_state_file(state_directory):
    run_killed_standalone_job()
    (state_file,) = list_state_files(state_directory)
    state_file.chmod(0o600)
    state_file.write_bytes(b"invalid!" * 99)
    assert str(state_file) in run_command(DARSHAN, "recover", status=1).stderr
    assert state_file.exists()


@pytest.mark.requires("root")
def test_state_files_are_isolated_between_users():
    with tempfile.TemporaryDirectory() as name:
        shared = Path(name)
        shared.chmod(0o1777)
        program, *arguments = make_serial_command("killed", 9)
        job = [
            "env",
            f"LD_PRELOAD={shutil.copy(PRELOAD_LIBRARY, shared)}",
            "DARSHAN_ENABLE_NONMPI=1",
            f"DARSHAN_MMAP_LOGPATH={shared}",
        ]
        command = [shutil.copy(program, shared), *arguments]

        def run_killed_job_as(user, log_path):
            (shared / "out").unlink(missing_ok=True)
            credentials = {"user": user, "group": user, "extra_groups": []}
            return run_command(
                *job, f"DARSHAN_LOGFILE={log_path}", *command, status=-9, cwd=shared, **credentials
            )

        run_killed_job_as(60001, shared / "first.darshan")
        (state_file,) = list_state_files(shared)
        assert "Permission denied" in run_command("cat", state_file, status=1, user=60002, cwd=shared).stderr
        # The runtime refuses a state file directory that has its user's name but another owner.
        (shared / "darshan-60002").mkdir(0o777)
        os.chown(shared / "darshan-60002", 60001, 60001)
        assert "cannot create a state file" in run_killed_job_as(60002, shared / "second.darshan").stderr
        # Root recovers with the owner's credentials, so it cannot write where the owner may not.
        run_killed_job_as(60003, Path.cwd() / "forbidden.darshan")
        assert "Permission denied" in run_command(DARSHAN, "recover", shared, status=1).stderr
        assert (shared / "first.darshan").stat().st_uid == 60001
        assert not Path("forbidden.darshan").exists()


@pytest.mark.parametrize("umask", [0o177, 0o377])
def test_state_file_and_log_directories_are_usable_under_strict_umask(umask, state_directory):
    drop_capabilities = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    result = run_command(
        *drop_capabilities,
        *make_preload_prefix(**STANDALONE),
        *make_serial_command("killed", 9),
        status=-9,
        umask=umask,
    )
    assert result.stderr == ""
    assert len(list_state_files(state_directory)) == 1
    run_command(*drop_capabilities, DARSHAN, "recover")
    assert [log.get_bytes_written("out") for log in read_site_logs()] == [MIB]


# Each row has a command's arguments and their text in the log, or None if they are stored unchanged.
SECRET_ARGUMENTS = [
    (["--password=hunter2", "--user=me"], "--password=*** --user=me"),
    (["--api-key", "hunter2 two", "-n", "4"], "--api-key *** -n 4"),
    (["HF_TOKEN=hunter2", "--authToken", "hunter2"], "HF_TOKEN=*** --authToken ***"),
    (["postgres://me:hunter2@db/x"], "postgres://me:***@db/x"),
    (["-H", "Authorization: Bearer hunter2"], "-H Authorization:***"),
    (
        ["x; AWS_SECRET_ACCESS_KEY='hunter2 b' go --pass hunter2 z"],
        "x; AWS_SECRET_ACCESS_KEY=*** go --pass *** z",
    ),
    (["-u", "me:hunter2", "--user=me:hunter2", "-u", "a.py"], "-u me:*** --user=me:*** -u a.py"),
    (["https://hunter2hunter2hunter2@host/x", "ssh://git@host"], "https://***@host/x ssh://git@host"),
    (["-c", "import a; token = 'hunter2'; go()"], "-c import a; token =*** go()"),
    (
        ["--privatekey=hunter2", "https://host/x?X-Amz-Signature=hunter2"],
        "--privatekey=*** https://host/x?X-Amz-Signature=***",
    ),
    (["ghp_hunter2hunter2hunter2"], "***"),
    (["--max-tokens", "9", "--tokenizer=bpe", "--monkey", "passes.key", "in"], None),
]


@pytest.mark.parametrize("arguments, masked", SECRET_ARGUMENTS)
def test_secrets_in_command_line_are_masked(arguments, masked):
    log = profile_command("true", *arguments)
    expected = f"true {masked or ' '.join(arguments)}"
    assert log.header["exe"] == expected
    assert log.get_values(".*", "PROCESS_COMMAND") == [expected] * 2


class SystemCall(NamedTuple):
    name: str
    occurrence: int  # 1 for the first call of this name, as in strace's `when=`
    line: str
    position: int  # the index among all calls


def read_system_calls():
    """Parses the file "trace". futex is omitted, because the number of waits for the I/O worker varies."""
    counts, calls = collections.Counter(), []
    for line in Path("trace").read_text().splitlines():
        if (match := re.match(r"\w+(?=\()", line)) and match[0] != "futex":
            counts[match[0]] += 1
            calls.append(SystemCall(match[0], counts[match[0]], line, len(calls)))
    return calls


def list_system_calls(*command):
    """Returns the system calls of the first process, without those of the dynamic loader and the final exit.

    A random fraction of processes also measures the state directory, so the shortest of several runs is used.
    """
    runs = []
    for _ in range(5):
        run_command("strace", "-o", "trace", *command)
        runs.append(read_system_calls())
    calls = min(runs, key=len)
    return calls[[call.name for call in calls].index("prlimit64") + 1 : -1]


def list_calls_after_last(name, calls):
    return calls[max(index for index, call in enumerate(calls) if call.name == name) + 1 :]


def make_strace_arguments(command, **settings):
    """Returns the arguments with which strace runs `command` in standalone mode, without being profiled itself."""
    return [
        *(f"-E{assignment}" for assignment in make_preload_prefix(**STANDALONE, **settings)[1:]),
        *command,
    ]


def run_with_fault(call, fault, job, state_directory, repeat=False):
    """Removes earlier results, and runs `job` with `fault` injected at `call`; with `repeat`, at later ones too."""
    injection = f"--inject={call.name}:{fault}:when={call.occurrence}{'+' * repeat}"
    # A run that measures the state directory has the fault at another call, and is repeated.
    for _ in range(10):
        for path in [*Path("logs").rglob("*.darshan"), *list_state_files(state_directory)]:
            path.unlink()
        result = run_command("strace", "-o", "trace", injection, *job, status=None)
        calls = [(actual.name, actual.occurrence, actual.position) for actual in read_system_calls()]
        if (call.name, call.occurrence, call.position) in calls:
            break
    return result


def recover_bytes_written():
    """Runs `darshan recover`, and returns the total bytes written in each log."""
    run_command(DARSHAN, "recover")
    return [read_total_bytes_written(path) for path in Path("logs").rglob("*.darshan")]


@pytest.mark.parametrize("fault", ["error=EIO", "error=ENOSPC", "signal=KILL"])
def test_fault_at_each_system_call_of_runtime_loses_no_counters(fault, state_directory):
    job = make_strace_arguments(make_serial_command("writes", 77))
    run_command(
        "strace", "-o", "trace", *job
    )  # creates the directories, so that all later runs make the same calls
    calls = list_system_calls(*job)
    write_index = [call.name for call in calls].index("write")
    infallible_calls = ("getpid", "getppid", "getuid", "geteuid", "rt_sigprocmask", "brk")
    is_kill = fault == "signal=KILL"
    complete_count = 0
    for index, call in enumerate(calls):
        if '"out"' in call.line or index == write_index or (call.name in infallible_calls and not is_kill):
            continue
        result = run_with_fault(call, fault, job, state_directory)
        assert result.returncode == (-9 if is_kill else 0), call.line
        assert len(result.stderr.splitlines()) <= 1, call.line
        # Without memory for the counters or a name for the file, the write cannot be recorded.
        may_miss_write = index < write_index and (is_kill or call.name in ("mmap", "mprotect", "getcwd"))
        actual = recover_bytes_written()
        assert actual in ([[77], [0], []] if may_miss_write else [[77]]), (call.line, result.stderr)
        complete_count += actual == [77]
    assert complete_count > 30


@pytest.mark.parametrize("repeat", [False, True], ids=["once", "persistent"])
@pytest.mark.parametrize("trace", ["off", "exact"])
def test_allocation_failure_at_each_point_of_writing_log_loses_no_counters(trace, repeat, state_directory):
    """The runtime allocates only with mmap and mremap. 1500 records make its buffers grow while it writes."""
    job = make_strace_arguments(make_serial_command("all_closed", 1500), DARSHAN_TRACE=trace)
    run_command(
        "strace", "-o", "trace", *job
    )  # creates the directories, so that all later runs make the same calls
    exit_calls = list_calls_after_last("write", list_system_calls(*job))
    warning_count = 0
    for call in (call for call in exit_calls if call.name in ("mmap", "mremap")):
        result = run_with_fault(call, "error=ENOMEM", job, state_directory, repeat)
        assert result.returncode == 0, call.line
        warning_count += "Cannot allocate memory; run `darshan recover`" in result.stderr
        assert recover_bytes_written() == [1500 * BYTES_PER_FILE], (call.line, result.stderr)
    assert warning_count >= 3


def test_kill_at_each_system_call_of_exit_after_eviction_loses_no_counters(state_directory):
    job = make_strace_arguments(make_serial_command("all_closed", 300), **TINY_BUDGET)
    run_command(
        "strace", "-o", "trace", *job
    )  # creates the directories, so that all later runs make the same calls
    assert int(read_site_logs()[0].metadata["folded"]) > 100
    exit_calls = list_calls_after_last("write", list_system_calls(*job))
    assert len(exit_calls) > 10
    for call in exit_calls:
        assert run_with_fault(call, "signal=KILL", job, state_directory).returncode == -9, call.line
        assert recover_bytes_written() == [300 * BYTES_PER_FILE], call.line


def test_asynchronous_kill_during_eviction_miscounts_at_most_one_file():
    """Each job prints one byte per completed file, and is killed after a random count of 1 to 399 bytes."""
    generator, command = random.Random(1), [str(word) for word in make_serial_command("all_closed", 10**9)]
    assignments = make_preload_prefix(**STANDALONE, **TINY_BUDGET)[1:]
    environment = {**os.environ, **dict(assignment.split("=", 1) for assignment in assignments)}
    reported_files = {}
    for _ in range(500):
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
            progress_bytes = process.stdout.read(generator.randrange(1, 400))
            process.kill()
            reported_files[process.pid] = len(progress_bytes + process.stdout.read())
        assert process.returncode == -9
    run_command(DARSHAN, "recover")
    logged_files = {}
    for path in Path("logs").rglob("*.darshan"):
        pid = int(re.search(r"_id\d+-(\d+)_", path.name)[1])
        logged_files[pid] = read_total_bytes_written(path) // BYTES_PER_FILE
    assert logged_files.keys() == reported_files.keys()
    # The kill can arrive between a write and its byte on stdout, or during the merge of a file's counters.
    count_differences = {pid: logged_files[pid] - count for pid, count in reported_files.items()}
    assert set(count_differences.values()) <= {-1, 0, 1}, count_differences
