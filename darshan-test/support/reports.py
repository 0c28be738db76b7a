"""Generates logs with known contents, and runs `darshan report` on them."""

import json
import os
from pathlib import Path

from harness import DARSHAN, MIB, run_command
from paths import EXTERNAL_DATA
from product import compile_with_product

UPSTREAM_LOG_DIRECTORY = EXTERNAL_DATA / "logs"
# POSIX counters that trigger the small_requests rule.
SMALL_WRITE_COUNTERS = dict.fromkeys(["WRITES", "SEQ_WRITES", "SIZE_WRITE_0_100"], 1000000)


def get_json_report(log, *options, **run_options):
    """Returns the parsed output of `darshan report --json`."""
    return json.loads(run_command(DARSHAN, "report", "--json", log, *options, **run_options).stdout)


def get_text_report(log, *options):
    return run_command(DARSHAN, "report", log, *options).stdout


def get_finding_kinds(document):
    return [finding["kind"] for finding in document["findings"]]


def get_warning_kinds(document):
    return [warning["kind"] for warning in document["gaps"]]


def make_record(module, rank, name, **counters):
    """Returns an entry for compose_log. The keys of `counters` omit the module's prefix."""
    prefix = "LAYER" if module.startswith("LAYER") else module.replace("-", "")
    return module, rank, name, " ".join(f"{prefix}_{key}={value}" for key, value in counters.items())


def make_write_record(module, rank, name, seconds, size=100 * MIB, **counters):
    """Returns the record of a rank that wrote `size` bytes in `seconds`, in requests of 1 MiB."""
    call_counters = {
        "POSIX": ["WRITES", "SEQ_WRITES", "CONSEC_WRITES", "SIZE_WRITE_100K_1M"],
        "MPI-IO": ["COLL_WRITES", "SIZE_WRITE_AGG_100K_1M"],
        "H5D": ["WRITES", "SIZE_WRITE_AGG_100K_1M"],
        "PNETCDF_VAR": ["COLL_WRITES", "SIZE_WRITE_AGG_100K_1M"],
        "STDIO": ["WRITES"],
        "DFS": ["WRITES", "SIZE_WRITE_100K_1M"],
        "DAOS": ["ARRAY_WRITES", "SIZE_WRITE_100K_1M"],
    }[module]
    defaults = {"BYTES_WRITTEN": size, "F_WRITE_TIME": seconds, **dict.fromkeys(call_counters, size // MIB)}
    return make_record(module, rank, name, **{**defaults, **counters})


def make_process_record(rank, start, end, **counters):
    """Returns the record of a process that exited normally, unless `counters` sets ENDING."""
    defaults = {"ENDING": 1, "F_START_TIMESTAMP": start, "F_END_TIMESTAMP": end, "COMMAND": 0}
    return make_record("PROCESS", rank, f"program {rank}", **{**defaults, **counters})


def compose_log(*entries, ranks=1, seconds=100, command="./job", partial=0, path="composed.darshan"):
    """Writes a log and returns its path. unit/compose-log.c describes the entries."""
    header = [("job", ranks, command, f"{seconds} {partial}"), ("mount", 0, "/", "ext4")]
    fields = [field for entry in [*header, *entries] for field in entry]
    text = "".join(f"{os.fsdecode(field) if isinstance(field, bytes) else field}\0" for field in fields)
    run_command(compile_with_product("unit/compose-log.c"), path, input=text)
    return Path(path)


def compose_log_with_all_layers():
    """Writes a log of two ranks that has every layer, and data for every optional part of the report."""
    layer_records = [
        ("H5D", "/hdf5:/x", 9),
        ("PNETCDF_VAR", "/netcdf:y", 8),
        ("MPI-IO", "/hdf5", 7),
        ("MPI-IO", "/netcdf", 6),
        ("POSIX", "/netcdf", 4),
        ("STDIO", "/text", 3),
        ("DFS", "/dfs", 2),
        ("DAOS", "object", 1),
    ]
    entries = [
        make_write_record(
            module, rank, name, seconds, seconds * MIB, BYTES_READ=seconds, F_READ_TIME=seconds / 8
        )
        for rank in range(2)
        for module, name, seconds in layer_records
    ]
    posix_counters = {"ACCESS1_ACCESS": 1, "ACCESS1_COUNT": 9, "F_WRITE_END_TIMESTAMP": 9}
    entries += [
        make_write_record("POSIX", 0, "/hdf5", 5, **SMALL_WRITE_COUNTERS, **posix_counters),
        make_record("META", 0, "/hdf5", LOCK_CALLS=1),
        make_record("LEVELS", 0, "/hdf5", CALLS_0=1, HINTS=0),
        ("LUSTRE", 0, "/hdf5", 1),
        ("HEATMAP", 0, "heatmap:POSIX", 1),
        make_process_record(0, 0, 9),
        make_process_record(1, 0, 9, ENDING=4, STATUS=9),
    ]
    return compose_log(*entries, ranks=2, partial=2, path="all-layers.darshan")
