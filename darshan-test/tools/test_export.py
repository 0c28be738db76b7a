"""darshan export, as CSV and JSON Lines."""

import csv
import io
import json

import pytest
from logs import (
    describe_all_modules_log,
    make_record,
    parse_counters,
    run_darshan,
    write_synthetic_log,
)


def export_rows(*options):
    return [
        json.loads(line) for line in run_darshan("export", "--format", "jsonl", *options).stdout.splitlines()
    ]


def test_csv_and_jsonl_match_darshan_parser():
    objects = export_rows(write_synthetic_log("log", **describe_all_modules_log()))
    header, *table = csv.reader(io.StringIO(run_darshan("export", "log").stdout))
    assert len(set(header)) == len(header)
    for cells, values in zip(table, objects, strict=True):
        texts = {
            name: v if isinstance(v, str) else json.dumps(v, separators=(",", ":"))
            for name, v in values.items()
        }
        assert {name: cell for name, cell in zip(header, cells, strict=True) if cell} == {
            k: v for k, v in texts.items() if v
        }
    parser_counters = parse_counters("log")
    for row in export_rows(
        "--ids", "decimal", "-m", "posix,mpiio, H5D", "-m", "process,meta,layer_hdf5,levels", "log"
    ):
        values = {name: f"{v:f}" if isinstance(v, float) else str(v) for name, v in list(row.items())[6:]}
        assert values == parser_counters[row["module"], row["rank"], row["name"]]
    transfers = [list(row.values())[6:] for row in objects if "operation" in row]
    assert transfers[0] == ["write", 1.0, 1.5, 20, 15, "secrethost"]
    assert transfers[3:] == [["read", 0.0, 0.1, 5], ["write", 0.1, 0.2, 750]]
    assert [row["LUSTRE_OST_IDS"] for row in objects if row["module"] == "LUSTRE"] == [[7], [8, 9]]


@pytest.mark.requires("python:duckdb")
@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_pandas_and_duckdb_read_ids_and_names_exactly(format):
    import duckdb
    import pandas

    names = {2**64 - 1: '/a,"b"\\ é', 2**53 + 1: "/line\nbreak", 0x1E5: "=cmd()"}
    write_synthetic_log(
        "log",
        {"POSIX": [make_record("POSIX", id, 0, BYTES_READ=2**62 + 1, RENAMED_FROM=id) for id in names]},
        names,
    )
    run_darshan("export", "-f", format, "-o", f"rows.{format}", "log")
    frame = pandas.read_csv("rows.csv") if format == "csv" else pandas.read_json("rows.jsonl", lines=True)
    columns = ["record_id", "POSIX_RENAMED_FROM", "name", "POSIX_BYTES_READ"]
    escaped_names = ['/a,"b"\\ é', "/line\\x0abreak", "'=cmd()" if format == "csv" else "=cmd()"]
    expected = [(f"0x{id:016x}", f"0x{id:016x}", name, 2**62 + 1) for id, name in zip(names, escaped_names)]
    assert list(frame[columns].itertuples(index=False, name=None)) == expected
    query = f"select record_id::ubigint, name, POSIX_BYTES_READ from 'rows.{format}'"
    assert duckdb.sql(query).fetchall() == [(id, name, 2**62 + 1) for id, name in zip(names, escaped_names)]


def test_filters_select_rows_and_reject_invalid_values():
    write_synthetic_log(
        "log",
        {"H5F": [make_record("H5F", id, rank) for id in (1, 2) for rank in range(-1, 4)]},
        {1: "/a.h5", 2: "/b.nc"},
    )
    selected = export_rows("--rank", "-1,1-2", "--name", r"\.h5$", "log")
    assert [(row["name"], row["rank"]) for row in selected] == [("/a.h5", -1), ("/a.h5", 1), ("/a.h5", 2)]
    assert len(export_rows("--rank", "2:", "log")) == 4
    assert export_rows("-m", "posix", "log") == []
    assert export_rows("-m", "job", "log")[0]["JOB_NPROCS"] == 4
    for option, value in (
        ("--module", "nfs"),
        ("--rank", "x"),
        ("--rank", "3-1"),
        ("--name", "("),
        ("--format", "xml"),
    ):
        assert f"'{value}'" in run_darshan("export", option, value, "log", status=2).stderr


def test_csv_prefixes_only_formulas_with_an_apostrophe():
    expected = {"  ": "  ", " =1": "' =1", "-1": "'-1", "+a": "'+a", "@a": "'@a", "a-1": "a-1"}
    names = dict(enumerate(expected, 1))
    write_synthetic_log("log", {"H5F": [make_record("H5F", id, 0) for id in names]}, names)
    table = csv.DictReader(io.StringIO(run_darshan("export", "log").stdout))
    assert [row["name"] for row in table] == list(expected.values())
