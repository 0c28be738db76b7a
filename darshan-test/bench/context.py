"""The context of a benchmark section: options, problem size, scratch directories and compiled programs."""

import argparse
import functools
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tables import Table
from timing import Command, Sample, Series, Trial, capture_output, interleave_trials

BENCH_DIRECTORY = Path(__file__).resolve().parent
SOURCE_ROOT = BENCH_DIRECTORY.parents[1]


class ProblemSize(NamedTuple):
    scale: float  # the factor by which counts are multiplied; 1 for "small"
    round_count: int
    max_row_seconds: float  # no new round of a table row starts after this elapsed time
    timeout: float  # the time limit of one run, in seconds


SIZES = {
    # The tests use "tiny". Its timeout is long because they may run on a loaded machine.
    "tiny": ProblemSize(0.01, 1, 0, 900),
    "small": ProblemSize(1, 5, 12, 30),
    "large": ProblemSize(10, 3, 20, 90),
    "huge": ProblemSize(100, 1, 0, 900),
}
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    # All ranks are on one host, so Open MPI does not have to probe networks or start a daemon.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_ess_singleton_isolated": "1",
}


def recreate_directory(directory: Path) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    return directory


@functools.cache
def report_omission(name: str, reason: str) -> None:
    """Prints that `name` is omitted, once for each distinct `name` and `reason`."""
    print(f"{name} is omitted: {reason}.\n", flush=True)


def check_program(name: str, program: str | Path) -> bool:
    """Returns whether `program` is installed. If it is not, reports that `name` is omitted."""
    is_installed = shutil.which(program) is not None
    if not is_installed:
        report_omission(name, f"{program} was not found")
    return is_installed


class Context:
    def __init__(
        self, options: argparse.Namespace, size: str, disk_directory: Path, tmpfs_directory: Path
    ) -> None:
        self.options, self.size = options, size
        self.disk_directory, self.tmpfs_directory = disk_directory, tmpfs_directory
        self.darshan: Path = options.prefix / "bin/darshan"
        self.round_count: int = options.rounds or SIZES[size].round_count
        self.timeout = SIZES[size].timeout
        self.programs: dict[tuple[str | Path, ...], Path] = {}
        os.environ.update(MPI_SETTINGS | os.environ)

    def scale_count(self, count_at_small_size: int) -> int:
        return max(1, round(count_at_small_size * SIZES[self.size].scale))

    def is_selected(self, table: Table, *labels: str) -> bool:
        """Returns whether --only matches the row of `table` with any of `labels`."""
        return any(self.options.only.search(f"{table.title}: {label}") for label in labels)

    def compile_source(self, source: str | Path, *flags: str | Path, compiler: str = "cc") -> Path:
        """Compiles `source`, relative to this directory, once for each set of flags. Returns the program."""
        key = (source, *flags, compiler)
        if key not in self.programs:
            program = self.disk_directory / f"{Path(source).stem}-{len(self.programs)}"
            common_flags = ["-O2", "-D_GNU_SOURCE", "-pthread", f"-I{SOURCE_ROOT}"]
            capture_output([compiler, *common_flags, BENCH_DIRECTORY / source, *flags, "-o", program])
            self.programs[key] = program
        return self.programs[key]

    def compile_with_log_library(self, source: str, *more_sources: Path) -> Path:
        """Compiles the sources and links them with libdarshan-log.a from --build, not from PREFIX."""
        build = self.options.build
        flags: Command = ["-include", build / "config.h", build / ".libs/libdarshan-log.a", "-lz"]
        return self.compile_source(source, *more_sources, *flags)

    def measure_command(self, command: Command, directory: Path, settings: Sequence[str] = ()) -> Sample:
        """Runs `command` with its output discarded. `settings` are environment variables, as NAME=VALUE."""
        text = capture_output(
            [self.compile_source("measure.c"), *settings, *command], directory, self.timeout
        )
        metrics = ["wall_seconds", "cpu_seconds", "peak_mib", "end_time"]
        return Sample(dict(zip(metrics, map(float, text.split()), strict=True)))

    def run_trials(self, trials: Mapping[str, Trial], min_seconds: float = 0) -> dict[str, Series]:
        """Without --rounds, repeats trials for at least `min_seconds`, limited by `max_row_seconds`."""
        if self.options.rounds:
            return interleave_trials(trials, self.round_count)
        return interleave_trials(trials, self.round_count, min_seconds, SIZES[self.size].max_row_seconds)
