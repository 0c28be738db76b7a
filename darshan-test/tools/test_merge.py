"""darshan-merge: combining the records and the metadata of several logs."""

import re

import pytest
from logs import (
    POSIX_HEATMAP_ID,
    START_SECONDS,
    get_data_lines,
    make_dxt_record,
    make_heatmap_record,
    make_record,
    parse_counters,
    parse_metadata,
    run_darshan,
    write_synthetic_log,
)


def test_timestamps_are_shifted_to_the_earliest_start():
    def write_job_log(path, byte_count, **options):
        events = [(0, byte_count, 1.0, 2.0)]
        bins = [0] * (options["seconds"] * 10 - 1)
        modules = {
            "POSIX": [
                make_record(
                    "POSIX", 1, 0, BYTES_READ=byte_count, F_READ_START_TIMESTAMP=1, F_READ_END_TIMESTAMP=2
                )
            ],
            "MPI-IO": [make_record("MPI-IO", 1, -1, BYTES_READ=byte_count, F_SLOWEST_RANK_TIME=2)],
            "DXT_POSIX": [make_dxt_record(1, 0, events, events)],
            "HEATMAP": [
                make_heatmap_record(0, 0.1, [byte_count, *bins], [0, *bins]),
                make_heatmap_record(options["nprocs"] - 1, 0.1, [0, *bins], [*bins, 1]),
            ],
            "PROCESS": [make_record("PROCESS", byte_count, 0, HOST=byte_count + 1, F_START_TIMESTAMP=0.5)],
        }
        texts = {byte_count: path, byte_count + 1: f"host-{path}"}
        return write_synthetic_log(
            path,
            modules,
            {1: "/a", POSIX_HEATMAP_ID: "heatmap:POSIX"},
            texts=texts,
            metadata=b"folded=2\n",
            **options,
        )

    late = write_job_log("late", 100, start=START_SECONDS + 30, seconds=10, nprocs=4, partial=["STDIO"])
    result = run_darshan(
        "merge", "--output", "new", late, write_job_log("early", 10, seconds=3, nprocs=2), "./late"
    )
    assert "given twice" in result.stderr
    output = run_darshan("parser", "--perf", "new").stdout
    assert re.search(
        rf"start_time: {START_SECONDS}\n.*nprocs: 4\n# run time: 40.0000\n# metadata: folded = 4",
        output,
        re.DOTALL,
    )
    assert "time_by_slowest: 4.000000" in output
    assert re.findall(r"The (\w+) module contains", output) == ["STDIO"]
    records = parse_counters("new")
    posix = records["POSIX", 0, "/a"]
    assert (posix["POSIX_BYTES_READ"], posix["POSIX_F_READ_START_TIMESTAMP"]) == ("110", "1.000000")
    assert (posix["POSIX_F_READ_END_TIMESTAMP"], posix["POSIX_F_WRITE_END_TIMESTAMP"]) == (
        "32.000000",
        "0.000000",
    )
    assert (
        records["PROCESS", 0, "late"].items()
        >= {"PROCESS_HOST": "host-late", "PROCESS_F_START_TIMESTAMP": "30.500000"}.items()
    )
    nonzero_bins = {
        (rank, name[8:]): value
        for (module, rank, _), values in records.items()
        for name, value in values.items()
        if module == "HEATMAP" and "_BIN_" in name and "WIDTH" not in name and value != "0"
    }
    assert nonzero_bins == {
        (0, "WRITE_BIN_0"): "10",
        (0, "WRITE_BIN_150"): "100",
        (1, "READ_BIN_14"): "1",
        (3, "READ_BIN_199"): "1",
    }
    events = [line.split()[2:7] for line in get_data_lines(run_darshan("dxt-parser", "new").stdout)]
    assert events == [
        [operation, *columns]
        for operation in ("write", "read")
        for columns in (["0", "0", "10", "1.0000"], ["1", "0", "100", "31.0000"])
    ]


def test_temporary_logs_of_a_killed_job_are_reduced():
    for rank in range(4):
        common_record = make_record(
            "POSIX", 1, rank, BYTES_WRITTEN=rank * 2, F_WRITE_TIME=4 - rank, F_WRITE_END_TIMESTAMP=7
        )
        write_synthetic_log(
            f"{rank}",
            {"POSIX": [common_record, make_record("POSIX", 2 + rank % 2, rank)]},
            {1: "/all", 2: "/even", 3: "/odd"},
            method=2,
            seconds=None,
        )
    run_darshan("merge", "--shared-redux", "--output", "new", *range(4))
    records = parse_counters("new")
    assert {key[1:] for key in records} == {
        (-1, "/all"),
        (0, "/even"),
        (2, "/even"),
        (1, "/odd"),
        (3, "/odd"),
    }
    expected = {"BYTES_WRITTEN": 12, "FASTEST_RANK": 3, "FASTEST_RANK_BYTES": 6, "F_SLOWEST_RANK_TIME": 4}
    expected |= {"F_VARIANCE_RANK_TIME": 1.25, "F_VARIANCE_RANK_BYTES": 5}
    assert {name: float(records["POSIX", -1, "/all"]["POSIX_" + name]) for name in expected} == expected
    assert "# run time: 7.0000" in run_darshan("parser", "new").stdout
    run_darshan("merge", "--job-end-time", START_SECONDS + 60, "--output", "ended", 0)
    assert "# run time: 60.0000" in run_darshan("parser", "ended").stdout
    assert (
        f"end time is 5, expected {START_SECONDS} "
        in run_darshan("merge", "--job-end-time", 5, "-o", "bad", 0, status=1).stderr
    )


def merge_metadata(*metadata_texts):
    paths = [
        write_synthetic_log(f"log{i}", {}, metadata=text.encode()) for i, text in enumerate(metadata_texts)
    ]
    run_darshan("merge", "--output", "new", *paths)
    return parse_metadata("new")


def test_dropped_event_counts_are_summed():
    assert merge_metadata("lost_events=5\n", "", "lost_events=7\n") == {"lost_events": "12"}


@pytest.mark.parametrize("terminations", [["exit 0", "exit 3"], ["exit 3", "exit 0"], ["exit 3", "exit 4"]])
def test_first_failure_is_the_termination_of_the_job(terminations):
    assert merge_metadata(*(f"ending={value}\n" for value in terminations)) == {"ending": "exit 3"}


def test_missing_ranks_are_recomputed():
    for rank, missing in ((0, b"1-3"), (2, b"0-1,3")):
        metadata = b"missing_ranks=%s\nmissing_rank_count=3\n" % missing
        write_synthetic_log(
            f"log{rank}", {"PROCESS": [make_record("PROCESS", 1 + rank, rank)]}, metadata=metadata
        )
    run_darshan("merge", "--output", "new", "log0", "log2")
    assert parse_metadata("new") == {"missing_ranks": "1,3", "missing_rank_count": "2"}
