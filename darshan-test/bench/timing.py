"""Runs commands, and interleaves the runs of the variants that a benchmark compares."""

import math
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]


class BenchmarkError(Exception):
    """Raised if a run fails, times out or produces an invalid measurement."""


def capture_output(command: Command, directory: Path | None = None, timeout: float = 900) -> str:
    """Returns the standard output of `command`. Raises BenchmarkError if it fails or times out."""
    with subprocess.Popen(
        command,
        cwd=directory,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise BenchmarkError(f"{command[0]} exceeded the timeout of {timeout} s") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise BenchmarkError(f"exit status {process.returncode}: {' '.join(stderr.split())[:300]}")
    return stdout


@dataclass
class Sample:
    """The metrics of one run. `failure_reason` is set if the profiler recorded only part of the workload."""

    values: dict[str, float]
    failure_reason: str = ""


@dataclass
class Measurement:
    """The values of one metric in all rounds. After a failure, `values` is empty and `failure_reason` set."""

    values: list[float]
    failure_reason: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def overlaps(self, other: "Measurement") -> bool:
        """Returns whether the interquartile ranges overlap."""
        a, b = sorted(self.values), sorted(other.values)
        return a[len(a) // 4] <= b[-1 - len(b) // 4] and b[len(b) // 4] <= a[-1 - len(a) // 4]


@dataclass
class Series:
    """The samples of one variant, one per round, and the error message if a run failed."""

    samples: list[Sample] = field(default_factory=list)
    error: str = ""

    def get_measurement(self, metric: str, scale: float = 1, baseline: "Series | None" = None) -> Measurement:
        """Returns `metric` times `scale` for each round, minus `baseline`'s value in that round if given."""
        if error := self.error or (baseline.error if baseline else ""):
            return Measurement([], error)
        values = [sample.values[metric] for sample in self.samples]
        if baseline:
            values = [
                value - base.values[metric] for value, base in zip(values, baseline.samples, strict=True)
            ]
        return Measurement(
            [scale * value for value in values], max(sample.failure_reason for sample in self.samples)
        )


# A function that performs one run. Its argument is True in the first round, in which it verifies the results.
Trial = Callable[[bool], Sample]


def interleave_trials(
    trials: Mapping[str, Trial], round_count: int, min_seconds: float = 0, max_seconds: float = math.inf
) -> dict[str, Series]:
    """Runs each trial once per round, and reverses their order after each round.

    It runs at least `round_count` rounds and `min_seconds`, but starts no round after `max_seconds`.
    """
    results = {name: Series() for name in trials}
    order, completed_rounds, start_time = list(trials), 0, time.monotonic()
    while order:
        for name in order:
            try:
                results[name].samples.append(trials[name](completed_rounds == 0))
            except BenchmarkError as error:
                results[name].error = str(error)
        order = [name for name in reversed(order) if not results[name].error]
        completed_rounds += 1
        elapsed_seconds = time.monotonic() - start_time
        if elapsed_seconds > max_seconds or (
            completed_rounds >= round_count and elapsed_seconds >= min_seconds
        ):
            break
    return results


def get_measurements(
    results: Mapping[str, Series], metric: str, scale: float = 1, baseline: str = ""
) -> dict[str, Measurement]:
    """Returns `metric` for each variant. With `baseline`, the other variants' values are differences from it."""
    return {
        name: series.get_measurement(metric, scale, results.get(baseline) if name != baseline else None)
        for name, series in results.items()
    }
