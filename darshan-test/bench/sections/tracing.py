"""The time and log size that tracing adds to a whole job, per event."""

from collections.abc import Iterator
from functools import partial

from context import Context, recreate_directory
from profilers import (
    BARE,
    COUNTER_VARIANTS,
    DARSHAN,
    DARSHAN_DXT,
    EXACT,
    NEXT,
    NEXT_DXT,
    PATTERN,
    RECORDER,
    TRACE_PAIRS,
    TRACE_VARIANTS,
    ExpectedIo,
    Profiler,
    create_profilers,
)
from tables import Row, Table
from timing import Command, Sample

METHOD = """The overhead of tracing per event, including writing the log, for a process that writes to `/dev/shm`. Each
variant is compared with the same profiler without tracing in the same round, and Recorder with the unprofiled job.
Darshan is configured with enough memory for every event, and the events of each trace are counted."""
# Maps each measured case of programs/traced.c to its row label.
CASE_DESCRIPTIONS = {
    "strided": "strided writes",
    "at_random": "random writes of whole sectors",
    "unaligned": "random writes of any size",
}
BASELINES = {EXACT: NEXT, PATTERN: NEXT, NEXT_DXT: NEXT, DARSHAN_DXT: DARSHAN, RECORDER: BARE}


def run_trial(profiler: Profiler, case: str, event_count: int, is_first_round: bool) -> Sample:
    context, expected = profiler.context, ExpectedIo("POSIX_WRITES", event_count, event_count)
    command: Command = [context.compile_source("../programs/traced.c"), case, str(event_count)]
    sample = profiler.measure_job(command, recreate_directory(context.tmpfs_directory / "work"), expected)
    sample.failure_reason = profiler.check_completeness(expected) if is_first_round else ""
    return sample


def generate_tables(context: Context) -> Iterator[Table]:
    table, event_count = Table("Tracing", METHOD, TRACE_PAIRS), context.scale_count(200_000)
    for case, description in CASE_DESCRIPTIONS.items():
        if not context.is_selected(table, label := f"{event_count:,} {description}"):
            continue
        profilers = create_profilers(context, BARE, *COUNTER_VARIANTS, *TRACE_VARIANTS)
        trials = {
            name: partial(run_trial, profiler, case, event_count) for name, profiler in profilers.items()
        }
        results = context.run_trials(trials)
        ns_per_event, bytes_per_event = (
            {
                name: results[name].get_measurement(metric, scale / event_count, results[baseline])
                for name, baseline in BASELINES.items()
                if name in results
            }
            for metric, scale in (("wall_seconds", 1e9), ("log_bytes", 1))
        )
        table.rows += [
            Row(f"{label}, ns", ns_per_event, resolution=10),
            Row(f"{label}, bytes", bytes_per_event),
        ]
    yield table
