"""darshan recover: several hosts add the synthetic state files of a killed MPI job to one log."""

import fcntl
import json
import os
import random
import subprocess
import time
from pathlib import Path

import pytest
from harness import DARSHAN, MIB, SOURCE, TIMEOUT_SECONDS, run_command
from jobs import ParsedLog, list_state_files
from product import compile_with_product
from timelines import export_trace_events

LOG = Path("job.darshan")
WRITES_PER_RANK = 10  # the write count of each rank in bench/ranks-job.c, with 1 MiB per write


def create_killed_job(rank_count, host_count, layout="each", trace="counters"):
    """Creates one directory of state files for each host, and returns the directory names."""
    generator = compile_with_product("bench/make-state-files.c", SOURCE / "darshan-test/bench/ranks-job.c")
    run_command(generator, rank_count, host_count, layout, trace, "killed", LOG.absolute())
    return [f"host{index}" for index in range(host_count)]


def export_records(module):
    text = run_command(DARSHAN, "export", "--format", "jsonl", "--module", module, LOG).stdout
    return sorted(map(json.loads, text.splitlines()), key=lambda row: (row["rank"], row["name"]))


@pytest.mark.parametrize("layout, trace", [("shared", "exact"), ("each", "dxt")])
def test_log_is_independent_of_host_count_and_order(layout, trace):
    rank_count = 60

    def recover_job(host_count):
        LOG.unlink(missing_ok=True)
        hosts = create_killed_job(rank_count, host_count, layout, trace)
        for host in random.Random(1).sample(hosts, host_count):
            run_command(DARSHAN, "recover", host)
        calls = sorted(export_trace_events(LOG), key=lambda event: (event["rank"], event["file_offset"]))
        assert len(calls) == rank_count * WRITES_PER_RANK
        assert sum(ParsedLog(LOG).get_heatmap_bins("POSIX", "WRITE")) == rank_count * WRITES_PER_RANK * MIB
        records = [record for module in ("POSIX", "MPI-IO", "STDIO") for record in export_records(module)]
        return [*records, *calls], ParsedLog(LOG).metadata

    expected_rows, expected_metadata = recover_job(1)
    actual_rows, actual_metadata = recover_job(12)
    assert expected_metadata["ending"] == "unfinished"
    assert int(expected_metadata["world_token"], 16) != 0
    assert actual_metadata == expected_metadata
    assert actual_rows == [pytest.approx(row, abs=1e-5) for row in expected_rows]


def test_truncated_missing_rank_list_is_recomputed():
    hosts = create_killed_job(120, 60)
    for host in hosts[1::2]:
        run_command(DARSHAN, "recover", host)
    metadata = ParsedLog(LOG).metadata
    assert metadata["missing_rank_count"] == "60"
    assert metadata["missing_ranks"].startswith("0-1,4-5,")
    assert metadata["missing_ranks"].endswith(",...")
    for host in hosts[:-2:2]:
        run_command(DARSHAN, "recover", host)
    assert ParsedLog(LOG).metadata["missing_ranks"] == "116-117"


def test_invalid_state_file_is_reported_and_kept():
    (host,) = create_killed_job(2, 1)
    invalid_file = list_state_files(Path(host))[0]
    with invalid_file.open("r+b") as file:
        file.write(b"DLEDGER0")
    result = run_command(DARSHAN, "recover", host, status=1)
    assert result.stderr == (
        f"darshan recover: {invalid_file}: invalid state file header "
        '(magic is "DLEDGER0", expected "DLEDGER1"); file not removed\n'
    )
    assert list_state_files(Path(host)) == [invalid_file]
    assert ParsedLog(LOG).metadata["missing_rank_count"] == "1"


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def kill_collector_holding_lock(host):
    """Kills `darshan recover` when it is about to replace the log. Returns the lock file that remains."""
    run_command(
        "strace", "-o", "/dev/null", "--inject=renameat2:signal=KILL", DARSHAN, "recover", host, status=None
    )
    (lock_path,) = Path.cwd().glob(".*/lock")
    return lock_path


def test_waiting_hosts_are_added_in_one_rewrite():
    rank_count, ranks_per_host = 40, 2
    first_host, *other_hosts = create_killed_job(rank_count, rank_count // ranks_per_host)
    run_command(DARSHAN, "recover", first_host)
    lock_path = kill_collector_holding_lock(other_hosts[0])
    queue_directory = lock_path.parent
    with lock_path.open("w") as lock_file:
        fcntl.lockf(lock_file, fcntl.LOCK_EX)
        command = ["strace", "-ff", "-o", "renames", "-e", "trace=renameat2", DARSHAN, "recover"]
        collectors = [subprocess.Popen([*command, host], stdout=subprocess.DEVNULL) for host in other_hosts]
        wait_until(lambda: len(list_state_files(queue_directory)) == len(other_hosts) * ranks_per_host)
    assert [collector.wait(TIMEOUT_SECONDS) for collector in collectors] == [0] * len(other_hosts)
    assert sum(path.read_text().count(LOG.name) for path in Path.cwd().glob("renames.*")) == 1
    assert ParsedLog(LOG).get_bytes_written(".*") == rank_count * WRITES_PER_RANK * MIB
    assert list_state_files(Path.cwd()) == []
    assert not queue_directory.exists()


def test_each_host_writes_its_own_log_without_file_locks():
    first_host, second_host = create_killed_job(20, 2)
    run_command(DARSHAN, "recover", first_host)
    run_command(
        "strace", "-o", "/dev/null", "--inject=fcntl:error=ENOSYS:when=1", DARSHAN, "recover", second_host
    )
    assert [ParsedLog(name).metadata["missing_ranks"] for name in (LOG, "job.2.darshan")] == ["10-19", "0-9"]
    run_command(DARSHAN, "merge", "-o", "merged.darshan", LOG, "job.2.darshan")
    assert "missing_ranks" not in ParsedLog("merged.darshan").metadata
    assert [name for name in os.listdir() if name.startswith(".")] == []
