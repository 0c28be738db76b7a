"""Every later release must read the logs and the archive index that a release wrote.

The logs in stored/ are anonymized logs of a two-rank MPI-IO job that uses every kind of wait call. When a format
changes, add new files; never regenerate the existing ones.
"""

import collections
import gzip
import json
from pathlib import Path

import pytest
from archives import query_ranking, query_values, run_indexer, write_job_log
from harness import DARSHAN, SOURCE, run_command

BYTES_WRITTEN = 966


@pytest.mark.parametrize("name", ["0.1.0-exact", "0.1.0-pattern"])
def test_stored_log_gives_its_recorded_values(name):
    log = SOURCE / f"darshan-test/stored/{name}.darshan"
    rows = collections.defaultdict(list)
    for row in map(json.loads, run_command(DARSHAN, "export", "--format", "jsonl", log).stdout.splitlines()):
        rows[row["module"]].append(row)
    for module, counter in [
        ("POSIX", "POSIX_BYTES_WRITTEN"),
        ("MPI-IO", "MPIIO_BYTES_WRITTEN"),
        ("LAYER_MPIIO", "LAYER_BYTES_WRITTEN"),
        ("LEVELS", "LEVELS_BYTES_0"),
        ("PROCESS", "PROCESS_BYTES_WRITTEN"),
    ]:
        assert sum(row[counter] for row in rows[module]) == BYTES_WRITTEN, module
    writes = [row for row in rows["TRACE"] if (row["layer"], row["operation"]) == ("MPI-IO", "write")]
    assert sum(row["bytes"] for row in writes) == BYTES_WRITTEN
    assert (len(rows["TRACE"]), len(rows["META"]), len(rows["PROCESS"])) == (810, 15, 6)


def test_stored_index_answers_queries_and_accepts_new_logs():
    """The index lists 0.1.0-exact.darshan and seven synthetic logs, one of which is marked as missing."""
    Path("index.db").write_bytes(
        gzip.decompress((SOURCE / "darshan-test/stored/0.1.0-index.db.gz").read_bytes())
    )
    row_counts = {
        "jobs": 8,
        "modules": 9,
        "file_systems": 8,
        "files": 10,
        "processes": 6,
        "findings": 2,
        "skipped": 1,
    }
    assert {table: query_values(f"SELECT count(*) FROM {table}")[0] for table in row_counts} == row_counts
    assert query_values("SELECT path FROM jobs WHERE missing") == ["/srv/logs/2026/1/3/run.darshan"]
    total_bytes = 6406000 + BYTES_WRITTEN
    for group_by in ("jobs", "users", "accounts", "programs", "file-systems", "timeline"):
        assert sum(row["bytes_written"] for row in query_ranking(group_by)) == total_bytes, group_by
    assert [(row["run_seconds"], row["usual_seconds"]) for row in query_ranking("slow")] == [(400, 100)]
    assert query_ranking("files", "--by", "lost")[0]["file"] == "/scratch/caf\\xe9"
    write_job_log("new.darshan", size=34)
    run_indexer()
    assert query_values("SELECT count(*), sum(bytes_written) FROM jobs") == [9, total_bytes + 34]
