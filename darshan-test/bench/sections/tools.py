"""The time and memory of each tool and its Darshan or PyDarshan counterpart, on synthetic and real logs."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from context import Context, recreate_directory
from profilers import COUNTER_VARIANTS, DARSHAN, EXACT, NEXT, PYDARSHAN, ExpectedIo, create_profilers
from tables import Row, Table
from timing import BenchmarkError, Command, Sample, Trial, capture_output, get_measurements

ORIGINAL_JOB = "Original job"
PAIRS = [COUNTER_VARIANTS, (NEXT, PYDARSHAN)]
LOG_METHOD = """Milliseconds for the whole process, with its input in the page cache and its standard output discarded.
A synthetic log has 20 DXT segments per file. `darshan report --html` is compared with PyDarshan's `summary`."""
TRACE_METHOD = """Milliseconds. The input is an exact trace of strided writes to `/dev/shm`, and its replay is compared
with the unprofiled job. `darshan recover` converts the state file of a killed process to a log."""
# In these command templates, LOG is replaced by the input, and OUTPUT is a path that the command must create.
DARSHAN_COMMANDS = [
    "parser --show-incomplete LOG",
    "dxt-parser --show-incomplete LOG",
    "parser --show-incomplete --total --perf LOG",
    "convert LOG OUTPUT",
    "merge --output OUTPUT LOG",
    "diff LOG LOG",
]
ADDITIONAL_COMMANDS = [
    "report LOG",
    "report --json LOG",
    "report --html OUTPUT LOG",
    "export --module POSIX LOG",
    "export --format jsonl LOG",
]
TRACE_COMMANDS = [
    "replay --full-speed --into OUTPUT LOG",
    "replay --dry-run --into OUTPUT LOG",
    "export --format perfetto LOG",
    "export --module TRACE LOG",
    "dxt-parser LOG",
    "report --html OUTPUT LOG",
]


class ToolTables:
    """A table of times, and a table of the peak memory in the same runs."""

    def __init__(self, context: Context, title: str, method: str) -> None:
        self.context = context
        self.time_table = Table(title, method, PAIRS)
        self.memory_table = Table(f"{title}, peak memory", "MiB, in the same runs.", PAIRS, "space")

    def is_selected(self, label: str) -> bool:
        return self.context.is_selected(self.time_table, label)

    def add_rows(self, label: str, trials: Mapping[str, Trial]) -> None:
        results = self.context.run_trials(trials, min_seconds=0.3)
        self.time_table.rows.append(Row(label, get_measurements(results, "wall_seconds", 1e3)))
        self.memory_table.rows.append(Row(label, get_measurements(results, "peak_mib")))

    def __iter__(self) -> Iterator[Table]:
        return iter((self.time_table, self.memory_table))


def make_trial(context: Context, command: Command) -> Trial:
    def run_trial(is_first_round: bool) -> Sample:
        directory = recreate_directory(context.tmpfs_directory / "work")
        sample = context.measure_command(command, directory)
        if "OUTPUT" in command and "--dry-run" not in command and not (directory / "OUTPUT").exists():
            raise BenchmarkError(f"{command[0]} did not create its output file")
        return sample

    return run_trial


@dataclass
class InputLog:
    name: str
    get_path: Callable[[], Path]  # generates a synthetic log on the first call


def list_input_logs(context: Context) -> Iterator[InputLog]:
    @functools.cache
    def generate_log(file_count: int) -> Path:
        path = context.disk_directory / f"{file_count}-files.darshan"
        counts = (file_count, file_count, 20 * file_count)
        capture_output([context.compile_with_log_library("make-log.c"), path, *map(str, counts)])
        return path

    file_count = context.scale_count(10_000)
    yield InputLog(f"{file_count:,} files", partial(generate_log, file_count))
    if context.size == "small":
        yield InputLog("1 file", partial(generate_log, 1))
        real_logs = context.options.logs.rglob("*.darshan") if context.options.logs else []
        for path in sorted(real_logs, key=lambda path: path.stat().st_size)[-3:]:
            yield InputLog(f"`{path.stem}`", path.absolute)


def format_label(template: str, input_name: str) -> str:
    omitted_words = ("LOG", "OUTPUT", "--show-incomplete", "--output", "--into")
    return f"`{' '.join(word for word in template.split() if word not in omitted_words)}`, {input_name}"


def expand_template(template: str, log: Path) -> list[str | Path]:
    return [log if word == "LOG" else word for word in template.split()]


def measure_log_tools(context: Context) -> ToolTables:
    tables, options = ToolTables(context, "Tools", LOG_METHOD), context.options
    input_logs = list(list_input_logs(context))
    for template in DARSHAN_COMMANDS + ADDITIONAL_COMMANDS:
        for log in input_logs:
            if not tables.is_selected(label := format_label(template, log.name)):
                continue
            subcommand, *arguments = expand_template(template, log.get_path())
            commands = {NEXT: [context.darshan, subcommand, *arguments]}
            if template in DARSHAN_COMMANDS and options.darshan:
                commands[DARSHAN] = [options.darshan / f"bin/darshan-{subcommand}", *arguments]
            if "--html" in template and options.pydarshan:
                arguments = ["summary", log.get_path(), "--output", "OUTPUT"]
                commands[PYDARSHAN] = [options.pydarshan, "-m", "darshan", *arguments]
            tables.add_rows(label, {name: make_trial(context, command) for name, command in commands.items()})
    return tables


def measure_recovery(context: Context, file_count: int, is_first_round: bool) -> Sample:
    profiler = create_profilers(context, NEXT)[NEXT]
    expected = ExpectedIo("POSIX_WRITES", file_count, file_count, file_count)
    program = context.compile_source("jobs/write-files.c")
    command: Command = ["env", *profiler.prepare_environment(expected), program, str(file_count), "kill"]
    capture_output(
        ["sh", "-c", '! "$@"', "sh", *command], recreate_directory(context.tmpfs_directory / "work")
    )
    if logs := profiler.list_logs():
        raise BenchmarkError(f"the killed job wrote {logs[0]}, expected only a state file")
    sample = context.measure_command([context.darshan, "recover", profiler.directory], context.disk_directory)
    sample.failure_reason = profiler.check_completeness(expected) if is_first_round else ""
    return sample


def measure_trace_tools(context: Context) -> ToolTables:
    tables = ToolTables(context, "Tools for traces and state files", TRACE_METHOD)
    event_count, file_count = context.scale_count(500_000), context.scale_count(10_000)
    labels = {template: format_label(template, f"{event_count:,} events") for template in TRACE_COMMANDS}
    if selected_templates := [template for template, label in labels.items() if tables.is_selected(label)]:
        job_command: Command = [context.compile_source("../programs/traced.c"), "small", str(event_count)]
        profiler = create_profilers(context, EXACT)[EXACT]
        expected = ExpectedIo("POSIX_WRITES", event_count, event_count)
        profiler.measure_job(job_command, recreate_directory(context.tmpfs_directory / "work"), expected)
        if failure_reason := profiler.check_completeness(expected):
            raise BenchmarkError(f"the input trace is incomplete: {failure_reason}")
        for template in selected_templates:
            trials = {
                NEXT: make_trial(
                    context, [context.darshan, *expand_template(template, profiler.list_logs()[0])]
                )
            }
            if "--full-speed" in template:
                trials[ORIGINAL_JOB] = make_trial(context, job_command)
            tables.add_rows(labels[template], trials)
    if tables.is_selected(label := f"`recover`, {file_count:,} files"):
        tables.add_rows(label, {NEXT: partial(measure_recovery, context, file_count)})
    return tables


def generate_tables(context: Context) -> Iterator[Table]:
    yield from measure_log_tools(context)
    yield from measure_trace_tools(context)
