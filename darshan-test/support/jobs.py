"""Runs the test programs under the profiler, and parses the resulting logs."""

import re
from pathlib import Path

from harness import DARSHAN, PRELOAD_LIBRARY, compile_program, run_command

SYSTEM_PYTHON = "/usr/bin/python3"  # Debian's interpreter, which has mpi4py
MPI_IMPLEMENTATIONS = ["openmpi", "mpich"]


def make_serial_command(case, *arguments):
    """Returns the command that runs `case` of programs/processes.c."""
    return [compile_program("programs/processes.c"), case, *arguments]


def make_mpi_command(mpi, case, *arguments):
    """Returns the command, without a launcher, that runs `case` of programs/mpi-jobs.c."""
    return [compile_program("programs/mpi-jobs.c", compiler=f"mpicc.{mpi}"), case, *arguments]


def make_launcher_command(mpi, ranks):
    return [f"mpiexec.{mpi}", "-n", ranks]


class ParsedLog:
    """The parsed output of darshan-parser.

    `records` maps (module, name, rank, record ID) to {counter: value}. The names of files below the current
    directory are relative. A `name_pattern` is a regular expression that must match a whole name.
    """

    def __init__(self, path):
        self.path = path
        text = run_command(DARSHAN, "parser", "--base", "--trailer", path).stdout
        self.header = dict(re.findall(r"^# (exe|jobid|nprocs|run time): (.*)$", text, re.MULTILINE))
        self.metadata = dict(re.findall(r"^# metadata: (\S+) = (.*)$", text, re.MULTILINE))
        self.records = {}
        for line in text.split("\n"):
            if line and line[0] != "#":
                module, rank, record_id, counter, value, name, _, _ = line.split("\t")
                name = "." if name == str(Path.cwd()) else name.removeprefix(f"{Path.cwd()}/")
                if re.fullmatch(r"-?\d+(\.\d+)?", value):
                    value = float(value) if "." in value else int(value)
                self.records.setdefault((module, name, int(rank), record_id), {})[counter] = value

    def get_values(self, name_pattern, counter):
        return [
            record[counter]
            for (_, name, _, _), record in self.records.items()
            if counter in record and re.fullmatch(name_pattern, name)
        ]

    def sum_counter(self, name_pattern, counter):
        return sum(self.get_values(name_pattern, counter))

    def get_bytes_read(self, name_pattern):
        return self.sum_counter(name_pattern, "POSIX_BYTES_READ") + self.sum_counter(
            name_pattern, "STDIO_BYTES_READ"
        )

    def get_bytes_written(self, name_pattern):
        return self.sum_counter(name_pattern, "POSIX_BYTES_WRITTEN") + self.sum_counter(
            name_pattern, "STDIO_BYTES_WRITTEN"
        )

    def get_names(self, module):
        return {key[1] for key in self.records if key[0] == module}

    def get_ranks(self, module, name):
        return sorted(key[2] for key in self.records if key[:2] == (module, name))

    def get_heatmap_bins(self, layer, direction):
        """Returns the bytes in each time bin, summed over all ranks. `direction` is "READ" or "WRITE"."""
        bins_by_rank = [
            [value for counter, value in record.items() if f"_{direction}_BIN_" in counter]
            for (_, name, _, _), record in self.records.items()
            if name == f"heatmap:{layer}"
        ]
        return [sum(values) for values in zip(*bins_by_rank)]

    @property
    def processes(self):
        return [record for key, record in self.records.items() if key[0] == "PROCESS"]

    def assert_counters(self, expected_counters):
        """Checks the lines "NAME_PATTERN COUNTER VALUE" that a test program printed (programs/common.h)."""
        rows = [line.split() for line in expected_counters.splitlines()]
        assert rows, "the test program printed no expected counter values"
        mismatches = [
            f"{name_pattern}: {counter} is {actual}, expected {expected}"
            for name_pattern, counter, expected in rows
            if (actual := self.sum_counter(name_pattern, counter)) != int(expected)
        ]
        assert not mismatches, "\n".join(mismatches)


def profile_command(*command, log="job.darshan", **options):
    """Runs `command` under `darshan run`. Returns the parsed log, with attributes `stdout` and `stderr`."""
    result = run_command(DARSHAN, "run", "--quiet", "-o", log, "--", *command, **options)
    parsed_log = ParsedLog(log)
    parsed_log.stdout, parsed_log.stderr = result.stdout, result.stderr
    return parsed_log


def make_preload_prefix(**settings):
    """Returns a command prefix that preloads the library, as a site would, with logs written to ./logs."""
    Path("logs").mkdir(exist_ok=True)
    settings = {"DARSHAN_LOGPATH": Path("logs").resolve(), **settings}
    return ["env", f"LD_PRELOAD={PRELOAD_LIBRARY}", *(f"{key}={value}" for key, value in settings.items())]


def read_site_logs():
    return [ParsedLog(path) for path in sorted(Path("logs").rglob("*.darshan"))]


def list_state_files(state_directory):
    return sorted(state_directory.rglob("*.ledger"))
