"""The runtime's own use of file systems neither stops a job nor takes its space."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from harness import DARSHAN, MIB, PRELOAD_LIBRARY, SOURCE, compile_program, run_command
from jobs import (
    ParsedLog,
    list_state_files,
    make_launcher_command,
    make_mpi_command,
    make_preload_prefix,
    make_serial_command,
    read_site_logs,
)
from sweeps import IS_EXHAUSTIVE, select_cases

STANDALONE = {"DARSHAN_ENABLE_NONMPI": 1}
requires_fuse = pytest.mark.requires("root", "mount_namespace", "fuse")
requires_mounts = pytest.mark.requires("root", "mount_namespace")


def make_job(case, *arguments):
    return [compile_program("programs/storage-jobs.c"), case, *arguments]


def make_unresponsive_prefix(directory):
    script = SOURCE / "darshan-test/support/unresponsive_mount.py"
    return ["unshare", "--mount", sys.executable, script, directory]


def make_tmpfs_prefix(directory, options):
    script = f'mount -t tmpfs -o {options} none "$0" && exec "$@"'
    return ["unshare", "--mount", "sh", "-c", script, directory]


def make_strace_prefix(*options, **settings):
    assignments = make_preload_prefix(**STANDALONE, **settings)[1:]
    return ["strace", "-f", "-o", "trace", *options, *(f"-E{assignment}" for assignment in assignments)]


@requires_fuse
def test_log_directory_delays_a_job_only_while_it_makes_progress():
    """The jobs run concurrently, because each takes longer than the timeout."""

    def run_job(name, *command):
        for subdirectory in "logs", "state":
            Path(name, subdirectory).mkdir(parents=True)
        environment = {"DARSHAN_MMAP_LOGPATH": Path(name, "state").resolve()}
        return run_command(*command, cwd=name, env=environment, timeout=120).stderr

    unresponsive = make_unresponsive_prefix("logs")
    preload = ["env", f"LD_PRELOAD={PRELOAD_LIBRARY}", "DARSHAN_LOGPATH=logs"]
    standalone = [*preload, "DARSHAN_ENABLE_NONMPI=1"]
    # The state files must be recoverable while the worker is still blocked.
    recover = ["sh", "-c", '"$@" && "$0" recover --into .', DARSHAN]
    mpi_job = [*make_launcher_command("mpich", 2), *preload, *make_mpi_command("mpich", "posix_and_mpiio")]
    slow = make_strace_prefix("--inject=mkdirat:delay_enter=2200ms", DARSHAN_LOGPATH="logs")
    jobs = {
        "exit": [*unresponsive, *recover, *standalone, *make_serial_command("writes", 7)],
        "exec": [*unresponsive, *standalone, "sh", "-c", "echo 123456 >out; exec true"],
        "mpi": [*unresponsive, *mpi_job],
        "slow": [*slow, *make_serial_command("writes", 7)],
    }
    with ThreadPoolExecutor(len(jobs)) as pool:
        warnings = dict(zip(jobs, pool.map(lambda name: run_job(name, *jobs[name]), jobs)))
    assert warnings.pop("slow") == ""
    for warning in warnings.values():
        assert re.fullmatch(r"darshan: warning: .*timed out.*darshan recover.*\n", warning)
    for name in "exec", "mpi":
        run_command(DARSHAN, "recover", "--into", name, f"{name}/state")
    logs = {name: [ParsedLog(path) for path in Path(name).rglob("*.darshan")] for name in jobs}
    for name in "exit", "exec", "slow":
        assert [log.get_bytes_written(f"{name}/out") for log in logs[name]] == [7]
    assert [log.header["nprocs"] for log in logs["mpi"]] == ["2"]


def test_log_directory_is_not_touched_before_the_log_is_written():
    run_command(*make_strace_prefix(), *make_serial_command("writes", 7))
    before, after = Path("trace").read_text().split(" write(", 1)
    log_directory = str(Path("logs").resolve())
    assert not re.search(rf'AT_FDCWD, "{log_directory}', before)
    assert f'AT_FDCWD, "{log_directory}' in after


@requires_fuse
def test_state_directory_on_unresponsive_mount_is_replaced_by_dev_shm():
    Path("unresponsive").mkdir()
    Path("link").symlink_to("./logs/../unresponsive")
    job = [*make_preload_prefix(**STANDALONE), *make_serial_command("killed", 9)]
    run_command(
        *make_tmpfs_prefix("/dev/shm", "size=16m"),
        *make_unresponsive_prefix("unresponsive"),
        *["sh", "-c", '"$@"; "$0" recover /dev/shm', DARSHAN, *job],
        env={"DARSHAN_MMAP_LOGPATH": Path.cwd() / "link/state"},
    )
    assert [log.get_bytes_written("out") for log in read_site_logs()] == [MIB]


@pytest.mark.parametrize("fault", [None, "close_range:error=ENOSYS"])
def test_worker_is_invisible_and_needs_no_descriptor_of_the_job(fault):
    prefix = make_strace_prefix(f"--inject={fault}") if fault else make_preload_prefix(**STANDALONE)
    assert run_command(*prefix, *make_job("observe_log_writing")).stderr == ""
    assert [log.get_bytes_written("out") for log in read_site_logs()] == [10]


@pytest.mark.requires("root", "mount_namespace")
def test_worker_does_not_become_init_of_a_new_pid_namespace():
    run_command(*make_preload_prefix(**STANDALONE), *make_job("observe_log_writing", "unshare"))
    assert [log.get_bytes_written("out") for log in read_site_logs()] == [10]


def test_local_log_is_written_without_a_worker():
    run_command(*make_strace_prefix("--inject=clone:error=EAGAIN"), *make_serial_command("writes", 7))
    assert "(INJECTED)" in Path("trace").read_text()
    assert [log.get_bytes_written("out") for log in read_site_logs()] == [7]


def test_fault_in_worker_loses_no_counters(report_counts):
    """Only the worker makes these calls. Killing the job at a futex call interrupts it between two of them."""
    calls = ["close_range", "prctl", "fcntl", "linkat"]
    faults = [f"{call}:{fault}" for call in calls for fault in ("error=EIO", "signal=KILL")]
    faults = select_cases([*faults, *(f"futex:signal=KILL:when={index}" for index in range(1, 30))], 12)
    for fault in faults:
        job = [*make_strace_prefix(f"--inject={fault}"), *make_serial_command("writes", 7)]
        assert run_command(*job, status=None).returncode in ((0, -9) if "futex" in fault else (0,)), fault
        run_command(DARSHAN, "recover")
        (log,) = read_site_logs()
        assert log.get_bytes_written("out") == 7, fault
        log.path.unlink()
    report_counts("I/O worker: failed calls and kills", runs=len(faults))


@requires_fuse
def test_remote_log_directory_is_not_touched_without_a_worker(state_directory):
    job = [*make_strace_prefix("--inject=clone:error=EAGAIN"), *make_serial_command("writes", 7)]
    assert "darshan recover" in run_command(*make_unresponsive_prefix("logs"), *job).stderr
    assert len(list_state_files(state_directory)) == 1


def test_log_is_named_in_local_time_and_job_can_still_set_its_zone():
    prefix = make_preload_prefix(**STANDALONE, TZ="ABC+11:30")
    zone = timezone(-timedelta(hours=11, minutes=30))
    before = datetime.now(zone).replace(microsecond=0)
    assert run_command(*prefix, *make_job("print_hour_in_new_zone")).stdout == "9\n"
    (path,) = Path("logs").rglob("*.darshan")
    seconds = int(re.search(r"_\d+-\d+-(\d+)-\d+_1.darshan", path.name)[1])
    start = datetime(*map(int, path.parts[1:4]), tzinfo=zone) + timedelta(seconds=seconds)
    assert before <= start <= datetime.now(zone)


def run_children(prefix, child_count, concurrency, termination, directory):
    """Returns the lowest numbers of free bytes and inodes in `directory` while the children ran."""
    Path("files").mkdir(exist_ok=True)
    job = make_job("run_many_children", child_count, concurrency, termination, directory)
    return map(int, run_command(*prefix, DARSHAN, "run", "-qo", "job.darshan", *job).stdout.split())


def assert_totals_are_exact(log, child_count):
    assert log.sum_counter(".*", "POSIX_BYTES_WRITTEN") == 8 * child_count
    assert sum(log.get_heatmap_bins("POSIX", "WRITE")) == 8 * child_count
    assert log.sum_counter(".*", "POSIX_WRITES") == 2 * child_count
    assert log.get_bytes_written("common") == 3 * child_count


@requires_mounts
@pytest.mark.parametrize(
    ("options", "concurrency", "termination"),
    [("size=4m,nr_inodes=10000", 40, "exit"), ("size=1g,nr_inodes=400", 1, "kill")],
)
def test_state_files_leave_space_and_inodes_to_the_job(options, concurrency, termination, state_directory):
    prefix = make_tmpfs_prefix(state_directory, options)
    free_bytes, free_inodes = run_children(prefix, 600, concurrency, termination, state_directory)
    assert free_bytes > 3 * MIB
    assert free_inodes > 300
    log = ParsedLog("job.darshan")
    assert_totals_are_exact(log, 600)
    merged_count = -sum(pid for pid in log.get_values(".*", "PROCESS_PID") if pid < 0)
    assert int(log.metadata["merged_processes"]) == merged_count > 0
    assert not list_state_files(Path.cwd())


@requires_mounts
def test_many_processes_leave_few_state_files(state_directory, report_counts):
    child_count = 100000 if IS_EXHAUSTIVE else 12000
    prefix = make_tmpfs_prefix(state_directory, "size=100g,nr_inodes=1000000")
    _, free_inodes = run_children(prefix, child_count, 2, "kill", state_directory)
    assert 1000000 - free_inodes < 11500
    totals = run_command(DARSHAN, "parser", "--total", "job.darshan").stdout
    assert f"total_POSIX_BYTES_WRITTEN: {8 * child_count}\n" in totals
    report_counts("Short processes with exact totals", processes=child_count)


@requires_mounts
def test_kill_during_compaction_counts_each_process_once(state_directory, report_counts):
    """strace counts calls for each process, and only a compaction unlinks or renames a state file."""
    faults = select_cases([*(f"unlinkat:when={index}" for index in range(1, 9)), "renameat2"], sample_size=3)
    Path("files").mkdir()
    for fault in faults:
        strace = [
            "strace",
            "-f",
            "-o",
            "trace",
            f"--trace={fault.split(':')[0]}",
            f"--inject={fault}:signal=KILL",
        ]
        job = make_job("run_many_children", 40, 1, "exit", ".")
        prefix = make_tmpfs_prefix(state_directory, "size=4m")
        run_command(*prefix, DARSHAN, "run", "-qo", "job.darshan", *strace, *job)
        killed_count = Path("trace").read_text().count("killed by SIGKILL")
        assert killed_count
        assert ParsedLog("job.darshan").get_bytes_written("common") == 3 * (40 - killed_count)
        Path("job.darshan").unlink()
    report_counts("Compaction of state files: kills", runs=len(faults))


@requires_mounts
@pytest.mark.parametrize("size_mib", [24, 1024])
def test_trace_is_kept_up_to_its_share_of_the_file_system(size_mib, state_directory):
    event_count = 800000  # about 7 MiB, of which 3 MiB spill
    script = '"$@" && du -sm "$0"'
    job = ["sh", "-c", script, state_directory, *make_job("write_randomly", event_count)]
    prefix = make_tmpfs_prefix(state_directory, f"size={size_mib}m")
    output = run_command(*prefix, DARSHAN, "run", "--trace=exact", "-qo", "job.darshan", *job).stdout
    preamble = run_command(DARSHAN, "parser", "--show-incomplete", "--total", "job.darshan").stdout
    assert 5 <= int(output.split()[0]) <= size_mib / 4 + 1
    assert ("lost_events" in preamble) == (size_mib == 24)
    assert f"total_POSIX_WRITES: {event_count}\n" in preamble


def test_log_is_partial_if_a_process_cannot_save_its_counters():
    result = run_command(
        DARSHAN, "run", "-qo", "job.darshan", "sh", "-c", "(ulimit -f 0; exec touch a); true"
    )
    assert result.stderr == ""
    assert (
        "POSIX module contains incomplete"
        in run_command(DARSHAN, "parser", "--show-incomplete", "job.darshan").stdout
    )


def test_mapped_state_file_cannot_be_truncated(state_directory):
    drop_capabilities = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    job = make_job("truncate_state_file", f"{state_directory}/*/*.ledger")
    run_command(*drop_capabilities, *make_preload_prefix(**STANDALONE), *job)
    assert [log.get_bytes_written("out") for log in read_site_logs()] == [20]
