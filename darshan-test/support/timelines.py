"""Records, generates and reads traces, for the tests of replay, the Perfetto export and the trace plot."""

import json
import struct
from pathlib import Path

import logs
from harness import DARSHAN, run_command

FOOTER_SIZE = 24
SECTION_HEADER_SIZE = 16
TRACE_SECTION_TAGS = (71, 72)  # the trailer tags of the EXACT and PATTERN sections


def record_trace(*command, log="job.darshan", kind="exact"):
    run_command(DARSHAN, "run", "--quiet", f"--trace={kind}", "-o", log, "--", *command)
    return Path(log)


def export_trace_events(log):
    text = run_command(DARSHAN, "export", "--format", "jsonl", "--module", "TRACE", log).stdout
    return [json.loads(line) for line in text.splitlines()]


def write_dxt_log(files, ranks=1, mpiio=(), path="dxt.darshan", modules=None):
    """Writes a log with DXT regions. `files` (POSIX) and `mpiio` are lists of (name, rank, writes, reads), where
    `writes` and `reads` are lists of (offset, size, start, end)."""
    ids = {name: number for number, (name, *_) in enumerate([*files, *mpiio], 1)}
    regions = {
        region: [logs.make_dxt_record(ids[name], *rest) for name, *rest in rows]
        for region, rows in (("DXT_POSIX", files), ("DXT_MPIIO", mpiio))
        if rows
    }
    names = {number: name for name, number in ids.items()}
    return logs.write_synthetic_log(path, regions | (modules or {}), names, nprocs=ranks)


def get_trace_section_size(log):
    """Returns the stored size of the trace sections in the log's trailer."""
    data = Path(log).read_bytes()
    (offset,) = struct.unpack_from("<Q", data, len(data) - FOOTER_SIZE)
    total_size = 0
    while offset < len(data) - FOOTER_SIZE:
        tag, _, size = struct.unpack_from("<IIQ", data, offset)
        total_size += size if tag in TRACE_SECTION_TAGS else 0
        offset += SECTION_HEADER_SIZE + size
    return total_size
