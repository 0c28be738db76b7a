"""The two parsers and the reader library, on valid logs of the current format."""

import lzma
import re
import runpy
import sys
from pathlib import Path

import logs
import pytest
from harness import DARSHAN, PREFIX, SOURCE, run_command
from logs import (
    FILE_ID,
    FILE_PATH,
    describe_all_modules_log,
    get_data_lines,
    make_record,
    parse_counters,
    run_darshan,
    write_synthetic_log,
)
from paths import EXTERNAL_DATA, get_build_setting


def test_counters_page_matches_the_counters_command():
    assert run_darshan("counters").stdout == (SOURCE / "docs/counters.md").read_text(), (
        "run: darshan counters > docs/counters.md"
    )


def test_parser_prints_the_fields_of_every_module():
    records = parse_counters(write_synthetic_log("log", **describe_all_modules_log()))
    assert (
        records["POSIX", 1, FILE_PATH].items()
        >= {"POSIX_F_WRITE_TIME": "0.250000", "POSIX_RENAMED_FROM": str(logs.DIRECTORY_ID)}.items()
    )
    assert list(records["H5D", 0, FILE_PATH + ":/secret"].items())[-1] == ("H5D_FILE_REC_ID", str(FILE_ID))
    lustre = records["LUSTRE", -1, FILE_PATH]
    assert (lustre["LUSTRE_NUM_COMPONENTS"], lustre["LUSTRE_NUM_STRIPES"]) == ("2", "3")
    assert [value for name, value in lustre.items() if "COMP2" in name] == (
        ["10", "2", "raid0,overstriped", "stale,init", "20", "-1", "0", "secretpool", "8", "9"]
    )
    assert records["MDHIM", 0, ""]["MDHIM_SERVER_1"] == "2"
    assert (
        records["APXC", 0, ""].items()
        >= {"APXC_MEMORY_MODE": "MM_CACHE", "APXC_MEMORY_MODE_CONSISTENT": "0"}.items()
    )
    assert (
        records["APMPI", 0, ""].items()
        >= {"MPI_PROCESSOR_NAME": "secrethost", "MPI_TOTAL_COMM_SYNC_TIME": "239.000000"}.items()
    )
    assert records["HEATMAP", 0, "heatmap:POSIX"]["HEATMAP_WRITE_BIN_1"] == "750"
    assert ("DAOS", 0, "3.4") in records
    assert records["PROCESS", 0, "secrethost:42"]["PROCESS_COMMAND"] == "./secret-child"
    assert not re.search(
        "^(PROCESS|META|LAYER|LEVELS)", run_darshan("parser", "--all", "log").stdout, re.MULTILINE
    )


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("method", range(3))
def test_output_is_independent_of_byte_order_and_compression(order, method):
    write_synthetic_log("plain", **describe_all_modules_log(False), partial=["STDIO"])
    write_synthetic_log("other", **describe_all_modules_log(False, order), method=method, partial=["STDIO"])
    for command in (["parser", "--all"], ["dxt-parser"]):
        assert get_data_lines(run_darshan(*command, "other").stdout) == get_data_lines(
            run_darshan(*command, "plain").stdout
        )
    result = run_darshan("parser", "other")
    assert "*WARNING*: The STDIO module contains incomplete data!" in result.stdout
    assert "STDIO module contains incomplete" in result.stderr


def test_dxt_parser_prints_the_osts_of_each_segment():
    assert get_data_lines(
        run_darshan("dxt-parser", write_synthetic_log("log", **describe_all_modules_log())).stdout
    ) == [
        " X_POSIX       0  write        0              15              20      1.0000      1.5000    [7] [8] [9]",
        " X_POSIX       0   read        0               0               5      2.0000      2.2500    [7]",
        " X_MPIIO       1  write        0              -1            1000      1.0000      2.0000",
    ]


def test_total_file_and_perf_summaries():
    def make_posix_record(id, rank, **values):
        return make_record("POSIX", id, rank, MMAPS=-1, **values)

    records = [
        make_posix_record(
            1,
            -1,
            BYTES_READ=2**20,
            MAX_BYTE_READ=70,
            F_SLOWEST_RANK_TIME=1,
            ACCESS1_ACCESS=9,
            ACCESS1_COUNT=3,
        ),
        make_posix_record(
            2, 0, BYTES_WRITTEN=2**20, MAX_BYTE_WRITTEN=90, F_WRITE_TIME=1, ACCESS1_ACCESS=5, ACCESS1_COUNT=2
        ),
        make_posix_record(
            2, 3, BYTES_READ=2**20, F_READ_TIME=2, F_META_TIME=1, ACCESS1_ACCESS=5, ACCESS1_COUNT=2
        ),
        make_posix_record(3, 1, BYTES_WRITTEN=2**20, MAX_BYTE_WRITTEN=50),
    ]
    lines = run_darshan(
        "parser", "--total", "--file", "--perf", write_synthetic_log("log", {"POSIX": records})
    ).stdout.split("\n")
    assert set(lines) >= {
        "total_POSIX_MMAPS: -1",
        "total_POSIX_ACCESS1_ACCESS: 5",
        "total_POSIX_ACCESS1_COUNT: 4",
        "total_POSIX_SLOWEST_RANK: -1",
        "# read_only: 1 1048576 70",
        "# read_write: 1 2097152 90",
        "# unique: 1 1048576 50",
        "# shared: 2 3145728 90",
        "# unique files: slowest_rank: 3",
        "# agg_perf_by_slowest: 1.000000 # MiB/s",
    }


def test_mount_lookup_selects_the_longest_matching_mount_point():
    mounts = {
        "/scratch/a": "/scratch",
        "/scratch": "/scratch",
        "/scratchy": "/",
        "a": "UNKNOWN",
        "": "UNKNOWN",
    }
    names = dict(enumerate(mounts, 1))
    output = run_darshan(
        "parser", write_synthetic_log("log", {"H5F": [make_record("H5F", id, 0) for id in names]}, names)
    ).stdout
    assert dict(line.split("\t")[5:7] for line in get_data_lines(output)) == mounts


def test_control_characters_in_names_are_escaped():
    names = {1: b"/scratch/a\tb\n\x1b[0m\x7f\xff\xc2\x9b\xc3\xa9", 2: "/scratchy/x", 3: "/my disk/x"}
    text = b"sh -c 'a\nb'\x07\next4\t/\nlustre\t/scratch\nnfs\t/my disk"
    output = run_darshan(
        "parser",
        write_synthetic_log("log", {"H5F": [make_record("H5F", id, 0) for id in names]}, names, text=text),
    ).stdout
    assert "# exe: sh -c 'a\\x0ab'\\x07\n" in output
    assert {tuple(line.split("\t")[5:]) for line in get_data_lines(output)} == {
        ("/scratch/a\\x09b\\x0a\\x1b[0m\\x7f\\xff\\xc2\\x9bé", "/scratch", "lustre"),
        ("/scratchy/x", "/", "ext4"),
        ("/my disk/x", "/my disk", "nfs"),
    }


def test_parser_skips_unknown_modules_and_sections():
    modules = {
        "H5F": [make_record("H5F", 1, 0)],
        40: [[1, 2]],
        900: [[3]],
        "META": [make_record("META", 1, 0)],
    }
    assert {module for module, _, _ in parse_counters(write_synthetic_log("log", modules))} == {"H5F", "META"}


def test_layers_option_prints_per_layer_totals():
    output = " ".join(
        run_darshan(
            "parser", "--layers", write_synthetic_log("log", **describe_all_modules_log())
        ).stdout.split()
    )
    assert f"{FILE_PATH} layer calls" in output
    assert "HDF5 8 0 1000 2.000000 0.750000" in output
    assert "1.50x 2 of 4, at most 50% on one POSIX 4 0 1500 0.500000" in output
    assert (
        "3 collective, non-contiguous 8 1000 1500 0.000000 1.50x exchange and waiting: 1.250000 s" in output
    )
    assert "hints: cb_nodes=2;" in output
    assert (
        "no trailer"
        in run_darshan(
            "parser", "--layers", write_synthetic_log("old", **describe_all_modules_log(False))
        ).stdout
    )


def test_log_is_read_from_a_pipe():
    write_synthetic_log("log", **describe_all_modules_log())
    assert (
        run_command("sh", "-c", f"cat log | {DARSHAN} parser -").stdout == run_darshan("parser", "log").stdout
    )


@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_example_builds_against_the_installation(compiler):
    flags = run_command(
        "pkg-config",
        "--cflags",
        "--libs",
        "darshan-util",
        env={"PKG_CONFIG_PATH": Path(get_build_setting("libdir"), "pkgconfig")},
    )
    run_command(
        compiler, "-Wall", "-Werror", SOURCE / "darshan-util/examples/heaviest-file.c", *flags.stdout.split()
    )
    assert (
        run_command("./a.out", write_synthetic_log("log", **describe_all_modules_log())).stdout
        == f"750 {FILE_PATH}\n"
    )


PYDARSHAN_SCRIPT = """
import darshan
from darshan.backend.cffi_backend import accumulate_records
report = darshan.DarshanReport("log", read_all=True)
print(report.metadata, report.mounts, report.modules, report.name_records, report.counters)
for records in report.records.values():
    print([str(record) for record in records])
print(report.heatmaps["POSIX"].to_df(["read", "write"]).values.tolist())
totals = accumulate_records(report.records["POSIX"].to_df(), "POSIX", 4)
print(totals.summary_record["counters"].values.tolist(), totals.derived_metrics.agg_perf_by_slowest)
print({line.split()[-1] for line in open("/proc/self/maps") if "libdarshan-util" in line})
"""


@pytest.mark.requires("python:darshan")
def test_pydarshan_gives_the_same_results_with_this_library_as_with_its_own():
    arguments = describe_all_modules_log()
    for module in ("APMPI", "APXC", "MDHIM", "BG/Q"):
        del arguments["modules"][module]
    write_synthetic_log("log", **arguments)
    *expected_lines, _ = run_command(sys.executable, "-c", PYDARSHAN_SCRIPT).stdout.splitlines()
    # The wheel prefers the library in the adjacent darshan.libs directory, so a copy without that is imported.
    package = next(
        Path(directory, "darshan") for directory in sys.path if Path(directory, "darshan.libs").is_dir()
    )
    run_command("cp", "-rs", package, ".")
    *actual_lines, library = run_command(
        sys.executable, "-c", PYDARSHAN_SCRIPT, env={"LD_LIBRARY_PATH": get_build_setting("libdir")}
    ).stdout.splitlines()
    assert str(PREFIX) in library
    assert actual_lines == expected_lines


def is_known_upstream_error(line, actual_lines, expected_lines):
    """Upstream's totals sum counters of -1, sum two maximum offsets, and omit some of the most frequent sizes."""

    def get_values(lines, pattern):
        return [int(match.split()[-1]) for match in lines if re.match(pattern, match)]

    if line.startswith(b"total_STDIO_FDOPENS:"):
        return int(line.split()[-1]) < -1
    if line.startswith(b"# shared:"):
        return int(line.split()[-1]) > max(get_values(expected_lines, b"# total:"))
    counts = rb"total_POSIX_ACCESS\d_COUNT"
    return line.startswith(b"total_POSIX_ACCESS") and get_values(actual_lines, counts) > get_values(
        expected_lines, counts
    )


@pytest.mark.requires("upstream_logs", "reference_data")
def test_upstream_logs_match_upstream_parser_output():
    get_parser_lines = runpy.run_path(str(EXTERNAL_DATA / "yardstick/readlogs.py"))["data_lines"]
    for log in sorted(EXTERNAL_DATA.glob("logs/*.darshan")):
        expected_lines = lzma.decompress(log.with_suffix(".expected.xz").read_bytes()).split(b"\n")
        actual_lines = get_parser_lines(str(PREFIX), log)
        for actual, expected in zip(actual_lines, expected_lines, strict=True):
            assert actual == expected or is_known_upstream_error(expected, actual_lines, expected_lines), log
        run_darshan("convert", log, log.name)
        assert run_darshan("diff", log, log.name).stdout == ""
