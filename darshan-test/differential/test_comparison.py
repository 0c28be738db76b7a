"""The differential comparison reports planted differences, and accepts only what varies between bare runs."""

from pathlib import Path

import pytest
from comparison import Comparison
from environments import HostEnvironment
from sandbox import PROFILED_MODES, run_suite
from suites import Suite

pytestmark = pytest.mark.requires("sandbox")

BASE_SCRIPT = "echo 'first: exit status 0'; echo 'second: exit status 0'; echo abc >file; ln -s file link"
# {name: (commands that run only if the library is preloaded, the start of the expected difference)}
PLANTED_DIFFERENCES = {
    "status": ("exit 3", "status: 3, expected 0"),
    "crash": ("kill -SEGV $$", "status: 139, expected 0"),
    "stdout": ("echo extra", "line stdout extra: 1, expected None"),
    "stderr": ("echo warning >&2", "line stderr warning: 1, expected None"),
    "outcome": ("echo 'first: exit status 1'", "test stdout first: ['0', '1'], expected ['0']"),
    "new_file": ("mkdir extra", "file ./extra: ['d"),
    "missing_file": ("rm file", "file ./file: None, expected"),
    "contents": ("echo abd >file", "digest ./file: "),
    "mode": ("chmod 700 file", "file ./file: ['-rwx------']"),
    "link_target": ("ln -sf other link", "file ./link: ['lrwxrwxrwx other']"),
}


def make_comparison(script, **options):
    return Comparison(Suite(f"{BASE_SCRIPT}; {script}", **options), HostEnvironment(), Path.cwd())


def assert_reported_in_every_mode(comparison, expected):
    differences = comparison.compare_profiled_modes()
    for mode in PROFILED_MODES:
        assert any(difference.startswith(f"{mode}: {expected}") for difference in differences), differences


@pytest.mark.parametrize("name", PLANTED_DIFFERENCES)
def test_planted_difference_is_reported(name):
    commands, expected = PLANTED_DIFFERENCES[name]
    assert_reported_in_every_mode(make_comparison(f'if [ "$LD_PRELOAD" ]; then {commands}; fi'), expected)


def test_order_of_lines_is_compared():
    comparison = make_comparison("""printf 'a\\nb\\n' | sort ${LD_PRELOAD:+-r}""")
    assert_reported_in_every_mode(comparison, "digest stdout: ")


def test_log_without_the_expected_module_is_reported():
    assert_reported_in_every_mode(make_comparison("true", modules=("POSIX", "H5F")), "no log has H5F records")


def test_contents_that_vary_between_bare_runs_are_ignored():
    comparison = make_comparison("head -c 16 /dev/urandom >random")
    assert comparison.compare_profiled_modes() == []
    assert comparison.find_variable_keys() == {"digest ./random"}
    assert comparison.get_counts() == {"tests": 2, "successful": 2, "files": 3, "variable_values": 1}


def test_size_of_a_file_with_variable_contents_is_compared():
    comparison = make_comparison("head -c 16${LD_PRELOAD:+0} /dev/urandom >random")
    assert_reported_in_every_mode(comparison, "size ./random: ")


def test_variable_output_needs_a_pattern():
    assert_reported_in_every_mode(make_comparison("date +time=%s%N"), "line stdout time=")


def test_variable_pattern_removes_the_difference():
    assert (
        make_comparison("date +time=%s%N", variable_patterns=(r"(?<=time=)\d+",)).compare_profiled_modes()
        == []
    )


def test_suite_that_fails_bare_is_rejected():
    with pytest.raises(AssertionError, match="2 of 4 tests succeed bare"):
        make_comparison("echo 'third: exit status 1'; echo 'fourth: exit status 1'")


def test_bare_results_are_cached_for_each_script():
    assert make_comparison("date +%s%N").bare_observations == make_comparison("date +%s%N").bare_observations
    Path("bare-0").rename("first-script")
    assert "line stdout other" in make_comparison("echo other").bare_observations[0]


def test_hang_is_a_status():
    result = run_suite(Suite("sleep 1000"), HostEnvironment(), "darshan-run", Path("hang"), timeout=0.5)
    assert result["status"] == "timeout"
