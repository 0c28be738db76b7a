"""Truncated and corrupt logs, and logs that exceed the reader's limits."""

import bz2
import gzip
import re
import resource
import struct
import zlib
from pathlib import Path

import pytest
from harness import run_command
from logs import (
    HEADER_SIZE,
    MAGIC,
    START_SECONDS,
    append_footer,
    encode_log,
    get_data_lines,
    make_dxt_record,
    make_record,
    pack_words,
    run_darshan,
    write_synthetic_log,
)
from product import compile_with_product

SMALL_MODULES = {
    "POSIX": [make_record("POSIX", 1, rank, READS=rank) for rank in range(3)],
    "H5F": [make_record("H5F", 1, 0)],
}
SMALL_NAMES = {1: "/a"}
TRAILER_MODULES = {"META": [make_record("META", 1, 0)]}
EXACT_TAG, PATTERN_TAG = 71, 72


def run_darshan_on_bytes(data, command=("parser", "--base", "--trailer")):
    Path("input").write_bytes(data)
    return run_darshan(*command, "input", status=None)


def replace_bytes(data, offset, replacement):
    return data[:offset] + replacement + data[offset + len(replacement) :]


@pytest.fixture
def converted_log():
    """The bytes of a log that the product wrote, and that therefore has a checksum."""
    write_synthetic_log(
        "source", SMALL_MODULES | {"META": [make_record("META", 2, 0)]}, SMALL_NAMES, texts={2: "/b"}
    )
    run_darshan("convert", "source", "converted")
    return Path("converted").read_bytes()


def test_a_flipped_bit_in_any_byte_is_detected(converted_log):
    for offset, byte in enumerate(converted_log):
        result = run_darshan_on_bytes(replace_bytes(converted_log, offset, bytes([byte ^ 1 << offset % 8])))
        assert result.returncode == 1, offset
        assert re.search("input: .*(region|header|trailer|Darshan)", result.stderr), offset


def test_truncation_is_detected_and_the_intact_records_are_printed(converted_log):
    def get_columns(result):
        return [line.split("\t")[:5] for line in get_data_lines(result.stdout)]

    for data in (converted_log, encode_log(SMALL_MODULES, SMALL_NAMES)):
        expected = get_columns(run_darshan_on_bytes(data))
        for size in [*range(1, 1300, 37), *range(1300, len(data))]:
            result = run_darshan_on_bytes(data[:size])
            assert result.returncode == 1, size
            assert re.search(rf"truncated.* {size}\b", result.stderr), size
            actual = get_columns(result)
            assert actual == expected[: len(actual)], size
        # The last byte belongs to a checksum or to the footer, so every record is still printed.
        assert actual == expected


@pytest.mark.parametrize("trailer", [{}, TRAILER_MODULES], ids=["without trailer", "with trailer"])
def test_corrupt_stream_ends_only_its_own_region(trailer):
    data = bytearray(encode_log(SMALL_MODULES | trailer, SMALL_NAMES))
    stream_offset = data.index(zlib.compress(pack_words(SMALL_MODULES["POSIX"][1])))
    data[stream_offset + 12] ^= 4
    result = run_darshan_on_bytes(data)
    assert result.returncode == 1
    assert re.fullmatch(
        f"darshan parser: input: POSIX region: corrupt zlib stream at file offset {stream_offset}: [^;]*\n",
        result.stderr,
    )
    assert {tuple(line.split("\t")[:2]) for line in get_data_lines(result.stdout)} == {
        (module, "0") for module in SMALL_MODULES | trailer
    }
    for command in ("convert input new", "merge -o new input", "export -o new input"):
        assert "POSIX region" in run_darshan(*command.split(), status=1).stderr
        assert not Path("new").exists()
    run_darshan("merge", "--salvage", "-o", "new", "input", status=1)
    salvaged = run_darshan("parser", "--base", "--trailer", "new")
    assert get_data_lines(salvaged.stdout) == get_data_lines(result.stdout)
    assert "POSIX module contains incomplete data" in salvaged.stderr


def test_records_are_readable_despite_a_corrupt_job_region():
    data = bytearray(encode_log(SMALL_MODULES, SMALL_NAMES))
    data[HEADER_SIZE + 12] ^= 1
    result = run_darshan_on_bytes(data)
    assert f"job region: corrupt zlib stream at file offset {HEADER_SIZE}" in result.stderr
    assert "POSIX\t2\t1\tPOSIX_READS\t2\t/a" in result.stdout
    run_darshan("merge", "--salvage", "-o", "new", "input", status=1)
    assert "# nprocs: 3\n" in run_darshan("parser", "new").stdout


def encode_with_trailer_bytes(trailer):
    data = encode_log({})
    return append_footer(data + trailer, len(data))


def pack_process_header(rank=0, rank_count=1, thread_count=1, items_size=0):
    return struct.pack("<QqQiiiI", items_size, 0, 0, rank, rank_count, 0, thread_count)


# Each entry is a log and a regular expression for its error message.
INVALID_LOGS = [
    (b"", "the file is empty"),
    (b"#!/bin/sh\n" * 500, "not a Darshan log: the magic number is 0x6e69622f21230a68, expected 0x643537"),
    (gzip.compress(b"2.06\0\0\0\0" + pack_words([MAGIC]) + bytes(1000)), "either a Darshan 2.x log"),
    (b"2.05\0\0\0\0" + pack_words([MAGIC]) + bytes(1000), "this is a Darshan 2.x log"),
    (replace_bytes(encode_log({}), 0, b"3.42"), 'header: format is "3.42", expected 3.00, .* or 3.41'),
    (replace_bytes(encode_log({}), 8, pack_words([255])), "header: magic number is 0xff, expected 0x643537"),
    (replace_bytes(encode_log({}), 16, b"\7"), "header: compression method is 7, expected 0 to 2"),
    (encode_log({})[:1000], "header: truncated: the file has 1000 bytes, expected at least 1328"),
    (encode_log({}, nprocs=20000001), "job region: nprocs is 20000001, expected 1 to 16777216"),
    (encode_log({}, start=-5), "job region: start_sec is -5, expected 0 to 9223372035"),
    (
        encode_log({}, seconds=2**40),
        f"job region: end_sec is {START_SECONDS + 2**40}, expected 0 to 9223372035",
    ),
    (
        replace_bytes(encode_log({}, method=2), HEADER_SIZE + 16, pack_words([10**9])),
        "job region: start_nsec is 1000000000, expected 0 to 999999999",
    ),
    (encode_log({}, text=b"x" * 3016), "job region: content size is 4097, expected 1080 to 4096"),
    (encode_log({}, {1: "x" * 20000}), "name region: name length is at least 20000, expected at most 16384"),
    (
        encode_log({"H5F": [make_record("H5F", 1, 0)]}, versions={"H5F": 9}),
        "H5F region: version is 9, expected 1 to 3",
    ),
    (
        encode_log({"H5F": [make_record("H5F", 1, 0), make_record("H5F", 1, 4)]}),
        "H5F region: record 1: rank is 4, expected -1 to 3",
    ),
    (
        encode_log({"H5F": [make_record("H5F", 1, 0)[:-1]]}),
        "H5F region: .* inside a record: 72 bytes remain, .* needs 80",
    ),
    (
        encode_log({"HEATMAP": [[1, 0, 0.1, 2**20, 0, 0]]}),
        "HEATMAP region: record 0: bin count is 1048576, expected 0 to 524288",
    ),
    (
        encode_log({"HEATMAP": [[1, 0, -2.5, 0, 0, 0]]}),
        "HEATMAP region: record 0: bin width is -2.5 seconds, expected at least 0",
    ),
    (
        encode_log({"MDHIM": [make_record("MDHIM", 1, 0, SERVERS=-3)]}),
        "MDHIM region: record 0: server count is -3, expected 0 to 524288",
    ),
    (
        encode_log({"LUSTRE": [[1, 0, 100000, 0]]}),
        "LUSTRE region: record 0: size in bytes is 7200032, expected 32 to 4194304",
    ),
    (
        encode_log({"LUSTRE": [[1, 0, 1, 0, 10, 5, *[0] * 7]]}),
        "LUSTRE region: record 0: component stripe count is 5, expected 0 to 0",
    ),
    (
        encode_log({"DXT_POSIX": [make_dxt_record(1, 0)[:-1] + [10**15]]}),
        r"DXT_POSIX region: record 0: read count is 10{15}, expected 0 to 10\d{5}\n",
    ),
    (
        encode_log({"DXT_POSIX": [make_dxt_record(1, 0)[:-1] + [2]]}),
        "DXT_POSIX region: .* inside a record: 0 bytes remain, .* needs 32",
    ),
    (
        replace_bytes(encode_log(TRAILER_MODULES), 40 * 16, b"\1"),
        "trailer: CRC-32 of the file is 0x.{8}, expected 0x.{8}",
    ),
    (
        encode_with_trailer_bytes(struct.pack("<IIQ", 5, 1, 0)),
        r"trailer: section at offset \d+: tag is 5, expected at least 64",
    ),
    (
        encode_with_trailer_bytes(struct.pack("<IIQ", 900, 1, 9) + b"ab"),
        "trailer: section with tag 900: length is 9, expected at most 2",
    ),
    (
        encode_log({EXACT_TAG: [[pack_process_header()]]}, versions={EXACT_TAG: 2}),
        "EXACT region: version is 2, expected 1",
    ),
    (
        encode_log({EXACT_TAG: [[pack_process_header(rank=4)]]}),
        "EXACT region: process header: rank is 4, expected 0 to 3",
    ),
    (
        encode_log({PATTERN_TAG: [[pack_process_header(1, 4)]]}),
        "PATTERN region: process header: rank count is 4, expected 1 to 3",
    ),
    (
        encode_log({EXACT_TAG: [[pack_process_header(thread_count=5000)]]}),
        "EXACT region: process header: thread count is 5000, expected 0 to 4096",
    ),
    (
        encode_log({EXACT_TAG: [[pack_process_header(items_size=12), struct.pack("<IHHI", 8, 1, 1, 0)]]}),
        "EXACT region: rank 0: item size is 20, expected at most 12",
    ),
]


@pytest.mark.parametrize(
    ("data", "expected_message"), INVALID_LOGS, ids=[message for _, message in INVALID_LOGS]
)
def test_error_message_names_the_field_the_value_and_the_limit(data, expected_message):
    result = run_darshan_on_bytes(data, ["merge", "-o", "new"])
    assert result.returncode == 1
    assert re.search(expected_message, result.stderr), result.stderr


def limit_memory_and_cpu_time():
    resource.setrlimit(resource.RLIMIT_DATA, (200 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30,) * 2)


@pytest.mark.parametrize("method", [0, 1], ids=["zlib", "bzip2"])
@pytest.mark.parametrize("region", [-1, "POSIX", "DXT_POSIX"])
def test_decompression_bomb_is_rejected_within_resource_limits(method, region):
    stream = [zlib.compress, bz2.compress][method](bytes(1 << 24))
    write_synthetic_log("bomb", {region: stream * 1000}, method=method)
    result = run_darshan("merge", "-o", "new", "bomb", status=1, preexec_fn=limit_memory_and_cpu_time)
    assert re.search(r"region: \d+ stored bytes decompress to \d+ bytes, expected at most \d+", result.stderr)


def write_pattern_log(rank_count, file_count, rank_stride, *loop_counts):
    """Writes a log with one write call inside nested loops of `loop_counts`; see programs/make-pattern.c."""
    with open("content", "wb") as content:
        run_command(
            compile_with_product("programs/make-pattern.c"),
            rank_count,
            file_count,
            rank_stride,
            *loop_counts,
            stdout=content,
        )
    return write_synthetic_log(
        "log", {PATTERN_TAG: zlib.compress(Path("content").read_bytes())}, {1: "/a"}, nprocs=rank_count
    )


def test_pattern_loops_are_expanded_for_each_rank():
    assert (
        len(get_data_lines(run_darshan("dxt-parser", write_pattern_log(2, 1, 1, 3, 4)).stdout))
        == 3 * 4 + 4 * 5
    )


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ((1, 1, 0, 0), "rank 0, row 1: iteration count is 0, expected at least 1"),
        ((3, 1, -2, 3), "rank 2, row 1: iteration count is -1, expected at least 1"),
        ((1, 1, 0, *[1] * 9), "rank 0, row 17: loop depth is 9, expected at most 8"),
        ((1, 0, 0, 1), "rank 0: file index of an event is 0, expected 0 to -1"),
    ],
)
def test_error_message_of_an_invalid_pattern(arguments, expected_message):
    assert (
        f"PATTERN region: {expected_message}"
        in run_darshan("dxt-parser", write_pattern_log(*arguments), status=1).stderr
    )


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        ((1, 1, 0, 2**62), "10 billion events"),
        ((1, 1, 0, *[256] * 8), "10 billion events"),  # The product, 2**64, wraps around to 0.
        ((5, 1, 2**62, 1), "10 billion events"),  # The count wraps around to 1 in the last rank.
        ((2**24, 10, 0, 1), "100 million files"),
        ((2**24, 1, 0, 1000), "10 billion events"),
    ],
)
def test_pattern_over_a_limit_is_rejected_before_expansion(arguments, limit):
    log = write_pattern_log(*arguments)
    for command in (
        f"dxt-parser {log}",
        f"export {log}",
        f"export -f perfetto -o new {log}",
        f"report --html new {log}",
        f"convert --dxt {log} converted",
        f"replay {log} --into replayed",
    ):
        result = run_darshan(*command.split(), status=1, preexec_fn=limit_memory_and_cpu_time)
        assert f"over the limit of {limit}" in result.stderr, command


def test_pattern_limits_apply_only_to_the_work_requested():
    log = write_pattern_log(2**24, 1, 0, 1000)
    assert len(run_darshan("export", "-f", "jsonl", "--rank", 12345, log).stdout.splitlines()) == 1000
    run_darshan("convert", log, "copied", preexec_fn=limit_memory_and_cpu_time)
    log = write_pattern_log(2**24, 10, 0, 1)
    result = run_darshan(
        "convert", "--obfuscate", log, "anonymized", status=1, preexec_fn=limit_memory_and_cpu_time
    )
    assert "over the limit of 100 million files" in result.stderr
