"""The reduction and the log writer, with thousands of simulated ranks and with large state files."""

import json
import math
from pathlib import Path

import pytest
from harness import DARSHAN, MIB, run_command
from jobs import SYSTEM_PYTHON, ParsedLog, make_launcher_command, make_preload_prefix
from simulated_ranks import WRITES_PER_RANK, read_transfers, simulate_job
from timelines import get_trace_section_size

TREE_CHUNK_SIZE = 1 << 18


def export_rows(log, module):
    text = run_command(DARSHAN, "export", "--format", "jsonl", "--module", module, log).stdout
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.requires("python:darshan")
@pytest.mark.parametrize("layout", ["shared", "each"])
def test_log_contains_every_simulated_rank(layout):
    import darshan

    rank_count = 3001
    log, _ = simulate_job(rank_count, layout)
    report = darshan.DarshanReport(str(log))
    assert report.metadata["job"]["nprocs"] == rank_count
    for module, prefix in (("POSIX", "POSIX"), ("MPI-IO", "MPIIO")):
        table = report.records[module].to_df()["counters"]
        expected_ranks = [-1] if layout == "shared" else list(range(rank_count))
        assert list(table["rank"]) == expected_ranks
        assert [report.name_records[record_id] for record_id in table["id"]] == [
            f"/scratch/run/checkpoint.{max(rank, 0)}" for rank in expected_ranks
        ]
        assert table[f"{prefix}_BYTES_WRITTEN"].sum() == rank_count * WRITES_PER_RANK * MIB
    assert [(row["rank"], row["STDIO_BYTES_READ"]) for row in export_rows(log, "STDIO")] == [
        (-1, 1000 * rank_count)
    ]
    heatmap_bytes = report.heatmaps["POSIX"].to_df(ops=["write"]).sum(axis=1)
    assert list(heatmap_bytes) == [WRITES_PER_RANK * MIB] * rank_count
    hosts = [(row["rank"], row["PROCESS_HOST"]) for row in export_rows(log, "PROCESS")]
    assert hosts == [(rank, f"node{rank // 128:05}") for rank in range(rank_count)]


def test_job_region_is_merged_over_all_ranks():
    rank_count = 50
    log = ParsedLog(simulate_job(rank_count, "uneven")[0])
    assert log.metadata["folded"] == str(sum(rank % 3 for rank in range(rank_count)))
    assert log.header["jobid"] == "4242"
    assert log.header["exe"].startswith("/home/someone/bin/simulate --input run.conf")
    last_end_seconds = max(process["PROCESS_F_END_TIMESTAMP"] for process in log.processes)
    assert float(log.header["run time"]) == pytest.approx(last_end_seconds, abs=1e-4)


@pytest.mark.parametrize("trace", ["counters", "pattern"])
@pytest.mark.parametrize("rank_count", [64, 2048])
def test_messages_per_rank_grow_logarithmically(rank_count, trace):
    _, metrics = simulate_job(rank_count, "each", trace)
    assert metrics["messages"]["max"] <= 16 * math.log2(rank_count)
    assert metrics["full_messages"]["max"] <= 2 * metrics["log_bytes"] / TREE_CHUNK_SIZE


@pytest.mark.parametrize("layout", ["shared", "each"])
def test_regular_pattern_trace_does_not_grow_with_rank_count(layout):
    small_size, large_size = (
        get_trace_section_size(simulate_job(count, layout, "pattern")[0]) for count in (3, 1500)
    )
    assert large_size < 1.2 * small_size


@pytest.mark.parametrize("layout", ["shared", "each", "uneven"])
def test_exact_pattern_and_dxt_traces_have_the_same_transfers(layout):
    rank_count = 701
    exact, pattern, dxt = (
        read_transfers(simulate_job(rank_count, layout, trace)[0]) for trace in ("exact", "pattern", "dxt")
    )
    three_write_ranks = 4 if layout == "uneven" else 0
    assert len(exact) == (rank_count - three_write_ranks) * WRITES_PER_RANK + 3 * three_write_ranks
    assert pattern == exact
    assert dxt == exact


# Each file gets a POSIX record in the first loop, and a META record much later, in the second loop. Every third
# file is shared by all ranks.
MANY_FILES_SCRIPT = """
import os, sys
rank = 0
if sys.argv[1] == "mpi":
    from mpi4py import MPI
    rank = MPI.COMM_WORLD.rank
names = [f"f{i}" if i % 3 == 0 else f"f{i}.{rank}" for i in range(3000)]
for i, name in enumerate(names):
    fd = os.open(name, os.O_CREAT | os.O_WRONLY)
    os.write(fd, b"x" * (i + 1))
    os.close(fd)
for name in names:
    os.chmod(name, 0o600)
"""


@pytest.mark.requires("python:darshan")
@pytest.mark.parametrize("rank_count", [1, 3])
def test_large_state_file_keeps_every_record_and_name(rank_count):
    import darshan

    is_mpi = rank_count > 1
    launcher_command = make_launcher_command("openmpi", rank_count) if is_mpi else []
    preload_prefix = make_preload_prefix(DARSHAN_ENABLE_NONMPI=1, DARSHAN_MODMEM=64)
    run_command(
        *launcher_command,
        *preload_prefix,
        SYSTEM_PYTHON,
        "-c",
        MANY_FILES_SCRIPT,
        "mpi" if is_mpi else "serial",
    )
    (log,) = Path("logs").rglob("*.darshan")
    expected_bytes = {(f"f{i}", -1 if is_mpi else 0): (i + 1) * rank_count for i in range(0, 3000, 3)}
    expected_bytes |= {
        (f"f{i}.{rank}", rank): i + 1 for i in range(3000) if i % 3 for rank in range(rank_count)
    }
    actual_bytes = {
        (Path(row["name"]).name, row["rank"]): row["POSIX_BYTES_WRITTEN"]
        for row in export_rows(log, "POSIX")
        if row["POSIX_BYTES_WRITTEN"]
    }
    assert actual_bytes == expected_bytes
    assert {(Path(row["name"]).name, row["rank"]) for row in export_rows(log, "META")} >= set(expected_bytes)
    report = darshan.DarshanReport(str(log), read_all=False)
    report.mod_read_all_records("POSIX")
    assert {Path(name).name for name in report.name_records.values()} >= {name for name, _ in expected_bytes}
