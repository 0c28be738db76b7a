"""Fuzzes the readers of state files and time zones, and fails each allocation and write of the former."""

import re
import shutil
from pathlib import Path

import pytest
from harness import run_command
from jobs import list_state_files, make_preload_prefix, make_serial_command
from product import compile_fuzzer, run_fuzzer

FAILING_FUNCTIONS = ["allocate_pages", "resize_pages", "buffer_extend", "buffer_append", "io_write_at"]
# 1,100 files make more than the 2,048 events of one block, so that the state file holds encoded ones too.
SEED_SETTINGS = [
    (3, {}),
    (3, {"DARSHAN_TRACE": "pattern", "DXT_ENABLE_IO_TRACE": 1}),
    (
        1100,
        {"DARSHAN_TRACE": "exact", "DXT_ENABLE_IO_TRACE": 1, "DARSHAN_MODMEM": 0.01, "DARSHAN_NAMEMEM": 0},
    ),
]


def count_inputs(result):
    return int(re.search(r"Done (\d+) runs", result.stderr)[1])


@pytest.fixture
def state_file_fuzzer(state_directory):
    """Returns the fuzzer, and fills ./seeds with state files, which a missing log directory leaves behind."""
    Path("seeds").mkdir()
    for index, (file_count, settings) in enumerate(SEED_SETTINGS):
        prefix = make_preload_prefix(DARSHAN_ENABLE_NONMPI=1, DARSHAN_LOGFILE="missing/log", **settings)
        run_command(*prefix, *make_serial_command("all_closed", file_count))
        (state_file,) = list_state_files(state_directory)
        shutil.move(state_file, f"seeds/{index}")
    return compile_fuzzer("fuzz/state-file.c", *(f"-Wl,--wrap=dlog_{name}" for name in FAILING_FUNCTIONS))


def test_fuzzed_state_files_do_not_crash(state_file_fuzzer, report_counts):
    result = run_fuzzer(state_file_fuzzer, "-max_len=400000", "seeds", run_count=300)
    report_counts("Fuzzing: state files", inputs=count_inputs(result))


def test_each_failed_allocation_and_write_ends_in_an_error_or_a_log(state_file_fuzzer, report_counts):
    output = run_command(state_file_fuzzer, "seeds/0", "seeds/1", env={"FAIL_EVERY_CALL": 1}).stdout
    run_counts = [int(word) for word in output.split()]
    assert min(run_counts) > 100
    report_counts("State file to log: failed allocations and writes", runs=sum(run_counts))


@pytest.mark.requires("tzdata")
def test_fuzzed_time_zones_do_not_crash(report_counts):
    Path("seeds").mkdir()
    for name in "Asia/Tokyo", "Europe/Paris":
        Path("seeds", Path(name).name).write_bytes(Path("/usr/share/zoneinfo", name).read_bytes() + b"time")
    Path("seeds/rule").write_text("<-03>3:30DEF2,M3.5.0/-2,J60/25:01:02time")
    result = run_fuzzer(compile_fuzzer("fuzz/time-zone.c"), "seeds", run_count=50000)
    report_counts("Fuzzing: time zones", inputs=count_inputs(result))
