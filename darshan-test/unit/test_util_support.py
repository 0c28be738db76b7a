"""Runs the C unit tests of darshan-util/support under AddressSanitizer and UndefinedBehaviorSanitizer."""

import re

import pytest
from harness import SOURCE, run_command
from product import compile_sanitized, get_directory_sources

CASES = re.findall(r"CASE\((\w+)\)", (SOURCE / "darshan-test/unit/util-support.c").read_text())


def compile_support_test(source):
    return compile_sanitized(source, *get_directory_sources("darshan-util/support"))


@pytest.mark.parametrize("case", CASES)
def test_support_case(case):
    # One case expects reallocarray to return NULL, at which AddressSanitizer aborts by default.
    run_command(
        compile_support_test("unit/util-support.c"), case, env={"ASAN_OPTIONS": "allocator_may_return_null=1"}
    )


def test_number_formatting_matches_printf():
    run_command(compile_support_test("unit/number-formatting.c"))
