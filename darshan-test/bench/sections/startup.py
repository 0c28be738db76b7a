"""The overhead of each profiler at the start and the exit of a process, and of an MPI job."""

from collections.abc import Iterator
from functools import partial

from context import SOURCE_ROOT, Context, check_program, recreate_directory
from profilers import BARE, COUNTER_VARIANTS, NEXT, NEXT_RUN, RECORDER, ExpectedIo, Profiler, create_profilers
from tables import Row, Table
from timing import BenchmarkError, Sample, Series, get_measurements

PROCESS_METHOD = """The time of an unprofiled process, and the time that each preloaded profiler adds in the same round.
An exit with many files is timed from the end of `main`, with enough memory configured for a record of every file."""
MPI_METHOD = """Milliseconds. The MPI library's own time in these calls varies by more than any profiler adds, so it is
excluded: a library between the profiler and MPI synchronizes the ranks when the real `MPI_Init` returns, and takes the
time when the real `MPI_Finalize` starts to shut down. A value is the time from the first rank's start to the last rank's
end, minus that of the unprofiled job, and includes a rank's CPU time before the real `MPI_Init`. Each rank writes to a
shared file and to its own file."""
PAIRS = [COUNTER_VARIANTS, (NEXT, RECORDER)]


def measure_process(profiler: Profiler, file_count: int, is_first_round: bool) -> Sample:
    context, expected = profiler.context, ExpectedIo("POSIX_WRITES", file_count, file_count, file_count)
    directory = context.tmpfs_directory / "files"
    directory.mkdir(exist_ok=True)
    if is_first_round and not file_count:
        # A process without files may write no log, so a run with one file verifies that the profiler is active.
        measure_process(profiler, 1, is_first_round)
    sample = profiler.measure_job(
        [context.compile_source("jobs/write-files.c"), str(file_count)], directory, expected
    )
    if file_count > 1:
        sample.values["exit_seconds"] = sample.values["end_time"] - float(
            (directory / "exit-time").read_text()
        )
    sample.failure_reason = profiler.check_completeness(expected) if is_first_round and file_count else ""
    return sample


def measure_processes(context: Context) -> Table:
    def run_variants(names: list[str], file_count: int, min_seconds: float) -> dict[str, Series]:
        profilers = create_profilers(context, *names)
        trials = {
            name: partial(measure_process, profiler, file_count) for name, profiler in profilers.items()
        }
        return context.run_trials(trials, min_seconds)

    table = Table("Start and exit", PROCESS_METHOD, PAIRS)
    for file_count, label in enumerate(["No file, ms", "One file, ms"]):
        if context.is_selected(table, label):
            results = run_variants([BARE, *COUNTER_VARIANTS, RECORDER, NEXT_RUN], file_count, min_seconds=3)
            table.rows.append(
                Row(label, get_measurements(results, "wall_seconds", 1e3, BARE), resolution=0.01)
            )
    file_count = context.scale_count(100_000)
    if context.is_selected(table, label := f"Exit with {file_count:,} files"):
        results = run_variants([BARE, *COUNTER_VARIANTS], file_count, min_seconds=0)
        table.rows.append(Row(f"{label}, ms", get_measurements(results, "exit_seconds", 1e3, BARE)))
        del results[BARE]
        table.rows.append(Row(f"{label}, kB of log", get_measurements(results, "log_bytes", 1e-3)))
    recreate_directory(context.tmpfs_directory / "files")
    return table


def measure_mpi_job(profiler: Profiler, rank_count: int, is_first_round: bool) -> Sample:
    context = profiler.context
    expected = ExpectedIo("POSIX_WRITES", 2 * rank_count, 2 * rank_count, uses_mpi=True)
    sources = [
        SOURCE_ROOT / f"darshan-runtime/interpose/{name}.c"
        for name in ("elf-object", "loaded-objects", "redirect")
    ]
    flags = ["-shared", "-fPIC", "-nostartfiles", "-Wl,-z,initfirst"]
    library = context.compile_source("jobs/mpi-init-finalize.c", *flags, *sources, compiler="mpicc")
    directory = recreate_directory(context.disk_directory / "work")
    sample = profiler.measure_job(
        [context.compile_source(library, compiler="mpicc")], directory, expected, rank_count
    )
    init_seconds, finalize_seconds = map(float, (directory / "times").read_text().split())
    sample.values |= {
        "init": init_seconds,
        "finalize": finalize_seconds,
        "both": init_seconds + finalize_seconds,
    }
    if profiler.name in COUNTER_VARIANTS and (log_count := len(profiler.list_logs())) != 1:
        raise BenchmarkError(f"the ranks wrote {log_count} logs, expected 1")
    sample.failure_reason = profiler.check_completeness(expected) if is_first_round else ""
    return sample


def measure_mpi_jobs(context: Context) -> Table:
    table = Table("MPI_Init and MPI_Finalize", MPI_METHOD, PAIRS)
    rank_count = {"tiny": 2, "small": 16}.get(context.size, 64)
    if context.is_selected(table, f"{rank_count} ranks") and check_program("MPI", "mpiexec"):
        profilers = create_profilers(context, BARE, *COUNTER_VARIANTS, RECORDER)
        trials = {
            name: partial(measure_mpi_job, profiler, rank_count) for name, profiler in profilers.items()
        }
        results = context.run_trials(trials, min_seconds=12)
        for metric, label in ("init", "`MPI_Init`"), ("finalize", "`MPI_Finalize`"), ("both", "both"):
            measurements = get_measurements(results, metric, 1e3, BARE)
            table.rows.append(Row(f"{rank_count} ranks, {label}", measurements, resolution=0.05))
    return table


def generate_tables(context: Context) -> Iterator[Table]:
    yield measure_processes(context)
    yield measure_mpi_jobs(context)
