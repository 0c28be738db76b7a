"""darshan diff: pairing of records and counters, output format and exit status."""

import logs
from logs import (
    describe_all_modules_log,
    make_heatmap_record,
    make_record,
    run_darshan,
    write_synthetic_log,
)


def test_diff_prints_changed_and_unpaired_counters_and_sets_the_exit_code():
    old = {
        "H5F": [make_record("H5F", 1, 0, OPENS=1), make_record("H5F", 1, 1)],
        "HEATMAP": [make_heatmap_record(0, 0.1, [1], [2])],
    }
    new = {
        "H5F": [make_record("H5F", 1, 1), make_record("H5F", 1, 0, OPENS=2), make_record("H5F", 2, 0)],
        "HEATMAP": [make_heatmap_record(0, 0.1, [1, 5], [2, 6])],
    }
    lines = run_darshan(
        "diff",
        write_synthetic_log("a", old, {1: "/a"}),
        write_synthetic_log("b", new, {1: "/a", 2: "/b"}, nprocs=8),
    ).stdout.split("\n")
    assert lines[:6] == [
        "- # nprocs: 4",
        "+ # nprocs: 8",
        "",
        "- H5F\t0\t1\tH5F_OPENS\t1\t/a\t\t",
        "+ H5F\t0\t1\tH5F_OPENS\t2\t/a\t\t",
        "",
    ]
    assert [line.split("\t")[3:5] for line in lines if "HEATMAP" in line] == [
        ["HEATMAP_READ_BIN_1", "6"],
        ["HEATMAP_WRITE_BIN_1", "5"],
    ]
    assert sum(line.startswith("+ H5F\t0\t2\t") for line in lines) == len(logs.COUNTERS["H5F"])
    assert run_darshan("diff", "--exit-code", "a", "a").stdout == ""
    run_darshan("diff", "--exit-code", "a", "b", status=3)


def test_diff_matches_fields_by_name_if_record_layouts_differ():
    old, new = describe_all_modules_log(), describe_all_modules_log()
    new["modules"]["APMPI"][0][3] = bytes(8)  # clears the APMPI flag for synchronization times
    new["modules"]["LUSTRE"][0][-2] = 5
    new["modules"]["PROCESS"] = [make_record("PROCESS", logs.PROCESS_ID, 0, HOST=logs.HOST_ID, PID=42)]
    new["modules"]["APMPI"][1][2] = 77
    output = run_darshan(
        "diff", "--trailer", write_synthetic_log("a", **old), write_synthetic_log("b", **new)
    ).stdout
    changed = [(line[0], *line.split("\t")[3:5]) for line in output.split("\n") if line]
    assert {sign for sign, name, _ in changed if "SYNC" in name} == {"-"}
    assert sum(name.endswith("_SYNC_TIME") for _, name, _ in changed) == 17
    assert [change for change in changed if "SYNC" not in change[1]] == [
        ("-", "LUSTRE_COMP2_OST_ID_1", "9"),
        ("+", "LUSTRE_COMP2_OST_ID_1", "5"),
        ("-", "PROCESS_COMMAND", "./secret-child"),
        ("+", "PROCESS_COMMAND", ""),
        ("-", "MPI_SEND_CALL_COUNT", "0"),
        ("+", "MPI_SEND_CALL_COUNT", "77"),
    ]
