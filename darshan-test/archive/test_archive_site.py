"""The archive with several users: permissions, and the scheduler and hardware data of their jobs."""

import os
import shutil
import struct
import sys
import tempfile
import time
from pathlib import Path

import pytest
from archives import query_rows, query_values, run_archive, run_indexer, write_job_log
from harness import DARSHAN, PREFIX, PRELOAD_LIBRARY, run_command

OWNER, ALICE, BOB, AUDITOR, ADMIN_GID = 61000, 61001, 61002, 61003, 61100


@pytest.fixture
def public_directory(monkeypatch):
    """Changes to a world-writable directory that contains a copy of the installation."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        os.chmod(directory, 0o1777)
        for part in ("bin", "lib", "libexec"):
            shutil.copytree(PREFIX / part, Path(directory, part), symlinks=True)
        monkeypatch.chdir(directory)
        monkeypatch.setenv("DARSHAN_MMAP_LOGPATH", directory)
        monkeypatch.setenv("DARSHAN_LOGPATH", f"{directory}/logs")
        yield Path(directory)


def run_as_user(user, script, status=0):
    groups = [ADMIN_GID] if user in (OWNER, AUDITOR) else []
    return run_command(
        "sh", "-c", script, user=user, group=user, extra_groups=groups, umask=0o077, status=status
    )


def profile_job_as_user(user):
    run_as_user(user, f"bin/darshan run -q -- sh -c 'echo data >out-{user}'")
    (log,) = (path for path in Path("logs").rglob("*.darshan") if path.stat().st_uid == user)
    return log


@pytest.mark.requires("root")
@pytest.mark.parametrize("group", ["", f"--group {ADMIN_GID}"])
def test_users_can_add_logs_but_not_access_those_of_others(public_directory, group):
    run_as_user(OWNER, f"bin/darshan archive init logs --years 1 {group}")
    log, bobs_log = profile_job_as_user(ALICE), profile_job_as_user(BOB)
    run_as_user(ALICE, f"bin/darshan report {log}")
    day, month, year = log.parents[:3]
    for forbidden_command in (
        *(f"cat {log}", f"echo >>{log}", f"rm -f {log}", f"mv -f {bobs_log} {log}", f"chmod 644 {log}"),
        *(f"mv {day} {day}x", f"mv {month} {month}x", f"mv {year} {year}x", "mkdir logs/2999"),
    ):
        assert run_as_user(BOB, forbidden_command, None).returncode != 0, forbidden_command
    assert (run_as_user(AUDITOR, f"cat {log}", None).returncode == 0) == bool(group)

    run_as_user(AUDITOR, "bin/darshan archive index logs --db auditor.db")
    assert query_values("SELECT uid FROM jobs ORDER BY 1", "auditor.db") == ([ALICE, BOB] if group else [])
    assert query_values("SELECT problem FROM skipped", "auditor.db") == (
        [] if group else ["Permission denied"] * 2
    )
    assert "Permission denied" in run_as_user(BOB, "bin/darshan archive top --db auditor.db", 1).stderr


@pytest.mark.requires("root")
def test_an_index_can_be_shared_with_the_admin_group(public_directory):
    write_job_log("a.darshan")
    os.mkdir("private", 0o755)
    run_archive("index", "logs", "--db", "private/index.db")
    run_command("sh", "-c", f"chgrp {ADMIN_GID} private/index.db* && chmod g+r private/index.db*")
    write_job_log("b.darshan")
    run_archive("index", "logs", "--db", "private/index.db")
    assert run_as_user(AUDITOR, "bin/darshan archive top --db private/index.db").stdout.count("app") == 2
    run_as_user(BOB, "bin/darshan archive top --db private/index.db", 1)


@pytest.mark.requires("root")
def test_uid_in_a_log_is_trusted_only_if_an_administrator_owns_the_file():
    write_job_log("copied.darshan")
    os.chown(write_job_log("forged.darshan"), BOB, BOB)
    run_indexer()
    assert query_values("SELECT uid FROM jobs ORDER BY path") == [1000, BOB]


@pytest.mark.requires("root")
def test_init_repairs_owners_and_modes_and_keeps_the_group():
    year = time.localtime().tm_year
    day = Path(f"logs/{year}/2/3")
    day.mkdir(parents=True)
    os.chown(day, BOB, BOB)
    run_archive("init", "logs", "--years", 1, "--group", ADMIN_GID)
    run_command(
        "perl", PREFIX / "bin/darshan-mk-log-dirs.pl", env={"DARSHAN_LOGPATH": Path("logs").resolve()}
    )
    for path in (day, Path(f"logs/{year + 30}/12/31")):
        assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o7777) == (
            0,
            ADMIN_GID,
            0o3777,
        )
    leap_year = year + 4 - year % 4
    assert [len(os.listdir(f"logs/{y}/2")) for y in (leap_year, leap_year + 1)] == [29, 28]
    assert "0 directories created, 0 repaired" in run_archive("init", "logs").stdout
    assert run_indexer().stdout.startswith("0 indexed")


def test_init_rejects_a_writable_root_a_symlink_and_an_unknown_group():
    os.mkdir("open")
    os.chmod("open", 0o777)
    assert "has mode 0777" in run_archive("init", "open", status=1).stderr
    os.mkdir("logs", 0o755)
    os.symlink("../open", f"logs/{time.localtime().tm_year}")
    assert "cannot create the directory" in run_archive("init", "logs", status=1).stderr
    assert "unknown group 'no such'" in run_archive("init", "logs", "--group", "no such", status=1).stderr
    assert not os.listdir("open")


@pytest.mark.parametrize(
    "variables, nodes",
    [
        ({"SLURM_JOB_ACCOUNT": "physics", "SLURM_JOB_PARTITION": "big", "SLURM_JOB_NUM_NODES": 12}, 12),
        (
            {
                "SLURM_JOB_ACCOUNT": "physics",
                "SLURM_JOB_PARTITION": "big",
                "SLURM_JOB_NUM_NODES": 12,
                "FLUX_JOB_NNODES": 2,
            },
            2,
        ),
        ({"PBS_ACCOUNT": "physics", "PBS_QUEUE": "big"}, 1),
        ({"LSB_PROJECT_NAME": "physics", "LSB_QUEUE": "big", "LSB_MCPU_HOSTS": "a 4 b 4 c 1 "}, 3),
        ({"COBALT_PROJECT": "physics", "COBALT_QUEUE": "big", "COBALT_JOBSIZE": 128}, 128),
    ],
)
def test_scheduler_allocation_is_indexed_for_normal_and_recovered_logs(variables, nodes):
    os.mkdir("logs")
    run_command(DARSHAN, "run", "-o", "logs/run.darshan", "--", "sh", "-c", "echo >out", env=variables)
    preload_variables = {
        "LD_PRELOAD": PRELOAD_LIBRARY,
        "DARSHAN_ENABLE_NONMPI": 1,
        "DARSHAN_LOGFILE": "logs/killed.darshan",
    }
    run_command("sh", "-c", "echo >out; kill -9 $$", env=variables | preload_variables, status=-9)
    run_command(DARSHAN, "recover")
    run_indexer()
    assert query_values("SELECT account, queue, nodes FROM jobs") == ["physics", "big", nodes] * 2
    cpu_seconds, peak_memory, termination = query_values(
        "SELECT cpu_seconds, peak_memory, ending FROM jobs WHERE path LIKE '%run.darshan'"
    )
    assert cpu_seconds is not None
    assert peak_memory > 100000
    assert termination == "exit 0"


CPU_BOUND_SCRIPT = """
import os, time
def use_cpu(seconds):
    while time.process_time() < seconds: pass
    open("out", "w").write("x")
print(len(os.listdir("/proc/self/fd")), flush=True)
use_cpu(0.3 if os.fork() else 0.1)
os.closerange(3, 9999)
if time.process_time() > 0.25: os.wait()
"""


@pytest.mark.requires("perf_events")
@pytest.mark.parametrize("case", ["off", "on", "unsupported"])
def test_hardware_counters_are_indexed_only_if_enabled_and_supported(case):
    os.mkdir("logs")
    # Most virtual machines have no hardware counters, so strace replaces the type, size and config of each event by
    # those of the software task clock, which counts nanoseconds of CPU time, or of an event that does not exist.
    event = struct.pack("=IIQ", 1, 64, 0xFFFFFFFF if case == "unsupported" else 1).hex()
    strace = [
        "strace",
        "-fo",
        "trace",
        "--trace=perf_event_open",
        f"--inject=perf_event_open:poke_enter=@arg1={event}",
    ]
    settings = [
        f"LD_PRELOAD={PRELOAD_LIBRARY}",
        "DARSHAN_ENABLE_NONMPI=1",
        "DARSHAN_LOGFILE=logs/job.darshan",
        f"DARSHAN_HARDWARE_COUNTERS={int(case in ('on', 'unsupported'))}",
    ]
    result = run_command(*strace, "env", *settings, sys.executable, "-c", CPU_BOUND_SCRIPT)
    assert (result.stdout, result.stderr) == ("4\n", "")
    run_indexer()
    jobs = query_rows("SELECT * FROM jobs")
    assert len(jobs) == 2
    for job in jobs:
        expected = pytest.approx(job["cpu_seconds"] * 1e9, rel=0.4) if case == "on" else None
        assert [job["cycles"], job["instructions"], job["cache_misses"]] == [expected] * 3
