"""Runs the MPI reduction with simulated ranks (bench/ranks.c), under sanitizers."""

import json
from pathlib import Path

from harness import SOURCE, run_command
from product import compile_sanitized, get_directory_sources
from timelines import export_trace_events

WRITES_PER_RANK = 10


def compile_simulator(*arguments):
    sources = [
        SOURCE / "darshan-test/bench/ranks-job.c",
        *get_directory_sources("darshan-runtime/mpi/reduce"),
    ]
    return compile_sanitized("bench/ranks.c", *arguments, *sources)


def simulate_job(rank_count, layout, trace="counters"):
    """Returns the path of the log, and the metrics that the simulator printed."""
    log = Path(f"{rank_count}-{layout}-{trace}.darshan")
    result = run_command(
        compile_simulator(), rank_count, layout, trace, log, env={"ASAN_OPTIONS": "detect_leaks=0"}
    )
    return log, json.loads(result.stdout)


def read_transfers(log):
    return [
        (event["rank"], event["name"], event["file_offset"], event["bytes"])
        for event in export_trace_events(log)
    ]
