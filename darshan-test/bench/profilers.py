"""The profiler variants: how each is enabled in a job, and how its logs are checked for completeness."""

import datetime
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from context import Context, recreate_directory
from timing import BenchmarkError, Command, Sample, capture_output

# The names of the variants, which are also the column titles. BARE is the job without a profiler, NEXT is
# darshan-next, and DARSHAN is upstream Darshan.
BARE, NEXT, NEXT_RUN, DARSHAN, RECORDER = (
    "Bare",
    "darshan-next",
    "darshan-next, `darshan run`",
    "Darshan",
    "Recorder",
)
EXACT, PATTERN, NEXT_DXT, DARSHAN_DXT = (
    "darshan-next, exact",
    "darshan-next, pattern",
    "darshan-next, DXT",
    "Darshan, DXT",
)
PYDARSHAN = "PyDarshan"
COUNTER_VARIANTS = (NEXT, DARSHAN)
TRACE_VARIANTS = [EXACT, PATTERN, NEXT_DXT, DARSHAN_DXT, RECORDER]
TRACE_PAIRS = [(EXACT, DARSHAN_DXT), (PATTERN, DARSHAN_DXT), (NEXT_DXT, DARSHAN_DXT), (EXACT, RECORDER)]
TRACE_SETTINGS = {
    EXACT: "DARSHAN_TRACE=exact",
    PATTERN: "DARSHAN_TRACE=pattern",
    NEXT_DXT: "DXT_ENABLE_IO_TRACE=1",
    DARSHAN_DXT: "DXT_ENABLE_IO_TRACE=1",
}
# Darshan's default exclusion list contains all of /dev, including /dev/shm, which the benchmarks use.
DARSHAN_EXCLUSIONS = "/etc/,/dev/null,/dev/zero,/usr/,/bin/,/boot/,/lib/,/opt/,/sbin/,/sys/,/proc/,/var/"
RECORDER_BYTES_PER_EVENT = 8  # the size of one event in Recorder's timestamp (.ts) files


@dataclass
class ExpectedIo:
    """Lower bounds on the counter value, event count and file count in a complete log of a job."""

    counter: str
    counter_value: int
    event_count: int
    file_count: int = 0
    uses_mpi: bool = False

    @property
    def is_transfer(self) -> bool:
        return bool(re.fullmatch(r"(POSIX|MPIIO)_\w*(READS?|WRITES|WRITTEN)", self.counter))


@dataclass
class Profiler:
    context: Context
    name: str
    prefix: Path

    @property
    def directory(self) -> Path:
        """The directory for this variant's logs, state files and configuration."""
        return self.context.disk_directory / re.sub(r"\W+", "-", self.name)

    def prepare_environment(self, expected: ExpectedIo, is_preloaded: bool = True) -> list[str]:
        """Deletes this variant's old logs, and returns the environment variables for a job, as NAME=VALUE."""
        log_directory = recreate_directory(self.directory / "logs")
        if self.name == BARE:
            return []
        if self.name == RECORDER:
            settings = [
                f"LD_PRELOAD={self.prefix}/lib/librecorder.so",
                f"RECORDER_TRACES_DIR={log_directory}",
            ]
            return settings + ["RECORDER_WITH_NON_MPI=1"] * (not expected.uses_mpi)
        # Darshan requires the date's directory to exist, and a job may end after midnight.
        today = datetime.datetime.now().astimezone()
        for day in today, today + datetime.timedelta(days=1):
            (log_directory / f"{day.year}/{day.month}/{day.day}").mkdir(parents=True)
        settings = [f"DARSHAN_LOGPATH={log_directory}", f"DARSHAN_MMAP_LOGPATH={self.directory}"]
        if self.name != NEXT_RUN:
            settings += [f"LD_PRELOAD={self.prefix}/lib/libdarshan.so"] * is_preloaded
            settings += ["DARSHAN_ENABLE_NONMPI=1"] * (not expected.uses_mpi)
        if self.name in TRACE_SETTINGS:
            settings.append(TRACE_SETTINGS[self.name])
        if self.name.startswith(DARSHAN):
            settings.append(f"DARSHAN_EXCLUDE_DIRS={DARSHAN_EXCLUSIONS}")
        if config := self.make_memory_config(expected):
            (self.directory / "config").write_text(config)
            settings.append(f"DARSHAN_CONFIG_PATH={self.directory}/config")
        return settings

    def make_memory_config(self, expected: ExpectedIo) -> str:
        """Returns a configuration with enough memory for all files and events, or "" if the defaults suffice."""
        file_count, lines, module_mib = expected.file_count + 100, "", 0
        if file_count > (1024 if self.name.startswith(DARSHAN) else 10_000):
            lines = f"MAX_RECORDS {file_count} POSIX\nNAMEMEM {file_count // 8000 + 1}\n"
            module_mib = file_count // 1000 + 8
        if self.name == DARSHAN_DXT:
            lines += f"MAX_RECORDS {expected.event_count // 8 + 3 * file_count + 4096} DXT_POSIX,DXT_MPIIO\n"
            module_mib += expected.event_count // 50_000 + 8
        return lines and f"{lines}MODMEM {module_mib}\n"

    def measure_job(
        self, command: Command, directory: Path, expected: ExpectedIo, rank_count: int = 0
    ) -> Sample:
        """Measures one run of `command` under this variant. Adds the metric "log_bytes"."""
        settings = self.prepare_environment(expected)
        if rank_count:
            command = ["mpiexec", "-n", str(rank_count), "env", *settings, *command]
            settings = settings if self.name == NEXT_RUN else []
        if self.name == NEXT_RUN:
            command = [self.context.darshan, "run", "--quiet", "--", *command]
        sample = self.context.measure_command(command, directory, settings)
        sample.values["log_bytes"] = sum(log.stat().st_size for log in self.list_logs())
        if expected.counter_value and self.name != BARE and not sample.values["log_bytes"]:
            raise BenchmarkError("the job wrote no log")
        return sample

    def list_logs(self) -> list[Path]:
        return [path for path in (self.directory / "logs").rglob("*") if path.is_file()]

    def check_completeness(self, expected: ExpectedIo) -> str:
        """Returns "" if the logs contain all of `expected`, and otherwise the percentage that they contain."""
        if self.name == BARE:
            return ""
        if not self.list_logs():
            raise BenchmarkError("the job wrote no log")
        if self.name != RECORDER and (value := self.sum_counter(expected.counter)) < expected.counter_value:
            return f"counted {100 * value // expected.counter_value}%"
        # Recorder's event count includes all operations, so one open per file is expected too.
        expected_count = expected.event_count + expected.file_count * (self.name == RECORDER)
        if self.can_trace(expected) and (event_count := self.count_events(expected)) < expected_count:
            return f"traced {100 * event_count // expected_count}%"
        return ""

    def can_trace(self, expected: ExpectedIo) -> bool:
        return self.name in TRACE_VARIANTS and (
            expected.is_transfer or self.name not in (NEXT_DXT, DARSHAN_DXT)
        )

    def sum_counter(self, counter: str) -> int:
        module = counter.split("_")[0]
        option = {"META": "--trailer", "H5D": "--base", "PNETCDF": "--base"}.get(module, "--total")
        return sum(map(int, self.search_logs(f"parser --show-incomplete {option}", rf"{counter}:?\s+\K\d+")))

    def count_events(self, expected: ExpectedIo) -> int:
        if self.name == RECORDER:
            timestamp_bytes = sum(log.stat().st_size for log in self.list_logs() if log.suffix == ".ts")
            return timestamp_bytes // RECORDER_BYTES_PER_EVENT
        if self.name in (EXACT, PATTERN) and not expected.is_transfer:
            return len(self.search_logs("export --module TRACE", "^T(?=RACE,)"))
        direction = "read" if "READ" in expected.counter else "write"
        return sum(map(int, self.search_logs("dxt-parser --show-incomplete", rf"{direction}_count: \K\d+")))

    def search_logs(self, subcommand: str, pattern: str) -> list[str]:
        """Returns the matches of `pattern` in the output of `darshan SUBCOMMAND` for all logs.

        The output can be larger than the available memory, so grep filters it.
        """
        script = f'for log; do "$0" {subcommand} "$log"; done | grep -oP {shlex.quote(pattern)} || [ $? = 1 ]'
        return capture_output(["sh", "-c", script, self.context.darshan, *self.list_logs()]).split()


def create_profilers(context: Context, *names: str) -> Mapping[str, Profiler]:
    """Returns the named variants, except the peers whose installation was not given."""
    options = context.options
    peer_prefixes = {DARSHAN: options.darshan, DARSHAN_DXT: options.darshan, RECORDER: options.recorder}
    return {
        name: Profiler(context, name, prefix)
        for name in names
        if (prefix := peer_prefixes.get(name, options.prefix))
    }
