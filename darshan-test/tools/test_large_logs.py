"""Logs that exceed the reader's buffers, and are decompressed on worker threads."""

import random
import subprocess
import zlib
from pathlib import Path

import pytest
from harness import DARSHAN, run_command
from logs import encode_log, get_data_lines, make_dxt_record, pack_words, run_darshan, write_synthetic_log
from product import compile_with_product

DXT_RECORD_SIZE, SEGMENT_SIZE = 104, 32


def run_dxt_parser(path, **options):
    """Returns the offsets of the printed segments, and the error output."""
    result = run_darshan("dxt-parser", path, **options)
    return [int(line.split()[4]) for line in get_data_lines(result.stdout)], result.stderr


def test_peak_memory_is_far_below_the_content_size():
    run_command(
        compile_with_product("bench/make-log.c"), "large", 1, 150_000, 3_000_000
    )  # 200 MB uncompressed
    for command in ("parser --all", "dxt-parser", "export -f jsonl"):
        result = run_command(
            "/usr/bin/time", "-f%M", DARSHAN, *command.split(), "large", stdout=subprocess.DEVNULL
        )
        peak_kib = int(result.stderr)
        assert peak_kib < 32 << 10, command
    Path("large").unlink()


@pytest.fixture(scope="module")
def dxt_content():
    """A DXT record with 200,000 writes, whose offsets count from 0."""
    return pack_words(make_dxt_record(1, 0, [(i, i % 5, i / 3, i / 2) for i in range(200_000)]))


def compress_in_streams(content, stream_size):
    return b"".join(
        zlib.compress(content[start : start + stream_size], 1)
        for start in range(0, len(content), stream_size)
    )


@pytest.mark.parametrize("stream_size", [997, 1_000_003, 10_000_000])
def test_segments_are_independent_of_stream_boundaries(dxt_content, stream_size):
    write_synthetic_log("log", {"DXT_POSIX": compress_in_streams(dxt_content, stream_size)})
    assert run_dxt_parser("log") == (list(range(200_000)), "")


def test_checksum_error_is_reported_for_a_stream_larger_than_the_window(dxt_content):
    data = bytearray(encode_log({"DXT_POSIX": zlib.compress(dxt_content, 0)}))
    data[-100] ^= 1
    Path("log").write_bytes(data)
    assert "DXT_POSIX region: corrupt zlib stream" in run_darshan("dxt-parser", "log", status=1).stderr


def test_segments_before_a_truncation_are_printed(dxt_content):
    Path("log").write_bytes(encode_log({"DXT_POSIX": compress_in_streams(dxt_content, 997)})[:-5000])
    offsets, _ = run_dxt_parser("log", status=1)
    assert len(offsets) > 190_000
    assert offsets == list(range(len(offsets)))


@pytest.mark.parametrize(
    ("stream_sizes", "levels"),
    [([3000], [0]), ([8, 70_000, 300_000], [0, 1]), ([50_000] * 30 + [4_500_000], [1])],
    ids=["small streams", "mixed streams", "streams larger than a chunk"],
)
def test_speculative_decompression_gives_the_sequential_result(stream_sizes, levels):
    generator = random.Random(1)
    # Some timestamps hold a valid zlib stream, which speculative decompression can match as a stream start.
    embedded_stream = zlib.compress(bytes(32)).ljust(16, b"\0")
    expected = [generator.getrandbits(40) for _ in range(400_000)]
    writes = [
        (offset, i, *([embedded_stream] if i % 50 == 0 else [0.0, 1.0])) for i, offset in enumerate(expected)
    ]
    content, streams, starts = pack_words(make_dxt_record(1, 0, writes)), [], [0]
    while starts[-1] < len(content):
        starts.append(starts[-1] + generator.choice(stream_sizes))
        streams.append(zlib.compress(content[starts[-2] : starts[-1]], generator.choice(levels)))
    assert run_dxt_parser(write_synthetic_log("log", {"DXT_POSIX": b"".join(streams)})) == (expected, "")
    # Only a stream that fits the decompression window is verified before its segments are printed.
    if max(stream_sizes) < 1 << 20:
        corrupt_index = len(streams) * 2 // 3
        streams[corrupt_index] = streams[corrupt_index][:-1] + bytes([streams[corrupt_index][-1] ^ 1])
        offsets, message = run_dxt_parser(
            write_synthetic_log("log", {"DXT_POSIX": b"".join(streams)}), status=1
        )
        assert offsets == expected[: (starts[corrupt_index] - DXT_RECORD_SIZE) // SEGMENT_SIZE]
        assert "DXT_POSIX region: corrupt zlib stream" in message
