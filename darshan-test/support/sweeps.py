"""A pytest plugin for sweeps: tests that run a sample of their cases, or all of them with TEST_EXHAUSTIVE=1.

A sweep requests the fixture `report_counts`, which gives it the marker `sweep`. The run ends with a table of
the reported counts.
"""

import os
from collections import Counter, defaultdict

import pytest

IS_EXHAUSTIVE = os.environ.get("TEST_EXHAUSTIVE") == "1"


def select_cases(cases, sample_size):
    """Returns all `cases` if IS_EXHAUSTIVE, else `sample_size` evenly spaced ones, with both ends."""
    cases = list(cases)
    if IS_EXHAUSTIVE or len(cases) <= sample_size:
        return cases
    return [cases[index * (len(cases) - 1) // max(sample_size - 1, 1)] for index in range(sample_size)]


@pytest.fixture
def report_counts(record_property):
    """Returns a function (row_name, **counts) that adds `counts`, such as runs=12, to a row of the table."""
    return lambda row_name, **counts: record_property("sweep_counts", (row_name, counts))


def pytest_configure(config):
    config.addinivalue_line("markers", "sweep: set on every test that requests the fixture report_counts")


def pytest_itemcollected(item):
    if "report_counts" in getattr(item, "fixturenames", ()):
        item.add_marker("sweep")


def pytest_terminal_summary(terminalreporter):
    rows = defaultdict(Counter)
    for outcome in "passed", "failed":
        for report in terminalreporter.stats.get(outcome, []):
            for row_name, counts in (value for key, value in report.user_properties if key == "sweep_counts"):
                rows[row_name].update(counts)
                if outcome == "failed":
                    rows[row_name]["FAILED_tests"] += 1
    if rows:
        terminalreporter.section(
            "counts of the exhaustive sweeps" if IS_EXHAUSTIVE else "counts of the samples"
        )
    for row_name, counts in sorted(rows.items()):
        cells = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items())
        terminalreporter.write_line(f"{row_name:{max(map(len, rows))}}  {cells}")
