"""Encodes synthetic logs without using the product's code, and parses the output of darshan-parser.

A record is a list of words. An int or a float is packed into 8 bytes, and a bytes object is copied unchanged.
"""

import bz2
import re
import struct
import zlib
from pathlib import Path

from harness import DARSHAN, SOURCE, run_command

START_SECONDS = 1_700_000_000  # the default start time of a job, in seconds since the epoch
POSIX_HEATMAP_ID = 16592106915301738621  # the record id of heatmap:POSIX
MAGIC, HEADER_SIZE, OLD_HEADER_SIZE, FIRST_SECTION_TAG = 6567223, 1328, 360, 64

# The id in format 3.41 and the current version of each region, and the counter names of each module.
REGIONS = {"LUSTRE": (8, 2), "DXT_POSIX": (10, 1), "DXT_MPIIO": (11, 2), "HEATMAP": (15, 1)}
REGIONS |= {"APXC": (13, 1), "APMPI": (14, 1), "TEXTS": (64, 1)}
COUNTERS = {}
for section in (SOURCE / "docs/counters.md").read_text().split("\n## ")[1:]:
    title = section.split("\n")[0]
    REGIONS[title] = tuple(map(int, re.search(r"(\d+), version (\d+)", section).groups()))
    COUNTERS[title] = re.findall(r"^\| `(\w+)`", section, re.MULTILINE) or COUNTERS["LAYER_MPIIO"]

# The modules of each old format, in the order of their header slots from 1.
OLD_FORMAT_MODULES = {
    "3.00": "POSIX MPI-IO H5F PNETCDF_FILE BG/Q",
    "3.10": "POSIX MPI-IO H5F PNETCDF_FILE BG/Q LUSTRE STDIO DXT_POSIX DXT_MPIIO MDHIM",
    "3.20": "POSIX MPI-IO H5F H5D PNETCDF_FILE BG/Q LUSTRE STDIO DXT_POSIX DXT_MPIIO MDHIM APXC APMPI HEATMAP",
    "3.21": "POSIX MPI-IO H5F H5D PNETCDF_FILE BG/Q LUSTRE STDIO DXT_POSIX DXT_MPIIO MDHIM APXC APMPI HEATMAP",
}


def make_record(module, id, rank, **values):
    """Returns a counter record. `values` names counters without the module's prefix; the others are 0."""
    words = [values.pop(counter.split("_", 1)[1], 0) for counter in COUNTERS[module]]
    assert not values, f"{module} has no such counters: {values}"
    return [
        id,
        rank,
        *(float(word) if "_F_" in name else word for name, word in zip(COUNTERS[module], words)),
    ]


def make_dxt_record(id, rank, writes=(), reads=(), host=b"node"):
    """Returns a DXT record. Each write and read is a tuple (offset, length, start, end)."""
    segments = [word for segment in (*writes, *reads) for word in segment]
    return [id, rank, 0, host.ljust(64, b"\0"), len(writes), len(reads), *segments]


def make_heatmap_record(rank, width, writes, reads):
    """Returns a heatmap:POSIX record with bins of `width` seconds."""
    return [POSIX_HEATMAP_ID, rank, width, len(writes), 0, 0, *writes, *reads]


def pack_words(words, order="<"):
    def pack_word(word):
        if isinstance(word, bytes):
            return word
        if isinstance(word, float):
            return struct.pack(order + "d", word)
        return struct.pack(order + "Q", word % 2**64)

    return b"".join(map(pack_word, words))


def pack_section(tag, version, stored):
    return struct.pack("<IIQ", tag, version, len(stored)) + stored


def append_footer(data, trailer_offset):
    data += struct.pack("<QI", trailer_offset, 0)
    return data + struct.pack("<I", zlib.crc32(data)) + b"DLOGTAIL"


def encode_log(
    modules,
    names=None,
    *,
    format="3.41",
    order="<",
    method=0,
    versions=None,
    partial=(),
    nprocs=4,
    start=START_SECONDS,
    seconds=10,
    text=b"./app\next4\t/\nlustre\t/scratch",
    metadata=b"lib_ver=3.5.0\n",
    texts=None,
):
    """Returns the bytes of a log.

    `modules` maps a module name or a region id to a list of records, each of which becomes one compressed
    stream, or to bytes that are already compressed. The id -1 is the name region. `names` and `texts` map
    record ids to the strings of the name region and of the TEXTS section. `order` is a byte order of the struct
    module, and `method` is 0 (zlib), 1 (bzip2) or 2 (uncompressed). `text` is the command line followed by the
    mount table. `seconds` is the run time, or None for a job without an end time.
    """
    compress = [zlib.compress, bz2.compress, bytes][method]
    is_current, end = format == "3.41", start + seconds if seconds is not None else 0

    def make_name_entries(table):
        for id, name in (table or {}).items():
            name = name.encode() if isinstance(name, str) else name
            yield [id, struct.pack(order + "I", len(name)) + name if format == "3.00" else name + b"\0"]

    def compress_records(records, compressor):
        return (
            records
            if isinstance(records, bytes)
            else b"".join(compressor(pack_words(words, order)) for words in records)
        )

    def get_slot(module):
        if isinstance(module, int):
            return module
        return REGIONS[module][0] if is_current else 1 + OLD_FORMAT_MODULES[format].split().index(module)

    times = [start, 0, end, 0] if is_current else [start, end]
    body = compress(pack_words([1000, *times, nprocs, 42, metadata.ljust(1024, b"\0"), text + b"\0"], order))
    slot_count, header_size = (64, HEADER_SIZE) if is_current else (16, OLD_HEADER_SIZE)
    extents, slot_versions, sections = [0] * (2 * slot_count + 2), [0] * slot_count, b""
    regions = {
        -1: make_name_entries(names),
        **modules,
        **({"TEXTS": make_name_entries(texts)} if texts else {}),
    }
    for module, records in regions.items():
        slot, version = get_slot(module), (versions or {}).get(module, REGIONS.get(module, (0, 1))[1])
        if slot >= FIRST_SECTION_TAG:
            sections += pack_section(slot, version, compress_records(records, zlib.compress))
            continue
        stored = compress_records(records, compress)
        extents[2 * slot + 2 : 2 * slot + 4] = header_size + len(body), len(stored)
        slot_versions[slot] = version if slot >= 0 else 0
        body += stored
    partial_mask, trailer_magic = (
        sum(1 << get_slot(module) for module in partial),
        b"TRAILER" if sections else b"",
    )
    layout = f"{order}8sqB{'7sQ' if is_current else '3sI'}{len(extents)}Q{slot_count}I"
    data = (
        struct.pack(
            layout, format.encode(), MAGIC, method, trailer_magic, partial_mask, *extents, *slot_versions
        )
        + body
    )
    return append_footer(data + sections, len(data)) if sections else data


def write_synthetic_log(path, *arguments, **options):
    """Writes the result of encode_log to `path`, and returns `path`."""
    Path(path).write_bytes(encode_log(*arguments, **options))
    return path


def read_sections(path):
    """Returns {tag: (version, compressed bytes)} for the trailer of a log."""
    data, sections = Path(path).read_bytes(), {}
    (offset,) = struct.unpack_from("<Q", data, len(data) - 24)
    while offset < len(data) - 24:
        tag, version, length = struct.unpack_from("<IIQ", data, offset)
        offset += 16 + length
        sections[tag] = version, data[offset - length : offset]
    return sections


def append_section(path, tag, version, stored):
    """Adds a section to the end of a log's trailer."""
    data = Path(path).read_bytes()
    (trailer_offset,) = struct.unpack_from("<Q", data, len(data) - 24)
    Path(path).chmod(0o600)
    Path(path).write_bytes(append_footer(data[:-24] + pack_section(tag, version, stored), trailer_offset))


def read_with_decompressed_streams(path):
    """Returns the bytes of a log, followed by the content of every zlib stream in it."""
    data, contents = Path(path).read_bytes(), []
    offset = HEADER_SIZE
    while offset < len(data):
        stream = zlib.decompressobj()
        try:
            contents.append(stream.decompress(data[offset:]))
            offset = len(data) - len(stream.unused_data) if stream.eof else offset + 1
        except zlib.error:
            offset += 1
    return data + b"".join(contents)


def run_darshan(*arguments, **options):
    return run_command(DARSHAN, *arguments, **options)


def get_data_lines(text):
    """Returns the lines of a parser's output that are neither empty nor comments."""
    return [line for line in text.split("\n") if line and line[0] != "#"]


def parse_counters(path, *options):
    """Returns {(module, rank, file name): {counter name: value as text}}."""
    records = {}
    for line in get_data_lines(run_darshan("parser", "--base", "--trailer", *options, path).stdout):
        module, rank, _, counter, value, name, _, _ = line.split("\t")
        records.setdefault((module, int(rank), name), {})[counter] = value
    return records


def parse_metadata(path):
    return dict(re.findall("^# metadata: (.*?) = (.*)", run_darshan("parser", path).stdout, re.MULTILINE))


# The record ids and the file name in the log of describe_all_modules_log.
FILE_ID, DATASET_ID, PROCESS_ID, HOST_ID, COMMAND_ID, HINTS_ID, DIRECTORY_ID = (
    2**63 + 0x1122334455667700 + i for i in range(7)
)
FILE_PATH = "/mnt/secret/secret.h5"


def describe_all_modules_log(trailer=True, order="<"):
    """Returns encode_log's arguments for a log with every module. Each private string contains "secret"."""
    pool, layer_values = b"secretpool".ljust(16, b"\0"), {"CALLS": 8, "BYTES_WRITTEN": 1000, "F_TIME": 2}
    modules = {
        "POSIX": [
            make_record(
                "POSIX",
                FILE_ID,
                rank,
                WRITES=2,
                BYTES_WRITTEN=750,
                F_WRITE_TIME=0.25,
                RENAMED_FROM=DIRECTORY_ID,
            )
            for rank in (0, 1)
        ],
        "MPI-IO": [
            make_record("MPI-IO", FILE_ID, -1, COLL_WRITES=8, BYTES_WRITTEN=1000, F_SLOWEST_RANK_TIME=0.5)
        ],
        "H5F": [make_record("H5F", FILE_ID, -1, OPENS=4)],
        "H5D": [make_record("H5D", DATASET_ID, 0, FILE_REC_ID=FILE_ID, WRITES=1)],
        "PNETCDF_FILE": [make_record("PNETCDF_FILE", FILE_ID, 0)],
        "PNETCDF_VAR": [make_record("PNETCDF_VAR", DATASET_ID, 0)],
        "BG/Q": [make_record("BG/Q", 17224881367579287459, -1, CSJOBID=42)],
        "LUSTRE": [
            [FILE_ID, -1, 3, 4, 10, 1, 0, 16, 0, 20, 0, pool, 10, 2, 4, 17, 20, -1, 0, pool, *[-1] * 7, pool]
            + [7, 8, 9, 0]
        ],
        "STDIO": [make_record("STDIO", 15920181672442173319, 0, WRITES=1)],
        "DXT_POSIX": [make_dxt_record(FILE_ID, 0, [(15, 20, 1.0, 1.5)], [(0, 5, 2.0, 2.25)], b"secrethost")],
        "DXT_MPIIO": [make_dxt_record(FILE_ID, 1, [(-1, 1000, 1.0, 2.0)], host=b"secrethost")],
        "MDHIM": [[*make_record("MDHIM", 5, 0, PUTS=3, SERVERS=2), 1, 2]],
        "APXC": [[6, 0, 0x4155544F50455246, 1, 2, 3, 4 | 1 << 31, 2, 42], [7, 0, *range(396)]],
        "APMPI": [
            [7713204788897956166, 0, 0x41504D5049, struct.pack(order + "I", 1) + b"junk", 0.5, 0.25],
            [8, 0, *range(396), *map(float, range(240)), b"secrethost".ljust(128, b"\0")],
        ],
        "HEATMAP": [make_heatmap_record(0, 0.1, [0, 750] + [0] * 98, [5] + [0] * 99)],
        "DFS": [[*make_record("DFS", DATASET_ID, 0, READS=1), b"secret-pool-uuid", b"secret-container"]],
        "DAOS": [[*make_record("DAOS", DATASET_ID, 0), b"secret-pool-uuid", b"secret-container", 3, 4]],
    }
    names = {FILE_ID: FILE_PATH, DATASET_ID: FILE_PATH + ":/secret", POSIX_HEATMAP_ID: "heatmap:POSIX"}
    arguments = {
        "modules": modules,
        "names": names | {15920181672442173319: "<STDOUT>", 9: "<STDOUT>secret"},
        "order": order,
        "text": b"./secret --input secret\next4\t/\nlustre\t/mnt/secret",
        "metadata": b"lib_ver=3.5.0\nh=cb_nodes=4;path=/secret\njob_token=secret\nsecret=1\nfolded=2\n",
    }
    if trailer:
        modules["PROCESS"] = [make_record("PROCESS", PROCESS_ID, 0, HOST=HOST_ID, COMMAND=COMMAND_ID, PID=42)]
        modules["META"] = [make_record("META", DIRECTORY_ID, 0, MKDIR_CALLS=3)]
        modules["LAYER_HDF5"] = [make_record("LAYER_HDF5", FILE_ID, -1, **layer_values, F_OWN_TIME=0.75)]
        modules["LAYER_MPIIO"] = [
            make_record(
                "LAYER_MPIIO",
                FILE_ID,
                -1,
                **layer_values,
                POSIX_BYTES_WRITTEN=1500,
                IO_RANKS=2,
                MAX_RANK_POSIX_BYTES=750,
            )
        ]
        modules["LEVELS"] = [
            make_record(
                "LEVELS",
                FILE_ID,
                -1,
                HINTS=HINTS_ID,
                CALLS_3=8,
                BYTES_3=1000,
                POSIX_BYTES_3=1500,
                F_EXCHANGE_TIME=1.25,
            )
        ]
        arguments["texts"] = {
            PROCESS_ID: "secrethost:42",
            HOST_ID: "secrethost",
            COMMAND_ID: "./secret-child",
            HINTS_ID: "cb_nodes=2;cb_config_list=secrethost:1;secret=1",
            DIRECTORY_ID: "/mnt/secret/secret-folder",
        }
    return arguments
