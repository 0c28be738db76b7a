"""Every process and thread is counted once, in bounded memory, and behaves as it does without the profiler."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import DARSHAN, MIB, PRELOAD_LIBRARY, SOURCE, TIMEOUT_SECONDS, compile_program, run_command
from jobs import (
    SYSTEM_PYTHON,
    ParsedLog,
    list_state_files,
    make_preload_prefix,
    make_serial_command,
    profile_command,
    read_site_logs,
)

# With these memory limits, about 200 records fit in the state file.
SMALL_BUDGET = {"DARSHAN_MODMEM": "0.25", "DARSHAN_NAMEMEM": 0}
PROCESS_STILL_RUNNING = 5  # a value of PROCESS_ENDING


def test_children_of_fork_clone_vfork_and_spawn_are_counted_once(state_directory):
    log = profile_command(*make_serial_command("children"))
    assert log.get_bytes_written("out") == os.path.getsize("out") == 8002
    assert max(log.get_values("out", "POSIX_MAX_BYTE_WRITTEN")) == 8001
    assert log.get_bytes_written("private") == 3
    assert int(log.header["nprocs"]) == len(log.get_ranks("POSIX", "out")) == 8
    assert not list_state_files(state_directory)


def test_standalone_processes_write_separate_logs(state_directory):
    run_command(*make_preload_prefix(DARSHAN_ENABLE_NONMPI=1), *make_serial_command("children"))
    logs = read_site_logs()
    assert sum(log.get_bytes_written("out") for log in logs) == 8002
    assert sum("fork_parent" in log.metadata for log in logs) == 3
    assert not list_state_files(state_directory)


@pytest.mark.parametrize("settings", [{}, {"DARSHAN_ENABLE_NONMPI": 1}])
def test_process_without_file_io_creates_no_log_or_state_file(settings, state_directory):
    run_command(*make_preload_prefix(**settings), "bash", "-c", "/bin/echo hello | cat; cat /etc/passwd")
    assert not [*Path("logs").iterdir(), *state_directory.iterdir()]


def test_non_mpi_process_creates_no_log_by_default(state_directory):
    run_command(*make_preload_prefix(), *make_serial_command("writes", 1))
    assert not [*Path("logs").iterdir(), *state_directory.iterdir()]


@pytest.mark.parametrize("start_method", ["fork", "spawn", "forkserver"])
def test_python_multiprocessing_workers_are_counted(start_method):
    Path("pool.py").write_text(f"""import multiprocessing
def write_part(i):
    with open(f"part{{i}}", "wb") as f: f.write(bytes(1000))
if __name__ == "__main__":
    with multiprocessing.get_context("{start_method}").Pool(3) as pool: pool.map(write_part, range(9))""")
    assert profile_command(SYSTEM_PYTHON, "pool.py").get_bytes_written("part.") == 9000


def test_new_threads_reuse_state_of_exited_threads():
    log = profile_command(*make_serial_command("short_lived_threads", 2000))
    assert log.get_bytes_written("out") == 20000
    assert log.sum_counter("out", "POSIX_MAX_BYTE_WRITTEN") == 19999
    assert max(process["PROCESS_THREADS"] for process in log.processes) <= 5


def test_totals_are_exact_with_threads_signals_and_forks_during_eviction():
    log = profile_command(*make_serial_command("concurrent_records", 20000), env=SMALL_BUDGET)
    alarm_count = os.path.getsize("alarms")
    assert alarm_count > 0
    assert log.get_bytes_written(".*") == 2 * 20000 * 10 + 40 * 10 + alarm_count * 11
    assert int(log.metadata["folded"]) > 1000


def test_totals_are_exact_if_thread_creates_records_during_exit():
    for _ in range(8):
        run_command(
            *make_preload_prefix(DARSHAN_ENABLE_NONMPI=1, DARSHAN_MODMEM=1),
            *make_serial_command("exit_during_eviction", 1500),
        )
    assert [log.get_bytes_written(".*") for log in read_site_logs()] == [15000] * 8


def test_cancelled_thread_does_not_leave_stream_locked():
    assert profile_command(*make_serial_command("cancelled_threads")).get_bytes_written("out") >= 50


def test_eviction_keeps_totals_and_largest_files():
    log = profile_command(*make_serial_command("many_files", 5000), env=SMALL_BUDGET)
    assert log.get_bytes_written(".*") == 100000 + 8 * MIB
    assert log.get_bytes_written("checkpoint") == 8 * MIB
    assert log.sum_counter(".*", "POSIX_OPENS") == 10001
    assert log.get_bytes_written("d1/.*") == 7150
    assert "d1/<other files>" in log.get_names("POSIX")
    assert len(log.get_names("POSIX")) < 300


def test_path_calls_after_eviction_are_counted_and_frequent_name_gets_record():
    script = """
import os
for call in (os.mknod, os.stat, os.unlink):
    for i in range(5000):
        call(f"f{i}")
        call is os.stat and i > 4000 and os.stat("f4999")
"""
    log = profile_command(SYSTEM_PYTHON, "-c", script, env=SMALL_BUDGET)
    name_pattern = r"f\d+|<other files>"
    assert log.sum_counter(name_pattern, "POSIX_STATS") == 5999
    assert log.sum_counter(name_pattern, "META_UNLINK_CALLS") == 5000
    assert log.sum_counter("f4999", "POSIX_STATS") > 800


def test_aggregate_records_are_merged_into_parent_directory():
    log = profile_command(*make_serial_command("many_directories", 20000), env=SMALL_BUDGET)
    assert log.sum_counter("missing/.*", "META_FAILED_LOOKUP_CALLS") == 20000
    assert "missing/<other files>" in log.get_names("META")


def test_open_files_beyond_budget_are_counted_in_root_aggregate():
    log = profile_command(*make_serial_command("all_open", 900), env=SMALL_BUDGET)
    assert log.get_bytes_written(".*") == 9000
    assert log.get_bytes_written("/<other files>") > 0


def test_one_million_names_stay_within_memory_budget():
    baseline, log = (
        profile_command(*make_serial_command("many_directories", n), log=f"{n}.darshan") for n in (1, 1000000)
    )
    assert log.sum_counter(".*", "META_FAILED_LOOKUP_CALLS") == 1000000
    baseline_peak, peak = (job_log.get_values(".*", "PROCESS_PEAK_MEMORY")[-1] for job_log in (baseline, log))
    assert peak - baseline_peak < 17 * MIB


def test_ranks_from_environment_variables_form_one_job():
    script = 'for r in 0 1 2; do RANK=$r WORLD_SIZE=4 "$@" $((r + 1))00 & done; wait'
    single_supervisor_log = profile_command("sh", "-c", script, "sh", *make_serial_command("writes"))
    for _ in range(2):
        run_command(
            "sh",
            "-c",
            script,
            "sh",
            DARSHAN,
            "run",
            "-o",
            "per-rank.darshan",
            "--",
            *make_serial_command("writes"),
        )
    for log in (single_supervisor_log, ParsedLog("per-rank.darshan"), ParsedLog("per-rank.2.darshan")):
        assert log.header["nprocs"] == "4"
        bytes_by_rank = {
            rank: record["POSIX_BYTES_WRITTEN"]
            for (_, name, rank, _), record in log.records.items()
            if name == "out"
        }
        assert bytes_by_rank == {0: 100, 1: 200, 2: 300}


def test_supervisor_logs_running_orphan_which_then_leaves_no_state_file(state_directory):
    orphan_stdin, stdin_writer = os.pipe()
    # The orphan inherits `exit_writer`, so `exit_reader` reaches EOF only after its exit handlers have run.
    exit_reader, exit_writer = os.pipe()
    script = f'exec 2>/dev/null; ("$@" <&{orphan_stdin} &) | head -c1'
    job = ["bash", "-c", script, "bash", *make_serial_command("wait_for_eof")]
    log = profile_command(*job, pass_fds=[orphan_stdin, exit_writer])
    assert log.get_bytes_written("out") == 100
    assert PROCESS_STILL_RUNNING in log.get_values(".*", "PROCESS_ENDING")
    for fd in (orphan_stdin, exit_writer, stdin_writer):
        os.close(fd)
    with open(exit_reader) as pipe:
        pipe.read()
    assert os.path.getsize("out") == 101
    assert not list_state_files(state_directory)


JEMALLOC = next(Path("/usr/lib").glob("*/libjemalloc.so.2"), "libjemalloc.so.2")
COMMON_COMMANDS = [
    "/bin/true",
    "bash -c 'echo a >f; cat <f missing; exec 7<f; read -u 7 x; echo $x; ls /proc/self/fd; exit 3'",
    f"cc -O1 -D_GNU_SOURCE -S -o - {SOURCE}/darshan-test/programs/random-calls.c",
    "git init -q . && git hash-object -w /etc/passwd && git status --short --ignore-submodules -- f && git fsck",
    f'{SYSTEM_PYTHON} -c \'import os, subprocess; print(subprocess.run("ls -d /", shell=True)); os.stat("none")\'',
    f"LD_PRELOAD=$LD_PRELOAD:{JEMALLOC} sort /etc/passwd; LD_PRELOAD={JEMALLOC}:$LD_PRELOAD {SYSTEM_PYTHON} -c 'print(1)'",
]


@pytest.mark.parametrize("command", COMMON_COMMANDS)
def test_status_and_output_of_common_programs_are_unchanged(command):
    def capture_result(*command_prefix):
        result = run_command(*command_prefix, "sh", "-c", command, status=None, env={"LD_BIND_NOW": 1})
        return {"status": result.returncode, "stdout": result.stdout, "stderr": result.stderr}

    expected = capture_result()
    assert "cannot be preloaded" not in expected["stderr"]
    assert capture_result(*make_preload_prefix()) == expected
    assert capture_result(*make_preload_prefix(DARSHAN_ENABLE_NONMPI=1)) == expected
    assert capture_result(*make_preload_prefix(DARSHAN_DISABLE=1)) == expected
    assert capture_result(DARSHAN, "run", "-q", "--") == expected


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_sanitized_program_is_profiled_without_sanitizer_reports(sanitizer):
    log = profile_command(
        compile_program("programs/processes.c", f"-fsanitize={sanitizer}"), "file_per_thread", 40
    )
    assert log.get_bytes_written("thread.*") == 400
    assert log.stderr == ""


def test_io_and_exit_in_handler_fit_8_kib_signal_stack():
    job = [compile_program("programs/processes.c", "-Wl,-z,now"), "small_signal_stack"]
    assert profile_command(*job, status=signal.SIGUSR1).get_bytes_written("crash") == 5
    run_command(*make_preload_prefix(), *job, status=signal.SIGUSR1)
    run_command(*make_preload_prefix(DARSHAN_ENABLE_NONMPI=1), *job, status=signal.SIGUSR1)
    assert [log.get_bytes_written("crash") for log in read_site_logs()] == [5]


@pytest.mark.requires("no_default_log_path")
def test_warning_is_not_written_to_file_that_reuses_descriptor_2():
    job = [
        "env",
        f"LD_PRELOAD={PRELOAD_LIBRARY}",
        "DARSHAN_ENABLE_NONMPI=1",
        *make_serial_command("writes", 5),
    ]
    assert "no log will be written" in run_command(*job).stderr
    run_command("sh", "-c", '"$@" 2>&-', "sh", *job)
    assert Path("out").read_bytes() == bytes(5)


def test_errno_and_descriptor_numbers_are_unchanged():
    run_command(*make_serial_command("check_errno"))
    assert profile_command(*make_serial_command("check_errno")).get_bytes_written("out") == 1


def test_state_file_that_could_not_grow_is_saved_at_exit():
    assert profile_command(*make_serial_command("limit_file_size")).get_bytes_written(".*") == 5001


def test_file_size_limit_gives_partial_log_without_sigxfsz():
    run_command(DARSHAN, "run", "-o", "job.darshan", "--", *make_serial_command("limit_file_size", 4096))
    output = run_command(DARSHAN, "parser", "--show-incomplete", "job.darshan").stdout
    assert "POSIX module contains incomplete" in output


@pytest.mark.parametrize("limit", ["-v", "-d"])
def test_runtime_uses_small_part_of_memory_limit(limit):
    script = f'ulimit {limit} 50000; "$@"; dd if=/dev/zero of=out bs=38M count=1 status=none; ulimit {limit} 20000; "$@"'
    log = profile_command("sh", "-c", script, "sh", *make_serial_command("all_closed", 2000))
    assert log.get_bytes_written(".*") == 2 * 20000 + 38 * MIB
    assert log.stderr == ""


@pytest.mark.requires("root")  # Root may lock more memory than RLIMIT_MEMLOCK.
@pytest.mark.parametrize("files_before_lock", [0, 1])
def test_mlockall_locks_little_runtime_memory(files_before_lock):
    set_limit = ["prlimit", f"--memlock={8 * MIB}"]
    job = make_serial_command("lock_memory", files_before_lock)
    assert run_command(*set_limit, *make_preload_prefix(), *job).stderr == ""
    assert profile_command(*set_limit, *job).get_bytes_written(".*") == 3000 + 10 * files_before_lock


def test_library_depends_only_on_libc_and_exports_only_wrappers():
    dependencies = re.findall(r"NEEDED.*\[(.*?)\.so", run_command("readelf", "-d", PRELOAD_LIBRARY).stdout)
    assert dependencies == ["libc"]
    symbols = run_command("nm", "-D", PRELOAD_LIBRARY).stdout
    assert not re.findall(r" [A-TV-Z] (?:drt_|dlog_|__start|MPI_Initialized).*", symbols)
    # zlib's default allocator, which the runtime replaces, imports malloc. test_side_effects.py checks the heap.
    assert not re.findall(r" U (?:calloc|realloc|pthread_create|sigaction|signal|abort|exit)@", symbols)


def test_supervisor_forwards_standard_streams_and_exit_status():
    result = run_command(DARSHAN, "run", "--", "sh", "-c", "cat; echo e >&2; exit 7", status=7, input="text")
    (log_path,) = Path.cwd().glob("*_sh_id*.darshan")
    assert result.stdout == "text"
    assert result.stderr.startswith("e\n")
    assert str(log_path) in result.stderr


def test_supervisor_exits_with_127_for_missing_command():
    assert "No such file" in run_command(DARSHAN, "run", "--", "./missing", status=127).stderr


def test_supervisor_forwards_signal():
    script = "trap 'echo caught; exit 5' USR1; echo ready; while :; do sleep 0.01; done"
    with subprocess.Popen([DARSHAN, "run", "-q", "sh", "-c", script], stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.send_signal(signal.SIGUSR1)
        assert job.communicate(timeout=TIMEOUT_SECONDS)[0] == b"caught\n"
        assert job.returncode == 5


def test_signal_to_supervisor_or_process_group_is_delivered_once():
    """The job counts deliveries of signal 40 until signal 41. Real-time signals are queued, lowest first."""
    script = """import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [40, 41])
print(flush=True)
print(len(list(iter(lambda: signal.sigwait([40, 41]), 41))))"""
    command = [DARSHAN, "run", "-q", SYSTEM_PYTHON, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as job:
        job.stdout.readline()
        for send_signal in (os.killpg, os.kill, os.killpg):
            send_signal(job.pid, 40)
        job.send_signal(41)
        assert job.communicate(timeout=TIMEOUT_SECONDS)[0] == b"3\n"
