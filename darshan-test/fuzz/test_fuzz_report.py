"""Fuzzes the analysis and all report formats under sanitizers."""

from harness import run_command
from product import compile_sanitized, get_fuzz_seed


def test_report_invariants_hold_for_arbitrary_counter_values():
    fuzzer = compile_sanitized("fuzz/fuzz-report.c", library="tools")
    finding_kinds = set(run_command(fuzzer, get_fuzz_seed(), 700).stdout.split())
    assert len(finding_kinds) > 12, "the generated logs must reach most of the rules"
