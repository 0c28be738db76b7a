"""Makes each allocation of the MPI reduction fail in turn (fail-allocations.c)."""

from pathlib import Path

import pytest
from harness import SOURCE, run_command
from simulated_ranks import WRITES_PER_RANK, compile_simulator, read_transfers

RANK_COUNT = 4
WRAP_FLAGS = [
    "-Wl,--wrap=dlog_allocate_pages",
    "-Wl,--wrap=dlog_buffer_extend",
    "-Wl,--wrap=dlog_buffer_append",
    "-Wl,--wrap=dlog_writer_publish",
]


@pytest.mark.parametrize("trace", ["counters", "dxt", "pattern"])
def test_allocation_failure_yields_correct_log_or_enomem(trace):
    simulator = compile_simulator(SOURCE / "darshan-test/unit/fail-allocations.c", *WRAP_FLAGS)
    environment = {"ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1", "UBSAN_OPTIONS": "abort_on_error=1"}
    errors = run_command(
        simulator, RANK_COUNT, "each", trace, "job.darshan", env=environment
    ).stderr.splitlines()
    assert len(errors) > 100
    assert {line.rpartition(": ")[2] for line in errors} == {"Cannot allocate memory"}
    distinct_logs = {log.read_bytes(): log for log in Path.cwd().iterdir()}.values()
    if trace == "pattern":
        # After a failed allocation, the patterns may be stored unmerged: other bytes, but the same events.
        expected_transfers = read_transfers("job.darshan")
        assert len(expected_transfers) == RANK_COUNT * WRITES_PER_RANK
        for log in distinct_logs:
            assert read_transfers(log) == expected_transfers
    else:
        assert len(distinct_logs) == 1
