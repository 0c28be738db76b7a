"""support/skip_guard.py: the `requires` marker, the list of skips, --strict-skips and the totals line."""

import sys
from pathlib import Path

import pytest
from harness import PREFIX, SOURCE, run_command

# The nested pytest has an empty PATH, so strace is absent, and that skip is unexpected.
PASSING_TEST = "import pytest\ndef test_passing(): pass\n"
EXPECTED_SKIP = """
from requirements import REQUIREMENTS, Requirement
REQUIREMENTS["data"] = Requirement("requires sample data", lambda: False, is_skip_expected=True)
@pytest.mark.requires("data")
def test_with_data(): raise RuntimeError
"""
UNEXPECTED_SKIPS = {
    "marker": ("@pytest.mark.requires('strace')\ndef test_skipped(): pass\n", "requires strace on PATH"),
    "command": (
        "import harness\ndef test_skipped(): harness.run_command('strace')\n",
        "requires strace on PATH",
    ),
    "no_build_tree": (
        "import product\ndef test_skipped(): product.compile_sanitized('unit/absent.c')\n",
        "requires the build tree (TEST_BUILD_DIR)",
    ),
    "unlisted_reason": ("def test_skipped(): pytest.skip('custom reason')\n", "custom reason"),
}


def run_nested_pytest(test_source, *options, status, ci=""):
    """Runs pytest on one passing test and `test_source`, without a build tree. Returns the output lines."""
    Path("test_sample.py").write_text(PASSING_TEST + test_source)
    variables = [f"PYTHONPATH={SOURCE}/darshan-test/support", f"TEST_PREFIX={PREFIX}", f"CI={ci}"]
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-c", "/dev/null", "--rootdir=.", "--basetemp=tmp"]
    environment = ["env", "-i", "PATH=/nonexistent", *variables]
    return run_command(
        *environment, *command, "-p", "skip_guard", *options, status=status
    ).stdout.splitlines()


def test_expected_skip_is_listed_and_passes_in_strict_mode():
    lines = run_nested_pytest(EXPECTED_SKIP, "--strict-skips", status=0)
    index = lines.index("SKIPPED (1): requires sample data")
    assert lines[index + 1] == "    test_sample.py::test_with_data"
    assert lines[-1] == "1 passed, 0 failed, 1 skipped"


@pytest.mark.parametrize("kind", UNEXPECTED_SKIPS)
def test_unexpected_skip_fails_only_in_ci(kind):
    test_source, reason = UNEXPECTED_SKIPS[kind]
    lines = run_nested_pytest(EXPECTED_SKIP + test_source, status=0)
    assert f"SKIPPED (1): {reason}" in lines
    assert lines[-1] == "1 passed, 0 failed, 2 skipped"
    lines = run_nested_pytest(EXPECTED_SKIP + test_source, status=1, ci="true")
    assert f"UNEXPECTED SKIP (1): {reason}" in lines
    assert lines[-1] == "1 passed, 1 failed, 1 skipped"


def test_skips_in_xdist_workers_fail_in_strict_mode():
    test_source, _ = UNEXPECTED_SKIPS["marker"]
    lines = run_nested_pytest(test_source, "--strict-skips", "-n", 2, status=1)
    assert lines[-1] == "1 passed, 1 failed, 0 skipped"


def test_skip_of_a_whole_module_fails_in_strict_mode():
    lines = run_nested_pytest("pytest.importorskip('absent_module')\n", "--strict-skips", status=1)
    assert lines[-1] == "0 passed, 1 failed, 0 skipped"


def test_unknown_requirement_is_an_error():
    lines = run_nested_pytest("@pytest.mark.requires('misspelled')\ndef test_other(): pass\n", status=1)
    assert lines[-1] == "1 passed, 1 failed, 0 skipped"
