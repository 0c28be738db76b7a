"""End-to-end tests of tracing: the runtime records the events, and the tools print them."""

import csv
import io
import itertools
import json
import random
import re
import resource
import subprocess
from pathlib import Path

import pytest
from harness import DARSHAN, LIBDIR, MIB, PREFIX, PRELOAD_LIBRARY, compile_program, run_command
from jobs import MPI_IMPLEMENTATIONS, SYSTEM_PYTHON, ParsedLog, list_state_files, make_launcher_command
from timelines import get_trace_section_size
from traced_jobs import make_traced_command

TRACE_SETTINGS = {
    "exact": {"DARSHAN_TRACE": "exact"},
    "pattern": {"DARSHAN_TRACE": "pattern"},
    "dxt": {"DXT_ENABLE_IO_TRACE": 1},
}
NATIVE_KINDS = ["exact", "pattern"]


def record_trace_log(kind, command, log="log", env=None):
    Path(log).unlink(missing_ok=True)
    run_command(DARSHAN, "run", "-q", "-o", log, "--", *command, env=TRACE_SETTINGS[kind] | (env or {}))
    return log


def make_standalone_environment(*kinds):
    """Returns the environment in which a process writes the log ./log itself, without `darshan run`."""
    environment = {"LD_PRELOAD": PRELOAD_LIBRARY, "DARSHAN_ENABLE_NONMPI": 1, "DARSHAN_LOGFILE": "log"}
    for kind in kinds:
        environment |= TRACE_SETTINGS[kind]
    return environment


def export_trace_rows(log, *options):
    """Returns the exported events, with names relative to the current directory."""
    lines = run_command(DARSHAN, "export", "-f", "jsonl", "-m", "trace", *options, log).stdout.splitlines()
    return [row | {"name": row["name"].removeprefix(f"{Path.cwd()}/")} for row in map(json.loads, lines)]


def index_calls(rows):
    return {(row["rank"], row["thread"], row["layer"], row["call"]): row for row in rows}


def get_parent_call(calls, row):
    return calls[row["rank"], row["thread"], row["parent_layer"], row["parent_call"]]


def parse_dxt_transfers(log, module="X_POSIX"):
    """Returns (rank, direction, offset, size) for each segment that darshan-dxt-parser prints."""
    rows = (line.split() for line in run_command(DARSHAN, "dxt-parser", log).stdout.splitlines())
    return [(int(row[1]), row[2], int(row[4]), int(row[5])) for row in rows if row and row[0] == module]


def count_dxt_writes(log):
    text = run_command("sh", "-c", f"{DARSHAN} dxt-parser {log} | grep -o 'write_count: [0-9]*'").stdout
    return sum(map(int, text.split()[1::2]))


def print_extrapolated_events(log, rank_count, **options):
    flags = [f"-I{PREFIX}/include", f"-L{LIBDIR}", f"-Wl,-rpath,{LIBDIR}", "-ldarshan-util"]
    return run_command(compile_program("programs/print-events.c", *flags), log, rank_count, **options)


@pytest.mark.parametrize("option", ["--trace", "--trace=pattern"])
def test_every_call_is_traced_with_its_arguments(option):
    run_command(DARSHAN, "run", "-q", option, "-o", "log", "--", *make_traced_command("every_call", 1))
    rows = export_trace_rows("log")
    columns = ("layer", "operation", "name", "file_offset", "bytes", "error", "flags")
    assert [" ".join(str(row[column]) for column in columns).strip() for row in rows] == [
        "POSIX mkdir d -1 0 0",
        "POSIX open d/f -1 0 0 write create exclusive",
        "POSIX write d/f 0 10 0",
        "POSIX seek d/f 100 0 0",
        "POSIX write d/f 100 5 0",
        "POSIX read d/f -1 0 9",
        "POSIX truncate d/f 50 0 0 by-descriptor",
        "POSIX allocate d/f 10 90 0 by-descriptor",
        "POSIX sync d/f -1 0 0 by-descriptor data-only",
        "POSIX stat d/f -1 0 0 by-descriptor",
        "POSIX close d/f -1 0 0",
        "POSIX rename d/f -1 0 0",
        "POSIX rename-to d/g -1 0 0",
        "POSIX open d -1 0 2",
        "STDIO open d/g -1 0 0 read write",
        "STDIO read d/g 0 3 0",
        "STDIO read d/g 3 4 0",
        "STDIO seek d/g 20 0 0",
        "STDIO write d/g 20 3 0",
        "STDIO sync d/g -1 0 0",
        "STDIO close d/g -1 0 0",
        "POSIX unlink d/g -1 0 0",
        "POSIX rmdir d -1 0 0",
    ]
    times = [time for row in rows for time in (row["start_time"], row["end_time"])]
    assert times == sorted(times)
    first_write_time = ParsedLog("log").sum_counter("d/f", "POSIX_F_WRITE_START_TIMESTAMP")
    assert rows[2]["start_time"] == pytest.approx(first_write_time, abs=3e-6)
    csv_rows = csv.DictReader(io.StringIO(run_command(DARSHAN, "export", "log").stdout))
    csv_operations = [row["operation"] for row in csv_rows if row["module"] == "TRACE"]
    assert csv_operations == [row["operation"] for row in rows]
    assert len(export_trace_rows("log", "--name", "/g$", "--rank", "0")) == 9


def test_invalid_trace_kind_is_reported_with_the_valid_choices():
    option_error = run_command(DARSHAN, "run", "--trace=all", "true", status=2).stderr
    environment = make_standalone_environment() | {"DARSHAN_TRACE": "all"}
    setting_warning = run_command(*make_traced_command("small", 1), env=environment).stderr
    assert re.search(r"exact(\|| or |, )pattern", option_error)
    assert "trace mode is 'all', expected exact, pattern or off" in setting_warning


@pytest.mark.parametrize("mpi", MPI_IMPLEMENTATIONS)
@pytest.mark.parametrize("kind", TRACE_SETTINGS)
def test_mpiio_offsets_are_absolute_byte_offsets(kind, mpi):
    expected = [
        row
        for rank in range(2)
        for row in [
            (rank, "write", 10 * rank, 10),
            *((rank, "write", 1000 + 20 * rank + 40 * i, 16) for i in range(5)),
            (rank, "read", 1012 + 20 * rank, 4),
        ]
    ]
    log = record_trace_log(kind, make_traced_command("views", 5, 2, mpi))
    assert parse_dxt_transfers(log, "X_MPIIO") == expected


@pytest.mark.parametrize("mpi", MPI_IMPLEMENTATIONS)
def test_file_views_and_parent_calls_are_traced(mpi):
    rows = export_trace_rows(record_trace_log("exact", make_traced_command("views", 3, 2, mpi)))
    views = [
        (row["file_offset"], row["bytes"]) for row in rows if row["rank"] == 1 and "view" in row["operation"]
    ]
    assert views == [(1020, 40), (0, 8), (12, 8)]
    calls = index_calls(rows)
    writes = [
        row for row in rows if (row["layer"], row["operation"], row["name"]) == ("POSIX", "write", "data")
    ]
    assert writes
    for child in writes:
        parent = get_parent_call(calls, child)
        assert (parent["layer"], parent["operation"]) == ("MPI-IO", "write")
        assert parent["start_time"] <= child["start_time"] <= child["end_time"] <= parent["end_time"]


@pytest.mark.parametrize("mpi", MPI_IMPLEMENTATIONS)
def test_shared_file_pointer_offsets_are_traced(mpi):
    log = record_trace_log("dxt", make_traced_command("shared_pointer", 20, 2, mpi))
    offsets = [offset for _, _, offset, _ in parse_dxt_transfers(log, "X_MPIIO")]
    assert sorted(offsets) == list(range(0, 400, 10))


def test_clock_offsets_between_ranks_are_corrected():
    """The ranks write round-robin. Without correction, rank r's timestamps would be at least 3 * r s late."""
    library = compile_program("programs/clock-offset.c", "-shared", "-fPIC")
    log = record_trace_log("exact", make_traced_command("in_turn", 3, 4), env={"LD_PRELOAD": library})
    writes = [row for row in export_trace_rows(log) if row["operation"] == "write" and row["name"] == "data"]
    assert sorted(row["file_offset"] for row in writes) == list(range(12))
    start_times = [row["start_time"] for row in sorted(writes, key=lambda row: row["file_offset"])]
    # The estimate of a clock offset can be wrong by half a round trip, which is long on a loaded machine.
    assert min(later - earlier for earlier, later in itertools.pairwise(start_times)) > -0.5


@pytest.mark.parametrize("kind", NATIVE_KINDS)
def test_events_of_each_thread_are_in_order(kind):
    offsets_by_thread = {}
    for row in export_trace_rows(record_trace_log(kind, make_traced_command("threads", 5000))):
        if row["operation"] == "write":
            offsets_by_thread.setdefault((row["bytes"], row["thread"]), []).append(row["file_offset"])
    assert list(offsets_by_thread.values()) == [list(range(5000))] * 4


@pytest.mark.parametrize("kind", TRACE_SETTINGS)
def test_events_of_evicted_records_keep_their_file_names(kind):
    memory_limits = {"DARSHAN_MODMEM": 0.5, "DARSHAN_NAMEMEM": 0}
    record_trace_log(kind, make_traced_command("many_files", 3000), env=memory_limits)
    assert int(ParsedLog("log").metadata["folded"]) > 1000
    run_command(DARSHAN, "merge", "--output", "merged", "log")
    for log in "log", "merged":
        writes = [
            (row["name"], row["bytes"]) for row in export_trace_rows(log) if row["operation"] == "write"
        ]
        assert writes == [(f"file{i}", 1 + i % 100) for i in range(3000)]


def test_spilled_trace_is_recovered_after_sigkill(state_directory):
    write_count = 1_100_000
    run_command(
        *make_traced_command("killed", write_count),
        env=make_standalone_environment("exact", "dxt"),
        status=-9,
    )
    assert list_state_files(state_directory)[0].stat().st_size > 64 * MIB
    run_command(DARSHAN, "recover")
    assert not list_state_files(state_directory)
    assert count_dxt_writes("log") == write_count
    row_count = run_command("sh", "-c", f"{DARSHAN} export -m trace log | grep -c ^TRACE.*,write,").stdout
    assert int(row_count) == write_count
    assert "lost_events" not in ParsedLog("log").metadata


def test_spilled_traces_of_mpi_ranks_are_complete():
    record_trace_log("pattern", make_traced_command("unaligned", 1_100_000, 2), env=TRACE_SETTINGS["dxt"])
    assert count_dxt_writes("log") == 2_200_000
    assert get_trace_section_size("log") > 10 * MIB


def test_dxt_records_that_need_several_encoding_passes_are_complete():
    rows = parse_dxt_transfers(record_trace_log("dxt", make_traced_command("two_files", 600_000)))
    assert rows == [(0, "write", i % 1000, size) for size in (1, 2) for i in range(600_000)]


def test_events_dropped_at_the_file_size_limit_are_counted():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40 * MIB, 40 * MIB))

    write_count = 1_000_000
    command = make_traced_command("unaligned", write_count)
    assert (
        "trace events are being dropped"
        in run_command(*command, env=make_standalone_environment("exact"), preexec_fn=limit_file_size).stderr
    )
    dropped_count = int(ParsedLog("log").metadata["lost_events"])
    assert dropped_count > 0
    assert count_dxt_writes("log") + dropped_count == write_count
    assert f" {dropped_count} " in run_command(DARSHAN, "dxt-parser", "log", stdout=subprocess.DEVNULL).stderr


KILLED_WRITE_COUNT = 20_000


def recover_corrupt_state_files(state_directory, get_first_corrupt_offset):
    """Writes expected.darshan from the state file of a killed job. Then, 30 times, overwrites 50 random bytes
    of that state file, recovers it to ./log, and yields.

    `get_first_corrupt_offset` maps the used size of the state file to the lowest offset that may be corrupted.
    """

    def recover_log(contents):
        Path("log").unlink(missing_ok=True)
        state_file.write_bytes(contents)
        state_file.chmod(0o600)
        run_command(DARSHAN, "recover")
        assert not list_state_files(state_directory)

    environment = make_standalone_environment("pattern", "dxt")
    run_command(*make_traced_command("killed", KILLED_WRITE_COUNT), env=environment, status=-9)
    (state_file,) = list_state_files(state_directory)
    original_contents = state_file.read_bytes()
    recover_log(original_contents)
    Path("log").rename("expected.darshan")
    used_size, rng = len(original_contents.rstrip(b"\0")), random.Random(1)
    for _ in range(30):
        contents = bytearray(original_contents)
        for offset in rng.choices(range(get_first_corrupt_offset(used_size), used_size), k=50):
            contents[offset] = rng.randrange(256)
        recover_log(contents)
        yield


def export_dxt_writes(log):
    rows = csv.DictReader(io.StringIO(run_command(DARSHAN, "export", "-m", "DXT_POSIX", log).stdout))
    return [(row["file_offset"], row["bytes"]) for row in rows if row["operation"] == "write"]


def test_corrupt_state_file_body_gives_a_readable_log_of_the_same_job(state_directory):
    # The first 8 KiB contain the header, without which a state file is rejected.
    for _ in recover_corrupt_state_files(state_directory, lambda used_size: 8192):
        assert ParsedLog("log").header == ParsedLog("expected.darshan").header
        # Trace blocks have no checksum, so invalid events reach the log. The reader must report them.
        result = run_command(DARSHAN, "export", "-m", "trace", "log", stdout=subprocess.DEVNULL, status=None)
        errors = [line for line in result.stderr.splitlines() if ": warning: " not in line]
        assert result.returncode == (1 if errors else 0)
        assert [error for error in errors if not re.search("trace|(EXACT|PATTERN) region", error)] == []


def test_corrupt_trace_blocks_do_not_affect_counters_or_earlier_events(state_directory):
    for _ in recover_corrupt_state_files(state_directory, lambda used_size: used_size * 9 // 10):
        log = ParsedLog("log")
        assert log.sum_counter("data", "POSIX_WRITES") == KILLED_WRITE_COUNT
        assert log.records == ParsedLog("expected.darshan").records
        writes, expected_writes = export_dxt_writes("log"), export_dxt_writes("expected.darshan")
        assert len(expected_writes) == KILLED_WRITE_COUNT
        assert writes != expected_writes
        assert writes[: KILLED_WRITE_COUNT // 4] == expected_writes[: KILLED_WRITE_COUNT // 4]


def test_dxt_triggers_select_the_traced_files():
    def get_traced_names(**triggers):
        settings = {f"DARSHAN_DXT_{name}_IO_TRIGGER": threshold for name, threshold in triggers.items()}
        log = record_trace_log("dxt", make_traced_command("sizes", 10), env=settings)
        return {row["name"] for row in export_trace_rows(log)}

    assert get_traced_names() == {"small", "large", "unaligned"}
    assert get_traced_names(SMALL=0.5) == {"small"}
    assert get_traced_names(UNALIGNED=0.5) == {"unaligned"}
    assert get_traced_names(SMALL=0.5, UNALIGNED=0.5) == set()


@pytest.mark.requires("python:darshan")
def test_pydarshan_reads_recorded_and_converted_dxt_traces():
    import darshan

    command = make_traced_command("strided", 100, 2)
    run_command(DARSHAN, "convert", "--dxt", record_trace_log("pattern", command, "pattern"), "converted")
    for log in record_trace_log("dxt", command), "converted":
        with darshan.DarshanReport(log) as report:
            offsets_by_rank = {
                record["rank"]: [segment["offset"] for segment in record["write_segments"]]
                for record in report.records["DXT_POSIX"]
            }
        assert offsets_by_rank == {rank: list(range(16 * rank, 3200, 32)) for rank in range(2)}


def measure_trace_size(kind, *arguments):
    return get_trace_section_size(record_trace_log(kind, make_traced_command(*arguments)))


def test_exact_trace_size_per_event_is_bounded():
    assert measure_trace_size("exact", "strided", 100_000) < 2 * 100_000
    # The entropy of the offset and size of each of these writes is 19 bits.
    assert measure_trace_size("exact", "at_random", 100_000) < 4 * 100_000


def test_pattern_trace_size_is_independent_of_iteration_and_rank_count():
    # The factor allows for the variable-length encoding of durations, which are longer on a loaded machine.
    max_size = 1.5 * measure_trace_size("pattern", "strided", 500, 2)
    assert measure_trace_size("pattern", "strided", 500_000, 2) < max_size
    assert measure_trace_size("pattern", "strided", 500, 32) < max_size
    expected = [(rank, "write", (i * 32 + rank) * 16, 8) for rank in range(32) for i in range(500)]
    assert parse_dxt_transfers("log") == expected
    max_size = 1.5 * measure_trace_size("pattern", "blocks", 10, 3)
    assert measure_trace_size("pattern", "blocks", 1000, 12) < max_size


def test_pattern_trace_of_random_access_is_not_larger_than_an_exact_trace():
    command = make_traced_command("at_random", 20_000, 2)
    exact_log, pattern_log = (record_trace_log(kind, command, kind) for kind in NATIVE_KINDS)
    assert parse_dxt_transfers(exact_log) == parse_dxt_transfers(pattern_log)
    assert get_trace_section_size(pattern_log) < 1.15 * get_trace_section_size(exact_log)


def test_pattern_trace_extrapolates_to_other_rank_counts():
    pattern_log = record_trace_log("pattern", make_traced_command("blocks", 7, 4), "pattern")
    for rank_count in 2, 11:
        exact_log = record_trace_log("exact", make_traced_command("blocks", 7, rank_count))
        expected = print_extrapolated_events(exact_log, 0).stdout
        assert print_extrapolated_events(pattern_log, rank_count).stdout == expected
    assert "--trace=pattern" in print_extrapolated_events(exact_log, 5, status=1).stderr
    irregular_log = record_trace_log("pattern", make_traced_command("at_random", 99, 3))
    assert "ranks 1 and 2" in print_extrapolated_events(irregular_log, 5, status=1).stderr


def get_events_without_names(log):
    columns = ("rank", "operation", "file_offset", "bytes", "start_time")
    return [tuple(row[column] for column in columns) for row in export_trace_rows(log)]


@pytest.mark.parametrize("kind", NATIVE_KINDS)
def test_convert_copies_anonymizes_and_filters_traces(kind):
    log = record_trace_log(kind, make_traced_command("blocks", 9, 4))
    original_rows = export_trace_rows(log)
    run_command(DARSHAN, "convert", log, "copy")
    assert export_trace_rows("copy") == original_rows

    run_command(DARSHAN, "convert", "--obfuscate", "--dxt", log, "with-dxt")
    assert "TRACE" in {row["module"] for row in export_trace_rows("with-dxt")}
    assert parse_dxt_transfers("with-dxt") == parse_dxt_transfers(log)

    run_command(DARSHAN, "convert", "--obfuscate", log, "anonymized")
    assert get_events_without_names("anonymized") == get_events_without_names(log)
    names, record_ids = (
        {row[key] for row in export_trace_rows("anonymized")} for key in ("name", "record_id")
    )
    assert len(names) == 5
    assert "" not in names
    assert record_ids.isdisjoint(row["record_id"] for row in original_rows)

    record_id = next(row["record_id"] for row in original_rows if row["name"] == "run0.002.out")
    run_command(DARSHAN, "convert", "--file", record_id, log, "filtered")
    assert parse_dxt_transfers("filtered") == [(2, "write", 10 * i, 10) for i in range(9)]
    assert get_trace_section_size("filtered") == 0


@pytest.mark.parametrize("kind", NATIVE_KINDS)
def test_merge_puts_traces_on_one_time_axis(kind):
    earlier_log = record_trace_log(kind, make_traced_command("blocks", 9, 4), "earlier")
    later_log = record_trace_log(kind, make_traced_command("small", 10), "later")
    run_command(DARSHAN, "merge", "--output", "merged", later_log, earlier_log)
    merged, earlier, later = map(get_events_without_names, ("merged", earlier_log, later_log))
    assert merged[: len(earlier)] == earlier
    assert [row[:4] for row in merged[len(earlier) :]] == [row[:4] for row in later]
    assert merged[len(earlier)][4] > max(row[4] for row in earlier)


def get_call_stacks(rows, name):
    """Yields, for each POSIX write to the file `name`, its enclosing calls from the innermost outwards."""
    calls = index_calls(rows)
    for row in rows:
        if (row["layer"], row["operation"], row["name"]) == ("POSIX", "write", name):
            stack = []
            while row["parent_call"]:
                row = get_parent_call(calls, row)
                stack.append((row["layer"], row["operation"], row["name"], row["bytes"]))
            yield stack


def test_hdf5_calls_are_parents_of_posix_writes():
    script = """import h5py
with h5py.File('f.h5', 'w') as file:
    file.create_dataset('d', (1 << 20,), 'i1')[:] = bytearray(1 << 20)"""
    rows = export_trace_rows(record_trace_log("exact", [SYSTEM_PYTHON, "-c", script]))
    stacks = list(get_call_stacks(rows, "f.h5"))
    assert [("HDF5", "write", "f.h5:/d", MIB)] in stacks
    assert [] not in stacks


def test_pnetcdf_calls_are_parents_of_mpiio_writes():
    flags = ["-DWITH_MPI", "-DWITH_PNETCDF", "-lpnetcdf"]
    command = [
        *make_launcher_command("openmpi", 2),
        compile_program("programs/traced.c", *flags, compiler="mpicc.openmpi"),
    ]
    rows = export_trace_rows(record_trace_log("exact", [*command, "variable", 1000]))
    stacks = list(get_call_stacks(rows, "data"))
    assert [("MPI-IO", "write", "data", 4000), ("PnetCDF", "write", "data:v", 4000)] in stacks
    assert {stack[-1][0] for stack in stacks} == {"PnetCDF"}
