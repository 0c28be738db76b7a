"""A pytest plugin that applies the `requires` marker, lists all skips, and can fail a run that has any."""

import os
from collections import defaultdict

import pytest
from requirements import REQUIREMENTS, skip_unless


def get_expected_skip_reasons():
    return {entry.skip_reason for entry in REQUIREMENTS.values() if entry.is_skip_expected}


def pytest_addoption(parser):
    parser.addoption(
        "--strict-skips",
        action="store_true",
        default=os.environ.get("CI") == "true",
        help="fail if a test is skipped for anything but absent external data (default with CI=true)",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "requires(*names): skip unless these REQUIREMENTS are met")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for marker in item.iter_markers("requires"):
        skip_unless(*marker.args)


def get_reports(config, *outcomes):
    statistics = config.pluginmanager.get_plugin("terminalreporter").stats
    return [report for outcome in outcomes for report in statistics.get(outcome, [])]


def group_skips_by_reason(config):
    """Returns {reason: [test ID]}. A module that is skipped as a whole has one ID."""
    test_ids = defaultdict(list)
    for report in get_reports(config, "skipped"):
        _, _, message = report.longrepr
        test_ids[message.removeprefix("Skipped: ")].append(report.nodeid)
    return test_ids


def is_skip_forbidden(config, reason):
    return config.getoption("strict_skips") and reason not in get_expected_skip_reasons()


def count_forbidden_skips(config):
    skips = group_skips_by_reason(config)
    return sum(len(test_ids) for reason, test_ids in skips.items() if is_skip_forbidden(config, reason))


def is_xdist_worker(config):
    return hasattr(config, "workerinput")


def pytest_sessionfinish(session):
    if is_xdist_worker(session.config):
        return
    is_successful = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if is_successful and count_forbidden_skips(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    for reason, test_ids in sorted(group_skips_by_reason(config).items()):
        label = "UNEXPECTED SKIP" if is_skip_forbidden(config, reason) else "SKIPPED"
        terminalreporter.write_line(f"{label} ({len(test_ids)}): {reason}")
        for test_id in sorted(test_ids):
            terminalreporter.write_line(f"    {test_id}")


def pytest_unconfigure(config):
    """Prints the totals as the last line. An error or an unexpected skip counts as a failure."""
    if is_xdist_worker(config) or not config.pluginmanager.has_plugin("terminalreporter"):
        return
    forbidden_count = count_forbidden_skips(config)
    passed_count = len(get_reports(config, "passed"))
    failed_count = len(get_reports(config, "failed", "error")) + forbidden_count
    skipped_count = len(get_reports(config, "skipped")) - forbidden_count
    print(f"{passed_count} passed, {failed_count} failed, {skipped_count} skipped")
