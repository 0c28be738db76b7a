"""The four MPI-IO access levels, and the POSIX I/O that each causes, with strace as the reference."""

import collections
import json
import re
from pathlib import Path

import pytest
from harness import DARSHAN, compile_program, run_command
from jobs import make_launcher_command, profile_command

RANK_COUNT = 3
# These values match programs/mpiio-levels.c.
ROW_COUNT, BYTES_PER_RANK, LATE_RANK, DELAY_SECONDS = 64, 64 * 1000, 1, 0.4
TRANSFER_SYSCALLS = "read,write,pread64,pwrite64,readv,writev,preadv,pwritev,preadv2,pwritev2"
# The relative difference allowed between the profiler's clock and the test program's clock.
CLOCK_TOLERANCE = 0.05


def profile_levels(io_component, call_style, *prefix):
    """Profiles mpiio-levels.c. `io_component` is Open MPI's implementation of MPI-IO, or "" for MPICH."""
    mpi = "openmpi" if io_component else "mpich"
    program = compile_program("programs/mpiio-levels.c", compiler=f"mpicc.{mpi}")
    return profile_command(
        *make_launcher_command(mpi, RANK_COUNT),
        *prefix,
        program,
        call_style,
        env={"OMPI_MCA_io": io_component},
    )


def read_strace_bytes():
    """Returns the bytes in strace's output, by file name and by "READ" or "WRITTEN"."""
    totals = collections.Counter()
    for path in Path().glob("trace.*"):
        for syscall, name, count in re.findall(
            r"^(\w+)\(\d+<.*/(l\d)>.* = (\d+)$", path.read_text(), re.MULTILINE
        ):
            totals[name, "READ" if "read" in syscall else "WRITTEN"] += int(count)
    return totals


@pytest.mark.parametrize(
    "io_component, call_style",
    [
        (io_component, call_style)
        for io_component in ("ompio", "romio321", "")
        for call_style in ("blocking", "nonblocking", "split")
        # romio321 has no non-blocking collectives. The "split" style covers its non-blocking independent calls.
        if (io_component, call_style) != ("romio321", "nonblocking")
    ],
)
def test_level_counters_and_posix_bytes_match_strace(io_component, call_style):
    log = profile_levels(
        io_component, call_style, "strace", "-ff", "-y", "-s0", f"-etrace={TRANSFER_SYSCALLS}", "-o", "trace"
    )
    strace_bytes = read_strace_bytes()
    for level in range(4):
        name = f"l{level}"
        expected_calls = [0] * 4
        expected_calls[level] = 2 * RANK_COUNT * (ROW_COUNT if level < 2 else 1)
        assert [log.sum_counter(name, f"LEVELS_CALLS_{index}") for index in range(4)] == expected_calls
        assert log.sum_counter(name, f"LEVELS_BYTES_{level}") == 2 * RANK_COUNT * BYTES_PER_RANK
        assert strace_bytes[name, "WRITTEN"] >= RANK_COUNT * BYTES_PER_RANK
        for direction in ("READ", "WRITTEN"):
            assert log.sum_counter(name, f"POSIX_BYTES_{direction}") == strace_bytes[name, direction]
            assert log.sum_counter(name, f"LAYER_POSIX_BYTES_{direction}") == strace_bytes[name, direction]
        total_strace_bytes = strace_bytes[name, "READ"] + strace_bytes[name, "WRITTEN"]
        assert log.sum_counter(name, f"LEVELS_POSIX_BYTES_{level}") == total_strace_bytes
        is_collective = level % 2 == 1
        assert (log.sum_counter(name, "LEVELS_F_EXCHANGE_TIME") > 0) == is_collective
        assert "cb_buffer_size=1048576" in log.get_values(name, "LEVELS_HINTS")[0]
        exclusive_time = log.sum_counter(name, "LAYER_F_OWN_TIME")
        posix_time = log.sum_counter(name, "LAYER_F_POSIX_TIME")
        assert exclusive_time > 0
        assert posix_time > 0
        assert log.sum_counter(name, "LAYER_F_TIME") == pytest.approx(exclusive_time + posix_time, abs=1e-5)


def test_waiting_for_late_rank_counts_as_exchange_time():
    """The program's synchronization guarantees the lower bounds, and its own timers give the upper bounds."""
    log = profile_levels("romio321", "late")
    upper_bounds = {
        int(rank): float(seconds) * (1 + CLOCK_TOLERANCE)
        for rank, seconds in map(str.split, log.stdout.splitlines())
    }
    min_wait = DELAY_SECONDS * (1 - CLOCK_TOLERANCE)
    exchange_time = log.sum_counter("l3", "LEVELS_F_EXCHANGE_TIME")
    assert exchange_time >= (RANK_COUNT - 1) * min_wait
    assert exchange_time <= sum(upper_bounds.values())
    assert exchange_time < log.sum_counter("l3", "LEVELS_F_TIME_3"), "POSIX time is not exchange time"
    max_rank_time = log.sum_counter("l3", "LEVELS_F_MAX_RANK_COLLECTIVE_TIME")
    assert max_rank_time >= min_wait
    assert max_rank_time <= max(upper_bounds.values())
    min_rank_time = log.sum_counter("l3", "LEVELS_F_MIN_RANK_COLLECTIVE_TIME")
    assert min_rank_time > 0
    assert min_rank_time <= upper_bounds[LATE_RANK]


def test_counters_show_romio_aggregation_and_data_sieving():
    log = profile_levels("romio321", "blocking")
    assert log.sum_counter("l3", "LAYER_IO_RANKS") == 1, "ROMIO uses one aggregator on each node"
    assert log.sum_counter("l2", "LEVELS_POSIX_BYTES_2") > 2 * log.sum_counter("l2", "LEVELS_BYTES_2")


def test_parser_and_export_print_level_counters():
    log = profile_levels("romio321", "blocking")
    total_bytes = 2 * RANK_COUNT * BYTES_PER_RANK
    text = run_command(DARSHAN, "parser", "--layers", log.path).stdout
    assert re.search(rf"3 collective, non-contiguous +6 +{total_bytes} +{total_bytes} ", text)
    assert "1 of 3" in text
    rows = map(json.loads, run_command(DARSHAN, "export", "--format", "jsonl", log.path).stdout.splitlines())
    assert sum(row.get("LEVELS_BYTES_3", 0) for row in rows) == total_bytes
