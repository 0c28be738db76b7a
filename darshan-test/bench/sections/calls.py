"""The overhead of each profiler per call, for each family of calls and each link mode."""

import contextlib
import os
import select
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from context import Context, check_program, recreate_directory, report_omission
from profilers import (
    BARE,
    COUNTER_VARIANTS,
    DARSHAN,
    EXACT,
    NEXT,
    TRACE_PAIRS,
    TRACE_VARIANTS,
    ExpectedIo,
    Profiler,
    create_profilers,
)
from tables import Row, Table
from timing import BenchmarkError, Sample, Series, capture_output, get_measurements, interleave_trials


@dataclass
class Workload:
    name: str  # the workload function's name in jobs/libc-calls.c or jobs/mpi-library-calls.c
    label: str
    counter: str  # the counter that each call increments, or "" if the calls are not counted
    call_count: int = 5000
    # True if the variance of the disk latency would exceed the profiler's overhead.
    uses_tmpfs: bool = False
    uses_mpi: bool = False


def make_tmpfs_workload(name: str, label: str, counter: str) -> Workload:
    return Workload(name, label, counter, call_count=500, uses_tmpfs=True)


def make_fast_workload(name: str, label: str, counter: str) -> Workload:
    return Workload(name, label, counter, call_count=20_000)


def make_mpi_workload(name: str, label: str, counter: str, call_count: int = 2000) -> Workload:
    return Workload(name, label, counter, call_count, uses_mpi=True)


WORKLOADS = [
    Workload("write_sequentially", "`write`, in order", "POSIX_WRITES"),
    Workload("append_block", "`write`, with `O_APPEND`", "POSIX_WRITES"),
    Workload("read_random_offsets", "`pread`, at random", "POSIX_READS"),
    Workload("write_vector", "`writev`", "POSIX_WRITES"),
    Workload("read_vector", "`readv`", "POSIX_READS"),
    Workload("read_two_files_from_threads", "`pread`, two threads on two files", "POSIX_READS"),
    Workload("read_one_file_from_threads", "`pread`, two threads on one file", "POSIX_READS"),
    Workload("write_many_files", "`pwrite`, among 400 files", "POSIX_WRITES", call_count=10_000),
    Workload("open_same_path", "`open` and `close`, one name", "POSIX_OPENS"),
    make_tmpfs_workload("open_new_path", "`open` and `close`, new names", "POSIX_OPENS"),
    Workload("open_missing_path", "`open` that fails", "META_FAILED_OPEN_CALLS"),
    Workload("duplicate_descriptor", "`dup` with its `close`", "POSIX_DUPS"),
    Workload("seek_file", "`lseek`", "POSIX_SEEKS"),
    Workload("stat_path", "`stat`", "POSIX_STATS"),
    Workload("stat_open_file", "`fstat`", "POSIX_STATS"),
    Workload("check_access", "`access`", "META_ACCESS_CALLS"),
    make_tmpfs_workload("rename_file", "`rename`", "POSIX_RENAME_SOURCES"),
    make_tmpfs_workload("unlink_file", "`unlink`", "META_UNLINK_CALLS"),
    make_tmpfs_workload("truncate_file", "`ftruncate`", "META_TRUNCATE_CALLS"),
    make_tmpfs_workload("make_directory", "`mkdir` and `rmdir`", "META_MKDIR_CALLS"),
    make_tmpfs_workload("open_directory", "`opendir` and `closedir`", "META_OPENDIR_CALLS"),
    Workload("read_directory", "`readdir`", "META_READDIR_CALLS"),
    Workload("sync_file", "`fsync`", "POSIX_FSYNCS", uses_tmpfs=True),
    make_tmpfs_workload("map_file", "`mmap`", "POSIX_MMAPS"),
    Workload("copy_range", "`copy_file_range`", "POSIX_WRITES", uses_tmpfs=True),
    Workload("send_file", "`sendfile`", "POSIX_WRITES", uses_tmpfs=True),
    make_tmpfs_workload("write_with_aio", "`aio_write`, to its `aio_return`", "POSIX_WRITES"),
    make_fast_workload("write_null_device", "`write` to `/dev/null`", ""),
    make_fast_workload("read_zero_device", "`read` from `/dev/zero`", ""),
    Workload("open_stream", "`fopen` and `fclose`", "STDIO_OPENS"),
    make_fast_workload("fwrite_small_items", "`fwrite`", "STDIO_WRITES"),
    make_fast_workload("fwrite_in_threaded_process", "`fwrite`, in a process with threads", "STDIO_WRITES"),
    make_fast_workload("fread_small", "`fread`", "STDIO_READS"),
    make_fast_workload("fputc_bytes", "`fputc`", "STDIO_WRITES"),
    make_fast_workload("fgets_lines", "`fgets`", "STDIO_READS"),
    make_fast_workload("fprintf_numbers", "`fprintf`", "STDIO_WRITES"),
    make_fast_workload("fscanf_numbers", "`fscanf`", "STDIO_READS"),
    Workload("fflush_bytes", "`fputc` with an `fflush`", "STDIO_FLUSHES", uses_tmpfs=True),
    Workload("fseek_stream", "`fseek`", "STDIO_SEEKS"),
    make_mpi_workload("write_mpiio_independent", "`MPI_File_write_at`", "MPIIO_INDEP_WRITES"),
    make_mpi_workload("write_mpiio_collective", "`MPI_File_write_at_all`", "MPIIO_COLL_WRITES"),
    make_mpi_workload(
        "write_mpiio_nonblocking",
        "`MPI_File_iwrite_at` with its `MPI_Wait`",
        "MPIIO_NB_WRITES",
        call_count=200,
    ),
    make_mpi_workload("wait_for_message", "`MPI_Wait` for a message", "", call_count=20_000),
    make_mpi_workload("write_hdf5_row_with_mpiio", "`H5Dwrite` of a row, MPI-IO driver", "H5D_WRITES"),
    make_mpi_workload("write_hdf5_row", "`H5Dwrite` of a row, default driver", "H5D_WRITES"),
    make_mpi_workload("write_hdf5_dataset", "`H5Dwrite` of a whole dataset", "H5D_WRITES"),
    make_mpi_workload("write_pnetcdf_row", "`ncmpi_put_vara_double`", "PNETCDF_VAR_INDEP_WRITES"),
]

METHOD = """Nanoseconds per call without a profiler (Bare), and the nanoseconds that each profiler adds. Each variant
has its own process, and the processes run alternately on one CPU. A process times one round through libc's functions and
one through the profiler's, and the value is the median difference. MPI, HDF5 and PnetCDF calls are compared with an
unprofiled process instead, and include the overhead in the layers below. Every log is checked for the timed calls."""
MODE_METHODS = {
    "preloaded": METHOD,
    "linked dynamically": "The same, with the flags of each `darshan-config --dyn-ld-flags`.",
    "linked statically": """The same, with each `libdarshan.a` and `--wrap`. libc, MPI, HDF5 and PnetCDF are shared
        libraries, so only the outermost call is intercepted.""",
    "traced": "The same, preloaded and with tracing. The time to write the log at exit is not included.",
}


def get_mpi_library_flags() -> list[str]:
    return capture_output(["pkg-config", "--cflags", "--libs", "hdf5-openmpi", "pnetcdf"]).split()


def compile_workloads(profiler: Profiler, mode: str, uses_mpi: bool) -> Path:
    def get_config_flags(option: str) -> list[str]:
        return capture_output([profiler.prefix / "bin/darshan-config", option]).split()

    is_linked = mode.startswith("linked") and profiler.name != BARE
    # Darshan's library depends on MPI, HDF5 and PnetCDF even if the program does not use them.
    needs_mpi = uses_mpi or (is_linked and profiler.name == DARSHAN)
    flags = get_mpi_library_flags() if needs_mpi else []
    if is_linked and "dynamic" in mode:
        flags = get_config_flags("--dyn-ld-flags") + flags
    elif is_linked:
        flags = [*get_config_flags("--pre-ld-flags"), *flags, *get_config_flags("--post-ld-flags")]
        flags = ["-l:libdarshan.a" if flag == "-ldarshan" else flag for flag in flags]
    source = "jobs/mpi-library-calls.c" if uses_mpi else "jobs/libc-calls.c"
    return profiler.context.compile_source(source, *flags, compiler="mpicc" if needs_mpi else "cc")


class Worker:
    """A process that runs rounds of one workload on request; see jobs/rounds.h. An instance is a Trial."""

    def __init__(self, profiler: Profiler, mode: str, workload: Workload, expected: ExpectedIo) -> None:
        context = profiler.context
        self.can_bypass_profiler, self.timeout = not workload.uses_mpi, context.timeout / 6
        parent_directory = context.tmpfs_directory if workload.uses_tmpfs else context.disk_directory
        self.directory = recreate_directory(parent_directory / f"{profiler.directory.name}.work")
        settings = profiler.prepare_environment(expected, is_preloaded=not mode.startswith("linked"))
        program = compile_workloads(profiler, mode, workload.uses_mpi)
        # MPI_Wait spins while another thread performs a nonblocking transfer, so that workload needs two CPUs.
        taskset = ["taskset", "-c", str(max(os.sched_getaffinity(0)))] * (
            workload.name != "write_mpiio_nonblocking"
        )
        self.process = subprocess.Popen(
            [*taskset, "env", *settings, str(program), workload.name, str(workload.call_count)],
            cwd=self.directory,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )

    def run_round(self, request: bytes) -> float:
        """Sends the byte `request` to the worker, and returns the round's nanoseconds per call."""
        assert self.process.stdin
        assert self.process.stdout
        with contextlib.suppress(BrokenPipeError, ValueError):
            self.process.stdin.write(request)
            if not select.select([self.process.stdout], [], [], self.timeout)[0]:
                self.process.kill()
                raise BenchmarkError(f"a round exceeded the timeout of {self.timeout:.0f} s")
            return float(self.process.stdout.readline())
        raise BenchmarkError(f"worker process {self.process.pid} exited before the end of a round")

    def __call__(self, is_first_round: bool) -> Sample:
        if is_first_round:
            self(False)  # creates the files and warms the caches
        bare_ns = self.run_round(b"b") if self.can_bypass_profiler else 0
        return Sample({"bare_ns": bare_ns, "ns": self.run_round(b"p") - bare_ns})

    def wait_for_exit(self) -> int:
        try:
            self.process.communicate(timeout=self.timeout)
        except subprocess.TimeoutExpired:
            self.process.kill()
        recreate_directory(self.directory)
        return self.process.wait()


def measure_workload(context: Context, mode: str, workload: Workload) -> Row:
    is_traced, round_count = mode == "traced", max(3, 2 * context.round_count - 3)
    workload = replace(workload, call_count=context.scale_count(workload.call_count))
    counted_calls = workload.call_count * (round_count + 1) * bool(workload.counter)
    file_count = counted_calls if workload.name == "open_new_path" else 0
    counter = workload.counter or "POSIX_OPENS"
    expected = ExpectedIo(counter, counted_calls, counted_calls, file_count, workload.uses_mpi)
    names = [*[BARE] * workload.uses_mpi, *(TRACE_VARIANTS if is_traced else COUNTER_VARIANTS)]
    profilers = {
        name: profiler
        for name, profiler in create_profilers(context, *names).items()
        if name not in TRACE_VARIANTS or profiler.can_trace(expected)
    }
    results = {name: Series() for name in profilers}
    # The speed of a process depends on its random address layout, so each variant runs in several processes.
    for _ in range(1 if is_traced else max(1, context.round_count - 2)):
        workers = {name: Worker(profiler, mode, workload, expected) for name, profiler in profilers.items()}
        for name, series in interleave_trials(workers, round_count).items():
            status = workers[name].wait_for_exit()
            try:
                if series.error or status:
                    raise BenchmarkError(series.error or f"exit status {status}")
                series.samples[0].failure_reason = profilers[name].check_completeness(expected)
                results[name].samples += series.samples
            except BenchmarkError as error:
                results[name].error = str(error)
    if not workload.uses_mpi:
        bare_measurement = results[EXACT if is_traced else NEXT].get_measurement("bare_ns")
        measurements = {BARE: bare_measurement} | get_measurements(results, "ns")
    elif results[BARE].error:
        measurements = {BARE: results[BARE].get_measurement("ns")}
    else:
        measurements = get_measurements(results, "ns", baseline=BARE)
    bare_ns = measurements[BARE].median if measurements[BARE].values else 0
    return Row(workload.label, measurements, resolution=max(1, bare_ns / (50 if workload.uses_mpi else 200)))


def check_mpi_libraries() -> bool:
    try:
        get_mpi_library_flags()
    except BenchmarkError:
        report_omission("MPI-IO, with HDF5 and PnetCDF,", "pkg-config did not find hdf5-openmpi or pnetcdf")
        return False
    return check_program("MPI", "mpicc")


def generate_tables(context: Context) -> Iterator[Table]:
    for mode, method in MODE_METHODS.items():
        table = Table(f"Calls, {mode}", method, [COUNTER_VARIANTS, *TRACE_PAIRS])
        for workload in WORKLOADS:
            if context.is_selected(table, workload.label) and (
                not workload.uses_mpi or check_mpi_libraries()
            ):
                table.rows.append(measure_workload(context, mode, workload))
        yield table
