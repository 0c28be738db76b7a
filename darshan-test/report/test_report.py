"""Checks the totals, output formats and errors of `darshan report`, on logs with known contents."""

import lzma
import os
import pty
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import DARSHAN, MIB, SOURCE, run_command
from pytest import approx
from reports import (
    SMALL_WRITE_COUNTERS,
    UPSTREAM_LOG_DIRECTORY,
    compose_log,
    compose_log_with_all_layers,
    get_finding_kinds,
    get_json_report,
    get_text_report,
    get_warning_kinds,
    make_process_record,
    make_record,
    make_write_record,
)

LAYER_OF_MODULE = {"H5F": "HDF5", "H5D": "HDF5", "PNETCDF_FILE": "PnetCDF", "PNETCDF_VAR": "PnetCDF"}
SUMMED_COUNTER_LINE = re.compile(
    r"^(POSIX|MPI-IO|STDIO|H5[FD]|PNETCDF_VAR|DFS|DAOS)\t\S+\t\d+\t"
    r"\w+?_(BYTES_READ|BYTES_WRITTEN|F_READ_TIME|F_WRITE_TIME)\t([\d.]+)\t",
    re.MULTILINE,
)
ONE_STRIPE_TITLE = "One rank does the shared file's POSIX I/O, because the file has one stripe"


def index_by_name(entries):
    return {entry["name"]: entry for entry in entries}


def assert_report_matches_listing(log, parser_listing):
    """Checks that every format can be written, and that the layers' totals equal the sums of `parser_listing`."""
    assert "I/O took" in get_text_report(log)
    assert get_text_report(log, "--html", "-").endswith("</html>\n")
    document = get_json_report(log)
    expected = Counter()
    for module, counter, value in SUMMED_COUNTER_LINE.findall(parser_listing):
        expected[LAYER_OF_MODULE.get(module, module), counter] += float(value) if "." in value else int(value)
    for layer in document["layers"]:
        name = layer["name"]
        assert layer["bytes_read"] == expected[name, "BYTES_READ"], (log, name)
        assert layer["bytes_written"] == expected[name, "BYTES_WRITTEN"], (log, name)
        if name != "PnetCDF":  # PnetCDF's times include the waits for non-blocking transfers
            assert layer["rank_seconds"]["read"] == approx(expected[name, "F_READ_TIME"], 1e-6, 1e-3)
            assert layer["rank_seconds"]["write"] == approx(expected[name, "F_WRITE_TIME"], 1e-6, 1e-3)
    assert {name for name, _ in expected} <= set(index_by_name(document["layers"])), log
    exclusive_seconds = sum(layer["own_rank_seconds"] for layer in document["layers"])
    assert exclusive_seconds == approx(sum(document["io"]["rank_seconds"].values()), 1e-6), log


@pytest.mark.requires("upstream_logs")
def test_totals_of_upstream_logs_match_the_upstream_parser():
    logs = sorted(UPSTREAM_LOG_DIRECTORY.glob("*.darshan"))
    assert logs
    for log in logs:
        with lzma.open(log.with_suffix(".expected.xz"), "rt", errors="replace") as listing:
            assert_report_matches_listing(log, listing.read())


def test_totals_of_all_layers_match_the_parser():
    log = compose_log_with_all_layers()
    assert_report_matches_listing(log, run_command(DARSHAN, "parser", log).stdout)
    mebibytes_written = [
        (layer["name"], layer["bytes_written"] / MIB) for layer in get_json_report(log)["layers"]
    ]
    assert mebibytes_written == [
        ("HDF5", 18),
        ("PnetCDF", 16),
        ("MPI-IO", 26),
        ("DFS", 4),
        ("POSIX", 108),
        ("STDIO", 6),
        ("DAOS", 2),
    ]


@pytest.mark.requires("upstream_logs")
def test_known_bottlenecks_of_upstream_logs_are_ranked_first():
    finding = get_json_report(UPSTREAM_LOG_DIRECTORY / "imbalanced-io.darshan")["findings"][0]
    assert finding["title"] == ONE_STRIPE_TITLE
    assert finding["files"] == ["/lus/theta-fs0/3981085427"]
    assert finding["ranks"] == [0]
    document = get_json_report(UPSTREAM_LOG_DIRECTORY / "skew-app.darshan")
    assert get_finding_kinds(document) == ["collective_overhead", "single_rank_shared_file"]
    assert document["findings"][0]["seconds"] == approx(753.1 - 264.2, abs=1)


def test_single_aggregator_is_detected_in_a_log_without_a_trailer():
    """As in upstream's imbalanced-io and skew-app logs, rank 0 is the only MPI-IO aggregator."""
    entries = [make_write_record("MPI-IO", rank, "/f", 90) for rank in range(16)]
    entries += [make_record("POSIX", rank, "/f", OPENS=1) for rank in range(1, 16)]
    entries += [make_write_record("POSIX", 0, "/f", 32, 1600 * MIB), ("LUSTRE", 0, "/f", 1)]
    overhead, single_rank = get_json_report(compose_log(*entries, ranks=16))["findings"]
    assert (overhead["kind"], overhead["seconds"]) == ("collective_overhead", approx(90 - 32))
    assert (single_rank["title"], single_rank["seconds"]) == (ONE_STRIPE_TITLE, approx(32 * 7 / 8))
    assert (single_rank["files"], single_rank["ranks"]) == (["/f"], [0])


def test_nested_layers_are_counted_once():
    layer_records = [("H5D", "/f:/x", 10), ("MPI-IO", "/f", 8), ("POSIX", "/f", 5), ("STDIO", "/g", 1)]
    entries = [
        make_write_record(module, rank, name, seconds)
        for rank in range(2)
        for module, name, seconds in layer_records
    ]
    document = get_json_report(compose_log(*entries, ranks=2))
    assert (document["io"]["seconds"], document["io"]["bytes_written"]) == (11, 400 * MIB)
    exclusive_seconds = {layer["name"]: layer["own_rank_seconds"] for layer in document["layers"]}
    assert exclusive_seconds == {"HDF5": 4, "MPI-IO": 6, "POSIX": 10, "STDIO": 2}
    assert [(file["name"], file["seconds"]) for file in document["files"]] == [("/f", 10), ("/g", 1)]
    (dataset,) = document["files"][0]["datasets"]
    assert (dataset["name"], dataset["rank_seconds"]) == ("/x", 20)


def test_attribution_separates_direct_posix_time_from_that_under_mpiio():
    attribution = make_record("LAYER_MPIIO", 0, "/f", CALLS=1, F_TIME=8, F_OWN_TIME=6, F_POSIX_TIME=2)
    log = compose_log(
        make_write_record("MPI-IO", 0, "/f", 8), make_write_record("POSIX", 0, "/f", 5), attribution
    )
    assert get_json_report(log)["io"]["seconds"] == 8 + (5 - 2)


def test_attribution_gives_the_posix_time_and_bytes_under_hdf5():
    counters = {"CALLS": 1, "F_TIME": 8, "F_OWN_TIME": 2, "F_POSIX_TIME": 6, "POSIX_BYTES_WRITTEN": 300 * MIB}
    entries = [make_write_record("H5D", 0, "/f:/x", 8), make_write_record("POSIX", 0, "/f", 8, 400 * MIB)]
    document = get_json_report(compose_log(*entries, make_record("LAYER_HDF5", 0, "/f", **counters)))
    assert document["io"]["seconds"] == 8 + (8 - 6)
    assert [(finding["kind"], finding["seconds"]) for finding in document["findings"]] == [
        ("amplification", 4)
    ]


@pytest.mark.parametrize(
    "start_times, expected_seconds", [((0, 0, 0), 5), ((0, 10, 20), 15), ((0, 5, 30), 12.5)]
)
def test_io_time_is_the_maximum_of_concurrent_and_the_sum_of_sequential_processes(
    start_times, expected_seconds
):
    processes = [make_process_record(rank, start, start + 10) for rank, start in enumerate(start_times)]
    files = [make_write_record("POSIX", rank, f"/d/{rank}", 5) for rank in range(3)]
    document = get_json_report(compose_log(*processes, *files, ranks=3))
    assert document["io"]["seconds"] == approx(expected_seconds)
    assert document["directories"][0]["seconds"] == approx(expected_seconds)


@pytest.mark.parametrize(
    "metadata, expected_header, expected_location",
    [
        ([], ", 2 processes,", "Where: /f; PID 501\n"),
        ([("metadata", 0, "world_token", "1")], ", 2 ranks,", "Where: /f; rank 1\n"),
    ],
)
def test_ranks_are_called_processes_in_a_job_without_mpi(metadata, expected_header, expected_location):
    processes = [make_process_record(rank, 0, 100, PID=500 + rank) for rank in range(2)]
    log = compose_log(
        *metadata, *processes, make_write_record("POSIX", 1, "/f", 40, MIB, **SMALL_WRITE_COUNTERS), ranks=2
    )
    text = get_text_report(log)
    assert expected_header in text
    assert expected_location in text
    assert get_json_report(log)["job"]["mpi"] == bool(metadata)


def test_standard_streams_and_directories_are_not_counted_as_files():
    document = get_json_report(
        compose_log(
            make_write_record("POSIX", 0, "<STDOUT>", 50),
            make_write_record("POSIX", 0, "/d/f", 2, MIB),
            make_record("POSIX", 0, "/d", F_META_TIME=1),
            make_record("META", 0, "/d", READDIR_CALLS=3, F_READDIR_TIME=1),
        )
    )
    io = document["io"]
    assert (io["seconds"], io["bytes_written"], io["files"]) == (3, MIB, 1)
    assert io["streams"] == {"bytes_read": 0, "bytes_written": 100 * MIB, "seconds": 50}
    (directory,) = document["directories"]
    assert (directory["path"], directory["seconds"], directory["files"]) == ("/d", 3, 1)


@pytest.mark.parametrize("io_seconds, expected_kinds", [(0.9, []), (1.1, ["small_requests"])])
def test_io_under_one_percent_of_the_run_time_gives_no_findings(io_seconds, expected_kinds):
    log = compose_log(
        make_write_record("POSIX", 0, "/f", io_seconds, MIB, **SMALL_WRITE_COUNTERS), seconds=100
    )
    assert get_finding_kinds(get_json_report(log)) == expected_kinds
    text = get_text_report(log)
    assert ("is negligible" in text) == (not expected_kinds)
    assert ("Change:" in text) == bool(expected_kinds)


@pytest.mark.parametrize(
    "stripe_count, expected_kinds", [(1, ["poor_striping"]), (7, ["poor_striping"]), (8, [])]
)
def test_poor_striping_applies_below_eight_stripes(stripe_count, expected_kinds):
    entries = [make_write_record("POSIX", rank, "/f", 40) for rank in range(16)]
    log = compose_log(*entries, ("LUSTRE", 0, "/f", stripe_count), ranks=16)
    assert get_finding_kinds(get_json_report(log)) == expected_kinds


def test_against_lists_changed_metrics_findings_and_files():
    unchanged = make_write_record("POSIX", 0, "/same", 1)
    baseline = compose_log(
        make_write_record("POSIX", 0, "/f", 40, **SMALL_WRITE_COUNTERS), unchanged, path="baseline"
    )
    current = compose_log(make_write_record("POSIX", 0, "/f", 4), unchanged, seconds=64, path="current")
    comparison = get_json_report(current, "--against", baseline)["against"]
    io_time = index_by_name(comparison["measures"])["I/O time"]
    assert (io_time["before"], io_time["after"]) == (41, 5)
    assert [(change["name"], change["after"]) for change in comparison["findings"]] == [("small_requests", 0)]
    (file_change,) = comparison["files"]
    assert (file_change["name"], file_change["before"], file_change["after"]) == ("/f", 40, 4)
    text = get_text_report(current, "--against", baseline)
    assert re.search(r"41.0 s +5.00 s +8.2 times less +I/O time", text)
    assert re.search(r"eliminated +Many small I/O requests", text)


def test_top_limits_the_length_of_lists():
    log = compose_log(*(make_write_record("POSIX", 0, f"/d/{i}", i) for i in range(1, 10)))
    document = get_json_report(log, "--top", 2)
    assert list(index_by_name(document["files"])) == ["/d/9", "/d/8"]
    assert document["omitted"]["files"] == 7
    assert len(re.findall(r"/d/\d", get_text_report(log, "--top", 8))) == 8


def compose_log_with_escape_sequences():
    return compose_log(
        make_write_record("POSIX", 0, b"/\x1b[2J\xff\xc2\x9b\n", 9), command="job \x1b]0;title\x07"
    )


def test_control_characters_in_names_are_escaped():
    log = compose_log_with_escape_sequences()
    text = get_text_report(log)
    assert "/\\x1b[2J\\xff\\xc2\\x9b\\x0a" in text
    assert "\x1b" not in text
    assert get_json_report(log)["files"][0]["name"] == "/\x1b[2J\\xff\x9b\n"


@pytest.mark.parametrize("no_color", ["", "1"])
def test_terminal_output_is_colored_unless_no_color_is_set(no_color):
    log = compose_log_with_escape_sequences()
    controller, terminal = pty.openpty()
    run_command(DARSHAN, "report", log, stdout=terminal, env={"TERM": "xterm", "NO_COLOR": no_color})
    os.write(terminal, b"\0")
    output = b""
    while not output.endswith(b"\0"):
        output += os.read(controller, 1 << 16)
    os.close(terminal)
    os.close(controller)
    text = output[:-1].decode().replace("\r", "")
    assert ("\x1b[1m" in text) == (not no_color)
    assert re.sub("\x1b\\[\\d+m", "", text) == get_text_report(log)


@pytest.mark.parametrize(
    "arguments, expected_status, expected_message",
    [
        (["absent", "--html", "page.html"], 1, "absent"),
        (["log", "--against", "page.html"], 1, "page.html"),
        (["log", "--html", "log"], 1, "not overwritten"),
        (["log", "--html", "/dev/full"], 1, "No space"),
        (["log", "--html", "page.html", "--json"], 2, "--json and --html are mutually exclusive"),
        (["log", "--top", "0"], 2, "--top is 0, expected 1 or more"),
    ],
)
def test_errors_name_the_cause_and_leave_files_unchanged(arguments, expected_status, expected_message):
    log = compose_log(make_write_record("POSIX", 0, "/f", 9), path="log")
    contents = log.read_bytes()
    Path("page.html").write_text("old")
    assert expected_message in run_command(DARSHAN, "report", *arguments, status=expected_status).stderr
    assert log.read_bytes() == contents
    assert Path("page.html").read_text() == "old"


def test_truncated_log_reports_its_readable_part_and_fails():
    log = compose_log(make_write_record("POSIX", 0, "/f", 9), make_write_record("STDIO", 0, "/g", 9))
    log.write_bytes(log.read_bytes()[:-10])
    document = get_json_report(log, status=1)
    assert "damaged" in get_warning_kinds(document)
    assert document["files"][0]["name"] == "/f"


def collect_json_keys(value):
    """Returns all keys in `value`, except those inside the objects whose keys are counter or metadata names."""
    if isinstance(value, list):
        return set().union(*map(collect_json_keys, value))
    if not isinstance(value, dict):
        return set()
    name_maps = [
        key for key in ("operations", "metadata", "metadata_calls") if isinstance(value.get(key), dict)
    ]
    return set(value) | collect_json_keys([member for key, member in value.items() if key not in name_maps])


def test_every_json_key_is_documented():
    log = compose_log_with_all_layers()
    documented_keys = set(re.findall(r"`(\w+)`", (SOURCE / "docs/report.md").read_text()))
    assert collect_json_keys(get_json_report(log, "--against", log)) - documented_keys == set()
