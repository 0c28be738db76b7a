"""The runtime's MPI reduction and log writer, with simulated ranks. This measures --build, and not PREFIX."""

import json
from collections.abc import Iterator

from context import BENCH_DIRECTORY, SOURCE_ROOT, Context, recreate_directory
from tables import Row, Table
from timing import Measurement, capture_output

METHOD = """The runtime's reduction and log writer run for one rank after another, with the messages stored in memory. Each
rank has written ten checkpoints through MPI-IO in ten minutes. Memory is the size of all pages that a rank's reduction
touches. CPU time is that of the reduction, and on rank 0 includes writing the log to the page cache. Messages are those
sent and received; a full message carries 256 KiB of the log. The shutdown time is an estimate for a network with 5 us
latency and 1 GB/s, and one CPU per rank. It excludes the time that a parallel file system takes to store the log."""
# The file layout and trace arguments of ranks.c.
JOB_ARGUMENTS = {
    "shared file": ("shared", "counters"),
    "file per rank": ("each", "counters"),
    "file per rank, pattern trace": ("each", "pattern"),
}
# The metric and statistic in the output of ranks.c, and the factor that converts it to the column's unit.
COLUMNS = {
    "Memory, median, kB": ("memory_bytes", "median", 1e-3),
    "Memory, maximum, kB": ("memory_bytes", "max", 1e-3),
    "CPU time, median, ms": ("work_ns", "median", 1e-6),
    "CPU time, maximum, ms": ("work_ns", "max", 1e-6),
    "Messages, median": ("messages", "median", 1),
    "Messages, maximum": ("messages", "max", 1),
    "Full messages, maximum": ("full_messages", "max", 1),
}


def simulate_reduction(
    context: Context, rank_count: int, arguments: tuple[str, str]
) -> dict[str, Measurement]:
    reduction_sources = sorted((SOURCE_ROOT / "darshan-runtime/mpi/reduce").glob("*.c"))
    program = context.compile_with_log_library("ranks.c", BENCH_DIRECTORY / "ranks-job.c", *reduction_sources)
    directory = recreate_directory(context.disk_directory / "work")
    result = json.loads(
        capture_output([program, str(rank_count), *arguments, "log"], directory, 10 * context.timeout)
    )
    values = {
        column: result[metric][statistic] * factor for column, (metric, statistic, factor) in COLUMNS.items()
    }
    values |= {"Log, MB": result["log_bytes"] / 1e6, "Shutdown, ms": result["shutdown_ns"] / 1e6}
    return {column: Measurement([value]) for column, value in values.items()}


def generate_tables(context: Context) -> Iterator[Table]:
    table, rank_count = Table("Simulated ranks", METHOD), context.scale_count(10_000)
    for name, arguments in JOB_ARGUMENTS.items():
        if context.is_selected(table, label := f"{rank_count:,} ranks, {name}"):
            table.rows.append(Row(label, simulate_reduction(context, rank_count, arguments)))
    yield table
