"""darshan-convert: rewriting, anonymizing and filtering a log."""

import os
import re
import zlib
from pathlib import Path

import pytest
from logs import (
    FILE_ID,
    FILE_PATH,
    append_section,
    describe_all_modules_log,
    get_data_lines,
    make_record,
    pack_words,
    parse_counters,
    parse_metadata,
    read_sections,
    read_with_decompressed_streams,
    run_darshan,
    write_synthetic_log,
)


def get_all_data_lines(path):
    return get_data_lines(
        run_darshan("parser", "--all", "--trailer", path).stdout + run_darshan("dxt-parser", path).stdout
    )


@pytest.mark.parametrize("command", ["convert log new", "convert --bzip2 log new", "merge -o new log"])
def test_rewriting_preserves_all_records_and_partial_flags(command):
    write_synthetic_log("log", **describe_all_modules_log(), partial=["H5D"])
    run_darshan(*command.split())
    assert get_all_data_lines("new") == get_all_data_lines("log")
    assert (
        run_darshan("parser", "new").stderr
        == "darshan parser: warning: The H5D module contains incomplete data!\n"
    )


@pytest.mark.requires("python:darshan")
@pytest.mark.parametrize("options", [[], ["--bzip2"], ["--obfuscate"]])
def test_pydarshan_reads_converted_logs(options):
    import darshan

    modules = {
        name: describe_all_modules_log()["modules"][name] for name in ("POSIX", "STDIO", "HEATMAP", "META")
    }
    run_darshan(
        "convert",
        *options,
        write_synthetic_log("log", **describe_all_modules_log() | {"modules": modules}),
        "new",
    )
    if "--bzip2" in options:
        assert "compression method: BZIP2" in run_darshan("parser", "new").stdout
        run_darshan("convert", "new", "again")
        os.replace("again", "new")
    with darshan.DarshanReport("new") as report:
        assert report.records["POSIX"].to_df()["counters"]["POSIX_BYTES_WRITTEN"].tolist() == [750, 750]
        assert report.heatmaps["POSIX"].to_df(["write"]).values.sum() == 750


def test_anonymizing_removes_all_private_strings_and_ids():
    write_synthetic_log("log", **describe_all_modules_log())
    ids = [pack_words([FILE_ID + i]) for i in range(7)]
    assert all(secret in read_with_decompressed_streams("log") for secret in [b"secret", *ids])
    for name, key in {
        "a": [],
        "b": [],
        "c": ["--key", "1"],
        "d": ["--key", "1"],
        "e": ["--key", "2"],
    }.items():
        run_darshan("convert", "--obfuscate", *key, "log", name)
        assert not any(secret in read_with_decompressed_streams(name) for secret in [b"secret", *ids])
    assert len({tuple(get_all_data_lines(name)) for name in "abcde"}) == 4
    assert get_all_data_lines("c") == get_all_data_lines("d")
    output = run_darshan("parser", "--base", "--trailer", "a").stdout
    assert not re.search(r"(uid: 1000|jobid: 42|(PID|JOBID|APPLICATION_ID)\t42)\s", output)
    assert re.findall("# metadata: (.*)", output) == ["lib_ver = 3.5.0", "folded = 2", "h = cb_nodes=4"]
    assert "\tLEVELS_HINTS\tcb_nodes=2\t" in output
    assert "\t<STDOUT>\t" in output
    # Records and references that had the same id still have the same id.
    rows = [line.split("\t") for line in get_data_lines(output)]
    (file,) = {(row[2], row[7]) for row in rows if row[0] in ("POSIX", "LUSTRE", "LEVELS")}
    assert file == (next(row[4] for row in rows if row[3] == "H5D_FILE_REC_ID"), "lustre")


def test_obfuscate_exe_changes_only_command_lines():
    run_darshan("convert", "--obfuscate_exe", write_synthetic_log("log", **describe_all_modules_log()), "new")
    assert b"./secret" not in read_with_decompressed_streams("new")
    assert parse_counters("new")["POSIX", 0, FILE_PATH] == parse_counters("log")["POSIX", 0, FILE_PATH]


def test_annotate_and_file_options():
    write_synthetic_log("log", **describe_all_modules_log())
    run_darshan("convert", "--reset-md", "--annotate", "a=1\tb=2=3\r\n", "--file", FILE_ID, "log", "new")
    assert re.findall("# metadata: (.*)", run_darshan("parser", "new").stdout) == [
        "lib_ver = 3.5.0",
        "a = 1",
        "b = 2=3",
    ]
    assert parse_counters("new") == {
        key: value for key, value in parse_counters("log").items() if key[2] == FILE_PATH
    }
    assert b"secret-folder" not in read_with_decompressed_streams("new")
    assert "KEY=VALUE" in run_darshan("convert", "--annotate", "word", "log", "bad", status=2).stderr
    assert (
        "does not fit"
        in run_darshan("convert", "--annotate", "k=" + "v" * 1020, "log", "bad", status=1).stderr
    )
    assert "no record" in run_darshan("convert", "--file", 123, "log", "bad", status=1).stderr
    assert not Path("bad").exists()


def test_anonymizing_keeps_the_metadata_about_incomplete_data():
    kept = {"ending": "exit 3", "lost_events": "7", "missing_ranks": "0,2-3", "missing_rank_count": "3"}
    metadata = "".join(f"{key}={value}\n" for key, value in (kept | {"account": "secret"}).items())
    run_darshan("convert", "--obfuscate", write_synthetic_log("log", {}, metadata=metadata.encode()), "new")
    assert parse_metadata("new") == kept


# {tag: (version, compressed bytes)}. The second section is larger than the buffers that copy it.
UNKNOWN_SECTIONS = {900: (7, zlib.compress(b"secret")), 2**32 - 1: (1, zlib.compress(bytes(300_000), 0))}


def write_log_with_unknown_sections(path):
    write_synthetic_log(
        path, {"POSIX": [make_record("POSIX", 1, 0)], "META": [make_record("META", 1, 0)]}, {1: "/a"}
    )
    for tag, section in UNKNOWN_SECTIONS.items():
        append_section(path, tag, *section)
    return path


@pytest.mark.parametrize("options", [[], ["--bzip2"], ["--dxt"], ["--reset-md", "--annotate", "a=1"]])
def test_unknown_sections_are_copied(options):
    assert run_darshan("convert", *options, write_log_with_unknown_sections("log"), "new").stderr == ""
    assert read_sections("new").items() >= UNKNOWN_SECTIONS.items()
    assert parse_counters("new") == parse_counters("log")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("convert --obfuscate log new", "it cannot be anonymized"),
        ("convert --obfuscate_uid log new", "it cannot be anonymized"),
        ("convert --file 1 log new", "it cannot be filtered by file"),
        ("merge -o new log", "this release has no merge rule for it"),
    ],
)
def test_each_omitted_section_gets_a_warning(command, reason):
    write_log_with_unknown_sections("log")
    warnings = run_darshan(*command.split()).stderr
    assert re.findall(r"log: .* unknown tag (\d+) \((\d+) bytes\) is omitted, because (.*)", warnings) == [
        (str(tag), str(len(stored)), reason) for tag, (_, stored) in UNKNOWN_SECTIONS.items()
    ]
    assert read_sections("new").keys() & UNKNOWN_SECTIONS.keys() == set()


def test_parser_warns_about_each_unknown_section():
    warnings = run_darshan("parser", write_log_with_unknown_sections("log")).stderr
    assert re.findall(r"log: .* unknown tag (\d+) \((\d+) bytes\) is omitted", warnings) == [
        (str(tag), str(len(stored))) for tag, (_, stored) in UNKNOWN_SECTIONS.items()
    ]


@pytest.mark.parametrize("command", ["convert log new", "merge -o new log", "parser log"])
def test_omitted_module_gets_a_warning(command):
    write_synthetic_log("log", {40: b"stored bytes"})
    assert "log: module 40 (12 bytes) is omitted" in run_darshan(*command.split()).stderr
