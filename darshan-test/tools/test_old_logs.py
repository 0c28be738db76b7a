"""Every log format and every record version that upstream Darshan has written, in both byte orders.

The logs are generated from stored/record-layouts.txt. The expected values follow from the counter names there,
not from the reader's upgrade tables, which use counter indices.
"""

import re

import pytest
from harness import SOURCE
from logs import (
    COUNTERS,
    FILE_PATH,
    OLD_FORMAT_MODULES,
    START_SECONDS,
    describe_all_modules_log,
    get_data_lines,
    make_dxt_record,
    make_heatmap_record,
    parse_counters,
    run_darshan,
    write_synthetic_log,
)


def read_record_layouts():
    """Returns {(module, version): counter names}."""
    paragraphs = (SOURCE / "darshan-test/stored/record-layouts.txt").read_text().split("\n\n")[1:]
    return {(module, int(version)): names for module, version, *names in map(str.split, paragraphs)}


RECORD_LAYOUTS = read_record_layouts()
CONTAINING_FILE_ID = 777
# The words between the rank and the counters. The word of BG/Q version 1 is unused.
LEADING_WORDS = {
    ("H5D", 2): [CONTAINING_FILE_ID],
    ("PNETCDF_VAR", 1): [CONTAINING_FILE_ID],
    ("BG/Q", 1): [-5],
}
# The UUIDs and the object id after the counters.
TRAILING_WORDS = {"DFS": [0] * 4, "DAOS": [0] * 6}
REMOVED_COUNTERS = {"POSIX_FOPENS", "POSIX_FREADS", "POSIX_FWRITES", "POSIX_FSEEKS"}

each_byte_order = pytest.mark.parametrize("order", "<>", ids=["little-endian", "big-endian"])


def make_distinct_values(module, version):
    """Returns {counter name: value} with a different value for each counter of the version."""
    names = RECORD_LAYOUTS[module, version]
    values = {name: index + 0.5 if "_F_" in name else index for index, name in enumerate(names, 100)}
    return values | ({"POSIX_FOPENS": 0} if "POSIX_FOPENS" in values else {})


def get_current_name(old_name):
    name = re.sub("^PNETCDF_(?!FILE|VAR)", "PNETCDF_FILE_", old_name.replace("HDF5_", "H5F_"))
    return name.replace("OPEN_TIMESTAMP", "OPEN_START_TIMESTAMP").replace(
        "CLOSE_TIMESTAMP", "CLOSE_END_TIMESTAMP"
    )


def compute_expected_counters(module, version, stored_values):
    """Maps `stored_values` to current counter names. Counters absent from `version` are -1 (ids: 0)."""
    expected = {name: 0 if name.endswith(("_FROM", "_REC_ID")) else -1 for name in COUNTERS[module]}
    expected |= {
        get_current_name(name): value for name, value in stored_values.items() if name not in REMOVED_COUNTERS
    }
    if LEADING_WORDS.get((module, version)) == [CONTAINING_FILE_ID]:
        expected[f"{module}_FILE_REC_ID"] = CONTAINING_FILE_ID
    if module == "PNETCDF_FILE" and version < 3:
        expected["PNETCDF_FILE_OPENS"] = expected.pop("PNETCDF_FILE_INDEP_OPENS") + expected.pop(
            "PNETCDF_FILE_COLL_OPENS"
        )
    return expected


@each_byte_order
@pytest.mark.parametrize(("module", "version"), RECORD_LAYOUTS)
def test_counters_of_each_record_version_are_mapped_by_name(module, version, order):
    values = make_distinct_values(module, version)
    words = [*LEADING_WORDS.get((module, version), []), *values.values(), *TRAILING_WORDS.get(module, [])]
    # A second record is misread if the reader has the wrong record size.
    write_synthetic_log(
        "log", {module: [[1, rank, *words] for rank in (0, 3)]}, versions={module: version}, order=order
    )
    run_darshan("convert", "log", "converted")
    expected = compute_expected_counters(module, version, values)
    for path in ("log", "converted"):
        actual = {
            rank: {name: float(value) for name, value in record.items()}
            for (_, rank, _), record in parse_counters(path).items()
        }
        assert actual == {0: expected, 3: expected}


def test_posix_version_1_records_of_stdio_streams_are_skipped():
    values = make_distinct_values("POSIX", 1)
    records = [[1, rank, *(values | {"POSIX_FOPENS": rank % 2}).values()] for rank in range(4)]
    assert [
        rank
        for _, rank, _ in parse_counters(
            write_synthetic_log("log", {"POSIX": records}, versions={"POSIX": 1})
        )
    ] == [
        0,
        2,
    ]


@each_byte_order
def test_lustre_version_1_record_becomes_one_component(order):
    ost_count, mdt_count, stripe_offset, stripe_size, osts = 56, 2, 5, 1 << 20, [11, 12, 13]
    words = [ost_count, mdt_count, stripe_offset, stripe_size, len(osts), *osts]
    write_synthetic_log(
        "log",
        {"LUSTRE": [[1, rank, *words] for rank in (0, 3)]},
        {1: "/a"},
        versions={"LUSTRE": 1},
        order=order,
    )
    expected = {
        "LUSTRE_NUM_COMPONENTS": "1",
        "LUSTRE_NUM_STRIPES": "3",
        "LUSTRE_COMP1_STRIPE_SIZE": "1048576",
        "LUSTRE_COMP1_STRIPE_COUNT": "3",
        "LUSTRE_COMP1_STRIPE_PATTERN": "N/A",
        "LUSTRE_COMP1_FLAGS": "N/A",
        "LUSTRE_COMP1_EXT_START": "0",
        "LUSTRE_COMP1_EXT_END": "-1",
        "LUSTRE_COMP1_MIRROR_ID": "-1",
        "LUSTRE_COMP1_POOL_NAME": "N/A",
        "LUSTRE_COMP1_OST_ID_0": "11",
        "LUSTRE_COMP1_OST_ID_1": "12",
        "LUSTRE_COMP1_OST_ID_2": "13",
    }
    assert parse_counters("log") == {("LUSTRE", 0, "/a"): expected, ("LUSTRE", 3, "/a"): expected}


@each_byte_order
@pytest.mark.parametrize(
    ("module", "version", "has_offsets", "has_thread_ids"),
    [
        ("DXT_POSIX", 1, True, False),
        ("DXT_POSIX", 2, True, True),
        ("DXT_MPIIO", 1, False, False),
        ("DXT_MPIIO", 2, True, False),
        ("DXT_MPIIO", 3, True, True),
    ],
)
def test_segments_of_each_dxt_version(module, version, has_offsets, has_thread_ids, order):
    writes = [(i * 10**9, i // 3, i / 7, i * 1000.1, *[99] * has_thread_ids) for i in range(25)]
    write_synthetic_log(
        "log", {module: [make_dxt_record(1, 3, writes, writes[:2])]}, versions={module: version}, order=order
    )
    assert [line.rstrip() for line in get_data_lines(run_darshan("dxt-parser", "log").stdout)] == [
        f" {module.replace('DXT', 'X')}{3:8}{operation:>7}{i:9}{offset if has_offsets else -1:16}"
        f"{length:16}{start:12.4f}{end:12.4f}"
        for operation, segments in (("write", writes), ("read", writes[:2]))
        for i, (offset, length, start, end, *_) in enumerate(segments)
    ]


def test_heatmaps_that_differ_by_one_bin_get_the_bin_count_of_the_first():
    heatmaps = [
        make_heatmap_record(0, 0.1, [1, 2], [3, 4]),
        make_heatmap_record(1, 0.1, [1], [3]),
        make_heatmap_record(2, 0.1, [1, 2, 0], [3, 4, 0]),
    ]
    records = parse_counters(write_synthetic_log("log", {"HEATMAP": heatmaps}))
    assert ["".join(list(bins.values())[1:]) for bins in records.values()] == ["3412", "3010", "3412"]


def write_all_modules_of_format(path, format, order, stored_format=None, **options):
    """Writes a log with every module of the old `format`. The log has that format, or else `stored_format`."""
    arguments = describe_all_modules_log(False, order)
    arguments["modules"] = {
        module: arguments["modules"][module] for module in OLD_FORMAT_MODULES[format].split()
    }
    return write_synthetic_log(path, **arguments, format=stored_format or format, **options)


@each_byte_order
@pytest.mark.parametrize("format", OLD_FORMAT_MODULES)
def test_each_old_format_gives_the_same_records_as_the_current_format(format, order):
    write_all_modules_of_format("old", format, order)
    write_all_modules_of_format("current", format, "<", stored_format="3.41")
    run_darshan("convert", "old", "converted")
    assert parse_counters("old")["POSIX", 1, FILE_PATH]["POSIX_BYTES_WRITTEN"] == "750"
    for command in ("parser", "dxt-parser"):
        expected = get_data_lines(run_darshan(command, "current").stdout)
        assert get_data_lines(run_darshan(command, "old").stdout) == expected
        assert get_data_lines(run_darshan(command, "converted").stdout) == expected


@each_byte_order
@pytest.mark.parametrize("format", OLD_FORMAT_MODULES)
def test_partial_flags_of_each_old_format(format, order):
    for partial in (OLD_FORMAT_MODULES[format].split()[first::2] for first in (0, 1)):
        write_all_modules_of_format("log", format, order, partial=partial)
        warnings = run_darshan("parser", "log").stderr + run_darshan("dxt-parser", "log").stderr
        assert set(re.findall(r"The (\S+) module contains incomplete data", warnings)) == set(partial)


@each_byte_order
@pytest.mark.parametrize("format", OLD_FORMAT_MODULES)
def test_job_region_of_each_old_format(format, order):
    write_synthetic_log(
        "log", {}, format=format, order=order, nprocs=6, seconds=10, metadata=b"lib_ver=3.1.0\n"
    )
    run_darshan("convert", "log", "converted")
    expected = {
        "# exe: ./app",
        "# uid: 1000",
        "# jobid: 42",
        f"# start_time: {START_SECONDS}",
        f"# end_time: {START_SECONDS + 10}",
        "# nprocs: 6",
        "# run time: 11.0000",  # The old formats count both the first and the last second.
        "# metadata: lib_ver = 3.1.0",
        "# mount entry:\t/scratch\tlustre",
    }
    assert set(run_darshan("parser", "log").stdout.split("\n")) >= expected | {
        f"# darshan log version: {format}"
    }
    assert set(run_darshan("parser", "converted").stdout.split("\n")) >= expected | {
        "# darshan log version: 3.41"
    }


def test_old_format_keeps_a_command_line_that_is_too_long_for_the_current_format():
    command = "x" * 3031
    assert (
        f"# exe: {command}\n"
        in run_darshan("parser", write_synthetic_log("log", {}, format="3.21", text=command.encode())).stdout
    )
