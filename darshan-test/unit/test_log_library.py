"""Runs the C unit tests of darshan-log, with sanitizers."""

from harness import run_command
from product import compile_sanitized, get_fuzz_seed


def test_log_library_unit_tests_pass():
    run_command(compile_sanitized("unit/log.c"))


def test_regex_results_equal_those_of_libc():
    run_command(compile_sanitized("unit/regex.c"), 1)


def test_generated_traces_round_trip_and_patterns_are_smaller():
    program = compile_sanitized("unit/traces.c", library="reader")
    exact_size, pattern_size = map(int, run_command(program, get_fuzz_seed(), 60).stdout.split())
    assert pattern_size < exact_size / 2
