"""The run time and log size of IOR, fio and other applications, unprofiled and under each profiler."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from context import BENCH_DIRECTORY, Context, check_program, recreate_directory, report_omission
from profilers import (
    BARE,
    COUNTER_VARIANTS,
    DARSHAN,
    DARSHAN_DXT,
    EXACT,
    NEXT,
    NEXT_DXT,
    NEXT_RUN,
    RECORDER,
    ExpectedIo,
    Profiler,
    create_profilers,
)
from tables import Row, Table
from timing import Command, Sample, get_measurements

METHOD = """Milliseconds for the whole job, with its files in `/dev/shm`, where the relative overhead is highest. MPI jobs
have 2 ranks, and their time includes the launcher. Each profiler is preloaded, with enough memory for every file and
event. Its logs are checked against the job's known I/O; a profiler with incomplete logs gets no ratio."""
VARIANTS = [BARE, NEXT, NEXT_RUN, DARSHAN, NEXT_DXT, DARSHAN_DXT, EXACT, RECORDER]
PAIRS = [COUNTER_VARIANTS, (NEXT_RUN, DARSHAN), (NEXT_DXT, DARSHAN_DXT), (EXACT, RECORDER)]
RANK_COUNT = 2


@dataclass
class Job:
    command: Command
    expected: ExpectedIo


def prepare_ior_job(options: list[str], context: Context, program: Path) -> Job:
    transfers_per_rank = context.scale_count(40_000)
    write_count = RANK_COUNT * transfers_per_rank
    command: Command = [program, *options, "-t", "1k", "-b", f"{transfers_per_rank}k", "-w", "-r"]
    return Job(command, ExpectedIo("POSIX_BYTES_WRITTEN", 1024 * write_count, write_count, uses_mpi=True))


def prepare_mdtest_job(context: Context, program: Path) -> Job:
    files_per_rank = context.scale_count(4000)
    file_count = RANK_COUNT * files_per_rank
    expected = ExpectedIo("POSIX_BYTES_WRITTEN", 100 * file_count, file_count, file_count, uses_mpi=True)
    return Job([program, "-n", str(files_per_rank), "-w", "100", "-e", "100", "-d", "tree"], expected)


def prepare_fio_job(context: Context, program: Path) -> Job:
    writes_per_thread = context.scale_count(100_000)
    options = "--name=job --thread --numjobs=2 --rw=randwrite --bs=512 --ioengine=psync"
    expected = ExpectedIo("POSIX_BYTES_WRITTEN", 2 * 512 * writes_per_thread, 2 * writes_per_thread)
    return Job([program, *options.split(), f"--size={512 * writes_per_thread}"], expected)


def prepare_lammps_job(context: Context, program: Path) -> Job:
    step_count, atom_count = context.scale_count(300), 2048
    dump_count = step_count // 10 + 1
    # A text dump has one line of more than 40 bytes per atom.
    min_bytes = dump_count * atom_count * 40
    expected = ExpectedIo("STDIO_BYTES_WRITTEN", min_bytes, dump_count, step_count // 10, uses_mpi=True)
    return Job(
        [program, "-var", "steps", str(step_count), "-in", BENCH_DIRECTORY / "jobs/melt.lammps"], expected
    )


def prepare_data_loader_job(context: Context, program: Path) -> Job:
    directory = recreate_directory(context.tmpfs_directory / "input")
    file_count, file_size = context.scale_count(10_000), 2000
    for index in range(file_count):
        (directory / f"{index:07}.sample").write_bytes(bytes(file_size))
    expected = ExpectedIo("POSIX_BYTES_READ", file_count * file_size, file_count, file_count)
    return Job([program, BENCH_DIRECTORY / "jobs/data_loader.py", directory], expected)


def prepare_make_job(context: Context, program: Path) -> Job:
    directory, source_count = recreate_directory(context.tmpfs_directory / "input"), context.scale_count(20)
    for index in range(source_count):
        functions = (f'int f{index}_{i}(int x) {{ return printf("%d", x * {i}); }}\n' for i in range(40))
        (directory / f"{index}.c").write_text("#include <stdio.h>\n" + "".join(functions))
    objects = " ".join(f"{index}.o" for index in range(source_count))
    (directory / "Makefile").write_text(f"VPATH = {directory}\nall.so: {objects}\n\t$(CC) -shared $^ -o $@\n")
    source_bytes = sum(source.stat().st_size for source in directory.glob("*.c"))
    command: Command = [program, "-j2", "-f", directory / "Makefile", "CFLAGS=-fPIC"]
    return Job(command, ExpectedIo("POSIX_BYTES_READ", source_bytes, source_count))


def run_trial(profiler: Profiler, job: Job, is_first_round: bool) -> Sample:
    directory = recreate_directory(profiler.context.tmpfs_directory / "work")
    sample = profiler.measure_job(job.command, directory, job.expected, RANK_COUNT * job.expected.uses_mpi)
    sample.failure_reason = profiler.check_completeness(job.expected) if is_first_round else ""
    return sample


def generate_tables(context: Context) -> Iterator[Table]:
    ior, mdtest = (context.options.ior and context.options.ior / "bin" / name for name in ("ior", "mdtest"))
    jobs: list[tuple[str, Path | None, Callable[[Context, Path], Job]]] = [
        ("IOR, POSIX, file per rank", ior, partial(prepare_ior_job, ["-F"])),
        ("IOR, MPI-IO, shared file", ior, partial(prepare_ior_job, ["-a", "MPIIO"])),
        ("mdtest", mdtest, prepare_mdtest_job),
        ("fio, random writes from two threads", Path("fio"), prepare_fio_job),
        ("LAMMPS, with dumps and restarts", Path("lmp"), prepare_lammps_job),
        ("Python data loader, two workers", Path(sys.executable), prepare_data_loader_job),
        ("`make -j2`", Path("make"), prepare_make_job),
    ]
    wall_table = Table("Real programs", METHOD, PAIRS)
    cpu_table = Table("Real programs, CPU time", "Milliseconds of all processes, in the same runs.", PAIRS)
    size_table = Table("Real programs, size of the logs", "kB, in the same runs.", PAIRS, "space")
    for label, program, prepare_job in jobs:
        if not context.is_selected(wall_table, label):
            continue
        if not program:
            report_omission("IOR, with mdtest,", "--ior was not given")
        elif check_program(label.split(",")[0], program):
            job, profilers = prepare_job(context, program), create_profilers(context, *VARIANTS)
            results = context.run_trials(
                {name: partial(run_trial, profiler, job) for name, profiler in profilers.items()}
            )
            wall_table.rows.append(Row(label, get_measurements(results, "wall_seconds", 1e3)))
            cpu_table.rows.append(Row(label, get_measurements(results, "cpu_seconds", 1e3)))
            del results[BARE]
            size_table.rows.append(Row(label, get_measurements(results, "log_bytes", 1e-3)))
    yield from (wall_table, cpu_table, size_table)
